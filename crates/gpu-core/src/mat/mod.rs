//! The matrix: an owner or a view, with a pixel type that is fixed or dynamic.

pub(crate) mod arguments;
pub(crate) mod blank;
pub(crate) mod create;
pub(crate) mod data;
pub(crate) mod header;
pub(crate) mod host_mat;
pub(crate) mod host_mem;
pub(crate) mod masked;
pub(crate) mod nd;
pub(crate) mod output;
pub(crate) mod spec;
pub mod storage;
mod view;

use std::fmt;
use std::marker::PhantomData;

use gpu_kernels::Depth;
use gpu_kernels::engine::access::plane::Plane;

use self::header::Header;
use self::spec::MatSpec;
use self::storage::{Exclusive, Owned, Shared, Storage, View};
use crate::runtime::buffer::Buffer;
use crate::runtime::device::Device;
use crate::runtime::record::Access;
use crate::types::error::{Error, Refused, Result};
use crate::types::geometry::Size;
use crate::types::layout::Layout;
use crate::types::pixel::{Dyn, Pixel, PixelType};

/// A matrix that owns its device memory. Its methods are those of [`Mat`].
///
/// A [`Stream`](crate::Stream) makes one. It is not `Clone`: share it with an `Arc`, or copy it
/// on a stream. Dropping it does not wait, and frees the memory after all queued work on it.
pub type GpuMat<P = Dyn> = Mat<Owned, P>;

/// A shared view of a matrix, which is `Copy`. Its methods are those of [`Mat`].
pub type MatView<'a, P = Dyn> = Mat<Shared<'a>, P>;

/// An exclusive view of a matrix, which operations can write to. Its methods are those of [`Mat`].
pub type MatViewMut<'a, P = Dyn> = Mat<Exclusive<'a>, P>;

/// Rows of pixels on a device: a [`GpuMat`], a [`MatView`] or a [`MatViewMut`].
///
/// `P` is the pixel type, such as `u8` or `[f32; 3]`, or [`Dyn`]. The matrix always knows its type
/// at run time, and `P` only proves it, so changing between the two forms is free.
///
/// ```
/// # use gpu_core::{Device, Point, Rect, Size};
/// # let stream = Device::best()?.stream()?;
/// let mut stereo = stream.zeros::<u8>(Size::new(1280, 480))?;
/// let [mut left, right] = stereo.split_cols_mut(640)?;
/// stream.fill(&mut left, 9)?;
/// stream.copy_into(&left, right)?;
///
/// let patch = stereo.roi(Rect::new(700, 10, 2, 1))?;
/// assert_eq!(patch.locate_roi(), (stereo.size(), Point::new(700, 10)));
/// assert_eq!(stream.download(patch)?.as_slice(), [9, 9]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use = "to change a matrix in place, use the method that ends in `_assign`"]
pub struct Mat<S, P = Dyn> {
    storage: S,
    header: Header,
    pixel: PhantomData<P>,
}

impl GpuMat {
    /// `buffer` must hold `layout`.
    pub(crate) fn from_buffer(buffer: Buffer, layout: Layout) -> Self {
        assert!(layout.span() <= buffer.bytes());
        Mat::new(Owned(buffer), Header::new(layout, 0))
    }
}

impl<P> GpuMat<P> {
    /// The same matrix, with its pixel type checked and known at compile time.
    pub fn into_typed<Q: Pixel>(self) -> Result<GpuMat<Q>, Refused<Self>> {
        match self.view().into_typed::<Q>() {
            Ok(_) => Ok(self.assume()),
            Err(error) => Err(Refused::new(error, self)),
        }
    }

    /// Changes to `layout` if the buffer has room for it. Its pixel type must be `P`.
    pub(crate) fn try_relayout(&mut self, layout: Layout) -> bool {
        let fits = layout == self.layout()
            || layout.span() <= self.buffer().bytes() && !self.buffer().is_foreign();
        if fits {
            self.header = Header::new(layout, 0);
        }
        fits
    }

    /// Waits for all work, and gives back the owner that the user handed over with the memory.
    /// Fails with the message `refusal` unless that owner is a `T`.
    pub(crate) fn take_back<T: 'static>(self, refusal: &str) -> Result<T, Refused<Self>> {
        let ready = match self.buffer().lent() {
            Some(lent) if lent.is::<T>() => self.buffer().record().wait(Access::Write),
            _ => Err(Error::invalid(refusal)),
        };
        if let Err(error) = ready {
            return Err(Refused::new(error, self));
        }
        let lent = self.into_buffer().into_lent().and_then(|lent| lent.downcast().ok());
        Ok(*lent.expect("its type was checked"))
    }

    pub(crate) fn into_buffer(self) -> Buffer {
        self.storage.0
    }
}

impl<S: View, P> Mat<S, P> {
    /// The same view, with its pixel type checked and known at compile time.
    pub fn into_typed<Q: Pixel>(self) -> Result<Mat<S, Q>> {
        self.pixel_type().require(Q::TYPE, "matrix")?;
        Ok(self.assume())
    }
}

impl<'a, P> MatView<'a, P> {
    /// Its buffer, for as long as that is borrowed, and the offset of its first pixel there.
    pub(crate) fn place(&self) -> (&'a Buffer, usize) {
        (self.storage.0, self.header.offset)
    }
}

impl<S, P> Mat<S, P> {
    fn new(storage: S, header: Header) -> Self {
        Self { storage, header, pixel: PhantomData }
    }

    /// The matrix of this layout and offset, which the storage must allow.
    pub(crate) fn of_part(storage: S, (layout, offset): (Layout, usize)) -> Self {
        Self::new(storage, Header::new(layout, offset))
    }

    /// Changes `P` without a check. That cannot cause undefined behaviour, as a launch checks the
    /// pixel type that the header holds at run time.
    pub(crate) fn assume<Q>(self) -> Mat<S, Q> {
        Mat::new(self.storage, self.header)
    }
}

/// # Size and type
impl<S: Storage, P> Mat<S, P> {
    /// Its width and height.
    pub fn size(&self) -> Size {
        self.layout().size
    }

    /// Its height.
    pub fn rows(&self) -> usize {
        self.size().height
    }

    /// Its width.
    pub fn cols(&self) -> usize {
        self.size().width
    }

    /// Whether it has no pixels.
    #[doc(alias = "empty")]
    pub fn is_empty(&self) -> bool {
        self.size().is_empty()
    }

    /// The depth and channel count.
    #[doc(alias = "type")]
    pub fn pixel_type(&self) -> PixelType {
        self.layout().pixel
    }

    /// The type of each channel.
    pub fn depth(&self) -> Depth {
        self.pixel_type().depth()
    }

    /// The number of channels.
    pub fn channels(&self) -> usize {
        self.pixel_type().channels()
    }

    /// Its size and type, to make another like it: `stream.zeros(matrix.spec())`.
    pub fn spec(&self) -> MatSpec<P> {
        MatSpec::of(self.size(), self.pixel_type())
    }

    /// Bytes from one row to the next.
    #[doc(alias = "step")]
    pub fn pitch(&self) -> usize {
        self.layout().pitch
    }

    /// Whether each row starts where the last one ends. A single row is continuous.
    #[doc(alias = "isContinuous")]
    pub fn is_continuous(&self) -> bool {
        self.layout().is_continuous()
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        self.buffer().device()
    }

    /// Whether its memory was [wrapped](crate::Stream::wrap) and not allocated.
    pub fn is_foreign(&self) -> bool {
        self.buffer().is_foreign()
    }

    /// The device address of its first pixel. Work that follows it belongs inside
    /// [`Stream::with_uses`](crate::Stream::with_uses).
    #[doc(alias = "cudaPtr", alias = "data")]
    pub fn as_ptr(&self) -> *const u8 {
        self.plane().start
    }

    /// The device address of row `y`, if there is one.
    #[doc(alias = "ptr")]
    pub fn row_ptr(&self, y: usize) -> Option<*const u8> {
        Some(self.as_ptr().wrapping_add(self.layout().row_range(y)?.start))
    }

    /// The same matrix, with its pixel type known only at run time.
    pub fn into_dyn(self) -> Mat<S, Dyn> {
        self.assume()
    }

    pub(crate) fn layout(&self) -> Layout {
        self.header.layout
    }

    pub(crate) fn buffer(&self) -> &Buffer {
        self.storage.buffer()
    }

    pub(crate) fn plane(&self) -> Plane {
        Plane { start: self.buffer().start().wrapping_add(self.header.offset), pitch: self.pitch() }
    }
}

impl<S: Storage, P> fmt::Debug for Mat<S, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Mat({} of {} on {})", self.size(), self.pixel_type(), self.device().id())
    }
}
