//! An image as one bit for each pixel, and the count of the set bits before any one.
//!
//! Each row is whole words, and all words lie in one long row.

use gpu_kernels::Update;
use gpu_kernels::engine::access::cells::Cells;
use gpu_kernels::engine::access::image::Image;
use gpu_kernels::engine::access::sheet::Room;
use gpu_kernels::engine::access::tile::Tile;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::Images;
use gpu_kernels::engine::run::reduce::number;
use gpu_kernels::engine::run::report::Reporting;
use gpu_kernels::engine::run::tiled::{Tiled, Tiling};

/// The words that one tile counts.
pub const PAGE: u32 = 512;

pub(super) const WORDS: Item = Item::of::<i32>(1);

/// A bit for each byte of source 0 that is not zero.
#[derive(Debug)]
pub struct Pack;

// SAFETY: it has an item for each word of the output.
unsafe impl Tiled for Pack {
    type Params = ();
    type Sheets = ();
    const SOURCES: &[Item] = &[Item::of::<u8>(1)];
    const OUTPUTS: &[Item] = &[WORDS];

    fn tiling(images: &Images, (): &()) -> Option<Tiling> {
        let (source, bits) = (images.sources[0], images.outputs[0]);
        (source.exists() && bits.height == 1).then_some(Tiling::of(bits, [256, 1]))
    }

    fn sheets(_: &Images, (): &(), _: [u32; 2], _: &mut Room) {}

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(images: &Images, (): &(), tile: &Tile<WIDE>, (): ()) {
        // SAFETY: these are its operands.
        let (source, bits) =
            unsafe { (Cells::<u8>::new(images.sources[0]), Cells::new(images.outputs[0])) };
        let across = source.size()[0].div_ceil(32);
        tile.share(
            tile.size,
            #[inline(always)]
            |index, _| {
                let word = tile.corner[0] + index;
                let bytes: [u32; 8] = bytemuck::cast(
                    source.runs::<16, 2>([word % across * 32, word / across], [16, 0]),
                );
                let nibble = |bytes: u32| {
                    // The top bit of each byte that is not zero, and then those four bits side by side.
                    let tops = (((bytes & 0x7f7f_7f7f) + 0x7f7f_7f7f) | bytes) & 0x8080_8080;
                    tops.wrapping_mul(0x0020_4081) >> 28
                };
                // SAFETY: the word is this item's.
                unsafe {
                    bits.set(word, 0, (0..8).fold(0, |all, at| all | nibble(bytes[at]) << (4 * at)))
                }
            },
        );
    }
}

/// Output 0 gets the words of source 0, and below each the set bits before it in its page. Output 1 gets the
/// set bits of each page.
#[derive(Debug)]
pub struct CountPages;

// SAFETY: a tile is one page, and writes only what belongs to that.
unsafe impl Tiled for CountPages {
    type Params = ();
    type Sheets = ();
    const SOURCES: &[Item] = &[WORDS];
    const OUTPUTS: &[Item] = &[WORDS; 2];

    fn tiling(images: &Images, (): &()) -> Option<Tiling> {
        let (words, [counted, pages, _]) = (images.sources[0].width, images.outputs);
        ((counted.size(), pages.size()) == ([words, 2], [words.div_ceil(PAGE), 1]))
            .then_some(Tiling::fixed([words, 1], [PAGE, 1]))
    }

    fn sheets(_: &Images, (): &(), _: [u32; 2], _: &mut Room) {}

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(images: &Images, (): &(), tile: &Tile<WIDE>, (): ()) {
        // SAFETY: these are its operands.
        unsafe {
            let (words, counted) =
                (Cells::<u32>::new(images.sources[0]), Cells::new(images.outputs[0]));
            let word = |index: u32| words.get(tile.corner[0] + index, 0);
            let total = tile.scan(
                tile.size[0],
                |index| word(index).count_ones(),
                u32::wrapping_add,
                |index, before, _| {
                    counted.set(tile.corner[0] + index, 0, word(index));
                    counted.set(tile.corner[0] + index, 1, before);
                },
            );
            tile.share([1; 2], |_, _| {
                Cells::new(images.outputs[1]).set(tile.corner[0] / PAGE, 0, total)
            });
        }
    }
}

/// Replaces each count in output 0 by its parameter plus those before it, and reports the sum of all.
#[derive(Debug)]
pub struct SumPages;

// SAFETY: there is one tile, and a count is read and written by one thread.
unsafe impl Tiled for SumPages {
    type Params = Reporting<u32>;
    type Sheets = ();
    const SOURCES: &[Item] = &[];
    const OUTPUTS: &[Item] = &[WORDS];

    fn tiling(images: &Images, _: &Reporting<u32>) -> Option<Tiling> {
        images.outputs[0].exists().then_some(Tiling::fixed([1; 2], [1; 2]).updating())
    }

    fn sheets(_: &Images, _: &Reporting<u32>, _: [u32; 2], _: &mut Room) {}

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(
        images: &Images,
        first: &Reporting<u32>,
        tile: &Tile<WIDE>,
        (): (),
    ) {
        // SAFETY: this is its operand.
        unsafe {
            let pages = Cells::<u32>::new(images.outputs[0]);
            let total = tile.scan(
                pages.size()[0],
                |page| pages.get(page, 0),
                u32::wrapping_add,
                |page, before, _| {
                    pages.set(page, 0, before.wrapping_add(first.own));
                },
            );
            tile.share([1; 2], |_, _| {
                first.report(0, [number(f64::from(total) + f64::from(first.own)), 0])
            });
        }
    }
}

/// The outputs of those two kernels, which give each set bit a number.
#[derive(Clone, Copy)]
pub(super) struct Numbers {
    counted: Cells<u32>,
    pages: Cells<u32>,
}

impl Numbers {
    /// # Safety
    /// As for [`Cells::new`].
    #[inline(always)]
    pub(super) unsafe fn new(counted: Image, pages: Image) -> Self {
        // SAFETY: the caller's promise is the same.
        unsafe { Self { counted: Cells::new(counted), pages: Cells::new(pages) } }
    }

    /// The number of `bit` in `word`, or else of the next that is set.
    #[inline(always)]
    pub(super) fn of(self, word: u32, bit: u32) -> u32 {
        let before = self.pages.get(word / PAGE, 0).wrapping_add(self.counted.get(word, 1));
        before.wrapping_add((self.counted.get(word, 0) & ((1 << bit) - 1)).count_ones())
    }
}

/// Writes the x and y of each set bit to the row of output 0 that has its number, if there is one. The
/// parameter is the words in a row of the image.
#[derive(Debug)]
pub struct Places;

// SAFETY: it writes atomically, as only numbers that are right are all different.
unsafe impl Tiled for Places {
    type Params = u32;
    type Sheets = ();
    const SOURCES: &[Item] = &[WORDS; 2];
    const OUTPUTS: &[Item] = &[Item::of::<i32>(2)];

    fn tiling(images: &Images, &across: &u32) -> Option<Tiling> {
        let [counted, pages, ..] = images.sources;
        (across > 0 && pages.exists())
            .then_some(Tiling::fixed([counted.width, 1], [64, 1]).updating())
    }

    fn sheets(_: &Images, _: &u32, _: [u32; 2], _: &mut Room) {}

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(images: &Images, &across: &u32, tile: &Tile<WIDE>, (): ()) {
        // SAFETY: these are its operands.
        let (numbers, places) = unsafe {
            (Numbers::new(images.sources[0], images.sources[1]), Cells::new(images.outputs[0]))
        };
        tile.share(
            [32, tile.size[0]],
            #[inline(always)]
            |bit, index| {
                let word = tile.corner[0] + index;
                if numbers.counted.get(word, 0) >> bit & 1 == 0 {
                    return;
                }
                let (row, x) = (numbers.of(word, bit), (word % across).wrapping_mul(32) | bit);
                if row < places.size()[1] {
                    // SAFETY: all its accesses to the output are atomic.
                    unsafe {
                        places.update(0, row, Update::Write(x));
                        places.update(1, row, Update::Write(word / across));
                    }
                }
            },
        );
    }
}
