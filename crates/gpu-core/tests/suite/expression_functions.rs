//! The functions of expressions, their logic, their places, and matrices of one channel among many.

use fastrand::Rng;
use gpu_core::{Depth, Device, Dyn, Expr, Point, Size, Stream};

use crate::support::framed::{Framed, Margins, assert_equals, check_writes};
use crate::support::oracle::{self, Image};
use crate::support::{assert_refused, download, stream, upload};

type Function = for<'a> fn(Expr<'a, Dyn>, Expr<'a, Dyn>) -> Expr<'a, Dyn>;
type Exact = fn(f64, f64) -> f64;

#[test]
fn functions_are_near_the_standard_library_s_and_the_same_everywhere() {
    let functions: [(Function, Exact, f64); 6] = [
        (|a, _| a.floor(), |a, _| a.floor(), 0.0),
        (|a, _| a.round(), |a, _| a.round_ties_even(), 0.0),
        (|a, _| a.exp(), |a, _| a.exp(), 2.0),
        (|a, _| a.ln(), |a, _| a.ln(), 2.0),
        (|a, b| a.pow(b), f64::powf, 50.0),
        // The second operand is computed, and so the two change places.
        (|a, b| a.atan2(b * 1.0), f64::atan2, 4.0),
    ];
    let mut random = Rng::with_seed(1);
    for (depth, epsilon, least) in
        [(Depth::F32, f32::EPSILON.into(), 3e-45), (Depth::F64, f64::EPSILON, 1e-323)]
    {
        let [a, b] = [(); 2].map(|()| {
            let any = Image::random(&mut random, Size::new(1021, 4), depth, 1);
            any.with(
                |at| if at % 2 == 0 { any.values[at] } else { f64::from(random.i16(..)) / 2048.0 },
            )
        });
        for (function, exact, places) in functions {
            let mut on = |stream: &Stream| {
                let [a, b] = [&a, &b].map(|image| Framed::anywhere(stream, &mut random, image));
                let result =
                    stream.eval_dyn(function(a.view().expr(), b.view().expr()), depth).unwrap();
                let bytes = stream.download(&result).unwrap().into_buffer();
                Vec::from_iter(
                    bytes.chunks(depth.bytes()).map(|bytes| oracle::decode(depth, bytes)),
                )
            };
            let (found, on_cpu) = (on(&stream()), on(&Device::cpu().unwrap().stream().unwrap()));
            for at in 0..found.len() {
                let right = oracle::round(depth, exact(a.values[at], b.values[at]));
                let is_near =
                    (found[at] - right).abs() <= places * (epsilon * right.abs()).max(least);
                assert!(
                    oracle::same(found[at], on_cpu[at])
                        && (oracle::same(found[at], right) || places > 0.0 && is_near),
                    "{} and {} give {}, and {} on the CPU, not {right}",
                    a.values[at],
                    b.values[at],
                    found[at],
                    on_cpu[at]
                );
            }
        }
    }
}

#[test]
fn any_value_but_zero_holds() {
    let stream = stream();
    let (a, b) = (
        upload(&stream, 5, &[0.0, 0.0, -2.0, 0.5, f32::NAN]),
        upload(&stream, 5, &[0u8, 9, 0, 3, 1]),
    );
    let truths =
        |condition: Expr<'_, f64>| download(&stream, &stream.eval::<f32>(condition).unwrap());
    assert_eq!(truths(a.expr() & b.expr()), [0.0, 0.0, 0.0, 1.0, 1.0]);
    assert_eq!(truths(a.expr() | b.expr()), [0.0, 1.0, 1.0, 1.0, 1.0]);
    assert_eq!(truths(!a.expr()), [1.0, 1.0, 0.0, 0.0, 0.0]);
    assert_eq!(
        truths((a.expr().lt(0) | b.expr().gt(5)) & !b.expr().eq(9)),
        [0.0, 0.0, 1.0, 0.0, 0.0]
    );
    assert_eq!(truths((a.expr().lt(0) * 7) | b.expr().min(2)), [0.0, 1.0, 1.0, 1.0, 1.0]);
}

#[test]
fn one_channel_and_the_place_stand_for_every_channel() {
    let (stream, mut random) = (stream(), Rng::with_seed(2));
    let random = &mut random;
    for (&depth, (channels, width)) in Depth::ALL
        .iter()
        .flat_map(|depth| [(1, 9), (2, 1), (3, 600), (5, 37)].map(|it| (depth, it)))
    {
        let size = Size::new(width, 3);
        let image = Image::random(random, size, Depth::U8, channels);
        let gain = Image::random(random, size, depth, 1).with(|_| random.u8(..100).into());
        let [many, one] = [&image, &gain].map(|image| Framed::anywhere(&stream, random, image));
        let value = |at: usize| {
            image.values[at] * gain.values[at / channels]
                + (at / channels % width + 1000 * (at / channels / width)) as f64
        };
        let values = one.view().expr() * many.view() + Expr::x(size) + Expr::y(size) * 1000;
        let (expected, margins) = (image.in_depth(Depth::F32, value), Margins::random(random));
        check_writes!(&stream, random, &expected, margins, |to| stream.eval_into(&values, to));
        assert_equals(
            &stream,
            stream.eval_dyn(many.view().expr().min(one.view()), Depth::U8).unwrap().view(),
            &image.with(|at| image.values[at].min(gain.values[at / channels])),
        );

        let sums = Vec::from_iter(
            (0..channels).map(|channel| expected.selected(channel, None).iter().sum::<f64>()),
        );
        assert_eq!(stream.sum(&values).unwrap().wait().unwrap(), sums);
        let last = stream.eval_planes::<f32>(&values, &[channels - 1]).unwrap();
        assert!(
            stream
                .download_nd(&last)
                .unwrap()
                .into_iter()
                .map(f64::from)
                .eq(expected.selected(channels - 1, None))
        );
    }
}

#[test]
fn places_alone_make_a_matrix_and_are_exact_past_f32() {
    let (stream, size) = (stream(), Size::new((1 << 24) + 2, 1));
    let odd = stream.eval::<u8>(Expr::x(size) - (1 << 24)).unwrap();
    assert_eq!(download(&stream, odd.slice(.., 1 << 24..).unwrap()), [0, 1]);

    let (size, mut bowl) = (Size::new(40, 30), stream.zeros::<f32>(Size::new(40, 30)).unwrap());
    stream
        .eval_assign(&mut bowl, |_| (Expr::x(size) - 7).abs() + (Expr::y(size) - 21).abs())
        .unwrap();
    assert_eq!(
        stream.min_max_loc(&bowl).unwrap().wait().unwrap().unwrap().min_loc,
        Point::new(7, 21)
    );
}

#[test]
fn other_mixes_of_sizes_and_channels_are_refused() {
    let stream = stream();
    let (one, two, three) = (
        upload(&stream, 1, &[1u8]),
        upload(&stream, 1, &[[1u8; 2]]),
        upload(&stream, 1, &[[1u8; 3]]),
    );
    assert_refused(stream.eval_dyn(two.expr() * &one + &three, Depth::U8), "u8x2");
    assert_refused(stream.eval_dyn(one.expr() + Expr::x(Size::new(2, 1)), Depth::U8), "2x1");
    assert_refused(stream.sum(one.expr() * &three), "start it with a matrix that has them all");
    assert_eq!(stream.sum(three.expr() * &one).unwrap().wait().unwrap(), [1.0; 3]);
}
