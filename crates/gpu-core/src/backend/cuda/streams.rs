//! Waiting for the library's own streams.
//!
//! To wait for the whole context would hold the caller up for other libraries' work, and spoil any
//! graph that one of them is capturing.

use std::sync::{Arc, Weak};

use gpu_sys::{Context, Event, EventFlags, Stream};
use parking_lot::Mutex;

use super::sender::Sender;
use crate::backend::{push_and_prune, wait};
use crate::types::error::Result;

/// Waits for the work that `stream` has now: first spinning, and then asleep.
pub(super) fn synchronize(context: &Context, stream: &Stream) -> Result<()> {
    if wait::briefly(|| Ok(stream.is_idle()?))? {
        return Ok(());
    }
    // Callers lend memory until this returns, so it must wait even if it gets no event.
    Ok(end_of(context, stream).map_or_else(|_| stream.synchronize(), |end| end.synchronize())?)
}

/// An event for the work that `stream` has now, which lets a waiting thread sleep.
fn end_of(context: &Context, stream: &Stream) -> Result<Event> {
    let event = Event::new(context, EventFlags { blocking: true, ..EventFlags::default() })?;
    stream.record(&event)?;
    Ok(event)
}

/// Every stream that a GPU's queues have used.
#[derive(Default)]
pub(super) struct Streams {
    live: Mutex<Vec<Weak<Sender>>>,
    /// The ends of those that were dropped before their work had finished.
    retired: Mutex<Vec<Arc<Event>>>,
}

impl Streams {
    pub(super) fn add(&self, sender: &Arc<Sender>) {
        push_and_prune(&mut self.live.lock(), Arc::downgrade(sender), |it| it.strong_count() > 0);
    }

    /// Keeps track of the work of a stream whose queue is being dropped.
    pub(super) fn retire(&self, context: &Context, sender: &Sender) -> Result<()> {
        let stream = sender.flushed()?;
        if stream.is_idle()? {
            return Ok(());
        }
        let end = Arc::new(end_of(context, stream)?);
        push_and_prune(&mut self.retired.lock(), end, |end| end.is_reached() == Ok(false));
        Ok(())
    }

    /// Drops their graphs and waits for all their work, but for that of a stream which is captured.
    pub(super) fn trim(&self, context: &Context) -> Result<()> {
        let live: Vec<_> = self.live.lock().iter().filter_map(Weak::upgrade).collect();
        let mut ends = self.retired.lock().clone();
        for sender in &live {
            if !sender.is_captured()? {
                ends.push(Arc::new(end_of(context, sender.flushed()?)?));
            }
            sender.forget_graphs();
        }
        Ok(ends.iter().try_for_each(|end| end.synchronize())?)
    }
}
