//! NumPy's wide integers, Fortran order and archives.

use bytemuck::{bytes_of, cast_slice};
use rstest::rstest;

use crate::encode::{npy, zip};
use crate::support::{Folder, folder};

#[rstest]
#[case("<i8", [-1i64 << 31, 7].map(i64::to_le_bytes).concat(), [i32::MIN, 7])]
#[case(">i8", [-2i64, 70_000].map(i64::to_be_bytes).concat(), [-2, 70_000])]
#[case("<u4", [0u32, 0x7fff_ffff].map(u32::to_le_bytes).concat(), [0, i32::MAX])]
#[case(">u8", [258u64, 0x7fff_ffff].map(u64::to_be_bytes).concat(), [258, i32::MAX])]
fn wide_integers_are_read_as_i32(
    folder: Folder,
    #[case] descr: &str,
    #[case] pair: Vec<u8>,
    #[case] expected: [i32; 2],
) {
    let found = folder.decode(&npy(descr, "False", "3000, 2", &pair.repeat(3000)));
    assert_eq!(found, ("2x3000 of i32".into(), bytes_of(&expected).repeat(3000)));
}

#[rstest]
#[case("<i8", &(-2_147_483_649i64).to_le_bytes(), "are i64, and -2147483649 does not fit")]
#[case("<u4", &(1u32 << 31).to_le_bytes(), "are u32, and 2147483648 does not fit")]
#[case("<u8", &u64::MAX.to_le_bytes(), "are u64, and 18446744073709551615 does not fit")]
#[case("<M8[ns]", &[0; 8], "are not numbers")]
#[case("|O", &[0; 8], "are not numbers")]
fn elements_that_do_not_fit_are_named(
    folder: Folder,
    #[case] descr: &str,
    #[case] data: &[u8],
    #[case] message: &str,
) {
    folder.put_npy("a.npy", descr, "1,", data);
    folder.refuse("minmax a.npy", message);
}

#[rstest]
fn fortran_order_is_right_across_blocks(
    folder: Folder,
    #[values("|u1", "<i2", "<i4", "<f8")] descr: &str,
    #[values([65, 43, 3], [129, 64, 1], [2, 1, 70], [0, 3, 2])] shape: [usize; 3],
) {
    let ([rows, cols, channels], bytes) = (shape, descr[2..].parse::<usize>().unwrap());
    let data: Vec<u8> = (0..rows * cols * channels * bytes).map(|at| (at % 113) as u8).collect();
    let mut expected = Vec::<u8>::new();
    for y in 0..rows {
        for x in 0..cols {
            for channel in 0..channels {
                expected.extend(&data[(y + rows * (x + cols * channel)) * bytes..][..bytes]);
            }
        }
    }
    let file = npy(descr, "True", &format!("{rows}, {cols}, {channels}"), &data);
    assert_eq!(folder.decode(&file).1, expected);
}

/// Only an optimised build has a speed worth testing.
#[cfg(not(debug_assertions))]
#[rstest]
fn fortran_order_takes_under_five_times_as_long(folder: Folder) {
    let fastest = |fortran| {
        folder.put("a.npy", npy("|u1", fortran, "4096, 4096, 3", &vec![1; 3 << 24]));
        let time = |_| {
            let start = std::time::Instant::now();
            assert!(folder.gpumat("minmax a.npy --device cpu").status.success());
            start.elapsed()
        };
        (0..5).map(time).min().unwrap()
    };
    let (fortran, plain) = (fastest("True"), fastest("False"));
    assert!(fortran < 5 * plain, "{fortran:?} against {plain:?}");
}

fn array() -> Vec<u8> {
    npy("<i8", "True", "2, 2", [1, 2, 3, 4].map(i64::to_le_bytes).as_flattened())
}

#[rstest]
fn an_archive_of_one_array_is_that_array(folder: Folder, #[values(false, true)] is_deflated: bool) {
    let archive = zip(&[("__MACOSX/._a.npy", b"attributes"), ("a.npy", &array())], is_deflated);
    assert_eq!(folder.decode(&archive), ("2x2 of i32".into(), cast_slice(&[1, 3, 2, 4]).into()));
    folder.refuse("minmax in --max-size 15", "; raise --max-size");
}

#[rstest]
#[case(zip(&[("a.npy", &array()), ("b.npy", &array())], true), "the archive has 2 arrays")]
#[case(zip(&[], false), "an archive with no .npy array")]
#[case(zip(&[("a.npy", b"not an array at all")], false), "is not a .npy file")]
#[case(zip(&[("a.npy", &[array(), vec![0]].concat())], true), "more data than its shape takes")]
#[case(zip(&[("a.npy", &npy("|u1", "False", "60000, 60000", &[0]))], true), "cut short")]
fn any_other_archive_is_refused(folder: Folder, #[case] archive: Vec<u8>, #[case] message: &str) {
    folder.put("a.npz", archive);
    folder.refuse("minmax a.npz", message);
}

#[rstest]
fn a_changed_byte_in_an_archive_is_found(folder: Folder) {
    let mut archive = zip(&[("a.npy", &npy("|u1", "False", "4,", b"data"))], false);
    let data = archive.windows(4).position(|bytes| bytes == b"data").unwrap();
    archive[data] ^= 1;
    folder.put("a.npz", archive);
    folder.refuse("minmax a.npz", "checksum");
}
