//! The table of this family's kernels. Their threads were tuned on an H100.

use gpu_kernels::engine::run::gather::GatherKernel;
use gpu_kernels::engine::run::kernel::Kernel;
use gpu_kernels::engine::run::report::Reporting;
use gpu_kernels::engine::run::table::{ByDepth, BySize};
use gpu_kernels::engine::run::transform::Everywhere;
use gpu_kernels::{__gather as gather, __table as table, Depth, Element, f16};

use crate::axis::{self, Along, Extreme, Lines, Sum};
use crate::histogram::{Binning, Histogram};
use crate::integral::{Integral, Layers, SumAbove, SumBands};
use crate::labels::bits::{CountPages, Pack, Places, SumPages};
use crate::labels::components::{FindRoots, JoinSeams, JoinTiles, Paint, Shape};
use crate::labels::statistics::{Describe, SumLabels};
use crate::levels::{Equalise, Otsu};
use crate::look_up::{LookUp, Table};
use crate::matching::bytes::MatchBytes;
use crate::matching::floats::MatchFloats;
use crate::matching::picks::{Pick, Picking};
use crate::matching::scores::Matching;
use crate::matching::template::Prepare;

gpu_kernels::__embed_ptx! {
    /// Their code.
    pub static PTX = "../ptx/index.rs"
}

/// The kernel of `$body` for each depth. `T` is its element, `W` that in a register, and `N` the `$lanes` of it.
macro_rules! by_depth {
    ($name:literal, $body:ty, lanes: $lanes:expr, threads: $threads:expr) => {
        by_depth!(@ $name, $body, $lanes, $threads, u8 i32, i8 i32, u16 i32, i16 i32, i32 i32, f32 f32, f64 f64, f16 f32)
    };
    (@ $name:literal, $body:ty, $lanes:expr, $threads:expr, $($type:ident $wide:ident),+) => {
        ByDepth([$({
            type T = $type;
            #[allow(dead_code, reason = "only some kernels need it")]
            type W = $wide;
            const N: usize = $lanes;
            gather!(concat!($name, "_", stringify!($type)), $body, threads: $threads)
        }),+])
    };
}

/// The extremes along an axis, or their indices.
pub static EXTREMES: ByDepth<GatherKernel<Lines>> = by_depth!("axis_extreme", Along<Extreme<T, W>, N>, lanes: axis::lanes(T::DEPTH), threads: axis::THREADS);
/// The sums or the means.
pub static SUMS: ByDepth<GatherKernel<Lines>> =
    by_depth!("axis_sum", Along<Sum<T>, N>, lanes: axis::lanes(T::DEPTH), threads: axis::THREADS);

/// Histograms.
pub static HISTOGRAM: ByDepth<GatherKernel<Binning>> = by_depth!("histogram", Histogram<T, N>, lanes: if matches!(T::DEPTH, Depth::U8) { 16 } else { 4 }, threads: 256);
/// The table that equalises one.
pub static EQUALISE: GatherKernel<()> = gather!("levels_equalise", Equalise, threads: 256);
/// Its threshold.
pub static OTSU: GatherKernel<Reporting<()>> = gather!("levels_otsu", Otsu, threads: 256);

/// Looks up each element of 8 bits, and of 16.
pub static LOOK_UP: [BySize<Kernel<Table>>; 2] = [
    table!(["look_up_u8"] for U in sizes Transform Everywhere<LookUp<u8, U, 1>>),
    table!(["look_up_u16"] for U in sizes Transform Everywhere<LookUp<u16, U, 1>>),
];
/// Turns bytes into pixels of 2, 3 and 4 channels.
pub static PALETTE: [BySize<Kernel<Table>>; 3] =
    table!(["palette"] for C in [2, 3, 4] for U in sizes Transform Everywhere<LookUp<u8, U, C>>);

/// The launches of an integral, in their order.
#[derive(Debug)]
pub struct Integration {
    /// The first.
    pub bands: GatherKernel<Layers>,
    /// The second.
    pub above: &'static GatherKernel<()>,
    /// The last.
    pub rows: GatherKernel<Layers>,
}

static ABOVE_I32: GatherKernel<()> = gather!("integral_above_i32", SumAbove<i32>, threads: 512);
static ABOVE_I64: GatherKernel<()> = gather!("integral_above_i64", SumAbove<i64>, threads: 512);
static ABOVE_F64: GatherKernel<()> = gather!("integral_above_f64", SumAbove<f64>, threads: 512);

macro_rules! integrations {
    ($($name:ident: $from:ident in $total:ident, $above:ident;)*) => {$(
        #[doc = concat!("The integral of `", stringify!($from), "`, summed in `", stringify!($total), "`.")]
        pub static $name: Integration = Integration {
            bands: gather!(concat!("integral_bands_", stringify!($from), stringify!($total)), SumBands<$from, $total>, threads: 512),
            above: &$above,
            rows: gather!(concat!("integral_rows_", stringify!($from), stringify!($total)), Integral<$from, $total>, threads: 256),
        };
    )*};
}

integrations! {
    SHORT_INTEGRAL_OF_U8: u8 in i32, ABOVE_I32;
    INTEGRAL_OF_U8: u8 in i64, ABOVE_I64;
    INTEGRAL_OF_U16: u16 in i64, ABOVE_I64;
    INTEGRAL_OF_I16: i16 in i64, ABOVE_I64;
    INTEGRAL_OF_F32: f32 in f64, ABOVE_F64;
    INTEGRAL_OF_F64: f64 in f64, ABOVE_F64;
}

/// An image's bits.
pub static PACK: GatherKernel<()> = gather!("bits_pack", Pack, threads: 256);
/// Counts them in pages.
pub static COUNT_PAGES: GatherKernel<()> = gather!("bits_count", CountPages, threads: 512);
/// Adds up the pages.
pub static SUM_PAGES: GatherKernel<Reporting<u32>> = gather!("bits_sum", SumPages, threads: 512);
/// Lists the places of the set bits.
pub static PLACES: GatherKernel<u32> = gather!("bits_places", Places, threads: 256);

/// Joins the runs within each tile.
pub static JOIN_TILES: GatherKernel<Shape> = gather!("components_tiles", JoinTiles, threads: 256);
/// Joins the tiles.
pub static JOIN_SEAMS: GatherKernel<Shape> = gather!("components_seams", JoinSeams, threads: 192);
/// Finds the roots.
pub static FIND_ROOTS: GatherKernel<()> = gather!("components_roots", FindRoots, threads: 256);
/// Writes the labels.
pub static PAINT: GatherKernel<Shape> = gather!("components_paint", Paint, threads: 256);
/// Adds up the pixels of each label.
pub static SUM_LABELS: GatherKernel<()> = gather!("labels_sum", SumLabels, threads: 256);
/// Turns those totals into statistics.
pub static DESCRIBE: GatherKernel<()> = gather!("labels_describe", Describe, threads: 256);

/// A template's outline and table.
pub static PREPARE_TEMPLATE: GatherKernel<()> = gather!("template_prepare", Prepare, threads: 512);
/// Matches bytes, with integrals of 32 bits and of 64.
pub static MATCH_BYTES: [GatherKernel<Matching>; 2] = [
    gather!("match_bytes_u32", MatchBytes<u32>, threads: 64, registers: 128),
    gather!("match_bytes_u64", MatchBytes<u64>, threads: 64),
];
/// Matches floats, by products and by differences.
pub static MATCH_FLOATS: [GatherKernel<Matching>; 2] = [
    gather!("match_floats_products", MatchFloats<false>, threads: 128),
    gather!("match_floats_differences", MatchFloats<true>, threads: 128),
];
/// Picks the best places.
pub static PICK: GatherKernel<Reporting<Picking>> = gather!("pick_places", Pick, threads: 512);
