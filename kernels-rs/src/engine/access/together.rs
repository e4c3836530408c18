//! Totals over all the threads of a tile.
//!
//! The order in which values meet differs between the targets. So the operations must be exact,
//! associative and commutative, as those of integers are. The values are whole words.

use bytemuck::Pod;

use super::tile::Tile;
#[cfg(target_arch = "nvptx64")]
use crate::arch::{self, WARP_SIZE};

impl<const WIDE: bool> Tile<WIDE> {
    /// [Shares](Self::share) out items, and gives every thread the `merge` of their values. Zero bits must
    /// stand for no value. It ends the phase.
    ///
    /// # Safety
    /// All threads of the tile must make this same call.
    #[inline(always)]
    pub unsafe fn fold<T: Pod>(
        &self,
        counts: [u32; 2],
        mut value: impl FnMut(u32, u32) -> T,
        merge: impl Fn(T, T) -> T,
    ) -> T {
        let mut total = T::zeroed();
        self.share(
            counts,
            #[inline(always)]
            |first, second| total = merge(total, value(first, second)),
        );
        #[cfg(target_arch = "nvptx64")]
        // SAFETY: the caller's promise is the same.
        return unsafe { scan_threads(total, &merge) }.1;
        #[cfg(not(target_arch = "nvptx64"))]
        total
    }

    /// Gives `take` each index below `count` with the sum of the values before it, and then with its own
    /// value. It gives every thread the sum of all, and ends the phase.
    ///
    /// # Safety
    /// As for [`fold`](Self::fold).
    #[inline(always)]
    pub unsafe fn scan<T: Pod>(
        &self,
        count: u32,
        value: impl Fn(u32) -> T,
        add: impl Fn(T, T) -> T,
        mut take: impl FnMut(u32, T, T),
    ) -> T {
        let mut total = T::zeroed();
        #[cfg(target_arch = "nvptx64")]
        {
            let mut first = 0;
            while first < count {
                let index = first + arch::thread_index()[0];
                let own = if index < count { value(index) } else { T::zeroed() };
                // SAFETY: all threads go round as often.
                let (before, all) = unsafe { scan_threads(own, &add) };
                // If rustc saw the same test again, it would copy the scan into both branches of the
                // first, and the threads of a warp would wait at different barriers.
                if arch::copy_here(index) < count {
                    take(index, add(total, before), own);
                }
                total = add(total, all);
                first = arch::next_round(first) + (arch::block_size()[0] - 1);
            }
        }
        #[cfg(not(target_arch = "nvptx64"))]
        for index in 0..count {
            let own = value(index);
            take(index, total, own);
            total = add(total, own);
        }
        // SAFETY: the caller's promise is the same.
        unsafe { self.sync() };
        total
    }
}

/// The sum of the lanes up to this one. All of the warp must call.
#[cfg(target_arch = "nvptx64")]
#[inline(always)]
unsafe fn scan_lanes<T: Pod>(mut sum: T, lane: u32, add: &impl Fn(T, T) -> T) -> T {
    for distance in (0..WARP_SIZE.ilog2()).map(|doublings| 1 << doublings) {
        // SAFETY: the caller's promise is the same.
        let earlier = unsafe { arch::shuffle_words(sum, lane.wrapping_sub(distance)) };
        sum = if lane >= distance { add(earlier, sum) } else { sum };
    }
    sum
}

/// The sum of the threads before this one, and that of all. The block must be whole warps, which all call.
#[cfg(target_arch = "nvptx64")]
#[inline(always)]
unsafe fn scan_threads<T: Pod>(own: T, add: &impl Fn(T, T) -> T) -> (T, T) {
    let (thread, warps) = (arch::thread_index()[0], arch::block_size()[0] / WARP_SIZE);
    let (warp, lane) = (thread / WARP_SIZE, thread % WARP_SIZE);
    let board = arch::shared::<[T; WARP_SIZE as usize]>().cast::<T>();
    // SAFETY: all threads are here. Each warp writes its own entry, with a barrier on each side of the reads.
    unsafe {
        let in_warp = scan_lanes(own, lane, add);
        if lane == WARP_SIZE - 1 {
            board.add(warp as usize).write(in_warp);
        }
        arch::sync_block();
        let of_warp = if lane < warps { board.add(lane as usize).read() } else { T::zeroed() };
        let of_warps = scan_lanes(of_warp, lane, add);
        arch::sync_block();
        let before = |sums: T, index: u32| {
            let previous = arch::shuffle_words(sums, index.wrapping_sub(1));
            if index == 0 { T::zeroed() } else { previous }
        };
        (
            add(before(of_warps, warp), before(in_warp, lane)),
            arch::shuffle_words(of_warps, WARP_SIZE - 1),
        )
    }
}
