//! Prefetching into the GPU's first-level cache.
//!
//! No prefetch instruction gets past the second level, but an asynchronous copy to shared memory
//! does. So a word is copied to a *bin* there, which nobody reads.

#[cfg(target_arch = "nvptx64")]
pub(super) use on_device::Bins;
#[cfg(not(target_arch = "nvptx64"))]
pub(super) use on_host::Bins;

#[cfg(target_arch = "nvptx64")]
mod on_device {
    use core::cell::Cell;

    use crate::arch;

    /// The bins of one thread. Their size is their alignment, so an address wraps around in them.
    type Ring = u128;
    const RING_BYTES: u32 = size_of::<Ring>() as u32;
    const BINS: u32 = RING_BYTES / 4;

    /// This thread's bins. It takes them in turn, so that several copies can be under way and no
    /// two race for one word.
    pub(crate) struct Bins {
        next: Cell<u32>,
    }

    impl Bins {
        /// # Safety
        /// The block must have at most `THREADS`.
        #[inline(always)]
        pub(crate) unsafe fn new<const THREADS: usize>() -> Self {
            const { assert!(align_of::<Ring>() == size_of::<Ring>()) };
            let rings =
                if arch::HAS_ASYNC_COPY { arch::shared_address::<[Ring; THREADS]>() } else { 0 };
            Self { next: Cell::new(rings + arch::thread_in_block() * RING_BYTES) }
        }

        /// Brings the sector of `address` into the cache.
        ///
        /// # Safety
        /// The aligned word around it must be readable, the target have asynchronous copies, and
        /// the kernel await them before it ends.
        #[inline(always)]
        pub(crate) unsafe fn touch(&self, address: *const u8) {
            let (bin, within) = (self.next.get(), RING_BYTES - 1);
            self.next.set(bin & !within | (bin + 4) & within);
            arch::await_copies::<{ BINS - 1 }>();
            // SAFETY: the bin is this thread's alone, and the copies still under way are to the
            // others. The caller vouches for the rest.
            unsafe { arch::copy_word_async(bin, address.map_addr(|at| at & !3)) }
        }
    }
}

#[cfg(not(target_arch = "nvptx64"))]
mod on_host {
    /// The twin of the device's, which a CPU has no use for.
    pub(crate) struct Bins;

    impl Bins {
        #[inline(always)]
        pub(crate) unsafe fn new<const THREADS: usize>() -> Self {
            Self
        }

        #[inline(always)]
        pub(crate) unsafe fn touch(&self, _: *const u8) {}
    }
}
