//! Connected components, their statistics, and the places of set pixels.

use fastrand::Rng;
use gpu_core::{Depth, Size};
use gpu_image::{Components, Connectivity};
use rstest::rstest;

use super::{old, side};
use crate::naive::Picture;
use crate::support::framed::Framed;
use crate::support::oracle::Image;
use crate::support::{Within, on_both, values_of, written};

fn mask_of(picture: &Picture) -> Image {
    Image { values: picture.values(), ..old(picture.size, Depth::U8, 1) }
}

/// Noise of any density in cells of any size, and the hardest patterns.
fn masks(seed: u64) -> impl Iterator<Item = Image> {
    let (mut random, large) = (Rng::with_seed(seed), Size::new(601, 135));
    let noises = (0..40).map(move |trial| {
        let size = if trial < 6 {
            large
        } else {
            Size::new(side(&mut random, &[32, 64, 256, 512]), side(&mut random, &[32, 64]))
        };
        let (density, cell) = (
            *random.choice(&[0.0, 0.1, 0.4, 0.5, 0.6, 0.9, 1.0]).unwrap(),
            *random.choice(&[1, 1, 3, 20]).unwrap(),
        );
        let depth = if trial % 5 == 4 { Depth::F32 } else { Depth::U8 };
        let cells = old(size, depth, 1)
            .with(|_| f64::from(random.f64() < density) * f64::from(1 << random.u8(..8)));
        cells.with(|at| cells.values[at / size.width / cell * size.width + at % size.width / cell])
    });
    noises.chain(
        [Picture::spiral(large), Picture::checkerboard(large)].map(|picture| mask_of(&picture)),
    )
}

#[rstest]
fn labels_are_in_raster_order(
    #[values(Connectivity::Four, Connectivity::Eight)] connectivity: Connectivity,
) {
    let mut random = Rng::with_seed(1);
    for mask in masks(connectivity as u64) {
        let (expected, count) = Picture::from(&mask).labelled(connectivity == Connectivity::Eight);
        let what = format!("{count} labels in {}", mask.size);
        let found = written(
            &mut random,
            (&[&mask], &old(mask.size, Depth::I32, 1)),
            &what,
            |stream, from, to| {
                stream
                    .connected_components_into(from[0], connectivity, to)?
                    .wait()
                    .map(|found| assert_eq!(found, count))
            },
        );
        Within::Exactly.assert(&found, &expected.values(), Depth::I32, &what);
    }
    assert_eq!(Picture::spiral(Size::new(40, 31)).labelled(false).1, 2, "the spiral is one line");
}

#[test]
fn statistics_of_components_and_of_any_labels() {
    let mut random = Rng::with_seed(2);
    for mask in masks(2) {
        let (labels, count) = Picture::from(&mask).labelled(false);
        let mut labels = Image { values: labels.values(), ..old(mask.size, Depth::I32, 1) };
        if random.usize(..4) == 0 {
            labels = labels.with(|_| random.i32(-2..600).into());
        }
        let count = random.usize(count.saturating_sub(2).max(1)..count + 300);
        let mut places = vec![Vec::new(); count];
        for (at, &label) in labels
            .values
            .iter()
            .enumerate()
            .filter(|(_, label)| (0.0..count as f64).contains(*label))
        {
            places[label as usize]
                .push([at % mask.size.width, at / mask.size.width].map(|it| it as f64));
        }
        let along = |places: &[[f64; 2]], axis: usize| {
            Vec::from_iter(places.iter().map(|place| place[axis]))
        };
        let boxes = places.iter().flat_map(|places| {
            let least =
                [0, 1].map(|axis| along(places, axis).into_iter().reduce(f64::min).unwrap_or(0.0));
            let end = [0, 1].map(|axis| along(places, axis).into_iter().fold(-1.0, f64::max) + 1.0);
            [least[0], least[1], end[0] - least[0], end[1] - least[1], places.len() as f64]
        });
        let centroids = places.iter().flat_map(|places| {
            [0, 1].map(|axis| along(places, axis).iter().sum::<f64>() / places.len() as f64)
        });
        let found = on_both("statistics", |stream| {
            let (boxes, centroids) = stream
                .component_stats(Framed::anywhere(stream, &mut random, &labels).view(), count)
                .unwrap();
            [
                values_of(stream, boxes.view().into_dyn()),
                values_of(stream, centroids.view().into_dyn()),
            ]
            .concat()
        });
        Within::Exactly.assert(
            &found,
            &Vec::from_iter(boxes.chain(centroids)),
            Depth::F64,
            &format!("{count} labels in {}", mask.size),
        );
    }
}

#[test]
fn places_come_in_raster_order_as_far_as_there_is_room() {
    let mut random = Rng::with_seed(3);
    for mask in masks(3) {
        let set = (0..mask.size.area()).filter(|&at| mask.values[at] != 0.0);
        let expected = Vec::from_iter(
            set.flat_map(|at| [at % mask.size.width, at / mask.size.width].map(|it| it as f64)),
        );
        let found = on_both("places", |stream| {
            values_of(
                stream,
                stream
                    .find_non_zero(Framed::anywhere(stream, &mut random, &mask).view())
                    .unwrap()
                    .view()
                    .into_dyn(),
            )
        });
        Within::Exactly.assert(&found, &expected, Depth::I32, "all places");

        let before = old(Size::new(1, random.usize(1..50)), Depth::I32, 2);
        let found = written(&mut random, (&[&mask], &before), "some places", |stream, from, to| {
            stream
                .find_non_zero_into(from[0], to)?
                .wait()
                .map(|count| assert_eq!(2 * count, expected.len()))
        });
        let first = before.with(|at| *expected.get(at).unwrap_or(&before.values[at]));
        Within::Exactly.assert(&found, &first.values, Depth::I32, "some places");
    }
}
