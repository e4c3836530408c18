//! Resizing by a [table of weights](crate::table): by area, or antialiased.
//!
//! A thread makes a few rows of one column. It sums along each source row that any of them needs,
//! once, and adds that to all of them. So nothing is stored between the two passes.

use core::marker::PhantomData;

use bytemuck::Zeroable;
use gpu_kernels::engine::access::canvas::Canvas;
use gpu_kernels::engine::access::image::Pixels;
use gpu_kernels::engine::access::lanes::{each, each_in_rows};
use gpu_kernels::engine::access::patch::Patch;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::{Cover, Gather, Images};

use crate::blend::Sample;
use crate::table::{Table, Weighed};

/// The rows of a patch.
pub(crate) const ROWS: usize = 4;
/// The source rows that are summed together, so that their reads overlap and share a weight.
const TOGETHER: usize = 4;

/// The pixel in each row of `patch`, in `column`. `read` gives any pixel of the source,
/// and `four_from` may offer a quicker way to four.
///
/// # Safety
/// All threads of the strip must call, with the same table.
#[inline(always)]
pub(crate) unsafe fn convolve<T: Sample, const C: usize, Four: Fn(i32) -> [[T; C]; 4]>(
    (table, kept_bits): (Table, u32),
    column: u32,
    patch: &Patch<1>,
    read: impl Fn(i32, i32) -> [T; C],
    four_from: impl Fn(i32) -> Option<Four>,
) -> [[T; C]; ROWS] {
    let (left, count) = table.span(0, column);
    let y_of = |row: u32| (patch.rows.start + row).min(patch.rows.end - 1);
    let (mut top, mut end) = (i32::MAX, 0);
    for (first, count) in each::<_, ROWS>(|row| table.span(1, y_of(row as u32))) {
        if count > 0 {
            (top, end) = (top.min(first), end.max(first + count as i32));
        }
    }

    let mut totals = [[T::Total::zeroed(); C]; ROWS];
    while top < end {
        // SAFETY: the whole strip has the same rows, and so takes the same turns of this loop.
        let weights_down = unsafe {
            patch.shared(move |pair| {
                table.weight_at(1, y_of(pair % ROWS as u32), top + (pair / ROWS as u32) as i32)
            })
        };
        let mut sums = [[T::Total::zeroed(); C]; TOGETHER];
        let (mut next, row_of) = (0, |line: usize| (top + line as i32).min(end - 1));
        // A fourth tap with no weight costs less than three on their own.
        while next + 3 <= count
            && let Some(read_four) = four_from(left + next as i32)
        {
            let weights: [i32; 4] = each(|tap| match next + tap as u32 {
                tap if tap < count => table.weight(0, column, tap),
                _ => 0,
            });
            let pixels: [_; TOGETHER] = each(
                #[inline(always)]
                |line| read_four(row_of(line)),
            );
            sums = each_in_rows(|line, channel| {
                (0..4).fold(sums[line][channel], |sum, tap| {
                    T::add_across(sum, pixels[line][tap][channel], weights[tap])
                })
            });
            next += 4;
        }
        for tap in next..count {
            let weight = table.weight(0, column, tap);
            sums = each(|line| {
                let pixel = read(left + tap as i32, row_of(line));
                each(|channel| T::add_across(sums[line][channel], pixel[channel], weight))
            });
        }
        for line in 0..TOGETHER {
            let kept: [_; C] = each(|channel| T::keep(sums[line][channel], kept_bits));
            totals = each(|row| {
                let weight = weights_down((line * ROWS + row) as u32);
                each(|channel| T::add_down(totals[row][channel], kept[channel], weight))
            });
        }
        top += TOGETHER as i32;
    }

    each(|row| each(|channel| T::finish(totals[row][channel], kept_bits)))
}

/// Source 0, resized to output 0 by the table that is source 1.
#[derive(Debug)]
pub struct Convolve<T, const C: usize>(PhantomData<T>);

// SAFETY: it lists its operands, and writes each of the `ROWS` rows of its patch that the output has.
unsafe impl<T: Sample, const C: usize> Gather<1> for Convolve<T, C> {
    type Params = Weighed;
    const SOURCES: &[Item] = &[Item::gathered::<T>(C), Item::of::<i32>(1)];
    const OUTPUTS: &[Item] = &[Item::gathered::<T>(C)];

    fn cover(images: &Images, _: &Weighed) -> Option<Cover> {
        images.sources[1].exists().then(|| Cover::of::<C>(images.outputs[0], ROWS as u32))
    }

    #[inline(always)]
    unsafe fn write(images: &Images, weighed: &Weighed, patch: &Patch<1>) {
        let Images { sources: [from, table, ..], outputs: [output, ..] } = *images;
        // SAFETY: these are its operands.
        let (from, image, to) = unsafe {
            (Pixels::<T, C>::new(from), Pixels::new(table), Canvas::<T, C, 1>::new(output))
        };
        let (column, channel) = from.split(patch.items()[0]);
        let table = Table { image, layer: 0, sections: weighed.sections };
        // SAFETY: the whole strip is here.
        let pixels = unsafe {
            convolve(
                (table, weighed.weighting.curve.kept_bits()),
                column as u32,
                patch,
                |x, y| from.read(x, y, channel),
                |x| from.four_from(x),
            )
        };
        // The result is usually far smaller than the source, so a store of whole chunks would not pay.
        if let Some(item) = patch.item(0) {
            (0..ROWS).for_each(|row| to.put(item, patch.rows.start + row as u32, pixels[row]));
        }
    }
}
