//! The operations, each a composition of the engine's parts.

pub mod channels;
pub mod convert;
pub mod copy;
pub mod extrema;
pub mod min_max;
pub mod moments;
pub mod pattern;
mod range;
pub mod samples;
pub mod sums;
