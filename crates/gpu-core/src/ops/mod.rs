//! The operations of a stream, by topic.
//!
//! Each takes one path: check the arguments, plan, order against other streams, launch. The
//! generic methods only erase the pixel type, and everything after that is compiled once.

pub(crate) mod custom;
pub(crate) mod elementwise;
mod eval;
pub(crate) mod reduce;
pub(crate) mod transfer;
