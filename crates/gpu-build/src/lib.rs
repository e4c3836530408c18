//! Compiles a Rust kernel crate to PTX, with rustc's own NVPTX back end.
//!
//! It needs a stable toolchain with the `rust-src` component, and neither a CUDA toolkit nor a
//! linker.

mod compile;
mod error;
mod package;
mod split;

pub use compile::{KernelCrate, Target};
pub use error::Error;
pub use package::{Compiled, Module};
