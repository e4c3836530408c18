//! Describing checked operands to a kernel.

use gpu_kernels::engine::access::mask::RunMask;
use gpu_kernels::engine::access::plane::Batch;
use gpu_kernels::engine::run::contract::Items;
use gpu_kernels::engine::run::job::Job;
use gpu_kernels::engine::run::kernel::{Entry, Kind};
use gpu_kernels::engine::run::overlap::Overlap;
use gpu_kernels::engine::run::reduce::Reducing;
use gpu_kernels::engine::run::tuning::Traffic;
use smallvec::SmallVec;

use super::operands::{INLINE_BUFFERS, Operands, item_bytes, items_per_pixel};
use crate::mat::MatView;
use crate::plan::walk::{OperandRows, Role, steady_walk, walk};

/// That of a launch that reads `inputs`, whose head is the first one's.
pub(super) fn overlap_for(inputs: &[MatView<'_>]) -> Overlap {
    inputs.first().map_or_else(Overlap::default, |input| {
        let layout = input.layout();
        let used = layout.row_bytes() * layout.size.height;
        // SAFETY: a matrix's span is within its buffer, which a launch keeps.
        unsafe { Overlap::reading(input.plane().start, used, layout.span()) }
    })
}

impl Operands<'_> {
    /// Whether the rows of all operands join up into one.
    pub(super) fn is_flat(&self) -> bool {
        self.grid.is_none()
            && self.inputs.iter().chain(&self.mask).all(MatView::is_continuous)
            && self.outputs.iter().all(|output| output.layout().is_continuous())
    }

    /// The job for `entry`, as one long row if `is_flat`. The operands must not be empty.
    ///
    /// A program has its own list of inputs, so the job need not hold them all.
    pub(super) fn job(&self, entry: &Entry, is_flat: bool) -> Job {
        let (items, size) = (entry.contract.items, self.size());
        let per_pixel = self.leading_type().map_or(1, |pixel| items_per_pixel(items, pixel));

        let mut job = Job::default();
        // All blocks of a reduction start at once, so their own reads ask for as much as the memory can give.
        if !matches!(entry.kind, Kind::Reduce(_)) {
            job.overlap = overlap_for(self.inputs);
        }
        job.outputs.iter_mut().zip(self.outputs).for_each(|(plane, it)| *plane = it.plane());
        job.inputs.iter_mut().zip(self.inputs).for_each(|(plane, it)| *plane = it.plane());

        let mut rows = SmallVec::<[_; INLINE_BUFFERS]>::new();
        let mut add =
            |plane, pixel, role| rows.push(OperandRows::new(plane, item_bytes(items, pixel), role));
        self.outputs.iter().for_each(|it| add(it.plane(), it.pixel_type(), Role::Output));
        self.inputs.iter().for_each(|it| add(it.plane(), it.pixel_type(), Role::Input));
        if let (Batch { steps, .. }, 2..) = self.batch {
            // A cut that suits the first matrix, and one step on in each direction, suits them all.
            rows.extend(steps.map(|step| rows[0].moved(step)));
        }
        if let Some(mask) = self.mask {
            let run = per_pixel / mask.channels();
            job.mask = RunMask::new(mask.plane(), run);
            let is_matrix = matches!(entry.kind, Kind::Reduce(_)) && items == Items::Pixels;
            let role = if is_matrix { Role::Input } else { Role::Mask { run } };
            rows.push(OperandRows::new(mask.plane(), 1, role));
        }

        let (width, height) = (size.width * per_pixel, size.height);
        let (width, height) = if is_flat { (width * height, 1) } else { (width, height) };
        let cut = match entry.kind {
            Kind::Reduce(Reducing { rounds: true, .. }) => steady_walk,
            _ => walk,
        };
        job.walk = cut(&rows, width, height, entry.lanes);
        job
    }

    /// The bytes that a packet of `entry` reads and writes.
    pub(super) fn traffic(&self, entry: &Entry) -> Traffic {
        let bytes = |pixel| entry.lanes * item_bytes(entry.contract.items, pixel);
        let read: usize = self.inputs.iter().map(|input| bytes(input.pixel_type())).sum();
        let written = self.outputs.iter().map(|output| bytes(output.pixel_type())).sum();
        Traffic { read: read + self.mask.map_or(0, |_| written), written, lanes: entry.lanes }
    }
}
