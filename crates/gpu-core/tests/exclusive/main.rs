//! Tests that need the device to themselves, because they count its allocations, exhaust or reset
//! it, or hold a stream shut. They choose their device as the main suite does.

mod device_wide;
mod heap;
mod races;
#[expect(dead_code, unused_imports, unused_macros, reason = "the main suite uses the rest")]
#[path = "../suite/support/mod.rs"]
mod support;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Every test takes this first.
fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    // Freeing the last test's page-locked memory could wait for a stream that this one holds.
    gpu_sys::callback::await_releases();
    turn
}
