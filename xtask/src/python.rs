//! Building the wheel, and testing it in a virtual environment of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::cargo::succeed;
use crate::root;

const MAX_WHEEL_BYTES: u64 = 15_000_000;

/// The tests' wheel shares no build with the Rust tests, and its images are too small to repay optimising.
const UNOPTIMISED: [&str; 7] = [
    "--profile=dev",
    "--config=profile.dev.opt-level=0",
    "--config=profile.dev.package.gpu-kernels.opt-level=0",
    "--config=profile.dev.package.gpu-analysis-kernels.opt-level=0",
    "--config=profile.dev.package.gpu-colour-kernels.opt-level=0",
    "--config=profile.dev.package.gpu-filter-kernels.opt-level=0",
    "--config=profile.dev.package.gpu-geometry-kernels.opt-level=0",
];

/// A virtual environment in the target folder.
pub(crate) struct Environment(PathBuf);

impl Environment {
    /// One with the packages that `pip_arguments` name, unless there is no Python to make it with.
    fn with(pip_arguments: &[&str]) -> Result<Option<Self>> {
        let environment = Self(root().join("target/python"));
        if !environment.program("pip").exists() {
            let is_usable = |name: &&str| {
                let check = "import ensurepip, sys; sys.exit(sys.version_info < (3, 10))";
                Command::new(name)
                    .args(["-c", check])
                    .output()
                    .is_ok_and(|output| output.status.success())
            };
            let Some(python) = ["python3", "python"].into_iter().find(is_usable) else {
                return Ok(None);
            };
            succeed(Command::new(python).args(["-m", "venv"]).arg(&environment.0))?;
        }
        succeed(environment.pip_install().args(pip_arguments))?;
        Ok(Some(environment))
    }

    /// One with the test tools and a debug build of the package.
    pub(crate) fn for_tests() -> Result<Option<Self>> {
        let Some(environment) = Self::with(&["--requirement", "python/tests/requirements.txt"])?
        else {
            return Ok(None);
        };
        let wheel = environment.build_wheel(&UNOPTIMISED, &environment.0.join("wheels"))?;
        succeed(environment.pip_install().args(["--force-reinstall", "--no-deps"]).arg(wheel))?;
        Ok(Some(environment))
    }

    /// Runs the tests whose names contain `filter` on `device`.
    pub(crate) fn test(&self, device: &str, filter: Option<&str>) -> Result<()> {
        /// What pytest ends with if nothing matches.
        const NO_TESTS: i32 = 5;
        let mut pytest = self.module("pytest");
        pytest.args(["--quiet", "-k", &filter.unwrap_or_default().replace("::", "")]);
        let status = pytest.env("GPUMAT_TEST_DEVICE", device).status()?;
        ensure!(
            status.success() || filter.is_some() && status.code() == Some(NO_TESTS),
            "pytest failed"
        );
        Ok(())
    }

    fn program(&self, name: &str) -> PathBuf {
        let folder = self.0.join(if cfg!(windows) { "Scripts" } else { "bin" });
        folder.join(name).with_extension(std::env::consts::EXE_EXTENSION)
    }

    fn module(&self, name: &str) -> Command {
        let mut python = Command::new(self.program("python"));
        python.args(["-m", name]).current_dir(root());
        python
    }

    fn pip_install(&self) -> Command {
        let mut pip = self.module("pip");
        pip.args(["install", "--quiet", "--disable-pip-version-check"]);
        pip
    }

    /// Leaves one wheel in `folder`, and gives its path.
    fn build_wheel(&self, options: &[&str], folder: &Path) -> Result<PathBuf> {
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        let mut maturin = self.module("maturin");
        maturin.args(["build", "--quiet"]).args(options).arg("--out").arg(folder);
        succeed(maturin.arg("--interpreter").arg(self.program("python")))?;
        Ok(fs::read_dir(folder)?.next().context("maturin made no wheel")??.path())
    }
}

pub(crate) fn wheel() -> Result<()> {
    let environment = Environment::with(&["maturin>=1.9.4,<2"])?;
    let environment =
        environment.context("the wheel needs Python 3.10 or later, with its module venv")?;
    let wheel = environment.build_wheel(&["--release"], &root().join("target/wheels"))?;
    let bytes = fs::metadata(&wheel)?.len();
    ensure!(
        bytes <= MAX_WHEEL_BYTES,
        "the wheel takes {bytes} bytes, and the limit is {MAX_WHEEL_BYTES}"
    );
    println!("{}: {:.1} MB", wheel.display(), bytes as f64 / 1e6);
    Ok(())
}
