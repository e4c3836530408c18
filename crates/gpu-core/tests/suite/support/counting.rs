//! An allocator that counts what it has handed out.

use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering};

use gpu_core::{Allocator, Result, StreamRef};

pub(crate) struct Counting {
    inner: Arc<dyn Allocator>,
    live: AtomicIsize,
    peak: AtomicIsize,
}

impl Counting {
    pub(crate) fn around(inner: Arc<dyn Allocator>) -> Arc<Self> {
        Arc::new(Self { inner, live: AtomicIsize::new(0), peak: AtomicIsize::new(0) })
    }

    pub(crate) fn live(&self) -> isize {
        self.live.load(Ordering::Relaxed)
    }

    /// The most allocations that were ever alive at once.
    pub(crate) fn peak(&self) -> isize {
        self.peak.load(Ordering::Relaxed)
    }
}

// SAFETY: the memory is the inner allocator's.
unsafe impl Allocator for Counting {
    fn allocate(&self, bytes: usize, stream: StreamRef<'_>) -> Result<NonNull<u8>> {
        let start = self.inner.allocate(bytes, stream)?;
        self.peak.fetch_max(self.live.fetch_add(1, Ordering::Relaxed) + 1, Ordering::Relaxed);
        Ok(start)
    }

    unsafe fn free(&self, start: NonNull<u8>, bytes: usize, stream: StreamRef<'_>) -> Result<()> {
        self.live.fetch_sub(1, Ordering::Relaxed);
        // SAFETY: the caller's promise is the same.
        unsafe { self.inner.free(start, bytes, stream) }
    }
}
