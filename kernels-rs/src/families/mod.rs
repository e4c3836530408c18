//! The library's own kernels, each a composition of the engine's parts.

#[cfg(all(feature = "builtin", not(test)))]
pub mod builtin;
pub mod elementwise;
pub mod fused;
pub mod statistics;
