//! Element-wise functions, each as the expression that gives cv2's result.

use gpu_core::{Depth, Expr, Threshold};
use gpu_image::Levels;
use pyo3::prelude::*;

use super::pair::Pair;
use super::statistics::wait;
use crate::arguments::input::Input;
use crate::arguments::numbers::{Constant, Int, Real, Type};
use crate::arguments::stream::OnStream;
use crate::call::Call;
use crate::error::{Error, Result};

type Object<'py> = Bound<'py, PyAny>;

/// What a function of two operands does with its result.
struct Destination<'py> {
    py: Python<'py>,
    dst: Option<Object<'py>>,
    mask: Option<Input>,
    dtype: Type,
    stream: OnStream,
}

impl<'py> Destination<'py> {
    fn new(py: Python<'py>, dst: Option<Object<'py>>, stream: OnStream) -> Self {
        Self { py, dst, mask: None, dtype: Type::default(), stream }
    }

    fn gets(
        self,
        pair: &Pair,
        function: impl for<'a> FnOnce(Expr<'a>, Expr<'a>) -> Expr<'a> + Send,
    ) -> Result<Object<'py>> {
        let (inputs, form) =
            (pair.inputs(), pair.form().result(self.dtype.depth_or(pair.form().depth()))?);
        Call::new(self.py, &inputs, self.stream).masked(self.mask, &form)?.eval(
            form,
            self.dst,
            |views| {
                let (a, b) = pair.exprs(views);
                function(a, b)
            },
        )
    }

    /// The lesser of each pair of elements, or the greater.
    fn gets_limit(
        self,
        src1: &Object<'py>,
        src2: &Object<'py>,
        is_max: bool,
    ) -> Result<Object<'py>> {
        let pair = Pair::with(src1, src2, Constant::as_colour)?;
        let [a, b] = pair.inputs()[..] else {
            return self.gets(&pair, |a, b| if is_max { a.max(b) } else { a.min(b) });
        };
        b.form().require_like(a.form(), "src2")?;
        let form = a.form().result(a.form().depth())?;
        Call::new(self.py, &[a, b], self.stream).store(form, self.dst, |mut views| {
            let (a, b, to) = (views.inputs[0], views.inputs[1], &mut views.outputs[0]);
            if is_max { views.stream.max_into(a, b, to) } else { views.stream.min_into(a, b, to) }
        })
    }
}

/// A factor of 1 is left out, as it would cost a step.
fn scaled(values: Expr<'_>, factor: f64) -> Expr<'_> {
    if factor == 1.0 { values } else { values * factor }
}

#[pyfunction(signature = (src1, src2, dst=None, mask=None, dtype=Type::default(), stream=OnStream::default()))]
pub(crate) fn add<'py>(
    src1: &Object<'py>,
    src2: &Object<'py>,
    dst: Option<Object<'py>>,
    mask: Option<Input>,
    dtype: Type,
    stream: OnStream,
) -> Result<Object<'py>> {
    Destination { py: src1.py(), dst, mask, dtype, stream }
        .gets(&Pair::of(src1, src2)?, |a, b| a + b)
}

#[pyfunction(signature = (src1, src2, dst=None, mask=None, dtype=Type::default(), stream=OnStream::default()))]
pub(crate) fn subtract<'py>(
    src1: &Object<'py>,
    src2: &Object<'py>,
    dst: Option<Object<'py>>,
    mask: Option<Input>,
    dtype: Type,
    stream: OnStream,
) -> Result<Object<'py>> {
    Destination { py: src1.py(), dst, mask, dtype, stream }
        .gets(&Pair::of(src1, src2)?, |a, b| a - b)
}

#[pyfunction(signature = (src1, src2, dst=None, scale=Real(1.0), dtype=Type::default(), stream=OnStream::default()))]
pub(crate) fn multiply<'py>(
    src1: &Object<'py>,
    src2: &Object<'py>,
    dst: Option<Object<'py>>,
    scale: Real,
    dtype: Type,
    stream: OnStream,
) -> Result<Object<'py>> {
    let destination = Destination { dtype, ..Destination::new(src1.py(), dst, stream) };
    destination.gets(&Pair::of(src1, src2)?, |a, b| scaled(a * b, scale.0))
}

#[pyfunction(signature = (src1=None, src2=None, dst=None, scale=Real(1.0), dtype=Type::default(), stream=OnStream::default()))]
pub(crate) fn divide<'py>(
    src1: Option<Object<'py>>,
    src2: Option<Object<'py>>,
    dst: Option<Object<'py>>,
    scale: Real,
    dtype: Type,
    stream: OnStream,
) -> Result<Object<'py>> {
    let src2 = src2.ok_or_else(|| Error::of_type("divide needs src2"))?;
    let src1 = src1.unwrap_or_else(|| pyo3::types::PyFloat::new(src2.py(), 1.0).into_any());
    let pair = Pair::of(&src1, &src2)?;
    let has_floats = pair.depths().any(Depth::is_float);
    Destination { dtype, ..Destination::new(src2.py(), dst, stream) }.gets(&pair, |a, b| {
        let quotient = scaled(a, scale.0) / &b;
        if has_floats { quotient } else { b.select(quotient, 0) }
    })
}

#[pyfunction(signature = (src1, src2, dst=None, stream=OnStream::default()))]
pub(crate) fn absdiff<'py>(
    src1: &Object<'py>,
    src2: &Object<'py>,
    dst: Option<Object<'py>>,
    stream: OnStream,
) -> Result<Object<'py>> {
    Destination::new(src1.py(), dst, stream).gets(&Pair::of(src1, src2)?, |a, b| a.abs_diff(b))
}

#[pyfunction(name = "addWeighted", signature = (src1, alpha, src2, beta, gamma, dst=None, dtype=Type::default(), stream=OnStream::default()))]
#[expect(clippy::too_many_arguments, reason = "they are cv2's")]
pub(crate) fn add_weighted<'py>(
    src1: &Object<'py>,
    alpha: Real,
    src2: &Object<'py>,
    beta: Real,
    gamma: Real,
    dst: Option<Object<'py>>,
    dtype: Type,
    stream: OnStream,
) -> Result<Object<'py>> {
    let destination = Destination { dtype, ..Destination::new(src1.py(), dst, stream) };
    destination.gets(&Pair::of(src1, src2)?, |a, b| a * alpha.0 + b * beta.0 + gamma.0)
}

#[pyfunction(signature = (src1, src2, dst=None, stream=OnStream::default()))]
pub(crate) fn min<'py>(
    src1: &Object<'py>,
    src2: &Object<'py>,
    dst: Option<Object<'py>>,
    stream: OnStream,
) -> Result<Object<'py>> {
    Destination::new(src1.py(), dst, stream).gets_limit(src1, src2, false)
}

#[pyfunction(signature = (src1, src2, dst=None, stream=OnStream::default()))]
pub(crate) fn max<'py>(
    src1: &Object<'py>,
    src2: &Object<'py>,
    dst: Option<Object<'py>>,
    stream: OnStream,
) -> Result<Object<'py>> {
    Destination::new(src1.py(), dst, stream).gets_limit(src1, src2, true)
}

#[pyfunction(signature = (src1, src2, cmpop, dst=None, stream=OnStream::default()))]
pub(crate) fn compare<'py>(
    src1: &Object<'py>,
    src2: &Object<'py>,
    cmpop: Int,
    dst: Option<Object<'py>>,
    stream: OnStream,
) -> Result<Object<'py>> {
    let comparison: for<'a> fn(Expr<'a>, Expr<'a>) -> Expr<'a> = match cmpop.0 {
        0 => |a, b| a.eq(b),
        1 => |a, b| a.gt(b),
        2 => |a, b| a.ge(b),
        3 => |a, b| a.lt(b),
        4 => |a, b| a.le(b),
        5 => |a, b| a.ne(b),
        other => {
            return Err(Error::value(format!("cmpop is one of CMP_EQ to CMP_NE, not {other}")));
        }
    };
    let pair = Pair::of(src1, src2)?;
    // Integers are compared with a scalar exactly, even if f32 would round it to a whole number.
    let becomes_whole = |&value: &f64| value.fract() != 0.0 && (value as f32).fract() == 0.0;
    let needs_f64 = !pair.form().depth().is_float()
        && pair.scalar().is_some_and(|scalar| scalar.values().iter().any(becomes_whole));
    let destination = Destination {
        dtype: Type(Some((Depth::U8, 1))),
        ..Destination::new(src1.py(), dst, stream)
    };
    destination
        .gets(&pair, |a, b| comparison(if needs_f64 { a.cast(Depth::F64) } else { a }, b) * 255)
}

#[pyfunction(name = "convertScaleAbs", signature = (src, dst=None, alpha=Real(1.0), beta=Real(0.0), stream=OnStream::default()))]
pub(crate) fn convert_scale_abs<'py>(
    py: Python<'py>,
    src: Input,
    dst: Option<Object<'py>>,
    alpha: Real,
    beta: Real,
    stream: OnStream,
) -> Result<Object<'py>> {
    let form = src.form().result(Depth::U8)?;
    Call::new(py, &[&src], stream)
        .eval(form, dst, |views| (views[0].expr() * alpha.0 + beta.0).abs())
}

pub(crate) fn threshold_kind(code: Int, maxval: f64) -> Result<Threshold> {
    match code.0 {
        0 => Ok(Threshold::Binary(maxval)),
        1 => Ok(Threshold::BinaryInverted(maxval)),
        2 => Ok(Threshold::Truncate),
        3 => Ok(Threshold::ToZero),
        4 => Ok(Threshold::ToZeroInverted),
        other => Err(Error::value(format!(
            "the threshold type {other} is not supported; only THRESH_BINARY to THRESH_TOZERO_INV are, and with `threshold` the flag THRESH_OTSU"
        ))),
    }
}

#[pyfunction(signature = (src, thresh, maxval, r#type, dst=None, stream=OnStream::default()))]
pub(crate) fn threshold<'py>(
    py: Python<'py>,
    src: Input,
    thresh: Real,
    maxval: Real,
    r#type: Int,
    dst: Option<Object<'py>>,
    stream: OnStream,
) -> Result<(f64, Object<'py>)> {
    const THRESH_OTSU: isize = 8;
    let (kind, depth) =
        (threshold_kind(Int(r#type.0 & !THRESH_OTSU), maxval.0)?, src.form().depth());
    let (inputs, form) = ([&src], src.form().result(depth)?);
    let call = Call::new(py, &inputs, stream);
    if r#type.0 & THRESH_OTSU == 0 {
        let level = if depth.is_float() { thresh.0 } else { thresh.0.floor() };
        return Ok((level, call.eval(form, dst, |views| views[0].expr().threshold(level, kind))?));
    }
    let mut targets = [call.target(form, dst)?];
    let level = call.run(&mut targets, |mut views| {
        let level = views.stream.otsu_threshold(views.inputs[0])?;
        views.stream.eval_into(
            views.inputs[0].expr().threshold(level.expr(), kind),
            views.outputs.remove(0),
        )?;
        Ok(level)
    })?;
    let [target] = targets;
    Ok((wait(py, level)?, target.finish(py)?))
}

/// `function` of each element, in its own depth.
fn of_each<'py>(
    Destination { py, dst, stream, .. }: Destination<'py>,
    src: &Input,
    function: impl for<'a> FnOnce(Expr<'a>) -> Expr<'a> + Send,
) -> Result<Object<'py>> {
    let form = src.form().result(src.form().depth())?;
    Call::new(py, &[src], stream).eval(form, dst, |views| function(views[0].expr()))
}

#[pyfunction(signature = (src, dst=None, stream=OnStream::default()))]
pub(crate) fn exp<'py>(
    py: Python<'py>,
    src: Input,
    dst: Option<Object<'py>>,
    stream: OnStream,
) -> Result<Object<'py>> {
    of_each(Destination::new(py, dst, stream), &src, |x| x.exp())
}

#[pyfunction(signature = (src, dst=None, stream=OnStream::default()))]
pub(crate) fn log<'py>(
    py: Python<'py>,
    src: Input,
    dst: Option<Object<'py>>,
    stream: OnStream,
) -> Result<Object<'py>> {
    of_each(Destination::new(py, dst, stream), &src, |x| x.ln())
}

#[pyfunction(signature = (src, power, dst=None, stream=OnStream::default()))]
pub(crate) fn pow<'py>(
    py: Python<'py>,
    src: Input,
    power: Real,
    dst: Option<Object<'py>>,
    stream: OnStream,
) -> Result<Object<'py>> {
    of_each(Destination::new(py, dst, stream), &src, |x| raised(x, power.0))
}

/// A square and a root are exact, and far faster than other powers.
pub(crate) fn raised(base: Expr<'_>, power: f64) -> Expr<'_> {
    match power {
        2.0 => &base * &base,
        0.5 => base.sqrt(),
        _ => base.pow(power),
    }
}
