//! The float maths that `core` lacks. Each function gives the same bits on the GPU and on the CPU, and is
//! correctly rounded unless it states an error.

mod elementary;

use core::ops::{Add, Div, Mul, Neg, Sub};

use crate::arch;
use crate::types::element::Element;

/// `f32` or `f64`.
pub trait Float:
    Element
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + private::Instructions
{
}

impl Float for f32 {}
impl Float for f64 {}

mod private {
    pub trait Instructions: Sized {
        /// The nearest to `value`, which the compiler works out.
        fn nearest_constant(value: f64) -> Self;
        fn has_minus_sign(self) -> bool;
        /// 2 to the power of this whole number, which must be a normal number's exponent.
        fn power_of_two(self) -> Self;
        /// A positive normal number as one from 1 to 2, and the power of two that is left.
        fn fraction_and_exponent(self) -> [Self; 2];
        fn fused(self, b: Self, c: Self) -> Self;
        fn magnitude(self) -> Self;
        fn root(self) -> Self;
        fn to_even(self) -> Self;
        fn down(self) -> Self;
        fn up(self) -> Self;
    }
}

macro_rules! instructions {
    ($float:ty: $fused:ident, $($method:ident = $function:ident),*) => {
        impl private::Instructions for $float {
            #[inline(always)]
            fn nearest_constant(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn has_minus_sign(self) -> bool {
                self.is_sign_negative()
            }

            #[inline(always)]
            fn power_of_two(self) -> Self {
                // The sum has the biased exponent as its lowest bits.
                let biased = self + (1.0 / Self::EPSILON + (Self::MAX_EXP - 1) as Self);
                Self::from_bits(biased.to_bits() << (Self::MANTISSA_DIGITS - 1))
            }

            #[inline(always)]
            fn fraction_and_exponent(self) -> [Self; 2] {
                let (bits, digits) = (self.to_bits(), Self::MANTISSA_DIGITS - 1);
                let fraction = bits & ((1 << digits) - 1) | (1.0 as Self).to_bits();
                [Self::from_bits(fraction), ((bits >> digits) as i32 - (Self::MAX_EXP - 1)) as Self]
            }

            #[inline(always)]
            fn fused(self, b: Self, c: Self) -> Self {
                arch::$fused(self, b, c)
            }

            $(
                #[inline(always)]
                fn $method(self) -> Self {
                    arch::$function(self)
                }
            )*
        }
    };
}

instructions!(f32: fma_f32, magnitude = abs_f32, root = sqrt_f32, to_even = round_f32, down = floor_f32, up = ceil_f32);
instructions!(f64: fma_f64, magnitude = abs_f64, root = sqrt_f64, to_even = round_f64, down = floor_f64, up = ceil_f64);

/// `a * b + c`, rounded once.
#[inline(always)]
pub fn mul_add<F: Float>(a: F, b: F, c: F) -> F {
    a.fused(b, c)
}

/// The square root.
#[inline(always)]
pub fn sqrt<F: Float>(value: F) -> F {
    value.root()
}

/// e to the power of `x`, within 1 in the last place.
#[inline(always)]
pub fn exp<F: Float>(x: F) -> F {
    elementary::exp(x)
}

/// The natural logarithm, within 1 in the last place. It is −∞ for 0, and NaN below that.
#[inline(always)]
pub fn ln<F: Float>(x: F) -> F {
    elementary::ln(x)
}

/// `x` to the power of `y`, within 2 + |y ln x| / 16 in the last place. Its special cases are those of `powf`.
#[inline(always)]
pub fn pow<F: Float>(x: F, y: F) -> F {
    elementary::pow(x, y)
}

/// The angle of the point (`x`, `y`) from −π to π, within 3 in the last place. Its special cases are those of
/// the standard library's.
#[inline(always)]
pub fn atan2<F: Float>(y: F, x: F) -> F {
    elementary::atan2(y, x)
}

/// The reciprocal of a normal number, within one in its last place. It alone differs between targets.
#[doc(hidden)]
#[inline(always)]
pub fn rough_reciprocal(value: f32) -> f32 {
    arch::rough_reciprocal(value)
}

/// `sum + (value * weight >> 16)`, for numbers from 0 to 2^15. It is one instruction on a GPU.
#[doc(hidden)]
#[inline(always)]
pub fn add_high_half(sum: i32, value: i32, weight: i32) -> i32 {
    arch::add_high_half(sum, value, weight)
}

/// The nearest byte to `value`.
#[doc(hidden)]
#[inline(always)]
pub fn clamp_to_byte(value: i32) -> u8 {
    let clamped = arch::clamp_to_byte(value);
    // SAFETY: that is its range. Knowing so saves the compiler a mask.
    unsafe { core::hint::assert_unchecked(clamped.cast_unsigned() < 256) };
    clamped as u8
}

/// The byte at or below `value`, with saturation. It is 0 for NaN.
#[doc(hidden)]
#[inline(always)]
pub fn floor_to_byte(value: f32) -> u8 {
    arch::truncate_to_u8(value) as u8
}

/// As [`Element::as_f32`], for a kernel that is bound by its count of instructions. An H100 has one for
/// this, on a unit that element-wise kernels would overload.
#[doc(hidden)]
#[inline(always)]
pub fn to_f32<T: Element>(value: T) -> f32 {
    #[cfg(target_feature = "sm_90")]
    if crate::types::element::is_small_integer::<T>() {
        return arch::i32_to_f32(crate::types::element::integer(value));
    }
    value.as_f32()
}

/// The nearest whole number, with ties to even.
#[inline(always)]
pub fn round_ties_even<F: Float>(value: F) -> F {
    value.to_even()
}

/// The greatest whole number that is no greater.
#[inline(always)]
pub fn floor<F: Float>(value: F) -> F {
    value.down()
}

/// The least whole number that is no less.
#[inline(always)]
pub fn ceil<F: Float>(value: F) -> F {
    value.up()
}

/// The nearest `To`, by the rule of the library's conversions: ties go to even, and an integer
/// saturates and is 0 for NaN.
#[inline(always)]
pub fn saturate_cast<To: Element>(value: impl Element) -> To {
    #[inline(always)]
    fn cast<From: Element, To: Element>(value: From) -> To {
        if From::DEPTH.fits_f32() {
            To::round_from_f32(value.as_f32())
        } else {
            To::round_from_f64(value.as_f64())
        }
    }
    cast(value)
}

/// The same number in a register's type: `i32` for integers, and otherwise `f32` or `f64`.
#[doc(hidden)]
#[inline(always)]
pub fn widen<T: Element, Wide: Element>(value: T) -> Wide {
    assert!(Wide::DEPTH == T::Wide::DEPTH);
    bytemuck::cast(value.widen())
}
