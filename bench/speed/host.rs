//! What the host pays: for a call, for a result, and for the bus.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use gpu_bench_report::Host;
use gpu_core::{Expr, GpuMat, Grid, HostMem, HostMemKind, Size, Stream};

use crate::bare::Captured;
use crate::calls::{Calls, Wait};
use crate::driver::Ceilings;
use crate::operands::Operands;
use crate::timer::{Timer, median};
use crate::workload::LARGE;

const EMPTY_KERNEL: &str = "
.version 7.0
.target sm_70
.address_size 64
.visible .entry empty(.param .u32 unused) { ret; }";

pub(crate) fn measure(stream: &Stream, timer: &mut Timer, ceilings: Ceilings) -> Host {
    let transfer = |timer: &mut Timer, name, ceiling: f64, is_upload| {
        let micros = transfer(stream, timer, name, is_upload)?;
        Some((LARGE.width * LARGE.height) as f64 / micros / ceiling)
    };
    let [min_into_us, bare_launch_us] = call_cost(stream, timer);
    Host {
        empty_launch_us: empty_launch(stream, timer),
        min_into_us,
        bare_launch_us,
        python_min_us: python(timer, "host/python_call", &["call"]).map(|[us]| us),
        python_import_us: python(timer, "host/python_import", &["import"]).map(|[us]| us),
        min_max_loc_result_us: latency(stream, timer),
        new_expression_us: new_expression(stream, timer),
        upload_share: transfer(timer, "host/upload", ceilings.upload, true),
        download_share: transfer(timer, "host/download", ceilings.download, false),
    }
}

fn empty_launch(stream: &Stream, timer: &mut Timer) -> Option<f64> {
    timer
        .on_device("host/empty_launch", stream, || {
            // SAFETY: the kernel takes one word.
            let kernel = unsafe { stream.device().load_ptx::<u32>(EMPTY_KERNEL, "empty") }?;
            // SAFETY: it does nothing.
            let launch =
                || unsafe { stream.launch(&kernel, Grid::new([1; 3], [32, 1, 1]), &0, &[]) };
            let captured = Captured::of(stream, || Ok(launch()?))?;
            // SAFETY: the stream outlives the calls, which use no matrix.
            Ok(move |_| unsafe { captured.launch() })
        })
        .map(|[us, _]| us)
}

/// The time in which `min_into` returns, and that of a bare launch of its kernel. They take turns in
/// short bursts, so that both meet the same host and neither a full queue.
fn call_cost(stream: &Stream, timer: &mut Timer) -> [Option<f64>; 2] {
    const BURST: u32 = 100;
    let burst = |stream: &Stream, call: &mut dyn FnMut() -> Result<()>| {
        let start = Instant::now();
        (0..BURST).try_for_each(|_| call())?;
        let each = start.elapsed() / BURST;
        stream.synchronize()?;
        anyhow::Ok(each)
    };
    let (mut safe, mut bare) = (Vec::new(), Vec::new());
    let timed = timer.sample_once("host/min_into", || {
        let zeros = || stream.zeros::<u8>(Size::new(640, 480));
        let (a, b, mut to) = (zeros()?, zeros()?, zeros()?);
        let captured = {
            // SAFETY: only wrapped matrices can be captured. These outlive every launch, on this stream.
            let wrap = |it: &GpuMat<u8>| unsafe {
                stream.wrap::<u8>(it.as_ptr().cast_mut(), it.size(), ())
            };
            let (a, b, mut to) = (wrap(&a)?, wrap(&b)?, wrap(&to)?);
            stream.min_into(&a, &b, &mut to)?;
            Captured::of(stream, || Ok(stream.min_into(&a, &b, &mut to)?))?
        };
        // Calls on a stream whose handle has been given out each ask whether it is being captured.
        let own = stream.device().stream()?;
        let mut call = || Ok(own.min_into(&a, &b, &mut to)?);
        for _ in 0..500 {
            safe.push(micros(burst(&own, &mut call)?));
            // SAFETY: the matrices are alive, and each burst ends before the next starts.
            bare.push(micros(burst(stream, &mut || unsafe { captured.launch() })?));
        }
        Ok(())
    });
    [safe, bare].map(|mut samples| timed.map(|()| median(&mut samples)))
}

/// The figures that time_python.py prints for `arguments`, if `python3` has the wheel.
pub(crate) fn python<const N: usize>(
    timer: &Timer,
    name: &str,
    arguments: &[&str],
) -> Option<[f64; N]> {
    let run = |program| Command::new("python3").args(["-c", program]).args(arguments).output();
    if !timer.selects(name) || !run("import gpumat").is_ok_and(|output| output.status.success()) {
        return None;
    }
    timer.sample_once(name, || {
        let output = run(include_str!("time_python.py"))?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let printed = String::from_utf8(output.stdout)?;
        let figures: Vec<f64> =
            printed.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
        Ok(figures[..].try_into()?)
    })
}

/// From the call of a 1080p search to its result on the host.
fn latency(stream: &Stream, timer: &mut Timer) -> Option<f64> {
    timer.sample("host/min_max_loc_result", || {
        let workload = "min_max_loc/u8/1920x1080/whole".parse()?;
        let mut calls = Calls::new(stream, workload, Operands::random(stream, workload)?)?;
        let mut numbers = 0..;
        Ok(move |count| {
            let search = |call| {
                stream.synchronize()?;
                let start = Instant::now();
                calls.make(call, Wait::Yes).map(|_| start.elapsed())
            };
            numbers.by_ref().take(count as usize).map(search).sum()
        })
    })
}

/// What the first use of an expression costs beyond its second, once the interpreter is loaded.
fn new_expression(stream: &Stream, timer: &mut Timer) -> Option<f64> {
    const EXPRESSIONS: u32 = 1000;
    timer.sample_once("host/new_expression", || {
        let zeros = || stream.zeros::<u8>(Size::new(1920, 1080));
        let (a, b, mut to) = (zeros()?, zeros()?, zeros()?);
        // The digits of its number choose its operations, so no two are alike.
        let expression = |number: u32| -> Expr<'_, f64> {
            (0..5).fold(a.expr() - &b, |x, digit| match number >> (2 * digit) & 3 {
                0 => x.abs(),
                1 => x * number as f64,
                2 => x.max(&b),
                _ => x + &a,
            })
        };
        let mut time = |number| {
            let start = Instant::now();
            stream.eval_into(expression(number), &mut to)?;
            stream.synchronize()?;
            anyhow::Ok(micros(start.elapsed()))
        };
        time(EXPRESSIONS)?;
        let extra = (0..EXPRESSIONS).map(|number| Ok(time(number)? - time(number)?));
        Ok(median(&mut extra.collect::<Result<Vec<_>>>()?))
    })
}

/// Moves the large square of bytes from or to page-locked memory.
fn transfer(stream: &Stream, timer: &mut Timer, name: &str, is_upload: bool) -> Option<f64> {
    timer
        .on_device(name, stream, || {
            let mut host = HostMem::<u8>::zeros(stream.device(), LARGE, HostMemKind::PageLocked)?;
            fastrand::fill(host.as_mut_slice()?);
            let mut image = stream.upload(&host.as_host_mat()?)?;
            Ok(move |_| match is_upload {
                true => Ok(stream.upload_async(&host, &mut image)?),
                false => Ok(stream.download_async(&image, &mut host)?),
            })
        })
        .map(|[us, _]| us)
}

fn micros(time: Duration) -> f64 {
    1e6 * time.as_secs_f64()
}
