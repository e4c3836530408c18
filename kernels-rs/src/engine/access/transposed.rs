//! Reading a patch whose columns are rows in memory.

use bytemuck::Pod;

use super::patch::Patch;

/// The most rows of such a patch.
pub const TILE_SIDE: u32 = 32;

/// Calls `write` with each row of `patch`, and what `read` gives for the patch's item in that row.
///
/// On a GPU, the threads of a warp read along the patch's columns, and trade what they have read
/// through shared memory. So `read` is also called for other threads' items, and past the last.
///
/// # Safety
/// All threads of the strip must make this same call, and the patch have at most [`TILE_SIDE`] rows.
#[inline(always)]
pub unsafe fn transposed<T: Pod, const C: usize>(
    patch: &Patch<1>,
    read: impl Fn(u32, u32) -> [T; C],
    mut write: impl FnMut(u32, [T; C]),
) {
    #[cfg(not(target_arch = "nvptx64"))]
    for y in patch.rows.clone() {
        write(y, read(patch.start, y));
    }

    #[cfg(target_arch = "nvptx64")]
    {
        use super::lanes::each;
        use super::patch::BLOCK_WARPS;
        use crate::arch;

        /// The reads that a thread has in flight.
        const TOGETHER: usize = 16;
        /// With a spare cell in each line, a column meets every bank of shared memory once.
        type Tile<P> = [[Cell<P>; TILE_SIDE as usize + 1]; TILE_SIDE as usize];
        #[repr(C, align(4))]
        struct Cell<P>(P);

        let tiles = arch::shared_address::<[Tile<[T; C]>; BLOCK_WARPS as usize]>();
        let tile = tiles + arch::thread_index()[1] * size_of::<Tile<[T; C]>>() as u32;
        let element = |line: u32, index: u32, channel: usize| {
            tile + (line * (TILE_SIDE + 1) + index) * size_of::<Cell<[T; C]>>() as u32
                + (channel * size_of::<T>()) as u32
        };
        let (top, mut round) = (patch.rows.start, 0);
        // SAFETY: the tile is this warp's, and barriers separate its writes from its reads.
        unsafe {
            arch::sync_warp_memory();
            while round < TILE_SIDE / TOGETHER as u32 {
                let line = |index: usize| round * TOGETHER as u32 + index as u32;
                let pixels: [_; TOGETHER] =
                    each(|index| read(patch.start + line(index), top + patch.lane));
                for index in 0..TOGETHER {
                    for channel in 0..C {
                        arch::store_shared_element(
                            element(line(index), patch.lane, channel),
                            pixels[index][channel],
                        );
                    }
                }
                round = arch::next_round(round);
            }
            arch::sync_warp_memory();
            for y in patch.rows.clone() {
                write(
                    y,
                    each(|channel| {
                        arch::load_shared_element(element(patch.lane, y - top, channel))
                    }),
                );
            }
        }
    }
}
