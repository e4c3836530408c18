//! Running cargo on the workspace, with or without the CUDA back end.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::{driver, root};

/// The cargo that started this program, with no arguments yet.
pub(crate) fn bare_cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

pub(crate) struct Cargo {
    /// Where to link the driver from, if `cuda` is on.
    driver: Option<PathBuf>,
}

impl Cargo {
    /// Turns `cuda` on if there is a driver, and says which it is.
    pub(crate) fn for_this_machine() -> Result<Self> {
        let Some(library) = driver::installed() else {
            eprintln!("no NVIDIA driver found: building the CPU back end only");
            return Ok(Self { driver: None });
        };
        eprintln!("NVIDIA driver at {}: building with CUDA", library.display());
        Self::with_cuda(&library)
    }

    pub(crate) fn with_cuda(library: &Path) -> Result<Self> {
        Ok(Self { driver: Some(driver::link_folder(library)?) })
    }

    pub(crate) fn has_cuda(&self) -> bool {
        self.driver.is_some()
    }

    /// `cargo ARGUMENTS`, in the caller's own folder so that relative paths keep their meaning.
    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut cargo = bare_cargo();
        cargo.args(arguments).arg("--manifest-path").arg(root().join("Cargo.toml"));
        if let Some(folder) = &self.driver {
            cargo.args(["--features", "cuda"]).env("CUDA_LIBRARY_PATH", folder);
        }
        cargo
    }

    pub(crate) fn run_gpumat(&self, arguments: &[OsString]) -> Result<ExitCode> {
        let mut cargo = self.command(&["run", "--release", "--package", "gpu-cli"]);
        let status = cargo.arg("--").args(arguments).status().context("cannot run cargo")?;
        Ok(status
            .code()
            .and_then(|code| u8::try_from(code).ok())
            .map_or(ExitCode::FAILURE, ExitCode::from))
    }
}

/// The part of cargo's `compiler-artifact` message that matters here.
#[derive(Deserialize)]
pub(crate) struct Program {
    pub(crate) executable: PathBuf,
    pub(crate) target: Target,
    pub(crate) profile: Profile,
}

#[derive(Deserialize)]
pub(crate) struct Target {
    pub(crate) name: String,
    pub(crate) kind: Vec<String>,
}

#[derive(Deserialize)]
pub(crate) struct Profile {
    pub(crate) test: bool,
}

/// Runs a cargo command that builds, and lists the programs that it made.
pub(crate) fn programs(build: &mut Command) -> Result<Vec<Program>> {
    let messages = output_of(build.arg("--message-format=json-render-diagnostics"))?;
    Ok(messages.lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
}

pub(crate) fn succeed(command: &mut Command) -> Result<()> {
    output_of(command.stdout(Stdio::inherit())).map(drop)
}

/// What `command` prints, unless its output was sent elsewhere. Its errors go to the terminal.
pub(crate) fn output_of(command: &mut Command) -> Result<String> {
    let words = || {
        let words = [command.get_program()].into_iter().chain(command.get_args());
        words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
    };
    let line = words();
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot run `{line}`"))?;
    ensure!(output.status.success(), "`{line}` failed");
    Ok(String::from_utf8(output.stdout)?)
}
