//! CUDA streams and events as queues and markers.

use std::any::Any;
use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Duration;

use gpu_kernels::engine::access::form::Form;
use gpu_kernels::engine::access::plane::Plane;
use gpu_kernels::engine::run::gather::{GatherEntry, GatherJob};
use gpu_sys::callback::release_outside;
use gpu_sys::{Event, EventFlags, Rows};

use super::kernels::Loaded;
use super::launches::Parameters;
use super::pool::Pool;
use super::sender::Sender;
use super::{Gpu, STAGING_BYTES, streams};
use crate::backend::cpu::copy_rows;
use crate::backend::{
    Callback, Code, Function, Launch, Marker, OrderedMemory, Parameter, Queue, Shape, Span, Variant,
};
use crate::plan::grid::{self, Grid};
use crate::types::error::{Error, Result};

pub(super) struct CudaQueue {
    pub(super) sender: Arc<Sender>,
    pub(super) gpu: Arc<Gpu>,
}

impl CudaQueue {
    fn pool(&self) -> Result<&Pool> {
        self.gpu.pool.as_ref().ok_or_else(|| Error::invalid("the GPU has no memory pools"))
    }

    /// As [`gpu_sys::Stream::launch`].
    unsafe fn start(
        &self,
        kernel: Arc<Loaded>,
        Grid { blocks, threads }: Grid,
        shared_bytes: u32,
        overlap: bool,
        parameters: Parameters,
    ) -> Result<()> {
        let count = threads.into_iter().fold(1, u32::saturating_mul);
        if count > kernel.max_threads {
            return Err(Error::invalid(format!(
                "a block of {count} threads is too large: this kernel's registers allow {}",
                kernel.max_threads
            )));
        }
        // SAFETY: the caller vouches for the launch, and the device keeps the kernel loaded.
        unsafe {
            self.sender.launch(
                kernel,
                gpu_sys::Launch { blocks, threads, shared_bytes, overlap },
                parameters,
            )
        }
    }
}

impl Function for Loaded {
    unsafe fn launch(
        self: Arc<Self>,
        queue: &dyn Queue,
        grid: Grid,
        params: Parameter,
    ) -> Result<()> {
        let queue: &CudaQueue = (queue as &dyn Any)
            .downcast_ref()
            .ok_or_else(|| Error::invalid("the stream is not a GPU's"))?;
        // SAFETY: the caller's promise is the same.
        unsafe { queue.start(self, grid, 0, false, Parameters::by_hand(params)) }
    }
}

impl OrderedMemory for CudaQueue {
    fn allocate(&self, bytes: usize) -> Result<NonNull<u8>> {
        self.gpu.allocated(bytes, self.pool()?.allocate(bytes, self.sender.unflushed()?))
    }

    unsafe fn free(&self, start: NonNull<u8>, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        Ok(unsafe { self.pool()?.free(start.as_ptr(), bytes, self.sender.flushed()?) }?)
    }
}

impl Queue for CudaQueue {
    fn ordered_memory(&self) -> Option<&dyn OrderedMemory> {
        self.gpu.pool.is_some().then_some(self)
    }

    fn raw(&self) -> Option<*mut c_void> {
        Some(self.sender.expose())
    }

    fn priority(&self) -> Result<i32> {
        self.sender.priority()
    }

    fn open(&self, span: Span) -> Result<()> {
        self.sender.open(span)
    }

    fn close(&self, span: Span) -> Result<()> {
        self.sender.close(span)
    }

    fn flush(&self) -> Result<()> {
        self.sender.flush()
    }

    fn graph_count(&self) -> usize {
        self.sender.graph_count()
    }

    fn is_captured(&self) -> Result<bool> {
        self.sender.is_captured()
    }

    unsafe fn zero(&self, start: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        Ok(unsafe { self.sender.flushed()?.zero(start, bytes) }?)
    }

    unsafe fn copy(&self, to: Plane, from: Plane, row_bytes: usize, rows: usize) -> Result<()> {
        let side = |Plane { start, pitch }| Rows { start, pitch };
        // SAFETY: the caller's promise is the same.
        Ok(unsafe { self.sender.flushed()?.copy_rows(side(to), side(from), row_bytes, rows) }?)
    }

    /// The driver would keep a core busy until the stream got to such a copy.
    unsafe fn copy_borrowed(
        &self,
        to: Plane,
        from: Plane,
        row_bytes: usize,
        rows: usize,
        is_download: bool,
    ) -> Result<()> {
        /// The driver sets an upload of this size aside, and returns at once.
        const SMALL_UPLOAD: usize = 64 << 10;
        let is_staged = is_download && row_bytes * rows <= STAGING_BYTES;
        // SAFETY: the caller vouches for its two sides. The staging memory has room for the rows,
        // and stays locked until the copy into it has ended.
        unsafe {
            if is_staged && let Some(staging) = self.gpu.staging.try_lock() {
                let staged = Plane { start: staging.start(), pitch: row_bytes };
                self.copy(staged, from, row_bytes, rows).and(self.synchronize())?;
                copy_rows(to, staged, row_bytes, rows);
                return Ok(());
            }
            if is_download || row_bytes * rows > SMALL_UPLOAD {
                self.synchronize()?;
            }
            self.copy(to, from, row_bytes, rows)
        }
    }

    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        let Launch { entry, job, params, needs, shape } = *launch;
        let shared_bytes = needs.shared_bytes as u32;
        let variant = Variant { cases: needs.cases, form: needs.form };
        let kernel = self.gpu.kernel(entry.name, Code::Embedded(entry.ptx, variant))?;
        let mut job = *job;
        let grid = match shape {
            Shape::Transform { slots, traffic, tuning, policy } => {
                let walk = [job.walk.rows, slots];
                let grid = grid::transform(walk, traffic, (tuning, needs.share), policy);
                job.overlap.first_releasing = grid.first_releasing();
                grid
            }
            Shape::Reduce { layers, reducing } => {
                let resident = self.gpu.kernels.resident_blocks(&kernel, needs)?;
                grid::reduction(&job.walk, layers, resident, reducing)
            }
        };
        let layers = if let Shape::Reduce { layers, .. } = shape { layers } else { 1 };
        let parameters = Parameters::of_job(&job, params, layers);
        // SAFETY: the caller vouches for the parameters, the grid is the kind that the entry
        // expects, and in the sm_90 build every entry starts by awaiting its predecessor.
        unsafe {
            self.start(kernel, grid, shared_bytes, self.gpu.kernels.target() >= 90, parameters)
        }
    }

    unsafe fn gather(
        &self,
        entry: &'static GatherEntry,
        job: &GatherJob,
        params: Parameter,
        form: Form,
    ) -> Result<()> {
        let variant = Variant { form, ..Variant::WHOLE };
        let kernel = self.gpu.kernel(entry.name, Code::Embedded(entry.ptx, variant))?;
        let (room, overlaps) = (job.cover.room_bytes, self.gpu.kernels.target() >= 90);
        grid::gather(&job.cover, entry.threads).try_for_each(|(first, grid)| {
            let mut job = GatherJob { first, ..*job };
            job.overlap.first_releasing = grid.first_releasing();
            let parameters = Parameters::of_gather(&job, params);
            // SAFETY: as for any other launch.
            unsafe { self.start(kernel.clone(), grid, room, overlaps, parameters) }
        })
    }

    fn call_back(&self, callback: Callback) -> Result<()> {
        Ok(self
            .sender
            .flushed()?
            .add_callback(Box::new(|status| callback(status.map_err(Into::into))))?)
    }

    fn plain_marker(&self) -> Result<Arc<dyn Marker>> {
        Ok(Arc::new(Event::new(&self.gpu.context, EventFlags::default())?))
    }

    fn record(&self, marker: &dyn Marker) -> Result<()> {
        self.sender.flushed()?.record(marker.downcast()?)?;
        // Another thread may have begun a capture just before, and the event then stands for nothing.
        self.sender.unflushed().map(drop)
    }

    fn wait_for(&self, marker: &dyn Marker) -> Result<()> {
        match marker.downcast() {
            Ok(event) => Ok(self.sender.flushed()?.wait_for(event)?),
            Err(_) => marker.synchronize(),
        }
    }

    fn is_idle(&self) -> Result<bool> {
        Ok(self.sender.flushed()?.is_idle()?)
    }

    fn synchronize(&self) -> Result<()> {
        streams::synchronize(&self.gpu.context, self.sender.flushed()?)
    }
}

impl Drop for CudaQueue {
    fn drop(&mut self) {
        let (gpu, sender) = (self.gpu.clone(), self.sender.clone());
        release_outside(move || drop(gpu.streams.retire(&gpu.context, &sender)));
    }
}

impl Marker for Event {
    fn raw(&self) -> Option<*mut c_void> {
        Some(self.raw())
    }

    fn is_reached(&self) -> Result<bool> {
        Ok(self.is_reached()?)
    }

    fn synchronize(&self) -> Result<()> {
        Ok(self.synchronize()?)
    }

    fn since(&self, start: &dyn Marker) -> Result<Duration> {
        let milliseconds = self.milliseconds_since(start.downcast()?)?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }
}
