//! The table of built-in kernels. After changing any, run `cargo xtask build-ptx`.

use half::f16;

use crate::Depth;
use crate::engine::{Kernel, Ptx, reduce};
use crate::ops::extrema::{Interleaved, Layered};
use crate::ops::min_max::{Max, Min, WithMatrix, WithScalar};
use crate::ops::pattern::Pattern;

/// The PTX of every kernel below.
#[cfg(not(target_arch = "nvptx64"))]
pub static PTX: Ptx = {
    use crate::engine::Family;
    include!("../ptx/index.rs")
};
/// The device build is what makes the PTX, so it cannot hold it.
#[cfg(target_arch = "nvptx64")]
pub static PTX: Ptx = Ptx { targets: &[], families: &[] };

/// One `T` for each depth.
#[derive(Debug)]
pub struct ByDepth<T>([T; 8]);

impl<T> core::ops::Index<Depth> for ByDepth<T> {
    type Output = T;

    fn index(&self, depth: Depth) -> &T {
        &self.0[depth as usize]
    }
}

/// The kernels `$name_u8` to `$name_f64`, in which `T` stands for the element type.
macro_rules! by_depth {
    ($kind:ident $body:ty, $name:expr) => {
        by_depth!($kind $body, $name, u8 i8 u16 i16 i32 f16 f32 f64)
    };
    ($kind:ident $body:ty, $name:expr, $($element:ident)*) => {
        ByDepth([$({
            type T = $element;
            crate::__kernel!($kind $body, concat!($name, "_", stringify!($element)), &PTX)
        }),*])
    };
}

/// The kernels of one element-wise function of two operands.
#[derive(Debug)]
pub struct Binary {
    /// With a matrix as the second operand.
    pub matrix: ByDepth<Kernel<()>>,
    /// With a scalar.
    pub scalar: ByDepth<Kernel<Pattern>>,
}

macro_rules! binary {
    ($op:ty, $name:literal) => {
        Binary {
            matrix: by_depth!(Transform WithMatrix<$op, T>, concat!($name, "_matrix")),
            scalar: by_depth!(Transform WithScalar<$op, T>, concat!($name, "_scalar")),
        }
    };
}

/// The element-wise minimum.
pub static MIN: Binary = binary!(Min, "min");
/// The element-wise maximum.
pub static MAX: Binary = binary!(Max, "max");

/// The kernels that find extrema.
#[derive(Debug)]
pub struct Extrema {
    /// For 1, 2, 3 and 4 channels.
    pub interleaved: [ByDepth<Kernel<reduce::Params>>; 4],
    /// For any number of channels, as layers.
    pub layered: ByDepth<Kernel<reduce::Params>>,
}

macro_rules! extrema {
    ($masked:literal, $name:literal) => {
        Extrema {
            interleaved: [
                by_depth!(Reduce Interleaved<T, 1, $masked>, concat!($name, "_c1")),
                by_depth!(Reduce Interleaved<T, 2, $masked>, concat!($name, "_c2")),
                by_depth!(Reduce Interleaved<T, 3, $masked>, concat!($name, "_c3")),
                by_depth!(Reduce Interleaved<T, 4, $masked>, concat!($name, "_c4")),
            ],
            layered: by_depth!(Reduce Layered<T, $masked>, concat!($name, "_layered")),
        }
    };
}

/// Extrema of all pixels.
pub static EXTREMA: Extrema = extrema!(false, "extrema");
/// Extrema of the pixels that a mask selects.
pub static EXTREMA_MASKED: Extrema = extrema!(true, "extrema_masked");
