//! The machinery that every kernel shares: how items are read and written, and how a kernel is run
//! over them.

pub mod access;
pub mod run;
