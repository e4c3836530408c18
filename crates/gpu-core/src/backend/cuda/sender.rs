//! The one way to a CUDA stream, which holds launches back while a batch is open.
//!
//! Anything else gets the stream from [`Sender::flushed`], which first sends those launches. So the
//! stream is given its work in the order of the calls, and nobody can wait for work that it lacks.

use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use gpu_sys::{Stream, callback};
use parking_lot::Mutex;

use super::graphs::Graphs;
use super::kernels::Loaded;
use super::launches::{Launches, Parameters};
use crate::backend::Span;
use crate::types::error::{Error, Result};

/// A longer batch is sent in parts, which keeps its graphs small and the GPU at work.
const MAX_LAUNCHES: usize = 128;

pub(super) struct Sender {
    stream: Arc<Stream>,
    /// Whether other code has the stream's handle, and so could capture it.
    is_exposed: AtomicBool,
    /// Whether a batch is open or has left launches. If not, nobody needs the lock.
    is_holding: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The open spans of each kind, on any thread.
    batches: usize,
    foreign_works: usize,
    held: Launches,
    graphs: Graphs,
    /// Why launches were lost, for the next batch that ends. Anybody may have been sending them.
    failure: Option<Error>,
}

impl Sender {
    pub(super) fn new(stream: Stream, is_exposed: bool) -> Self {
        let (is_holding, state) = Default::default();
        Self { stream: Arc::new(stream), is_exposed: is_exposed.into(), is_holding, state }
    }

    /// The stream, with all its work, unless somebody is capturing it.
    pub(super) fn flushed(&self) -> Result<&Arc<Stream>> {
        self.flush().and_then(|()| self.unflushed())
    }

    /// The same for what may come before the launches that are held back.
    pub(super) fn unflushed(&self) -> Result<&Arc<Stream>> {
        if self.is_captured()? { Err(Error::Captured) } else { Ok(&self.stream) }
    }

    pub(super) fn priority(&self) -> Result<i32> {
        Ok(self.stream.priority()?)
    }

    /// Its handle, for other code to add work after all that it has been given.
    pub(super) fn expose(&self) -> *mut c_void {
        self.is_exposed.store(true, Ordering::Relaxed);
        // The end of the batch reports a failure.
        drop(self.flush());
        self.stream.raw()
    }

    pub(super) fn is_captured(&self) -> Result<bool> {
        Ok(self.is_exposed.load(Ordering::Relaxed) && self.stream.is_capturing()?)
    }

    pub(super) fn flush(&self) -> Result<()> {
        // Whoever has the lock may be waiting for the callback.
        if !self.is_holding.load(Ordering::Acquire) || callback::is_running() {
            return Ok(());
        }
        self.send(&mut self.state.lock())
    }

    /// As [`Stream::launch`]. Inside a capture it goes straight to the driver, which does not run it.
    pub(super) unsafe fn launch(
        &self,
        kernel: Arc<Loaded>,
        shape: gpu_sys::Launch,
        parameters: Parameters,
    ) -> Result<()> {
        if self.is_holding.load(Ordering::Acquire) && !self.is_captured()? {
            let mut state = self.state.lock();
            // The call that makes a bad launch must be the one that fails.
            let is_held = state.batches > 0 && state.foreign_works == 0 && shape.is_within_limits();
            if !is_held || state.held.len() == MAX_LAUNCHES {
                self.send(&mut state)?;
            }
            if is_held {
                // SAFETY: the caller has lent the parameters.
                unsafe { state.held.push(kernel, shape, parameters) };
                return Ok(());
            }
        }
        let parameters = parameters.values.map(|parameter| parameter.start.cast());
        // SAFETY: the caller's promise is the same.
        Ok(unsafe { self.stream.launch(&kernel.function, shape, &parameters) }?)
    }

    pub(super) fn open(&self, span: Span) -> Result<()> {
        let mut state = self.state.lock();
        match span {
            Span::Batch => {
                state.batches += 1;
                self.is_holding.store(true, Ordering::Release);
            }
            Span::ForeignWork => {
                self.send(&mut state)?;
                state.foreign_works += 1;
            }
        }
        Ok(())
    }

    pub(super) fn close(&self, span: Span) -> Result<()> {
        let mut state = self.state.lock();
        if span == Span::ForeignWork {
            state.foreign_works -= 1;
            return Ok(());
        }
        state.batches -= 1;
        let sent = self.send(&mut state);
        state.failure.take().map_or(sent, Err)
    }

    pub(super) fn graph_count(&self) -> usize {
        self.state.lock().graphs.count()
    }

    pub(super) fn forget_graphs(&self) {
        let mut state = self.state.lock();
        state.graphs = Graphs::default();
        if state.held.is_empty() {
            state.held = Launches::default();
        }
    }

    /// Launches from before a capture stay here until it has ended.
    fn send(&self, state: &mut State) -> Result<()> {
        let mut outcome = Ok(());
        if !state.held.is_empty() {
            // SAFETY: each launch was vouched for until the stream has passed it.
            outcome = unsafe { state.graphs.send(&mut state.held, self.unflushed()?) };
        }
        self.is_holding.store(state.batches > 0, Ordering::Release);
        outcome.map_err(|error| state.failure.insert(error.into()).clone())
    }
}
