//! `Stream`.

use pyo3::prelude::*;

use super::batch::Batch;
use super::event::Event;
use crate::arguments::numbers::{Count, extract};
use crate::arguments::stream::Stream;
use crate::error::{Error, Result};
use crate::streams::{current, peers};

#[pymethods]
impl Stream {
    #[new]
    #[pyo3(signature = (handle=None))]
    fn new(py: Python<'_>, handle: Option<&Bound<'_, PyAny>>) -> Result<Self> {
        let default = current::default_stream(py, current::device(py)?)?;
        let Some(owner) = handle else {
            return Ok(Self(peers::register(py.detach(|| default.device().stream())?)));
        };
        let Count(handle) =
            py.import("gpumat._peers")?.call_method1("handle_of", (owner,))?.extract()?;
        if handle != 0 && default.as_raw().is_none() {
            return Err(Error::value(
                "the current device is the CPU, which cannot borrow a CUDA stream",
            ));
        }
        // SAFETY: a library's object keeps its own stream alive, and a bare handle is the user's word.
        Ok(Self(unsafe { peers::borrow(default.device().id(), handle, owner) }?))
    }

    #[staticmethod]
    #[pyo3(name = "Null")]
    fn null(py: Python<'_>) -> Result<Self> {
        current::default_stream(py, current::device(py)?).map(Self)
    }

    #[pyo3(name = "queryIfComplete")]
    fn is_complete(&self) -> Result<bool> {
        Ok(self.0.is_complete()?)
    }

    #[pyo3(name = "waitForCompletion")]
    fn synchronize(&self, py: Python<'_>) -> Result<()> {
        Ok(py.detach(|| self.0.synchronize())?)
    }

    #[pyo3(name = "waitEvent")]
    fn wait_for(&self, event: &Bound<'_, PyAny>) -> Result<()> {
        let py = event.py();
        let event: Py<Event> = extract(event, "an Event")?;
        Ok(py.detach(|| self.0.wait_for(&event.get().0.read()))?)
    }

    fn batch(&self) -> Batch {
        Batch::of(self.0.clone())
    }

    #[pyo3(name = "cudaPtr")]
    fn handle(&self) -> usize {
        peers::handle_of(&self.0)
    }

    fn __cuda_stream__(&self) -> (usize, usize) {
        (0, self.handle())
    }

    fn __repr__(&self) -> String {
        format!("Stream(handle={:#x}, device='{}')", self.handle(), self.0.device().id())
    }
}
