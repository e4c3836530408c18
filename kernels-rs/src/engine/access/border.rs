//! What lies outside an image.

use bytemuck::{NoUninit, Pod};

use super::image::Pixels;
use super::lanes::each;

/// How a row or a column goes on beyond its ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Edge {
    /// It does not.
    None,
    /// `aa|abc|cc`
    Replicate,
    /// `ba|abc|cb`
    Reflect,
    /// `cb|abc|ba`
    Reflect101,
    /// `bc|abc|ab`
    Wrap,
}

// SAFETY: it is one word.
unsafe impl NoUninit for Edge {}

impl Edge {
    /// The index in a line of `length` that stands for `index`. It is `index` itself if there is none.
    #[inline(always)]
    pub fn fold(self, index: i32, length: u32) -> i32 {
        let length = length as i32;
        let (period, mirror) = match self {
            _ if (0..length).contains(&index) => return index,
            Self::None => return index,
            Self::Replicate => return index.min(length - 1).max(0),
            Self::Reflect => (2 * length, 2 * length - 1),
            Self::Reflect101 => (2 * length - 2, 2 * length - 2),
            Self::Wrap => (length, 0),
        };
        let phase = index.rem_euclid(period.max(1));
        if phase < length { phase } else { mirror - phase }
    }
}

/// A constant pixel, as the bits of each element. The last stands for all later ones too.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Fill(pub [u64; 4]);

impl Fill {
    /// The `C` elements from `channel` on.
    #[inline(always)]
    pub fn get<T: Pod, const C: usize>(self, channel: u32) -> [T; C] {
        each(|index| {
            // With masks, as an index would move the parameter to local memory.
            let mask =
                |at: usize| u64::from((channel as usize + index).min(3) == at).wrapping_neg();
            let bits = (0..4).fold(0, |bits, at| bits | self.0[at] & mask(at));
            bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..size_of::<T>()])
        })
    }
}

/// All that lies outside an image.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Outside {
    /// How the image goes on.
    pub edge: Edge,
    /// What lies where it does not.
    pub fill: Fill,
}

impl Outside {
    /// The element of `image` at any `x` and `y`.
    #[inline(always)]
    pub fn read<T: Pod>(&self, image: Pixels<T, 1>, [x, y]: [i32; 2], channel: u32) -> T {
        let [width, height] = image.size();
        let (x, y) = (self.edge.fold(x, width), self.edge.fold(y, height));
        let is_inside = ((x as u32) < width) & ((y as u32) < height);
        let [element] = if is_inside { image.read(x, y, channel) } else { self.fill.get(channel) };
        element
    }
}
