//! Reading a TIFF: its samples as they are stored, and then the colours that they stand for.

use std::borrow::Cow;
use std::io::{Read, Seek, SeekFrom};

use anyhow::Result;
use gpu_core::{Depth, HostMat, PixelType, Size};
use image::metadata::Orientation;
use tiff::tags::Tag;

use super::colors::{Colors, Meaning};
use super::header::Header;
use super::layout::Layout;
use super::no_data::{presence, sample_of};
use super::pages::require_one_page;
use super::tags::Tags;
use crate::files::source::zeroed;
use crate::files::{Picture, Source};

pub(in crate::files) fn read(mut source: Source) -> Result<Picture> {
    let (length, reader) = (source.length, source.reader);
    let mut tags = Tags::open(&mut source)?;
    require_one_page(&mut tags)?;
    let header = Header::read(&mut tags)?;
    let colors = Colors::read(&mut tags, &header)?;
    let layout = Layout::read(&mut tags, &header, length)?;
    let orientation = tags.integer_or(Tag::Orientation, 1).ok().and_then(Orientation::from_exif);
    let no_data_text = tags.text(Tag::GdalNodata)?;
    drop(tags);
    layout.require_data(&header, length)?;
    reader.admit(header.size, colors.pixel)?;
    reader.admit(layout.covered, colors.pixel)?;

    let no_data = no_data_text.trim().parse::<f64>().ok();
    let mut samples = background(&header, &colors, &layout, no_data)?;
    assemble(&header, &layout, &mut source, &mut samples)?;
    // The no-data value is compared with red, green and blue, but with a palette's indices.
    if let Meaning::YCbCr(coding) = &colors.meaning {
        coding.convert_to_rgb(&mut samples);
    }
    let present = no_data.and_then(|value| presence(&samples, header.stored.depth(), value));
    let pixels = colors.show(&header, samples);

    let mut picture = Picture::new(header.size, colors.pixel, pixels, colors.has_alpha)?;
    picture.note_orientation(orientation);
    if let Some(mut present) = present {
        if let Meaning::Palette(_) = colors.meaning {
            present = present.into_iter().flat_map(|flag| [flag; 3]).collect();
        }
        let flags = PixelType::new(Depth::U8, colors.pixel.channels())?;
        picture.present = Some(HostMat::from_bytes((header.size, flags), present)?);
    } else if no_data.is_none() && !no_data_text.trim().is_empty() {
        picture.notes.push("its no-data value is not a number, and is ignored");
    }
    Ok(picture)
}

/// Room for the samples. What a sparse file leaves out is its no-data value, or else 0.
fn background(
    header: &Header,
    colors: &Colors,
    layout: &Layout,
    no_data: Option<f64>,
) -> Result<Vec<u8>> {
    let mut samples = zeroed(header.size.area() * header.stored.bytes())?;
    if !layout.is_sparse() {
        return Ok(samples);
    }
    let fits = |&value: &f64| !header.is_packed() || value < f64::from(1 << header.bits);
    let mark = no_data.filter(fits).and_then(|value| sample_of(value, header.stored.depth()));
    let blank = match (&colors.meaning, mark) {
        (Meaning::YCbCr(coding), mark) => coding.grey(mark.map_or(0, |mark| mark[0])).into(),
        (_, Some(mark)) => mark,
        (_, None) => return Ok(samples),
    };
    samples.iter_mut().zip(blank.iter().cycle()).for_each(|(byte, blank)| *byte = *blank);
    Ok(samples)
}

/// Puts the strips or tiles of every plane together, as packed rows with the channels side by side.
fn assemble(
    header: &Header,
    layout: &Layout,
    source: &mut Source,
    samples: &mut [u8],
) -> Result<()> {
    let (Size { width, height }, pixel) = (header.size, header.stored.bytes());
    // The bytes that a plane holds of one pixel.
    let part = pixel / layout.planes;
    for chunk in layout.chunks() {
        source.file.seek(SeekFrom::Start(chunk.place.start))?;
        let data = source.file.by_ref().take(chunk.place.end - chunk.place.start);
        let rows = chunk.decode(header, layout, data)?;
        for (y, row) in (chunk.top..height).zip(rows.chunks_exact(layout.row_bytes)) {
            let from = &unpack(row, header)[..layout.whole.width.min(width - chunk.left) * part];
            let to = &mut samples[(y * width + chunk.left) * pixel + chunk.plane * part..];
            if layout.planes == 1 {
                to[..from.len()].copy_from_slice(from);
            } else {
                let pairs = to.chunks_mut(pixel).zip(from.chunks_exact(part));
                pairs.for_each(|(to, from)| to[..part].copy_from_slice(from));
            }
        }
    }
    Ok(())
}

/// `row` with whole bytes for each sample. Packed samples start with their highest bit, in a file
/// of either byte order.
fn unpack<'a>(row: &'a [u8], header: &Header) -> Cow<'a, [u8]> {
    if !header.is_packed() {
        return row.into();
    }
    let (bits, count) = (header.bits, 8 * row.len() / header.bits);
    let samples = (0..count).map(|index| {
        let (byte, skipped) = (index * bits / 8, index * bits % 8);
        let window = [0, 1, 2, 3].map(|ahead| row.get(byte + ahead).copied().unwrap_or(0));
        (u32::from_be_bytes(window) << skipped >> (32 - bits)) as u16
    });
    match bits {
        ..8 => samples.map(|sample| sample as u8).collect(),
        _ => samples.flat_map(u16::to_ne_bytes).collect(),
    }
}
