//! The image operations of gpumat. Programs usually get them through `gpumat::prelude`.
//!
//! Each family is a cargo feature, and a trait that adds methods to [`Stream`](gpu_core::Stream).
//! The GPU and the CPU give the same bits, and on bytes those are OpenCV's on the CPU.
//!
//! | Feature | Traits |
//! |---|---|
//! | `geometry` | [`Resize`], [`Warp`], [`Rearrange`] and [`ToTensor`] |
//! | `colour` | [`ConvertColour`] |
//! | `filter` | [`Blur`], [`Correlate`], [`Differentiate`], [`Morphology`], [`Pyramid`] and [`AdaptiveThreshold`] |
//! | `analysis` | [`MatchTemplate`], [`Levels`], [`LookUp`], [`Integrate`], [`Reduce`] and [`Components`] |
//!
//! A view is the whole image: nothing outside it is read. An image has 1 to 16,777,216 pixels along
//! each side.

#![forbid(unsafe_code)]
#![cfg_attr(
    not(all(feature = "analysis", feature = "colour", feature = "filter", feature = "geometry")),
    allow(dead_code, unused_imports)
)]

// The layers, in order. Each imports only from those above it.
mod operands;

mod border;

mod frame;

#[cfg(feature = "colour")]
mod colour;

#[cfg(feature = "geometry")]
mod geometry;

#[cfg(feature = "filter")]
mod filter;

#[cfg(feature = "analysis")]
mod analysis;

#[cfg(feature = "analysis")]
pub use analysis::{
    axis::{Axis, Reduce, Reduction},
    components::{Components, Connectivity},
    integral::Integrate,
    levels::{Levels, Normalisation},
    look_up::LookUp,
    matching::{Match, MatchTemplate},
    method::{MatchMethod, MatchOptions},
};
pub use border::Border;
#[cfg(feature = "colour")]
pub use colour::ConvertColour;
#[cfg(feature = "filter")]
pub use filter::{
    blur::Blur,
    correlate::Correlate,
    derivative::{Aperture, Differentiate},
    element::StructuringElement,
    morphology::{Morph, Morphology},
    options::FilterOptions,
    pyramid::Pyramid,
    threshold::{AdaptiveThreshold, LocalMean},
};
pub use frame::Frame;
pub use frame::format::{Bayer, Format, Yuv};
#[cfg(feature = "geometry")]
pub use geometry::{
    matrices::{Affine, Perspective},
    rearrange::{Flip, Margins, Rearrange, Turn},
    resize::{Interpolation, Resize},
    tensor::ToTensor,
    tensor::options::{Fit, TensorOptions},
    tensor::placement::{BoxFormat, Placement, Placements, Region},
    warp::{Map, Mapping, Warp},
};

/// The sizes of results, for a binding that makes their room itself. It is not public API.
#[doc(hidden)]
pub mod sizes {
    #[cfg(feature = "colour")]
    pub use crate::colour::converted;
    #[cfg(feature = "geometry")]
    pub use crate::geometry::{rearrange::padded, resize::scaled};
    pub use crate::operands::require_sides;
}

/// What a binding needs that has no N-dimensional views. It is not public API.
#[cfg(feature = "analysis")]
#[doc(hidden)]
pub use analysis::axis::reduce_runs;
