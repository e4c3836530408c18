//! New matrices, and new shapes for old memory.

use super::GpuMat;
use super::blank::Blank;
use super::spec::MatSpec;
use crate::runtime::pool::BufferPool;
use crate::runtime::stream::Stream;
use crate::types::error::Result;
use crate::types::layout::Layout;
use crate::types::pixel::PixelKind;

/// # New matrices
impl Stream {
    /// A matrix of zeros. `spec` is a [`Size`](crate::Size), or any [`MatSpec`].
    pub fn zeros<P: PixelKind>(&self, spec: impl Into<MatSpec<P>>) -> Result<GpuMat<P>> {
        Blank::new(self, spec)?.finish(self)
    }

    /// Makes `matrix` exactly what `spec` describes, in its own memory if that is large enough.
    ///
    /// If nothing changes, the pixels stay. Otherwise they are whatever the memory held, or zeros
    /// if it is new. On an error the matrix is as it was.
    ///
    /// ```
    /// # use gpu_core::{Device, Size};
    /// # let stream = Device::best()?.stream()?;
    /// let mut level = stream.zeros::<f32>(Size::new(640, 480))?;
    /// let address = level.as_ptr();
    /// stream.create(&mut level, Size::new(320, 240))?;
    /// assert_eq!((level.as_ptr(), level.pitch()), (address, 320 * 4));
    /// # Ok::<(), gpu_core::Error>(())
    /// ```
    #[doc(alias = "createContinuous")]
    pub fn create<P: PixelKind>(
        &self,
        matrix: &mut GpuMat<P>,
        spec: impl Into<MatSpec<P>>,
    ) -> Result<()> {
        let spec = spec.into();
        if matrix.device() != self.device() || !matrix.try_relayout(spec.layout()?) {
            *matrix = self.zeros(spec)?;
        }
        Ok(())
    }

    /// As [`create`](Self::create), but keeps the pitch if the new rows fit it, so that the
    /// pixels that both sizes cover stay. The result may then not be continuous.
    #[doc(alias = "ensureSizeIsEnough")]
    pub fn ensure_size_is_enough<P: PixelKind>(
        &self,
        matrix: &mut GpuMat<P>,
        spec: impl Into<MatSpec<P>>,
    ) -> Result<()> {
        let spec = spec.into();
        let Layout { size, pixel, .. } = spec.layout()?;
        let same_pitch = Layout::pitched(size, pixel, matrix.pitch());
        if matrix.device() == self.device()
            && same_pitch.is_ok_and(|layout| matrix.try_relayout(layout))
        {
            return Ok(());
        }
        self.create(matrix, spec)
    }
}

impl BufferPool {
    /// A matrix of zeros, as [`Stream::zeros`] gives.
    #[doc(alias = "getBuffer")]
    pub fn get<P: PixelKind>(&self, spec: impl Into<MatSpec<P>>) -> Result<GpuMat<P>> {
        self.stream.zeros(spec)
    }
}
