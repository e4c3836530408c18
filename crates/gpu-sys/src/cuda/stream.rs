//! Queues of device work.

use std::any::Any;
use std::ffi::c_void;
use std::ptr;
use std::sync::{Arc, Mutex};

use super::context::Handle;
use super::types::{CU_STREAM_CAPTURE_STATUS_NONE, CU_STREAM_NON_BLOCKING, CUstream, CUstream_st};
use super::{Context, Error, Event, Result, raw};

type Callback = Box<dyn FnOnce(Result<()>) + Send>;

/// A CUDA stream. Work that is still queued when it drops runs to its end.
#[derive(Debug)]
pub struct Stream {
    pub(super) handle: Handle<CUstream_st>,
    pub(super) context: Context,
    /// What keeps a stream alive that is not ours to destroy.
    owner: Option<Box<dyn Any + Send + Sync>>,
}

impl Stream {
    /// A new stream. The driver clamps `priority` to its range.
    pub fn new(context: &Context, joins_null_stream: bool, priority: i32) -> Result<Self> {
        let _current = context.enter()?;
        let flags = CU_STREAM_NON_BLOCKING * u32::from(!joins_null_stream);
        let mut handle = ptr::null_mut();
        // SAFETY: the driver writes one handle.
        unsafe { raw::cuStreamCreateWithPriority(&raw mut handle, flags, priority) }?;
        Ok(Self { handle: Handle(handle), context: context.clone(), owner: None })
    }

    /// The context's legacy default stream.
    pub fn null(context: &Context) -> Self {
        // SAFETY: that stream lives as long as its context.
        unsafe { Self::foreign(context, ptr::null_mut(), Box::new(())) }
    }

    /// Somebody else's stream.
    ///
    /// # Safety
    /// `raw` must be one stream of `context` for every thread, and stay valid until `owner` drops.
    pub unsafe fn foreign(
        context: &Context,
        raw: *mut c_void,
        owner: Box<dyn Any + Send + Sync>,
    ) -> Self {
        Self { handle: Handle(raw.cast()), context: context.clone(), owner: Some(owner) }
    }

    /// Its context.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Its `CUstream`.
    pub fn raw(&self) -> *mut c_void {
        self.handle.0.cast()
    }

    /// Its priority.
    pub fn priority(&self) -> Result<i32> {
        let _current = self.context.enter()?;
        let mut priority = 0;
        // SAFETY: the stream is alive, and the driver writes one integer.
        unsafe { raw::cuStreamGetPriority(self.handle.0, &raw mut priority) }?;
        Ok(priority)
    }

    /// Whether to wait for it now would spoil a graph that somebody is capturing.
    pub fn is_capturing(&self) -> Result<bool> {
        /// `CUDA_ERROR_STREAM_CAPTURE_IMPLICIT`: this is the null stream, and one that joins it is.
        const JOINS_A_CAPTURE: u32 = 906;
        let _current = self.context.enter_to_enqueue()?;
        let mut status = CU_STREAM_CAPTURE_STATUS_NONE;
        // SAFETY: the stream is alive, and the driver writes one integer.
        match unsafe { raw::cuStreamIsCapturing(self.handle.0, &raw mut status) } {
            Err(error) if error.code == JOINS_A_CAPTURE => Ok(true),
            asked => asked.map(|()| status != CU_STREAM_CAPTURE_STATUS_NONE),
        }
    }

    /// Whether all work has finished.
    pub fn is_idle(&self) -> Result<bool> {
        let _current = self.context.enter()?;
        // SAFETY: the stream is alive.
        Error::readiness(unsafe { raw::cuStreamQuery(self.handle.0) })
    }

    /// Waits for all work to finish.
    pub fn synchronize(&self) -> Result<()> {
        let _current = self.context.enter()?;
        // SAFETY: the stream is alive.
        unsafe { raw::cuStreamSynchronize(self.handle.0) }
    }

    /// Makes `event` stand for all work so far.
    pub fn record(&self, event: &Event) -> Result<()> {
        let _current = self.context.enter()?;
        // SAFETY: both are alive, and the driver checks that their contexts agree.
        unsafe { raw::cuEventRecord(event.handle.0, self.handle.0) }
    }

    /// Holds later work back until the work that `event` now stands for has finished.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        let _current = self.context.enter()?;
        // SAFETY: both are alive.
        unsafe { raw::cuStreamWaitEvent(self.handle.0, event.handle.0, 0) }
    }

    /// Runs `callback` on a thread of the driver's once all work so far has finished or failed,
    /// and holds later work back until it returns. See [`crate::callback`] for its limits.
    pub fn add_callback(&self, callback: Callback) -> Result<()> {
        type Shared = Mutex<Option<Callback>>;

        fn take(shared: &Shared) -> Option<Callback> {
            shared.lock().ok()?.take()
        }

        unsafe extern "system" fn run(_: CUstream, status: u32, shared: *mut c_void) {
            // SAFETY: this is the reference made below, and the driver calls back at most once.
            let shared = unsafe { Arc::from_raw(shared.cast::<Shared>()) };
            let status = Error::check("earlier work on the stream", status);
            crate::callback::run(move || take(&shared).map_or((), |callback| callback(status)));
        }

        let _current = self.context.enter()?;
        let shared = Arc::new(Mutex::new(Some(callback)));
        let for_driver = Arc::into_raw(shared.clone()).cast_mut().cast();
        // SAFETY: the stream is alive, and `run` takes over that reference.
        let queued = unsafe { raw::cuStreamAddCallback(self.handle.0, run, for_driver, 0) };
        // The failure may be that of earlier work, with the callback queued all the same. So the
        // driver's reference stays, and is only emptied.
        queued.inspect_err(|_| drop(take(&shared)))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if let Some(owner) = self.owner.take() {
            return crate::callback::release_outside(|| drop(owner));
        }
        // SAFETY: the handle is ours, and the driver keeps what queued work needs.
        self.context.release(&self.handle, |handle| unsafe { raw::cuStreamDestroy_v2(handle) });
    }
}
