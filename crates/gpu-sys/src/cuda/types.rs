//! The types and constants of `cuda.h` that the library uses, under the same names.
//!
//! With the feature `cuda`, tests hold each to cust's, which were generated from that header.

#![allow(
    missing_docs,
    non_camel_case_types,
    non_snake_case,
    reason = "the driver's manual has them"
)]

use std::ffi::c_void;

pub type CUdevice = i32;
pub type CUdeviceptr = u64;
pub type CUstreamCallback = unsafe extern "system" fn(CUstream, u32, *mut c_void);

macro_rules! handles {
    ($($handle:ident => $object:ident),*) => {$(
        #[derive(Debug)]
        #[repr(C)]
        pub struct $object([u8; 0]);
        pub type $handle = *mut $object;
    )*};
}

handles! {
    CUcontext => CUctx_st, CUstream => CUstream_st, CUevent => CUevent_st, CUmodule => CUmod_st,
    CUfunction => CUfunc_st, CUmemoryPool => CUmemPoolHandle_st, CUgraph => CUgraph_st,
    CUgraphNode => CUgraphNode_st, CUgraphExec => CUgraphExec_st
}

macro_rules! constants {
    ($($name:ident = $value:literal $(in $enum:ident)?;)*) => {
        $(pub const $name: u32 = $value;)*

        #[cfg(all(test, feature = "cuda"))]
        #[test]
        fn constants_are_those_of_cust() {
            $(assert_eq!($name as u64, cust::sys::$($enum::)?$name as u64, stringify!($name));)*
        }
    };
}

constants! {
    CU_EVENT_BLOCKING_SYNC = 1 in CUevent_flags;
    CU_EVENT_DISABLE_TIMING = 2 in CUevent_flags;
    CU_EVENT_INTERPROCESS = 4 in CUevent_flags;
    CU_STREAM_NON_BLOCKING = 1 in CUstream_flags;
    CU_STREAM_CAPTURE_MODE_GLOBAL = 0 in CUstreamCaptureMode;
    CU_STREAM_CAPTURE_MODE_RELAXED = 2 in CUstreamCaptureMode;
    CU_STREAM_CAPTURE_STATUS_NONE = 0 in CUstreamCaptureStatus;
    CU_MEMHOSTALLOC_PORTABLE = 1;
    CU_MEMHOSTALLOC_DEVICEMAP = 2;
    CU_MEMHOSTALLOC_WRITECOMBINED = 4;
    CU_MEMHOSTREGISTER_PORTABLE = 1;
    CU_MEMORYTYPE_UNIFIED = 4 in CUmemorytype;
    CU_MEM_ALLOCATION_TYPE_PINNED = 1 in CUmemAllocationType;
    CU_MEM_HANDLE_TYPE_NONE = 0 in CUmemAllocationHandleType;
    CU_MEM_LOCATION_TYPE_DEVICE = 1 in CUmemLocationType;
    CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC = 2 in CUmemPool_attribute;
    CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES = 3 in CUmemPool_attribute;
    CU_MEMPOOL_ATTR_RELEASE_THRESHOLD = 4 in CUmemPool_attribute;
    CU_POINTER_ATTRIBUTE_CONTEXT = 1 in CUpointer_attribute;
    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9 in CUpointer_attribute;
    CU_JIT_ERROR_LOG_BUFFER = 5 in CUjit_option;
    CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6 in CUjit_option;
    CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0 in CUfunction_attribute;
    CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3 in CUfunction_attribute;
}

macro_rules! structs {
    ($(struct $name:ident { $($field:ident: $type:ty),* })*) => {
        $(
            #[derive(Clone, Copy, Debug, Default)]
            #[repr(C)]
            pub struct $name {
                $(pub $field: $type),*
            }
        )*

        #[cfg(all(test, feature = "cuda"))]
        #[test]
        fn structs_are_laid_out_as_those_of_cust() {
            use std::alloc::Layout;
            use std::mem::offset_of;
            $(
                assert_eq!(Layout::new::<$name>(), Layout::new::<cust::sys::$name>());
                $(assert_eq!(offset_of!($name, $field), offset_of!(cust::sys::$name, $field));)*
            )*
        }
    };
}

structs! {
    struct CUDA_MEMCPY2D {
        srcXInBytes: usize, srcY: usize, srcMemoryType: u32, srcHost: *const c_void,
        srcDevice: CUdeviceptr, srcArray: *mut c_void, srcPitch: usize,
        dstXInBytes: usize, dstY: usize, dstMemoryType: u32, dstHost: *mut c_void,
        dstDevice: CUdeviceptr, dstArray: *mut c_void, dstPitch: usize,
        WidthInBytes: usize, Height: usize
    }
    struct CUmemLocation { type_: u32, id: i32 }
    struct CUmemPoolProps {
        allocType: u32, handleTypes: u32, location: CUmemLocation,
        win32SecurityAttributes: *mut c_void, reserved: [u64; 8]
    }
    struct CUDA_KERNEL_NODE_PARAMS {
        func: CUfunction, gridDimX: u32, gridDimY: u32, gridDimZ: u32,
        blockDimX: u32, blockDimY: u32, blockDimZ: u32, sharedMemBytes: u32,
        kernelParams: *mut *mut c_void, extra: *mut *mut c_void
    }
}

// cust's bindings date from CUDA 11.4, and lack the rest.

pub const CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION: u32 = 6;
pub const CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC: u8 = 1;
pub const CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC: u8 = 1;

#[derive(Debug, Default)]
#[repr(C)]
pub struct CUgraphEdgeData {
    pub from_port: u8,
    pub to_port: u8,
    pub type_: u8,
    pub reserved: [u8; 5],
}

#[derive(Debug)]
#[repr(C)]
pub struct CUlaunchConfig {
    pub gridDim: [u32; 3],
    pub blockDim: [u32; 3],
    pub sharedMemBytes: u32,
    pub hStream: CUstream,
    pub attrs: *const CUlaunchAttribute,
    pub numAttrs: u32,
}

#[derive(Debug)]
#[repr(C)]
pub struct CUlaunchAttribute {
    pub id: u32,
    pub value: [u64; 8],
}
