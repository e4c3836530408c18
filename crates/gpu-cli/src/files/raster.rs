//! PNG and JPEG.

use std::io::{Cursor, Write};

use anyhow::{Result, bail, ensure};
use gpu_core::{HostMat, PixelType, Size};
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::{ColorType, ImageDecoder, ImageEncoder, ImageFormat, ImageReader};

use super::{Picture, depth_of, image_sides, zeroed};

const JPEG_QUALITY: u8 = 95;

pub(super) fn read(bytes: &[u8], format: ImageFormat) -> Result<Picture> {
    ensure!(format != ImageFormat::Jpeg || is_whole_jpeg(bytes), "the JPEG is cut short");
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.no_limits();
    let decoder = reader.into_decoder()?;
    let ((width, height), color) = (decoder.dimensions(), decoder.color_type());
    let mut pixels = zeroed(decoder.total_bytes().try_into()?)?;
    decoder.read_image(&mut pixels)?;
    Picture::new(
        Size::new(width as usize, height as usize),
        pixel_type(color)?,
        pixels,
        color.has_alpha(),
    )
}

/// Whether the image's end marker is there. Without it, the decoder makes up the missing rows.
fn is_whole_jpeg(mut bytes: &[u8]) -> bool {
    loop {
        bytes = match bytes {
            [0xff, 0xd9, ..] => return true,
            // A segment with a length, which may hold a thumbnail with its own end.
            [0xff, 0xc0..=0xcf | 0xda..=0xfe, high, low, ..] => {
                bytes.get(2 + usize::from(u16::from_be_bytes([*high, *low]))..).unwrap_or_default()
            }
            [_, rest @ ..] => rest,
            [] => return false,
        }
    }
}

fn pixel_type(color: ColorType) -> Result<PixelType> {
    let channels = usize::from(color.channel_count());
    Ok(PixelType::new(depth_of("u", usize::from(color.bytes_per_pixel()) / channels)?, channels)?)
}

pub(super) fn write_png(pixels: &HostMat, file: impl Write) -> Result<()> {
    use ColorType::{L8, L16, La8, La16, Rgb8, Rgb16, Rgba8, Rgba16};
    let colors = [L8, La8, Rgb8, Rgba8, L16, La16, Rgb16, Rgba16];
    write(pixels, PngEncoder::new(file), &colors, "PNG holds 1 to 4 channels of u8 or u16")
}

pub(super) fn write_jpeg(pixels: &HostMat, file: impl Write) -> Result<()> {
    let encoder = JpegEncoder::new_with_quality(file, JPEG_QUALITY);
    write(pixels, encoder, &[ColorType::L8, ColorType::Rgb8], "JPEG holds 1 or 3 channels of u8")
}

fn write(
    pixels: &HostMat,
    encoder: impl ImageEncoder,
    colors: &[ColorType],
    limit: &str,
) -> Result<()> {
    let pixel = pixels.pixel_type();
    let Some(&color) =
        colors.iter().find(|&&color| pixel_type(color).is_ok_and(|held| held == pixel))
    else {
        bail!("{limit}, and the result is {pixel}; write .tif or .npy instead");
    };
    let (width, height) = image_sides(pixels)?;
    Ok(encoder.write_image(pixels.as_bytes(), width, height, color.into())?)
}
