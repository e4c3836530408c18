//! Using the crates from outside the checkout, as their users will.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::cargo::{bare_cargo, output_of, succeed};
use crate::root;

const LIBRARIES: [&str; 10] = [
    "gpu-analysis-kernels",
    "gpu-build",
    "gpu-colour-kernels",
    "gpu-core",
    "gpu-filter-kernels",
    "gpu-geometry-kernels",
    "gpu-image",
    "gpu-kernels",
    "gpu-sys",
    "gpumat",
];
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What the README's example prints.
const EXAMPLE_OUTPUT: &str = "[1, 3, 640, 640], padded by 140";

/// A folder outside the checkout, with a git repository of the checkout's files in it.
struct Outside {
    folder: tempfile::TempDir,
    repository: PathBuf,
    /// Within the checkout's own, so that its GPU build of `core` serves here too.
    target: tempfile::TempDir,
}

pub(crate) fn check() -> Result<()> {
    let outside = Outside::new()?;
    let by_git = format!(r#"git = "file://{}""#, outside.repository.display());

    outside.run_example("by-git", &format!("gpumat = {{ {by_git} }}"))?;
    outside.install_gpumat()?;
    outside.run_custom_kernel(&by_git)?;
    let by_package = format!("gpumat = {VERSION:?}\ngpu-build = {VERSION:?}{}", outside.package()?);
    outside.run_example("by-package", &by_package)?;
    println!("The git dependency, cargo install, the copied example and the packages all work.");
    Ok(())
}

impl Outside {
    fn new() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let repository = folder.path().join("gpumat");
        succeed(Command::new("git").args(["init", "--quiet"]).arg(&repository))?;
        let git = |files: &Path, arguments: &[&str]| {
            let mut git = Command::new("git");
            git.env("GIT_DIR", repository.join(".git")).env("GIT_WORK_TREE", files);
            succeed(
                git.current_dir(files)
                    .args(["-c", "user.name=xtask", "-c", "user.email="])
                    .args(arguments),
            )
        };
        git(root(), &["add", "--all"])?;
        git(root(), &["commit", "--quiet", "--no-gpg-sign", "--message=The checkout"])?;
        git(&repository, &["checkout", "--quiet", "--", "."])?;
        fs::create_dir_all(root().join("target"))?;
        Ok(Self { folder, repository, target: tempfile::tempdir_in(root().join("target"))? })
    }

    /// Cargo in `folder`, with nothing that could lead it to a CUDA toolkit.
    fn cargo(&self, folder: &Path, arguments: &[&str]) -> Command {
        let mut cargo = bare_cargo();
        for name in ["CUDA_PATH", "CUDA_LIBRARY_PATH", "LD_LIBRARY_PATH", "RUSTC_BOOTSTRAP"] {
            cargo.env_remove(name);
        }
        cargo.env("CARGO_TARGET_DIR", self.target.path());
        cargo.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
        cargo.current_dir(folder).args(arguments).arg("--quiet");
        cargo
    }

    /// Runs the README's example as a new program with these `dependencies`.
    fn run_example(&self, name: &str, dependencies: &str) -> Result<()> {
        let readme = fs::read_to_string(root().join("README.md"))?;
        let example = readme.split_once("```rust\n").and_then(|(_, rest)| rest.split_once("```"));
        let (example, _) = example.context("the README has no example")?;
        let program = self.folder.path().join(name);
        fs::create_dir_all(program.join("src"))?;
        let manifest = format!(
            "[package]\nname = {name:?}\nedition = \"2024\"\n[dependencies]\n{dependencies}"
        );
        fs::write(program.join("Cargo.toml"), manifest)?;
        fs::write(
            program.join("src/main.rs"),
            format!("fn main() -> gpumat::Result<()> {{\n{example}}}"),
        )?;
        prints(&mut self.cargo(&program, &["run"]), EXAMPLE_OUTPUT)?;
        require_no_driver_linked(&self.target.path().join("debug").join(name))
    }

    fn install_gpumat(&self) -> Result<()> {
        let (url, home) = (format!("file://{}", self.repository.display()), self.folder.path());
        let mut install =
            self.cargo(home, &["install", "--git", &url, "gpu-cli", "--root=.", "--debug"]);
        // To optimise would take minutes, and prove nothing more about installing.
        install.args([
            "--config=profile.dev.opt-level=0",
            "--config=profile.dev.package.gpu-kernels.opt-level=0",
        ]);
        succeed(&mut install)?;
        require_no_driver_linked(&home.join("bin/gpumat"))?;
        let mut gpumat = Command::new(home.join("bin/gpumat"));
        prints(
            gpumat.arg("minmax").arg(root().join("assets/hubble_deep_field.jpg")),
            "channel 2: min 0",
        )
    }

    /// Runs a copy of the example, whose paths to the checkout become `source`.
    fn run_custom_kernel(&self, source: &str) -> Result<()> {
        let copy = self.folder.path().join("custom-kernel");
        fs::rename(self.repository.join("examples/custom-kernel"), &copy)?;
        let manifest = fs::read_to_string(copy.join("Cargo.toml"))?;
        let lines = manifest.lines().map(|line| match line.split_once(" = { path = ") {
            Some((name, _)) => format!("{name} = {{ {source} }}\n"),
            None => format!("{line}\n"),
        });
        fs::write(copy.join("Cargo.toml"), lines.collect::<String>())?;
        prints(self.cargo(&copy, &["run"]).env("CUDA_VISIBLE_DEVICES", ""), "cpu")
    }

    /// Packages and unpacks the libraries, and gives the table that makes a manifest use those.
    fn package(&self) -> Result<String> {
        let mut package =
            self.cargo(root(), &["package", "--no-verify", "--allow-dirty", "--exclude-lockfile"]);
        succeed(package.args(LIBRARIES.map(|name| format!("--package={name}"))))?;
        let mut patches = String::from("\n[patch.crates-io]");
        for name in LIBRARIES {
            let archive = self.target.path().join(format!("package/{name}-{VERSION}.crate"));
            succeed(Command::new("tar").arg("xzf").arg(archive).current_dir(&self.folder))?;
            patches += &format!("\n{name} = {{ path = \"../{name}-{VERSION}\" }}");
        }
        Ok(patches)
    }
}

fn prints(command: &mut Command, expected: &str) -> Result<()> {
    let output = output_of(command)?;
    ensure!(output.contains(expected), "{command:?} printed `{output}`, and not `{expected}`");
    Ok(())
}

/// Checks that `program` can start on a machine that has no driver.
fn require_no_driver_linked(program: &Path) -> Result<()> {
    if cfg!(target_os = "linux") {
        let libraries = output_of(Command::new("ldd").arg(program))?;
        ensure!(!libraries.contains("libcuda"), "{} links the driver", program.display());
    }
    Ok(())
}
