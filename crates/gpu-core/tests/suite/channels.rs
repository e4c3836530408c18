//! Split, merge and selection of channels against the oracle.

use fastrand::Rng;
use gpu_core::Depth::{self, F16, F32, F64, I8, I16, I32, U8, U16};
use gpu_core::{Dyn, PixelType, Size};
use rstest::rstest;

use crate::support::framed::{Framed, Margins, assert_equals, sweep};
use crate::support::oracle::Image;
use crate::support::stream;

fn selected(image: &Image, order: &[usize]) -> Image {
    let values = image
        .values
        .chunks(image.channels())
        .flat_map(|pixel| order.iter().map(|&channel| pixel[channel]));
    Image {
        size: image.size,
        pixel: PixelType::new(image.depth(), order.len()).unwrap(),
        values: values.collect(),
    }
}

/// The sweep, then rows that are long enough for whole warps to store together.
fn shapes(depth: Depth) -> impl Iterator<Item = (Size, Margins)> {
    let lanes = 16 / depth.bytes();
    let long = [Margins::NONE, Margins(3, 0), Margins(12, 12)]
        .map(|margins| (Size::new(4200, 3), margins));
    sweep(2 * lanes, 4 * lanes).chain(long).chain([(Size::new(0, 2), Margins::NONE)])
}

#[rstest]
fn split_and_merge(
    #[values(U8, I8, U16, I16, I32, F16, F32, F64)] depth: Depth,
    #[values(1, 2, 3, 4, 6)] channels: usize,
) {
    let (stream, random) = (stream(), &mut Rng::with_seed(1));
    for (size, margins) in shapes(depth) {
        let image = Image::random(random, size, depth, channels);
        let expected: Vec<_> = (0..channels).map(|channel| selected(&image, &[channel])).collect();
        let from = Framed::anywhere(&stream, random, &image);
        let new_planes = stream.split(from.view()).unwrap();

        let are_alike = random.bool();
        let blank = |_| {
            let (old, margins) = (
                Image::random(random, size, depth, 1),
                if are_alike { margins } else { Margins::random(random) },
            );
            Framed::new(&stream, random, &old, margins)
        };
        let mut planes: Vec<_> = (0..channels).map(blank).collect();
        stream.split_into(from.view(), planes.iter_mut().map(Framed::view_mut)).unwrap();
        for channel in 0..channels {
            assert_equals(&stream, new_planes[channel].view(), &expected[channel]);
            planes[channel].assert_holds(&stream, &expected[channel]);
        }

        if channels <= 4 {
            assert_equals(&stream, stream.merge::<Dyn>(&new_planes).unwrap().view(), &image);
            let mut to = Framed::new(&stream, random, &image.with(|_| 1.0), margins);
            stream.merge_into(planes.iter().map(Framed::view), to.view_mut()).unwrap();
            to.assert_holds(&stream, &image);
        }
    }
}

#[rstest]
fn any_order_of_channels(
    #[values(U8, F16, I32, F64)] depth: Depth,
    #[values(1, 2, 3, 4, 7)] from: usize,
    #[values(1, 2, 3, 4)] to: usize,
) {
    let (stream, random) = (stream(), &mut Rng::with_seed(2));
    for (size, margins) in shapes(depth) {
        let order: Vec<_> = (0..to).map(|_| random.usize(..from)).collect();
        let image = Image::random(random, size, depth, from);
        let (expected, source) =
            (selected(&image, &order), Framed::anywhere(&stream, random, &image));
        assert_equals(
            &stream,
            stream.select_channels::<Dyn>(source.view(), &order).unwrap().view(),
            &expected,
        );
        let mut to = Framed::new(&stream, random, &expected.with(|_| 1.0), margins);
        stream.select_channels_into(source.view(), &order, to.view_mut()).unwrap();
        to.assert_holds(&stream, &expected);
    }
}
