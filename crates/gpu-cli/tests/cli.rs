//! gpumat, run as a user runs it, on files that these tests write byte by byte.

use std::path::PathBuf;
use std::process::{Command, Output};
use std::{env, fs};

use rstest::{fixture, rstest};
use serde_json::{Value, json};

/// A file of the bundle when the tests run from one, and otherwise of the checkout.
fn located(in_bundle: &str, in_checkout: &str) -> PathBuf {
    env::var_os("GPUMAT_BUNDLE")
        .map_or_else(|| in_checkout.into(), |bundle| PathBuf::from(bundle).join(in_bundle))
}

fn device() -> String {
    env::var("GPUMAT_TEST_DEVICE").unwrap_or_else(|_| "cpu".into())
}

struct Folder(tempfile::TempDir);

#[fixture]
fn folder() -> Folder {
    Folder(tempfile::tempdir().unwrap())
}

impl Folder {
    fn put(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn get(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn put_npy<T: bytemuck::Pod>(&self, name: &str, descr: &str, shape: &str, data: &[T]) {
        self.put(name, npy(descr, "False", shape, bytemuck::cast_slice(data)));
    }

    fn gpumat(&self, line: &str) -> Output {
        let mut command = Command::new(located("bin/gpumat", env!("CARGO_BIN_EXE_gpumat")));
        if !line.contains("--device") {
            command.args(["--device", &device()]);
        }
        command.args(line.split(' ')).current_dir(self.0.path()).output().unwrap()
    }

    fn succeed(&self, line: &str) -> String {
        let output = self.gpumat(line);
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        let text = String::from_utf8(output.stdout).unwrap();
        assert!(text.contains(&device()), "the output must name the device: {text}");
        text
    }

    fn channels(&self, arguments: &str) -> Value {
        let text = self.succeed(&format!("minmax {arguments} --json"));
        serde_json::from_str::<Value>(&text).unwrap()["channels"].take()
    }
}

fn npy(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': ({shape}), }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), data].concat()
}

fn photograph() -> Vec<u8> {
    let checkout = concat!(env!("CARGO_MANIFEST_DIR"), "/../../assets/hubble_deep_field.jpg");
    fs::read(located("assets/hubble_deep_field.jpg", checkout)).unwrap()
}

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
fn fortran_order_and_big_endian_arrays_keep_their_meaning(folder: Folder) {
    folder.put("a.npy", npy(">i2", "True", "2, 3", &[0, 1, 1, 0, 0, 2, 0, 3, 255, 251, 0, 4]));
    assert_eq!(
        folder.channels("a.npy"),
        json!([{"min": -5, "max": 256, "min_loc": [2, 0], "max_loc": [0, 1]}])
    );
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
#[case("png", "|u1", 1)]
#[case("png", "|u1", 4)]
#[case("PNG", "<u2", 3)]
#[case("png", "<u2", 2)]
#[case("tif", "|i1", 3)]
#[case("tif", "<u2", 2)]
#[case("tiff", "<i4", 7)]
#[case("tif", "<f2", 1)]
#[case("tif", "<f8", 4)]
fn files_keep_their_depth_and_channels(
    folder: Folder,
    #[case] extension: &str,
    #[case] descr: &str,
    #[case] channels: usize,
) {
    let bytes = 6 * channels * descr[2..].parse::<usize>().unwrap();
    let data: Vec<u8> = (0..bytes).map(|index| (index * 37 % 101) as u8).collect();
    let shape = if channels == 1 { "2, 3".into() } else { format!("2, 3, {channels}") };
    folder.put_npy("a.npy", descr, &shape, &data);
    folder.succeed(&format!("min a.npy nan -o b.{extension}"));
    folder.succeed(&format!("max b.{extension} nan -o c.npy"));
    let written = folder.get("c.npy");
    let (header, found) = written.split_at(written.len() - bytes);
    let header = String::from_utf8_lossy(header);
    assert!(header.contains(descr) && header.contains(&format!("({shape}")), "{header}");
    assert_eq!(found, data);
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
fn a_jpeg_is_written_close_to_its_pixels(folder: Folder) {
    folder.put_npy("a.npy", "|u1", "8, 8, 3", &[[200u8, 100, 50]; 64]);
    folder.succeed("min a.npy 150 -o b.jpg");
    let pixel = image::load_from_memory(&folder.get("b.jpg")).unwrap().into_rgb8()[(4, 4)].0;
    assert!(
        pixel.iter().zip([150, 100, 50]).all(|(found, wanted)| found.abs_diff(wanted) <= 2),
        "{pixel:?}"
    );
}

#[rstest]
#[case("minmax missing.png", "missing.png: No such file")]
#[case("minmax text.png", "text.png: this is not a PNG")]
#[case("minmax short.jpg", "short.jpg: the JPEG is cut short")]
#[case("minmax short.npy", "short.npy: it is cut short")]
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
#[case("min a.npy 1 -o out.bmp", "out.bmp: the name must end in")]
#[case("min a.npy 1 -o nowhere/out.npy", "nowhere/out.npy: cannot create a file")]
#[case("min a.npy 1 -o out.npy --device cuda:99", "cannot use cuda:99")]
fn bad_input_gets_one_line_and_no_file(folder: Folder, #[case] line: &str, #[case] message: &str) {
    folder.put_npy("a.npy", "<f4", "1, 2", &[1f32, 2.0]);
    folder.put_npy("b.npy", "<f4", "2, 1", &[1f32, 2.0]);
    folder.put_npy("short.npy", "<f4", "100000, 100000", &[1f32]);
    folder.put_npy("wide.npy", "<i8", "1, 1", &[1i64]);
    folder.put("text.png", "hello");
    folder.put("short.jpg", &photograph()[..100_000]);
    let files = || fs::read_dir(folder.0.path()).unwrap().count();
    let before = files();

    let output = folder.gpumat(line);
    let error = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(
        error.starts_with(&format!("gpumat: {message}")) && error.lines().count() == 1,
        "{error}"
    );
    assert_eq!(files(), before);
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
