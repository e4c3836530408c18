//! Choosing the kernel for a reduction of a matrix or an expression, and launching it.

mod batch;
pub(crate) mod extrema;
pub(crate) mod statistics;

use gpu_kernels::Depth;
use gpu_kernels::engine::access::plane::Batch;
use gpu_kernels::engine::run::reduce::RawResult;
use gpu_kernels::families::builtin::{
    EXTREMA, FUSED_EXTREMA, FUSED_SPREADS, FUSED_SUMS, LAYERED_EXTREMA, LAYERED_SPREADS,
    LAYERED_SUMS, LayeredReductions, MatrixReduction, MatrixReductions, ProgramReductions, SPREADS,
    SUMS,
};
use gpu_kernels::families::fused::kernels::Fused;
use gpu_kernels::families::statistics::samples::{Goal, MatrixParams, Measure};

use crate::expr::check::Summary;
use crate::expr::node::Node;
use crate::expr::traits::Values;
use crate::launch::operands::Operands;
use crate::launch::pending::{Pending, RawPending, ResultShape};
use crate::mat::MatView;
use crate::runtime::results::QueuedResults;
use crate::runtime::stream::Stream;
use crate::types::error::{Error, Result};

/// The most channels that a kernel reduces side by side. More are reduced as layers.
const INTERLEAVED: usize = 4;

/// A family of reduction kernels. A program links only the families that it names.
#[derive(Clone, Copy)]
pub(super) struct StatisticEntries {
    of_matrices: &'static MatrixReductions,
    /// For matrices of more than [`INTERLEAVED`] channels.
    layered: &'static LayeredReductions,
    of_programs: &'static ProgramReductions,
}

impl StatisticEntries {
    pub(super) const EXTREMA: Self =
        Self { of_matrices: &EXTREMA, layered: &LAYERED_EXTREMA, of_programs: &FUSED_EXTREMA };
    pub(super) const SUM: Self =
        Self { of_matrices: &SUMS, layered: &LAYERED_SUMS, of_programs: &FUSED_SUMS };
    pub(super) const SPREAD: Self =
        Self { of_matrices: &SPREADS, layered: &LAYERED_SPREADS, of_programs: &FUSED_SPREADS };

    /// The kernel for such a matrix.
    pub(super) fn for_matrix(
        self,
        depth: Depth,
        channels: usize,
        masked: bool,
    ) -> &'static MatrixReduction {
        &self.of_matrices.get(masked).get(channels - 1).unwrap_or(self.layered.get(masked))[depth]
    }
}

/// Each channel on its own.
pub(super) const EACH_CHANNEL: Goal = Goal { measure: Measure::Value, joins_channels: false };

/// `measure` of all channels together.
pub(super) fn overall(measure: Measure) -> Goal {
    Goal { measure, joins_channels: true }
}

impl Stream {
    /// Queues `statistic` of `values`, whose raw results `decode` will turn into the result.
    pub(super) fn reduce_values<T>(
        &self,
        values: Values<'_>,
        statistic: StatisticEntries,
        goal: Goal,
        decode: fn(&[RawResult], ResultShape) -> T,
    ) -> Result<Pending<T>> {
        Ok(Pending::new(self.report(values, statistic, goal)?, decode))
    }

    fn report(
        &self,
        values: Values<'_>,
        statistic: StatisticEntries,
        goal: Goal,
    ) -> Result<RawPending> {
        let nodes = values.nodes();
        let summary = Summary::of(self, &nodes, None)?;
        if !goal.joins_channels
            && values.stated.is_some_and(|pixel| pixel.channels() != summary.channels())
        {
            return Err(Error::invalid(format!(
                "the expression has {} channels, but its type has the one of its first matrix; start it with \
                 a matrix that has them all",
                summary.channels()
            )));
        }
        let queued = match self.reduce_matrix(values, statistic, goal) {
            Some(launched) => launched,
            None => self.reduce_expression(&nodes, values.mask, summary, statistic, goal),
        }?;
        let channels = if goal.joins_channels { 1 } else { summary.channels() };
        Ok(RawPending {
            queued,
            shape: ResultShape { width: summary.size.width, channels, planes: 1 },
        })
    }

    /// Reduces a plain matrix, if it has a kernel of its own.
    fn reduce_matrix(
        &self,
        values: Values<'_>,
        statistic: StatisticEntries,
        goal: Goal,
    ) -> Option<Result<Option<QueuedResults>>> {
        let (matrix, mask) = (values.matrix()?, values.mask);
        // Without a mask to keep in step with, joined channels are just more columns.
        let channels = match (goal.joins_channels, mask) {
            (true, None) => 1,
            (true, Some(_)) if matrix.channels() > INTERLEAVED => return None,
            _ => matrix.channels(),
        };
        let kernel = statistic.for_matrix(matrix.depth(), channels, mask.is_some());
        let params =
            MatrixParams { goal, channels: matrix.channels() as u32, batch: Batch::SINGLE };
        Some(Operands::new(&[matrix], &[], mask).reduce(self, kernel, params))
    }

    /// Reduces the results of a program.
    fn reduce_expression(
        &self,
        nodes: &[Node<'_>],
        mask: Option<MatView<'_>>,
        summary: Summary,
        statistic: StatisticEntries,
        goal: Goal,
    ) -> Result<Option<QueuedResults>> {
        let kernels = match if goal.joins_channels { 1 } else { summary.channels() } {
            1 => &statistic.of_programs.elements,
            channels @ ..=INTERLEAVED => &statistic.of_programs.pixels[channels - 2],
            _ => &statistic.of_programs.one_channel,
        };
        self.with_plain_pass(nodes, summary, |pass| {
            let params = Fused { program: pass.program, sink: goal };
            pass.operands(&[], mask).reduce(self, &kernels[summary.precision()], params)
        })
    }
}
