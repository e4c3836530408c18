//! Device memory and page-locked host memory.
//!
//! Addresses are unified, so a device address is a pointer here. The host must not follow it.

use std::ffi::c_void;
use std::ptr;

use super::context::Handle;
use super::types::{
    CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, CU_MEM_LOCATION_TYPE_DEVICE,
    CU_MEMHOSTALLOC_DEVICEMAP, CU_MEMHOSTALLOC_PORTABLE, CU_MEMHOSTALLOC_WRITECOMBINED,
    CU_MEMHOSTREGISTER_PORTABLE, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
    CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES, CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC,
    CUdeviceptr, CUmemLocation, CUmemPoolHandle_st, CUmemPoolProps,
};
use super::{Context, Result, Stream, driver_version, raw};

pub(super) fn to_device(pointer: *const u8) -> CUdeviceptr {
    pointer.expose_provenance() as _
}

fn from_device(address: CUdeviceptr) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address as usize)
}

impl Context {
    /// Allocates device memory outside any pool, usable at once on every stream.
    pub fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        let _current = self.enter()?;
        let mut address = 0;
        // SAFETY: the driver writes one address.
        unsafe { raw::cuMemAlloc_v2(&raw mut address, bytes) }?;
        Ok(from_device(address))
    }

    /// Frees what [`allocate`](Self::allocate) gave. This may wait for the whole device.
    ///
    /// # Safety
    /// All work that uses the memory must have finished.
    pub unsafe fn free(&self, memory: *mut u8) -> Result<()> {
        let _current = self.enter()?;
        // SAFETY: the caller vouches for the memory.
        unsafe { raw::cuMemFree_v2(to_device(memory)) }
    }
}

/// A pool of device memory that allocates and frees in stream order.
///
/// It is separate from the device's default pool, whose settings belong to the application.
#[derive(Debug)]
pub struct MemoryPool {
    handle: Handle<CUmemPoolHandle_st>,
    context: Context,
}

impl MemoryPool {
    /// A pool that keeps freed memory until it is trimmed, and never makes one stream wait for
    /// another in order to reuse it.
    pub fn new(context: &Context) -> Result<Self> {
        let _current = context.enter()?;
        let properties = CUmemPoolProps {
            allocType: CU_MEM_ALLOCATION_TYPE_PINNED,
            handleTypes: CU_MEM_HANDLE_TYPE_NONE,
            location: CUmemLocation { type_: CU_MEM_LOCATION_TYPE_DEVICE, id: context.device().0 },
            ..Default::default()
        };
        let (mut handle, mut keep_all, mut never) = (ptr::null_mut(), u64::MAX, 0i32);
        // SAFETY: every pointer is to a local of the type that the driver documents.
        unsafe {
            raw::cuMemPoolCreate(&mut handle, &properties)?;
            let pool = Self { handle: Handle(handle), context: context.clone() };
            let set = |attribute, value: *mut c_void| {
                raw::cuMemPoolSetAttribute(handle, attribute, value)
            };
            set(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, (&raw mut keep_all).cast())?;
            set(CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES, (&raw mut never).cast())?;
            // Reusing what another stream happens to have finished with is unreliable before CUDA 11.5.
            if driver_version()? < 11050 {
                set(CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC, (&raw mut never).cast())?;
            }
            Ok(pool)
        }
    }

    /// Allocates memory that is usable from this point of `stream` on.
    pub fn allocate(&self, bytes: usize, stream: &Stream) -> Result<*mut u8> {
        let _current = self.context.enter()?;
        let mut address = 0;
        // SAFETY: the pool and the stream are alive, and the driver writes one address.
        unsafe {
            raw::cuMemAllocFromPoolAsync(&mut address, bytes, self.handle.0, stream.handle.0)
        }?;
        Ok(from_device(address))
    }

    /// Frees memory for every stream to have at once. This does not wait.
    ///
    /// # Safety
    /// It must have come from this pool, and all work that uses it must have finished.
    pub unsafe fn free(&self, memory: *mut u8) -> Result<()> {
        // SAFETY: the caller vouches for the memory, and the driver frees a pool's in the same way.
        unsafe { self.context.free(memory) }
    }

    /// Gives the memory that is not in use back to the system.
    pub fn trim(&self) -> Result<()> {
        let _current = self.context.enter()?;
        // SAFETY: the pool is alive.
        unsafe { raw::cuMemPoolTrimTo(self.handle.0, 0) }
    }
}

impl Drop for MemoryPool {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and the driver keeps the pool until its memory is freed.
        self.context.release(&self.handle, |handle| unsafe { raw::cuMemPoolDestroy(handle) });
    }
}

/// How page-locked memory is set up.
#[derive(Clone, Copy, Debug, Default)]
pub struct HostFlags {
    /// Kernels can access it, at the same address.
    pub mapped: bool,
    /// It bypasses the host's caches, so that the host reads it slowly.
    pub write_combined: bool,
}

/// Page-locked host memory. Dropping it may wait for the whole device.
#[derive(Debug)]
pub struct HostMemory {
    start: Handle<c_void>,
    context: Context,
    release: fn(*mut c_void) -> Result<()>,
}

impl HostMemory {
    /// Allocates `bytes` bytes, uninitialised.
    pub fn new(context: &Context, bytes: usize, flags: HostFlags) -> Result<Self> {
        let _current = context.enter()?;
        let flags = CU_MEMHOSTALLOC_PORTABLE
            + CU_MEMHOSTALLOC_DEVICEMAP * u32::from(flags.mapped)
            + CU_MEMHOSTALLOC_WRITECOMBINED * u32::from(flags.write_combined);
        let mut start = ptr::null_mut();
        // SAFETY: the driver writes one address.
        unsafe { raw::cuMemHostAlloc(&raw mut start, bytes, flags) }?;
        // SAFETY: the memory is ours, and whoever used the pointer vouched for its lifetime.
        let release = |start| unsafe { raw::cuMemFreeHost(start) };
        Ok(Self { start: Handle(start), context: context.clone(), release })
    }

    /// Page-locks `bytes`, which are not empty, until this drops.
    ///
    /// # Safety
    /// They must stay allocated until then, and this must not drop inside a host callback.
    pub unsafe fn register(context: &Context, bytes: &mut [u8]) -> Result<Self> {
        let _current = context.enter()?;
        let (length, start) = (bytes.len(), bytes.as_mut_ptr().cast());
        // SAFETY: the caller vouches for the memory.
        unsafe { raw::cuMemHostRegister_v2(start, length, CU_MEMHOSTREGISTER_PORTABLE) }?;
        // SAFETY: this undoes that call.
        let release = |start| unsafe { raw::cuMemHostUnregister(start) };
        Ok(Self { start: Handle(start), context: context.clone(), release })
    }

    /// Its first byte.
    pub fn start(&self) -> *mut u8 {
        self.start.0.cast()
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        self.context.release(&self.start, self.release);
    }
}
