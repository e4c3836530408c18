//! `Event`.

use gpu_core::{DeviceId, EventOptions};
use parking_lot::RwLock;
use pyo3::prelude::*;

use crate::arguments::numbers::{Count, extract};
use crate::arguments::stream::OnStream;
use crate::error::{Error, Result};
use crate::streams::current;

/// A point in a stream's work, to wait for and to time.
// The lock is held during waits, so it is taken only without the GIL.
#[pyclass(frozen, module = "gpumat")]
pub(crate) struct Event(pub(super) RwLock<gpu_core::Event>, DeviceId);

#[pymethods]
impl Event {
    #[new]
    #[pyo3(signature = (flags=Count(0)))]
    fn new(py: Python<'_>, flags: Count) -> Result<Self> {
        let by_bit =
            [EventOptions::blocking, EventOptions::without_timing, EventOptions::interprocess];
        if flags.0 >> by_bit.len() != 0 {
            return Err(Error::value(format!("an event has no flags {}", flags.0)));
        }
        let chosen = by_bit.iter().enumerate().filter(|(bit, _)| flags.0 >> bit & 1 == 1);
        let options = chosen.fold(EventOptions::default(), |options, (_, with)| with(options));
        let device = current::device(py)?;
        Ok(Self(current::default_stream(py, device)?.device().event(options)?.into(), device))
    }

    #[pyo3(signature = (stream=OnStream::default()))]
    fn record(&self, py: Python<'_>, stream: OnStream) -> Result<()> {
        let stream = stream.0.map_or_else(|| current::default_stream(py, self.1), Ok)?;
        Ok(py.detach(|| self.0.write().record(&stream))?)
    }

    #[pyo3(name = "queryIfComplete")]
    fn is_complete(&self, py: Python<'_>) -> Result<bool> {
        Ok(py.detach(|| self.0.read().is_complete())?)
    }

    #[pyo3(name = "waitForCompletion")]
    fn synchronize(&self, py: Python<'_>) -> Result<()> {
        Ok(py.detach(|| self.0.read().synchronize())?)
    }

    #[staticmethod]
    #[pyo3(name = "elapsedTime")]
    fn elapsed_time(
        py: Python<'_>,
        start: &Bound<'_, PyAny>,
        end: &Bound<'_, PyAny>,
    ) -> Result<f64> {
        let (start, end): (Py<Self>, Py<Self>) =
            (extract(start, "an Event")?, extract(end, "an Event")?);
        let elapsed = py.detach(|| {
            end.get().0.read_recursive().elapsed_since(&start.get().0.read_recursive())
        })?;
        Ok(elapsed.as_secs_f64() * 1e3)
    }
}
