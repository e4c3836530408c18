//! The products of matching bytes, on a CPU that has vectors.
//!
//! Such a CPU multiplies pairs of 16-bit numbers and adds each pair in one instruction. So both the image and
//! the template become pairs of neighbouring pixels, one channel at a time.

use gpu_kernels::engine::access::cells::Cells;
use gpu_kernels::engine::access::lanes::each;
use gpu_kernels::engine::access::products::add_pairs;
use gpu_kernels::engine::access::sheet::Sheet;
use gpu_kernels::engine::access::tile::Tile;

use super::scores::{Matching, TILE, Whole};
use super::template::MARGIN;

const PLACES: usize = TILE[0] as usize;
/// The pixels along each side of a chunk of the template. Its products fit `i32`.
const SIDE: usize = 64;

type Pair = [i16; 2];

/// Adds the products of the tile's places to `totals`.
///
/// # Safety
/// The tile must be wide, and the sheet as large as it.
#[inline(always)]
pub(super) unsafe fn correlate<W: Whole, const WIDE: bool>(
    (image, table): (Cells<u8>, Cells<u32>),
    matching: &Matching,
    tile: &Tile<WIDE>,
    totals: Sheet<W, true>,
) {
    let (Matching { template: [width, height], channels, .. }, rows) =
        (*matching, tile.size[1] as usize);
    let starts = |side: u32| (0..side).step_by(SIDE);
    let mut weights = [[[0; 2]; SIDE / 2]; SIDE];
    for (top, left) in starts(height).flat_map(|top| starts(width).map(move |left| (top, left))) {
        let (pairs, lines) =
            (((width - left) as usize).min(SIDE).div_ceil(2), ((height - top) as usize).min(SIDE));
        for channel in 0..channels {
            let element =
                |pixel: u32, further: usize| (pixel + further as u32) * channels + channel;
            for (y, line) in (top..).zip(&mut weights[..lines]) {
                for (pair, weights) in line[..pairs].iter_mut().enumerate() {
                    *weights = each(|half| {
                        (table.get(element(MARGIN + left, 2 * pair + half), y) as u8).into()
                    });
                }
            }
            let mut sums = [[0; PLACES]; TILE[1] as usize];
            for y in 0..rows + lines - 1 {
                let pixels: [u8; PLACES + SIDE + 1] = each(|x| {
                    image.get(element(tile.corner[0] + left, x), tile.corner[1] + top + y as u32)
                });
                let row: [Pair; PLACES + SIDE] = each(|x| [pixels[x].into(), pixels[x + 1].into()]);
                for place in y.saturating_sub(lines - 1)..rows.min(y + 1) {
                    // SAFETY: the caller's promise is the same.
                    sums[place] = unsafe { slide(sums[place], &row, &weights[y - place][..pairs]) };
                }
            }
            // SAFETY: the caller vouches for the cells.
            tile.share(tile.size, |x, y| unsafe {
                let sum = sums[y as usize][x as usize] as u32;
                totals.set(x, y, totals.get(x, y).plus_times(1, sum.into()))
            });
        }
    }
}

/// # Safety
/// As for [`add_pairs`].
#[inline(always)]
unsafe fn slide(
    sums: [i32; PLACES],
    row: &[Pair; PLACES + SIDE],
    weights: &[Pair],
) -> [i32; PLACES] {
    let mut sums: [[i32; 8]; PLACES / 8] = bytemuck::cast(sums);
    for (pair, &weights) in weights.iter().enumerate() {
        // An array, as only a loop of a known length keeps the sums in registers.
        let Some(pixels) = row[2 * pair..].first_chunk::<PLACES>() else { break };
        // SAFETY: the caller's promise is the same.
        sums = each(|at| unsafe { add_pairs(sums[at], &pixels.as_chunks().0[at], weights) });
    }
    bytemuck::cast(sums)
}
