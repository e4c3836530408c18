//! The operations that move pixels about.

mod kernels;
pub(crate) mod matrices;
pub(crate) mod rearrange;
pub(crate) mod resize;
pub(crate) mod tensor;
pub(crate) mod warp;
