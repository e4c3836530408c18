//! A device's primary context, which this library shares with every other in the process.

use std::ffi::c_void;
use std::ops::RangeInclusive;
use std::ptr;
use std::sync::Arc;

use super::error::outside_callback;
use super::memory::to_device;
use super::types::{
    CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
    CU_STREAM_CAPTURE_MODE_RELAXED, CUcontext, CUctx_st,
};
use super::{Device, Result, raw};
use crate::callback::release_outside;

/// A driver handle.
#[derive(Debug)]
pub(super) struct Handle<T>(pub(super) *mut T);

// SAFETY: a handle is an opaque name, and the driver's functions are thread-safe.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

/// A reference to a device's primary context. Every resource holds one, and its flags are left as
/// they are.
#[derive(Clone, Debug)]
pub struct Context(Arc<Retained>);

#[derive(Debug)]
struct Retained {
    handle: Handle<CUctx_st>,
    device: Device,
}

impl Context {
    /// The primary context of `device`, which starts it if nobody has.
    pub fn primary(device: Device) -> Result<Self> {
        outside_callback()?;
        let mut handle = ptr::null_mut();
        // SAFETY: the driver writes one handle.
        unsafe { raw::cuDevicePrimaryCtxRetain(&raw mut handle, device.0) }?;
        Ok(Self(Arc::new(Retained { handle: Handle(handle), device })))
    }

    /// Its device.
    pub fn device(&self) -> Device {
        self.0.device
    }

    /// The bytes of device memory that are free, and those in all.
    pub fn memory(&self) -> Result<(usize, usize)> {
        let _current = self.enter()?;
        let (mut free, mut total) = (0, 0);
        // SAFETY: the driver writes two sizes.
        unsafe { raw::cuMemGetInfo_v2(&raw mut free, &raw mut total) }?;
        Ok((free, total))
    }

    /// The priorities that streams can have, the most urgent first.
    pub fn stream_priorities(&self) -> Result<RangeInclusive<i32>> {
        let _current = self.enter()?;
        let (mut least, mut greatest) = (0, 0);
        // SAFETY: the driver writes two integers.
        unsafe { raw::cuCtxGetStreamPriorityRange(&raw mut least, &raw mut greatest) }?;
        Ok(greatest..=least)
    }

    /// Whether `stream` is one of this context's.
    ///
    /// # Safety
    /// It must be a live `CUstream`.
    pub unsafe fn has_stream(&self, stream: *mut c_void) -> Result<bool> {
        let _current = self.enter()?;
        let mut found = ptr::null_mut();
        // SAFETY: the caller vouches for the stream, and the driver writes one handle.
        unsafe { raw::cuStreamGetCtx(stream.cast(), &raw mut found) }?;
        Ok(found == self.0.handle.0)
    }

    /// Whether `address` is in memory of this context, or of a pool of its device.
    pub fn has_memory(&self, address: *const u8) -> Result<bool> {
        let _current = self.enter()?;
        let (mut context, mut device): (CUcontext, _) = (ptr::null_mut(), -1);
        let mut attributes = [CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL];
        let mut values = [(&raw mut context).cast(), (&raw mut device).cast()];
        let (attributes, values) = (attributes.as_mut_ptr(), values.as_mut_ptr());
        // SAFETY: the driver takes any address, and writes one handle and one integer.
        unsafe { raw::cuPointerGetAttributes(2, attributes, values, to_device(address)) }?;
        Ok(device == self.device().0 && (context.is_null() || context == self.0.handle.0))
    }

    /// Runs `work` with this as the thread's context.
    pub fn while_current<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        let _current = self.enter()?;
        Ok(work())
    }

    /// As [`enter_to_enqueue`](Self::enter_to_enqueue), and relaxes the thread's capture mode.
    ///
    /// While any thread captures a graph in the global mode, the driver otherwise refuses to
    /// allocate, free or wait on every thread, and spoils that capture.
    pub(super) fn enter(&self) -> Result<Current> {
        let (mut current, mut mode) = (self.enter_to_enqueue()?, CU_STREAM_CAPTURE_MODE_RELAXED);
        // SAFETY: the driver exchanges one integer.
        unsafe { raw::cuThreadExchangeStreamCaptureMode(&raw mut mode) }?;
        current.capture_mode = Some(mode);
        Ok(current)
    }

    /// Makes this the thread's context until the guard drops. Other libraries change the current
    /// context, and expect to find theirs again.
    pub(super) fn enter_to_enqueue(&self) -> Result<Current> {
        outside_callback()?;
        let mut previous = ptr::null_mut();
        // SAFETY: the driver writes one handle, and `self` keeps ours alive.
        unsafe {
            raw::cuCtxGetCurrent(&raw mut previous)?;
            if previous == self.0.handle.0 {
                return Ok(Current { restore: ptr::null_mut(), capture_mode: None });
            }
            raw::cuCtxSetCurrent(self.0.handle.0)?;
        }
        Ok(Current { restore: previous, capture_mode: None })
    }

    /// Releases a resource of this context from a destructor. If that fails, it is leaked.
    pub(super) fn release<T: 'static>(
        &self,
        handle: &Handle<T>,
        release: fn(*mut T) -> Result<()>,
    ) {
        let (context, handle) = (self.clone(), Handle(handle.0));
        release_outside(move || {
            let handle = handle;
            drop(context.enter().and_then(|_current| release(handle.0)));
        });
    }
}

impl Drop for Retained {
    fn drop(&mut self) {
        let device = self.device.0;
        // SAFETY: this gives up the one reference that `primary` took.
        release_outside(move || drop(unsafe { raw::cuDevicePrimaryCtxRelease_v2(device) }));
    }
}

/// Puts back the context that was current, if there was another, and the capture mode.
pub(super) struct Current {
    restore: CUcontext,
    capture_mode: Option<u32>,
}

impl Drop for Current {
    fn drop(&mut self) {
        if let Some(mode) = &mut self.capture_mode {
            // SAFETY: the driver exchanges one integer.
            drop(unsafe { raw::cuThreadExchangeStreamCaptureMode(mode) });
        }
        if !self.restore.is_null() {
            // SAFETY: the handle was current on this thread a moment ago.
            drop(unsafe { raw::cuCtxSetCurrent(self.restore) });
        }
    }
}
