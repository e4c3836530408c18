//! Halving and doubling an image through the weights 1 4 6 4 1.

use core::marker::PhantomData;

use gpu_kernels::engine::access::border::{Edge, Outside};
use gpu_kernels::engine::access::lanes::each;
use gpu_kernels::engine::access::sheet::{Room, Sheet};
use gpu_kernels::engine::access::tile::{Tile, unflatten};
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::Images;
use gpu_kernels::engine::run::tiled::{Tiled, Tiling};
use gpu_kernels::math::{floor, mul_add, to_f32};
use gpu_kernels::{Depth, Element};

use crate::filter::MAX_CHANNELS;

/// The rows that a thread makes in its column.
const ROWS: usize = 8;

/// The next level of source 0: twice its size if `UP`, and otherwise half.
#[derive(Debug)]
pub struct Pyramid<T, const UP: bool>(PhantomData<T>);

impl<T: Element, const UP: bool> Pyramid<T, UP> {
    /// The first pixel of the source that is fetched for `place` of the output. Doubling starts one
    /// early, as an output that is longer than twice the source ends by repeating itself.
    #[inline(always)]
    fn first(place: u32) -> i32 {
        if UP { place as i32 / 2 - 2 } else { 2 * place as i32 - 2 }
    }

    /// How many are fetched for `length` of the output.
    #[inline(always)]
    fn fetched(length: u32) -> u32 {
        if UP { length.div_ceil(2) + 3 } else { 2 * length + 3 }
    }

    /// Halves round up on bytes, as in OpenCV.
    #[inline(always)]
    fn element(sum: f32) -> T {
        let mean = sum * if UP { 1.0 / 64.0 } else { 1.0 / 256.0 };
        T::round_from_f32(if T::DEPTH == Depth::U8 { floor(mean + 0.5) } else { mean })
    }
}

#[inline(always)]
fn halved(tap: impl Fn(usize) -> f32) -> f32 {
    mul_add(tap(2), 6.0, mul_add(tap(1) + tap(3), 4.0, tap(0) + tap(4)))
}

/// The value at a pixel of the source, or half way to the next if `is_odd`.
#[inline(always)]
fn doubled([before, here, after]: [f32; 3], is_odd: bool) -> f32 {
    if is_odd { 4.0 * (here + after) } else { mul_add(here, 6.0, before + after) }
}

// SAFETY: a tile is whole pixels, from an even one on, and whole items. The sheet has all their taps.
unsafe impl<T: Element, const UP: bool> Tiled for Pyramid<T, UP> {
    type Params = Outside;
    type Sheets = Sheet<T, false>;
    const SOURCES: &[Item] = &[Item::gathered::<T>(1)];
    const OUTPUTS: &[Item] = Self::SOURCES;

    fn tiling(images: &Images, _: &Outside) -> Option<Tiling> {
        let (source, output) = (images.sources[0], images.outputs[0]);
        let longest = |side: u32| if UP { 2 * side + 1 } else { side / 2 + 1 };
        let fits = |axis: usize| {
            (1..=1 << 24).contains(&source.size()[axis])
                && output.size()[axis] <= longest(source.size()[axis])
        };
        let tile = [if source.channels == 3 { 96 } else { 64 }, if UP { 64 } else { 16 }];
        (fits(0)
            && fits(1)
            && source.channels == output.channels
            && source.channels <= MAX_CHANNELS)
            .then_some(Tiling::of(output, tile))
    }

    #[inline(always)]
    fn sheets(
        images: &Images,
        _: &Outside,
        [width, rows]: [u32; 2],
        room: &mut Room,
    ) -> Self::Sheets {
        let channels = images.sources[0].channels;
        room.sheet_to_fetch([
            Self::fetched(unflatten(width, channels)[1]) * channels,
            Self::fetched(rows),
        ])
    }

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(
        images: &Images,
        outside: &Outside,
        tile: &Tile<WIDE>,
        sheet: Self::Sheets,
    ) {
        let (source, output) = (images.sources[0], images.outputs[0]);
        let (channels, [left, top]) = (source.channels, tile.corner);
        let (left, pixels) = (left / channels, unflatten(tile.size[0], channels)[1]);
        let corner = [Self::first(left) * channels as i32, Self::first(top)];
        let size = [Self::fetched(pixels) * channels, Self::fetched(tile.size[1])];
        // OpenCV mirrors the doubled image, which past the far ends repeats the source's last pixel.
        let last = |length: u32| length as i32 - i32::from(outside.edge == Edge::Reflect101);
        // SAFETY: the caller's promise is the same, and each item writes its own elements.
        unsafe {
            let fetched = tile.fetch((source, outside, 0), corner, size, sheet);
            tile.sync();
            tile.share(
                [tile.size[0], tile.size[1].div_ceil(ROWS as u32)],
                #[inline(always)]
                |column, run| {
                    let ([channel, x], y) = (unflatten(column, channels), run * ROWS as u32);
                    let at = |x: i32, y: i32| {
                        let x = (x - Self::first(left)) as u32 * channels + channel;
                        to_f32(fetched.at(x, 0).read::<1>((y - Self::first(top)) as u32)[0])
                    };
                    let (x, first_row) = (left + x, Self::first(top + y));
                    let sums: [f32; ROWS] = if UP {
                        let x = x.min(2 * source.width - 1) as i32;
                        let rows: [f32; ROWS / 2 + 3] = each(
                            #[inline(always)]
                            |row| {
                                let y = (first_row + row as i32).min(last(source.height));
                                let tap = |tap: usize| {
                                    at((x / 2 + tap as i32 - 1).min(last(source.width)), y)
                                };
                                doubled(each(tap), x % 2 == 1)
                            },
                        );
                        let value =
                            |row: usize| doubled(each(|tap| rows[row / 2 + tap]), row % 2 == 1);
                        each(|row| {
                            if top + y + row as u32 == 2 * source.height {
                                value(row)
                            } else {
                                value(row + 2)
                            }
                        })
                    } else {
                        let rows: [f32; 2 * ROWS + 3] = each(
                            #[inline(always)]
                            |row| {
                                halved(|tap| {
                                    at(Self::first(x) + tap as i32, first_row + row as i32)
                                })
                            },
                        );
                        each(|row| halved(|tap| rows[2 * row + tap]))
                    };
                    tile.put::<T, ROWS, 1>(
                        output,
                        [column, y],
                        each(|row| [Self::element(sums[row])]),
                    );
                },
            );
        }
    }
}
