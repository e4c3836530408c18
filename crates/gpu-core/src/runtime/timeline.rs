//! A stream's numbered submissions, and how one stream waits for another's.
//!
//! Work takes its number *after* it is queued. So whoever reads the counter and then records an
//! event has an event that covers every number up to the one read. That is the only time an
//! event is needed, and work that stays on one stream never needs one.

use std::collections::VecDeque;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::record::{Access, Record};
use super::watcher;
use crate::backend;
use crate::backend::{Marker, Queue, wait};
use crate::types::error::{Error, Result};

/// Events that a stream keeps. To lose one is safe: a later one covers its work too.
const MAX_MARKS: usize = 32;
/// Other streams whose waits a stream remembers. To forget one only costs another wait.
const MAX_AWAITED: usize = 64;

/// An event that covers the submissions up to `number`.
#[derive(Clone)]
struct Mark {
    number: u64,
    marker: Arc<dyn Marker>,
}

pub(crate) struct Timeline {
    queue: Box<dyn Queue>,
    /// The number of the latest submission. The first is 1.
    submitted: AtomicU64,
    /// A number up to which the host has seen everything finish.
    finished: AtomicU64,
    /// The latest events, in order.
    marks: Mutex<VecDeque<Mark>>,
    /// For each other stream, the number up to which this one already waits for it.
    awaited: Mutex<Vec<(Weak<Self>, u64)>>,
}

impl Timeline {
    pub(crate) fn new(queue: Box<dyn Queue>) -> Arc<Self> {
        Arc::new(Self {
            queue,
            submitted: AtomicU64::new(0),
            finished: AtomicU64::new(0),
            marks: Mutex::default(),
            awaited: Mutex::default(),
        })
    }

    pub(crate) fn queue(&self) -> &dyn Queue {
        &*self.queue
    }

    /// Runs `enqueue` so that its work follows whatever conflicts with `uses`, and so that
    /// whatever conflicts with them later follows it.
    ///
    /// Captured work runs whenever its graph is replayed, which no record can know. So it may use only
    /// memory whose owner answers for that.
    pub(crate) fn submit<T>(
        self: &Arc<Self>,
        uses: &[(&Record, Access)],
        enqueue: impl FnOnce(&dyn Queue) -> Result<T>,
    ) -> Result<T> {
        backend::outside_callback()?;
        if self.queue.is_captured()? {
            let is_all_foreign = uses.iter().all(|(record, _)| record.is_foreign());
            return if is_all_foreign { enqueue(self.queue()) } else { Err(Error::Captured) };
        }
        for &(record, access) in uses {
            for (other, number) in record.conflicts(access, Some(self)) {
                self.wait_for(&other, number)?;
            }
        }
        let outcome = enqueue(self.queue());
        // Even after a failure: part of the work may be queued.
        self.note(uses);
        outcome
    }

    /// Counts whatever is queued so far, by the library or not, as a submission with these `uses`.
    pub(crate) fn note(self: &Arc<Self>, uses: &[(&Record, Access)]) {
        let number = self.submitted.fetch_add(1, Ordering::AcqRel) + 1;
        for &(record, access) in uses {
            record.note(self, number, access);
        }
    }

    /// Notes that any of this stream's work so far may write to `record`'s buffer.
    pub(crate) fn claim(self: &Arc<Self>, record: &Record) {
        record.note(self, self.submitted.load(Ordering::Acquire), Access::Write);
    }

    pub(crate) fn is_idle(&self) -> Result<bool> {
        backend::outside_callback()?;
        let number = self.submitted.load(Ordering::Acquire);
        let idle = self.queue.is_idle()?;
        if idle {
            self.finished.fetch_max(number, Ordering::AcqRel);
        }
        Ok(idle)
    }

    pub(crate) fn synchronize(&self) -> Result<()> {
        backend::outside_callback()?;
        let number = self.submitted.load(Ordering::Acquire);
        self.queue.synchronize()?;
        self.finished.fetch_max(number, Ordering::AcqRel);
        Ok(())
    }

    /// Whether the host has already seen submission `number` finish.
    pub(super) fn is_known_past(&self, number: u64) -> bool {
        number <= self.finished.load(Ordering::Acquire)
    }

    /// As [`is_known_past`](Self::is_known_past), but asks the device if need be.
    pub(super) fn is_past(&self, number: u64) -> bool {
        self.is_known_past(number) || self.is_idle().unwrap_or(false)
    }

    fn wait_for(&self, other: &Arc<Self>, number: u64) -> Result<()> {
        let is_other = |(timeline, _): &(Weak<Self>, u64)| timeline.as_ptr() == Arc::as_ptr(other);
        // Held until the wait is queued, so that no other thread relies on it too early.
        let mut awaited = self.awaited.lock();
        if awaited.iter().any(|entry| is_other(entry) && entry.1 >= number) {
            return Ok(());
        }
        let mark = other.mark_covering(number)?;
        self.queue.wait_for(&*mark.marker)?;
        awaited.retain(|entry| !is_other(entry) && entry.0.strong_count() > 0);
        if awaited.len() == MAX_AWAITED {
            awaited.remove(0);
        }
        awaited.push((Arc::downgrade(other), mark.number));
        Ok(())
    }

    /// Waits until submission `number` has finished.
    pub(super) fn wait_on_host(&self, number: u64) -> Result<()> {
        let mark = self.mark_covering(number)?;
        wait::until(|| mark.marker.is_reached())?;
        self.finished.fetch_max(mark.number, Ordering::AcqRel);
        Ok(())
    }

    /// As [`wait_on_host`](Self::wait_on_host), but lets the thread go.
    pub(super) async fn reach(&self, number: u64) -> Result<()> {
        let Mark { number, marker } = self.mark_covering(number)?;
        watcher::until(move || marker.is_reached()).await?;
        self.finished.fetch_max(number, Ordering::AcqRel);
        Ok(())
    }

    /// Records an event now. One that is recorded only when it is needed also covers whatever was
    /// queued in between.
    pub(crate) fn mark_now(&self) -> Result<()> {
        self.mark_covering(self.submitted.load(Ordering::Acquire)).map(drop)
    }

    /// The earliest event that covers `number`, which is recorded now if there is none.
    fn mark_covering(&self, number: u64) -> Result<Mark> {
        let mut marks = self.marks.lock();
        if let Some(mark) = marks.iter().find(|mark| mark.number >= number) {
            return Ok(mark.clone());
        }
        let is_full = marks.len() == MAX_MARKS;
        let marker = match marks.pop_front_if(|oldest| is_full || self.is_known_past(oldest.number))
        {
            // A queued wait keeps the work that the event stood for, so it can be used again.
            Some(old) if Arc::strong_count(&old.marker) == 1 => old.marker,
            _ => self.queue.plain_marker()?,
        };
        let mark = Mark { number: self.submitted.load(Ordering::Acquire), marker };
        self.queue.record(&*mark.marker)?;
        marks.push_back(mark.clone());
        Ok(mark)
    }
}

impl fmt::Debug for Timeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Timeline({:?} of {:?} finished)", self.finished, self.submitted)
    }
}

#[cfg(test)]
mod tests;
