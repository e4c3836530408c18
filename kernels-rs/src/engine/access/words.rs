//! Arithmetic on the four bytes of a word, for the image kernels.

use super::lanes::each;
use crate::arch;

/// `sum` plus the products of the bytes of `word` and of `weights`.
#[inline(always)]
pub fn dot_bytes(word: u32, weights: u32, sum: u32) -> u32 {
    arch::dot_bytes(word, weights, sum)
}

/// The same where the weights are signed.
#[inline(always)]
pub fn dot_signed_bytes(word: u32, weights: u32, sum: u32) -> u32 {
    arch::dot_signed_bytes(word, weights, sum)
}

/// The nearest byte to each value.
#[inline(always)]
pub fn nearest(values: [f32; 4]) -> u32 {
    arch::f32_to_bytes(values, false)
}

/// The byte at or below each.
#[inline(always)]
pub fn floors(values: [f32; 4]) -> u32 {
    arch::truncate_to_bytes(values)
}

/// The nearest byte to each integer.
#[inline(always)]
pub fn clamped(values: [i32; 4]) -> u32 {
    arch::clamp_to_bytes(values)
}

/// The columns of a square of bytes, given its rows.
#[inline(always)]
pub fn transposed([a, b, c, d]: [u32; 4]) -> [u32; 4] {
    let pairs = |a, b| [arch::permute(a, b, 0x5140), arch::permute(a, b, 0x7362)];
    let (upper, lower) = (pairs(a, b), pairs(c, d));
    each(|column| arch::permute(upper[column / 2], lower[column / 2], [0x5410, 0x7632][column % 2]))
}
