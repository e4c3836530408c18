//! Buffers and streams of the cust crate, in both directions and without copies.

use std::mem::{self, ManuallyDrop};
use std::ptr::{self, NonNull};
use std::sync::Arc;

use bytemuck::Pod;
use cust::memory::{DeviceBuffer, DeviceCopy, DevicePointer};
use cust::stream::Stream as CustStream;

use super::foreign::checked_start;
use crate::backend::options::EventOptions;
use crate::mat::spec::MatSpec;
use crate::mat::storage::Storage;
use crate::mat::{GpuMat, Mat};
use crate::ops::custom::raw::Use;
use crate::runtime::device::Device;
use crate::runtime::stream::Stream;
use crate::types::error::{Error, Refused, Result};
use crate::types::layout::Layout;
use crate::types::pixel::{Pixel, PixelKind};

/// # cust
impl Device {
    /// A stream that enqueues on one of cust's, which must be of this GPU's primary context.
    pub fn adopt_cust_stream(&self, stream: &Arc<CustStream>) -> Result<Stream> {
        let raw = stream.as_inner().cast();
        // SAFETY: cust's stream is alive.
        if !unsafe { self.context()?.has_stream(raw) }? {
            return Err(self.not_mine("stream"));
        }
        // SAFETY: it is an ordinary stream of this context, and the clone keeps it alive.
        unsafe { self.wrap_stream(raw, stream.clone()) }
    }

    fn context(&self) -> Result<&gpu_sys::Context> {
        self.backend().context().ok_or_else(needs_gpu)
    }

    fn not_mine(&self, what: &str) -> Error {
        Error::invalid(format!("the {what} is not of the primary context of {}", self.id()))
    }
}

fn needs_gpu() -> Error {
    Error::invalid("cust works on a GPU, and this is the CPU")
}

/// # cust
///
/// With the feature `cuda`. The example `cust_kernel` runs a `cust::launch!` between two operations.
impl Stream {
    /// As [`with_uses`](Self::with_uses), where `enqueue` gets this stream as one of cust's.
    pub fn with_cust<T>(
        &self,
        uses: &[Use<'_>],
        enqueue: impl FnOnce(&CustStream) -> T,
    ) -> Result<T> {
        let raw = self.as_raw().ok_or_else(needs_gpu)?;
        // SAFETY: cust's stream is one handle, and as the sizes agree, nothing else. It is only
        // lent and never dropped, so it cannot destroy ours.
        let stream = ManuallyDrop::new(unsafe { mem::transmute::<*mut _, CustStream>(raw) });
        self.with_uses(uses, || enqueue(&stream))
    }

    /// The matrix of `spec` that lies at the start of `buffer`, which it now owns.
    /// [`into_owner`](GpuMat::into_owner) gives the buffer back.
    ///
    /// Work on it follows what this stream and the null stream have been given so far. cust lets a
    /// `DeviceSlice` outlive the borrow of its buffer; one that you kept must not be used again.
    pub fn adopt_cust_buffer<P: PixelKind, T: DeviceCopy + Pod + Send + Sync>(
        &self,
        buffer: DeviceBuffer<T>,
        spec: impl Into<MatSpec<P>>,
    ) -> Result<GpuMat<P>, Refused<DeviceBuffer<T>>> {
        let start = ptr::with_exposed_provenance_mut(buffer.as_device_ptr().as_raw() as usize);
        let bytes = buffer.len() * size_of::<T>();
        match spec.into().bare_layout().and_then(|layout| self.admit(start, bytes, layout)) {
            Ok((start, layout)) => {
                let adopted = self.foreign_buffer(start, layout.span(), Box::new(buffer));
                Ok(GpuMat::from_buffer(adopted, layout).assume())
            }
            Err(error) => Err(Refused::new(error, buffer)),
        }
    }

    /// Checks that these bytes can be `layout` here, and makes the stream wait until they are.
    fn admit(&self, start: *mut u8, bytes: usize, layout: Layout) -> Result<(NonNull<u8>, Layout)> {
        let (device, context) = (self.device(), self.device().context()?);
        layout.require_room(bytes)?;
        if bytes > 0 && !context.has_memory(start)? {
            return Err(device.not_mine("buffer"));
        }
        // cust's plain copies and fills may return before the null stream has finished them.
        let mut written = device.event(EventOptions::default().without_timing())?;
        written.record(&device.null_stream()?)?;
        self.wait_for(&written)?;
        Ok((checked_start(start, layout.span(), layout.pixel)?, layout))
    }
}

/// # cust
impl<S: Storage, P: Pixel + DeviceCopy> Mat<S, P> {
    /// Its first pixel, as an argument for `cust::launch!` inside [`Stream::with_cust`].
    pub fn cust_ptr(&self) -> DevicePointer<P> {
        DevicePointer::from_raw(self.as_ptr().expose_provenance() as _)
    }
}
