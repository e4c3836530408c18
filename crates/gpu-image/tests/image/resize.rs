//! Resizes.

use fastrand::Rng;
use gpu_core::{Depth, Size};
use gpu_image::Interpolation::{self, *};
use gpu_image::Resize;
use rstest::rstest;

use crate::naive::Picture;
use crate::support::framed::{Framed, Margins};
use crate::support::oracle::Image;
use crate::support::streams::stream;
use crate::support::{DEPTHS, Within, any_size, check, noise, on_both, values_of};

pub(crate) const KINDS: [Interpolation; 7] =
    [Nearest, NearestExact, Linear, Cubic, Area, AntialiasedLinear, AntialiasedCubic];

fn check_resize(
    random: &mut Rng,
    image: &Image,
    size: Size,
    factors: Option<[f64; 2]>,
    kind: Interpolation,
) {
    let is_bytes = image.depth() == Depth::U8;
    let is_exact =
        matches!(kind, Nearest | NearestExact) || is_bytes && !matches!(kind, Cubic | Area);
    let expected = Picture::from(image).resized(size, factors, kind, is_bytes);
    let within = if is_exact { Within::Exactly } else { Within::Rounding };
    check(
        random,
        (image, &expected, within),
        &format!("{kind:?} by {factors:?}"),
        |stream, from, to| match factors {
            Some(factors) => stream.resize_by_into(from, factors, kind, to),
            None => stream.resize_into(from, kind, to),
        },
    );
}

#[rstest]
fn to_any_size(#[values(0, 1, 2, 3, 4, 5, 6)] kind: usize) {
    let random = &mut Rng::with_seed(kind as u64);
    for (depth, channels) in
        DEPTHS.into_iter().flat_map(|depth| (1..=5).map(move |channels| (depth, channels)))
    {
        for _ in 0..if depth == Depth::U8 { 12 } else { 2 } {
            let [from, to] = [(); 2].map(|()| any_size(random));
            let image = noise(random, from, depth, channels);
            check_resize(random, &image, to, None, KINDS[kind]);
        }
    }
}

#[test]
fn by_any_factors() {
    let random = &mut Rng::with_seed(1);
    for round in 0..210 {
        let size = Size::new(random.usize(4..70), random.usize(4..20));
        let factor = |_| *random.choice(&[0.25, 1.0 / 3.0, 0.5, 0.6, 1.0, 1.01, 1.7, 2.0]).unwrap();
        let factors = if round % 3 == 0 { [0.5; 2] } else { [0, 1].map(factor) };
        let side = |length: usize, factor: f64| (length as f64 * factor).round_ties_even() as usize;
        let image = noise(random, size, DEPTHS[round % 2 * 4], 1 + round % 5);
        let target = Size::new(side(size.width, factors[0]), side(size.height, factors[1]));
        check_resize(random, &image, target, Some(factors), KINDS[round % 7]);
    }
}

#[rstest]
fn rows_of_whole_words_give_the_same(#[values(Linear, Cubic)] kind: Interpolation) {
    let random = &mut Rng::with_seed(5);
    for round in 0..40 {
        let from = Size::new(4 * random.usize(1..=1 + round), random.usize(1..20));
        let (image, size) = (noise(random, from, Depth::U8, 3 + round % 2), any_size(random));
        let what = format!("{kind:?} of {from} of {} to {size}", image.pixel);
        let [in_words, in_bytes] = [Margins(4, 8), Margins(1, 2)].map(|margins| {
            on_both(&what, |stream| {
                let from = Framed::new(stream, random, &image, margins);
                values_of(stream, stream.resize(from.view(), size, kind).unwrap().view())
            })
        });
        Within::Exactly.assert(&in_words, &in_bytes, Depth::U8, &what);
    }
}

#[test]
fn halving_rounds_as_opencvs_means_do() {
    let random = &mut Rng::with_seed(4);
    for (channels, side) in (1..=5).flat_map(|channels| [(channels, 16), (channels, 15)]) {
        let image = noise(random, Size::new(side, side), Depth::U8, channels);
        check_resize(random, &image, Size::new(8, 8), Some([0.5; 2]), Linear);
    }
}

#[rstest]
fn between_one_pixel_and_forty_thousand(#[values(0, 1, 2, 3, 4, 5, 6)] kind: usize) {
    let random = &mut Rng::with_seed(2);
    for (from, to) in [(1, 1), (1, 40_000), (40_000, 1), (40_000, 33_333), (3, 40_000)] {
        for (depth, channels, is_wide) in
            [(Depth::U8, 3, true), (Depth::F32, 1, true), (Depth::U8, 1, false)]
        {
            let size = |length, other| {
                if is_wide { Size::new(length, other) } else { Size::new(other, length) }
            };
            let image = noise(random, size(from, 2), depth, channels);
            check_resize(random, &image, size(to, 1), None, KINDS[kind]);
        }
    }
}

#[rstest]
fn a_long_row_becomes_a_long_column_of_its_mean(
    #[values(Area, AntialiasedCubic)] kind: Interpolation,
) {
    let stream = stream();
    let row = stream.filled::<u16>(Size::new(40_000, 1), 60_001).unwrap();
    // A plain sum in f32 would drift by 29.
    let column = stream.resize(&row, Size::new(1, 4_000), kind).unwrap();
    assert_eq!(stream.download(&column).unwrap().as_slice(), [60_001; 4_000]);
}

#[test]
fn the_nearest_kinds_keep_the_bits_of_every_type() {
    let random = &mut Rng::with_seed(3);
    for (&depth, channels) in
        Depth::ALL.iter().flat_map(|depth| [1, 2, 3, 4, 9].map(|channels| (depth, channels)))
    {
        let [from, to] = [(); 2].map(|()| any_size(random));
        let image = Image::random(random, from, depth, channels);
        check_resize(random, &image, to, None, KINDS[channels % 2]);
    }
}
