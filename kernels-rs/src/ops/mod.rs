//! The operations, each a composition of the engine's parts.

mod bytes;
pub mod extrema;
pub mod min_max;
pub mod pattern;
mod range;
