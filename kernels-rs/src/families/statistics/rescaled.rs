//! Sums of squares that are too small or too large for `f64`.
//!
//! The square of an `f64` near 1e-200 is 0, and that of one near 1e200 is ∞. So beside the plain
//! sum, two more are kept: of the values magnified, and of the values shrunk. Each may overflow or
//! vanish, and the result comes from one that has done neither. Other depths keep no such sums.

use crate::math::{mul_add, sqrt};
use crate::types::element::Element;
use crate::types::element::private::Register;

const fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// What magnifies the values.
const LARGE: f64 = power_of_two(600);
/// What shrinks them.
const SMALL: f64 = power_of_two(-600);
/// In a plain sum above this, the squares that have vanished do not matter.
const TRUSTED: f64 = power_of_two(-800);

/// The sums of squares at each of those scales, for values of `T`.
#[repr(transparent)]
pub(super) struct Rescaled<T: Element>(<T as Register>::Rescaled);

impl<T: Element> Clone for Rescaled<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Element> Copy for Rescaled<T> {}

impl<T: Element> Rescaled<T> {
    #[inline(always)]
    pub(super) fn zero() -> Self {
        Self(bytemuck::Zeroable::zeroed())
    }

    /// The sums with `a × b` added.
    #[inline(always)]
    pub(super) fn add_product(mut self, a: f64, b: f64) -> Self {
        if let [magnified, shrunk] = self.0.as_mut() {
            // Scaling only `a` keeps the product 0 if `a` is, however large `b` may be.
            *magnified = mul_add(a * LARGE * LARGE, b, *magnified);
            *shrunk = mul_add(a * SMALL * SMALL, b, *shrunk);
        }
        self
    }

    #[inline(always)]
    pub(super) fn plus(mut self, other: Self) -> Self {
        if let ([magnified, shrunk], [more_magnified, more_shrunk]) =
            (self.0.as_mut(), other.0.as_ref())
        {
            *magnified += more_magnified;
            *shrunk += more_shrunk;
        }
        self
    }

    /// The root of the sum over `count`, from `plain` if that is sound. It is never −0.
    #[inline(always)]
    pub(super) fn root(self, plain: f64, count: f64) -> f64 {
        let (squares, undo) = match *self.0.as_ref() {
            [magnified, _] if plain < TRUSTED && magnified.is_finite() => (magnified, SMALL),
            [_, shrunk] if !plain.is_finite() && shrunk.is_finite() => (shrunk, LARGE),
            _ => (plain, 1.0),
        };
        if squares <= 0.0 { 0.0 } else { sqrt(squares / count) * undo }
    }
}
