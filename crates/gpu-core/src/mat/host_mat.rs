//! Matrices in ordinary host memory: what uploads read and downloads fill.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut};

use bytemuck::Pod;
use gpu_kernels::Point;

use super::spec::MatSpec;
use crate::types::device_id::DeviceId;
use crate::types::error::{Error, Refused, Result};
use crate::types::geometry::Size;
use crate::types::layout::Layout;
use crate::types::pixel::{Dyn, Pixel, PixelKind, PixelType};

/// A matrix in a host buffer `B`, which is a `Vec` unless you bring a slice or a box.
///
/// ```
/// use gpu_core::{HostMat, MatSpec, Point, Size};
///
/// let owned = HostMat::new(Size::new(2, 1), vec![[1u8, 2, 3], [4, 5, 6]])?;
/// // Borrowed from a camera that pads its rows to 4 bytes.
/// let bytes = [1u8, 2, 3, 0, 4, 5, 6, 0];
/// let borrowed = HostMat::from_elements(MatSpec::<[u8; 3]>::new(Size::new(1, 2)).pitch(4), &bytes[..])?;
/// assert_eq!(owned[Point::new(1, 0)], borrowed[Point::new(0, 1)]);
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
        Self::holding(size.into(), pixels)
    }

    /// All of the buffer: the pixels row by row, with any padding that it was given.
    pub fn as_slice(&self) -> &[P] {
        &self.buffer
    }

    /// As [`as_slice`](Self::as_slice), for writing.
    pub fn as_mut_slice(&mut self) -> &mut [P]
    where
        B: DerefMut,
    {
        &mut self.buffer
    }
}

impl<P: Pixel, B: Deref<Target = [P::Value]>> HostMat<P, B> {
    /// Takes `elements` to be exactly the packed rows of a [`Size`], or to start with the rows of a
    /// [`MatSpec`] that has a pitch.
    pub fn from_elements(spec: impl Into<MatSpec<P>>, elements: B) -> Result<Self> {
        Self::holding(spec.into(), elements)
    }
}

impl<U: Pod, B: Deref<Target = [U]>> HostMat<Dyn, B> {
    /// As [`from_elements`](Self::from_elements), for the bytes of `buffer` in the host's order,
    /// whatever its items are. Without a pitch, `spec` can be a pair of a size and a type.
    pub fn from_bytes(spec: impl Into<MatSpec>, buffer: B) -> Result<Self> {
        Self::holding(spec.into(), buffer)
    }
}

impl<P: PixelKind> HostMat<P> {
    /// Zeros with packed rows.
    pub fn zeros(spec: impl Into<MatSpec<P>>) -> Result<Self> {
        let layout = spec.into().host_layout()?;
        Self::wrap(layout, zeroed_vec(layout.span() / size_of::<P::Unit>())?)
    }
}

/// `len` zeros, or an error where `vec!` would abort.
pub(crate) fn zeroed_vec<T: Pod>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len)
        .map_err(|()| Error::out_of_memory(DeviceId::Cpu, len.saturating_mul(size_of::<T>())))
}

impl<P: PixelKind, U: Pod, B: Deref<Target = [U]>> HostMat<P, B> {
    /// Wraps `buffer`. Unless `spec` has a pitch, its length must be exact, as a longer one means
    /// that the caller has the size or the type wrong.
    fn holding(spec: MatSpec<P>, buffer: B) -> Result<Self> {
        let (layout, found) = (spec.bare_layout()?, size_of_val(&*buffer));
        if spec.pitch.is_none() && found != layout.span() {
            return Err(layout.mismatch(found));
        }
        Self::wrap(layout, buffer)
    }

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

    /// Its size and type, to make another like it on the host or a device.
    pub fn spec(&self) -> MatSpec<P> {
        MatSpec::of(self.size(), self.pixel_type())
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

    /// The same matrix, with its pixel type checked and known at compile time. The buffer must be
    /// aligned for the elements, which a `Vec<u8>` need not be.
    pub fn into_typed<Q: Pixel>(self) -> Result<HostMat<Q, B>, Refused<Self>> {
        let is_aligned =
            self.as_bytes().is_empty() || self.buffer.as_ptr().cast::<Q>().is_aligned();
        match self.pixel_type().require(Q::TYPE, "host matrix") {
            Ok(()) if is_aligned => {
                Ok(HostMat { buffer: self.buffer, layout: self.layout, pixel: PhantomData })
            }
            Ok(()) => {
                let error = Error::invalid(format!("the buffer is not aligned for {}", Q::TYPE));
                Err(Refused::new(error, self))
            }
            Err(error) => Err(Refused::new(error, self)),
        }
    }

    pub(crate) fn layout(&self) -> Layout {
        self.layout
    }

    /// The bytes that the rows span. Checked on each use, as a buffer's `Deref` can be anything.
    pub(crate) fn bytes(&self) -> Result<&[u8]> {
        let bytes = self.as_bytes();
        self.layout.require_room(bytes.len())?;
        Ok(&bytes[..self.layout.span()])
    }

    pub(crate) fn bytes_mut(&mut self) -> Result<&mut [u8]>
    where
        B: DerefMut,
    {
        let bytes = bytemuck::cast_slice_mut::<U, u8>(&mut self.buffer);
        self.layout.require_room(bytes.len())?;
        Ok(&mut bytes[..self.layout.span()])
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

    /// As [`row`](Self::row), for writing.
    pub fn row_mut(&mut self, y: usize) -> Option<&mut [P]>
    where
        B: DerefMut,
    {
        match self.layout.row_range(y)? {
            range if range.is_empty() => Some(&mut []),
            range => bytemuck::try_cast_slice_mut(&mut self.bytes_mut().ok()?[range]).ok(),
        }
    }

    /// The pixel at `point`, if there is one. Indexing with a point panics where there is none.
    pub fn get(&self, point: Point) -> Option<P> {
        self.row(point.y)?.get(point.x).copied()
    }

    /// Every pixel in row-major order, without the padding.
    pub fn pixels(&self) -> impl Iterator<Item = P> {
        (0..self.size().height).filter_map(|y| self.row(y)).flatten().copied()
    }
}

impl<P: Pixel, U: Pod, B: Deref<Target = [U]>> Index<Point> for HostMat<P, B> {
    type Output = P;

    #[track_caller]
    fn index(&self, point: Point) -> &P {
        let Some(pixel) = self.row(point.y).and_then(|row| row.get(point.x)) else {
            outside(point, self.size())
        };
        pixel
    }
}

impl<P: Pixel, U: Pod, B: DerefMut<Target = [U]>> IndexMut<Point> for HostMat<P, B> {
    #[track_caller]
    fn index_mut(&mut self, point: Point) -> &mut P {
        let size = self.size();
        let Some(pixel) = self.row_mut(point.y).and_then(|row| row.get_mut(point.x)) else {
            outside(point, size)
        };
        pixel
    }
}

#[track_caller]
fn outside(point: Point, size: Size) -> ! {
    panic!("{point} is outside the {size} matrix")
}

impl<P: PixelKind, B> fmt::Debug for HostMat<P, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HostMat({} of {})", self.layout.size, self.layout.pixel)
    }
}
