//! The CUDA driver for gpumat, as checked calls and owning types. This crate is a detail of
//! `gpu-core`, which is what programs should depend on.
//!
//! With the feature `driver`, it opens the driver's library when the program first asks for a GPU.
//! Nothing is linked.

pub mod callback;
#[cfg(feature = "driver")]
mod cuda;
pub mod fork;

#[cfg(feature = "driver")]
pub use cuda::*;
