//! Page-locked host memory, which a GPU can copy to and from while the host goes on.

use std::{fmt, slice};

use super::host_mat::HostMat;
use super::spec::MatSpec;
use super::{GpuMat, MatView, MatViewMut};
use crate::backend::options::HostMemKind;
use crate::runtime::buffer::Buffer;
use crate::runtime::device::Device;
use crate::runtime::record::Access;
use crate::types::error::{Error, Refused, Result};
use crate::types::geometry::Size;
use crate::types::layout::Layout;
use crate::types::pixel::{Dyn, Pixel, PixelKind, PixelType};

/// A matrix in page-locked host memory, for [`Stream::upload_async`](crate::Stream::upload_async)
/// and [`Stream::download_async`](crate::Stream::download_async).
///
/// It remembers the transfers that use it, and its slices wait for those. Dropping it does not.
///
/// ```
/// # use gpu_core::{Device, HostMem, HostMemKind, Size};
/// # let device = Device::best()?;
/// # let stream = device.stream()?;
/// let size = Size::new(640, 480);
/// let mut frame = HostMem::<u8>::zeros(&device, size, HostMemKind::PageLocked)?;
/// let mut image = stream.zeros::<u8>(size)?;
/// stream.upload_async(&frame, &mut image)?;
/// stream.max_assign(&mut image, 16)?;
/// stream.download_async(&image, &mut frame)?; // None of these has waited.
/// assert_eq!(frame.as_slice()?[0], 16); // This does.
/// # Ok::<(), gpu_core::Error>(())
/// ```
pub struct HostMem<P: PixelKind = Dyn> {
    /// Its buffer is host memory.
    matrix: GpuMat<P>,
    kind: HostMemKind,
}

impl<P: PixelKind> HostMem<P> {
    /// Zeros with packed rows, for transfers to and from `device`. This is slow and may wait for
    /// the whole device, so allocate once and reuse.
    pub fn zeros(device: &Device, spec: impl Into<MatSpec<P>>, kind: HostMemKind) -> Result<Self> {
        let layout = spec.into().host_layout()?;
        let buffer =
            Buffer::on_host(device, device.host_memory(layout.span(), kind)?, layout.span(), None);
        Ok(Self { matrix: GpuMat::from_buffer(buffer, layout).assume(), kind })
    }

    /// A packed copy of `host`.
    pub fn copy_of<U: bytemuck::Pod>(
        device: &Device,
        host: &HostMat<P, impl std::ops::Deref<Target = [U]>>,
        kind: HostMemKind,
    ) -> Result<Self> {
        let (layout, from) = (host.layout(), host.bytes()?);
        let mut copy = Self::zeros(device, host.spec(), kind)?;
        if !layout.size.is_empty() {
            let rows =
                bytemuck::cast_slice_mut(copy.as_mut_slice()?).chunks_mut(layout.row_bytes());
            rows.zip(from.chunks(layout.pitch))
                .for_each(|(to, from): (&mut [u8], _)| to.copy_from_slice(&from[..to.len()]));
        }
        Ok(copy)
    }

    /// A new allocation of the same kind with the same pixels.
    #[doc(alias = "clone")]
    pub fn try_clone(&self) -> Result<Self> {
        Self::copy_of(self.device(), &self.as_host_mat()?, self.kind)
    }

    /// Page-locks `host`'s own buffer, until [`unregister`](Self::unregister) gives it back.
    #[doc(alias = "registerPageLocked")]
    pub fn register(device: &Device, mut host: HostMat<P>) -> Result<Self, Refused<HostMat<P>>> {
        let layout = host.layout();
        // SAFETY: the matrix owns the host buffer from here on, and releases the registration first.
        match host.bytes_mut().and_then(|bytes| unsafe { device.backend().register(bytes) }) {
            Ok(memory) => {
                let buffer = Buffer::on_host(device, memory, layout.span(), Some(Box::new(host)));
                Ok(Self {
                    matrix: GpuMat::from_buffer(buffer, layout).assume(),
                    kind: HostMemKind::PageLocked,
                })
            }
            Err(error) => Err(Refused::new(error, host)),
        }
    }

    /// Waits for the transfers, and gives back the buffer that was [`register`](Self::register)ed.
    #[doc(alias = "unregisterPageLocked")]
    pub fn unregister(self) -> Result<HostMat<P>, Refused<Self>> {
        let kind = self.kind;
        self.matrix.take_back("this memory was allocated, not registered").map_err(|refused| {
            Refused::new(refused.error().clone(), Self { matrix: refused.into_inner(), kind })
        })
    }

    /// The same memory as `size` pixels of `channels` channels, which must be as many elements.
    #[doc(alias = "reshape")]
    pub fn into_shape(self, size: Size, channels: usize) -> Result<HostMem, Refused<Self>> {
        let layout = self.matrix.layout().with_shape(size, channels);
        self.into_layout(layout)
    }

    /// The same memory, with its pixel type checked and known at compile time.
    pub fn into_typed<Q: Pixel>(self) -> Result<HostMem<Q>, Refused<Self>> {
        let layout =
            self.pixel_type().require(Q::TYPE, "host memory").map(|()| self.matrix.layout());
        self.into_layout(layout)
    }

    /// The device that it was made for.
    pub fn device(&self) -> &Device {
        self.matrix.device()
    }

    /// Its width and height.
    pub fn size(&self) -> Size {
        self.matrix.size()
    }

    /// The depth and channel count.
    pub fn pixel_type(&self) -> PixelType {
        self.matrix.pixel_type()
    }

    /// Its size and type, to make another like it on the host or a device.
    pub fn spec(&self) -> MatSpec<P> {
        self.matrix.spec()
    }

    /// Bytes from one row to the next.
    pub fn pitch(&self) -> usize {
        self.matrix.pitch()
    }

    /// Whether each row starts where the last one ends. Only a registered buffer can have gaps.
    pub fn is_continuous(&self) -> bool {
        self.matrix.is_continuous()
    }

    /// How it is set up.
    pub fn kind(&self) -> HostMemKind {
        self.kind
    }

    /// Ends once the transfers and kernels that use it have, so that its slices need not wait. It works on
    /// any executor.
    pub async fn transfers(&self) -> Result<()> {
        self.device().backend().require_unforked()?;
        self.matrix.buffer().record().settle().await
    }

    /// Waits for the work that writes it, and gives its pixels, or its bytes for [`Dyn`].
    pub fn as_slice(&self) -> Result<&[P::Unit]> {
        let (start, len) = self.settled(Access::Read)?;
        // SAFETY: no queued work writes it now, and none can be queued during this borrow.
        Ok(unsafe { slice::from_raw_parts(start, len) })
    }

    /// Waits for all work on it, and gives its pixels, or its bytes for [`Dyn`].
    pub fn as_mut_slice(&mut self) -> Result<&mut [P::Unit]> {
        let (start, len) = self.settled(Access::Write)?;
        // SAFETY: no queued work uses it now, and none can be queued during this borrow.
        Ok(unsafe { slice::from_raw_parts_mut(start, len) })
    }

    /// As [`as_slice`](Self::as_slice), with the shape.
    #[doc(alias = "createMatHeader")]
    pub fn as_host_mat(&self) -> Result<HostMat<P, &[P::Unit]>> {
        HostMat::wrap(self.matrix.layout(), self.as_slice()?)
    }

    /// As [`as_mut_slice`](Self::as_mut_slice), with the shape.
    pub fn as_host_mat_mut(&mut self) -> Result<HostMat<P, &mut [P::Unit]>> {
        HostMat::wrap(self.matrix.layout(), self.as_mut_slice()?)
    }

    /// The same memory for kernels to read, with no copy. Only the shared kind lends one.
    #[doc(alias = "createGpuMatHeader")]
    pub fn device_view(&self) -> Result<MatView<'_, P>> {
        self.require_shared().map(|()| self.matrix.view())
    }

    /// The same memory for kernels to write, with no copy. Only the shared kind lends one.
    pub fn device_view_mut(&mut self) -> Result<MatViewMut<'_, P>> {
        self.require_shared().map(|()| self.matrix.view_mut())
    }

    /// The memory for the driver to copy. Kernels must not get it.
    pub(crate) fn for_transfer(&self) -> MatView<'_> {
        self.matrix.view().into_dyn()
    }

    /// The type of `layout` must be what `Q` proves.
    fn into_layout<Q: PixelKind>(
        self,
        layout: Result<Layout>,
    ) -> Result<HostMem<Q>, Refused<Self>> {
        let error = match layout {
            Ok(layout) if self.matrix.buffer().lent().is_none() => {
                let matrix = GpuMat::from_buffer(self.matrix.into_buffer(), layout).assume();
                return Ok(HostMem { matrix, kind: self.kind });
            }
            Ok(_) => Error::invalid(
                "registered memory keeps its shape and type, so that it can be given back",
            ),
            Err(error) => error,
        };
        Err(Refused::new(error, self))
    }

    fn require_shared(&self) -> Result<()> {
        if self.kind == HostMemKind::Shared {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "only shared host memory has a device view, and this is {:?}",
            self.kind
        )))
    }

    /// The initialised, aligned units of the memory, once it is free for `access`.
    fn settled(&self, access: Access) -> Result<(*mut P::Unit, usize)> {
        let buffer = self.matrix.buffer();
        self.device().backend().require_unforked()?;
        buffer.record().wait(access)?;
        Ok((buffer.start().cast(), buffer.bytes() / size_of::<P::Unit>()))
    }
}

impl<P: PixelKind> fmt::Debug for HostMem<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HostMem({} of {}, {:?})", self.size(), self.pixel_type(), self.kind)
    }
}
