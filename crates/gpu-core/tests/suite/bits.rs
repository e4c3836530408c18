//! Bitwise operations and ranges against the oracle.

use fastrand::Rng;
use gpu_core::{Depth, Scalar, Size};

use crate::support::framed::{Framed, Margins, assert_equals, check_writes};
use crate::support::oracle::{self, Image};
use crate::support::{assert_refused, download, stream, upload};

#[test]
fn each_gate_with_a_matrix_and_with_a_scalar() {
    let (stream, mut random) = (stream(), Rng::with_seed(1));
    let random = &mut random;
    for depth in [Depth::U8, Depth::I8, Depth::U16, Depth::I16, Depth::I32] {
        for (channels, width) in [(1, 1), (1, 131), (3, 70), (4, 33)] {
            let [a, b] =
                [(); 2].map(|()| Image::random(random, Size::new(width, 3), depth, channels));
            let (margins, scalar) =
                (Margins::random(random), Scalar::new(&b.values[..channels]).unwrap());
            let [left, right] = [&a, &b].map(|image| Framed::anywhere(&stream, random, image));
            let (left, right) = (left.view(), right.view());
            macro_rules! check {
                ($gate:tt, $new:ident, $into:ident) => {
                    let with = |period: usize| a.with(|at| (a.values[at] as i64 $gate b.values[at % period] as i64) as f64);
                    assert_equals(&stream, stream.$new(left, right).unwrap().view(), &with(usize::MAX));
                    check_writes!(&stream, random, &with(usize::MAX), margins, |to| stream.$into(left, right, to));
                    check_writes!(&stream, random, &with(channels), margins, |to| stream.$into(left, scalar, to));
                };
            }
            check!(&, bitwise_and, bitwise_and_into);
            check!(|, bitwise_or, bitwise_or_into);
            check!(^, bitwise_xor, bitwise_xor_into);
            let ones = oracle::decode(depth, &[255; 4][..depth.bytes()]);
            check_writes!(&stream, random, &a.with(|at| ones - a.values[at]), margins, |to| stream
                .bitwise_not_into(left, to));
        }
    }
    let floats = upload(&stream, 3, &[-1.5, 2.0, -0.25]);
    assert_eq!(download(&stream, &stream.bitwise_xor(&floats, -0.0).unwrap()), [1.5, -2.0, 0.25]);
}

#[test]
fn a_range_includes_both_ends_in_every_channel() {
    let (stream, mut random) = (stream(), Rng::with_seed(2));
    for (&depth, channels) in
        Depth::ALL.iter().flat_map(|depth| [1, 2, 3, 4].map(|count| (depth, count)))
    {
        let image = Image::random(&mut random, Size::new(83, 3), depth, channels);
        let image =
            image.with(|at| if random.bool() { random.u8(..6).into() } else { image.values[at] });
        let mut any =
            |ends: &[f64]| Vec::from_iter((0..channels).map(|_| *random.choice(ends).unwrap()));
        let (low, high) =
            (any(&[f64::NEG_INFINITY, 0.0, 0.5, 2.0]), any(&[3.0, 3.5, f64::INFINITY]));
        let is_within =
            |pixel: &[f64]| (0..channels).all(|c| (low[c]..=high[c]).contains(&pixel[c]));
        let expected = Vec::from_iter(
            image.values.chunks(channels).map(|pixel| 255 * u8::from(is_within(pixel))),
        );
        let [low, high] = [&low, &high].map(|bound| Scalar::new(bound).unwrap());
        let mask = stream
            .in_range(Framed::anywhere(&stream, &mut random, &image).view(), low, high)
            .unwrap();
        assert_eq!(
            download(&stream, &mask),
            expected,
            "{} within {low:?} and {high:?}",
            image.pixel
        );
    }
    let ends = upload(&stream, 2, &[0u8, 255]);
    for [low, high] in [[300.0, 400.0], [-9.0, -0.5], [f64::NAN, 255.0], [0.0, f64::NAN]] {
        assert_eq!(download(&stream, &stream.in_range(&ends, low, high).unwrap()), [0, 0]);
    }
    assert_refused(stream.in_range(&upload(&stream, 1, &[[0u8; 5]]), 0, 1), "up to 4 channels");
}
