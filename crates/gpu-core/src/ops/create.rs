//! New matrices.

use super::arguments::Target;
use crate::mat::Layout;
use crate::runtime::{Access, Block};
use crate::{GpuMat, MatView, Pixel, PixelType, Result, Size, Stream};

/// # New matrices
impl Stream {
    /// A matrix of zeros with packed rows.
    pub fn zeros<P: Pixel>(&self, size: Size) -> Result<GpuMat<P>> {
        Ok(self.zeros_dyn(size, P::TYPE)?.assume())
    }

    /// As [`zeros`](Self::zeros), for a pixel type that is known only at run time.
    pub fn zeros_dyn(&self, size: Size, pixel: impl Into<PixelType>) -> Result<GpuMat> {
        let layout = Layout::packed(size, pixel.into())?;
        Ok(GpuMat::from_block(self.zeroed_block(layout.span())?, layout))
    }

    pub(crate) fn zeroed_block(&self, bytes: usize) -> Result<Block> {
        let block = Block::allocate(self, bytes)?;
        if bytes > 0 {
            self.timeline().submit(&[(block.record(), Access::Write)], |queue| {
                // SAFETY: these are the block's bytes, and its record orders every later use.
                unsafe { queue.zero(block.start(), bytes) }
            })?;
        }
        Ok(block)
    }

    /// A packed matrix with any bytes in it.
    ///
    /// # Safety
    /// Every pixel must be written before any is read, or the matrix dropped.
    pub(super) unsafe fn uninitialised(&self, size: Size, pixel: PixelType) -> Result<GpuMat> {
        let layout = Layout::packed(size, pixel)?;
        Ok(GpuMat::from_block(Block::allocate(self, layout.span())?, layout))
    }

    /// A packed matrix that `write` fills where `mask` selects, and that is 0 elsewhere.
    ///
    /// # Safety
    /// Without a mask the target starts uninitialised: `write` must not read it, and must have
    /// written every pixel if it succeeds.
    pub(super) unsafe fn new_under(
        &self,
        size: Size,
        pixel: PixelType,
        mask: Option<MatView<'_>>,
        write: impl FnOnce(Target<'_>) -> Result<()>,
    ) -> Result<GpuMat> {
        let matrix = match mask {
            Some(_) => self.zeros_dyn(size, pixel),
            // SAFETY: the caller's promise is the same.
            None => unsafe { self.uninitialised(size, pixel) },
        }?;
        write(Target { view: matrix.view(), mask })?;
        Ok(matrix)
    }
}
