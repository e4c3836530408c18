//! Four bytes at a time in a word. A test gives *flags*: its answer in the top bit of each byte.

use super::packet::word_of;
use crate::arch;

const TOP_BITS: u32 = 0x8080_8080;

/// Flags the bytes that are not zero.
#[inline(always)]
fn nonzero(word: u32) -> u32 {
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
