//! A GeoTIFF's no-data value.

use rstest::rstest;
use serde_json::json;

use crate::encode::tag::*;
use crate::encode::{Tags, text, tiff};
use crate::support::{Folder, folder};

fn geotiff(width: u16, mark: &str, tags: Tags<'_>, samples: &[u8]) -> Vec<u8> {
    tiff([width, 1], &[&[tags, &[(NO_DATA, &text(mark.as_bytes()))]].concat()], &[samples])
}

#[rstest]
#[case("255", [8, 1], vec![255, 10, 20, 60])]
#[case("-9999", [16, 2], [-9999i16, 10, 20, 60].map(i16::to_be_bytes).concat())]
#[case(" 65535.0 ", [16, 1], [65535u16, 10, 20, 60].map(u16::to_be_bytes).concat())]
#[case("-2147483648", [32, 2], [i32::MIN, 10, 20, 60].map(i32::to_be_bytes).concat())]
#[case("-1", [16, 3], [0xbc00u16, 0x4900, 0x4d00, 0x5380].map(u16::to_be_bytes).concat())]
#[case("-3.4028235e+38", [32, 3], [f32::MIN, 10.0, 20.0, 60.0].map(f32::to_be_bytes).concat())]
#[case("0", [32, 3], [-0f32, 10.0, 20.0, 60.0].map(f32::to_be_bytes).concat())]
#[case("nan", [32, 3], [f32::NAN, 10.0, 20.0, 60.0].map(f32::to_be_bytes).concat())]
#[case("-1.7976931348623157e+308", [64, 3], [f64::MIN, 10.0, 20.0, 60.0].map(f64::to_be_bytes).concat())]
fn it_is_left_out_of_minmax_and_stretch(
    folder: Folder,
    #[case] mark: &str,
    #[case] kind: [u16; 2],
    #[case] samples: Vec<u8>,
) {
    folder.put("in", geotiff(4, mark, &[(BITS, &kind[..1]), (FORMAT, &kind[1..])], &samples));
    let found = &folder.channels("in")[0];
    assert_eq!([found["min"].as_f64(), found["max"].as_f64()], [Some(10.0), Some(60.0)]);
    assert_eq!([&found["min_loc"][0], &found["max_loc"][0]], [1, 3]);
    folder.succeed("stretch in -o out.npy");
    assert!(folder.get("out.npy").ends_with(&[0, 0, 51, 255]));
}

#[rstest]
fn it_applies_to_each_band_under_a_mask_and_a_region(folder: Folder) {
    folder.put("in", geotiff(4, "0", &[(SAMPLES, &[2])], &[1, 1, 0, 0, 5, 0, 9, 9]));
    folder.put_npy("mask.npy", "|u1", "4,", &[1u8, 1, 1, 0]);
    let expected = json!([{"min": 5, "max": 5, "min_loc": [1, 0], "max_loc": [1, 0]}, null]);
    assert_eq!(folder.channels("in --roi 1,0,3,1 --mask mask.npy"), expected);
}

#[rstest]
#[case::white_is_zero("0", &[(COLOR, &[0u16][..])], &[0, 200], 55)]
#[case::four_bits("15", &[(BITS, &[4u16][..])], &[0xf2], 34)]
#[case::palette("1", &[(BITS, &[1u16][..]), (COLOR, &[3]), (PALETTE, &[1, 9, 1, 9, 1, 9])], &[0x80], 1)]
#[case::out_of_range("-9999", &[], &[0, 0], 0)]
#[case::fraction("7.5", &[], &[7, 7], 7)]
fn it_is_compared_with_the_stored_sample(
    folder: Folder,
    #[case] mark: &str,
    #[case] tags: Tags<'_>,
    #[case] samples: &[u8],
    #[case] left: u8,
) {
    folder.put("in", geotiff(2, mark, tags, samples));
    let found = &folder.channels("in")[0];
    assert_eq!([&found["min"], &found["max"]], [left, left]);
}

#[rstest]
#[case("0", "convert in -o out.npy", "in: its no-data value is taken as an ordinary number")]
#[case("none", "minmax in", "in: its no-data value is not a number")]
fn a_note_says_where_it_is_not_applied(
    folder: Folder,
    #[case] mark: &str,
    #[case] line: &str,
    #[case] note: &str,
) {
    folder.put("in", geotiff(2, mark, &[], &[0, 4]));
    assert!(folder.notes(line).contains(note));
}
