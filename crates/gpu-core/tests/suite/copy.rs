//! Copy and fill against the oracle, with every kind of mask.

use fastrand::Rng;
use gpu_core::Depth::{self, F16, F32, F64, I8, U8, U16};
use gpu_core::{Masked, Policy, Scalar, Size, Stream};
use proptest::prelude::*;
use rstest::rstest;

use crate::support::framed::{Framed, Margins, assert_equals, check_writes, sweep};
use crate::support::oracle::{self, Image};
use crate::support::{any_channels, any_depth, seeded, stream};

fn check(
    stream: &Stream,
    random: &mut Rng,
    size: Size,
    depth: Depth,
    channels: usize,
    margins: Margins,
) {
    let image = Image::random(random, size, depth, channels);
    let from = Framed::anywhere(stream, random, &image);
    assert_equals(stream, stream.copy(from.view()).unwrap().view(), &image);
    check_writes!(stream, random, &image, margins, |to| stream.copy_into(from.view(), to));

    let mask = Image::random_mask_for(random, &image);
    let framed_mask = Framed::anywhere(stream, random, &mask);
    let cut_out = stream.copy(from.view().masked(framed_mask.view())).unwrap();
    assert_equals(stream, cut_out.view(), &image.over(&image.with(|_| 0.0), &mask));

    let count = if channels <= 4 { channels } else { 1 };
    let values: Vec<_> = (0..count).map(|_| oracle::scalar(random, depth)).collect();
    let filled = image.with(|index| oracle::round(depth, values[index % count]));
    check_writes!(stream, random, &filled, margins, |to| stream
        .fill(to, Scalar::new(&values).unwrap()));
}

#[rstest]
fn every_offset_and_packet_edge(
    #[values(U8, F16, F32, F64)] depth: Depth,
    #[values(1, 2, 3, 4, 5, 17)] channels: usize,
) {
    let (stream, random) = (stream(), &mut Rng::with_seed(1));
    let lanes = 16 / depth.bytes();
    for (size, margins) in sweep(lanes, 6 * lanes) {
        check(&stream, random, size, depth, channels, margins);
    }
}

#[rstest]
fn any_policy_gives_the_same_result(
    #[values((1, 1), (32, 8), (7, 3), (512, 1))] block: (usize, usize),
    #[values(1, 3, 1000)] packets: usize,
) {
    let policy =
        Policy::default().block(block.0, block.1).unwrap().packets_per_thread(packets).unwrap();
    let (stream, random) = (stream().with_policy(policy), &mut Rng::with_seed(2));
    for margins in [Margins::NONE, Margins(5, 2)] {
        check(&stream, random, Size::new(1503, 11), U8, 3, margins);
    }
}

#[test]
fn a_copy_keeps_the_payload_of_a_nan() {
    let stream = stream();
    let bits: Vec<u32> = (0..100).map(|payload| 0x7f80_0001 + payload).collect();
    let image = crate::support::upload(
        &stream,
        10,
        &bits.iter().map(|&bits| f32::from_bits(bits)).collect::<Vec<_>>(),
    );
    let copy = crate::support::download(&stream, &stream.copy(&image).unwrap());
    assert!(copy.into_iter().map(f32::to_bits).eq(bits));
}

#[rstest]
fn several_pairs_are_copied_under_one_mask(
    #[values(2, 3, 4)] pairs: usize,
    #[values(false, true)] is_masked: bool,
) {
    let (stream, random) = (stream(), &mut Rng::with_seed(3));
    for (size, margins) in sweep(50, 100)
        .chain([(Size::new(3001, 40), Margins::NONE), (Size::new(0, 3), Margins(1, 1))])
    {
        let mut types = [(U8, 3), (F32, 1), (U16, 5), (F64, 4), (I8, 1)];
        random.shuffle(&mut types);
        let mut images = || -> [_; 4] {
            std::array::from_fn(|pair| Image::random(random, size, types[pair].0, types[pair].1))
        };
        let (new, old) = (images(), images());
        let mask = if is_masked {
            Image::random_mask(random, size, 1)
        } else {
            Image::random_mask(random, size, 1).with(|_| 1.0)
        };
        let framed_mask = Framed::new(&stream, random, &mask, margins);
        let from = new.each_ref().map(|image| Framed::new(&stream, random, image, margins));
        let mut to = old.each_ref().map(|image| Framed::anywhere(&stream, random, image));

        let ([a, b, c, d], [w, x, y, z]) =
            (from.each_ref().map(Framed::view), to.each_mut().map(Framed::view_mut));
        let mask_view = framed_mask.view();
        match (pairs, is_masked) {
            (2, false) => stream.copy_each((a, b), (w, x)),
            (3, false) => stream.copy_each((a, b, c), (w, x, y)),
            (_, false) => stream.copy_each((a, b, c, d), (w, x, y, z)),
            (2, true) => stream.copy_each((a, b), Masked::new((w, x), mask_view)),
            (3, true) => stream.copy_each((a, b, c), Masked::new((w, x, y), mask_view)),
            (_, true) => stream.copy_each((a, b, c, d), Masked::new((w, x, y, z), mask_view)),
        }
        .unwrap();
        for pair in 0..pairs {
            to[pair].assert_holds(&stream, &new[pair].over(&old[pair], &mask));
        }
    }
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
