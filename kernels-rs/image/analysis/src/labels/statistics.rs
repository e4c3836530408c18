//! The box, the area and the centroid of each label.
//!
//! A thread takes a patch of 32 labels, and measures each distinct one by the bits of a mask. Those meet in
//! a small table for the tile, so that a huge component costs the output only one update for each tile.

use gpu_kernels::Update;
use gpu_kernels::engine::access::cells::Cells;
use gpu_kernels::engine::access::image::Image;
use gpu_kernels::engine::access::lanes::each;
use gpu_kernels::engine::access::sheet::{Room, Sheet};
use gpu_kernels::engine::access::tile::Tile;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::Images;
use gpu_kernels::engine::run::tiled::{Tiled, Tiling};

/// The `f64`s that hold a label's totals: the sums of x and of y as `u64`, and then five words of a `Measure`.
pub const TOTALS: usize = 5;
const PATCH: [u32; 2] = [8, 4];
const TILE: [u32; 2] = [256, 32];
/// The labels that a tile's table has room for.
const SLOTS: u32 = 256;

/// Of some pixels: their count, the complements of their least x and y, their greatest x and y, and the sums
/// of their x and y from their tile's corner. All zeros stand for no pixels.
#[derive(Clone, Copy)]
struct Measure([u32; 7]);

impl Measure {
    /// The pixels in `mask`, of the patch that is at `offset` in a tile.
    #[inline(always)]
    fn of(mask: u32, corner: [u32; 2], offset: [u32; 2]) -> Self {
        let (area, columns) =
            (mask.count_ones(), (mask | mask >> 8 | mask >> 16 | mask >> 24) & 0xff);
        // Each of these has the pixels whose index has one bit set.
        let [a, b, c, d, e] = [0xaaaa_aaaa, 0xcccc_cccc, 0xf0f0_f0f0, 0xff00_ff00, 0xffff_0000]
            .map(|those: u32| (mask & those).count_ones());
        let [x, y] = [corner[0] + offset[0], corner[1] + offset[1]];
        Self([
            area,
            !(x + columns.trailing_zeros()),
            !(y + mask.trailing_zeros() / 8),
            x + 31 - columns.leading_zeros(),
            y + (31 - mask.leading_zeros()) / 8,
            area * offset[0] + a + 2 * b + 4 * c,
            area * offset[1] + d + 2 * e,
        ])
    }

    /// How its `word` joins that of another.
    #[inline(always)]
    fn update(self, word: usize) -> Update {
        if matches!(word, 1..5) { Update::Max(self.0[word]) } else { Update::Add(self.0[word]) }
    }

    /// # Safety
    /// `totals` must be an output of `f64`s, to which all access meanwhile is atomic.
    #[inline(always)]
    unsafe fn add_to(self, totals: Image, label: u32, corner: [u32; 2]) {
        // SAFETY: the caller's promise is the same.
        unsafe {
            for axis in 0..2 {
                let sum =
                    u64::from(self.0[0]) * u64::from(corner[axis]) + u64::from(self.0[5 + axis]);
                Cells::new(totals).add(axis as u32, label, sum);
            }
            for word in 0..5 {
                Cells::new(as_words(totals)).update(4 + word as u32, label, self.update(word));
            }
        }
    }
}

#[inline(always)]
fn as_words(totals: Image) -> Image {
    Image { channels: 2 * totals.channels, ..totals }
}

/// Adds the pixels of each label in source 0 to its row of output 0, if it has one.
#[derive(Debug)]
pub struct SumLabels;

// SAFETY: while labels are measured, it uses its sheet only atomically, and so it does its output.
unsafe impl Tiled for SumLabels {
    type Params = ();
    /// For each slot, a measure, and then one more than its label.
    type Sheets = Sheet<u32, false>;
    const SOURCES: &[Item] = &[Item::of::<i32>(1)];
    const OUTPUTS: &[Item] = &[Item::of::<f64>(TOTALS)];

    fn tiling(images: &Images, (): &()) -> Option<Tiling> {
        images.sources[0]
            .exists()
            .then_some(Tiling::fixed(images.sources[0].size(), TILE).updating())
    }

    #[inline(always)]
    fn sheets(_: &Images, (): &(), _: [u32; 2], room: &mut Room) -> Self::Sheets {
        room.sheet([SLOTS, 8])
    }

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(
        images: &Images,
        (): &(),
        tile: &Tile<WIDE>,
        table: Self::Sheets,
    ) {
        let (totals, corner) = (images.outputs[0], tile.corner);
        // SAFETY: these are its operands and its sheet.
        unsafe {
            let source = Cells::<u32>::new(images.sources[0]);
            tile.share([SLOTS, 8], |slot, word| table.set(slot, word, 0));
            tile.sync();
            tile.share(
                each(|axis| tile.size[axis].div_ceil(PATCH[axis])),
                #[inline(always)]
                |x, y| {
                    let offset = [x * PATCH[0], y * PATCH[1]];
                    let labels: [u32; 32] = bytemuck::cast(
                        source.runs::<8, 4>(each(|axis| corner[axis] + offset[axis]), [0, 1]),
                    );
                    let [columns, rows] =
                        each(|axis| (tile.size[axis] - offset[axis]).min(PATCH[axis]));
                    let mut left =
                        (((1 << columns) - 1) * 0x0101_0101) & (u32::MAX >> (32 - 8 * rows));
                    while left != 0 {
                        let label =
                            (0..32).fold(
                                0,
                                |found, at| if left >> at & 1 == 1 { labels[at] } else { found },
                            );
                        let mask = left
                            & (0..32)
                                .fold(0, |mask, at| mask | u32::from(labels[at] == label) << at);
                        left ^= mask;
                        if label >= totals.height {
                            continue;
                        }
                        let measure = Measure::of(mask, corner, offset);
                        match table.update(label % SLOTS, 7, Update::Claim(label + 1)) {
                            owner if owner != 0 && owner != label + 1 => {
                                measure.add_to(totals, label, corner)
                            }
                            _ => (0..7).for_each(|word| {
                                _ = table.update(label % SLOTS, word as u32, measure.update(word))
                            }),
                        }
                    }
                },
            );
            tile.sync();
            tile.share([SLOTS, 1], |slot, _| {
                if let Some(label) = table.get(slot, 7).checked_sub(1) {
                    Measure(each(|word| table.get(slot, word as u32)))
                        .add_to(totals, label, corner);
                }
            });
        }
    }
}

/// Turns those totals into each label's box and area in output 0, and its centroid in output 1.
#[derive(Debug)]
pub struct Describe;

// SAFETY: it has an item for each row of the outputs, which are one pixel wide.
unsafe impl Tiled for Describe {
    type Params = ();
    type Sheets = ();
    const SOURCES: &[Item] = SumLabels::OUTPUTS;
    const OUTPUTS: &[Item] = &[Item::of::<i32>(5), Item::of::<f64>(2)];

    fn tiling(images: &Images, (): &()) -> Option<Tiling> {
        let size = [1, images.sources[0].height];
        (images.outputs[0].size() == size && images.outputs[1].size() == size)
            .then_some(Tiling::fixed(size, [1, 256]))
    }

    fn sheets(_: &Images, (): &(), _: [u32; 2], _: &mut Room) {}

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(images: &Images, (): &(), tile: &Tile<WIDE>, (): ()) {
        // SAFETY: these are its operands, and each item has its own rows.
        tile.share([tile.size[1], 1], |row, _| unsafe {
            let (label, totals) = (tile.corner[1] + row, images.sources[0]);
            let [area, not_x, not_y, right, bottom]: [u32; 5] =
                each(|word| Cells::new(as_words(totals)).get(4 + word as u32, label));
            // The complement of x is −x − 1.
            let side = |last: u32, not_first: u32| last.wrapping_add(not_first).wrapping_add(2);
            let stats = [!not_x, !not_y, side(right, not_x), side(bottom, not_y), area];
            (0..5).for_each(|at| {
                Cells::new(images.outputs[0]).set(
                    at as u32,
                    label,
                    if area > 0 { stats[at] } else { 0 },
                )
            });
            for axis in 0..2 {
                let sum = Cells::<u64>::new(totals).get(axis, label);
                Cells::new(images.outputs[1]).set(axis, label, sum as f64 / f64::from(area));
            }
        });
    }
}
