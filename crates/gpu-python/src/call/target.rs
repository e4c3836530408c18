//! Where a result goes: into `dst`, a new NumPy array or a new `GpuMat`.

use pyo3::prelude::*;
use pyo3::types::{PyEllipsis, PyInt};

use crate::arguments::gpu_mat::GpuMat;
use crate::arguments::input::Input;
use crate::error::{Error, Result};
use crate::exchange::numpy;
use crate::memory::array::Array;
use crate::memory::form::Form;

/// The part of a [`Target`] that needs no GIL.
pub(crate) struct Output {
    pub(super) form: Form,
    pub(crate) existing: Option<Input>,
    /// What the call has allocated, as nothing existed.
    pub(super) new: Option<Array>,
}

pub(crate) struct Target<'py> {
    pub(crate) output: Output,
    /// What the call returns, unless that is a new `GpuMat`.
    object: Option<Bound<'py, PyAny>>,
    /// A packed copy of the object, which is written instead and then assigned to it.
    stand_in: Option<Bound<'py, PyAny>>,
}

impl<'py> Target<'py> {
    fn new(form: Form, existing: Option<Input>, object: Option<Bound<'py, PyAny>>) -> Self {
        Self { output: Output { form, existing, new: None }, object, stand_in: None }
    }

    pub(crate) fn on_device(form: Form) -> Self {
        Self::new(form, None, None)
    }

    pub(crate) fn on_host(py: Python<'py>, form: Form, is_zeroed: bool) -> Result<Self> {
        let (object, array) = numpy::new(py, &form, is_zeroed)?;
        Ok(Self::new(form, Some(Input { array, is_host: true }), Some(object)))
    }

    pub(crate) fn given(form: Form, dst: Bound<'py, PyAny>) -> Result<Self> {
        let shared = match dst.cast::<GpuMat>().map(|matrix| matrix.get().array()) {
            Ok(Some(array)) if array.form().len() > 0 => Some(array.into()),
            Ok(_) => return Ok(Self::new(form, None, Some(dst))),
            Err(_) if dst.is_instance_of::<PyInt>() => {
                return Err(Error::of_type(
                    "dst must be an array, not a number; give that by its keyword",
                ));
            }
            Err(_) => Input::shared(&dst)?,
        };
        let (stand_in, input) = match shared {
            Some(input) if input.can_be_moved() || !input.array.is_writable() => (None, input),
            _ => Input::stand_in(&dst).map(|(copy, input)| (Some(copy), input))?,
        };
        input.form().require_like(&form, "dst")?;
        if !input.array.is_writable() {
            return Err(Error::value(
                "dst is read-only, or of bool; pass a writable array of the result's dtype",
            ));
        }
        Ok(Self { stand_in, ..Self::new(form, Some(input), Some(dst)) })
    }

    pub(crate) fn finish(self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        let object = self
            .object
            .map_or_else(|| Bound::new(py, GpuMat::default()).map(Bound::into_any), Ok)?;
        if let Some(new) = self.output.new {
            object.cast::<GpuMat>().expect("only a GpuMat is allocated").get().replace(Some(new));
        }
        if let Some(stand_in) = self.stand_in {
            let assigned = object.set_item(PyEllipsis::get(py), stand_in);
            assigned.map_err(|error| Error::from(error).because(py, "dst cannot be written"))?;
        }
        Ok(object)
    }
}
