//! Waiting for a device without keeping a core busy for long.

use std::time::{Duration, Instant};
use std::{hint, thread};

use crate::types::error::Result;

/// How long to keep the core. Most work ends sooner, and to sleep would add to its latency.
const BRIEF: Duration = Duration::from_millis(1);
/// A nap takes this share of the time waited so far, which bounds the delay that it adds.
const NAP_SHARE: u32 = 16;
const SHORTEST_NAP: Duration = Duration::from_micros(50);
const LONGEST_NAP: Duration = Duration::from_millis(2);

/// Whether `is_done` comes to hold within a brief spin.
pub(crate) fn briefly(mut is_done: impl FnMut() -> Result<bool>) -> Result<bool> {
    let start = Instant::now();
    while !is_done()? {
        if start.elapsed() > BRIEF {
            return Ok(false);
        }
        hint::spin_loop();
    }
    Ok(true)
}

/// Waits until `is_done`: first spinning, and then in naps.
pub(crate) fn until(mut is_done: impl FnMut() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    let mut has_ended = briefly(&mut is_done)?;
    while !has_ended {
        thread::sleep(nap(start.elapsed()));
        has_ended = is_done()?;
    }
    Ok(())
}

/// How long to sleep before the next look, after having `waited` so long.
pub(crate) fn nap(waited: Duration) -> Duration {
    (waited / NAP_SHARE).clamp(SHORTEST_NAP, LONGEST_NAP)
}

/// The most memory that may be waiting to be freed when `bytes` more are asked for. With two of that
/// size, the GPU still has work queued when the wait for room ends.
pub(crate) fn allowance(bytes: usize) -> usize {
    bytes.saturating_mul(2).max(256 << 20)
}
