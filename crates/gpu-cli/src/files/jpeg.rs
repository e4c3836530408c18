//! JPEG, as grey or RGB.

use std::io::{BufRead, Seek, Write};

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use gpu_core::{Depth, HostMat, PixelType, Size};
use image::codecs::jpeg::JpegEncoder;
use image::metadata::Orientation;
use image::{ExtendedColorType, ImageEncoder};
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::source::{NextBytes, require_data, zeroed};
use super::{Picture, Source, image_sides};

const QUALITY: u8 = 95;
const MAX_SIDE: u16 = u16::MAX;
/// Each block of 8 by 8 pixels takes at least a bit.
const MOST_PIXELS_PER_BYTE: u64 = 512;

pub(super) fn read(source: Source) -> Result<Picture> {
    let mut jpeg = open(source.file, |stored| match stored {
        ColorSpace::Luma => stored,
        _ => ColorSpace::RGB,
    })?;
    let (size, pixel) = (jpeg.size, jpeg.pixel);
    let stored = jpeg.decoder.input_colorspace();
    if let Some(ColorSpace::MultiBand(channels)) = stored {
        bail!("the JPEG has {channels} channels, and gpumat reads grey, colour and CMYK");
    }
    require_data(size, size.area() as u64 / MOST_PIXELS_PER_BYTE, source.length)?;
    source.reader.admit(size, pixel)?;
    let mut picture = Picture::new(size, pixel, jpeg.decode()?, false)?;
    picture
        .note_orientation(jpeg.decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif)));
    if matches!(stored, Some(ColorSpace::CMYK | ColorSpace::YCCK)) {
        picture.notes.push("its CMYK is turned into RGB, with no colour profile");
    }
    Ok(picture)
}

/// A JPEG that has an end, and whose header has been read.
pub(super) struct Opened<R: BufRead + Seek> {
    decoder: JpegDecoder<R>,
    pub(super) size: Size,
    pub(super) pixel: PixelType,
}

/// `choose` is given the colours that are stored, and says which to decode them to.
pub(super) fn open<R: BufRead + Seek>(
    mut file: R,
    choose: fn(ColorSpace) -> ColorSpace,
) -> Result<Opened<R>> {
    find_end(&mut file)?;
    file.rewind()?;
    let options =
        DecoderOptions::default().set_max_width(MAX_SIDE.into()).set_max_height(MAX_SIDE.into());
    // Cameras leave harmless bytes between headers. But among the pixels, to go on after a fault
    // would be to make them up.
    let mut decoder = JpegDecoder::new_with_options(file, options.set_strict_mode(false));
    decoder
        .decode_headers()
        .map_err(|error| explain(error, "the JPEG's header cannot be decoded"))?;
    let header = decoder.dimensions().zip(decoder.input_colorspace().map(choose));
    let ((width, height), color) = header.context("the JPEG has no size")?;
    decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(color));
    let pixel = PixelType::new(Depth::U8, color.num_components())?;
    Ok(Opened { decoder, size: Size::new(width, height), pixel })
}

impl<R: BufRead + Seek> Opened<R> {
    pub(super) fn decode(&mut self) -> Result<Vec<u8>> {
        let mut pixels = zeroed(self.size.area() * self.pixel.bytes())?;
        let decoded = self.decoder.decode_into(&mut pixels);
        decoded.map_err(|error| explain(error, "the JPEG is damaged or cut short"))?;
        Ok(pixels)
    }
}

/// Puts the decoder's `error` down to `fault`, unless the decoder says that it lacks a feature.
fn explain(error: DecodeErrors, fault: &'static str) -> Error {
    let reason = match error {
        DecodeErrors::IoErrors(_) => return anyhow!(fault),
        DecodeErrors::Format(reason) => reason,
        DecodeErrors::FormatStatic(reason) => reason.to_owned(),
        other => other.to_string(),
    };
    let is_lacking = reason.to_lowercase().contains("support");
    anyhow!(reason).context(if is_lacking { "gpumat cannot read this kind of JPEG" } else { fault })
}

/// Refuses the valid kinds of frame that the decoder lacks. `marker` begins the frame's header.
fn require_known_frame(marker: u8, [bits, height @ ..]: [u8; 3]) -> Result<()> {
    let kind = match marker {
        0xc5..=0xc7 | 0xde => "is hierarchical",
        0xc9..=0xcf => "has arithmetic coding",
        0xf7 => "is a JPEG-LS",
        _ if bits != 8 => &format!("has {bits}-bit samples"),
        _ if height == [0, 0] => "gives its height only after its pixels",
        _ => return Ok(()),
    };
    bail!("the JPEG {kind}, which gpumat cannot read")
}

/// Reads on to the image's end marker, so that a file without one is refused before it is decoded.
fn find_end(file: &mut (impl BufRead + Seek)) -> Result<()> {
    loop {
        file.skip_until(0xff)?;
        match file.next_bytes()? {
            [0xd9] => return Ok(()),
            [0xff] => file.seek_relative(-1)?,
            // The header of a frame.
            [marker @ (0xc0..=0xc3 | 0xc5..=0xc7 | 0xc9..=0xcb | 0xcd..=0xcf | 0xde | 0xf7)] => {
                let length = u16::from_be_bytes(file.next_bytes()?);
                require_known_frame(marker, file.next_bytes()?)?;
                file.seek_relative(length.saturating_sub(5).into())?;
            }
            // Another segment with a length, which may hold a thumbnail with its own end.
            [0xc0..=0xcf | 0xda..=0xfe] => {
                let length = u16::from_be_bytes(file.next_bytes()?);
                file.seek_relative(length.saturating_sub(2).into())?;
            }
            _ => {}
        }
    }
}

pub(super) fn write(pixels: &HostMat, file: impl Write) -> Result<()> {
    let (pixel, (width, height)) = (pixels.pixel_type(), image_sides(pixels)?);
    let color = match (pixel.depth(), pixel.channels()) {
        (Depth::U8, 1) => ExtendedColorType::L8,
        (Depth::U8, 3) => ExtendedColorType::Rgb8,
        _ => bail!(
            "JPEG holds 1 or 3 channels of u8, and the result is {pixel}; write .tif or .npy instead"
        ),
    };
    ensure!(
        width.max(height) <= MAX_SIDE.into(),
        "a side of a JPEG is at most {MAX_SIDE}, and the result is {}; write .png instead",
        pixels.size()
    );
    let encoder = JpegEncoder::new_with_quality(file, QUALITY);
    Ok(encoder.write_image(pixels.as_bytes(), width, height, color)?)
}
