//! The device code of gpumat, compiled twice: to PTX for NVIDIA GPUs, and for the host.
//!
//! Element functions, edge handling, realignment and the merging of partial results are the same
//! code on both targets, so a test without a GPU exercises the logic that the GPU runs.
//!
//! Depend on this crate to write kernels of your own: [`transform!`] and [`min_max_loc!`] make one
//! from a plain function, and [`raw_kernel!`] declares one that is written by hand.

#![cfg_attr(target_arch = "nvptx64", no_std)]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx, asm_experimental_arch, stdarch_nvptx))]
#![cfg_attr(target_arch = "nvptx64", feature(link_llvm_intrinsics))]
// Lets the declaring macros define entries in a crate that enables no features itself.
#![cfg_attr(target_arch = "nvptx64", feature(allow_internal_unstable), allow(internal_features))]

// The layers, in order. Each imports only from those above it, which `cargo xtask check-layers`
// enforces. The hidden ones are what gpu-core and this crate's macros build on, and not public API.
mod arch;

mod types;

#[cfg(any(target_arch = "nvptx64", doc))]
pub mod device;
pub mod math;

#[doc(hidden)]
pub mod engine;

#[doc(hidden)]
pub mod families;

#[doc(hidden)]
pub mod custom;

#[doc(hidden)]
pub use arch::Update;
#[doc(inline)]
pub use custom::declare::{MinMaxLocKernel, RawKernel, TransformKernel};
#[doc(inline)]
pub use custom::image::{Border, Image};
pub use half::f16;
pub use types::element::{Depth, Element};
pub use types::pitched::{PtrStep, PtrStepSz};
pub use types::point::Point;
