//! Matching bytes, with exact sums.
//!
//! Sliding one row of the template along 16 rows of the image is a product of matrices. The left one is
//! those rows, and column `n` of the right one is the template's row, moved down by `n` pixels. The
//! [table](super::template::Prepare) has each word of that right one ready.
//!
//! A tile takes the template in *chunks*, whose products fit 32 bits, and keeps the totals in a sheet. The
//! other sums of a window come from integrals, at the corners of the template's outline.

use core::marker::PhantomData;

use gpu_kernels::engine::access::border::{Edge, Outside};
use gpu_kernels::engine::access::cells::Cells;
use gpu_kernels::engine::access::form::Form;
use gpu_kernels::engine::access::lanes::{each, each_in_rows, next_round};
use gpu_kernels::engine::access::products::{Left, Right, places_of};
use gpu_kernels::engine::access::sheet::{Room, Sheet};
use gpu_kernels::engine::access::tile::Tile;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::{GatherJob, Images};
use gpu_kernels::engine::run::tiled::{Tiled, Tiling};
use gpu_kernels::math::mul_add;

use super::pairs;
use super::scores::{Kind, Matching, OUTPUTS, Sums, TILE, Whole};
use super::template::{Corner, FACTS, MARGIN};
use crate::MAX_CHANNELS;

/// The most rows of a chunk, and the most *steps* of 32 bytes along them.
const CHUNK_ROWS: u32 = 16;
const CHUNK_STEPS: u32 = 5;
/// The corners whose loads are in flight together. An outline has room for whole turns of them.
pub const CORNERS: usize = 4;

impl Matching {
    /// The steps that take a template's row past 32 places.
    #[inline(always)]
    pub(super) fn steps(&self) -> u32 {
        ((self.template[0] + 31) * self.channels).div_ceil(32)
    }

    /// The most of them that a tile has room for.
    pub(super) fn most_steps(&self) -> u32 {
        CHUNK_STEPS - u32::from(self.channels == MAX_CHANNELS)
    }

    /// The words in a row of its table.
    pub fn table_width(&self) -> u32 {
        MARGIN * self.channels + 32 * self.steps().next_multiple_of(self.chunk_steps)
    }

    /// What a chunk of `rows` meets: the bytes and the rows of the image, and the words and the rows of the table.
    #[inline(always)]
    fn around(&self, rows: u32) -> [[u32; 2]; 2] {
        let width = MARGIN * self.channels + 32 * self.chunk_steps;
        [[width, TILE[1] - 1 + rows], [width, rows]]
    }
}

/// Matches an image. The sources after it are the template's table and its outline, and the image's integral
/// in `W` above that of its squares.
#[derive(Debug)]
pub struct MatchBytes<W>(PhantomData<W>);

/// The sheets of [`MatchBytes`].
#[derive(Clone, Copy, Debug)]
pub struct Sheets<W> {
    /// What a chunk meets of the image.
    image: Sheet<u8, false>,
    /// That chunk of the table.
    table: Sheet<u32, false>,
    totals: Sheet<W, true>,
}

/// Adds the products of a chunk of `rows` to the totals of 16 rows of places.
///
/// # Safety
/// All of a warp must call. The sheets must have that chunk, and no other warp use these totals in this phase.
#[inline(always)]
unsafe fn multiply<W: Whole>(
    Sheets { image, table, totals }: Sheets<W>,
    &Matching { channels, chunk_steps, .. }: &Matching,
    rows: u32,
    lane: u32,
) {
    // For each half of the tile, and each 8 places of that.
    let (mut sums, mut row) = ([[[0; 4]; 4]; 2], 0);
    // SAFETY: the caller's promise is the same.
    unsafe {
        while row < rows {
            for step in 0..CHUNK_STEPS {
                if step < chunk_steps {
                    let lefts: [Left; 2] = each(|half| {
                        Left::read(image.at(32 * (half as u32 * channels + step), row), lane)
                    });
                    let rights: [Right; 4] = each(|eighth| {
                        let first = 32 * step + (MARGIN - 8 * eighth as u32) * channels;
                        Right::read(lane, |place, byte| {
                            table.get(first + byte - place * channels, row)
                        })
                    });
                    sums = each_in_rows(|half, eighth| {
                        lefts[half].times(rights[eighth], sums[half][eighth])
                    });
                }
            }
            row = next_round(row);
        }
        for eighth in 0..8 {
            for (index, &[x, y]) in places_of(lane).iter().enumerate() {
                let (x, sum) = (8 * eighth as u32 + x, sums[eighth / 4][eighth % 4][index]);
                totals.set(x, y, totals.get(x, y).plus_times(1, sum.into()));
            }
        }
    }
}

impl<W: Whole> MatchBytes<W> {
    /// Adds all products to the totals, on a GPU.
    ///
    /// # Safety
    /// As for [`Tiled::write`].
    #[inline(always)]
    unsafe fn correlate<const WIDE: bool>(
        images: &Images,
        matching: &Matching,
        tile: &Tile<WIDE>,
        sheets: Sheets<W>,
    ) {
        let [image, table, ..] = images.sources;
        let outside = Outside { edge: Edge::None, fill: Default::default() };
        let (mut step, mut row) = (0, 0);
        while row < matching.template[1] {
            let rows = (matching.template[1] - row).min(CHUNK_ROWS);
            let corner = [tile.corner[0] * matching.channels + 32 * step, tile.corner[1] + row];
            // What lies past the image meets only zeros, or places that the map does not have.
            let ([around, chunk], size) = (matching.around(rows), image.flattened().size());
            let wanted = each(|axis| around[axis].min(size[axis].saturating_sub(corner[axis])));
            // SAFETY: the sheets have room for a chunk, which starts a multiple of 32 elements into the rows.
            // The table has all of it.
            unsafe {
                tile.fetch(
                    (image, &outside, 0),
                    corner.map(|place| place as i32),
                    wanted,
                    sheets.image,
                );
                tile.fetch_aligned(table, [32 * step, row], chunk, sheets.table);
                tile.sync();
                tile.share(
                    [32, tile.size[1].div_ceil(16)],
                    #[inline(always)]
                    |lane, warp| {
                        let (image, totals) =
                            (sheets.image.at(0, 16 * warp), sheets.totals.at(0, 16 * warp));
                        multiply(Sheets { image, totals, ..sheets }, matching, rows, lane);
                    },
                );
                tile.sync();
            }
            step = next_round(step) + (matching.chunk_steps - 1);
            if step >= matching.steps() {
                (step, row) = (0, row + CHUNK_ROWS);
            }
        }
    }

    /// The scores of `R` places from `x` and `y` down, given their `products`.
    ///
    /// Each sum is a whole number below 2^53, so `f64` holds it exactly.
    #[inline(always)]
    fn scores<const R: usize>(
        matching: &Matching,
        (outline, integrals): (Cells<u64>, Cells<W>),
        [x, y]: [u32; 2],
        products: [W; R],
    ) -> [f32; R] {
        let (mut terms, mut squares, mut template_squares) =
            (products.map(|sum| sum.into() as f64), [0.0; R], 0.0);
        let (mut channel, layer) = (0, integrals.size()[1] / 2);
        while channel < matching.channels {
            let corners = (outline.get(0, channel) as u32).min(outline.size()[0]);
            let [_, reciprocal, sum, square] =
                each(|at| f64::from_bits(outline.get(1 + at as u32, channel)));
            let (mut sums, mut first) = ([[W::zeroed(); R]; 2], 0);
            while first < corners {
                for turn in 0..CORNERS as u32 {
                    let Corner { place, weight } =
                        Corner::from_bits(outline.get(FACTS + first + turn, channel));
                    let x = (x + place[0]).wrapping_mul(matching.channels).wrapping_add(channel);
                    sums = each_in_rows(|power, row| {
                        let y = (y + power as u32 * layer + row as u32).wrapping_add(place[1]);
                        sums[power][row].plus_times(weight, integrals.get(x, y))
                    });
                }
                first = next_round(first) + (CORNERS as u32 - 1);
            }
            let share = if matching.kind == Kind::CentredProduct { -reciprocal } else { 0.0 };
            template_squares = mul_add(sum, sum * share, template_squares + square);
            for row in 0..R {
                let [own, own_square] = each(|power| sums[power][row].into() as f64);
                terms[row] = mul_add(own, sum * share, terms[row]);
                squares[row] = mul_add(own, own * share, squares[row] + own_square);
            }
            channel = next_round(channel);
        }
        // Bytes that are not all equal have squares of at least a half, so less is a rounding error.
        let cleaned = |squares: f64| if squares < 0.25 { 0.0 } else { squares };
        each(|row| {
            let squares = [cleaned(squares[row]), cleaned(template_squares)];
            let terms = match matching.kind {
                Kind::Difference => mul_add(terms[row], -2.0, squares[0] + squares[1]),
                _ if squares[0] == 0.0 || squares[1] == 0.0 => 0.0,
                _ => terms[row],
            };
            matching.score::<f32>(Sums { terms, squares })
        })
    }
}

// SAFETY: the table is as large as the chunks need. A warp has its own rows of the totals, and a lane its
// own cells of those.
unsafe impl<W: Whole> Tiled for MatchBytes<W> {
    type Params = Matching;
    type Sheets = Sheets<W>;
    const SOURCES: &[Item] =
        &[Item::gathered::<u8>(1), Item::of::<i32>(1), Item::of::<f64>(1), Item::moved::<W>(1)];
    const OUTPUTS: &[Item] = OUTPUTS;

    fn tiling(images: &Images, matching: &Matching) -> Option<Tiling> {
        let [image, table, _, integrals] = images.sources;
        let is_whole = |axis: usize| {
            let (side, template) = (image.size()[axis], matching.template[axis]);
            (1..=side).contains(&template)
                && matching.places[axis] == side - template + 1
                && side <= 1 << 24
        };
        let fits = is_whole(0)
            && is_whole(1)
            && (image.channels, true) == (matching.channels, image.channels <= MAX_CHANNELS)
            && (1..=matching.most_steps()).contains(&matching.chunk_steps)
            && table.is_in_chunks()
            && table.size() == [matching.table_width(), matching.template[1]]
            && integrals.exists();
        matching.tiling(images).filter(|_| fits)
    }

    #[inline(always)]
    fn fix(job: &mut GatherJob, matching: &mut Matching, form: &mut Form) {
        form.fix(&mut matching.channels);
        form.fix(&mut matching.chunk_steps);
        form.fix(&mut matching.kind);
        form.fix(&mut matching.is_normalised);
        form.fix_presence(&mut job.images.outputs[1]);
    }

    #[inline(always)]
    fn sheets(_: &Images, matching: &Matching, _: [u32; 2], room: &mut Room) -> Self::Sheets {
        // The image's rows are an odd number of chunks, so eight of them are in different banks.
        let [image, table] = matching.around(CHUNK_ROWS);
        Sheets {
            image: room.sheet_to_fetch(image),
            table: room.sheet(table),
            totals: room.sheet(TILE),
        }
    }

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(
        images: &Images,
        matching: &Matching,
        tile: &Tile<WIDE>,
        sheets: Self::Sheets,
    ) {
        const ROWS: usize = 8;
        let ([image, table, outline, integrals], totals) = (images.sources, sheets.totals);
        // SAFETY: these are its operands and sheets.
        unsafe {
            tile.share(TILE, |x, y| totals.set(x, y, W::zeroed()));
            match WIDE {
                true => {
                    pairs::correlate((Cells::new(image), Cells::new(table)), matching, tile, totals)
                }
                false => Self::correlate(images, matching, tile, sheets),
            }
            let sources = (Cells::new(outline), Cells::new(integrals));
            matching.put::<WIDE, ROWS, 1>(
                (images, tile),
                #[inline(always)]
                |x, y| {
                    let products = each(|row| totals.get(x, y + row as u32));
                    Self::scores::<ROWS>(
                        matching,
                        sources,
                        [tile.corner[0] + x, tile.corner[1] + y],
                        products,
                    )
                    .map(|score| [score])
                },
            );
        }
    }
}
