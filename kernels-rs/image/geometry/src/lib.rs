//! The kernels of gpumat's geometry: moves, resizes, warps and tensors. None of it is public API.
//!
//! Most are gathers, whose threads read single elements. A warp's threads work on neighbouring
//! pixels, so their reads share cache lines.

#![allow(
    clippy::needless_range_loop,
    reason = "a loop over indices unrolls, and keeps its arrays in registers"
)]
#![no_std]

pub mod affine;
pub mod axis;
mod blend;
pub mod convolve;
pub mod kernels;
pub mod lines;
pub mod moves;
mod place;
mod resample;
pub mod resize;
pub mod table;
pub mod tensor;
pub mod warp;
pub mod weights;
