//! From frames to a network's input, and from its boxes back to the frames.

use gpu_core::extend::{as_tensor, upload_table};
use gpu_core::{Depth, Scalar, Size};
use gpu_image::sizes::require_sides;
use gpu_image::{BoxFormat, Fit, Placement, Placements, Region, TensorOptions, ToTensor};
use pyo3::prelude::*;

use crate::arguments::choices::{Flag, INTER_LINEAR, Name, interpolation_of, yuv_of};
use crate::arguments::frames::{Frames, PLAIN};
use crate::arguments::gpu_mat::GpuMat;
use crate::arguments::image::Sides;
use crate::arguments::numbers::{Count, Int, Real, Type};
use crate::arguments::stream::OnStream;
use crate::arguments::table::{Rows, Table, array_of};
use crate::call::{Call, Needs};
use crate::error::{Error, Result};
use crate::memory::array::Array;
use crate::memory::form::{Form, Shape};

type Object<'py> = Bound<'py, PyAny>;

#[pyfunction(name = "toTensor", signature = (
    images, size, *, fit=Name::from("stretch"), shorter=None, boxes=None, box_format=Name::from("xywh"),
    interpolation=INTER_LINEAR, antialias=Flag(false), source=None, standard=Name::from("bt601"),
    full_range=Flag(false), order=Name::from("rgb"), scale=None, mean=None, std=None, pad=None,
    dtype=Type::default(), layout=Name::from("nchw"), dst=None, stream=OnStream::default()
))]
#[expect(clippy::too_many_arguments, reason = "they are keywords")]
pub(crate) fn to_tensor<'py>(
    images: &Object<'py>,
    size: Sides,
    fit: Name,
    shorter: Option<Count>,
    boxes: Option<Rows>,
    box_format: Name,
    interpolation: Int,
    antialias: Flag,
    source: Option<Object<'py>>,
    standard: Name,
    full_range: Flag,
    order: Name,
    scale: Option<Real>,
    mean: Option<Table>,
    std: Option<Table>,
    pad: Option<Table>,
    dtype: Type,
    layout: Name,
    dst: Option<Object<'py>>,
    stream: OnStream,
) -> Result<(Object<'py>, Object<'py>)> {
    require_sides(size.0, "tensor's image")?;
    let (py, box_format) = (images.py(), box_format.as_box_format()?);
    let frames = Frames::new(images, source.as_ref(), yuv_of(&standard, full_range)?)?;
    let scalar =
        |given: Option<Table>, default| Scalar::new(&given.map_or(vec![default], |it| it.values));
    let mut options = TensorOptions::new(size.0)
        .fit(fit_of(&fit, shorter)?)
        .interpolation(interpolation_of(interpolation, antialias)?)
        .order(order.among("order", &PLAIN)?)
        .normalise(scalar(mean, 0.0)?, scalar(std, 1.0)?);
    if let Some(Real(scale)) = scale {
        options = options.scale(scale);
    }
    if let Some(pad) = pad {
        options = options.pad(Scalar::new(&pad.values)?);
    }
    if layout.among("layout", &[("nchw", false), ("nhwc", true)])? {
        options = options.channels_last();
    }
    let count = boxes.as_ref().map_or(Ok(frames.len()), count_of)?;
    let shape = options.shape(count);
    let regions = match &boxes {
        Some(Rows::Host(table)) => Some(regions_of(table, frames.len(), box_format)?),
        _ => None,
    };

    let on_device = boxes.as_ref().and_then(Rows::input);
    let inputs: Vec<_> = frames.planes.iter().chain(on_device).collect();
    let needs =
        Needs { packed_inputs: frames.must_be_packed(), packed_outputs: true, ..Needs::GATHER };
    let call = Call::new(py, &inputs, stream).needing(needs);
    let mut targets = [call.target(Form::new(&shape, dtype.depth_or(Depth::F32))?, dst)?];
    let placements = call.run(&mut targets, |mut views| {
        let options = match (&regions, on_device.and(views.inputs.last())) {
            (Some(regions), _) => options.boxes(regions),
            (_, Some(&boxes)) => options.device_boxes(boxes, box_format),
            _ => options,
        };
        let to = as_tensor(views.outputs.remove(0), &shape)?;
        views.stream.to_tensor_into(&frames.of_views(views.inputs)?, &options, to)
    })?;
    let [tensor] = targets;
    Ok((tensor.finish(py)?, object_of(py, placements)?))
}

fn fit_of(name: &Name, shorter: Option<Count>) -> Result<Fit> {
    let fits = [
        ("stretch", Fit::Stretch),
        ("letterbox", Fit::Letterbox),
        ("crop", Fit::Crop),
        ("blob", Fit::CropAsBlob),
    ];
    match (name.among("fit", &fits)?, shorter) {
        (fit, None) => Ok(fit),
        (Fit::Crop, Some(Count(side))) => Ok(Fit::CropFromShorter(side)),
        _ => Err(Error::value("shorter is only for fit=\"crop\"")),
    }
}

/// How many boxes there are. An empty list has none.
fn count_of(boxes: &Rows) -> Result<usize> {
    match (boxes.shape(), boxes) {
        (&[count, 4 | 5], _) | (&[count @ 0], Rows::Host(_)) => Ok(count),
        (shape, _) => Err(Error::value(format!(
            "boxes has the shape {}, but must have (N, 4), or (N, 5) with each image's index first",
            Shape(shape)
        ))),
    }
}

fn regions_of(boxes: &Table, frames: usize, format: BoxFormat) -> Result<Vec<Region>> {
    let (count, columns) = (boxes.shape[0], boxes.shape.get(1).copied().unwrap_or(4));
    let region = |(number, row): (usize, &[f64])| {
        let (index, &numbers) = row.split_last_chunk::<4>().expect("a row has 4 or 5");
        let frame = match *index {
            [index] if index >= 0.0 && index.fract() == 0.0 => index as usize,
            [index] => return Err(Error::value(format!("{index} cannot be an image's index"))),
            _ if frames == 1 => 0,
            _ if frames == count => number,
            _ => {
                return Err(Error::value(format!(
                    "{count} boxes of {frames} images need the image's index as a first column"
                )));
            }
        };
        Ok(Region::new(frame, numbers, format))
    };
    boxes.values.chunks(columns).enumerate().map(region).collect()
}

fn object_of(py: Python<'_>, placements: Placements) -> Result<Object<'_>> {
    match placements {
        Placements::Host(all) => {
            let row = |Placement { scale_x, scale_y, left, top }| [scale_x, scale_y, left, top];
            array_of(py, &Vec::from_iter(all.into_iter().map(row)))
        }
        Placements::Device(rows) => {
            let form = Form::new(&[rows.rows(), rows.cols()], Depth::F32)?;
            Ok(Bound::new(py, GpuMat::from(Array::packed(rows.into(), form)))?.into_any())
        }
    }
}

#[pyfunction(name = "boxesToSource", signature = (
    boxes, placements, *, box_format=Name::from("xywh"), dst=None, stream=OnStream::default()
))]
pub(crate) fn boxes_to_source<'py>(
    py: Python<'py>,
    boxes: Rows,
    placements: Rows,
    box_format: Name,
    dst: Option<Object<'py>>,
    stream: OnStream,
) -> Result<Object<'py>> {
    let (format, operands) = (box_format.as_box_format()?, [&boxes, &placements]);
    if operands.iter().any(|rows| rows.shape().last() != Some(&4)) {
        let [boxes, placements] = operands.map(|rows| Shape(rows.shape()));
        return Err(Error::value(format!(
            "boxes and placements must have a last axis of 4, but have the shapes {boxes} and {placements}"
        )));
    }
    let count = placements.shape().iter().product::<usize>() / 4;
    if let &[images, _, _, ..] = boxes.shape()
        && ![1, images].contains(&count)
    {
        return Err(Error::value(format!(
            "the boxes are of {images} images, but there are {count} placements"
        )));
    }
    let inputs: Vec<_> = operands.into_iter().filter_map(Rows::input).collect();
    let needs = Needs { packed_inputs: true, packed_outputs: true, ..Needs::GATHER };
    let form = Form::new(boxes.shape(), Depth::F32)?;
    Call::new(py, &inputs, stream).needing(needs).store(form, dst, |mut views| {
        let size = |rows: &Rows| Size::new(4, rows.shape().iter().product::<usize>() / 4);
        // Unlike a NumPy array, a table gets to the device without a wait.
        let upload = |rows: &Rows| match rows {
            Rows::Host(table) => {
                let values: Vec<_> = table.values.iter().map(|&value| value as f32).collect();
                upload_table(views.stream, values, 4).map(Some)
            }
            Rows::Device(_) => Ok(None),
        };
        let (tables, mut given) = ([upload(&boxes)?, upload(&placements)?], views.inputs.iter());
        let [boxes, placements] = [0, 1].map(|index| match &tables[index] {
            Some(table) => Ok(table.view().into_dyn()),
            None => given.next().expect("it is an input").into_shape(size(operands[index]), 1),
        });
        let to = views.outputs.remove(0).into_shape(size(operands[0]), 1)?;
        views.stream.boxes_to_source_into(boxes?, placements?, format, to)
    })
}
