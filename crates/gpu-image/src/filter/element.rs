//! The shapes that morphology works with.

use gpu_core::extend::invalid;
use gpu_core::{Point, Result, Size};

use super::correlate::by_columns;
use super::operands::{anchor_in, require_window};
use crate::border::Border;

/// The pixels around each one that an erosion or a dilation looks at, and how it is applied.
///
/// By default its anchor is its middle, it is applied once, and what lies outside the image is left out.
///
/// ```
/// # use gpu_core::Size;
/// # use gpu_image::StructuringElement;
/// let disc = StructuringElement::ellipse(Size::new(5, 4))?.iterations(2);
/// assert_eq!(disc.to_vec()[..10], [0, 0, 1, 0, 0, 1, 1, 1, 1, 1]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
#[doc(alias = "getStructuringElement")]
pub struct StructuringElement {
    pub(super) size: [usize; 2],
    /// Column by column, unless all are 1.
    pub(super) cells: Option<Vec<i8>>,
    pub(super) anchor: Option<Point>,
    pub(super) iterations: usize,
    pub(super) border: Option<Border>,
}

impl StructuringElement {
    /// The cells of `rows` that are not 0. For [`Morph::HitOrMiss`](crate::Morph::HitOrMiss), those that are
    /// negative must be off, and the rest on.
    pub fn new(rows: &[impl AsRef<[i8]>]) -> Result<Self> {
        let (size, cells) = by_columns(rows)?;
        if cells.iter().all(|&cell| cell == 0) {
            return Err(invalid("every cell of the structuring element is 0"));
        }
        Ok(Self::of(size, cells))
    }

    fn of(size: [usize; 2], cells: Vec<i8>) -> Self {
        let cells = Some(cells).filter(|cells| cells.iter().any(|&cell| cell <= 0));
        Self { size, cells, anchor: None, iterations: 1, border: None }
    }

    /// The one with the cells for which `has` holds, given their column and row.
    fn with(size: Size, has: impl Fn(usize, usize) -> bool) -> Result<Self> {
        let sides @ [_, rows] = require_window(size)?;
        Ok(Self::of(sides, (0..size.area()).map(|at| has(at / rows, at % rows).into()).collect()))
    }

    /// All of `size`. The time that it takes grows little with that.
    pub fn rectangle(size: Size) -> Result<Self> {
        Ok(Self::of(require_window(size)?, Vec::new()))
    }

    /// The middle row and the middle column.
    pub fn cross(size: Size) -> Result<Self> {
        Self::with(size, |x, y| x == size.width / 2 || y == size.height / 2)
    }

    /// The ellipse that fills `size`.
    pub fn ellipse(size: Size) -> Result<Self> {
        let [across, down] = require_window(size)?.map(|side| side / 2);
        let reach = |y: usize| {
            let squared =
                (down * down - y.abs_diff(down).pow(2)) as f64 * (1.0 / (down * down) as f64);
            (across as f64 * squared.sqrt()).round_ties_even() as usize
        };
        let reaches: Vec<_> = (0..size.height).map(reach).collect();
        Self::with(size, |x, y| x.abs_diff(across) <= reaches[y])
    }

    /// The square on its corner that is as high as `size`.
    pub fn diamond(size: Size) -> Result<Self> {
        let (across, down) = (size.width / 2, size.height / 2);
        Self::with(size, |x, y| x.abs_diff(across) + y.abs_diff(down) <= down)
    }

    /// The cell that lies on each pixel.
    pub fn anchor(self, anchor: Point) -> Self {
        Self { anchor: Some(anchor), ..self }
    }

    /// How many times each erosion and each dilation is made. For a rectangle, more take no longer.
    pub fn iterations(self, iterations: usize) -> Self {
        Self { iterations, ..self }
    }

    /// What lies outside the image.
    pub fn border(self, border: Border) -> Self {
        Self { border: Some(border), ..self }
    }

    /// Its cells, row by row.
    pub fn to_vec(&self) -> Vec<i8> {
        let [width, rows] = self.size;
        let cell = |at: usize| {
            self.cells.as_ref().map_or(1, |cells| cells[at % width * rows + at / width])
        };
        (0..width * rows).map(cell).collect()
    }

    pub(super) fn anchor_place(&self) -> Result<[usize; 2]> {
        anchor_in(self.size, self.anchor)
    }
}
