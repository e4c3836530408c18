//! New N-dimensional matrices.

use super::GpuMatND;
use super::layout::LayoutND;
use crate::runtime::stream::Stream;
use crate::types::error::Result;
use crate::types::pixel::{Pixel, PixelType};

/// # New matrices in N dimensions
impl Stream {
    /// A continuous matrix of zeros.
    pub fn zeros_nd<P: Pixel>(&self, shape: &[usize]) -> Result<GpuMatND<P>> {
        Ok(self.zeros_nd_dyn(shape, P::TYPE)?.into_typed()?)
    }

    /// As [`zeros_nd`](Self::zeros_nd), for a pixel type that is known only at run time.
    pub fn zeros_nd_dyn(&self, shape: &[usize], pixel: impl Into<PixelType>) -> Result<GpuMatND> {
        self.new_matrix_nd(shape, pixel.into(), |_| Ok(()))
    }

    /// Makes `matrix` continuous and of `shape`, in its own memory if that is of the right size.
    /// The pixels are then whatever that held, and otherwise zeros.
    pub fn create_nd<P>(&self, matrix: &mut GpuMatND<P>, shape: &[usize]) -> Result<()> {
        let layout = LayoutND::new(shape, None, matrix.pixel_type())?;
        if matrix.device() != self.device()
            || !matrix.is_continuous()
            || matrix.len() != layout.len()
        {
            matrix.storage = self.zeros_nd_dyn(shape, layout.pixel)?.storage;
        }
        matrix.layout = layout;
        Ok(())
    }
}
