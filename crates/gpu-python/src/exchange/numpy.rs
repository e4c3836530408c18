//! NumPy's arrays, in and out.

use gpu_core::{Depth, DeviceId};
use numpy::npyffi::{_PyArray_GET_ITEM_DATA, NPY_ARRAY_WRITEABLE};
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;

use super::import::{Element, Offer};
use crate::error::{Error, Result};
use crate::memory::array::Array;
use crate::memory::form::{Form, dtype_name};
use crate::streams::current::default_stream;

pub(crate) fn depth_of(dtype: &Bound<'_, PyArrayDescr>) -> Result<Depth> {
    Element(dtype.kind(), dtype.itemsize()).depth(|| dtype.to_string())
}

/// The same memory, unless it is laid out or byte-swapped so that it must be copied.
pub(crate) fn import(array: &Bound<'_, PyUntypedArray>) -> Result<Option<Array>> {
    let (dtype, stream) = (array.dtype(), default_stream(array.py(), DeviceId::Cpu)?);
    let form = Form::new(array.shape(), depth_of(&dtype)?)?;
    if dtype.is_native_byteorder() == Some(false) {
        return Ok(None);
    }
    // SAFETY: NumPy describes its own array, which the GIL keeps as it is.
    unsafe {
        let fields = &*_PyArray_GET_ITEM_DATA(array.as_array_ptr());
        let offer = Offer {
            start: fields.data.cast(),
            form,
            element: Element(dtype.kind(), dtype.itemsize()),
            strides: Some(array.strides()),
            is_writable: fields.flags & NPY_ARRAY_WRITEABLE != 0,
            owner: array.as_any(),
        };
        offer.accept(&stream)
    }
}

/// A new NumPy array, and its memory. Unless it `is_zeroed`, a call must write all of it.
pub(crate) fn new<'py>(
    py: Python<'py>,
    form: &Form,
    is_zeroed: bool,
) -> Result<(Bound<'py, PyAny>, Array)> {
    static ZEROS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    static EMPTY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let (function, name) = if is_zeroed { (&ZEROS, "zeros") } else { (&EMPTY, "empty") };
    let arguments = (PyTuple::new(py, form.shape())?, dtype_name(form.depth()));
    let object = function.import(py, "numpy", name)?.call1(arguments);
    let object = object
        .map_err(|error| Error::from(error).because(py, "there is no room for the result"))?;
    let array = import(object.cast().map_err(PyErr::from)?)?.expect("a new array is packed");
    Ok((object, array))
}
