//! New matrices.

use crate::mat::Layout;
use crate::runtime::{Access, Block};
use crate::{GpuMat, MatViewMut, Pixel, PixelType, Result, Size, Stream};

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

    /// A packed matrix that `write` fills.
    ///
    /// # Safety
    /// The view starts uninitialised: `write` must not read it, and must have written every pixel
    /// if it succeeds.
    pub(crate) unsafe fn new_written_by(
        &self,
        size: Size,
        pixel: PixelType,
        write: impl FnOnce(MatViewMut<'_>) -> Result<()>,
    ) -> Result<GpuMat> {
        let layout = Layout::packed(size, pixel)?;
        let mut matrix = GpuMat::from_block(Block::allocate(self, layout.span())?, layout);
        write(matrix.view_mut())?;
        Ok(matrix)
    }
}
