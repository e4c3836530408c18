//! The least and greatest value of each channel within one packet.

use core::array::from_fn;

use crate::arch;
use crate::arch::words::{from_words, word_of};
use crate::engine::access::bytes;
use crate::types::element::{Depth, Element};

/// The minima and the maxima of `C` channels.
pub(super) type Range<T, const C: usize> = [[T; C]; 2];

/// The range of no pixels, which any value but NaN widens or meets.
#[inline(always)]
pub(super) fn empty<T: Element, const C: usize>() -> Range<T::Wide, C> {
    [[T::HIGHEST.widen(); C], [T::LOWEST.widen(); C]]
}

/// The range of the pixels whose mask byte is not zero. NaN is skipped.
#[inline(always)]
pub(super) fn of_packet<T: Element, const C: usize, const N: usize>(
    pixels: &[[T; C]; N],
    mask: Option<&[u8; N]>,
) -> Range<T::Wide, C> {
    if arch::HAS_BYTE_LANES && N.is_power_of_two() && T::DEPTH != Depth::F16 {
        by_halves(pixels, mask)
    } else if !arch::HAS_BYTE_LANES && size_of::<T>() == 1 && N.is_multiple_of(4) {
        by_words(pixels, mask, arch::HAS_PACKED_MIN_MAX)
    } else {
        by_lanes(pixels, mask)
    }
}

/// The same in fewer instructions for most results of a program, which has none to spare.
#[inline(always)]
pub(super) fn of_results<T: Element, const C: usize, const N: usize>(
    pixels: &[[T; C]; N],
    mask: Option<&[u8; N]>,
) -> Range<T::Wide, C> {
    if arch::HAS_PACKED_MIN_MAX
        && T::DEPTH == Depth::F32
        && N > 2
        && mask.is_none()
        && let Some(range) = by_bits(pixels)
    {
        return range;
    }
    of_packet(pixels, mask)
}

#[inline(always)]
fn by_lanes<T: Element, const C: usize, const N: usize>(
    pixels: &[[T; C]; N],
    mask: Option<&[u8; N]>,
) -> Range<T::Wide, C> {
    let [mut min, mut max] = empty::<T, C>();
    for (lane, pixel) in pixels.iter().enumerate() {
        let selected = mask.is_none_or(|mask| mask[lane] != 0);
        for channel in 0..C {
            let value = pixel[channel].widen();
            let or = |neutral: T| if selected { value } else { neutral.widen() };
            min[channel] = min[channel].lesser(or(T::HIGHEST));
            max[channel] = max[channel].greater(or(T::LOWEST));
        }
    }
    [min, max]
}

/// For a CPU, on which one vector instruction folds half of a packet onto the other. Zeros of both
/// signs tie.
#[inline(always)]
fn by_halves<T: Element, const C: usize, const N: usize>(
    pixels: &[[T; C]; N],
    mask: Option<&[u8; N]>,
) -> Range<T::Wide, C> {
    #[inline(always)]
    fn best<T: Element, const C: usize, const N: usize>(
        mut pixels: [[T; C]; N],
        mask: Option<&[u8; N]>,
        worst: T,
        beats: impl Fn(&T, &T) -> bool,
    ) -> [T::Wide; C] {
        let values = pixels.as_flattened_mut();
        for (index, value) in values.iter_mut().enumerate() {
            let counts = mask.is_none_or(|mask| mask[index / C] != 0) & beats(value, &worst);
            *value = if counts { *value } else { worst };
        }
        for half in (0..N.ilog2()).rev().map(|round| C << round) {
            for index in 0..half {
                let (near, far) = (values[index], values[index + half]);
                values[index] = if beats(&far, &near) { far } else { near };
            }
        }
        from_fn(|channel| values[channel].widen())
    }
    [best(*pixels, mask, T::HIGHEST, T::lt), best(*pixels, mask, T::LOWEST, T::gt)]
}

/// For floats, unless one is negative or NaN. The others have the order of their bits, and one
/// instruction compares three integers.
#[inline(always)]
fn by_bits<T: Element, const C: usize, const N: usize>(
    pixels: &[[T; C]; N],
) -> Option<Range<T::Wide, C>> {
    let fold = |function: fn(u32, u32) -> u32| -> [u32; C] {
        from_fn(|channel| {
            (1..N).fold(word_of(pixels, channel), |kept, lane| {
                function(kept, word_of(pixels, lane * C + channel))
            })
        })
    };
    let max = fold(u32::max);
    if max.into_iter().fold(0, u32::max) > f32::INFINITY.to_bits() {
        return None;
    }
    Some(from_words(|index| [fold(u32::min), max][index / C][index % C]))
}

/// For bytes, which arrive faster than they can be compared one at a time.
///
/// The high byte of a word decides its order, so the minimum of words that are shifted up ranks the
/// byte that this puts on top. If `is_packed`, each 16-bit half is ranked on its own, which takes
/// half the shifts. Words a whole number of pixels apart hold the same channels in the same places,
/// and fold into the same candidates.
#[inline(always)]
fn by_words<T: Element, const C: usize, const N: usize>(
    pixels: &[[T; C]; N],
    mask: Option<&[u8; N]>,
    is_packed: bool,
) -> Range<T::Wide, C> {
    // Flipping the sign bit orders signed bytes as unsigned ones.
    let bias: u8 = if T::DEPTH == Depth::I8 { 0x80 } else { 0 };
    let period = if 4usize.is_multiple_of(C) { 1 } else { C };
    let shifts = if is_packed { 2 } else { 4 };
    let lesser = |a, b| if is_packed { arch::min_u16x2(a, b) } else { u32::min(a, b) };
    let greater = |a, b| if is_packed { arch::max_u16x2(a, b) } else { u32::max(a, b) };
    let (mut low, mut high) = ([[u32::MAX; 4]; C], [[0; 4]; C]);
    for index in 0..N * C / 4 {
        let word = word_of(pixels, index) ^ u32::from_ne_bytes([bias; 4]);
        let selected = mask.map_or(u32::MAX, |mask| bytes::selected(mask, C, index));
        for byte in 0..shifts {
            let (low, high) = (&mut low[index % period][byte], &mut high[index % period][byte]);
            let shift = 8 * (shifts - 1 - byte);
            *low = lesser(*low, (word | !selected) << shift);
            *high = greater(*high, (word & selected) << shift);
        }
    }

    let (mut min, mut max) = ([u32::MAX; C], [0; C]);
    for byte in 0..4 * period {
        let shift = if is_packed && byte % 4 < 2 { 16 } else { 0 };
        let on_top = |candidates: &[[u32; 4]; C]| candidates[byte / 4][byte % shifts] << shift;
        min[byte % C] = min[byte % C].min(on_top(&low));
        max[byte % C] = max[byte % C].max(on_top(&high));
    }
    let element = |top: u32| bytemuck::cast::<u8, T>((top >> 24) as u8 ^ bias).widen();
    [from_fn(|channel| element(min[channel])), from_fn(|channel| element(max[channel]))]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only a GPU takes the word path, so the host's other tests never reach it.
    fn words_agree_with_lanes<T: Element, const C: usize>() {
        let mut random = fastrand::Rng::with_seed(C as u64);
        for _ in 0..2000 {
            let pixels: [[T; C]; 16] = from_fn(|_| from_fn(|_| bytemuck::cast(random.u8(..))));
            let density = random.u8(..);
            let mask = from_fn(|_| if random.u8(..) < density { 1 << random.u8(..8) } else { 0 });
            for mask in [None, Some(&mask)] {
                let by_words = [false, true].map(|is_packed| by_words(&pixels, mask, is_packed));
                assert_eq!(by_words, [by_lanes(&pixels, mask); 2]);
            }
        }
    }

    #[test]
    fn bits_give_the_range_of_floats_that_are_neither_negative_nor_nan() {
        let pixels = |odd| [[0.0, 7.5], [f32::INFINITY, 1e-40], [2.0, odd]];
        assert_eq!(by_bits(&pixels(9.0)), Some([[0.0, 1e-40], [f32::INFINITY, 9.0]]));
        assert_eq!([-0.0, -1.0, f32::NAN].map(|odd| by_bits(&pixels(odd))), [None; 3]);
    }

    #[test]
    fn packed_bytes_give_the_range_of_each_channel() {
        words_agree_with_lanes::<u8, 1>();
        words_agree_with_lanes::<u8, 2>();
        words_agree_with_lanes::<u8, 3>();
        words_agree_with_lanes::<u8, 4>();
        words_agree_with_lanes::<i8, 1>();
        words_agree_with_lanes::<i8, 3>();
    }
}
