//! Where a resize looks in its source, along one axis.

use bytemuck::{Pod, Zeroable};
use gpu_kernels::math::{floor, saturate_cast};

/// A line of `source` pixels that becomes one of `target`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Axis {
    /// Source pixels for each of the target's.
    pub step: f64,
    /// The source's length.
    pub source: u32,
    /// The target's length.
    pub target: u32,
}

// SAFETY: it is made of numbers, with no padding.
unsafe impl Zeroable for Axis {}
// SAFETY: as above.
unsafe impl Pod for Axis {}

/// The longest side of any image, and the farthest that a box may reach. `f32` holds such an index.
pub const MAX_SIDE: u32 = 1 << 24;

impl Axis {
    /// The step is the reciprocal of the factor, as in OpenCV. `source / target` can differ in its
    /// last bit, and pick other pixels.
    #[inline(always)]
    pub fn between(source: u32, target: u32) -> Self {
        Self { step: 1.0 / (f64::from(target) / f64::from(source)), source, target }
    }

    /// Both axes of an image that grows by `factors`, unless a side would be 0 or too long. One whose
    /// size stays is left as it is.
    #[inline(always)]
    pub fn by_factors(source: [u32; 2], factors: [f64; 2]) -> Option<[Self; 2]> {
        let target = [0, 1].map(|axis| scaled(source[axis], factors[axis]));
        let stays = target[0] == source[0] && target[1] == source[1];
        let axis = |axis: usize| Self {
            step: if stays { 1.0 } else { 1.0 / factors[axis] },
            source: source[axis],
            target: target[axis],
        };
        (is_side(target[0]) && is_side(target[1])).then(|| [axis(0), axis(1)])
    }

    /// The pixel that a nearest resize takes. It can be past the end.
    #[inline(always)]
    pub(crate) fn nearest(self, index: i32) -> i32 {
        (f64::from(index) * self.step) as i32
    }

    /// The source's last pixel before the centre of the target's, and the distance between them.
    #[inline(always)]
    pub(crate) fn centre(self, index: i32) -> (i32, f32) {
        let at = ((f64::from(index) + 0.5) * self.step - 0.5) as f32;
        let whole = floor(at);
        (saturate_cast(whole), at - whole)
    }
}

/// The nearest length to `length` times `factor`.
#[inline(always)]
pub(crate) fn scaled(length: u32, factor: f64) -> u32 {
    gpu_kernels::math::round_ties_even(f64::from(length) * factor) as u32
}

/// Whether an image can have a side of `length`.
#[inline(always)]
pub fn is_side(length: u32) -> bool {
    (1..=MAX_SIDE).contains(&length)
}
