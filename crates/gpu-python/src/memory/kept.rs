//! Python objects that the library may let go of on any thread.
//!
//! A thread of the library's own must not take the GIL: it would hold up the program, and be killed
//! if the interpreter has ended. So pyo3 queues the object, and the main thread is asked to drop it.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering};

use gpu_sys::fork::PerProcess;
use parking_lot::Mutex;
use pyo3::prelude::*;

/// An object that keeps some memory or a stream alive.
pub(crate) struct Kept(Option<Py<PyAny>>);

#[derive(Default)]
struct Requests {
    is_pending: AtomicBool,
    /// Whether the interpreter is about to end, after which it takes no request.
    have_stopped: Mutex<bool>,
}

fn requests() -> &'static Requests {
    static REQUESTS: PerProcess<Requests> = PerProcess::new();
    REQUESTS.get_or_make(Requests::default)
}

impl Kept {
    pub(crate) fn new(object: &Bound<'_, PyAny>) -> Self {
        Self(Some(object.clone().unbind()))
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        extern "C" fn drop_queued(_: *mut c_void) -> c_int {
            requests().is_pending.store(false, Ordering::SeqCst);
            // pyo3 empties its queue whenever it attaches.
            Python::try_attach(|_| ());
            0
        }

        self.0 = None;
        let Requests { is_pending, have_stopped } = requests();
        let have_stopped = have_stopped.lock();
        if !*have_stopped && !is_pending.swap(true, Ordering::SeqCst) {
            // SAFETY: any thread may ask this while the interpreter runs, which the lock ensures.
            if unsafe { pyo3::ffi::Py_AddPendingCall(Some(drop_queued), std::ptr::null_mut()) } != 0
            {
                is_pending.store(false, Ordering::SeqCst);
            }
        }
    }
}

/// The package calls this when the interpreter exits.
#[pyfunction(name = "_stop_releasing")]
pub(crate) fn stop_releasing() {
    *requests().have_stopped.lock() = true;
}
