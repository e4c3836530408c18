//! Sums, means, deviations, counts and norms of matrices.

use fastrand::Rng;
use gpu_core::Depth::{self, F16, F32, F64, I8, I16, I32, U8, U16};
use gpu_core::{Norm, Size, Stream};
use proptest::prelude::*;
use rstest::rstest;

use crate::support::framed::{Framed, Margins, sweep};
use crate::support::oracle::Image;
use crate::support::reductions::compare_sums;
use crate::support::{any_channels, any_depth, seeded, stream, upload};

fn check(stream: &Stream, random: &mut Rng, size: Size, pixel: (Depth, usize), margins: Margins) {
    let make = if random.bool() { Image::random } else { Image::everyday };
    let (image, mask) = (make(random, size, pixel.0, pixel.1), Image::random_mask(random, size, 1));
    let (framed, framed_mask) =
        (Framed::new(stream, random, &image, margins), Framed::anywhere(stream, random, &mask));
    compare_sums(stream, framed.view(), &image, None);
    compare_sums(stream, framed.view().masked(framed_mask.view()), &image, Some(&mask));
}

#[rstest]
fn every_offset_and_packet_edge(
    #[values(U8, I16, F64)] depth: Depth,
    #[values(1, 2, 3, 4)] channels: usize,
) {
    let (stream, random) = (stream(), &mut Rng::with_seed(1));
    for (size, margins) in sweep(16, 48 + 128 / channels / depth.bytes()) {
        check(&stream, random, size, (depth, channels), margins);
    }
}

#[rstest]
fn shapes_that_span_many_blocks(
    #[values((U8, 1), (U8, 3), (I8, 2), (F16, 4), (F32, 1), (I32, 3), (U16, 6))] pixel: (
        Depth,
        usize,
    ),
    #[values((300_001, 1), (1, 50_003), (4099, 67))] shape: (usize, usize),
) {
    let random = &mut Rng::with_seed((shape.0 + pixel.1) as u64);
    let margins = Margins::random(random);
    check(&stream(), random, Size::new(shape.0, shape.1), pixel, margins);
}

#[test]
fn an_integer_sum_is_exact_beyond_f64() {
    let (stream, size) = (stream(), Size::new(2501, 2001));
    let expected = i128::from(i32::MAX) * 2501 * 2001;
    assert_ne!(expected as f64 as i128, expected);
    let image = stream.filled::<i32>(size, i32::MAX).unwrap();
    assert_eq!(stream.sum(&image).unwrap().wait().unwrap(), expected);
    assert_eq!(stream.sum(image.view().into_dyn()).unwrap().wait().unwrap(), [expected as f64]);
}

#[test]
fn f32_is_added_and_squared_in_f64() {
    let stream = stream();
    let huge = stream.filled::<f32>(Size::new(256, 1), f32::MAX).unwrap();
    assert_eq!(stream.sum(&huge).unwrap().wait().unwrap(), 256.0 * f64::from(f32::MAX));
    assert_eq!(stream.norm(&huge, Norm::L2).unwrap().wait().unwrap(), 16.0 * f64::from(f32::MAX));
}

/// The mean square minus the squared mean would have no digit right.
#[rstest]
#[case(1e9, 0.25)]
#[case(0.1, 0.0)]
#[case(-1e300, 0.0)]
fn a_small_spread_survives_a_large_mean(#[case] mean: f64, #[case] std_dev: f64) {
    let stream = stream();
    let values: Vec<_> = (0..60_000).map(|index| mean + [std_dev, -std_dev][index % 2]).collect();
    let found =
        stream.mean_std_dev(&upload(&stream, 300, &values)).unwrap().wait().unwrap().unwrap();
    assert_eq!((found.mean, found.std_dev), (mean, std_dev));
}

#[test]
fn the_mean_of_integers_that_cancel_keeps_its_digits() {
    let stream = stream();
    let values =
        upload(&stream, 6, &[2e9, -2e9, 2e9, -2e9, 2e9, 1.0 - 2e9].map(|value| value as i32));
    assert_eq!(stream.mean_std_dev(&values).unwrap().wait().unwrap().unwrap().mean, 1.0 / 6.0);
}

#[test]
fn one_odd_byte_among_millions_has_its_deviation() {
    let (stream, count) = (stream(), 4e6f64);
    let mut image = stream.filled::<u8>(Size::new(2000, 2000), 255).unwrap();
    stream.fill(image.slice_mut(7..8, 9..10).unwrap(), 254).unwrap();
    let found = stream.mean_std_dev(&image).unwrap().wait().unwrap().unwrap();
    assert!((found.std_dev / ((count - 1.0).sqrt() / count) - 1.0).abs() < 1e-14, "{found:?}");
}

#[test]
fn an_outlier_in_any_place_costs_the_mean_no_digits() {
    let (stream, count) = (stream(), 20_000);
    for place in 0..64 {
        let values: Vec<f64> =
            (0..count).map(|index| if index == place { 1e15 } else { 0.1 }).collect();
        let found =
            stream.mean_std_dev(&upload(&stream, count, &values)).unwrap().wait().unwrap().unwrap();
        let expected = (1e15 + 0.1 * (count - 1) as f64) / count as f64;
        assert!((found.mean / expected - 1.0).abs() < 1e-14, "{found:?} at {place}");
    }
}

/// Values of every magnitude, whose sum depends on the order of adding.
#[rstest]
fn the_same_values_give_the_same_bits_wherever_they_lie(#[values(1, 3, 5)] channels: usize) {
    let (stream, random) = (stream(), &mut Rng::with_seed(2));
    let image = Image::random(random, Size::new(701, 300), F64, channels)
        .with(|_| (random.f64() - 0.5) * 2f64.powi(random.i32(-30..30)));
    let mut results = (1..9).map(|left| {
        let framed = Framed::new(&stream, random, &image, Margins(left, 3));
        let (sum, spread) = (stream.sum(framed.view()), stream.mean_std_dev(framed.view()));
        let norm = stream.norm(framed.view(), Norm::L2);
        (
            sum.unwrap().wait().unwrap(),
            spread.unwrap().wait().unwrap(),
            norm.unwrap().wait().unwrap(),
        )
    });
    let first = results.next().unwrap();
    results.for_each(|result| assert_eq!(result, first));
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_view(depth in any_depth(), channels in any_channels(), width in 0..300usize, height in 0..5usize, seed: u64) {
        let random = &mut Rng::with_seed(seed);
        let margins = Margins::random(random);
        check(&stream(), random, Size::new(width.min(3000 / channels), height), (depth, channels), margins);
    }
}

#[rstest]
fn squares_that_f64_cannot_hold_still_give_their_root(
    #[values(1e-200, 3e-310, 1e-160, 1.0, 1e160, 1e300)] unit: f64,
) {
    let stream = stream();
    // They have a root mean square of 5 and a deviation of 4, in units.
    let pixels: Vec<_> = (0..40_000).map(|at| [[7.0 * unit; 5], [-unit; 5]][at % 2]).collect();
    let five = upload(&stream, 200, &pixels).into_dyn();
    let mask = stream.filled::<u8>(five.size(), 1).unwrap();
    let three: gpu_core::GpuMat = stream.select_channels(&five, &[0, 1, 2]).unwrap();
    for image in [&five, &three] {
        let is_near = |found: f64, units: f64| (found / (units * unit) - 1.0).abs() < 1e-12;
        let norm = 5.0 * (40_000.0 * image.channels() as f64).sqrt();
        for found in [
            stream.norm(image, Norm::L2),
            stream.norm(image.masked(&mask), Norm::L2),
            stream.norm(-image.expr(), Norm::L2),
        ] {
            let found = found.unwrap().wait().unwrap();
            assert!(is_near(found, norm), "{found:e}");
        }
        for found in [
            stream.mean_std_dev(image),
            stream.mean_std_dev(image.masked(&mask)),
            stream.mean_std_dev(-image.expr()),
        ] {
            let found = found.unwrap().wait().unwrap();
            assert!(found.iter().all(|it| is_near(it.unwrap().std_dev, 4.0)), "{found:?}");
        }
    }
    for value in [unit, -unit, -0.0] {
        let constant = stream.filled::<f64>(Size::new(77, 3), value).unwrap();
        let deviation = stream.mean_std_dev(&constant).unwrap().wait().unwrap().unwrap().std_dev;
        assert_eq!(deviation.to_bits(), 0, "{deviation:e}");
    }
}
