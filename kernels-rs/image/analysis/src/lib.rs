//! The kernels that turn pixels into answers: matching, histograms, integrals, reductions along an axis
//! and connected components. None of it is public API.
//!
//! Nearly all are tiled, over a grid of their own choosing. They reach their operands as
//! [`Cells`](gpu_kernels::engine::access::cells::Cells), which no place can lead outside.

#![allow(
    clippy::needless_range_loop,
    reason = "a loop over indices unrolls, and keeps its arrays in registers"
)]
#![no_std]

pub mod axis;
pub mod histogram;
pub mod integral;
pub mod kernels;
pub mod labels;
pub mod levels;
pub mod look_up;
pub mod matching;

/// The most pixels of an image here. Every count and every index then fits `i32`.
pub const MAX_PIXELS: usize = i32::MAX as usize;
/// The most channels of a pixel, but for a reduction along an axis.
pub const MAX_CHANNELS: u32 = 4;
