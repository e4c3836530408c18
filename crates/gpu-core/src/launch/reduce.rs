//! Launching reductions. Empty operands launch nothing, and so have no queued results.

use gpu_kernels::engine::access::plane::Batch;
use gpu_kernels::engine::run::kernel::{Entry, Kernel, Kind, Needs};
use gpu_kernels::engine::run::reduce::{Params, RawResult};

use super::operands::{Operands, Uses};
use crate::backend::{Launch, Parameter, Shape};
use crate::mat::MatView;
use crate::mat::nd::MatViewND;
use crate::runtime::buffer::Buffer;
use crate::runtime::record::Access;
use crate::runtime::results::QueuedResults;
use crate::runtime::stream::Stream;
use crate::types::error::{Error, Result};

/// The most layers of a launch. Their results take 512 MiB of page-locked memory.
const MAX_LAYERS: usize = 1 << 24;

impl Operands<'_> {
    /// Enqueues a reduction, unless it cannot take these operands and `params`.
    pub(crate) fn reduce<P>(
        &self,
        stream: &Stream,
        kernel: &'static Kernel<P>,
        params: P,
    ) -> Result<Option<QueuedResults>> {
        self.check_with(stream, kernel, &params)?;
        let needs = kernel.needs(&params, self.extent());
        // SAFETY: the operands meet the contract, and the kernel has accepted its parameters.
        unsafe { self.reduce_checked(stream, kernel.entry(), params, needs) }
    }

    /// Enqueues a reduction of each plane of `matrix`, with the parameters that `params` makes of
    /// where those lie. The outer result is `None` if they are spaced too unevenly for one launch.
    pub(crate) fn reduce_planes<P>(
        matrix: &MatViewND<'_>,
        stream: &Stream,
        kernel: &'static Kernel<P>,
        params: impl FnOnce(Batch) -> P,
    ) -> Option<Result<Option<QueuedResults>>> {
        let (planes, pixel) = (matrix.plane_count(), matrix.pixel_type());
        if planes * pixel.channels() > MAX_LAYERS {
            return Some(Err(Error::invalid(format!(
                "{planes} planes of {pixel} are too many: one call searches {MAX_LAYERS} channels"
            ))));
        }
        if matrix.is_empty() {
            return Some(Ok(None));
        }
        let (first, batch) = matrix.as_batch()?;
        let inputs = [first];
        let operands = Operands { batch: (batch, planes), ..Operands::new(&inputs, &[], None) };
        Some(operands.reduce(stream, kernel, params(batch)))
    }

    /// # Safety
    /// The operands must have been checked for `entry`, and `extra` start with parameters that are
    /// sound to run it with, given `needs`.
    pub(super) unsafe fn reduce_checked<Extra>(
        &self,
        stream: &Stream,
        entry: &'static Entry,
        extra: Extra,
        needs: Needs,
    ) -> Result<Option<QueuedResults>> {
        let Kind::Reduce(reducing) = entry.kind else {
            return Err(self.refusal(entry.name, "kind"));
        };
        debug_assert!(
            !reducing.rounds || needs.resident.is_some() || needs == Needs::USUAL,
            "the bits of `{}` would depend on which variant of it runs",
            entry.name
        );
        if self.size().is_empty() {
            return Ok(None);
        }
        let layered = self.inputs.first().filter(|_| reducing.has_layer_per_channel);
        let layers = self.batch.1 * layered.map_or(1, MatView::channels);
        let (scratch, job) = (stream.scratch()?, self.job(entry, self.is_flat()));
        let shape = Shape::Reduce { layers, reducing };
        let enqueue = |results: *mut RawResult, on_device: &Buffer| {
            let copies = on_device.start().cast();
            let params = Params { scratch, results, copies, layers: layers as u32, extra };
            let launch = Launch { entry, job: &job, params: Parameter::of(&params), needs, shape };
            let mut uses = Uses::new();
            self.list_uses(&mut uses);
            uses.push((on_device.record(), Access::Write));
            // SAFETY: the caller vouches for the operands. The scratch memory serves only this
            // stream, and both places have room for the results and stay until those are written.
            stream.timeline().submit(&uses, |queue| unsafe { queue.launch(&launch) })
        };
        QueuedResults::new(stream, layers * reducing.results, enqueue).map(Some)
    }
}
