//! Thresholds that follow the image.

use gpu_core::extend::{AnyOutput, Operands};
use gpu_core::{GpuMat, Input, MatView, Output, PixelKind, Result, Size, Stream};
use gpu_filter_kernels::join::Exceeds;
use gpu_filter_kernels::kernels::EXCEEDS;

use super::blur::{bell, box_blur, separable};
use super::operands::{filtered, require_odd};
use super::plan::Plan;
use crate::border::Border;
use crate::operands::{output_of, require_result};

/// The mean of a square with an odd side, rounded to the image's depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LocalMean {
    /// With equal weights.
    Box(usize),
    /// With those of a Gaussian whose sigma follows from the side.
    Gaussian(usize),
}

/// Telling ink from paper where the light is uneven.
///
/// ```
/// # use gpu_core::{Device, HostMat, Size};
/// # use gpu_image::*;
/// # let stream = Device::best()?.stream()?;
/// let row = stream.upload(&HostMat::new(Size::new(6, 1), vec![90u8, 60, 96, 100, 70, 104])?)?;
/// let ink = stream.adaptive_threshold(&row, LocalMean::Box(3), 5.0, [255.0, 0.0], Border::Replicate)?;
/// assert_eq!(stream.download(&ink)?.as_slice(), [0, 255, 0, 0, 255, 0]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
pub trait AdaptiveThreshold {
    /// The second of `values` where an element is greater than its `mean` minus `offset`, and elsewhere the
    /// first. OpenCV's border is [`Border::Replicate`].
    #[doc(alias = "adaptiveThreshold")]
    fn adaptive_threshold<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        mean: LocalMean,
        offset: f64,
        values: [f64; 2],
        border: Border,
    ) -> Result<GpuMat<P>>;

    /// Writes that into `to`.
    fn adaptive_threshold_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        mean: LocalMean,
        offset: f64,
        values: [f64; 2],
        border: Border,
        to: impl Output<Pixel = P>,
    ) -> Result<()>;
}

impl AdaptiveThreshold for Stream {
    fn adaptive_threshold<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        mean: LocalMean,
        offset: f64,
        values: [f64; 2],
        border: Border,
    ) -> Result<GpuMat<P>> {
        let from = from.as_input();
        filtered(self, from, |to| adaptive_threshold(self, from, mean, offset, values, border, to))
    }

    fn adaptive_threshold_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        mean: LocalMean,
        offset: f64,
        values: [f64; 2],
        border: Border,
        mut to: impl Output<Pixel = P>,
    ) -> Result<()> {
        adaptive_threshold(self, from.as_input(), mean, offset, values, border, output_of(&mut to))
    }
}

fn adaptive_threshold(
    stream: &Stream,
    from: MatView<'_>,
    mean: LocalMean,
    offset: f64,
    values: [f64; 2],
    border: Border,
    to: AnyOutput<'_>,
) -> Result<()> {
    require_result(from, from.size(), to)?;
    let (LocalMean::Box(side) | LocalMean::Gaussian(side)) = mean;
    let size = Size::new(side, side);
    let sides = require_odd(size)?;
    let means: GpuMat = filtered(stream, from, |to| match mean {
        LocalMean::Box(_) => box_blur(stream, from, size, border.into(), to),
        LocalMean::Gaussian(_) => {
            let weights = separable(sides.map(|side| bell(side, 0.0)));
            Plan::sums(weights, sides, border.into())?.run(stream, from, to)
        }
    })?;
    // Between integers, the margin can be a whole number, which `f32` does not round.
    let margin = if from.depth().is_float() { -offset } else { (-offset).floor() };
    let exceeds = Exceeds { margin: margin as f32, values: values.map(|value| value as f32) };
    Operands::new(&[from, means.view()], &[to], None).transform(
        stream,
        EXCEEDS.get(from.depth()),
        &exceeds,
    )
}
