//! Which streams have used a buffer, and when they last did.

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::timeline::Timeline;
use crate::backend;
use crate::types::error::Result;

/// Streams that a record holds before it looks for finished ones to forget.
const CROWD: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// The numbers of one stream's last submissions to touch a buffer, or 0.
#[derive(Debug)]
struct LastUse {
    timeline: Arc<Timeline>,
    last: u64,
    last_write: u64,
}

/// Submissions to wait for, each a stream and a number.
pub(super) type Conflicts = SmallVec<[(Arc<Timeline>, u64); 2]>;

/// The last read and last write of a buffer on every stream. Keeping only the latest reader would
/// let a write overtake the others.
#[derive(Debug, Default)]
pub(crate) struct Record {
    uses: Mutex<SmallVec<[LastUse; 2]>>,
    /// The address of the stream that has the only use, or 0, so that it can skip the lock. A use
    /// that conflicts with a call was noted before it, as borrows order the two.
    only_user: AtomicUsize,
    is_foreign: bool,
}

impl Record {
    pub(super) fn new(is_foreign: bool) -> Self {
        Self { is_foreign, ..Self::default() }
    }

    /// Whether the buffer is another library's device memory.
    pub(super) fn is_foreign(&self) -> bool {
        self.is_foreign
    }

    /// The work on streams other than `own` that must finish before `access`.
    pub(super) fn conflicts(&self, access: Access, own: Option<&Timeline>) -> Conflicts {
        if own
            .is_some_and(|own| ptr::from_ref(own).addr() == self.only_user.load(Ordering::Relaxed))
        {
            return Conflicts::new();
        }
        let uses = self.uses.lock();
        let others =
            uses.iter().filter(|used| !own.is_some_and(|own| ptr::eq(own, &*used.timeline)));
        others
            .map(|used| (used, if access == Access::Write { used.last } else { used.last_write }))
            .filter(|(used, number)| !used.timeline.is_known_past(*number))
            .map(|(used, number)| (used.timeline.clone(), number))
            .collect()
    }

    /// Waits until the host may make `access` itself.
    pub(crate) fn wait(&self, access: Access) -> Result<()> {
        backend::outside_callback()?;
        self.conflicts(access, None)
            .iter()
            .try_for_each(|(timeline, number)| timeline.wait_on_host(*number))
    }

    /// Ends once all the work so far on the buffer has.
    pub(crate) async fn settle(&self) -> Result<()> {
        backend::outside_callback()?;
        for (timeline, number) in self.conflicts(Access::Write, None) {
            timeline.reach(number).await?;
        }
        Ok(())
    }

    /// Notes that submission `number` of `timeline` makes `access`. The greater number is kept, as
    /// threads that share a stream may get here in either order.
    pub(super) fn note(&self, timeline: &Arc<Timeline>, number: u64, access: Access) {
        let written = if access == Access::Write { number } else { 0 };
        let mut uses = self.uses.lock();
        if let Some(used) = uses.iter_mut().find(|used| Arc::ptr_eq(&used.timeline, timeline)) {
            used.last = used.last.max(number);
            used.last_write = used.last_write.max(written);
            return;
        }
        // A matrix that outlives many streams must not keep them all alive.
        if uses.len() >= CROWD && uses.len() == uses.capacity() {
            uses.retain(|used| !used.timeline.is_past(used.last));
            let kept = uses.len();
            uses.reserve(kept);
        }
        uses.push(LastUse { timeline: timeline.clone(), last: number, last_write: written });
        let only_user = if uses.len() == 1 { Arc::as_ptr(timeline).addr() } else { 0 };
        self.only_user.store(only_user, Ordering::Relaxed);
    }

    /// The stream that has used the buffer, if there is exactly one.
    pub(super) fn only_user(&self) -> Option<Arc<Timeline>> {
        match &self.uses.lock()[..] {
            [only] => Some(only.timeline.clone()),
            _ => None,
        }
    }
}
