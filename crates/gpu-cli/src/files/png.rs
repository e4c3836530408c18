//! PNG. Palettes, transparent colours and samples of under 8 bits are expanded.

use std::io::{Seek, Write};

use anyhow::{Result, anyhow, bail, ensure};
use gpu_core::{Depth, HostMat, PixelType, Size};
use image::codecs::png::PngEncoder;
use image::metadata::Orientation;
use image::{ExtendedColorType, ImageEncoder};
use png::{BitDepth, Decoder, DecodingError, Limits, Transformations};

use super::source::{NextBytes, require_data, zeroed};
use super::{Picture, Source, image_sides};

/// No deflate stream expands by more.
const GREATEST_RATIO: u64 = 1032;
/// What the decoder may take for chunks that are not pixels.
const METADATA_BYTES: usize = 64 << 20;

pub(super) fn read(source: Source) -> Result<Picture> {
    decode(source).map_err(|error| match error.downcast_ref() {
        Some(DecodingError::Format(fault)) => {
            anyhow!("the PNG cannot be decoded: {}", with_plain_chunk_name(&fault.to_string()))
        }
        _ => error,
    })
}

/// The decoder names a chunk as `ChunkType { type: IDAT, critical: true, … }`. This leaves `IDAT`.
fn with_plain_chunk_name(message: &str) -> String {
    let plain = || {
        let (before, rest) = message.split_once("ChunkType { type: ")?;
        let (name, after) = (rest.split_once(", critical")?.0, rest.rsplit_once('}')?.1);
        Some([before, name, after].concat())
    };
    plain().unwrap_or_else(|| message.to_owned())
}

fn decode(mut source: Source) -> Result<Picture> {
    let (compressed, reader) = (compressed_bytes(&mut source)?, source.reader);
    source.file.rewind()?;
    let mut decoder = Decoder::new(source.file);
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info()?;
    let size = Size::new(header.width as usize, header.height as usize);
    let raw = (size.area() as u64).saturating_mul(header.bits_per_pixel() as u64) / 8;
    require_data(size, raw / GREATEST_RATIO, compressed)?;
    // The decoder also counts one row, of up to 8 bytes a pixel.
    decoder
        .set_limits(Limits { bytes: METADATA_BYTES.saturating_add(size.width.saturating_mul(8)) });

    let mut decoder = decoder.read_info()?;
    let frames = decoder.info().animation_control.map_or(1, |animation| animation.num_frames);
    ensure!(frames <= 1, "the PNG is an animation, and gpumat reads single images");
    let (color, bits) = decoder.output_color_type();
    let depth = if bits == BitDepth::Sixteen { Depth::U16 } else { Depth::U8 };
    let pixel = PixelType::new(depth, color.samples())?;
    let mut pixels = zeroed(reader.admit(size, pixel)?)?;
    decoder.next_frame(&mut pixels)?;
    if depth == Depth::U16 {
        for sample in pixels.as_chunks_mut().0 {
            *sample = u16::from_be_bytes(*sample).to_ne_bytes();
        }
    }
    let mut picture = Picture::new(size, pixel, pixels, color.samples().is_multiple_of(2))?;
    let exif = decoder.info().exif_metadata.as_deref();
    picture.note_orientation(exif.and_then(Orientation::from_exif_chunk));
    Ok(picture)
}

/// The length of the pixel data. It steps over every chunk up to the last, which must be there.
fn compressed_bytes(source: &mut Source) -> Result<u64> {
    let (_signature, mut total) = (source.file.next_bytes::<8>()?, 0);
    loop {
        let (length, kind) =
            (u32::from_be_bytes(source.file.next_bytes()?), source.file.next_bytes()?);
        source.file.seek_relative(length.into())?;
        let _checksum = source.file.next_bytes::<4>()?;
        match &kind {
            b"IDAT" => total += u64::from(length),
            b"IEND" => return Ok(total),
            _ => ensure!(kind.iter().all(u8::is_ascii_alphabetic), "the PNG is damaged"),
        }
    }
}

pub(super) fn write(pixels: &HostMat, file: impl Write) -> Result<()> {
    use ExtendedColorType::{L8, L16, La8, La16, Rgb8, Rgb16, Rgba8, Rgba16};
    let pixel = pixels.pixel_type();
    let color = match (pixel.depth(), pixel.channels() - 1) {
        (Depth::U8, index @ ..4) => [L8, La8, Rgb8, Rgba8][index],
        (Depth::U16, index @ ..4) => [L16, La16, Rgb16, Rgba16][index],
        _ => bail!(
            "PNG holds 1 to 4 channels of u8 or u16, and the result is {pixel}; \
             write .tif or .npy instead"
        ),
    };
    let (width, height) = image_sides(pixels)?;
    Ok(PngEncoder::new(file).write_image(pixels.as_bytes(), width, height, color)?)
}
