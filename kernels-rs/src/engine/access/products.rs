//! The exact product of a 16×32 and a 32×8 matrix of bytes, by the 32 lanes of a warp.
//!
//! Each lane gets four of the sums. On sm_90 the tensor cores make them, and a lane holds only a part of
//! each factor. Elsewhere a lane holds all that its own sums need, and so depends on no other.

use super::lanes::each;
use super::sheet::Sheet;
use crate::arch;

const WORDS: [usize; 2] = if cfg!(target_feature = "sm_90") { [4, 2] } else { [16, 16] };

/// The column and the row of each of a lane's sums.
#[inline(always)]
pub fn places_of(lane: u32) -> [[u32; 2]; 4] {
    each(|index| [2 * (lane % 4) + index as u32 % 2, lane / 4 + 8 * (index as u32 / 2)])
}

/// What a lane holds of the left factor.
#[derive(Clone, Copy, Debug)]
pub struct Left([u32; WORDS[0]]);

impl Left {
    /// The first 32 bytes of the first 16 rows of `sheet`.
    ///
    /// # Safety
    /// The sheet must have them from the start of a chunk on, and no thread write them in this phase. All
    /// of a warp must make this same call, each with its own `lane`.
    #[inline(always)]
    pub unsafe fn read(sheet: Sheet<u8, false>, lane: u32) -> Self {
        #[cfg(target_feature = "sm_90")]
        // SAFETY: the caller's promise is the same.
        return Self(unsafe {
            arch::load_fragment(sheet.at(lane / 16 * 16, lane % 16).address(16))
        });
        #[cfg(not(target_feature = "sm_90"))]
        Self(bytemuck::cast::<[[u32; 4]; 4], _>(each(|chunk| {
            let from = sheet.at(chunk as u32 % 2 * 16, lane / 4 + chunk as u32 / 2 * 8);
            // SAFETY: the caller vouches for the chunk.
            unsafe { arch::load_shared(from.address(16)) }
        })))
    }

    /// `sums` plus this lane's part of the product.
    ///
    /// # Safety
    /// All of a warp must make this same call.
    #[inline(always)]
    pub unsafe fn times(self, right: Right, sums: [u32; 4]) -> [u32; 4] {
        #[cfg(target_feature = "sm_90")]
        // SAFETY: the caller's promise is the same.
        return unsafe { arch::multiply_fragments(self.0, right.0, sums) };
        #[cfg(not(target_feature = "sm_90"))]
        each(|index| {
            (0..8).fold(sums[index], |sum, word| {
                arch::dot_bytes(self.0[index / 2 * 8 + word], right.0[index % 2 * 8 + word], sum)
            })
        })
    }
}

/// What a lane holds of the right factor.
#[derive(Clone, Copy, Debug)]
pub struct Right([u32; WORDS[1]]);

impl Right {
    /// `word` gives four bytes of a column, from a row on downwards. It gets the column, and then the row.
    #[inline(always)]
    pub fn read(lane: u32, word: impl Fn(u32, u32) -> u32) -> Self {
        Self(each(|index| match cfg!(target_feature = "sm_90") {
            true => word(lane / 4, 4 * (lane % 4) + 16 * index as u32),
            false => word(2 * (lane % 4) + index as u32 / 8, 4 * (index as u32 % 8)),
        }))
    }
}

/// Each of `sums` plus the products of its pair with `weights`. On x86-64 it is two instructions.
///
/// # Safety
/// The caller must be a [wide](super::tile::Tile) tile.
#[inline(always)]
pub unsafe fn add_pairs(sums: [i32; 8], pairs: &[[i16; 2]; 8], weights: [i16; 2]) -> [i32; 8] {
    // SAFETY: a wide tile runs only where the CPU has vectors.
    #[cfg(target_arch = "x86_64")]
    let products = unsafe { arch::multiply_pairs(pairs, weights) };
    #[cfg(not(target_arch = "x86_64"))]
    let products: [i32; 8] =
        each(|at| (0..2).map(|half| i32::from(pairs[at][half]) * i32::from(weights[half])).sum());
    each(|at| sums[at].wrapping_add(products[at]))
}
