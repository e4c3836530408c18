//! Linear affine warps of integers, in tiles.
//!
//! The taps of a turned row lie in many cache lines. So a tile first fetches the box of the source that
//! holds all of its taps, border included, and reads them from there with no checks. The results have the
//! bits that [`Warp`](crate::warp::Warp) gives.

use core::marker::PhantomData;

use gpu_kernels::Element;
use gpu_kernels::engine::access::border::Outside;
use gpu_kernels::engine::access::form::Form;
use gpu_kernels::engine::access::lanes::{each, next_round};
use gpu_kernels::engine::access::sheet::{Room, Sheet};
use gpu_kernels::engine::access::tile::Tile;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::{GatherJob, Images};
use gpu_kernels::engine::run::tiled::{Tiled, Tiling};

use crate::place::{FIXED_BITS, FixedMatrix, Place};
use crate::warp::among;

/// The threads of a tile.
pub const THREADS: u32 = 128;
/// The pixels in a row of a tile.
const COLUMNS: u32 = 64;
const MAX_CHANNELS: u32 = 4;

/// The parameters of [`Affine`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct AffineWarping {
    matrix: FixedMatrix,
    outside: Outside,
    /// For each axis of the source, how far the least place of a tile is from that of its first pixel.
    back: [i64; 2],
    /// The size of a box that holds the taps of any tile.
    reach: [u32; 2],
    tile_rows: u32,
}

impl AffineWarping {
    /// For an output of `size`, unless the image shrinks so much that most of a box would be fetched in vain.
    pub(crate) fn new(
        matrix: FixedMatrix,
        outside: Outside,
        [width, height]: [u32; 2],
    ) -> Option<Self> {
        let is_gentle =
            |&[a, b, _]: &[i64; 3]| a.unsigned_abs().max(b.unsigned_abs()) <= 2 << FIXED_BITS;
        // A small image is done soonest in small tiles.
        let tile_rows = if u64::from(width) * u64::from(height) < 1 << 20 { 8 } else { 32 };
        let spans = matrix.iter().all(is_gentle).then(|| {
            matrix.map(|[a, b, _]| [a * i64::from(COLUMNS - 1), b * i64::from(tile_rows - 1)])
        })?;
        let back = spans.map(|[a, b]| a.min(0) + b.min(0));
        let reach = spans.map(|[a, b]| ((a.abs() + b.abs()) >> FIXED_BITS) as u32 + 3);
        Some(Self { matrix, outside, back, reach, tile_rows })
    }
}

/// Source 0 warped to output 0.
#[derive(Debug)]
pub struct Affine<T>(PhantomData<T>);

// SAFETY: a tile's places are at most its reach from the corner of the box, which the first sheet has room for.
// Each item writes its own cells of the second, which is read only after the barrier.
unsafe impl<T: Element> Tiled for Affine<T> {
    type Params = AffineWarping;
    type Sheets = (Sheet<T, true>, Sheet<T, false>);
    const SOURCES: &[Item] = &[Item::gathered::<T>(1)];
    const OUTPUTS: &[Item] = Self::SOURCES;
    const FETCHES_FIRST: bool = true;

    fn tiling(images: &Images, warping: &AffineWarping) -> Option<Tiling> {
        let (source, output) = (images.sources[0], images.outputs[0]);
        let tile = [COLUMNS * output.channels, warping.tile_rows];
        (source.channels == output.channels && source.channels <= MAX_CHANNELS)
            .then_some(Tiling::fixed(output.flattened().size(), tile))
    }

    #[inline(always)]
    fn fix(job: &mut GatherJob, warping: &mut AffineWarping, form: &mut Form) {
        form.fix(&mut job.images.sources[0].channels);
        form.fix(&mut warping.outside.edge);
        job.cover.fix_tile(form);
    }

    #[inline(always)]
    fn sheets(
        images: &Images,
        warping: &AffineWarping,
        size: [u32; 2],
        room: &mut Room,
    ) -> Self::Sheets {
        let [pixels, rows] = warping.reach;
        let rises = (warping.matrix[0][0] < 0) != (warping.matrix[1][0] < 0);
        let around = [pixels * images.sources[0].channels, rows];
        (room.slanted_sheet(around, rises), room.sheet(size))
    }

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(
        images: &Images,
        warping: &AffineWarping,
        tile: &Tile<WIDE>,
        (sheet, results): Self::Sheets,
    ) {
        let (source, matrix) = (images.sources[0], warping.matrix);
        let [left, width] = [tile.corner[0], tile.size[0]].map(|items| items / source.channels);
        let (top, rows) = (tile.corner[1], tile.size[1]);
        // Along each axis, the box's first pixel, and where in it the tile's first pixel lands.
        let [(x, first_x), (y, first_y)] = each(|axis| {
            let ([a, b, c], back) = (matrix[axis], warping.back[axis]);
            let terms = [a.wrapping_mul(left.into()), b.wrapping_mul(top.into()), back];
            let least = terms.into_iter().fold(c, i64::wrapping_add);
            ((least >> FIXED_BITS) as i32, (least & ((1 << FIXED_BITS) - 1)) - back)
        });
        let (channels, pieces, [across, down]) =
            (source.channels, THREADS / COLUMNS, warping.reach);
        let (corner, size) = ([x * channels as i32, y], [across * channels, down]);
        // SAFETY: these are its operands and sheets.
        unsafe {
            let fetched = tile.fetch((source, &warping.outside, 0), corner, size, sheet);
            tile.sync();
            tile.share(
                [width, pieces],
                #[inline(always)]
                |column, mut row| {
                    let mut place: [i64; 2] = each(|axis| {
                        let [a, b, _] = matrix[axis];
                        [first_x, first_y][axis] + a * i64::from(column) + b * i64::from(row)
                    });
                    while row < rows {
                        let to = results.at(column * channels, row);
                        blend(fetched, place.map(Place::of_fixed), channels, to);
                        place = each(|axis| place[axis] + matrix[axis][1] * i64::from(pieces));
                        row = next_round(row) + (pieces - 1);
                    }
                },
            );
            tile.sync();
            tile.put_sheet(images.outputs[0], results);
        }
    }
}

/// Writes the pixel at `x` and `y` of `from` to the start of `to`.
///
/// # Safety
/// As for [`Sheet::read`] of its four taps, and [`Sheet::write`] of the pixel.
#[inline(always)]
unsafe fn blend<T: Element>(
    from: Sheet<T, true>,
    [x, y]: [Place; 2],
    channels: u32,
    to: Sheet<T, false>,
) {
    let from = from.at(x.whole as u32 * channels, y.whole as u32);
    // All are read before any is written, so that their loads are in flight together.
    let values: [f32; MAX_CHANNELS as usize] = each(|channel| {
        // SAFETY: the caller vouches for the taps of each channel that there is.
        let tap = |y: usize, x: usize| unsafe {
            from.get(x as u32 * channels + channel as u32, y as u32)
        };
        if (channel as u32) < channels { among::<T, 2>(tap, [x.part, y.part]) } else { 0.0 }
    });
    for channel in 0..MAX_CHANNELS {
        if channel < channels {
            // SAFETY: the caller vouches for the cell.
            unsafe { to.set(channel, 0, T::round_from_f32(values[channel as usize])) };
        }
    }
}
