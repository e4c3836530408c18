//! How pixels lie in memory, wherever that memory is.

use std::ops::Range;

use super::error::{Error, Result};
use super::geometry::{Rect, Size};
use super::pixel::PixelType;

/// The most rows or columns that a matrix can have.
pub(crate) const MAX_SIDE: usize = i32::MAX as usize;

/// Rows of pixels. The constructors check that rows do not overlap, that every element is
/// aligned if the first is, and that the whole fits an `isize`, so later arithmetic is plain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    pub(crate) size: Size,
    pub(crate) pixel: PixelType,
    pub(crate) pitch: usize,
}

impl Layout {
    pub(crate) fn packed(size: Size, pixel: PixelType) -> Result<Self> {
        Self::pitched(size, pixel, size.width.saturating_mul(pixel.bytes()))
    }

    pub(crate) fn pitched(size: Size, pixel: PixelType, pitch: usize) -> Result<Self> {
        let fits = |bytes: Option<usize>| bytes.is_some_and(|bytes| isize::try_from(bytes).is_ok());
        if size.width.max(size.height) > MAX_SIDE
            || !fits(size.width.checked_mul(pixel.bytes()))
            || !fits(size.height.checked_mul(pitch))
        {
            return Err(Error::TooLarge { size, pixel });
        }
        let layout = Self { size, pixel, pitch };
        let (row_bytes, multiple) = (layout.row_bytes(), pixel.depth().bytes());
        if pitch < row_bytes || !pitch.is_multiple_of(multiple) {
            return Err(Error::InvalidPitch { pitch, row_bytes, multiple });
        }
        Ok(layout)
    }

    pub(crate) fn row_bytes(self) -> usize {
        self.size.width * self.pixel.bytes()
    }

    /// Bytes from the first pixel to the end of the last.
    pub(crate) fn span(self) -> usize {
        if self.size.is_empty() {
            0
        } else {
            (self.size.height - 1) * self.pitch + self.row_bytes()
        }
    }

    pub(crate) fn is_continuous(self) -> bool {
        self.size.height <= 1 || self.size.width == 0 || self.pitch == self.row_bytes()
    }

    /// Where row `y` lies, in bytes from the first pixel.
    pub(crate) fn row_range(self, y: usize) -> Option<Range<usize>> {
        (y < self.size.height).then(|| y * self.pitch..y * self.pitch + self.row_bytes())
    }

    /// Whether these rows share a byte with those of `other`, which start `distance` bytes later.
    pub(crate) fn overlaps(self, other: Self, distance: usize) -> bool {
        if distance >= self.span() || other.size.is_empty() {
            return false;
        }
        let meets_row = |y: usize| {
            let start = distance + y * other.pitch;
            let (row, within) = (start / self.pitch, start % self.pitch);
            let reaches_next =
                within + other.row_bytes() > self.pitch && row + 1 < self.size.height;
            row < self.size.height && within < self.row_bytes() || reaches_next
        };
        // With one pitch, every later row meets the same columns as the first.
        (0..if self.pitch == other.pitch { 1 } else { other.size.height }).any(meets_row)
    }

    /// The layout of `region`, and the bytes from this one's first pixel to its first.
    pub(crate) fn region(self, region: Rect) -> Result<(Self, usize)> {
        let within =
            |start: usize, length, end| start.checked_add(length).is_some_and(|sum| sum <= end);
        if !within(region.x, region.width, self.size.width)
            || !within(region.y, region.height, self.size.height)
        {
            return Err(Error::OutOfBounds { region, size: self.size });
        }
        let offset = region.y * self.pitch + region.x * self.pixel.bytes();
        Ok((Self { size: region.size(), ..self }, offset))
    }

    pub(crate) fn with_channels(self, channels: usize) -> Result<Self> {
        let pixel = PixelType::new(self.pixel.depth(), channels)?;
        let elements = self.size.width * self.pixel.channels();
        if !elements.is_multiple_of(channels) {
            return Err(Error::invalid(format!(
                "a row of {elements} elements does not divide into pixels of {channels}"
            )));
        }
        Self::pitched(Size::new(elements / channels, self.size.height), pixel, self.pitch)
    }

    pub(crate) fn with_shape(self, size: Size, channels: usize) -> Result<Self> {
        let shaped = Self::packed(size, PixelType::new(self.pixel.depth(), channels)?)?;
        let bytes = |layout: Self| layout.row_bytes() * layout.size.height;
        if bytes(shaped) != bytes(self) {
            return Err(Error::invalid(format!(
                "{} of {} are not as many elements as {size} of {}",
                self.size, self.pixel, shaped.pixel
            )));
        }
        match (self.is_continuous(), size.height == self.size.height) {
            (true, _) => Ok(shaped),
            (false, true) => Ok(Self { pitch: self.pitch, ..shaped }),
            (false, false) => Err(Error::invalid(
                "only a continuous matrix can change its number of rows; copy it first",
            )),
        }
    }

    /// Checks that a buffer of `bytes` holds the rows.
    pub(crate) fn require_room(self, bytes: usize) -> Result<()> {
        if self.span() <= bytes { Ok(()) } else { Err(self.mismatch(bytes)) }
    }

    pub(crate) fn mismatch(self, found: usize) -> Error {
        Error::BufferMismatch { size: self.size, pixel: self.pixel, expected: self.span(), found }
    }

    pub(crate) fn require_size(self, expected: Size, operand: &'static str) -> Result<()> {
        if self.size == expected {
            Ok(())
        } else {
            Err(Error::SizeMismatch { operand, expected, found: self.size })
        }
    }

    /// Checks that this has the size and the pixel type of `other`.
    pub(crate) fn require_like(self, other: Self, operand: &'static str) -> Result<()> {
        self.require_size(other.size, operand)?;
        self.pixel.require(other.pixel, operand)
    }
}

#[cfg(test)]
mod tests {
    use gpu_kernels::Depth;

    use super::*;

    #[test]
    fn rows_overlap_exactly_when_they_share_a_byte() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..20_000 {
            let [first, second] = [(); 2].map(|()| {
                let size = Size::new(random.usize(..5), random.usize(..5));
                Layout::pitched(size, Depth::U8.into(), size.width + random.usize(..5)).unwrap()
            });
            let bytes = |layout: Layout| (0..).map_while(move |y| layout.row_range(y)).flatten();
            let distance = random.usize(..30);
            let shares = bytes(first).any(|a| bytes(second).any(|b| a == b + distance));
            assert_eq!(first.overlaps(second, distance), shares, "{first:?} {second:?} {distance}");
        }
    }
}
