//! TIFF, in every depth and with any number of channels.

use std::io::{Cursor, Seek, Write};

use anyhow::{Context, Result, bail, ensure};
use gpu_core::{HostMat, PixelType, Size};
use tiff::ColorType;
use tiff::decoder::{Decoder, Limits};
use tiff::encoder::TiffEncoder;
use tiff::tags::{ExtraSamples, PhotometricInterpretation, SampleFormat, Tag};

use super::{Picture, depth_of, gather, image_sides, zeroed};

pub(super) fn read(bytes: &[u8]) -> Result<Picture> {
    let mut limits = Limits::unlimited();
    limits.ifd_value_size = bytes.len();
    let mut decoder = Decoder::new(Cursor::new(bytes))?.with_limits(limits);
    ensure!(!decoder.more_images(), "the TIFF has several pages, and gpumat reads single images");
    let ((width, height), color) = (decoder.dimensions()?, decoder.colortype()?);
    let (width, height, channels) =
        (width as usize, height as usize, usize::from(color.num_samples()));
    let samples = decoder.find_tag_unsigned(Tag::SamplesPerPixel)?.unwrap_or(1usize);
    ensure!(
        samples == channels,
        "the TIFF has {samples} channels, and only {channels} can be decoded"
    );
    ensure!(
        !matches!(color, ColorType::Palette(_)),
        "the TIFF has a palette; save it as grey or RGB"
    );
    let bits = usize::from(color.bit_depth());
    ensure!(bits.is_multiple_of(8), "the TIFF has {bits}-bit samples; save it with 8 bits or more");

    let layout = decoder.image_buffer_layout()?;
    let kind = match layout.sample_format {
        SampleFormat::Uint => "u",
        SampleFormat::Int => "i",
        SampleFormat::IEEEFP => "f",
        other => bail!("the TIFF's samples ({other:?}) are not real numbers"),
    };
    let pixel = PixelType::new(depth_of(kind, bits / 8)?, channels)?;
    let mut pixels = zeroed(layout.complete_len)?;
    decoder.read_image_bytes(&mut pixels)?;
    if layout.planes > 1 {
        ensure!(pixels.len() == width * height * pixel.bytes(), "the TIFF's planes differ in size");
        pixels = gather(&pixels, bits / 8, [height, width, channels], [width, 1, width * height]);
    }
    let extra = decoder.find_tag_unsigned_vec::<u16>(Tag::ExtraSamples)?.unwrap_or_default();
    let has_alpha = channels > 1
        && extra.last().is_some_and(|&kind| kind != ExtraSamples::Unspecified.to_u16());
    Picture::new(Size::new(width, height), pixel, pixels, has_alpha)
}

/// One uncompressed strip. The encoder's own image types lack most depths and channel counts.
pub(super) fn write(pixels: &HostMat, file: impl Write + Seek) -> Result<()> {
    let (width, height) = image_sides(pixels)?;
    let (depth, channels) = (pixels.pixel_type().depth(), pixels.pixel_type().channels());
    let length = u32::try_from(pixels.as_bytes().len())
        .ok()
        .context("a TIFF holds at most 4 GB; write .npy instead")?;
    let format = match &depth.name()[..1] {
        "u" => SampleFormat::Uint,
        "i" => SampleFormat::Int,
        _ => SampleFormat::IEEEFP,
    };
    let (colors, meaning) = match channels {
        3 | 4 => (3, PhotometricInterpretation::RGB),
        _ => (1, PhotometricInterpretation::BlackIsZero),
    };
    let extra = if channels == colors + 1 {
        ExtraSamples::UnassociatedAlpha
    } else {
        ExtraSamples::Unspecified
    };

    let mut encoder = TiffEncoder::new(file)?;
    let mut directory = encoder.image_directory()?;
    let strip = u32::try_from(directory.write_data(pixels.as_bytes())?)?;
    for (tag, value) in [
        (Tag::ImageWidth, width),
        (Tag::ImageLength, height),
        (Tag::RowsPerStrip, height),
        (Tag::StripOffsets, strip),
        (Tag::StripByteCounts, length),
    ] {
        directory.write_tag(tag, value)?;
    }
    for (tag, value, count) in [
        (Tag::Compression, 1, 1),
        (Tag::PhotometricInterpretation, meaning.to_u16(), 1),
        (Tag::SamplesPerPixel, channels as u16, 1),
        (Tag::BitsPerSample, 8 * depth.bytes() as u16, channels),
        (Tag::SampleFormat, format.to_u16(), channels),
        (Tag::ExtraSamples, extra.to_u16(), channels - colors),
    ] {
        if count > 0 {
            directory.write_tag(tag, vec![value; count].as_slice())?;
        }
    }
    Ok(directory.finish()?)
}
