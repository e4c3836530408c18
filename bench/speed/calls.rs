//! Each operation as a call of the public API.

use anyhow::{Result, bail};
use gpu_core::{
    Depth, Destination, Expr, Expression, GpuMatND, Masked, MatView, MinMaxLoc, Norm, Pending,
    Scalar, Scale, Size, Stream, Threshold,
};

use crate::operands::Operands;
use crate::workload::{Op, PLANE_ROWS, Workload};

/// The channels backwards: the last `n` of these for `n` channels.
const REVERSED: [usize; 4] = [3, 2, 1, 0];
const COLOR: [f64; 4] = [10.0, 20.0, 30.0, 40.0];

/// A workload that is ready to be called.
pub(crate) struct Calls<'a> {
    pub(crate) stream: &'a Stream,
    pub(crate) workload: Workload,
    pub(crate) operands: Operands,
    /// Stands in for the input or the outputs of an operation on planes. The first dimension counts
    /// the copies.
    pub(crate) stack: Option<GpuMatND>,
}

/// Whether to wait for a reduction, and give its numbers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wait {
    Yes,
    No,
}

impl<'a> Calls<'a> {
    pub(crate) fn new(stream: &'a Stream, workload: Workload, operands: Operands) -> Result<Self> {
        let Workload { op, pixel, size: Size { width, height }, .. } = workload;
        let stack = match op {
            Op::ChainPlanes => {
                let shape = [operands.outputs[0].copies(), pixel.channels(), height, width];
                Some(stream.zeros_nd_dyn(&shape, Depth::F16)?)
            }
            Op::MinMaxLocPlanes => Some(cut_into_planes(stream, workload, &operands)?),
            _ => None,
        };
        Ok(Self { stream, workload, operands, stack })
    }

    /// Makes call number `call`.
    pub(crate) fn make(&mut self, call: usize, wait: Wait) -> Result<Vec<f64>> {
        if self.stack.is_some() {
            self.on_planes(call, wait)
        } else if self.operands.outputs.is_empty() {
            self.read(call, wait)
        } else {
            self.write(call).map(|()| Vec::new())
        }
    }

    fn write(&mut self, call: usize) -> Result<()> {
        let (stream, Operands { inputs, outputs, mask }) = (self.stream, &mut self.operands);
        let input = |index: usize| inputs[index].view(call);
        let mask = mask.as_ref().map(|mask| mask.view(call)).transpose()?;
        const FITS: &str = "the parent holds it";
        match (self.workload.op, &mut outputs[..], mask) {
            (Op::Split, planes, _) => stream.split_into(
                input(0)?,
                planes.iter_mut().map(|plane| plane.view_mut(call).expect(FITS)),
            ),
            (Op::Merge, [to], _) => stream.merge_into(
                inputs.iter().map(|plane| plane.view(call).expect(FITS)),
                to.view_mut(call)?,
            ),
            (Op::SelectChannels, [to], _) => {
                stream.select_channels_into(input(0)?, reversed(self.workload), to.view_mut(call)?)
            }
            (Op::CopyEach, [first, second], mask) => {
                let (from, to) =
                    ((input(0)?, input(1)?), (first.view_mut(call)?, second.view_mut(call)?));
                match mask {
                    Some(mask) => stream.copy_each(from, Masked::new(to, mask)),
                    None => stream.copy_each(from, to),
                }
            }
            (_, [to], Some(mask)) => {
                store(stream, self.workload, input, to.view_mut(call)?.masked_mut(mask))
            }
            (_, [to], None) => store(stream, self.workload, input, to.view_mut(call)?),
            (op, ..) => bail!("{op} has the wrong outputs"),
        }?;
        Ok(())
    }

    fn read(&self, call: usize, wait: Wait) -> Result<Vec<f64>> {
        let (inputs, mask) = (&self.operands.inputs, self.operands.mask(call)?);
        let first = inputs[0].view(call)?;
        if self.workload.op == Op::ChainMinMaxLoc {
            let values = chain(first, inputs[1].view(call)?);
            let found = match mask {
                Some(mask) => self.stream.min_max_loc(values.masked(mask)),
                None => self.stream.min_max_loc(values),
            };
            return numbers(found?, wait, |found| self.locations(found));
        }
        match mask {
            Some(mask) => self.reduce(first.masked(mask), wait),
            None => self.reduce(first, wait),
        }
    }

    fn reduce(
        &self,
        values: impl Expression<Pixel = gpu_core::Dyn>,
        wait: Wait,
    ) -> Result<Vec<f64>> {
        let stream = self.stream;
        let norm = |values, norm| numbers(stream.norm(values, norm)?, wait, |norm| vec![norm]);
        match self.workload.op {
            Op::MinMax => numbers(stream.min_max(values)?, wait, |range| {
                range.into_iter().flat_map(|range| [range.min, range.max]).collect()
            }),
            Op::MinMaxLoc => {
                numbers(stream.min_max_loc(values)?, wait, |found| self.locations(found))
            }
            Op::Sum => numbers(stream.sum(values)?, wait, |sums| sums),
            Op::MeanStdDev => numbers(stream.mean_std_dev(values)?, wait, |channels| {
                channels.into_iter().flatten().flat_map(|c| [c.mean, c.std_dev]).collect()
            }),
            Op::CountNonZero => {
                numbers(stream.count_non_zero(values)?, wait, |count| vec![count as f64])
            }
            Op::NormL1 => norm(values, Norm::L1),
            Op::NormL2 => norm(values, Norm::L2),
            Op::NormInf => norm(values, Norm::Infinity),
            op => bail!("{op} is no reduction"),
        }
    }

    /// A search gives the numbers of its last plane.
    fn on_planes(&mut self, call: usize, wait: Wait) -> Result<Vec<f64>> {
        let Some(stack) = &mut self.stack else { bail!("{} has no planes", self.workload) };
        let (copy, Size { width, height }) = (call % stack.shape()[0], self.workload.size);
        if self.workload.op == Op::ChainPlanes {
            let values = (self.operands.inputs[0].view(call)?.expr() - 128) * (1.0 / 64.0);
            let mut to = stack.slice_mut(std::slice::from_ref(&(copy..copy + 1)))?;
            let (stream, order) = (self.stream, reversed(self.workload));
            match self.operands.mask(call)? {
                Some(mask) => stream.eval_planes_into(values.masked(mask), order, &mut to),
                None => stream.eval_planes_into(values, order, &mut to),
            }?;
            return Ok(Vec::new());
        }
        let column = usize::from(stack.shape()[3] > width);
        let ranges =
            [copy..copy + 1, 0..height / PLANE_ROWS, 0..PLANE_ROWS, column..column + width];
        let found = self.stream.min_max_loc_planes(&stack.slice(&ranges)?)?;
        numbers(found, wait, |mut planes| self.locations(planes.pop().unwrap_or_default()))
    }

    /// For each channel, the minimum and its row-major index, and then the maximum and its.
    fn locations(&self, channels: Vec<Option<MinMaxLoc<f64>>>) -> Vec<f64> {
        let index = |at: gpu_core::Point| (at.y * self.workload.size.width + at.x) as f64;
        let channels = channels.into_iter().flatten();
        channels.flat_map(|c| [c.min, index(c.min_loc), c.max, index(c.max_loc)]).collect()
    }
}

/// The operations that have one destination, which may be masked.
fn store<'a>(
    stream: &Stream,
    workload: Workload,
    input: impl Fn(usize) -> gpu_core::Result<MatView<'a>>,
    to: impl Destination<Pixel = gpu_core::Dyn>,
) -> gpu_core::Result<()> {
    match workload.op {
        Op::Min => stream.min_into(input(0)?, input(1)?, to),
        Op::Max => stream.max_into(input(0)?, input(1)?, to),
        Op::MinAssign => stream.min_assign(to, input(0)?),
        Op::MinScalar => stream.min_into(input(0)?, 100, to),
        Op::MaxScalar => stream.max_into(input(0)?, 100, to),
        Op::Copy => stream.copy_into(input(0)?, to),
        Op::Fill => stream.fill(to, Scalar::new(&COLOR[..workload.pixel.channels()])?),
        Op::Convert => stream.convert_into(input(0)?, Scale::new(0.5, 3.0), to),
        Op::Chain => stream.eval_into(chain(input(0)?, input(1)?), to),
        Op::Blend => stream.eval_into(input(0)?.expr() * 0.7 + input(1)?.expr() * 0.3 + 2, to),
        Op::Motion => {
            let difference = input(0)?.expr().abs_diff(input(1)?);
            stream.eval_into(difference.threshold(25, Threshold::Binary(255.0)), to)
        }
        op => unreachable!("{op} takes no mask"),
    }
}

fn chain<'a>(a: MatView<'a>, b: MatView<'a>) -> Expr<'a> {
    ((a.expr() - b).abs() * 1.5 + 3).min(200)
}

fn reversed(workload: Workload) -> &'static [usize] {
    &REVERSED[REVERSED.len() - workload.pixel.channels()..]
}

fn numbers<T>(result: Pending<T>, wait: Wait, list: impl Fn(T) -> Vec<f64>) -> Result<Vec<f64>> {
    Ok(if wait == Wait::Yes { list(result.wait()?) } else { Vec::new() })
}

/// The input's copies as a matrix of four dimensions, with the same columns to spare.
fn cut_into_planes(stream: &Stream, workload: Workload, operands: &Operands) -> Result<GpuMatND> {
    let (spec, Size { width, height }) = (workload.operands()[0], workload.size);
    let shape = [spec.copies, height / PLANE_ROWS, PLANE_ROWS, spec.parent_width];
    let mut stack = stream.zeros_nd_dyn(&shape, spec.pixel)?;
    for (copy, plane) in itertools::iproduct!(0..shape[0], 0..shape[1]) {
        let from = operands.inputs[0].view(copy)?;
        stream.copy_into(
            from.slice(plane * PLANE_ROWS..(plane + 1) * PLANE_ROWS, ..)?,
            stack.plane_mut(&[copy, plane])?.slice_mut(.., spec.column..spec.column + width)?,
        )?;
    }
    Ok(stack)
}
