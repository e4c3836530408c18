//! The rule that a host callback must not reach the driver, which may deadlock if it does.
//!
//! Inside a callback, calls are refused and releases are handed to another thread.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Sender};
use std::thread;

use crate::fork::PerProcess;

thread_local! {
    static RUNNING: Cell<bool> = const { Cell::new(false) };
    static IS_RELEASER: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is inside a host callback.
pub fn is_running() -> bool {
    RUNNING.get()
}

/// Runs and drops `callback` under the rule. A panic stops here.
pub fn run(callback: impl FnOnce()) {
    let outer = RUNNING.replace(true);
    // Forgotten, because dropping a panic's payload can panic again.
    std::mem::forget(panic::catch_unwind(AssertUnwindSafe(callback)));
    RUNNING.set(outer);
}

/// Runs `release` now or, inside a callback, as [`release_later`] does.
pub fn release_outside(release: impl FnOnce() + Send + 'static) {
    if is_running() { release_later(release) } else { release() }
}

/// Runs `release` on another thread, after those that were handed over before it. If no thread can
/// be started, it runs now, or inside a callback leaks what it holds.
pub fn release_later(release: impl FnOnce() + Send + 'static) {
    match RELEASER.get_or_make(start_releaser) {
        Some(releaser) => drop(releaser.send(ManuallyDrop::new(Box::new(release)))),
        None if is_running() => std::mem::forget(release),
        None => drop(panic::catch_unwind(AssertUnwindSafe(release))),
    }
}

/// Waits for the releases that have been handed over so far.
pub fn await_releases() {
    let Some(Some(releaser)) = RELEASER.get().filter(|_| !IS_RELEASER.get()) else { return };
    let (done, wait) = mpsc::channel::<()>();
    if releaser.send(ManuallyDrop::new(Box::new(|| drop(done)))).is_ok() {
        _ = wait.recv();
    }
}

type Release = ManuallyDrop<Box<dyn FnOnce() + Send>>;

static RELEASER: PerProcess<Option<Sender<Release>>> = PerProcess::new();

fn start_releaser() -> Option<Sender<Release>> {
    let (sender, receiver) = mpsc::channel::<Release>();
    let work = || {
        IS_RELEASER.set(true);
        for release in receiver {
            drop(panic::catch_unwind(AssertUnwindSafe(ManuallyDrop::into_inner(release))));
        }
    };
    thread::Builder::new().name("gpumat-release".into()).spawn(work).ok().map(|_| sender)
}
