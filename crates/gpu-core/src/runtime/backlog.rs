//! Keeping the memory that waits for the release thread near what is alive.
//!
//! Page-locked memory and other libraries' cannot be freed in stream order, so that thread waits for
//! the work on them. The host can run far ahead of it, and so waits for room before it takes on more.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use gpu_sys::callback;

use crate::backend::wait;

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

/// The bytes that wait for the release thread.
#[derive(Default)]
pub(super) struct Backlog(AtomicUsize);

impl Backlog {
    pub(super) fn add(&self, bytes: usize) {
        self.0.fetch_add(bytes, Ordering::Relaxed);
    }

    pub(super) fn remove(&self, bytes: usize) {
        self.0.fetch_sub(bytes, Ordering::Relaxed);
    }

    /// Waits, if need be, before `bytes` more are taken on that only that thread can release.
    pub(super) fn make_room(&self, bytes: usize) {
        let has_room = || self.0.load(Ordering::Relaxed) <= wait::allowance(bytes);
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
