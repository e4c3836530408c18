//! Histograms, look-up tables, normalising and integrals.

#![expect(non_snake_case, clippy::too_many_arguments, reason = "these are cv2's arguments")]

use gpu_core::{Depth, Masked, Norm, Size};
use gpu_image::{Integrate, Levels, LookUp, Normalisation};
use pyo3::prelude::*;

use super::destination::{Destination, Object};
use crate::arguments::choices::Flag;
use crate::arguments::image::Image;
use crate::arguments::input::Input;
use crate::arguments::numbers::{Counts, Int, Real, Type, extract};
use crate::arguments::stream::OnStream;
use crate::arguments::table::Table;
use crate::call::{Call, Needs};
use crate::error::{Error, Result};
use crate::exchange::list::List;
use crate::memory::form::Form;

#[pyfunction(name = "calcHist", signature = (
    images, channels, mask, histSize, ranges, hist=None, accumulate=Flag(false), stream=OnStream::default()
))]
pub(crate) fn calc_hist<'py>(
    images: &Object<'py>,
    channels: Counts,
    mask: Option<Input>,
    histSize: Counts,
    ranges: Table,
    hist: Option<Object<'py>>,
    accumulate: Flag,
    stream: OnStream,
) -> Result<Object<'py>> {
    let ([wanted], [bins]) =
        (channels.exactly("one channel at a time")?, histSize.exactly("one count of bins")?);
    let &[low, high] = &ranges.values[..] else {
        return Err(Error::value(format!(
            "ranges is a low and a high value, not {:?}",
            ranges.values
        )));
    };
    // cv2 takes them as floats, and counts the channels through all the images.
    let (range, List::<Image>(list)) =
        (f64::from(low as f32)..f64::from(high as f32), extract(images, "a list of images")?);
    let mut all = list
        .iter()
        .flat_map(|image| (0..image.form().channels()).map(move |channel| (image, channel)));
    let (image, channel) = all
        .nth(wanted)
        .ok_or_else(|| Error::value(format!("the images have no channel {wanted}")))?;
    let (inputs, form) = ([&image.0], Form::new(&[bins], Depth::F32)?);
    let call = Call::new(images.py(), &inputs, stream).masked(mask, image.form())?;
    call.needing(Needs { old_outputs: accumulate.0, ..Needs::GATHER }).store(
        form,
        hist,
        |mut views| {
            let (stream, image, to) = (views.stream, views.inputs[0], views.outputs.remove(0));
            let counts = match views.mask {
                Some(mask) => stream.histogram(Masked::new(image, mask), bins, range),
                None => stream.histogram(image, bins, range),
            }?;
            let counts = counts.row(channel)?;
            if accumulate.0 {
                stream.eval_assign(to, |old| old + counts)
            } else {
                stream.eval_into(counts, to)
            }
        },
    )
}

#[pyfunction(name = "equalizeHist", signature = (src, dst=None, stream=OnStream::default()))]
pub(crate) fn equalize_hist<'py>(
    py: Python<'py>,
    src: Image,
    dst: Option<Object<'py>>,
    stream: OnStream,
) -> Result<Object<'py>> {
    Destination(py, dst, stream)
        .gets(&src, src.form().size(), |stream, from, to| stream.equalise_into(from, to))
}

#[pyfunction(name = "LUT", signature = (src, lut, dst=None, stream=OnStream::default()))]
pub(crate) fn look_up<'py>(
    py: Python<'py>,
    src: Input,
    lut: Input,
    dst: Option<Object<'py>>,
    stream: OnStream,
) -> Result<Object<'py>> {
    // A palette is most often an array of N×3.
    let in_entry = match *lut.form().shape() {
        [2..=usize::MAX, channels @ 2..=4] => channels,
        _ => lut.form().channels(),
    };
    let form = Form::of_pixels(
        src.form().grid(),
        src.form().channels().max(in_entry),
        lut.form().depth(),
    )?;
    Call::new(py, &[&src, &lut], stream).needing(Needs::GATHER).store(form, dst, |mut views| {
        views.stream.look_up_into(
            views.inputs[0],
            views.inputs[1].into_channels(in_entry)?,
            views.outputs.remove(0),
        )
    })
}

#[pyfunction(signature = (
    src, dst, alpha=Real(1.0), beta=Real(0.0), norm_type=Int(4), dtype=Type::default(), mask=None, stream=OnStream::default()
))]
pub(crate) fn normalize<'py>(
    py: Python<'py>,
    src: Input,
    dst: Option<Object<'py>>,
    alpha: Real,
    beta: Real,
    norm_type: Int,
    dtype: Type,
    mask: Option<Input>,
    stream: OnStream,
) -> Result<Object<'py>> {
    let how = match norm_type.0 {
        1 => Normalisation::Norm(Norm::Infinity, alpha.0),
        2 => Normalisation::Norm(Norm::L1, alpha.0),
        4 => Normalisation::Norm(Norm::L2, alpha.0),
        32 => Normalisation::Range(alpha.0.min(beta.0), alpha.0.max(beta.0)),
        other => {
            return Err(Error::value(format!(
                "norm_type is NORM_INF, NORM_L1, NORM_L2 or NORM_MINMAX, not {other}"
            )));
        }
    };
    let form = src.form().result(dtype.depth_or(src.form().depth()))?;
    Call::new(py, &[&src], stream).masked(mask, &form)?.store(form, dst, |mut views| {
        match (views.mask, views.outputs.remove(0)) {
            (Some(mask), to) => {
                views.stream.normalise_into(Masked::new(views.inputs[0], mask), how, to)
            }
            (None, to) => views.stream.normalise_into(views.inputs[0], how, to),
        }
    })
}

/// The forms of both integrals. As in cv2, the sums of bytes are `i32`, but only while that holds them.
fn integral_forms(src: &Image, sdepth: Type, sqdepth: Type) -> Result<[Form; 2]> {
    let Size { width, height } = src.form().size();
    let fits_i32 = src.form().depth() == Depth::U8 && i32::try_from(255 * width * height).is_ok();
    let form = |depth| Form::of_pixels(&[height + 1, width + 1], src.form().channels(), depth);
    Ok([
        form(sdepth.depth_or(if fits_i32 { Depth::I32 } else { Depth::F64 }))?,
        form(sqdepth.depth_or(Depth::F64))?,
    ])
}

#[pyfunction(signature = (src, sum=None, sdepth=Type::default(), stream=OnStream::default()))]
pub(crate) fn integral<'py>(
    py: Python<'py>,
    src: Image,
    sum: Option<Object<'py>>,
    sdepth: Type,
    stream: OnStream,
) -> Result<Object<'py>> {
    let [form, _] = integral_forms(&src, sdepth, Type::default())?;
    Destination(py, sum, stream)
        .gets_form(&src, form, |stream, from, to| stream.integral_into(from, to))
}

#[pyfunction(signature = (src, sum=None, sqsum=None, sdepth=Type::default(), sqdepth=Type::default(), stream=OnStream::default()))]
pub(crate) fn integral2<'py>(
    py: Python<'py>,
    src: Image,
    sum: Option<Object<'py>>,
    sqsum: Option<Object<'py>>,
    sdepth: Type,
    sqdepth: Type,
    stream: OnStream,
) -> Result<(Object<'py>, Object<'py>)> {
    let (inputs, [sums, squares]) = ([&src.0], integral_forms(&src, sdepth, sqdepth)?);
    let call = Call::new(py, &inputs, stream).needing(Needs::GATHER);
    let mut targets = [call.target(sums, sum)?, call.target(squares, sqsum)?];
    call.run(&mut targets, |mut views| {
        views.stream.integral_into(views.inputs[0], views.outputs.remove(0))?;
        views.stream.integral_of_squares_into(views.inputs[0], views.outputs.remove(0))
    })?;
    let [sums, squares] = targets;
    Ok((sums.finish(py)?, squares.finish(py)?))
}
