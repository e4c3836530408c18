//! Storing three-chunk packets, which is what three-channel pixels make, as whole cache lines.
//!
//! If each lane stored its own 48 bytes, every store of the warp would touch three times the
//! lines that it fills, and an H200 would run at 75% of its speed. So the lanes first trade chunks
//! until lane `l` holds chunks `l`, `32 + l` and `64 + l` of the warp's 96.

use core::array::from_fn;
use core::hint::select_unpredictable;

use crate::arch;
use crate::arch::WARP_SIZE;

type Chunk = [u32; 4];

/// Stores `chunks` at `to`, if the whole warp is here to store consecutive packets. Says whether
/// it did.
///
/// # Safety
/// The 48 bytes at `to` must be writable, and aligned to 16.
#[inline(always)]
pub(super) unsafe fn try_store(to: *mut u8, chunks: [Chunk; 3]) -> bool {
    if arch::active_lanes() != u32::MAX {
        return false;
    }
    let lane = arch::thread_in_block() % WARP_SIZE;
    let start = to.wrapping_sub(lane as usize * size_of_val(&chunks)).cast::<Chunk>();
    // SAFETY: all lanes are here, and stay together as the one branch is on a vote. Between them
    // they store exactly the chunks that they were given, each at its own address.
    unsafe {
        let differs = |half: u32| arch::shuffle(half, 0) != half;
        if arch::ballot(differs(start.addr() as u32) | differs((start.addr() >> 32) as u32)) != 0 {
            return false;
        }
        // As 32 ≡ −1 (mod 3), the chunk of round `r` is its owner's number `(lane − r) mod 3`.
        let minus = |count: usize| (lane + 3 - count as u32) % 3;
        let [a, b, c]: [Chunk; 3] = from_fn(|number| {
            let owner = (WARP_SIZE * minus(number) + lane) / 3;
            chunks[number].map(|word| arch::shuffle(word, owner))
        });
        for round in 0..3 {
            let number = minus(round);
            let chunk = from_fn(|word| {
                select_unpredictable(
                    number == 0,
                    a[word],
                    select_unpredictable(number == 1, b[word], c[word]),
                )
            });
            arch::store_words(
                start.add(round * WARP_SIZE as usize + lane as usize).cast(),
                4,
                chunk,
            );
        }
    }
    true
}
