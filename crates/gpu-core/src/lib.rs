//! GPU matrices for vision and robotics: OpenCV's CUDA core, rebuilt in Rust. Programs usually get
//! this crate through `gpumat`, which has all of it.
//!
//! ```
//! use gpu_core::{Device, HostMat, Point, Rect, Size};
//!
//! let image = HostMat::new(Size::new(3, 2), vec![7u8, 90, 3, 250, 12, 40])?;
//! let stream = Device::best()?.stream()?; // the GPU, or the CPU when there is none
//! let frame = stream.upload(&image)?; // GpuMat<u8>
//! let window = frame.roi(Rect::new(1, 0, 2, 2))?;
//! let floored = stream.max(&window, 16)?;
//! let found = stream.min_max_loc(&floored)?.wait()?.expect("the window has pixels");
//! assert_eq!((found.min, found.min_loc), (16, Point::new(1, 0)));
//! # Ok::<(), gpu_core::Error>(())
//! ```
//!
//! A [`Device`] makes [`Stream`]s, and every operation is a method of a stream. Operations take a
//! [`GpuMat`] or a view of one, and return once the work is queued. Each matrix remembers which
//! streams use it, so any mix of streams and threads gives the result of the program's order.
//!
//! | Cargo feature | Adds |
//! |---|---|
//! | `driver` | The GPU back end, which opens the NVIDIA driver at run time. The CPU back end is always there |
//! | `cuda` | The same, and buffers and streams of cust 0.3, which links the driver |
//! | `image` | Uploads and downloads of pictures of image 0.25 |
//! | `ndarray` | The same for arrays of ndarray 0.17 |

// The layers, in order. Each imports only from those above it, which `cargo xtask check-layers`
// enforces.
mod types;

mod plan;

mod backend;

mod runtime;

mod mat;

mod launch;

mod expr;

mod ops;

mod interop;

pub use backend::archs::{FeatureSet, TargetArchs};
pub use backend::info::{ComputeMode, DeviceInfo, GpuInfo};
pub use backend::options::{EventOptions, HostMemKind, StreamOptions};
#[doc(no_inline)]
pub use bytemuck::Pod;
#[cfg(feature = "cuda")]
#[doc(no_inline)]
pub use cust;
pub use expr::Expr;
pub use expr::functions::Threshold;
pub use expr::pending::{HasRange, HasSpread, IsNumber};
pub use expr::traits::{ExprPixel, Expression, Term};
pub use gpu_kernels::{Depth, Element, Point, PtrStep, PtrStepSz, f16};
#[cfg(feature = "image")]
pub use interop::image::{HostImage, ImagePixel, OwnedImage};
#[cfg(feature = "ndarray")]
pub use interop::ndarray::ArrayPixel;
pub use launch::function::Arguments;
pub use launch::pending::Pending;
pub use mat::arguments::{
    Destination, Destinations, Input, Inputs, Mask, Operand, Output, Selection,
};
pub use mat::data::GpuData;
pub use mat::host_mat::HostMat;
pub use mat::host_mem::HostMem;
pub use mat::masked::Masked;
pub use mat::nd::arguments::{InputND, OperandND, OutputND};
pub use mat::nd::{GpuMatND, MatND, MatViewMutND, MatViewND};
pub use mat::spec::MatSpec;
pub use mat::{GpuMat, Mat, MatView, MatViewMut, storage};
pub use ops::custom::raw::{LoadedKernel, Use};
pub use ops::reduce::statistics::Norm;
pub use plan::grid::Grid;
pub use plan::policy::Policy;
pub use runtime::allocator::{Allocator, PlainAllocator, StreamOrderedAllocator, StreamRef};
pub use runtime::cache::PoolStats;
pub use runtime::device::Device;
pub use runtime::device::memory::MemoryInfo;
pub use runtime::event::Event;
pub use runtime::pool::BufferPool;
pub use runtime::stream::Stream;
pub use types::device_id::DeviceId;
pub use types::error::{Error, Refused, Result};
pub use types::geometry::{Rect, Size};
pub use types::pixel::{Dyn, Pixel, PixelKind, PixelType, Total};
pub use types::results::{MeanStdDev, MinMax, MinMaxLoc};
pub use types::scalar::Scalar;
pub use types::scale::Scale;

/// What other crates of this workspace need to launch kernels or bind a language. It is not public API.
#[doc(hidden)]
pub mod extend {
    pub use crate::interop::aliased::{Aliased, constant, gpu_that_holds, place, transfer};
    pub use crate::interop::extension::{
        as_kind, as_tensor, copy, fit_scalar, invalid, require_shape, require_size, require_type,
    };
    pub use crate::launch::gather::{Batch, Gathering};
    pub use crate::launch::operands::Operands;
    pub use crate::launch::transfer::upload_table;
    pub use crate::mat::blank::Blank;
    pub use crate::mat::output::{AnyDestination, AnyOutput};
    pub use crate::runtime::batch::{OpenSpan, graph_count, is_captured};
    pub use crate::runtime::device::loaded_kernels;
}
