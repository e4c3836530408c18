//! Element-wise minimum and maximum against the oracle.

use fastrand::Rng;
use gpu_core::Depth::{self, F16, F32, F64, I8, I16, I32, U8, U16};
use gpu_core::{Dyn, Operand, Scalar, Size, Stream};
use proptest::prelude::*;
use rstest::rstest;

use crate::support::framed::{Framed, Margins, assert_equals, check_writes, sweep};
use crate::support::oracle::{self, Image};
use crate::support::{any_channels, any_depth, seeded, stream};

/// Checks the three forms of min or max of a random image and `b`, whose elements are `b_values`.
fn check_forms(
    stream: &Stream,
    random: &mut Rng,
    b_values: &Image,
    margins: Margins,
    b: impl Operand<Dyn> + Copy,
) {
    let is_min = random.bool();
    let a_values = Image::random(random, b_values.size, b_values.depth(), b_values.channels());
    let function = if is_min { oracle::min } else { oracle::max };
    let expected = a_values.with(|index| function(a_values.values[index], b_values.values[index]));
    let mut a = Framed::anywhere(stream, random, &a_values);

    let new = if is_min { stream.min(a.view(), b) } else { stream.max(a.view(), b) }.unwrap();
    assert_equals(stream, new.view(), &expected);

    check_writes!(stream, random, &expected, margins, |to| if is_min {
        stream.min_into(a.view(), b, to)
    } else {
        stream.max_into(a.view(), b, to)
    });
    a.assert_holds(stream, &a_values);

    if is_min { stream.min_assign(a.view_mut(), b) } else { stream.max_assign(a.view_mut(), b) }
        .unwrap();
    a.assert_holds(stream, &expected);
}

fn check(
    stream: &Stream,
    random: &mut Rng,
    size: Size,
    depth: Depth,
    channels: usize,
    margins: Margins,
) {
    let values = Image::random(random, size, depth, channels);
    let matrix = Framed::anywhere(stream, random, &values);
    check_forms(stream, random, &values, margins, matrix.view());

    let count = if channels <= 4 && random.u8(..4) > 0 { channels } else { 1 };
    let scalar: Vec<_> = (0..count).map(|_| oracle::scalar(random, depth)).collect();
    let rounded = |value: f64| if value.is_nan() { value } else { oracle::round(depth, value) };
    let repeated = values.with(|index| rounded(scalar[index % count]));
    check_forms(stream, random, &repeated, margins, Scalar::new(&scalar).unwrap());
}

#[rstest]
fn every_offset_and_packet_edge(
    #[values(U8, I8, U16, I16, I32, F16, F32, F64)] depth: Depth,
    #[values(1, 3)] channels: usize,
) {
    let (stream, random) = (stream(), &mut Rng::with_seed(1));
    let lanes = 16 / depth.bytes();
    for (size, margins) in sweep(lanes, 6 * lanes) {
        check(&stream, random, size, depth, channels, margins);
    }
}

#[rstest]
fn shapes_that_span_many_blocks(
    #[values(U8, F16, F64)] depth: Depth,
    #[values((70_001, 1), (1, 70_001), (4099, 67), (17, 5003))] shape: (usize, usize),
    #[values(Margins::NONE, Margins(3, 2))] margins: Margins,
) {
    check(&stream(), &mut Rng::with_seed(2), Size::new(shape.0, shape.1), depth, 2, margins);
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_view(depth in any_depth(), channels in any_channels(), width in 0..150usize, height in 0..7usize, seed: u64) {
        let random = &mut Rng::with_seed(seed);
        let margins = Margins::random(random);
        check(&stream(), random, Size::new(width, height), depth, channels, margins);
    }
}
