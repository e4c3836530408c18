//! Erosion, dilation, and their shapes.

#![expect(non_snake_case, clippy::too_many_arguments, reason = "these are cv2's arguments")]

use gpu_core::{Point, Size};
use gpu_image::{Border, Morph, Morphology, StructuringElement};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;

use super::destination::{Destination, Object};
use crate::arguments::choices::border_of;
use crate::arguments::image::{Image, Sides};
use crate::arguments::numbers::{Constant, Int};
use crate::arguments::stream::OnStream;
use crate::arguments::table::Table;
use crate::arguments::window::Open;
use crate::error::{Error, Result};

/// In the order of cv2's constants.
const OPERATIONS: [Morph; 8] = [
    Morph::Erode,
    Morph::Dilate,
    Morph::Open,
    Morph::Close,
    Morph::Gradient,
    Morph::TopHat,
    Morph::BlackHat,
    Morph::HitOrMiss,
];

#[pyfunction(name = "morphologyEx", signature = (
    src, op, kernel, dst=None, anchor=Open::default(), iterations=Int(1), borderType=Int(0),
    borderValue=None, stream=OnStream::default()
))]
pub(crate) fn morphology_ex<'py>(
    py: Python<'py>,
    src: Image,
    op: Int,
    kernel: Option<Table>,
    dst: Option<Object<'py>>,
    anchor: Open,
    iterations: Int,
    borderType: Int,
    borderValue: Option<Constant>,
    stream: OnStream,
) -> Result<Object<'py>> {
    let operation = op.among("op", "MORPH", &OPERATIONS)?;
    let element = match kernel.filter(|kernel| !kernel.values.is_empty()) {
        // cv2 ignores the anchor of this one.
        None => StructuringElement::rectangle(Size::new(3, 3))?,
        Some(kernel) => {
            let (size, rows) =
                kernel.as_window(|cell| if cell == 0.0 { 0 } else { cell.signum() as i8 })?;
            StructuringElement::new(&rows)?.anchor(anchor.anchor_in(size))
        }
    };
    // cv2 makes one step of a negative count.
    let mut element = element.iterations(iterations.0.try_into().unwrap_or(1));
    // cv2's own default is the greatest number, which stands for leaving the border out.
    let colour = borderValue.filter(
        |colour| !matches!(colour, Constant::Channels(values) if values[..] == [f64::MAX; 4]),
    );
    match (colour.is_some(), border_of(borderType, colour, src.form().channels())?) {
        (false, Border::Constant(_)) => {}
        (_, border) => element = element.border(border),
    }
    Destination(py, dst, stream).gets(&src, src.form().size(), |stream, from, to| {
        stream.morph_into(from, operation, &element, to)
    })
}

#[pyfunction(signature = (
    src, kernel, dst=None, anchor=Open::default(), iterations=Int(1), borderType=Int(0),
    borderValue=None, stream=OnStream::default()
))]
pub(crate) fn erode<'py>(
    py: Python<'py>,
    src: Image,
    kernel: Option<Table>,
    dst: Option<Object<'py>>,
    anchor: Open,
    iterations: Int,
    borderType: Int,
    borderValue: Option<Constant>,
    stream: OnStream,
) -> Result<Object<'py>> {
    morphology_ex(py, src, Int(0), kernel, dst, anchor, iterations, borderType, borderValue, stream)
}

#[pyfunction(signature = (
    src, kernel, dst=None, anchor=Open::default(), iterations=Int(1), borderType=Int(0),
    borderValue=None, stream=OnStream::default()
))]
pub(crate) fn dilate<'py>(
    py: Python<'py>,
    src: Image,
    kernel: Option<Table>,
    dst: Option<Object<'py>>,
    anchor: Open,
    iterations: Int,
    borderType: Int,
    borderValue: Option<Constant>,
    stream: OnStream,
) -> Result<Object<'py>> {
    morphology_ex(py, src, Int(1), kernel, dst, anchor, iterations, borderType, borderValue, stream)
}

#[pyfunction(name = "getStructuringElement", signature = (
    shape, ksize, anchor=Open::default()
))]
pub(crate) fn get_structuring_element<'py>(
    py: Python<'py>,
    shape: Int,
    ksize: Sides,
    anchor: Open,
) -> Result<Object<'py>> {
    let (Sides(size), Point { x, y }) = (ksize, anchor.anchor_in(ksize.0));
    let element = match shape.0 {
        0 | 1 => StructuringElement::rectangle(size)?,
        2 => StructuringElement::ellipse(size)?,
        3 => StructuringElement::diamond(size)?,
        other => {
            return Err(Error::value(format!("the shape {other} is no MORPH constant of a shape")));
        }
    };
    if x >= size.width || y >= size.height {
        return Err(Error::value(format!("the anchor ({x}, {y}) is outside the window of {size}")));
    }
    // Only cv2's cross depends on the anchor.
    let is_kept = |at: usize| shape.0 != 1 || at % size.width == x || at / size.width == y;
    let cells = element
        .to_vec()
        .into_iter()
        .enumerate()
        .map(|(at, cell)| u8::from(cell != 0 && is_kept(at)));
    Ok(PyArray1::from_iter(py, cells).reshape([size.height, size.width])?.into_any())
}
