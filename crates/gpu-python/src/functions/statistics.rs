//! Functions that return numbers, and so wait for them. Each takes an array or an expression.

use gpu_core::extend::as_tensor;
use gpu_core::{Depth, MeanStdDev, MinMaxLoc, Norm, Pending, Point, Size};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::arguments::expr::Expr;
use crate::arguments::input::Input;
use crate::arguments::numbers::Int;
use crate::arguments::overloads::Arguments;
use crate::arguments::stream::OnStream;
use crate::call::target::Target;
use crate::call::transfer::transfer;
use crate::call::{Call, Needs};
use crate::error::{Error, Result};
use crate::memory::form::Form;

type Object<'py> = Bound<'py, PyAny>;
type Scalar = (f64, f64, f64, f64);
type Location = (isize, isize);
type Extrema = (f64, f64, Location, Location);

/// Runs the reduction `$method` of `$src` under `$mask`, and waits for its result.
macro_rules! reduce {
    ($py:expr, $src:expr, $mask:expr, $stream:expr, $method:ident($($argument:expr)?)) => {{
        let steps = $src.steps();
        let inputs = steps.inputs();
        let call = Call::new($py, &inputs, $stream).masked($mask, $src.form())?;
        wait($py, call.run(&mut [], |views| match (steps.build(views.inputs), views.mask) {
            (values, Some(mask)) => views.stream.$method(values.masked(mask), $($argument)?),
            (values, None) => views.stream.$method(values, $($argument)?),
        })?)
    }};
}

pub(super) fn wait<T: Send>(py: Python<'_>, pending: Pending<T>) -> Result<T> {
    Ok(py.detach(move || pending.wait())?)
}

fn require_channels(src: &Expr, most: usize) -> Result<()> {
    match src.form().channels() {
        channels if channels <= most => Ok(()),
        channels => Err(Error::value(format!(
            "src is {}, with {channels} channels, but may have {most}",
            src.form()
        ))),
    }
}

fn as_scalar(mut values: impl Iterator<Item = f64>) -> Scalar {
    [(); 4].map(|()| values.next().unwrap_or(0.0)).into()
}

#[pyfunction(name = "minMaxLoc", signature = (src, mask=None, stream=OnStream::default()))]
pub(crate) fn min_max_loc(
    py: Python<'_>,
    src: Expr,
    mask: Option<Input>,
    stream: OnStream,
) -> Result<Extrema> {
    require_channels(&src, 1)?;
    if src.form().grid().len() > 2 {
        return Err(Error::value(format!(
            "src is {}, but a location has two axes; reshape it",
            src.form()
        )));
    }
    Ok(extrema(reduce!(py, src, mask, stream, min_max_loc())?[0]))
}

fn extrema(found: Option<MinMaxLoc<f64>>) -> Extrema {
    let place = |Point { x, y }| (x as isize, y as isize);
    found.map_or((0.0, 0.0, (-1, -1), (-1, -1)), |it| {
        (it.min, it.max, place(it.min_loc), place(it.max_loc))
    })
}

#[pyfunction(name = "minMaxLocPlanes", signature = (src, stream=OnStream::default()))]
pub(crate) fn min_max_loc_planes(
    py: Python<'_>,
    src: Input,
    stream: OnStream,
) -> Result<Vec<Extrema>> {
    let &[ref batch @ .., height, width] = src.form().shape() else {
        return Err(Error::value(format!("src is {}, but a plane has two axes", src.form())));
    };
    let (planes, needs) =
        (batch.iter().product(), Needs { packed_inputs: true, ..Needs::default() });
    let found = Call::new(py, &[&src], stream).needing(needs).run(&mut [], |views| {
        let rows = views.inputs[0].into_shape(Size::new(width, planes * height), 1)?;
        views.stream.min_max_loc_planes(as_tensor(rows, &[planes, height, width])?)
    })?;
    Ok(wait(py, found)?.into_iter().map(|channels| extrema(channels[0])).collect())
}

#[pyfunction(name = "sumElems", signature = (src, stream=OnStream::default()))]
pub(crate) fn sum_elems(py: Python<'_>, src: Expr, stream: OnStream) -> Result<Scalar> {
    require_channels(&src, 4)?;
    Ok(as_scalar(reduce!(py, src, None, stream, sum())?.into_iter()))
}

#[pyfunction(signature = (src, mask=None, stream=OnStream::default()))]
pub(crate) fn mean(
    py: Python<'_>,
    src: Expr,
    mask: Option<Input>,
    stream: OnStream,
) -> Result<Scalar> {
    require_channels(&src, 4)?;
    let spreads = reduce!(py, src, mask, stream, mean_std_dev())?;
    Ok(as_scalar(spreads.into_iter().map(|spread| spread.map_or(0.0, |spread| spread.mean))))
}

#[pyfunction(name = "meanStdDev", signature = (src, mean=None, stddev=None, mask=None, stream=OnStream::default()))]
pub(crate) fn mean_std_dev<'py>(
    py: Python<'py>,
    src: Expr,
    mean: Option<Object<'py>>,
    stddev: Option<Object<'py>>,
    mask: Option<Input>,
    stream: OnStream,
) -> Result<(Object<'py>, Object<'py>)> {
    let form = Form::new(&[src.form().channels(), 1], Depth::F64)?;
    let target =
        |dst: Option<Object<'py>>| dst.map(|dst| Target::given(form.clone(), dst)).transpose();
    let (mean, stddev) = (target(mean)?, target(stddev)?);
    let spreads = reduce!(py, src, mask, stream, mean_std_dev())?;
    let column = |value: fn(MeanStdDev) -> f64, target| {
        let values = spreads.iter().map(|spread| spread.map_or(0.0, value));
        let column = PyArray1::from_iter(py, values).reshape([spreads.len(), 1])?.into_any();
        match target {
            Some(target) => transfer(py, &column.extract()?, target, OnStream::default()),
            None => Ok(column),
        }
    };
    Ok((column(|spread| spread.mean, mean)?, column(|spread| spread.std_dev, stddev)?))
}

#[pyfunction(name = "countNonZero", signature = (src, stream=OnStream::default()))]
pub(crate) fn count_non_zero(py: Python<'_>, src: Expr, stream: OnStream) -> Result<usize> {
    require_channels(&src, 1)?;
    reduce!(py, src, None, stream, count_non_zero())
}

const NORM_INF: isize = 1;
const NORM_L1: isize = 2;
const NORM_L2: isize = 4;
const NORM_L2SQR: isize = 5;
const NORM_RELATIVE: isize = 8;

#[pyfunction(signature = (*args, **kwargs))]
pub(crate) fn norm(args: &Bound<'_, PyTuple>, kwargs: Option<&Bound<'_, PyDict>>) -> Result<f64> {
    let forms = ["src1 normType? mask? stream?", "src1 src2 normType? mask? stream?"];
    let (py, arguments) = (args.py(), Arguments::bind(&forms, args, kwargs)?);
    let (src1, src2): (Expr, _) = (arguments.required("src1")?, arguments.object("src2"));
    let (mask, stream): (Option<Input>, OnStream) =
        (arguments.get("mask")?, arguments.get("stream")?.unwrap_or_default());
    let Int(code) = arguments.get("normType")?.unwrap_or(Int(NORM_L2));
    let kind = if src2.is_some() { code & !NORM_RELATIVE } else { code };
    let norm_of = |src: Expr| {
        let (src, norm) = match kind {
            NORM_INF => (src, Norm::Infinity),
            NORM_L1 => (src, Norm::L1),
            NORM_L2 => (src, Norm::L2),
            NORM_L2SQR => (src.cast(Depth::F64)?.apply(&[], |x| x[0] * x[0])?, Norm::L1),
            _ => {
                return Err(Error::value(format!(
                    "the normType {code} is not supported; only NORM_INF, NORM_L1, NORM_L2 and NORM_L2SQR are, \
                     with NORM_RELATIVE for two arrays"
                )));
            }
        };
        reduce!(py, src, mask.clone(), stream.clone(), norm(norm))
    };
    let Some(src2) = src2 else { return norm_of(src1) };
    let distance = norm_of(src1.apply(&[&src2], |x| x[0] - x[1])?)?;
    Ok(if kind == code { distance } else { distance / (norm_of(src2.extract()?)? + f64::EPSILON) })
}
