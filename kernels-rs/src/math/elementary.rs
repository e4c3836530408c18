//! Exponentials, logarithms, powers and angles.
//!
//! Each brings its argument into a small range, and sums a Taylor series there. They are made of
//! correctly rounded operations alone, so every target gives the same bits. No branch depends on a value,
//! so a CPU can vectorise them.

use core::f64::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI, SQRT_2};
use core::hint::select_unpredictable as select;

use super::{Float, floor, mul_add, round_ties_even};

/// What `f64` leaves out of ln 2.
const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;

/// The nearest `F` to a constant.
#[inline(always)]
fn of<F: Float>(value: f64) -> F {
    F::nearest_constant(value)
}

/// The first for `f32`, and the second for `f64`.
#[inline(always)]
fn by_width<F, T>(narrow: T, wide: T) -> T {
    if size_of::<F>() == 4 { narrow } else { wide }
}

#[inline(always)]
fn is_nan<F: Float>(value: F) -> bool {
    value.partial_cmp(&value).is_none()
}

/// ln 2, as the nearest `F` and the rest.
#[inline(always)]
fn ln_2<F: Float>() -> [F; 2] {
    [of(LN_2), of(by_width::<F, _>(LN_2 - f64::from(LN_2 as f32), LN_2_REST))]
}

/// The sum of `coefficient(n) × xⁿ` for each `n` below `terms`.
#[inline(always)]
fn series<F: Float>(x: F, terms: usize, coefficient: impl Fn(usize) -> f64) -> F {
    (0..terms - 1).rfold(of(coefficient(terms - 1)), |sum, n| mul_add(sum, x, of(coefficient(n))))
}

/// e to the power of `high + low`, where `low` is within a few roundings of `high`.
#[inline(always)]
fn exp_of_sum<F: Float>(high: F, low: F) -> F {
    const FACTORIALS: [f64; 14] = {
        let (mut table, mut n) = ([1.0; _], 1);
        while n < table.len() {
            (table[n], n) = (table[n - 1] * n as f64, n + 1);
        }
        table
    };
    // Beyond this, the result is 0 or infinite.
    let limit: F = of(by_width::<F, _>(110.0, 760.0));
    let (x, low) =
        (high.greater(-limit).lesser(limit), select(high.magnitude() < limit, low, of(0.0)));
    let (doublings, [ln_2, ln_2_rest]) = (round_ties_even(x * of(LOG2_E)), ln_2());
    let rest = mul_add(-doublings, ln_2, x) + mul_add(-doublings, ln_2_rest, low);
    let near_one = series(rest, by_width::<F, _>(8, 14), |n| 1.0 / FACTORIALS[n]);
    // In two steps, as the whole power of two may be out of range.
    let half = floor(doublings * of(0.5));
    select(is_nan(high), high, near_one * half.power_of_two() * (doublings - half).power_of_two())
}

#[inline(always)]
pub(super) fn exp<F: Float>(x: F) -> F {
    exp_of_sum(x, of(0.0))
}

/// The rounded sum, and its error. `a` must be 0 or the larger.
#[inline(always)]
fn exact_sum<F: Float>(a: F, b: F) -> [F; 2] {
    [a + b, (a - (a + b)) + b]
}

/// The natural logarithm, and most of its rounding error.
#[inline(always)]
fn ln_as_sum<F: Float>(x: F) -> [F; 2] {
    let (zero, one): (F, F) = (of(0.0), of(1.0));
    // Small numbers are scaled first, as they may be subnormal.
    let lift = select(x < one, of(64.0), zero);
    let [fraction, exponent] = (x * lift.power_of_two()).fraction_and_exponent();
    let is_high = fraction > of(SQRT_2);
    let near_one = select(is_high, fraction * of(0.5), fraction);
    let doublings = select(is_high, exponent + one, exponent) - lift;

    // ln m = 2 artanh s, with s = (m − 1) / (m + 1).
    let above = near_one - one;
    let reciprocal = one / (near_one + one);
    let s = above * reciprocal;
    let s_rest = mul_add(-s, above, above - (s + s)) * reciprocal;
    let square = s * s;
    let tail = s * square * series(square, by_width::<F, _>(5, 11), |n| 2.0 / (2 * n + 3) as f64);

    let [ln_2, ln_2_rest] = ln_2();
    let whole = doublings * ln_2;
    let whole_rest = mul_add(doublings, ln_2_rest, mul_add(doublings, ln_2, -whole));
    let [sum, error] = exact_sum(whole, s + s);
    let [high, low] =
        exact_sum(sum, mul_add(s_rest + s_rest, square + one, error + whole_rest) + tail);
    let otherwise = select(x == zero, F::LOWEST, select(x < zero, of(f64::NAN), x));
    [select((x > zero) & (x < F::HIGHEST), high, otherwise), low]
}

#[inline(always)]
pub(super) fn ln<F: Float>(x: F) -> F {
    ln_as_sum(x)[0]
}

#[inline(always)]
pub(super) fn pow<F: Float>(x: F, y: F) -> F {
    let (size, one, half): (F, F, F) = (x.magnitude(), of(1.0), y * of(0.5));
    let [high, low] = ln_as_sum(size);
    let power = exp_of_sum(high * y, mul_add(low, y, mul_add(high, y, -(high * y))));
    let power = select((y == of(0.0)) | (x == one) | (size == one) & !is_nan(y), one, power);
    let (is_whole, is_even) = (floor(y) == y, floor(half) == half);
    let signed = select(x.has_minus_sign() & is_whole & !is_even, -power, power);
    select((x < of(0.0)) & (x > F::LOWEST) & !is_whole, of(f64::NAN), signed)
}

#[inline(always)]
pub(super) fn atan2<F: Float>(y: F, x: F) -> F {
    let (zero, one, across, up): (F, F, F, F) = (of(0.0), of(1.0), x.magnitude(), y.magnitude());
    let (short, long) = (across.lesser(up), across.greater(up));
    let slope = select(short == zero, zero, select(short == long, one, short / long));
    // Past tan(π/8), the angle is measured from the diagonal.
    let is_steep = slope > of(SQRT_2 - 1.0);
    let t = select(is_steep, (slope - one) / (slope + one), slope);
    let tail = series(-(t * t), by_width::<F, _>(9, 21), |n| -1.0 / (2 * n + 3) as f64);
    let angle = mul_add(t * (t * t), tail, t) + select(is_steep, of(FRAC_PI_4), zero);
    let angle = select(up > across, of::<F>(FRAC_PI_2) - angle, angle);
    let angle = select(x.has_minus_sign(), of::<F>(PI) - angle, angle);
    select(is_nan(x) | is_nan(y), x + y, select(y.has_minus_sign(), -angle, angle))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Holds each function against the standard library's, which is itself within 1 on `f64`.
    macro_rules! check {
        ($name:ident, $float:ident, $slack:literal) => {
            #[test]
            fn $name() {
                let assert =
                    |found: $float, exact: f64, places: f64, what: (&str, $float, $float)| {
                        let nearest = exact as $float;
                        let place = f64::from(nearest.abs().next_up() - nearest.abs());
                        let is_same = found.to_bits() == nearest.to_bits()
                            || found.is_nan() && nearest.is_nan();
                        let is_near = (f64::from(found) - exact).abs() <= (places + $slack) * place
                            && found.is_sign_negative() == nearest.is_sign_negative();
                        assert!(is_same || is_near, "{what:?} gives {found:e}, not {exact:e}");
                    };
                let check = |x: $float, y: $float| {
                    let (wide_x, wide_y) = (f64::from(x), f64::from(y));
                    assert(exp(y), wide_y.exp(), 1.0, ("exp", y, 0.0));
                    assert(ln(x), wide_x.ln(), 1.0, ("ln", x, 0.0));
                    assert(atan2(y, x), wide_y.atan2(wide_x), 3.0, ("atan2", y, x));
                    let places = 2.0 + (wide_y * wide_x.abs().ln()).abs().min(750.0) / 16.0;
                    assert(pow(x, y), wide_x.powf(wide_y), places, ("pow", x, y));
                };
                let special = [
                    0.0,
                    0.5,
                    1.0,
                    2.0,
                    3.0,
                    1e30,
                    $float::from_bits(1),
                    $float::MAX,
                    $float::INFINITY,
                    $float::NAN,
                ];
                let special = special.map(|value| [value, -value]).concat();
                special.iter().for_each(|&x| special.iter().for_each(|&y| check(x, y)));
                let mut random = fastrand::Rng::with_seed(1);
                for _ in 0..200_000 {
                    let mut within = |powers: f64| {
                        let size = ((2.0 * random.f64() - 1.0) * powers).exp2();
                        (if random.bool() { size } else { -size }) as $float
                    };
                    check(within($float::MAX_EXP as f64 + 20.0), within(3.0));
                    check(within(2.0), within(10.0));
                    check(within(4.0), within(4.0).round());
                }
            }
        };
    }

    check!(f32_is_within_the_stated_errors, f32, 0.0);
    check!(f64_is_within_the_stated_errors, f64, 0.5);
}
