//! What a TIFF says of its samples, and whether they can be read.

use anyhow::{Result, bail, ensure};
use gpu_core::{Depth, PixelType, Size};
use tiff::tags::{CompressionMethod, Predictor, SampleFormat, Tag};

use super::stand_in::Signature;
use super::tags::Tags;
use crate::files::depth_of;

pub(super) struct Header {
    pub(super) signature: Signature,
    pub(super) size: Size,
    /// The type of the samples, once each has whole bytes of its own.
    pub(super) stored: PixelType,
    pub(super) bits: usize,
    pub(super) format: SampleFormat,
    pub(super) compression: CompressionMethod,
    pub(super) predictor: u16,
    /// Whether the bits of each stored byte run from the least significant.
    pub(super) is_reversed: bool,
    /// What all its JPEG strips or tiles share, if anything.
    pub(super) jpeg_tables: Vec<u8>,
}

impl Header {
    pub(super) fn read(tags: &mut Tags<'_>) -> Result<Self> {
        let size =
            Size::new(tags.side(Tag::ImageWidth, "width")?, tags.side(Tag::ImageLength, "height")?);
        let compression = compression(tags.integer_or(Tag::Compression, 1)?)?;
        let channels = tags.integer_or(Tag::SamplesPerPixel, 1u16)?.into();
        let mut common = |tag| {
            let values = tags.integers::<u16>(tag)?;
            let is_uniform = values.iter().all(|&value| value == values[0]);
            ensure!(is_uniform, "the TIFF's channels differ in type, and gpumat needs one for all");
            Ok(values.first().copied().unwrap_or(1))
        };
        let bits = common(Tag::BitsPerSample)?.into();
        let format = SampleFormat::from_u16_exhaustive(common(Tag::SampleFormat)?);
        let header = Self {
            signature: tags.signature,
            size,
            stored: PixelType::new(depth(format, bits)?, channels)?,
            bits,
            format,
            compression,
            predictor: tags.integer_or(Tag::Predictor, 1)?,
            is_reversed: tags.integer_or(Tag::FillOrder, 1u16)? == 2,
            jpeg_tables: tags.bytes(Tag::JPEGTables)?,
        };

        let predictor_fits = match Predictor::from_u16(header.predictor) {
            Some(Predictor::None) => true,
            Some(Predictor::Horizontal) => !header.is_packed(),
            Some(Predictor::FloatingPoint) => format == SampleFormat::IEEEFP,
            _ => false,
        };
        ensure!(
            predictor_fits,
            "the TIFF has predictor {} on {bits}-bit samples; save it with no predictor",
            header.predictor
        );
        ensure!(
            compression != CompressionMethod::Fax4 || bits == 1,
            "the TIFF has {bits}-bit samples, and Fax4 holds only single bits"
        );
        Ok(header)
    }

    /// Whether samples share bytes.
    pub(super) fn is_packed(&self) -> bool {
        !self.bits.is_multiple_of(8)
    }
}

fn depth(format: SampleFormat, bits: usize) -> Result<Depth> {
    let kind = match format {
        SampleFormat::Uint => "u",
        SampleFormat::Int => "i",
        SampleFormat::IEEEFP => "f",
        SampleFormat::Unknown(5 | 6) => {
            bail!("its elements are complex, and gpumat has only real numbers")
        }
        _ => bail!("the TIFF does not say what kind of number its samples are"),
    };
    match (kind, bits) {
        ("u", 1 | 2 | 4) => Ok(Depth::U8),
        ("u", 9..16) => Ok(Depth::U16),
        _ if bits.is_multiple_of(8) => depth_of(kind, bits / 8),
        _ => bail!(
            "the TIFF has {bits}-bit samples{}; save it with 8, 16 or 32",
            if kind == "u" { "" } else { " with a sign" }
        ),
    }
}

fn compression(code: u16) -> Result<CompressionMethod> {
    use CompressionMethod::{Deflate, Fax4, LZW, ModernJPEG, OldDeflate, PackBits, ZSTD};
    let method = CompressionMethod::from_u16_exhaustive(code);
    let plain = CompressionMethod::None;
    if [plain, LZW, Deflate, OldDeflate, ZSTD, PackBits, ModernJPEG, Fax4].contains(&method) {
        return Ok(method);
    }
    let name = match code {
        2 => "CCITT RLE",
        3 => "Fax3",
        6 => "old-style JPEG",
        33003..=33005 | 34712 => "JPEG 2000",
        34676 | 34677 => "SGI Log",
        34887 => "LERC",
        34925 => "LZMA",
        50001 => "WebP",
        50002 | 52546 => "JPEG XL",
        _ => &format!("number {code}"),
    };
    bail!(
        "the TIFF's compression is {name}, and gpumat reads LZW, Deflate, ZSTD, PackBits, JPEG and Fax4"
    )
}
