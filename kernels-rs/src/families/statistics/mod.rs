//! Kernels that reduce a matrix to a few numbers.

pub mod extrema;
pub mod moments;
mod range;
mod rescaled;
pub mod samples;
pub mod sums;
