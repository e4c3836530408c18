//! Where a warp looks in its source.

use gpu_kernels::math::{Float, floor, round_ties_even, saturate_cast};

/// The bits after the point in a [`FixedMatrix`].
pub(crate) const FIXED_BITS: u32 = 40;
/// Those of them that an `f32` between 1 and 2 holds.
const PART_BITS: u32 = 23;

/// An affine matrix in fixed point. Most GPUs are slow at `f64`, and `f32` is too coarse for a large image.
pub(crate) type FixedMatrix = [[i64; 3]; 2];

/// `matrix` as that, if it is affine and the places of an output of `size` are in its range.
pub(crate) fn in_fixed_point(matrix: [[f64; 3]; 3], size: [u32; 2]) -> Option<FixedMatrix> {
    /// The range has this many pixels to spare, for a tile that reaches past the output.
    const SPARE: i32 = 256;
    let [width, height] = size.map(f64::from);
    let is_in_range = |&[a, b, c]: &[f64; 3]| {
        a.abs() * width + b.abs() * height + c.abs() < f64::from((1 << (63 - FIXED_BITS)) - SPARE)
    };
    let fixed = |row: [f64; 3]| {
        let [a, b, c] =
            row.map(|value| round_ties_even(value * (1u64 << FIXED_BITS) as f64) as i64);
        // This rounds the part, so that a half which the matrix only just misses counts as one.
        [a, b, c + (1 << (FIXED_BITS - PART_BITS - 1))]
    };
    (matrix[2] == [0.0, 0.0, 1.0] && matrix[..2].iter().all(is_in_range))
        .then(|| [fixed(matrix[0]), fixed(matrix[1])])
}

/// A place along one axis of the source: a pixel, and how far past it.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) whole: i32,
    pub(crate) part: f32,
}

impl Place {
    /// Far places stop where no tap can overflow, and NaN is the farthest below.
    #[inline(always)]
    pub(crate) fn of<F: Float>(value: F) -> Self {
        let far = F::round_from_f32((1 << 30) as f32);
        let value = value.greater(-far).lesser(far);
        let whole = floor(value);
        Self { whole: saturate_cast(whole), part: (value - whole).as_f32() }
    }

    #[inline(always)]
    pub(crate) fn of_fixed(value: i64) -> Self {
        let part = (value >> (FIXED_BITS - PART_BITS)) as u32 & ((1 << PART_BITS) - 1);
        Self {
            whole: (value >> FIXED_BITS) as i32,
            part: f32::from_bits(1f32.to_bits() | part) - 1.0,
        }
    }

    /// The first of `TAPS` pixels around it. The nearest is the even one of two.
    #[inline(always)]
    pub(crate) fn first<const TAPS: usize>(self) -> i32 {
        match TAPS {
            1 => {
                self.whole
                    + i32::from((self.part > 0.5) | (self.part == 0.5) & (self.whole & 1 == 1))
            }
            _ => self.whole + 1 - TAPS as i32 / 2,
        }
    }
}
