//! Bytes two at a time, which is how a GPU compares and adds them fastest.

use crate::arch;

/// A byte in each half of a word. Sums and products have room up to 16 bits.
#[derive(Clone, Copy, Debug)]
pub struct BytePair(pub u32);

impl BytePair {
    /// Bytes 0 and 2 of `word`, and bytes 1 and 3.
    #[inline(always)]
    pub fn split(word: u32) -> [Self; 2] {
        [Self(word & 0x00ff_00ff), Self(arch::permute(word, 0, 0x4341))]
    }

    /// The word that splits into these.
    #[inline(always)]
    pub fn join([Self(even), Self(odd)]: [Self; 2]) -> u32 {
        odd.wrapping_mul(256).wrapping_add(even)
    }

    /// The lesser byte in each half.
    #[inline(always)]
    pub fn lesser(self, other: Self) -> Self {
        Self(arch::min_byte_pairs(self.0, other.0))
    }

    /// The greater.
    #[inline(always)]
    pub fn greater(self, other: Self) -> Self {
        Self(arch::max_byte_pairs(self.0, other.0))
    }
}

/// The four bytes that start `skipped` into the two words, which is at most 4.
#[inline(always)]
pub fn bytes_from(low: u32, high: u32, skipped: u32) -> u32 {
    arch::permute(low, high, 0x3210 + 0x1111 * skipped)
}
