//! How the pixels of an N-dimensional matrix lie in memory, and how they fall into 2-D planes.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use crate::mat::header::checked_range;
use crate::types::error::{Error, Result};
use crate::types::geometry::Size;
use crate::types::layout::{Layout, MAX_SIDE};
use crate::types::pixel::PixelType;

pub(crate) const MAX_DIMS: usize = 32;

pub(crate) type Dims = SmallVec<[usize; 4]>;

/// The last step is a pixel, and each other is at least all that the next dimension spans, so no
/// two pixels overlap. The whole fits an `isize`.
#[derive(Clone, Debug)]
pub(crate) struct LayoutND {
    pub(crate) shape: Dims,
    pub(crate) steps: Dims,
    pub(crate) pixel: PixelType,
    /// Bytes from the buffer's start to the first pixel.
    pub(crate) offset: usize,
}

impl LayoutND {
    /// `steps` leaves out the last dimension. Without any, the pixels are packed.
    pub(crate) fn new(shape: &[usize], steps: Option<&[usize]>, pixel: PixelType) -> Result<Self> {
        let dims = shape.len();
        if !(1..=MAX_DIMS).contains(&dims) {
            return Err(Error::invalid(format!(
                "a matrix has 1 to {MAX_DIMS} dimensions, not {dims}"
            )));
        }
        if steps.is_some_and(|steps| steps.len() != dims - 1) {
            return Err(Error::invalid(format!(
                "{dims} dimensions take {} steps: the last is a pixel",
                dims - 1
            )));
        }
        let (mut all_steps, mut inner): (Dims, _) = (smallvec![0; dims], pixel.bytes());
        for axis in (0..dims).rev() {
            let step = steps.and_then(|steps| steps.get(axis)).copied().unwrap_or(inner);
            let multiple = pixel.depth().bytes();
            if step < inner || !step.is_multiple_of(multiple) {
                return Err(Error::InvalidPitch { pitch: step, row_bytes: inner, multiple });
            }
            all_steps[axis] = step;
            // An empty dimension counts as one, so that every offset stays within the limit.
            let spanned = step
                .checked_mul(shape[axis].max(1))
                .filter(|&bytes| isize::try_from(bytes).is_ok() && shape[axis] <= MAX_SIDE);
            inner = spanned.ok_or_else(|| {
                Error::invalid(format!("a {shape:?} matrix of {pixel} is too large"))
            })?;
        }
        Ok(Self { shape: shape.into(), steps: all_steps, pixel, offset: 0 })
    }

    pub(crate) fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// Bytes from the first pixel to the end of the last.
    pub(crate) fn span(&self) -> usize {
        if self.len() == 0 {
            return 0;
        }
        self.shape.iter().zip(&self.steps).map(|(side, step)| (side - 1) * step).sum::<usize>()
            + self.pixel.bytes()
    }

    pub(crate) fn is_continuous(&self) -> bool {
        self.span() == self.len() * self.pixel.bytes()
    }

    /// `ranges` of the leading dimensions, and all of the rest.
    pub(crate) fn slice(&self, ranges: &[Range<usize>]) -> Result<Self> {
        if ranges.len() > self.shape.len() {
            return Err(Error::invalid(format!(
                "{} ranges are too many for a {:?} matrix",
                ranges.len(),
                self.shape
            )));
        }
        let mut slice = self.clone();
        for (axis, range) in ranges.iter().enumerate() {
            let range = checked_range(range.clone(), self.shape[axis], "indices")?;
            slice.shape[axis] = range.len();
            slice.offset += if range.is_empty() { 0 } else { range.start * self.steps[axis] };
        }
        Ok(slice)
    }

    /// The last two dimensions at `index` of the others, and their offset. One dimension is a row.
    pub(crate) fn plane(&self, index: &[usize]) -> Result<(Layout, usize)> {
        let leading = self.shape.len().saturating_sub(2);
        if index.len() != leading
            || index.iter().zip(&self.shape).any(|(index, side)| index >= side)
        {
            return Err(Error::invalid(format!(
                "a {:?} matrix has no plane {index:?}",
                self.shape
            )));
        }
        let layout = match self.shape[leading..] {
            [rows, cols] => Layout::pitched(Size::new(cols, rows), self.pixel, self.steps[leading]),
            _ => Layout::packed(Size::new(self.shape[0], 1), self.pixel),
        };
        Ok((
            layout?,
            self.offset
                + index.iter().zip(&self.steps).map(|(index, step)| index * step).sum::<usize>(),
        ))
    }

    /// The plane that has this number in row-major order, of which there must be one.
    pub(crate) fn nth_plane(&self, mut number: usize) -> (Layout, usize) {
        let mut index = Dims::from_slice(&self.shape[..self.shape.len().saturating_sub(2)]);
        for side in index.iter_mut().rev() {
            (*side, number) = (number % *side, number / *side);
        }
        self.plane(&index).expect("the index is within the shape")
    }

    pub(crate) fn require_shape(&self, expected: &[usize], operand: &'static str) -> Result<()> {
        if self.shape[..] == *expected {
            return Ok(());
        }
        Err(Error::ShapeMismatch {
            operand,
            expected: expected.to_vec(),
            found: self.shape.to_vec(),
        })
    }
}

/// A run of dimensions that are evenly spaced in each of `K` layouts.
#[derive(Clone, Copy)]
struct Axis<const K: usize> {
    side: usize,
    steps: [usize; K],
}

/// Cuts layouts of one shape into as few matching planes as their steps allow: one if they are
/// continuous, or sliced in a single dimension. An empty shape is one empty plane.
pub(crate) fn planes<const K: usize>(
    layouts: [&LayoutND; K],
) -> impl Iterator<Item = [(Layout, usize); K]> {
    let (shape, is_empty) = (&layouts[0].shape, layouts[0].len() == 0);
    // Innermost first. The first is the columns, even if it stays one pixel wide.
    let mut axes: SmallVec<[Axis<K>; 4]> = smallvec![Axis {
        side: usize::from(!is_empty),
        steps: layouts.map(|layout| layout.pixel.bytes())
    }];
    for (dimension, &side) in
        shape.iter().enumerate().rev().filter(|&(_, &side)| side != 1 && !is_empty)
    {
        let steps = layouts.map(|layout| layout.steps[dimension]);
        match axes.last_mut() {
            Some(last)
                if last.steps.map(|step| step * last.side) == steps
                    && last.side * side <= MAX_SIDE =>
            {
                last.side *= side
            }
            _ => axes.push(Axis { side, steps }),
        }
    }
    let cols = axes.remove(0);
    let longest = (0..axes.len()).max_by_key(|&index| axes[index].side);
    let rows = longest
        .map_or(Axis { side: 1, steps: cols.steps.map(|step| step * cols.side) }, |index| {
            axes.remove(index)
        });

    (0..axes.iter().map(|axis| axis.side).product()).map(move |number: usize| {
        std::array::from_fn(|k| {
            let (mut rest, mut offset) = (number, layouts[k].offset);
            for axis in &axes {
                offset += rest % axis.side * axis.steps[k];
                rest /= axis.side;
            }
            (
                Layout {
                    size: Size::new(cols.side, rows.side),
                    pixel: layouts[k].pixel,
                    pitch: rows.steps[k],
                },
                offset,
            )
        })
    })
}

#[cfg(test)]
mod tests {
    use gpu_kernels::Depth;

    use super::*;

    #[test]
    fn planes_are_as_few_as_the_steps_allow() {
        let whole = LayoutND::new(&[5, 6, 7, 8], None, Depth::U8.into()).unwrap();
        let cut = |ranges: &[Range<usize>]| {
            let planes: Vec<_> = planes([&whole.slice(ranges).unwrap()]).collect();
            (planes.len(), planes[0][0].0.size)
        };
        assert_eq!(cut(&[]), (1, Size::new(1680, 1)));
        assert_eq!(cut(&[0..5, 1..3]), (1, Size::new(112, 5)));
        assert_eq!(cut(&[0..5, 0..6, 0..7, 2..3]), (1, Size::new(1, 210)));
        assert_eq!(cut(&[0..5, 0..6, 1..4, 1..8]), (3, Size::new(7, 30)));
    }
}
