//! Small cases whose right values are known. Each stands for a kind of fault that image libraries have had.

use gpu_core::{GpuMat, Input, Pixel, Point, Size, Stream};
use gpu_image::MatchMethod::*;
use gpu_image::{
    Axis, Components, Connectivity, Integrate, Levels, MatchOptions, MatchTemplate, Reduce,
    Reduction,
};

use crate::support::streams::{download, stream, upload};

#[track_caller]
fn assert_scores<'a, P: Pixel>(
    stream: &Stream,
    [image, template]: [&[P]; 2],
    method: impl Into<MatchOptions<'a>>,
    expected: &[f32],
) {
    let [image, template] = [image, template].map(|row| upload(stream, row.len(), row));
    let found = download(stream, &stream.match_template(&image, &template, method).unwrap());
    let is_near = |(found, right): (&f32, &f32)| (found - right).abs() < 1e-6;
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(is_near), "{found:?}");
}

#[test]
fn flat_windows_and_flat_templates_have_defined_scores() {
    let stream = stream();
    let (bytes, full) = ([3u8, 9, 4, 4, 4, 8], upload(&stream, 3, &[255u8; 3]));
    for method in [CoefficientNormed.into(), CoefficientNormed.masked(full.view())] {
        for (template, expected) in
            [([6, 6, 6], [1.0; 4]), ([1, 7, 2], [1.0, -0.628619, 0.0, -0.359211])]
        {
            assert_scores(&stream, [&bytes, &template], method, &expected);
            let tenth = |byte| f32::from(byte) / 10.0;
            assert_scores(&stream, [&bytes.map(tenth), &template.map(tenth)], method, &expected);
        }
    }
    for (method, expected) in [(SquaredDifferenceNormed, 1.0), (CorrelationNormed, 0.0)] {
        assert_scores(&stream, [&[0u8; 2], &[5, 6]], method, &[expected]);
        assert_scores(&stream, [&[0f32; 2], &[5.0, 6.0]], method, &[expected]);
    }
    assert_scores(
        &stream,
        [&[1f32, 2.0, 9.0, 8.0], &[9.0, 8.0]],
        SquaredDifferenceNormed,
        &[1.0, 0.450377, 0.0],
    );
}

#[test]
fn floats_lose_nothing_to_an_offset_or_to_what_a_mask_leaves_out() {
    let stream = stream();
    for offset in [1e4, 1e7] {
        let lifted =
            |values: &[u8]| Vec::from_iter(values.iter().map(|&value| f32::from(value) + offset));
        assert_scores(
            &stream,
            [&lifted(&[0, 1, 3, 2, 0, 4]), &lifted(&[1, 3, 2])],
            CoefficientNormed,
            &[0.327327, 1.0, -0.327327, -0.5],
        );
    }
    let ends = upload(&stream, 4, &[0u8, 1, 0, 1]);
    assert_scores(
        &stream,
        [&[1e30, 1.0, f32::NAN, 5.0], &[f32::NAN, 2.0, 0.0, 3.0]],
        CoefficientNormed.masked(ends.view()),
        &[1.0],
    );
    let (lost, one) = (upload(&stream, 1, &[f32::NAN]), upload(&stream, 1, &[1f32]));
    assert_eq!(stream.best_match(&lost, &one, Correlation).unwrap().wait().unwrap(), None);
}

#[test]
fn counts_are_exact_and_the_end_of_a_range_is_outside() {
    let stream = stream();
    let flat = stream.filled::<u8>(Size::new(4099, 4099), 3).unwrap();
    assert_eq!(
        download(&stream, &stream.histogram(&flat, 4, 0.0..4.0).unwrap()),
        [0, 0, 0, 16_801_801]
    );
    let row = upload(&stream, 6, &[0u8, 49, 50, 199, 200, 200]);
    assert_eq!(download(&stream, &stream.histogram(&row, 4, 0.0..200.0).unwrap()), [2, 1, 0, 1]);
}

#[test]
fn levels_of_few_values() {
    let stream = stream();
    let equalised =
        |row: &[u8]| download(&stream, &stream.equalise(&upload(&stream, row.len(), row)).unwrap());
    assert_eq!(equalised(&[40, 40, 40, 40, 41, 90, 90, 200]), [0, 0, 0, 0, 64, 191, 191, 255]);
    assert_eq!(equalised(&[77; 3]), [77; 3]);
    assert_eq!(
        stream
            .otsu_threshold(&upload(&stream, 5, &[30u8, 30, 180, 180, 180]))
            .unwrap()
            .wait()
            .unwrap(),
        30.0
    );
}

#[test]
fn an_integral_never_overflows() {
    let stream = stream();
    let image = stream.filled::<u8>(Size::new(3000, 3000), 250).unwrap();
    assert!(stream.integral::<i32>(&image).unwrap_err().to_string().contains("ask for f64"));
    let sums = stream.integral::<f64>(&image).unwrap();
    assert_eq!(
        stream.download(sums.row(3000).unwrap()).unwrap()[Point::new(3000, 0)],
        2_250_000_000.0
    );
}

#[test]
fn lines_do_not_wrap_around_and_skip_nan() {
    fn reduced<Q: Pixel>(
        stream: &Stream,
        from: impl Input,
        axis: Axis,
        reduction: Reduction,
    ) -> Vec<Q> {
        let result: GpuMat<Q> = stream.reduce(from, axis, reduction).unwrap();
        download(stream, &result)
    }
    let (stream, [low, nan]) = (stream(), [f32::NEG_INFINITY, f32::NAN]);
    let bytes = upload(&stream, 3, &[250u8, 251, 9, 1, 2, 4]);
    assert_eq!(reduced::<i32>(&stream, &bytes, Axis::X, Reduction::Sum), [510, 7]);
    assert_eq!(reduced::<u8>(&stream, &bytes, Axis::Y, Reduction::Mean), [126, 126, 6]);
    let floats = upload(
        &stream,
        3,
        &[low, low, low, 2.0, nan, 7.0, nan, 1.0, 4.0, nan, low, low, nan, nan, nan],
    );
    assert_eq!(reduced::<i32>(&stream, &floats, Axis::X, Reduction::ArgMax), [0, 2, 2, 1, 0]);
}

#[test]
fn components_are_numbered_by_their_first_pixels() {
    let stream = stream();
    let mask = upload(&stream, 5, &[0u8, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 1, 0, 1]);
    let (labels, count) = stream.connected_components(&mask, Connectivity::Eight).unwrap();
    assert_eq!(
        (count.wait().unwrap(), download(&stream, &labels)),
        (5, vec![0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 0, 0, 3, 0, 4])
    );
    assert_eq!(download(&stream, &stream.eval::<i32>(labels.expr() + count.expr()).unwrap())[4], 6);
}
