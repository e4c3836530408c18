//! The sum of each channel, in twice the precision of `f64`.
//!
//! A packet is added up in integers or in `f64`, which is exact for integers. Packets are then merged with their
//! rounding errors kept on the side, so a sum of integers is exact however large it grows.

use core::array::from_fn;
use core::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable};

use super::rescaled::Rescaled;
use super::samples::{Goal, Measure, Samples, Statistic};
use crate::arch;
use crate::arch::words::word_of;
use crate::engine::access::bytes;
use crate::engine::access::plane::Position;
use crate::engine::run::job::Job;
use crate::engine::run::reduce::{RawResult, Reduction, number};
use crate::types::element::{Depth, Element, integer, is_small_integer};

/// The result of a channel is the nearest `f64` to its sum, and what that leaves over.
#[derive(Debug)]
pub struct Sum;

impl Statistic for Sum {
    const RESULTS_PER_CHANNEL: usize = 1;
    const ROUNDS: bool = true;

    #[inline(always)]
    fn of<const C: usize>(_: &Job, samples: impl Samples<C>, goal: Goal) -> impl Reduction {
        AddUp(samples, goal)
    }
}

/// A running sum of values of `T`, and the error that it has made.
#[derive(Clone, Copy)]
#[repr(C)]
struct RunningSum<T: Element> {
    sum: f64,
    error: f64,
    /// Only a sum of squares uses them.
    rescaled: Rescaled<T>,
}

// SAFETY: floats take any bits, and leave no padding.
unsafe impl<T: Element> Zeroable for RunningSum<T> {}
// SAFETY: as above.
unsafe impl<T: Element> Pod for RunningSum<T> {}

impl<T: Element> RunningSum<T> {
    #[inline(always)]
    fn of(sum: f64) -> Self {
        // Adding −0 changes nothing, so the compiler leaves that addition out.
        Self { sum, error: -0.0, rescaled: Rescaled::zero() }
    }

    /// Knuth's two-sum finds the error of the addition exactly.
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        let sum = self.sum + other.sum;
        let added = sum - self.sum;
        let lost = (self.sum - (sum - added)) + (other.sum - added);
        let rescaled = self.rescaled.plus(other.rescaled);
        Self { sum, error: self.error + other.error + lost, rescaled }
    }

    /// That of each channel, over the pixels whose mask byte is not zero.
    #[inline(always)]
    fn of_each<const C: usize, const N: usize>(
        pixels: &[[T; C]; N],
        mask: Option<&[u8; N]>,
        measure: Measure,
    ) -> [Self; C] {
        let mut sums = of_packet(pixels, mask, measure).map(Self::of);
        if T::DEPTH == Depth::F64 && measure == Measure::Square {
            for pixel in &selected(pixels, mask) {
                for (channel, sum) in sums.iter_mut().enumerate() {
                    let value = pixel[channel].as_f64();
                    sum.rescaled = sum.rescaled.add_product(value, value);
                }
            }
        }
        sums
    }
}

struct AddUp<S, const C: usize>(S, Goal);

impl<S: Samples<C>, const C: usize> Reduction for AddUp<S, C> {
    type Partial = [RunningSum<S::Element>; C];
    const RESULTS: usize = C;
    const LOOKS_AHEAD: bool = S::LOOKS_AHEAD;

    #[inline(always)]
    fn empty() -> Self::Partial {
        [RunningSum::of(0.0); C]
    }

    #[inline(always)]
    fn merge(a: Self::Partial, b: Self::Partial) -> Self::Partial {
        from_fn(|channel| a[channel].plus(b[channel]))
    }

    #[inline(always)]
    unsafe fn read<const N: usize>(&self, at: Position) -> Self::Partial {
        // SAFETY: the caller's promise is the same.
        unsafe {
            self.0.read::<_, N>(
                at,
                #[inline(always)]
                |pixels, mask| RunningSum::of_each(pixels, mask, self.1.measure),
            )
        }
    }

    #[inline(always)]
    unsafe fn finish<const LANES: usize>(
        &self,
        totals: &Self::Partial,
        channel: usize,
    ) -> RawResult {
        let Goal { measure, joins_channels } = self.1;
        let RunningSum { sum, error, rescaled } = match joins_channels {
            true => totals[1..].iter().fold(totals[0], |all, &total| all.plus(total)),
            false => totals[channel],
        };
        // The error of a sum that is not finite is NaN, and means nothing.
        let plain = RunningSum::<S::Element>::of(sum);
        let RunningSum { sum, error, .. } =
            if error.is_finite() { plain.plus(RunningSum::of(error)) } else { plain };
        (if measure == Measure::Square { [rescaled.root(sum, 1.0), 0.0] } else { [sum, error] })
            .map(number)
    }
}

/// The sum of `measure` over the pixels whose mask byte is not zero.
#[inline(always)]
pub(super) fn of_packet<T: Element, const C: usize, const N: usize>(
    pixels: &[[T; C]; N],
    mask: Option<&[u8; N]>,
    measure: Measure,
) -> [f64; C] {
    if !arch::HAS_BYTE_LANES && size_of::<T>() == 1 && N.is_multiple_of(4) {
        by_words(pixels, mask, measure)
    } else {
        by_lanes(pixels, mask, measure)
    }
}

#[inline(always)]
fn by_lanes<T: Element, const C: usize, const N: usize>(
    pixels: &[[T; C]; N],
    mask: Option<&[u8; N]>,
    measure: Measure,
) -> [f64; C] {
    let pixels = selected(pixels, mask);
    // Most GPUs take 32 to 64 times as long for `f64` as for integers.
    match measure {
        Measure::NonZero => add_up(&pixels, |value| u32::from(value != T::zeroed())).map(f64::from),
        Measure::Value if is_small_integer::<T>() => add_up(&pixels, integer).map(f64::from),
        Measure::Magnitude if is_small_integer::<T>() => {
            add_up(&pixels, |value| integer(value).abs()).map(f64::from)
        }
        Measure::Square if is_small_integer::<T>() => {
            add_up(&pixels, |value| square(integer(value))).map(|sum| sum as f64)
        }
        Measure::Value => add_up(&pixels, T::as_f64),
        Measure::Magnitude => add_up(&pixels, |value| value.as_f64().abs()),
        Measure::Square => add_up(&pixels, |value| value.as_f64() * value.as_f64()),
    }
}

/// The square of a small integer, or of the difference of two.
#[inline(always)]
pub(super) fn square(value: i32) -> i64 {
    // It fits 32 bits without a sign.
    value.wrapping_mul(value).cast_unsigned().into()
}

/// The pixels, with zeros for those that `mask` leaves out. Zero adds nothing, however it is measured.
#[inline(always)]
fn selected<T: Element, const C: usize, const N: usize>(
    pixels: &[[T; C]; N],
    mask: Option<&[u8; N]>,
) -> [[T; C]; N] {
    mask.map_or(*pixels, |mask| blend(mask, pixels, &[[T::zeroed(); C]; N]))
}

/// The pixels of `new` that `mask` selects, and those of `old` elsewhere.
#[inline(always)]
pub(super) fn blend<T: Element, const C: usize, const N: usize>(
    mask: &[u8; N],
    new: &[[T; C]; N],
    old: &[[T; C]; N],
) -> [[T; C]; N] {
    if !arch::HAS_BYTE_LANES && size_of::<[T; C]>() < 4 && N.is_multiple_of(4) {
        return bytes::blend(mask, new, old);
    }
    // Channel by channel, as the choice of a whole pixel would go through memory.
    from_fn(|lane| from_fn(|c| select_unpredictable(mask[lane] != 0, new[lane][c], old[lane][c])))
}

#[inline(always)]
fn add_up<T: Copy, U: Copy + core::ops::Add<Output = U>, const C: usize, const N: usize>(
    pixels: &[[T; C]; N],
    measure: impl Fn(T) -> U,
) -> [U; C] {
    let mut sums = from_fn(|channel| measure(pixels[0][channel]));
    for pixel in &pixels[1..] {
        sums = from_fn(|channel| sums[channel] + measure(pixel[channel]));
    }
    sums
}

/// For bytes, of which one dot product adds up four.
#[inline(always)]
fn by_words<T: Element, const C: usize, const N: usize>(
    pixels: &[[T; C]; N],
    mask: Option<&[u8; N]>,
    measure: Measure,
) -> [f64; C] {
    const ONES: u32 = 0x0101_0101;
    let word = |index| {
        word_of(pixels, index) & mask.map_or(u32::MAX, |mask| bytes::selected(mask, C, index))
    };
    let words = N * C / 4;
    let is_signed = T::DEPTH == Depth::I8;
    let magnitudes = |index| if is_signed { bytes::magnitudes(word(index)) } else { word(index) };
    // Flipping the sign bit makes a signed byte unsigned, and greater by this.
    let bias = if is_signed && measure == Measure::Value { 0x80 } else { 0 };
    let sums = match measure {
        Measure::Value if is_signed => dot_up(words, |index| (word(index) ^ (bias * ONES), ONES)),
        Measure::Value | Measure::Magnitude => dot_up(words, |index| (magnitudes(index), ONES)),
        Measure::Square => dot_up(words, |index| (magnitudes(index), magnitudes(index))),
        Measure::NonZero => {
            dot_up(words, |index| (bytes::nonzero(word(index)) & (0x80 * ONES), ONES))
                .map(|sum| sum / 0x80)
        }
    };
    sums.map(|sum| f64::from(sum as i32 - (N as u32 * bias) as i32))
}

/// For each channel, the sum of the products of its bytes in each word's two `factors`.
#[inline(always)]
fn dot_up<const C: usize>(words: usize, factors: impl Fn(usize) -> (u32, u32)) -> [u32; C] {
    let mut sums = [0; C];
    for index in 0..words {
        let (left, right) = factors(index);
        sums = from_fn(|channel| {
            let own = from_fn(|byte| if (4 * index + byte) % C == channel { 0xff } else { 0 });
            arch::dot_bytes(left, right & u32::from_le_bytes(own), sums[channel])
        });
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only the GPU takes the word path, so the host's other tests never reach it.
    fn words_agree_with_lanes<T: Element, const C: usize>() {
        let mut random = fastrand::Rng::with_seed(C as u64);
        for _ in 0..500 {
            let pixels: [[T; C]; 16] =
                from_fn(|_| from_fn(|_| bytemuck::cast(random.u8(..) << random.u8(..8))));
            let mask = from_fn(|_| random.u8(..2) << random.u8(..8));
            for measure in [Measure::Value, Measure::Magnitude, Measure::Square, Measure::NonZero] {
                for mask in [None, Some(&mask)] {
                    assert_eq!(by_words(&pixels, mask, measure), by_lanes(&pixels, mask, measure));
                }
            }
        }
    }

    #[test]
    fn packed_bytes_give_the_sums_of_each_channel() {
        words_agree_with_lanes::<u8, 1>();
        words_agree_with_lanes::<u8, 2>();
        words_agree_with_lanes::<u8, 3>();
        words_agree_with_lanes::<u8, 4>();
        words_agree_with_lanes::<i8, 1>();
        words_agree_with_lanes::<i8, 3>();
    }
}
