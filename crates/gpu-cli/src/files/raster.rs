//! BMP, PNM and WebP, which the `image` crate decodes.

use std::io::{Read, Seek};

use anyhow::{Context, Result, ensure};
use gpu_core::{Depth, PixelType, Size};
use image::codecs::bmp::BmpDecoder;
use image::codecs::pnm::{PnmDecoder, PnmSubtype};
use image::codecs::webp::WebPDecoder;
use image::{ExtendedColorType, ImageDecoder};

use super::source::{NextBytes, zeroed};
use super::{Picture, Reader, Source};

fn decode(mut decoder: impl ImageDecoder, reader: Reader) -> Result<Picture> {
    let ((width, height), color) = (decoder.dimensions(), decoder.color_type());
    let size = Size::new(width as usize, height as usize);
    ensure!(!size.is_empty(), "the image has no pixels");
    let depth =
        if color.bytes_per_pixel() == color.channel_count() { Depth::U8 } else { Depth::U16 };
    let pixel = PixelType::new(depth, color.channel_count().into())?;
    let mut pixels = zeroed(reader.admit(size, pixel)?)?;
    let orientation = decoder.orientation().ok();
    decoder.read_image(&mut pixels)?;
    let mut picture = Picture::new(size, pixel, pixels, color.has_alpha())?;
    picture.note_orientation(orientation);
    Ok(picture)
}

/// A palette of greys is the only way in which a BMP can hold one channel.
pub(super) fn read_bmp(source: Source) -> Result<Picture> {
    let decoder = BmpDecoder::new(source.file)?;
    let is_grey = |&[red, green, blue]: &[u8; 3]| red == green && green == blue;
    let has_one_channel = decoder.get_palette().is_some_and(|colors| colors.iter().all(is_grey));
    let picture = decode(decoder, source.reader)?;
    if !has_one_channel {
        return Ok(picture);
    }
    let (size, rgb) = (picture.pixels.size(), picture.pixels.as_bytes());
    Picture::new(size, Depth::U8.into(), rgb.iter().copied().step_by(3).collect(), false)
}

pub(super) fn read_webp(mut source: Source) -> Result<Picture> {
    let (_signature, length) = (source.file.next_bytes::<4>()?, source.file.next_bytes()?);
    // The decoder would make up the end of a lossy image.
    ensure!(8 + u64::from(u32::from_le_bytes(length)) <= source.length, "the file is cut short");
    source.file.rewind()?;
    let decoder = WebPDecoder::new(source.file)?;
    ensure!(!decoder.has_animation(), "the WebP is an animation, and gpumat reads single images");
    decode(decoder, source.reader)
}

pub(super) fn read_pnm(mut source: Source) -> Result<Picture> {
    // The decoder's own account of a bad header is not fit to show.
    let decoder = PnmDecoder::new(&mut source.file).ok().context(
        "the PNM header is incomplete, or is not of a grey or RGB image of up to 16 bits",
    )?;
    let picture = match decoder.original_color_type() {
        ExtendedColorType::L1 | ExtendedColorType::La1 => decode(decoder, source.reader)?,
        _ => {
            let header = unscaled_header(&decoder);
            decode(PnmDecoder::new(header.as_bytes().chain(&mut source.file))?, source.reader)?
        }
    };
    let mut following = Vec::new();
    source.file.take(16).read_to_end(&mut following)?;
    ensure!(
        !matches!(following.trim_ascii_start(), [b'P', b'1'..=b'7', ..]),
        "the PNM has several images, and gpumat reads single images"
    );
    Ok(picture)
}

/// The decoder stretches samples so that the header's greatest value fills their type. With this
/// header in place of the file's, they keep their values.
fn unscaled_header(decoder: &PnmDecoder<impl Read>) -> String {
    let (width, height) = decoder.dimensions();
    let greatest = if decoder.header().maximal_sample() > 255 { 65535 } else { 255 };
    let channels = usize::from(decoder.color_type().channel_count());
    match decoder.subtype() {
        PnmSubtype::ArbitraryMap => format!(
            "P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH {channels}\nMAXVAL {greatest}\n\
             TUPLTYPE {}\nENDHDR\n",
            ["GRAYSCALE", "GRAYSCALE_ALPHA", "RGB", "RGB_ALPHA"][channels - 1]
        ),
        kind => format!("{} {width} {height} {greatest}\n", kind.magic_constant().escape_ascii()),
    }
}
