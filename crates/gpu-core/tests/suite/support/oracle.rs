//! The right answers, worked out naively. Nothing here uses the library's arithmetic, or the
//! `half` crate's. Every element is held as the `f64` that equals it.

use fastrand::Rng;
use gpu_core::{Depth, PixelType, Point, Size};

/// A matrix of exact values, in row-major order with channels last.
#[derive(Clone, Debug)]
pub(crate) struct Image {
    pub(crate) size: Size,
    pub(crate) pixel: PixelType,
    pub(crate) values: Vec<f64>,
}

impl Image {
    /// Values from the whole range of the depth or, for half the seeds, from a few only, so that
    /// there are ties, NaNs, zeros of both signs and the depth's own limits.
    pub(crate) fn random(random: &mut Rng, size: Size, depth: Depth, channels: usize) -> Self {
        let palette: Vec<_> =
            (0..random.usize(..2) * random.usize(1..6)).map(|_| value(random, depth)).collect();
        let values = (0..size.width * size.height * channels)
            .map(|_| random.choice(&palette).copied().unwrap_or_else(|| any_bits(random, depth)))
            .collect();
        Self { size, pixel: PixelType::new(depth, channels).unwrap(), values }
    }

    /// Mostly small numbers, which arithmetic keeps finite, and for some seeds a few of any kind.
    pub(crate) fn everyday(random: &mut Rng, size: Size, depth: Depth, channels: usize) -> Self {
        let (oddness, range) = (random.u8(..2) * 5, *random.choice(&[4.0, 100.0]).unwrap());
        let mut element = || match random.u8(..100) {
            roll if roll < oddness => value(random, depth),
            0..40 => round(depth, (random.f64() * range).floor()),
            _ => round(depth, (random.f64() - 0.2) * range),
        };
        let values = (0..size.width * size.height * channels).map(|_| element()).collect();
        Self { size, pixel: PixelType::new(depth, channels).unwrap(), values }
    }

    /// A mask that selects nothing, little, half or all, with every kind of non-zero byte.
    pub(crate) fn random_mask(random: &mut Rng, size: Size, channels: usize) -> Self {
        let density = *random.choice(&[0.0, 0.02, 0.5, 0.5, 0.5, 1.0]).unwrap();
        let mut mask = Self::random(random, size, Depth::U8, channels);
        mask.values.fill_with(|| {
            if random.f64() < density { f64::from(1u8 << random.u8(..8)) } else { 0.0 }
        });
        mask
    }

    /// A mask for `image` with one channel, or with all of them.
    pub(crate) fn random_mask_for(random: &mut Rng, image: &Self) -> Self {
        let channels = if random.u8(..3) == 0 { image.channels() } else { 1 };
        Self::random_mask(random, image.size, channels)
    }

    /// This image where `mask` selects, and `old` elsewhere.
    pub(crate) fn over(&self, old: &Self, mask: &Self) -> Self {
        let run = self.channels() / mask.channels();
        self.with(|index| if mask.values[index / run] == 0.0 { old } else { self }.values[index])
    }

    pub(crate) fn depth(&self) -> Depth {
        self.pixel.depth()
    }

    pub(crate) fn channels(&self) -> usize {
        self.pixel.channels()
    }

    /// An image like this one with `value` of each element's index.
    pub(crate) fn with(&self, value: impl FnMut(usize) -> f64) -> Self {
        Self { values: (0..self.values.len()).map(value).collect(), ..*self }
    }

    /// The same in `depth`, to which each value is rounded.
    pub(crate) fn in_depth(&self, depth: Depth, mut value: impl FnMut(usize) -> f64) -> Self {
        let pixel = PixelType::new(depth, self.channels()).unwrap();
        Self { pixel, ..self.with(|index| round(depth, value(index))) }
    }

    /// The values of `channel` that `mask` selects.
    pub(crate) fn selected(&self, channel: usize, mask: Option<&Self>) -> Vec<f64> {
        let values = self.values.iter().skip(channel).step_by(self.channels()).enumerate();
        let is_selected = |index: usize| mask.is_none_or(|mask| mask.values[index] != 0.0);
        values.filter_map(|(index, &value)| is_selected(index).then_some(value)).collect()
    }

    /// The first minimum and the first maximum of `channel`.
    pub(crate) fn extrema(&self, channel: usize, mask: Option<&Self>) -> Option<[(f64, Point); 2]> {
        let mut found: Option<[(f64, Point); 2]> = None;
        for (index, &value) in self.values.iter().skip(channel).step_by(self.channels()).enumerate()
        {
            if value.is_nan() || mask.is_some_and(|mask| mask.values[index] == 0.0) {
                continue;
            }
            let here = (value, Point::new(index % self.size.width, index / self.size.width));
            let [min, max] = found.get_or_insert([here; 2]);
            if value < min.0 {
                *min = here;
            }
            if value > max.0 {
                *max = here;
            }
        }
        found
    }
}

pub(crate) fn any_bits(random: &mut Rng, depth: Depth) -> f64 {
    decode(depth, &random.u64(..).to_le_bytes()[..depth.bytes()])
}

/// Any value, and often a special one.
pub(crate) fn value(random: &mut Rng, depth: Depth) -> f64 {
    let special = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0, 1.0, -1.0];
    if random.bool() {
        round(depth, *random.choice(&special).unwrap())
    } else {
        any_bits(random, depth)
    }
}

/// A scalar for `depth`: one of its values, a tie between two, or anything.
pub(crate) fn scalar(random: &mut Rng, depth: Depth) -> f64 {
    match random.u8(..4) {
        0 => value(random, Depth::F64),
        1 => any_bits(random, depth) + 0.5,
        _ => any_bits(random, depth),
    }
}

pub(crate) fn min(a: f64, b: f64) -> f64 {
    if a.is_nan() || !b.is_nan() && b.total_cmp(&a).is_lt() { b } else { a }
}

pub(crate) fn max(a: f64, b: f64) -> f64 {
    -min(-a, -b)
}

/// Equal to the bit, or both NaN.
pub(crate) fn same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
}

/// The nearest value of `depth`.
pub(crate) fn round(depth: Depth, value: f64) -> f64 {
    decode(depth, &encode(depth, value)[..depth.bytes()])
}

pub(crate) fn decode(depth: Depth, bytes: &[u8]) -> f64 {
    let mut padded = [0; 8];
    padded[..bytes.len()].copy_from_slice(bytes);
    let bits = u64::from_le_bytes(padded);
    match depth {
        Depth::U8 | Depth::U16 => bits as f64,
        Depth::I8 => f64::from(bits as i8),
        Depth::I16 => f64::from(bits as i16),
        Depth::I32 => f64::from(bits as i32),
        Depth::F16 => {
            let magnitude = match bits as u16 & 0x7fff {
                0x7c00 => f64::INFINITY,
                0x7c01.. => f64::NAN,
                finite => half_magnitude(finite),
            };
            if bits & 0x8000 == 0 { magnitude } else { -magnitude }
        }
        Depth::F32 => f64::from(f32::from_bits(bits as u32)),
        _ => f64::from_bits(bits),
    }
}

/// The little-endian bytes of the nearest value of `depth`, then padding.
pub(crate) fn encode(depth: Depth, value: f64) -> [u8; 8] {
    // `as` saturates, and turns NaN into 0.
    let whole = value.round_ties_even();
    let bits = match depth {
        Depth::U8 => u64::from(whole as u8),
        Depth::I8 => whole as i8 as u64,
        Depth::U16 => u64::from(whole as u16),
        Depth::I16 => whole as i16 as u64,
        Depth::I32 => whole as i32 as u64,
        Depth::F16 => {
            u64::from(nearest_half(value.abs())) | u64::from(value.is_sign_negative()) << 15
        }
        Depth::F32 => u64::from((value as f32).to_bits()),
        _ => value.to_bits(),
    };
    bits.to_le_bytes()
}

/// By the format's definition. The bits of infinity give 65536, which is what rounding needs.
fn half_magnitude(bits: u16) -> f64 {
    let (exponent, fraction) = (u32::from(bits >> 10), u64::from(bits & 0x3ff));
    let steps = if exponent == 0 { fraction } else { (0x400 + fraction) << (exponent - 1) };
    steps as f64 / f64::from(1 << 24)
}

/// By bisection: halves grow with their bits.
fn nearest_half(magnitude: f64) -> u16 {
    if magnitude.is_nan() {
        return 0x7e00;
    }
    let (mut below, mut above) = (0, 0x7c00);
    while above - below > 1 {
        let middle = (below + above) / 2;
        *(if half_magnitude(middle) <= magnitude { &mut below } else { &mut above }) = middle;
    }
    let tie = (half_magnitude(below) + half_magnitude(above)) / 2.0;
    if magnitude < tie || magnitude == tie && below % 2 == 0 { below } else { above }
}
