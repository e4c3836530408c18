//! Reductions along one axis of an array, which stays in the result with a length of 1.

#![expect(non_snake_case, reason = "these are cv2's arguments")]

use gpu_core::{Depth, Size};
use gpu_image::{Axis, Reduce, Reduction, reduce_runs};
use pyo3::prelude::*;

use super::destination::Object;
use crate::arguments::choices::Flag;
use crate::arguments::input::Input;
use crate::arguments::numbers::{Int, Type};
use crate::arguments::stream::OnStream;
use crate::call::{Call, Needs};
use crate::error::{Error, Result};
use crate::memory::form::{Dims, Form};

fn along<'py>(
    (py, dst, stream): (Python<'py>, Option<Object<'py>>, OnStream),
    (src, Int(axis)): (&Input, Int),
    reduction: Reduction,
    depth: Depth,
) -> Result<Object<'py>> {
    let (form, mut shape) = (src.form(), Dims::from_slice(src.form().shape()));
    let axis = if axis < 0 { shape.len().checked_add_signed(axis) } else { Some(axis as usize) }
        .filter(|&axis| axis < shape.len() && form.len() > 0)
        .ok_or_else(|| {
            Error::value(format!("src is {form}, which has nothing along the axis {axis}"))
        })?;
    let [outer, inner] = [&shape[..axis], &shape[axis + 1..]].map(|sides| sides.iter().product());
    let length = std::mem::replace(&mut shape[axis], 1);
    // An image is reduced where it lies, and any other array as packed rows.
    let of_image = [Axis::Y, Axis::X].get(axis).filter(|_| form.grid().len() == 2);
    let needs = Needs {
        packed_inputs: of_image.is_none(),
        packed_outputs: of_image.is_none(),
        ..Needs::GATHER
    };
    Call::new(py, &[src], stream).needing(needs).store(
        Form::new(&shape, depth)?,
        dst,
        |mut views| {
            let (stream, from, to) = (views.stream, views.inputs[0], views.outputs.remove(0));
            if let Some(&axis) = of_image {
                return stream.reduce_into(from, axis, reduction, to);
            }
            let to = to.into_shape(Size::new(inner, outer), 1)?;
            match inner {
                1 => stream.reduce_into(
                    from.into_shape(Size::new(length, outer), 1)?,
                    Axis::X,
                    reduction,
                    to,
                ),
                _ => reduce_runs(
                    stream,
                    from.into_shape(Size::new(inner, outer * length), 1)?,
                    length,
                    reduction,
                    to,
                ),
            }
        },
    )
}

#[pyfunction(signature = (src, dim, rtype, dst=None, dtype=Type::default(), stream=OnStream::default()))]
pub(crate) fn reduce<'py>(
    py: Python<'py>,
    src: Input,
    dim: Int,
    rtype: Int,
    dst: Option<Object<'py>>,
    dtype: Type,
    stream: OnStream,
) -> Result<Object<'py>> {
    let reduction = rtype.among(
        "rtype",
        "REDUCE",
        &[Reduction::Sum, Reduction::Mean, Reduction::Max, Reduction::Min],
    )?;
    along((py, dst, stream), (&src, dim), reduction, dtype.depth_or(src.form().depth()))
}

macro_rules! indices {
    ($($function:ident as $name:literal = $reduction:ident;)*) => {$(
        #[pyfunction(name = $name, signature = (
            src, axis, dst=None, lastIndex=Flag(false), stream=OnStream::default(), *, dtype=Type::default()
        ))]
        pub(crate) fn $function<'py>(
            py: Python<'py>,
            src: Input,
            axis: Int,
            dst: Option<Object<'py>>,
            lastIndex: Flag,
            stream: OnStream,
            dtype: Type,
        ) -> Result<Object<'py>> {
            if lastIndex.0 {
                return Err(Error::value("lastIndex is not supported; the first of equals is given"));
            }
            along((py, dst, stream), (&src, axis), Reduction::$reduction, dtype.depth_or(Depth::I32))
        }
    )*};
}

indices! {
    reduce_arg_min as "reduceArgMin" = ArgMin;
    reduce_arg_max as "reduceArgMax" = ArgMax;
}
