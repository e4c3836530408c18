//! Functions that only move pixels.

use gpu_core::{MatView, MatViewMut, Size, Stream};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::arguments::input::Input;
use crate::arguments::numbers::extract;
use crate::arguments::stream::OnStream;
use crate::call::{Call, onto};
use crate::error::{Error, Result};
use crate::exchange::list::List;
use crate::memory::form::Form;

type Object<'py> = Bound<'py, PyAny>;

#[pyfunction(name = "copyTo", signature = (src, mask, dst=None, stream=OnStream::default()))]
pub(crate) fn copy_to<'py>(
    py: Python<'py>,
    src: Input,
    mask: Option<Input>,
    dst: Option<Object<'py>>,
    stream: OnStream,
) -> Result<Object<'py>> {
    let form = src.form().result(src.form().depth())?;
    Call::new(py, &[&src], stream).masked(mask, &form)?.store(form, dst, |mut views| {
        onto!(views, |to| views.stream.copy_into(views.inputs[0], to))
    })
}

#[pyfunction(signature = (m, mv=None, stream=OnStream::default()))]
pub(crate) fn split<'py>(
    py: Python<'py>,
    m: Input,
    mv: Option<Object<'py>>,
    stream: OnStream,
) -> Result<Bound<'py, PyTuple>> {
    let (plane, channels) = (Form::new(m.form().grid(), m.form().depth())?, m.form().channels());
    let List(given) =
        mv.map_or(Ok(List(vec![None; channels])), |mv| extract(&mv, "a list of arrays for mv"))?;
    if given.len() != channels {
        return Err(Error::value(format!(
            "mv has {} arrays, but {} needs {channels}",
            given.len(),
            m.form()
        )));
    }
    let inputs = [&m];
    let call = Call::new(py, &inputs, stream);
    let mut targets =
        given.into_iter().map(|dst| call.target(plane.clone(), dst)).collect::<Result<Vec<_>>>()?;
    call.run(&mut targets, |views| views.stream.split_into(views.inputs[0], views.outputs))?;
    let planes = targets.into_iter().map(|target| target.finish(py)).collect::<Result<Vec<_>>>()?;
    Ok(PyTuple::new(py, planes)?)
}

#[pyfunction(signature = (mv, dst=None, stream=OnStream::default()))]
pub(crate) fn merge<'py>(
    mv: &Object<'py>,
    dst: Option<Object<'py>>,
    stream: OnStream,
) -> Result<Object<'py>> {
    let List::<Input>(parts) = extract(mv, "a list of arrays")?;
    let first = parts.first().ok_or_else(|| Error::value("there is nothing to merge"))?.form();
    for part in &parts {
        let like_the_first = Form::of_pixels(first.grid(), part.form().channels(), first.depth())?;
        part.form().require_like(&like_the_first, "an array to merge")?;
    }
    let channels = parts.iter().map(|part| part.form().channels()).sum();
    let (form, inputs) =
        (Form::of_pixels(first.grid(), channels, first.depth())?, Vec::from_iter(&parts));
    Call::new(mv.py(), &inputs, stream).store(form, dst, |mut views| {
        let to = views.outputs.remove(0);
        match channels == parts.len() && channels <= 4 {
            true => views.stream.merge_into(views.inputs.iter().copied(), to),
            false => merge_as_columns(views.stream, views.inputs, to),
        }
    })
}

/// With a pixel for each row, the channels of any number of parts are columns side by side.
fn merge_as_columns(
    stream: &Stream,
    parts: &[MatView<'_>],
    to: MatViewMut<'_>,
) -> gpu_core::Result<()> {
    let (pixels, mut first) = (to.size().area(), 0);
    let mut merged = stream.zeros(to.spec())?;
    let mut table = merged.view_mut().into_shape(Size::new(to.channels(), pixels), 1)?;
    for &part in parts {
        let (packed, channels) = (stream.copy(part)?, part.channels());
        let columns = packed.view().into_shape(Size::new(channels, pixels), 1)?;
        stream.copy_into(columns, table.slice_mut(.., first..first + channels)?)?;
        first += channels;
    }
    stream.copy_into(&merged, to)
}
