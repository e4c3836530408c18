//! Moving items between memory and registers.
//!
//! A transform or a reduction takes packets from a [`Source`](source::Source), and gives them to a
//! [`Sink`](sink::Sink). A gather reads [`Pixels`](image::Pixels), and writes its
//! [`Patch`](patch::Patch) of a [`Canvas`](canvas::Canvas). A [`Tile`](tile::Tile) is worked on in
//! [`Sheet`](sheet::Sheet)s of shared memory.

#![allow(
    clippy::needless_range_loop,
    reason = "a loop over indices unrolls, and keeps its arrays in registers"
)]

pub mod batch;
pub mod border;
pub(crate) mod bytes;
pub mod canvas;
pub mod cells;
pub mod columns;
pub mod components;
pub mod form;
mod halo;
pub mod image;
pub mod lanes;
pub mod mask;
pub mod neighbours;
pub mod outlet;
pub mod packet;
pub mod pairs;
pub mod parameter;
pub mod patch;
pub mod plane;
pub mod products;
pub mod sheet;
pub mod sink;
pub mod source;
#[cfg(target_arch = "nvptx64")]
mod staging;
pub mod tile;
mod together;
pub mod transposed;
#[cfg(target_arch = "nvptx64")]
mod warp_store;
pub mod words;
