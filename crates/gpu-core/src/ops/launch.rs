//! From checked matrices to a queued kernel: the path that every operation shares.

use std::ptr;

use gpu_kernels::engine::reduce::{self, Finding};
use gpu_kernels::engine::{Entry, Job, Kernel, MAX_OPERANDS};
use smallvec::SmallVec;

use crate::backend::{Launch, Shape};
use crate::plan::{self, Rows};
use crate::runtime::{Access, Receipt, Record};
use crate::{MatView, Result, Stream};

/// The most matrices in a launch: inputs, outputs and a mask.
const MAX_MATRICES: usize = 2 * MAX_OPERANDS + 1;

/// What a kernel takes one step of a row to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Items {
    /// One channel of a pixel. All matrices have the same channel count.
    Elements,
    /// A whole pixel.
    Pixels,
}

/// The matrices of a launch, which all have one size.
#[derive(Clone, Copy, Debug)]
pub(super) struct Operands<'a> {
    pub(super) items: Items,
    pub(super) inputs: &'a [MatView<'a>],
    /// Each of these is a reborrow of an exclusive view.
    pub(super) outputs: &'a [MatView<'a>],
    pub(super) mask: Option<MatView<'a>>,
}

impl<'a> Operands<'a> {
    /// The leading operand, whose alignment the packets follow, comes first.
    fn all(&self) -> impl Iterator<Item = (&MatView<'a>, Access)> {
        let outputs = self.outputs.iter().map(|output| (output, Access::Write));
        outputs.chain(self.inputs.iter().chain(&self.mask).map(|input| (input, Access::Read)))
    }

    fn job(&self, lanes: usize) -> Job {
        let rows: SmallVec<[_; MAX_MATRICES]> = self
            .all()
            .map(|(matrix, access)| {
                let item_bytes = match self.items {
                    Items::Elements => matrix.depth().bytes(),
                    Items::Pixels => matrix.pixel_type().bytes(),
                };
                Rows::new(matrix.plane(), matrix.layout(), item_bytes, access)
            })
            .collect();
        let mut job = Job { walk: plan::walk(&rows, lanes), ..Job::default() };
        for (planes, matrices) in [(&mut job.inputs, self.inputs), (&mut job.outputs, self.outputs)]
        {
            for (index, matrix) in matrices.iter().enumerate() {
                planes[index] = matrix.plane();
            }
        }
        job.mask = self.mask.map(|mask| mask.plane()).unwrap_or_default();
        job
    }

    fn uses(&self) -> SmallVec<[(&Record, Access); MAX_MATRICES]> {
        self.all().map(|(matrix, access)| (matrix.block().record(), access)).collect()
    }

    /// Checks what every kernel needs, and says whether there is any work.
    fn check(&self, stream: &Stream) -> Result<bool> {
        let first = self.inputs.iter().chain(self.outputs).next();
        let size = first.map(MatView::size).unwrap_or_default();
        for (matrices, name) in
            [(self.inputs, "input"), (self.outputs, "destination"), (self.mask.as_slice(), "mask")]
        {
            for matrix in matrices {
                matrix.layout().require_size(size, name)?;
                stream.require_device(matrix.device(), name)?;
            }
        }
        Ok(!size.is_empty())
    }
}

impl Stream {
    /// Checks the operands' sizes and devices, and enqueues an element-wise kernel.
    ///
    /// # Safety
    /// The operands must be those that the kernel uses, with the item types that it expects, and
    /// the outputs exclusively borrowed.
    pub(super) unsafe fn transform<P>(
        &self,
        kernel: &'static Kernel<P>,
        params: &P,
        operands: Operands<'_>,
    ) -> Result<()> {
        if operands.check(self)? {
            // SAFETY: the caller vouches for the operands, and the kernel's type for `params`.
            unsafe {
                self.enqueue(
                    kernel.entry(),
                    ptr::from_ref(params).cast(),
                    Shape::Transform,
                    operands,
                )
            }?;
        }
        Ok(())
    }

    /// Checks the operands' sizes and devices, and enqueues `layers` reductions with `findings`
    /// among them. There is no receipt if the operands are empty.
    ///
    /// # Safety
    /// As for [`transform`](Self::transform), and the kernel must report that many findings.
    pub(super) unsafe fn reduce(
        &self,
        kernel: &'static Kernel<reduce::Params>,
        operands: Operands<'_>,
        layers: usize,
        findings: usize,
    ) -> Result<Option<Receipt>> {
        if !operands.check(self)? {
            return Ok(None);
        }
        let scratch = self.scratch()?;
        let receipt = Receipt::new(self, findings, |findings: *mut Finding| {
            let params = reduce::Params { scratch, findings, layers };
            // SAFETY: the caller vouches for the operands. The scratch memory serves only this
            // stream, and the receipt keeps the findings' room until they are written.
            unsafe {
                self.enqueue(
                    kernel.entry(),
                    (&raw const params).cast(),
                    Shape::Reduce { layers },
                    operands,
                )
            }
        })?;
        Ok(Some(receipt))
    }

    unsafe fn enqueue(
        &self,
        entry: &'static Entry,
        params: *const (),
        shape: Shape,
        operands: Operands<'_>,
    ) -> Result<()> {
        let job = operands.job(entry.lanes);
        self.timeline().submit(&operands.uses(), |queue| {
            // SAFETY: the planner makes the job valid for matrices of the right type, and their
            // records keep conflicting work and frees away until the kernel ends.
            unsafe { queue.launch(&Launch { entry, job: &job, params, shape }) }
        })
    }
}
