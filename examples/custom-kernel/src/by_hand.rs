//! A hand-written kernel, for work that is not one pixel in and one out. Only a GPU runs it.

use gpu_kernels::{PtrStepSz, raw_kernel};

/// The side of a tile, and of the block of threads that moves it.
pub const TILE: usize = 16;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Transposition {
    pub from: PtrStepSz<i32>,
    pub to: PtrStepSz<i32>,
    /// Counts the negative pixels on the way.
    pub negatives: *mut i32,
}

/// Transposes through shared memory, so that both the reads and the writes follow rows.
///
/// # Safety
/// Blocks must be `TILE` by `TILE`, and `to` and `negatives` free of other access.
#[cfg(target_arch = "nvptx64")]
unsafe fn transpose(Transposition { from, to, negatives }: Transposition) {
    use gpu_kernels::device::{self, block_index, thread_index};

    let tile = device::shared::<[[i32; TILE + 1]; TILE]>();
    let [x, y, _] = thread_index().map(|index| index as usize);
    let [left, top, _] = block_index().map(|index| index as usize * TILE);
    // SAFETY: `get` checks the bounds, every thread reaches the vote and the barrier, and the
    // barrier separates the tile's writes from its reads.
    unsafe {
        let value = from.get(left + x, top + y).map_or(0, |pixel| *pixel);
        (*tile)[y][x] = value;
        let votes = device::ballot(value < 0);
        if device::lane() == 0 {
            device::atomic_add(negatives, votes.count_ones() as i32);
        }
        device::sync_block();
        if let Some(pixel) = to.get(top + x, left + y) {
            *pixel = (*tile)[x][y];
        }
    }
}

raw_kernel!(pub TRANSPOSE = transpose as unsafe fn(Transposition));
