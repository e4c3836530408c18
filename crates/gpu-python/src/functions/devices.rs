//! Choosing a device.

use gpu_core::{Device, DeviceId};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::arguments::numbers::Count;
use crate::error::Result;
use crate::streams::current;

/// The device that a number or a name stands for.
pub(crate) fn device_of(object: &Bound<'_, PyAny>) -> Result<DeviceId> {
    match object.extract::<String>() {
        Ok(name) => current::named(object.py(), &name),
        Err(_) => object.extract().map(|Count(index)| DeviceId::Cuda(index)),
    }
}

/// A GPU's number, or `"cpu"`.
pub(crate) fn name_of(py: Python<'_>, device: DeviceId) -> Result<Py<PyAny>> {
    Ok(match device {
        DeviceId::Cuda(index) => index.into_py_any(py)?,
        other => other.to_string().into_py_any(py)?,
    })
}

#[pyfunction(name = "getCudaEnabledDeviceCount")]
pub(crate) fn device_count(py: Python<'_>) -> Result<usize> {
    Ok(py.detach(Device::cuda_count)?)
}

#[pyfunction(name = "getDevice")]
pub(crate) fn get_device(py: Python<'_>) -> Result<Py<PyAny>> {
    name_of(py, current::device(py)?)
}

#[pyfunction(name = "setDevice")]
pub(crate) fn set_device(py: Python<'_>, device: &Bound<'_, PyAny>) -> Result<()> {
    let (device, threading) = (device_of(device)?, py.import("threading")?);
    // A device that cannot be opened is refused here, and not at the next call.
    current::default_stream(py, device)?;
    let is_main =
        threading.call_method0("current_thread")?.is(&threading.call_method0("main_thread")?);
    current::set_device(device, is_main);
    Ok(())
}

#[pyfunction]
pub(crate) fn trim(py: Python<'_>) -> Result<()> {
    let stream = current::default_stream(py, current::device(py)?)?;
    // What the first round lets go of is dropped only with the GIL, and may hold memory of ours.
    (0..2).try_for_each(|_| Ok(py.detach(|| stream.device().trim())?))
}
