//! GPU matrices for vision and robotics: OpenCV's CUDA modules, rebuilt in Rust.
//!
//! Building needs no CUDA toolkit, and one binary runs everywhere: on an NVIDIA GPU where there is
//! a driver, and on all CPU cores where there is none.
//!
//! ```
//! use gpumat::prelude::*;
//!
//! let stream = Device::best()?.stream()?;
//! let frame = stream.upload(&HostMat::new(Size::new(3, 1), vec![7u8, 90, 3])?)?;
//! let found = stream.min_max_loc(&frame)?.wait()?.expect("the frame has pixels");
//! assert_eq!((found.max, found.max_loc), (90, Point::new(1, 0)));
//! # Ok::<(), gpumat::Error>(())
//! ```
//!
//! A [`Device`] makes [`Stream`]s, and every operation is a method of a stream. Operations take a
//! [`GpuMat`] or a view of one, and return once the work is queued.
//!
//! The examples on these pages import from `gpu_core` and `gpu_image`, the crates that define the
//! items. In your program, write `gpumat` in their place.
//!
//! | Cargo feature | Adds |
//! |---|---|
//! | `driver`, on by default | The GPU back end. The CPU back end is always there |
//! | `geometry`, on by default | Resizes, warps, flips, borders and tensors |
//! | `colour`, on by default | Colour conversions |
//! | `filter`, on by default | Blurs, derivatives, morphology and pyramids |
//! | `analysis`, on by default | Template matching, histograms, integrals, reductions along an axis and components |
//! | `image` | Uploads and downloads of pictures of image 0.25 |
//! | `ndarray` | The same for arrays of ndarray 0.17 |
//! | `cuda` | Buffers and streams of cust 0.3, which links the driver |

#[doc(inline)]
pub use gpu_core::*;
#[doc(inline)]
pub use gpu_image::*;

/// What most programs need. It leaves out [`Result`] and [`Error`], which would hide your own.
pub mod prelude {
    #[doc(no_inline)]
    pub use gpu_core::{
        Depth, Device, Dyn, Expr, GpuMat, GpuMatND, HostMat, Input, MatView, MatViewMut, Norm,
        Output, Pixel, Point, Rect, Scalar, Scale, Size, Stream, Threshold, f16,
    };
    #[cfg(feature = "colour")]
    #[doc(no_inline)]
    pub use gpu_image::ConvertColour;
    #[cfg(feature = "filter")]
    #[doc(no_inline)]
    pub use gpu_image::{
        AdaptiveThreshold, Aperture, Blur, Correlate, Differentiate, FilterOptions, LocalMean,
        Morph, Morphology, Pyramid, StructuringElement,
    };
    #[cfg(feature = "geometry")]
    #[doc(no_inline)]
    pub use gpu_image::{
        Affine, BoxFormat, Fit, Flip, Interpolation, Perspective, Rearrange, Resize, TensorOptions,
        ToTensor, Turn, Warp,
    };
    #[cfg(feature = "analysis")]
    #[doc(no_inline)]
    pub use gpu_image::{
        Axis, Components, Connectivity, Integrate, Levels, LookUp, MatchMethod, MatchTemplate,
        Normalisation, Reduce, Reduction,
    };
    #[doc(no_inline)]
    pub use gpu_image::{Border, Format, Frame, Yuv};
}
