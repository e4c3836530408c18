//! What a device must provide. Everything above this module is the same for the GPU and the CPU.

mod cpu;
#[cfg_attr(feature = "cuda", path = "cuda/mod.rs")]
#[cfg_attr(not(feature = "cuda"), path = "no_cuda.rs")]
pub(crate) mod cuda;

use std::any::Any;
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Duration;

use gpu_kernels::engine::{Entry, Job, Plane, Ptx};

use crate::plan::grid::Traffic;
use crate::{DeviceId, Error, EventOptions, Grid, Policy, Result};

pub(crate) fn open(id: DeviceId) -> Result<Box<dyn Backend>> {
    match id {
        DeviceId::Cpu => Ok(Box::new(cpu::Cpu::new())),
        DeviceId::Cuda(index) => cuda::open(index),
    }
}

/// Refuses a call from a host callback. The CPU could serve it, but then a program that passed
/// its tests there would fail on a GPU.
pub(crate) fn outside_callback() -> Result<()> {
    if gpu_sys::callback::is_running() { Err(Error::InCallback) } else { Ok(()) }
}

/// An open device.
pub(crate) trait Backend: Send + Sync {
    fn name(&self) -> &str;

    fn capability(&self) -> Option<(u32, u32)>;

    fn ptx_target(&self) -> Option<u32>;

    fn queue(&self) -> Result<Box<dyn Queue>>;

    fn marker(&self, options: EventOptions) -> Result<Box<dyn Marker>>;

    /// Zeroed host memory, aligned to a cache line, that kernels can access at the same address.
    fn mapped_memory(&self, bytes: usize) -> Result<Box<dyn HostMemory>>;

    /// The hand-written kernel `name`, which stays loaded until the device closes.
    fn load(&self, name: &str, code: Code<'_>) -> Result<Arc<dyn Function>>;
}

/// Where a kernel's PTX is.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "cuda"), expect(dead_code, reason = "only a GPU runs PTX"))]
pub(crate) enum Code<'a> {
    Embedded(&'static Ptx),
    Text(&'a str),
}

/// A hand-written kernel.
pub(crate) trait Function: Send + Sync {
    /// `queue` must be of its device, and the kernel sound to run with the value at `params`.
    unsafe fn launch(&self, queue: &dyn Queue, grid: Grid, params: *const ()) -> Result<()>;
}

/// Host memory that is freed when this drops.
pub(crate) trait HostMemory: Send + Sync {
    fn start(&self) -> NonNull<u8>;
}

/// A kernel with all that it needs to run.
pub(crate) struct Launch<'a> {
    pub(crate) entry: &'static Entry,
    pub(crate) job: &'a Job,
    pub(crate) params: *const (),
    #[cfg_attr(not(feature = "cuda"), expect(dead_code, reason = "only a GPU has grids"))]
    pub(crate) shape: Shape,
}

/// The kind of grid that a kernel expects.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "cuda"), allow(dead_code, reason = "only a GPU has grids"))]
pub(crate) enum Shape {
    /// Rows of at most `slots`.
    Transform {
        slots: usize,
        traffic: Traffic,
        policy: Policy,
    },
    Reduce {
        layers: usize,
    },
}

pub(crate) type Callback = Box<dyn FnOnce(Result<()>) + Send>;

/// Work that runs in order.
///
/// The unsafe methods share one contract: the memory that they name must stay valid, and free of
/// conflicting access, until the queue has passed them.
pub(crate) trait Queue: Any + Send + Sync {
    /// Memory that is usable from this point on, aligned to 256 bytes. `bytes` is not zero.
    fn allocate(&self, bytes: usize) -> Result<*mut u8>;

    /// `start` and `bytes` must be those of an allocation from any queue of this device.
    unsafe fn free(&self, start: *mut u8, bytes: usize) -> Result<()>;

    unsafe fn zero(&self, start: *mut u8, bytes: usize) -> Result<()>;

    /// Copies rows between the host and the device.
    unsafe fn copy(&self, to: Plane, from: Plane, row_bytes: usize, rows: usize) -> Result<()>;

    /// The job must be valid for the entry, and the parameters of its type.
    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()>;

    fn call_back(&self, callback: Callback) -> Result<()>;

    /// The cheapest marker that this queue can record.
    fn plain_marker(&self) -> Result<Arc<dyn Marker>>;

    /// `marker` must be of this device.
    fn record(&self, marker: &dyn Marker) -> Result<()>;

    /// `marker` may be of any device.
    fn wait_for(&self, marker: &dyn Marker) -> Result<()>;

    fn is_idle(&self) -> Result<bool>;

    fn synchronize(&self) -> Result<()>;
}

/// A point in a queue.
pub(crate) trait Marker: Any + Send + Sync {
    fn is_reached(&self) -> Result<bool>;

    fn synchronize(&self) -> Result<()>;

    /// Both must be of one device, have timing and have been reached.
    fn since(&self, start: &dyn Marker) -> Result<Duration>;
}

impl dyn Marker {
    /// The marker as a back end's own type.
    fn downcast<T: Marker>(&self) -> Result<&T> {
        (self as &dyn Any)
            .downcast_ref()
            .ok_or_else(|| Error::invalid("the event is of another device"))
    }
}
