//! Warps and remaps.

use fastrand::Rng;
use gpu_core::{Depth, MatView, MatViewMut, Result, Size, Stream};
use gpu_image::Interpolation::{self, Cubic, Linear, Nearest};
use gpu_image::{Border, Mapping, Perspective, Warp};
use rstest::rstest;

use crate::naive::Picture;
use crate::support::oracle::Image;
use crate::support::{DEPTHS, Within, any_size, borders, noise, written};

/// The first of `inputs` is the image.
fn check_warp(
    random: &mut Rng,
    (inputs, size): (&[&Image], Size),
    (kind, border): (Interpolation, Border),
    place: impl Fn(usize, usize) -> [f64; 2] + 'static,
    operation: impl Fn(&Stream, &[MatView<'_>], MatViewMut<'_>) -> Result<()>,
) {
    let image = inputs[0];
    let old = noise(random, size, image.depth(), image.channels());
    let what = format!("{kind:?} with {border:?} of {} of {} to {size}", image.size, image.pixel);
    let expected = Picture::from(image).warped(&(&old).into(), place, kind, border).values();
    let within = if kind == Nearest { Within::Exactly } else { Within::Rounding };
    within.assert(
        &written(random, (inputs, &old), &what, operation),
        &expected,
        image.depth(),
        &what,
    );
}

fn check_matrix(
    random: &mut Rng,
    image: &Image,
    size: Size,
    how @ (kind, border): (Interpolation, Border),
    rows: [[f64; 3]; 3],
) {
    let place = move |x: usize, y: usize| {
        let [x, y, w] = rows.map(|[a, b, c]| a * x as f64 + b * y as f64 + c);
        [x / w, y / w]
    };
    check_warp(random, (&[image], size), how, place, |stream, from, to| {
        stream.warp_into(from[0], Mapping::Backwards(Perspective(rows)), kind, border, to)
    });
}

/// Each pixel that `kind` takes, with each border.
fn each_case(
    random: &mut Rng,
    kind: Interpolation,
    mut test: impl FnMut(&mut Rng, &Image, Border),
) {
    for &depth in if kind == Nearest { Depth::ALL } else { &DEPTHS } {
        for channels in 1..=5 {
            let size = any_size(random);
            let image = noise(random, size, depth, channels);
            for border in borders(random, &image).into_iter().chain([Border::Transparent]) {
                test(random, &image, border);
            }
        }
    }
}

#[rstest]
fn by_a_matrix(
    #[values(Nearest, Linear, Cubic)] kind: Interpolation,
    #[values(0.0, 0.004)] tilt: f64,
) {
    each_case(&mut Rng::with_seed(1), kind, |random, image, border| {
        let [a, b, c, d, e, f, g, h] = [(); 8].map(|()| 2.0 * random.f64() - 1.0);
        let rows = [
            [1.0 + 0.6 * a, 0.5 * b, 9.0 * c],
            [0.2 * d, 1.0 + 0.6 * e, 5.0 * f],
            [tilt * g, tilt * h, 1.0],
        ];
        let size = any_size(random);
        check_matrix(random, image, size, (kind, border), rows);
    });
}

/// A GPU takes these in tiles, whose boxes of the source follow the angle and the scale.
#[test]
fn a_turn_by_any_angle_at_any_scale() {
    let random = &mut Rng::with_seed(4);
    for (index, degrees) in (0..360).step_by(15).enumerate() {
        let (depth, channels) =
            [(Depth::U8, 3), (Depth::U16, 1), (Depth::I16, 4), (Depth::U8, 1)][index % 4];
        let image = noise(random, Size::new(256 + index % 3, 200), depth, channels);
        let scale = [1.0, 0.3, 1.99, 2.0, 2.9][index % 5];
        let (sine, cosine) = f64::from(degrees).to_radians().sin_cos();
        let rows = [
            [scale * cosine, -scale * sine, 130.5],
            [scale * sine, scale * cosine, 90.0],
            [0.0, 0.0, 1.0],
        ];
        // A large result has taller tiles.
        let size = if index == 11 { Size::new(1100, 1001) } else { Size::new(70 + index, 37) };
        let borders = borders(random, &image);
        let border = *random.choice(&borders).unwrap();
        check_matrix(random, &image, size, (Linear, border), rows);
    }
}

#[rstest]
fn by_one_map_or_two(#[values(Nearest, Linear, Cubic)] kind: Interpolation) {
    each_case(&mut Rng::with_seed(2), kind, |random, image, border| {
        let (size, reach) = (any_size(random), *random.choice(&[1.0, 1.0, 1.3, 9.0]).unwrap());
        let mut both = noise(random, size, Depth::F32, 2);
        for (index, value) in both.values.iter_mut().enumerate() {
            let length = [image.size.width, image.size.height][index % 2] as f64;
            let place = (length - 1.0) / 2.0 + (*value - 0.5) * length * reach;
            // Halves are ties for the nearest.
            *value =
                f64::from(if index % 5 == 0 { (2.0 * place).round() / 2.0 } else { place } as f32);
        }
        let apart = [0, 1].map(|axis| Image {
            values: both.values[axis..].iter().step_by(2).copied().collect(),
            ..noise(random, size, Depth::F32, 1)
        });
        let map = Picture::from(&both);
        let place = move |x, y| [map.at(x, y, 0), map.at(x, y, 1)];
        let inputs: &[_] =
            if random.bool() { &[image, &both] } else { &[image, &apart[0], &apart[1]] };
        check_warp(random, (inputs, size), (kind, border), place, |stream, from, to| match *from {
            [from, x, y] => stream.remap_into(from, (x, y), kind, border, to),
            _ => stream.remap_into(from[0], from[1], kind, border, to),
        });
    });
}

#[rstest]
fn places_stay_fine_in_a_wide_image_and_far_outside(
    #[values(Nearest, Linear, Cubic)] kind: Interpolation,
) {
    let (random, size) = (&mut Rng::with_seed(3), Size::new(40_000, 2));
    let image = noise(random, size, Depth::F32, 1);
    for (step, start, tilt) in
        [(0.999_370_1, 0.123, 0.0), (1.000_1, 0.0, 1e-7), (1.37, 9e6, 0.0), (0.5, 0.0, 0.0)]
    {
        check_matrix(
            random,
            &image,
            size,
            (kind, Border::Wrap),
            [[step, 0.0, start], [0.0, 1.0, 0.5], [tilt, 0.0, 1.0]],
        );
    }
}
