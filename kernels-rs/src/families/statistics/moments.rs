//! The mean and the standard deviation of each channel, in one pass.
//!
//! The mean square minus the squared mean loses every digit when values are large beside their
//! spread. So values are summed as distances from a *pivot*, which is one of them, and a merge
//! keeps whichever pivot is nearer the mean. That takes no division, and is exact for integers
//! while the sums stay below 2^53.

use core::array::from_fn;
use core::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable};

use super::rescaled::Rescaled;
use super::samples::{Goal, Measure, Samples, Statistic};
use super::sums;
use crate::engine::access::plane::Position;
use crate::engine::run::job::Job;
use crate::engine::run::reduce::{NOTHING, RawResult, Reduction, number};
use crate::math::{mul_add, round_ties_even};
use crate::types::element::{Element, integer, is_small_integer};

/// The result of a channel is its mean and its standard deviation, or [`NOTHING`].
#[derive(Debug)]
pub struct Spread;

impl Statistic for Spread {
    const RESULTS_PER_CHANNEL: usize = 1;
    const ROUNDS: bool = true;

    #[inline(always)]
    fn of<const C: usize>(_: &Job, samples: impl Samples<C>, _: Goal) -> impl Reduction {
        AddMoments(samples)
    }
}

/// The sums of the distances of some values from `pivot`, and of their squares.
#[derive(Clone, Copy)]
#[repr(C)]
struct Distances<T: Element> {
    pivot: f64,
    sum: f64,
    squares: f64,
    rescaled: Rescaled<T>,
}

impl<T: Element> Distances<T> {
    #[inline(always)]
    fn new(pivot: f64, sum: f64, squares: f64) -> Self {
        Self { pivot, sum, squares, rescaled: Rescaled::zero() }
    }

    /// Takes on the distances of a channel of `pixels` from `pivot`. There must be none yet.
    #[inline(always)]
    fn measure<const C: usize, const N: usize>(
        &mut self,
        pixels: &[[T; C]; N],
        channel: usize,
        pivot: T,
    ) {
        if is_small_integer::<T>() {
            let (mut sum, mut squares) = (0, 0);
            for pixel in pixels {
                let distance = integer(pixel[channel]) - integer(pivot);
                (sum, squares) = (sum + distance, squares + sums::square(distance));
            }
            (self.pivot, self.sum, self.squares) = (pivot.as_f64(), sum.into(), squares as f64);
            return;
        }
        // From an infinite pivot, an infinite mean would come out as NaN.
        self.pivot = select_unpredictable(pivot.as_f64().is_finite(), pivot.as_f64(), 0.0);
        for pixel in pixels {
            let distance = pixel[channel].as_f64() - self.pivot;
            self.sum += distance;
            self.squares = mul_add(distance, distance, self.squares);
            self.rescaled = self.rescaled.add_product(distance, distance);
        }
    }

    /// The same `count` values, measured from `pivot`.
    #[inline(always)]
    fn about(self, pivot: f64, count: f64) -> Self {
        let shift = self.pivot - pivot;
        let sum = mul_add(count, shift, self.sum);
        let squares = mul_add(shift, self.sum + sum, self.squares);
        Self { pivot, sum, squares, rescaled: self.rescaled.add_product(self.sum + sum, shift) }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Moments<T: Element, const C: usize> {
    count: f64,
    channels: [Distances<T>; C],
}

// SAFETY: floats take any bits, and leave no padding.
unsafe impl<T: Element, const C: usize> Zeroable for Moments<T, C> {}
// SAFETY: as above.
unsafe impl<T: Element, const C: usize> Pod for Moments<T, C> {}

impl<T: Element, const C: usize> Moments<T, C> {
    /// Those of the pixels whose mask byte is not zero.
    #[inline(always)]
    fn of<const N: usize>(pixels: &[[T; C]; N], mask: Option<&[u8; N]>) -> Self {
        let count = mask.map_or(N as f64, |mask| {
            sums::of_packet(&mask.map(|byte| [byte]), None, Measure::NonZero)[0]
        });
        if size_of::<T>() == 1 {
            // Sums of bytes and of their squares are exact, so the pivot can be 0.
            let sum = sums::of_packet(pixels, mask, Measure::Value);
            let squares = sums::of_packet(pixels, mask, Measure::Square);
            let channels = from_fn(|c| Distances::new(0.0, sum[c], squares[c]));
            return Self { count, channels };
        }
        let pivot = mask.map_or(pixels[N - 1], |mask| any_selected(pixels, mask));
        // A pixel that is left out is replaced by the pivot's pixel, so its distance is 0. If that
        // pixel is ∞ or NaN, it is selected itself and has spoiled the sums already.
        let pixels = mask.map_or(*pixels, |mask| sums::blend(mask, pixels, &[pivot; N]));
        let mut channels = [Distances::new(0.0, -0.0, 0.0); C];
        for (channel, distances) in channels.iter_mut().enumerate() {
            distances.measure(&pixels, channel, pivot[channel]);
        }
        Self { count, channels }
    }
}

/// One of the pixels whose mask byte is not zero, or else zeros. They are taken four at a time, which
/// is whole words.
#[inline(always)]
fn any_selected<T: Element, const C: usize, const N: usize>(
    pixels: &[[T; C]; N],
    mask: &[u8; N],
) -> [T; C] {
    let (mut kept, mut seen) = ([[T::zeroed(); C]; 4], 0);
    for four in 0..N.div_ceil(4) {
        let lane = |index: usize| (4 * four + index).min(N - 1);
        let mask = from_fn(|index| mask[lane(index)]);
        kept = sums::blend(&mask, &from_fn(|index| from_fn(|c| pixels[lane(index)][c])), &kept);
        seen |= u32::from_ne_bytes(mask);
    }
    let choose =
        |found, index: usize| sums::blend(&[seen.to_ne_bytes()[index]], &[kept[index]], &found);
    (1..N.min(4)).fold([kept[0]], choose)[0]
}

struct AddMoments<S, const C: usize>(S);

impl<S: Samples<C>, const C: usize> Reduction for AddMoments<S, C> {
    type Partial = Moments<S::Element, C>;
    const RESULTS: usize = C;
    const LOOKS_AHEAD: bool = S::LOOKS_AHEAD;

    #[inline(always)]
    fn empty() -> Self::Partial {
        Moments::zeroed()
    }

    #[inline(always)]
    fn merge(first: Self::Partial, second: Self::Partial) -> Self::Partial {
        let channels = from_fn(|channel| {
            let (mut a, mut b) = (first.channels[channel], second.channels[channel]);
            if size_of::<S::Element>() > 1 {
                let (shift, sum) = (b.pivot - a.pivot, a.sum + b.sum);
                let from_a = mul_add(second.count, shift, sum).abs();
                let from_b = mul_add(first.count, -shift, sum).abs();
                let pivot = select_unpredictable(from_b < from_a, b.pivot, a.pivot);
                (a, b) = (a.about(pivot, first.count), b.about(pivot, second.count));
            }
            Distances {
                pivot: a.pivot,
                sum: a.sum + b.sum,
                squares: a.squares + b.squares,
                rescaled: a.rescaled.plus(b.rescaled),
            }
        });
        Moments { count: first.count + second.count, channels }
    }

    #[inline(always)]
    #[expect(
        clippy::redundant_closure,
        reason = "a function that is passed by name is not inlined"
    )]
    unsafe fn read<const N: usize>(&self, at: Position) -> Self::Partial {
        // SAFETY: the caller's promise is the same.
        unsafe {
            self.0.read::<_, N>(
                at,
                #[inline(always)]
                |pixels, mask| Moments::of(pixels, mask),
            )
        }
    }

    #[inline(always)]
    unsafe fn finish<const LANES: usize>(
        &self,
        total: &Self::Partial,
        channel: usize,
    ) -> RawResult {
        let (count, distances) = (total.count, total.channels[channel]);
        if count == 0.0 {
            return NOTHING;
        }
        let offset = distances.sum / count;
        if !offset.is_finite() {
            return [offset, f64::NAN].map(number);
        }
        // Moving the pivot to the whole number nearest the mean keeps sums of integers exact, and
        // makes the result the same whichever pixel was the pivot.
        let Distances { pivot, sum, squares, rescaled } =
            distances.about(distances.pivot + round_ties_even(offset), count);
        let about_mean = mul_add(-sum, sum / count, squares);
        let deviation = rescaled.add_product(-sum, sum / count).root(about_mean, count);
        [pivot + sum / count, deviation].map(number)
    }
}
