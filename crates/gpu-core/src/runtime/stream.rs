//! A queue of work on one device. Its operations are in `ops`.

use std::ffi::c_void;
use std::fmt;
use std::sync::{Arc, OnceLock};

use gpu_kernels::engine::run::reduce::Scratch;
use parking_lot::Mutex;

use super::allocator::Allocator;
use super::buffer::Buffer;
use super::cache::Cache;
use super::device::Device;
use super::record::Access;
use super::timeline::Timeline;
use crate::backend::Queue;
use crate::plan::policy::Policy;
use crate::types::error::{Error, Result, contain};

/// A queue of work on one device, made by [`Device::stream`].
///
/// Operations run in the order given, and a call returns once its work is queued. Streams run
/// side by side, but never race: an operation waits on the device for any earlier one, on any
/// stream, that wrote a matrix it uses or read one that it writes. That costs nothing on a single
/// stream.
///
/// Threads may share a stream, and a clone is the same stream. Dropping it does not wait, and its
/// queued work still runs.
///
/// ```
/// # use gpu_core::{Device, Size};
/// # let device = Device::best()?;
/// let (producer, consumer) = (device.stream()?, device.stream()?);
/// let frame = producer.filled::<u8>(Size::new(1920, 1080), 7)?;
/// let total = consumer.sum(&frame)?; // Waits for the fill, on the device.
/// drop(frame); // Is freed after the sum.
/// assert_eq!(total.wait()?, 7 * 1920 * 1080);
/// # Ok::<(), gpu_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Stream {
    shared: Arc<State>,
    policy: Policy,
    allocator: Option<Arc<dyn Allocator>>,
}

struct State {
    device: Device,
    timeline: Arc<Timeline>,
    scratch: OnceLock<Buffer>,
    cache: Arc<Cache>,
    results_cache: Arc<Cache>,
    /// The first panic of a callback that has not been reported yet.
    panic: Arc<Mutex<Option<Error>>>,
}

impl Stream {
    pub(crate) fn new(device: Device, queue: Box<dyn Queue>) -> Self {
        let (timeline, cache) = (Timeline::new(queue), device.new_cache());
        let results_cache = device.new_cache();
        results_cache.configure(|limits| (limits.buffers, limits.bytes) = (4096, 4 << 20));
        let (scratch, panic) = Default::default();
        let shared = State { device, timeline, scratch, cache, results_cache, panic };
        Self { shared: Arc::new(shared), policy: Policy::default(), allocator: None }
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.shared.device
    }

    /// The same stream, with `policy` for the launches that are made through this handle.
    #[must_use]
    pub fn with_policy(&self, policy: Policy) -> Self {
        Self { policy, ..self.clone() }
    }

    /// The same stream, with `allocator` for the matrices that are made through this handle, or
    /// with `None` the device's default.
    #[must_use]
    pub fn with_allocator(&self, allocator: Option<Arc<dyn Allocator>>) -> Self {
        Self { allocator, ..self.clone() }
    }

    /// The allocator of this handle or else of its device, or `None` for the pool and the built-in.
    #[doc(alias = "getAllocator")]
    pub fn allocator(&self) -> Option<Arc<dyn Allocator>> {
        self.allocator.clone().or_else(|| self.device().default_allocator())
    }

    /// Its priority. A lower number runs sooner.
    pub fn priority(&self) -> Result<i32> {
        self.timeline().queue().priority()
    }

    /// Its `CUstream`, which is null for the null stream. The CPU has none.
    ///
    /// This sends the launches of an open [batch](Self::batch), so ask again there before each use.
    #[doc(alias = "cudaPtr")]
    pub fn as_raw(&self) -> Option<*mut c_void> {
        self.timeline().queue().raw()
    }

    /// Whether this is a GPU's null stream.
    pub fn is_null(&self) -> bool {
        self.as_raw().is_some_and(<*mut _>::is_null)
    }

    /// The policy of this handle.
    pub fn policy(&self) -> Policy {
        self.policy
    }

    /// Whether all its work has finished.
    #[doc(alias = "queryIfComplete")]
    pub fn is_complete(&self) -> Result<bool> {
        self.timeline().is_idle().and_then(|is_idle| self.report_panic().map(|()| is_idle))
    }

    /// Waits for all its work to finish.
    #[doc(alias = "waitForCompletion")]
    pub fn synchronize(&self) -> Result<()> {
        self.timeline().synchronize().and_then(|()| self.report_panic())
    }

    /// Runs `callback` on the host once the work so far has finished or failed, and tells it
    /// which. Later work on this stream waits until it returns.
    ///
    /// It runs on a thread of the driver's, where no device can be used: the library's calls
    /// return [`Error::InCallback`], and matrices that it drops are freed afterwards. Callbacks may
    /// take turns on that thread, so one that waits for later work or another callback can wait
    /// for ever. On the CPU it runs before this call returns.
    ///
    /// A panic ends the callback alone. The next [`synchronize`](Self::synchronize) or
    /// [`is_complete`](Self::is_complete) reports it, once, as [`Error::Panicked`].
    #[doc(alias = "enqueueHostCallback")]
    pub fn on_complete(&self, callback: impl FnOnce(Result<()>) + Send + 'static) -> Result<()> {
        let panic = self.shared.panic.clone();
        let contained = move |status| {
            if let Err(error) = contain("a host callback", || callback(status)) {
                panic.lock().get_or_insert(error);
            }
        };
        self.timeline().submit(&[], |queue| queue.call_back(Box::new(contained)))
    }

    fn report_panic(&self) -> Result<()> {
        self.shared.panic.lock().take().map_or(Ok(()), Err)
    }

    pub(crate) fn timeline(&self) -> &Arc<Timeline> {
        &self.shared.timeline
    }

    pub(crate) fn cache(&self) -> &Arc<Cache> {
        &self.shared.cache
    }

    /// Keeps the small buffers in which reductions leave their results for other kernels.
    pub(crate) fn results_cache(&self) -> &Arc<Cache> {
        &self.shared.results_cache
    }

    /// Uninitialised memory from `allocator`, or else from this stream's.
    pub(crate) fn allocate(
        &self,
        bytes: usize,
        allocator: Option<&Arc<dyn Allocator>>,
    ) -> Result<Buffer> {
        Buffer::allocate(self, bytes, allocator.cloned().or_else(|| self.allocator()).as_ref())
    }

    /// `buffer`, with every byte zero.
    pub(crate) fn zeroed(&self, buffer: Buffer) -> Result<Buffer> {
        self.zero_from(&buffer, 0).map(|()| buffer)
    }

    /// Zeroes the bytes from `offset` on of a buffer that only the caller has.
    pub(crate) fn zero_from(&self, buffer: &Buffer, offset: usize) -> Result<()> {
        if offset >= buffer.bytes() {
            return Ok(());
        }
        self.require_device(buffer.device(), "destination")?;
        self.timeline().submit(&[(buffer.record(), Access::Write)], |queue| {
            // SAFETY: these are the buffer's bytes, and its record orders every other use.
            unsafe { queue.zero(buffer.start().add(offset), buffer.bytes() - offset) }
        })
    }

    /// Where this stream's reductions meet. They run one after another, so one is enough.
    pub(crate) fn scratch(&self) -> Result<*mut Scratch> {
        let buffer = match self.shared.scratch.get() {
            Some(buffer) => buffer,
            None => {
                let buffer = self.zeroed(Buffer::internal(self, size_of::<Scratch>())?)?;
                self.shared.scratch.get_or_init(|| buffer)
            }
        };
        Ok(buffer.start().cast())
    }

    pub(crate) fn require_device(&self, found: &Device, operand: &'static str) -> Result<()> {
        if found == self.device() {
            return Ok(());
        }
        Err(Error::DeviceMismatch { operand, expected: self.device().id(), found: found.id() })
    }
}

impl Drop for State {
    fn drop(&mut self) {
        // Reductions save time by not noting their use of the scratch memory. So note it now, to
        // have the memory freed after the last of them.
        if let Some(scratch) = self.scratch.get() {
            self.timeline.claim(scratch.record());
        }
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stream(on {})", self.device().id())
    }
}
