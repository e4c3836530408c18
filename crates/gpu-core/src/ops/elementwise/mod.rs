//! Operations that read and write the same place.

mod bitwise;
mod channels;
mod convert;
mod copy;
mod in_range;
pub(crate) mod min_max;
mod nd;
