//! The eight types that a channel can have, and their arithmetic.

use core::fmt;

use bytemuck::Pod;
use half::f16;
use num_traits::{AsPrimitive, Bounded};

use crate::arch;
use crate::arch::UNIT_STEPS;

/// The type of one channel of a pixel, as a value. The numbers are those of OpenCV's depths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(u8)]
pub enum Depth {
    /// [`u8`]
    #[doc(alias = "CV_8U")]
    U8 = 0,
    /// [`i8`]
    #[doc(alias = "CV_8S")]
    I8 = 1,
    /// [`u16`]
    #[doc(alias = "CV_16U")]
    U16 = 2,
    /// [`i16`]
    #[doc(alias = "CV_16S")]
    I16 = 3,
    /// [`i32`]
    #[doc(alias = "CV_32S")]
    I32 = 4,
    /// [`struct@f16`]
    #[doc(alias = "CV_16F")]
    F16 = 7,
    /// [`f32`]
    #[doc(alias = "CV_32F")]
    F32 = 5,
    /// [`f64`]
    #[doc(alias = "CV_64F")]
    F64 = 6,
}

// SAFETY: it is one byte.
unsafe impl bytemuck::NoUninit for Depth {}

impl Depth {
    /// Every depth.
    pub const ALL: &[Self] =
        &[Self::U8, Self::I8, Self::U16, Self::I16, Self::I32, Self::F16, Self::F32, Self::F64];

    /// The size of one element in bytes.
    pub const fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::I32 | Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    /// Whether this is a floating-point type.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// Whether `f32` holds every value exactly.
    #[doc(hidden)]
    pub const fn fits_f32(self) -> bool {
        !matches!(self, Self::I32 | Self::F64)
    }

    /// Its least and its greatest value, unless it is a float.
    #[doc(hidden)]
    pub const fn integers(self) -> Option<[i32; 2]> {
        match self {
            Self::U8 => Some([0, u8::MAX as i32]),
            Self::I8 => Some([i8::MIN as i32, i8::MAX as i32]),
            Self::U16 => Some([0, u16::MAX as i32]),
            Self::I16 => Some([i16::MIN as i32, i16::MAX as i32]),
            Self::I32 => Some([i32::MIN, i32::MAX]),
            _ => None,
        }
    }

    /// The name of the Rust type, such as `"u8"`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::U8 => "u8",
            Self::I8 => "i8",
            Self::U16 => "u16",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::F16 => "f16",
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }
}

/// Evaluates `$body` with `$name` as the element type of `$depth`.
macro_rules! with_element {
    ($depth:expr, $name:ident => $body:expr) => {
        with_element!($depth, $name, $body, U8 u8, I8 i8, U16 u16, I16 i16, I32 i32, F16 half::f16, F32 f32, F64 f64)
    };
    ($depth:expr, $name:ident, $body:expr, $($variant:ident $type:ty),+) => {
        match $depth {
            $($crate::types::element::Depth::$variant => {
                type $name = $type;
                $body
            })+
        }
    };
}
pub(crate) use with_element;

impl fmt::Display for Depth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The type of one channel of a pixel: `u8`, `i8`, `u16`, `i16`, `i32`, [`struct@f16`], `f32` or
/// `f64`. Each function gives the same bits on the GPU and on the CPU.
pub trait Element:
    Pod + PartialOrd + fmt::Debug + fmt::Display + Send + Sync + private::Register
{
    /// This type as a value.
    const DEPTH: Depth;
    /// The value below all others: the least integer, or −∞.
    const LOWEST: Self;
    /// The value above all others: the greatest integer, or +∞.
    const HIGHEST: Self;

    /// The same number, exactly.
    fn as_f64(self) -> f64;

    /// The nearest `f32`, which is exact for all but `i32` and `f64`.
    fn as_f32(self) -> f32;

    /// As [`round_from_f64`](Self::round_from_f64), and faster on a GPU.
    fn round_from_f32(value: f32) -> Self;

    /// The nearest value, with ties to even. An integer saturates, and is 0 for NaN.
    fn round_from_f64(value: f64) -> Self;

    /// The lesser value. A NaN is skipped, and −0 is less than +0.
    fn lesser(self, other: Self) -> Self;

    /// The greater value. A NaN is skipped, and +0 is greater than −0.
    fn greater(self, other: Self) -> Self;
}

pub(crate) mod private {
    /// How an element sits in a register. Being unnameable, this also seals `Element`.
    pub trait Register {
        /// The type of at least 32 bits that holds every value exactly.
        type Wide: super::Element;

        /// Room for sums of its squares at other scales, if those can leave the range of `f64`.
        type Rescaled: bytemuck::Pod + Send + Sync + AsRef<[f64]> + AsMut<[f64]>;

        fn widen(self) -> Self::Wide;
    }
}

macro_rules! registers {
    ($($type:ty => $wide:ty = $widen:expr;)*) => {$(
        impl private::Register for $type {
            type Wide = $wide;
            type Rescaled = [f64; if size_of::<$type>() == size_of::<f64>() { 2 } else { 0 }];

            #[inline(always)]
            fn widen(self) -> $wide {
                $widen(self)
            }
        }
    )*};
}

registers! {
    u8 => i32 = i32::from;
    i8 => i32 = i32::from;
    u16 => i32 = i32::from;
    i16 => i32 = i32::from;
    i32 => i32 = i32::from;
    f16 => f32 = arch::f16_to_f32;
    f32 => f32 = f32::from;
    f64 => f64 = f64::from;
}

#[inline(always)]
fn saturate<T>(value: i32) -> T
where
    T: Bounded + Into<i32> + Copy + 'static,
    i32: AsPrimitive<T>,
{
    value.clamp(T::min_value().into(), T::max_value().into()).as_()
}

/// For magnitudes below 2^22. Two additions, because a GPU's conversion unit is slow.
#[inline(always)]
fn small_to_f32(value: i32) -> f32 {
    f32::from_bits(UNIT_STEPS.to_bits().wrapping_add_signed(value)) - UNIT_STEPS
}

macro_rules! integers {
    ($($type:ty = $depth:ident from $round:ident),*) => {$(
        impl Element for $type {
            const DEPTH: Depth = Depth::$depth;
            const LOWEST: Self = Self::MIN;
            const HIGHEST: Self = Self::MAX;

            #[inline(always)]
            fn as_f64(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn as_f32(self) -> f32 {
                if Self::DEPTH.fits_f32() && !arch::CONVERTS_QUICKLY { small_to_f32(self.into()) } else { self as f32 }
            }

            #[inline(always)]
            fn round_from_f32(value: f32) -> Self {
                arch::$round(value) as Self
            }

            #[inline(always)]
            fn round_from_f64(value: f64) -> Self {
                saturate(arch::f64_to_i32(value))
            }

            #[inline(always)]
            fn lesser(self, other: Self) -> Self {
                self.min(other)
            }

            #[inline(always)]
            fn greater(self, other: Self) -> Self {
                self.max(other)
            }
        }
    )*};
}

integers! {
    u8 = U8 from f32_to_u8,
    i8 = I8 from f32_to_i8,
    u16 = U16 from f32_to_u16,
    i16 = I16 from f32_to_i16,
    i32 = I32 from f32_to_i32
}

macro_rules! floats {
    ($($type:ty = $depth:ident { from_f32: $from_f32:expr, from_f64: $round:expr, min: $min:expr, max: $max:expr })*) => {$(
        impl Element for $type {
            const DEPTH: Depth = Depth::$depth;
            const LOWEST: Self = Self::NEG_INFINITY;
            const HIGHEST: Self = Self::INFINITY;

            #[inline(always)]
            fn as_f64(self) -> f64 {
                private::Register::widen(self).into()
            }

            #[inline(always)]
            fn as_f32(self) -> f32 {
                private::Register::widen(self).as_()
            }

            #[inline(always)]
            fn round_from_f32(value: f32) -> Self {
                $from_f32(value)
            }

            #[inline(always)]
            fn round_from_f64(value: f64) -> Self {
                $round(value)
            }

            #[inline(always)]
            fn lesser(self, other: Self) -> Self {
                $min(self, other)
            }

            #[inline(always)]
            fn greater(self, other: Self) -> Self {
                $max(self, other)
            }
        }
    )*};
}

floats! {
    f16 = F16 {
        from_f32: arch::f32_to_f16, from_f64: arch::f64_to_f16,
        min: in_f32(arch::min_f32), max: in_f32(arch::max_f32)
    }
    f32 = F32 {
        from_f32: f32::from, from_f64: AsPrimitive::as_, min: arch::min_f32, max: arch::max_f32
    }
    f64 = F64 { from_f32: f64::from, from_f64: f64::from, min: arch::min_f64, max: arch::max_f64 }
}

#[inline(always)]
fn in_f32(function: impl Fn(f32, f32) -> f32) -> impl Fn(f16, f16) -> f16 {
    move |a, b| arch::f32_to_f16(function(arch::f16_to_f32(a), arch::f16_to_f32(b)))
}

/// Whether `T` is an integer of 8 or 16 bits.
#[inline(always)]
pub(crate) const fn is_small_integer<T: Element>() -> bool {
    !T::DEPTH.is_float() && size_of::<T>() <= 2
}

/// Such an element as an `i32`.
#[inline(always)]
pub(crate) fn integer<T: Element>(value: T) -> i32 {
    bytemuck::cast(value.widen())
}
