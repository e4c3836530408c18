//! A runner for each kind of kernel, on the GPU and on the CPU.
//!
//! The host describes a launch as a [`Job`](job::Job). Its [`Walk`](walk::Walk) cuts each row into
//! packets and edge items, and each GPU thread or CPU band takes a [`Span`](walk::Span) of those.
//! A [`Transform`](transform::Transform) moves the items of a source into a sink, and a
//! [`Reduction`](reduce::Reduction) combines them into a result. A [`Gather`](gather::Gather) has a job and
//! a grid of its own, and a [`Tiled`](tiled::Tiled) kernel is a gather whose threads work together.

#[cfg(not(target_arch = "nvptx64"))]
pub mod bands;
pub mod contract;
#[cfg(not(target_arch = "nvptx64"))]
pub mod cpu;
pub mod gather;
#[cfg(target_arch = "nvptx64")]
pub mod gpu;
pub mod job;
pub mod kernel;
pub mod overlap;
pub mod reduce;
pub mod report;
pub mod table;
pub mod tiled;
pub mod transform;
pub mod tuning;
pub mod walk;

#[cfg(not(target_arch = "nvptx64"))]
pub use self::cpu as on_target;
#[cfg(target_arch = "nvptx64")]
pub use self::gpu as on_target;
