//! What `Stream.batch` returns.

use std::sync::Arc;

use gpu_core::Stream;
use gpu_core::extend::OpenSpan;
use parking_lot::Mutex;
use pyo3::prelude::*;

use crate::error::Result;

/// A context manager, which may be entered again.
#[pyclass(frozen, module = "gpumat")]
pub(super) struct Batch {
    stream: Arc<Stream>,
    open: Mutex<Vec<OpenSpan>>,
}

impl Batch {
    pub(super) fn of(stream: Arc<Stream>) -> Self {
        Self { stream, open: Mutex::default() }
    }
}

#[pymethods]
impl Batch {
    fn __enter__(&self, py: Python<'_>) -> Result<()> {
        let span = py.detach(|| OpenSpan::batch(&self.stream))?;
        self.open.lock().push(span);
        Ok(())
    }

    fn __exit__(
        &self,
        kind: &Bound<'_, PyAny>,
        _exception: &Bound<'_, PyAny>,
        _traceback: &Bound<'_, PyAny>,
    ) -> Result<()> {
        let span = self.open.lock().pop();
        let sent = kind.py().detach(|| span.map_or(Ok(()), OpenSpan::close));
        // An exception from inside the batch comes first.
        if kind.is_none() { Ok(sent?) } else { Ok(()) }
    }
}
