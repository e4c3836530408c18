//! Launches that are one call of the driver, with nothing of the library around them.

use std::ptr;

use anyhow::{Context, Result, ensure};
use gpu_core::Stream;
use gpu_sys::raw;
use gpu_sys::types::{CU_STREAM_CAPTURE_MODE_GLOBAL, CUDA_KERNEL_NODE_PARAMS, CUstream};

/// The kernel, grid and parameters that the library gave the driver for one call.
pub(crate) struct Captured {
    stream: CUstream,
    /// Points into a graph, which is never destroyed.
    launch: CUDA_KERNEL_NODE_PARAMS,
}

impl Captured {
    /// Records the one kernel that `enqueue` gives `stream`, in place of running it.
    pub(crate) fn of(stream: &Stream, enqueue: impl FnOnce() -> Result<()>) -> Result<Self> {
        let stream = stream.as_raw().context("the stream is not a GPU's")?.cast();
        let (mut graph, mut node, mut nodes) = (ptr::null_mut(), ptr::null_mut(), 1);
        let mut launch = CUDA_KERNEL_NODE_PARAMS::default();
        // SAFETY: the stream is alive, and each call writes one value of its argument's type.
        unsafe {
            raw::cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL)?;
            let queued = enqueue();
            raw::cuStreamEndCapture(stream, &raw mut graph)?;
            queued?;
            raw::cuGraphGetNodes(graph, &raw mut node, &raw mut nodes)?;
            ensure!(nodes == 1, "the call launched nothing");
            raw::cuGraphKernelNodeGetParams(node, &raw mut launch)?;
        }
        Ok(Self { stream, launch })
    }

    /// Launches it again.
    ///
    /// # Safety
    /// The stream and the matrices of the call must be alive, and in use on no other stream.
    pub(crate) unsafe fn launch(&self) -> Result<()> {
        let it = &self.launch;
        // SAFETY: this is a launch that the library made, and the caller vouches for its memory.
        unsafe {
            raw::cuLaunchKernel(
                it.func,
                it.gridDimX,
                it.gridDimY,
                it.gridDimZ,
                it.blockDimX,
                it.blockDimY,
                it.blockDimZ,
                it.sharedMemBytes,
                self.stream,
                it.kernelParams,
                ptr::null_mut(),
            )?;
        }
        Ok(())
    }
}
