//! The CUDA driver for gpumat, as checked calls and owning types. This crate is a detail of
//! `gpu-core`, which is what programs should depend on.
//!
//! The driver is reached through `cust::sys` alone. The rest of cust 0.3 has faults that safe
//! code can reach: slices without lifetimes, a `Stream::new` that drops its flags, a `wait_event`
//! that destroys the event, and a start-up that overwrites the context's flags.

pub mod callback;
#[cfg(feature = "cuda")]
mod cuda;

#[cfg(feature = "cuda")]
pub use cuda::*;
