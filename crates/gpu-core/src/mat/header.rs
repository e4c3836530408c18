//! Which part of a buffer a matrix covers, and of which parent.

use std::ops::{Bound, Range, RangeBounds};

use gpu_kernels::Point;

use crate::types::error::{Error, Result};
use crate::types::geometry::{Rect, Size};
use crate::types::layout::Layout;

/// The rows of the parent, and so those of the matrix, lie within the buffer unless they are empty.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    pub(super) layout: Layout,
    /// Bytes from the buffer's start to the first pixel.
    pub(super) offset: usize,
    /// The size of the parent, which has the same type and pitch.
    pub(super) whole: Size,
    /// Where the matrix starts in the parent.
    pub(super) origin: Point,
}

impl Header {
    /// A matrix that is its own parent.
    pub(crate) fn new(layout: Layout, offset: usize) -> Self {
        Self { layout, offset, whole: layout.size, origin: Point::default() }
    }

    /// The same pixels as their own parent, so that no view of them can grow beyond them.
    pub(super) fn detached(self) -> Self {
        Self::new(self.layout, self.offset)
    }

    pub(super) fn region(self, region: Rect) -> Result<Self> {
        let (layout, offset) = self.layout.region(region)?;
        let origin = Point::new(self.origin.x + region.x, self.origin.y + region.y);
        Ok(Self { layout, offset: self.offset + offset, origin, ..self })
    }

    pub(super) fn rect_of(
        self,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
    ) -> Result<Rect> {
        let Size { width, height } = self.layout.size;
        let (rows, cols) =
            (checked_range(rows, height, "rows")?, checked_range(cols, width, "columns")?);
        Ok(Rect::new(cols.start, rows.start, cols.len(), rows.len()))
    }

    /// Moves each border outwards by that much, as far as the parent's.
    pub(super) fn adjusted(self, top: isize, bottom: isize, left: isize, right: isize) -> Self {
        let axis = |start: usize, length: usize, before: isize, after: isize, limit: usize| {
            let end = (start + length).saturating_add_signed(after).min(limit);
            let start = start.saturating_sub_signed(before).min(limit);
            (start, end.saturating_sub(start))
        };
        let (x, width) = axis(self.origin.x, self.layout.size.width, left, right, self.whole.width);
        let (y, height) =
            axis(self.origin.y, self.layout.size.height, top, bottom, self.whole.height);
        let bytes_to = |at: Point| at.y * self.layout.pitch + at.x * self.layout.pixel.bytes();
        let origin = Point::new(x, y);
        let layout = Layout { size: Size::new(width, height), ..self.layout };
        Self {
            layout,
            offset: self.offset - bytes_to(self.origin) + bytes_to(origin),
            origin,
            ..self
        }
    }
}

/// `bounds` as a half-open range within `0..length`.
pub(crate) fn checked_range(
    bounds: impl RangeBounds<usize>,
    length: usize,
    what: &str,
) -> Result<Range<usize>> {
    let start = match bounds.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&start) => start.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match bounds.end_bound() {
        Bound::Included(&end) => end.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => length,
    };
    if start > end || end > length {
        return Err(Error::invalid(format!(
            "the {what} {start}..{end} are not a range within 0..{length}"
        )));
    }
    Ok(start..end)
}
