//! The operations of a stream, by topic.
//!
//! Each takes one path: check the arguments, plan, order against other streams, launch. The
//! generic methods only erase the pixel type, and everything after that is compiled once.

mod arguments;
mod create;
mod extrema;
mod launch;
mod min_max;
mod transfer;

pub use arguments::{Input, Operand, Output, Selection};
pub use extrema::{MinMax, MinMaxLoc};
