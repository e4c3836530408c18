//! Choosing the kernel for a reduction of a matrix or an expression, and launching it.

mod batch;
pub(crate) mod extrema;
pub(crate) mod statistics;

use gpu_kernels::Depth;
use gpu_kernels::engine::run::reduce::RawResult;
use gpu_kernels::families::builtin::{
    ByDepth, EXTREMA, FUSED_EXTREMA, FUSED_SPREADS, FUSED_SUMS, LAYERED_EXTREMA, Maskable,
    MatrixReduction, MatrixReductions, ProgramReductions, SPREADS, SUMS,
};
use gpu_kernels::families::fused::kernels::Fused;
use gpu_kernels::families::statistics::samples::{Batch, Goal, MatrixParams, Measure};

use crate::expr::check::Summary;
use crate::expr::traits::Values;
use crate::launch::operands::{Cut, Items, Operands};
use crate::launch::pending::{Pending, RawPending, ResultShape};
use crate::runtime::results::QueuedResults;
use crate::runtime::stream::Stream;
use crate::types::error::Result;

/// The most channels that a kernel reduces side by side. More are reduced as layers.
const INTERLEAVED: usize = 4;

/// A family of reduction kernels. A program links only the families that it names.
#[derive(Clone, Copy)]
pub(super) struct StatisticEntries {
    matrix_reductions: &'static MatrixReductions,
    /// For more channels than those take.
    layered: Option<&'static Maskable<ByDepth<MatrixReduction>>>,
    of_programs: &'static ProgramReductions,
    results_per_channel: usize,
    /// Whether the order of the values can change the result.
    rounds: bool,
}

impl StatisticEntries {
    pub(super) const EXTREMA: Self = Self {
        matrix_reductions: &EXTREMA,
        layered: Some(&LAYERED_EXTREMA),
        of_programs: &FUSED_EXTREMA,
        results_per_channel: 2,
        rounds: false,
    };
    pub(super) const SUM: Self = Self::adding(&SUMS, &FUSED_SUMS);
    pub(super) const SPREAD: Self = Self::adding(&SPREADS, &FUSED_SPREADS);

    const fn adding(
        matrix_reductions: &'static MatrixReductions,
        of_programs: &'static ProgramReductions,
    ) -> Self {
        Self { matrix_reductions, layered: None, of_programs, results_per_channel: 1, rounds: true }
    }

    /// The kernel that is made for such a matrix, if there is one.
    pub(super) fn for_matrix(
        self,
        depth: Depth,
        channels: usize,
        masked: bool,
    ) -> Option<&'static MatrixReduction> {
        let layered = || Some(self.layered?.get(masked));
        Some(&self.matrix_reductions.get(masked).get(channels - 1).or_else(layered)?[depth])
    }

    /// What can round must not depend on where the values lie. Sums of bytes never do.
    fn cut(self, values: Depth) -> Cut {
        if self.rounds && values.bytes() > 1 { Cut::Steady } else { Cut::Aligned }
    }
}

/// Each channel on its own.
pub(super) const EACH_CHANNEL: Goal = Goal { measure: Measure::Value, joins_channels: false };

/// `measure` of all channels together.
pub(super) fn overall(measure: Measure) -> Goal {
    Goal { measure, joins_channels: true }
}

/// The launch's layers for each matrix of `channels`.
pub(super) fn layers(channels: usize) -> usize {
    if channels > INTERLEAVED { channels } else { 1 }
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
        let summary = Summary::of(self, values.nodes(), None)?;
        let queued = match self.reduce_matrix(values, statistic, goal) {
            Some(launched) => launched,
            None => self.reduce_expression(values, summary, statistic, goal),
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
        let (items, channels) = match (goal.joins_channels, mask) {
            (true, None) => (Items::Elements, 1),
            (true, Some(_)) if matrix.channels() > INTERLEAVED => return None,
            _ => (Items::Pixels, matrix.channels()),
        };
        let entry = statistic.for_matrix(matrix.depth(), channels, mask.is_some())?.entry();
        let params = MatrixParams { goal, channels: channels as u32, batch: Batch::SINGLE };
        let inputs = [matrix];
        let operands = Operands {
            cut: statistic.cut(matrix.depth()),
            ..Operands::new(items, &inputs, &[], mask)
        };
        let results = channels * statistic.results_per_channel;
        // SAFETY: the kernel is the one for this depth, channel count and mask.
        Some(unsafe { self.reduce(entry, params, operands, layers(channels), results) })
    }

    /// Reduces the results of a program.
    fn reduce_expression(
        &self,
        values: Values<'_>,
        summary: Summary,
        statistic: StatisticEntries,
        goal: Goal,
    ) -> Result<Option<QueuedResults>> {
        let of_programs = statistic.of_programs;
        let channels = if goal.joins_channels { 1 } else { summary.channels() };
        let (kernels, items) = match channels {
            1 => (&of_programs.elements, Items::Elements),
            ..=INTERLEAVED => (&of_programs.pixels[channels - 2], Items::Pixels),
            _ => (&of_programs.one_channel, Items::Pixels),
        };
        let (entry, results) =
            (kernels[summary.precision()].entry(), channels * statistic.results_per_channel);
        let cut = statistic.cut(summary.precision());
        self.with_last_pass(values.nodes(), summary, |pass| {
            let operands = Operands {
                tables: &pass.results,
                cut,
                ..Operands::new(items, &pass.inputs, &[], values.mask)
            };
            let extra = Fused { program: pass.program, sink: goal };
            // SAFETY: the kernel is the one for this precision and channel count, and the program
            // is valid for these inputs.
            unsafe { self.reduce(entry, extra, operands, layers(channels), results) }
        })
    }
}
