//! Matrices over memory that somebody else owns.

use std::ptr::NonNull;

use crate::mat::GpuMat;
use crate::mat::nd::layout::LayoutND;
use crate::mat::nd::{GpuMatND, MatND};
use crate::mat::spec::MatSpec;
use crate::mat::storage::Owned;
use crate::runtime::allocation::Lent;
use crate::runtime::buffer::Buffer;
use crate::runtime::record::Access;
use crate::runtime::stream::Stream;
use crate::types::error::{Error, Refused, Result};
use crate::types::pixel::{PixelKind, PixelType};

/// # Other libraries' memory
impl Stream {
    /// A matrix over device memory that somebody else owns. `spec` gives its pitch, which is
    /// checked, as is the alignment of `start`.
    ///
    /// `owner` is whatever keeps the memory alive, or `()`. It is dropped, perhaps on another
    /// thread, once the matrix has been and all work on it has finished, or at once on an error.
    ///
    /// # Safety
    /// The rows must be initialised memory of this stream's device from this point of the stream
    /// on. They must stay valid, and nothing else may access them, until the matrix is dropped
    /// and all work on it has finished, except as ordered by [`with_uses`](Self::with_uses). To
    /// replay a graph in which a call on the matrix was captured is such an access, and needs the
    /// device to be open still.
    #[doc(alias = "createGpuMatFromCudaMemory")]
    pub unsafe fn wrap<P: PixelKind>(
        &self,
        start: *mut u8,
        spec: impl Into<MatSpec<P>>,
        owner: impl Send + Sync + 'static,
    ) -> Result<GpuMat<P>> {
        let layout = spec.into().bare_layout()?;
        let start = checked_start(start, layout.span(), layout.pixel)?;
        let buffer = self.foreign_buffer(start, layout.span(), Box::new(owner));
        Ok(GpuMat::from_buffer(buffer, layout).assume())
    }

    /// As [`wrap`](Self::wrap), in N dimensions. `steps` has the bytes from one index to the next
    /// in each dimension but the last, and is `None` for packed pixels.
    ///
    /// # Safety
    /// As for [`wrap`](Self::wrap).
    pub unsafe fn wrap_nd(
        &self,
        start: *mut u8,
        shape: &[usize],
        steps: Option<&[usize]>,
        pixel: impl Into<PixelType>,
        owner: impl Send + Sync + 'static,
    ) -> Result<GpuMatND> {
        let layout = LayoutND::new(shape, steps, pixel.into())?;
        let start = checked_start(start, layout.span(), layout.pixel)?;
        Ok(MatND::new(
            Owned::of(self.foreign_buffer(start, layout.span(), Box::new(owner))),
            layout,
        ))
    }

    /// A buffer that other streams use only after this one's work so far, which may be making it.
    pub(crate) fn foreign_buffer(&self, start: NonNull<u8>, bytes: usize, owner: Lent) -> Buffer {
        let buffer = Buffer::foreign(self.device(), start, bytes, owner);
        if self.timeline().queue().is_captured() != Ok(true) {
            self.timeline().note(&[(buffer.record(), Access::Write)]);
        }
        buffer
    }
}

/// `start`, if `bytes` bytes of `pixel` can be there.
pub(crate) fn checked_start(start: *mut u8, bytes: usize, pixel: PixelType) -> Result<NonNull<u8>> {
    let is_sound = start.addr().is_multiple_of(pixel.depth().bytes())
        && start.addr().checked_add(bytes).is_some();
    match NonNull::new(start) {
        _ if bytes == 0 => Ok(NonNull::dangling()),
        Some(start) if is_sound => Ok(start),
        _ => Err(Error::invalid(format!("{start:p} cannot be the address of pixels of {pixel}"))),
    }
}

impl<P> GpuMat<P> {
    /// Waits for all work on a [wrapped](Stream::wrap) matrix, and gives its owner back.
    pub fn into_owner<T: 'static>(self) -> Result<T, Refused<Self>> {
        self.take_back("the matrix does not wrap memory with an owner of that type")
    }
}
