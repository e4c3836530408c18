//! Files as people have them.

use bytemuck::bytes_of;
use rstest::rstest;
use serde_json::json;

use crate::encode::tag::*;
use crate::encode::{Chunk, Tags, lzw, npy, png, tiff, zlib};
use crate::support::{Folder, folder, grey_jpeg};

const PLTE: Chunk<'_> = (b"PLTE", &[9, 8, 7, 0, 0, 0]);

#[rstest]
#[case::one_bit([1, 0], &[], &[0b1000_0000], "u8", &[255, 0])]
#[case::two_bits([2, 0], &[], &[0b0110_0000], "u8", &[85, 170])]
#[case::four_bits([4, 0], &[], &[0x1f], "u8", &[17, 255])]
#[case::sixteen_bits([16, 0], &[], &[1, 2, 3, 4], "u16", bytes_of(&[258u16, 772]))]
#[case::alpha([8, 4], &[], &[1, 2, 3, 4], "u8x2", &[1, 2, 3, 4])]
#[case::palette([1, 3], &[PLTE], &[0b1000_0000], "u8x3", &[0, 0, 0, 9, 8, 7])]
#[case::clear_palette([8, 3], &[PLTE, (b"tRNS", &[5])], &[1, 0], "u8x4", &[0, 0, 0, 255, 9, 8, 7, 5])]
fn a_png_is_expanded_to_whole_bytes(
    folder: Folder,
    #[case] kind: [u8; 2],
    #[case] chunks: &[Chunk<'_>],
    #[case] row: &[u8],
    #[case] pixel: &str,
    #[case] expected: &[u8],
) {
    assert_eq!(
        folder.decode(&png([2, 1], kind, chunks, row)),
        (format!("2x1 of {pixel}"), expected.into())
    );
}

#[rstest]
#[case::big_endian(&[(BITS, &[16u16][..])], &[&[1u8, 2, 3, 4][..]], "u16", bytes_of(&[258u16, 772]))]
#[case::float(&[(BITS, &[32u16][..]), (FORMAT, &[3])], &[&[0xc0u8, 0, 0, 0, 0x3f, 0x80, 0, 0][..]], "f32", bytes_of(&[-2f32, 1.0]))]
#[case::deflate(&[(COMPRESSION, &[8u16][..]), (PREDICTOR, &[2])], &[&zlib(&[5, 2])[..]], "u8", &[5, 7])]
#[case::lzw(&[(COMPRESSION, &[5u16][..])], &[&lzw(&[5, 2])[..]], "u8", &[5, 2])]
#[case::jpeg(&[(COMPRESSION, &[7u16][..])], &[&grey_jpeg(2, 1)[..]], "u8", &[200, 200])]
#[case::packbits(&[(COMPRESSION, &[32773u16][..])], &[&[255u8, 6][..]], "u8", &[6, 6])]
#[case::white_is_zero(&[(BITS, &[1u16][..]), (COLOR, &[0])], &[&[0x80u8][..]], "u8", &[0, 255])]
#[case::four_bits(&[(BITS, &[4u16][..])], &[&[0x1fu8][..]], "u8", &[17, 255])]
#[case::palette(&[(BITS, &[1u16][..]), (COLOR, &[3]), (PALETTE, &[257, 514, 0, 771, 65535, 0])], &[&[0x80u8][..]], "u8x3", &[2, 3, 0, 1, 0, 255])]
#[case::planes(&[(SAMPLES, &[2u16][..]), (PLANAR, &[2])], &[&[1u8, 2][..], &[3, 4]], "u8x2", &[1, 3, 2, 4])]
#[case::infrared(&[(SAMPLES, &[4u16][..]), (COLOR, &[2]), (EXTRA, &[0])], &[&[1u8, 2, 3, 4, 5, 6, 7, 8][..]], "u8x4", &[1, 2, 3, 4, 5, 6, 7, 8])]
#[case::ycbcr(&[(SAMPLES, &[3u16][..]), (COLOR, &[6]), (530, &[1, 1])], &[&[0u8, 128, 128, 100, 78, 178][..]], "u8x3", &[0, 0, 0, 170, 82, 11])]
fn a_tiff_gives_what_a_viewer_shows(
    folder: Folder,
    #[case] tags: Tags<'_>,
    #[case] chunks: &[&[u8]],
    #[case] pixel: &str,
    #[case] expected: &[u8],
) {
    let with_thumbnail = tiff([2, 1], &[tags, &[(SUBFILE, &[1])]], chunks);
    assert_eq!(folder.decode(&with_thumbnail), (format!("2x1 of {pixel}"), expected.into()));
}

#[rstest]
fn tiles_may_overhang_each_plane(folder: Folder) {
    let tags: Tags<'_> = &[
        (SAMPLES, &[2]),
        (PLANAR, &[2]),
        (TILE_WIDTH, &[2]),
        (TILE_HEIGHT, &[2]),
        (COMPRESSION, &[5]),
    ];
    // Four tiles in each plane, numbered in their tens.
    let tiles: Vec<_> = (0..8).map(|tile| lzw(&[0, 1, 2, 3].map(|at| 10 * tile + at))).collect();
    let file = tiff([3, 3], &[tags], &tiles.iter().map(Vec::as_slice).collect::<Vec<_>>());
    let expected = [0, 1, 10, 2, 3, 12, 20, 21, 30].map(|first| [first, first + 40]);
    assert_eq!(folder.decode(&file), ("3x3 of u8x2".into(), expected.concat()));
}

#[rstest]
#[case::row("|u1", "False", "4,", "4x1 of u8", &[1, 0, 1, 1])]
#[case::python_2("|b1", "False", "2L, 2L", "2x2 of u8", &[1, 0, 1, 1])]
#[case::fortran_channels("|i1", "True", "1, 2, 2", "2x1 of i8x2", &[1, 1, 0, 1])]
fn an_array_is_read_in_every_header_version(
    folder: Folder,
    #[case] descr: &str,
    #[case] fortran: &str,
    #[case] shape: &str,
    #[case] description: &str,
    #[case] expected: &[u8],
) {
    let first = npy(descr, fortran, shape, &[1, 0, 1, 1]);
    let later = |version| [&first[..6], &[version, 0, 0x76, 0, 0, 0], &first[10..]].concat();
    for file in [later(2), later(3), first] {
        assert_eq!(folder.decode(&file), (description.into(), expected.into()));
    }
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
#[case::blue(png([2, 1], [8, 6], &[], &[0, 0, 0, 255, 0, 0, 1, 0]))]
#[case::high_byte(png([2, 1], [16, 4], &[], &[0, 0, 9, 9, 1, 0, 0, 0]))]
#[case::black_in_a_palette(png([2, 1], [8, 3], &[PLTE], &[1, 0]))]
#[case::bits(tiff([2, 1], &[&[(BITS, &[1])]], &[&[0x40]]))]
#[case::tiff_alpha(tiff([2, 1], &[&[(SAMPLES, &[2]), (EXTRA, &[2])]], &[&[0, 255, 1, 0]]))]
fn a_mask_selects_by_colour_and_not_by_opacity(folder: Folder, #[case] mask: Vec<u8>) {
    folder.put_npy("a.npy", "|u1", "1, 2", &[3u8, 7]);
    folder.put("mask", mask);
    let expected = json!([{"min": 7, "max": 7, "min_loc": [1, 0], "max_loc": [1, 0]}]);
    assert_eq!(folder.channels("a.npy --mask mask"), expected);
}

#[cfg(unix)]
#[rstest]
fn a_pipe_is_read_as_a_file_is(folder: Folder) {
    use std::io::Write;
    use std::process::{Command, Stdio};

    use crate::support::{photograph, program};

    let mut gpumat = Command::new(program());
    gpumat.args(["minmax", "/dev/stdin", "--json"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut gpumat = gpumat.spawn().unwrap();
    gpumat.stdin.take().unwrap().write_all(&photograph()).unwrap();
    let found: serde_json::Value =
        serde_json::from_slice(&gpumat.wait_with_output().unwrap().stdout).unwrap();
    folder.put("hubble.jpg", photograph());
    assert_eq!(found["channels"], folder.channels("hubble.jpg"));
}

#[rstest]
#[case("png", "|u1", 1)]
#[case("png", "|u1", 4)]
#[case("PNG", "<u2", 3)]
#[case("png", "<u2", 2)]
#[case("tif", "|i1", 3)]
#[case("tif", "<u2", 2)]
#[case("TiFf", "<i4", 7)]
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
fn a_jpeg_is_written_close_to_its_pixels(folder: Folder) {
    folder.put_npy("a.npy", "|u1", "8, 8, 3", &[[200u8, 100, 50]; 64]);
    assert!(folder.succeed("min a.npy 150 -o b.jpg").contains("only roughly"));
    let pixel = image::load_from_memory(&folder.get("b.jpg")).unwrap().into_rgb8()[(4, 4)].0;
    assert!(
        pixel.iter().zip([150, 100, 50]).all(|(found, wanted)| found.abs_diff(wanted) <= 2),
        "{pixel:?}"
    );
}
