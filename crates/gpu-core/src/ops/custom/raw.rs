//! Loading and launching hand-written kernels.

use std::fmt;
use std::marker::PhantomData;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use gpu_kernels::{PtrStep, PtrStepSz, RawKernel};
use smallvec::SmallVec;

use crate::backend;
use crate::backend::{Code, Function, Parameter, Span, Variant};
use crate::mat::Mat;
use crate::mat::nd::MatND;
use crate::mat::storage::{Storage, StorageMut};
use crate::plan::grid::Grid;
use crate::runtime::batch::OpenSpan;
use crate::runtime::buffer::Buffer;
use crate::runtime::device::Device;
use crate::runtime::record::{Access, Record};
use crate::runtime::stream::Stream;
use crate::types::error::Result;
use crate::types::pixel::Pixel;

/// A hand-written kernel that a GPU has loaded, and that takes a `Params`.
pub struct LoadedKernel<Params> {
    function: Arc<dyn Function>,
    device: Device,
    signature: PhantomData<fn(Params)>,
}

impl<Params> fmt::Debug for LoadedKernel<Params> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "LoadedKernel(on {})", self.device.id())
    }
}

/// A matrix that work outside the library's sight will read or write.
#[derive(Debug)]
pub struct Use<'a> {
    buffer: &'a Buffer,
    access: Access,
}

impl<'a> Use<'a> {
    /// The work reads `matrix`.
    pub fn read<S: Storage, P>(matrix: &'a Mat<S, P>) -> Self {
        Self { buffer: matrix.buffer(), access: Access::Read }
    }

    /// The work writes `matrix`, and may read it.
    pub fn write<S: StorageMut, P>(matrix: &'a mut Mat<S, P>) -> Self {
        Self { buffer: matrix.buffer(), access: Access::Write }
    }

    /// As [`read`](Self::read), in N dimensions.
    pub fn read_nd<S: Storage, P>(matrix: &'a MatND<S, P>) -> Self {
        Self { buffer: matrix.buffer(), access: Access::Read }
    }

    /// As [`write`](Self::write), in N dimensions.
    pub fn write_nd<S: StorageMut, P>(matrix: &'a mut MatND<S, P>) -> Self {
        Self { buffer: matrix.buffer(), access: Access::Write }
    }
}

/// # Pitched pointers
///
/// Following one is `unsafe`, and is ordered only inside [`Stream::launch`] and
/// [`Stream::with_uses`].
impl<S: Storage, P: Pixel> Mat<S, P> {
    /// Where the rows are.
    #[doc(alias = "PtrStep")]
    pub fn ptr_step(&self) -> PtrStep<P> {
        PtrStep { data: self.plane().start.cast(), step: self.pitch() }
    }

    /// Where the rows are, and the size.
    #[doc(alias = "PtrStepSz", alias = "DevMem2D")]
    pub fn ptr_step_sz(&self) -> PtrStepSz<P> {
        PtrStepSz { ptr: self.ptr_step(), cols: self.cols(), rows: self.rows() }
    }
}

/// # Hand-written kernels
///
/// These need a GPU. A kernel stays loaded as long as its device.
impl Device {
    /// Loads a kernel that `gpu_kernels::raw_kernel!` declared.
    pub fn load<Params>(&self, kernel: &'static RawKernel<Params>) -> Result<LoadedKernel<Params>> {
        let (name, ptx) = kernel.entry();
        self.load_code(name, Code::Embedded(ptx, Variant::WHOLE))
    }

    /// Compiles any PTX, and loads its entry `name`. A refusal carries the driver's log.
    ///
    /// # Safety
    /// The entry must take exactly one parameter, with the layout of `Params`.
    pub unsafe fn load_ptx<Params>(&self, ptx: &str, name: &str) -> Result<LoadedKernel<Params>> {
        self.load_code(name, Code::Text(ptx))
    }

    fn load_code<Params>(&self, name: &str, code: Code<'_>) -> Result<LoadedKernel<Params>> {
        backend::outside_callback()?;
        Ok(LoadedKernel {
            function: self.backend().load(name, code)?,
            device: self.clone(),
            signature: PhantomData,
        })
    }
}

/// # Hand-written kernels
impl Stream {
    /// Enqueues a hand-written kernel, ordered against all other work on the matrices in `uses`.
    ///
    /// # Safety
    /// The kernel must be sound to run with `params` in this grid. It may access no matrix but
    /// those in `uses`, and those only in the way stated there.
    pub unsafe fn launch<Params>(
        &self,
        kernel: &LoadedKernel<Params>,
        grid: Grid,
        params: &Params,
        uses: &[Use<'_>],
    ) -> Result<()> {
        self.require_device(&kernel.device, "kernel")?;
        if grid.blocks.contains(&0) {
            return Ok(());
        }
        // SAFETY: the caller vouches for the kernel, and `uses` orders its memory.
        self.timeline().submit(&self.records_of(uses)?, |queue| unsafe {
            kernel.function.clone().launch(queue, grid, Parameter::of(params))
        })
    }

    /// Runs `enqueue`, which gives this stream work of another library's through
    /// [`as_raw`](Self::as_raw). That work is ordered against all other work on the matrices in
    /// `uses`. The device's context is current meanwhile.
    ///
    /// ```
    /// # use gpu_core::{Device, Use};
    /// # fn enqueue_inference(_: *const u8, _: *mut u8, _: Option<*mut std::ffi::c_void>) {}
    /// # let stream = Device::best()?.stream()?;
    /// let input = stream.zeros_nd::<f32>(&[1, 3, 224, 224])?;
    /// let mut scores = stream.zeros_nd::<f32>(&[1, 1000])?;
    /// let (from, to) = (input.as_ptr(), scores.as_ptr().cast_mut());
    /// stream.with_uses(&[Use::read_nd(&input), Use::write_nd(&mut scores)], || {
    ///     enqueue_inference(from, to, stream.as_raw())
    /// })?;
    /// let best = stream.min_max_loc_planes(&scores)?.wait()?;
    /// # Ok::<(), gpu_core::Error>(())
    /// ```
    pub fn with_uses<T>(&self, uses: &[Use<'_>], enqueue: impl FnOnce() -> T) -> Result<T> {
        let (records, _span) = (self.records_of(uses)?, OpenSpan::new(self, Span::ForeignWork)?);
        let (mut enqueue, mut outcome) = (Some(enqueue), None);
        // Work that was queued before a panic must be recorded too.
        let mut run = || {
            outcome = enqueue.take().map(|enqueue| panic::catch_unwind(AssertUnwindSafe(enqueue)))
        };
        self.timeline().submit(&records, |_| self.device().backend().while_current(&mut run))?;
        Ok(outcome
            .expect("the back end runs the work or fails")
            .unwrap_or_else(|panic| panic::resume_unwind(panic)))
    }

    fn records_of<'a>(&self, uses: &[Use<'a>]) -> Result<SmallVec<[(&'a Record, Access); 8]>> {
        uses.iter().try_for_each(|used| self.require_device(used.buffer.device(), "matrix"))?;
        Ok(uses.iter().map(|used| (used.buffer.record(), used.access)).collect())
    }
}
