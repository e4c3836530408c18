//! The machinery that every kernel shares.
//!
//! The host describes a launch as a [`Job`]. Its [`Walk`] cuts each row into packets and edge
//! items, and each GPU thread or CPU band takes a [`Span`] of those. A [`Transform`] moves the
//! items of a [`Source`] into a [`Sink`]; a [`Reduction`] folds them into a result.

#[cfg(not(target_arch = "nvptx64"))]
mod cpu;
#[cfg(target_arch = "nvptx64")]
mod gpu;
mod job;
mod kernel;
pub mod packet;
pub mod reduce;
mod sink;
mod source;
mod transform;
mod walk;

#[cfg(not(target_arch = "nvptx64"))]
pub use cpu::{cpu_threads, run_reduce, run_transform};
#[cfg(target_arch = "nvptx64")]
pub use gpu::{run_reduce, run_transform};
pub use job::{Job, MAX_OPERANDS, Plane};
pub use kernel::{Entry, Family, Kernel, Ptx};
pub use reduce::{Reduce, Reduction};
pub use sink::Sink;
pub use source::{Channel, Matrix, Repeat, Source};
pub use transform::Transform;
pub use walk::{Position, Span, Stride, Visitor, Walk};
