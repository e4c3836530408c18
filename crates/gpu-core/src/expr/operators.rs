//! `+`, `-`, `*`, `/`, `&`, `|` and `!` on expressions.

use std::ops::{
    Add, AddAssign, BitAnd, BitOr, Div, DivAssign, Mul, MulAssign, Neg, Not, Sub, SubAssign,
};

use gpu_kernels::Element;
use gpu_kernels::families::fused::program::Operation;

use super::node::Operator;
use super::traits::{ExprPixel, Term};
use super::{Expr, Joined};
use crate::types::pixel::PixelKind;
use crate::types::scalar::Scalar;

impl<P> Neg for Expr<'_, P> {
    type Output = Self;

    fn neg(self) -> Self {
        self.apply(Operator::Negate)
    }
}

impl<'a, P> Neg for &Expr<'a, P> {
    type Output = Expr<'a, P>;

    fn neg(self) -> Expr<'a, P> {
        -self.clone()
    }
}

impl<P: ExprPixel> Not for Expr<'_, P> {
    type Output = Self;

    fn not(mut self) -> Self {
        0.append_to(&mut self.nodes);
        self.apply(Operator::Pairwise(Operation::Equal, "!"))
    }
}

macro_rules! logic {
    ($($trait:ident $method:ident = $operation:ident $name:literal;)*) => {$(
        impl<'a, P: ExprPixel, Q: ExprPixel> $trait<Expr<'a, Q>> for Expr<'a, P> {
            type Output = Expr<'a, P::With<Q>>;

            fn $method(self, other: Expr<'a, Q>) -> Self::Output {
                self.into_truth().and(other.into_truth()).apply(Operator::Pairwise(Operation::$operation, $name))
            }
        }
    )*};
}

logic! {
    BitAnd bitand = Min "&";
    BitOr bitor = Max "|";
}

macro_rules! arithmetic {
    ($($trait:ident $method:ident, $assign:ident $assign_method:ident = $operation:ident $name:literal;)*) => {$(
        impl<'a, P: ExprPixel, T: Term<'a>> $trait<T> for Expr<'a, P> {
            type Output = Joined<'a, P, T>;

            fn $method(self, other: T) -> Self::Output {
                self.and(other).apply(Operator::Pairwise(Operation::$operation, $name))
            }
        }

        impl<'a, P: ExprPixel, T: Term<'a>> $trait<T> for &Expr<'a, P> {
            type Output = Joined<'a, P, T>;

            fn $method(self, other: T) -> Self::Output {
                self.clone().$method(other)
            }
        }

        impl<'a, P: PixelKind, T: Term<'a>> $assign<T> for Expr<'a, P> {
            fn $assign_method(&mut self, other: T) {
                other.append_to(&mut self.nodes);
                self.nodes.push_operator(Operator::Pairwise(Operation::$operation, $name));
            }
        }

        // One type of each kind of literal, or the type of `1.0 - x` could not be inferred.
        scalar_first!($trait $method [] f64);
        scalar_first!($trait $method [] i32);
        scalar_first!($trait $method [] Scalar);
        scalar_first!($trait $method [E: Element, const C: usize] [E; C]);
    )*};
}

macro_rules! scalar_first {
    ($trait:ident $method:ident [$($generics:tt)*] $scalar:ty) => {
        impl<'a, P: ExprPixel, $($generics)*> $trait<Expr<'a, P>> for $scalar {
            type Output = Expr<'a, P>;

            fn $method(self, other: Expr<'a, P>) -> Expr<'a, P> {
                self.$method(&other)
            }
        }

        impl<'a, P: ExprPixel, $($generics)*> $trait<&Expr<'a, P>> for $scalar {
            type Output = Expr<'a, P>;

            fn $method(self, other: &Expr<'a, P>) -> Expr<'a, P> {
                Scalar::from(self).expr().$method(other)
            }
        }
    };
}

arithmetic! {
    Add add, AddAssign add_assign = Add "+";
    Sub sub, SubAssign sub_assign = Subtract "-";
    Mul mul, MulAssign mul_assign = Multiply "*";
    Div div, DivAssign div_assign = Divide "/";
}
