//! The table of built-in kernels. After changing any, run `cargo xtask build-ptx`.

use core::ops::Index;

use half::f16;

use super::elementwise::channels::{Merge, Order, Select, SelectFromMany, Split};
use super::elementwise::convert::{Affine, Convert};
use super::elementwise::copy::{Bits, Fill};
use super::elementwise::min_max::{Max, Min, WithMatrix, WithScalar};
use super::elementwise::pattern::Pattern;
use super::fused::arrangement::{Elements, OneChannel, Pixels};
use super::fused::kernels::{Fused, ReduceProgram, StoreProgram, Stores};
use super::statistics::extrema::Extrema;
use super::statistics::moments::Spread;
use super::statistics::samples::{Goal, Interleaved, Layered, MatrixParams};
use super::statistics::sums::Sum;
use crate::engine::run::job::MoreJobs;
use crate::engine::run::kernel::{Kernel, Ptx};
use crate::engine::run::reduce;
use crate::engine::run::transform::{Everywhere, UnderMask};
use crate::types::element::Depth;

/// The PTX of every kernel below.
#[cfg(not(target_arch = "nvptx64"))]
pub static PTX: Ptx = {
    use crate::engine::run::kernel::Family;
    include!("../../ptx/index.rs")
};
/// The device build is what makes the PTX, so it cannot hold it.
#[cfg(target_arch = "nvptx64")]
pub static PTX: Ptx = Ptx::NONE;

/// One `T` for each depth, in the order of their numbers.
#[derive(Debug)]
pub struct ByDepth<T>([T; 8]);

impl<T> Index<Depth> for ByDepth<T> {
    type Output = T;

    fn index(&self, depth: Depth) -> &T {
        &self.0[depth as usize]
    }
}

/// One `T` for each size of element.
#[derive(Debug)]
pub struct BySize<T>([T; 4]);

impl<T> Index<Depth> for BySize<T> {
    type Output = T;

    fn index(&self, depth: Depth) -> &T {
        &self.0[depth.bytes().ilog2() as usize]
    }
}

/// One `T` for programs that work in `f32`, and one for `f64`.
#[derive(Debug)]
pub struct ByPrecision<T>([T; 2]);

impl<T> Index<Depth> for ByPrecision<T> {
    type Output = T;

    fn index(&self, precision: Depth) -> &T {
        &self.0[usize::from(precision == Depth::F64)]
    }
}

/// One `T` that writes everywhere, and one that writes under a mask.
#[derive(Debug)]
pub struct Maskable<T>([T; 2]);

impl<T> Maskable<T> {
    /// The one for a launch with or without a mask.
    pub fn get(&self, masked: bool) -> &T {
        &self.0[usize::from(masked)]
    }
}

/// A table of the kernels named by the parts in brackets. Each `for` adds a dimension, and a part
/// to the name: `T in depths`, `T in sizes` and `T in precisions` define the type `T`, `C in [..]`
/// the constant `C`, and `Write in masks` the way that a producer writes.
macro_rules! table {
    ($name:tt for $alias:ident in depths $($rest:tt)+) => {
        ByDepth(table!(@types $name $alias [u8 i8 u16 i16 i32 f32 f64 f16] [$($rest)+]))
    };
    ($name:tt for $alias:ident in sizes $($rest:tt)+) => {
        BySize(table!(@types $name $alias [u8 u16 u32 u64] [$($rest)+]))
    };
    ($name:tt for $alias:ident in precisions $($rest:tt)+) => {
        ByPrecision(table!(@types $name $alias [f32 f64] [$($rest)+]))
    };
    ($name:tt for $alias:ident in masks $($rest:tt)+) => {
        Maskable([
            { use Everywhere as $alias; table!(@then $name ["whole"] [$($rest)+]) },
            { use UnderMask as $alias; table!(@then $name ["masked"] [$($rest)+]) },
        ])
    };
    ($name:tt for $alias:ident in $values:tt $($rest:tt)+) => {
        table!(@constants $name $alias $values [$($rest)+])
    };
    ([$($name:tt)+] $kind:ident $body:ty) => {
        crate::__kernel!($kind $body, concat!($($name)+), &PTX)
    };
    (@types $name:tt $alias:ident [$($type:ident)+] $rest:tt) => {
        [$({ type $alias = $type; table!(@then $name [stringify!($type)] $rest) }),+]
    };
    (@constants $name:tt $alias:ident [$($value:literal),+] $rest:tt) => {
        [$({ const $alias: usize = $value; table!(@then $name ["c", $value] $rest) }),+]
    };
    (@then [$($name:tt)+] [$($part:tt)+] [$($rest:tt)+]) => {
        table!([$($name)+, "_", $($part)+] $($rest)+)
    };
}

/// The kernels of one element-wise function of two operands.
#[derive(Debug)]
pub struct PairwiseEntries {
    /// With a matrix as the second operand.
    pub matrix: Maskable<ByDepth<Kernel<()>>>,
    /// With a scalar.
    pub scalar: Maskable<ByDepth<Kernel<Pattern>>>,
}

macro_rules! pairwise {
    ($op:ty, $name:literal) => {
        PairwiseEntries {
            matrix: table!([$name, "_matrix"] for Write in masks for T in depths Transform Write<WithMatrix<$op, T>>),
            scalar: table!([$name, "_scalar"] for Write in masks for T in depths Transform Write<WithScalar<$op, T>>),
        }
    };
}

/// The element-wise minimum.
pub static MIN: PairwiseEntries = pairwise!(Min, "min");
/// The element-wise maximum.
pub static MAX: PairwiseEntries = pairwise!(Max, "max");

/// Copies elements.
pub static COPY: Maskable<BySize<Kernel<()>>> =
    table!(["copy"] for Write in masks for T in sizes Transform Write<Bits<T>>);
/// Copies the bytes of up to four jobs.
pub static COPY_EACH: Maskable<Kernel<MoreJobs>> =
    table!(["copy_each"] for Write in masks Transforms Write<Bits<u8>>);
/// Fills with a scalar.
pub static FILL: Maskable<BySize<Kernel<Pattern>>> =
    table!(["fill"] for Write in masks for T in sizes Transform Write<Fill<T>>);
/// Converts, by the source's depth and then the destination's.
pub static CONVERT: Maskable<ByDepth<ByDepth<Kernel<Affine>>>> = table!(
    ["convert"] for Write in masks for From in depths for To in depths Transform Write<Convert<From, To>>
);

/// Splits 2, 3 and 4 channels.
pub static SPLIT: [BySize<Kernel<()>>; 3] =
    table!(["split"] for C in [2, 3, 4] for T in sizes Transform Split<T, C>);
/// Merges 2, 3 and 4 planes.
pub static MERGE: [BySize<Kernel<()>>; 3] =
    table!(["merge"] for C in [2, 3, 4] for T in sizes Transform Everywhere<Merge<T, C>>);
/// Selects from 2, 3 and 4 channels, into 1 to 4.
pub static SELECT: [[BySize<Kernel<Order>>; 4]; 3] = table!(
    ["select"] for FROM in [2, 3, 4] for TO in [1, 2, 3, 4] for T in sizes Transform Everywhere<Select<T, FROM, TO>>
);
/// Selects from any number of channels, into 1 to 4.
pub static SELECT_FROM_MANY: [BySize<Kernel<Order>>; 4] = table!(["select_many"] for TO in [1, 2, 3, 4] for T in sizes Transform Everywhere<SelectFromMany<T, TO>>);

/// A reduction of a matrix.
pub type MatrixReduction = Kernel<reduce::Params<MatrixParams>>;

/// The kernels of one statistic, for 1, 2, 3 and 4 channels.
pub type MatrixReductions = Maskable<[ByDepth<MatrixReduction>; 4]>;

macro_rules! matrix_reductions {
    ($statistic:ty, $name:literal) => {
        Maskable([
            table!([$name] for C in [1, 2, 3, 4] for T in depths Reduce Interleaved<$statistic, T, C, false>),
            table!([$name, "_masked"] for C in [1, 2, 3, 4] for T in depths Reduce Interleaved<$statistic, T, C, true>),
        ])
    };
}

/// The extrema of each channel.
pub static EXTREMA: MatrixReductions = matrix_reductions!(Extrema, "extrema");
/// Their sums.
pub static SUMS: MatrixReductions = matrix_reductions!(Sum, "sum");
/// Their means and standard deviations.
pub static SPREADS: MatrixReductions = matrix_reductions!(Spread, "spread");
/// The extrema of any number of channels, as layers.
pub static LAYERED_EXTREMA: Maskable<ByDepth<MatrixReduction>> = Maskable([
    table!(["extrema_layered"] for T in depths Reduce Layered<Extrema, T, false>),
    table!(["extrema_masked_layered"] for T in depths Reduce Layered<Extrema, T, true>),
]);

/// The kernels that run a program, one for each way to arrange the channels.
#[derive(Debug)]
pub struct Arranged<Params> {
    /// For elements whose channel does not matter.
    pub elements: ByPrecision<Kernel<Params>>,
    /// For pixels of 2, 3 and 4 channels.
    pub pixels: [ByPrecision<Kernel<Params>>; 3],
    /// For one channel of any number.
    pub one_channel: ByPrecision<Kernel<Params>>,
}

macro_rules! arranged {
    ($name:literal, $kind:ident $body:ident [$($before:tt)*] [$($after:tt)*]) => {
        Arranged {
            elements: table!([$name, "_elements"] for F in precisions $kind $body<$($before)* F, Elements, 1 $($after)*>),
            pixels: table!([$name] for C in [2, 3, 4] for F in precisions $kind $body<$($before)* F, Pixels, C $($after)*>),
            one_channel: table!([$name, "_channel"] for F in precisions $kind $body<$($before)* F, OneChannel, 1 $($after)*>),
        }
    };
}

/// The kernels that reduce a program's results.
pub type ProgramReductions = Arranged<reduce::Params<Fused<Goal>>>;

/// Stores a program's results: interleaved if the items are elements, and otherwise as planes.
pub static FUSED_STORE: Arranged<Fused<Stores>> =
    arranged!("fused_store", Transform StoreProgram [] [, false]);
/// Stores elements that are too wide for the packets of that kernel.
pub static FUSED_STORE_WIDE: ByPrecision<Kernel<Fused<Stores>>> =
    table!(["fused_store_wide"] for F in precisions Transform StoreProgram<F, Elements, 1, true>);
/// The extrema of a program's results.
pub static FUSED_EXTREMA: ProgramReductions =
    arranged!("fused_extrema", Reduce ReduceProgram [Extrema,] []);
/// Their sums.
pub static FUSED_SUMS: ProgramReductions = arranged!("fused_sum", Reduce ReduceProgram [Sum,] []);
/// Their means and standard deviations.
pub static FUSED_SPREADS: ProgramReductions =
    arranged!("fused_spread", Reduce ReduceProgram [Spread,] []);
