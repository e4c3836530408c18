//! The description of a matrix to make.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use crate::runtime::allocator::Allocator;
use crate::types::error::{Error, Result};
use crate::types::geometry::Size;
use crate::types::layout::Layout;
use crate::types::pixel::{Dyn, Pixel, PixelType};

/// What the driver's own pitched allocation aligns rows to, and what textures need.
const PITCH_ALIGNMENT: usize = 512;

/// The size and type of a matrix and, if you care, its pitch and allocator.
///
/// A [`Size`] converts into one for a typed matrix, and a pair of a size and a [`PixelType`] or
/// [`Depth`](crate::Depth) for [`Dyn`], so most calls never name it.
///
/// ```
/// # use gpu_core::{Depth, Device, MatSpec, Size};
/// # let stream = Device::best()?.stream()?;
/// let size = Size::new(100, 50);
/// assert_eq!(stream.zeros::<f32>(size)?.pitch(), 400);
/// assert_eq!(stream.zeros((size, Depth::U16))?.pitch(), 200);
/// assert_eq!(stream.zeros(MatSpec::<f32>::new(size).pitched())?.pitch(), 512);
/// # Ok::<(), gpu_core::Error>(())
/// ```
#[derive(Clone)]
pub struct MatSpec<P = Dyn> {
    pub(crate) size: Size,
    pub(crate) pixel: PixelType,
    pub(crate) pitch: Option<usize>,
    pub(crate) allocator: Option<Arc<dyn Allocator>>,
    proof: PhantomData<P>,
}

impl<P: Pixel> MatSpec<P> {
    /// Packed rows of `P`.
    pub fn new(size: Size) -> Self {
        Self::of(size, P::TYPE)
    }
}

impl MatSpec {
    /// Packed rows of a type that is known only at run time.
    pub fn new_dyn(size: Size, pixel: impl Into<PixelType>) -> Self {
        Self::of(size, pixel.into())
    }
}

impl<P> MatSpec<P> {
    /// `pixel` must be what `P` proves.
    pub(crate) fn of(size: Size, pixel: PixelType) -> Self {
        Self { size, pixel, pitch: None, allocator: None, proof: PhantomData }
    }

    /// Pads each row to a multiple of 512 bytes, as OpenCV does. The kernels here do not need it.
    #[must_use]
    pub fn pitched(self) -> Self {
        let row_bytes = self.size.width.saturating_mul(self.pixel.bytes());
        self.pitch(row_bytes.checked_next_multiple_of(PITCH_ALIGNMENT).unwrap_or(usize::MAX))
    }

    /// Starts rows `bytes` apart, which must be whole elements and at least a row.
    #[must_use]
    #[doc(alias = "step")]
    pub fn pitch(self, bytes: usize) -> Self {
        Self { pitch: Some(bytes), ..self }
    }

    /// Takes the memory from `allocator`.
    #[must_use]
    pub fn allocator(self, allocator: Arc<dyn Allocator>) -> Self {
        Self { allocator: Some(allocator), ..self }
    }

    pub(crate) fn layout(&self) -> Result<Layout> {
        self.pitch.map_or_else(
            || Layout::packed(self.size, self.pixel),
            |pitch| Layout::pitched(self.size, self.pixel, pitch),
        )
    }

    /// The layout, where no device memory is to be allocated.
    pub(crate) fn bare_layout(&self) -> Result<Layout> {
        match self.allocator {
            Some(_) => Err(Error::invalid("an allocator serves only new matrices on a device")),
            None => self.layout(),
        }
    }

    /// As [`bare_layout`](Self::bare_layout), for a buffer of whole pixels.
    pub(crate) fn host_layout(&self) -> Result<Layout> {
        match self.bare_layout()? {
            layout if layout.is_continuous() => Ok(layout),
            _ => Err(Error::invalid("new host memory has packed rows, and takes no pitch")),
        }
    }
}

impl<P: Pixel> From<Size> for MatSpec<P> {
    fn from(size: Size) -> Self {
        Self::new(size)
    }
}

impl<T: Into<PixelType>> From<(Size, T)> for MatSpec {
    fn from((size, pixel): (Size, T)) -> Self {
        Self::new_dyn(size, pixel)
    }
}

impl<P> fmt::Debug for MatSpec<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MatSpec({} of {}, pitch {:?})", self.size, self.pixel, self.pitch)
    }
}
