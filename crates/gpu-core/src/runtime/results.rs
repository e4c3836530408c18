//! Waiting for the results of one reduction.

use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use gpu_kernels::engine::run::reduce::RawResult;
use gpu_sys::callback::release_outside;
use smallvec::SmallVec;

use super::buffer::Buffer;
use super::mailbox::Mailbox;
use super::stream::Stream;
use super::timeline::Timeline;
use super::watcher;
use crate::backend::{self, wait};
use crate::types::error::{Error, Result};

/// How long to watch the mailbox alone. Most results arrive sooner, and asking the driver is slower.
const SPIN: Duration = Duration::from_micros(50);

/// The raw results that a queued reduction will write: to a mailbox for the host, and to a buffer
/// for later kernels.
pub(crate) struct QueuedResults {
    mailbox: ManuallyDrop<Mailbox>,
    copies: Buffer,
    timeline: Arc<Timeline>,
}

impl QueuedResults {
    /// Lets `launch` queue a kernel that writes `count` results to each place, or fail
    /// without doing so.
    pub(crate) fn new(
        stream: &Stream,
        count: usize,
        launch: impl FnOnce(*mut RawResult, &Buffer) -> Result<()>,
    ) -> Result<Self> {
        backend::outside_callback()?;
        let device = stream.device();
        device.backend().require_unforked()?;
        let copies = Buffer::for_results(stream, count * size_of::<RawResult>())?;
        let mailbox =
            device.mailboxes().take(device, count * size_of::<RawResult>() / size_of::<u64>())?;
        if let Err(error) = launch(mailbox.words().as_ptr().cast_mut().cast(), &copies) {
            device.mailboxes().give_back(mailbox, false);
            return Err(error);
        }
        Ok(Self {
            mailbox: ManuallyDrop::new(mailbox),
            copies,
            timeline: stream.timeline().clone(),
        })
    }

    /// The results in device memory, for kernels to read.
    pub(crate) fn copies(&self) -> &Buffer {
        &self.copies
    }

    /// Whether the results are there.
    pub(crate) fn poll(&self) -> Result<bool> {
        self.copies.device().backend().require_unforked()?;
        has_arrived(&self.mailbox, &self.timeline)
    }

    /// Ends once [`wait`](Self::wait) would return at once.
    pub(crate) async fn arrival(&self) -> Result<()> {
        self.copies.device().backend().require_unforked()?;
        // A forgotten future may leave this copy to be read after the mailbox's reuse, which does no harm.
        let (mailbox, timeline) = (Mailbox::clone(&self.mailbox), self.timeline.clone());
        watcher::until(move || has_arrived(&mailbox, &timeline)).await
    }

    pub(crate) fn wait(&self) -> Result<SmallVec<[RawResult; 8]>> {
        self.copies.device().backend().require_unforked()?;
        if !self.mailbox.is_written() {
            self.timeline.queue().flush()?;
        }
        let start = Instant::now();
        wait::until(|| {
            if start.elapsed() < SPIN { Ok(self.mailbox.is_written()) } else { self.poll() }
        })?;
        let results = self.mailbox.words().as_chunks().0.iter();
        Ok(results.map(|words| words.each_ref().map(|word| word.load(Ordering::Relaxed))).collect())
    }
}

/// This asks the stream too, so that a fault is not taken for slowness.
fn has_arrived(mailbox: &Mailbox, timeline: &Timeline) -> Result<bool> {
    if mailbox.is_written() {
        return Ok(true);
    }
    match (timeline.is_idle()?, mailbox.is_written()) {
        (true, false) => Err(Error::invalid("the kernel ended without reporting its result")),
        (_, written) => Ok(written),
    }
}

impl Drop for QueuedResults {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let (mailbox, device) =
            (unsafe { ManuallyDrop::take(&mut self.mailbox) }, self.copies.device().clone());
        if device.backend().require_unforked().is_err() {
            return;
        }
        // The mailboxes are locked while an arena is allocated, which can wait for a callback.
        release_outside(move || device.mailboxes().give_back(mailbox, true));
    }
}
