//! What a device must provide. Everything above this module is the same for the GPU and the CPU.

pub(crate) mod archs;
mod cpu;
#[cfg_attr(feature = "driver", path = "cuda/mod.rs")]
#[cfg_attr(not(feature = "driver"), path = "no_cuda.rs")]
pub(crate) mod cuda;
pub(crate) mod info;
pub(crate) mod options;
pub(crate) mod wait;
mod workers;

use std::any::Any;
use std::ffi::c_void;
use std::ops::RangeInclusive;
use std::ptr::NonNull;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use gpu_kernels::engine::access::form::Form;
use gpu_kernels::engine::access::plane::Plane;
use gpu_kernels::engine::run::gather::{GatherEntry, GatherJob};
use gpu_kernels::engine::run::job::Job;
use gpu_kernels::engine::run::kernel::{Entry, Needs, Ptx};
use gpu_kernels::engine::run::reduce::Reducing;
use gpu_kernels::engine::run::tuning::{Traffic, Tuning};

use self::info::DeviceInfo;
use self::options::{EventOptions, HostMemKind, StreamOptions};
use crate::plan::grid::Grid;
use crate::plan::policy::Policy;
use crate::types::device_id::DeviceId;
use crate::types::error::{Error, Result};

pub(crate) fn open(id: DeviceId) -> Result<Box<dyn Backend>> {
    match id {
        DeviceId::Cpu => Ok(Box::new(cpu::Cpu)),
        DeviceId::Cuda(index) => cuda::open(index),
    }
}

/// Refuses a call from a host callback. The CPU could serve it, but then a program that passed
/// its tests there would fail on a GPU.
pub(crate) fn outside_callback() -> Result<()> {
    if gpu_sys::callback::is_running() { Err(Error::InCallback) } else { Ok(()) }
}

/// Whether freed memory is kept for reuse. With `GPUMAT_POOLS=off`, each matrix is an allocation of
/// its own and of its exact size, whose bounds a memory checker can see.
pub(crate) fn has_pools() -> bool {
    static ON: LazyLock<bool> =
        LazyLock::new(|| std::env::var_os("GPUMAT_POOLS").is_none_or(|value| value != "off"));
    *ON
}

/// Describes a device without opening it.
pub(crate) fn describe(id: DeviceId) -> Result<DeviceInfo> {
    match id {
        DeviceId::Cpu => Ok(cpu::info()),
        DeviceId::Cuda(index) => cuda::info(index),
    }
}

#[cfg_attr(not(feature = "driver"), expect(dead_code, reason = "only a GPU has real streams"))]
pub(crate) enum QueueSource {
    New(StreamOptions),
    Null,
    /// A `CUstream`, which stays valid until its owner drops.
    Foreign(*mut c_void, Box<dyn Any + Send + Sync>),
}

/// An open device.
pub(crate) trait Backend: Send + Sync {
    fn ptx_target(&self) -> Option<u32>;

    fn queue(&self, source: QueueSource) -> Result<Box<dyn Queue>>;

    fn priorities(&self) -> Result<RangeInclusive<i32>>;

    fn marker(&self, options: EventOptions) -> Result<Box<dyn Marker>>;

    /// The free and total bytes, if they can be known.
    fn memory(&self) -> Result<Option<(usize, usize)>>;

    /// Device memory that is usable at once, aligned to 256 bytes. `bytes` is not zero.
    fn allocate(&self, bytes: usize) -> Result<NonNull<u8>>;

    /// `start` and `bytes` must be those of an allocation, on which all work has finished.
    unsafe fn free(&self, start: NonNull<u8>, bytes: usize) -> Result<()>;

    /// Fails in a forked child that cannot use this device, nor touch its page-locked memory.
    fn require_unforked(&self) -> Result<()> {
        Ok(())
    }

    /// Waits for all work on its own queues, and gives freed memory back to the system.
    fn trim(&self) -> Result<()>;

    /// Uninitialised host memory, aligned to a cache line. `bytes` is not zero. Kernels can access
    /// the shared kind at the same address.
    fn host_memory(&self, bytes: usize, kind: HostMemKind) -> Result<Box<dyn HostMemory>>;

    /// Page-locks `bytes`, which must outlive the result.
    unsafe fn register(&self, bytes: &mut [u8]) -> Result<Box<dyn HostMemory>>;

    /// Runs `work` with the device's context current, if it has one.
    fn while_current(&self, work: &mut dyn FnMut()) -> Result<()>;

    #[cfg(feature = "cuda")]
    fn context(&self) -> Option<&gpu_sys::Context> {
        None
    }

    /// The names of the kernels that it has had to load.
    fn loaded_kernels(&self) -> Vec<String> {
        Vec::new()
    }

    /// The hand-written kernel `name`, which stays loaded until the device closes.
    fn load(&self, name: &str, code: Code<'_>) -> Result<Arc<dyn Function>>;
}

/// Where a kernel's PTX is.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "driver"), expect(dead_code, reason = "only a GPU runs PTX"))]
pub(crate) enum Code<'a> {
    Embedded(&'static Ptx, Variant),
    Text(&'a str),
}

/// How much of an embedded kernel a launch needs.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "driver"), expect(dead_code, reason = "only a GPU runs PTX"))]
pub(crate) struct Variant {
    /// A bit for each of its marked cases.
    pub(crate) cases: u32,
    pub(crate) form: Form,
}

impl Variant {
    /// It serves any launch.
    pub(crate) const WHOLE: Self = Self { cases: u32::MAX, form: Form::OPEN };
}

/// A hand-written kernel.
pub(crate) trait Function: Send + Sync {
    /// `queue` must be of its device, and the kernel sound to run with `params`.
    unsafe fn launch(
        self: Arc<Self>,
        queue: &dyn Queue,
        grid: Grid,
        params: Parameter,
    ) -> Result<()>;
}

/// Where the value of a kernel's parameter is.
#[derive(Clone, Copy)]
pub(crate) struct Parameter {
    start: *const (),
    #[cfg_attr(
        not(feature = "driver"),
        expect(dead_code, reason = "only a GPU's batches copy it")
    )]
    bytes: usize,
}

impl Parameter {
    pub(crate) fn of<T>(value: &T) -> Self {
        Self { start: std::ptr::from_ref(value).cast(), bytes: size_of::<T>() }
    }
}

/// Host memory that is freed when this drops.
pub(crate) trait HostMemory: Send + Sync {
    fn start(&self) -> NonNull<u8>;
}

/// Host memory that needs no releasing.
struct Unlocked(usize);

impl Unlocked {
    fn boxed(bytes: &mut [u8]) -> Box<dyn HostMemory> {
        Box::new(Self(bytes.as_mut_ptr().expose_provenance()))
    }
}

impl HostMemory for Unlocked {
    fn start(&self) -> NonNull<u8> {
        NonNull::new(std::ptr::with_exposed_provenance_mut(self.0)).unwrap_or(NonNull::dangling())
    }
}

/// A kernel with all that it needs to run.
pub(crate) struct Launch<'a> {
    pub(crate) entry: &'static Entry,
    pub(crate) job: &'a Job,
    pub(crate) params: Parameter,
    #[cfg_attr(not(feature = "driver"), expect(dead_code, reason = "only a GPU has blocks"))]
    pub(crate) needs: Needs,
    #[cfg_attr(not(feature = "driver"), expect(dead_code, reason = "only a GPU has grids"))]
    pub(crate) shape: Shape,
}

/// The kind of grid that a kernel expects.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "driver"), allow(dead_code, reason = "only a GPU has grids"))]
pub(crate) enum Shape {
    /// A grid over the job's rows, the longest of which has `slots` packets and edge items.
    Transform {
        slots: usize,
        traffic: Traffic,
        tuning: Tuning,
        policy: Policy,
    },
    Reduce {
        layers: usize,
        reducing: Reducing,
    },
}

pub(crate) type Callback = Box<dyn FnOnce(Result<()>) + Send>;

/// A stretch of calls, in which a queue treats launches in a certain way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Span {
    /// It may hold them back, until anything else is asked of it.
    Batch,
    /// Other code is adding work, so it holds nothing back.
    ForeignWork,
}

/// Work that runs in order.
///
/// The unsafe methods share one contract: the memory that they name must stay valid, and free of
/// conflicting access, until the queue has passed them.
pub(crate) trait Queue: Any + Send + Sync {
    /// The device's stream-ordered memory as seen from this queue, if it has any.
    fn ordered_memory(&self) -> Option<&dyn OrderedMemory> {
        None
    }

    /// Its `CUstream`, if it is one.
    fn raw(&self) -> Option<*mut c_void> {
        None
    }

    fn priority(&self) -> Result<i32> {
        Ok(0)
    }

    /// Spans may nest, and overlap on several threads.
    fn open(&self, _span: Span) -> Result<()> {
        Ok(())
    }

    /// Ends a span that was opened.
    fn close(&self, _span: Span) -> Result<()> {
        Ok(())
    }

    /// Sends the launches that it has held back.
    fn flush(&self) -> Result<()> {
        Ok(())
    }

    fn graph_count(&self) -> usize {
        0
    }

    /// Whether another library is capturing it into a graph. It then takes only launches.
    fn is_captured(&self) -> Result<bool> {
        Ok(false)
    }

    unsafe fn zero(&self, start: *mut u8, bytes: usize) -> Result<()>;

    /// Copies rows between the host and the device.
    unsafe fn copy(&self, to: Plane, from: Plane, row_bytes: usize, rows: usize) -> Result<()>;

    /// As [`copy`](Self::copy), where the host's side is ordinary memory. It may wait.
    unsafe fn copy_borrowed(
        &self,
        to: Plane,
        from: Plane,
        row_bytes: usize,
        rows: usize,
        _is_download: bool,
    ) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.copy(to, from, row_bytes, rows) }
    }

    /// The job must be valid for the entry, and the parameters of its type.
    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()>;

    /// The same for a gather, whose `form` must be that of this launch.
    unsafe fn gather(
        &self,
        entry: &'static GatherEntry,
        job: &GatherJob,
        params: Parameter,
        form: Form,
    ) -> Result<()>;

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

/// Memory that is allocated and freed at the current point of a queue.
pub(crate) trait OrderedMemory {
    /// Aligned to 256 bytes. `bytes` is not zero.
    fn allocate(&self, bytes: usize) -> Result<NonNull<u8>>;

    /// It must be an allocation from any queue of this device, with all its uses before here.
    unsafe fn free(&self, start: NonNull<u8>, bytes: usize) -> Result<()>;
}

/// A point in a queue.
pub(crate) trait Marker: Any + Send + Sync {
    /// Its `CUevent`, if it is one.
    fn raw(&self) -> Option<*mut c_void> {
        None
    }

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

/// Appends `item`. Whenever the list is about to grow, it first loses what `is_needed` rejects, so
/// that each push pays for only a few of those tests.
pub(crate) fn push_and_prune<T>(list: &mut Vec<T>, item: T, is_needed: impl FnMut(&T) -> bool) {
    if list.len() == list.capacity() {
        list.retain(is_needed);
        list.reserve(list.len());
    }
    list.push(item);
}
