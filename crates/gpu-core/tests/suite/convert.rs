//! Conversion between every pair of depths against the oracle.

use fastrand::Rng;
use gpu_core::Depth::{self, F16, F32, F64, I8, I16, I32, U8, U16};
use gpu_core::{PixelType, Scale, Size};
use rstest::rstest;

use crate::support::framed::{Framed, Margins, assert_equals, check_writes, sweep};
use crate::support::oracle::{self, Image};
use crate::support::stream;

const SCALES: [(f64, f64); 5] =
    [(1.0, 0.0), (0.5, 0.0), (1.0 / 255.0, -0.25), (-257.3, 1e4), (0.0, f64::INFINITY)];

fn converted(image: &Image, depth: Depth, (alpha, beta): (f64, f64)) -> Image {
    let is_double = [image.depth(), depth].iter().any(|depth| matches!(depth, I32 | F64));
    let values = image.with(|index| {
        let x = image.values[index];
        let scaled = match (alpha, beta) {
            (1.0, 0.0) => x,
            _ if is_double => alpha.mul_add(x, beta),
            _ => f64::from((alpha as f32).mul_add(x as f32, beta as f32)),
        };
        oracle::round(depth, scaled)
    });
    Image { pixel: PixelType::new(depth, image.channels()).unwrap(), ..values }
}

/// Every value of a narrow depth. For a wide one: random bits, and the neighbours of every point
/// at which some depth's rounding or saturation changes.
fn telling_values(depth: Depth) -> Vec<f64> {
    let all = |depth: Depth| {
        (0..1u32 << (8 * depth.bytes()))
            .map(move |bits| oracle::decode(depth, &bits.to_le_bytes()[..depth.bytes()]))
    };
    if depth.bytes() <= 2 {
        return all(depth).collect();
    }
    let halves: Vec<_> = all(F16).take(0x7c00).chain([65536.0]).collect();
    let half_ties = halves.windows(2).map(|pair| (pair[0] + pair[1]) / 2.0);
    let limits = (0..=33)
        .flat_map(|power| (-4..=4).map(move |halves| 2f64.powi(power) + f64::from(halves) / 2.0));
    let edges = half_ties.chain(limits).chain([
        0.0,
        1e-45,
        7e-46,
        3.402_823_5e38,
        1e300,
        f64::INFINITY,
        f64::NAN,
    ]);
    let beside = |x: f64| {
        if depth == F64 {
            [x.next_down(), x, x.next_up()]
        } else {
            [(x as f32).next_down(), x as f32, (x as f32).next_up()].map(f64::from)
        }
    };
    let mut random = Rng::with_seed(1);
    let edges = edges.flat_map(beside).flat_map(|x| [x, -x]).map(|x| oracle::round(depth, x));
    edges.chain((0..20_000).map(|_| oracle::any_bits(&mut random, depth))).collect()
}

#[rstest]
fn the_whole_range_of_each_depth(#[values(U8, I8, U16, I16, I32, F16, F32, F64)] from: Depth) {
    let (stream, values) = (stream(), telling_values(from));
    let image = Image { size: Size::new(values.len(), 1), pixel: from.into(), values };
    let framed = Framed::new(&stream, &mut Rng::with_seed(2), &image, Margins::NONE);
    for (&to, (alpha, beta)) in Depth::ALL.iter().flat_map(|to| SCALES.map(|scale| (to, scale))) {
        let found = stream.convert_dyn(framed.view(), to, Scale::new(alpha, beta)).unwrap();
        assert_equals(&stream, found.view(), &converted(&image, to, (alpha, beta)));
    }
}

#[rstest]
fn every_offset_and_packet_edge(
    #[values(U8, I8, U16, I16, I32, F16, F32, F64)] from: Depth,
    #[values(U8, I8, U16, I16, I32, F16, F32, F64)] to: Depth,
) {
    let (stream, random) = (stream(), &mut Rng::with_seed(3));
    for (size, margins) in sweep(48, 48).chain([(Size::new(2051, 5), Margins(3, 0))]) {
        let (channels, (alpha, beta)) =
            (random.usize(1..=5), *random.choice(&SCALES[..4]).unwrap());
        let (image, scale) = (Image::random(random, size, from, channels), Scale::new(alpha, beta));
        let expected = converted(&image, to, (alpha, beta));
        let mut source = Framed::anywhere(&stream, random, &image);
        check_writes!(&stream, random, &expected, margins, |to| stream.convert_into(
            source.view(),
            scale,
            to
        ));

        let mask = Image::random_mask_for(random, &image);
        let framed_mask = Framed::anywhere(&stream, random, &mask);
        let new = stream.convert_dyn(source.view().masked(framed_mask.view()), to, scale).unwrap();
        assert_equals(&stream, new.view(), &expected.over(&expected.with(|_| 0.0), &mask));
        if from == to {
            stream.convert_assign(source.view_mut().masked_mut(framed_mask.view()), scale).unwrap();
            source.assert_holds(&stream, &expected.over(&image, &mask));
        }
    }
}
