//! The CUDA back end.

mod error;
mod graphs;
mod kernels;
mod launches;
mod narrow;
mod pool;
mod queue;
mod sender;
mod streams;
mod target;
mod unpack;

use std::ops::RangeInclusive;
use std::ptr::NonNull;
use std::sync::Arc;

use gpu_sys::{Context, EventFlags, HostFlags};
use parking_lot::Mutex;

use self::kernels::{Kernels, Loaded};
use self::pool::Pool;
use self::queue::CudaQueue;
use self::sender::Sender;
use self::streams::Streams;
use super::info::{DeviceInfo, GpuInfo};
use super::options::{EventOptions, HostMemKind};
use super::{Backend, Code, Function, HostMemory, Marker, Queue, QueueSource, Unlocked};
use crate::types::device_id::DeviceId;
use crate::types::error::{Error, Result};

/// The number of GPUs, or why there are none. A driver that is there and fails is an error.
fn visible() -> Result<Result<usize, String>> {
    match gpu_sys::load_driver() {
        Err(why) if why.is_broken => {
            return Err(Error::DeviceUnavailable { index: 0, reason: why.to_string() });
        }
        Err(why) => return Ok(Err(why.to_string())),
        Ok(()) => {}
    }
    match gpu_sys::Device::count() {
        Ok(count) => Ok(Ok(count)),
        Err(error) if error.code == gpu_sys::Error::NO_DEVICE => {
            Ok(Err("the driver shows no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES".into()))
        }
        Err(error) if error.code == gpu_sys::Error::STUB_LIBRARY => {
            Ok(Err("the libcuda that was loaded is the toolkit's stub, not a driver".into()))
        }
        Err(error) => Err(error.into()),
    }
}

pub(crate) fn count() -> Result<usize> {
    Ok(visible()?.unwrap_or(0))
}

/// The GPU whose memory `address` is, if any.
pub(crate) fn holder_of(address: usize) -> Result<Option<usize>> {
    find(0)?;
    Ok(gpu_sys::Device::index_of_holder(address)?)
}

fn find(index: usize) -> Result<gpu_sys::Device> {
    let reason = match visible()? {
        Ok(count) if index < count => return Ok(gpu_sys::Device::get(index)?),
        Ok(count) => format!("GPUs are numbered from 0, and there are {count}"),
        Err(reason) => reason,
    };
    Err(Error::DeviceUnavailable { index, reason })
}

fn describe(device: gpu_sys::Device) -> Result<GpuInfo> {
    GpuInfo::query(gpu_sys::driver_version()?, |number| match device.attribute(number) {
        // The property is newer than the driver, or has been retired.
        Err(error) if error.code == gpu_sys::Error::INVALID_VALUE => Ok(0),
        value => Ok(value?),
    })
}

pub(super) fn info(index: usize) -> Result<DeviceInfo> {
    let device = find(index)?;
    let (name, total_memory) = (device.name()?, Some(device.total_memory()?));
    Ok(DeviceInfo { id: DeviceId::Cuda(index), name, total_memory, gpu: Some(describe(device)?) })
}

pub(super) fn open(index: usize) -> Result<Box<dyn Backend>> {
    let device = find(index)?;
    let (info, forced) = (describe(device)?, std::env::var("GPUMAT_PTX").ok());
    let target = target::choose(
        (info.major_version, info.minor_version),
        info.driver_version,
        forced.as_deref(),
    )
    .map_err(|reason| Error::DeviceUnavailable { index, reason })?;
    let context = Context::primary(device)?;
    Ok(Box::new(Arc::new(Gpu {
        index,
        // A driver can report pools and still refuse to make one, as on Jetson.
        pool: (info.memory_pools && super::has_pools()).then(|| Pool::new(&context).ok()).flatten(),
        staging: Mutex::new(gpu_sys::HostMemory::new(
            &context,
            STAGING_BYTES,
            HostFlags::default(),
        )?),
        streams: Streams::default(),
        kernels: Kernels::new(&context, target, info.multiprocessor_count),
        context,
    })))
}

/// A larger download takes so long that it can be queued after the wait for it.
const STAGING_BYTES: usize = 512 << 10;

struct Gpu {
    index: usize,
    pool: Option<Pool>,
    /// Page-locked memory that small downloads go through.
    staging: Mutex<gpu_sys::HostMemory>,
    streams: Streams,
    kernels: Kernels,
    context: Context,
}

impl Gpu {
    /// Loading a kernel takes memory from outside the pool, which may hold all that is free.
    fn kernel(&self, name: &str, code: Code<'_>) -> Result<Arc<Loaded>> {
        match self.kernels.get(name, code) {
            Err(Error::Driver { code: gpu_sys::Error::OUT_OF_MEMORY, .. }) => {
                self.release_unused().and_then(|()| self.kernels.get(name, code))
            }
            loaded => loaded,
        }
    }

    fn release_unused(&self) -> Result<()> {
        self.streams.trim(&self.context)?;
        Ok(self.pool.iter().try_for_each(Pool::trim)?)
    }

    /// The outcome of asking the driver for `bytes` of device memory.
    fn allocated(&self, bytes: usize, outcome: gpu_sys::Result<*mut u8>) -> Result<NonNull<u8>> {
        match outcome.map(NonNull::new) {
            Ok(Some(start)) => Ok(start),
            Err(error) if error.code != gpu_sys::Error::OUT_OF_MEMORY => Err(error.into()),
            _ => Err(Error::OutOfMemory {
                device: DeviceId::Cuda(self.index),
                requested: bytes,
                free: self.context.memory().ok().map(|(free, _)| free),
            }),
        }
    }
}

impl Backend for Arc<Gpu> {
    fn ptx_target(&self) -> Option<u32> {
        Some(self.kernels.target())
    }

    fn queue(&self, source: QueueSource) -> Result<Box<dyn Queue>> {
        let is_exposed = !matches!(source, QueueSource::New(_));
        let stream = match source {
            QueueSource::New(options) => {
                gpu_sys::Stream::new(&self.context, options.joins_null_stream, options.priority)?
            }
            QueueSource::Null => gpu_sys::Stream::null(&self.context),
            // SAFETY: whoever made the source vouched for the stream.
            QueueSource::Foreign(raw, owner) => unsafe {
                gpu_sys::Stream::foreign(&self.context, raw, owner)
            },
        };
        let sender = Arc::new(Sender::new(stream, is_exposed));
        self.streams.add(&sender);
        Ok(Box::new(CudaQueue { sender, gpu: self.clone() }))
    }

    fn priorities(&self) -> Result<RangeInclusive<i32>> {
        Ok(self.context.stream_priorities()?)
    }

    fn marker(&self, options: EventOptions) -> Result<Box<dyn Marker>> {
        let EventOptions { timing, blocking, interprocess } = options;
        Ok(Box::new(gpu_sys::Event::new(
            &self.context,
            EventFlags { timing, blocking, interprocess },
        )?))
    }

    fn memory(&self) -> Result<Option<(usize, usize)>> {
        Ok(Some(self.context.memory()?))
    }

    fn allocate(&self, bytes: usize) -> Result<NonNull<u8>> {
        self.allocated(bytes, self.context.allocate(bytes))
    }

    unsafe fn free(&self, start: NonNull<u8>, _: usize) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        Ok(unsafe { self.context.free(start.as_ptr()) }?)
    }

    fn require_unforked(&self) -> Result<()> {
        Ok(gpu_sys::require_unforked()?)
    }

    fn trim(&self) -> Result<()> {
        self.release_unused()
    }

    fn host_memory(&self, bytes: usize, kind: HostMemKind) -> Result<Box<dyn HostMemory>> {
        let flags = HostFlags {
            mapped: kind == HostMemKind::Shared,
            write_combined: kind == HostMemKind::WriteCombined,
        };
        match gpu_sys::HostMemory::new(&self.context, bytes, flags) {
            Err(error) if error.code == gpu_sys::Error::OUT_OF_MEMORY => {
                Err(Error::out_of_memory(DeviceId::Cpu, bytes))
            }
            memory => Ok(Box::new(memory?)),
        }
    }

    unsafe fn register(&self, bytes: &mut [u8]) -> Result<Box<dyn HostMemory>> {
        if bytes.is_empty() {
            return Ok(Unlocked::boxed(bytes));
        }
        // SAFETY: the caller vouches for the bytes, and host memory is released outside callbacks.
        Ok(Box::new(unsafe { gpu_sys::HostMemory::register(&self.context, bytes) }?))
    }

    fn while_current(&self, work: &mut dyn FnMut()) -> Result<()> {
        Ok(self.context.while_current(work)?)
    }

    #[cfg(feature = "cuda")]
    fn context(&self) -> Option<&Context> {
        Some(&self.context)
    }

    fn loaded_kernels(&self) -> Vec<String> {
        self.kernels.names()
    }

    fn load(&self, name: &str, code: Code<'_>) -> Result<Arc<dyn Function>> {
        Ok(self.kernel(name, code)?)
    }
}

impl HostMemory for gpu_sys::HostMemory {
    fn start(&self) -> NonNull<u8> {
        NonNull::new(self.start()).unwrap_or(NonNull::dangling())
    }
}
