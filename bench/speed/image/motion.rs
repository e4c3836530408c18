//! The rows of the twelve steps in a batch, up to the image that the last one searches.

use anyhow::Result;
use gpu_core::{Depth, Device, Size, Stream};
use gpu_image::Format;

use super::likeness::Likeness;
use super::naive::Picture;
use super::work::{HD, Row, Work, noise};
use crate::pipeline::Detector;

pub(super) const ROWS: &[Row] = &[
    ("motion/640x480", |stream| motion(stream, Size::new(640, 480))),
    ("motion/1920x1080", |stream| motion(stream, HD)),
];

/// Each step has its own tests, so the CPU stands in for the oracle.
fn motion(stream: &Stream, size: Size) -> Result<Work> {
    let ((image, _), cpu) = (noise(size, Format::Bgr)?, Device::cpu()?.stream()?);
    let mut density = cpu.zeros::<u8>(Size::new(size.width / 2, size.height / 2))?;
    drop(Detector::new(&cpu, size)?.find(&cpu, cpu.upload(&image)?.view(), density.view_mut())?);
    let expected = Picture::of(density.size(), 1, cpu.download(&density)?.into_buffer());
    let mut detector = Detector::new(stream, size)?;
    Work::into_depth(stream, (&image, Depth::U8), (expected, 0.0), move |stream, from, to| {
        stream.batch(|stream| detector.find(stream, from, to.into_typed()?).map(drop))
    })
    .map(|work| work.with(Likeness::SmoothValues))
}
