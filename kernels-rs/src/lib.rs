//! The device code of gpumat, compiled twice: to PTX for NVIDIA GPUs, and for the host.
//!
//! Element functions, edge handling, realignment and the merging of partial results are the same
//! code on both targets, so a test without a GPU exercises the logic that the GPU runs.

#![cfg_attr(target_arch = "nvptx64", no_std)]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx, asm_experimental_arch, stdarch_nvptx))]

mod arch;
mod element;

// What gpu-core and this crate's macros build on. None of it is public API.
#[cfg(feature = "builtin")]
#[doc(hidden)]
pub mod builtin;
#[doc(hidden)]
pub mod engine;
#[doc(hidden)]
pub mod ops;

pub use element::{Depth, Element};
pub use half::f16;
