//! The rule that a host callback must not reach the driver, which may deadlock if it does.
//!
//! Inside a callback, calls are refused and releases are handed to another thread.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::panic::{self, AssertUnwindSafe};
use std::sync::LazyLock;
use std::sync::mpsc::{self, Sender};
use std::thread;

thread_local! {
    static RUNNING: Cell<bool> = const { Cell::new(false) };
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

/// Runs `release` on another thread, after those that were handed over before it. If there can be
/// no such thread, whatever it holds is leaked.
pub fn release_later(release: impl FnOnce() + Send + 'static) {
    drop(JANITOR.send(ManuallyDrop::new(Box::new(release))));
}

/// Waits for the releases that have been handed over so far.
pub fn await_releases() {
    let (done, wait) = mpsc::channel::<()>();
    let is_janitor = thread::current().name() == Some(JANITOR_NAME);
    if !is_janitor && JANITOR.send(ManuallyDrop::new(Box::new(|| drop(done)))).is_ok() {
        _ = wait.recv();
    }
}

type Release = ManuallyDrop<Box<dyn FnOnce() + Send>>;

const JANITOR_NAME: &str = "gpumat-release";

static JANITOR: LazyLock<Sender<Release>> = LazyLock::new(|| {
    let (sender, receiver) = mpsc::channel::<Release>();
    let work = || {
        for release in receiver {
            drop(panic::catch_unwind(AssertUnwindSafe(ManuallyDrop::into_inner(release))));
        }
    };
    drop(thread::Builder::new().name(JANITOR_NAME.into()).spawn(work));
    sender
});
