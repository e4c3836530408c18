//! A whole frame's work in twelve steps, as separate calls and in a batch.

use std::collections::VecDeque;
use std::time::Instant;

use anyhow::{Result, ensure};
use gpu_bench_report::{Pace, PipelineRow};
use gpu_core::{
    Device, GpuMat, HostMat, MatView, MatViewMut, MinMaxLoc, Pending, Size, Stream, Threshold,
};
use gpu_image::{
    Blur, Border, ConvertColour, Format, Frame, Interpolation, Morph, Morphology, Resize,
    StructuringElement,
};

use crate::host::python;
use crate::timer::{Timer, median};

const SIZES: [Size; 2] = [Size::new(640, 480), Size::new(1920, 1080)];
const BORDER: Border = Border::Replicate;
/// The frames that take turns, so that no two in a row are in the same buffer.
const FRAMES: usize = 32;
/// The host reads a frame's result once it has queued this many more.
const AHEAD: usize = 4;
const SAMPLES: usize = 21;

type Found = Pending<Option<MinMaxLoc<u8>>>;

pub(crate) fn measure(stream: &Stream, timer: &Timer) -> Vec<PipelineRow> {
    let row = |name: String, measure: &dyn Fn() -> Result<[Pace; 2]>| {
        let [separate, batched] = timer.sample_once(&name, measure)?;
        Some(PipelineRow { name, separate, batched })
    };
    let mut rows = Vec::new();
    for size in SIZES {
        rows.extend(row(format!("pipeline/{size}"), &|| motion(stream, size)));
    }
    rows.extend(row("pipeline/changing".into(), &|| changing(stream)));
    for size in SIZES {
        let name = format!("pipeline/python/{size}");
        let figures = python(timer, &name, &["pipeline", &size.to_string()]);
        rows.extend(figures.map(|[a, b, c, d]| PipelineRow {
            name,
            separate: Pace { host_us: a, frame_us: b },
            batched: Pace { host_us: c, frame_us: d },
        }));
    }
    rows
}

/// Finds where a camera's frames differ most from their background.
pub(crate) struct Detector {
    background: GpuMat<u8>,
    square: StructuringElement,
}

impl Detector {
    pub(crate) fn new(stream: &Stream, frame: Size) -> Result<Self> {
        let background = stream.filled(Size::new(frame.width / 2, frame.height / 2), 128)?;
        let square = StructuringElement::rectangle(Size::new(3, 3))?.border(BORDER);
        Ok(Self { background, square })
    }

    /// The twelve steps. The last searches the `density` of the changes.
    pub(crate) fn find(
        &mut self,
        stream: &Stream,
        frame: MatView<'_>,
        mut density: MatViewMut<'_, u8>,
    ) -> gpu_core::Result<Found> {
        let Self { background, square } = self;
        let grey = stream.convert_colour::<u8>(Frame::new(frame, Format::Bgr)?, Format::Grey)?;
        let small = stream.resize(&grey, background.size(), Interpolation::Linear)?;
        let clean = stream.median_blur(&small, 3, BORDER)?;
        let smooth = stream.gaussian_blur(&clean, Size::new(5, 5), [1.0; 2], BORDER)?;
        let change = stream.eval::<u8>(smooth.expr().abs_diff(&*background))?;
        let moved = stream.eval::<u8>(change.expr().threshold(12, Threshold::Binary(255.0)))?;
        let cores = stream.morph(&moved, Morph::Erode, square)?;
        let opened = stream.morph(&cores, Morph::Dilate, square)?;
        let kept = stream.bitwise_and(&change, &opened)?;
        stream.box_blur_into(&kept, Size::new(5, 5), BORDER, &mut density)?;
        stream.eval_assign(background, |old| old * 0.875 + smooth.expr() * 0.125)?;
        stream.min_max_loc(&density)
    }
}

/// A function that takes a camera's next frame through a detector.
fn camera(
    stream: &Stream,
    size: Size,
) -> Result<impl FnMut(&Stream) -> gpu_core::Result<Found> + use<>> {
    let mut random = fastrand::Rng::with_seed(1);
    let frame = |_| {
        let pixels = (0..size.area()).map(|_| [(); 3].map(|()| random.u8(..)));
        stream.upload(&HostMat::new(size, pixels.collect::<Vec<_>>())?)
    };
    let frames = (0..FRAMES).map(frame).collect::<Result<Vec<_>, _>>()?;
    let (mut detector, mut number) = (Detector::new(stream, size)?, 0);
    let mut density = stream.zeros(detector.background.size())?;
    Ok(move |stream: &Stream| {
        number += 1;
        detector.find(stream, frames[number % FRAMES].view().into_dyn(), density.view_mut())
    })
}

/// A batch on this GPU must first find what separate calls find on the CPU.
fn motion(stream: &Stream, size: Size) -> Result<[Pace; 2]> {
    let cpu = Device::cpu()?.stream()?;
    let (mut next, mut on_cpu) = (camera(stream, size)?, camera(&cpu, size)?);
    for _ in 0..20 {
        ensure!(stream.batch(&mut next)?.wait()? == on_cpu(&cpu)?.wait()?, "the result is wrong");
    }
    both_ways(stream, next)
}

/// Twelve steps whose kernels are drawn afresh for each frame, so that no graph can serve.
fn changing(stream: &Stream) -> Result<[Pace; 2]> {
    let zeros = || stream.zeros::<u8>(SIZES[0]);
    let (a, b, mut to, mut random) = (zeros()?, zeros()?, zeros()?, fastrand::Rng::with_seed(1));
    both_ways(stream, |stream| {
        for _ in 0..11 {
            match random.u8(..4) {
                0 => stream.min_into(&a, &b, &mut to),
                1 => stream.max_into(&a, &b, &mut to),
                2 => stream.copy_into(&a, &mut to),
                _ => stream.fill(&mut to, 7),
            }?;
        }
        stream.min_max_loc(&to)
    })
}

/// The two ways take turns, so that both meet the same host.
fn both_ways(
    stream: &Stream,
    mut frame: impl FnMut(&Stream) -> gpu_core::Result<Found>,
) -> Result<[Pace; 2]> {
    let mut samples = [const { Vec::new() }; 2];
    for _ in 0..SAMPLES {
        samples[0].push(pace(|| frame(stream))?);
        samples[1].push(pace(|| stream.batch(&mut frame))?);
    }
    Ok(samples.map(|paces| {
        let middle = |of: fn(&Pace) -> f64| median(&mut paces.iter().map(of).collect::<Vec<_>>());
        Pace { host_us: middle(|it| it.host_us), frame_us: middle(|it| it.frame_us) }
    }))
}

fn pace(mut frame: impl FnMut() -> gpu_core::Result<Found>) -> Result<Pace> {
    const COUNT: u32 = 200;
    let (start, mut in_calls, mut queued) = (Instant::now(), 0.0, VecDeque::new());
    for _ in 0..COUNT {
        let call = Instant::now();
        queued.push_back(frame()?);
        in_calls += call.elapsed().as_secs_f64();
        if queued.len() > AHEAD {
            queued.pop_front().map(|found| found.wait()).transpose()?;
        }
    }
    queued.iter().try_for_each(|found| found.wait().map(drop))?;
    let [host_us, frame_us] =
        [in_calls, start.elapsed().as_secs_f64()].map(|total| 1e6 * total / f64::from(COUNT));
    Ok(Pace { host_us, frame_us })
}
