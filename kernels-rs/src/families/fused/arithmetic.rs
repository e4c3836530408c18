//! What each operation and stage computes. Both interpreters use this, so they give the same bits.

use core::hint::select_unpredictable;

use half::f16;

use super::cases::{Angle, Exponent, Power, Quotient};
use super::program::{Operation, Stage, Step};
use crate::arch;
use crate::math::{Float, atan2, exp, floor, ln, pow, round_ties_even, saturate_cast, sqrt};
use crate::types::element::{Depth, Element};

/// What an interpreter computes in: a float, or `i16` for a program whose every value is one.
pub(super) trait Arithmetic: Element {
    /// What rich operations work in.
    type Real: Float;

    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn over(self, other: Self) -> Self;
    fn absolute(self) -> Self;
    fn square_root(self) -> Self;
    /// The nearest whole number, or 0 for NaN.
    fn to_integer(self) -> Self;
}

macro_rules! arithmetic {
    ([$($generics:tt)*] $type:ty as $real:ty, |$x:ident| $($name:ident($($other:ident)?) = $value:expr;)*) => {
        impl<$($generics)*> Arithmetic for $type {
            type Real = $real;
            $(
            #[inline(always)]
            fn $name(self $(, $other: Self)?) -> Self {
                let $x = self;
                $value
            }
        )*}
    };
}

arithmetic! { [F: Float] F as F, |x|
    plus(y) = x + y;
    minus(y) = x - y;
    times(y) = x * y;
    over(y) = x / y;
    absolute() = x.magnitude();
    square_root() = sqrt(x);
    // Adding +0 turns −0 into it.
    to_integer() = select_unpredictable(x.partial_cmp(&x).is_some(), round_ties_even(x) + F::zeroed(), F::zeroed());
}

// Only the filler after a run can wrap around.
#[cfg(not(target_arch = "nvptx64"))]
arithmetic! { [] i16 as f32, |x|
    plus(y) = x.wrapping_add(y);
    minus(y) = x.wrapping_sub(y);
    times(y) = x.wrapping_mul(y);
    over(y) = unreachable!("{x} / {y} need not be whole");
    absolute() = x.wrapping_abs();
    square_root() = unreachable!("the root of {x} need not be whole");
    to_integer() = x;
}

/// The `x` and `y` of a step, for many lanes.
pub(super) trait Lanewise<F>: Sized {
    /// A value for each lane.
    type Result;

    fn x(self) -> Self::Result;

    fn y(self) -> Self::Result;

    /// `function` of each lane's `x` and `y`.
    fn zip(self, function: impl Fn(F, F) -> F) -> Self::Result;

    /// The same for a rich operation.
    #[inline(always)]
    fn rich(self, function: impl Fn(F, F) -> F) -> Self::Result {
        self.zip(function)
    }

    /// `function` of each lane's condition, `x` and `y`.
    fn select(self, function: impl Fn(F, F, F) -> F) -> Self::Result;
}

/// The new `x`.
#[inline(always)]
pub(super) fn operate<F: Arithmetic, V: Lanewise<F>>(operation: Operation, values: V) -> V::Result {
    let (zero, one) = (F::zeroed(), F::round_from_f32(1.0));
    let truth = |holds| select_unpredictable(holds, one, zero);
    macro_rules! rich {
        (|$x:ident, $y:ident| $value:expr) => {
            values.rich(
                #[inline(always)]
                |x, y| {
                    assert!(F::DEPTH.is_float(), "a rich program is computed in floats");
                    let ($x, $y): (F::Real, F::Real) = (saturate_cast(x), saturate_cast(y));
                    saturate_cast($value)
                },
            )
        };
    }
    macro_rules! case {
        ($case:ty, $value:expr) => {{
            arch::start_case::<$case>();
            $value
        }};
    }
    match operation {
        Operation::Take => values.y(),
        Operation::Keep => values.x(),
        Operation::Sqrt => case!(Quotient, values.zip(|x, _| x.square_root())),
        Operation::RoundToInteger => values.zip(|x, _| x.to_integer()),
        Operation::RoundToF16 => values.zip(|x, _| saturate_cast(saturate_cast::<f16>(x))),
        Operation::RoundToF32 if F::DEPTH == Depth::F32 => values.x(),
        Operation::RoundToF32 => values.zip(|x, _| F::round_from_f32(x.as_f32())),
        Operation::Add => values.zip(F::plus),
        Operation::Subtract => values.zip(F::minus),
        Operation::Multiply => values.zip(F::times),
        Operation::Divide => case!(Quotient, values.zip(F::over)),
        Operation::Min => values.zip(F::lesser),
        Operation::Max => values.zip(F::greater),
        Operation::Less => values.zip(|x, y| truth(x < y)),
        Operation::LessOrEqual => values.zip(|x, y| truth(x <= y)),
        Operation::Greater => values.zip(|x, y| truth(x > y)),
        Operation::GreaterOrEqual => values.zip(|x, y| truth(x >= y)),
        Operation::Equal => values.zip(|x, y| truth(x == y)),
        Operation::NotEqual => values.zip(|x, y| truth(x != y)),
        Operation::Cap => values.zip(|x, y| select_unpredictable(x > y, y, x)),
        Operation::Lift => values.zip(|x, y| select_unpredictable(x < y, y, x)),
        Operation::KeepAbove => values.zip(|x, y| select_unpredictable(x > y, x, zero)),
        Operation::DropAbove => values.zip(|x, y| select_unpredictable(x > y, zero, x)),
        Operation::Select => {
            values.select(|condition, x, y| select_unpredictable(condition == zero, y, x))
        }
        Operation::Floor => rich!(|x, _y| floor(x)),
        Operation::Round => rich!(|x, _y| round_ties_even(x)),
        Operation::Exp => case!(Exponent, rich!(|x, _y| exp(x))),
        Operation::Ln => case!(Exponent, rich!(|x, _y| ln(x))),
        Operation::Pow => case!(Power, rich!(|x, y| pow(x, y))),
        Operation::Atan2 => case!(Angle, rich!(|x, y| atan2(x, y))),
    }
}

/// The `x` that the stages of a step work on, for many lanes.
pub(super) trait Staged<F> {
    fn map(self, function: impl Fn(F) -> F) -> Self;
}

/// `x` after the stages of `step` that change it. `constant` gives the program's numbers.
#[inline(always)]
pub(super) fn run_stages<F: Arithmetic, V: Staged<F>>(
    step: Step,
    mut x: V,
    constant: impl Fn(u32) -> F,
) -> V {
    let mut next = u32::from(step.numbers);
    let mut number = || {
        next += 1;
        constant(next - 1)
    };
    if step.has(Stage::Magnify) {
        let factor = number();
        x = x.map(|x| x.absolute().times(factor));
    }
    if step.has(Stage::Multiply) {
        let factor = number();
        x = x.map(|x| x.times(factor));
    }
    if step.has(Stage::Add) {
        let offset = number();
        x = x.map(|x| x.plus(offset));
    }
    if step.has(Stage::Max) {
        let least = number();
        x = x.map(|x| x.greater(least));
    }
    if step.has(Stage::Min) {
        let most = number();
        x = x.map(|x| x.lesser(most));
    }
    x
}
