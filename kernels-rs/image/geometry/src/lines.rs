//! The first pass of a resize: the weighted sums of some columns' taps, along any row of the source.

use bytemuck::Zeroable;
use gpu_kernels::engine::access::columns::Columns;
use gpu_kernels::engine::access::image::{Image, Pixels};
use gpu_kernels::engine::access::lanes::{Planar, each, each_in_rows};
use gpu_kernels::engine::access::neighbours::Neighbours;

use crate::blend::{Sample, shortened};

/// The sums along one source row, for each column.
pub(crate) type Line<T, const C: usize, const N: usize> = Planar<<T as Sample>::Sum, C, N>;

/// A number for each tap of each column.
pub(crate) type ByTap<T, const N: usize, const TAPS: usize> = [[T; N]; TAPS];

/// One way to read the taps.
pub trait Reading<T: Sample, const C: usize>: Copy {
    /// Whether it can read that many neighbouring taps of `image`.
    #[inline(always)]
    fn suits(image: Image, taps: usize) -> bool {
        image.exists() && (C == 1 || image.width >= taps as u32)
    }

    /// A function that gives the line of any row, for the taps at `xs`. On bytes, it also takes the sums of
    /// any taps that are not among these.
    fn lines<const N: usize, const TAPS: usize>(
        from: Pixels<T, C>,
        places: (ByTap<i32, N, TAPS>, [u32; N]),
        weights: ByTap<T::Sum, N, TAPS>,
    ) -> impl Fn(i32, &Line<T, C, N>) -> Line<T, C, N>;
}

/// Element by element, which suits any pixel.
#[derive(Clone, Copy, Debug)]
pub struct ByElement;

impl<T: Sample, const C: usize> Reading<T, C> for ByElement {
    #[inline(always)]
    fn lines<const N: usize, const TAPS: usize>(
        from: Pixels<T, C>,
        (xs, channels): (ByTap<i32, N, TAPS>, [u32; N]),
        weights: ByTap<T::Sum, N, TAPS>,
    ) -> impl Fn(i32, &Line<T, C, N>) -> Line<T, C, N> {
        let (taps, weights): ([Columns<T, C, N>; TAPS], _) = match C {
            1 => (
                each(
                    #[inline(always)]
                    |tap| from.columns(|index| (xs[tap][index], channels[index])),
                ),
                weights,
            ),
            _ => (from.runs(&xs[0]), weights_in_runs(from, &xs, weights)),
        };
        #[inline(always)]
        move |y, others| {
            let pixels = each(
                #[inline(always)]
                |tap| taps[tap].read(y),
            );
            weighed::<T, C, N, TAPS>(&pixels, &weights, others)
        }
    }
}

/// Two pixels of three or four bytes at a time, from rows that are whole words.
#[derive(Clone, Copy, Debug)]
pub struct ByWord;

impl<const C: usize> Reading<u8, C> for ByWord {
    #[inline(always)]
    fn suits(image: Image, taps: usize) -> bool {
        <ByElement as Reading<u8, C>>::suits(image, taps) && image.is_in_words()
    }

    #[inline(always)]
    fn lines<const N: usize, const TAPS: usize>(
        from: Pixels<u8, C>,
        (xs, _): (ByTap<i32, N, TAPS>, [u32; N]),
        weights: ByTap<i32, N, TAPS>,
    ) -> impl Fn(i32, &Line<u8, C, N>) -> Line<u8, C, N> {
        const { assert!(TAPS == 2 || TAPS == 4) };
        let weights = weights_in_runs(from, &xs, weights);
        let pairs_from = |tap: usize| -> Neighbours<C, N> {
            from.neighbours(
                each(|index| from.start_of_run(xs[0][index], TAPS) + tap as i32),
                each(|index| [weights[tap][index] as i16, weights[tap + 1][index] as i16]),
            )
        };
        let (first, last) = (pairs_from(0), pairs_from(TAPS - 2));
        #[inline(always)]
        move |y, others| {
            let sums = first.add_to(others, y);
            let sums = if TAPS == 4 { last.add_to(&sums, y) } else { sums };
            each_in_rows(|channel, index| shortened::<TAPS>(sums[channel][index]))
        }
    }
}

/// The line of `pixels`, which have been read for each tap.
#[inline(always)]
pub(crate) fn weighed<T: Sample, const C: usize, const N: usize, const TAPS: usize>(
    pixels: &[Planar<T, C, N>; TAPS],
    weights: &ByTap<T::Sum, N, TAPS>,
    others: &Line<T, C, N>,
) -> Line<T, C, N> {
    each_in_rows(|channel, index| {
        let taps = each::<_, TAPS>(|tap| pixels[tap][channel][index]);
        T::across(taps, each(|tap| weights[tap][index]), others[channel][index])
    })
}

/// Pixels of several channels are read as runs. Where one meets the end of a row, the weights move to
/// the pixels that they belong to.
#[inline(always)]
fn weights_in_runs<T: Sample, const C: usize, const N: usize, const TAPS: usize>(
    from: Pixels<T, C>,
    xs: &ByTap<i32, N, TAPS>,
    weights: ByTap<T::Sum, N, TAPS>,
) -> ByTap<T::Sum, N, TAPS> {
    let place_in_run =
        |tap: usize, index: usize| xs[tap][index] - from.start_of_run(xs[0][index], TAPS);
    let is_irregular =
        |index| (place_in_run(0, index) != 0) | (place_in_run(TAPS - 1, index) != TAPS as i32 - 1);
    if !(0..N).fold(false, |any, index| any | is_irregular(index)) {
        return weights;
    }
    each_in_rows(|place, index| {
        (0..TAPS).fold(T::Sum::zeroed(), |sum, tap| {
            let is_here = place_in_run(tap, index).clamp(0, TAPS as i32 - 1) == place as i32;
            if is_here { sum + weights[tap][index] } else { sum }
        })
    })
}
