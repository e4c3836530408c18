//! Reductions along each axis.

use fastrand::Rng;
use gpu_core::{Depth, Dyn, Size};
use gpu_image::Reduction::{self, *};
use gpu_image::{Axis, Reduce};
use rstest::rstest;

use super::{old, side};
use crate::naive::Picture;
use crate::naive_analysis::reduced;
use crate::support::framed::Framed;
use crate::support::oracle::{self, Image};
use crate::support::{on_both, values_of, written};

const REDUCTIONS: [Reduction; 6] = [Min, Max, Sum, Mean, ArgMin, ArgMax];

/// With ties, and for extremes with NaN and infinities.
fn values(
    random: &mut Rng,
    size: Size,
    (depth, channels): (Depth, usize),
    reduction: Reduction,
) -> Image {
    let image = Image::random(random, size, depth, channels);
    let is_sum = matches!(reduction, Sum | Mean) && depth.is_float();
    let rare = random.usize(1..40);
    image.with(|at| {
        if is_sum || random.usize(..rare) > 0 {
            oracle::round(depth, f64::from(random.i8(..)) / 4.0)
        } else {
            image.values[at]
        }
    })
}

#[track_caller]
fn assert_equal(found: &[f64], expected: &Picture, depth: Depth, what: &str) {
    let expected = expected.values().into_iter().map(|value| oracle::round(depth, value));
    assert_eq!(found.len(), expected.len(), "{what}");
    for (at, (&found, right)) in found.iter().zip(expected).enumerate() {
        assert!(
            found == right || found.is_nan() && right.is_nan(),
            "{what}: {at} is {found}, not {right}"
        );
    }
}

fn check(random: &mut Rng, size: Size, pixel: (Depth, usize), axis: Axis, reduction: Reduction) {
    let image = values(random, size, pixel, reduction);
    let (picture, Size { width, height }, channels) = (Picture::from(&image), size, pixel.1);
    let (size, kept, length) = match axis {
        Axis::X => (Size::new(1, height), channels, width),
        Axis::Y => (Size::new(width, 1), channels, height),
        Axis::Channels => (size, 1, channels),
    };
    let expected = Picture::new(size, kept, move |x, y, c| {
        let element = |at| match axis {
            Axis::X => picture.at(at, y, c),
            Axis::Y => picture.at(x, at, c),
            Axis::Channels => picture.at(x, y, at),
        };
        reduced((0..length).map(element), reduction)
    });
    let depth =
        *random.choice(if length > 100 { &[Depth::I32, Depth::F64] } else { Depth::ALL }).unwrap();
    let what =
        format!("{reduction:?} along {axis:?} of {} of {} to {depth}", image.size, image.pixel);
    let found = written(random, (&[&image], &old(size, depth, kept)), &what, |stream, from, to| {
        stream.reduce_into(from[0], axis, reduction, to)
    });
    assert_equal(&found, &expected, depth, &what);
}

#[rstest]
fn each_axis_of_each_depth(#[values(Axis::X, Axis::Y, Axis::Channels)] axis: Axis) {
    let mut random = Rng::with_seed(axis as u64);
    for (&depth, reduction) in Depth::ALL.iter().flat_map(|depth| REDUCTIONS.map(|it| (depth, it)))
    {
        for channels in [1, 1, 3, random.usize(2..23)] {
            let size = Size::new(side(&mut random, &[16, 64, 256]), side(&mut random, &[8, 64]));
            check(&mut random, size, (depth, channels), axis, reduction);
        }
    }
}

#[test]
fn long_lines_and_many_channels() {
    let mut random = Rng::with_seed(1);
    for reduction in [ArgMax, Sum] {
        for depth in [Depth::U8, Depth::F32] {
            check(&mut random, Size::new(20_011, 2), (depth, 1), Axis::X, reduction);
            check(&mut random, Size::new(3, 5_003), (depth, 1), Axis::Y, reduction);
            check(&mut random, Size::new(512, 530), (depth, 1), Axis::Y, reduction);
            for axis in [Axis::X, Axis::Y, Axis::Channels] {
                check(&mut random, Size::new(19, 3), (depth, 512), axis, reduction);
            }
        }
    }
}

#[test]
fn the_planes_of_a_batch_whole_or_sliced() {
    let mut random = Rng::with_seed(2);
    for (reduction, depth) in
        REDUCTIONS.into_iter().flat_map(|it| [(it, Depth::F16), (it, Depth::U8)])
    {
        let [batch, planes, height, width] = [3, 30, 9, 70].map(|most| random.usize(1..most));
        let (cut, image) = (
            random.usize(..2),
            values(
                &mut random,
                Size::new(width + 1, batch * planes * height),
                (depth, 1),
                reduction,
            ),
        );
        let found = on_both("planes", |stream| {
            let mut all =
                stream.zeros_nd_dyn(&[batch, planes, height, width + 1], image.pixel).unwrap();
            stream
                .copy_into(
                    Framed::anywhere(stream, &mut random, &image).view(),
                    all.as_2d_mut().unwrap(),
                )
                .unwrap();
            let part = all.slice(&[0..batch, 0..planes, 0..height, cut..width + 1]).unwrap();
            values_of(stream, stream.reduce_planes::<Dyn>(part, reduction).unwrap().view())
        });
        let picture = Picture::from(&image);
        let expected =
            Picture::new(Size::new(width + 1 - cut, batch * height), 1, move |x, y, _| {
                reduced(
                    (0..planes).map(|plane| {
                        picture.at(x + cut, (y / height * planes + plane) * height + y % height, 0)
                    }),
                    reduction,
                )
            });
        assert_equal(&found, &expected, Depth::F64, &format!("{reduction:?} of {depth}"));
    }
}
