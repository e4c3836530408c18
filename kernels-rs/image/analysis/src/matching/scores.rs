//! From a window's sums to its score, and from a tile's scores to its outputs.

use bytemuck::Pod;
use gpu_kernels::engine::access::cells::Cells;
use gpu_kernels::engine::access::tile::Tile;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::Images;
use gpu_kernels::engine::run::tiled::Tiling;
use gpu_kernels::math::{Float, sqrt};

use crate::MAX_PIXELS;

/// The places of a tile.
pub const TILE: [u32; 2] = [64, 32];

/// The [`Key`] of each tile's best place, as the bits of an `f64`. Then the map, which may be left out.
pub(super) const OUTPUTS: &[Item] = &[Item::of::<f64>(1), Item::of::<f32>(1)];

/// What is summed over a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    /// The squares of its differences from the template. The least is the best.
    Difference,
    /// Its products with the template.
    Product,
    /// The same, once each has lost its mean.
    CentredProduct,
}

// SAFETY: it is one byte.
unsafe impl bytemuck::NoUninit for Kind {}

/// The parameters of matching.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Matching {
    /// The width and the height of the map.
    pub places: [u32; 2],
    /// Those of the template.
    pub template: [u32; 2],
    /// The channels of both the image and the template.
    pub channels: u32,
    /// What is summed.
    pub kind: Kind,
    /// Whether that is divided by the lengths of the window and of the template.
    pub is_normalised: bool,
    /// For bytes, the steps in each chunk of a template's row.
    pub(super) chunk_steps: u32,
}

/// An unsigned integer that holds any window's sum of squares over all channels, and so of products.
pub trait Whole: Pod + From<u32> + Into<u64> {
    /// `self + weight × other`, wrapping around.
    fn plus_times(self, weight: i32, other: Self) -> Self;
}

impl Whole for u32 {
    #[inline(always)]
    fn plus_times(self, weight: i32, other: Self) -> Self {
        self.wrapping_add(other.wrapping_mul(weight as Self))
    }
}

impl Whole for u64 {
    #[inline(always)]
    fn plus_times(self, weight: i32, other: Self) -> Self {
        self.wrapping_add(other.wrapping_mul(weight as Self))
    }
}

/// The sums of one window.
#[derive(Clone, Copy)]
pub(super) struct Sums {
    /// Of the kind's terms.
    pub(super) terms: f64,
    /// Of the squares of the window and of the template, without their means if the kind is centred.
    pub(super) squares: [f64; 2],
}

/// A place and its score as one number, which is greater for a better score, and then for an earlier place.
/// It is 0 for NaN.
pub(super) type Key = u64;

impl Matching {
    /// For a `template` that fits an `image` of those sizes.
    pub fn new(
        [image, template]: [[u32; 2]; 2],
        channels: u32,
        (kind, is_normalised): (Kind, bool),
    ) -> Self {
        let places = [0, 1].map(|axis| image[axis] - template[axis] + 1);
        let uncut = Self { places, template, channels, kind, is_normalised, chunk_steps: 1 };
        Self {
            chunk_steps: uncut.steps().div_ceil(uncut.steps().div_ceil(uncut.most_steps())),
            ..uncut
        }
    }

    /// The tiles across the map, and down.
    pub fn tiles(&self) -> [u32; 2] {
        [self.places[0].div_ceil(TILE[0]), self.places[1].div_ceil(TILE[1])]
    }

    /// The tiles of the map, if the outputs are those for it.
    pub(super) fn tiling(&self, images: &Images) -> Option<Tiling> {
        let ([keys, map, _], [width, height]) = (images.outputs, self.places);
        let fits = (1..=MAX_PIXELS as u64).contains(&(u64::from(width) * u64::from(height)))
            && keys.size() == self.tiles()
            && (!map.exists() || map.size() == self.places);
        fits.then_some(Tiling::fixed(self.places, TILE))
    }

    /// OpenCV's score, with its answers for a flat window and a flat template.
    #[inline(always)]
    pub(super) fn score<F: Float>(&self, Sums { terms, squares }: Sums) -> f32 {
        if !self.is_normalised {
            return terms as f32;
        }
        let [terms, window, template] = [terms, squares[0], squares[1]].map(F::round_from_f64);
        let (lengths, zero) = (sqrt(window * template), F::round_from_f32(0.0));
        match (self.kind, lengths == zero) {
            (Kind::CentredProduct, _) if template == zero => 1.0,
            (Kind::Difference, true) => 1.0,
            (_, true) => 0.0,
            (_, false) => (terms / lengths).as_f32().clamp(-1.0, 1.0),
        }
    }

    /// The bits to turn in a score's own, for a score of that sign.
    #[inline(always)]
    fn flip(&self, is_negative: bool) -> u32 {
        (u32::from(is_negative).wrapping_neg() | 1 << 31)
            ^ u32::from(self.kind == Kind::Difference).wrapping_neg()
    }

    #[inline(always)]
    pub(super) fn key(&self, score: f32, [x, y]: [u32; 2]) -> Key {
        // Adding +0 turns −0 into it.
        let rank = (score + 0.0).to_bits() ^ self.flip(score < 0.0);
        if score.is_nan() {
            0
        } else {
            u64::from(rank) << 32 | u64::from(!(y * self.places[0] + x))
        }
    }

    /// The score and the place of a key that is not 0.
    #[inline(always)]
    pub(super) fn unpack(&self, key: Key) -> (f32, [u32; 2]) {
        let (rank, index) = ((key >> 32) as u32, !(key as u32));
        let is_negative = (rank ^ self.flip(false)) >> 31 == 1;
        (
            f32::from_bits(rank ^ self.flip(is_negative)),
            [index % self.places[0], index / self.places[0]],
        )
    }

    /// Writes the outputs of `tile`, in items of `R` rows and `N` columns whose `scores` are given.
    ///
    /// # Safety
    /// `images` must be the running kernel's and have this tiling, and all threads of the tile must call.
    #[inline(always)]
    pub(super) unsafe fn put<const WIDE: bool, const R: usize, const N: usize>(
        &self,
        (images, tile): (&Images, &Tile<WIDE>),
        scores: impl Fn(u32, u32) -> [[f32; N]; R],
    ) {
        let ([left, top], [width, rows]) = (tile.corner, tile.size);
        // SAFETY: each item has places of its own, and one thread writes the tile's key.
        unsafe {
            let items = [width.div_ceil(N as u32), rows.div_ceil(R as u32)];
            let best = tile.fold(
                items,
                #[inline(always)]
                |x, y| {
                    let (x, y, mut best) = (x * N as u32, y * R as u32, 0);
                    let scores = scores(x, y);
                    for row in 0..R {
                        let y = y + row as u32;
                        if images.outputs[1].exists() {
                            Cells::new(images.outputs[1]).set_run(left + x, top + y, scores[row]);
                        }
                        for lane in 0..N {
                            if (x + (lane as u32) < width) & (y < rows) {
                                best = self
                                    .key(scores[row][lane], [left + x + lane as u32, top + y])
                                    .max(best);
                            }
                        }
                    }
                    best
                },
                Key::max,
            );
            tile.share([1; 2], |_, _| {
                Cells::new(images.outputs[0]).set(left / TILE[0], top / TILE[1], best)
            });
        }
    }
}
