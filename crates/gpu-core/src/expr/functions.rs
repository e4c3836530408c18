//! The operations of an expression that have no symbol.

use gpu_kernels::Depth;
use gpu_kernels::families::fused::program::Operation;

use super::node::Operator;
use super::traits::{ExprPixel, Term};
use super::{Expr, Joined};

/// What [`Expr::threshold`] makes of a value `x`, by whether it is above the level. NaN is not.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Threshold {
    /// This number if it is above, and else 0.
    #[doc(alias = "THRESH_BINARY")]
    Binary(f64),
    /// 0 if it is above, and else this number.
    #[doc(alias = "THRESH_BINARY_INV")]
    BinaryInverted(f64),
    /// The level if it is above, and else `x`.
    #[doc(alias = "THRESH_TRUNC")]
    Truncate,
    /// `x` if it is above, and else 0.
    #[doc(alias = "THRESH_TOZERO")]
    ToZero,
    /// 0 if it is above, and else `x`.
    #[doc(alias = "THRESH_TOZERO_INV")]
    ToZeroInverted,
}

macro_rules! pairwise {
    ($($(#[$attribute:meta])* $method:ident = $operation:ident;)*) => {$(
        $(#[$attribute])*
        pub fn $method<T: Term<'a>>(self, other: T) -> Joined<'a, P, T> {
            self.and(other).apply(Operator::Pairwise(Operation::$operation, stringify!($method)))
        }
    )*};
}

/// # Functions
impl<'a, P: ExprPixel> Expr<'a, P> {
    /// The absolute value.
    pub fn abs(self) -> Self {
        self.apply(Operator::Abs)
    }

    /// The square root, which is NaN for a negative number.
    pub fn sqrt(self) -> Self {
        self.apply(Operator::Single(Operation::Sqrt))
    }

    /// The greatest whole number that is no greater.
    pub fn floor(self) -> Self {
        self.apply(Operator::Single(Operation::Floor))
    }

    /// The nearest whole number, with ties to even.
    pub fn round(self) -> Self {
        self.apply(Operator::Single(Operation::Round))
    }

    /// e to this power, within 1 in the last place.
    pub fn exp(self) -> Self {
        self.apply(Operator::Single(Operation::Exp))
    }

    /// The natural logarithm, within 1 in the last place. It is −∞ for 0, and NaN below that.
    #[doc(alias = "log")]
    pub fn ln(self) -> Self {
        self.apply(Operator::Single(Operation::Ln))
    }

    pairwise! {
        /// This to the power of `other`. For xʸ, the error is at most 2 + |y ln x| / 16 in the last place.
        /// A square is faster as a product.
        pow = Pow;
        /// The angle of the point whose y is this and whose x is `other`, from −π to π. It is within 3 in the
        /// last place.
        #[doc(alias = "phase")]
        atan2 = Atan2;
    }

    /// The nearest value of `depth`, as a conversion gives it: ties go to even, and an integer
    /// saturates and is 0 for NaN.
    ///
    /// A cast to `i32` or `f64` makes the whole expression work in `f64`.
    #[doc(alias = "saturate_cast")]
    pub fn cast(self, depth: Depth) -> Self {
        self.apply(Operator::Cast(depth))
    }

    /// The absolute value of the difference.
    #[doc(alias = "absdiff")]
    pub fn abs_diff<T: Term<'a>>(self, other: T) -> Joined<'a, P, T> {
        self.and(other).apply(Operator::Pairwise(Operation::Subtract, "abs_diff")).abs()
    }

    pairwise! {
        /// The lesser value. With one NaN it is the other, and −0 is less than +0.
        min = Min;
        /// The greater value. With one NaN it is the other, and +0 is greater than −0.
        max = Max;
    }

    /// `low` where the value is below that, then `high` where it is above that. NaN stays NaN.
    pub fn clamp<L: Term<'a>, H: Term<'a>>(
        self,
        low: L,
        high: H,
    ) -> Joined<'a, P::With<L::Pixel>, H> {
        let lifted = self.and(low).apply(Operator::Pairwise(Operation::Lift, "clamp"));
        lifted.and(high).apply(Operator::Pairwise(Operation::Cap, "clamp"))
    }

    /// One of OpenCV's five thresholds at `level`.
    pub fn threshold<T: Term<'a>>(self, level: T, kind: Threshold) -> Joined<'a, P, T> {
        let (operation, choices) = match kind {
            Threshold::Binary(high) => (Operation::Greater, Some((high, 0f64))),
            Threshold::BinaryInverted(high) => (Operation::Greater, Some((0.0, high))),
            Threshold::Truncate => (Operation::Cap, None),
            Threshold::ToZero => (Operation::KeepAbove, None),
            Threshold::ToZeroInverted => (Operation::DropAbove, None),
        };
        let mut result = self.and(level).apply(Operator::Pairwise(operation, "threshold"));
        let Some((above, otherwise)) = choices else { return result };
        above.append_to(&mut result.nodes);
        // A product is cheaper than a choice, and with such a factor it has the same bits.
        if otherwise.to_bits() == 0 && above > 0.0 && above <= f32::MAX.into() {
            return result.apply(Operator::Pairwise(Operation::Multiply, "threshold"));
        }
        otherwise.append_to(&mut result.nodes);
        result.apply(Operator::Select)
    }
}

/// # Conditions
///
/// A comparison is 1 where it holds and 0 elsewhere, so one that is stored as `u8` is a mask. With a NaN,
/// only `ne` holds. Conditions combine with `&`, `|` and `!`, which take any value but 0 to hold.
///
/// ```
/// # use gpu_core::{Device, HostMat, Size};
/// # let stream = Device::best()?.stream()?;
/// let depth = stream.upload(&HostMat::new(Size::new(3, 1), vec![0u16, 500, 2000])?)?;
/// let metres = depth.expr().gt(0).select(depth.expr() / 1000, f32::INFINITY);
/// assert_eq!(stream.download(&stream.eval::<f32>(metres)?)?.as_slice(), [f32::INFINITY, 0.5, 2.0]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
impl<'a, P: ExprPixel> Expr<'a, P> {
    pairwise! {
        /// Whether it is less.
        #[doc(alias = "compare", alias = "CMP_LT")]
        lt = Less;
        /// Whether it is less or equal.
        #[doc(alias = "CMP_LE")]
        le = LessOrEqual;
        /// Whether it is greater.
        #[doc(alias = "CMP_GT")]
        gt = Greater;
        /// Whether it is greater or equal.
        #[doc(alias = "CMP_GE")]
        ge = GreaterOrEqual;
        /// Whether it is equal.
        #[doc(alias = "CMP_EQ")]
        eq = Equal;
        /// Whether it is not equal.
        #[doc(alias = "CMP_NE")]
        ne = NotEqual;
    }

    /// `then` where this is not zero, and `otherwise` where it is.
    #[doc(alias = "where")]
    pub fn select<A: Term<'a>, B: Term<'a>>(
        self,
        then: A,
        otherwise: B,
    ) -> Joined<'a, P::With<A::Pixel>, B> {
        self.and(then).and(otherwise).apply(Operator::Select)
    }
}
