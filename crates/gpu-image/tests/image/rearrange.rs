//! Flips, turns and borders.

use fastrand::Rng;
use gpu_core::{Depth, HostMat, Size};
use gpu_image::{Border, Flip, Margins, Rearrange, Turn};

use crate::naive::Picture;
use crate::support::oracle::Image;
use crate::support::streams::gpu_stream;
use crate::support::{Within, any_size, borders, check};

/// Every type at random sizes, and then the shortest and the longest sides.
fn images(random: &mut Rng) -> Vec<Image> {
    let types =
        Depth::ALL.iter().flat_map(|&depth| [1, 2, 3, 3, 4, 7].map(|channels| (depth, channels)));
    let mut all: Vec<_> =
        types.map(|(depth, channels)| (any_size(random), depth, channels)).collect();
    all.extend(
        [(1, 1), (40_000, 1), (2, 40_000), (65, 97)]
            .map(|(width, height)| (Size::new(width, height), Depth::U8, 3)),
    );
    // Single bytes move in squares of words, and in tiles of those.
    all.extend(
        [(3, 2), (64, 128), (68, 131), (131, 260), (260, 132), (1452, 1451)]
            .map(|(width, height)| (Size::new(width, height), Depth::U8, 1)),
    );
    all.into_iter()
        .map(|(size, depth, channels)| Image::random(random, size, depth, channels))
        .collect()
}

#[test]
fn flips_turns_and_transposes() {
    let random = &mut Rng::with_seed(1);
    for image in &images(random) {
        let (picture, Size { width, height }) = (Picture::from(image), image.size);
        let flipped = |across: bool, down: bool| {
            let place =
                |index: usize, length: usize, flips| if flips { length - 1 - index } else { index };
            picture.then(image.size, move |own, x, y, c| {
                own.at(place(x, width, across), place(y, height, down), c)
            })
        };
        let transposed = |picture: Picture| {
            picture.then(Size::new(height, width), |own, x, y, c| own.at(y, x, c))
        };
        for (flip, expected) in [
            (Flip::Horizontal, flipped(true, false)),
            (Flip::Vertical, flipped(false, true)),
            (Flip::Both, flipped(true, true)),
        ] {
            check(random, (image, &expected, Within::Exactly), "a flip", |stream, from, to| {
                stream.flip_into(from, flip, to)
            });
        }
        for (turn, expected) in [
            (Turn::Clockwise, transposed(flipped(false, true))),
            (Turn::Half, flipped(true, true)),
            (Turn::Anticlockwise, transposed(flipped(true, false))),
        ] {
            check(random, (image, &expected, Within::Exactly), "a turn", |stream, from, to| {
                stream.rotate_into(from, turn, to)
            });
        }
        let expected = transposed(picture.clone());
        check(random, (image, &expected, Within::Exactly), "a transpose", |stream, from, to| {
            stream.transpose_into(from, to)
        });
    }
}

#[test]
fn every_border_at_any_distance() {
    let random = &mut Rng::with_seed(2);
    for image in &images(random) {
        for border in borders(random, image) {
            let most = if image.size.area() > 9999 { 1 } else { 14 };
            let [top, bottom, left, right] = [(); 4].map(|()| random.usize(..=most));
            let size = Size::new(left + image.size.width + right, top + image.size.height + bottom);
            let expected =
                Picture::from(image).window([-(left as isize), -(top as isize)], size, border);
            check(
                random,
                (image, &expected, Within::Exactly),
                &format!("{border:?}"),
                |stream, from, to| {
                    stream.pad_into(from, Margins { top, bottom, left, right }, border, to)
                },
            );
        }
    }
}

/// A grid has at most 65,535 blocks down, of 16 rows each.
#[test]
fn more_rows_than_one_grid_has() {
    let random = &mut Rng::with_seed(3);
    let image = Image::random(random, Size::new(1, 3), Depth::U8, 1);
    let (size, margins) =
        (Size::new(1, 1_100_003), Margins { bottom: 1_100_000, ..Margins::default() });
    let expected = Picture::from(&image).window([0, 0], size, Border::Wrap);
    check(random, (&image, &expected, Within::Exactly), "a column", |stream, from, to| {
        stream.pad_into(from, margins, Border::Wrap, to)
    });
}

/// Each half turn starts with the rows that the launch before it writes last, while that still runs.
#[test]
#[ignore = "needs a GPU"]
fn large_launches_that_overlap_keep_their_order() {
    let (stream, size) = (gpu_stream(), Size::new(4096, 2048));
    let bytes: Vec<_> = (0..size.area()).map(|at| (at % 199) as u8).collect();
    let mut image = stream.upload(&HostMat::new(size, bytes.clone()).unwrap()).unwrap();
    let mut other = stream.copy(&image).unwrap();
    let mut upright = stream.transpose(&image).unwrap();
    for _ in 0..50 {
        stream.eval_into(image.expr() + 1, &mut other).unwrap();
        stream.rotate_into(&other, Turn::Half, &mut image).unwrap();
        stream.rotate_into(&image, Turn::Clockwise, &mut upright).unwrap();
        stream.rotate_into(&upright, Turn::Clockwise, &mut image).unwrap();
    }
    let found = stream.download(&image).unwrap();
    assert!(found.as_slice().iter().zip(bytes).all(|(&found, byte)| found == byte + 50));
}
