//! Building and checking the committed PTX.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use gpu_build::{KernelCrate, Module, Target};
use rayon::prelude::*;

use crate::cargo::succeed;
use crate::root;

/// What every user downloads and links, over all kernel crates.
const MAX_BYTES: u64 = 5_000_000;
/// The oldest GPU that CUDA 13's ptxas knows.
const OLDEST_PTXAS_TARGET: u32 = 75;

/// The folder of each crate whose PTX is committed, and the features that give its kernels.
const CRATES: &[(&str, &[&str])] = &[
    ("kernels-rs", &["builtin"]),
    ("kernels-rs/image/analysis", &[]),
    ("kernels-rs/image/colour", &[]),
    ("kernels-rs/image/filter", &[]),
    ("kernels-rs/image/geometry", &[]),
    ("kernels-rs/outside", &[]),
];

fn kernel_crate(folder: &str, features: &[&str]) -> KernelCrate {
    let kernels = KernelCrate::new(root().join(folder), root().join("target/gpu-build"));
    features.iter().copied().fold(kernels, KernelCrate::feature)
}

/// For the crates whose folders end in `family`.
pub(crate) fn build(family: &str, check: bool, ptxas: bool) -> Result<()> {
    let mut bytes = 0;
    for &(folder, features) in CRATES.iter().filter(|(folder, _)| folder.ends_with(family)) {
        let (compiled, ptx) =
            (kernel_crate(folder, features).compile()?, root().join(folder).join("ptx"));
        if check {
            let stale = compiled.stale_files(&ptx)?;
            ensure!(
                stale.is_empty(),
                "the PTX in {folder} is stale ({}); run `cargo xtask build-ptx` with Rust {}",
                stale.join(", "),
                env!("CARGO_PKG_RUST_VERSION"),
            );
        } else {
            compiled.write(&ptx)?;
        }
        bytes +=
            fs::read_dir(&ptx)?.map(|file| Ok(file?.metadata()?.len())).sum::<Result<u64>>()?;
        println!("{folder}: {} modules", compiled.modules().len());
        if ptxas {
            let refusals =
                compiled.modules().par_iter().filter_map(|module| assemble(module).err());
            let refusals: Vec<_> = refusals.map(|refusal| format!("{refusal:#}")).collect();
            ensure!(refusals.is_empty(), refusals.join("\n"));
            println!("ptxas accepts them all, with no local memory; see target/ptxas");
        }
    }
    ensure!(bytes > 0, "no kernel crate is called {family}");
    ensure!(bytes <= MAX_BYTES, "the PTX takes {bytes} bytes, and the limit is {MAX_BYTES}");
    println!("{} kB compressed", bytes / 1000);
    Ok(())
}

/// Leaves the module, its machine code and its resource report in target/ptxas.
fn assemble(module: &Module) -> Result<()> {
    let capability = module.target.capability();
    let folder = root().join(format!("target/ptxas/sm_{capability}"));
    fs::create_dir_all(&folder)?;
    let source = folder.join(&module.kernel).with_extension("ptx");
    fs::write(&source, &module.ptx)?;
    let output = Command::new("ptxas")
        .arg(format!("-arch=sm_{}", capability.max(OLDEST_PTXAS_TARGET)))
        .args([
            "--verbose",
            "--warning-as-error",
            "--warn-on-spills",
            "--warn-on-local-memory-usage",
        ])
        .arg("-o")
        .args([&source.with_extension("cubin"), &source])
        .output()
        .context("cannot run ptxas, which comes with the CUDA toolkit")?;
    let report = String::from_utf8_lossy(&output.stderr);
    fs::write(source.with_extension("txt"), &*report)?;
    ensure!(output.status.success(), "ptxas refuses {}:\n{report}", source.display());
    Ok(())
}

/// For the newest target. The host's build has all that the others add.
pub(crate) fn clippy() -> Result<()> {
    let newest = *Target::ALL.last().context("there is a target")?;
    CRATES.iter().try_for_each(|&(folder, features)| {
        succeed(kernel_crate(folder, features).cargo("clippy", newest).args(["--", "-Dwarnings"]))
    })
}
