//! Where an array's elements are.

use std::ops::Range;
use std::sync::Arc;

use super::form::{Dims, Form};

/// A form, and the bytes from one index to the next along each axis. Each stride is at least all
/// that the later axes span, so no two elements overlap.
#[derive(PartialEq, Eq)]
pub(crate) struct Layout {
    pub(crate) form: Form,
    strides: Dims,
    span: usize,
    pitch: Option<usize>,
}

impl Layout {
    pub(crate) fn packed(form: Form) -> Arc<Self> {
        let pitch = Some(form.size().width * form.pixel().bytes());
        Arc::new(Self { strides: form.packed_strides(), span: form.bytes(), pitch, form })
    }

    /// There is none for strides that are permuted, negative, broadcast or not whole elements.
    pub(crate) fn strided(form: Form, given: &[impl Copy + TryInto<usize>]) -> Option<Arc<Self>> {
        if form.len() == 0 {
            return Some(Self::packed(form));
        }
        let (mut strides, element) = (form.packed_strides(), form.depth().bytes());
        let mut span = element;
        for (axis, &side) in form.shape().iter().enumerate().rev() {
            // The stride of an axis with one index means nothing.
            let stride = if side == 1 { span } else { (*given.get(axis)?).try_into().ok()? };
            if stride < span || !stride.is_multiple_of(element) {
                return None;
            }
            strides[axis] = stride;
            span = span.checked_add(stride.checked_mul(side - 1)?)?;
        }
        if span == form.bytes() {
            return Some(Self::packed(form));
        }
        isize::try_from(span).ok()?;
        Some(Arc::new(Self { pitch: pitch_of(&form, &strides), form, strides, span }))
    }

    pub(crate) fn strides(&self) -> &[usize] {
        &self.strides
    }

    /// Bytes from the first element to the end of the last.
    pub(crate) fn span(&self) -> usize {
        self.span
    }

    pub(crate) fn is_packed(&self) -> bool {
        self.span == self.form.bytes()
    }

    /// Bytes from one row to the next, if the rows are packed and evenly spaced.
    pub(crate) fn pitch(&self) -> Option<usize> {
        self.pitch
    }
}

/// The [pitch](Layout::pitch) of elements that have gaps.
fn pitch_of(form: &Form, strides: &[usize]) -> Option<usize> {
    let (shape, row_axis) = (form.shape(), form.grid().len().saturating_sub(1));
    // The stride that evenly spaced `axes` have, innermost first, if that is `first` or unknown.
    let spacing = |axes: Range<usize>, first: Option<usize>| {
        let mut moving = axes.rev().filter(|&axis| shape[axis] > 1).peekable();
        let first = first.or_else(|| Some(strides[*moving.peek()?]))?;
        let next =
            |expected, axis: usize| (strides[axis] == expected).then(|| expected * shape[axis]);
        moving.try_fold(first, next).map(|_| first)
    };
    spacing(row_axis..shape.len(), Some(form.depth().bytes()))?;
    spacing(0..row_axis, None)
}
