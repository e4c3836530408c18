//! Integral images, in three launches that read the source twice and write the result once.
//!
//! The rows are cut into *bands*. The first launch sums each column of each band, and the second adds those
//! up downwards. In the third, each band then knows what lies above it, and sums along its own rows.
//!
//! A launch has one or two *layers*: the elements, their squares, or both.

use core::marker::PhantomData;
use core::ops::Range;

use bytemuck::Pod;
use gpu_kernels::engine::access::cells::Cells;
use gpu_kernels::engine::access::form::Form;
use gpu_kernels::engine::access::image::Image;
use gpu_kernels::engine::access::lanes::{each, next_round};
use gpu_kernels::engine::access::sheet::{Room, Sheet};
use gpu_kernels::engine::access::tile::{Tile, unflatten};
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::{GatherJob, Images};
use gpu_kernels::engine::run::tiled::{Tiled, Tiling};
use gpu_kernels::math::widen;
use gpu_kernels::{Depth, Element};

use crate::MAX_CHANNELS;

/// The rows of a band.
pub const BAND: usize = 8;
/// The pixels that a thread sums along a row, and how many such runs a row of a sheet has.
const RUN: usize = 16;
const RUNS: u32 = 32;

/// What sums are kept in. Integers wrap around, which leaves the differences between sums right.
pub trait Total: Pod {
    /// The total of one element, or of its square.
    fn of<T: Element>(element: T, is_squared: bool) -> Self;
    /// The total of both.
    fn plus(self, other: Self) -> Self;
    /// The nearest number.
    fn number(self) -> f64;
}

macro_rules! totals {
    ($($type:ty: |$element:ident| $widened:expr, $add:path, $multiply:path;)*) => {$(
        impl Total for $type {
            #[inline(always)]
            fn of<T: Element>($element: T, is_squared: bool) -> Self {
                if is_squared { $multiply($widened, $widened) } else { $widened }
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $add(self, other)
            }

            #[inline(always)]
            fn number(self) -> f64 {
                self as f64
            }
        }
    )*};
}

totals! {
    i32: |element| widen::<T, i32>(element), i32::wrapping_add, i32::wrapping_mul;
    i64: |element| i64::from(widen::<T, i32>(element)), i64::wrapping_add, i64::wrapping_mul;
    f64: |element| element.as_f64(), core::ops::Add::add, core::ops::Mul::mul;
}

/// The parameters of the first and the last launch.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Layers {
    /// Whether there are two. The second is below the first in the result, and beside it in the bands.
    pub are_two: bool,
    /// Whether the last has the squares.
    pub has_squares: bool,
    /// Whether the result has the totals' own bits.
    pub is_raw: bool,
    /// Its depth, which otherwise has the nearest numbers.
    pub depth: Depth,
}

impl Layers {
    /// How many there are.
    #[inline(always)]
    pub fn count(&self) -> u32 {
        1 + u32::from(self.are_two)
    }

    #[inline(always)]
    fn is_squared(&self, layer: u32) -> bool {
        self.has_squares && layer + 1 == self.count()
    }
}

/// The sums down column `x` of the band that starts at `top`, from `above` on.
#[inline(always)]
fn down_band<T: Element, A: Total>(
    source: Cells<T>,
    [x, top]: [u32; 2],
    mut above: A,
    is_squared: bool,
) -> [A; BAND] {
    let elements: [T; BAND] = each(|row| source.get(x, top + row as u32));
    each(|row| {
        above = above.plus(A::of(elements[row], is_squared));
        above
    })
}

/// The sum of each column of each band. That of the last band means nothing.
#[derive(Debug)]
pub struct SumBands<T, A>(PhantomData<(T, A)>);

// SAFETY: it has an item for each element of the output.
unsafe impl<T: Element, A: Total> Tiled for SumBands<T, A> {
    type Params = Layers;
    type Sheets = ();
    const SOURCES: &[Item] = &[Item::gathered::<T>(1)];
    const OUTPUTS: &[Item] = &[Item::bits::<A>(1)];

    fn tiling(images: &Images, _: &Layers) -> Option<Tiling> {
        images.sources[0].exists().then_some(Tiling::of(images.outputs[0], [128, 4]))
    }

    fn sheets(_: &Images, _: &Layers, _: [u32; 2], _: &mut Room) {}

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(images: &Images, layers: &Layers, tile: &Tile<WIDE>, (): ()) {
        // SAFETY: these are its operands.
        let (source, bands) =
            unsafe { (Cells::<T>::new(images.sources[0]), Cells::new(images.outputs[0])) };
        tile.share(
            tile.size,
            #[inline(always)]
            |x, y| {
                let (x, band, width) = (tile.corner[0] + x, tile.corner[1] + y, source.size()[0]);
                let layer = u32::from(x >= width);
                let sums = down_band(
                    source,
                    [x - layer * width, band.wrapping_mul(BAND as u32)],
                    A::zeroed(),
                    layers.is_squared(layer),
                );
                // SAFETY: the element is this item's.
                unsafe { bands.set(x, band, sums[BAND - 1]) }
            },
        );
    }
}

/// The sum of all that is above each element.
#[derive(Debug)]
pub struct SumAbove<A>(PhantomData<A>);

/// The columns of a tile of [`SumAbove`], and the pieces that it cuts each into.
const PIECES: [u32; 2] = [16, 32];

// SAFETY: an item has one piece of a column, and one cell of the sheet.
unsafe impl<A: Total> Tiled for SumAbove<A> {
    type Params = ();
    type Sheets = Sheet<A, false>;
    const SOURCES: &[Item] = &[Item::bits::<A>(1)];
    const OUTPUTS: &[Item] = Self::SOURCES;

    fn tiling(images: &Images, (): &()) -> Option<Tiling> {
        let size = images.outputs[0].size();
        (images.sources[0].size() == size).then_some(Tiling::fixed([size[0], 1], [PIECES[0], 1]))
    }

    #[inline(always)]
    fn sheets(_: &Images, (): &(), _: [u32; 2], room: &mut Room) -> Self::Sheets {
        room.sheet(PIECES)
    }

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(
        images: &Images,
        (): &(),
        tile: &Tile<WIDE>,
        pieces: Self::Sheets,
    ) {
        let (left, items) = (tile.corner[0], [tile.size[0], PIECES[1]]);
        // SAFETY: these are its operands and its sheet.
        unsafe {
            let (from, to) = (Cells::<A>::new(images.sources[0]), Cells::new(images.outputs[0]));
            tile.share(
                items,
                #[inline(always)]
                |x, piece| {
                    pieces.set(
                        x,
                        piece,
                        down_piece(from, [left + x, piece], A::zeroed(), |_, _| {}),
                    )
                },
            );
            tile.sync();
            tile.share(
                items,
                #[inline(always)]
                |x, piece| {
                    let above = (0..piece)
                        .fold(A::zeroed(), |sum, earlier| sum.plus(pieces.get(x, earlier)));
                    down_piece(from, [left + x, piece], above, |y, sum| to.set(left + x, y, sum));
                },
            );
        }
    }
}

/// `sum` plus one piece of column `x`. `take` gets each row with the sum above it.
#[inline(always)]
fn down_piece<A: Total>(
    from: Cells<A>,
    [x, piece]: [u32; 2],
    mut sum: A,
    take: impl Fn(u32, A),
) -> A {
    const TOGETHER: usize = 5;
    let (height, rows) = (from.size()[1], from.size()[1].div_ceil(PIECES[1]));
    let (mut y, end) = (piece * rows, height.min((piece + 1) * rows));
    while y < end {
        let values: [A; TOGETHER] = each(|row| from.get(x, y + row as u32));
        for row in 0..TOGETHER {
            if y + (row as u32) < end {
                take(y + row as u32, sum);
                sum = sum.plus(values[row]);
            }
        }
        y = next_round(y) + (TOGETHER as u32 - 1);
    }
    sum
}

/// The integral of source 0, given what is above each of its bands.
#[derive(Debug)]
pub struct Integral<T, A>(PhantomData<(T, A)>);

/// The sheets of [`Integral`], for a stretch of a band.
#[derive(Debug)]
pub struct Stretch<A> {
    /// The sums down to each element, and then along its run.
    sums: Sheet<A, true>,
    /// The total of each run, and then what is before it.
    runs: Sheet<A, true>,
    /// What is before the stretch, for each channel.
    carried: Sheet<A, true>,
}

// SAFETY: a tile is one band of one layer, and writes the rows that end in it. The first band also writes
// the row above. In each phase, an item has a column, a run, or a channel of a row.
unsafe impl<T: Element, A: Total> Tiled for Integral<T, A> {
    type Params = Layers;
    type Sheets = Stretch<A>;
    const SOURCES: &[Item] = &[Item::gathered::<T>(1), Item::bits::<A>(1)];
    const OUTPUTS: &[Item] = &[Item::moved::<u8>(1)];

    fn tiling(images: &Images, layers: &Layers) -> Option<Tiling> {
        let ([source, above, ..], output) =
            (images.sources, images.outputs[0].in_depth(layers.depth)?);
        let fits = above.exists()
            && (1..=MAX_CHANNELS).contains(&source.channels)
            && (output.width, output.channels) == (source.width + 1, source.channels)
            && u64::from(output.height) == u64::from(source.height + 1) * u64::from(layers.count())
            && (!layers.is_raw || layers.depth.bytes() == size_of::<A>());
        fits.then_some(Tiling::fixed([layers.count(), source.height], [1, BAND as u32]))
    }

    #[inline(always)]
    fn fix(job: &mut GatherJob, layers: &mut Layers, form: &mut Form) {
        form.fix(&mut job.images.sources[0].channels);
        form.fix(&mut layers.has_squares);
        form.fix(&mut layers.is_raw);
        form.fix(&mut layers.depth);
    }

    #[inline(always)]
    fn sheets(_: &Images, _: &Layers, _: [u32; 2], room: &mut Room) -> Self::Sheets {
        let [sums, runs, carried] = [RUNS * RUN as u32, RUNS, MAX_CHANNELS];
        Stretch {
            sums: room.sheet([sums, BAND as u32]),
            runs: room.sheet([runs, BAND as u32]),
            carried: room.sheet([carried, BAND as u32]),
        }
    }

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(
        images: &Images,
        layers: &Layers,
        tile: &Tile<WIDE>,
        sheets: Self::Sheets,
    ) {
        let (Stretch { sums, runs, carried }, [layer, top], rows) =
            (sheets, tile.corner, tile.size[1]);
        let (channels, width) = (images.sources[0].channels, images.sources[0].items::<1>());
        let (in_row, first_row) =
            (RUNS / channels.next_power_of_two(), layer * (images.sources[0].height + 1) + top);
        // SAFETY: these are its operands and sheets, and all threads go round as often.
        unsafe {
            let (source, above) =
                (Cells::<T>::new(images.sources[0]), Cells::<A>::new(images.sources[1]));
            tile.share([channels, BAND as u32], |channel, y| carried.set(channel, y, A::zeroed()));
            // The result's first pixel is treated as one more, which is 0.
            let (mut left, stretch) = (0, in_row * channels * RUN as u32);
            while left < width + channels {
                // An item has a column in each half of the stretch, so that their reads overlap.
                tile.share(
                    [stretch / 2, 1],
                    #[inline(always)]
                    |first, _| {
                        let cells = [first, first + stretch / 2];
                        let columns: [_; 2] = each(
                            #[inline(always)]
                            |half| {
                                let x = (left + cells[half]).wrapping_sub(channels);
                                let start =
                                    above.get(x.wrapping_add(layer * width), top / BAND as u32);
                                let column =
                                    down_band(source, [x, top], start, layers.is_squared(layer));
                                each::<_, BAND>(|y| if x < width { column[y] } else { A::zeroed() })
                            },
                        );
                        for half in 0..2 {
                            (0..BAND)
                                .for_each(|y| sums.set(cells[half], y as u32, columns[half][y]));
                        }
                    },
                );
                tile.sync();
                tile.share(
                    [BAND as u32, in_row * channels],
                    #[inline(always)]
                    |y, run| {
                        let [channel, pixels] = unflatten(run, channels);
                        let line =
                            sums.at(pixels * RUN as u32 * channels + channel, y).turned(channels);
                        runs.set(run, y, sum_along::<A, RUN>(line, A::zeroed(), true));
                    },
                );
                tile.sync();
                tile.share(
                    [BAND as u32, channels],
                    #[inline(always)]
                    |y, channel| {
                        let (mut sum, mut first) = (carried.get(channel, y), 0);
                        while first < in_row {
                            sum = sum_along::<A, 8>(
                                runs.at(first * channels + channel, y).turned(channels),
                                sum,
                                false,
                            );
                            first += 8;
                        }
                        carried.set(channel, y, sum);
                    },
                );
                tile.sync();
                tile.share(
                    [stretch.min(width + channels - left), 1],
                    #[inline(always)]
                    |cell, _| {
                        let [channel, pixel] = unflatten(cell, channels);
                        let run = pixel / RUN as u32 * channels + channel;
                        let value = |y: u32| runs.get(run, y).plus(sums.get(cell, y));
                        put_column(
                            (images.outputs[0], layers),
                            [left + cell, first_row],
                            u32::from(top > 0)..rows + 1,
                            value,
                        );
                    },
                );
                tile.sync();
                left = next_round(left) + (stretch - 1);
            }
        }
    }
}

/// Replaces the first cell in each of `N` rows by `sum` plus those before it, and itself if `is_inclusive`.
/// It gives the sum with all of them.
///
/// # Safety
/// The sheet must have them, and no other thread use them in this phase.
#[inline(always)]
unsafe fn sum_along<A: Total, const N: usize>(
    line: Sheet<A, true>,
    mut sum: A,
    is_inclusive: bool,
) -> A {
    // SAFETY: the caller's promise is the same.
    unsafe {
        let values: [A; N] = each(|index| line.get(0, index as u32));
        for index in 0..N {
            line.set(0, index as u32, if is_inclusive { sum.plus(values[index]) } else { sum });
            sum = sum.plus(values[index]);
        }
    }
    sum
}

/// Writes `rows` of a band's column, counting from the row `y` above the band. That one is 0, and `value`
/// gives the band's own.
///
/// # Safety
/// `output` must suit the layers, and no other thread write these elements.
#[inline(always)]
unsafe fn put_column<A: Total>(
    (output, layers): (Image, &Layers),
    [x, y]: [u32; 2],
    rows: Range<u32>,
    value: impl Fn(u32) -> A,
) {
    let value = |row: u32| if row == 0 { A::zeroed() } else { value(row - 1) };
    // SAFETY: the caller's promise is the same.
    unsafe {
        if layers.is_raw {
            let cells =
                Cells::new(Image { channels: output.channels / size_of::<A>() as u32, ..output });
            let values: [A; BAND + 1] = each(|row| value(row as u32));
            for row in 0..BAND + 1 {
                if rows.contains(&(row as u32)) {
                    cells.set(x, y + row as u32, values[row]);
                }
            }
            return;
        }
        let mut row = rows.start;
        while row < rows.end {
            output.set_number(layers.depth, [x, y + row], value(row).number());
            row = next_round(row);
        }
    }
}
