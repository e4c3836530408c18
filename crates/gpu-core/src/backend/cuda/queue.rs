//! CUDA streams and events as queues and markers.

use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use gpu_kernels::engine::Plane;
use gpu_sys::{Event, EventFlags, Rows};

use super::Gpu;
use crate::Result;
use crate::backend::{Callback, Launch, Marker, Queue, Shape};
use crate::plan::grid::{self, Grid};

pub(super) struct CudaQueue {
    pub(super) stream: gpu_sys::Stream,
    pub(super) gpu: Arc<Gpu>,
}

impl Queue for CudaQueue {
    fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        self.gpu.allocate(bytes, &self.stream)
    }

    unsafe fn free(&self, start: *mut u8, _: usize) -> Result<()> {
        // SAFETY: the memory came from `allocate`, and the caller has ordered every use before
        // this point of the stream.
        Ok(unsafe {
            match &self.gpu.pool {
                Some(pool) => pool.free(start, &self.stream),
                None => self.stream.synchronize().and_then(|()| self.gpu.context.free(start)),
            }
        }?)
    }

    unsafe fn zero(&self, start: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        Ok(unsafe { self.stream.zero(start, bytes) }?)
    }

    unsafe fn copy(&self, to: Plane, from: Plane, row_bytes: usize, rows: usize) -> Result<()> {
        let side = |Plane { start, pitch }| Rows { start, pitch };
        // SAFETY: the caller's promise is the same.
        Ok(unsafe { self.stream.copy_rows(side(to), side(from), row_bytes, rows) }?)
    }

    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        let kernel = self.gpu.kernels.get(launch.entry)?;
        let walk = &launch.job.walk;
        let Grid { blocks, threads } = match launch.shape {
            Shape::Transform => grid::transform(walk),
            Shape::Reduce { layers } => grid::reduction(walk, layers, kernel.resident_blocks),
        };
        let shape = gpu_sys::Launch { blocks, threads, overlap: self.gpu.kernels.target() >= 90 };
        let parameters = [ptr::from_ref(launch.job).cast(), launch.params.cast()];
        // SAFETY: the caller vouches for the parameters, the grid is the kind that the entry
        // expects, and in the sm_90 build every entry starts by awaiting its predecessor.
        Ok(unsafe { self.stream.launch(&kernel.function, shape, &parameters) }?)
    }

    fn call_back(&self, callback: Callback) -> Result<()> {
        Ok(self.stream.add_callback(Box::new(|status| callback(status.map_err(Into::into))))?)
    }

    fn plain_marker(&self) -> Result<Arc<dyn Marker>> {
        Ok(Arc::new(Event::new(&self.gpu.context, EventFlags::default())?))
    }

    fn record(&self, marker: &dyn Marker) -> Result<()> {
        Ok(self.stream.record(marker.downcast()?)?)
    }

    fn wait_for(&self, marker: &dyn Marker) -> Result<()> {
        match marker.downcast() {
            Ok(event) => Ok(self.stream.wait_for(event)?),
            Err(_) => marker.synchronize(),
        }
    }

    fn is_idle(&self) -> Result<bool> {
        Ok(self.stream.is_idle()?)
    }

    fn synchronize(&self) -> Result<()> {
        Ok(self.stream.synchronize()?)
    }
}

impl Marker for Event {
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
