//! Laying a grid of GPU threads over a walk.

use gpu_kernels::engine::access::patch::BLOCK_WARPS;
use gpu_kernels::engine::run::gather::{Cover, Threads};
use gpu_kernels::engine::run::reduce::{BLOCK_THREADS, MAX_BLOCKS, Reducing};
use gpu_kernels::engine::run::tuning::{Traffic, Tuning};
use gpu_kernels::engine::run::walk::Walk;

use super::policy::Policy;

/// The shape of a hand-written kernel's launch, along x, y and z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub(crate) blocks: [u32; 3],
    pub(crate) threads: [u32; 3],
}

impl Grid {
    /// `blocks` blocks of `threads` threads each.
    pub const fn new(blocks: [u32; 3], threads: [u32; 3]) -> Self {
        Self { blocks, threads }
    }

    /// The first of its last blocks, which let the next launch start. A grid of few has none.
    ///
    /// If all did, they would start at half the rate. And while many still run, the blocks of the next
    /// launch crowd onto whichever multiprocessors are free.
    pub(crate) fn first_releasing(&self) -> u32 {
        const FEWEST: u32 = 512;
        const MOST_RELEASING: u32 = 1024;
        match self.blocks.into_iter().try_fold(1, u32::checked_mul) {
            Some(blocks @ FEWEST..) => blocks - (blocks / 4).min(MOST_RELEASING),
            _ => u32::MAX,
        }
    }
}

const WARP: usize = 32;
const MAX_BLOCKS_X: usize = i32::MAX as usize;
const MAX_BLOCKS_YZ: usize = 65535;

/// The bytes that a thread must move. An H200 starts blocks only fast enough for that many.
const THREAD_TRAFFIC: usize = 32;
/// Packets for a thread that only writes. It never waits, so its set-up is all that can slow it.
const WRITE_ONLY_SHARE: usize = 4;
/// The threads that fill an H200. A thread takes several packets only if this many are left.
const FULL_GPU_THREADS: usize = 1 << 17;

/// The blocks of an uneven reduction. They are more than a wave, so the GPU hands the later ones to
/// whichever multiprocessors have finished. The number is prime, so that in rows which have been joined
/// into one, no block keeps to one column of the image.
const UNEVEN_BLOCKS: usize = 2039;
const _: () = assert!(UNEVEN_BLOCKS <= MAX_BLOCKS as usize);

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

/// Covers `rows` rows of `slots`. Rows go down y, and on into z. A launch's own `share` comes before its tuning's.
pub(crate) fn transform(
    [rows, slots]: [usize; 2],
    traffic: Traffic,
    (tuning, share): (Tuning, Option<usize>),
    policy: Policy,
) -> Grid {
    let share = policy.packets_per_thread.unwrap_or(match tuning.look_ahead {
        _ if traffic.read == 0 => WRITE_ONLY_SHARE,
        Some(most) => (rows * slots / FULL_GPU_THREADS).min(share.unwrap_or(most(traffic))).max(1),
        None => THREAD_TRAFFIC.div_ceil(traffic.read + traffic.written),
    });
    let (threads, size) = (slots.div_ceil(share), tuning.block_threads);
    let [across, down] = match policy.block.filter(|_| !tuning.is_block_fixed) {
        Some([across, down]) if rows == 1 => [across * down, 1],
        Some(block) => block,
        // A wide block on a short row would leave much of the last one idle.
        None if slots < 8 * size || threads < size => block(rows, threads, size, WARP),
        None => [size, 1],
    };
    let block_rows = rows.div_ceil(down);
    let layers = block_rows.div_ceil(MAX_BLOCKS_YZ);
    grid(
        [threads.div_ceil(across).min(MAX_BLOCKS_X), block_rows.div_ceil(layers), layers],
        [across, down],
    )
}

/// The grids for `cover`. Each comes with its first patch down and its first layer. There is only one,
/// unless an axis would be too long.
pub(crate) fn gather(cover: &Cover, threads: Threads) -> impl Iterator<Item = ([u32; 2], Grid)> {
    let (block_items, block) = match threads {
        Threads::InPatches(items) => (WARP as u32 * items, [WARP as u32, BLOCK_WARPS, 1]),
        Threads::InTiles(threads) => (cover.tile_items, [threads, 1, 1]),
    };
    let across = cover.items.div_ceil(block_items);
    let pieces = |count: u32| {
        (0..count)
            .step_by(MAX_BLOCKS_YZ)
            .map(move |first| (first, (count - first).min(MAX_BLOCKS_YZ as u32)))
    };
    let blocks_down = pieces(cover.patches_down().div_ceil(block[1]));
    pieces(cover.layers).flat_map(move |(layer, layers)| {
        blocks_down.clone().map(move |(first, down)| {
            ([first * block[1], layer], Grid::new([across, down, layers], block))
        })
    })
}

/// The most blocks for each of `layers` that have `tiles` of work, on a GPU that holds `resident`.
///
/// Each block pays for a merge, so that is one wave of them. But if the layers divide one badly and
/// have much to do, a few waves waste less.
fn blocks_per_layer(tiles: usize, layers: usize, resident: usize) -> usize {
    const LONG_SHARE: usize = 32;
    let blocks_in = |waves: usize| ((waves * resident).min(MAX_BLOCKS as usize) / layers).max(1);
    let is_well_filled = |&waves: &usize| {
        8 * layers * blocks_in(waves) >= 7 * waves * resident
            && tiles >= LONG_SHARE * blocks_in(waves)
    };
    blocks_in((1..=3).find(is_well_filled).unwrap_or(1))
}

/// The grid that leaves the busiest block the least to do.
pub(crate) fn reduction(walk: &Walk, layers: usize, resident: usize, reducing: Reducing) -> Grid {
    // One warp wide, so that all warps meet the same mix of packets and edges.
    let [across, down] = block(walk.rows, walk.slots, BLOCK_THREADS as usize, WARP);
    let tiles_across = match reducing.looks_ahead || walk.slots <= across {
        true => walk.slots.div_ceil(across),
        // Edge items go to the last threads of a row. With tiles of their own, no warp has to wait
        // for memory once for a packet and again for an edge.
        false => walk.packets.div_ceil(across) + (walk.slots - walk.packets).div_ceil(across),
    };
    let tiles_down = walk.rows.div_ceil(down);
    let tiles = tiles_across * tiles_down;
    let is_spread = reducing.is_uneven && layers == 1 && tiles > 2 * resident;
    if is_spread && tiles_down == 1 {
        return grid([1, tiles.min(UNEVEN_BLOCKS), 1], [across, down]);
    }
    let budget = if is_spread { UNEVEN_BLOCKS } else { blocks_per_layer(tiles, layers, resident) };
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
        let traffic = Traffic { read: 4, written: 16, lanes: 4 };
        let policies = [Policy::default(), Policy::default().block(1, 1).unwrap()];
        for (walk, policy) in walks().flat_map(|walk| policies.map(|policy| (walk, policy))) {
            let Grid { blocks, threads } =
                transform([walk.rows, walk.slots], traffic, (Tuning::PLAIN, None), policy);
            let rows = blocks[1] as usize * blocks[2] as usize * threads[1] as usize;
            assert!((walk.rows..1 << 32).contains(&rows), "{walk:?}");
            assert!(
                (1..1 << 31).contains(&blocks[0]) && blocks[1].max(blocks[2]) < 1 << 16,
                "{walk:?}"
            );
        }
    }

    #[test]
    fn only_the_last_blocks_of_a_large_grid_release_early() {
        let first = |blocks| Grid::new(blocks, [1; 3]).first_releasing();
        assert_eq!([first([20, 20, 2]), first([10_000, 1, 1])], [600, 10_000 - 1024]);
        assert_eq!([first([511, 1, 1]), first([1 << 20, 1 << 15, 1])], [u32::MAX; 2]);
    }

    #[test]
    fn long_layers_that_fill_one_wave_badly_get_more() {
        assert_eq!(blocks_per_layer(256, 256, 396), 3);
        assert_eq!(blocks_per_layer(16, 256, 396), 1);
        assert_eq!(blocks_per_layer(256, 256, 528), 2);
    }

    #[test]
    fn uneven_work_gets_several_waves() {
        let uneven = Reducing { is_uneven: true, ..Reducing::with_results(1) };
        for walk in walks() {
            let total = reduction(&walk, 1, 528, uneven).blocks.iter().product::<u32>();
            assert!(
                total <= MAX_BLOCKS && (walk.rows * walk.slots < 1 << 22 || total > 1500),
                "{walk:?}"
            );
        }
    }

    #[test]
    fn a_reduction_fits_the_scratch_memory_and_fills_the_gpu() {
        for (walk, layers) in walks().flat_map(|walk| [1, 5, 300, 512].map(|layers| (walk, layers)))
        {
            let Grid { blocks, threads } = reduction(&walk, layers, 528, Reducing::with_results(1));
            let total = blocks.iter().product::<u32>();
            assert_eq!((threads[0] * threads[1], blocks[0] as usize), (BLOCK_THREADS, layers));
            let most = if layers == 300 { MAX_BLOCKS } else { 528 };
            assert!((1..=most).contains(&total), "{walk:?}");
            assert!(walk.rows * walk.slots < 1 << 22 || total > 400, "{walk:?}: {blocks:?}");
        }
    }
}
