//! The CPU back end. Each call does its work before it returns, so there is never any to wait for.

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::{Duration, Instant};

use gpu_kernels::engine::{self, Plane, Position};
use parking_lot::Mutex;

use super::{Backend, Callback, Code, Function, HostMemory, Launch, Marker, Queue};
use crate::{DeviceId, Error, EventOptions, Result};

/// As on a GPU, so that both back ends cut a matrix into the same packets.
const ALIGNMENT: usize = 256;

pub(super) struct Cpu {
    name: String,
}

impl Cpu {
    pub(super) fn new() -> Self {
        let threads = engine::cpu_threads();
        Self { name: format!("{threads} thread{}", if threads == 1 { "" } else { "s" }) }
    }
}

impl Backend for Cpu {
    fn name(&self) -> &str {
        &self.name
    }

    fn capability(&self) -> Option<(u32, u32)> {
        None
    }

    fn ptx_target(&self) -> Option<u32> {
        None
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(Immediate))
    }

    fn marker(&self, _: EventOptions) -> Result<Box<dyn Marker>> {
        Ok(Box::new(Timestamp::now()))
    }

    fn mapped_memory(&self, bytes: usize) -> Result<Box<dyn HostMemory>> {
        let memory = Heap { start: allocate(bytes)?, bytes };
        // SAFETY: the allocation has that many bytes.
        unsafe { memory.start.write_bytes(0, bytes) };
        Ok(Box::new(memory))
    }

    fn load(&self, name: &str, _: Code<'_>) -> Result<Arc<dyn Function>> {
        Err(Error::invalid(format!("`{name}` is a hand-written kernel, which only a GPU can run")))
    }
}

fn allocate(bytes: usize) -> Result<NonNull<u8>> {
    let layout = Layout::from_size_align(bytes.max(1), ALIGNMENT).ok();
    // SAFETY: the size is not zero.
    let start = layout.and_then(|layout| NonNull::new(unsafe { alloc::alloc(layout) }));
    start.ok_or(Error::OutOfMemory { device: DeviceId::Cpu, requested: bytes, free: None })
}

/// `start` must have come from [`allocate`] with these `bytes`.
unsafe fn free(start: *mut u8, bytes: usize) {
    // SAFETY: this is the layout that `allocate` checked and used.
    unsafe { alloc::dealloc(start, Layout::from_size_align_unchecked(bytes.max(1), ALIGNMENT)) }
}

struct Heap {
    start: NonNull<u8>,
    bytes: usize,
}

// SAFETY: this owns the memory and never accesses it.
unsafe impl Send for Heap {}
// SAFETY: as above.
unsafe impl Sync for Heap {}

impl HostMemory for Heap {
    fn start(&self) -> NonNull<u8> {
        self.start
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        // SAFETY: the fields are those of the allocation.
        unsafe { free(self.start.as_ptr(), self.bytes) }
    }
}

struct Immediate;

impl Queue for Immediate {
    fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        allocate(bytes).map(NonNull::as_ptr)
    }

    unsafe fn free(&self, start: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the allocation.
        unsafe { free(start, bytes) };
        Ok(())
    }

    unsafe fn zero(&self, start: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the memory.
        unsafe { start.write_bytes(0, bytes) };
        Ok(())
    }

    unsafe fn copy(&self, to: Plane, from: Plane, row_bytes: usize, rows: usize) -> Result<()> {
        let is_packed = to.pitch == row_bytes && from.pitch == row_bytes;
        let (bytes, runs) = if is_packed { (row_bytes * rows, 1) } else { (row_bytes, rows) };
        for at in (0..runs).map(|y| Position { x: 0, y }) {
            // SAFETY: the caller vouches for the rows, and one side is borrowed exclusively.
            unsafe { to.address(at, 1).copy_from_nonoverlapping(from.address(at, 1), bytes) };
        }
        Ok(())
    }

    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        // SAFETY: the caller vouches for the job and the parameters.
        unsafe { (launch.entry.host)(launch.job, launch.params) };
        Ok(())
    }

    fn call_back(&self, callback: Callback) -> Result<()> {
        gpu_sys::callback::run(|| callback(Ok(())));
        Ok(())
    }

    fn plain_marker(&self) -> Result<Arc<dyn Marker>> {
        Ok(Arc::new(Timestamp::now()))
    }

    fn record(&self, marker: &dyn Marker) -> Result<()> {
        *marker.downcast::<Timestamp>()?.0.lock() = Instant::now();
        Ok(())
    }

    fn wait_for(&self, marker: &dyn Marker) -> Result<()> {
        marker.synchronize()
    }

    fn is_idle(&self) -> Result<bool> {
        Ok(true)
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }
}

struct Timestamp(Mutex<Instant>);

impl Timestamp {
    fn now() -> Self {
        Self(Mutex::new(Instant::now()))
    }
}

impl Marker for Timestamp {
    fn is_reached(&self) -> Result<bool> {
        Ok(true)
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    fn since(&self, start: &dyn Marker) -> Result<Duration> {
        let start = *start.downcast::<Self>()?.0.lock();
        Ok(self.0.lock().saturating_duration_since(start))
    }
}
