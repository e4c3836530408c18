//! Template matching.

use fastrand::Rng;
use gpu_core::{Depth, Dyn, PixelType, Size};
use gpu_image::MatchMethod::{self, *};
use gpu_image::MatchTemplate;
use rstest::rstest;

use super::old;
use crate::naive::Picture;
use crate::support::framed::Framed;
use crate::support::oracle::Image;
use crate::support::streams::{download, stream};
use crate::support::{noise, on_both, range, values_of, written};

pub(super) const METHODS: [MatchMethod; 6] = [
    SquaredDifference,
    SquaredDifferenceNormed,
    Correlation,
    CorrelationNormed,
    Coefficient,
    CoefficientNormed,
];

/// Holds some places against the oracle. On bytes, a plain sum is the nearest `f32` to the exact one.
fn check(
    random: &mut Rng,
    (size, places): (Size, Size),
    (depth, channels): (Depth, usize),
    method: MatchMethod,
) {
    let whole = Size::new(size.width + places.width - 1, size.height + places.height - 1);
    let (image, template) =
        (noise(random, whole, depth, channels), noise(random, size, depth, channels));
    let (count, kind) = (*random.choice(&[1, channels]).unwrap(), random.usize(..5));
    let selection = Image::random_mask(random, size, count);
    let mask = if kind == 0 {
        selection.in_depth(Depth::F32, |at| selection.values[at] / 256.0)
    } else {
        selection
    };
    let weights = (kind < 3).then(|| {
        Picture::from(
            &mask.with(|at| if kind == 0 { mask.values[at] } else { mask.values[at].min(1.0) }),
        )
    });
    let expected =
        Picture::from(&image).matched(&Picture::from(&template), weights.as_ref(), method);

    let what =
        format!("{method:?} of {size} in {whole} of {}, mask {kind} of {count}", image.pixel);
    let found = written(
        random,
        (&[&image, &template, &mask], &old(places, Depth::F32, 1)),
        &what,
        |stream, from, to| {
            stream.match_template_into(
                from[0],
                from[1],
                if kind < 3 { method.masked(from[2]) } else { method.into() },
                to,
            )
        },
    );
    let largest = (size.area() * channels) as f64 * range(depth)[1].powi(2);
    let slack = match (method, depth == Depth::U8 && kind > 0) {
        (SquaredDifference | Correlation, true) => 0.0,
        (Coefficient, true) => 1e-14 * largest,
        (SquaredDifference | Correlation | Coefficient, false) => 1e-6 * largest,
        (_, true) => 3e-7,
        (_, false) => 1e-5,
    };
    let samples = (300_000 / (size.area() * channels)).clamp(3, 200);
    for at in [0, places.area() - 1]
        .into_iter()
        .chain((0..samples).map(|_| random.usize(..places.area())))
    {
        let right = expected.at(at % places.width, at / places.width, 0);
        assert!(
            (found[at] - right).abs() <= slack + 6e-8 * right.abs(),
            "{what}: {at} is {}, not {right}",
            found[at]
        );
    }
}

#[rstest]
fn every_method_with_and_without_a_mask(
    #[values(Depth::U8, Depth::F32)] depth: Depth,
    #[values(1, 2, 3, 4)] channels: usize,
) {
    let mut random = Rng::with_seed(channels as u64);
    for method in METHODS.repeat(if channels == 1 { 4 } else { 2 }) {
        let mut one_of = |sides: &[usize]| *random.choice(sides).unwrap();
        let size = Size::new(one_of(&[1, 2, 7, 8, 9, 33, 34, 65]), one_of(&[1, 2, 5, 9, 32, 33]));
        let places = Size::new(one_of(&[1, 9, 33, 63, 64, 65, 130]), one_of(&[1, 3, 16, 17, 33]));
        check(&mut random, (size, places), (depth, channels), method);
    }
}

#[test]
fn templates_of_many_chunks_and_past_32_bits() {
    let mut random = Rng::with_seed(5);
    for method in METHODS {
        check(&mut random, (Size::new(161, 67), Size::new(5, 18)), (Depth::U8, 3), method);
    }
    for method in [Correlation, CoefficientNormed, SquaredDifference] {
        check(&mut random, (Size::new(530, 400), Size::new(3, 2)), (Depth::U8, 1), method);
    }
}

#[rstest]
fn products_pass_32_bits_in_all_channels_together(
    #[values((149, 3), (129, 4))] (side, channels): (usize, usize),
) {
    let stream = stream();
    let pixel = PixelType::new(Depth::U8, channels).unwrap();
    let white = stream.filled::<Dyn>((Size::new(side, side), pixel), 255).unwrap();
    for (method, expected) in
        [(Correlation, side * side * channels * 255 * 255), (SquaredDifference, 0)]
    {
        let scores = stream.match_template(&white, &white, method).unwrap();
        assert_eq!(download(&stream, &scores), [expected as f32]);
    }
}

#[rstest]
fn picks_are_the_greedy_ones_of_the_map(#[values(Depth::U8, Depth::F32)] depth: Depth) {
    let mut random = Rng::with_seed(6);
    for (method, distance) in METHODS.into_iter().zip([0.0, 1.0, 5.0, 2.5, 70.0, f64::INFINITY]) {
        // Few values, so that many scores tie.
        let mut few = |size| {
            old(size, depth, 1).with(|_| {
                if depth == Depth::F32 && random.usize(..500) == 0 {
                    f64::NAN
                } else {
                    random.u8(..3).into()
                }
            })
        };
        let (image, template) =
            (few(Size::new(150, 70)), old(Size::new(3, 2), depth, 1).with(|at| (at % 3) as f64));
        on_both("picks", |stream| {
            let [image, template] =
                [&image, &template].map(|it| Framed::anywhere(stream, &mut random, it));
            let (image, template) = (image.view(), template.view());
            let map = stream.match_template(image, template, method).unwrap();
            let scores = values_of(stream, map.view().into_dyn()).into_iter().enumerate();
            let mut left = Vec::from_iter(
                scores
                    .map(|(at, score)| [(at % 148) as f64, (at / 148) as f64, score])
                    .filter(|it| !it[2].is_nan()),
            );
            let sign = if matches!(method, SquaredDifference | SquaredDifferenceNormed) {
                1.0
            } else {
                -1.0
            };
            left.sort_by(|a, b| (sign * a[2]).partial_cmp(&(sign * b[2])).unwrap());
            let mut expected = Vec::<[f64; 3]>::new();
            for next in left {
                if expected.len() < 40
                    && expected
                        .iter()
                        .all(|pick| (pick[0] - next[0]).hypot(pick[1] - next[1]) >= distance)
                {
                    expected.push(next);
                }
            }
            let mut found =
                stream.best_matches(image, template, method, 40, distance).unwrap().wait().unwrap();
            assert_eq!(
                stream.best_match(image, template, method).unwrap().wait().unwrap(),
                Some(found[0])
            );
            let found = Vec::from_iter(
                found.drain(..).map(|it| [it.place.x as f64, it.place.y as f64, it.score.into()]),
            );
            assert_eq!(found, expected, "{method:?}");
            found.concat()
        });
    }
}
