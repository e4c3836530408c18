//! Stream-ordered memory that stays near what is alive.
//!
//! The driver lets no other stream have memory that was freed in stream order, even long after, until
//! somebody waits for the whole stream that freed it. So freed memory waits here instead, behind an
//! event. Its own stream may take it again at once, and the driver gets it when the event is reached.
//!
//! The host can run far ahead of a GPU. While too much memory is waiting, whoever wants more waits too.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use gpu_sys::{Context, Event, EventFlags, MemoryPool, Stream};
use parking_lot::Mutex;

use crate::backend::wait;

/// How many of the latest frees a stream looks through for one of its own.
const RECENT: usize = 16;
/// How long an allocation waits for room. The work in the way may itself be waiting for the host.
const PATIENCE: Duration = Duration::from_secs(1);

/// Memory that is free once `stream` gets to `end`.
struct Freed {
    address: usize,
    bytes: usize,
    stream: Weak<Stream>,
    end: Event,
}

#[derive(Default)]
struct Waiting {
    /// The oldest first.
    list: VecDeque<Freed>,
    bytes: usize,
    /// None in the list is larger.
    largest: usize,
}

impl Waiting {
    /// Takes out memory that `stream` freed, of `bytes` to twice that.
    fn take_own(&mut self, stream: &Arc<Stream>, bytes: usize) -> Option<Freed> {
        let serves = |freed: &Freed| {
            freed.stream.as_ptr() == Arc::as_ptr(stream)
                && (bytes..=bytes.saturating_mul(2)).contains(&freed.bytes)
        };
        let from_end = self.list.iter().rev().take(RECENT).position(serves)?;
        let own = self.list.remove(self.list.len() - 1 - from_end)?;
        self.bytes -= own.bytes;
        Some(own)
    }

    fn has_room_for(&self, bytes: usize) -> bool {
        self.bytes <= wait::allowance(bytes.max(self.largest))
    }
}

pub(super) struct Pool {
    driver: MemoryPool,
    context: Context,
    waiting: Mutex<Waiting>,
}

impl Pool {
    pub(super) fn new(context: &Context) -> gpu_sys::Result<Self> {
        Ok(Self {
            driver: MemoryPool::new(context)?,
            context: context.clone(),
            waiting: Mutex::default(),
        })
    }

    /// Memory that is usable from this point of `stream` on.
    pub(super) fn allocate(&self, bytes: usize, stream: &Arc<Stream>) -> gpu_sys::Result<*mut u8> {
        let mut waiting = self.waiting.lock();
        if let Some(own) = waiting.take_own(stream, bytes) {
            return Ok(std::ptr::with_exposed_provenance_mut(own.address));
        }
        self.return_oldest(&mut waiting);
        if !waiting.has_room_for(bytes) {
            drop(waiting);
            let start = Instant::now();
            drop(wait::until(|| {
                let mut waiting = self.waiting.lock();
                self.return_all(&mut waiting);
                Ok(waiting.has_room_for(bytes) || start.elapsed() > PATIENCE)
            }));
        }
        self.driver.allocate(bytes, stream)
    }

    /// # Safety
    /// The memory must have come from this pool, with every use of it before this point of `stream`.
    pub(super) unsafe fn free(
        &self,
        start: *mut u8,
        bytes: usize,
        stream: &Arc<Stream>,
    ) -> gpu_sys::Result<()> {
        let end = Event::new(&self.context, EventFlags::default())?;
        stream.record(&end)?;
        let (address, stream) = (start.expose_provenance(), Arc::downgrade(stream));
        let mut waiting = self.waiting.lock();
        self.return_oldest(&mut waiting);
        waiting.largest = if waiting.list.is_empty() { bytes } else { waiting.largest.max(bytes) };
        waiting.bytes += bytes;
        waiting.list.push_back(Freed { address, bytes, stream, end });
        Ok(())
    }

    /// Gives the system all the memory that is neither alive nor in use by queued work.
    pub(super) fn trim(&self) -> gpu_sys::Result<()> {
        self.return_all(&mut self.waiting.lock());
        self.driver.trim()
    }

    /// Returns the oldest to the driver, as far as the first that is still in use.
    fn return_oldest(&self, waiting: &mut Waiting) {
        while let Some(returned) = waiting.list.pop_front_if(|oldest| self.try_return(oldest)) {
            waiting.bytes -= returned.bytes;
        }
    }

    fn return_all(&self, waiting: &mut Waiting) {
        waiting.list.retain(|freed| !self.try_return(freed));
        let sizes = waiting.list.iter().map(|freed| freed.bytes);
        (waiting.bytes, waiting.largest) = (sizes.clone().sum(), sizes.max().unwrap_or(0));
    }

    /// Whether `freed` is done with, and must leave the list. After a fault, it leaks.
    fn try_return(&self, freed: &Freed) -> bool {
        let is_reached = freed.end.is_reached();
        if is_reached == Ok(true) {
            let start = std::ptr::with_exposed_provenance_mut(freed.address);
            // SAFETY: every use of the memory came before the event, and the caller forgets it.
            drop(unsafe { self.driver.free(start) });
        }
        is_reached != Ok(false)
    }
}
