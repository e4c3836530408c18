//! Launching element-wise kernels.

use gpu_kernels::engine::run::job::{Job, MAX_OPERANDS, MoreJobs};
use gpu_kernels::engine::run::kernel::{Entry, Kernel, Kind, Needs};

use super::check::check_overlaps;
use super::operands::{Operands, Uses};
use crate::backend::{Launch, Parameter, Shape};
use crate::mat::MatView;
use crate::mat::arguments::Outputs;
use crate::mat::output::AnyOutput;
use crate::runtime::stream::Stream;
use crate::types::error::{Error, Result};

impl Operands<'_> {
    /// Enqueues an element-wise kernel, unless it cannot take these operands and `params`.
    pub fn transform<P>(
        &self,
        stream: &Stream,
        kernel: &'static Kernel<P>,
        params: &P,
    ) -> Result<()> {
        self.check_with(stream, kernel, params)?;
        // SAFETY: the operands meet the contract, and the kernel has accepted its parameters.
        unsafe {
            self.transform_checked(
                stream,
                kernel.entry(),
                Parameter::of(params),
                kernel.needs(params, self.extent()),
            )
        }
    }

    /// The same for a kernel that reads `table` through its parameters.
    pub fn transform_with_table<P>(
        &self,
        stream: &Stream,
        kernel: &'static Kernel<P>,
        (params, table): (&P, MatView<'_>),
    ) -> Result<()> {
        if self.outputs.iter().any(|output| output.overlaps(table)) {
            return Err(Error::invalid("the destination overlaps the table"));
        }
        self.with_tables(&[table.buffer()]).transform(stream, kernel, params)
    }

    /// Whether `kernel` could write these outputs in packets, and not item by item.
    pub(crate) fn are_outputs_in_step<P>(&self, kernel: &Kernel<P>) -> bool {
        self.size().is_empty() || self.job(kernel.entry(), self.is_flat()).walk.packets > 0
    }

    /// # Safety
    /// The operands must have been checked for `entry`, and `params` and `needs` be sound to
    /// run it with.
    pub(super) unsafe fn transform_checked(
        &self,
        stream: &Stream,
        entry: &'static Entry,
        params: Parameter,
        needs: Needs,
    ) -> Result<()> {
        let Kind::Transform(tuning) = entry.kind else {
            return Err(self.refusal(entry.name, "kind"));
        };
        if self.size().is_empty() {
            return Ok(());
        }
        let (job, traffic) = (self.job(entry, self.is_flat()), self.traffic(entry));
        let shape =
            Shape::Transform { slots: job.walk.slots, traffic, tuning, policy: stream.policy() };
        let launch = Launch { entry, job: &job, params, needs, shape };
        let mut uses = Uses::new();
        self.list_uses(&mut uses);
        // SAFETY: the caller vouches for the operands and the parameters.
        unsafe { enqueue(stream, &launch, self.outputs, self.mask.is_some(), &uses) }
    }

    /// Enqueues one launch that runs `kernel` on each of one to four sets of operands of one size.
    pub(crate) fn transform_each(
        sets: &[Self],
        stream: &Stream,
        kernel: &'static Kernel<()>,
    ) -> Result<()> {
        let (first, entry) = (&sets[0], kernel.entry());
        let (Kind::Transforms(tuning), ..=MAX_OPERANDS) = (entry.kind, sets.len()) else {
            return Err(first.refusal(entry.name, "kind"));
        };
        for set in sets {
            set.inputs.iter().try_for_each(|it| it.layout().require_size(first.size(), "input"))?;
            set.check_with(stream, kernel, &())?;
        }
        let outputs: Outputs<'_> = sets.iter().flat_map(|set| set.outputs).copied().collect();
        check_overlaps(&[], &outputs)?;
        if sets.iter().any(|set| set.size().is_empty()) {
            return Ok(());
        }
        let is_flat = sets.iter().all(Self::is_flat);
        let jobs: [Job; MAX_OPERANDS] = std::array::from_fn(|index| {
            sets.get(index).map(|set| set.job(entry, is_flat)).unwrap_or_default()
        });
        let [job, more @ ..] = &jobs;
        let slots = jobs.iter().fold(0, |most, job| most.max(job.walk.slots));
        let shape = Shape::Transform {
            slots,
            traffic: first.traffic(entry),
            tuning,
            policy: stream.policy(),
        };
        let launch = Launch {
            entry,
            job,
            params: Parameter::of::<MoreJobs>(more),
            needs: kernel.needs(&(), first.extent()),
            shape,
        };
        let is_masked = sets.iter().any(|set| set.mask.is_some());
        let mut uses = Uses::new();
        sets.iter().for_each(|set| set.list_uses(&mut uses));
        // SAFETY: each set meets the contract, and the grid covers the largest.
        unsafe { enqueue(stream, &launch, &outputs, is_masked, &uses) }
    }
}

/// # Safety
/// `launch` must be valid, with these `outputs`, and `uses` all that it accesses.
unsafe fn enqueue(
    stream: &Stream,
    launch: &Launch<'_>,
    outputs: &[AnyOutput<'_>],
    is_masked: bool,
    uses: &Uses<'_>,
) -> Result<()> {
    // SAFETY: the contract says whether the kernel overwrites, and the records keep conflicting
    // work and frees away until it ends.
    unsafe {
        stream.write_outputs(outputs, launch.entry.contract.overwrites && !is_masked, || {
            stream.timeline().submit(uses, |queue| queue.launch(launch))
        })
    }
}
