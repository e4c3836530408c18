//! Integral images.

use fastrand::Rng;
use gpu_core::Depth::{F32, F64, I16, I32, U8, U16};
use gpu_core::Size;
use gpu_image::Integrate;

use super::{old, side};
use crate::naive::Picture;
use crate::support::{Within, noise, oracle, written};

#[test]
fn sums_and_squares_of_every_kind_of_pixel() {
    let mut random = Rng::with_seed(1);
    for (depth, channels) in [U8, U8, U16, I16, F32, F64]
        .into_iter()
        .flat_map(|it| [1, 1, 2, 3, 4].map(|count| (it, count)))
    {
        for (power, into) in [(1, I32), (1, F32), (1, F64), (2, I32), (2, F64)] {
            let sides = [side(&mut random, &[128, 256, 512]), side(&mut random, &[8, 16])];
            let size = if random.usize(..12) == 0 {
                Size::new(5, random.usize(250..1400))
            } else {
                Size::new(sides[0], sides[1])
            };
            if into == I32 && (depth.is_float() || depth != U8 && power == 2) {
                continue;
            }
            let image = noise(&mut random, size, depth, channels);
            let (expected, what) = (
                Picture::from(&image).integral(power),
                format!("power {power} of {size} of {} to {into}", image.pixel),
            );
            let found = written(
                &mut random,
                (&[&image], &old(expected.size, into, channels)),
                &what,
                |stream, from, to| match power {
                    1 => stream.integral_into(from[0], to),
                    _ => stream.integral_of_squares_into(from[0], to),
                },
            );
            let within = match (depth.is_float(), into) {
                (false, _) => Within::Distance(0.0),
                (true, F32) => Within::Distance(1e-7 * size.area() as f64),
                (true, _) => Within::Distance(1e-9),
            };
            within.assert(
                &found,
                &Vec::from_iter(expected.values().into_iter().map(|sum| oracle::round(into, sum))),
                into,
                &what,
            );
        }
    }
}
