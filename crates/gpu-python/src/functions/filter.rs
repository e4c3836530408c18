//! Blurs, linear filters, derivatives, pyramids and adaptive thresholds.

#![expect(non_snake_case, clippy::too_many_arguments, reason = "these are cv2's arguments")]

use gpu_core::{Depth, Size};
use gpu_image::{
    AdaptiveThreshold, Aperture, Blur, Border, Correlate, Differentiate, FilterOptions, LocalMean,
    Pyramid,
};
use pyo3::prelude::*;

use super::destination::{Destination, Object};
use crate::arguments::choices::{Flag, Hint, border_of};
use crate::arguments::image::{Image, Sides};
use crate::arguments::numbers::{Constant, Count, Int, Real, Type};
use crate::arguments::stream::OnStream;
use crate::arguments::table::Table;
use crate::arguments::window::Open;
use crate::call::{Call, Needs};
use crate::error::{Error, Result};
use crate::memory::form::Form;

const BORDER_DEFAULT: Int = Int(4);
const FILTER_SCHARR: Int = Int(-1);

/// cv2's filters have 0 for a constant border.
fn border(borderType: Int) -> Result<Border> {
    border_of(borderType, None, 1)
}

fn options(Real(scale): Real, Real(delta): Real, border: Border) -> FilterOptions {
    FilterOptions::from(border).scale(scale).delta(delta)
}

/// The form of a result in `ddepth`, or else in the depth of `src`.
fn in_depth(src: &Image, ddepth: Type) -> Result<Form> {
    src.at(src.form().size())?.result(ddepth.depth_or(src.form().depth()))
}

fn aperture(Int(ksize): Int) -> Aperture {
    ksize.try_into().ok().filter(|&side| side > 0).map_or(Aperture::Scharr, Aperture::Sobel)
}

#[pyfunction(name = "GaussianBlur", signature = (
    src, ksize, sigmaX, dst=None, sigmaY=Real(0.0), borderType=BORDER_DEFAULT, hint=Hint,
    stream=OnStream::default()
))]
pub(crate) fn gaussian_blur<'py>(
    py: Python<'py>,
    src: Image,
    ksize: Open,
    sigmaX: Real,
    dst: Option<Object<'py>>,
    sigmaY: Real,
    borderType: Int,
    hint: Hint,
    stream: OnStream,
) -> Result<Object<'py>> {
    let (Hint, border) = (hint, border(borderType)?);
    let sigma = [sigmaX.0, if sigmaY.0 <= 0.0 { sigmaX.0 } else { sigmaY.0 }];
    Destination(py, dst, stream).gets(&src, src.form().size(), |stream, from, to| {
        stream.gaussian_blur_into(from, ksize.size(), sigma, border, to)
    })
}

#[pyfunction(signature = (
    src, ksize, dst=None, anchor=Open::default(), borderType=BORDER_DEFAULT, stream=OnStream::default()
))]
pub(crate) fn blur<'py>(
    py: Python<'py>,
    src: Image,
    ksize: Sides,
    dst: Option<Object<'py>>,
    anchor: Open,
    borderType: Int,
    stream: OnStream,
) -> Result<Object<'py>> {
    box_filter(py, src, Type::default(), ksize, dst, anchor, Flag(true), borderType, stream, None)
}

#[pyfunction(name = "boxFilter", signature = (
    src, ddepth, ksize, dst=None, anchor=Open::default(), normalize=Flag(true),
    borderType=BORDER_DEFAULT, stream=OnStream::default(),
    *, borderValue=None
))]
pub(crate) fn box_filter<'py>(
    py: Python<'py>,
    src: Image,
    ddepth: Type,
    ksize: Sides,
    dst: Option<Object<'py>>,
    anchor: Open,
    normalize: Flag,
    borderType: Int,
    stream: OnStream,
    borderValue: Option<Constant>,
) -> Result<Object<'py>> {
    let Sides(size) = ksize;
    let scale = if normalize.0 { 1.0 } else { size.width as f64 * size.height as f64 };
    let options =
        options(Real(scale), Real(0.0), border_of(borderType, borderValue, src.form().channels())?)
            .anchor(anchor.anchor_in(size));
    Destination(py, dst, stream).gets_form(&src, in_depth(&src, ddepth)?, |stream, from, to| {
        stream.box_blur_into(from, size, options, to)
    })
}

#[pyfunction(name = "medianBlur", signature = (
    src, ksize, dst=None, stream=OnStream::default()
))]
pub(crate) fn median_blur<'py>(
    py: Python<'py>,
    src: Image,
    ksize: Count,
    dst: Option<Object<'py>>,
    stream: OnStream,
) -> Result<Object<'py>> {
    Destination(py, dst, stream).gets(&src, src.form().size(), |stream, from, to| {
        stream.median_blur_into(from, ksize.0, Border::Replicate, to)
    })
}

#[pyfunction(name = "filter2D", signature = (
    src, ddepth, kernel, dst=None, anchor=Open::default(), delta=Real(0.0), borderType=BORDER_DEFAULT,
    stream=OnStream::default(),
    *, borderValue=None
))]
pub(crate) fn filter_2d<'py>(
    py: Python<'py>,
    src: Image,
    ddepth: Type,
    kernel: Table,
    dst: Option<Object<'py>>,
    anchor: Open,
    delta: Real,
    borderType: Int,
    stream: OnStream,
    borderValue: Option<Constant>,
) -> Result<Object<'py>> {
    let (size, rows) = kernel.as_window(|weight| weight as f32)?;
    let options =
        options(Real(1.0), delta, border_of(borderType, borderValue, src.form().channels())?)
            .anchor(anchor.anchor_in(size));
    Destination(py, dst, stream).gets_form(&src, in_depth(&src, ddepth)?, |stream, from, to| {
        stream.filter_into(from, &rows, options, to)
    })
}

#[pyfunction(name = "sepFilter2D", signature = (
    src, ddepth, kernelX, kernelY, dst=None, anchor=Open::default(), delta=Real(0.0),
    borderType=BORDER_DEFAULT, stream=OnStream::default()
))]
pub(crate) fn sep_filter_2d<'py>(
    py: Python<'py>,
    src: Image,
    ddepth: Type,
    kernelX: Table,
    kernelY: Table,
    dst: Option<Object<'py>>,
    anchor: Open,
    delta: Real,
    borderType: Int,
    stream: OnStream,
) -> Result<Object<'py>> {
    let (across, down) = (kernelX.as_line("kernelX")?, kernelY.as_line("kernelY")?);
    let anchor = anchor.anchor_in(Size::new(across.len(), down.len()));
    let options = options(Real(1.0), delta, border(borderType)?).anchor(anchor);
    Destination(py, dst, stream).gets_form(&src, in_depth(&src, ddepth)?, |stream, from, to| {
        stream.filter_separable_into(from, [&across, &down], options, to)
    })
}

#[pyfunction(name = "Sobel", signature = (
    src, ddepth, dx, dy, dst=None, ksize=Int(3), scale=Real(1.0), delta=Real(0.0),
    borderType=BORDER_DEFAULT, stream=OnStream::default()
))]
pub(crate) fn sobel<'py>(
    py: Python<'py>,
    src: Image,
    ddepth: Type,
    dx: Count,
    dy: Count,
    dst: Option<Object<'py>>,
    ksize: Int,
    scale: Real,
    delta: Real,
    borderType: Int,
    stream: OnStream,
) -> Result<Object<'py>> {
    let options = options(scale, delta, border(borderType)?);
    Destination(py, dst, stream).gets_form(&src, in_depth(&src, ddepth)?, |stream, from, to| {
        stream.derivative_into(from, [dx.0, dy.0], aperture(ksize), options, to)
    })
}

#[pyfunction(name = "Scharr", signature = (
    src, ddepth, dx, dy, dst=None, scale=Real(1.0), delta=Real(0.0), borderType=BORDER_DEFAULT,
    stream=OnStream::default()
))]
pub(crate) fn scharr<'py>(
    py: Python<'py>,
    src: Image,
    ddepth: Type,
    dx: Count,
    dy: Count,
    dst: Option<Object<'py>>,
    scale: Real,
    delta: Real,
    borderType: Int,
    stream: OnStream,
) -> Result<Object<'py>> {
    sobel(py, src, ddepth, dx, dy, dst, FILTER_SCHARR, scale, delta, borderType, stream)
}

#[pyfunction(name = "Laplacian", signature = (
    src, ddepth, dst=None, ksize=Count(1), scale=Real(1.0), delta=Real(0.0), borderType=BORDER_DEFAULT,
    stream=OnStream::default(),
    *, borderValue=None
))]
pub(crate) fn laplacian<'py>(
    py: Python<'py>,
    src: Image,
    ddepth: Type,
    dst: Option<Object<'py>>,
    ksize: Count,
    scale: Real,
    delta: Real,
    borderType: Int,
    stream: OnStream,
    borderValue: Option<Constant>,
) -> Result<Object<'py>> {
    let options = options(scale, delta, border_of(borderType, borderValue, src.form().channels())?);
    Destination(py, dst, stream).gets_form(&src, in_depth(&src, ddepth)?, |stream, from, to| {
        stream.laplacian_into(from, ksize.0, options, to)
    })
}

#[pyfunction(name = "spatialGradient", signature = (
    src, dx=None, dy=None, ksize=Int(3), borderType=BORDER_DEFAULT, stream=OnStream::default(), *,
    ddepth=Type::default()
))]
pub(crate) fn spatial_gradient<'py>(
    py: Python<'py>,
    src: Image,
    dx: Option<Object<'py>>,
    dy: Option<Object<'py>>,
    ksize: Int,
    borderType: Int,
    stream: OnStream,
    ddepth: Type,
) -> Result<(Object<'py>, Object<'py>)> {
    let usual = if src.form().depth() == Depth::U8 { Depth::I16 } else { Depth::F32 };
    let (form, border) =
        (src.at(src.form().size())?.result(ddepth.depth_or(usual))?, border(borderType)?);
    let inputs = [&src.0];
    let call = Call::new(py, &inputs, stream).needing(Needs::GATHER);
    let mut targets = [call.target(form.clone(), dx)?, call.target(form, dy)?];
    call.run(&mut targets, |mut views| {
        let both = (views.outputs.remove(0), views.outputs.remove(0));
        views.stream.gradients_into(views.inputs[0], aperture(ksize), border, both)
    })?;
    let [dx, dy] = targets;
    Ok((dx.finish(py)?, dy.finish(py)?))
}

#[pyfunction(name = "gradientMagnitude", signature = (
    src, ddepth, dst=None, ksize=Int(3), scale=Real(1.0), delta=Real(0.0), borderType=BORDER_DEFAULT,
    stream=OnStream::default()
))]
pub(crate) fn gradient_magnitude<'py>(
    py: Python<'py>,
    src: Image,
    ddepth: Type,
    dst: Option<Object<'py>>,
    ksize: Int,
    scale: Real,
    delta: Real,
    borderType: Int,
    stream: OnStream,
) -> Result<Object<'py>> {
    let options = options(scale, delta, border(borderType)?);
    Destination(py, dst, stream).gets_form(&src, in_depth(&src, ddepth)?, |stream, from, to| {
        stream.gradient_magnitude_into(from, aperture(ksize), options, to)
    })
}

#[pyfunction(name = "pyrDown", signature = (
    src, dst=None, dstsize=None, borderType=BORDER_DEFAULT, stream=OnStream::default()
))]
pub(crate) fn pyr_down<'py>(
    py: Python<'py>,
    src: Image,
    dst: Option<Object<'py>>,
    dstsize: Option<Sides>,
    borderType: Int,
    stream: OnStream,
) -> Result<Object<'py>> {
    let (Size { width, height }, border) = (src.form().size(), border(borderType)?);
    let size = Sides::stated(dstsize).unwrap_or(Size::new(width.div_ceil(2), height.div_ceil(2)));
    Destination(py, dst, stream)
        .gets(&src, size, |stream, from, to| stream.pyramid_down_into(from, border, to))
}

#[pyfunction(name = "pyrUp", signature = (
    src, dst=None, dstsize=None, borderType=BORDER_DEFAULT, stream=OnStream::default()
))]
pub(crate) fn pyr_up<'py>(
    py: Python<'py>,
    src: Image,
    dst: Option<Object<'py>>,
    dstsize: Option<Sides>,
    borderType: Int,
    stream: OnStream,
) -> Result<Object<'py>> {
    let (Size { width, height }, border) = (src.form().size(), border(borderType)?);
    let size = Sides::stated(dstsize).unwrap_or(Size::new(2 * width, 2 * height));
    Destination(py, dst, stream)
        .gets(&src, size, |stream, from, to| stream.pyramid_up_into(from, border, to))
}

#[pyfunction(name = "adaptiveThreshold", signature = (
    src, maxValue, adaptiveMethod, thresholdType, blockSize, C, dst=None, stream=OnStream::default()
))]
pub(crate) fn adaptive_threshold<'py>(
    py: Python<'py>,
    src: Image,
    maxValue: Real,
    adaptiveMethod: Int,
    thresholdType: Int,
    blockSize: Count,
    C: Real,
    dst: Option<Object<'py>>,
    stream: OnStream,
) -> Result<Object<'py>> {
    let mean = match (adaptiveMethod.0, blockSize.0) {
        (_, ..3) => return Err(Error::value("the blockSize must be odd, and at least 3")),
        (0, side) => LocalMean::Box(side),
        (1, side) => LocalMean::Gaussian(side),
        (other, _) => {
            return Err(Error::value(format!(
                "the adaptiveMethod {other} is no ADAPTIVE_THRESH constant"
            )));
        }
    };
    let high = maxValue.0.max(0.0);
    let (offset, values) = match thresholdType.0 {
        0 => (C.0, [0.0, high]),
        // For this type alone, cv2 rounds the offset down.
        1 => (if src.form().depth().is_float() { C.0 } else { C.0.floor() }, [high, 0.0]),
        _ => return Err(Error::value("the thresholdType is THRESH_BINARY or THRESH_BINARY_INV")),
    };
    Destination(py, dst, stream).gets(&src, src.form().size(), |stream, from, to| {
        stream.adaptive_threshold_into(from, mean, offset, values, Border::Replicate, to)
    })
}
