//! Waiting for the findings of one reduction.

use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};
use std::{hint, thread};

use gpu_kernels::engine::run::reduce::Finding;
use gpu_sys::callback::release_outside;
use smallvec::SmallVec;

use super::block::Block;
use super::slots::Slot;
use super::stream::Stream;
use super::timeline::Timeline;
use crate::backend;
use crate::types::error::{Error, Result};

/// How long to watch the slot alone. Most results arrive sooner, and asking the driver is slower.
const SPIN: Duration = Duration::from_micros(50);
/// How long to keep the core. After this, a nap's delay is small beside the wait.
const YIELD: Duration = Duration::from_millis(2);
const NAP: Duration = Duration::from_micros(50);

/// The claim to a slot that a kernel will write, and to its copy on the device.
pub(crate) struct Receipt {
    slot: ManuallyDrop<Slot>,
    copies: Block,
    timeline: Arc<Timeline>,
}

impl Receipt {
    /// Lets `launch` queue a kernel that writes `findings` findings to each place, or fail
    /// without doing so.
    pub(crate) fn new(
        stream: &Stream,
        findings: usize,
        launch: impl FnOnce(*mut Finding, &Block) -> Result<()>,
    ) -> Result<Self> {
        backend::outside_callback()?;
        let device = stream.device();
        let copies = Block::for_results(stream, findings * size_of::<Finding>())?;
        let slot =
            device.slots().take(device, findings * size_of::<Finding>() / size_of::<u64>())?;
        if let Err(error) = launch(slot.words().as_ptr().cast_mut().cast(), &copies) {
            device.slots().give_back(slot, false);
            return Err(error);
        }
        Ok(Self { slot: ManuallyDrop::new(slot), copies, timeline: stream.timeline().clone() })
    }

    /// The findings in device memory, for kernels to read.
    pub(crate) fn copies(&self) -> &Block {
        &self.copies
    }

    /// Whether the findings are there. This asks the stream too, so that a fault is not taken for
    /// slowness.
    pub(crate) fn poll(&self) -> Result<bool> {
        if self.slot.is_written() {
            return Ok(true);
        }
        match (self.timeline.is_idle()?, self.slot.is_written()) {
            (true, false) => Err(Error::invalid("the kernel ended without reporting its result")),
            (_, written) => Ok(written),
        }
    }

    pub(crate) fn wait(&self) -> Result<SmallVec<[Finding; 8]>> {
        let start = Instant::now();
        while !self.slot.is_written() {
            match start.elapsed() {
                waited if waited < SPIN => hint::spin_loop(),
                _ if self.poll()? => break,
                waited if waited < YIELD => thread::yield_now(),
                _ => thread::sleep(NAP),
            }
        }
        let findings = self.slot.words().as_chunks().0.iter();
        Ok(findings
            .map(|words| words.each_ref().map(|word| word.load(Ordering::Relaxed)))
            .collect())
    }
}

impl Drop for Receipt {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let (slot, device) =
            (unsafe { ManuallyDrop::take(&mut self.slot) }, self.copies.device().clone());
        // The slots are locked while an arena is allocated, which can wait for a callback.
        release_outside(move || device.slots().give_back(slot, true));
    }
}
