//! The rows of the image operations. Each is checked against the tests' oracle, and then timed.

#[path = "../../../crates/gpu-image/tests/image/naive.rs"]
#[allow(dead_code, reason = "the benchmark needs only part of it")]
mod naive;
#[path = "../../../crates/gpu-image/tests/image/naive_analysis.rs"]
#[allow(dead_code, reason = "the benchmark needs only part of it")]
mod naive_analysis;
#[path = "../../../crates/gpu-image/tests/image/naive_filters.rs"]
#[allow(dead_code, reason = "the benchmark needs only part of it")]
mod naive_filters;

mod analysis;
pub(crate) mod cliffs;
mod filters;
mod geometry;
mod likeness;
mod motion;
mod work;

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use gpu_bench_report::ImageRow;
use gpu_core::{Device, Stream};

pub(crate) use self::likeness::Question;
use self::work::{Row, Work};
use crate::held::Held;
use crate::timer::{Timer, median};

const CALLS: u32 = 40;
const SAMPLES: usize = 11;

fn rows() -> impl Iterator<Item = &'static Row> {
    [geometry::ROWS, filters::ROWS, analysis::ROWS, motion::ROWS].into_iter().flatten()
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    rows().map(|row| row.0)
}

fn prepare(stream: &Stream, name: &str) -> Result<Work> {
    rows().find(|row| row.0 == name).context("there is no such row")?.1(stream)
}

fn check_and_time(stream: &Stream, work: &mut Work) -> Result<[f64; 2]> {
    work.check(stream).context("the result is wrong")?;
    time(&mut Held::new(stream)?, || work.call(stream))
}

pub(crate) fn time_row(stream: &Stream, name: &str) -> Result<[f64; 2]> {
    check_and_time(stream, &mut prepare(stream, name)?)
}

/// The microseconds to the end of a row's first call, with its operands on the GPU.
pub(crate) fn first_call(name: &str) -> Result<f64> {
    let stream = Device::cuda(0)?.stream()?;
    let mut work = prepare(&stream, name)?;
    let start = Instant::now();
    work.call(&stream)?;
    stream.synchronize()?;
    Ok(1e6 * start.elapsed().as_secs_f64())
}

/// Each row, with what to ask the peers if there is a `folder` for its images.
pub(crate) fn measure(
    stream: &Stream,
    timer: &Timer,
    folder: Option<&Path>,
) -> Vec<(ImageRow, Option<Question>)> {
    let row = |&(name, prepare): &Row| {
        timer.sample_once(name, || {
            let mut work = prepare(stream)?;
            let [us, host_us] = check_and_time(stream, &mut work)?;
            let question = folder.map(|folder| Question::new(stream, name, &mut work, folder));
            Ok((
                ImageRow { name: name.into(), us, host_us, ..ImageRow::default() },
                question.transpose()?,
            ))
        })
    };
    rows().filter_map(row).collect()
}

/// The median microseconds that a call takes on the device, and on the host.
fn time(held: &mut Held, mut call: impl FnMut() -> Result<()>) -> Result<[f64; 2]> {
    let samples = (0..SAMPLES).map(|_| held.time(CALLS, &mut call)).collect::<Result<Vec<_>>>()?;
    Ok([0, 1].map(|side| median(&mut Vec::from_iter(samples.iter().map(|sample| sample[side])))))
}
