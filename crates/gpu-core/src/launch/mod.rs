//! From matrices to a queued kernel, and from a queued kernel to its result.

pub(crate) mod operands;
pub(crate) mod pending;
