//! Resizing.

use gpu_core::extend::{AnyOutput, Blank, Gathering, copy, invalid, upload_table};
use gpu_core::{Depth, GpuMat, Input, MatView, Output, Pixel, PixelKind, Result, Size, Stream};
use gpu_geometry_kernels::axis::Axis;
use gpu_geometry_kernels::kernels::{
    CONVOLVE, ENLARGE_LINEAR, RESIZE_CUBIC, RESIZE_LINEAR, RESIZE_WORDS, WEIGH,
};
use gpu_geometry_kernels::moves::Progression;
use gpu_geometry_kernels::table::Weighed;
use gpu_geometry_kernels::weights::{Curve, Weighting};

use super::kernels::blender;
use super::rearrange::pick;
use crate::border::Border;
use crate::operands::{
    MAX_SIDE, has_wide_tiles, new_image, output_of, require_result, require_sides,
};

/// How to find an image's value between its pixels. A warp takes the first three.
///
/// The nearest kinds take any pixel, and the others `u8`, `u16`, `i16`, `f16` and `f32`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// One pixel. A resize takes the one at the start of the new pixel, as OpenCV does.
    Nearest,
    /// Two pixels along each axis.
    #[default]
    Linear,
    /// Four, with OpenCV's a = −0.75.
    Cubic,
    /// The pixel at the new one's centre, which is Pillow's nearest.
    NearestExact,
    /// The mean of what the new pixel covers. If either axis grows, it blends two pixels, as in OpenCV.
    Area,
    /// Pillow's linear filter, which widens to take in every pixel when the image shrinks.
    AntialiasedLinear,
    /// Its cubic one, with a = −0.5.
    AntialiasedCubic,
}

impl Interpolation {
    /// Its weights for pixels of `depth`, if they come from a table.
    pub(super) fn weighting(self, depth: Depth) -> Option<Weighting> {
        let curve = match self {
            Self::Area => Curve::Area,
            Self::AntialiasedLinear => Curve::Triangle,
            Self::AntialiasedCubic => Curve::Keys,
            _ => return None,
        };
        Some(Weighting { curve, rounds_each: curve != Curve::Area && depth == Depth::U8 })
    }

    /// Whether it is Pillow's, and so knows only sizes and no factor.
    pub(super) fn goes_by_size(self) -> bool {
        matches!(self, Self::NearestExact | Self::AntialiasedLinear | Self::AntialiasedCubic)
    }
}

/// Resizing, to a size or by factors.
///
/// ```
/// # use gpu_core::{Device, HostMat, Size};
/// # use gpu_image::*;
/// # let stream = Device::best()?.stream()?;
/// let row = stream.upload(&HostMat::new(Size::new(3, 1), vec![10u8, 90, 250])?)?;
/// let wider = stream.resize(&row, Size::new(7, 1), Interpolation::Linear)?;
/// assert_eq!(stream.download(&wider)?.as_slice(), [10, 21, 56, 90, 159, 227, 250]);
///
/// let doubled = stream.resize_by(&row, [2.0, 1.0], Interpolation::Nearest)?;
/// assert_eq!(stream.download(&doubled)?.as_slice(), [10, 10, 90, 90, 250, 250]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
pub trait Resize {
    /// The image at `size`.
    fn resize<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        size: Size,
        interpolation: Interpolation,
    ) -> Result<GpuMat<P>>;

    /// Writes the image at the size of `to`.
    fn resize_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        interpolation: Interpolation,
        to: impl Output<Pixel = P>,
    ) -> Result<()>;

    /// The image, that many times as wide and as high. Its size is rounded, but as in OpenCV it is the
    /// factors that place its pixels.
    fn resize_by<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        factors: [f64; 2],
        interpolation: Interpolation,
    ) -> Result<GpuMat<P>>;

    /// Writes that into a matrix of its size.
    fn resize_by_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        factors: [f64; 2],
        interpolation: Interpolation,
        to: impl Output<Pixel = P>,
    ) -> Result<()>;
}

impl Resize for Stream {
    fn resize<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        size: Size,
        interpolation: Interpolation,
    ) -> Result<GpuMat<P>> {
        let (from, axes) = (from.as_input(), between(from.as_input().size(), size)?);
        new_image(self, size, from.pixel_type(), |to| resize(self, from, axes, interpolation, to))
    }

    fn resize_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        interpolation: Interpolation,
        mut to: impl Output<Pixel = P>,
    ) -> Result<()> {
        let (from, to) = (from.as_input(), output_of(&mut to));
        resize(self, from, between(from.size(), to.size())?, interpolation, to)
    }

    fn resize_by<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        factors: [f64; 2],
        interpolation: Interpolation,
    ) -> Result<GpuMat<P>> {
        let (from, axes) = (from.as_input(), by_factors(from.as_input().size(), factors)?);
        new_image(self, target_of(axes), from.pixel_type(), |to| {
            resize(self, from, axes, interpolation, to)
        })
    }

    fn resize_by_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        factors: [f64; 2],
        interpolation: Interpolation,
        mut to: impl Output<Pixel = P>,
    ) -> Result<()> {
        let from = from.as_input();
        resize(self, from, by_factors(from.size(), factors)?, interpolation, output_of(&mut to))
    }
}

fn between(from: Size, to: Size) -> Result<[Axis; 2]> {
    let (from, to) = (require_sides(from, "input")?, require_sides(to, "result")?);
    Ok([0, 1].map(|axis| Axis::between(from[axis], to[axis])))
}

fn by_factors(size: Size, factors: [f64; 2]) -> Result<[Axis; 2]> {
    Axis::by_factors(require_sides(size, "input")?, factors).ok_or_else(|| {
        invalid(format!(
            "the factors {factors:?} must leave each side of {size} at 1 to {MAX_SIDE}"
        ))
    })
}

fn target_of([x, y]: [Axis; 2]) -> Size {
    Size::new(x.target as usize, y.target as usize)
}

/// The size of an image of `size` that has grown by `factors`.
pub fn scaled(size: Size, factors: [f64; 2]) -> Result<Size> {
    by_factors(size, factors).map(target_of)
}

/// The pixels that [`Interpolation::NearestExact`] takes. No closed form repeats the rounding of
/// Pillow's running sum, so the host works them out.
pub(super) fn centres(axis: Axis) -> impl Iterator<Item = i32> {
    let step = f64::from(axis.source) / f64::from(axis.target);
    let places = std::iter::successors(Some(step / 2.0), move |place| Some(place + step));
    places.take(axis.target as usize).map(move |place| (place as i32).min(axis.source as i32 - 1))
}

fn resize(
    stream: &Stream,
    from: MatView<'_>,
    axes: [Axis; 2],
    interpolation: Interpolation,
    to: AnyOutput<'_>,
) -> Result<()> {
    require_result(from, target_of(axes), to)?;
    let (outputs, steps) = (&[to], axes.map(|axis| Progression { start: 0, step: axis.step }));
    let kernels = match interpolation {
        Interpolation::Nearest => return pick(stream, &[from], steps, Border::Replicate, to),
        Interpolation::NearestExact => {
            let picks = axes.into_iter().flat_map(centres).collect();
            let list = upload_table(stream, picks, to.size().width + to.size().height)?;
            return pick(stream, &[from, list.view().into_dyn()], steps, Border::Replicate, to);
        }
        Interpolation::Cubic => &RESIZE_CUBIC,
        _ => &RESIZE_LINEAR,
    };
    let (kernel, _) = blender(kernels, from)?;
    if from.size() == to.size() {
        // A tap with no weight would still spread a NaN.
        return copy(stream, from, to);
    }
    let Some(weighting) = interpolation.weighting(from.depth()) else {
        let gathering = Gathering { sources: &[from], outputs };
        if from.depth() == Depth::U8 && matches!(from.channels(), 3 | 4) && !has_wide_tiles(stream)
        {
            let kernels = &RESIZE_WORDS[usize::from(interpolation == Interpolation::Cubic)];
            if gathering.try_launch(stream, &kernels[from.channels() - 3], &axes)?.is_some() {
                return Ok(());
            }
        }
        let is_linear_on_rgb =
            interpolation == Interpolation::Linear && from.pixel_type() == <[u8; 3]>::TYPE;
        let kernel = if is_linear_on_rgb && axes[1].step < 1.0 && from.cols() > 1 {
            &ENLARGE_LINEAR
        } else {
            kernel
        };
        return gathering.launch(stream, kernel, &axes);
    };
    let weighed = Weighed::new(weighting, axes, [0; 2], axes.map(|axis| axis.target));
    let table = Blank::<i32>::new(stream, Size::new(weighed.entries() as usize, 1))?;
    Gathering { sources: &[], outputs: &[table.output()] }.launch(stream, &WEIGH, &weighed)?;
    let (table, (kernel, _)) = (table.finish(stream)?, blender(&CONVOLVE, from)?);
    Gathering { sources: &[from, table.view().into_dyn()], outputs }
        .launch(stream, kernel, &weighed)
}
