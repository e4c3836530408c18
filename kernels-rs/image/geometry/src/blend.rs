//! The arithmetic of resampling: in OpenCV's and Pillow's fixed point on bytes, and else in `f32`.
//!
//! A filter is known by its taps: 1 for nearest, 2 for linear and 4 for cubic.

use core::ops::Add;

use bytemuck::Pod;
use gpu_kernels::engine::access::lanes::each;
use gpu_kernels::math::{add_high_half, clamp_to_byte, mul_add};
use gpu_kernels::{Element, f16};

use crate::weights::WEIGHT_BITS;

/// The weight of each tap, for a point that is `part` past the last tap before it.
#[inline(always)]
pub(crate) fn curve<const TAPS: usize>(part: f32) -> [f32; TAPS] {
    const A: f32 = -0.75;
    let rest = 1.0 - part;
    let near = |x: f32| mul_add(mul_add(A + 2.0, x, -(A + 3.0)), x * x, 1.0);
    each(|tap| match (TAPS, tap) {
        (1, _) => 1.0,
        (2, 0) => rest,
        (2, _) => part,
        (_, 0) => A * part * rest * rest,
        (_, 1) => near(part),
        (_, 2) => near(rest),
        _ => A * rest * part * part,
    })
}

/// The sum of the products of `values` and `weights`.
#[inline(always)]
pub(crate) fn dot<const TAPS: usize>(values: [f32; TAPS], weights: [f32; TAPS]) -> f32 {
    (1..TAPS).fold(values[0] * weights[0], |sum, tap| mul_add(values[tap], weights[tap], sum))
}

/// What is kept of a sum of bytes along a row.
#[inline(always)]
pub(crate) fn shortened<const TAPS: usize>(sum: i32) -> i32 {
    match TAPS {
        1 => sum >> 11,
        2 => sum >> 4,
        _ => sum,
    }
}

/// An element that can be resampled: first along the rows, and then down the columns.
pub trait Sample: Element {
    /// A weight, or a sum along a row.
    type Sum: Pod + PartialEq + Add<Output = Self::Sum>;
    /// A sum of any number of taps.
    type Total: Pod;

    /// A weight of a [`curve`].
    fn weight(share: f32) -> Self::Sum;

    /// A sum along a row. On bytes, `others` is that of any taps that are not among these.
    fn across<const TAPS: usize>(
        taps: [Self; TAPS],
        weights: [Self::Sum; TAPS],
        others: Self::Sum,
    ) -> Self::Sum;

    /// Only a linear resize of bytes has a choice of how to round ties.
    fn down<const TAPS: usize>(
        taps: [Self::Sum; TAPS],
        weights: [Self::Sum; TAPS],
        ties_to_even: bool,
    ) -> Self;

    /// Adds a tap whose weight comes from a table.
    fn add_across(sum: Self::Total, tap: Self, weight: i32) -> Self::Total;

    /// Rounds such a sum of bytes to `kept_bits` after the point.
    fn keep(sum: Self::Total, kept_bits: u32) -> Self::Sum;

    /// Adds what has been kept of a row. With no weight, it adds nothing.
    fn add_down(total: Self::Total, tap: Self::Sum, weight: i32) -> Self::Total;

    fn finish(total: Self::Total, kept_bits: u32) -> Self;
}

impl Sample for u8 {
    type Sum = i32;
    type Total = i32;

    #[inline(always)]
    fn weight(share: f32) -> i32 {
        i16::round_from_f32(share * 2048.0).into()
    }

    #[inline(always)]
    fn across<const TAPS: usize>(taps: [u8; TAPS], weights: [i32; TAPS], others: i32) -> i32 {
        shortened::<TAPS>(
            (0..TAPS).fold(others, |sum, tap| sum + i32::from(taps[tap]) * weights[tap]),
        )
    }

    #[inline(always)]
    fn down<const TAPS: usize>(taps: [i32; TAPS], weights: [i32; TAPS], ties_to_even: bool) -> u8 {
        let product = |tap: usize| taps[tap] * weights[tap];
        match TAPS {
            1 => taps[0] as u8,
            2 => {
                // OpenCV cuts each product to quarters.
                let quarters =
                    (0..TAPS).fold(2, |sum, tap| add_high_half(sum, taps[tap], weights[tap]));
                (quarters >> 2) as u8 & !u8::from(ties_to_even & (quarters & 3 == 0))
            }
            _ => clamp_to_byte((0..TAPS).fold(1 << 21, |sum, tap| sum + product(tap)) >> 22),
        }
    }

    #[inline(always)]
    fn add_across(sum: i32, tap: u8, weight: i32) -> i32 {
        sum + i32::from(tap) * weight
    }

    #[inline(always)]
    fn keep(sum: i32, kept_bits: u32) -> i32 {
        let dropped = WEIGHT_BITS - kept_bits;
        ((sum + (1 << (dropped - 1))) >> dropped).min(255 << kept_bits).max(0)
    }

    #[inline(always)]
    fn add_down(total: i32, tap: i32, weight: i32) -> i32 {
        total.wrapping_add(tap.wrapping_mul(weight))
    }

    #[inline(always)]
    fn finish(total: i32, kept_bits: u32) -> u8 {
        let bits = WEIGHT_BITS + kept_bits;
        // With kept bits, the total needs all 32 of its own, and is read as unsigned.
        let rounded = total.wrapping_add(1 << (bits - 1)) >> bits;
        if kept_bits > 0 { rounded as u8 } else { clamp_to_byte(rounded) }
    }
}

/// A sum, and what its roundings have lost. Over thousands of taps that would show.
type Compensated = [f32; 2];

#[inline(always)]
fn add_weighed([sum, lost]: Compensated, tap: f32, weight: i32) -> Compensated {
    let weight = weight as f32 * (1.0 / (1 << WEIGHT_BITS) as f32);
    let next = mul_add(tap, weight, sum);
    [next, lost + mul_add(tap, weight, sum - next)]
}

#[inline(always)]
fn value_of([sum, lost]: Compensated) -> f32 {
    // An infinite sum has made the loss NaN.
    if sum.is_finite() { sum + lost } else { sum }
}

macro_rules! in_floats {
    ($($type:ty),*) => {$(
        impl Sample for $type {
            type Sum = f32;
            type Total = Compensated;

            #[inline(always)]
            fn weight(share: f32) -> f32 {
                share
            }

            #[inline(always)]
            fn across<const TAPS: usize>(taps: [Self; TAPS], weights: [f32; TAPS], _: f32) -> f32 {
                dot(each(|tap| taps[tap].as_f32()), weights)
            }

            #[inline(always)]
            fn down<const TAPS: usize>(taps: [f32; TAPS], weights: [f32; TAPS], _: bool) -> Self {
                Self::round_from_f32(dot(taps, weights))
            }

            #[inline(always)]
            fn add_across(sum: Compensated, tap: Self, weight: i32) -> Compensated {
                add_weighed(sum, tap.as_f32(), weight)
            }

            #[inline(always)]
            fn keep(sum: Compensated, _: u32) -> f32 {
                value_of(sum)
            }

            #[inline(always)]
            fn add_down(total: Compensated, tap: f32, weight: i32) -> Compensated {
                let added = add_weighed(total, tap, weight);
                each(|part| if weight == 0 { total[part] } else { added[part] })
            }

            #[inline(always)]
            fn finish(total: Compensated, _: u32) -> Self {
                Self::round_from_f32(value_of(total))
            }
        }
    )*};
}

in_floats!(u16, i16, f16, f32);
