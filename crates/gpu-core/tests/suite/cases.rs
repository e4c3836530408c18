//! Small cases with known answers, each of a kind that GPU array libraries have got wrong.

use gpu_core::{
    Element, MatView, MinMaxLoc, Norm, Pixel, PixelKind, Point, Rect, Scale, Size, f16,
};
use rstest::rstest;

use crate::support::{download, stream, upload};

type Found<T> = Option<((T, usize, usize), (T, usize, usize))>;

pub(crate) fn flatten<T>(found: Option<MinMaxLoc<T>>) -> Found<T> {
    found.map(|MinMaxLoc { min, max, min_loc, max_loc, .. }| {
        ((min, min_loc.x, min_loc.y), (max, max_loc.x, max_loc.y))
    })
}

fn locate<T>(width: usize, pixels: &[T]) -> Found<T>
where
    T: Element
        + Pixel
        + PixelKind<Value = T, PerChannel<Option<MinMaxLoc<T>>> = Option<MinMaxLoc<T>>>,
{
    let stream = stream();
    flatten(stream.min_max_loc(&upload(&stream, width, pixels)).unwrap().wait().unwrap())
}

#[test]
fn one_row_and_one_column() {
    let values = [3f32, -7.0, 9.0, 2.0, 5.0];
    assert_eq!(locate(5, &values), Some(((-7.0, 1, 0), (9.0, 2, 0))));
    assert_eq!(locate(1, &values), Some(((-7.0, 0, 1), (9.0, 0, 2))));
}

#[test]
fn a_tie_goes_to_the_first_in_row_major_order() {
    let mut pixels = vec![5u8; 64 * 300];
    for (x, y) in [(299, 0), (0, 1), (7, 40)] {
        pixels[y * 300 + x] = 9;
    }
    assert_eq!(locate(300, &pixels), Some(((5, 0, 0), (9, 299, 0))));
}

#[test]
fn a_matrix_full_of_one_limit_has_it_at_the_origin() {
    for limit in [i32::MIN, i32::MAX] {
        assert_eq!(locate(50, &[limit; 500]), Some(((limit, 0, 0), (limit, 0, 0))));
    }
    for limit in [f32::INFINITY, f32::NEG_INFINITY] {
        assert_eq!(locate(50, &[limit; 500]), Some(((limit, 0, 0), (limit, 0, 0))));
    }
}

#[test]
fn nan_is_skipped() {
    assert_eq!(locate(4, &[f32::NAN, 1.0, 5.0, -2.0]), Some(((-2.0, 3, 0), (5.0, 2, 0))));
    assert_eq!(locate(100, &[f32::NAN; 100]), None);
}

#[test]
fn zeros_tie_and_the_first_is_reported() {
    let ((min, x, _), (max, ..)) = locate(3, &[f64::NAN, 0.0, -0.0]).unwrap();
    assert_eq!((min.to_bits(), max.to_bits(), x), (0, 0, 1));
}

#[rstest]
#[case([1, 0, 0, 0], Some(((1, 0, 0), (1, 0, 0))))]
#[case([0; 4], None)]
fn a_mask_can_leave_one_pixel_or_none(#[case] mask: [u8; 4], #[case] expected: Found<u8>) {
    let stream = stream();
    let (image, mask) = (upload(&stream, 2, &[1u8, 2, 3, 4]), upload(&stream, 2, &mask));
    assert_eq!(flatten(stream.min_max_loc(image.masked(&mask)).unwrap().wait().unwrap()), expected);
}

#[test]
fn a_view_keeps_its_own_pitch_and_coordinates() {
    let stream = stream();
    let parent = upload(&stream, 8, &std::array::from_fn::<u8, 16, _>(|index| index as u8));
    let view = parent.roi(Rect::new(1, 0, 4, 2)).unwrap();
    let other = upload(&stream, 4, &[11u8, 12, 13, 14, 3, 4, 5, 6]);
    assert_eq!(download(&stream, &stream.min(view, &other).unwrap()), [1, 2, 3, 4, 3, 4, 5, 6]);
    assert_eq!(
        flatten(stream.min_max_loc(view).unwrap().wait().unwrap()),
        Some(((1, 0, 0), (12, 3, 1)))
    );
}

#[test]
fn an_aligned_pointer_does_not_make_an_aligned_pitch() {
    let stream = stream();
    let parent = upload(&stream, 17, &std::array::from_fn::<u8, 136, _>(|index| index as u8));
    let view = parent.roi(Rect::new(0, 0, 16, 8)).unwrap();
    let zeros = stream.zeros::<u8>(Size::new(16, 8)).unwrap();
    let expected: Vec<u8> = (0..136).filter(|index| index % 17 < 16).collect();
    assert_eq!(download(&stream, &stream.max(view, &zeros).unwrap()), expected);
}

#[test]
fn a_scalar_has_a_value_for_each_channel() {
    let stream = stream();
    let image = upload(&stream, 1, &[[64u8, 128, 192]]);
    assert_eq!(download(&stream, &stream.min(&image, [100, 150, 50]).unwrap()), [[64, 128, 50]]);
}

#[rstest]
#[case(10.6, [0, 10, 11, 11, 11])]
#[case(10.5, [0, 10, 10, 10, 10])]
#[case(300.0, [0, 10, 11, 200, 255])]
#[case(f64::NAN, [0, 10, 11, 200, 255])]
fn a_scalar_rounds_and_saturates(#[case] scalar: f64, #[case] expected: [u8; 5]) {
    let stream = stream();
    let image = upload(&stream, 5, &[0u8, 10, 11, 200, 255]);
    assert_eq!(download(&stream, &stream.min(&image, scalar).unwrap()), expected);
}

#[test]
fn a_scalar_is_rounded_to_f16_once() {
    let stream = stream();
    let image = upload(&stream, 1, &[f16::INFINITY]);
    // Just past the tie between 2048 and 2050, by less than f32 can hold.
    let capped = stream.min(&image, 2049.0 + 1e-9).unwrap();
    assert_eq!(download(&stream, &capped)[0].to_bits(), 0x6801);
}

#[test]
fn nan_yields_and_minus_zero_is_less_in_either_order() {
    let stream = stream();
    let signalling = f32::from_bits(0x7f80_0001);
    let a = upload(&stream, 5, &[f32::NAN, 2.0, signalling, 0.0, -0.0]);
    let b = upload(&stream, 5, &[1f32, f32::NAN, 3.0, -0.0, 0.0]);
    let text = |matrix| format!("{:?}", download(&stream, &matrix));
    assert_eq!(text(stream.min(&a, &b).unwrap()), "[1.0, 2.0, 3.0, -0.0, -0.0]");
    assert_eq!(text(stream.max(&a, &b).unwrap()), "[1.0, 2.0, 3.0, 0.0, 0.0]");
}

/// More than a grid is high.
const ROWS: usize = 1_048_577;

#[test]
fn a_column_of_a_million_rows_is_downloaded() {
    let stream = stream();
    let pairs = upload(&stream, 2, &Vec::from_iter(0..2 * ROWS as i32));
    let odd = download(&stream, pairs.col(1).unwrap());
    assert!(odd.into_iter().eq((1..2 * ROWS as i32).step_by(2)));
}

#[rstest]
fn every_operation_takes_more_rows_than_a_grid_is_high(#[values(1, 2)] parent_width: usize) {
    let stream = stream();
    let column = |values: &mut dyn Iterator<Item = usize>| {
        let rows: Vec<_> = values.flat_map(|value| vec![value as f32; parent_width]).collect();
        upload(&stream, parent_width, &rows)
    };
    let holds = |matrix: MatView<'_, f32>, value: fn(usize) -> usize| {
        let packed = stream.copy(matrix).unwrap();
        download(&stream, packed.view()).into_iter().eq((0..ROWS).map(|row| value(row) as f32))
    };
    let (ramp, mut to) = (column(&mut (0..ROWS)), column(&mut (0..ROWS).rev()));
    let (ramp, mut to) = (ramp.col(0).unwrap(), to.col_mut(0).unwrap());

    stream.min_assign(&mut to, ramp).unwrap();
    assert!(holds(to.view(), |row| row.min(ROWS - 1 - row)));
    assert!(holds(stream.max(ramp, 7).unwrap().view(), |row| row.max(7)));
    stream.convert_into(ramp, Scale::new(2.0, 1.0), &mut to).unwrap();
    assert!(holds(to.view(), |row| 2 * row + 1));
    let late = stream.eval::<u8>(ramp.expr().gt(9)).unwrap();
    stream.fill(to.masked_mut(&late), 3).unwrap();
    assert!(holds(to.view(), |row| if row > 9 { 3 } else { 2 * row + 1 }));
    let pairs = stream.merge::<[f32; 2]>([to.view(), ramp]).unwrap();
    let [first, _] =
        stream.split(&stream.select_channels::<[f32; 2]>(&pairs, &[1, 0]).unwrap()).unwrap();
    let mut copy = stream.copy(&to).unwrap();
    stream.copy_each((&first, ramp), (&mut to, &mut copy)).unwrap();
    assert!(holds(to.view(), |row| row) && holds(copy.view(), |row| row));
    let planes = stream.eval_planes::<f32>(pairs.expr() + 1, &[1]).unwrap();
    assert!(holds(planes.plane(&[0]).unwrap(), |row| row + 1));

    let (last, found) = (ROWS - 1, stream.min_max_loc(ramp.masked(&late)).unwrap());
    assert_eq!(flatten(found.wait().unwrap()), Some(((10.0, 0, 10), (last as f32, 0, last))));
    assert_eq!(stream.min_max(ramp).unwrap().wait().unwrap().unwrap().max, last as f32);
    let peaks = stream.min_max_loc_planes(&planes).unwrap().wait().unwrap();
    assert_eq!(peaks[0].unwrap().max_loc, Point::new(0, last));
    assert_eq!(stream.sum(ramp).unwrap().wait().unwrap(), (last * ROWS / 2) as f64);
    assert_eq!(stream.mean_std_dev(ramp).unwrap().wait().unwrap().unwrap().mean, (last / 2) as f64);
    assert_eq!(stream.count_non_zero(ramp).unwrap().wait().unwrap(), last);
    assert_eq!(stream.norm(ramp, Norm::Infinity).unwrap().wait().unwrap(), last as f64);
}

#[test]
fn floats_round_to_even_and_saturate() {
    let stream = stream();
    let image = upload(&stream, 8, &[0.5, 1.5, 2.5, -1.0, 254.5, 300.0, f32::INFINITY, f32::NAN]);
    assert_eq!(
        download(&stream, &stream.convert::<u8>(&image, Scale::NONE).unwrap()),
        [0, 2, 2, 0, 254, 255, 255, 0]
    );
}

#[test]
fn i32_is_scaled_in_double_precision() {
    let stream = stream();
    let image = upload(&stream, 1, &[16_777_217]);
    assert_eq!(
        download(&stream, &stream.convert::<i32>(&image, Scale::new(1.0, 2.0)).unwrap()),
        [16_777_219]
    );
}

#[test]
fn halves_round_to_even_and_overflow_to_infinity() {
    let stream = stream();
    let image = upload(&stream, 4, &[255f32, 65519.0, 65520.0, 2049.0]);
    let halves = download(&stream, &stream.convert::<f16>(&image, Scale::NONE).unwrap());
    assert!(halves.into_iter().map(f16::to_bits).eq([0x5bf8, 0x7bff, 0x7c00, 0x6800]));
}

#[test]
fn unselected_pixels_are_zero_in_a_new_matrix_and_kept_in_an_old_one() {
    let stream = stream();
    let (image, mask) = (upload(&stream, 2, &[1u8, 2, 3, 4]), upload(&stream, 2, &[1u8, 0, 0, 2]));
    drop(stream.filled::<u8>(image.size(), 0xee).unwrap());
    assert_eq!(download(&stream, &stream.copy(image.masked(&mask)).unwrap()), [1, 0, 0, 4]);
    let mut nines = stream.filled::<u8>(image.size(), 9).unwrap();
    stream.copy_into(&image, nines.masked_mut(&mask)).unwrap();
    assert_eq!(download(&stream, &nines), [1, 9, 9, 4]);
    stream.convert_into(image.masked(&mask), Scale::new(2.0, 0.0), &mut nines).unwrap();
    assert_eq!(download(&stream, &nines), [2, 9, 9, 8]);
    stream.copy_into(image.masked(&mask), &mut nines).unwrap();
    assert_eq!(download(&stream, &nines), [1, 9, 9, 4]);
}

#[test]
fn a_fill_keeps_minus_zero() {
    let stream = stream();
    let image = stream.filled::<f32>(Size::new(9, 1), -0.0).unwrap();
    assert!(download(&stream, &image).iter().all(|value| value.to_bits() == 1 << 31));
}
