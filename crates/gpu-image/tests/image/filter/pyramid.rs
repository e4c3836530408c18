//! Pyramids.

use gpu_core::Size;
use gpu_image::{Border, Pyramid};

use super::{Trial, trials};
use crate::naive::Picture;
use crate::support::Within;

const WEIGHTS: [f64; 5] = [1.0, 4.0, 6.0, 4.0, 1.0];

/// The weighted sum of what `value` gives around a place.
fn around(x: isize, y: isize, value: impl Fn(isize, isize) -> f64) -> f64 {
    let tap = |at: usize| {
        WEIGHTS[at % 5] * WEIGHTS[at / 5] * value(x + at as isize % 5 - 2, y + at as isize / 5 - 2)
    };
    (0..25).map(tap).sum()
}

fn rounded(trial: &Trial, picture: Picture) -> (Picture, Within) {
    match trial.is_bytes() {
        true => (picture.each(|mean| (mean + 0.5).floor()), Within::Exactly),
        false => (picture, Within::Rounding),
    }
}

#[test]
fn halving() {
    for mut trial in trials(21, 4) {
        let (Size { width, height }, border) = (trial.image.size, trial.border);
        let [width, height] =
            [width, height].map(|side| (side / 2 + trial.random.usize(..2)).max(1));
        let means = trial.picture().then(Size::new(width, height), move |own, x, y, c| {
            around(2 * x as isize, 2 * y as isize, |x, y| own.bordered(x, y, c, border).unwrap())
                / 256.0
        });
        let (expected, within) = rounded(&trial, means);
        trial.check(
            (&expected, trial.image.depth(), within),
            "halving",
            |stream, from, border, to| stream.pyramid_down_into(from, border, to),
        );
    }
}

#[test]
fn doubling() {
    for mut trial in trials(22, 3) {
        let (Size { width, height }, border) = (trial.image.size, trial.border);
        let sides = [width, height].map(|side| 2 * side + trial.random.usize(..3) - 1);
        // The pixels with zeros between them. OpenCV's own border mirrors that image, and not the source.
        let means = trial.picture().then(Size::new(sides[0], sides[1]), move |own, x, y, c| {
            let (x, y) = (x.min(2 * width - 1), if y == 2 * height { y - 2 } else { y });
            let source = |place: isize, side: usize| match border {
                Border::Reflect101 => (place / 2).min(side as isize - 1),
                _ => place / 2,
            };
            around(x as isize, y as isize, |x, y| match (x | y) & 1 {
                0 => own.bordered(source(x, width), source(y, height), c, border).unwrap() / 64.0,
                _ => 0.0,
            })
        });
        let (expected, within) = rounded(&trial, means);
        trial.check(
            (&expected, trial.image.depth(), within),
            "doubling",
            |stream, from, border, to| stream.pyramid_up_into(from, border, to),
        );
    }
}
