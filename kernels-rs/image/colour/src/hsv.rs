//! Hue, saturation and value. In bytes the hue is 0 to 179, and in floats it is in degrees.

use gpu_kernels::engine::access::lanes::each;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::math::{floor, mul_add, rough_reciprocal};
use gpu_kernels::{Depth, Element};

use crate::packed::{Function, Recipe, swapped};

/// From RGB.
#[derive(Clone, Copy, Debug)]
pub struct ToHsv;

impl<T: Element> Function<T> for ToHsv {
    const ELEMENT: Item = Item::of::<T>(1);

    #[inline(always)]
    fn apply(pixel: [T; 3], recipe: &Recipe) -> [T; 3] {
        let pixel = swapped(pixel, recipe.swaps);
        if T::DEPTH == Depth::U8 {
            return bytemuck::cast(of_bytes(bytemuck::cast(pixel)));
        }
        let [red, green, blue]: [f32; 3] = each(|channel| pixel[channel].as_f32());
        let value = red.greater(green).greater(blue);
        let spread = value - red.lesser(green).lesser(blue);
        let (lead, start) = match value {
            _ if value == red => (green - blue, 0.0),
            _ if value == green => (blue - red, 120.0),
            _ => (red - green, 240.0),
        };
        // OpenCV keeps its divisors from 0 in this way.
        let hue = mul_add(lead, 60.0 / (spread + f32::EPSILON), start);
        let hsv = [
            if hue < 0.0 { hue + 360.0 } else { hue },
            spread / (value.abs() + f32::EPSILON),
            value,
        ];
        each(|channel| T::round_from_f32(hsv[channel]))
    }
}

/// OpenCV's bytes, which come of multiplying by reciprocals of 12 bits.
#[inline(always)]
fn of_bytes(pixel: [u8; 3]) -> [u8; 3] {
    const BITS: u32 = 12;
    /// Adding this to a number below 2²³ leaves the nearest integer in the low bits.
    const ROUNDER: f32 = (1 << 23) as f32;
    // No quotient is near enough to a half for the reciprocal's error to round it the other way.
    let times = |factor: i32, numerator: i32, divisor: i32| {
        let reciprocal = rough_reciprocal((divisor.max(1) as u8).as_f32());
        let ratio =
            mul_add(reciprocal, (numerator << BITS) as f32, ROUNDER).to_bits() - ROUNDER.to_bits();
        (factor * ratio as i32 + (1 << (BITS - 1))) >> BITS
    };
    let [red, green, blue]: [i32; 3] = each(|channel| pixel[channel].into());
    let value = red.max(green).max(blue);
    let spread = value - red.min(green).min(blue);
    let sixths = if value == green { blue - red + 2 * spread } else { red - green + 4 * spread };
    let hue = times(if value == red { green - blue } else { sixths }, 30, spread);
    [(if hue < 0 { hue + 180 } else { hue }) as u8, times(spread, 255, value) as u8, value as u8]
}

/// To RGB.
#[derive(Clone, Copy, Debug)]
pub struct FromHsv;

impl<T: Element> Function<T> for FromHsv {
    const ELEMENT: Item = Item::of::<T>(1);

    #[inline(always)]
    fn apply(pixel: [T; 3], recipe: &Recipe) -> [T; 3] {
        let [hue, saturation, value]: [f32; 3] = each(|channel| pixel[channel].as_f32());
        let (whole_turn, full) = if T::DEPTH == Depth::U8 { (180.0, 255.0) } else { (360.0, 1.0) };
        let (turns, spread) = (hue * (1.0 / whole_turn), value * saturation * (1.0 / full));
        let colours = each(|channel| {
            // A channel is full within a sixth of a turn of its own hue, and empty beyond a third.
            let away = turns - channel as f32 / 3.0;
            let distance = (away - floor(away + 0.5)).abs();
            let missing = mul_add(distance, 6.0, -1.0).greater(0.0).lesser(1.0);
            T::round_from_f32(mul_add(-spread, missing, value))
        });
        swapped(colours, recipe.swaps)
    }
}
