//! Matrices of any number of dimensions.

pub(crate) mod arguments;
mod create;
pub(crate) mod layout;
mod reshape;
mod stack;

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use gpu_kernels::Depth;

use self::layout::LayoutND;
use super::storage::{Exclusive, Owned, Shared, Storage, StorageMut};
use super::{Mat, MatView, MatViewMut};
use crate::runtime::buffer::Buffer;
use crate::runtime::device::Device;
use crate::types::error::{Refused, Result};
use crate::types::layout::Layout;
use crate::types::pixel::{Dyn, Pixel, PixelType};

/// An N-dimensional matrix that owns its device memory. Its methods are those of [`MatND`].
pub type GpuMatND<P = Dyn> = MatND<Owned, P>;

/// A shared view of an N-dimensional matrix. Its methods are those of [`MatND`].
pub type MatViewND<'a, P = Dyn> = MatND<Shared<'a>, P>;

/// An exclusive view of an N-dimensional matrix. Its methods are those of [`MatND`].
pub type MatViewMutND<'a, P = Dyn> = MatND<Exclusive<'a>, P>;

/// Pixels in 1 to 32 dimensions on a device, owned or viewed as a [`Mat`] is. The last dimension
/// is a row. A stream's methods that end in `_nd` work on it, and all others on its planes or on
/// its rows [as one matrix](Self::as_2d).
///
/// ```
/// # use gpu_core::Device;
/// # let stream = Device::best()?.stream()?;
/// let mut batch = stream.zeros_nd::<f32>(&[8, 3, 224, 224])?;
/// stream.fill_nd(batch.slice_mut(&[2..4])?, 0.5)?;
/// let range = stream.min_max(batch.plane(&[3, 0])?)?.wait()?.unwrap();
/// assert_eq!(range.max, 0.5);
/// # Ok::<(), gpu_core::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "to change a matrix in place, use the method that ends in `_assign`"]
pub struct MatND<S, P = Dyn> {
    storage: S,
    pub(crate) layout: LayoutND,
    pixel: PhantomData<P>,
}

impl<S, P> MatND<S, P> {
    /// The buffer must hold `layout`, whose pixel type must be what `P` proves.
    pub(crate) fn new(storage: S, layout: LayoutND) -> Self {
        Self { storage, layout, pixel: PhantomData }
    }
}

impl<S: Storage, P> MatND<S, P> {
    /// The length of each dimension, outermost first.
    #[doc(alias = "dims")]
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// Bytes from one index to the next, in each dimension.
    pub fn steps(&self) -> &[usize] {
        &self.layout.steps
    }

    /// The depth and channel count.
    pub fn pixel_type(&self) -> PixelType {
        self.layout.pixel
    }

    /// The type of each channel.
    pub fn depth(&self) -> Depth {
        self.pixel_type().depth()
    }

    /// The number of channels.
    pub fn channels(&self) -> usize {
        self.pixel_type().channels()
    }

    /// The number of pixels.
    #[doc(alias = "total")]
    pub fn len(&self) -> usize {
        self.layout.len()
    }

    /// Whether it has no pixels.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Bytes from its first pixel to the end of its last.
    #[doc(alias = "totalMemSize")]
    pub fn span_bytes(&self) -> usize {
        self.layout.span()
    }

    /// Whether there are no gaps between its pixels.
    #[doc(alias = "isContinuous")]
    pub fn is_continuous(&self) -> bool {
        self.layout.is_continuous()
    }

    /// Whether it leaves out some of its owner's pixels.
    #[doc(alias = "isSubmatrix")]
    pub fn is_submatrix(&self) -> bool {
        self.span_bytes() < self.buffer().bytes()
    }

    /// Whether its memory was [wrapped](crate::Stream::wrap_nd) and not allocated.
    #[doc(alias = "external")]
    pub fn is_foreign(&self) -> bool {
        self.buffer().is_foreign()
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        self.buffer().device()
    }

    /// The device address of its first pixel.
    #[doc(alias = "getDevicePtr")]
    pub fn as_ptr(&self) -> *const u8 {
        self.buffer().start().wrapping_add(self.layout.offset)
    }

    /// A view of the whole matrix.
    pub fn view(&self) -> MatViewND<'_, P> {
        MatND::new(Shared::of(self.buffer()), self.layout.clone())
    }

    /// A view of `ranges` of the leading dimensions, and of all of the rest.
    pub fn slice(&self, ranges: &[Range<usize>]) -> Result<MatND<S::Shared<'_>, P>> {
        Ok(MatND::new(self.storage.share(), self.layout.slice(ranges)?))
    }

    /// The last two dimensions as a matrix, at `index` of the others. One dimension is a row.
    #[doc(alias = "createGpuMatHeader")]
    pub fn plane(&self, index: &[usize]) -> Result<Mat<S::Shared<'_>, P>> {
        Ok(Mat::of_part(self.storage.share(), self.layout.plane(index)?))
    }

    /// The same matrix, with its pixel type checked and known at compile time.
    pub fn into_typed<Q: Pixel>(self) -> Result<MatND<S, Q>, Refused<Self>> {
        match self.pixel_type().require(Q::TYPE, "matrix") {
            Ok(()) => Ok(MatND::new(self.storage, self.layout)),
            Err(error) => Err(Refused::new(error, self)),
        }
    }

    /// The same matrix, with its pixel type known only at run time.
    pub fn into_dyn(self) -> MatND<S, Dyn> {
        MatND::new(self.storage, self.layout)
    }

    pub(crate) fn buffer(&self) -> &Buffer {
        self.storage.buffer()
    }

    /// One of the planes that [`layout::planes`] cut this matrix into.
    pub(crate) fn part(&self, part: (Layout, usize)) -> MatView<'_> {
        Mat::of_part(Shared::of(self.buffer()), part)
    }
}

impl<S: StorageMut, P> MatND<S, P> {
    /// An exclusive view of the whole matrix.
    pub fn view_mut(&mut self) -> MatViewMutND<'_, P> {
        MatND::new(Exclusive::of(&mut self.storage), self.layout.clone())
    }

    /// As [`slice`](Self::slice), for writing.
    pub fn slice_mut(&mut self, ranges: &[Range<usize>]) -> Result<MatViewMutND<'_, P>> {
        Ok(MatND::new(Exclusive::of(&mut self.storage), self.layout.slice(ranges)?))
    }

    /// As [`plane`](Self::plane), for writing.
    pub fn plane_mut(&mut self, index: &[usize]) -> Result<MatViewMut<'_, P>> {
        Ok(Mat::of_part(Exclusive::of(&mut self.storage), self.layout.plane(index)?))
    }
}

impl<'a, P> MatViewMutND<'a, P> {
    pub(super) fn into_shared(self) -> MatViewND<'a, P> {
        MatND::new(Shared::of(self.storage.0), self.layout)
    }
}

impl<S: Storage, P> fmt::Debug for MatND<S, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MatND({:?} of {} on {})", self.shape(), self.pixel_type(), self.device().id())
    }
}
