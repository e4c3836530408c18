//! Weighing pairs of neighbouring pixels of three or four bytes, which are read as aligned words.
//!
//! A GPU's cache takes as long over a byte as over a word, so this halves its work.

use super::image::{Image, Pixels, within};
use super::lanes::{Planar, each, each_in_rows};
use crate::arch;

impl Image {
    /// Whether each row is whole, aligned words, if its elements are bytes.
    #[inline(always)]
    pub fn is_in_words(self) -> bool {
        (self.start.addr() as u32 | self.pitch | self.items::<1>()).is_multiple_of(4)
    }
}

/// `N` such pairs in any row, and a weight for each pixel.
#[derive(Clone, Copy, Debug)]
pub struct Neighbours<const C: usize, const N: usize> {
    image: Image,
    /// The bytes from the start of a row to the word in which each pair starts.
    offsets: [u32; N],
    /// What puts the two bytes of each channel side by side: for the first two channels, and for the rest.
    selectors: [[u32; 2]; N],
    /// Whether each pair ends in a third word.
    are_long: [bool; N],
    weights: [u32; N],
}

impl<const C: usize> Pixels<u8, C> {
    /// The pairs that start nearest to `xs`.
    ///
    /// # Panics
    /// Unless the image [is in words](Image::is_in_words), and has two pixels in a row.
    #[inline(always)]
    pub fn neighbours<const N: usize>(
        self,
        xs: [i32; N],
        weights: [[i16; 2]; N],
    ) -> Neighbours<C, N> {
        const { assert!(C == 3 || C == 4) };
        assert!(self.0.is_in_words() && self.0.width >= 2);
        let starts: [u32; N] = each(|index| self.offset(self.start_of_run(xs[index], 2) as u32, 0));
        let selectors = each(|index| {
            let first = if C == 3 { 0x4130 } else { 0x5140 } + starts[index] % 4 * 0x1111;
            [first, (first + 0x2222) & 0x7777]
        });
        Neighbours {
            image: self.0,
            offsets: each(|index| starts[index] & !3),
            selectors,
            are_long: each(|index| starts[index] % 4 + 2 * C as u32 > 8),
            weights: each(|index| {
                u32::from(weights[index][0] as u16) | u32::from(weights[index][1] as u16) << 16
            }),
        }
    }
}

impl<const C: usize, const N: usize> Neighbours<C, N> {
    /// `sums` plus the weighted pixels in the row that is nearest to `y`.
    #[inline(always)]
    pub fn add_to(&self, sums: &Planar<i32, C, N>, y: i32) -> Planar<i32, C, N> {
        let row = self.image.address(0, within(y, self.image.height));
        let bytes: [[u32; 2]; N] = each(|index| {
            // SAFETY: each word that is read has a byte of the pair, and the row is whole words.
            let word = |further: usize| unsafe {
                u32::from_le(arch::load_element(row.add(self.offsets[index] as usize + further)))
            };
            let (low, high) = (word(0), word(4));
            // The last channel of a long pair has no byte in the first word.
            let outer = if self.are_long[index] { word(8) } else { low };
            let [first, rest] = self.selectors[index];
            [arch::permute(low, high, first), arch::permute(outer, high, rest)]
        });
        each_in_rows(|channel, index| {
            let add = if channel % 2 == 0 { arch::dot_low_pair } else { arch::dot_high_pair };
            add(self.weights[index], bytes[index][channel / 2], sums[channel][index])
        })
    }
}
