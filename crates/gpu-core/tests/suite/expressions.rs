//! Expressions in small cases with known results: precision, pending operands, limits and errors.

use gpu_core::{Depth, Device, HostMat, Norm, Point, Policy, Size, Threshold, f16};
use rstest::rstest;

use crate::support::{assert_refused, device, download, gpu_stream, stream, upload};

#[test]
fn values_are_rounded_once_at_the_sink() {
    let stream = stream();
    let (a, b) = (upload(&stream, 4, &[10u8, 200, 3, 5]), upload(&stream, 4, &[250u8, 100, 0, 0]));
    // Stored as u8 on the way, the difference would be 0 and the halves would be rounded.
    let halfway = stream.eval::<u8>((a.expr() - &b) / 2 + &b).unwrap();
    assert_eq!(download(&stream, &halfway), [130, 150, 2, 2]);
    let clipped = stream.eval::<i16>((a.expr() - &b).cast(Depth::U8) - 1).unwrap();
    assert_eq!(download(&stream, &clipped), [-1, 99, 2, 4]);
}

#[test]
fn an_i32_or_f64_anywhere_makes_the_precision_f64() {
    let stream = stream();
    let (large, one) = (upload(&stream, 1, &[16_777_216f32]), upload(&stream, 1, &[1i32]));
    let next = || large.expr() + 1 - &large;
    let as_f32 = |expr| download(&stream, &stream.eval::<f32>(expr).unwrap());
    assert_eq!(as_f32(next()), [0.0]);
    assert_eq!(as_f32(next() * &one), [1.0]);
    assert_eq!(as_f32(next().cast(Depth::F64)), [1.0]);
    assert_eq!(download(&stream, &stream.eval::<i32>(next()).unwrap()), [1]);
    // A reduction is no destination.
    assert_eq!(stream.sum(next()).unwrap().wait().unwrap(), 0.0);
}

#[test]
fn a_product_and_a_sum_are_two_roundings() {
    let stream = stream();
    let x = upload(&stream, 1, &[1.0 + f32::EPSILON]);
    let rest = x.expr() * (1.0 - f32::EPSILON) - 1;
    assert_eq!(download(&stream, &stream.eval::<f32>(rest).unwrap()), [0.0]);
}

#[rstest]
#[case(Threshold::Binary(9.0), [0.0, 0.0, 9.0, 0.0])]
#[case(Threshold::BinaryInverted(9.0), [9.0, 9.0, 0.0, 9.0])]
#[case(Threshold::Truncate, [1.0, 2.0, 2.0, f32::NAN])]
#[case(Threshold::ToZero, [0.0, 0.0, 3.0, 0.0])]
#[case(Threshold::ToZeroInverted, [1.0, 2.0, 0.0, f32::NAN])]
fn thresholds_are_opencvs(#[case] kind: Threshold, #[case] expected: [f32; 4]) {
    let stream = stream();
    let x = upload(&stream, 4, &[1.0, 2.0, 3.0, f32::NAN]);
    let found = download(&stream, &stream.eval::<f32>(x.expr().threshold(2, kind)).unwrap());
    assert_eq!(format!("{found:?}"), format!("{expected:?}"));
}

#[test]
fn a_scalar_may_come_first() {
    let stream = stream();
    let x = upload(&stream, 1, &[[2u8, 4]]);
    let mut expr = ([10, 20] - x.expr()) + (1.0 / x.expr()).abs() + (3 * -&x.expr());
    expr *= 4;
    assert_eq!(download(&stream, &stream.eval::<[i16; 2]>(expr).unwrap()), [[10, 17]]);
}

#[test]
fn every_kind_of_pending_result_is_an_operand() {
    let stream = stream();
    let pixels: Vec<_> = (0..200).map(|index| [[1u8, 10, 0], [5, 30, 0]][index % 2]).collect();
    let image = upload(&stream, 100, &pixels);
    let everywhere = |scalar| {
        let values =
            download(&stream, &stream.eval::<[f32; 3]>(image.expr().min(0) + scalar).unwrap());
        assert!(values.iter().all(|&pixel| pixel == values[0]));
        values[0]
    };
    let (range, ends) = (stream.min_max(&image).unwrap(), stream.min_max_loc(&image).unwrap());
    let (sums, spread) = (stream.sum(&image).unwrap(), stream.mean_std_dev(&image).unwrap());
    let count = stream.count_non_zero(&image).unwrap();
    let norms = [Norm::L1, Norm::L2, Norm::Infinity].map(|norm| stream.norm(&image, norm).unwrap());

    assert_eq!([range.min(), range.max()].map(everywhere), [[0.0; 3], [30.0; 3]]);
    assert_eq!([ends.min(), ends.max()].map(everywhere), [[1.0, 10.0, 0.0], [5.0, 30.0, 0.0]]);
    assert_eq!(everywhere(sums.expr()), [600.0, 4000.0, 0.0]);
    assert_eq!(
        [spread.mean(), spread.std_dev()].map(everywhere),
        [[3.0, 20.0, 0.0], [2.0, 10.0, 0.0]]
    );
    assert_eq!(everywhere(count.expr()), [400.0; 3]);
    let expected = [4600.0, 102_600f32.sqrt(), 30.0].map(|norm| [norm; 3]);
    assert_eq!(norms.each_ref().map(|norm| everywhere(norm.expr())), expected);

    // In a reduction too, and the results are still there for the host.
    let centred = stream.min_max_loc(image.expr() - spread.mean()).unwrap().wait().unwrap();
    assert_eq!(centred.map(|channel| channel.unwrap().max), [2.0, 10.0, 0.0]);
    assert_eq!(sums.wait().unwrap(), [600, 4000, 0]);
}

#[rstest]
fn no_result_is_nan_in_an_expression(#[values(0, 2)] width: usize) {
    let stream = stream();
    let nothing = stream.zeros::<u8>(Size::new(width, 1)).unwrap();
    let (range, sum) =
        (stream.min_max(nothing.masked(&nothing)).unwrap(), stream.sum(&nothing).unwrap());
    let spread = stream.mean_std_dev(nothing.masked(&nothing)).unwrap();
    let one = upload(&stream, 1, &[1u8]);
    let plus = |scalar| download(&stream, &stream.eval::<f32>(one.expr() + scalar).unwrap())[0];
    assert!(
        [range.min(), range.max(), spread.mean(), spread.std_dev()]
            .map(plus)
            .iter()
            .all(|value| value.is_nan())
    );
    assert_eq!(plus(sum.expr()), 1.0);
}

/// Each round's result is dropped at once, so the next reuses its memory while the other stream
/// may not have read it yet.
#[test]
fn a_pending_result_crosses_streams_and_may_be_dropped_early() {
    let device = device();
    let (measuring, scaling) = (device.stream().unwrap(), device.stream().unwrap());
    let zeros = scaling.zeros::<u8>(Size::new(1000, 300)).unwrap();
    let round = |value: u8| {
        let image = measuring.filled::<u8>(Size::new(2000, 500), value).unwrap();
        let range = measuring.min_max(&image).unwrap();
        scaling.min_max(zeros.expr() + range.max()).unwrap()
    };
    let found: Vec<_> = (0..40).map(round).collect();
    for (value, found) in found.into_iter().enumerate() {
        let found = found.wait().unwrap().unwrap();
        assert_eq!((found.min, found.max), (value as f64, value as f64));
    }
}

#[rstest]
fn an_expression_of_any_depth_is_split_at_full_precision(#[values(false, true)] leans_right: bool) {
    let stream = stream();
    let x = upload(&stream, 2, &[1i32, (1 << 18) + 1]);
    let mut sum = x.expr();
    for _ in 1..if leans_right { 2000 } else { 8000 } {
        sum = if leans_right { x.expr() + sum } else { sum + &x };
    }
    let count = if leans_right { 2000 } else { 8000 };
    assert_eq!(
        download(&stream, &stream.eval::<i32>(sum).unwrap()),
        [count, count * ((1 << 18) + 1)]
    );
}

#[test]
fn a_policy_changes_no_result() {
    let stream = stream();
    let x = upload(&stream, 5000, &(0..15_000).map(|index| index as u16).collect::<Vec<_>>());
    // Both operands are compound, so the program saves a value in the block's shared memory.
    let expr = (x.expr() + 1) / (x.expr().min(0) + 2);
    let policy = Policy::default().block(1024, 1).unwrap().packets_per_thread(5).unwrap();
    let found = download(&stream, &stream.with_policy(policy).eval::<f32>(expr).unwrap());
    assert!(found.iter().enumerate().all(|(index, &value)| value == (index + 1) as f32 / 2.0));
}

#[test]
fn bgr_becomes_normalised_rgb_planes() {
    let stream = stream();
    let bgr = upload(&stream, 2, &[[0u8, 64, 128], [255, 192, 32]]);
    let planes = stream.eval_planes::<f16>((bgr.expr() - [0, 64, 32]) / 64, &[2, 1, 0]).unwrap();
    let plane = |index| download(&stream, planes.plane(&[index]).unwrap());
    let expected = [[1.5, 0.0], [0.0, 2.0], [0.0, 255.0 / 64.0]];
    assert_eq!([0, 1, 2].map(plane), expected.map(|plane| plane.map(f16::from_f32)));
}

#[test]
fn a_tie_in_an_expression_goes_to_the_first_pixel() {
    let stream = stream();
    let x = stream
        .upload(
            &HostMat::new(
                Size::new(300, 64),
                (0..19_200).map(|index| index as u16).collect::<Vec<_>>(),
            )
            .unwrap(),
        )
        .unwrap();
    let found = stream.min_max_loc(x.expr().clamp(5, 599)).unwrap().wait().unwrap().unwrap();
    assert_eq!((found.min_loc, found.max_loc), (Point::new(0, 0), Point::new(299, 1)));
}

#[test]
fn a_mismatch_names_the_operation_and_both_operands() {
    let stream = stream();
    let gray = stream.zeros::<u8>(Size::new(4, 3)).unwrap();
    let wide = stream.zeros::<f32>(Size::new(5, 3)).unwrap();
    let color = stream.zeros::<[u8; 3]>(Size::new(4, 3)).unwrap();
    let pairs = stream.zeros::<[u8; 2]>(Size::new(4, 3)).unwrap();
    assert_refused(
        stream.eval::<u8>((gray.expr() + &gray) * 2 - wide.expr().abs()),
        "the operands of `-` do not match: matrix 2 of the expression is 4x3 of u8, but matrix 3 is 5x3 of f32",
    );
    assert_refused(
        stream.sum(gray.expr() + pairs.expr().min(color.expr() / 2)),
        "`min` do not match: matrix 2 of the expression is 4x3 of u8x2, but matrix 3 is 4x3 of u8x3",
    );
    assert_refused(stream.min_max(pairs.expr().select(0, &color)), "`select`");
    assert_refused(
        stream.sum(color.expr() + [1, 2]),
        "a scalar of 2 values does not fit 3-channel",
    );
    let sums = stream.sum(&color).unwrap();
    assert_refused(
        stream.sum(gray.expr() + sums.expr()),
        "a scalar of 3 values does not fit 1-channel",
    );
}

#[test]
fn a_sink_that_does_not_fit_is_refused_and_unchanged() {
    let stream = stream();
    let color = stream.filled::<[u8; 3]>(Size::new(4, 3), 1).unwrap();
    let (expr, mask) = (color.expr().sqrt(), stream.filled::<u8>(Size::new(4, 3), 1).unwrap());
    let mut gray = stream.zeros::<u8>(Size::new(4, 3)).unwrap();
    let mut small = stream.zeros::<[u8; 3]>(Size::new(4, 2)).unwrap();
    let mut planes = stream.zeros_nd::<u8>(&[2, 3, 3, 4]).unwrap();
    assert_refused(stream.eval::<f32>(&expr), "the result has pixels of f32x3, but must have f32");
    assert_refused(stream.eval_into(&expr, &mut gray), "the destination has pixels of u8");
    assert_refused(stream.eval_into(&expr, &mut small), "the destination is 4x2, but must be 4x3");
    assert_refused(stream.sum(expr.clone().masked(&color)), "the mask has pixels of u8x3");
    assert_refused(stream.eval_into(mask.expr().masked(&mask), gray.masked_mut(&mask)), "one mask");
    assert_refused(stream.eval_planes::<u8>(&expr, &[0, 3]), "has no channel 3");
    assert_refused(
        stream.eval_planes_into(&expr, &[0, 1, 2], &mut planes),
        "must have [1, 3, 3, 4]",
    );
    assert_eq!(stream.count_non_zero(&gray).unwrap().wait().unwrap(), 0);
    assert_eq!(stream.count_non_zero(&small).unwrap().wait().unwrap(), 0);
}

#[test]
fn the_old_values_of_an_assignment_cannot_leave_it() {
    let stream = stream();
    let mut x = upload(&stream, 1, &[3u8]);
    let update = |old: gpu_core::Expr<'static, f64>| {
        assert_refused(stream.sum(&old), "`eval_assign`");
        let mut other = upload(&stream, 1, &[1u8]);
        assert_refused(stream.eval_assign(&mut other, |own| own + &old), "`eval_assign`");
        &old * &old
    };
    stream.eval_assign(&mut x, update).unwrap();
    assert_eq!(download(&stream, &x), [9]);
}

#[test]
#[ignore = "needs a GPU"]
fn operands_on_another_device_are_refused() {
    let (gpu, cpu) = (gpu_stream(), Device::cpu().unwrap().stream().unwrap());
    let (here, there) = (upload(&gpu, 1, &[1u8]), upload(&cpu, 1, &[1u8]));
    assert_refused(gpu.eval::<u8>(here.expr() + &there), "the input is on cpu");
    let sum = cpu.sum(&there).unwrap();
    assert_refused(gpu.eval::<u8>(here.expr() + sum.expr()), "the pending result is on cpu");
}
