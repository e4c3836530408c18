//! Random expression trees, and their values worked out naively, one element at a time.

use fastrand::Rng;
use gpu_core::{Depth, Expr, Scalar, Threshold};

use super::oracle::{self, Image};

#[derive(Clone, Debug)]
pub(crate) enum Tree {
    /// The source of this number.
    Source(usize),
    Scalar(Vec<f64>),
    Apply(Function, Vec<Tree>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Function {
    Unary(&'static str),
    Cast(Depth),
    Binary(&'static str),
    Threshold(Threshold),
    Clamp,
    Select,
}

const ARITHMETIC: [&str; 7] = ["+", "-", "*", "/", "min", "max", "abs_diff"];
const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

impl Tree {
    /// About `size` operators on `sources` matrices of `channels`. It reads at least one of them.
    pub(crate) fn random(random: &mut Rng, size: usize, sources: usize, channels: usize) -> Self {
        if size == 0 {
            return Self::Source(random.usize(..sources));
        }
        let high = number(random);
        let (function, arity) = match random.u8(..20) {
            0..2 => (Function::Unary(random.choice(["neg", "abs", "sqrt"]).unwrap()), 1),
            2 => (Function::Cast(*random.choice(Depth::ALL).unwrap()), 1),
            3 => (Function::Binary(random.choice(COMPARISONS).unwrap()), 2),
            4 => {
                use Threshold::*;
                let kinds = [Binary(high), BinaryInverted(high), Truncate, ToZero, ToZeroInverted];
                (Function::Threshold(random.choice(kinds).unwrap()), 2)
            }
            5 => (Function::Clamp, 3),
            6..8 => (Function::Select, 3),
            _ => (Function::Binary(random.choice(ARITHMETIC).unwrap()), 2),
        };
        // Chains and bushes, leaning either way.
        let (heir, is_bushy) = (random.usize(..arity), random.bool());
        let share = if is_bushy { (size - 1) / arity } else { 0 };
        let operands = (0..arity).map(|index| match index == heir {
            true => Self::random(random, size - 1 - share * (arity - 1), sources, channels),
            false if share == 0 && random.bool() => Self::scalar(random, channels),
            false => Self::random(random, share, sources, channels),
        });
        let mut operands: Vec<_> = operands.collect();
        if let Function::Select = function
            && random.bool()
        {
            let comparison = Function::Binary(random.choice(COMPARISONS).unwrap());
            let sides = vec![operands[0].clone(), Self::random(random, 0, sources, channels)];
            operands[0] = Self::Apply(comparison, sides);
        }
        Self::Apply(function, operands)
    }

    fn scalar(random: &mut Rng, channels: usize) -> Self {
        let count = if channels <= 4 && random.bool() { channels } else { 1 };
        Self::Scalar((0..count).map(|_| number(random)).collect())
    }

    /// Whether a source or a cast makes it work in `f64`.
    fn is_wide(&self, sources: &[Image]) -> bool {
        match self {
            Self::Source(index) => is_wide(sources[*index].depth()),
            Self::Scalar(_) => false,
            Self::Apply(Function::Cast(depth), _) if is_wide(*depth) => true,
            Self::Apply(_, operands) => operands.iter().any(|operand| operand.is_wide(sources)),
        }
    }

    /// Its values as `stored`, or else in its own precision.
    pub(crate) fn values(&self, sources: &[Image], stored: Option<Depth>) -> Image {
        let is_wide = self.is_wide(sources) || stored.is_some_and(is_wide);
        let precision = if is_wide { Depth::F64 } else { Depth::F32 };
        let depth = stored.unwrap_or(precision);
        sources[0].in_depth(depth, |index| self.value(sources, index, precision))
    }

    /// `f64` has over twice the digits of `f32`, so rounding its result again is rounding once.
    fn value(&self, sources: &[Image], index: usize, precision: Depth) -> f64 {
        let exact = match self {
            Self::Source(source) => sources[*source].values[index],
            Self::Scalar(values) => values[index % values.len()],
            Self::Apply(function, operands) => {
                let mut values = [0.0; 3];
                for (value, operand) in values.iter_mut().zip(operands) {
                    *value = operand.value(sources, index, precision);
                }
                function.of(values)
            }
        };
        if precision == Depth::F32 { f64::from(exact as f32) } else { exact }
    }

    pub(crate) fn expr<'a>(&self, sources: &[Expr<'a>]) -> Expr<'a> {
        match self.build(sources) {
            Built::Matrix(expr) => expr,
            Built::Scalar(_) => unreachable!("a tree reads a matrix"),
        }
    }

    fn build<'a>(&self, sources: &[Expr<'a>]) -> Built<'a> {
        match self {
            Self::Source(index) => Built::Matrix(sources[*index].clone()),
            Self::Scalar(values) => Built::Scalar(Scalar::new(values).unwrap().expr()),
            Self::Apply(function, operands) => {
                function.build(operands.iter().map(|operand| operand.build(sources)).collect())
            }
        }
    }
}

fn is_wide(depth: Depth) -> bool {
    matches!(depth, Depth::I32 | Depth::F64)
}

fn number(random: &mut Rng) -> f64 {
    match random.u8(..12) {
        0 => oracle::value(random, Depth::F64),
        1..4 => f64::from(random.i8(-2..3)),
        4..8 => f64::from(random.i16(-40..200)) / 2.0,
        _ => random.f64() * 30.0 - 10.0,
    }
}

/// An expression's type says whether it has a matrix, and a tree knows only at run time.
enum Built<'a> {
    Matrix(Expr<'a>),
    Scalar(Expr<'a, Scalar>),
}

impl<'a> From<Expr<'a>> for Built<'a> {
    fn from(expr: Expr<'a>) -> Self {
        Self::Matrix(expr)
    }
}

impl<'a> From<Expr<'a, Scalar>> for Built<'a> {
    fn from(expr: Expr<'a, Scalar>) -> Self {
        Self::Scalar(expr)
    }
}

/// Evaluates `$body` with each name as the next operand, whatever its type.
macro_rules! with {
    ($operands:ident, => $body:expr) => {
        Built::from($body)
    };
    ($operands:ident, $name:ident $($rest:ident)* => $body:expr) => {
        match $operands.remove(0) {
            Built::Matrix($name) => with!($operands, $($rest)* => $body),
            Built::Scalar($name) => with!($operands, $($rest)* => $body),
        }
    };
}

impl Function {
    fn of(self, [a, b, c]: [f64; 3]) -> f64 {
        let either = |first: bool, yes: f64, no: f64| if first { yes } else { no };
        match self {
            Self::Unary("neg") => -a,
            Self::Unary("abs") => a.abs(),
            Self::Unary(_) => a.sqrt(),
            Self::Cast(depth) => oracle::round(depth, a),
            Self::Binary("+") => a + b,
            Self::Binary("-") => a - b,
            Self::Binary("*") => a * b,
            Self::Binary("/") => a / b,
            Self::Binary("min") => oracle::min(a, b),
            Self::Binary("max") => oracle::max(a, b),
            Self::Binary("abs_diff") => (a - b).abs(),
            Self::Binary("<") => f64::from(a < b),
            Self::Binary("<=") => f64::from(a <= b),
            Self::Binary(">") => f64::from(a > b),
            Self::Binary(">=") => f64::from(a >= b),
            Self::Binary("==") => f64::from(a == b),
            Self::Binary(_) => f64::from(a != b),
            Self::Threshold(Threshold::Binary(high)) => either(a > b, high, 0.0),
            Self::Threshold(Threshold::BinaryInverted(high)) => either(a > b, 0.0, high),
            Self::Threshold(Threshold::Truncate) => either(a > b, b, a),
            Self::Threshold(Threshold::ToZero) => either(a > b, a, 0.0),
            Self::Threshold(_) => either(a > b, 0.0, a),
            Self::Clamp => either(either(a < b, b, a) > c, c, either(a < b, b, a)),
            Self::Select => either(a != 0.0, b, c),
        }
    }

    fn build(self, mut operands: Vec<Built<'_>>) -> Built<'_> {
        match self {
            Self::Unary("neg") => with!(operands, a => -a),
            Self::Unary("abs") => with!(operands, a => a.abs()),
            Self::Unary(_) => with!(operands, a => a.sqrt()),
            Self::Cast(depth) => with!(operands, a => a.cast(depth)),
            Self::Binary(name) => with!(operands, a b => match name {
                "+" => a + b,
                "-" => a - b,
                "*" => a * b,
                "/" => a / b,
                "min" => a.min(b),
                "max" => a.max(b),
                "abs_diff" => a.abs_diff(b),
                "<" => a.lt(b),
                "<=" => a.le(b),
                ">" => a.gt(b),
                ">=" => a.ge(b),
                "==" => a.eq(b),
                _ => a.ne(b),
            }),
            Self::Threshold(kind) => with!(operands, a b => a.threshold(b, kind)),
            Self::Clamp => with!(operands, a b c => a.clamp(b, c)),
            Self::Select => with!(operands, a b c => a.select(b, c)),
        }
    }
}
