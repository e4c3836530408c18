//! A constant operand: one value, or one for each channel.

use gpu_kernels::families::elementwise::pattern::{MAX_CHANNELS, Pattern};
use gpu_kernels::{Element, f16};

use super::error::{Error, Result};
use super::pixel::PixelType;

/// One value for every channel, or one for each of up to four.
///
/// Numbers and arrays convert into it, so most calls never name it. Each value becomes the nearest
/// one of the matrix's depth, where integers round half to even and saturate. In an
/// [`Expr`](crate::Expr) it becomes the nearest one of the working precision.
///
/// ```
/// # use gpu_core::Scalar;
/// assert_eq!(Scalar::from([100, 150, 50]).values(), [100.0, 150.0, 50.0]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scalar {
    values: [f64; MAX_CHANNELS],
    count: usize,
}

impl Scalar {
    /// A scalar of one to four values.
    pub fn new(values: &[f64]) -> Result<Self> {
        let count = values.len();
        if !(1..=MAX_CHANNELS).contains(&count) {
            return Err(Error::invalid(format!(
                "a scalar has 1 to {MAX_CHANNELS} values, not {count}"
            )));
        }
        Ok(Self::from_fn(count, |index| values[index]))
    }

    /// Its values.
    pub fn values(&self) -> &[f64] {
        &self.values[..self.count]
    }

    fn from_fn(count: usize, value: impl Fn(usize) -> f64) -> Self {
        Self {
            values: std::array::from_fn(|index| if index < count { value(index) } else { 0.0 }),
            count,
        }
    }

    pub(crate) fn map(self, function: impl Fn(f64) -> f64) -> Self {
        Self::from_fn(self.count, |index| function(self.values[index]))
    }

    /// Checks that a scalar of `values` suits pixels of `channels`.
    pub(crate) fn require_fit(values: usize, channels: usize) -> Result<()> {
        if values == 1 || values == channels && values <= MAX_CHANNELS {
            return Ok(());
        }
        Err(Error::ScalarMismatch { values, channels })
    }

    /// The scalar as pixels of `pixel`, in the form that kernels take.
    pub(crate) fn pattern(self, pixel: PixelType) -> Result<Pattern> {
        Self::require_fit(self.count, pixel.channels())?;
        Ok(Pattern::new(self.values(), pixel.depth()))
    }
}

macro_rules! from_numbers {
    ($($number:ty),*) => {$(
        impl From<$number> for Scalar {
            fn from(value: $number) -> Self {
                Self::from([value])
            }
        }
    )*};
}

from_numbers!(u8, i8, u16, i16, i32, f16, f32, f64);

/// The integers that are not depths, such as counts and sums.
macro_rules! from_wide_integers {
    ($($number:ty),*) => {$(
        impl From<$number> for Scalar {
            fn from(value: $number) -> Self {
                Self::from(value as f64)
            }
        }
    )*};
}

from_wide_integers!(u32, i64, u64, i128, isize, usize);

impl<E: Element, const C: usize> From<[E; C]> for Scalar {
    fn from(values: [E; C]) -> Self {
        const { assert!(C >= 1 && C <= MAX_CHANNELS, "a scalar has 1 to 4 values") };
        Self::from_fn(C, |index| values[index].as_f64())
    }
}
