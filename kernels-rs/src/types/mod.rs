//! The values that host and device code share.

pub(crate) mod element;
pub(crate) mod pitched;
pub(crate) mod point;
