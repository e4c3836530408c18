//! What a launch does while the one before it ends, and what it lets the next one do.
//!
//! Between two kernels, a GPU's memory would stand idle for about 2 µs. So the last blocks of one let the next
//! start, and the first blocks of that ask the cache for the *head* of its input before they wait their turn.

/// The bytes of the head that one block asks for.
const SLICE_BYTES: usize = 8 << 10;
/// The most slices. On an H100, more only delay the reads that follow.
const MOST_SLICES: usize = 512;

/// A launch's part in that. It changes no result.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Overlap {
    head: *const u8,
    slices: u32,
    /// The first block that lets the next launch start, in the order in which a GPU starts them.
    pub first_releasing: u32,
}

impl Default for Overlap {
    fn default() -> Self {
        Self { head: core::ptr::null(), slices: 0, first_releasing: u32::MAX }
    }
}

impl Overlap {
    /// For an input that has `used` of the `span` bytes from `start` on.
    ///
    /// # Safety
    /// All of those bytes must be in one allocation that outlasts the launch.
    pub unsafe fn reading(start: *const u8, used: usize, span: usize) -> Self {
        // A small input is likely to be in the cache, and a narrow view would waste most of each slice.
        let is_worth = used > 3 * SLICE_BYTES * MOST_SLICES / 2 && used >= span / 2;
        let slices = if is_worth { MOST_SLICES as u32 } else { 0 };
        Self { head: start.map_addr(|it| it.next_multiple_of(16)), slices, ..Self::default() }
    }

    /// Asks for this block's slice of the head, if it has one. Gives whether the block releases early.
    #[cfg(target_arch = "nvptx64")]
    #[inline(always)]
    pub(super) fn begin(&self) -> bool {
        use crate::arch;
        let ([x, y, z], [across, down, _]) = (arch::block_index(), arch::grid_size());
        let block = z.wrapping_mul(down).wrapping_add(y).wrapping_mul(across).wrapping_add(x);
        if block < self.slices && arch::thread_index()[0] | arch::thread_index()[1] == 0 {
            let slice = self.head.wrapping_add(block as usize * SLICE_BYTES);
            // SAFETY: the input spans more than all the slices.
            unsafe { arch::prefetch_chunks(slice, SLICE_BYTES as u32) }
        }
        block >= self.first_releasing
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_head_is_aligned_and_within_a_large_input() {
        let memory = vec![0u8; 9 << 20];
        for span in (0..=8).map(|megabytes| megabytes << 20) {
            let input = memory[1..][..span].as_ptr_range();
            // SAFETY: those bytes are one allocation's.
            let [dense, sparse] =
                [span, span / 3].map(|used| unsafe { Overlap::reading(input.start, used, span) });
            let end = dense.head.wrapping_add(dense.slices as usize * SLICE_BYTES);
            assert_eq!((dense.slices > 0, sparse.slices), (span > 6 << 20, 0));
            assert!(dense.slices == 0 || dense.head.addr().is_multiple_of(16) && end <= input.end);
        }
    }
}
