//! The CPU back end. Each call does its work before it returns, so there is never any to wait for.

use std::alloc::{self, Layout};
use std::ops::RangeInclusive;
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::{Duration, Instant};

use gpu_kernels::engine::access::form::Form;
use gpu_kernels::engine::access::plane::{Plane, Position};
use gpu_kernels::engine::run::gather::{GatherEntry, GatherJob};
use parking_lot::Mutex;

use super::info::DeviceInfo;
use super::options::{EventOptions, HostMemKind};
use super::{
    Backend, Callback, Code, Function, HostMemory, Launch, Marker, Parameter, Queue, QueueSource,
    Unlocked, workers,
};
use crate::types::device_id::DeviceId;
use crate::types::error::{Error, Result, contain};

/// As on a GPU, so that both back ends cut a matrix into the same packets.
const ALIGNMENT: usize = 256;

pub(super) fn info() -> DeviceInfo {
    let threads = workers::count();
    let name = format!("{threads} thread{}", if threads == 1 { "" } else { "s" });
    DeviceInfo {
        id: DeviceId::Cpu,
        name,
        total_memory: memory().map(|(_, total)| total),
        gpu: None,
    }
}

/// The free and total bytes, where Linux tells them.
fn memory() -> Option<(usize, usize)> {
    let text = std::fs::read_to_string("/proc/meminfo").ok()?;
    let bytes = |field| {
        let kibibytes =
            text.lines().find_map(|line| line.strip_prefix(field))?.trim_end_matches("kB");
        kibibytes.trim().parse::<usize>().ok()?.checked_mul(1024)
    };
    bytes("MemAvailable:").zip(bytes("MemTotal:"))
}

pub(super) struct Cpu;

impl Backend for Cpu {
    fn ptx_target(&self) -> Option<u32> {
        None
    }

    fn queue(&self, source: QueueSource) -> Result<Box<dyn Queue>> {
        match source {
            QueueSource::Foreign(..) => Err(Error::invalid("the CPU cannot run a CUDA stream")),
            _ => Ok(Box::new(Immediate)),
        }
    }

    fn priorities(&self) -> Result<RangeInclusive<i32>> {
        Ok(0..=0)
    }

    fn marker(&self, _: EventOptions) -> Result<Box<dyn Marker>> {
        Ok(Box::new(Timestamp::now()))
    }

    fn memory(&self) -> Result<Option<(usize, usize)>> {
        Ok(memory())
    }

    fn allocate(&self, bytes: usize) -> Result<NonNull<u8>> {
        allocate(bytes)
    }

    unsafe fn free(&self, start: NonNull<u8>, bytes: usize) -> Result<()> {
        drop(Heap { start, bytes });
        Ok(())
    }

    fn trim(&self) -> Result<()> {
        Ok(())
    }

    fn host_memory(&self, bytes: usize, _: HostMemKind) -> Result<Box<dyn HostMemory>> {
        Ok(Box::new(Heap { start: allocate(bytes)?, bytes }))
    }

    unsafe fn register(&self, bytes: &mut [u8]) -> Result<Box<dyn HostMemory>> {
        Ok(Unlocked::boxed(bytes))
    }

    fn while_current(&self, work: &mut dyn FnMut()) -> Result<()> {
        work();
        Ok(())
    }

    fn load(&self, name: &str, _: Code<'_>) -> Result<Arc<dyn Function>> {
        Err(Error::invalid(format!("`{name}` is a hand-written kernel, which only a GPU can run")))
    }
}

fn allocate(bytes: usize) -> Result<NonNull<u8>> {
    let layout = Layout::from_size_align(bytes.max(1), ALIGNMENT).ok();
    // SAFETY: the size is not zero.
    let start = layout.and_then(|layout| NonNull::new(unsafe { alloc::alloc(layout) }));
    start.ok_or_else(|| Error::OutOfMemory {
        device: DeviceId::Cpu,
        requested: bytes,
        free: memory().map(|(free, _)| free),
    })
}

/// What [`allocate`] gave for these `bytes`.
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
        // SAFETY: this is the layout that `allocate` checked and used.
        unsafe {
            alloc::dealloc(
                self.start.as_ptr(),
                Layout::from_size_align_unchecked(self.bytes.max(1), ALIGNMENT),
            )
        }
    }
}

/// Copies rows within the host's memory. Both sides must hold them, and `to` be exclusive.
pub(super) unsafe fn copy_rows(to: Plane, from: Plane, row_bytes: usize, rows: usize) {
    let is_packed = to.pitch == row_bytes && from.pitch == row_bytes;
    let (bytes, runs) = if is_packed { (row_bytes * rows, 1) } else { (row_bytes, rows) };
    for at in (0..runs).map(|y| Position::new(0, y)) {
        // SAFETY: the caller vouches for the rows, and one side is borrowed exclusively.
        unsafe { to.address(at, 1).copy_from_nonoverlapping(from.address(at, 1), bytes) };
    }
}

struct Immediate;

impl Queue for Immediate {
    unsafe fn zero(&self, start: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the memory.
        unsafe { start.write_bytes(0, bytes) };
        Ok(())
    }

    unsafe fn copy(&self, to: Plane, from: Plane, row_bytes: usize, rows: usize) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        unsafe { copy_rows(to, from, row_bytes, rows) };
        Ok(())
    }

    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        // SAFETY: the caller vouches for the job and the parameters.
        contain("a kernel", || unsafe {
            (launch.entry.host)(launch.job, launch.params.start, workers::share)
        })
    }

    unsafe fn gather(
        &self,
        entry: &'static GatherEntry,
        job: &GatherJob,
        params: Parameter,
        _: Form,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the job and the parameters.
        contain("a kernel", || unsafe { (entry.host)(job, params.start, workers::share) })
    }

    fn call_back(&self, callback: Callback) -> Result<()> {
        // A rayon thread that waits inside the callback takes up the program's other tasks, whose
        // calls must not be refused. On the CPU that refusal only warns of what a GPU would do.
        match rayon_core::current_thread_index() {
            Some(_) => callback(Ok(())),
            None => gpu_sys::callback::run(|| callback(Ok(()))),
        }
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
