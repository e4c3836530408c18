//! Morphology and medians.

use fastrand::Rng;
use gpu_core::{Depth, Point, Size};
use gpu_image::Morph::{self, *};
use gpu_image::{Blur, Border, Morphology, StructuringElement};
use rstest::rstest;

use super::{DEPTHS, Trial, trials};
use crate::naive::Picture;
use crate::naive_filters::{Weights, even};
use crate::support::{Within, oracle};

impl Trial {
    /// Checks `operation` with `shape`, with any anchor, and with the trial's border or with none.
    #[track_caller]
    fn check_morph(&mut self, operation: Morph, shape: &Weights, iterations: usize) {
        let anchor = [shape[0].len(), shape.len()].map(|side| self.random.usize(..side));
        let (anchor, border) =
            (self.pick(&[None, Some(anchor)]), self.pick(&[None, Some(self.border)]));
        let rows: Vec<Vec<_>> =
            shape.iter().map(|row| row.iter().map(|&cell| cell as i8).collect()).collect();
        let mut element = StructuringElement::new(&rows).unwrap().iterations(iterations);
        element =
            anchor.into_iter().fold(element, |element, [x, y]| element.anchor(Point::new(x, y)));
        element = border.into_iter().fold(element, StructuringElement::border);

        // OpenCV makes one larger rectangle of a repeated one.
        let (mut shape, mut steps, mut at) =
            (shape.clone(), iterations, anchor.unwrap_or([shape[0].len() / 2, shape.len() / 2]));
        if shape.iter().flatten().all(|&cell| cell != 0.0) {
            shape =
                even([shape[0].len(), shape.len()].map(|side| (side - 1) * iterations + 1), 1.0);
            (steps, at) = (1, at.map(|place| place * iterations));
        }
        let depth = self.image.depth();
        let extreme = |picture: Picture, part: f64| {
            let left_out = oracle::round(depth, f64::INFINITY.copysign(0.5 - part));
            let border = border.unwrap_or(Border::constant(left_out));
            (0..steps)
                .fold(picture, |picture, _| picture.ranked(&shape, Some(at), border, part).kept())
        };
        let (erode, dilate) = (|picture| extreme(picture, 0.0), |picture| extreme(picture, 1.0));
        let minus = |a: Picture, b: Picture| a.with(&b, move |a, b| oracle::round(depth, a - b));
        let image = || self.picture();
        let expected = match operation {
            Erode => erode(image()),
            Dilate => dilate(image()),
            Open => dilate(erode(image())),
            Close => erode(dilate(image())),
            Gradient => minus(dilate(image()), erode(image())),
            TopHat => minus(image(), dilate(erode(image()))),
            _ => minus(erode(dilate(image())), image()),
        };
        self.check(
            (&expected, depth, Within::Exactly),
            &format!("{operation:?} by {element:?}"),
            |stream, from, _, to| stream.morph_into(from, operation, &element, to),
        );
    }

    fn any_shape(&mut self, [width, height]: [usize; 2]) -> Weights {
        let mut shape: Weights = (0..height)
            .map(|_| (0..width).map(|_| f64::from(self.random.bool())).collect())
            .collect();
        shape[0][width - 1] = 1.0;
        shape
    }
}

#[test]
fn rectangles() {
    for mut trial in trials(11, 5) {
        let (long, short) =
            (trial.pick(&[1, 2, 5, 14, 15, 16, 17, 47, 48, 50, 67]), trial.random.usize(1..4));
        let sides = trial.pick(&[[long, short], [short, long], [15, 15], [3, 3], [3, 3]]);
        let operation = trial.pick(&[Erode, Dilate]);
        trial.check_morph(operation, &even(sides, 1.0), 1);
    }
}

#[test]
fn every_operation_with_any_shape_and_iterations() {
    for mut trial in trials(12, 4) {
        let sides = trial.pick(&[[3, 3], [2, 4], [5, 1], [2, 18]]);
        let shape =
            if trial.random.u8(..3) == 0 { even(sides, 1.0) } else { trial.any_shape(sides) };
        let operation = trial.pick(&[Erode, Dilate, Open, Close, Gradient, TopHat, BlackHat]);
        let iterations = trial.random.usize(..4);
        trial.check_morph(operation, &shape, iterations);
    }
}

#[rstest]
fn shapes_that_no_tile_holds(#[values([3000, 1], [1, 2100], [70, 90])] sides: [usize; 2]) {
    for (index, depth) in DEPTHS.into_iter().enumerate() {
        let size = Size::new((sides[0] / 4).clamp(2, 500), (sides[1] / 4).clamp(1, 500));
        let mut trial = Trial::new(Rng::with_seed(index as u64), size, depth, 1 + index % 3);
        let (shape, operation) = (trial.any_shape(sides), [Erode, Dilate][index % 2]);
        trial.check_morph(operation, &even(sides, 1.0), 1);
        trial.check_morph(operation, &shape, 1);
    }
}

#[test]
fn medians() {
    for mut trial in trials(13, 4) {
        let side = trial.pick(if trial.is_bytes() { &[1, 3, 3, 5, 5, 7, 13] } else { &[3, 5] });
        let expected = trial.picture().ranked(&even([side; 2], 1.0), None, trial.border, 0.5);
        trial.check(
            (&expected, trial.image.depth(), Within::Exactly),
            &format!("a median of {side}"),
            |stream, from, border, to| stream.median_blur_into(from, side, border, to),
        );
    }
}

#[test]
fn a_median_of_more_values_than_16_bits_count() {
    let mut trial = Trial::new(Rng::with_seed(14), Size::new(3, 2), Depth::U8, 1);
    (trial.image.values, trial.border) = (vec![9.0, 9.0, 200.0, 9.0, 40.0, 9.0], Border::Replicate);
    let expected = trial.picture().ranked(&even([401; 2], 1.0), None, trial.border, 0.5);
    trial.check((&expected, Depth::U8, Within::Exactly), "a median", |stream, from, border, to| {
        stream.median_blur_into(from, 401, border, to)
    });
}
