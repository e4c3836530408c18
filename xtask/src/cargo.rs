//! Running cargo on the workspace.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::root;

/// The cargo that started this program, with no arguments yet.
pub(crate) fn bare_cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

/// `cargo ARGUMENTS` on the workspace, in the caller's own folder so that relative paths keep
/// their meaning.
pub(crate) fn cargo(arguments: &[&str]) -> Command {
    let mut cargo = bare_cargo();
    cargo.args(arguments).arg("--manifest-path").arg(root().join("Cargo.toml"));
    cargo
}

pub(crate) fn run_gpumat(arguments: &[OsString]) -> Result<ExitCode> {
    let mut cargo = cargo(&["run", "--release", "--package", "gpu-cli"]);
    let status = cargo.arg("--").args(arguments).status().context("cannot run cargo")?;
    let code = status.code().and_then(|code| u8::try_from(code).ok());
    Ok(code.map_or(ExitCode::FAILURE, ExitCode::from))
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
