//! New matrices, and new shapes for old memory.

use super::arguments::AnyDestination;
use super::spec::MatSpec;
use super::{GpuMat, MatView};
use crate::runtime::buffer::Buffer;
use crate::runtime::pool::BufferPool;
use crate::runtime::stream::Stream;
use crate::types::error::Result;
use crate::types::geometry::Size;
use crate::types::layout::Layout;
use crate::types::pixel::{PixelKind, PixelType};

/// # New matrices
impl Stream {
    /// A matrix of zeros. `spec` is a [`Size`], or any [`MatSpec`].
    pub fn zeros<P: PixelKind>(&self, spec: impl Into<MatSpec<P>>) -> Result<GpuMat<P>> {
        let (buffer, layout) = self.room_for(&spec.into())?;
        Ok(GpuMat::from_buffer(self.zeroed(buffer)?, layout).assume())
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

    fn room_for<P>(&self, spec: &MatSpec<P>) -> Result<(Buffer, Layout)> {
        let layout = spec.layout()?;
        Ok((self.allocate(layout.span(), spec.allocator.as_ref())?, layout))
    }

    /// A matrix with any bytes in its pixels.
    ///
    /// # Safety
    /// Every pixel must be written before any is read, or the matrix dropped.
    pub(crate) unsafe fn uninitialised<P>(&self, spec: impl Into<MatSpec<P>>) -> Result<GpuMat<P>> {
        let (buffer, layout) = self.room_for(&spec.into())?;
        // `create` can make pixels of the gaps between rows.
        let buffer = if layout.is_continuous() { buffer } else { self.zeroed(buffer)? };
        Ok(GpuMat::from_buffer(buffer, layout).assume())
    }

    /// A packed matrix that `write` fills where `mask` selects, and that is 0 elsewhere.
    ///
    /// # Safety
    /// Without a mask the target starts uninitialised: `write` must not read it, and must have
    /// written every pixel if it succeeds.
    pub(crate) unsafe fn new_under(
        &self,
        size: Size,
        pixel: PixelType,
        mask: Option<MatView<'_>>,
        write: impl FnOnce(AnyDestination<'_>) -> Result<()>,
    ) -> Result<GpuMat> {
        let matrix = match mask {
            Some(_) => self.zeros((size, pixel)),
            // SAFETY: the caller's promise is the same.
            None => unsafe { self.uninitialised((size, pixel)) },
        }?;
        write(AnyDestination { view: matrix.view(), mask })?;
        Ok(matrix)
    }
}

impl BufferPool {
    /// A matrix of zeros, as [`Stream::zeros`] gives.
    #[doc(alias = "getBuffer")]
    pub fn get<P: PixelKind>(&self, spec: impl Into<MatSpec<P>>) -> Result<GpuMat<P>> {
        self.stream.zeros(spec)
    }
}
