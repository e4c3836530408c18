//! The kernels of gpumat's filters: linear ones, morphology, medians and pyramids. None of it is public API.
//!
//! Nearly all are tiled. A block fetches its part of the source with the border around it, so the rest
//! of a kernel knows nothing of borders or alignment. Channels are flattened: a pixel's neighbour is as
//! many elements along the row as there are channels.

#![allow(
    clippy::needless_range_loop,
    reason = "a loop over indices unrolls, and keeps its arrays in registers"
)]
#![no_std]

pub mod arithmetic;
pub mod filter;
pub mod grid;
pub mod join;
pub mod kernels;
pub mod median;
mod order;
pub mod pyramid;
mod run;
pub mod separable;
pub mod short;
pub mod small;
pub mod square;
