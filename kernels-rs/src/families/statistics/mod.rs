//! Kernels that reduce a matrix to a few numbers.

pub mod extrema;
pub mod moments;
mod range;
pub mod samples;
pub mod sums;
