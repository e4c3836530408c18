//! TIFFs as cameras, scanners, microscopes and map makers write them.

use bytemuck::{bytes_of, cast_slice};
use rstest::rstest;

use crate::encode::tag::*;
use crate::encode::{Tags, fractions, lzw, packed, text, tiff, zlib, zstd};
use crate::support::{Folder, folder, grey_jpeg};

const YCBCR: Tags<'_> = &[(SAMPLES, &[3]), (COLOR, &[6]), (SUBSAMPLING, &[1, 1])];
const BT_601: [u16; 3] = [2990, 5870, 1140];
const BT_709: [u16; 3] = [2126, 7152, 722];
const FULL: [u16; 6] = [0, 255, 128, 255, 128, 255];
const VIDEO: [u16; 6] = [16, 235, 128, 240, 128, 240];

#[rstest]
#[case(BT_709, FULL, [213, 73, 29])]
#[case(BT_601, VIDEO, [212, 54, 21])]
#[case(BT_709, VIDEO, [226, 68, 18])]
#[case::range_of_rgb(BT_601, [0, 255, 0, 255, 0, 255], [201, 62, 33])]
fn ycbcr_follows_its_weights_and_range(
    folder: Folder,
    #[case] weights: [u16; 3],
    #[case] range: [u16; 6],
    #[case] expected: [u8; 3],
) {
    let (weights, range) = (fractions(&weights, 10_000), fractions(&range, 1));
    let tags = [YCBCR, &[(WEIGHTS, &weights), (RANGE, &range)]].concat();
    assert_eq!(folder.decode(&tiff([1, 1], &[&tags], &[&[100, 90, 200]])).1, expected);
}

#[rstest]
#[case::imagej(&[(DESCRIPTION, &text(b"ImageJ=1.54f\nimages=3\nunit=\xb5m\n")[..])], "several pages")]
#[case::tifffile(&[(DESCRIPTION, &text(b"{\"\xb5\": 1, \"truncated\": true}")[..])], "several pages")]
#[case::metamorph(&[(33629, &[1u16, 1, 1][..])], "several pages")]
#[case::volume(&[(32997, &[5u16][..])], "the TIFF is a volume of 5 slices")]
#[case(&[(SAMPLES, &[3u16][..]), (COLOR, &[6])], "YCbCr colour with subsampled chroma")]
#[case(&[YCBCR[0], YCBCR[1], YCBCR[2], (WEIGHTS, &fractions(&[1, 0, 1], 2))], "divide by zero")]
#[case(&[(SAMPLES, &[3u16][..]), (BITS, &[5, 6, 5])], "the TIFF's channels differ in type")]
#[case(&[(SAMPLES, &[2u16][..]), (FORMAT, &[1, 2])], "the TIFF's channels differ in type")]
#[case(&[(BITS, &[4u16][..]), (PREDICTOR, &[2])], "predictor 2 on 4-bit samples")]
#[case(&[(SAMPLES, &[2u16][..]), (PLANAR, &[3])], "neither side by side nor in planes")]
#[case(&[(PREDICTOR, &[3u16][..])], "predictor 3 on 8-bit samples")]
#[case(&[(BITS, &[16u16][..]), (COLOR, &[3])], "has palette colour in u16")]
#[case(&[(SAMPLES, &[3u16][..]), (COLOR, &[8])], "has Lab colour")]
#[case(&[(COLOR, &[32803u16][..])], "has a camera's raw colour")]
#[case(&[(COMPRESSION, &[34712u16][..])], "compression is JPEG 2000,")]
#[case(&[(COMPRESSION, &[999u16][..])], "compression is number 999,")]
#[case(&[(COMPRESSION, &[50000u16][..])], "compressed pixels cannot be decoded")]
#[case(&[(COUNTS, &[1u16, 1][..]), (OFFSETS, &[8, 9])], "lists 2 strips or tiles, and its size takes 1")]
fn a_tiff_that_is_not_read_says_why(folder: Folder, #[case] tags: Tags<'_>, #[case] message: &str) {
    folder.put("in", tiff([1, 1], &[tags], &[&[0; 9]]));
    folder.refuse("minmax in", message);
}

#[rstest]
fn a_single_image_may_have_the_tags_of_a_stack(folder: Folder) {
    let description = text(b"ImageJ=1.54f\nimages=1\nunit=\xb5m\n");
    let file = tiff([1, 1], &[&[(DESCRIPTION, &description), (32997, &[1])]], &[&[7]]);
    assert_eq!(folder.decode(&file).1, [7]);
}

#[rstest]
fn zstd_is_read_with_its_predictor(folder: Folder) {
    let tags: Tags<'_> = &[(COMPRESSION, &[50000]), (BITS, &[16]), (PREDICTOR, &[2])];
    let file = tiff([3, 1], &[tags], &[&zstd(&[(1, 3), (2, 3)])]);
    assert_eq!(folder.decode(&file).1, bytes_of(&[0x101u16, 0x203, 0x405]));
}

#[rstest]
fn zstd_stops_at_the_size_of_the_pixels(folder: Folder) {
    let two_gigabytes = zstd(&[(0, 128 << 10); 16_000]);
    folder.put("in", tiff([1, 1], &[&[(COMPRESSION, &[50000])]], &[&two_gigabytes]));
    folder.refuse("minmax in", "more ZSTD data than pixels");
}

#[rstest]
fn packed_samples_are_u16_and_unscaled(folder: Folder, #[values(9, 10, 12, 14, 15)] bits: u16) {
    let most = (1 << bits) - 1;
    let samples = [most, 1, 0x155, 0, most - 2, 300];
    // Each row ends within a byte.
    let rows: Vec<_> = samples.chunks(3).flat_map(|row| packed(row, bits.into())).collect();
    let decode = |size, tags: Tags<'_>, data: &[u8]| {
        folder.decode(&tiff(size, &[&[&[(BITS, &[bits][..])], tags].concat()], &[data]))
    };
    let unscaled = cast_slice(&samples).to_vec();
    assert_eq!(decode([3, 2], &[], &rows), ("3x2 of u16".into(), unscaled.clone()));
    let rgb: Tags<'_> = &[(SAMPLES, &[3]), (COLOR, &[2]), (COMPRESSION, &[5])];
    assert_eq!(decode([1, 2], rgb, &lzw(&rows)), ("1x2 of u16x3".into(), unscaled));
    assert_eq!(decode([3, 2], &[(COLOR, &[0])], &rows).1, bytes_of(&samples.map(|at| most - at)));
}

#[rstest]
#[case::plain(1, vec![1, 6, 200])]
#[case::lzw(5, lzw(&[1, 6, 200]))]
#[case::deflate(8, zlib(&[1, 6, 200]))]
#[case::zstd(50000, zstd(&[(1, 1), (6, 1), (200, 1)]))]
fn reversed_bits_are_turned_before_decompression(
    folder: Folder,
    #[case] compression: u16,
    #[case] data: Vec<u8>,
) {
    let reversed: Vec<_> = data.into_iter().map(u8::reverse_bits).collect();
    let file = tiff([3, 1], &[&[(FILL_ORDER, &[2]), (COMPRESSION, &[compression])]], &[&reversed]);
    assert_eq!(folder.decode(&file).1, [1, 6, 200]);
}

#[rstest]
#[case::zero(&[], &[5], &[0, 5])]
#[case::no_data(&[(BITS, &[16u16][..]), (FORMAT, &[2]), (NO_DATA, &text(b"-9999"))], &[0, 5], bytes_of(&[-9999i16, 5]))]
#[case::black(YCBCR, &[5, 128, 128], &[0, 0, 0, 5, 5, 5])]
fn a_tile_that_is_left_out_is_blank(
    folder: Folder,
    #[case] tags: Tags<'_>,
    #[case] second: &[u8],
    #[case] expected: &[u8],
) {
    let tags = [tags, &[(TILE_WIDTH, &[1]), (TILE_HEIGHT, &[1])]].concat();
    assert_eq!(folder.decode(&tiff([2, 1], &[&tags], &[&[], second])).1, expected);
}

#[rstest]
fn a_sparse_image_counts_in_full_against_the_limit(folder: Folder) {
    folder.put("in", tiff([60_000; 2], &[&[(BITS, &[16]), (OFFSETS, &[0])]], &[&[]]));
    folder.refuse("minmax in", "over the limit");
}

#[rstest]
#[case::plain(1, [vec![200], vec![200]])]
#[case::lzw(5, [lzw(&[200]), lzw(&[200])])]
#[case::jpeg(7, [grey_jpeg(1, 1), grey_jpeg(1, 1)])]
fn byte_counts_may_be_absent_or_zero(
    folder: Folder,
    #[case] compression: u16,
    #[case] strips: [Vec<u8>; 2],
    #[values(&[][..], &[0, 0][..])] counts: &[u16],
) {
    let tags: Tags<'_> = &[(COMPRESSION, &[compression]), (ROWS, &[1]), (COUNTS, counts)];
    let file = tiff([1, 2], &[tags], &[&strips[0], &strips[1]]);
    assert_eq!(folder.decode(&file), ("1x2 of u8".into(), vec![200, 200]));
    folder.put("in", &file[..file.len() - strips[1].len()]);
    folder.refuse("minmax in", "cut short");
}

#[rstest]
fn a_bigtiff_is_read(folder: Folder) {
    let mut file =
        b"II\x2b\0\x08\0\0\0\x14\0\0\0\0\0\0\0\x01\x02\x03\x04\x04\0\0\0\0\0\0\0".to_vec();
    for (tag, value) in [(256u16, 2u64), (257, 1), (BITS, 16), (OFFSETS, 16)] {
        file.extend(
            [&tag.to_le_bytes()[..], &[16, 0], &1u64.to_le_bytes(), &value.to_le_bytes()].concat(),
        );
    }
    file.extend([0; 8]);
    assert_eq!(folder.decode(&file).1, bytes_of(&[0x201u16, 0x403]));
}
