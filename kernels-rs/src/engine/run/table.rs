//! Tables of kernels, which a depth or a mask indexes at run time.

use core::ops::Index;

use crate::types::element::Depth;

/// One `T` for each depth, in the order of their numbers.
#[derive(Debug)]
pub struct ByDepth<T>(pub [T; 8]);

impl<T> Index<Depth> for ByDepth<T> {
    type Output = T;

    fn index(&self, depth: Depth) -> &T {
        &self.0[depth as usize]
    }
}

/// One `T` for each size of element.
#[derive(Debug)]
pub struct BySize<T>(pub [T; 4]);

impl<T> Index<Depth> for BySize<T> {
    type Output = T;

    fn index(&self, depth: Depth) -> &T {
        &self.0[depth.bytes().ilog2() as usize]
    }
}

/// One `T` for programs that work in `f32`, and one for `f64`.
#[derive(Debug)]
pub struct ByPrecision<T>(pub [T; 2]);

impl<T> Index<Depth> for ByPrecision<T> {
    type Output = T;

    fn index(&self, precision: Depth) -> &T {
        &self.0[usize::from(precision == Depth::F64)]
    }
}

/// One `T` that writes everywhere, and one that writes under a mask.
#[derive(Debug)]
pub struct Maskable<T>(pub [T; 2]);

impl<T> Maskable<T> {
    /// The one for a launch with or without a mask.
    pub fn get(&self, masked: bool) -> &T {
        &self.0[usize::from(masked)]
    }
}

/// A table of the kernels named by the parts in brackets. Each `for` adds a dimension, and a part
/// to the name: `T in depths`, `T in sizes` and `T in precisions` define the type `T`, `C in [..]`
/// the constant `C`, and `Write in masks` the way that a producer writes. The caller's
/// static `PTX` holds their code.
#[doc(hidden)]
#[macro_export]
macro_rules! __table {
    ($name:tt for $alias:ident in depths $($rest:tt)+) => {
        $crate::engine::run::table::ByDepth($crate::__table!(@types $name $alias [u8 i8 u16 i16 i32 f32 f64 f16] [$($rest)+]))
    };
    ($name:tt for $alias:ident in sizes $($rest:tt)+) => {
        $crate::engine::run::table::BySize($crate::__table!(@types $name $alias [u8 u16 u32 u64] [$($rest)+]))
    };
    ($name:tt for $alias:ident in precisions $($rest:tt)+) => {
        $crate::engine::run::table::ByPrecision($crate::__table!(@types $name $alias [f32 f64] [$($rest)+]))
    };
    ($name:tt for $alias:ident in masks $($rest:tt)+) => {
        $crate::engine::run::table::Maskable([
            { use $crate::engine::run::transform::Everywhere as $alias; $crate::__table!(@then $name ["whole"] [$($rest)+]) },
            { use $crate::engine::run::transform::UnderMask as $alias; $crate::__table!(@then $name ["masked"] [$($rest)+]) },
        ])
    };
    ($name:tt for $alias:ident in $values:tt $($rest:tt)+) => {
        $crate::__table!(@constants $name $alias $values [$($rest)+])
    };
    ([$($name:tt)+] $kind:ident $body:ty) => {
        $crate::__kernel!($kind $body, concat!($($name)+), &PTX)
    };
    (@types $name:tt $alias:ident [$($type:ident)+] $rest:tt) => {
        [$({ #[allow(unused_imports, reason = "only a table of depths needs it")] use $crate::f16; type $alias = $type; $crate::__table!(@then $name [stringify!($type)] $rest) }),+]
    };
    (@constants $name:tt $alias:ident [$($value:literal),+] $rest:tt) => {
        [$({ const $alias: usize = $value; $crate::__table!(@then $name ["c", $value] $rest) }),+]
    };
    (@then [$($name:tt)+] [$($part:tt)+] [$($rest:tt)+]) => {
        $crate::__table!([$($name)+, "_", $($part)+] $($rest)+)
    };
}
