//! The operands of an image row, its call, and the check of its result.

use anyhow::{Result, ensure};
use gpu_core::{
    Depth, GpuMat, GpuMatND, HostMat, MatView, MatViewMut, PixelType, Scale, Size, Stream,
};
use gpu_image::{Format, Yuv};

use super::likeness::Likeness;
use super::naive::Picture;

pub(super) const HD: Size = Size::new(1920, 1080);
pub(super) const UHD: Size = Size::new(3840, 2160);
pub(super) const NV12: Format = Format::Nv12(Yuv::Bt601);
/// Calls take turns over this much of each operand, which is well past the cache.
const ROTATION_BYTES: usize = 150_000_000;
/// A row makes fewer calls than this, so a small operand needs no more copies.
const MOST_TURNS: usize = 512;
const CHECKED_ELEMENTS: usize = 3000;

pub(super) type Row = (&'static str, fn(&Stream) -> Result<Work>);

pub(super) type Operation =
    Box<dyn FnMut(&Stream, &[MatView<'_>], &mut GpuMatND) -> gpu_core::Result<()>>;

pub(super) struct Work {
    /// Copies of one random image. A call takes `batch` of them.
    pub(super) inputs: Vec<GpuMat>,
    pub(super) batch: usize,
    pub(super) outputs: Vec<GpuMatND>,
    pub(super) calls: usize,
    pub(super) likeness: Likeness,
    operation: Operation,
    /// The output with all its rows below each other, and how far an element may be from that.
    expected: (Picture, f64),
}

/// Random bytes as a frame of `format`.
pub(super) fn noise(size: Size, format: Format) -> Result<(HostMat, Picture)> {
    let size = Size::new(size.width, size.height * if format == NV12 { 3 } else { 2 } / 2);
    let mut bytes = vec![0u8; size.area() * format.channels()];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    let picture = Picture::of(size, format.channels(), bytes.clone());
    Ok((
        HostMat::from_bytes((size, PixelType::new(Depth::U8, format.channels())?), bytes)?,
        picture,
    ))
}

pub(super) fn copies<T>(
    bytes: usize,
    least: usize,
    make: impl Fn() -> gpu_core::Result<T>,
) -> Result<Vec<T>> {
    let turns = ROTATION_BYTES.div_ceil(bytes * least).min(MOST_TURNS);
    (0..turns * least).map(|_| Ok(make()?)).collect()
}

impl Work {
    pub(super) fn new(
        stream: &Stream,
        (image, batch): (&HostMat, usize),
        (shape, pixel): (&[usize], PixelType),
        expected: (Picture, f64),
        operation: Operation,
    ) -> Result<Self> {
        let inputs = copies(image.as_bytes().len(), batch, || stream.upload(image))?;
        let outputs = copies(shape.iter().product::<usize>() * pixel.bytes(), 1, || {
            stream.zeros_nd_dyn(shape, pixel)
        })?;
        Ok(Self {
            inputs,
            batch,
            outputs,
            calls: 0,
            likeness: Likeness::Values,
            operation,
            expected,
        })
    }

    pub(super) fn with(self, likeness: Likeness) -> Self {
        Self { likeness, ..self }
    }

    /// From one image to another of the same depth.
    pub(super) fn of_image(
        stream: &Stream,
        image: &HostMat,
        expected: (Picture, f64),
        operation: impl FnMut(&Stream, MatView<'_>, MatViewMut<'_>) -> gpu_core::Result<()> + 'static,
    ) -> Result<Self> {
        Self::into_depth(stream, (image, image.pixel_type().depth()), expected, operation)
    }

    /// From one image to another of `depth`.
    pub(super) fn into_depth(
        stream: &Stream,
        (image, depth): (&HostMat, Depth),
        expected: (Picture, f64),
        mut operation: impl FnMut(&Stream, MatView<'_>, MatViewMut<'_>) -> gpu_core::Result<()>
        + 'static,
    ) -> Result<Self> {
        let (Size { width, height }, pixel) =
            (expected.0.size, PixelType::new(depth, expected.0.channels)?);
        let operation: Operation =
            Box::new(move |stream, from, to| operation(stream, from[0], to.as_2d_mut()?));
        Self::new(stream, (image, 1), (&[height, width], pixel), expected, operation)
    }

    pub(super) fn call(&mut self, stream: &Stream) -> Result<()> {
        let (first, output) =
            (self.calls * self.batch % self.inputs.len(), self.calls % self.outputs.len());
        let views: Vec<_> = self.inputs[first..][..self.batch].iter().map(GpuMat::view).collect();
        self.calls += 1;
        Ok((self.operation)(stream, &views, &mut self.outputs[output])?)
    }

    /// Makes the first call, and holds a sample of its elements against the oracle.
    pub(super) fn check(&mut self, stream: &Stream) -> Result<()> {
        self.call(stream)?;
        let rows = self.outputs[0].as_2d()?.into_channels(1)?;
        let found = stream.download(&stream.convert::<f64>(rows, Scale::NONE)?)?;
        let (expected, tolerance) = &self.expected;
        for index in
            std::iter::repeat_with(|| fastrand::usize(..rows.size().area())).take(CHECKED_ELEMENTS)
        {
            let (x, y) = (index % rows.cols(), index / rows.cols());
            let right = expected.at(x / expected.channels, y, x % expected.channels);
            let right = if rows.depth() == Depth::U8 { right.clamp(0.0, 255.0) } else { right };
            ensure!(
                (found.as_slice()[index] - right).abs() <= *tolerance,
                "at ({x}, {y}), it must be {right}"
            );
        }
        Ok(())
    }
}
