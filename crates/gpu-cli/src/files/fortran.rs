//! From Fortran order, in which each channel is a plane and each plane is a run of columns, to rows.

use anyhow::Result;
use gpu_core::{PixelType, Size};

use super::source::zeroed;

/// The side of a block of elements, whose source and destination both stay in the cache.
const BLOCK: usize = 64;

pub(super) fn to_row_major(bytes: &[u8], size: Size, pixel: PixelType) -> Result<Vec<u8>> {
    let mut rows = zeroed(bytes.len())?;
    let transpose = match pixel.depth().bytes() {
        1 => transpose::<1>,
        2 => transpose::<2>,
        4 => transpose::<4>,
        _ => transpose::<8>,
    };
    if !bytes.is_empty() {
        transpose(bytes, &mut rows, size, pixel.channels());
    }
    Ok(rows)
}

/// Moves elements of `N` bytes. Each block goes through a small copy, so that the two large
/// buffers are only ever read and written in runs.
fn transpose<const N: usize>(from: &[u8], to: &mut [u8], size: Size, channels: usize) {
    let (from, to) = (from.as_chunks::<N>().0, to.as_chunks_mut::<N>().0);
    let (row, mut block) = (size.width * channels, [[[0; N]; BLOCK]; BLOCK]);
    for left in (0..row).step_by(BLOCK) {
        let across = BLOCK.min(row - left);
        for top in (0..size.height).step_by(BLOCK) {
            let down = BLOCK.min(size.height - top);
            for (element, column) in (left..row).zip(&mut block) {
                let start = (element % channels * size.width + element / channels) * size.height;
                column[..down].copy_from_slice(&from[start + top..][..down]);
            }
            for y in 0..down {
                let run = &mut to[(top + y) * row + left..][..across];
                run.iter_mut().zip(&block).for_each(|(to, column)| *to = column[y]);
            }
        }
    }
}
