//! Other views of an array's elements.

use std::ops::Range;
use std::sync::Arc;

use gpu_core::Depth;

use super::array::Array;
use super::form::{Dims, Form, Shape};
use super::layout::Layout;
use crate::error::{Error, Result};

impl Array {
    /// Every `step`th index of `range` along `axis`.
    pub(crate) fn slice(&self, axis: usize, range: Range<usize>, step: usize) -> Result<Self> {
        let (mut shape, mut strides) = self.axes();
        if shape.get(axis).is_none_or(|&side| range.start > range.end || range.end > side) {
            return Err(Error::index(format!(
                "{range:?} is not within axis {axis} of {}",
                Shape(&shape)
            )));
        }
        let (start, count) = (range.start * strides[axis], range.len().div_ceil(step));
        if count == shape[axis] {
            return Ok(self.clone());
        }
        (shape[axis], strides[axis]) = (count, strides[axis].saturating_mul(step));
        let mut slice = self.part(start, &shape, &strides)?;
        if axis < 2 && step == 1 && self.form().grid().len() == 2 {
            let (parent, mut origin) = self.locate();
            origin[axis] += range.start;
            slice.parent = Some(Arc::new((parent.clone(), origin)));
        }
        Ok(slice)
    }

    /// What is at `index` of `axis`, without that axis.
    pub(crate) fn pick(&self, axis: usize, index: usize) -> Result<Self> {
        let slice = self.slice(axis, index..index + 1, 1)?;
        let (mut shape, mut strides) = slice.axes();
        shape.remove(axis);
        strides.remove(axis);
        slice.part(0, &shape, &strides)
    }

    /// The same elements with a new axis of 1 before `axis`.
    pub(crate) fn with_axis(&self, axis: usize) -> Result<Self> {
        let (mut shape, mut strides) = self.axes();
        shape.insert(axis, 1);
        strides.insert(axis, 0);
        self.part(0, &shape, &strides)
    }

    /// The same elements in `form`. One with gaps can only regroup the elements of its rows.
    pub(crate) fn reshape(&self, form: &Form) -> Result<Self> {
        let (mut strides, rows) = (form.packed_strides(), self.form().size().height);
        let refuse = |reason| {
            Err(Error::value(format!("{} cannot be reshaped to {form}: {reason}", self.form())))
        };
        match self.layout.pitch() {
            _ if form.len() != self.form().len() => return refuse("the counts of elements differ"),
            _ if self.layout.is_packed() => {}
            Some(pitch) if form.shape().first() == Some(&rows) => strides[0] = pitch,
            _ => return refuse("it has gaps, so clone it first"),
        }
        self.part(0, form.shape(), &strides)
    }

    /// The same bytes as unsigned ones, if its elements are bytes.
    pub(crate) fn as_mask(&self) -> Result<Self> {
        if self.depth().bytes() != 1 {
            return Err(Error::of_type(format!(
                "a mask is uint8 or bool, not {}; compare it with 0",
                self.form()
            )));
        }
        let mut mask = self.clone();
        if self.depth() != Depth::U8 {
            let layout =
                Layout::strided(Form::new(self.form().shape(), Depth::U8)?, self.layout.strides());
            mask.layout = layout.expect("the strides are those of a layout");
        }
        Ok(mask)
    }

    /// The image that this is a rectangle of, and the row and column at which it starts there.
    pub(crate) fn locate(&self) -> (&Self, [usize; 2]) {
        self.parent.as_deref().map_or((self, [0, 0]), |(parent, origin)| (parent, *origin))
    }

    fn axes(&self) -> (Dims, Dims) {
        (self.form().shape().into(), self.layout.strides().into())
    }

    /// Some of its elements, from `start` bytes in.
    fn part(&self, start: usize, shape: &[usize], strides: &[usize]) -> Result<Self> {
        let layout = Layout::strided(Form::new(shape, self.depth())?, strides);
        let mut part = self.clone();
        part.layout = layout.expect("elements that did not overlap still do not");
        part.offset += if part.form().len() == 0 { 0 } else { start };
        part.parent = None;
        Ok(part)
    }
}
