//! Laying a grid of GPU threads over a walk.

use gpu_kernels::engine::Walk;
use gpu_kernels::engine::reduce::{BLOCK_THREADS, MAX_BLOCKS};

use crate::{Grid, Policy};

const WARP: usize = 32;
const MAX_BLOCKS_X: usize = i32::MAX as usize;
const MAX_BLOCKS_YZ: usize = 65535;

/// Threads in a block of a transform. On an H200, small blocks with one packet for each thread
/// beat every larger share.
const TRANSFORM_THREADS: usize = 128;
const _: () = assert!(TRANSFORM_THREADS <= gpu_kernels::fused::Stores::BLOCK_THREADS);
/// The bytes that a thread must move. An H200 starts blocks only fast enough for that many.
const THREAD_TRAFFIC: usize = 32;
/// Packets for a thread that only writes. It never waits, so its set-up is all that can slow it.
const WRITE_ONLY_SHARE: usize = 4;
/// The bytes for a thread that looks ahead, as long as enough threads are left to fill an H200.
const LOOKING_TRAFFIC: usize = 192;
const FULL_GPU_THREADS: usize = 1 << 17;

/// The bytes that one packet moves, and how they are fetched.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Traffic {
    pub(crate) read: usize,
    pub(crate) written: usize,
    pub(crate) looks_ahead: bool,
}

fn grid(blocks: [usize; 3], [across, down]: [usize; 2]) -> Grid {
    Grid::new(blocks.map(|count| count as u32), [across as u32, down as u32, 1])
}

/// A block of `threads` that is `widest` slots wide, or less for a short row, or more if there are
/// too few rows to fill it. Both are powers of two.
fn block(rows: usize, slots: usize, threads: usize, widest: usize) -> [usize; 2] {
    let across = slots.next_power_of_two().min(widest);
    let down = (threads / across).min(1 << rows.ilog2());
    [threads / down, down]
}

/// Covers `rows` rows of `slots`. Rows go down y, and on into z.
pub(crate) fn transform(rows: usize, slots: usize, traffic: Traffic, policy: Policy) -> Grid {
    let share = policy.packets_per_thread.unwrap_or(match traffic {
        Traffic { read: 0, .. } => WRITE_ONLY_SHARE,
        Traffic { read, written, looks_ahead: true } => {
            (rows * slots / FULL_GPU_THREADS).min(LOOKING_TRAFFIC / (read + written)).max(1)
        }
        Traffic { read, written, .. } => THREAD_TRAFFIC.div_ceil(read + written),
    });
    let threads = slots.div_ceil(share);
    let [across, down] = match policy.block {
        Some([across, down]) if rows == 1 => [across * down, 1],
        Some(block) => block,
        // A wide block on a short row would leave much of the last one idle.
        None if slots < 8 * TRANSFORM_THREADS || threads < TRANSFORM_THREADS => {
            block(rows, threads, TRANSFORM_THREADS, WARP)
        }
        None => [TRANSFORM_THREADS, 1],
    };
    let block_rows = rows.div_ceil(down);
    let layers = block_rows.div_ceil(MAX_BLOCKS_YZ);
    grid(
        [threads.div_ceil(across).min(MAX_BLOCKS_X), block_rows.div_ceil(layers), layers],
        [across, down],
    )
}

/// At most the `resident` blocks that the GPU holds at once, since each pays for a merge, in the
/// shape that leaves the busiest of them the least to do.
pub(crate) fn reduction(walk: &Walk, layers: usize, resident: usize) -> Grid {
    // One warp wide, so that all warps meet the same mix of packets and edges.
    let [across, down] = block(walk.rows, walk.slots, BLOCK_THREADS as usize, WARP);
    let (tiles_across, tiles_down) = (walk.slots.div_ceil(across), walk.rows.div_ceil(down));
    let budget = (resident.min(MAX_BLOCKS as usize) / layers).max(1);
    let rounds = |x: usize| (tiles_across.div_ceil(x), tiles_down.div_ceil(budget / x));

    let most = tiles_across.min(budget);
    let fewest = (budget / tiles_down).clamp(1, most);
    let candidates = (fewest..=most.min(fewest + 7)).map(rounds);
    let (rounds_across, rounds_down) = candidates.min_by_key(|(x, y)| x * y).unwrap_or(rounds(1));
    grid(
        [layers, tiles_across.div_ceil(rounds_across), tiles_down.div_ceil(rounds_down)],
        [across, down],
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn walks() -> impl Iterator<Item = Walk> {
        let sides = [1, 2, 3, 31, 33, 129, 1080, 4320, 65_536, 1_048_577, i32::MAX as usize];
        let slots = sides.into_iter().chain([1 << 40]);
        let walks =
            slots.flat_map(move |slots| sides.map(|rows| Walk { rows, slots, ..Walk::default() }));
        walks.filter(|walk| walk.rows.checked_mul(walk.slots).is_some())
    }

    #[test]
    fn a_transform_gives_every_row_a_thread_within_the_limits() {
        let policies = [Policy::default(), Policy::default().block(1, 1).unwrap()];
        for (walk, policy) in walks().flat_map(|walk| policies.map(|policy| (walk, policy))) {
            let Grid { blocks, threads } = transform(
                walk.rows,
                walk.slots,
                Traffic { read: 4, written: 16, looks_ahead: false },
                policy,
            );
            let rows = blocks[1] as usize * blocks[2] as usize * threads[1] as usize;
            assert!((walk.rows..1 << 32).contains(&rows), "{walk:?}");
            assert!(
                (1..1 << 31).contains(&blocks[0]) && blocks[1].max(blocks[2]) < 1 << 16,
                "{walk:?}"
            );
        }
    }

    #[test]
    fn a_reduction_fits_the_scratch_memory_and_fills_the_gpu() {
        for (walk, layers) in walks().flat_map(|walk| [(walk, 1), (walk, 5), (walk, 512)]) {
            let Grid { blocks, threads } = reduction(&walk, layers, 528);
            let total = blocks.iter().product::<u32>();
            assert_eq!((threads[0] * threads[1], blocks[0] as usize), (BLOCK_THREADS, layers));
            assert!((1..=528).contains(&total), "{walk:?}");
            assert!(walk.rows * walk.slots < 1 << 22 || total > 400, "{walk:?}: {blocks:?}");
        }
    }
}
