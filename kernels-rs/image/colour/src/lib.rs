//! The kernels of gpumat's colour conversions. None of it is public API.
//!
//! A conversion between packed pixels is element-wise. One from or to subsampled planes or a mosaic
//! is a gather.

#![allow(
    clippy::needless_range_loop,
    reason = "a loop over indices unrolls, and keeps its arrays in registers"
)]
#![no_std]

pub mod bayer;
pub mod hsv;
pub mod kernels;
pub mod packed;
pub mod yuv;
