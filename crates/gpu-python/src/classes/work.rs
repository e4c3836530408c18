//! What `GpuMat`'s methods have a stream do.

use gpu_core::Scale;
use pyo3::prelude::*;

use crate::arguments::gpu_mat::GpuMat;
use crate::arguments::input::Input;
use crate::arguments::numbers::{Constant, Count, Counts, Type};
use crate::arguments::overloads::Arguments;
use crate::arguments::stream::OnStream;
use crate::call::target::Target;
use crate::call::transfer::transfer;
use crate::call::{Call, Session, onto};
use crate::error::Result;
use crate::memory::array::Array;
use crate::memory::form::Form;

type Object<'py> = Bound<'py, PyAny>;

/// The form that `type`, and `size` or `rows` and `cols`, describe.
pub(super) fn form_of(arguments: &Arguments<'_>) -> Result<Form> {
    let [cols, rows] = match arguments.get::<Counts>("size")? {
        Some(size) => size.exactly("a width and a height")?,
        None => [arguments.required::<Count>("cols")?.0, arguments.required::<Count>("rows")?.0],
    };
    arguments.required::<Type>("type")?.form(&[rows, cols])
}

/// Zeros on the current device.
pub(super) fn zeros(py: Python<'_>, form: Form) -> Result<Array> {
    let session = Session::new(py, [].into_iter(), &OnStream::default())?;
    py.detach(|| Array::zeros(&session.stream, form))
}

/// Copies `from` into `matrix`, which gets new memory unless it has that form and can be written.
pub(super) fn upload(matrix: &Bound<'_, GpuMat>, from: &Input, stream: OnStream) -> Result<()> {
    let (py, form) = (matrix.py(), from.form().clone());
    if matrix.get().array().is_some_and(|own| *own.form() == form && own.is_writable()) {
        return transfer(py, from, Target::given(form, matrix.clone().into_any())?, stream)
            .map(drop);
    }
    let new = transfer(py, from, Target::on_device(form), stream)?;
    matrix.get().replace(new.cast::<GpuMat>().map_err(PyErr::from)?.get().array());
    Ok(())
}

pub(super) fn download<'py>(
    py: Python<'py>,
    from: Array,
    dst: Option<Object<'py>>,
    stream: OnStream,
) -> Result<Object<'py>> {
    let form = from.form().clone();
    let target = match dst {
        Some(dst) => Target::given(form, dst)?,
        None => Target::on_host(py, form, false)?,
    };
    transfer(py, &from.into(), target, stream)
}

pub(super) fn copy(py: Python<'_>, from: Array) -> Result<Object<'_>> {
    let target = Target::on_device(from.form().clone());
    transfer(py, &from.into(), target, OnStream::default())
}

pub(super) fn convert<'py>(
    py: Python<'py>,
    from: Array,
    rtype: Type,
    scale: Scale,
    dst: Option<Object<'py>>,
    stream: OnStream,
) -> Result<Object<'py>> {
    let form = Form::new(from.form().shape(), rtype.depth_or(from.depth()))?;
    Call::new(py, &[&from.into()], stream).store(form, dst, |mut views| {
        views.stream.convert_into(views.inputs[0], scale, &mut views.outputs[0])
    })
}

pub(super) fn fill(
    matrix: &Bound<'_, GpuMat>,
    value: &Constant,
    mask: Option<Input>,
    stream: OnStream,
) -> Result<()> {
    let form = matrix.get().require_array()?.form().clone();
    let (value, dst) = (value.as_colour(form.channels())?, matrix.clone().into_any());
    let call = Call::new(matrix.py(), &[], stream).masked(mask, &form)?;
    call.store(form, Some(dst), |mut views| onto!(views, |to| views.stream.fill(to, value)))
        .map(drop)
}
