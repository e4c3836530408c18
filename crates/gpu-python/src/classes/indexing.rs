//! The views that `GpuMat`'s brackets and rectangles give.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyEllipsis, PySlice, PyTuple};

use crate::arguments::numbers::{Counts, Int};
use crate::arguments::overloads::Arguments;
use crate::error::{Error, Result};
use crate::memory::array::Array;
use crate::memory::form::{Form, Shape};

/// NumPy's basic indexing: integers, slices, `...` and `None`.
pub(super) fn index(mut array: Array, key: &Bound<'_, PyAny>) -> Result<Array> {
    let keys =
        key.cast::<PyTuple>().map_or_else(|_| vec![key.clone()], |keys| keys.iter().collect());
    let is_ellipsis = |key: &Bound<'_, PyAny>| key.is_instance_of::<PyEllipsis>();
    let named = keys.iter().filter(|key| !key.is_none() && !is_ellipsis(key)).count();
    let shape = array.form().shape();
    let skipped = shape
        .len()
        .checked_sub(named)
        .filter(|_| keys.iter().filter(|key| is_ellipsis(key)).count() < 2);
    let skipped = skipped
        .ok_or_else(|| Error::index(format!("there are too many indices for {}", Shape(shape))))?;
    let mut axis = 0;
    for key in &keys {
        let side = array.form().shape().get(axis).map_or(0, |&side| side as isize);
        (array, axis) = if is_ellipsis(key) {
            (array, axis + skipped)
        } else if key.is_none() {
            (array.with_axis(axis)?, axis + 1)
        } else if let Ok(slice) = key.cast::<PySlice>() {
            let bounds = slice
                .indices(side)
                .map_err(|error| Error::from(error).because(key.py(), "the slice is not valid"))?;
            if bounds.step < 0 {
                return Err(Error::value("a GpuMat cannot be sliced with a negative step"));
            }
            let range = bounds.start as usize..bounds.stop.max(bounds.start) as usize;
            (array.slice(axis, range, bounds.step as usize)?, axis + 1)
        } else if key.is_instance_of::<PyBool>() {
            return Err(Error::of_type("a GpuMat cannot be indexed by a bool"));
        } else {
            let Int(index) = key.extract()?;
            if !(-side..side).contains(&index) {
                return Err(Error::index(format!(
                    "the index {index} is outside an axis of {side}"
                )));
            }
            (array.pick(axis, index.rem_euclid(side) as usize)?, axis)
        };
    }
    Ok(array)
}

/// The indices along `axis` of a pair, or of a start and an end.
pub(super) fn range(
    array: &Array,
    axis: usize,
    start: Counts,
    end: Option<Counts>,
) -> Result<Array> {
    let bounds = Counts(start.0.into_iter().chain(end.into_iter().flat_map(|end| end.0)).collect());
    let [start, end] = bounds.exactly("a start and an end")?;
    array.slice(axis, start..end, 1)
}

/// The part that the constructor's `roi`, or its `rowRange` and `colRange`, name.
pub(super) fn region(array: &Array, arguments: &Arguments<'_>) -> Result<Array> {
    let Some(roi) = arguments.get::<Counts>("roi")? else {
        let rows = range(array, 0, arguments.required("rowRange")?, None)?;
        return range(&rows, 1, arguments.required("colRange")?, None);
    };
    let [x, y, width, height] = roi.exactly("x, y, width and height")?;
    array.slice(0, y..y + height, 1)?.slice(1, x..x + width, 1)
}

/// `array` with its borders moved outwards by `growth`, before and after on each axis, as far as
/// those of its parent.
pub(super) fn adjusted(array: &Array, growth: [[Int; 2]; 2]) -> Result<Array> {
    let &[rows, cols] = array.form().grid() else {
        return Err(Error::value(format!(
            "only an image has borders, and this is {}",
            array.form()
        )));
    };
    let (parent, origin) = array.locate();
    (0..2).try_fold(parent.clone(), |view, axis| {
        let ([Int(before), Int(after)], limit) = (growth[axis], parent.form().shape()[axis]);
        let start = origin[axis].saturating_sub_signed(before).min(limit);
        let end =
            (origin[axis] + [rows, cols][axis]).saturating_add_signed(after).clamp(start, limit);
        view.slice(axis, start..end, 1)
    })
}

/// cv2's `reshape`, in which 0 keeps a count.
pub(super) fn regrouped(array: &Array, channels: usize, rows: usize) -> Result<Array> {
    let form = array.form();
    let channels = if channels == 0 { form.channels() } else { channels };
    let rows = if rows == 0 { form.size().height } else { rows };
    let cols = (form.len() / channels).checked_div(rows).unwrap_or(0);
    array.reshape(&Form::of_pixels(&[rows, cols], channels, form.depth())?)
}

/// NumPy's `reshape`, in which one side may be -1.
pub(super) fn reshaped(array: &Array, shape: &[Int]) -> Result<Array> {
    let known = shape
        .iter()
        .filter(|side| side.0 != -1)
        .fold(1usize, |all, side| all.saturating_mul(side.0 as usize));
    let rest = array.form().len().checked_div(known).unwrap_or(0);
    if shape.iter().any(|side| side.0 < -1) || shape.iter().filter(|side| side.0 == -1).count() > 1
    {
        return Err(Error::value("only one side of a shape can be negative, and it is -1"));
    }
    let shape: Vec<_> = shape.iter().map(|side| side.0.try_into().unwrap_or(rest)).collect();
    array.reshape(&Form::new(&shape, array.depth())?)
}
