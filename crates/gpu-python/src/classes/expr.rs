//! `Expr`.

use pyo3::prelude::*;
use pyo3::pyclass::CompareOp;
use pyo3::types::{PyNone, PyTuple};

use crate::arguments::expr::Expr;
use crate::arguments::gpu_mat::GpuMat;
use crate::arguments::input::Input;
use crate::arguments::numbers::{Constant, Counts, Int, Real, Type};
use crate::arguments::stream::OnStream;
use crate::call::Call;
use crate::error::{Error, Result};
use crate::functions::arithmetic::{raised, threshold_kind};
use crate::memory::form::Shape;

type Object<'py> = Bound<'py, PyAny>;

#[pymethods]
impl Expr {
    #[new]
    fn new(array: Self) -> Self {
        array
    }

    #[staticmethod]
    fn x(shape: Counts) -> Result<Self> {
        Self::place(&shape.0, true)
    }

    #[staticmethod]
    fn y(shape: Counts) -> Result<Self> {
        Self::place(&shape.0, false)
    }

    /// Makes NumPy leave `array + expr` to this class.
    #[classattr]
    #[pyo3(name = "__array_ufunc__")]
    const ARRAY_UFUNC: Option<()> = None;

    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.form().shape())
    }

    #[pyo3(signature = (dtype=Type::default(), dst=None, mask=None, stream=OnStream::default()))]
    fn eval<'py>(
        &self,
        py: Python<'py>,
        dtype: Type,
        dst: Option<Object<'py>>,
        mask: Option<Input>,
        stream: OnStream,
    ) -> Result<Object<'py>> {
        let of_dst = match &dst {
            Some(dst) if let Ok(matrix) = dst.cast::<GpuMat>() => matrix.get().array(),
            Some(dst) => Some(dst.extract::<Input>()?.array),
            None => None,
        };
        let form = self
            .form()
            .result(dtype.depth_or(of_dst.map_or(self.form().depth(), |dst| dst.depth())))?;
        let steps = self.steps();
        Call::new(py, &steps.inputs(), stream)
            .masked(mask, &form)?
            .eval(form, dst, |views| steps.build(views))
    }

    fn __add__(&self, other: &Object<'_>) -> Result<Self> {
        self.apply(&[other], |x| x[0] + x[1])
    }

    fn __radd__(&self, other: &Object<'_>) -> Result<Self> {
        self.apply(&[other], |x| x[1] + x[0])
    }

    fn __sub__(&self, other: &Object<'_>) -> Result<Self> {
        self.apply(&[other], |x| x[0] - x[1])
    }

    fn __rsub__(&self, other: &Object<'_>) -> Result<Self> {
        self.apply(&[other], |x| x[1] - x[0])
    }

    fn __mul__(&self, other: &Object<'_>) -> Result<Self> {
        self.apply(&[other], |x| x[0] * x[1])
    }

    fn __rmul__(&self, other: &Object<'_>) -> Result<Self> {
        self.apply(&[other], |x| x[1] * x[0])
    }

    fn __truediv__(&self, other: &Object<'_>) -> Result<Self> {
        self.apply(&[other], |x| x[0] / x[1])
    }

    fn __rtruediv__(&self, other: &Object<'_>) -> Result<Self> {
        self.apply(&[other], |x| x[1] / x[0])
    }

    fn __pow__(&self, other: &Object<'_>, _modulo: &Bound<'_, PyNone>) -> Result<Self> {
        match Constant::is_meant_by(other)?.then(|| other.extract()).transpose()? {
            Some(Constant::Bare(power)) => self.apply(&[], move |x| raised(x[0].clone(), power)),
            _ => self.apply(&[other], |x| x[0].clone().pow(x[1])),
        }
    }

    fn __rpow__(&self, other: &Object<'_>, _modulo: &Bound<'_, PyNone>) -> Result<Self> {
        self.apply(&[other], |x| x[1].clone().pow(x[0]))
    }

    fn __and__(&self, other: &Object<'_>) -> Result<Self> {
        self.apply(&[other], |x| x[0].clone() & x[1].clone())
    }

    fn __rand__(&self, other: &Object<'_>) -> Result<Self> {
        self.apply(&[other], |x| x[1].clone() & x[0].clone())
    }

    fn __or__(&self, other: &Object<'_>) -> Result<Self> {
        self.apply(&[other], |x| x[0].clone() | x[1].clone())
    }

    fn __ror__(&self, other: &Object<'_>) -> Result<Self> {
        self.apply(&[other], |x| x[1].clone() | x[0].clone())
    }

    fn __invert__(&self) -> Result<Self> {
        self.apply(&[], |x| !x[0].clone())
    }

    fn __neg__(&self) -> Result<Self> {
        self.apply(&[], |x| -x[0].clone())
    }

    fn __abs__(&self) -> Result<Self> {
        self.apply(&[], |x| x[0].clone().abs())
    }

    fn __richcmp__(&self, other: &Object<'_>, comparison: CompareOp) -> Result<Self> {
        self.apply(&[other], move |x| match (comparison, x[0].clone()) {
            (CompareOp::Lt, a) => a.lt(x[1]),
            (CompareOp::Le, a) => a.le(x[1]),
            (CompareOp::Eq, a) => a.eq(x[1]),
            (CompareOp::Ne, a) => a.ne(x[1]),
            (CompareOp::Gt, a) => a.gt(x[1]),
            (CompareOp::Ge, a) => a.ge(x[1]),
        })
    }

    fn __bool__(&self) -> Result<bool> {
        Err(Error::of_type(
            "an expression is neither true nor false; combine conditions with &, | and ~",
        ))
    }

    fn sqrt(&self) -> Result<Self> {
        self.apply(&[], |x| x[0].clone().sqrt())
    }

    fn floor(&self) -> Result<Self> {
        self.apply(&[], |x| x[0].clone().floor())
    }

    fn round(&self) -> Result<Self> {
        self.apply(&[], |x| x[0].clone().round())
    }

    fn exp(&self) -> Result<Self> {
        self.apply(&[], |x| x[0].clone().exp())
    }

    fn log(&self) -> Result<Self> {
        self.apply(&[], |x| x[0].clone().ln())
    }

    fn atan2(&self, other: &Object<'_>) -> Result<Self> {
        self.apply(&[other], |x| x[0].clone().atan2(x[1]))
    }

    fn min(&self, other: &Object<'_>) -> Result<Self> {
        self.apply(&[other], |x| x[0].clone().min(x[1]))
    }

    fn max(&self, other: &Object<'_>) -> Result<Self> {
        self.apply(&[other], |x| x[0].clone().max(x[1]))
    }

    fn absdiff(&self, other: &Object<'_>) -> Result<Self> {
        self.apply(&[other], |x| x[0].clone().abs_diff(x[1]))
    }

    fn clamp(&self, low: &Object<'_>, high: &Object<'_>) -> Result<Self> {
        self.apply(&[low, high], |x| x[0].clone().clamp(x[1], x[2]))
    }

    fn select(&self, then: &Object<'_>, otherwise: &Object<'_>) -> Result<Self> {
        self.apply(&[then, otherwise], |x| x[0].clone().select(x[1], x[2]))
    }

    fn threshold(&self, thresh: &Object<'_>, maxval: Real, r#type: Int) -> Result<Self> {
        let kind = threshold_kind(r#type, maxval.0)?;
        self.apply(&[thresh], move |x| x[0].clone().threshold(x[1], kind))
    }

    #[pyo3(name = "cast")]
    fn cast_to(&self, dtype: Type) -> Result<Self> {
        self.cast(dtype.depth_or(self.form().depth()))
    }

    fn __repr__(&self) -> String {
        format!("Expr(shape={})", Shape(self.form().shape()))
    }
}
