//! The matrices of the colour conversions that are linear.

use std::array::from_fn;

use gpu_core::Depth;
use gpu_kernels::engine::access::components::Mix;

use super::format::Yuv;

/// For each of three results, the weights of three values and then a constant.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ColourMatrix {
    rows: [[f64; 4]; 3],
    /// As [`Mix::floor`].
    floor: u8,
}

/// The shares of red, green and blue in luma.
pub(crate) const BT_601: [f64; 3] = [0.299, 0.587, 0.114];
const BT_709: [f64; 3] = [0.2126, 0.7152, 0.0722];

impl Yuv {
    fn shares(self) -> [f64; 3] {
        if matches!(self, Self::Bt601 | Self::Bt601Full) { BT_601 } else { BT_709 }
    }

    /// Black, and what the ranges of luma and of chroma are of a byte's.
    fn range(self) -> (f64, [f64; 2]) {
        match self {
            Self::Bt601 | Self::Bt709 => (16.0, [219.0 / 255.0, 224.0 / 255.0]),
            Self::Bt601Full | Self::Bt709Full => (0.0, [1.0; 2]),
        }
    }
}

impl ColourMatrix {
    pub(crate) const IDENTITY: Self =
        Self::of([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]], [0.0; 3], [0.0; 3]);

    /// The one that takes `before` off the values, weighs them, and adds `after`.
    const fn of(weights: [[f64; 3]; 3], before: [f64; 3], after: [f64; 3]) -> Self {
        const fn row([a, b, c]: [f64; 3], before: [f64; 3], after: f64) -> [f64; 4] {
            [a, b, c, after - a * before[0] - b * before[1] - c * before[2]]
        }
        let [first, second, third] = weights;
        Self {
            rows: [
                row(first, before, after[0]),
                row(second, before, after[1]),
                row(third, before, after[2]),
            ],
            floor: 0,
        }
    }

    /// From RGB to three equal greys. On bytes, OpenCV's weights have 15 bits.
    pub(crate) fn grey(depth: Depth) -> Self {
        let of_bytes = [9798.0, 19235.0, 3735.0].map(|weight| weight / 32768.0);
        Self::of([if depth == Depth::U8 { of_bytes } else { BT_601 }; 3], [0.0; 3], [0.0; 3])
    }

    /// From RGB to Y, U and V.
    pub(crate) fn to_yuv(yuv: Yuv) -> Self {
        let (shares, (black, [luma, chroma])) = (yuv.shares(), yuv.range());
        let [u, v] =
            [2, 0].map(|colour| difference(shares, colour, 0.5 * chroma / (1.0 - shares[colour])));
        Self::of([shares.map(|share| share * luma), u, v], [0.0; 3], [black, 128.0, 128.0])
    }

    /// From Y, U and V to RGB.
    pub(crate) fn of_yuv(yuv: Yuv) -> Self {
        let ([red, green, blue], (black, [luma, chroma])) = (yuv.shares(), yuv.range());
        let [of_v, of_u] = [red, blue].map(|share| 2.0 * (1.0 - share) / chroma);
        let [y, red_v, green_u, green_v, blue_u] = match yuv {
            // OpenCV's weights, which are rounded to three digits and then to 20 bits.
            Yuv::Bt601 => {
                [1_220_542, 1_673_527, 409_993, 852_492, 2_116_026].map(|it| f64::from(it) / ONE)
            }
            _ => [1.0 / luma, of_v, of_u * blue / green, of_v * red / green, of_u],
        };
        let weights = [[y, 0.0, red_v], [y, -green_u, -green_v], [y, blue_u, 0.0]];
        Self { floor: black as u8, ..Self::of(weights, [black, 128.0, 128.0], [0.0; 3]) }
    }

    /// From RGB to YCrCb, with OpenCV's weights and the chroma about `middle`.
    pub(crate) fn to_ycrcb(middle: f64) -> Self {
        Self::of(
            [BT_601, difference(BT_601, 0, 0.713), difference(BT_601, 2, 0.564)],
            [0.0; 3],
            [0.0, middle, middle],
        )
    }

    /// The way back.
    pub(crate) fn of_ycrcb(middle: f64) -> Self {
        Self::of(
            [[1.0, 1.403, 0.0], [1.0, -0.714, -0.344], [1.0, 0.0, 1.773]],
            [0.0, middle, middle],
            [0.0; 3],
        )
    }

    /// The same with its first and third values traded if `values`, and likewise its results.
    pub(crate) fn swapped(mut self, values: bool, results: bool) -> Self {
        self.rows.swap(0, if results { 2 } else { 0 });
        self.rows.iter_mut().for_each(|row| row.swap(0, if values { 2 } else { 0 }));
        self
    }

    pub(crate) fn in_floats(self) -> [[f32; 4]; 3] {
        self.rows.map(|row| row.map(|value| value as f32))
    }

    pub(crate) fn in_fixed_point(self) -> Mix {
        let fixed = |row: [f64; 4]| {
            from_fn(|at| ((row[at] + if at == 3 { 0.5 } else { 0.0 }) * ONE).round() as i32)
        };
        Mix { rows: self.rows.map(fixed), floor: self.floor.into() }
    }
}

const ONE: f64 = (1 << Mix::BITS) as f64;

/// The weights of `factor` times the difference of one colour from luma.
fn difference(shares: [f64; 3], colour: usize, factor: f64) -> [f64; 3] {
    from_fn(|index| factor * (f64::from(u8::from(index == colour)) - shares[index]))
}
