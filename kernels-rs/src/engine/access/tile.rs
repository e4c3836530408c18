//! A block's share of the output of a tiled kernel.

use bytemuck::Pod;

use super::image::Image;
use super::lanes::each;
use super::sheet::{CHUNK, Sheet};
use crate::arch;

/// A rectangle of a kernel's grid, which is usually its output, and the threads that make it together.
///
/// They work in *phases*: each [shares](Self::share) out some items, and a [barrier](Self::sync) ends it.
/// On a CPU one thread runs each phase to its end. If `WIDE`, it has vectors, and an item should be many
/// neighbouring elements. Otherwise it takes the very items that a GPU's threads do.
#[derive(Clone, Copy, Debug)]
pub struct Tile<const WIDE: bool> {
    /// Its first element and row. Both are multiples of the size that the kernel asked for.
    pub corner: [u32; 2],
    /// Its elements and rows, as far as the output has them.
    pub size: [u32; 2],
    /// Whether its launch lets the next start early.
    pub(crate) releases_early: bool,
}

/// `index % count` and `index / count`, for an index below 2^21.
#[inline(always)]
pub fn unflatten(index: u32, count: u32) -> [u32; 2] {
    let quotient = match cfg!(target_arch = "nvptx64") {
        true => arch::truncate_f32((index as f32 + 0.5) * arch::rough_reciprocal(count as f32)),
        false => index / count,
    };
    [index - quotient * count, quotient]
}

impl<const WIDE: bool> Tile<WIDE> {
    /// Calls `work` once with each pair of numbers below `counts`, of which there are fewer than 2^21.
    /// The threads of a warp have neighbouring first numbers.
    #[inline(always)]
    pub fn share(&self, counts: [u32; 2], work: impl FnMut(u32, u32)) {
        self.deal::<false>(counts, work);
    }

    /// The same, from the last thread if `BACKWARDS`. Two short lists in one phase then run side by side.
    #[inline(always)]
    pub(super) fn deal<const BACKWARDS: bool>(
        &self,
        counts: [u32; 2],
        mut work: impl FnMut(u32, u32),
    ) {
        #[cfg(target_arch = "nvptx64")]
        {
            let thread = arch::thread_index()[0];
            let mut index = if BACKWARDS { arch::block_size()[0] - 1 - thread } else { thread };
            while index < counts[0] * counts[1] {
                let [first, second] = unflatten(index, counts[0]);
                work(first, second);
                index = arch::next_round(index) + (arch::block_size()[0] - 1);
            }
        }
        #[cfg(not(target_arch = "nvptx64"))]
        for second in 0..counts[1] {
            for first in 0..counts[0] {
                work(first, second);
            }
        }
    }

    /// Ends a phase.
    ///
    /// # Safety
    /// All threads of the tile must make this same call.
    #[inline(always)]
    pub unsafe fn sync(&self) {
        // SAFETY: the caller's promise is the same.
        unsafe { arch::sync_block() }
    }

    /// Writes rows of neighbouring elements from its column `x` and row `y` on, as far as it has them.
    ///
    /// # Safety
    /// `image` must be an output that it is a tile of, in elements of `T`. No other thread may write these.
    #[inline(always)]
    pub unsafe fn put<T: Pod, const ROWS: usize, const N: usize>(
        &self,
        image: Image,
        [x, y]: [u32; 2],
        values: [[T; N]; ROWS],
    ) {
        let (columns, rows) = (self.size[0].saturating_sub(x), self.size[1].saturating_sub(y));
        let start = image.address((self.corner[0] + x) * size_of::<T>() as u32, self.corner[1] + y);
        let put = |columns: u32, rows: u32| {
            for row in 0..ROWS {
                let to = start.wrapping_add(row * image.pitch as usize);
                for index in 0..N {
                    if (row as u32) < rows && (index as u32) < columns {
                        let value = values[row][index];
                        // SAFETY: the element is in the tile, and this thread's alone.
                        unsafe { arch::store_element(to.add(index * size_of::<T>()), value) }
                    }
                }
            }
        };
        match columns as usize >= N && (WIDE || rows as usize >= ROWS) {
            true => put(N as u32, if WIDE { rows } else { ROWS as u32 }),
            false => put(columns, rows),
        }
    }

    /// Writes its column `x` downwards, with what `next` gives for each row.
    ///
    /// # Safety
    /// As for [`put`](Self::put), and it must have that column.
    #[inline(always)]
    pub unsafe fn put_column<T: Pod>(&self, image: Image, x: u32, mut next: impl FnMut() -> T) {
        let mut to = image.address((self.corner[0] + x) * size_of::<T>() as u32, self.corner[1]);
        let mut row = 0;
        while row < self.size[1] {
            // SAFETY: the element is in the tile, and this thread's alone.
            unsafe { arch::store_element(to, next()) };
            (to, row) = (to.wrapping_add(image.pitch as usize), arch::next_round(row));
        }
    }

    /// Copies all its elements from `sheet` to `image`, as one phase.
    ///
    /// # Safety
    /// `image` is as for [`put`](Self::put). The sheet must be a whole one, of at least the tile's size.
    #[inline(always)]
    pub unsafe fn put_sheet<T: Pod>(&self, image: Image, sheet: Sheet<T, false>) {
        let (size, [width, rows]) = (size_of::<T>() as u32, self.size);
        let (bytes, sheet) = (width * size, sheet.cast::<u8>());
        let row = |y: u32| image.address(self.corner[0] * size, self.corner[1] + y);
        #[cfg(not(target_arch = "nvptx64"))]
        if WIDE {
            let bytes = bytes as usize;
            // SAFETY: both have these rows.
            return (0..rows).for_each(|y| unsafe {
                row(y).copy_from_nonoverlapping(sheet.at(0, y).address(bytes), bytes)
            });
        }
        // A row is aligned chunks, with aligned words at its ends, and then bytes.
        let head_of = |row: *mut u8, unit: u32| (row.addr() as u32).wrapping_neg() % unit;
        // SAFETY: each word of the sheet that holds part of a row is within that.
        let word_at = |x: u32, y: u32| unsafe { sheet.at(x & !3, y).cast::<u32>().get(0, 0) };
        self.share([bytes / CHUNK, rows], |chunk, y| {
            let (to, head) = (row(y), head_of(row(y), CHUNK));
            let x = head + chunk * CHUNK;
            // SAFETY: the chunk is aligned and within the row, and so is each word that holds part of it.
            unsafe {
                if head == 0 {
                    let chunk = arch::load_shared(sheet.at(x, y).address(CHUNK as usize));
                    arch::store_words(to.add(x as usize).cast(), 4, chunk);
                } else if x + CHUNK <= bytes {
                    let [a, b, c, d] = sheet.at(x & !3, y).cast::<u32>().read(0);
                    let words = [a, b, c, d, word_at(x + CHUNK - 1, y)];
                    let chunk = each(|at| arch::funnel_shift(words[at], words[at + 1], 8 * x));
                    arch::store_words(to.add(x as usize).cast(), 4, chunk);
                }
            }
        });
        let is_aligned = head_of(row(0), CHUNK) == 0 && image.pitch.is_multiple_of(CHUNK);
        // Beside whole chunks, at most four words or bytes are left. With part of one, at most six are.
        let most_left = match (bytes % CHUNK, is_aligned) {
            (0, true) => 0,
            (0, false) => 4,
            _ => 8,
        };
        self.deal::<true>([most_left, rows], |index, y| {
            let to = row(y);
            // Where this item's `unit` starts, among those that lie beside the row's larger ones.
            let beside = |unit: u32, larger: u32| {
                let (x, head) = (head_of(to, unit) + index * unit, head_of(to, larger));
                let x = if x < head { x } else { x + bytes.saturating_sub(head) / larger * larger };
                Some(x).filter(|x| x + unit <= bytes)
            };
            // SAFETY: each is aligned and within the row, and is part of no larger unit.
            unsafe {
                if let Some(x) = beside(4, CHUNK) {
                    let word = arch::funnel_shift(word_at(x, y), word_at(x + 3, y), 8 * x);
                    arch::store_element(to.add(x as usize), word);
                }
                if let Some(x) = beside(1, 4) {
                    arch::store_element(to.add(x as usize), sheet.get(x, y));
                }
            }
        });
    }
}
