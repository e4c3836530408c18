//! DLPack, in and out. A consumer names its stream, and the producer makes that wait.

use dlpark::ffi::{DLDataType, DLDataTypeCode, DLDevice, DLDeviceType};
use dlpark::metadata::Dynamic;
use dlpark::python::{CudaStreamRequest, ExportRequest, dlpack_device, from_dlpack};
use dlpark::{AllocationDeleter, DlpackFlags, Managed, ManagedTensorBase};
use gpu_core::DeviceId;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyCapsule;

use super::import::{Element, Offer};
use crate::error::{Error, Result};
use crate::memory::array::Array;
use crate::memory::form::Form;
use crate::streams::peers;

/// Each of DLPack's codes that NumPy has a letter for, and its name.
const KINDS: [(DLDataTypeCode, u8, &str); 6] = [
    (DLDataTypeCode::INT, b'i', "int"),
    (DLDataTypeCode::UINT, b'u', "uint"),
    (DLDataTypeCode::FLOAT, b'f', "float"),
    (DLDataTypeCode::BOOL, b'b', "bool"),
    (DLDataTypeCode::COMPLEX, b'c', "complex"),
    (DLDataTypeCode::BFLOAT, b'V', "bfloat"),
];

pub(crate) fn describe(device: DeviceId) -> DLDevice {
    match device {
        DeviceId::Cuda(index) => DLDevice::cuda(index as i32),
        _ => DLDevice::CPU,
    }
}

fn identify(device: DLDevice) -> Result<DeviceId> {
    match (device.device_type, usize::try_from(device.device_id)) {
        (DLDeviceType::CPU | DLDeviceType::CUDAHOST, _) => Ok(DeviceId::Cpu),
        (DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED, Ok(index)) => Ok(DeviceId::Cuda(index)),
        (kind, _) => Err(Error::of_type(format!(
            "the array is on DLPack's device type {}, which is neither the CPU nor a CUDA GPU",
            kind.0
        ))),
    }
}

/// Holds a tensor as a Python object, so that its deleter runs with the GIL held.
#[pyclass(frozen)]
struct Tensor(#[expect(dead_code, reason = "dropping it releases the tensor")] AllocationDeleter);

/// The memory of a capsule or of an object with `__dlpack__`, unless it must be copied.
pub(crate) fn import(object: &Bound<'_, PyAny>) -> Result<Option<Array>> {
    static CAPSULE_OF: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = object.py();
    let stream_for = |device| Ok::<_, Error>(peers::current(py, device)?.swap_remove(0));
    let (mut capsule, mut awaiting) = (object.clone(), None);
    if !object.is_instance_of::<PyCapsule>() {
        let stream = awaiting.insert(stream_for(identify(dlpack_device(object.as_borrowed())?)?)?);
        let handle = stream.as_raw().map(|_| peers::handle_of(stream).max(peers::LEGACY_HANDLE));
        capsule = CAPSULE_OF.import(py, "gpumat._peers", "capsule_of")?.call1((object, handle))?;
    }
    let imported = from_dlpack(capsule.as_borrowed(), None, None)?;
    let tensor = imported.validate().map_err(Error::value)?;
    let device = identify(tensor.device())?;
    let stream = awaiting
        .filter(|stream| stream.device().id() == device)
        .map_or_else(|| stream_for(device), Ok)?;

    let DLDataType { code, bits, lanes } = tensor.dtype();
    let known = KINDS.iter().find(|known| known.0 == code && lanes == 1 && bits % 8 == 0);
    let (kind, name) = known.map_or((b'V', "with a size in bits of "), |known| (known.1, known.2));
    let element = Element(kind, usize::from(bits / 8));
    let shape: Vec<_> = tensor.shape().iter().map(|&side| side as usize).collect();
    let form = Form::new(&shape, element.depth(|| format!("{name}{bits}"))?)?;
    let in_bytes = |&stride: &i64| (stride as isize).saturating_mul(element.1 as isize);
    let strides: Option<Vec<_>> =
        tensor.strides().map(|strides| strides.iter().map(in_bytes).collect());
    let start =
        tensor.data_ptr().cast::<u8>().cast_mut().wrapping_add(tensor.byte_offset() as usize);
    let is_writable = !imported.flags().contains(DlpackFlags::READ_ONLY);
    let owner = Bound::new(py, Tensor(imported.into_deleter()))?.into_any();
    // SAFETY: the producer describes its own tensor, and has made this stream wait for it.
    unsafe {
        Offer { start, form, element, strides: strides.as_deref(), is_writable, owner: &owner }
            .accept(&stream)
    }
}

/// A capsule that shares `array`.
pub(crate) fn export(
    py: Python<'_>,
    array: &Array,
    request: &ExportRequest<'_>,
) -> Result<Py<PyAny>> {
    let device = array.device().id();
    let mut streams = peers::current(py, device)?;
    let handle = match request.cuda_stream()? {
        CudaStreamRequest::NoSync => None,
        CudaStreamRequest::Pointer(handle) if device != DeviceId::Cpu => Some(handle),
        _ => Some(0),
    };
    let known = handle.map(|handle| peers::find(py, device, handle)).transpose()?.flatten();
    let stranger = handle.filter(|_| known.is_none());
    streams.extend(known);
    array.block().lend(&streams)?;
    if let Some(handle) = stranger {
        // SAFETY: the consumer has just named this stream for the tensor's device.
        unsafe {
            peers::with_stranger(&streams[0], handle, |consumer| {
                peers::order(&streams[0], consumer)
            })
        }?;
    }
    let flags = if array.is_writable() { DlpackFlags::empty() } else { DlpackFlags::READ_ONLY };
    let (legacy, versioned) = (|| Ok(managed(array, flags)?), || Ok(managed(array, flags)?));
    Ok(request.export_zero_copy(py, describe(device), flags, legacy, versioned)?)
}

fn managed<M: ManagedTensorBase>(array: &Array, flags: DlpackFlags) -> Result<Managed<M>> {
    let Element(kind, bytes) = Element::of(array.depth());
    let code = KINDS.iter().find(|known| known.1 == kind).expect("every depth has a code").0;
    let strides: Vec<_> = array.layout().strides().iter().map(|stride| stride / bytes).collect();
    let described =
        Dynamic::new(array.form().shape(), strides).initialize_as(array.block().clone());
    let mut tensor = described.map_err(Error::value)?;
    tensor.set_data(array.as_ptr().cast()).set_device(describe(array.device().id()));
    tensor.set_dtype(DLDataType { code, bits: 8 * bytes as u8, lanes: 1 });
    tensor.set_flags(flags).map_err(Error::value)?;
    // SAFETY: this describes the array, whose block the tensor holds.
    Ok(unsafe { tensor.finish() })
}
