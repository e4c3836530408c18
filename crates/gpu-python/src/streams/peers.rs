//! Streams by their raw handles, and those that other libraries are working on.
//!
//! Matrices remember the streams that have used them. So a handle becomes a stream of ours only
//! with an object that keeps it alive, or on the user's word.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Weak};

use gpu_core::{DeviceId, EventOptions, Stream};
use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use smallvec::SmallVec;

use super::current::default_stream;
use crate::error::Result;
use crate::memory::kept::Kept;

pub(crate) type Streams = SmallVec<[Arc<Stream>; 2]>;

/// What the protocols call CUDA's legacy stream, as they forbid 0.
pub(crate) const LEGACY_HANDLE: usize = 1;
/// The handles up to this one name CUDA's default streams. The legacy stream waits for each thread's
/// own and they for it, so it serves for all.
const LAST_DEFAULT_HANDLE: usize = 2;
/// How many of other libraries' streams stay wrapped between calls.
const MAX_RECENT: usize = 32;

static BY_HANDLE: Mutex<BTreeMap<usize, Weak<Stream>>> = Mutex::new(BTreeMap::new());
static RECENT: Mutex<VecDeque<Arc<Stream>>> = Mutex::new(VecDeque::new());

pub(crate) fn handle_of(stream: &Stream) -> usize {
    stream.as_raw().map_or(0, <*mut _>::expose_provenance)
}

/// Lets `stream` be found by its handle.
pub(crate) fn register(stream: Stream) -> Arc<Stream> {
    let (stream, mut known) = (Arc::new(stream), BY_HANDLE.lock());
    if known.len().is_power_of_two() {
        known.retain(|_, stream| stream.strong_count() > 0);
    }
    known.insert(handle_of(&stream), Arc::downgrade(&stream));
    stream
}

/// The stream of ours that has `handle`, if there is one.
pub(crate) fn find(py: Python<'_>, device: DeviceId, handle: usize) -> Result<Option<Arc<Stream>>> {
    match handle {
        ..=LAST_DEFAULT_HANDLE => default_stream(py, device).map(Some),
        _ => Ok(BY_HANDLE.lock().get(&handle).and_then(Weak::upgrade)),
    }
}

/// The stream that has `handle`.
///
/// # Safety
/// It must be a stream of `device` for as long as `owner` lives.
pub(crate) unsafe fn borrow(
    device: DeviceId,
    handle: usize,
    owner: &Bound<'_, PyAny>,
) -> Result<Arc<Stream>> {
    if let Some(known) = find(owner.py(), device, handle)? {
        return Ok(known);
    }
    let (raw, default) =
        (std::ptr::with_exposed_provenance_mut(handle), default_stream(owner.py(), device)?);
    // SAFETY: the caller's promise is the same.
    Ok(register(unsafe { default.device().wrap_stream(raw, Kept::new(owner)) }?))
}

/// The current stream of each other library that is using `device`, or else the default stream.
pub(crate) fn current(py: Python<'_>, device: DeviceId) -> Result<Streams> {
    static CURRENT_STREAMS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let mut streams = Streams::new();
    if let DeviceId::Cuda(index) = device {
        let found =
            CURRENT_STREAMS.import(py, "gpumat._peers", "current_streams")?.call1((index,))?;
        for (handle, owner) in found.extract::<Vec<(usize, Bound<'_, PyAny>)>>()? {
            // SAFETY: the library gave this object as its stream on that device.
            streams.push(unsafe { borrow(device, handle, &owner) }?);
        }
        streams.iter().for_each(keep_recent);
    }
    if streams.is_empty() {
        streams.push(default_stream(py, device)?);
    }
    Ok(streams)
}

fn keep_recent(stream: &Arc<Stream>) {
    let mut recent = RECENT.lock();
    if !recent.iter().any(|known| Arc::ptr_eq(known, stream)) {
        recent.push_front(stream.clone());
    }
    let oldest = if recent.len() > MAX_RECENT { recent.pop_back() } else { None };
    // Dropping a stream can run Python code.
    drop((recent, oldest));
}

/// Runs `work` with a stream that nothing will remember.
///
/// # Safety
/// `handle` must be a stream of the device of `known` during this call.
pub(crate) unsafe fn with_stranger(
    known: &Stream,
    handle: usize,
    work: impl FnOnce(&Stream) -> Result<()>,
) -> Result<()> {
    // SAFETY: the caller's promise is the same, as no matrix is used on it.
    work(&unsafe { known.device().wrap_stream(std::ptr::with_exposed_provenance_mut(handle), ()) }?)
}

/// Makes `later` wait for the work that `earlier` has now.
pub(crate) fn order(earlier: &Stream, later: &Stream) -> Result<()> {
    if std::ptr::eq(earlier, later) {
        return Ok(());
    }
    let mut end = earlier.device().event(EventOptions::default().without_timing())?;
    end.record(earlier)?;
    Ok(later.wait_for(&end)?)
}
