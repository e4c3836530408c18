//! The windows of filters.

use gpu_core::{Point, Size};
use pyo3::prelude::*;

use super::numbers::{Int, argument, extract};
use super::table::Table;
use crate::error::{Error, Result};
use crate::exchange::list::List;
use crate::memory::form::Shape;

/// Two integers, for which cv2 chooses where they are negative.
#[derive(Clone, Copy, Default)]
pub(crate) struct Open([Option<usize>; 2]);
argument!(Open, |object| {
    if object.is_none() {
        return Ok(Self::default());
    }
    match extract::<List<Int>>(object, "two integers")?.0[..] {
        [Int(x), Int(y)] => Ok(Self([x, y].map(|it| it.try_into().ok()))),
        ref other => Err(Error::value(format!("expected two integers, not {}", other.len()))),
    }
});

impl Open {
    /// As an anchor in a window of `size`, which is otherwise its middle.
    pub(crate) fn anchor_in(self, size: Size) -> Point {
        Point::new(self.0[0].unwrap_or(size.width / 2), self.0[1].unwrap_or(size.height / 2))
    }

    /// As a size, which is otherwise 0.
    pub(crate) fn size(self) -> Size {
        Size::new(self.0[0].unwrap_or(0), self.0[1].unwrap_or(0))
    }
}

impl Table {
    /// Its size and its rows as a filter's weights. As in cv2, a single axis is a row, but a tuple is
    /// a column.
    pub(crate) fn as_window<T>(&self, weight: impl Fn(f64) -> T) -> Result<(Size, Vec<Vec<T>>)> {
        let size = match self.shape[..] {
            [height] if self.is_tuple => Size::new(1, height),
            [width] => Size::new(width, 1),
            [height, width] | [height, width, 1] => Size::new(width, height),
            _ => {
                let shape = Shape(&self.shape);
                return Err(Error::value(format!(
                    "a kernel has rows and columns, not the shape {shape}"
                )));
            }
        };
        let rows = self.values.chunks(size.width.max(1));
        Ok((size, rows.map(|row| row.iter().copied().map(&weight).collect()).collect()))
    }

    /// Its one row or column.
    pub(crate) fn as_line(&self, name: &str) -> Result<Vec<f32>> {
        if self.shape.iter().filter(|&&side| side != 1).count() > 1 {
            let shape = Shape(&self.shape);
            return Err(Error::value(format!(
                "{name} is one row or one column, not of the shape {shape}"
            )));
        }
        Ok(self.values.iter().map(|&weight| weight as f32).collect())
    }
}
