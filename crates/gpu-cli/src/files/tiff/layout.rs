//! How a TIFF is cut into chunks, which are strips or tiles, and where each is in the file.

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use gpu_core::Size;
use tiff::tags::{CompressionMethod, Tag};

use super::header::Header;
use super::tags::Tags;
use crate::files::source::require_data;

pub(super) struct Layout {
    /// The number of channels if each is stored apart, and otherwise 1.
    pub(super) planes: usize,
    /// The samples that a chunk has of each pixel.
    pub(super) channels: usize,
    /// The size of a whole chunk. Only a plane's last strip is stored with fewer rows.
    pub(super) whole: Size,
    /// The bytes of one row of a chunk, before compression.
    pub(super) row_bytes: usize,
    /// The size of the image, with the parts of its tiles that overhang it.
    pub(super) covered: Size,
    /// The bytes of each chunk. A chunk that is left out of a sparse file has none.
    places: Vec<Range<u64>>,
}

pub(super) struct Chunk {
    pub(super) plane: usize,
    pub(super) left: usize,
    pub(super) top: usize,
    pub(super) rows: usize,
    pub(super) place: Range<u64>,
}

impl Layout {
    pub(super) fn read(tags: &mut Tags<'_>, header: &Header, file_length: u64) -> Result<Self> {
        let Size { width, height } = header.size;
        // Some writers list their tiles under the tags for strips.
        let has_tile_tags = tags.directory.contains(Tag::TileOffsets);
        let (whole, covered) = if has_tile_tags || tags.directory.contains(Tag::TileWidth) {
            let across = tags.side(Tag::TileWidth, "tile width")?;
            let down = tags.side(Tag::TileLength, "tile height")?;
            let covered = Size::new(width.next_multiple_of(across), height.next_multiple_of(down));
            (Size::new(across, down), covered)
        } else {
            let rows = tags.integer_or(Tag::RowsPerStrip, usize::MAX)?;
            ensure!(rows > 0, "the TIFF's strips have no rows");
            (Size::new(width, rows.min(height)), header.size)
        };
        let planes =
            match (tags.integer_or(Tag::PlanarConfiguration, 1u16)?, header.stored.channels()) {
                (1, _) | (_, 1) => 1,
                (2, channels) => channels,
                _ => bail!("the TIFF's channels are neither side by side nor in planes"),
            };
        let channels = header.stored.channels() / planes;
        let row_bytes = (whole.width * channels * header.bits).div_ceil(8);

        let (offsets, counts) = match has_tile_tags {
            true => (Tag::TileOffsets, Tag::TileByteCounts),
            false => (Tag::StripOffsets, Tag::StripByteCounts),
        };
        let places = places(&tags.integers(offsets)?, &tags.integers(counts)?, file_length);
        let grid = Size::new(width.div_ceil(whole.width), height.div_ceil(whole.height));
        let expected = grid.area().saturating_mul(planes);
        ensure!(
            places.len() == expected,
            "the TIFF lists {} strips or tiles, and its size takes {expected}",
            places.len()
        );
        Ok(Self { planes, channels, whole, row_bytes, covered, places })
    }

    /// The chunks that the file stores.
    pub(super) fn chunks(&self) -> impl Iterator<Item = Chunk> {
        let (whole, covered) = (self.whole, self.covered);
        let (across, down) = (covered.width / whole.width, covered.height.div_ceil(whole.height));
        let stored = self.places.iter().cloned().enumerate().filter(|(_, place)| !place.is_empty());
        stored.map(move |(index, place)| {
            let (left, top) = (index % across * whole.width, index / across % down * whole.height);
            let rows = whole.height.min(covered.height - top);
            Chunk { plane: index / across / down, left, top, rows, place }
        })
    }

    pub(super) fn is_sparse(&self) -> bool {
        self.places.iter().any(Range::is_empty)
    }

    /// Checks that every chunk lies within the file, and that an uncompressed one is long enough.
    pub(super) fn require_data(&self, header: &Header, file_length: u64) -> Result<()> {
        for Chunk { rows, place, .. } in self.chunks() {
            require_data(header.size, place.end, file_length)?;
            if header.compression == CompressionMethod::None {
                let needed = rows.saturating_mul(self.row_bytes) as u64;
                require_data(header.size, needed, place.end - place.start)?;
            }
        }
        Ok(())
    }
}

/// Where the byte counts are missing or all zero, a chunk runs up to the next one or the file's end.
fn places(offsets: &[u64], counts: &[u64], file_length: u64) -> Vec<Range<u64>> {
    let place = |start: u64, count: u64| match start {
        0 => 0..0,
        _ => start.min(u64::MAX - count)..start.saturating_add(count),
    };
    if counts.iter().any(|&count| count > 0) {
        return offsets.iter().zip(counts).map(|(&start, &count)| place(start, count)).collect();
    }
    let mut starts = offsets.to_vec();
    starts.sort_unstable();
    let up_to_next = |&start: &u64| {
        let next = starts.get(starts.partition_point(|&other| other <= start));
        // A chunk beyond the file's end is missing, and must not pass for one that was left out.
        place(start, next.unwrap_or(&file_length).saturating_sub(start).max(1))
    };
    offsets.iter().map(up_to_next).collect()
}
