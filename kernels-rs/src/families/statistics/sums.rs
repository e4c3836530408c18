//! The sum of each channel, in twice the precision of `f64`.
//!
//! A packet is added up in `f64`, which is exact for integers. Packets are then merged with their
//! rounding errors kept on the side, so a sum of integers is exact however large it grows.

use core::array::from_fn;
use core::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable};

use super::samples::{Goal, Measure, Samples, Statistic};
use crate::arch;
use crate::arch::words::word_of;
use crate::engine::access::bytes;
use crate::engine::access::plane::Position;
use crate::engine::run::job::Job;
use crate::engine::run::reduce::{RawResult, Reduction, number};
use crate::math::sqrt;
use crate::types::element::{Depth, Element};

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

/// A running sum, and the error that it has made.
#[derive(Clone, Copy)]
#[repr(C)]
struct RunningSum {
    sum: f64,
    error: f64,
}

// SAFETY: two floats take any bits, and leave no padding.
unsafe impl Zeroable for RunningSum {}
// SAFETY: as above.
unsafe impl Pod for RunningSum {}

impl RunningSum {
    #[inline(always)]
    fn of(sum: f64) -> Self {
        // Adding −0 changes nothing, so the compiler leaves that addition out.
        Self { sum, error: -0.0 }
    }

    /// Knuth's two-sum finds the error of the addition exactly.
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        let sum = self.sum + other.sum;
        let added = sum - self.sum;
        let lost = (self.sum - (sum - added)) + (other.sum - added);
        Self { sum, error: self.error + other.error + lost }
    }
}

struct AddUp<S, const C: usize>(S, Goal);

impl<S: Samples<C>, const C: usize> Reduction for AddUp<S, C> {
    type Partial = [RunningSum; C];
    const RESULTS: usize = C;
    const LOOKS_AHEAD: bool = S::LOOKS_AHEAD;

    #[inline(always)]
    fn empty() -> [RunningSum; C] {
        [RunningSum::of(0.0); C]
    }

    #[inline(always)]
    fn merge(a: [RunningSum; C], b: [RunningSum; C]) -> [RunningSum; C] {
        from_fn(|channel| a[channel].plus(b[channel]))
    }

    #[inline(always)]
    unsafe fn read<const N: usize>(&self, at: Position) -> [RunningSum; C] {
        // SAFETY: the caller's promise is the same.
        let sums = unsafe {
            self.0.read::<_, N>(
                at,
                #[inline(always)]
                |pixels, mask| of_packet(pixels, mask, self.1.measure),
            )
        };
        sums.map(RunningSum::of)
    }

    #[inline(always)]
    unsafe fn finish<const LANES: usize>(
        &self,
        totals: &[RunningSum; C],
        channel: usize,
    ) -> RawResult {
        let Goal { measure, joins_channels } = self.1;
        let RunningSum { sum, error } = match joins_channels {
            true => totals[1..].iter().fold(totals[0], |all, &total| all.plus(total)),
            false => totals[channel],
        };
        // The error of a sum that is not finite is NaN, and means nothing.
        let RunningSum { sum, error } = if error.is_finite() {
            RunningSum::of(sum).plus(RunningSum::of(error))
        } else {
            RunningSum::of(sum)
        };
        (if measure == Measure::Square { [sqrt(sum), 0.0] } else { [sum, error] }).map(number)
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
    // Zero adds nothing, however it is measured.
    let pixels = mask.map_or(*pixels, |mask| blend(mask, pixels, &[[T::zeroed(); C]; N]));
    match measure {
        Measure::Value => add_up(&pixels, T::as_f64),
        Measure::Magnitude => add_up(&pixels, |value| value.as_f64().abs()),
        Measure::Square => add_up(&pixels, |value| value.as_f64() * value.as_f64()),
        Measure::NonZero => add_up(&pixels, |value| u32::from(value != T::zeroed())).map(f64::from),
    }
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
