//! Points in a stream's work.

use std::ptr;

use super::context::Handle;
use super::types::{
    CU_EVENT_BLOCKING_SYNC, CU_EVENT_DISABLE_TIMING, CU_EVENT_INTERPROCESS, CUevent_st,
};
use super::{Context, Error, Result, raw};

/// What an event can do.
#[derive(Clone, Copy, Debug, Default)]
pub struct EventFlags {
    /// It notes the time.
    pub timing: bool,
    /// A thread that waits for it sleeps instead of spinning.
    pub blocking: bool,
    /// Other processes may open it. This rules out timing.
    pub interprocess: bool,
}

/// A CUDA event.
#[derive(Debug)]
pub struct Event {
    pub(super) handle: Handle<CUevent_st>,
    context: Context,
}

impl Event {
    /// An event that stands for no work yet.
    pub fn new(context: &Context, flags: EventFlags) -> Result<Self> {
        let _current = context.enter()?;
        let flags = CU_EVENT_DISABLE_TIMING * u32::from(!flags.timing)
            + CU_EVENT_BLOCKING_SYNC * u32::from(flags.blocking)
            + CU_EVENT_INTERPROCESS * u32::from(flags.interprocess);
        let mut handle = ptr::null_mut();
        // SAFETY: the driver writes one handle.
        unsafe { raw::cuEventCreate(&raw mut handle, flags) }?;
        Ok(Self { handle: Handle(handle), context: context.clone() })
    }

    /// Its `CUevent`.
    pub fn raw(&self) -> *mut std::ffi::c_void {
        self.handle.0.cast()
    }

    /// Whether its work has finished.
    pub fn is_reached(&self) -> Result<bool> {
        let _current = self.context.enter()?;
        // SAFETY: the event is alive.
        Error::readiness(unsafe { raw::cuEventQuery(self.handle.0) })
    }

    /// Waits for its work to finish.
    pub fn synchronize(&self) -> Result<()> {
        let _current = self.context.enter()?;
        // SAFETY: the event is alive.
        unsafe { raw::cuEventSynchronize(self.handle.0) }
    }

    /// The time from `start` to this event, both of which must have been reached.
    pub fn milliseconds_since(&self, start: &Self) -> Result<f32> {
        let _current = self.context.enter()?;
        let mut time = 0.0;
        // SAFETY: both are alive, and the driver writes one float.
        unsafe { raw::cuEventElapsedTime(&raw mut time, start.handle.0, self.handle.0) }?;
        Ok(time)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and the driver keeps what queued waits need.
        self.context.release(&self.handle, |handle| unsafe { raw::cuEventDestroy_v2(handle) });
    }
}
