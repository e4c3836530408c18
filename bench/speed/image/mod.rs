//! The rows of the image operations. Each is checked against the tests' oracle, and then timed with its
//! stream held, so that the host's launch rate is no part of the device's time.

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
mod filters;
mod geometry;
mod work;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use gpu_bench_report::ImageRow;
use gpu_core::{EventOptions, Grid, LoadedKernel, Stream};

use self::work::{Row, Work};
use crate::timer::{Timer, median};

const CALLS: u32 = 40;
const SAMPLES: usize = 11;

/// Spins for as many nanoseconds as its parameter says.
const HOLD: &str = "
.version 7.0
.target sm_70
.address_size 64
.visible .entry hold(.param .u64 length) {
    .reg .u64 now, end;
    .reg .pred early;
    ld.param.u64 end, [length];
    mov.u64 now, %globaltimer;
    add.u64 end, end, now;
again:
    mov.u64 now, %globaltimer;
    setp.lt.u64 early, now, end;
    @early bra again;
    ret;
}";

pub(crate) fn measure(stream: &Stream, timer: &Timer) -> Vec<ImageRow> {
    let row = |&(name, prepare): &Row| {
        timer.sample_once(name, || {
            // SAFETY: the kernel takes one such word.
            let hold = unsafe { stream.device().load_ptx::<u64>(HOLD, "hold") }?;
            let mut work = prepare(stream)?;
            work.check(stream).context("the result is wrong")?;
            let [us, host_us] = time(stream, &hold, &mut work)?;
            Ok(ImageRow { name: name.into(), us, host_us, ..ImageRow::default() })
        })
    };
    geometry::ROWS.iter().chain(filters::ROWS).chain(analysis::ROWS).filter_map(row).collect()
}

/// The median microseconds that a call takes on the device, and on the host.
fn time(stream: &Stream, hold: &LoadedKernel<u64>, work: &mut Work) -> Result<[f64; 2]> {
    let event = || stream.device().event(EventOptions::default());
    let (mut start, mut end, mut held) = (event()?, event()?, Duration::from_millis(1));
    let (mut on_device, mut on_host) = (Vec::new(), Vec::new());
    while on_device.len() < SAMPLES {
        // SAFETY: it touches no memory.
        unsafe { stream.launch(hold, Grid::new([1; 3], [1; 3]), &(held.as_nanos() as u64), &[]) }?;
        start.record(stream)?;
        let began = Instant::now();
        (0..CALLS).try_for_each(|_| work.call(stream))?;
        let queued = began.elapsed();
        end.record(stream)?;
        let was_held = !start.is_complete()?;
        let ran = end.elapsed_since(&start)?;
        if was_held {
            on_device.push(ran.as_secs_f64());
            on_host.push(queued.as_secs_f64());
        } else {
            held *= 2;
            ensure!(held < Duration::from_secs(1), "a call waits for its stream");
        }
    }
    Ok([on_device, on_host].map(|mut samples| 1e6 * median(&mut samples) / f64::from(CALLS)))
}
