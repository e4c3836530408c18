//! The threads that share a kernel's work on the CPU.
//!
//! They are a rayon pool of the library's own, so the program's global one stays the program's. A
//! caller never waits in rayon's way, which is to take up other tasks of its own pool meanwhile. It
//! works on its own kernel, and then sleeps. As it could do all of the work itself, nothing depends
//! on a helper ever starting.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use gpu_sys::fork::PerProcess;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

/// There is none if threads cannot be started. rayon reads `RAYON_NUM_THREADS` for its size.
fn pool() -> Option<&'static ThreadPool> {
    static POOL: PerProcess<Option<ThreadPool>> = PerProcess::new();
    let build = || ThreadPoolBuilder::new().thread_name(|index| format!("gpumat-{index}")).build();
    POOL.get_or_make(|| build().ok()).as_ref()
}

/// The most threads that work on one kernel, the caller included.
pub(super) fn count() -> usize {
    pool().map_or(1, ThreadPool::current_num_threads)
}

/// Calls `work` with each number below `parts`, and returns when all have ended. A panic in one
/// goes on in the caller.
pub(super) fn share(parts: usize, work: &(dyn Fn(usize) + Sync)) {
    let Some(pool) = pool().filter(|pool| parts.min(pool.current_num_threads()) > 1) else {
        return (0..parts).for_each(work);
    };
    // SAFETY: this only hides the borrow's lifetime. `Task::help` says why that is sound.
    let work = Work(unsafe {
        std::mem::transmute::<&(dyn Fn(usize) + Sync), *const (dyn Fn(usize) + Sync)>(work)
    });
    let (next, progress, all_ended) = Default::default();
    let task = Arc::new(Task { work, parts, next, progress, all_ended });
    for _ in 1..parts.min(pool.current_num_threads()) {
        let task = task.clone();
        pool.spawn(move || task.help());
    }
    task.help();
    let progress = task.progress.lock().unwrap_or_else(PoisonError::into_inner);
    let progress = task.all_ended.wait_while(progress, |progress| progress.ended < parts);
    let panic = progress.unwrap_or_else(PoisonError::into_inner).panic.take();
    if let Some(payload) = panic {
        panic::resume_unwind(payload);
    }
}

struct Work(*const (dyn Fn(usize) + Sync));

// SAFETY: it stands for a shared reference to something that is `Sync`.
unsafe impl Send for Work {}
// SAFETY: as above.
unsafe impl Sync for Work {}

struct Task {
    work: Work,
    parts: usize,
    /// The first part that nobody has taken.
    next: AtomicUsize,
    progress: Mutex<Progress>,
    all_ended: Condvar,
}

#[derive(Default)]
struct Progress {
    ended: usize,
    /// The latest. Any earlier one is leaked, as to drop it could panic again.
    panic: Option<Box<dyn Any + Send>>,
}

impl Task {
    /// Works on parts until none is left to take.
    fn help(&self) {
        let (mut ended, mut panic) = (0, None);
        while let part = self.next.fetch_add(1, Ordering::Relaxed)
            && part < self.parts
        {
            // SAFETY: `share` keeps the work borrowed until this part is counted as ended, below.
            let work = unsafe { &*self.work.0 };
            if panic.is_none() {
                panic = panic::catch_unwind(AssertUnwindSafe(|| work(part))).err();
            }
            ended += 1;
        }
        let mut progress = self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        progress.ended += ended;
        std::mem::forget(panic.and_then(|payload| progress.panic.replace(payload)));
        if progress.ended == self.parts {
            self.all_ended.notify_one();
        }
    }
}
