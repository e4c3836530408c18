//! The CUDA back end.

mod error;
mod kernels;
mod queue;
mod target;

use std::ptr::NonNull;
use std::sync::Arc;

use gpu_sys::{Attribute, Context, EventFlags, HostFlags, MemoryPool};

use self::kernels::Kernels;
use self::queue::CudaQueue;
use super::{Backend, Code, Function, HostMemory, Marker, Queue};
use crate::{DeviceId, Error, EventOptions, Result};

/// The number of GPUs, or why the driver shows none.
fn count() -> Result<Result<usize, &'static str>> {
    match gpu_sys::Device::count() {
        Ok(count) => Ok(Ok(count)),
        Err(error) if error.code == gpu_sys::Error::NO_DEVICE => {
            Ok(Err("the driver shows no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES"))
        }
        Err(error) if error.code == gpu_sys::Error::STUB_LIBRARY => {
            Ok(Err("the libcuda that was loaded is the toolkit's stub, not a driver"))
        }
        Err(error) => Err(error.into()),
    }
}

fn capability(device: gpu_sys::Device) -> Result<(u32, u32)> {
    Ok((
        device.attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
        device.attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
    ))
}

pub(crate) fn first_usable() -> Result<Option<usize>> {
    for index in 0..count()?.unwrap_or(0) {
        if target::is_supported(capability(gpu_sys::Device::get(index)?)?) {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

pub(super) fn open(index: usize) -> Result<Box<dyn Backend>> {
    let unavailable = |reason: String| Error::DeviceUnavailable { index, reason };
    let count = count()?.map_err(|reason| unavailable(reason.into()))?;
    if index >= count {
        return Err(unavailable(format!("GPUs are numbered from 0, and there are {count}")));
    }
    let device = gpu_sys::Device::get(index)?;
    let capability = capability(device)?;
    let forced = std::env::var("GPUMAT_PTX").ok();
    let target = target::choose(capability, gpu_sys::driver_version()?, forced.as_deref())
        .map_err(unavailable)?;

    let context = Context::primary(device)?;
    let has_pools = device.attribute(Attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? != 0;
    Ok(Box::new(Arc::new(Gpu {
        index,
        name: device.name()?,
        capability,
        pool: has_pools.then(|| MemoryPool::new(&context)).transpose()?,
        kernels: Kernels::new(&context, target)?,
        context,
    })))
}

struct Gpu {
    index: usize,
    name: String,
    capability: (u32, u32),
    pool: Option<MemoryPool>,
    kernels: Kernels,
    context: Context,
}

impl Gpu {
    /// Memory that is usable from this point of `stream` on.
    fn allocate(&self, bytes: usize, stream: &gpu_sys::Stream) -> Result<*mut u8> {
        let outcome = match &self.pool {
            Some(pool) => pool.allocate(bytes, stream),
            None => self.context.allocate(bytes),
        };
        outcome.map_err(|error| match error.code {
            gpu_sys::Error::OUT_OF_MEMORY => Error::OutOfMemory {
                device: DeviceId::Cuda(self.index),
                requested: bytes,
                free: self.context.free_memory().ok(),
            },
            _ => error.into(),
        })
    }
}

impl Backend for Arc<Gpu> {
    fn name(&self) -> &str {
        &self.name
    }

    fn capability(&self) -> Option<(u32, u32)> {
        Some(self.capability)
    }

    fn ptx_target(&self) -> Option<u32> {
        Some(self.kernels.target())
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(CudaQueue { stream: gpu_sys::Stream::new(&self.context)?, gpu: self.clone() }))
    }

    fn marker(&self, options: EventOptions) -> Result<Box<dyn Marker>> {
        let EventOptions { timing, blocking, interprocess } = options;
        Ok(Box::new(gpu_sys::Event::new(
            &self.context,
            EventFlags { timing, blocking, interprocess },
        )?))
    }

    fn mapped_memory(&self, bytes: usize) -> Result<Box<dyn HostMemory>> {
        let flags = HostFlags { mapped: true, ..HostFlags::default() };
        let memory = gpu_sys::HostMemory::new(&self.context, bytes, flags)?;
        // SAFETY: the allocation has that many bytes.
        unsafe { memory.start().write_bytes(0, bytes) };
        Ok(Box::new(memory))
    }

    fn load(&self, name: &str, code: Code<'_>) -> Result<Arc<dyn Function>> {
        Ok(self.kernels.get(name, code)?)
    }
}

impl HostMemory for gpu_sys::HostMemory {
    fn start(&self) -> NonNull<u8> {
        NonNull::new(self.start()).unwrap_or(NonNull::dangling())
    }
}
