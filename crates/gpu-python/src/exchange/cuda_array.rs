//! `__cuda_array_interface__`, in and out. A producer names a stream, and the consumer waits for it.

use gpu_core::DeviceId;
use numpy::{PyArrayDescr, PyArrayDescrMethods};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::import::{Element, Offer};
use super::list::List;
use super::numpy::depth_of;
use crate::error::{Error, Result};
use crate::memory::array::Array;
use crate::memory::form::Form;
use crate::streams::{current, peers};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Interface<'py> {
    shape: List<usize>,
    typestr: String,
    /// The address, and whether it is read-only.
    data: (usize, bool),
    #[pyo3(default)]
    strides: Option<List<isize>>,
    #[pyo3(default)]
    stream: Option<usize>,
    #[pyo3(default)]
    mask: Option<Bound<'py, PyAny>>,
}

/// The memory of `object`, which has given `interface`, unless it must be copied.
pub(crate) fn import(
    object: &Bound<'_, PyAny>,
    interface: &Bound<'_, PyAny>,
) -> Result<Option<Array>> {
    let py = object.py();
    let Interface {
        shape: List(shape),
        typestr,
        data: (address, is_read_only),
        strides,
        stream: producer,
        mask,
    } = interface.extract()?;
    let strides = strides.map(|List(strides)| strides);
    let dtype = PyArrayDescr::new(py, typestr)?;
    let form = Form::new(&shape, depth_of(&dtype)?)?;
    if mask.is_some() || producer == Some(0) || dtype.is_native_byteorder() == Some(false) {
        return Err(Error::value("a CUDA array cannot have a mask, the stream 0 or swapped bytes"));
    }
    let start = std::ptr::with_exposed_provenance_mut(address);
    let device = match form.len() {
        0 => current::device(py)?,
        _ => DeviceId::Cuda(py.detach(|| gpu_core::extend::gpu_that_holds(address))?),
    };
    let stream = peers::current(py, device)?.swap_remove(0);
    if let Some(handle) = producer.filter(|_| form.len() > 0) {
        match peers::find(py, device, handle)? {
            Some(known) => peers::order(&known, &stream)?,
            // SAFETY: the producer has just named this stream for the array.
            None => unsafe {
                peers::with_stranger(&stream, handle, |producer| peers::order(producer, &stream))
            }?,
        }
    }
    let element = Element(dtype.kind(), dtype.itemsize());
    let offer = Offer {
        start,
        form,
        element,
        strides: strides.as_deref(),
        is_writable: !is_read_only,
        owner: object,
    };
    // SAFETY: the producer describes its own array, and this stream now waits for it.
    unsafe { offer.accept(&stream) }
}

/// The interface of `array`, which is on a GPU. The caller must keep its block alive.
pub(crate) fn export<'py>(py: Python<'py>, array: &Array) -> Result<Bound<'py, PyDict>> {
    // Not every consumer waits for the stream that it is told of.
    let mut streams = peers::current(py, array.device().id())?;
    streams.push(current::default_stream(py, array.device().id())?);
    array.block().lend(&streams)?;

    let (layout, Element(kind, bytes)) = (array.layout(), Element::of(array.depth()));
    let address = if layout.span() == 0 { 0 } else { array.as_ptr().expose_provenance() };
    let strides = (!layout.is_packed()).then(|| PyTuple::new(py, layout.strides())).transpose()?;
    let interface = PyDict::new(py);
    interface.set_item("version", 3)?;
    interface.set_item("shape", PyTuple::new(py, layout.form.shape())?)?;
    interface.set_item(
        "typestr",
        format!("{}{}{bytes}", if bytes == 1 { '|' } else { '<' }, char::from(kind)),
    )?;
    interface.set_item("data", (address, !array.is_writable()))?;
    interface.set_item("strides", strides)?;
    interface.set_item("stream", peers::LEGACY_HANDLE)?;
    Ok(interface)
}
