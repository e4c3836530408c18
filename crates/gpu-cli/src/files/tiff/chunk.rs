//! Decoding one strip or tile of a TIFF.

use std::io::{self, Cursor, Read};

use anyhow::{Context, Result, bail, ensure};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
use tiff::TiffError;
use tiff::tags::{CompressionMethod, Tag};

use super::header::Header;
use super::layout::{Chunk, Layout};
use crate::files::jpeg;
use crate::files::source::zeroed;

const UNDECODABLE: &str = "the TIFF's compressed pixels cannot be decoded";

impl Chunk {
    /// Its rows, from the stored `data`. Samples of whole bytes are in this machine's byte order.
    pub(super) fn decode(
        &self,
        header: &Header,
        layout: &Layout,
        data: impl Read,
    ) -> Result<Vec<u8>> {
        let mut data: Box<dyn Read> = match header.compression {
            // A JPEG has its own bit order, whatever the TIFF says.
            CompressionMethod::ModernJPEG => return self.decode_jpeg(header, layout, data),
            _ if header.is_reversed => Box::new(Reversed(data)),
            _ => Box::new(data),
        };
        let mut compression = header.compression;
        // The `tiff` crate's own ZSTD needs a C compiler.
        if compression == CompressionMethod::ZSTD {
            data = Box::new(unzstd(data, layout.whole.height * layout.row_bytes)?);
            compression = CompressionMethod::None;
        }
        // It also lacks samples of 9 to 15 bits, so it is given their rows as bytes.
        let (width, channels, bits) = match header.bits {
            9..16 => (layout.row_bytes, 1, 8),
            bits => (layout.whole.width, layout.channels, bits),
        };
        let tags = [
            (Tag::ImageWidth, width as u64),
            (Tag::ImageLength, self.rows as u64),
            (Tag::SamplesPerPixel, channels as u64),
            (Tag::BitsPerSample, bits as u64),
            (Tag::SampleFormat, header.format.to_u16().into()),
            (Tag::Compression, compression.to_u16().into()),
            (Tag::Predictor, header.predictor.into()),
            (Tag::StripByteCounts, self.place.end - self.place.start),
        ];
        let mut rows = zeroed(self.rows * layout.row_bytes)?;
        match header.signature.stand_in(&tags, data)?.read_chunk_bytes(0, &mut rows) {
            Ok(()) => Ok(rows),
            Err(TiffError::IoError(error)) => Err(error).context(UNDECODABLE),
            Err(TiffError::IntSizeError) => {
                bail!("the TIFF's strips are too large for their compression")
            }
            Err(_) => bail!(UNDECODABLE),
        }
    }

    /// The `tiff` crate would make up a JPEG's missing rows, and take one of any size.
    fn decode_jpeg(
        &self,
        header: &Header,
        layout: &Layout,
        mut data: impl Read,
    ) -> Result<Vec<u8>> {
        const MARKER: usize = 2;
        // Shared tables are a JPEG without an image. Its end marker and the chunk's start give way.
        let tables = &header.jpeg_tables;
        let mut bytes = tables[..tables.len().saturating_sub(MARKER)].to_vec();
        if !bytes.is_empty() {
            data.read_exact(&mut [0; MARKER])?;
        }
        data.read_to_end(&mut bytes)?;

        let mut jpeg = jpeg::open(Cursor::new(bytes), |stored| stored)?;
        // The last strip may be padded to the height of the others, or a lone one to whole blocks.
        let (width, rows) = (layout.whole.width, self.rows);
        let fits = jpeg.size.width == width
            && (rows..layout.whole.height + 16).contains(&jpeg.size.height);
        ensure!(
            fits && (jpeg.pixel.channels(), 8) == (layout.channels, header.bits),
            "the TIFF has a JPEG of {} where {width}x{rows} pixels of {} belong",
            jpeg.size,
            header.stored
        );
        let mut pixels = jpeg.decode()?;
        pixels.truncate(rows * layout.row_bytes);
        Ok(pixels)
    }
}

/// The contents of a ZSTD frame. Decoding stops if they pass `most` bytes.
fn unzstd(mut data: impl Read, most: usize) -> Result<FrameDecoder> {
    let (mut frame, limit) = (FrameDecoder::new(), BlockDecodingStrategy::UptoBytes(most + 1));
    let ended = frame.init(&mut data).and_then(|()| frame.decode_blocks(&mut data, limit));
    ensure!(ended.ok().context(UNDECODABLE)?, "the TIFF has more ZSTD data than pixels for it");
    Ok(frame)
}

/// Reads each byte with its bits in the other order.
struct Reversed<R>(R);

impl<R: Read> Read for Reversed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        buffer[..count].iter_mut().for_each(|byte| *byte = byte.reverse_bits());
        Ok(count)
    }
}
