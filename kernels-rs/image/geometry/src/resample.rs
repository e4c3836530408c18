//! Resampling with one, two or four taps along each axis.
//!
//! A thread works out the taps of its columns once, and then goes down its rows. It keeps the sums
//! along the last source rows, as the next row of an enlargement needs most of them again.

use bytemuck::Zeroable;
use gpu_kernels::Depth;
use gpu_kernels::engine::access::lanes::{Planar, each, each_in_rows, unshared};
use gpu_kernels::engine::access::patch::Patch;
use gpu_kernels::math::saturate_cast;

use crate::axis::Axis;
use crate::blend::{Sample, curve};
use crate::lines::Line;

/// The source pixels that make one of the target's, along one axis.
#[derive(Clone, Copy)]
pub(crate) struct Taps<T: Sample, const TAPS: usize> {
    pub(crate) first: i32,
    pub(crate) weights: [T::Sum; TAPS],
}

impl<T: Sample, const TAPS: usize> Taps<T, TAPS> {
    #[inline(always)]
    fn of(axis: Axis, index: i32, is_across: bool) -> Self {
        let (before, part) =
            if TAPS == 1 { (axis.nearest(index), 0.0) } else { axis.centre(index) };
        // Past the end of a row, OpenCV gives one tap all the weight. Past the end of a column it
        // keeps both, which rounds bytes differently.
        let is_past = before < 0 || before >= axis.source as i32 - 1;
        let shares = curve::<TAPS>(if TAPS == 2 && is_across && is_past { 0.0 } else { part });
        Self { first: before - (TAPS as i32 - 1) / 2, weights: each(|tap| T::weight(shares[tap])) }
    }

    /// Those of column `x`.
    #[inline(always)]
    pub(crate) fn across(axis: Axis, x: i32) -> Self {
        Self::of(axis, x, true)
    }

    /// A function that gives those of each row of `patch`, if the target starts at row `origin`.
    ///
    /// # Safety
    /// As for [`Patch::for_rows`].
    #[inline(always)]
    pub(crate) unsafe fn down<const N: usize>(
        axis: Axis,
        patch: &Patch<N>,
        origin: i32,
    ) -> impl Fn(u32) -> Self {
        let of_row = move |y: u32| Self::of(axis, y as i32 - origin, false);
        // SAFETY: the caller's promise is the same.
        let (first, weights) = unsafe {
            (patch.for_rows(move |y| of_row(y).first), patch.for_rows(move |y| of_row(y).weights))
        };
        #[inline(always)]
        move |y| Self { first: first(y), weights: weights(y) }
    }

    /// Gives `fetch` places all over the source of `patch`, to bring into a GPU's cache. Otherwise each
    /// row of the patch would wait for the memory in turn.
    #[inline(always)]
    pub(crate) fn fetch_ahead<const N: usize>(
        [across, down]: [Axis; 2],
        patch: &Patch<N>,
        origin: [i32; 2],
        fetch: impl Fn(i32, i32),
    ) {
        let Some((item, y)) = patch.sample() else { return };
        let Self { first, weights } = Self::of(down, y as i32 - origin[1], false);
        let last = first + TAPS as i32 - 1 - i32::from(weights[TAPS - 1] == Zeroable::zeroed());
        let x = saturate_cast((item - origin[0] as f32) * across.step as f32);
        (0..TAPS as i32).for_each(|tap| fetch(x, last.min(first + tap)));
    }

    /// Whether it has only one pixel left.
    #[inline(always)]
    fn is_last(self, axis: Axis) -> bool {
        self.first + 1 >= axis.source as i32
    }
}

/// Makes `N` columns of a resized image, a row at a time.
pub(crate) struct Resampler<T: Sample, const C: usize, const N: usize, const TAPS: usize> {
    /// Those of the source rows from `top` on.
    pub(crate) lines: [Line<T, C, N>; TAPS],
    top: i32,
    down: Axis,
    /// Where OpenCV halves an image it takes means, and rounds some of them to even: those of the last
    /// pixels of an odd side, and all unless there are 1, 3 or 4 channels. These columns are such.
    ties_to_even: [bool; N],
    has_such_means: bool,
}

/// A top from which no row is near.
const NOWHERE: i32 = i32::MIN / 2;

impl<T: Sample, const C: usize, const N: usize, const TAPS: usize> Resampler<T, C, N, TAPS> {
    const IS_LINEAR_ON_BYTES: bool = TAPS == 2 && matches!(T::DEPTH, Depth::U8);

    /// For an image of `channels`.
    #[inline(always)]
    pub(crate) fn new([x, y]: [Axis; 2], columns: &[Taps<T, TAPS>; N], channels: u32) -> Self {
        let is_unusual = C == 1 && !matches!(channels, 1 | 3 | 4);
        Self {
            lines: Zeroable::zeroed(),
            top: NOWHERE,
            down: y,
            ties_to_even: each(|index| is_unusual | columns[index].is_last(x)),
            has_such_means: (is_unusual | (2 * x.target > x.source) | (2 * y.target > y.source))
                & ([x.step.to_bits(), y.step.to_bits()] == [2f64.to_bits(); 2]),
        }
    }

    /// Gets those of the lines for `taps` that it lacks from `line`.
    #[inline(always)]
    pub(crate) fn move_to(&mut self, taps: Taps<T, TAPS>, line: impl Fn(i32) -> Line<T, C, N>) {
        let Taps { first, weights } = taps;
        let fresh = (first.wrapping_sub(self.top) as u32).min(TAPS as u32) as i32;
        self.top = first;
        if TAPS == 2 && fresh == 2 {
            // At a whole ratio, the second row has no weight, and reading it would double the traffic.
            if Self::IS_LINEAR_ON_BYTES && weights[TAPS - 1] == Zeroable::zeroed() {
                // Otherwise the compiler merges this line with the other branch's first, whose loads
                // would then have to end before those of its second begin.
                (self.lines[0], self.top) = (line(unshared(first)), NOWHERE);
            } else {
                (self.lines[0], self.lines[TAPS - 1]) = (line(first), line(first + 1));
            }
        } else {
            for row in 0..fresh {
                // The copies keep a GPU's compiler from moving every line twice.
                for tap in 1..TAPS {
                    let later = &self.lines[tap];
                    self.lines[tap - 1] =
                        each_in_rows(|channel, index| unshared(later[channel][index]));
                }
                self.lines[TAPS - 1] = line(first + TAPS as i32 - fresh + row);
            }
        }
    }

    /// The row of `taps`, to which it has moved.
    #[inline(always)]
    pub(crate) fn row(&self, taps: Taps<T, TAPS>) -> Planar<T, C, N> {
        if Self::IS_LINEAR_ON_BYTES && self.has_such_means {
            let is_last = taps.is_last(self.down);
            return self.blend(taps, |index| is_last | self.ties_to_even[index]);
        }
        self.blend(taps, |_| false)
    }

    #[inline(always)]
    fn blend(&self, taps: Taps<T, TAPS>, ties_to_even: impl Fn(usize) -> bool) -> Planar<T, C, N> {
        each_in_rows(|channel, index| {
            T::down(each(|tap| self.lines[tap][channel][index]), taps.weights, ties_to_even(index))
        })
    }
}
