//! Small cases with literal pixels, each of a kind of fault that other libraries have had.

use gpu_core::Size;
use gpu_image::Border::{Reflect101, Replicate};
use gpu_image::{Blur, Correlate, FilterOptions, Morph, Morphology, StructuringElement};

use crate::cases::pixels;
use crate::support::streams::{download, stream, upload};

fn line(width: usize) -> StructuringElement {
    StructuringElement::rectangle(Size::new(width, 1)).unwrap()
}

#[test]
fn a_view_is_the_whole_image() {
    let stream = stream();
    let row = upload(&stream, 6, &[200u8, 0, 0, 30, 0, 200]);
    assert_eq!(
        pixels(stream.morph(row.slice(.., 1..5).unwrap(), Morph::Dilate, &line(3))),
        [0, 30, 30, 30]
    );
}

#[test]
fn a_window_may_be_larger_than_the_image() {
    let stream = stream();
    let image = upload(&stream, 3, &[0u8, 60, 255, 90, 10, 30]);
    assert_eq!(
        pixels(stream.gaussian_blur(&image, Size::new(9, 9), [2.0; 2], Reflect101)),
        [65, 64, 66, 64, 63, 65]
    );
    let endless = StructuringElement::rectangle(Size::new(3, 3)).unwrap().iterations(usize::MAX);
    assert_eq!(pixels(stream.morph(&image, Morph::Dilate, &endless)), [255; 6]);
}

#[test]
fn a_huge_value_or_a_nan_touches_only_its_own_boxes() {
    let stream = stream();
    for (side, spoiler) in
        [(7, 1e20), (21, 1e20), (101, 1e20), (21, f32::NAN), (101, f32::INFINITY)]
    {
        let mut values = [1f32; 200];
        values[0] = spoiler;
        let sums = FilterOptions::from(Replicate).scale(side as f64);
        for (width, size) in [(200, Size::new(side, 1)), (1, Size::new(1, side))] {
            let found = pixels(stream.box_blur(&upload(&stream, width, &values), size, sums));
            assert_eq!(found.iter().position(|&sum| sum == side as f32), Some(side / 2 + 1));
            assert!(found[side / 2 + 1..].iter().all(|&sum| sum == side as f32));
        }
    }
}

#[test]
fn a_nan_is_skipped_by_an_erosion_and_by_a_weight_of_zero() {
    let stream = stream();
    let row = upload(&stream, 4, &[3.0, f32::NAN, 5.0, 4.0]);
    assert_eq!(pixels(stream.morph(&row, Morph::Erode, &line(3))), [3.0, 3.0, 4.0, 4.0]);
    assert_eq!(pixels(stream.morph(&row, Morph::Dilate, &line(3))), [3.0, 5.0, 5.0, 5.0]);
    assert_eq!(pixels(stream.filter::<f32>(&row, &[[1.0, 0.0, 1.0]], Replicate))[1], 8.0);
}

#[test]
fn threads_do_not_share_weights() {
    let cases = [([1.0, 2.0, -3.0], [0, -240, 160, 80, 0]), ([5.0, 0.0, 1.0], [0, 80, 0, 400, 0])];
    std::thread::scope(|scope| {
        for (weights, expected) in cases {
            scope.spawn(move || {
                let stream = stream();
                let row = upload(&stream, 5, &[0u8, 0, 80, 0, 0]);
                let results = Vec::from_iter(
                    (0..200).map(|_| stream.filter::<i16>(&row, &[weights], Reflect101)),
                );
                results
                    .into_iter()
                    .for_each(|sums| assert_eq!(download(&stream, &sums.unwrap()), expected));
            });
        }
    });
}

#[test]
fn an_even_element_is_not_mirrored() {
    let stream = stream();
    let morph = |row: &[u8], operation, width| {
        pixels(stream.morph(&upload(&stream, row.len(), row), operation, &line(width)))
    };
    assert_eq!(morph(&[0, 0, 9, 0, 0, 0], Morph::Dilate, 4), [0, 9, 9, 9, 9, 0]);
    assert_eq!(morph(&[0, 9, 9, 0, 0], Morph::Open, 2), [0, 0, 9, 9, 0]);
}

#[test]
fn a_hit_or_miss_finds_the_starts_of_runs() {
    let stream = stream();
    let row = upload(&stream, 7, &[255u8, 255, 0, 255, 0, 255, 255]);
    let start = StructuringElement::new(&[[-1, 1, 1]]).unwrap();
    assert_eq!(pixels(stream.morph(&row, Morph::HitOrMiss, &start)), [255, 0, 0, 0, 0, 255, 0]);
}
