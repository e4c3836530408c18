//! Files that cannot be read, or must not be.

use rstest::rstest;

use crate::encode::tag::*;
use crate::encode::{npy, png, tiff, zlib};
use crate::support::{Folder, folder, grey_jpeg, photograph};
#[cfg(unix)]
use crate::support::{assert_fails, in_shell};

/// The photograph, with another size in its header.
fn jpeg(width: u16, height: u16) -> Vec<u8> {
    let mut file = photograph();
    let frame = file.windows(5).rposition(|bytes| matches!(bytes, [0xff, 0xc0..=0xc2, 0, 17, 8]));
    file[frame.unwrap() + 5..][..4]
        .copy_from_slice([height, width].map(u16::to_be_bytes).as_flattened());
    file
}

#[rstest]
#[case(npy("<c8", "False", "1,", &[0; 8]), "its elements are complex")]
#[case(npy("|u1", "False", "1, 1, 1, 1", &[0]), "it has 4 dimensions")]
#[case(npy("|u1", "False", &"(".repeat(50), &[0]), "its elements are records")]
#[case(b"PK\x03\x04".into(), "the archive cannot be opened")]
#[case(png([1, 1], [8, 0], &[(b"acTL", &[0, 0, 0, 2, 0, 0, 0, 0])], &[0]), "the PNG is an animation")]
#[case(tiff([1, 1], &[&[], &[]], &[&[0]]), "the TIFF has several pages")]
#[case(tiff([1, 1], &[&[], &[(SUBFILE, &[1])], &[]], &[&[0]]), "the TIFF has several pages")]
#[case(tiff([1, 1], &[&[(BITS, &[64]), (FORMAT, &[2])]], &[&[0; 8]]), "its elements are i64")]
#[case(tiff([1, 1], &[&[(BITS, &[64]), (FORMAT, &[6])]], &[&[0; 8]]), "its elements are complex")]
#[case(tiff([1, 1], &[&[(BITS, &[12]), (FORMAT, &[2])]], &[&[0; 2]]), "the TIFF has 12-bit samples")]
#[case(tiff([1, 1], &[&[(COMPRESSION, &[34925])]], &[&[0]]), "compression is LZMA")]
#[case(tiff([1, 1], &[&[]], &[&[]]), "the file is cut short")]
#[case(tiff([1, 1], &[&[(COLOR, &[5]), (SAMPLES, &[4])]], &[&[0; 4]]), "the TIFF has CMYK colour")]
#[case(tiff([8, 8], &[&[(COMPRESSION, &[7])]], &[&grey_jpeg(9, 8)]), "has a JPEG of 9x8 where")]
#[case(tiff([8, 8], &[&[(COMPRESSION, &[7])]], &[grey_jpeg(8, 8).split_last_chunk::<3>().unwrap().0]), "cut short")]
#[case(jpeg(1000, 2000), "the JPEG is damaged or cut short")]
fn what_cannot_be_read_is_named(folder: Folder, #[case] file: Vec<u8>, #[case] message: &str) {
    folder.put("in", file);
    folder.refuse("convert in -o out.npy", message);
}

#[rstest]
#[case(npy("<u2", "False", "2,", &[1; 4]))]
#[case(png([2, 1], [8, 0], &[], &[1, 2]))]
#[case(tiff([2, 1], &[&[(COMPRESSION, &[8])]], &[&zlib(&[1, 2])]))]
#[case(photograph())]
fn a_file_is_refused_wherever_it_is_cut(folder: Folder, #[case] file: Vec<u8>) {
    for length in (6..file.len()).rev().step_by(file.len() / 20) {
        folder.put("in", &file[..length]);
        folder.refuse("convert in -o out.npy --device cpu", "in: the file is cut short");
    }
}

#[cfg(target_os = "linux")]
#[rstest]
#[case(npy("|u1", "False", "60000, 60000", &[0]), "cut short: 60000x60000 pixels")]
#[case(npy("|u1", "False", "4294967296, 4294967296", &[0]), "its shape is damaged, or too large")]
#[case(npy("|u1", "False", "0x100000000, 0x100000000", &[0]), "its shape is damaged")]
#[case(tiff([1, 60_000], &[&[(TILE_WIDTH, &[60_000]), (TILE_HEIGHT, &[30_000]), (SAMPLES, &[2]), (COMPRESSION, &[8])]], &[&[0], &[0]]), "over the limit")]
#[case(b"\x93NUMPY\x02\0\xff\xff\xff\xff".into(), "its header claims 4294967295 bytes")]
#[case(png([60_000; 2], [8, 0], &[], &[0]), "cut short: 60000x60000 pixels")]
#[case(tiff([60_000; 2], &[&[]], &[&[0]]), "cut short: 60000x60000 pixels")]
#[case(tiff([60_000; 2], &[&[(BITS, &[16]), (COMPRESSION, &[8])]], &[&[0]]), "over the limit of 4.0 GiB")]
#[case(jpeg(30_000, 30_000), "cut short: 30000x30000 pixels")]
fn a_header_that_lies_is_refused_in_64_mib(
    folder: Folder,
    #[case] file: Vec<u8>,
    #[case] message: &str,
) {
    folder.put("in", file);
    let mut limited = in_shell(&folder, r#"ulimit -d 65536 && exec "$0" minmax in --device cpu"#);
    // Threads' stacks count too.
    limited.env("RAYON_NUM_THREADS", "1");
    assert_fails(&limited.output().unwrap(), message);
}

#[rstest]
#[case(npy("<u2", "False", "3,", &[0; 6]), 6)]
#[case(png([2, 1], [1, 3], &[(b"PLTE", &[0; 3])], &[0]), 6)]
#[case(tiff([6, 1], &[&[(BITS, &[1])]], &[&[0]]), 6)]
#[case(photograph(), 1000 * 872 * 3)]
fn the_limit_is_on_the_decoded_pixels(folder: Folder, #[case] file: Vec<u8>, #[case] bytes: usize) {
    folder.put("in", file);
    folder.succeed(&format!("minmax in --max-size {bytes}"));
    folder.refuse(&format!("minmax in --max-size {}", bytes - 1), "; raise --max-size");
}

#[cfg(unix)]
#[rstest]
fn a_write_that_runs_out_of_room_keeps_the_old_file(folder: Folder) {
    folder.put("in", photograph());
    folder.put("out.npy", "precious");
    let script = r#"trap '' XFSZ; ulimit -f 64 && exec "$0" convert in -o out.npy --device cpu"#;
    assert_fails(&in_shell(&folder, script).output().unwrap(), "out.npy: File too large");
    assert_eq!(folder.get("out.npy"), b"precious");
    assert_eq!(std::fs::read_dir(folder.0.path()).unwrap().count(), 2);
}
