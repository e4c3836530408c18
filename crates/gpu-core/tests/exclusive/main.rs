//! Tests that need the device to themselves, because they count its allocations, exhaust, fault or
//! reset it, or hold a stream shut. They choose their device as the main suite does.

mod batches;
mod captures;
mod device_wide;
mod faults;
mod futures;
mod heap;
mod pools;
#[cfg(target_os = "linux")]
mod process;
mod races;
mod resources;
mod stress;
#[expect(dead_code, unused_imports, unused_macros, reason = "the main suite uses the rest")]
#[path = "../suite/support/mod.rs"]
mod support;
mod tour;

use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{env, thread};

/// Every test takes this first.
fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    // Freeing the last test's page-locked memory could wait for a stream that this one holds.
    gpu_sys::callback::await_releases();
    turn
}

/// Runs the calling test's `body` in a process of its own, because it spoils the device for good.
fn apart(body: impl FnOnce()) {
    if env::var_os("GPUMAT_TEST_APART").is_some() {
        return body();
    }
    let (_turn, test) = (turn(), thread::current());
    let output = Command::new(env::current_exe().unwrap())
        .args(["--include-ignored", "--exact", test.name().unwrap()])
        .env("GPUMAT_TEST_APART", "1")
        .output()
        .unwrap();
    let has_run = String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed");
    assert!(output.status.success() && has_run, "{output:?}");
}
