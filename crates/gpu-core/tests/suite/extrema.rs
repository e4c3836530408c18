//! `min_max` and `min_max_loc` against the oracle.

use fastrand::Rng;
use gpu_core::Depth::{self, F16, F32, F64, I8, I16, I32, U8, U16};
use gpu_core::{Point, Size, Stream};
use proptest::prelude::*;
use rstest::rstest;

use crate::support::framed::{Framed, Margins, sweep};
use crate::support::oracle::{self, Image};
use crate::support::reductions::compare_extrema;
use crate::support::{any_channels, any_depth, seeded, stream};

fn check(
    stream: &Stream,
    random: &mut Rng,
    size: Size,
    depth: Depth,
    channels: usize,
    margins: Margins,
) {
    let mut image = Image::random(random, size, depth, channels);
    if random.bool() && !size.is_empty() {
        // Random extremes would all be near the start, and the guards would never beat them.
        image = image.with(|_| f64::from(random.u8(40..60)));
        for _ in 0..4 * channels {
            let index = random.usize(..image.values.len());
            image.values[index] = *random.choice(&[30.0, 70.0]).unwrap();
        }
    }
    let mask = Image::random_mask(random, size, 1);
    let (framed, framed_mask) =
        (Framed::new(stream, random, &image, margins), Framed::anywhere(stream, random, &mask));
    compare_extrema(stream, framed.view(), &image, None);
    compare_extrema(stream, framed.view().masked(framed_mask.view()), &image, Some(&mask));
}

#[rstest]
fn every_offset_and_packet_edge(
    #[values(U8, I8, U16, I16, I32, F16, F32, F64)] depth: Depth,
    #[values(1, 2, 3, 4, 5)] channels: usize,
) {
    let (stream, random) = (stream(), &mut Rng::with_seed(1));
    let lanes = 16 / depth.bytes();
    for (size, margins) in sweep(lanes, 48 + 8 * lanes / channels) {
        check(&stream, random, size, depth, channels, margins);
    }
}

#[rstest]
fn shapes_that_span_many_blocks(
    #[values((U8, 1), (I8, 3), (F16, 4), (F32, 1), (F64, 2), (U16, 6))] pixel: (Depth, usize),
    #[values((300_001, 1), (1, 100_003), (4099, 167), (130, 5003))] shape: (usize, usize),
    #[values(Margins::NONE, Margins(3, 2))] margins: Margins,
) {
    let random = &mut Rng::with_seed((shape.0 + margins.0 + pixel.1) as u64);
    check(&stream(), random, Size::new(shape.0, shape.1), pixel.0, pixel.1, margins);
}

#[rstest]
fn a_lone_peak_is_found_in_every_lane(
    #[values(U8, I16, F32, F64)] depth: Depth,
    #[values(1, 3, 4)] channels: usize,
) {
    let (stream, random) = (stream(), &mut Rng::with_seed(3));
    let size = Size::new(150, 2);
    let flat = Image::random(random, size, depth, channels).with(|_| 50.0);
    for peak in 0..flat.values.len() {
        let image = flat.with(|index| if index == peak { 51.0 } else { 50.0 });
        let framed = Framed::new(&stream, random, &image, Margins(5, 2));
        let found =
            stream.min_max_loc(framed.view()).unwrap().wait().unwrap()[peak % channels].unwrap();
        assert_eq!(found.max_loc, Point::new(peak / channels % 150, peak / channels / 150));
    }
}

/// Such a value equals what an unselected pixel is replaced with.
#[rstest]
fn a_limit_of_the_depth_is_located_past_unselected_packets(
    #[values(U8, I8, U16, I32, F16, F64)] depth: Depth,
    #[values(f64::INFINITY, f64::NEG_INFINITY)] limit: f64,
) {
    let (stream, random) = (stream(), &mut Rng::with_seed(4));
    let size = Size::new(1000, 2);
    let image = Image::random(random, size, depth, 1).with(|_| oracle::round(depth, limit));
    let mask = Image::random_mask(random, size, 1).with(|index| f64::from(index > 700));
    let (framed, framed_mask) =
        (Framed::anywhere(&stream, random, &image), Framed::anywhere(&stream, random, &mask));
    compare_extrema(&stream, framed.view().masked(framed_mask.view()), &image, Some(&mask));
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn any_view(depth in any_depth(), channels in any_channels(), width in 0..300usize, height in 0..7usize, seed: u64) {
        let random = &mut Rng::with_seed(seed);
        let margins = Margins::random(random);
        check(&stream(), random, Size::new(width, height), depth, channels, margins);
    }
}
