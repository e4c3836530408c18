//! The driver's functions, by their exact versioned names. Each has the driver's own contract, and
//! checks its status. One that the driver is too old to have fails with `CUDA_ERROR_NOT_FOUND`.

#![expect(non_snake_case, clippy::too_many_arguments, reason = "the functions are the driver's")]

use std::ffi::{c_char, c_void};

use libloading::Library;

use super::library::{require_unforked, table};
use super::types::*;
use super::{Error, Result};

macro_rules! functions {
    ($(fn $name:ident($($argument:ident: $type:ty),*);)*) => {
        /// The functions that the driver has.
        pub(super) struct Table {
            $($name: Option<unsafe extern "system" fn($($type),*) -> u32>,)*
        }

        impl Table {
            /// # Safety
            /// `library` must be the driver, and outlive the table.
            pub(super) unsafe fn of(library: &Library) -> Self {
                // SAFETY: each field has the signature of the driver's function of its name.
                unsafe { Self { $($name: library.get(stringify!($name)).ok().map(|found| *found),)* } }
            }
        }

        $(
            #[doc = concat!("Calls `", stringify!($name), "`.")]
            ///
            /// # Safety
            /// The arguments must be as the driver's manual demands.
            #[inline]
            pub unsafe fn $name($($argument: $type),*) -> Result<()> {
                require_unforked()?;
                let function = table().ok().and_then(|table| table.$name);
                // SAFETY: the caller keeps the driver's contract.
                let code = function.map_or(Error::NOT_FOUND, |found| unsafe { found($($argument),*) });
                Error::check(stringify!($name), code)
            }
        )*
    };
}

functions! {
    fn cuInit(flags: u32);
    fn cuDriverGetVersion(version: *mut i32);
    fn cuGetErrorName(code: u32, name: *mut *const c_char);
    fn cuGetErrorString(code: u32, meaning: *mut *const c_char);

    fn cuDeviceGetCount(count: *mut i32);
    fn cuDeviceGet(device: *mut CUdevice, index: i32);
    fn cuDeviceGetName(name: *mut c_char, length: i32, device: CUdevice);
    fn cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice);
    fn cuDeviceGetAttribute(value: *mut i32, attribute: u32, device: CUdevice);
    fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    fn cuDevicePrimaryCtxRelease_v2(device: CUdevice);

    fn cuCtxGetCurrent(context: *mut CUcontext);
    fn cuCtxSetCurrent(context: CUcontext);
    fn cuCtxGetStreamPriorityRange(least: *mut i32, greatest: *mut i32);

    fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    fn cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize);
    fn cuMemFree_v2(address: CUdeviceptr);
    fn cuMemHostAlloc(start: *mut *mut c_void, bytes: usize, flags: u32);
    fn cuMemFreeHost(start: *mut c_void);
    fn cuMemHostRegister_v2(start: *mut c_void, bytes: usize, flags: u32);
    fn cuMemHostUnregister(start: *mut c_void);
    fn cuPointerGetAttributes(
        count: u32, attributes: *mut u32, values: *mut *mut c_void, address: CUdeviceptr
    );
    fn cuMemcpyAsync(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream);
    fn cuMemcpy2DAsync_v2(copy: *const CUDA_MEMCPY2D, stream: CUstream);
    fn cuMemsetD8Async(start: CUdeviceptr, value: u8, bytes: usize, stream: CUstream);

    // These came with CUDA 11.2.
    fn cuMemPoolCreate(pool: *mut CUmemoryPool, properties: *const CUmemPoolProps);
    fn cuMemPoolDestroy(pool: CUmemoryPool);
    fn cuMemPoolSetAttribute(pool: CUmemoryPool, attribute: u32, value: *mut c_void);
    fn cuMemPoolTrimTo(pool: CUmemoryPool, kept_bytes: usize);
    fn cuMemAllocFromPoolAsync(
        address: *mut CUdeviceptr, bytes: usize, pool: CUmemoryPool, stream: CUstream
    );

    fn cuStreamCreateWithPriority(stream: *mut CUstream, flags: u32, priority: i32);
    fn cuStreamDestroy_v2(stream: CUstream);
    fn cuStreamGetPriority(stream: CUstream, priority: *mut i32);
    fn cuStreamGetCtx(stream: CUstream, context: *mut CUcontext);
    fn cuStreamQuery(stream: CUstream);
    fn cuStreamSynchronize(stream: CUstream);
    fn cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: u32);
    fn cuStreamAddCallback(
        stream: CUstream, callback: CUstreamCallback, data: *mut c_void, flags: u32
    );
    fn cuThreadExchangeStreamCaptureMode(mode: *mut u32);
    fn cuStreamIsCapturing(stream: CUstream, status: *mut u32);
    fn cuStreamBeginCapture_v2(stream: CUstream, mode: u32);
    fn cuStreamEndCapture(stream: CUstream, graph: *mut CUgraph);

    fn cuGraphCreate(graph: *mut CUgraph, flags: u32);
    fn cuGraphDestroy(graph: CUgraph);
    fn cuGraphAddKernelNode(
        node: *mut CUgraphNode, graph: CUgraph, awaited: *const CUgraphNode, count: usize,
        launch: *const CUDA_KERNEL_NODE_PARAMS
    );
    fn cuGraphGetNodes(graph: CUgraph, nodes: *mut CUgraphNode, count: *mut usize);
    fn cuGraphKernelNodeGetParams(node: CUgraphNode, launch: *mut CUDA_KERNEL_NODE_PARAMS);
    fn cuGraphExecKernelNodeSetParams(
        graph: CUgraphExec, node: CUgraphNode, launch: *const CUDA_KERNEL_NODE_PARAMS
    );
    fn cuGraphLaunch(graph: CUgraphExec, stream: CUstream);
    fn cuGraphExecDestroy(graph: CUgraphExec);
    // These came with CUDA 11.4 and 12.3.
    fn cuGraphInstantiateWithFlags(ready: *mut CUgraphExec, graph: CUgraph, flags: u64);
    fn cuGraphAddDependencies_v2(
        graph: CUgraph, from: *const CUgraphNode, to: *const CUgraphNode,
        edges: *const CUgraphEdgeData, count: usize
    );

    fn cuEventCreate(event: *mut CUevent, flags: u32);
    fn cuEventDestroy_v2(event: CUevent);
    fn cuEventRecord(event: CUevent, stream: CUstream);
    fn cuEventQuery(event: CUevent);
    fn cuEventSynchronize(event: CUevent);
    fn cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent);

    fn cuModuleLoadDataEx(
        module: *mut CUmodule, image: *const c_void, count: u32, options: *mut u32,
        values: *mut *mut c_void
    );
    fn cuModuleUnload(module: CUmodule);
    fn cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    fn cuFuncGetAttribute(value: *mut i32, attribute: u32, function: CUfunction);
    fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: *mut i32, function: CUfunction, threads: i32, shared_bytes: usize
    );
    fn cuLaunchKernel(
        function: CUfunction, blocks_x: u32, blocks_y: u32, blocks_z: u32, threads_x: u32,
        threads_y: u32, threads_z: u32, shared_bytes: u32, stream: CUstream,
        parameters: *mut *mut c_void, extra: *mut *mut c_void
    );
    // This came with CUDA 11.8.
    fn cuLaunchKernelEx(
        config: *const CUlaunchConfig, function: CUfunction, parameters: *mut *mut c_void,
        extra: *mut *mut c_void
    );
}
