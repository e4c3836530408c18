//! Operations that read and write the same place.

mod channels;
mod convert;
mod copy;
pub(crate) mod min_max;
mod nd;
