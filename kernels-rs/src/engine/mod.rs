//! The machinery that every kernel shares.
//!
//! The host describes a launch as a [`Job`]. Its [`Walk`] cuts each row into packets and edge
//! items, and each GPU thread or CPU band takes a [`Span`] of those. A [`Transform`] moves the
//! items of a [`Source`] into a [`Sink`]; a [`Reduction`] folds them into a result.

pub(crate) mod bytes;
#[cfg(not(target_arch = "nvptx64"))]
mod cpu;
#[cfg(target_arch = "nvptx64")]
mod gpu;
mod job;
mod kernel;
pub mod mask;
pub mod packet;
mod parameter;
pub mod reduce;
mod sink;
mod source;
mod transform;
mod walk;
#[cfg(target_arch = "nvptx64")]
mod warp_store;

#[cfg(not(target_arch = "nvptx64"))]
pub use cpu::{cpu_threads, run_reduce, run_transform, run_transforms};
#[cfg(target_arch = "nvptx64")]
pub use gpu::{run_reduce, run_transform, run_transforms};
pub use job::{Job, MAX_OPERANDS, MoreJobs, Plane};
pub use kernel::{Entry, Family, Kernel, Ptx};
pub use mask::Mask;
pub use parameter::Parameter;
pub use reduce::{Reduce, Reduction};
pub use sink::{Blend, Masked, Sink};
pub use source::{Channel, Matrix, Repeat, Source};
pub use transform::{Everywhere, Producer, Transform, UnderMask};
pub use walk::{Position, Span, Stride, Visitor, Walk};
