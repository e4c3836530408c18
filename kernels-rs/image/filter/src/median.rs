//! The median of bytes in a window of any size, by Huang's method.
//!
//! A thread goes down one column with a histogram of its window. Each step takes one row in and one out,
//! and moves the median from where it was.

use gpu_kernels::engine::access::image::Pixels;
use gpu_kernels::engine::access::lanes::next_round;
use gpu_kernels::engine::access::sheet::{Room, Sheet};
use gpu_kernels::engine::access::tile::Tile;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::Images;
use gpu_kernels::engine::run::tiled::{Tiled, Tiling};

use crate::arithmetic::are_alike;
use crate::filter::Window;

/// The elements in a row of a tile. Each has a bank of shared memory for its histogram.
const COLUMNS: u32 = 32;
const BINS: u32 = 256;

/// The median of source 0 in each window.
#[derive(Debug)]
pub struct Median;

// SAFETY: each column of a GPU's tile has its own histogram, and a CPU's take turns with one.
unsafe impl Tiled for Median {
    type Params = Window;
    type Sheets = Sheet<u32, false>;
    const SOURCES: &[Item] = &[Item::gathered::<u8>(1)];
    const OUTPUTS: &[Item] = Self::SOURCES;

    fn tiling(images: &Images, window: &Window) -> Option<Tiling> {
        let (source, [across, down]) = (window.source(images)?, window.size);
        // A column starts with a whole window, so it is several times as long.
        let tile = [COLUMNS, 64.max(2 * down)];
        (are_alike(source, images.outputs[0]) && across.checked_mul(down).is_some())
            .then_some(Tiling::of(source, tile))
    }

    #[inline(always)]
    fn sheets(_: &Images, _: &Window, _: [u32; 2], room: &mut Room) -> Self::Sheets {
        room.sheet([COLUMNS, BINS])
    }

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(
        images: &Images,
        window: &Window,
        tile: &Tile<WIDE>,
        histograms: Self::Sheets,
    ) {
        // SAFETY: it is the source.
        let source = unsafe { Pixels::<u8, 1>::new(images.sources[0]) };
        let ([across, down], [left, top]) = (window.size, window.offset);
        tile.share(
            [tile.size[0], 1],
            #[inline(always)]
            |column, _| {
                let bins = if WIDE { histograms.turned(1) } else { histograms.at(column, 0) };
                let mut counts = Histogram { bins, median: 0, below: 0 };
                let (x, channel) = source.split(tile.corner[0] + column);
                let (left, top) = (x + left, tile.corner[1] as i32 + top);
                let is_inside = left >= 0 && left as u32 + across <= source.size()[0];
                // SAFETY: the bins are this column's, and so are the elements of the output.
                unsafe {
                    let count_row = |counts: &mut Histogram, row: u32, change: u32| {
                        let y = window.outside.edge.fold(top + row as i32, source.size()[1]);
                        let xs = left..left + across as i32;
                        match is_inside && (y as u32) < source.size()[1] {
                            true => {
                                xs.for_each(|x| counts.add(source.read(x, y, channel)[0], change))
                            }
                            false => xs.for_each(|x| {
                                counts.add(window.outside.read(source, [x, y], channel), change)
                            }),
                        }
                    };
                    let (mut bin, mut row) = (0, 0);
                    while bin < BINS {
                        bins.write(bin, [0]);
                        bin = next_round(bin);
                    }
                    while row < tile.size[1] + down - 1 {
                        count_row(&mut counts, row, 1);
                        if let Some(y) = (row + 1).checked_sub(down) {
                            tile.put(
                                images.outputs[0],
                                [column, y],
                                [[counts.find(across * down / 2)]],
                            );
                            count_row(&mut counts, y, u32::MAX);
                        }
                        row = next_round(row);
                    }
                }
            },
        );
    }
}

/// Its methods are unsafe as [`Sheet::write`] is, for all the bins.
struct Histogram {
    /// A row for each value.
    bins: Sheet<u32, false>,
    /// The value that was last found.
    median: u8,
    /// How many are less than that.
    below: u32,
}

impl Histogram {
    #[inline(always)]
    unsafe fn count(&self, value: u8) -> u32 {
        // SAFETY: the caller vouches for the bins.
        unsafe { self.bins.read::<1>(value.into())[0] }
    }

    /// Adds `change` to the count of `value`, with wrapping.
    #[inline(always)]
    unsafe fn add(&mut self, value: u8, change: u32) {
        // SAFETY: as above.
        unsafe { self.bins.write(value.into(), [self.count(value).wrapping_add(change)]) };
        self.below = self.below.wrapping_add(if value < self.median { change } else { 0 });
    }

    /// The value at `rank`, counted from 0.
    #[inline(always)]
    unsafe fn find(&mut self, rank: u32) -> u8 {
        // SAFETY: as above.
        unsafe {
            while self.below > rank && self.median > 0 {
                self.median -= 1;
                self.below -= self.count(self.median);
            }
            while self.below + self.count(self.median) <= rank && self.median < u8::MAX {
                self.below += self.count(self.median);
                self.median += 1;
            }
        }
        self.median
    }
}
