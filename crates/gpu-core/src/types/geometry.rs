//! Sizes and rectangles, in pixels.

use std::fmt;

use gpu_kernels::Point;

/// A width and a height.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Size {
    /// The number of columns.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
}

impl Size {
    /// The size of `width` columns by `height` rows.
    pub const fn new(width: usize, height: usize) -> Self {
        Self { width, height }
    }

    /// The number of pixels, or `usize::MAX` if there are more.
    pub const fn area(self) -> usize {
        self.width.saturating_mul(self.height)
    }

    /// Whether it holds no pixels.
    pub const fn is_empty(self) -> bool {
        self.width == 0 || self.height == 0
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

/// A rectangle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rect {
    /// Its first column.
    pub x: usize,
    /// Its first row.
    pub y: usize,
    /// The number of columns.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
}

impl Rect {
    /// The rectangle of `width` by `height` whose top left pixel is (`x`, `y`).
    pub const fn new(x: usize, y: usize, width: usize, height: usize) -> Self {
        Self { x, y, width, height }
    }

    /// Its top left pixel.
    pub const fn origin(self) -> Point {
        Point::new(self.x, self.y)
    }

    /// Its width and height.
    pub const fn size(self) -> Size {
        Size::new(self.width, self.height)
    }

    /// Whether `point` is one of its pixels.
    pub fn contains(self, point: Point) -> bool {
        !self.intersection(Self::new(point.x, point.y, 1, 1)).size().is_empty()
    }

    /// The pixels that both cover. With a matrix's size as `other`, this clips a region to it.
    #[must_use]
    pub fn intersection(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        let (x, y) = (self.x.max(other.x), self.y.max(other.y));
        let width = |rect: Self| rect.width.saturating_sub(x - rect.x);
        let height = |rect: Self| rect.height.saturating_sub(y - rect.y);
        let shared =
            Self::new(x, y, width(self).min(width(other)), height(self).min(height(other)));
        if shared.size().is_empty() { Self::default() } else { shared }
    }
}

impl From<Size> for Rect {
    /// The whole of a matrix of `size`.
    fn from(size: Size) -> Self {
        Self::new(0, 0, size.width, size.height)
    }
}

impl fmt::Display for Rect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.size(), self.origin())
    }
}
