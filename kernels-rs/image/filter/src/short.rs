//! Short separable filters on bytes, with nothing stored between their passes.
//!
//! A thread goes down a column that is one word wide. Across, each of its four sums is the dot product of
//! the words around it with words of weights, which have zeros for the other channels. Down, it has a total
//! for each window that the row is in, or one running total for a tall box. The results have the bits
//! that [`Separable`](crate::separable) gives.

use core::marker::PhantomData;

use bytemuck::Pod;
use gpu_kernels::engine::access::form::Form;
use gpu_kernels::engine::access::lanes::{each, each_in_rows, in_register, next_round};
use gpu_kernels::engine::access::outlet::Outlet;
use gpu_kernels::engine::access::sheet::{Room, Sheet};
use gpu_kernels::engine::access::tile::{Tile, unflatten};
use gpu_kernels::engine::access::words::{dot_bytes, dot_signed_bytes, floors, nearest};
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::{GatherJob, Images};
use gpu_kernels::engine::run::tiled::{Tiled, Tiling};
use gpu_kernels::{Depth, Element};

use crate::arithmetic::are_alike;
use crate::filter::{Finish, MAX_CHANNELS, Window};
use crate::run::OpenWindows;

/// The threads of a tile.
pub const THREADS: u32 = 128;
/// The most rows of a window, and the most words that four windows beside each other reach.
pub const LONGEST: usize = 15;

/// The parameters of [`Short`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ShortFilter {
    /// For each word in turn, its weights in each of the four sums.
    across: [[u32; 4]; LONGEST],
    /// The last row's weight comes first.
    down: [f32; LONGEST],
    window: Window,
    finish: Finish,
    channels: u32,
    /// For each of the four sums, a bit for each word that has any of its taps.
    reached: [u16; 4],
    /// Whether the finish changes a sum before it rounds.
    is_scaled: bool,
    /// Whether every row counts once. A window is then the one above, with one row more and one less.
    is_box: bool,
}

impl ShortFilter {
    /// There is none unless the weights `across` are bytes, or 256ths that are. Those are signed for `i16`.
    pub fn new(
        [across, down]: [&[f32]; 2],
        window: Window,
        finish: Finish,
        channels: u32,
    ) -> Option<Self> {
        if [across.len(), down.len()] != window.size.map(|side| side as usize)
            || channels > MAX_CHANNELS
        {
            return None;
        }
        let range = if finish.depth == Depth::I16 { -128.0..=127.0 } else { 0.0..=255.0 };
        let is_byte = |weight: f32| range.contains(&weight) && weight == weight as i32 as f32;
        let unit =
            [1.0, 256.0].into_iter().find(|unit| across.iter().all(|it| is_byte(it * unit)))?;
        let is_scaled = (finish.scale, finish.delta) != (1.0, 0.0);
        let (no_weights, reached) = ([[0; _]; _], [0; _]);
        let mut filter = Self {
            across: no_weights,
            down: [0.0; _],
            window,
            finish,
            channels,
            reached,
            is_scaled,
            is_box: unit == 1.0 && down.iter().all(|&weight| weight == 1.0),
        };
        for (tap, weight) in across.iter().enumerate() {
            for sum in 0..4 {
                let byte = filter.first_tap() as usize % 4 + tap * channels as usize + sum;
                filter.across.get_mut(byte / 4)?[sum] |=
                    u32::from((weight * unit) as i32 as u8) << (8 * (byte % 4));
                filter.reached[sum] |= 1 << (byte / 4);
            }
        }
        for (row, &weight) in down.iter().rev().enumerate() {
            // Only a weight that is all but 0 would lose a bit.
            *filter.down.get_mut(row)? = Some(weight / unit).filter(|it| it * unit == weight)?;
        }
        Some(filter)
    }

    /// The bytes from an element to the start of its window.
    #[inline(always)]
    fn first_tap(&self) -> i32 {
        self.window.offset[0].wrapping_mul(self.channels as i32)
    }

    /// Whether its sums are for `depth`, and it needs no more than those rows and words.
    pub(crate) fn fits(&self, depth: Depth, [rows, words]: [u32; 2]) -> bool {
        let [width, height] = self.window.size;
        let bytes = self.first_tap() as u32 % 4 + (width - 1) * self.channels + 4;
        self.finish.depth == depth && height <= rows && bytes <= 4 * words
    }
}

/// An element of the output.
pub trait Outcome: Element {
    /// Four of them.
    type Four: Pod;

    /// `sum` plus the products of the bytes of `word` and of `weights`.
    fn dot(word: u32, weights: u32, sum: u32) -> u32;

    /// Rounds four values.
    fn four(values: [f32; 4], finish: &Finish) -> Self::Four;
}

impl Outcome for u8 {
    type Four = u32;

    #[inline(always)]
    fn dot(word: u32, weights: u32, sum: u32) -> u32 {
        dot_bytes(word, weights, sum)
    }

    #[inline(always)]
    fn four(values: [f32; 4], finish: &Finish) -> u32 {
        if finish.rounds_down { floors(values) } else { nearest(values) }
    }
}

impl Outcome for i16 {
    type Four = u64;

    #[inline(always)]
    fn dot(word: u32, weights: u32, sum: u32) -> u32 {
        dot_signed_bytes(word, weights, sum)
    }

    #[inline(always)]
    fn four(values: [f32; 4], _: &Finish) -> u64 {
        bytemuck::cast(each::<_, 4>(|index| Self::round_from_f32(values[index])))
    }
}

/// Source 0 filtered to `T`, by a window of at most `ROWS` rows that reaches at most `WORDS`.
#[derive(Debug)]
pub struct Short<T, const ROWS: usize, const WORDS: usize>(PhantomData<T>);

impl<T: Outcome, const ROWS: usize, const WORDS: usize> Short<T, ROWS, WORDS> {
    /// Writes `rows` of one column.
    ///
    /// # Safety
    /// `from` must have their windows, and start at the first word of those. No other thread may write them.
    #[inline(always)]
    unsafe fn column(filter: &ShortFilter, from: Sheet<u32, false>, to: Outlet<T>, rows: u32) {
        let across: [[u32; 4]; WORDS] = each_in_rows(|at, sum| match filter.across[at][sum] {
            weights if WORDS <= 5 => in_register(weights, rows),
            weights => weights,
        });
        // `totals` plus the four sums across the first row of `line`, which it leaves behind.
        let add_row = |line: &mut Sheet<u32, false>, totals: [u32; 4]| -> [u32; 4] {
            // SAFETY: the caller vouches for the cells.
            let words: [u32; WORDS] = unsafe { line.read(0) };
            *line = line.below();
            each(|sum| {
                (0..WORDS).fold(totals[sum], |total, at| match filter.reached[sum] >> at & 1 {
                    0 => total,
                    _ => T::dot(words[at], across[at][sum], total),
                })
            })
        };
        let as_floats = |sums: [u32; 4]| each(|sum| sums[sum] as i32 as f32);
        let (mut entering, mut leaving) = (from, from);
        // SAFETY: the caller's promise is the same.
        unsafe {
            if 2 * WORDS < ROWS && filter.is_box {
                let mut totals = [0; 4];
                Self::descend(
                    (filter, to, rows),
                    #[inline(always)]
                    |ends_window| {
                        totals = add_row(&mut entering, totals);
                        let whole = as_floats(totals);
                        if ends_window {
                            let first = add_row(&mut leaving, [0; 4]);
                            totals = each(|sum| totals[sum].wrapping_sub(first[sum]));
                        }
                        whole
                    },
                );
            } else {
                let mut windows = OpenWindows::<ROWS, 4>::EMPTY;
                Self::descend(
                    (filter, to, rows),
                    #[inline(always)]
                    |_| {
                        windows.add_row(as_floats(add_row(&mut entering, [0; 4])), |row| {
                            filter.down[row]
                        })
                    },
                );
            }
        }
    }

    /// Writes `rows` to `to`. `next_row` takes one row of the source, and gives the totals of any window
    /// that ends there. It is told whether one does.
    ///
    /// # Safety
    /// As for [`Outlet::put`].
    #[inline(always)]
    unsafe fn descend(
        (filter, mut to, rows): (&ShortFilter, Outlet<T>, u32),
        mut next_row: impl FnMut(bool) -> [f32; 4],
    ) {
        let mut row = 1;
        while row < filter.window.size[1] {
            next_row(false);
            row = next_round(row);
        }
        row = 0;
        while row < rows {
            let sums = next_row(true);
            let scaled = each(|sum| filter.finish.scaled(sums[sum]));
            // SAFETY: the caller vouches for the elements.
            unsafe {
                to.put(T::four(if filter.is_scaled { scaled } else { sums }, &filter.finish))
            };
            (to, row) = (to.at(0, 1), next_round(row));
        }
    }
}

// SAFETY: the sheet has room for every word that a column reads. Those that were not fetched have no
// weight. Each item has a piece of one column.
unsafe impl<T: Outcome, const ROWS: usize, const WORDS: usize> Tiled for Short<T, ROWS, WORDS> {
    type Params = ShortFilter;
    type Sheets = (Sheet<u8, false>, Sheet<T, false>);
    const SOURCES: &[Item] = &[Item::gathered::<u8>(1)];
    const OUTPUTS: &[Item] = &[Item::gathered::<T>(1)];
    const FETCHES_FIRST: bool = true;

    fn tiling(images: &Images, filter: &ShortFilter) -> Option<Tiling> {
        let (source, rows) = (filter.window.source(images)?, filter.window.size[1]);
        let fits = are_alike(source, images.outputs[0])
            && source.channels == filter.channels
            && filter.fits(T::DEPTH, [ROWS as u32, WORDS as u32]);
        // A small image is done soonest in short columns, and a large one in those that share more rows.
        let fetching = |width, fetched: u32| [width, fetched + 1 - rows.min(fetched)];
        let tile = match ((source.pixels() * u64::from(source.channels)) >> 18, rows) {
            (0, _) => [64, 16],
            (1..8, _) => [128, 16],
            (_, ..=5) => fetching(256, 28),
            _ if WORDS > 9 && Outlet::<T>::is_aligned(images.outputs[0]) => fetching(512, 56),
            _ => fetching(256, 56),
        };
        fits.then_some(Tiling::of(source, tile))
    }

    #[inline(always)]
    fn fix(job: &mut GatherJob, filter: &mut ShortFilter, form: &mut Form) {
        filter.window.fix(job, form);
        filter.finish.fix(form);
        form.fix(&mut filter.channels);
        form.fix_or(&mut filter.is_scaled, true);
        form.fix_or(&mut filter.is_box, false);
        filter.reached.iter_mut().for_each(|words| form.fix_or(words, u16::MAX));
    }

    #[inline(always)]
    fn sheets(
        images: &Images,
        filter: &ShortFilter,
        size: [u32; 2],
        room: &mut Room,
    ) -> Self::Sheets {
        let around = [size[0] + 4 * (WORDS as u32 - 1), size[1] + filter.window.size[1] - 1];
        (room.sheet_to_fetch(around), Outlet::sheet(images.outputs[0], size, room))
    }

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(
        images: &Images,
        filter: &ShortFilter,
        tile: &Tile<WIDE>,
        (sheet, results): Self::Sheets,
    ) {
        let (columns, rows) = (tile.size[0].div_ceil(4), tile.size[1]);
        let pieces = unflatten(THREADS, columns)[1].max(1);
        let in_piece = unflatten(rows + pieces - 1, pieces)[1];
        // The sheet starts at the chunk that has the tile's first tap.
        let words = sheet.cast::<u32>().at(filter.first_tap() as u32 % 16 / 4, 0);
        // SAFETY: these are its operands and sheets.
        unsafe {
            let outlet = Outlet::new(tile, images.outputs[0], results);
            filter.window.fetch(tile, images.sources[0], sheet);
            tile.share(
                [columns, pieces],
                #[inline(always)]
                |x, piece| {
                    let y = piece * in_piece;
                    if y < rows {
                        Self::column(
                            filter,
                            words.at(x, y),
                            outlet.at(4 * x, y),
                            in_piece.min(rows - y),
                        );
                    }
                },
            );
            outlet.close(tile);
        }
    }
}
