//! The values of a pending result as scalars of an expression.

use super::Expr;
use super::node::{Leaf, PendingScalar};
use crate::launch::pending::{Pending, RawPending};
use crate::types::results::{MeanStdDev, MinMax, MinMaxLoc};
use crate::types::scalar::Scalar;

/// # In expressions
impl<T> Pending<T> {
    /// The least value.
    pub fn min(&self) -> Expr<'_, Scalar>
    where
        T: HasRange,
    {
        self.raw.word(0, 2, f64::NAN)
    }

    /// The greatest value.
    pub fn max(&self) -> Expr<'_, Scalar>
    where
        T: HasRange,
    {
        self.raw.word(2, 2, f64::NAN)
    }

    /// The mean.
    pub fn mean(&self) -> Expr<'_, Scalar>
    where
        T: HasSpread,
    {
        self.raw.word(0, 1, f64::NAN)
    }

    /// The standard deviation.
    pub fn std_dev(&self) -> Expr<'_, Scalar>
    where
        T: HasSpread,
    {
        self.raw.word(1, 1, f64::NAN)
    }

    /// The sum, count or norm.
    pub fn expr(&self) -> Expr<'_, Scalar>
    where
        T: IsNumber,
    {
        self.raw.word(0, 1, 0.0)
    }
}

impl RawPending {
    /// For each channel, the word numbered `first` among that channel's raw `results`. If the
    /// matrix was empty there are none, and the value is `if_empty`.
    fn word(&self, first: usize, results: usize, if_empty: f64) -> Expr<'_, Scalar> {
        let Some(queued) = &self.queued else { return Scalar::from(if_empty).expr() };
        let count = self.shape.channels * self.shape.planes;
        Expr::of(Leaf::PendingScalar(PendingScalar {
            buffer: queued.copies(),
            first,
            stride: 2 * results,
            count,
        }))
    }
}

/// Declares a sealed trait of the given results, and of an array or a `Vec` with one for each channel.
macro_rules! kind_of_result {
    ($name:ident, $source:literal: $([$($generic:ident)?] $result:ty),+) => {
        #[doc = concat!("A result of ", $source, ", which a [`Pending`] can put in an expression.")]
        #[diagnostic::on_unimplemented(
            message = "`{Self}` is not known to be a result that has this value",
            note = "in code that is generic over the pixel type, reduce `matrix.view().into_dyn()`"
        )]
        pub trait $name: private::Sealed {}
        $(
            kind_of_result!(@one $name [$($generic)?] $result);
            kind_of_result!(@one $name [const C: usize, $($generic)?] [$result; C]);
            kind_of_result!(@one $name [$($generic)?] Vec<$result>);
        )+
    };
    (@one $name:ident [$($generics:tt)*] $result:ty) => {
        impl<$($generics)*> private::Sealed for $result {}
        impl<$($generics)*> $name for $result {}
    };
}

mod private {
    pub trait Sealed {}
}

kind_of_result!(HasRange, "`min_max` or `min_max_loc`":
    [T] Option<MinMax<T>>, [T] Option<MinMaxLoc<T>>);
kind_of_result!(HasSpread, "`mean_std_dev`": [] Option<MeanStdDev>);
kind_of_result!(IsNumber, "`sum`, `count_non_zero` or `norm`": [] i64, [] i128, [] f64, [] usize);
