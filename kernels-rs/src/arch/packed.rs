//! Arithmetic on the parts of a word, for targets that have no instruction for it.

use super::{f32_to_i8, f32_to_u8, permute};

/// The lesser of each pair of 16-bit halves.
#[inline(always)]
pub(crate) fn min_u16x2(a: u32, b: u32) -> u32 {
    a.min(b) & 0xffff_0000 | (a & 0xffff).min(b & 0xffff)
}

/// The greater of each pair of 16-bit halves.
#[inline(always)]
pub(crate) fn max_u16x2(a: u32, b: u32) -> u32 {
    a.max(b) & 0xffff_0000 | (a & 0xffff).max(b & 0xffff)
}

/// The nearest `u8` or `i8` to each value, as the bytes of a word.
#[inline(always)]
pub(crate) fn f32_to_bytes(values: [f32; 4], signed: bool) -> u32 {
    let [a, b, c, d] =
        values.map(|value| if signed { f32_to_i8(value) } else { f32_to_u8(value) } as u32);
    permute(permute(a, b, 0x40), permute(c, d, 0x40), 0x5410)
}
