//! Arrays of any library, to read and to write.

use gpu_core::DeviceId;
use numpy::PyUntypedArray;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyCapsule;

use super::gpu_mat::GpuMat;
use super::numbers::argument;
use crate::error::{Error, Result};
use crate::exchange::{cuda_array, dlpack, numpy as ndarray};
use crate::memory::array::Array;
use crate::memory::form::{Form, Shape};

/// An array that a call was given.
#[derive(Clone)]
pub(crate) struct Input {
    pub(crate) array: Array,
    /// Whether it is another library's and on the CPU. It then goes to whatever device a call uses.
    pub(crate) is_host: bool,
}

argument!(Input, |object| match Self::shared(object)? {
    Some(input) if input.can_be_moved() => Ok(input),
    _ => Self::stand_in(object).map(|(_, input)| input),
});

impl From<Array> for Input {
    fn from(array: Array) -> Self {
        Self { array, is_host: false }
    }
}

impl Input {
    pub(crate) fn form(&self) -> &Form {
        self.array.form()
    }

    /// The memory of `object` itself, unless its layout forbids that.
    pub(crate) fn shared(object: &Bound<'_, PyAny>) -> Result<Option<Self>> {
        let py = object.py();
        if let Ok(matrix) = object.cast::<GpuMat>() {
            return Ok(Some(matrix.get().require_array()?.into()));
        }
        let import = || {
            if let Ok(array) = object.cast::<PyUntypedArray>() {
                ndarray::import(array)
            } else if object.is_instance_of::<PyCapsule>()
                || object.hasattr(intern!(py, "__dlpack__"))?
            {
                dlpack::import(object)
            } else if let Some(interface) =
                object.getattr_opt(intern!(py, "__cuda_array_interface__"))?
            {
                cuda_array::import(object, &interface)
            } else {
                Err(Error::of_type(format!("expected an array, not {}", object.get_type().name()?)))
            }
        };
        let array = import().map_err(|error| error.because(py, "the array cannot be shared"))?;
        Ok(array.map(|array| Self { is_host: array.device().id() == DeviceId::Cpu, array }))
    }

    /// A transfer takes only evenly spaced rows from the host.
    pub(crate) fn can_be_moved(&self) -> bool {
        !self.is_host || self.array.layout().pitch().is_some()
    }

    /// A packed copy of `object` that its own library makes, and the memory of that.
    pub(crate) fn stand_in<'py>(object: &Bound<'py, PyAny>) -> Result<(Bound<'py, PyAny>, Self)> {
        static PACKED: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let copy = PACKED.import(object.py(), "gpumat._peers", "packed")?.call1((object,));
        let copy = copy.map_err(|error| {
            Error::from(error).because(object.py(), "the array cannot be packed")
        })?;
        let input = Self::shared(&copy)?.filter(Self::can_be_moved);
        Ok((copy, input.ok_or_else(unshareable)?))
    }

    /// This as a mask for `image`: a byte for each pixel, or for each element.
    pub(crate) fn into_mask_for(self, image: &Form) -> Result<Self> {
        if self.form().grid() != image.grid() {
            let (found, expected) = (Shape(self.form().shape()), Shape(image.grid()));
            return Err(Error::value(format!(
                "mask has the shape {found}, but must have {expected}"
            )));
        }
        Ok(Self { array: self.array.as_mask()?, ..self })
    }
}

pub(crate) fn unshareable() -> Error {
    Error::value(
        "the array's axes are permuted, reversed, broadcast or misaligned; pass a contiguous copy",
    )
}
