//! From matrices to a queued kernel: the path that every operation shares.

use std::ptr;

use gpu_kernels::Depth;
use gpu_kernels::engine::access::mask::RunMask;
use gpu_kernels::engine::run::job::{Job, MAX_OPERANDS, MoreJobs};
use gpu_kernels::engine::run::kernel::{Entry, Kernel};
use gpu_kernels::engine::run::reduce::{self, RawResult};
use smallvec::SmallVec;

use crate::backend::{Launch, Shape};
use crate::mat::MatView;
use crate::mat::arguments::AnyDestination;
use crate::plan::grid::Traffic;
use crate::plan::walk::{OperandRows, Role, steady_walk, walk};
use crate::runtime::buffer::Buffer;
use crate::runtime::record::{Access, Record};
use crate::runtime::results::QueuedResults;
use crate::runtime::stream::Stream;
use crate::types::error::Result;
use crate::types::geometry::Size;
use crate::types::pixel::PixelType;

/// The buffers that a launch can use without allocating: inputs, outputs, a mask and a few tables.
const MAX_MATRICES: usize = 16;

type Uses<'a> = SmallVec<[(&'a Record, Access); MAX_MATRICES]>;

/// What a kernel takes one step of a row to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Items {
    /// One byte. All matrices have the same pixel size.
    Bytes,
    /// One channel of a pixel. All matrices have the same channel count.
    Elements,
    /// A whole pixel.
    Pixels,
}

impl Items {
    fn bytes(self, pixel: PixelType) -> usize {
        match self {
            Self::Bytes => 1,
            Self::Elements => pixel.depth().bytes(),
            Self::Pixels => pixel.bytes(),
        }
    }
}

/// How rows are cut into packets.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cut {
    /// Where the operands are aligned.
    Aligned,
    /// At the same items wherever the operands lie, so that sums round the same way.
    Steady,
    /// To suit the one input, and any that are multiples of these steps further on.
    Repeated([usize; 2]),
}

/// The matrices of a launch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operands<'a> {
    pub(crate) items: Items,
    pub(crate) inputs: &'a [MatView<'a>],
    /// Each of these is a reborrow of an exclusive view.
    pub(crate) outputs: &'a [MatView<'a>],
    pub(crate) mask: Option<MatView<'a>>,
    /// Memory of any size that the kernel reads through its parameters.
    pub(crate) tables: &'a [&'a Buffer],
    /// The size of the grid if the kernel sees positions in it, so that rows must stay rows.
    pub(crate) grid: Option<Size>,
    pub(crate) cut: Cut,
    /// Whether the interpreter stores them.
    pub(crate) is_program: bool,
}

impl<'a> Operands<'a> {
    pub(crate) fn new(
        items: Items,
        inputs: &'a [MatView<'a>],
        outputs: &'a [MatView<'a>],
        mask: Option<MatView<'a>>,
    ) -> Self {
        Self {
            items,
            inputs,
            outputs,
            mask,
            tables: &[],
            grid: None,
            cut: Cut::Aligned,
            is_program: false,
        }
    }

    pub(crate) fn size(&self) -> Size {
        let first = self.inputs.iter().chain(self.outputs).next();
        self.grid.or(first.map(MatView::size)).unwrap_or_default()
    }

    /// Checks what every kernel needs, and says whether there is any work.
    fn check(&self, stream: &Stream) -> Result<bool> {
        let size = self.size();
        for (matrices, name) in
            [(self.inputs, "input"), (self.outputs, "destination"), (self.mask.as_slice(), "mask")]
        {
            for matrix in matrices {
                matrix.layout().require_size(size, name)?;
                stream.require_device(matrix.device(), name)?;
            }
        }
        for table in self.tables {
            stream.require_device(table.device(), "table")?;
        }
        if let Some(mask) = self.mask {
            self.check_mask(mask.pixel_type())?;
        }
        Ok(!size.is_empty())
    }

    /// A mask has one channel or, where channels are flattened, one for each of the image's.
    fn check_mask(&self, found: PixelType) -> Result<()> {
        let image = self.outputs.first().filter(|_| self.items != Items::Pixels);
        match image.map(MatView::channels) {
            Some(channels @ 2..) if found.depth() == Depth::U8 && found.channels() > 1 => {
                found.require(PixelType::new(Depth::U8, channels)?, "mask")
            }
            _ => found.require(Depth::U8.into(), "mask"),
        }
    }

    /// Whether the rows of all operands join up into one.
    fn is_flat(&self) -> bool {
        self.grid.is_none()
            && self.inputs.iter().chain(self.outputs).chain(&self.mask).all(MatView::is_continuous)
    }

    /// The job for a kernel of `lanes`. A reduction of pixels reads its mask as a matrix. A program
    /// has its own list of inputs, so the job need not hold them all.
    fn job(&self, lanes: usize, is_flat: bool) -> Job {
        let size = self.size();
        let image = self.outputs.first().or(self.inputs.first()).map(MatView::pixel_type);
        let items_per_pixel = image.map_or(1, |pixel| pixel.bytes() / self.items.bytes(pixel));
        let (width, height) = (size.width * items_per_pixel, size.height);

        let mut job = Job::default();
        let mut rows = SmallVec::<[_; MAX_MATRICES]>::new();
        for (planes, matrices, role) in [
            (&mut job.outputs, self.outputs, Role::Output),
            (&mut job.inputs, self.inputs, Role::Input),
        ] {
            for (plane, matrix) in planes.iter_mut().zip(matrices) {
                *plane = matrix.plane();
            }
            let bytes = |matrix: &MatView<'_>| self.items.bytes(matrix.pixel_type());
            rows.extend(
                matrices.iter().map(|matrix| OperandRows::new(matrix.plane(), bytes(matrix), role)),
            );
        }
        if let Some(mask) = self.mask {
            let run = items_per_pixel / mask.channels();
            job.mask = RunMask::new(mask.plane(), run);
            let is_matrix = self.outputs.is_empty() && self.items == Items::Pixels;
            let role = if is_matrix { Role::Input } else { Role::Mask { run } };
            rows.push(OperandRows::new(mask.plane(), 1, role));
        }
        let (width, height) = if is_flat { (width * height, 1) } else { (width, height) };
        job.walk = match self.cut {
            Cut::Aligned => walk(&rows, width, height, lanes),
            Cut::Steady => steady_walk(&rows, width, height, lanes),
            Cut::Repeated(steps) => {
                let [second, third] = steps.map(|step| rows[0].moved(step));
                walk(&[rows[0], second, third], width, height, lanes)
            }
        };
        job
    }

    /// Whether a kernel of `lanes` could write these outputs in packets.
    pub(crate) fn are_outputs_in_step(&self, lanes: usize) -> bool {
        self.size().is_empty() || self.job(lanes, self.is_flat()).walk.packets > 0
    }

    fn uses(&self) -> impl Iterator<Item = (&Record, Access)> {
        let reads = self.inputs.iter().chain(&self.mask).map(MatView::buffer);
        let reads = reads.chain(self.tables.iter().copied()).map(|buffer| (buffer, Access::Read));
        let writes = self.outputs.iter().map(|output| (output.buffer(), Access::Write));
        reads.chain(writes).map(|(buffer, access)| (buffer.record(), access))
    }

    /// The bytes that a packet of this kernel reads and writes.
    fn traffic(&self, &Entry { lanes, looks_ahead, .. }: &Entry) -> Traffic {
        let bytes = |matrices: &[MatView<'_>]| {
            lanes
                * matrices.iter().map(|matrix| self.items.bytes(matrix.pixel_type())).sum::<usize>()
        };
        let written = bytes(self.outputs);
        Traffic {
            read: bytes(self.inputs) + self.mask.map_or(0, |_| written),
            written,
            lanes,
            has_inputs: !self.inputs.is_empty(),
            looks_ahead,
            is_program: self.is_program,
        }
    }
}

impl Stream {
    /// Checks the operands' sizes, devices and mask, and enqueues an element-wise kernel.
    ///
    /// # Safety
    /// The operands must be those that the kernel uses, with the item types that it expects, and
    /// the outputs exclusively borrowed.
    pub(crate) unsafe fn run<P>(
        &self,
        kernel: &'static Kernel<P>,
        params: &P,
        operands: Operands<'_>,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the operands, and the kernel's type for `params`.
        unsafe { self.run_entry(kernel.entry(), ptr::from_ref(params).cast(), operands) }
    }

    /// As [`run`](Self::run), where the caller vouches for the parameters too.
    pub(crate) unsafe fn run_entry(
        &self,
        entry: &'static Entry,
        params: *const (),
        operands: Operands<'_>,
    ) -> Result<()> {
        if !operands.check(self)? {
            return Ok(());
        }
        let job = operands.job(entry.lanes, operands.is_flat());
        let shape = Shape::Transform {
            slots: job.walk.slots,
            traffic: operands.traffic(entry),
            policy: self.policy(),
        };
        // SAFETY: the caller's promise is the same.
        unsafe {
            self.enqueue(&Launch { entry, job: &job, params, shape }, operands.uses().collect())
        }
    }

    /// As [`run`](Self::run), for one to four sets of operands of one size in one launch.
    pub(crate) unsafe fn run_each(
        &self,
        kernel: &'static Kernel<MoreJobs>,
        sets: &[Operands<'_>],
    ) -> Result<()> {
        for operands in sets {
            operands
                .inputs
                .iter()
                .try_for_each(|input| input.layout().require_size(sets[0].size(), "input"))?;
            operands.check(self)?;
        }
        if sets[0].size().is_empty() {
            return Ok(());
        }
        let (entry, is_flat) = (kernel.entry(), sets.iter().all(Operands::is_flat));
        let jobs: [Job; MAX_OPERANDS] = std::array::from_fn(|index| {
            sets.get(index).map(|set| set.job(entry.lanes, is_flat)).unwrap_or_default()
        });
        let [job, more @ ..] = &jobs;
        let shape = Shape::Transform {
            slots: jobs.iter().fold(0, |most, job| most.max(job.walk.slots)),
            traffic: sets[0].traffic(entry),
            policy: self.policy(),
        };
        let launch = Launch { entry, job, params: ptr::from_ref::<MoreJobs>(more).cast(), shape };
        // SAFETY: the caller vouches for each set, and the grid covers the largest.
        unsafe { self.enqueue(&launch, sets.iter().flat_map(Operands::uses).collect()) }
    }

    /// Checks the operands as [`run`](Self::run) does, and enqueues `layers` reductions with
    /// `results` among them. There is no queued if the operands are empty.
    ///
    /// # Safety
    /// As for [`run`](Self::run). `extra` must start with the kernel's own parameters, and the
    /// kernel must report that many results.
    pub(crate) unsafe fn reduce<Extra>(
        &self,
        entry: &'static Entry,
        extra: Extra,
        operands: Operands<'_>,
        layers: usize,
        results: usize,
    ) -> Result<Option<QueuedResults>> {
        if !operands.check(self)? {
            return Ok(None);
        }
        let (scratch, job) = (self.scratch()?, operands.job(entry.lanes, operands.is_flat()));
        let queued =
            QueuedResults::new(self, results, |results: *mut RawResult, on_device: &Buffer| {
                let copies = on_device.start().cast();
                let params =
                    reduce::Params { scratch, results, copies, layers: layers as u32, extra };
                let launch = Launch {
                    entry,
                    job: &job,
                    params: (&raw const params).cast(),
                    shape: Shape::Reduce { layers },
                };
                let uses = operands.uses().chain([(on_device.record(), Access::Write)]);
                // SAFETY: the caller vouches for the operands. The scratch memory serves only this
                // stream, and the queued keeps the results' room until they are written.
                unsafe { self.enqueue(&launch, uses.collect()) }
            })?;
        Ok(Some(queued))
    }

    /// The job and the parameters must be valid for the entry, and `uses` all that it accesses.
    unsafe fn enqueue(&self, launch: &Launch<'_>, uses: Uses<'_>) -> Result<()> {
        // SAFETY: the planner makes the job valid for matrices of the right type, and their
        // records keep conflicting work and frees away until the kernel ends.
        self.timeline().submit(&uses, |queue| unsafe { queue.launch(launch) })
    }
}

impl AnyDestination<'_> {
    pub(crate) fn operands<'a>(&'a self, items: Items, inputs: &'a [MatView<'a>]) -> Operands<'a> {
        Operands::new(items, inputs, std::slice::from_ref(&self.view), self.mask)
    }
}
