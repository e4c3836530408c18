//! A file to read. Each format checks its header against the file's length and the user's limit
//! before it takes memory for pixels.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bytesize::ByteSize;
use gpu_core::{PixelType, Size};

use super::{Picture, jpeg, npy, npz, png, raster, tiff};

#[derive(Clone, Copy)]
pub(crate) struct Reader {
    /// The most that the pixels of one file may take.
    pub(crate) max_size: ByteSize,
}

pub(super) struct Source {
    pub(super) file: BufReader<File>,
    pub(super) length: u64,
    pub(super) reader: Reader,
}

impl Reader {
    pub(crate) fn read(self, path: &Path) -> Result<Picture> {
        let mut file = File::open(path)?;
        if !file.metadata()?.is_file() {
            file = self.spool(file)?;
        }
        let length = file.metadata()?.len();
        let mut source = Source { file: BufReader::new(file), length, reader: self };
        let decode = match source.file.fill_buf()? {
            [] => bail!("the file is empty"),
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => npy::read,
            [0x89, b'P', b'N', b'G', ..] => png::read,
            [0xff, 0xd8, 0xff, ..] => jpeg::read,
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => tiff::read,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => npz::read,
            [b'B', b'M', ..] => raster::read_bmp,
            [b'P', b'1'..=b'7', b'\t'..=b'\r' | b' ' | b'#', ..] => raster::read_pnm,
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => raster::read_webp,
            _ => bail!("this is not a PNG, JPEG, TIFF, BMP, PNM, WebP, .npy or .npz file"),
        };
        decode(source).map_err(|error| match error.chain().any(is_early_end) {
            true => anyhow::anyhow!("the file is cut short"),
            false => error,
        })
    }

    /// Copies a pipe to a temporary file, which has a length and can be read out of order.
    fn spool(self, pipe: File) -> Result<File> {
        const ROOM_FOR_HEADERS: u64 = 16 << 20;
        let most = self.max_size.0.saturating_add(ROOM_FOR_HEADERS);
        let mut file = tempfile::tempfile().context("cannot make a temporary file")?;
        let copied = io::copy(&mut pipe.take(most), &mut file)?;
        ensure!(copied < most, "it is over the limit of {}; raise --max-size", self.max_size);
        file.rewind()?;
        Ok(file)
    }

    /// The bytes that these pixels take, if that is allowed.
    pub(super) fn admit(self, size: Size, pixel: PixelType) -> Result<usize> {
        let bytes = size.area().saturating_mul(pixel.bytes());
        ensure!(
            bytes as u64 <= self.max_size.0,
            "{size} of {pixel} takes {}, over the limit of {}; raise --max-size",
            ByteSize(bytes as u64),
            self.max_size
        );
        Ok(bytes)
    }
}

fn is_early_end(cause: &(dyn std::error::Error + 'static)) -> bool {
    let cause = match cause.downcast_ref() {
        Some(image::ImageError::IoError(cause)) => Some(cause),
        _ => cause.downcast_ref::<io::Error>(),
    };
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::UnexpectedEof)
}

pub(super) trait NextBytes: Read {
    fn next_bytes<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.read_exact(&mut bytes).map(|()| bytes)
    }
}

impl<R: Read> NextBytes for R {}

/// Refuses a header whose `size` takes at least `needed` bytes of data, where there are `found`.
pub(super) fn require_data(size: Size, needed: u64, found: u64) -> Result<()> {
    ensure!(
        found >= needed,
        "the file is cut short: {size} pixels take at least {needed} bytes of data, and it has {found}"
    );
    Ok(())
}

/// Room for decoded pixels. The system maps it lazily, so data that ends early costs little.
pub(super) fn zeroed(bytes: usize) -> Result<Vec<u8>> {
    bytemuck::try_zeroed_vec(bytes)
        .ok()
        .with_context(|| format!("its {bytes} bytes of pixels do not fit in memory"))
}
