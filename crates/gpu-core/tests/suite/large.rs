//! Matrices whose counts and offsets pass 32 bits. They take gigabytes, so they are ignored unless
//! `--include-ignored` is given, as it is on a GPU.

use gpu_core::{Point, Rect, Size};
use rstest::rstest;

use crate::support::{download, stream};

#[rstest]
#[case(46_341)]
#[case(65_537)]
#[ignore = "takes gigabytes"]
fn the_last_pixel_of_a_huge_matrix_is_found(#[case] side: usize) {
    let stream = stream();
    let mut image = stream.zeros::<u8>(Size::new(side, side)).unwrap();
    stream.max_assign(image.roi_mut(Rect::new(side - 1, side - 1, 1, 1)).unwrap(), 9).unwrap();
    stream.max_assign(&mut image, 3).unwrap();
    for left in [0, 1] {
        let view = image.roi(Rect::new(left, 0, side - left, side)).unwrap();
        for pending in [stream.min_max_loc(view), stream.min_max_loc(view.masked(view))] {
            let found = pending.unwrap().wait().unwrap().unwrap();
            assert_eq!(
                (found.min, found.max, found.max_loc),
                (3, 9, Point::new(side - left - 1, side - 1))
            );
        }
    }
}

#[test]
#[ignore = "takes gigabytes"]
fn rows_may_be_more_than_two_gigabytes_apart() {
    let stream = stream();
    let mut parent = stream.zeros::<u16>(Size::new((1 << 30) + 8, 2)).unwrap();
    stream.max_assign(parent.roi_mut(Rect::new(1, 0, 2, 2)).unwrap(), 7).unwrap();
    assert_eq!(
        download(&stream, parent.roi(Rect::new(0, 0, 4, 2)).unwrap()),
        [0, 7, 7, 0, 0, 7, 7, 0]
    );
}

#[test]
#[ignore = "takes gigabytes"]
fn a_narrow_view_may_have_more_rows_than_two_grid_axes() {
    const ROWS: usize = 100_000_007;
    let stream = stream();
    let mut parent = stream.zeros::<u8>(Size::new(2, ROWS)).unwrap();
    stream.max_assign(parent.roi_mut(Rect::new(1, 0, 1, ROWS)).unwrap(), 7).unwrap();
    for (x, value) in [(0, 0), (1, 7)] {
        let range = stream
            .min_max(parent.roi(Rect::new(x, 0, 1, ROWS)).unwrap())
            .unwrap()
            .wait()
            .unwrap()
            .unwrap();
        assert_eq!((range.min, range.max), (value, value));
    }
}

#[test]
#[ignore = "takes gigabytes"]
fn a_fill_with_a_pitch_of_a_gigabyte_changes_only_its_view() {
    let stream = stream();
    let mut parent = stream.zeros::<u8>(Size::new(1 << 30, 3)).unwrap();
    stream.fill(parent.roi_mut(Rect::new(0, 0, 4, 3)).unwrap(), 7).unwrap();
    assert_eq!(download(&stream, parent.roi(Rect::new(0, 0, 4, 3)).unwrap()), [7; 12]);
    let rest = parent.roi(Rect::new(4, 0, (1 << 30) - 4, 3)).unwrap();
    assert_eq!(stream.min_max(rest).unwrap().wait().unwrap().unwrap().max, 0);
}

#[test]
#[ignore = "takes gigabytes"]
fn a_mask_keeps_step_past_32_bits_of_bytes() {
    let (stream, size) = (stream(), Size::new(40_000, 40_000));
    let (mut image, mut mask) =
        (stream.zeros::<[u8; 3]>(size).unwrap(), stream.zeros::<u8>(size).unwrap());
    stream.fill(mask.roi_mut(Rect::new(101, 39_999, 1, 1)).unwrap(), 1).unwrap();
    stream.fill(image.masked_mut(&mask), [1, 2, 3]).unwrap();
    assert_eq!(
        download(&stream, image.roi(Rect::new(100, 39_999, 3, 1)).unwrap()),
        [[0; 3], [1, 2, 3], [0; 3]]
    );
}

#[test]
#[ignore = "takes gigabytes"]
fn an_expression_keeps_its_place_and_its_count_past_32_bits() {
    let (stream, size) = (stream(), Size::new(40_000, 40_000));
    let mut image = stream.filled::<[u8; 3]>(size, 100).unwrap();
    stream.fill(image.roi_mut(Rect::new(101, 39_999, 1, 1)).unwrap(), 7).unwrap();
    stream.eval_assign(&mut image, |old| old * 2 + [1, 2, 3]).unwrap();
    let expected = [201, 202, 203].map(|value| value * 1_600_000_000 - 186);
    assert_eq!(stream.sum(&image).unwrap().wait().unwrap(), expected);
    assert_eq!(stream.count_non_zero(image.expr().gt(200)).unwrap().wait().unwrap(), 4_799_999_997);
    let [_, found, _] = stream.min_max_loc(-image.expr()).unwrap().wait().unwrap();
    assert_eq!(
        found.map(|found| (found.max, found.max_loc)),
        Some((-16.0, Point::new(101, 39_999)))
    );
}
