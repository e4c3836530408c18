//! The directories of a TIFF, and the values of their tags.

use std::io::{self, Seek};

use anyhow::{Context, Result, bail, ensure};
use tiff::decoder::ifd::Value;
use tiff::decoder::{Decoder, IfdDecoder};
use tiff::tags::{IfdPointer, Tag, Type, ValueBuffer};
use tiff::{Directory, TiffError};

use super::stand_in::{Input, Signature};
use crate::files::Source;
use crate::files::source::NextBytes;

pub(super) struct Tags<'a> {
    decoder: Decoder<Box<dyn Input + 'a>>,
    file_length: u64,
    pub(super) signature: Signature,
    /// Where the first directory is.
    pub(super) first: IfdPointer,
    /// The directory whose tags are read.
    pub(super) directory: Directory,
}

impl<'a> Tags<'a> {
    /// Starts at the first directory.
    pub(super) fn open(source: &'a mut Source) -> Result<Self> {
        let signature = Signature(source.file.next_bytes()?);
        if signature.is_big() {
            source.file.seek(io::SeekFrom::Start(8))?;
        }
        // A decoder checks a file only as it opens it. After that it reads any file's directories.
        let one_pixel = [Tag::ImageWidth, Tag::ImageLength, Tag::StripByteCounts];
        let mut decoder = signature.stand_in(&one_pixel.map(|tag| (tag, 1)), io::empty())?;
        *decoder.inner() = Box::new(&mut source.file);
        let first = IfdPointer(decoder.read_ifd_offset()?);
        ensure!(first.0 != 0, "the TIFF has no image");
        let (file_length, directory) = (source.length, Directory::empty());
        let mut tags = Self { decoder, file_length, signature, first, directory };
        tags.go_to(first)?;
        Ok(tags)
    }

    pub(super) fn go_to(&mut self, directory: IfdPointer) -> Result<()> {
        ensure!(directory.0 < self.file_length, "the file is cut short");
        self.directory = self.decoder.read_directory(directory)?;
        Ok(())
    }

    /// How many values `tag` has.
    pub(super) fn count(&self, tag: Tag) -> u64 {
        self.directory.get(tag).map_or(0, |entry| entry.count())
    }

    fn read<T>(
        &mut self,
        tag: Tag,
        read: impl FnOnce(&mut IfdDecoder<'_>) -> Result<T, TiffError>,
    ) -> Result<T> {
        // The decoder takes memory for all the values before it reads one.
        ensure!(self.count(tag) <= self.file_length, "the file is cut short");
        match read(&mut self.decoder.read_directory_tags(&self.directory)) {
            Ok(value) => Ok(value),
            Err(TiffError::IoError(error)) => Err(error)
                .with_context(|| format!("the TIFF's tag {} cannot be read", tag.to_u16())),
            Err(_) => bail!("the TIFF's tag {} has a value of the wrong kind", tag.to_u16()),
        }
    }

    /// The whole numbers of `tag`. A tag that is absent has none.
    pub(super) fn integers<T: TryFrom<u64>>(&mut self, tag: Tag) -> Result<Vec<T>> {
        Ok(self.read(tag, |tags| tags.find_tag_unsigned_vec(tag))?.unwrap_or_default())
    }

    pub(super) fn integer_or<T: TryFrom<u64>>(&mut self, tag: Tag, default: T) -> Result<T> {
        Ok(self.integers(tag)?.into_iter().next().unwrap_or(default))
    }

    /// The value of `tag`, which is a count of pixels that `name` describes.
    pub(super) fn side(&mut self, tag: Tag, name: &str) -> Result<usize> {
        let side = Some(self.integer_or(tag, 0u32)? as usize).filter(|&side| side > 0);
        side.with_context(|| format!("the TIFF gives no {name}"))
    }

    /// The `N` fractions of `tag`, or `default` if it is absent.
    pub(super) fn fractions<const N: usize>(
        &mut self,
        tag: Tag,
        default: [f32; N],
    ) -> Result<[f32; N]> {
        let fraction = |value| match value {
            Value::Rational(above, below) => Ok(above as f32 / below as f32),
            Value::SRational(above, below) => Ok(above as f32 / below as f32),
            Value::Float(value) => Ok(value),
            Value::Double(value) => Ok(value as f32),
            whole => whole.into_u32().map(|whole| whole as f32),
        };
        let values: Vec<_> = self.read(tag, |tags| match tags.find_tag(tag)? {
            Some(Value::List(values)) => values.into_iter().map(fraction).collect(),
            Some(_) => Ok(Vec::new()),
            None => Ok(default.into()),
        })?;
        let values = values.try_into().ok();
        values.with_context(|| format!("the TIFF's tag {} must have {N} values", tag.to_u16()))
    }

    pub(super) fn bytes(&mut self, tag: Tag) -> Result<Vec<u8>> {
        let mut buffer = ValueBuffer::empty(Type::BYTE);
        self.read(tag, |tags| tags.find_tag_buf(tag, &mut buffer))?;
        Ok(buffer.as_bytes().to_vec())
    }

    /// Text is in whatever encoding its writer used. Only its ASCII is of use here.
    pub(super) fn text(&mut self, tag: Tag) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(tag)?).trim_end_matches('\0').to_owned())
    }
}
