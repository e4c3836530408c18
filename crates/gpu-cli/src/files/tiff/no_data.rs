//! The value that marks a GeoTIFF's samples as missing.

use bytemuck::bytes_of;
use gpu_core::{Depth, f16};

/// `value` as a sample of `depth`. A float is rounded, and an integer must be exact.
pub(super) fn sample_of(value: f64, depth: Depth) -> Option<Vec<u8>> {
    fn exactly<T: TryFrom<i64> + bytemuck::Pod>(value: f64) -> Option<Vec<u8>> {
        let integer = T::try_from(value as i64).ok().filter(|_| value.fract() == 0.0)?;
        Some(bytes_of(&integer).to_vec())
    }
    match depth {
        Depth::U8 => exactly::<u8>(value),
        Depth::I8 => exactly::<i8>(value),
        Depth::U16 => exactly::<u16>(value),
        Depth::I16 => exactly::<i16>(value),
        Depth::I32 => exactly::<i32>(value),
        Depth::F16 => Some(f16::from_f64(value).to_ne_bytes().into()),
        Depth::F32 => Some((value as f32).to_ne_bytes().into()),
        Depth::F64 => Some(value.to_ne_bytes().into()),
        _ => None,
    }
}

/// A byte for each of the `samples`, which is 0 where it equals `value` and 1 elsewhere. There are
/// none if no sample equals it.
pub(super) fn presence(samples: &[u8], depth: Depth, value: f64) -> Option<Vec<u8>> {
    fn differ<const N: usize>(samples: &[u8], marks: [&[u8]; 2]) -> Option<Vec<u8>> {
        let [first, second] = [*marks[0].first_chunk::<N>()?, *marks[1].first_chunk()?];
        let differs = |sample: &[u8; N]| u8::from(*sample != first && *sample != second);
        Some(samples.as_chunks().0.iter().map(differs).collect())
    }
    // A float's zero has two forms.
    let twin = if value == 0.0 { -value } else { value };
    let marks = [&sample_of(value, depth)?[..], &sample_of(twin, depth)?];
    let present = match depth.bytes() {
        1 => differ::<1>(samples, marks),
        2 => differ::<2>(samples, marks),
        4 => differ::<4>(samples, marks),
        _ => differ::<8>(samples, marks),
    };
    present.filter(|present| present.contains(&0))
}
