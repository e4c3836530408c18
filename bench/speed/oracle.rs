//! Checking a workload's first call against plain arithmetic, so that no wrong result is timed.

use std::ops::Range;

use anyhow::{Result, ensure};
use gpu_core::{Depth, MatView, Stream, f16};
use itertools::Itertools;

use crate::calls::{Calls, Wait};
use crate::operands::{BAND_ROWS, Operand};
use crate::workload::{Op, PLANE_ROWS, Workload};

/// The channels of each pixel in a row. Those of several matrices follow one another.
type Row = Vec<Vec<f64>>;

pub(crate) fn check(calls: &mut Calls<'_>) -> Result<()> {
    if calls.operands.outputs.is_empty() { check_reduction(calls) } else { check_stores(calls) }
}

/// Compares the first, the middle and the last row.
fn check_stores(calls: &mut Calls<'_>) -> Result<()> {
    let (workload, written) = (calls.workload, calls.operands.outputs[0].first());
    let (rows, depth) = ([0, written.rows() / 2, written.rows() - 1], written.depth());
    let before: Vec<_> = rows.iter().map(|&y| outputs(calls, y)).try_collect()?;
    calls.make(0, Wait::Yes)?;
    for (y, before) in rows.into_iter().zip(before) {
        let (inputs, selected) =
            (download(calls.stream, &calls.operands.inputs, y)?, mask(calls, y)?);
        for (x, (found, old)) in outputs(calls, y)?.into_iter().zip_eq(before).enumerate() {
            let new = stored(workload, inputs.get(x).map_or(&[], Vec::as_slice), &old);
            let new = new.into_iter().map(|value| nearest(depth, value)).collect();
            let expected = if selected(x) { new } else { old };
            ensure!(found == expected, "pixel ({x}, {y}) is {found:?}, not {expected:?}");
        }
    }
    Ok(())
}

/// What an operation makes of one pixel of its inputs, before that is rounded for the destination.
fn stored(Workload { op, pixel, .. }: Workload, inputs: &[f64], old: &[f64]) -> Vec<f64> {
    let each = |function: fn(f64) -> f64| inputs.iter().map(|&x| function(x)).collect_vec();
    let pairs = || inputs.iter().zip(&inputs[pixel.channels()..]);
    let working = |x: f64| if pixel.depth() == Depth::F64 { x } else { f64::from(x as f32) };
    match op {
        Op::Min => pairs().map(|(a, b)| a.min(*b)).collect(),
        Op::Max => pairs().map(|(a, b)| a.max(*b)).collect(),
        Op::MinAssign => inputs.iter().zip(old).map(|(a, b)| a.min(*b)).collect(),
        Op::MinScalar => each(|x| x.min(100.0)),
        Op::MaxScalar => each(|x| x.max(100.0)),
        Op::Fill => (1..=pixel.channels()).map(|channel| 10.0 * channel as f64).collect(),
        Op::Convert => inputs.iter().map(|x| working(0.5 * x + 3.0)).collect(),
        Op::SelectChannels => inputs.iter().rev().copied().collect(),
        Op::ChainPlanes => inputs.iter().rev().map(|x| working(x - 128.0) / 64.0).collect(),
        Op::Chain | Op::ChainMinMaxLoc => pairs()
            .map(|(a, b)| working(working(working(a - b).abs() * 1.5) + 3.0).min(200.0))
            .collect(),
        Op::Blend => {
            pairs().map(|(&a, &b)| (a as f32 * 0.7 + b as f32 * 0.3 + 2.0).into()).collect()
        }
        Op::Motion => {
            pairs().map(|(a, b)| if (a - b).abs() > 25.0 { 255.0 } else { 0.0 }).collect()
        }
        _ => inputs.to_vec(),
    }
}

fn nearest(depth: Depth, value: f64) -> f64 {
    match depth {
        Depth::U8 => value.round_ties_even().clamp(0.0, 255.0),
        Depth::U16 => value.round_ties_even().clamp(0.0, 65535.0),
        Depth::F16 => f16::from_f32(value as f32).to_f64(),
        Depth::F32 => f64::from(value as f32),
        _ => value,
    }
}

/// A selected element, where it first occurs, and how often the band repeats it.
#[derive(Clone, Copy)]
struct Sample {
    value: f64,
    index: usize,
    repeats: f64,
}

fn check_reduction(calls: &mut Calls<'_>) -> Result<()> {
    let (op, height) = (calls.workload.op, calls.operands.inputs[0].first().rows());
    let top = if op == Op::MinMaxLocPlanes { height - PLANE_ROWS } else { 0 };
    let channels = samples(calls, top..height)?;
    let (all, found) = (channels.concat(), calls.make(0, Wait::Yes)?);
    let total = |samples: &[Sample], term: &dyn Fn(f64) -> f64| -> f64 {
        samples.iter().map(|sample| sample.repeats * term(sample.value)).sum()
    };
    let least = |samples: &[Sample], key: fn(f64) -> f64| {
        let first = samples.iter().min_by(|a, b| key(a.value).total_cmp(&key(b.value)));
        first.map_or([f64::NAN; 2], |sample| [sample.value, sample.index as f64])
    };
    let spread = |samples: &Vec<Sample>| {
        let count = total(samples, &|_| 1.0);
        let mean = total(samples, &|x| x) / count;
        [mean, (total(samples, &|x| (x - mean).powi(2)) / count).sqrt()]
    };
    let expected = match op {
        Op::MinMax => vec![least(&all, |x| x)[0], least(&all, |x| -x)[0]],
        Op::Sum => channels.iter().map(|samples| total(samples, &|x| x)).collect(),
        Op::MeanStdDev => channels.iter().flat_map(spread).collect(),
        Op::CountNonZero => vec![total(&all, &|x| f64::from(x != 0.0))],
        Op::NormL1 => vec![total(&all, &f64::abs)],
        Op::NormL2 => vec![total(&all, &|x| x * x).sqrt()],
        Op::NormInf => vec![least(&all, |x| -x.abs())[0].abs()],
        _ => channels.iter().flat_map(|c| [least(c, |x| x), least(c, |x| -x)]).flatten().collect(),
    };
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-10 * (1.0 + b.abs());
    let agrees = found.len() == expected.len() && found.iter().zip(&expected).all(is_close);
    ensure!(agrees, "the result is {found:?}, not {expected:?}");
    Ok(())
}

/// The samples of each channel in `rows`, which end with the last, in row-major order.
fn samples(calls: &Calls<'_>, rows: Range<usize>) -> Result<Vec<Vec<Sample>>> {
    let last = rows.end - 1;
    let band = (rows.start..last).take(BAND_ROWS).map(|y| (y, (last - y).div_ceil(BAND_ROWS)));
    let mut channels = vec![Vec::new(); calls.workload.pixel.channels()];
    for (y, repeats) in band.chain([(last, 1)]) {
        let (row, selected) = (download(calls.stream, &calls.operands.inputs, y)?, mask(calls, y)?);
        for (x, pixel) in row.iter().enumerate().filter(|&(x, _)| selected(x)) {
            let (index, repeats) = ((y - rows.start) * row.len() + x, repeats as f64);
            for (samples, value) in channels.iter_mut().zip(stored(calls.workload, pixel, &[])) {
                samples.push(Sample { value, index, repeats });
            }
        }
    }
    Ok(channels)
}

/// Whether the mask, if there is one, selects a column of row `y`.
fn mask(calls: &Calls<'_>, y: usize) -> Result<impl Fn(usize) -> bool + use<>> {
    let row = download(calls.stream, calls.operands.mask.as_slice(), y)?;
    Ok(move |x: usize| row.is_empty() || row[x] != [0.0])
}

fn outputs(calls: &Calls<'_>, y: usize) -> Result<Row> {
    let Some(stack) = &calls.stack else {
        return download(calls.stream, &calls.operands.outputs, y);
    };
    let planes: Vec<_> =
        (0..stack.shape()[1]).map(|plane| stack.plane(&[0, plane])).try_collect()?;
    side_by_side(calls.stream, planes, y)
}

fn download(stream: &Stream, operands: &[Operand], y: usize) -> Result<Row> {
    side_by_side(stream, operands.iter().map(Operand::first).collect(), y)
}

fn side_by_side(stream: &Stream, matrices: Vec<MatView<'_>>, y: usize) -> Result<Row> {
    let mut row = vec![Vec::new(); matrices.first().map_or(0, MatView::cols)];
    for matrix in matrices {
        let (host, pixel) = (stream.download(matrix.row(y)?)?, matrix.pixel_type());
        for (values, bytes) in row.iter_mut().zip_eq(host.as_bytes().chunks(pixel.bytes())) {
            let elements = bytes.chunks(pixel.depth().bytes());
            values.extend(elements.map(|bytes| decode(pixel.depth(), bytes)));
        }
    }
    Ok(row)
}

fn decode(depth: Depth, bytes: &[u8]) -> f64 {
    use bytemuck::pod_read_unaligned as read;
    match depth {
        Depth::U8 => read::<u8>(bytes).into(),
        Depth::U16 => read::<u16>(bytes).into(),
        Depth::F16 => read::<f16>(bytes).into(),
        Depth::F32 => read::<f32>(bytes).into(),
        _ => read(bytes),
    }
}
