//! Numbers that the host itself reads: matrices, points and boxes.

use numpy::{PyArray1, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;

use super::gpu_mat::GpuMat;
use super::input::Input;
use super::numbers::{Constant, argument};
use crate::error::{Error, Result};
use crate::memory::form::Shape;

/// Nested sequences, or an array on the host, in row-major order.
pub(crate) struct Table {
    pub(crate) shape: Vec<usize>,
    pub(crate) values: Vec<f64>,
    pub(super) is_tuple: bool,
}

argument!(Table, |object| {
    static NUMBERS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let read = || {
        // This is a copy of our own, which no other thread can be writing.
        let copy = NUMBERS.import(object.py(), "gpumat._peers", "numbers")?.call1((object,))?;
        let copy: PyReadonlyArrayDyn<'_, f64> = copy.extract()?;
        let is_tuple = object.is_instance_of::<PyTuple>();
        PyResult::Ok(Self { shape: copy.shape().into(), values: copy.to_vec()?, is_tuple })
    };
    read().map_err(|error| Error::from(error).because(object.py(), "expected numbers on the host"))
});

impl Table {
    /// Its rows, which must be that many and that long. Axes of 1 do not count.
    pub(crate) fn rows<const ROWS: usize, const COLS: usize>(
        &self,
        name: &str,
    ) -> Result<[[f64; COLS]; ROWS]> {
        let expected = [ROWS, COLS];
        let [found, wanted] =
            [&self.shape[..], &expected].map(|it| it.iter().filter(|&&side| side != 1));
        if found.ne(wanted) {
            let (found, expected) = (Shape(&self.shape), Shape(&expected));
            return Err(Error::value(format!(
                "{name} has the shape {found}, but must have {expected}"
            )));
        }
        Ok(std::array::from_fn(|row| self.values.as_chunks().0[row]))
    }
}

/// A new NumPy array of `rows`.
pub(crate) fn array_of<'py, T: numpy::Element, const COLS: usize>(
    py: Python<'py>,
    rows: &[[T; COLS]],
) -> Result<Bound<'py, PyAny>> {
    Ok(PyArray1::from_slice(py, rows.as_flattened()).reshape([rows.len(), COLS])?.into_any())
}

/// Boxes or placements, which are read wherever they are.
pub(crate) enum Rows {
    Host(Table),
    Device(Input),
}

argument!(Rows, |object| {
    match Constant::is_meant_by(object)? || is_on_cpu(object) {
        true => object.extract().map(Self::Host),
        false => object.extract().map(Self::Device),
    }
});

/// Whether it is another library's array on the CPU, of any dtype.
fn is_on_cpu(object: &Bound<'_, PyAny>) -> bool {
    const DLPACK_CPU: i32 = 1;
    let is_foreign = !object.is_instance_of::<GpuMat>();
    let device = object.call_method0("__dlpack_device__").and_then(|it| it.extract::<(i32, i32)>());
    is_foreign && device.is_ok_and(|(kind, _)| kind == DLPACK_CPU)
}

impl Rows {
    pub(crate) fn shape(&self) -> &[usize] {
        match self {
            Self::Host(table) => &table.shape,
            Self::Device(input) => input.form().shape(),
        }
    }

    pub(crate) fn input(&self) -> Option<&Input> {
        match self {
            Self::Host(_) => None,
            Self::Device(input) => Some(input),
        }
    }
}
