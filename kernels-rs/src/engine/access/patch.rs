//! A thread's share of the output of a gather.

use core::ops::Range;

use bytemuck::Pod;

use super::lanes::{each, shifted};

/// The threads that share a strip of a row. A GPU's take every 32nd item, so that those of a warp
/// read and write next to each other.
pub const STRIP_THREADS: u32 = if cfg!(target_arch = "nvptx64") { 32 } else { 1 };

/// The warps of a block, whose patches lie below each other.
pub const BLOCK_WARPS: u32 = 4;

/// `N` items in each of some rows.
#[derive(Clone, Debug)]
pub struct Patch<const N: usize> {
    /// The first item of the strip.
    pub(crate) start: u32,
    /// Which of the strip's threads this is.
    pub(crate) lane: u32,
    /// The items in a whole row.
    pub(crate) width: u32,
    /// Its rows, of which there is at least one.
    pub rows: Range<u32>,
    /// The image of a batch that it belongs to.
    pub layer: u32,
}

impl<const N: usize> Patch<N> {
    /// Item `index` of its own, unless that is past the end of the row.
    #[inline(always)]
    pub fn item(&self, index: usize) -> Option<u32> {
        Some(self.start + self.lane + index as u32 * STRIP_THREADS)
            .filter(|&item| item < self.width)
    }

    /// All its items, with the row's last in place of any that are past it.
    #[inline(always)]
    pub fn items(&self) -> [u32; N] {
        each(|index| self.item(index).unwrap_or(self.width - 1))
    }

    /// `value` for indices below 32, where it is the same for all threads of the strip. Each of a
    /// GPU's works out one, and hands it to the others.
    ///
    /// # Safety
    /// All threads of the strip must call this, and make the same calls of its result.
    #[inline(always)]
    pub unsafe fn shared<T: Pod>(&self, value: impl Fn(u32) -> T) -> impl Fn(u32) -> T {
        #[cfg(target_arch = "nvptx64")]
        {
            use crate::arch::shuffle_words;
            // SAFETY: the whole warp is here. The first shuffle moves nothing, but it keeps the
            // assembler from working the value out again at each use.
            unsafe {
                let own = shuffle_words(value(self.lane), self.lane);
                move |index| shuffle_words(own, index)
            }
        }
        #[cfg(not(target_arch = "nvptx64"))]
        value
    }

    /// The threads of a GPU's strip take its rows in turn, with a period that is a power of two. This
    /// gives that power, and the thread's own row.
    #[inline(always)]
    fn turn(&self) -> (u32, u32) {
        let bits = u32::BITS - (self.rows.end - self.rows.start - 1).leading_zeros();
        (bits, (self.rows.start + (self.lane & ((1 << bits) - 1))).min(self.rows.end - 1))
    }

    /// As [`shared`](Self::shared), for each of its rows. On a GPU there must be at most 32.
    ///
    /// # Safety
    /// The same.
    #[inline(always)]
    pub unsafe fn for_rows<T: Pod>(&self, value: impl Fn(u32) -> T) -> impl Fn(u32) -> T {
        let (top, own) = (self.rows.start, self.turn().1);
        // SAFETY: the caller's promise is the same.
        let shared = unsafe {
            self.shared(move |row| value(if STRIP_THREADS > 1 { own } else { top + row }))
        };
        move |y| shared(y - top)
    }

    /// An item and a row, such that a GPU's threads between them are spread evenly over the strip. The
    /// item can be past the end of the row. A CPU's thread has none.
    #[inline(always)]
    pub fn sample(&self) -> Option<(f32, u32)> {
        let (bits, row) = self.turn();
        let first = self.start + (self.lane >> bits << bits) * N as u32;
        (STRIP_THREADS > 1).then_some((first as f32 + (N << bits) as f32 / 2.0, row))
    }

    /// Calls `write` with each of its rows and that row's value, from one copy of its code.
    #[inline(always)]
    pub fn each_row<T: Copy, const ROWS: usize>(
        &self,
        mut values: [T; ROWS],
        mut write: impl FnMut(u32, T),
    ) {
        for y in self.rows.clone() {
            write(y, values[0]);
            values = shifted(values, values[0]);
        }
    }
}
