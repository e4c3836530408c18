//! The table of built-in kernels. After changing any, run `cargo xtask build-ptx`.

use super::elementwise::bitwise::{Gate, GateOfMatrices, GateWithScalar, ScalarGate};
use super::elementwise::channels::{Merge, Order, Select, SelectFromMany, Split};
use super::elementwise::convert::{Affine, Convert};
use super::elementwise::copy::{Bits, Fill};
use super::elementwise::in_range::{Bounds, InRange};
use super::elementwise::min_max::{Max, Min, WithMatrix, WithScalar};
use super::elementwise::pattern::Pattern;
use super::fused::arrangement::{Elements, OneChannel, Pixels, Rich};
use super::fused::kernels::{Fused, ReduceProgram, StoreProgram, Stores};
use super::statistics::extrema::Extrema;
use super::statistics::moments::Spread;
use super::statistics::samples::{Goal, Interleaved, Layered, MatrixParams};
use super::statistics::sums::Sum;
use crate::__table as table;
use crate::engine::run::kernel::Kernel;
use crate::engine::run::table::{ByDepth, ByPrecision, BySize, Maskable};
use crate::engine::run::transform::Everywhere;

crate::__embed_ptx! {
    /// The PTX of every kernel below.
    pub static PTX = "../../ptx/index.rs"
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

/// A bitwise function of two matrices.
pub static GATE_OF_MATRICES: Maskable<BySize<Kernel<Gate>>> =
    table!(["gate_matrix"] for Write in masks for T in sizes Transform Write<GateOfMatrices<T>>);
/// Of a matrix and a scalar.
pub static GATE_WITH_SCALAR: Maskable<BySize<Kernel<ScalarGate>>> =
    table!(["gate_scalar"] for Write in masks for T in sizes Transform Write<GateWithScalar<T>>);
/// The mask of a range, for 1 to 4 channels.
pub static IN_RANGE: [ByDepth<Kernel<Bounds>>; 4] =
    table!(["range"] for C in [1, 2, 3, 4] for T in depths Transform Everywhere<InRange<T, C>>);

/// Copies elements.
pub static COPY: Maskable<BySize<Kernel<()>>> =
    table!(["copy"] for Write in masks for T in sizes Transform Write<Bits<T>>);
/// Copies the bytes of up to four jobs.
pub static COPY_EACH: Maskable<Kernel<()>> =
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
pub type MatrixReduction = Kernel<MatrixParams>;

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

/// The kernels of one statistic for any number of channels, each of which is a layer.
pub type LayeredReductions = Maskable<ByDepth<MatrixReduction>>;

macro_rules! layered {
    ($statistic:ty, $name:literal) => {
        Maskable([
            table!([$name, "_layered"] for T in depths Reduce Layered<$statistic, T, false>),
            table!([$name, "_masked_layered"] for T in depths Reduce Layered<$statistic, T, true>),
        ])
    };
}

/// The extrema of any number of channels.
pub static LAYERED_EXTREMA: LayeredReductions = layered!(Extrema, "extrema");
/// Their sums.
pub static LAYERED_SUMS: LayeredReductions = layered!(Sum, "sum");
/// Their means and standard deviations.
pub static LAYERED_SPREADS: LayeredReductions = layered!(Spread, "spread");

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
pub type ProgramReductions = Arranged<Fused<Goal>>;

/// Stores a program's results: interleaved if the items are elements, and otherwise as planes.
pub static FUSED_STORE: Arranged<Fused<Stores>> =
    arranged!("fused_store", Transform StoreProgram [] [, false]);
/// Stores elements that are too wide for the packets of that kernel.
pub static FUSED_STORE_WIDE: ByPrecision<Kernel<Fused<Stores>>> =
    table!(["fused_store_wide"] for F in precisions Transform StoreProgram<F, Elements, 1, true>);
/// Stores the elements of a rich program.
pub static FUSED_STORE_RICH: ByPrecision<Kernel<Fused<Stores>>> =
    table!(["fused_store_rich"] for F in precisions Transform StoreProgram<F, Rich, 1, false>);
/// The extrema of a program's results.
pub static FUSED_EXTREMA: ProgramReductions =
    arranged!("fused_extrema", Reduce ReduceProgram [Extrema,] []);
/// Their sums.
pub static FUSED_SUMS: ProgramReductions = arranged!("fused_sum", Reduce ReduceProgram [Sum,] []);
/// Their means and standard deviations.
pub static FUSED_SPREADS: ProgramReductions =
    arranged!("fused_spread", Reduce ReduceProgram [Spread,] []);
