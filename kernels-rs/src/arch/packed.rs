//! Arithmetic on the parts of a word, for targets that have no instruction for it.

use super::{f32_to_i8, f32_to_u8, permute, truncate_to_u8};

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
    low_bytes(values.map(|value| if signed { f32_to_i8(value) } else { f32_to_u8(value) }))
}

/// The `u8` at or below each.
#[inline(always)]
pub(crate) fn truncate_to_bytes(values: [f32; 4]) -> u32 {
    low_bytes(values.map(truncate_to_u8))
}

/// The nearest number from 0 to 255.
#[inline(always)]
pub(crate) fn clamp_to_byte(value: i32) -> i32 {
    value.clamp(0, 255)
}

/// Four such numbers, as the bytes of a word.
#[inline(always)]
pub(crate) fn clamp_to_bytes(values: [i32; 4]) -> u32 {
    low_bytes(values.map(clamp_to_byte))
}

#[inline(always)]
fn low_bytes(values: [i32; 4]) -> u32 {
    let [a, b, c, d] = values.map(i32::cast_unsigned);
    permute(permute(a, b, 0x40), permute(c, d, 0x40), 0x5410)
}
