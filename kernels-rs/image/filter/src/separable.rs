//! Filters that are one pass across and one down, with a sheet between them.
//!
//! On a GPU a thread takes a run of windows along its line. Across, the threads of a warp have
//! neighbouring rows. Down, they have neighbouring columns, and so write the output side by side.

use core::marker::PhantomData;

use bytemuck::Pod;
use gpu_kernels::engine::access::form::Form;
use gpu_kernels::engine::access::lanes::each;
use gpu_kernels::engine::access::sheet::{Room, Sheet};
use gpu_kernels::engine::access::tile::{Tile, unflatten};
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::{GatherJob, Images};
use gpu_kernels::engine::run::tiled::{Tiled, Tiling};

use crate::arithmetic::Arithmetic;
use crate::filter::{Filter, LANES, MAX_WEIGHTS, RUN};
use crate::run::{Line, Rows, SHORTEST_IN_BLOCKS, SHORTEST_SPAN, Totals, slide, spans, with_next};

/// The lanes of a CPU's thread, where it takes a run of windows down.
const RUN_LANES: usize = 16;

/// Source 0 through `A`. The weights across come first, and then those down.
#[derive(Debug)]
pub struct Separable<A>(PhantomData<A>);

/// The sheets of a [`Separable`] filter.
#[derive(Debug)]
pub struct Sheets<T, Kept> {
    source: Sheet<T, true>,
    /// The totals across, for each row of the source.
    between: Sheet<Kept, true>,
    /// The totals of blocks, for long windows across and for long windows down.
    blocks: [Sheet<Kept, true>; 2],
}

/// Whether the pass across would only copy, and the pass down has code to read the source instead.
#[inline(always)]
fn is_only_down<A: Arithmetic>(filter: &Filter) -> bool {
    let is_plain = A::ANY_WEIGHT.is_some() || A::KEEPS_ELEMENTS && filter.weights[0] == 1.0;
    filter.window.size[0] == 1 && is_plain
}

/// The elements from one tap across to the next.
#[inline(always)]
fn step(images: &Images, filter: &Filter) -> u32 {
    if filter.window.size[0] > 1 { images.sources[0].channels } else { 1 }
}

/// The blocks that windows of `taps` need, for that many runs.
#[inline(always)]
fn blocks_of<A: Arithmetic>(taps: u32, runs: u32) -> u32 {
    let has_blocks = A::ANY_WEIGHT.is_some() && taps >= SHORTEST_IN_BLOCKS;
    if has_blocks { runs + taps / RUN as u32 - 1 } else { 0 }
}

// SAFETY: a tile is whole runs, or whole lanes, both ways, and its sheets have what they reach. Each
// phase reads what earlier ones wrote, and each of its items writes cells of its own.
unsafe impl<A: Arithmetic> Tiled for Separable<A> {
    type Params = Filter;
    type Sheets = Sheets<A::Element, A::Kept>;
    const SOURCES: &[Item] = A::SOURCES;
    const OUTPUTS: &[Item] = A::OUTPUTS;
    const FETCHES_FIRST: bool = true;

    fn tiling(images: &Images, filter: &Filter) -> Option<Tiling> {
        let (source, [across, down]) = (filter.window.source(images)?, filter.window.size);
        let has_weights = A::ANY_WEIGHT.is_some()
            || (across + down) as usize * size_of::<A::Weight>() <= size_of::<[f32; MAX_WEIGHTS]>();
        let room = |size| Room::needed_by(|room| Self::sheets(images, filter, size, room));
        let tile = filter.window.best_tile(source, room)?;
        (has_weights && across.max(down) <= A::MOST_TAPS && A::can_put(images, filter))
            .then_some(Tiling::of(source, tile))
    }

    #[inline(always)]
    fn fix(job: &mut GatherJob, filter: &mut Filter, form: &mut Form) {
        filter.window.fix(job, form);
        filter.finish.fix(form);
        form.fix_presence(&mut job.images.outputs[1]);
    }

    #[inline(always)]
    fn sheets(images: &Images, filter: &Filter, size: [u32; 2], room: &mut Room) -> Self::Sheets {
        let ([across, down], step, run) = (filter.window.size, step(images, filter), RUN as u32);
        let [fetched, rows] = filter.window.around(size, step);
        let runs = unflatten(size[0] / run, step)[1];
        Sheets {
            source: room.sheet_to_fetch([fetched, rows]),
            between: room.sheet([size[0], if is_only_down::<A>(filter) { 0 } else { rows }]),
            blocks: match (blocks_of::<A>(across, runs), blocks_of::<A>(down, size[1] / run)) {
                (0, down) => [room.sheet([0; 2]), room.sheet([size[0], down])],
                (across, down) => [room.sheet([across * step, rows]), room.sheet([size[0], down])],
            },
        }
    }

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(
        images: &Images,
        filter: &Filter,
        tile: &Tile<WIDE>,
        Sheets { source, between, blocks }: Self::Sheets,
    ) {
        let passes = Passes::<A, WIDE> { images, filter, tile, arithmetic: PhantomData };
        // SAFETY: these are its source and sheets, and every branch is the same for all threads.
        unsafe {
            let source = filter.window.fetch(tile, images.sources[0], source);
            let between = match is_only_down::<A>(filter) {
                true if A::KEEPS_ELEMENTS => source.cast(),
                true => return passes.down(source, A::of, blocks[1]),
                false => {
                    match WIDE && !passes.is_long(0) {
                        true => passes.across_in_lanes(source, between),
                        false => passes.across_in_runs(source, between, blocks[0]),
                    }
                    tile.sync();
                    between
                }
            };
            passes.down(between, A::recall, blocks[1]);
        }
    }
}

/// The passes over one tile. Each is unsafe as [`Tiled::write`] is, and takes the sheets that have its name.
struct Passes<'a, A, const WIDE: bool> {
    images: &'a Images,
    filter: &'a Filter,
    tile: &'a Tile<WIDE>,
    arithmetic: PhantomData<A>,
}

impl<A: Arithmetic, const WIDE: bool> Passes<'_, A, WIDE> {
    /// Whether the windows along `axis` share their totals.
    #[inline(always)]
    fn is_long(&self, axis: usize) -> bool {
        A::ANY_WEIGHT.is_some() && self.filter.window.size[axis] >= SHORTEST_SPAN
    }

    /// The totals of `R` windows along `axis`. A wide tile has runs only where windows are long.
    #[inline(always)]
    unsafe fn run<const R: usize, const N: usize>(
        &self,
        axis: usize,
        values: impl Line<A::Value, N>,
        blocks: Sheet<A::Kept, true>,
    ) -> Totals<A, R, N> {
        let (size, taps) = (self.filter.window.size, self.filter.window.size[axis]);
        let nothing = [[A::NOTHING; N]; R];
        match A::ANY_WEIGHT {
            Some(weight) if R == RUN && (WIDE || taps >= SHORTEST_SPAN) => {
                // SAFETY: the sheet has the blocks of these windows, if they need any.
                let totals =
                    spans::<A, N>(values, unsafe { Rows::of(blocks, A::recall) }, taps, weight);
                each(|window| totals[window])
            }
            Some(weight) => {
                slide::<A, R, N>(nothing, values, (taps, SHORTEST_SPAN - 1), |_, _| Some(weight))
            }
            None => slide::<A, R, N>(nothing, values, (taps, A::MOST_TAPS), |first, further| {
                // SAFETY: the tiling has counted the weights.
                Some(unsafe { self.filter.weight(axis as u32 * size[0] + first, further) })
            }),
        }
    }

    #[inline(always)]
    unsafe fn across_in_runs(
        &self,
        source: Sheet<A::Element, true>,
        between: Sheet<A::Kept, true>,
        blocks: Sheet<A::Kept, true>,
    ) {
        let (tile, window, run) = (self.tile, &self.filter.window, RUN as u32);
        let (step, rows) = (step(self.images, self.filter), window.around(tile.size, 1)[1]);
        let runs = unflatten(tile.size[0] + run * step - 1, run * step)[1];
        // Each run, and each block, is one channel of its pixels.
        let start = |index: u32| match unflatten(index, step) {
            [channel, pixels] => pixels * run * step + channel,
        };
        // SAFETY: the caller's promise is the same.
        unsafe {
            let values =
                |index: u32, y: u32| Rows::of(source.at(start(index), y).turned(step), A::of);
            if let (Some(weight), count @ 1..) =
                (A::ANY_WEIGHT, blocks_of::<A>(window.size[0], runs))
            {
                tile.share(
                    [rows, count * step],
                    #[inline(always)]
                    |y, index| {
                        let [total] =
                            with_next::<A, RUN, 1>([A::NOTHING], &mut values(index, y), weight);
                        blocks.at(index, y).write(0, [A::keep(total)]);
                    },
                );
                tile.sync();
            }
            tile.share(
                [rows, runs * step],
                #[inline(always)]
                |y, index| {
                    let totals =
                        self.run::<RUN, 1>(0, values(index, y), blocks.at(index, y).turned(step));
                    let mut to = between.at(start(index), y).turned(step);
                    for window in 0..RUN {
                        to.write(0, [A::keep(totals[window][0])]);
                        to = to.below();
                    }
                },
            );
        }
    }

    #[inline(always)]
    unsafe fn across_in_lanes(
        &self,
        source: Sheet<A::Element, true>,
        between: Sheet<A::Kept, true>,
    ) {
        let (tile, step) = (self.tile, step(self.images, self.filter));
        let rows = self.filter.window.around(tile.size, 1)[1];
        tile.share(
            [tile.size[0].div_ceil(LANES as u32), rows],
            #[inline(always)]
            |index, y| {
                let x = index * LANES as u32;
                // SAFETY: the caller's promise is the same, and one window at a time needs no blocks.
                unsafe {
                    let [totals] = self.run::<1, LANES>(
                        0,
                        Rows::of(source.at(x, y).turned(step), A::of),
                        between,
                    );
                    between.at(x, y).write::<LANES>(0, each(|lane| A::keep(totals[lane])));
                }
            },
        );
    }

    /// `value` reads a cell of `from`, which is the sheet between the passes, or else the source.
    #[inline(always)]
    unsafe fn down<Cell: Pod>(
        &self,
        from: Sheet<Cell, true>,
        value: impl Fn(Cell) -> A::Value + Copy,
        blocks: Sheet<A::Kept, true>,
    ) {
        // SAFETY: the caller's promise is the same.
        unsafe {
            match (WIDE, self.is_long(1)) {
                (true, false) => self.down_in::<_, 1, LANES>(from, value, blocks),
                (true, true) => self.down_in::<_, RUN, RUN_LANES>(from, value, blocks),
                (false, _) => self.down_in::<_, RUN, 1>(from, value, blocks),
            }
        }
    }

    /// The same in items of `R` rows and `N` columns.
    #[inline(always)]
    unsafe fn down_in<Cell: Pod, const R: usize, const N: usize>(
        &self,
        from: Sheet<Cell, true>,
        value: impl Fn(Cell) -> A::Value + Copy,
        blocks: Sheet<A::Kept, true>,
    ) {
        let (tile, taps) = (self.tile, self.filter.window.size[1]);
        let (columns, runs) = (tile.size[0].div_ceil(N as u32), tile.size[1].div_ceil(R as u32));
        // SAFETY: the caller's promise is the same.
        unsafe {
            let values = |x: u32, index: u32| Rows::of(from.at(x, index * R as u32), value);
            if let (Some(weight), count @ 1.., RUN) = (A::ANY_WEIGHT, blocks_of::<A>(taps, runs), R)
            {
                tile.share(
                    [columns, count],
                    #[inline(always)]
                    |column, index| {
                        let x = column * N as u32;
                        let totals =
                            with_next::<A, RUN, N>([A::NOTHING; N], &mut values(x, index), weight);
                        blocks.at(x, index).write::<N>(0, each(|lane| A::keep(totals[lane])));
                    },
                );
                tile.sync();
            }
            tile.share(
                [columns, runs],
                #[inline(always)]
                |column, index| {
                    let x = column * N as u32;
                    let totals = self.run::<R, N>(1, values(x, index), blocks.at(x, index));
                    A::put((tile, self.images, self.filter), [x, index * R as u32], totals);
                },
            );
        }
    }
}
