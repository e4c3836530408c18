//! Results that a gather or a tiled kernel hands to the host, as a reduction does.

use super::reduce::RawResult;
use crate::arch;

/// The parameters of a kernel that reports. It should write each result once, as the host waits for all.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Reporting<Own> {
    /// Where the host reads the results, and where later kernels do.
    places: [*mut RawResult; 2],
    count: u32,
    /// The kernel's own parameters.
    pub own: Own,
}

// SAFETY: the places are valid on any thread.
unsafe impl<Own: Sync> Sync for Reporting<Own> {}

impl<Own> Reporting<Own> {
    /// # Safety
    /// Both `places` must have room for `count` results, and the result be passed only to a launch that may
    /// write them. The host must access the first only atomically.
    pub unsafe fn new(places: [*mut RawResult; 2], count: u32, own: Own) -> Self {
        Self { places, count, own }
    }

    /// How many results the host waits for.
    #[inline(always)]
    pub fn count(&self) -> u32 {
        self.count
    }

    /// Reports result `index`, if there is such a one. Neither word may be [`UNWRITTEN`](super::reduce::UNWRITTEN).
    ///
    /// # Safety
    /// This must be the running kernel's parameter, and no other thread report the same index.
    #[inline(always)]
    pub unsafe fn report(&self, index: u32, result: RawResult) {
        if index < self.count {
            // SAFETY: both places have room for it.
            unsafe {
                self.places[1].add(index as usize).write(result);
                arch::publish(self.places[0].add(index as usize), result);
            }
        }
    }
}
