//! Keeping the memory that is dropped, but not yet free, near what is alive.
//!
//! The host can run far ahead of a GPU. Memory that it drops stays in use until the work on it has
//! ended, and no other stream can have it before then. So while too much is in that state, whoever
//! wants more waits.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use gpu_sys::callback;
use parking_lot::Mutex;

use super::timeline::Timeline;
use crate::backend::{Marker, wait};
use crate::types::error::Result;

/// Smaller allocations are not worth an event. The driver's queue of launches bounds their number.
const SMALLEST: usize = 256 << 10;

/// The most that may be waiting when `bytes` more are asked for. With two of that size, the GPU
/// still has work queued when the wait ends.
fn allowance(bytes: usize) -> usize {
    bytes.saturating_mul(2).max(256 << 20)
}

/// Whether the release thread is in a destructor of the user's.
static IS_DROPPING_OWNER: AtomicBool = AtomicBool::new(false);
/// How long to wait for such a destructor, which may need a lock that the waiting thread holds.
const PATIENCE: Duration = Duration::from_millis(50);

/// Runs `drop_owner`, a destructor of the user's.
pub(super) fn dropping_owner(drop_owner: impl FnOnce()) {
    IS_DROPPING_OWNER.store(true, Ordering::Relaxed);
    drop_owner();
    IS_DROPPING_OWNER.store(false, Ordering::Relaxed);
}

/// Device memory that a stream frees when it gets to `end`.
struct Free {
    end: Arc<dyn Marker>,
    stream: Weak<Timeline>,
    bytes: usize,
}

#[derive(Default)]
struct Frees {
    /// The oldest first.
    list: VecDeque<Free>,
    bytes: usize,
}

impl Frees {
    /// Forgets those that are done, as far as the first that is not.
    fn forget_oldest(&mut self) {
        while let Some(done) = self.list.pop_front_if(|oldest| wait::has_ended(&*oldest.end)) {
            self.bytes -= done.bytes;
        }
    }

    /// Whether those that are not done take at most `bytes`.
    fn fit(&mut self, bytes: usize) -> bool {
        if self.bytes > bytes {
            self.list.retain(|free| !wait::has_ended(&*free.end));
            self.bytes = self.list.iter().map(|free| free.bytes).sum();
        }
        self.bytes <= bytes
    }
}

/// What a device has been told to give back, and has not yet.
#[derive(Default)]
pub(super) struct Backlog {
    frees: Mutex<Frees>,
    /// The bytes of host memory and of other libraries' that wait for the release thread.
    releases: AtomicUsize,
}

impl Backlog {
    /// Notes that `timeline` has just been given a free of `bytes`.
    pub(super) fn add_free(&self, timeline: &Arc<Timeline>, bytes: usize) -> Result<()> {
        if bytes < SMALLEST || timeline.queue().ordered_memory().is_none() {
            return Ok(());
        }
        let end = timeline.queue().plain_marker()?;
        timeline.queue().record(&*end)?;
        let mut frees = self.frees.lock();
        frees.forget_oldest();
        frees.bytes += bytes;
        frees.list.push_back(Free { end, stream: Arc::downgrade(timeline), bytes });
        Ok(())
    }

    /// Waits, if need be, before `timeline` allocates `bytes` of device memory.
    pub(super) fn make_room(&self, timeline: &Arc<Timeline>, bytes: usize) -> Result<()> {
        if bytes < SMALLEST {
            return Ok(());
        }
        let mut frees = self.frees.lock();
        // A stream can have its own memory again at once.
        let serves =
            |free: &&mut Free| free.stream.as_ptr() == Arc::as_ptr(timeline) && free.bytes >= bytes;
        if let Some(own) = frees.list.iter_mut().rfind(serves) {
            own.bytes -= bytes;
            frees.bytes -= bytes;
            return Ok(());
        }
        drop(frees);
        wait::until(|| Ok(self.frees.lock().fit(allowance(bytes))))
    }

    pub(super) fn add_release(&self, bytes: usize) {
        self.releases.fetch_add(bytes, Ordering::Relaxed);
    }

    pub(super) fn end_release(&self, bytes: usize) {
        self.releases.fetch_sub(bytes, Ordering::Relaxed);
    }

    /// Waits, if need be, before `bytes` more are taken on that only that thread can release.
    pub(super) fn make_room_to_release(&self, bytes: usize) {
        let has_room = || self.releases.load(Ordering::Relaxed) <= allowance(bytes);
        if has_room() || callback::is_running() {
            return;
        }
        let mut last_free = Instant::now();
        drop(wait::until(|| {
            if !IS_DROPPING_OWNER.load(Ordering::Relaxed) {
                last_free = Instant::now();
            }
            Ok(has_room() || last_free.elapsed() > PATIENCE)
        }));
    }
}
