//! Connected components, and the places of pixels. The sizes of their results depend on the image, so they wait.

use std::sync::Arc;

use gpu_core::{Depth, GpuMat, MatView, Scale, Stream};
use gpu_image::{Components, Connectivity};
use pyo3::prelude::*;

use super::destination::Object;
use crate::arguments::image::Image;
use crate::arguments::numbers::{Int, Type};
use crate::arguments::stream::OnStream;
use crate::call::{Call, Needs};
use crate::error::{Error, Result};
use crate::memory::form::Form;

/// The column of pixels that `call` has made on `stream`, as an array with a row for each.
fn deliver<'py>(
    call: &Call<'_, 'py>,
    stream: &Stream,
    column: MatView<'_>,
    dst: Option<Object<'py>>,
) -> Result<Object<'py>> {
    let mut targets =
        [call.target(Form::new(&[column.rows(), column.channels()], column.depth())?, dst)?];
    Call::new(call.py(), &[], OnStream(Some(Arc::new(stream.clone()))))
        .run(&mut targets, |mut views| {
            views.stream.copy_into(column.into_channels(1)?, views.outputs.remove(0))
        })?;
    let [target] = targets;
    target.finish(call.py())
}

/// Labels the input of `call`, and has `then` work on those labels and their count.
fn label<'py, T: Send>(
    (call, image): (&Call<'_, 'py>, &Image),
    (labels, ltype): (Option<Object<'py>>, Type),
    connectivity: Int,
    then: impl FnOnce(&Stream, MatView<'_>, usize) -> gpu_core::Result<T> + Send,
) -> Result<(usize, Object<'py>, T)> {
    let connectivity = match connectivity.0 {
        4 => Connectivity::Four,
        8 => Connectivity::Eight,
        other => return Err(Error::value(format!("connectivity is 4 or 8, not {other}"))),
    };
    let depth @ (Depth::I32 | Depth::U16) = ltype.depth_or(Depth::I32) else {
        return Err(Error::of_type("ltype is CV_32S or CV_16U"));
    };
    let size = image.form().size();
    let mut targets = [call.target(Form::new(&[size.height, size.width], depth)?, labels)?];
    let (count, more) = call.run(&mut targets, |mut views| {
        let (stream, mut to) = (views.stream, views.outputs.remove(0));
        if depth == Depth::I32 {
            let count =
                stream.connected_components_into(views.inputs[0], connectivity, &mut to)?.wait()?;
            return Ok((count, then(stream, to.view(), count)?));
        }
        let (labels, count): (GpuMat<i32>, _) =
            stream.connected_components(views.inputs[0], connectivity)?;
        let count = count.wait()?;
        if count > 1 << 16 {
            return Err(gpu_core::extend::invalid(format!(
                "{count} labels do not fit CV_16U; ask for CV_32S"
            )));
        }
        stream.convert_into(&labels, Scale::NONE, to)?;
        Ok((count, then(stream, labels.view().into_dyn(), count)?))
    })?;
    let [labels] = targets;
    Ok((count, labels.finish(call.py())?, more))
}

#[pyfunction(name = "connectedComponents", signature = (image, labels=None, connectivity=Int(8), ltype=Type::default(), stream=OnStream::default()))]
pub(crate) fn connected_components<'py>(
    py: Python<'py>,
    image: Image,
    labels: Option<Object<'py>>,
    connectivity: Int,
    ltype: Type,
    stream: OnStream,
) -> Result<(usize, Object<'py>)> {
    let inputs = [&image.0];
    let call = Call::new(py, &inputs, stream).needing(Needs::GATHER);
    label((&call, &image), (labels, ltype), connectivity, |_, _, _| Ok(()))
        .map(|(count, labels, ())| (count, labels))
}

#[pyfunction(name = "connectedComponentsWithStats", signature = (
    image, labels=None, stats=None, centroids=None, connectivity=Int(8), ltype=Type::default(), stream=OnStream::default()
))]
#[expect(clippy::too_many_arguments, reason = "they are cv2's")]
pub(crate) fn connected_components_with_stats<'py>(
    py: Python<'py>,
    image: Image,
    labels: Option<Object<'py>>,
    stats: Option<Object<'py>>,
    centroids: Option<Object<'py>>,
    connectivity: Int,
    ltype: Type,
    stream: OnStream,
) -> Result<(usize, Object<'py>, Object<'py>, Object<'py>)> {
    let inputs = [&image.0];
    let call = Call::new(py, &inputs, stream).needing(Needs::GATHER);
    let (count, labels, (stream, (boxes, centres))) =
        label((&call, &image), (labels, ltype), connectivity, |stream, labels, count| {
            Ok((stream.clone(), stream.component_stats(labels, count)?))
        })?;
    let stats = deliver(&call, &stream, boxes.view().into_dyn(), stats)?;
    Ok((count, labels, stats, deliver(&call, &stream, centres.view().into_dyn(), centroids)?))
}

#[pyfunction(name = "findNonZero", signature = (src, idx=None, stream=OnStream::default()))]
pub(crate) fn find_non_zero<'py>(
    py: Python<'py>,
    src: Image,
    idx: Option<Object<'py>>,
    stream: OnStream,
) -> Result<Option<Object<'py>>> {
    let inputs = [&src.0];
    let call = Call::new(py, &inputs, stream);
    let (stream, places) = call.run(&mut [], |views| {
        Ok((views.stream.clone(), views.stream.find_non_zero(views.inputs[0])?))
    })?;
    (!places.is_empty()).then(|| deliver(&call, &stream, places.view().into_dyn(), idx)).transpose()
}
