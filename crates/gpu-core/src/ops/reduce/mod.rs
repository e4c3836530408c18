//! Choosing the kernel for a reduction of a matrix or an expression, and launching it.

mod batch;
pub(crate) mod extrema;
pub(crate) mod statistics;

use gpu_kernels::Depth;
use gpu_kernels::engine::run::reduce::Finding;
use gpu_kernels::families::builtin::{
    ByDepth, EXTREMA, FUSED_EXTREMA, FUSED_SPREADS, FUSED_SUMS, Folds, LAYERED_EXTREMA, Maskable,
    SPREADS, SUMS, Surveyor, Surveyors,
};
use gpu_kernels::families::fused::kernels::Fused;
use gpu_kernels::families::statistics::samples::{Batch, Goal, Measure, Survey};

use crate::expr::check::Summary;
use crate::expr::traits::Values;
use crate::launch::operands::{Cut, Items, Operands};
use crate::launch::pending::{Extent, Pending, Report};
use crate::runtime::receipt::Receipt;
use crate::runtime::stream::Stream;
use crate::types::error::Result;

/// The most channels that a kernel reduces side by side. More are reduced as layers.
const INTERLEAVED: usize = 4;

/// A family of reduction kernels. A program links only the families that it names.
#[derive(Clone, Copy)]
pub(super) struct Statistic {
    surveyors: &'static Surveyors,
    /// For more channels than those take.
    layered: Option<&'static Maskable<ByDepth<Surveyor>>>,
    folds: &'static Folds,
    findings_per_channel: usize,
    /// Whether the order of the values can change the result.
    rounds: bool,
}

impl Statistic {
    pub(super) const EXTREMA: Self = Self {
        surveyors: &EXTREMA,
        layered: Some(&LAYERED_EXTREMA),
        folds: &FUSED_EXTREMA,
        findings_per_channel: 2,
        rounds: false,
    };
    pub(super) const SUM: Self = Self::adding(&SUMS, &FUSED_SUMS);
    pub(super) const SPREAD: Self = Self::adding(&SPREADS, &FUSED_SPREADS);

    const fn adding(surveyors: &'static Surveyors, folds: &'static Folds) -> Self {
        Self { surveyors, layered: None, folds, findings_per_channel: 1, rounds: true }
    }

    /// The kernel that is made for such a matrix, if there is one.
    pub(super) fn surveyor(
        self,
        depth: Depth,
        channels: usize,
        masked: bool,
    ) -> Option<&'static Surveyor> {
        let layered = || Some(self.layered?.get(masked));
        Some(&self.surveyors.get(masked).get(channels - 1).or_else(layered)?[depth])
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
    /// Queues `statistic` of `values`, whose findings `decode` will turn into the result.
    pub(super) fn reduce_values<T>(
        &self,
        values: Values<'_>,
        statistic: Statistic,
        goal: Goal,
        decode: fn(&[Finding], Extent) -> T,
    ) -> Result<Pending<T>> {
        Ok(Pending::new(self.report(values, statistic, goal)?, decode))
    }

    fn report(&self, values: Values<'_>, statistic: Statistic, goal: Goal) -> Result<Report> {
        let summary = Summary::of(self, values.nodes(), None)?;
        let receipt = match self.survey(values, statistic, goal) {
            Some(launched) => launched,
            None => self.fold(values, summary, statistic, goal),
        }?;
        let channels = if goal.joins_channels { 1 } else { summary.channels() };
        Ok(Report { receipt, extent: Extent { width: summary.size.width, channels, planes: 1 } })
    }

    /// Reduces a plain matrix, if it has a kernel of its own.
    fn survey(
        &self,
        values: Values<'_>,
        statistic: Statistic,
        goal: Goal,
    ) -> Option<Result<Option<Receipt>>> {
        let (matrix, mask) = (values.matrix()?, values.mask);
        // Without a mask to keep in step with, joined channels are just more columns.
        let (items, channels) = match (goal.joins_channels, mask) {
            (true, None) => (Items::Elements, 1),
            (true, Some(_)) if matrix.channels() > INTERLEAVED => return None,
            _ => (Items::Pixels, matrix.channels()),
        };
        let entry = statistic.surveyor(matrix.depth(), channels, mask.is_some())?.entry();
        let survey = Survey { goal, channels: channels as u32, batch: Batch::SINGLE };
        let inputs = [matrix];
        let operands = Operands {
            cut: statistic.cut(matrix.depth()),
            ..Operands::new(items, &inputs, &[], mask)
        };
        let findings = channels * statistic.findings_per_channel;
        // SAFETY: the kernel is the one for this depth, channel count and mask.
        Some(unsafe { self.reduce(entry, survey, operands, layers(channels), findings) })
    }

    /// Reduces the results of a program.
    fn fold(
        &self,
        values: Values<'_>,
        summary: Summary,
        statistic: Statistic,
        goal: Goal,
    ) -> Result<Option<Receipt>> {
        let folds = statistic.folds;
        let channels = if goal.joins_channels { 1 } else { summary.channels() };
        let (kernels, items) = match channels {
            1 => (&folds.elements, Items::Elements),
            ..=INTERLEAVED => (&folds.pixels[channels - 2], Items::Pixels),
            _ => (&folds.one_channel, Items::Pixels),
        };
        let (entry, findings) =
            (kernels[summary.precision()].entry(), channels * statistic.findings_per_channel);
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
            unsafe { self.reduce(entry, extra, operands, layers(channels), findings) }
        })
    }
}
