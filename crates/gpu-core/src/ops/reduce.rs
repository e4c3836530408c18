//! Choosing the kernel for a reduction of a matrix or an expression, and launching it.

use gpu_kernels::builtin::{
    BYTE_SPREADS, BYTE_SUMS, EXTREMA, FUSED_EXTREMA, FUSED_SPREADS, FUSED_SUMS, Folds, Surveyor,
};
use gpu_kernels::engine::reduce::Finding;
use gpu_kernels::fused::Fused;
use gpu_kernels::ops::samples::{Batch, Goal, Measure, Survey};

use super::launch::{Cut, Items, Operands};
use crate::expr::{Summary, Values};
use crate::pending::{Extent, Report};
use crate::runtime::Receipt;
use crate::{Depth, Pending, Result, Stream};

/// The most channels that a kernel reduces side by side. More are reduced as layers.
const INTERLEAVED: usize = 4;

/// A family of reduction kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Statistic {
    Extrema,
    Sum,
    Spread,
}

impl Statistic {
    fn findings_per_channel(self) -> usize {
        if self == Self::Extrema { 2 } else { 1 }
    }

    /// The kernel that finds the extrema of such a matrix.
    pub(super) fn search(depth: Depth, channels: usize, masked: bool) -> &'static Surveyor {
        let searches = EXTREMA.get(masked);
        &searches.interleaved.get(channels - 1).unwrap_or(&searches.layered)[depth]
    }

    /// The kernel that is made for such a matrix, if there is one.
    fn surveyor(self, depth: Depth, channels: usize, masked: bool) -> Option<&'static Surveyor> {
        match self {
            Self::Extrema => Some(Self::search(depth, channels, masked)),
            Self::Sum if depth == Depth::U8 => BYTE_SUMS.get(masked).get(channels - 1),
            Self::Spread if depth == Depth::U8 => BYTE_SPREADS.get(masked).get(channels - 1),
            Self::Sum | Self::Spread => None,
        }
    }

    fn folds(self) -> &'static Folds {
        match self {
            Self::Extrema => &FUSED_EXTREMA,
            Self::Sum => &FUSED_SUMS,
            Self::Spread => &FUSED_SPREADS,
        }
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
        let (operands, findings) =
            (Operands::new(items, &inputs, &[], mask), channels * statistic.findings_per_channel());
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
        let folds = statistic.folds();
        let channels = if goal.joins_channels { 1 } else { summary.channels() };
        let (kernels, items) = match channels {
            1 => (&folds.elements, Items::Elements),
            ..=INTERLEAVED => (&folds.pixels[channels - 2], Items::Pixels),
            _ => (&folds.one_channel, Items::Pixels),
        };
        let (entry, findings) =
            (kernels[summary.precision()].entry(), channels * statistic.findings_per_channel());
        let cut = if statistic == Statistic::Extrema { Cut::Aligned } else { Cut::Steady };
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
