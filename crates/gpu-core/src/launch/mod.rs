//! From matrices to a queued kernel, and from a queued kernel to its result.
//!
//! This is the only layer in which a launch is `unsafe`. An operation gathers its
//! [`Operands`](operands::Operands), `check` holds those against the kernel's contract, `job`
//! describes them to the kernel, and the file for the kernel's kind enqueues it.

mod check;
pub(crate) mod function;
pub(crate) mod gather;
mod job;
pub(crate) mod operands;
pub(crate) mod pending;
mod reduce;
pub(crate) mod transfer;
mod transform;
