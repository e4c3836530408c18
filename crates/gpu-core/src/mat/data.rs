//! Device memory without a shape or a type.

use std::sync::Arc;

use super::spec::MatSpec;
use super::{Mat, MatView, MatViewMut};
use crate::runtime::buffer::Buffer;
use crate::runtime::device::Device;
use crate::runtime::stream::Stream;
use crate::types::error::{Error, Result};
use crate::types::pixel::PixelKind;

/// A buffer of device memory that its clones share, made by [`Stream::zeroed_data`].
///
/// Matrices of any type and shape can be laid over it.
///
/// ```
/// # use gpu_core::{Device, Size};
/// # let stream = Device::best()?.stream()?;
/// // An NV12 frame: a plane of brightness, then one of colour at half the size.
/// let mut frame = stream.zeroed_data(640 * 480 * 3 / 2)?;
/// stream.fill(frame.view_mut::<[u8; 2]>(640 * 480, Size::new(320, 240))?, 128)?;
/// assert_eq!(stream.sum(frame.view::<u8>(0, Size::new(640, 480))?)?.wait()?, 0);
/// # Ok::<(), gpu_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct GpuData(Arc<Buffer>);

impl Stream {
    /// A buffer of `bytes` zero bytes.
    pub fn zeroed_data(&self, bytes: usize) -> Result<GpuData> {
        Ok(GpuData(Arc::new(self.zeroed(self.allocate(bytes, None)?)?)))
    }
}

impl GpuData {
    /// Its size in bytes.
    pub fn len(&self) -> usize {
        self.0.bytes()
    }

    /// Whether it has no bytes.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        self.0.device()
    }

    /// The device address of its first byte.
    pub fn as_ptr(&self) -> *const u8 {
        self.0.start()
    }

    /// The matrix of `spec` that starts `offset` bytes in, which must be whole elements.
    pub fn view<P: PixelKind>(
        &self,
        offset: usize,
        spec: impl Into<MatSpec<P>>,
    ) -> Result<MatView<'_, P>> {
        Ok(Mat::over(&self.0, offset, spec.into().bare_layout()?)?.assume())
    }

    /// As [`view`](Self::view), for writing. No clone may be alive.
    pub fn view_mut<P: PixelKind>(
        &mut self,
        offset: usize,
        spec: impl Into<MatSpec<P>>,
    ) -> Result<MatViewMut<'_, P>> {
        let buffer = Arc::get_mut(&mut self.0)
            .ok_or_else(|| Error::invalid("the block is shared; drop its clones to write to it"))?;
        Ok(Mat::over_mut(buffer, offset, spec.into().bare_layout()?)?.assume())
    }
}
