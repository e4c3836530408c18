//! Four bytes at a time in a word. A test gives *flags*: its answer in the top bit of each byte.

use bytemuck::Pod;

use crate::arch;
use crate::arch::UNIT_STEPS;
use crate::arch::words::{from_words, word_of};
use crate::types::element::{Depth, Element};

const TOP_BITS: u32 = 0x8080_8080;

/// Flags the bytes that are not zero.
#[inline(always)]
pub(crate) fn nonzero(word: u32) -> u32 {
    ((word & !TOP_BITS) + !TOP_BITS) | word
}

/// Flags the bytes of `a` that are no less than those of `b`.
#[inline(always)]
pub(crate) fn at_least(a: u32, b: u32, signed: bool) -> u32 {
    // With the top bits forced, no byte borrows from the next.
    let by_low_bits = (a | TOP_BITS) - (b & !TOP_BITS);
    let by_top_bit = if signed { b } else { a };
    (a ^ b) & by_top_bit | !(a ^ b) & by_low_bits
}

/// 0xff or 0 in each byte, from the flag that the same nibble of `selector` names.
#[inline(always)]
fn widen_flags(flags: u32, selector: u32) -> u32 {
    arch::permute(flags, 0, selector | 0x8888)
}

/// The bytes of `flagged` where there is a flag, and those of `other` elsewhere.
#[inline(always)]
pub(crate) fn select(flags: u32, flagged: u32, other: u32) -> u32 {
    let mask = widen_flags(flags, 0x3210);
    flagged & mask | other & !mask
}

/// 0xff for each byte in word `index` of a packet that `mask` selects, and 0 for the others.
#[inline(always)]
pub(crate) fn selected<const N: usize>(mask: &[u8; N], item_bytes: usize, index: usize) -> u32 {
    let selector: usize =
        (0..4).map(|byte| ((4 * index + byte) / item_bytes % 4) << (4 * byte)).sum();
    widen_flags(nonzero(word_of(mask, index / item_bytes)), selector as u32)
}

/// The items of `new` that `mask` selects, and those of `old` elsewhere. `N` is a multiple of 4.
#[inline(always)]
pub(crate) fn blend<P: Pod, const N: usize>(mask: &[u8; N], new: &[P; N], old: &[P; N]) -> [P; N] {
    from_words(|index| {
        let selected = selected(mask, size_of::<P>(), index);
        word_of(new, index) & selected | word_of(old, index) & !selected
    })
}

/// The absolute value of each signed byte, as an unsigned one.
#[inline(always)]
pub(crate) fn magnitudes(word: u32) -> u32 {
    (word ^ widen_flags(word, 0x3210)) + ((word & TOP_BITS) >> 7)
}

/// The integer of one or two bytes that starts at `byte` of `word`. It is placed in the low bits
/// of 2^23, where each step is worth one, as a GPU's conversion unit is slow.
#[inline(always)]
pub(crate) fn to_f32<T: Element>(word: u32, byte: usize) -> f32 {
    const ORIGIN: f32 = (1 << 23) as f32;
    // Flipping the sign bits makes signed integers unsigned.
    let signs = match T::DEPTH {
        Depth::I8 => TOP_BITS,
        Depth::I16 => 0x8000_8000,
        _ => 0,
    };
    let selector = if size_of::<T>() == 1 { 0x7650 + byte } else { 0x7610 + 0x11 * byte };
    let bits = arch::permute(word ^ signs, ORIGIN.to_bits(), selector as u32);
    f32::from_bits(bits) - (ORIGIN - T::LOWEST.as_f32())
}

/// A word whose low half is the nearest 16-bit integer `T` to `value`, by the same means.
#[inline(always)]
pub(crate) fn from_f32<T: Element>(value: f32) -> u32 {
    let value = if T::DEPTH == Depth::I16 && value.is_nan() { 0.0 } else { value };
    (value.greater(T::LOWEST.as_f32()).lesser(T::HIGHEST.as_f32()) + UNIT_STEPS).to_bits()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_round_and_saturate_to_halves() {
        let quarters = (-140_000..280_000).map(|quarter| quarter as f32 / 4.0);
        for value in quarters.chain([f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -0.0, 1e30]) {
            assert_eq!(from_f32::<u16>(value) as u16, value.round_ties_even() as u16);
            assert_eq!(from_f32::<i16>(value) as i16, value.round_ties_even() as i16);
        }
    }

    /// Only the GPU converts this way, so the host's other tests never reach it.
    #[test]
    fn every_small_integer_becomes_its_float() {
        for half in 0..=u16::MAX {
            let word = u32::from(!half) << 16 | u32::from(half);
            for (byte, value) in word.to_le_bytes().into_iter().enumerate() {
                assert_eq!(to_f32::<u8>(word, byte), f32::from(value));
                assert_eq!(to_f32::<i8>(word, byte), f32::from(value as i8));
            }
            for (byte, value) in [(0, half), (2, !half)] {
                assert_eq!(to_f32::<u16>(word, byte), f32::from(value));
                assert_eq!(to_f32::<i16>(word, byte), f32::from(value as i16));
            }
        }
    }
}
