//! Where a program saves values while it works on others.
//!
//! On the GPU that is shared memory. Registers would be faster for the programs that save values,
//! but they would halve the resident threads of all the others. Each launch gets only the shelves
//! that its program uses, as a GPU with little shared memory could otherwise hold few blocks.

use bytemuck::Pod;

/// The most values that a program has saved at once.
pub const MAX_SAVED: usize = 2;
/// The size of the largest value.
pub(super) const VALUE_BYTES: usize = 64;

/// The shared memory for that many shelves, in blocks of at most `threads`.
pub(super) fn shared_bytes(shelves: usize, threads: usize) -> usize {
    shelves * threads * VALUE_BYTES
}

#[cfg(target_arch = "nvptx64")]
pub(super) use on_device::Stash;
#[cfg(not(target_arch = "nvptx64"))]
pub(super) use on_host::Stash;

#[cfg(target_arch = "nvptx64")]
mod on_device {
    use super::{Pod, VALUE_BYTES};
    use crate::arch;
    use crate::arch::words::{from_words, word_of};
    use crate::engine::access::packet::MAX_CHUNK;

    const CHUNKS: usize = VALUE_BYTES / MAX_CHUNK;

    /// This thread's column of a table with a row for each chunk, so that a warp's accesses are
    /// consecutive.
    #[derive(Clone, Copy)]
    pub(crate) struct Stash {
        column: u32,
        row_bytes: u32,
    }

    impl Stash {
        /// # Safety
        /// The block must have at most `THREADS`.
        #[inline(always)]
        pub(crate) unsafe fn new<const THREADS: usize>() -> Self {
            let column =
                arch::dynamic_shared_address() + arch::thread_in_block() * MAX_CHUNK as u32;
            Self { column, row_bytes: (THREADS * MAX_CHUNK) as u32 }
        }

        #[inline(always)]
        fn chunk(&self, shelf: u8, index: usize) -> u32 {
            self.column + (u32::from(shelf) * CHUNKS as u32 + index as u32) * self.row_bytes
        }

        /// # Safety
        /// The launch must have given the block room for `shelf`.
        #[inline(always)]
        pub(crate) unsafe fn save<T: Pod>(&mut self, shelf: u8, value: T) {
            const { assert!(size_of::<T>() <= VALUE_BYTES) };
            let word = |index| word_of(&value, index % (size_of::<T>() / 4));
            for index in 0..size_of::<T>().div_ceil(MAX_CHUNK) {
                let chunk = core::array::from_fn(|within| word(4 * index + within));
                // SAFETY: the chunk is in the table, and is this thread's alone.
                unsafe { arch::store_shared(self.chunk(shelf, index), chunk) };
            }
        }

        /// # Safety
        /// A `T` must have been saved on `shelf`.
        #[inline(always)]
        pub(crate) unsafe fn restore<T: Pod>(&self, shelf: u8) -> T {
            // SAFETY: the caller vouches that these chunks were written.
            from_words(
                |index| unsafe { arch::load_shared(self.chunk(shelf, index / 4)) }[index % 4],
            )
        }
    }
}

#[cfg(not(target_arch = "nvptx64"))]
mod on_host {
    use super::{MAX_SAVED, Pod, VALUE_BYTES};

    /// The twin of the device's, with the same contracts. Each copy has values of its own.
    #[derive(Clone, Copy)]
    pub(crate) struct Stash([[u8; VALUE_BYTES]; MAX_SAVED]);

    impl Stash {
        #[inline(always)]
        pub(crate) unsafe fn new<const THREADS: usize>() -> Self {
            Self([[0; _]; _])
        }

        #[inline(always)]
        pub(crate) unsafe fn save<T: Pod>(&mut self, shelf: u8, value: T) {
            self.0[usize::from(shelf)][..size_of::<T>()]
                .copy_from_slice(bytemuck::bytes_of(&value));
        }

        #[inline(always)]
        pub(crate) unsafe fn restore<T: Pod>(&self, shelf: u8) -> T {
            bytemuck::pod_read_unaligned(&self.0[usize::from(shelf)][..size_of::<T>()])
        }
    }
}
