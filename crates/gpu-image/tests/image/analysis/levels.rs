//! Histograms, tables, and what is made of them.

use fastrand::Rng;
use gpu_core::{Depth, Masked, Norm, Size};
use gpu_image::{Levels, LookUp, Normalisation};

use super::{old, side};
use crate::naive::Picture;
use crate::support::framed::Framed;
use crate::support::oracle::Image;
use crate::support::{Within, check, noise, on_both, range, written};

fn any_size(random: &mut Rng) -> Size {
    match random.usize(..10) {
        0 => Size::new(random.usize(7670..7700), random.usize(1..10)),
        _ => Size::new(side(random, &[16, 64, 512]), side(random, &[4, 60])),
    }
}

#[test]
fn histograms_of_every_depth() {
    let mut random = Rng::with_seed(1);
    for (&depth, channels) in Depth::ALL
        .iter()
        .chain(&[Depth::U8; 3])
        .flat_map(|it| [1, 1, 2, 3, 4].map(|count| (it, count)))
    {
        let size = any_size(&mut random);
        let image = if random.bool() {
            noise(&mut random, size, depth, channels)
        } else {
            Image::random(&mut random, size, depth, channels)
        };
        let (mask, is_masked) = (Image::random_mask(&mut random, size, 1), random.bool());
        let bins = *random.choice(&[1, 7, 256, 256, 3000, 9000, 65536]).unwrap();
        let ([low, high], margin) = (range(depth), *random.choice(&[0.0, 0.13, -0.5]).unwrap());
        let ends = [low + margin * (high - low), high + 1.0 - margin * (high - low)];
        let expected = Picture::from(&image).histogram(
            is_masked.then(|| Picture::from(&mask)).as_ref(),
            bins,
            ends,
        );
        let what = format!("{bins} bins over {ends:?} of {size} of {}", image.pixel);
        let found = written(
            &mut random,
            (&[&image, &mask], &old(expected.size, Depth::I32, 1)),
            &what,
            |stream, from, to| match is_masked {
                true => stream.histogram_into(Masked::new(from[0], from[1]), ends[0]..ends[1], to),
                false => stream.histogram_into(from[0], ends[0]..ends[1], to),
            },
        );
        Within::Exactly.assert(&found, &expected.values(), Depth::I32, &what);
    }
}

#[test]
fn equalising_each_channel() {
    let mut random = Rng::with_seed(2);
    for channels in [1, 1, 1, 2, 3, 4].repeat(2) {
        let (size, [low, span]) = (
            Size::new(side(&mut random, &[64]), side(&mut random, &[9])),
            [(); 2].map(|()| random.u8(..128)),
        );
        let image = old(size, Depth::U8, channels)
            .with(|_| f64::from(low + random.u8(..=span).min(random.u8(..=span))));
        check(
            &mut random,
            (&image, &Picture::from(&image).equalised(), Within::Exactly),
            "equalising",
            |stream, from, to| stream.equalise_into(from, to),
        );
    }
}

#[test]
fn otsu_s_threshold_is_the_lowest_of_the_best() {
    let mut random = Rng::with_seed(3);
    for trial in 0..60 {
        let (depth, step) = if trial % 10 == 0 { (Depth::U16, 257) } else { (Depth::U8, 1) };
        let (size, levels) = (
            Size::new(random.usize(1..12), random.usize(1..4)),
            *random.choice(&[1, 4, 7, 256]).unwrap(),
        );
        let image = old(size, depth, 1).with(|_| f64::from(step * random.u32(..levels)));
        // The variance between the classes, as a fraction.
        let merit = |level: f64| {
            let side =
                |is_dark| image.values.iter().filter(move |&&value| (value <= level) == is_dark);
            let [(n, a), (m, b)] = [true, false]
                .map(|is_dark| (side(is_dark).count() as i128, side(is_dark).sum::<f64>() as i128));
            ((a * m - b * n).pow(2), (n * m).max(1))
        };
        let is_better = |a: (i128, i128), b: (i128, i128)| a.0 * b.1 > b.0 * a.1;
        let candidates = (0..levels).map(|level| f64::from(step * level));
        let expected =
            candidates.fold(
                0.0,
                |best, level| if is_better(merit(level), merit(best)) { level } else { best },
            );
        let found = on_both("Otsu", |stream| {
            vec![
                stream
                    .otsu_threshold(Framed::anywhere(stream, &mut random, &image).view())
                    .unwrap()
                    .wait()
                    .unwrap(),
            ]
        });
        assert_eq!(found, [expected], "{:?}", image.values);
    }
}

#[test]
fn tables_of_every_depth_and_palettes() {
    let mut random = Rng::with_seed(4);
    let pixels = [
        (Depth::U8, 1, 1),
        (Depth::U8, 5, 1),
        (Depth::U8, 3, 3),
        (Depth::U8, 1, 2),
        (Depth::U8, 1, 3),
        (Depth::U8, 1, 4),
        (Depth::U16, 1, 1),
        (Depth::U16, 2, 2),
    ];
    for (&into, (depth, channels, in_entry)) in
        Depth::ALL.iter().flat_map(|into| pixels.map(|it| (into, it)))
    {
        let size = Size::new(side(&mut random, &[64, 512]), random.usize(1..4));
        let entries =
            *random.choice(&[Size::new(256, 1), Size::new(1, 21), Size::new(100, 300)]).unwrap();
        let (image, table) = (
            noise(&mut random, size, depth, channels),
            noise(&mut random, entries, into, in_entry),
        );
        let (values, count, elements) =
            (Picture::from(&image), channels.max(in_entry), table.values.clone());
        let expected = Picture::new(size, count, move |x, y, c| {
            elements[(values.at(x, y, c % channels) as usize).min(entries.area() - 1) * in_entry
                + c % in_entry]
        });
        let what = format!("{} in {entries} of {}", image.pixel, table.pixel);
        let found = written(
            &mut random,
            (&[&image, &table], &old(size, into, count)),
            &what,
            |stream, from, to| stream.look_up_into(from[0], from[1], to),
        );
        Within::Exactly.assert(&found, &expected.values(), into, &what);
    }
}

#[test]
fn normalising_under_a_mask() {
    let mut random = Rng::with_seed(5);
    for (depth, is_flat) in
        [Depth::U8, Depth::I16, Depth::F32].into_iter().flat_map(|it| [(it, false), (it, true)])
    {
        let size = Size::new(37, 5);
        let image = if is_flat {
            old(size, depth, 3).with(|_| 0.0)
        } else {
            noise(&mut random, size, depth, 3)
        };
        let (mask, before) = (Image::random_mask(&mut random, size, 1), old(size, Depth::F32, 3));
        let selected =
            Vec::from_iter((0..3).flat_map(|channel| image.selected(channel, Some(&mask))));
        let fold = |start, step: fn(f64, f64) -> f64| selected.iter().copied().fold(start, step);
        let (least, span) =
            (fold(f64::MAX, f64::min), fold(f64::MIN, f64::max) - fold(f64::MAX, f64::min));
        for (how, origin, unit, low) in [
            (Normalisation::Range(-1.0, 1.0), least, span / 2.0, -1.0),
            (Normalisation::Norm(Norm::L2, 2.0), 0.0, fold(0.0, f64::hypot) / 2.0, 0.0),
            (
                Normalisation::Norm(Norm::Infinity, 1.0),
                0.0,
                fold(0.0, |most, value| value.abs().max(most)),
                0.0,
            ),
        ] {
            let expected = before
                .with(|at| low + if is_flat { 0.0 } else { (image.values[at] - origin) / unit });
            let found = written(
                &mut random,
                (&[&image, &mask], &before),
                "normalising",
                |stream, from, to| stream.normalise_into(Masked::new(from[0], from[1]), how, to),
            );
            Within::Rounding.assert(
                &found,
                &expected.over(&before, &mask).values,
                Depth::F32,
                &format!("{how:?} of {depth}"),
            );
        }
    }
}
