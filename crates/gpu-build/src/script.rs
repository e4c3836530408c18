//! The build script of a crate that declares kernels.

use std::path::{Path, PathBuf};
use std::{env, fs, process};

use crate::{Error, KernelCrate};

/// Compiles the calling package's library for the GPU, and leaves the PTX where the macros of
/// gpu-kernels look for it. Call it from `build.rs`.
///
/// The library is built with the features that the package has now, and again whenever its
/// sources change. A failure ends the build with the cause, the fix and the compiler's log.
pub fn build_script() {
    let Some(out) = env::var_os("OUT_DIR") else {
        eprintln!("gpu_build::build_script must be called from a build script");
        process::exit(1);
    };
    // The GPU build runs this script too.
    if variable("CARGO_CFG_TARGET_ARCH") == "nvptx64" {
        return println!("cargo::rerun-if-changed=Cargo.toml");
    }
    if let Err(error) = build(Path::new(&out)) {
        error.to_string().lines().for_each(|line| println!("cargo::error={line}"));
    }
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn build(out: &Path) -> Result<(), Error> {
    let features = variable("CARGO_CFG_FEATURE");
    let kernels =
        KernelCrate::new(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default(), work_folder(out));
    let kernels = features.split_terminator(',').fold(kernels, KernelCrate::feature);

    let folder = out.join("kernels");
    let compiled = kernels.compile()?;
    if folder.exists() {
        fs::remove_dir_all(&folder).map_err(Error::io(&folder))?;
    }
    compiled.write_families(&folder)?;
    println!("cargo::rustc-env=GPUMAT_KERNELS={}", folder.display());

    // If the library has another name than the package, cargo watches all of the package instead.
    if let Some(sources) = kernels.sources(&variable("CARGO_PKG_NAME").replace('-', "_")) {
        for path in sources.iter().map(String::as_str).chain(["Cargo.toml"]) {
            println!("cargo::rerun-if-changed={path}");
        }
    }
    Ok(())
}

/// A folder at the top of cargo's target folder, so that every profile shares one GPU build.
fn work_folder(out: &Path) -> PathBuf {
    let tagged = out.ancestors().take(6).filter(|folder| folder.join("CACHEDIR.TAG").is_file());
    tagged.last().unwrap_or(out).join("gpu-build")
}
