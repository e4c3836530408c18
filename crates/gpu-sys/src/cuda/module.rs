//! Loading and launching kernels.

use std::ffi::{CStr, c_void};
use std::ptr;

use super::context::Handle;
use super::types::{
    CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
    CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
    CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, CUfunc_st, CUlaunchAttribute,
    CUlaunchConfig, CUmod_st,
};
use super::{Context, Error, Result, Stream, raw};

/// A kernel, with the module that holds it.
#[derive(Debug)]
pub struct Function {
    pub(super) handle: Handle<CUfunc_st>,
    module: Handle<CUmod_st>,
    context: Context,
}

impl Function {
    /// Compiles `ptx` and finds the entry `name`. A refusal carries the compiler's log.
    pub fn load(context: &Context, ptx: &CStr, name: &CStr) -> Result<Self> {
        let _current = context.enter()?;
        let mut log = [0u8; 8192];
        let mut options = [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len() - 1)];
        let mut module = ptr::null_mut();
        // SAFETY: the text ends in NUL, and each option has the value that the driver documents.
        let loaded = unsafe {
            raw::cuModuleLoadDataEx(
                &raw mut module,
                ptx.as_ptr().cast(),
                2,
                options.as_mut_ptr(),
                values.as_mut_ptr(),
            )
        };
        loaded.map_err(|error| {
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            Error { log: log.trim().to_owned(), ..error }
        })?;
        let mut function = Self {
            handle: Handle(ptr::null_mut()),
            module: Handle(module),
            context: context.clone(),
        };
        // SAFETY: the module is loaded, the name ends in NUL, and the driver writes one handle.
        unsafe { raw::cuModuleGetFunction(&raw mut function.handle.0, module, name.as_ptr()) }?;
        Ok(function)
    }

    /// How many blocks of `threads` threads a multiprocessor can hold at once, if each is
    /// launched with `shared_bytes`.
    pub fn resident_blocks(&self, threads: u32, shared_bytes: u32) -> Result<u32> {
        let _current = self.context.enter()?;
        let mut blocks = 0;
        // SAFETY: the function is loaded, and the driver writes one integer.
        unsafe {
            raw::cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &raw mut blocks,
                self.handle.0,
                threads.cast_signed(),
                shared_bytes as usize,
            )
        }?;
        Ok(blocks.cast_unsigned())
    }

    /// The most threads that a block can have, given the registers that the kernel uses.
    pub fn max_threads(&self) -> Result<u32> {
        self.attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
    }

    /// The local memory of each thread, which holds what its registers cannot.
    pub fn local_bytes(&self) -> Result<u32> {
        self.attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)
    }

    fn attribute(&self, attribute: u32) -> Result<u32> {
        let _current = self.context.enter()?;
        let mut value = 0;
        // SAFETY: the function is loaded, and the driver writes one integer.
        unsafe { raw::cuFuncGetAttribute(&raw mut value, attribute, self.handle.0) }?;
        Ok(value.cast_unsigned())
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and each launch vouched that it would be over by now.
        self.context.release(&self.module, |module| unsafe { raw::cuModuleUnload(module) });
    }
}

/// The shape of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    /// Blocks in the grid.
    pub blocks: [u32; 3],
    /// Threads in a block.
    pub threads: [u32; 3],
    /// Shared memory for each block, beyond what the kernel declares.
    pub shared_bytes: u32,
    /// Lets the kernel start before the previous one has ended. This needs CUDA 11.8.
    pub overlap: bool,
}

impl Launch {
    /// Whether every GPU takes a grid and a block with these sides.
    pub fn is_within_limits(&self) -> bool {
        const MOST_ACROSS: u32 = i32::MAX as u32;
        matches!(
            (self.blocks, self.threads),
            ([1..=MOST_ACROSS, 1..=65_535, 1..=65_535], [1..=1024, 1..=1024, 1..=64])
        )
    }
}

impl Stream {
    /// Enqueues a kernel.
    ///
    /// # Safety
    /// `parameters` must point to values of its parameters' types, and it must be sound to run
    /// with them in this shape. `function` must outlive the run. With `overlap`, the kernel must
    /// execute `griddepcontrol.wait` before any access to global memory.
    pub unsafe fn launch(
        &self,
        function: &Function,
        launch: Launch,
        parameters: &[*const c_void],
    ) -> Result<()> {
        let _current = self.context.enter_to_enqueue()?;
        let Launch { blocks, threads, shared_bytes, overlap } = launch;
        let (function, stream) = (function.handle.0, self.handle.0);
        let parameters = parameters.as_ptr().cast_mut().cast::<*mut c_void>();
        if overlap {
            let id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
            let turned_on = CUlaunchAttribute { id, value: [1, 0, 0, 0, 0, 0, 0, 0] };
            let config = CUlaunchConfig {
                gridDim: blocks,
                blockDim: threads,
                sharedMemBytes: shared_bytes,
                hStream: stream,
                attrs: &raw const turned_on,
                numAttrs: 1,
            };
            // SAFETY: the caller vouches for the launch, and the driver only reads the parameters.
            return unsafe {
                raw::cuLaunchKernelEx(&config, function, parameters, ptr::null_mut())
            };
        }
        let ([bx, by, bz], [tx, ty, tz]) = (blocks, threads);
        // SAFETY: as above.
        unsafe {
            raw::cuLaunchKernel(
                function,
                bx,
                by,
                bz,
                tx,
                ty,
                tz,
                shared_bytes,
                stream,
                parameters,
                ptr::null_mut(),
            )
        }
    }
}
