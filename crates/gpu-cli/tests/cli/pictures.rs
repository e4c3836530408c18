//! BMP, PNM and WebP, and what gpumat says of pictures that it does not show as a viewer would.

use bytemuck::bytes_of;
use rstest::rstest;

use crate::encode::tag::ORIENTATION;
use crate::encode::{bmp, exif, flat_jpeg, png, tiff, webp};
use crate::support::{Folder, folder};

const BASELINE: u8 = 0xc0;

#[rstest]
#[case::bmp(bmp([1, 2], 24, &[], &[1, 2, 3, 0, 4, 5, 6, 0]), "1x2 of u8x3", &[6, 5, 4, 3, 2, 1])]
#[case::bmp_palette(bmp([2, 1], 1, &[[1, 2, 3, 0], [9; 4]], &[0x80, 0, 0, 0]), "2x1 of u8x3", &[9, 9, 9, 3, 2, 1])]
#[case::bmp_grey(bmp([2, 1], 8, &[[4; 4], [9; 4]], &[1, 0, 0, 0]), "2x1 of u8", &[9, 4])]
#[case::pbm(b"P4 2 1\n\x80".into(), "2x1 of u8", &[0, 255])]
#[case::ppm(b"P6\n# note\n1 1\n255\n\x01\x02\x03".into(), "1x1 of u8x3", &[1, 2, 3])]
#[case::pgm(b"P5 1 1 65535\n\x01\x02".into(), "1x1 of u16", bytes_of(&258u16))]
#[case::twelve_bits(b"P5 2 1 4095\n\x0f\xff\0\x01".into(), "2x1 of u16", bytes_of(&[4095u16, 1]))]
#[case::text(b"P2\r\n2 1\r\n100\r\n7 100\r\n".into(), "2x1 of u8", &[7, 100])]
#[case::pam(b"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 2\nMAXVAL 999\nENDHDR\n\x01\x02\0\x03".into(), "1x1 of u16x2", bytes_of(&[258u16, 3]))]
#[case::webp(webp([2, 1], [1, 2, 3, 255]), "2x1 of u8x3", &[1, 2, 3, 1, 2, 3])]
#[case::webp_alpha(webp([1, 1], [1, 2, 3, 4]), "1x1 of u8x4", &[1, 2, 3, 4])]
fn a_picture_gives_its_own_numbers(
    folder: Folder,
    #[case] file: Vec<u8>,
    #[case] description: &str,
    #[case] expected: &[u8],
) {
    assert_eq!(folder.decode(&file), (description.into(), expected.into()));
}

/// A WebP whose frames are each one pixel.
fn animation() -> Vec<u8> {
    let frame = [&b"ANMF\x28\0\0\0"[..], &[0; 16], &webp([1, 1], [0; 4])[12..]].concat();
    let head = [&b"WEBPVP8X\x0a\0\0\0\x02"[..], &[0; 9], b"ANIM\x06\0\0\0", &[0; 6]].concat();
    let body = [head, frame.repeat(2)].concat();
    [&b"RIFF"[..], &(body.len() as u32).to_le_bytes(), &body].concat()
}

fn with_bad_checksum() -> Vec<u8> {
    let mut file = png([1, 1], [8, 0], &[], &[0]);
    file[30] ^= 1;
    file
}

#[rstest]
#[case(animation(), "the WebP is an animation")]
#[case(b"P5 1 1 255\n\x01P5 1 1 255\n\x02".into(), "the PNM has several images")]
#[case(b"P7\nWIDTH 1\nENDHDR\n".into(), "the PNM header is incomplete")]
#[case(b"P5 2 1 255\n\x01".into(), "the file is cut short")]
#[case(bmp([1, 2], 24, &[], &[0; 4]), "the file is cut short")]
#[case(webp([1, 1], [0; 4])[..35].into(), "the file is cut short")]
#[case(b"P6 99999 99999 255\n".into(), "over the limit")]
#[case(bmp([60_000; 2], 24, &[], &[]), "over the limit")]
#[case(flat_jpeg(0xc1, 12, 1, &[]), "in: the JPEG has 12-bit samples")]
#[case(flat_jpeg(0xc3, 16, 1, &[]), "in: the JPEG has 16-bit samples")]
#[case(flat_jpeg(0xc9, 8, 1, &[]), "in: the JPEG has arithmetic coding")]
#[case(flat_jpeg(0xf7, 8, 1, &[]), "in: the JPEG is a JPEG-LS")]
#[case(flat_jpeg(BASELINE, 8, 2, &[]), "in: the JPEG has 2 channels")]
#[case(with_bad_checksum(), "while decoding IHDR chunk")]
fn a_picture_that_is_not_read_says_why(
    folder: Folder,
    #[case] file: Vec<u8>,
    #[case] message: &str,
) {
    folder.put("in", file);
    folder.refuse("minmax in", message);
}

fn turned_jpeg(orientation: u16) -> Vec<u8> {
    flat_jpeg(BASELINE, 8, 3, &[(0xe1, &[b"Exif\0\0", &exif(orientation)[..]].concat())])
}

#[rstest]
#[case::jpeg(turned_jpeg)]
#[case::png(|turn| png([1, 1], [8, 0], &[(b"eXIf", &exif(turn))], &[0]))]
#[case::tiff(|turn| tiff([1, 1], &[&[(ORIENTATION, &[turn])]], &[&[0]]))]
fn an_ignored_rotation_gets_a_note(folder: Folder, #[case] file: fn(u16) -> Vec<u8>) {
    for (orientation, notes) in [(1, 0), (2, 1), (6, 1)] {
        folder.put("in", file(orientation));
        assert_eq!(folder.notes("minmax in").matches("gpumat: in: its rotation").count(), notes);
    }
}

#[rstest]
fn cmyk_becomes_rgb_with_a_note(folder: Folder, #[values(0, 2)] transform: u8) {
    let adobe = [&b"Adobe\0\x64\0\0\0\0"[..], &[transform]].concat();
    let (description, pixels) = folder.decode(&flat_jpeg(BASELINE, 8, 4, &[(0xee, &adobe)]));
    // Half of each ink and half of black leave a quarter of the light.
    assert_eq!((&*description, pixels), ("8x8 of u8x3", vec![64; 192]));
    assert!(folder.notes("minmax in").contains("in: its CMYK is turned into RGB"));
}

#[rstest]
fn a_note_does_not_join_an_error(folder: Folder) {
    folder.put("in", turned_jpeg(6));
    folder.refuse("minmax in --roi 0,0,9,9", "reaches outside");
}

#[rstest]
fn a_note_that_nobody_reads_is_no_failure(folder: Folder) {
    folder.put("in", turned_jpeg(6));
    let (_, closed) = std::io::pipe().unwrap();
    assert!(folder.command("minmax in").stderr(closed).output().unwrap().status.success());
}
