//! Kernels that read and write the same place.

pub mod bitwise;
pub mod channels;
pub mod convert;
pub mod copy;
pub mod in_range;
pub mod min_max;
pub mod pattern;
