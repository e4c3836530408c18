//! Finding the NVIDIA driver, and linking against it without a CUDA toolkit.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::root;

/// The name under which programs load the driver.
const LIBRARY: &str = "libcuda.so.1";

/// The driver that a program started here would load.
pub(crate) fn installed() -> Option<PathBuf> {
    let library_path = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    first_file(env::split_paths(&library_path), LIBRARY).or_else(|| {
        let ldconfig = |program| Command::new(program).arg("-p").output().ok();
        let cache = ldconfig("ldconfig").or_else(|| ldconfig("/sbin/ldconfig"))?;
        in_loader_cache(&String::from_utf8_lossy(&cache.stdout))
    })
}

/// Something to link against on a machine that may have no driver: the toolkit's stub serves.
pub(crate) fn installed_or_stub() -> Result<PathBuf> {
    let named = ["CUDA_PATH", "CUDA_HOME", "CONDA_PREFIX"].into_iter().filter_map(env::var_os);
    let toolkits =
        named.map(PathBuf::from).chain(["/usr/local/cuda", "/opt/cuda"].map(PathBuf::from));
    let stubs =
        toolkits.flat_map(|toolkit| ["lib64/stubs", "lib/stubs"].map(|lib| toolkit.join(lib)));
    installed().or_else(|| first_file(stubs, "libcuda.so")).context(
        "found no libcuda to link against; install the NVIDIA driver, or set CUDA_PATH to a CUDA \
         toolkit or to a conda environment that has cuda-driver-dev",
    )
}

/// A folder that cust's build script accepts as `CUDA_LIBRARY_PATH`, holding only `library`.
pub(crate) fn link_folder(library: &Path) -> Result<PathBuf> {
    ensure!(cfg!(unix), "linking the driver without a toolkit works only on Linux");
    let folder = root().join("target/driver");
    let link = folder.join("lib64/libcuda.so");
    let library = fs::canonicalize(library)?;
    if fs::read_link(&link).ok().as_ref() != Some(&library) {
        fs::create_dir_all(folder.join("lib64"))?;
        if link.is_symlink() {
            fs::remove_file(&link)?;
        }
        #[cfg(unix)]
        std::os::unix::fs::symlink(library, link)?;
    }
    Ok(folder)
}

fn first_file(folders: impl Iterator<Item = PathBuf>, name: &str) -> Option<PathBuf> {
    folders.map(|folder| folder.join(name)).find(|path| path.is_file())
}

/// Reads lines such as `libcuda.so.1 (libc6,x86-64) => /usr/lib/libcuda.so.1`.
fn in_loader_cache(listing: &str) -> Option<PathBuf> {
    listing.lines().find_map(|line| {
        let (entry, path) = line.trim().split_once(" => ")?;
        let (name, abi) = entry.split_once(' ')?;
        // Drivers also install a 32-bit library.
        (name == LIBRARY && abi.contains("64")).then(|| path.into())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_loader_cache_yields_the_64_bit_driver_alone() {
        let others = "\tlibcudart.so.13 (libc6,x86-64) => /a/libcudart.so.13\n\
                      \tlibcuda.so.1 (libc6) => /lib32/libcuda.so.1\n";
        assert_eq!(in_loader_cache(others), None);
        let listing = format!("{others}\tlibcuda.so.1 (libc6,AArch64) => /lib/libcuda.so.1\n");
        assert_eq!(in_loader_cache(&listing), Some("/lib/libcuda.so.1".into()));
    }
}
