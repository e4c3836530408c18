//! Colour conversions, by cv2's codes.

#![expect(clippy::too_many_arguments, reason = "these are cv2's arguments")]

use gpu_image::sizes::converted;
use gpu_image::{Bayer, ConvertColour, Format, Frame, Yuv};
use pyo3::prelude::*;

use crate::arguments::choices::{Flag, Hint, Name, require_use_for, yuv_of};
use crate::arguments::image::Image;
use crate::arguments::numbers::{Count, Int};
use crate::arguments::stream::OnStream;
use crate::call::{Call, Needs};
use crate::error::{Error, Result};
use crate::memory::form::Form;

type Object<'py> = Bound<'py, PyAny>;

/// What a code converts from and to. Those from 1000 on are ours, as cv2 makes no NV12.
fn formats_of(Int(code): Int, yuv: Yuv) -> Result<[Format; 2]> {
    use Format::{Bgr, Bgra, Grey, Hsv, I420, Nv12, Nv21, Rgb, Rgba, Uyvy, YCrCb, Yuyv};
    // Most codes come in runs, which go through these formats in turn.
    let rgb = |first: isize| [Rgb, Bgr, Rgba, Bgra][(code - first) as usize];
    let bgr = |first: isize| [Bgr, Rgb][(code - first) as usize];
    let mosaic = |first: isize| {
        Format::Bayer([Bayer::Rggb, Bayer::Grbg, Bayer::Bggr, Bayer::Gbrg][(code - first) as usize])
    };
    let formats = match code {
        0 => [Bgr, Bgra],
        1 => [Bgra, Bgr],
        2 => [Bgr, Rgba],
        3 => [Rgba, Bgr],
        4 => [Bgr, Rgb],
        5 => [Bgra, Rgba],
        6..=7 => [bgr(6), Grey],
        8 => [Grey, Bgr],
        9 => [Grey, Bgra],
        10 => [Bgra, Grey],
        11 => [Rgba, Grey],
        36..=37 => [bgr(36), YCrCb],
        38..=39 => [YCrCb, bgr(38)],
        40..=41 => [bgr(40), Hsv],
        46..=49 => [mosaic(46), Bgr],
        54..=55 => [Hsv, bgr(54)],
        86..=89 => [mosaic(86), Grey],
        90..=91 => [Nv12(yuv), rgb(90)],
        92..=93 => [Nv21(yuv), rgb(92)],
        94..=95 => [Nv12(yuv), rgb(92)],
        96..=97 => [Nv21(yuv), rgb(94)],
        100..=101 => [I420(yuv), rgb(100)],
        104..=105 => [I420(yuv), rgb(102)],
        106 => [Nv12(yuv), Grey],
        107..=108 => [Uyvy(yuv), rgb(107)],
        111..=112 => [Uyvy(yuv), rgb(109)],
        115..=116 => [Yuyv(yuv), rgb(115)],
        119..=120 => [Yuyv(yuv), rgb(117)],
        123 => [Uyvy(yuv), Grey],
        124 => [Yuyv(yuv), Grey],
        127..=130 => [rgb(127), I420(yuv)],
        139..=142 => [mosaic(139), Bgra],
        1000..=1003 => [rgb(1000), Nv12(yuv)],
        1004..=1007 => [rgb(1004), Nv21(yuv)],
        _ => {
            return Err(Error::value(format!(
                "the conversion {code} is not supported; gpumat has a COLOR constant for each one that is"
            )));
        }
    };
    require_use_for(yuv, formats.iter().any(|format| format.yuv().is_some()))?;
    Ok(formats)
}

/// `format` with or without alpha, as cv2 lets the count of channels decide that.
fn with_channels(format: Format, channels: usize) -> Format {
    match (format, channels) {
        (Format::Rgb, 4) => Format::Rgba,
        (Format::Bgr, 4) => Format::Bgra,
        (Format::Rgba, 3) => Format::Rgb,
        (Format::Bgra, 3) => Format::Bgr,
        _ => format,
    }
}

#[pyfunction(name = "cvtColor", signature = (
    src, code, dst=None, dstCn=Count(0), hint=Hint, stream=OnStream::default(),
    *, standard=Name::from("bt601"), full_range=Flag(false)
))]
#[expect(non_snake_case, reason = "cv2's keyword")]
pub(crate) fn cvt_color<'py>(
    py: Python<'py>,
    src: Image,
    code: Int,
    dst: Option<Object<'py>>,
    dstCn: Count,
    hint: Hint,
    stream: OnStream,
    standard: Name,
    full_range: Flag,
) -> Result<Object<'py>> {
    let (Hint, [from, to]) = (hint, formats_of(code, yuv_of(&standard, full_range)?)?);
    let formats @ [_, to] =
        [with_channels(from, src.form().channels()), with_channels(to, dstCn.0)];
    if ![0, to.channels()].contains(&dstCn.0) {
        return Err(Error::value(format!("this conversion cannot give {} channels", dstCn.0)));
    }
    convert(py, &[src], formats, dst, stream)
}

#[pyfunction(name = "cvtColorTwoPlane", signature = (
    src1, src2, code, dst=None, hint=Hint, stream=OnStream::default(),
    *, standard=Name::from("bt601"), full_range=Flag(false)
))]
pub(crate) fn cvt_color_two_plane<'py>(
    py: Python<'py>,
    src1: Image,
    src2: Image,
    code: Int,
    dst: Option<Object<'py>>,
    hint: Hint,
    stream: OnStream,
    standard: Name,
    full_range: Flag,
) -> Result<Object<'py>> {
    let (Hint, formats) = (hint, formats_of(code, yuv_of(&standard, full_range)?)?);
    if formats[0].planes() != 2 {
        return Err(Error::value(format!("the conversion {} is not from NV12 or NV21", code.0)));
    }
    convert(py, &[src1, src2], formats, dst, stream)
}

fn convert<'py>(
    py: Python<'py>,
    planes: &[Image],
    [from, to]: [Format; 2],
    dst: Option<Object<'py>>,
    stream: OnStream,
) -> Result<Object<'py>> {
    let first = planes[0].form();
    let size = converted(first.size(), planes.len(), [from, to])?;
    let form = Form::of_pixels(&[size.height, size.width], to.channels(), first.depth())?;
    // In one array, two rows of I420's chroma share each row.
    let [packed_inputs, packed_outputs] = [from, to].map(|format| format.planes() == 3);
    let inputs: Vec<_> = planes.iter().map(|plane| &plane.0).collect();
    let needs = Needs { packed_inputs, packed_outputs, ..Needs::GATHER };
    Call::new(py, &inputs, stream).needing(needs).store(form, dst, |mut views| {
        let frame = Frame::from_planes(views.inputs, from)?;
        views.stream.convert_colour_into(frame, to, views.outputs.remove(0))
    })
}
