//! Weighted sums.

use fastrand::Rng;
use gpu_core::{
    Depth, Dyn, GpuMat, HostMat, MatView, MatViewMut, PixelType, Point, Result, Scale, Size, Stream,
};
use gpu_image::{
    AdaptiveThreshold, Aperture, Blur, Border, Correlate, Differentiate, FilterOptions, LocalMean,
    Morph, Morphology, StructuringElement,
};
use rstest::rstest;

use super::{DEPTHS, Trial, trials};
use crate::naive::Picture;
use crate::naive_filters::{Weights, even, product, sobel};
use crate::support::{Within, on_both, oracle, range, values_of};

const SUM_DEPTHS: [Depth; 6] =
    [Depth::U8, Depth::U16, Depth::I16, Depth::I32, Depth::F32, Depth::F64];

impl Trial {
    /// Checks the sums with `weights`, with any anchor, scale, delta and depth. They may be off by their
    /// rounding, and by a millionth of the largest that there could be.
    #[track_caller]
    fn check_sums(
        &mut self,
        weights: &Weights,
        what: &str,
        operation: impl Fn(&Stream, MatView<'_>, FilterOptions, MatViewMut<'_>) -> Result<()>,
    ) {
        let anchor = [weights[0].len(), weights.len()].map(|side| self.random.usize(..side));
        let anchor = self.pick(&[None, Some(anchor)]);
        let ([scale, delta], depth) =
            (self.pick(&[[1.0, 0.0], [0.375, 7.0]]), self.pick(&SUM_DEPTHS));
        let gain: f64 = weights.iter().flatten().map(|weight| weight.abs()).sum();
        let largest = gain * range(self.image.depth())[1] + delta;
        let depth = if depth == Depth::I32 && largest > 2e9 { Depth::F64 } else { depth };
        let within = Within::Distance(1e-6 * largest + if depth.is_float() { 0.0 } else { 0.5 });
        let expected = self
            .picture()
            .weighted(weights, anchor, self.border)
            .each(move |sum| sum * scale + delta);
        let what = format!("{what} of {}x{} at {anchor:?}", weights[0].len(), weights.len());
        self.check((&expected, depth, within), &what, |stream, from, border, to| {
            let options = FilterOptions::from(border).scale(scale).delta(delta);
            operation(
                stream,
                from,
                anchor.map_or(options, |[x, y]| options.anchor(Point::new(x, y))),
                to,
            )
        });
    }

    fn line(&mut self, length: usize) -> Vec<f64> {
        (0..length).map(|_| f64::from(self.random.i8(-8..12)) / 8.0).collect()
    }

    fn check_separable(&mut self, sides: [usize; 2]) {
        let lines = sides.map(|side| self.line(side));
        let [across, down] = [0, 1].map(|axis| narrowed(&lines[axis]));
        self.check_sums(
            &product(&lines[0], &lines[1]),
            "separable",
            |stream, from, options, to| {
                stream.filter_separable_into(from, [&across, &down], options, to)
            },
        );
    }

    fn check_box(&mut self, sides @ [width, height]: [usize; 2]) {
        self.check_sums(
            &even(sides, 1.0 / (width * height) as f64),
            "a box",
            |stream, from, options, to| {
                stream.box_blur_into(from, Size::new(width, height), options, to)
            },
        );
    }

    fn check_any_weights(&mut self, [width, height]: [usize; 2]) {
        let weights: Weights = (0..height).map(|_| self.line(width)).collect();
        let rows: Vec<_> = weights.iter().map(|row| narrowed(row)).collect();
        self.check_sums(&weights, "any weights", |stream, from, options, to| {
            stream.filter_into(from, &rows, options, to)
        });
    }
}

fn narrowed(line: &[f64]) -> Vec<f32> {
    line.iter().map(|&weight| weight as f32).collect()
}

#[test]
fn gaussians() {
    for mut trial in trials(1, 4) {
        let sides = [(); 2].map(|()| trial.pick(&[1, 3, 5, 7, 9, 15, 19]));
        let sides = trial.pick(&[sides, [3; 2], [5; 2], [sides[0]; 2]]);
        let sigmas = [(); 2].map(|()| trial.pick(&[0.0, 0.1, 0.8, 1.0, 3.3]));
        let expected = trial.picture().gaussian(sides, sigmas, trial.border, trial.is_bytes());
        let within = if trial.is_bytes() { Within::Exactly } else { Within::Rounding };
        let what = format!("a Gaussian of {sides:?} and {sigmas:?}");
        trial.check((&expected, trial.image.depth(), within), &what, |stream, from, border, to| {
            stream.gaussian_blur_into(from, Size::new(sides[0], sides[1]), sigmas, border, to)
        });
    }
}

#[test]
fn weights_of_the_callers_own() {
    for mut trial in trials(2, 3) {
        let sides =
            trial.pick(&[[1, 1], [2, 5], [3, 3], [16, 2], [1, 17], [18, 1], [4, 33], [7, 6]]);
        trial.check_separable(sides);
        trial.check_any_weights(sides);
    }
}

#[test]
fn boxes() {
    for mut trial in trials(3, 3) {
        let (long, short) =
            (trial.pick(&[1, 3, 14, 15, 16, 17, 34, 47, 48, 49, 70]), trial.random.usize(1..4));
        let sides = trial.pick(&[[long, short], [short, long], [15, 16]]);
        trial.check_box(sides);
    }
}

#[test]
fn odd_boxes_of_bytes_are_exact() {
    for mut trial in trials(4, 1).filter(Trial::is_bytes) {
        let side = trial.pick(&[3, 5, 15, 21]);
        let sums = trial.picture().weighted(&even([side; 2], 1.0), None, trial.border);
        let means = sums.each(move |sum| (sum / (side * side) as f64).round());
        trial.check((&means, Depth::U8, Within::Exactly), "a box", |stream, from, border, to| {
            stream.box_blur_into(from, Size::new(side, side), border, to)
        });
    }
}

/// These go in two passes, or in halves.
#[rstest]
fn windows_that_no_tile_holds(
    #[values([700, 2], [3, 1100], [61, 70], [1, 8191])] sides: [usize; 2],
) {
    for (index, depth) in DEPTHS.into_iter().enumerate() {
        let size = if sides[1] > 2000 { Size::new(2, 30) } else { Size::new(9, 11) };
        let mut trial =
            Trial::new(Rng::with_seed((sides[0] + index) as u64), size, depth, 4 - index);
        if index == 0 {
            trial.border = Border::constant(200);
        }
        trial.check_separable(sides);
        trial.check_box(sides);
        trial.check_any_weights(sides);
    }
}

#[test]
fn derivatives() {
    for mut trial in trials(5, 2) {
        let side = trial.pick(&[1, 3, 3, 5, 7, 11]);
        let orders = trial.pick(&[[1, 0], [0, 1], [1, 1], [2, 0], [1, 2]]);
        let weights = product(&sobel(side, orders[0]), &sobel(side, orders[1]));
        trial.check_sums(&weights, "Sobel", |stream, from, options, to| {
            stream.derivative_into(from, orders, Aperture::Sobel(side), options, to)
        });
        trial.check_sums(
            &product(&[3.0, 10.0, 3.0], &[-1.0, 0.0, 1.0]),
            "Scharr",
            |stream, from, options, to| {
                stream.derivative_into(from, [0, 1], Aperture::Scharr, options, to)
            },
        );
        let (level, curve) =
            (if side == 1 { vec![0.0, 1.0, 0.0] } else { sobel(side, 0) }, sobel(side, 2));
        let rows = product(&level, &curve).into_iter().zip(product(&curve, &level));
        let both = rows.map(|(a, b)| a.iter().zip(b).map(|(a, b)| a + b).collect()).collect();
        trial.check_sums(&both, "a Laplacian", |stream, from, options, to| {
            stream.laplacian_into(from, side, options, to)
        });
    }
}

#[test]
fn derivatives_of_bytes_are_exact() {
    for mut trial in trials(6, 2).filter(Trial::is_bytes) {
        let (side, orders) =
            (trial.pick(&[3, 3, 5]), trial.pick(&[[1, 0], [0, 1], [1, 1], [2, 2]]));
        let weights = product(&sobel(side, orders[0]), &sobel(side, orders[1]));
        let expected = trial.picture().weighted(&weights, None, trial.border);
        trial.check(
            (&expected, Depth::I16, Within::Distance(0.0)),
            "Sobel",
            |stream, from, border, to| {
                stream.derivative_into(from, orders, Aperture::Sobel(side), border, to)
            },
        );
    }
}

#[test]
fn both_gradients_and_their_length() {
    for mut trial in trials(7, 2) {
        let side = trial.pick(&[3, 5, 7]);
        let (aperture, level, slope) = match trial.random.bool() {
            true => (Aperture::Sobel(side), sobel(side, 0), sobel(side, 1)),
            false => (Aperture::Scharr, vec![3.0, 10.0, 3.0], vec![-1.0, 0.0, 1.0]),
        };
        let both = [product(&slope, &level), product(&level, &slope)];
        for (index, weights) in both.iter().enumerate() {
            trial.check_sums(weights, "a gradient", |stream, from, options, to| {
                let other = &mut stream.zeros((to.size(), to.pixel_type()))?;
                match index {
                    0 => stream.gradients_into(from, aperture, options, (to, other)),
                    _ => stream.gradients_into(from, aperture, options, (other, to)),
                }
            });
        }
        let [across, down] =
            both.map(|weights| trial.picture().weighted(&weights, None, trial.border));
        let within = Within::Distance(2e-3 * range(trial.image.depth())[1]);
        trial.check(
            (&across.with(&down, f64::hypot), Depth::F32, within),
            "a length",
            |stream, from, border, to| stream.gradient_magnitude_into(from, aperture, border, to),
        );
    }
}

#[test]
fn adaptive_thresholds() {
    for mut trial in trials(8, 1) {
        let (side, depth) = (trial.pick(&[3, 5]), trial.image.depth());
        let (picture, offset) =
            (trial.picture(), trial.pick(&[-0.01, 0.0, 0.01]) * range(depth)[1]);
        let (mean, means) = match trial.random.bool() {
            true => (
                LocalMean::Box(side),
                picture
                    .weighted(&even([side; 2], 1.0), None, trial.border)
                    .each(move |sum| sum / (side * side) as f64),
            ),
            false => (
                LocalMean::Gaussian(side),
                picture.gaussian([side; 2], [0.0; 2], trial.border, false),
            ),
        };
        // A float's own rounding would decide where a window is flat.
        let offset = if depth.is_float() { offset + 0.001 } else { offset };
        let expected = picture.with(&means, move |value, mean| {
            if value > oracle::round(depth, mean) - offset { 200.0 } else { 3.0 }
        });
        trial.check(
            (&expected, depth, Within::Exactly),
            &format!("{mean:?}"),
            |stream, from, border, to| {
                stream.adaptive_threshold_into(from, mean, offset, [3.0, 200.0], border, to)
            },
        );
    }
}

/// Only such an image has the largest tiles, and tiles that meet no edge.
#[rstest]
fn a_large_image_with_aligned_rows(
    #[values((Depth::U8, 3), (Depth::F32, 1))] (depth, channels): (Depth, usize),
) {
    let (size, border, random) =
        (Size::new(6144 / channels, 1030), Border::Reflect, &mut Rng::with_seed(9));
    let mut bytes = vec![0; size.area() * channels];
    random.fill(&mut bytes);
    let picture = Picture::of(size, channels, bytes.clone());
    let host =
        HostMat::from_bytes((size, PixelType::new(Depth::U8, channels).unwrap()), bytes).unwrap();
    let expected = [
        picture.gaussian([5; 2], [1.0; 2], border, depth == Depth::U8),
        picture.gaussian([15; 2], [3.0; 2], border, depth == Depth::U8),
        picture.weighted(&even([61; 2], 1.0 / 3721.0), None, border),
        picture.ranked(&even([3; 2], 1.0), None, border, 0.5),
        picture.ranked(&even([15, 3], 1.0), None, border, 0.0),
    ];
    // A row and a column through all tiles.
    let (row, column) = (random.usize(..size.height), random.usize(..size.width));
    let found = on_both("a large image", |stream| {
        let image = stream.convert_dyn(&stream.upload(&host).unwrap(), depth, Scale::NONE).unwrap();
        let element = StructuringElement::rectangle(Size::new(15, 3)).unwrap().border(border);
        let results = [
            stream.gaussian_blur::<Dyn>(&image, Size::new(5, 5), [1.0; 2], border),
            stream.gaussian_blur(&image, Size::new(15, 15), [3.0; 2], border),
            stream.box_blur(&image, Size::new(61, 61), border),
            stream.median_blur(&image, 3, border),
            stream.morph(&image, Morph::Erode, &element),
        ];
        let lines = |result: GpuMat| {
            [result.row(row), result.col(column)]
                .map(|line| values_of(stream, line.unwrap()))
                .concat()
        };
        results.into_iter().flat_map(|result| lines(result.unwrap())).collect()
    });
    let lines = |picture: &Picture| {
        let across = picture.window([0, row as isize], Size::new(size.width, 1), border);
        [
            across.values(),
            picture.window([column as isize, 0], Size::new(1, size.height), border).values(),
        ]
        .concat()
    };
    let within = Within::Distance(if depth == Depth::U8 { 0.5 } else { 1e-3 });
    within.assert(
        &found,
        &expected.iter().flat_map(lines).collect::<Vec<_>>(),
        depth,
        "a large image",
    );
}
