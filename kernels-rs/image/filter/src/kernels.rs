//! The table of this family's kernels. Their threads and budgets of registers were tuned on an H100.

use gpu_kernels::engine::access::border::Outside;
use gpu_kernels::engine::run::gather::GatherKernel;
use gpu_kernels::engine::run::kernel::Kernel;
use gpu_kernels::engine::run::transform::Everywhere;
use gpu_kernels::{__gather as gather, __table as table, Depth, Element};

use crate::arithmetic::{Gradients, Least, Sums};
use crate::filter::{Filter, Window};
use crate::grid::Grid;
use crate::join::{AndNot, Exceeds, Join, Plus};
use crate::median::Median;
use crate::pyramid::Pyramid;
use crate::separable::Separable;
use crate::short::{self, Short, ShortFilter};
use crate::small::{Lowest, Middle, Small};
use crate::square::{Square, SquareFilter};

gpu_kernels::__embed_ptx! {
    /// Their code.
    pub static PTX = "../ptx/index.rs"
}

/// The depths that can be filtered.
pub const DEPTHS: [Depth; 4] = [Depth::U8, Depth::U16, Depth::I16, Depth::F32];

/// A kernel for each of [`DEPTHS`]. If there are only three, `i16` has that of `u16`.
#[derive(Debug)]
pub struct ByDepth<K: 'static>(&'static [K]);

impl<K> ByDepth<K> {
    /// The one for `depth`, which is one of those.
    pub fn get(&self, depth: Depth) -> &'static K {
        match depth {
            Depth::U8 => &self.0[0],
            Depth::U16 => &self.0[1],
            Depth::I16 => &self.0[self.0.len() - 2],
            _ => &self.0[self.0.len() - 1],
        }
    }
}

/// The kernels of `$body`, with `T` as each of `$type`.
macro_rules! by_depth {
    ($name:literal for T in [$($type:ident)+] $kind:ident $body:ty) => {
        ByDepth(&[$({
            type T = $type;
            by_depth!(@ $kind [$name, "_", stringify!($type)] $body)
        }),+])
    };
    (@ Tiled [$($name:tt)+] $body:ty) => { gather!(concat!($($name)+), $body, threads: 128) };
    (@ Transform $name:tt $body:ty) => { table!($name Transform Everywhere<$body>) };
}

/// Separable weighted sums.
pub static WEIGHTED: ByDepth<GatherKernel<Filter>> =
    by_depth!("weighted" for T in [u8 u16 i16 f32] Tiled Separable<Sums<T, false>>);
/// Two separable sums at once.
pub static GRADIENTS: ByDepth<GatherKernel<Filter>> =
    by_depth!("gradients" for T in [u8 u16 i16 f32] Tiled Separable<Gradients<T>>);
/// Sums over a box.
pub static BOX: ByDepth<GatherKernel<Filter>> =
    by_depth!("box" for T in [u8 u16 i16 f32] Tiled Separable<Sums<T, true>>);
/// Weighted sums of any shape.
pub static CORRELATE: ByDepth<GatherKernel<Filter>> =
    by_depth!("correlate" for T in [u8 u16 i16 f32] Tiled Grid<Sums<T, false>>);

/// The kernel of [`Short`] for each depth, and for the most rows and words that it takes.
macro_rules! shorts {
    ($($type:ident: $($rows:literal $words:literal),+;)+) => {
        &[$($((<$type>::DEPTH, [$rows, $words], gather!(
            concat!("short_", stringify!($type), "_r", $rows, "w", $words),
            Short<$type, $rows, $words>,
            threads: short::THREADS
        ))),+),+]
    };
}

static SHORT: &[(Depth, [u32; 2], GatherKernel<ShortFilter>)] = shorts! {
    u8: 3 3, 5 3, 5 5, 9 3, 9 9, 15 5, 15 13, 15 15;
    i16: 3 3, 5 5;
};

/// The quickest kernel that takes `filter`, if any does.
pub fn short_kernel(filter: &ShortFilter) -> Option<&'static GatherKernel<ShortFilter>> {
    SHORT.iter().find(|&&(depth, most, _)| filter.fits(depth, most)).map(|(.., kernel)| kernel)
}

macro_rules! squares {
    ($type:ident: $($side:literal)+, threads: $threads:literal) => {
        [$(gather!(concat!("square_", stringify!($type), "_s", $side), Square<$type, $side>, threads: $threads)),+]
    };
}

static SQUARE_U16: [GatherKernel<SquareFilter>; 5] = squares!(u16: 3 5 7 9 11, threads: 128);
// Half of these threads have no column, but with them a tile is fetched in one turn.
static SQUARE_F32: [GatherKernel<SquareFilter>; 5] = squares!(f32: 3 5 7 9 11, threads: 256);

/// The kernel for a separable window of `size` from and to `depth`, if it has one of its own.
pub fn square_kernel(
    depth: Depth,
    size: [usize; 2],
) -> Option<&'static GatherKernel<SquareFilter>> {
    let index = (size[0] / 2).checked_sub(1).filter(|_| size == [size[0] | 1; 2])?;
    match depth {
        Depth::U16 => SQUARE_U16.get(index),
        Depth::F32 => SQUARE_F32.get(index),
        _ => None,
    }
}

/// Erosions by a rectangle.
pub static ERODE_RECTANGLE: ByDepth<GatherKernel<Filter>> =
    by_depth!("erode_rectangle" for T in [u8 u16 f32] Tiled Separable<Least<T>>);
/// By any shape.
pub static ERODE_SHAPE: ByDepth<GatherKernel<Filter>> =
    by_depth!("erode_shape" for T in [u8 u16 f32] Tiled Grid<Least<T>>);
/// Of bytes by 3×3.
pub static ERODE_3: GatherKernel<Window> =
    gather!("erode_3_u8", Small<Lowest, u8, 3, 8, 10>, threads: 128);

/// Medians of 3×3.
pub static MEDIAN_3: ByDepth<GatherKernel<Window>> =
    by_depth!("median_3" for T in [u8 u16 f32] Tiled Small<Middle, T, 3, 8, 10>);
/// Of 5×5.
pub static MEDIAN_5: ByDepth<GatherKernel<Window>> =
    by_depth!("median_5" for T in [u8 u16 f32] Tiled Small<Middle, T, 5, 4, 8>);
/// Of bytes in any window.
pub static MEDIAN: GatherKernel<Window> = gather!("median_any_u8", Median, threads: 32);

/// The next smaller level of a pyramid.
pub static HALVE: ByDepth<GatherKernel<Outside>> =
    by_depth!("halve" for T in [u8 u16 i16 f32] Tiled Pyramid<T, false>);
/// The next larger.
pub static DOUBLE: ByDepth<GatherKernel<Outside>> =
    by_depth!("double" for T in [u8 u16 i16 f32] Tiled Pyramid<T, true>);

/// Sums and differences.
pub static PLUS: ByDepth<Kernel<Plus>> =
    by_depth!("join_plus" for T in [u8 u16 i16 f32] Transform Join<Plus, T>);
/// The last step of a hit-or-miss.
pub static AND_NOT: Kernel<AndNot> = table!(["join_not_u8"] Transform Everywhere<Join<AndNot, u8>>);
/// That of an adaptive threshold.
pub static EXCEEDS: ByDepth<Kernel<Exceeds>> =
    by_depth!("join_exceeds" for T in [u8 u16 i16 f32] Transform Join<Exceeds, T>);
