//! Gathering every program of the workspace for a GPU machine that has no Rust.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use crate::cargo::{Program, cargo, programs, succeed};
use crate::root;

const MAX_BYTES: u64 = 50_000_000;

/// The folders that travel as archives. Only `run` starts a test or an example, so it can unpack those.
const PACKED: [&str; 2] = ["tests", "examples"];

/// Packages that need a Rust toolchain when they run.
const NEED_RUST: [&str; 3] = ["xtask", "gpu-build", "gpu-compile-tests"];

/// Programs that travel together. The command line is in every bundle, as `run` needs it.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Part {
    /// The library's tests.
    Tests,
    /// The tests of the image operations.
    Image,
    /// The tests of users' kernels.
    Kernels,
    /// The command line's tests.
    Cli,
    /// The benchmark.
    Bench,
    /// The examples.
    Examples,
    /// The suite and the example with the feature `cuda`, which links against a CUDA toolkit.
    Cust,
}

impl Part {
    fn cargo_targets(self) -> &'static [&'static str] {
        match self {
            Self::Tests => &["--test=suite", "--test=exclusive"],
            Self::Image => &["--test=image"],
            Self::Kernels => &["--test=kernels", "--test=panic"],
            Self::Cli => &["--test=cli"],
            Self::Bench => &["--bench=speed"],
            Self::Examples => &["--examples", "--bin=custom-kernel"],
            Self::Cust => &["--test=suite", "--example=cust_kernel", "--features=cuda"],
        }
    }
}

impl Program {
    fn place(&self) -> PathBuf {
        let folder = match self.target.kind.first().map(String::as_str) {
            Some("bench") => "benches",
            Some("test") => "tests",
            _ if self.target.name == "gpumat" => "bin",
            _ => "examples",
        };
        Path::new(folder).join(&self.target.name)
    }
}

pub(crate) fn build(parts: &[Part]) -> Result<()> {
    let is_wanted = |&part: &Part| parts.contains(&part) || parts.is_empty() && part != Part::Cust;
    let parts = Part::value_variants().iter().copied().filter(is_wanted);
    // Always the workspace, so that every choice of parts shares one build of the libraries.
    let mut command = cargo(&["build", "--workspace", "--profile=bundle", "--bin=gpumat"]);
    command.args(parts.flat_map(Part::cargo_targets));
    // The profile's own folder would be target/bundle.
    command.arg("--target-dir").arg(root().join("target/for-bundle"));
    command.args(NEED_RUST.map(|package| format!("--exclude={package}")));
    let programs = programs(&mut command)?.into_iter();
    let mut files: Vec<_> = programs.map(|program| (program.place(), program.executable)).collect();
    for file in fs::read_dir(root().join("assets"))? {
        let file = file?;
        files.push((Path::new("assets").join(file.file_name()), file.path()));
    }
    files.push(("run".into(), root().join("xtask/bundle-run.sh")));

    let bundle = root().join("target/bundle");
    if bundle.exists() {
        fs::remove_dir_all(&bundle)?;
    }
    let mut bytes = 0;
    for (place, source) in files {
        let path = bundle.join(place);
        fs::create_dir_all(path.parent().context("a bundled file has a folder")?)?;
        let copied = fs::copy(&source, &path)
            .with_context(|| format!("cannot copy {}", source.display()))?;
        if !PACKED.iter().any(|folder| path.starts_with(bundle.join(folder))) {
            bytes += copied;
        }
    }
    for folder in
        PACKED.map(|folder| bundle.join(folder)).into_iter().filter(|folder| folder.exists())
    {
        let archive = folder.with_extension("tar.xz");
        // The dictionary reaches back to the program before, which has the same kernels.
        let mut tar = Command::new("tar");
        tar.env("XZ_OPT", "--lzma2=preset=1,dict=32MiB").arg("-cJf").arg(&archive);
        succeed(tar.arg("-C").arg(&folder).arg("."))?;
        fs::remove_dir_all(folder)?;
        bytes += fs::metadata(archive)?.len();
    }
    ensure!(
        bytes <= MAX_BYTES,
        "the bundle takes {bytes} bytes, and the limit is {MAX_BYTES}; name fewer parts"
    );
    println!("{}: {} MB; start with its `run` script", bundle.display(), bytes / 1_000_000);
    Ok(())
}
