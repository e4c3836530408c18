//! Arguments as people type them.

use bytemuck::bytes_of;
use rstest::rstest;
use serde_json::Value;

use crate::support::{Folder, assert_fails, folder};

#[rstest]
#[case("100 150 50", [100.0, 150.0, 50.0])]
#[case("(100, 150, 50)", [100.0, 150.0, 50.0])]
#[case("[100,150,50]", [100.0, 150.0, 50.0])]
#[case(" [ 100.  -1.5e2\t50. ] ", [100.0, -150.0, 50.0])]
#[case("-1 −2 1/4", [-1.0, -2.0, 0.25])]
#[case("(7,)", [7.0; 3])]
fn a_scalar_may_have_spaces_and_brackets(
    folder: Folder,
    #[case] scalar: &str,
    #[case] expected: [f32; 3],
) {
    folder.put_npy("a.npy", "<f4", "1, 1, 3", &[999f32; 3]);
    folder.command("min a.npy -o out.npy").arg(scalar).output().unwrap();
    assert!(folder.get("out.npy").ends_with(bytes_of(&expected)));
}

#[rstest]
fn a_mistyped_scalar_is_not_guessed(
    folder: Folder,
    #[values("1,5 2,5", "(1, 2, 3]", "1,,3", "[]", "1/0")] scalar: &str,
) {
    folder.put_npy("a.npy", "|u1", "1, 1, 3", &[9u8; 3]);
    let output = folder.command("min a.npy -o out.npy").arg(scalar).output().unwrap();
    assert_fails(&output, "it is not a scalar such as");
}

#[rstest]
#[case("(5)", 2)]
#[case("./5", 2)]
#[case("5", 5)]
fn only_plain_numbers_hide_a_file(folder: Folder, #[case] operand: &str, #[case] expected: u8) {
    folder.put_npy("a.npy", "|u1", "1,", &[9u8]);
    folder.put_npy(operand, "|u1", "1,", &[2u8]);
    folder.succeed(&format!("min a.npy {operand} -o out.npy"));
    assert_eq!(folder.get("out.npy").last(), Some(&expected));
}

#[rstest]
fn a_depth_has_the_names_of_numpy_and_opencv(folder: Folder) {
    folder.put_npy("a.npy", "|u1", "1,", &[9u8]);
    for (names, depth) in [
        (["uint8", "CV_8U"], "u8"),
        (["int8", "CV_8S"], "i8"),
        (["uint16", "U16"], "u16"),
        (["Int16", "cv_16s"], "i16"),
        (["int32", "CV_32S"], "i32"),
        (["float16", "CV_16F"], "f16"),
        (["float32", "CV_32F"], "f32"),
        (["float64", "CV_64F"], "f64"),
    ] {
        for name in names {
            let report = folder.succeed(&format!("convert a.npy --depth {name} -o out.npy"));
            assert!(report.ends_with(&format!("1x1 of {depth}\n")), "{name}: {report}");
        }
    }
}

#[rstest]
fn alpha_and_beta_may_be_fractions(folder: Folder) {
    folder.put_npy("a.npy", "|u1", "2,", &[0u8, 255]);
    folder.succeed("convert a.npy --depth float32 --alpha 1/255 -o out.npy");
    assert!(folder.get("out.npy").ends_with(bytes_of(&[0f32, 1.0])));
    folder.succeed("convert a.npy --depth float64 --alpha -1/4 --beta 1/2 -o out.npy");
    assert!(folder.get("out.npy").ends_with(bytes_of(&[0.5, -63.25])));
}

#[rstest]
#[case("--alpha 1/0", "cannot divide by zero")]
#[case("--beta 0,5", "expected a number such as")]
#[case("--depth int64", "gpumat has u8")]
fn a_bad_value_is_a_mistake_in_the_arguments(
    folder: Folder,
    #[case] option: &str,
    #[case] message: &str,
) {
    let output = folder.gpumat(&format!("convert a.npy -o out.npy {option}"));
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains(message));
}

#[rstest]
fn a_region_is_a_list_too(folder: Folder, #[values("1 0 1 1", "(1, 0, 1, 1)")] region: &str) {
    folder.put_npy("a.npy", "|u1", "3,", &[1u8, 5, 9]);
    let output = folder.command("minmax a.npy --json --roi").arg(region).output().unwrap();
    let found = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["channels"][0];
    assert_eq!([&found["min"], &found["max"]], [5, 5]);
}
