//! Arithmetic on the two halves of a word, for targets that have no instruction for it.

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
