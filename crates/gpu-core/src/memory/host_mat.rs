//! Matrices in ordinary host memory: what uploads read and downloads fill.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;

use crate::mat::Layout;
use crate::{DeviceId, Dyn, Error, Pixel, PixelKind, PixelType, Point, Result, Size};

/// A matrix in a host buffer `B`, which is a `Vec` unless you bring a slice or a box.
///
/// ```
/// use gpu_core::{HostMat, Point, Size};
///
/// let owned = HostMat::new(Size::new(2, 1), vec![[1u8, 2, 3], [4, 5, 6]])?;
/// // Borrowed from a camera that pads its rows to 4 bytes.
/// let bytes = [1u8, 2, 3, 0, 4, 5, 6, 0];
/// let borrowed = HostMat::<[u8; 3], _>::from_elements(Size::new(1, 2), 4, &bytes[..])?;
/// assert_eq!(owned.get(Point::new(1, 0)), borrowed.get(Point::new(0, 1)));
/// # Ok::<(), gpu_core::Error>(())
/// ```
#[derive(Clone)]
pub struct HostMat<P: PixelKind = Dyn, B = Vec<<P as PixelKind>::Unit>> {
    buffer: B,
    layout: Layout,
    pixel: PhantomData<P>,
}

impl<P: Pixel, B: Deref<Target = [P]>> HostMat<P, B> {
    /// Takes `pixels` to be exactly the packed rows of a matrix of `size`.
    pub fn new(size: Size, pixels: B) -> Result<Self> {
        let layout = Layout::packed(size, P::TYPE)?;
        match size_of_val(&*pixels) {
            found if found == layout.span() => Self::wrap(layout, pixels),
            found => Err(mismatch(layout, found)),
        }
    }

    /// All of the buffer, row by row.
    pub fn as_slice(&self) -> &[P] {
        &self.buffer
    }
}

impl<P: Pixel, B: Deref<Target = [P::Value]>> HostMat<P, B> {
    /// Takes `elements` to hold rows that start `pitch` bytes apart.
    pub fn from_elements(size: Size, pitch: usize, elements: B) -> Result<Self> {
        Self::wrap(Layout::pitched(size, P::TYPE, pitch)?, elements)
    }
}

impl<U: Pod, B: Deref<Target = [U]>> HostMat<Dyn, B> {
    /// Takes the bytes of `buffer`, whatever its items are, to hold rows of `pixel` in the host's
    /// byte order that start `pitch` bytes apart.
    pub fn from_bytes(size: Size, pixel: PixelType, pitch: usize, buffer: B) -> Result<Self> {
        Self::wrap(Layout::pitched(size, pixel, pitch)?, buffer)
    }
}

impl<P: PixelKind> HostMat<P> {
    pub(crate) fn zeroed(size: Size, pixel: PixelType) -> Result<Self> {
        let layout = Layout::packed(size, pixel)?;
        let buffer = bytemuck::try_zeroed_vec(layout.span() / size_of::<P::Unit>())
            .map_err(|()| Error::out_of_memory(DeviceId::Cpu, layout.span()))?;
        Self::wrap(layout, buffer)
    }
}

impl<P: PixelKind, U: Pod, B: Deref<Target = [U]>> HostMat<P, B> {
    pub(crate) fn wrap(layout: Layout, buffer: B) -> Result<Self> {
        let matrix = Self { buffer, layout, pixel: PhantomData };
        matrix.bytes()?;
        Ok(matrix)
    }

    /// Its width and height.
    pub fn size(&self) -> Size {
        self.layout.size
    }

    /// The depth and channel count.
    pub fn pixel_type(&self) -> PixelType {
        self.layout.pixel
    }

    /// Bytes from one row to the next.
    pub fn pitch(&self) -> usize {
        self.layout.pitch
    }

    /// All of the buffer as bytes.
    pub fn as_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.buffer)
    }

    /// Gives the buffer back.
    pub fn into_buffer(self) -> B {
        self.buffer
    }

    /// Forgets the pixel type at compile time.
    pub fn into_dyn(self) -> HostMat<Dyn, B> {
        HostMat { buffer: self.buffer, layout: self.layout, pixel: PhantomData }
    }

    pub(crate) fn layout(&self) -> Layout {
        self.layout
    }

    /// The bytes that the rows span. Checked on each use, as a buffer's `Deref` can be anything.
    pub(crate) fn bytes(&self) -> Result<&[u8]> {
        let bytes = self.as_bytes();
        bytes.get(..self.layout.span()).ok_or_else(|| mismatch(self.layout, bytes.len()))
    }

    pub(crate) fn bytes_mut(&mut self) -> Result<&mut [u8]>
    where
        B: DerefMut,
    {
        let bytes = bytemuck::cast_slice_mut::<U, u8>(&mut self.buffer);
        let found = bytes.len();
        bytes.get_mut(..self.layout.span()).ok_or_else(|| mismatch(self.layout, found))
    }
}

impl<P: Pixel, U: Pod, B: Deref<Target = [U]>> HostMat<P, B> {
    /// Row `y`, if there is one.
    pub fn row(&self, y: usize) -> Option<&[P]> {
        match self.layout.row_range(y)? {
            range if range.is_empty() => Some(&[]),
            range => bytemuck::try_cast_slice(self.as_bytes().get(range)?).ok(),
        }
    }

    /// The pixel at `point`, if there is one.
    pub fn get(&self, point: Point) -> Option<P> {
        self.row(point.y)?.get(point.x).copied()
    }
}

impl<P: PixelKind, B> fmt::Debug for HostMat<P, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HostMat({} of {})", self.layout.size, self.layout.pixel)
    }
}

fn mismatch(layout: Layout, found: usize) -> Error {
    Error::BufferMismatch { size: layout.size, pixel: layout.pixel, expected: layout.span(), found }
}
