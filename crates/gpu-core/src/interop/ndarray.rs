//! Arrays of the ndarray crate, with any strides, in both directions.

use std::borrow::Cow;

use gpu_kernels::{Element, f16};
use ndarray::{Array, ArrayD, ArrayRef, ArrayView, ArrayViewMut, Dimension, Ix2, Ix3};

use crate::launch::transfer::{HostSink, HostSource};
use crate::mat::GpuMat;
use crate::mat::arguments::{Input, Output};
use crate::mat::host_mat::{HostMat, zeroed_vec};
use crate::mat::nd::GpuMatND;
use crate::mat::nd::arguments::{InputND, OutputND};
use crate::mat::output::AnyOutput;
use crate::runtime::stream::Stream;
use crate::types::error::{Error, Result};
use crate::types::geometry::Size;
use crate::types::layout::Layout;
use crate::types::pixel::{Pixel, PixelType};

/// A [`Pixel`] with the axes that a matrix of it has as an array.
pub trait ArrayPixel: Pixel {
    /// Rows and columns for a lone element, and then channels for an array of them.
    type Dim: Dimension;
}

macro_rules! lone_elements {
    ($($element:ty),*) => {$(
        impl ArrayPixel for $element {
            type Dim = Ix2;
        }
    )*};
}

lone_elements!(u8, i8, u16, i16, i32, f16, f32, f64);

impl<E: Element + Pixel, const C: usize> ArrayPixel for [E; C] {
    type Dim = Ix3;
}

/// # The ndarray crate
///
/// With the feature `ndarray`. These wait for the stream. An array may have any strides. It goes
/// through a packed copy on the host unless its rows are packed and ascend, or in N dimensions
/// unless it is in standard layout.
///
/// ```
/// # use gpu_core::Device;
/// # let stream = Device::best()?.stream()?;
/// use ndarray::{array, s};
///
/// let heights = array![[1.0f32, 2.0, 3.0], [4.0, 5.0, 6.0]];
/// let mirrored = stream.upload_array::<f32>(&heights.slice(s![.., ..;-2]))?;
/// assert_eq!(stream.download_array(&mirrored)?, array![[3.0, 1.0], [6.0, 4.0]]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
impl Stream {
    /// A new matrix of `P` that holds `array`'s elements.
    pub fn upload_array<P: ArrayPixel>(
        &self,
        array: &ArrayRef<P::Value, P::Dim>,
    ) -> Result<GpuMat<P>> {
        self.new_matrix(packed_layout(array)?.size, |to| self.upload_array_to(array, to))
    }

    /// Copies `array` into `to`.
    pub fn upload_array_into<P: ArrayPixel>(
        &self,
        array: &ArrayRef<P::Value, P::Dim>,
        mut to: impl Output<Pixel = P>,
    ) -> Result<()> {
        self.upload_array_to(array, to.as_output().into())
    }

    fn upload_array_to(
        &self,
        array: &ArrayRef<impl Element, impl Dimension>,
        to: AnyOutput<'_>,
    ) -> Result<()> {
        let Some(layout) = pitched_layout(array)? else {
            return HostSource::from(&*packed(array)?).upload(self, packed_layout(array)?, to);
        };
        // SAFETY: the rows are the array's, and keep their layout.
        unsafe { HostSource::of_rows(array.as_ptr().cast_mut().cast(), layout) }
            .upload(self, layout, to)
    }

    /// A new array in standard layout that holds `from`'s elements.
    pub fn download_array<P: ArrayPixel>(
        &self,
        from: impl Input<Pixel = P>,
    ) -> Result<Array<P::Value, P::Dim>> {
        let (from, mut shape) = (from.as_view(), P::Dim::default());
        let sides = [from.rows(), from.cols(), from.channels()];
        shape.slice_mut().iter_mut().zip(sides).for_each(|(axis, side)| *axis = side);
        let elements = zeroed_vec(shape.size())?;
        let mut array = Array::from_shape_vec(shape, elements).map_err(too_large)?;
        self.download_array_into(from, &mut array).map(|()| array)
    }

    /// Copies `from` into `array`.
    pub fn download_array_into<P: ArrayPixel>(
        &self,
        from: impl Input<Pixel = P>,
        array: &mut ArrayRef<P::Value, P::Dim>,
    ) -> Result<()> {
        let Some(layout) = pitched_layout(array)? else {
            let layout = packed_layout(array)?;
            return write_packed(array, |packed| {
                self.download_into(from, &mut HostMat::wrap(layout, packed)?)
            });
        };
        // SAFETY: the rows are the array's, which is exclusive, and keep their layout.
        let host = unsafe { HostSink::of_rows(array.as_mut_ptr().cast(), layout) };
        host.download(self, layout, from.as_input())
    }

    /// A new one-channel matrix of `array`'s shape and elements.
    pub fn upload_array_nd<E: Element + Pixel>(
        &self,
        array: &ArrayRef<E, impl Dimension>,
    ) -> Result<GpuMatND<E>> {
        self.upload_nd(array.shape(), &packed(array)?)
    }

    /// Copies `array` into `to`, which has its shape.
    pub fn upload_array_nd_into<E: Element + Pixel>(
        &self,
        array: &ArrayRef<E, impl Dimension>,
        mut to: impl OutputND<Pixel = E>,
    ) -> Result<()> {
        to.as_view_mut().layout.require_shape(array.shape(), "destination")?;
        self.upload_nd_into(&packed(array)?, to)
    }

    /// A new array in standard layout with the shape and elements of a one-channel matrix.
    pub fn download_array_nd<E: Element + Pixel>(
        &self,
        from: impl InputND<Pixel = E>,
    ) -> Result<ArrayD<E>> {
        let from = from.as_view();
        Array::from_shape_vec(from.shape(), self.download_nd(&from)?).map_err(too_large)
    }

    /// Copies `from` into `array`, which has its shape.
    pub fn download_array_nd_into<E: Element + Pixel>(
        &self,
        from: impl InputND<Pixel = E>,
        array: &mut ArrayRef<E, impl Dimension>,
    ) -> Result<()> {
        from.as_view().layout.require_shape(array.shape(), "input")?;
        write_packed(array, |packed| self.download_nd_into(from, packed))
    }
}

fn too_large(cause: ndarray::ShapeError) -> Error {
    Error::invalid(format!("no array can have the matrix's shape: {cause}"))
}

/// The layout that an array of rows, columns and perhaps channels would have without gaps.
fn packed_layout<E: Element>(array: &ArrayRef<E, impl Dimension>) -> Result<Layout> {
    let shape = array.shape();
    let pixel = PixelType::new(E::DEPTH, shape.get(2).copied().unwrap_or(1))?;
    Layout::packed(Size::new(shape[1], shape[0]), pixel)
}

/// The layout that such an array has, if each row is packed and comes after the one before.
fn pitched_layout<E: Element>(array: &ArrayRef<E, impl Dimension>) -> Result<Option<Layout>> {
    let packed = packed_layout(array)?;
    if array.is_standard_layout() {
        return Ok(Some(packed));
    }
    let first_row = array.slice_axis(ndarray::Axis(0), (..1).into());
    let pitch = usize::try_from(array.strides()[0]).ok().filter(|_| first_row.is_standard_layout());
    Ok(pitch.and_then(|pitch| {
        Layout::pitched(packed.size, packed.pixel, pitch.checked_mul(size_of::<E>())?).ok()
    }))
}

/// The elements in row-major order.
fn packed<E: Element, D: Dimension>(array: &ArrayRef<E, D>) -> Result<Cow<'_, [E]>> {
    if let Some(elements) = array.as_slice() {
        return Ok(elements.into());
    }
    let mut elements = zeroed_vec(array.len())?;
    ArrayViewMut::from_shape(array.raw_dim(), &mut elements).map_err(too_large)?.assign(array);
    Ok(elements.into())
}

/// Lets `write` give all the elements in row-major order.
fn write_packed<E: Element, D: Dimension>(
    array: &mut ArrayRef<E, D>,
    write: impl FnOnce(&mut [E]) -> Result<()>,
) -> Result<()> {
    if let Some(elements) = array.as_slice_mut() {
        return write(elements);
    }
    let mut elements = zeroed_vec(array.len())?;
    write(&mut elements)?;
    let packed = ArrayView::from_shape(array.raw_dim(), &elements).map_err(too_large)?;
    array.assign(&packed);
    Ok(())
}
