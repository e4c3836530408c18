//! Why a kernel crate did not become PTX.

use std::io;
use std::path::PathBuf;

/// A failure to build PTX. The message gives the cause and the fix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The toolchain has no source for `core`, which has to be compiled for the GPU.
    #[error(
        "compiling for the GPU needs the standard library's source, which is not in {}; \
         install it with `rustup component add rust-src`",
        expected.display()
    )]
    #[non_exhaustive]
    MissingRustSrc {
        /// Where the source should be.
        expected: PathBuf,
    },

    /// The compiler refused the crate.
    #[error(
        "the kernel crate does not compile for the GPU (sm_{target}), where it and its \
         dependencies must be `no_std`; fix what the compiler reports:\n{log}"
    )]
    #[non_exhaustive]
    Compile {
        /// The compute capability, such as 70.
        target: u32,
        /// What the compiler printed.
        log: String,
    },

    /// A kernel calls something that the PTX does not define.
    #[error(
        "the kernel `{kernel}` uses `{symbol}`, which does not exist on the GPU; \
         avoid the operation that needs it, or write it in Rust"
    )]
    #[non_exhaustive]
    UnresolvedSymbol {
        /// The kernel's entry.
        kernel: String,
        /// The missing function or variable.
        symbol: String,
    },

    /// The crate has no kernels, or not the same ones for every target.
    #[error("the crate must declare at least one kernel, and the same kernels for every target")]
    NoKernels,

    /// A file or a program could not be used.
    #[error("cannot use {}: {source}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file or program.
        path: PathBuf,
        /// What the system reported.
        source: io::Error,
    },
}

impl Error {
    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.into(), source }
    }
}
