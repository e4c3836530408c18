//! A TIFF of one strip, made up around some data.
//!
//! The `tiff` crate refuses many valid files for their tags, and changes the samples of others. So
//! it is never opened on the user's file. It is shown each strip or tile as plain grey bands.

use std::io::{self, Cursor, Read, Seek, SeekFrom};

use tiff::TiffResult;
use tiff::decoder::{Decoder, Limits};
use tiff::tags::{Tag, Type};

pub(super) trait Input: Read + Seek {}

impl<T: Read + Seek> Input for T {}

/// The first bytes of a TIFF, which give its byte order and say whether it is a BigTIFF.
#[derive(Clone, Copy)]
pub(super) struct Signature(pub(super) [u8; 4]);

impl Signature {
    pub(super) fn is_big(self) -> bool {
        self.0.contains(&43)
    }

    /// A decoder of a TIFF that has this signature, these `tags`, and `strip` as its only strip.
    pub(super) fn stand_in<'a>(
        self,
        tags: &[(Tag, u64)],
        strip: impl Read + 'a,
    ) -> TiffResult<Decoder<Box<dyn Input + 'a>>> {
        const GREY: u64 = 1;
        let mut head = self.0.to_vec();
        let mut put = |value: u64, bytes: usize| {
            let value = value.min(u64::MAX >> (64 - 8 * bytes));
            match self.0[0] {
                b'I' => head.extend(&value.to_le_bytes()[..bytes]),
                _ => head.extend(&value.to_be_bytes()[8 - bytes..]),
            }
        };
        // The sizes in bytes of an offset and of a directory's count of entries.
        let (word, count, kind) =
            if self.is_big() { (8, 8, Type::LONG8) } else { (4, 2, Type::LONG) };
        if self.is_big() {
            put(8, 2);
            put(0, 2);
        }
        let (directory, entries) = (2 * word, tags.len() + 2);
        let end = directory + count + entries * (4 + 2 * word) + word;
        put(directory as u64, word);
        put(entries as u64, count);
        let fixed = [(Tag::PhotometricInterpretation, GREY), (Tag::StripOffsets, end as u64)];
        for &(tag, value) in tags.iter().chain(&fixed) {
            put(tag.to_u16().into(), 2);
            put(kind.to_u16().into(), 2);
            put(1, word);
            put(value, word);
        }
        put(0, word);
        let file = InOrder { bytes: Cursor::new(head).chain(strip), position: 0 };
        Ok(Decoder::new(Box::new(file) as Box<dyn Input>)?.with_limits(Limits::unlimited()))
    }
}

/// A stream that can seek only to where it is. A stand-in's parts lie in the order of their use.
struct InOrder<R> {
    bytes: R,
    position: u64,
}

impl<R: Read> Read for InOrder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.read(buffer).inspect(|&count| self.position += count as u64)
    }
}

impl<R> Seek for InOrder<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let stays = to == SeekFrom::Start(self.position);
        stays.then_some(self.position).ok_or(io::ErrorKind::NotSeekable.into())
    }
}
