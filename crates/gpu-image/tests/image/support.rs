//! What the tests share. Guard bytes and exact values are gpu-core's.

#[path = "../../../gpu-core/tests/suite/support/framed.rs"]
#[allow(dead_code, unused_macros, unused_imports, reason = "these tests need only part of it")]
pub(crate) mod framed;
#[path = "../../../gpu-core/tests/suite/support/oracle.rs"]
#[allow(dead_code, reason = "these tests need only part of it")]
pub(crate) mod oracle;
#[path = "../../../gpu-core/tests/suite/support/streams.rs"]
#[allow(dead_code, reason = "these tests need only part of it")]
pub(crate) mod streams;

use fastrand::Rng;
use gpu_core::{
    Depth, Device, DeviceId, MatView, MatViewMut, PixelType, Result, Scalar, Size, Stream,
};
use gpu_image::Border;

use self::framed::Framed;
use self::oracle::Image;
use self::streams::stream;
use crate::naive::Picture;

/// Those that can be interpolated.
pub(crate) const DEPTHS: [Depth; 5] = [Depth::U8, Depth::U16, Depth::I16, Depth::F16, Depth::F32];

/// The least and the greatest value of [`noise`].
pub(crate) fn range(depth: Depth) -> [f64; 2] {
    match depth {
        Depth::U8 => [0.0, 255.0],
        Depth::I8 => [-128.0, 127.0],
        Depth::U16 => [0.0, 65535.0],
        _ if depth.is_float() => [0.0, 1.0],
        _ => [-32768.0, 32767.0],
    }
}

/// Values from all of that range, with its ends more often than the rest.
pub(crate) fn noise(random: &mut Rng, size: Size, depth: Depth, channels: usize) -> Image {
    let [low, high] = range(depth);
    let value =
        |_| oracle::round(depth, low + (high - low) * (random.f64() * 1.1 - 0.05).clamp(0.0, 1.0));
    Image {
        size,
        pixel: PixelType::new(depth, channels).unwrap(),
        values: (0..size.area() * channels).map(value).collect(),
    }
}

/// Often small, and otherwise on either side of where a strip of a GPU's ends.
pub(crate) fn any_size(random: &mut Rng) -> Size {
    let edge = *random.choice(&[32, 64, 128]).unwrap();
    let widths = [random.usize(1..6), random.usize(1..70), random.usize(edge - 1..=edge + 1)];
    let heights = [random.usize(1..4), random.usize(1..20), random.usize(31..35)];
    Size::new(*random.choice(&widths).unwrap(), *random.choice(&heights).unwrap())
}

pub(crate) fn borders(random: &mut Rng, image: &Image) -> [Border; 5] {
    let count = if image.channels() <= 4 { image.channels() } else { 1 };
    let colour = Scalar::new(&noise(random, Size::new(1, 1), image.depth(), count).values).unwrap();
    [Border::Constant(colour), Border::Replicate, Border::Reflect, Border::Reflect101, Border::Wrap]
}

impl From<&Image> for Picture {
    fn from(image: &Image) -> Self {
        Self::of(image.size, image.channels(), image.values.clone())
    }
}

/// How far an element may be from the oracle's, before that is rounded.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Within {
    Exactly,
    /// 1 for integers, and for floats their rounding and 10⁻⁵ of the range.
    Rounding,
    Distance(f64),
}

impl Within {
    #[track_caller]
    pub(crate) fn assert(self, found: &[f64], expected: &[f64], depth: Depth, what: &str) {
        assert_eq!(found.len(), expected.len(), "{what}");
        let is_wide = depth.is_float() || depth == Depth::I32;
        let [low, high] = if is_wide { [f64::MIN, f64::MAX] } else { range(depth) };
        for (index, (&found, &expected)) in found.iter().zip(expected).enumerate() {
            let rounding = if depth == Depth::F16 { expected.abs() / 2048.0 } else { 0.0 };
            let error = (found - expected.clamp(low, high)).abs() - rounding;
            let is_right = match self {
                Self::Exactly => oracle::same(found, expected),
                Self::Rounding => error <= if depth.is_float() { 1e-5 } else { 1.0 },
                Self::Distance(distance) => error <= distance,
            };
            assert!(is_right, "{what}: element {index} is {found}, not {expected}");
        }
    }
}

pub(crate) fn values_of(stream: &Stream, view: MatView<'_>) -> Vec<f64> {
    let bytes = stream.download(view).unwrap().into_buffer();
    bytes.chunks(view.depth().bytes()).map(|bytes| oracle::decode(view.depth(), bytes)).collect()
}

/// What `work` gives on the device of the tests. If that is a GPU, the CPU must give the same.
#[track_caller]
pub(crate) fn on_both(what: &str, mut work: impl FnMut(&Stream) -> Vec<f64>) -> Vec<f64> {
    let stream = stream();
    let found = work(&stream);
    if stream.device().id() != DeviceId::Cpu {
        let on_cpu = work(&Device::cpu().unwrap().stream().unwrap());
        Within::Exactly.assert(&found, &on_cpu, Depth::F64, &format!("{what}, against the CPU"));
    }
    found
}

/// What `operation` makes of `old`, given `inputs`. All are views at random offsets and pitches, and
/// nothing around the output may change.
#[track_caller]
pub(crate) fn written(
    random: &mut Rng,
    (inputs, old): (&[&Image], &Image),
    what: &str,
    operation: impl Fn(&Stream, &[MatView<'_>], MatViewMut<'_>) -> Result<()>,
) -> Vec<f64> {
    on_both(what, |stream| {
        let inputs: Vec<_> =
            inputs.iter().map(|image| Framed::anywhere(stream, random, image)).collect();
        let mut output = Framed::anywhere(stream, random, old);
        let views: Vec<_> = inputs.iter().map(Framed::view).collect();
        operation(stream, &views, output.view_mut())
            .unwrap_or_else(|error| panic!("{what}: {error}"));
        let values = values_of(stream, output.view());
        output.assert_holds(stream, &Image { values: values.clone(), ..old.clone() });
        values
    })
}

/// Asserts that `operation` makes `expected` of `image`, in its depth.
#[track_caller]
pub(crate) fn check(
    random: &mut Rng,
    (image, expected, within): (&Image, &Picture, Within),
    what: &str,
    operation: impl Fn(&Stream, MatView<'_>, MatViewMut<'_>) -> Result<()>,
) {
    let what = format!("{what} of {} of {} to {}", image.size, image.pixel, expected.size);
    let old = noise(random, expected.size, image.depth(), expected.channels);
    let found =
        written(random, (&[image], &old), &what, |stream, from, to| operation(stream, from[0], to));
    within.assert(&found, &expected.values(), image.depth(), &what);
}
