//! The current device, and each device's default stream. Nothing starts until one is asked for.

use std::cell::Cell;
use std::sync::Arc;

use gpu_core::{Device, DeviceId, Stream};
use parking_lot::Mutex;
use pyo3::Python;

use crate::error::{Error, Result};

thread_local!(static OF_THREAD: Cell<Option<DeviceId>> = const { Cell::new(None) });

/// The device of every thread that has chosen none.
static OF_PROCESS: Mutex<Option<DeviceId>> = Mutex::new(None);
static DEFAULT_STREAMS: Mutex<Vec<Arc<Stream>>> = Mutex::new(Vec::new());

/// The device that `name` stands for: `auto`, `cpu`, `cuda`, `cuda:1` or `1`.
pub(crate) fn named(py: Python<'_>, name: &str) -> Result<DeviceId> {
    match &*name.trim().to_lowercase() {
        "" | "auto" => Ok(py.detach(Device::best)?.id()),
        "cpu" => Ok(DeviceId::Cpu),
        "cuda" => Ok(DeviceId::Cuda(0)),
        other => other.trim_start_matches("cuda:").parse().map(DeviceId::Cuda).map_err(|_| {
            Error::value(format!(
                "{name:?} is no device; name auto, cpu, cuda, or a GPU by its number"
            ))
        }),
    }
}

pub(crate) fn device(py: Python<'_>) -> Result<DeviceId> {
    if let Some(chosen) = OF_THREAD.get().or_else(|| *OF_PROCESS.lock()) {
        return Ok(chosen);
    }
    let name = std::env::var_os("GPUMAT_DEVICE").unwrap_or_default();
    let first = named(py, &name.to_string_lossy())?;
    Ok(*OF_PROCESS.lock().get_or_insert(first))
}

pub(crate) fn set_device(device: DeviceId, is_for_process: bool) {
    OF_THREAD.set(Some(device));
    if is_for_process {
        *OF_PROCESS.lock() = Some(device);
    }
}

/// On a GPU this is CUDA's legacy stream, which PyTorch and CuPy also start on.
pub(crate) fn default_stream(py: Python<'_>, device: DeviceId) -> Result<Arc<Stream>> {
    let find =
        |streams: &[Arc<Stream>]| streams.iter().find(|it| it.device().id() == device).cloned();
    if let Some(stream) = find(&DEFAULT_STREAMS.lock()) {
        return Ok(stream);
    }
    let new = py.detach(|| Device::open(device)?.null_stream())?;
    let mut streams = DEFAULT_STREAMS.lock();
    // Another thread may have been quicker, and then its stream is found first.
    streams.push(Arc::new(new));
    Ok(find(&streams).expect("one has just been added"))
}
