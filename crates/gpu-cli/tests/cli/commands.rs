//! What each command does, and what it says of bad arguments.

use std::process::Command;

use rstest::rstest;
use serde_json::json;

use crate::support::{Folder, assert_fails, device, folder, photograph, program};

#[rstest]
fn the_photograph_agrees_with_a_scan_of_its_pixels(folder: Folder) {
    folder.put("hubble.jpg", photograph());
    let image = image::load_from_memory(&photograph()).unwrap().into_rgb8();
    let expected = [0, 1, 2].map(|channel| {
        let pixels = || image.enumerate_pixels().map(|(x, y, pixel)| (pixel[channel], [x, y]));
        let min = pixels().min_by_key(|&(value, _)| value).unwrap();
        let max = pixels().min_by_key(|&(value, _)| !value).unwrap();
        json!({"min": min.0, "max": max.0, "min_loc": min.1, "max_loc": max.1})
    });
    assert_eq!(folder.channels("hubble.jpg"), json!(expected));
}

#[rstest]
fn json_spells_infinities_and_missing_results(folder: Folder) {
    let (nan, inf) = (f32::NAN, f32::INFINITY);
    folder.put_npy("a.npy", "<f4", "1, 2, 3", &[inf, nan, 0.5, -inf, nan, nan]);
    let expected = json!([
        {"min": "-inf", "max": "inf", "min_loc": [1, 0], "max_loc": [0, 0]},
        null,
        {"min": 0.5, "max": 0.5, "min_loc": [0, 0], "max_loc": [0, 0]},
    ]);
    assert_eq!(folder.channels("a.npy"), expected);
    assert!(
        folder
            .succeed("minmax a.npy")
            .contains("channel 0: min -inf at (1, 0), max inf at (0, 0)\nchannel 1: no result")
    );
}

#[rstest]
fn a_mask_fits_the_image_or_the_region(folder: Folder) {
    folder.put_npy("a.npy", "|u1", "2, 3", &[0u8, 9, 4, 7, 2, 6]);
    folder.put_npy("whole.npy", "<f4", "2, 3", &[1.0f32, -0.0, 0.5, 1.0, 0.0, -3.0]);
    folder.put_npy("part.npy", "|b1", "2, 2", &[0u8, 1, 0, 1]);
    let expected = json!([{"min": 4, "max": 6, "min_loc": [1, 0], "max_loc": [1, 1]}]);
    assert_eq!(folder.channels("a.npy --roi 1,0,2,2 --mask whole.npy"), expected);
    assert_eq!(folder.channels("a.npy --roi 1,0,2,2 --mask part.npy"), expected);
    assert_eq!(folder.channels("a.npy --roi 1,0,0,2"), json!([null]));
}

#[rstest]
#[case::one_value("max a.npy -2.5", [64, -2, 192])]
#[case::per_channel("min a.npy -100,150,50", [-100, -128, 50])]
#[case::file("max a.npy b.npy", [70, 0, 192])]
fn the_second_operand_is_a_scalar_or_a_file(
    folder: Folder,
    #[case] line: &str,
    #[case] expected: [i16; 3],
) {
    folder.put_npy("a.npy", "<i2", "1, 1, 3", &[64i16, -128, 192]);
    folder.put_npy("b.npy", "<i2", "1, 1, 3", &[70i16, 0, 0]);
    folder.succeed(&format!("{line} -o out.npy"));
    assert!(folder.get("out.npy").ends_with(bytemuck::bytes_of(&expected)));
}

#[rstest]
#[case("--depth u8", &[0, 2, 255])]
#[case("--depth i8 --alpha -0.5 --beta -1", &[0, 0xfe, 0x80])]
#[case("--beta 0.5", bytemuck::bytes_of(&[-2.5f32, 3.0, 300.5]))]
fn convert_scales_rounds_and_saturates(
    folder: Folder,
    #[case] options: &str,
    #[case] expected: &[u8],
) {
    folder.put_npy("a.npy", "<f4", "1, 3", &[-3f32, 2.5, 300.0]);
    folder.succeed(&format!("convert a.npy -o out.npy {options}"));
    assert!(folder.get("out.npy").ends_with(&[b"\n", expected].concat()));
}

#[rstest]
#[case("minmax missing.png", "missing.png: No such file")]
#[case("minmax text.png", "text.png: this is not a PNG")]
#[case("minmax short.jpg", "short.jpg: the file is cut short")]
#[case("minmax short.npy", "short.npy: the file is cut short")]
#[case("minmax wide.npy", "wide.npy: its elements are i64")]
#[case(
    "minmax a.npy --roi 1,0,2,1",
    "a.npy: the region 2x1 at (1, 0) reaches outside the 2x1 matrix"
)]
#[case("minmax a.npy --mask b.npy", "b.npy: the mask is 1x2, but must be 2x1")]
#[case("min a.npy b.npy -o out.npy", "b.npy: the second operand is 1x2, but must be 2x1")]
#[case(
    "min a.npy 1,2 -o out.npy",
    "a.npy with 1,2: a scalar of 2 values does not fit 1-channel pixels"
)]
#[case(
    "min a.npy 1 -o out.png",
    "out.png: PNG holds 1 to 4 channels of u8 or u16, and the result is f32"
)]
#[case("convert a.npy --depth u16 -o out.jpg", "out.jpg: JPEG holds 1 or 3 channels of u8")]
#[case("min a.npy 1 -o out.bmp", "out.bmp: the name must end in")]
#[case("min a.npy 1 -o nowhere/out.npy", "nowhere/out.npy: cannot create a file")]
#[case("min a.npy 1 -o out.npy --device cuda:99", "cannot use cuda:99")]
fn bad_input_gets_one_line_and_no_file(folder: Folder, #[case] line: &str, #[case] message: &str) {
    folder.put_npy("a.npy", "<f4", "1, 2", &[1f32, 2.0]);
    folder.put_npy("b.npy", "<f4", "2, 1", &[1f32, 2.0]);
    folder.put_npy("short.npy", "<f4", "100000, 100000", &[1f32]);
    folder.put_npy("wide.npy", "<i8", "1, 1", &[i64::MAX]);
    folder.put("text.png", "hello");
    folder.put("short.jpg", &photograph()[..100_000]);
    folder.refuse(line, &format!("gpumat: {message}"));
}

#[rstest]
fn a_failed_write_keeps_the_old_file(folder: Folder) {
    folder.put_npy("a.npy", "<f4", "1, 1", &[1f32]);
    folder.put("out.png", "precious");
    assert!(!folder.gpumat("min a.npy 1 -o out.png").status.success());
    assert_eq!(folder.get("out.png"), b"precious");
}

#[rstest]
fn info_starts_with_the_device(folder: Folder) {
    assert!(folder.succeed("info").starts_with(&format!("device: {}", device())));
    assert_eq!(folder.succeed("info --short").lines().count(), 1);
}

const HUGE: f64 = f64::MAX;

#[rstest]
#[case::ties_go_to_even(&[10.0, 11.0, 13.0, 16.0], [0, 42, 128, 255])]
#[case::nan(&[f64::NAN, -1.0, 0.0, 4.0], [0, 0, 51, 255])]
#[case::constant(&[7.0; 4], [0; 4])]
#[case::all_nan(&[f64::NAN; 4], [0; 4])]
#[case::infinite(&[f64::NEG_INFINITY, 5.0, f64::INFINITY, f64::NAN], [0, 128, 255, 0])]
#[case::huge(&[-HUGE, HUGE / 2.0, HUGE, -HUGE / 2.0], [0, 191, 255, 64])]
#[case::tiny(&[0.0, 5e-324, 1e-323, 2.5e-323], [0, 51, 102, 255])]
fn stretch_spans_the_range_of_all_channels(
    folder: Folder,
    #[case] values: &[f64],
    #[case] expected: [u8; 4],
) {
    folder.put_npy("in.npy", "<f8", "1, 2, 2", values);
    assert!(folder.succeed("stretch in.npy -o out.npy").contains("u8x2"));
    assert!(
        folder.get("out.npy").ends_with(&expected),
        "{:?}",
        folder.get("out.npy").last_chunk::<4>()
    );
}

#[rstest]
fn stretch_keeps_the_digits_of_large_integers(folder: Folder) {
    folder.put_npy("in.npy", "<i4", "1, 3", &[i32::MAX - 5, i32::MAX - 4, i32::MAX]);
    folder.succeed("stretch in.npy -o out.npy");
    assert!(folder.get("out.npy").ends_with(&[0, 51, 255]));
}

#[test]
#[ignore = "needs a GPU"]
fn a_hidden_gpu_is_an_error_only_if_it_is_asked_for() {
    let info = |device| {
        let mut command = Command::new(program());
        command.args(["info", "--device", device]).env("CUDA_VISIBLE_DEVICES", "").output().unwrap()
    };
    assert_fails(&info("cuda"), "cannot use cuda:0: the driver shows no GPU");
    assert!(info("auto").stdout.starts_with(b"device: cpu"));
}
