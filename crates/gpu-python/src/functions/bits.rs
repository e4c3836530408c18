//! Bitwise functions, and the mask of a range.

use gpu_core::{Depth, Scalar};
use gpu_image::{Axis, Reduce, Reduction};
use pyo3::prelude::*;

use super::destination::Object;
use super::pair::Pair;
use crate::arguments::input::Input;
use crate::arguments::numbers::Constant;
use crate::arguments::stream::OnStream;
use crate::call::{Call, Needs, onto};
use crate::error::Result;
use crate::memory::form::Form;

macro_rules! gates {
    ($($function:ident = $method:ident;)*) => {$(
        #[pyfunction(signature = (src1, src2, dst=None, mask=None, stream=OnStream::default()))]
        pub(crate) fn $function<'py>(
            src1: &Object<'py>,
            src2: &Object<'py>,
            dst: Option<Object<'py>>,
            mask: Option<Input>,
            stream: OnStream,
        ) -> Result<Object<'py>> {
            let pair = Pair::with(src1, src2, Constant::as_colour)?;
            let (inputs, form, scalar) = (pair.inputs(), pair.form().result(pair.form().depth())?, pair.scalar());
            inputs.iter().try_for_each(|input| input.form().require_like(&form, "src2"))?;
            Call::new(src1.py(), &inputs, stream).masked(mask, &form)?.store(form, dst, |mut views| {
                onto!(views, |to| match scalar {
                    Some(scalar) => views.stream.$method(views.inputs[0], scalar, to),
                    None => views.stream.$method(views.inputs[0], views.inputs[1], to),
                })
            })
        }
    )*};
}

gates! {
    bitwise_and = bitwise_and_into;
    bitwise_or = bitwise_or_into;
    bitwise_xor = bitwise_xor_into;
}

#[pyfunction(signature = (src, dst=None, mask=None, stream=OnStream::default()))]
pub(crate) fn bitwise_not<'py>(
    py: Python<'py>,
    src: Input,
    dst: Option<Object<'py>>,
    mask: Option<Input>,
    stream: OnStream,
) -> Result<Object<'py>> {
    let form = src.form().result(src.form().depth())?;
    Call::new(py, &[&src], stream).masked(mask, &form)?.store(form, dst, |mut views| {
        onto!(views, |to| views.stream.bitwise_not_into(views.inputs[0], to))
    })
}

#[pyfunction(name = "inRange", signature = (src, lowerb, upperb, dst=None, stream=OnStream::default()))]
pub(crate) fn in_range<'py>(
    src: &Object<'py>,
    lowerb: &Object<'py>,
    upperb: &Object<'py>,
    dst: Option<Object<'py>>,
    stream: OnStream,
) -> Result<Object<'py>> {
    let (low, high) = (
        Pair::with(src, lowerb, Constant::as_colour)?,
        Pair::with(src, upperb, Constant::as_colour)?,
    );
    let (form, py) = (Form::new(low.form().grid(), Depth::U8)?, src.py());
    let (Some(least), Some(greatest)) = (low.scalar(), high.scalar()) else {
        let (inputs, split) = ([low.inputs(), high.inputs()].concat(), low.inputs().len());
        return Call::new(py, &inputs, stream).needing(Needs::GATHER).store(
            form,
            dst,
            |mut views| {
                let ((values, low), (_, high)) =
                    (low.exprs(views.inputs), high.exprs(&views.inputs[split..]));
                let each = views
                    .stream
                    .eval_dyn((values.clone().ge(low) & values.le(high)) * 255, Depth::U8)?;
                views.stream.reduce_into(
                    &each,
                    Axis::Channels,
                    Reduction::Min,
                    views.outputs.remove(0),
                )
            },
        );
    };
    // cv2 rounds the bounds of integers.
    let rounded = |bound: Scalar| match low.form().depth().is_float() {
        true => Ok(bound),
        false => {
            Scalar::new(&Vec::from_iter(bound.values().iter().map(|value| value.round_ties_even())))
        }
    };
    let (least, greatest) = (rounded(least)?, rounded(greatest)?);
    Call::new(py, &low.inputs(), stream).store(form, dst, |mut views| {
        views.stream.in_range_into(views.inputs[0], least, greatest, views.outputs.remove(0))
    })
}
