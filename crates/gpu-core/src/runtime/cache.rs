//! The allocations that a stream keeps for reuse.
//!
//! An allocation keeps its record while it waits here, so its next user is ordered after its last
//! on any stream, like any other user.

use std::collections::VecDeque;

use parking_lot::Mutex;

use super::allocation::Allocation;
use super::record::Access;
use super::timeline::Timeline;
use crate::backend;

/// Requests are rounded up to this, or to an eighth of their power of two, so that similar sizes
/// share buffers.
const GRANULE: usize = 512;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(crate) enabled: bool,
    pub(crate) bytes: usize,
    pub(crate) buffers: usize,
}

/// What a [`BufferPool`](crate::BufferPool) holds and has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolStats {
    /// Buffers that wait for reuse.
    pub buffers: usize,
    /// Their total size.
    pub bytes: usize,
    /// Requests that one of them served.
    pub hits: u64,
    /// Requests that went to the allocator.
    pub misses: u64,
}

#[derive(Debug)]
struct State {
    limits: Limits,
    /// The longest unused first.
    idle: VecDeque<Box<Allocation>>,
    stats: PoolStats,
}

#[derive(Debug)]
pub(crate) struct Cache(Mutex<State>);

impl Cache {
    pub(crate) fn new() -> Self {
        let limits = Limits { enabled: backend::has_pools(), bytes: 256 << 20, buffers: 64 };
        Self(Mutex::new(State { limits, idle: VecDeque::new(), stats: PoolStats::default() }))
    }

    /// The size to allocate for `bytes`, unless the cache would not keep it.
    pub(super) fn capacity_for(&self, bytes: usize) -> Option<usize> {
        let capacity = bytes.checked_next_multiple_of(GRANULE.max((1 << bytes.ilog2()) / 8))?;
        let limits = self.0.lock().limits;
        (limits.enabled && capacity <= limits.bytes).then_some(capacity)
    }

    /// The latest allocation of `capacity` that `timeline` need not wait for, or else the oldest.
    pub(super) fn take(&self, capacity: usize, timeline: &Timeline) -> Option<Box<Allocation>> {
        let State { idle, stats, .. } = &mut *self.0.lock();
        let fits = |allocation: &Allocation| allocation.bytes == capacity;
        let is_ready = |allocation: &Allocation| {
            allocation.record.conflicts(Access::Write, Some(timeline)).is_empty()
        };
        let Some(index) = idle
            .iter()
            .rposition(|found| fits(found) && is_ready(found))
            .or_else(|| idle.iter().position(|found| fits(found)))
        else {
            stats.misses += 1;
            return None;
        };
        stats.hits += 1;
        stats.bytes -= capacity;
        idle.remove(index)
    }

    pub(super) fn put(&self, allocation: Box<Allocation>) {
        self.change(|state| {
            state.stats.bytes += allocation.bytes;
            state.idle.push_back(allocation);
        });
    }

    pub(crate) fn configure(&self, change: impl FnOnce(&mut Limits)) {
        self.change(|state| change(&mut state.limits));
    }

    pub(crate) fn clear(&self) {
        let _freed_outside_the_lock = self.0.lock().shrink(0, 0);
    }

    pub(crate) fn stats(&self) -> PoolStats {
        let state = self.0.lock();
        PoolStats { buffers: state.idle.len(), ..state.stats }
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        let _freed_outside_the_lock = {
            let mut state = self.0.lock();
            change(&mut state);
            let Limits { enabled, bytes, buffers } = state.limits;
            state.shrink(bytes, if enabled { buffers } else { 0 })
        };
    }
}

impl State {
    /// Takes out the oldest allocations until the rest are within these limits.
    fn shrink(&mut self, bytes: usize, buffers: usize) -> impl Sized + use<> {
        let mut count = 0;
        while self.stats.bytes > bytes || self.idle.len() - count > buffers {
            self.stats.bytes -= self.idle[count].bytes;
            count += 1;
        }
        (count > 0).then(|| Vec::from_iter(self.idle.drain(..count)))
    }
}
