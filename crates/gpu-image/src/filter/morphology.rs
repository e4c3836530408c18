//! Erosion, dilation, and what is made of them.

use gpu_core::extend::{AnyOutput, Operands, copy, invalid};
use gpu_core::{Depth, GpuMat, Input, MatView, Output, PixelKind, Result, Scalar, Stream};
use gpu_filter_kernels::join::{AndNot, Plus};
use gpu_filter_kernels::kernels::{AND_NOT, PLUS};

use super::element::StructuringElement;
use super::operands::{filtered, outside, require_source};
use super::plan::{Plan, Total, Weights};
use crate::border::Border;
use crate::operands::{output_of, require_result};

/// An operation of morphology. Differences saturate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Morph {
    /// The least pixel under the element.
    Erode,
    /// The greatest. As in OpenCV, the element is not mirrored.
    Dilate,
    /// An erosion and then a dilation, which removes bright specks.
    Open,
    /// A dilation and then an erosion, which fills dark ones.
    Close,
    /// The dilation minus the erosion.
    Gradient,
    /// The image minus its opening.
    TopHat,
    /// Its closing minus the image.
    BlackHat,
    /// On bytes of 0 and 255: where the element's positive cells are all on, and its negative ones all off.
    HitOrMiss,
}

/// Erosion, dilation, and what is made of them. A NaN is skipped.
///
/// ```
/// # use gpu_core::{Device, HostMat, Size};
/// # use gpu_image::*;
/// # let stream = Device::best()?.stream()?;
/// let row = stream.upload(&HostMat::new(Size::new(7, 1), vec![0u8, 9, 0, 0, 7, 8, 7])?)?;
/// let element = StructuringElement::rectangle(Size::new(3, 1))?;
/// let mut result = stream.morph(&row, Morph::Dilate, &element)?;
/// assert_eq!(stream.download(&result)?.as_slice(), [9, 9, 9, 7, 8, 8, 8]);
///
/// stream.morph_into(&row, Morph::Open, &element, &mut result)?;
/// assert_eq!(stream.download(&result)?.as_slice(), [0, 0, 0, 0, 7, 7, 7]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
pub trait Morphology {
    /// The image after `operation`.
    #[doc(alias = "erode", alias = "dilate", alias = "morphologyEx")]
    fn morph<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        operation: Morph,
        element: &StructuringElement,
    ) -> Result<GpuMat<P>>;

    /// Writes that into `to`.
    fn morph_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        operation: Morph,
        element: &StructuringElement,
        to: impl Output<Pixel = P>,
    ) -> Result<()>;
}

impl Morphology for Stream {
    fn morph<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        operation: Morph,
        element: &StructuringElement,
    ) -> Result<GpuMat<P>> {
        let from = from.as_input();
        filtered(self, from, |to| morph(self, from, operation, element, to))
    }

    fn morph_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        operation: Morph,
        element: &StructuringElement,
        mut to: impl Output<Pixel = P>,
    ) -> Result<()> {
        morph(self, from.as_input(), operation, element, output_of(&mut to))
    }
}

/// An erosion or a dilation with all its iterations.
struct Step {
    plan: Plan,
    repeats: usize,
}

impl Step {
    /// The one that takes the `total` of the cells for which `counts` holds, on an image like `from`.
    fn new(
        total: Total,
        element: &StructuringElement,
        counts: fn(i8) -> bool,
        from: MatView<'_>,
    ) -> Result<Self> {
        let left_out = if total == Total::Least { f64::INFINITY } else { f64::NEG_INFINITY };
        let border = element.border.unwrap_or(Border::constant(left_out));
        outside(border, from)?;
        let (mut before, mut size) = (element.anchor_place()?, element.size);
        let mut repeats = element.iterations;
        let weights = match &element.cells {
            Some(cells) => Weights::Each(cells.iter().map(|&cell| counts(cell).into()).collect()),
            None => {
                // Rectangles add up to a larger one. Past twice the image, no border has anything new.
                for (axis, side) in [from.cols(), from.rows()].into_iter().enumerate() {
                    let reach = |once: usize| once.saturating_mul(repeats).min(2 * side);
                    let after = reach(size[axis] - 1 - before[axis]);
                    before[axis] = reach(before[axis]);
                    size[axis] = before[axis] + 1 + after;
                }
                repeats = 1;
                Weights::Even
            }
        };
        let offset = before.map(|place| -(place as i32));
        Ok(Self { plan: Plan { total, weights, size, offset, border }, repeats })
    }

    fn write(&self, stream: &Stream, from: MatView<'_>, to: AnyOutput<'_>) -> Result<()> {
        let mut latest: Option<GpuMat> = None;
        for _ in 1..self.repeats {
            let from = latest.as_ref().map_or(from, GpuMat::view);
            latest = Some(filtered(stream, from, |to| self.plan.run(stream, from, to))?);
        }
        match self.repeats {
            0 => copy(stream, from, to),
            _ => self.plan.run(stream, latest.as_ref().map_or(from, GpuMat::view), to),
        }
    }

    fn of(&self, stream: &Stream, from: MatView<'_>) -> Result<GpuMat> {
        filtered(stream, from, |to| self.write(stream, from, to))
    }
}

fn morph(
    stream: &Stream,
    from: MatView<'_>,
    operation: Morph,
    element: &StructuringElement,
    to: AnyOutput<'_>,
) -> Result<()> {
    require_source(from)?;
    require_result(from, from.size(), to)?;
    let step = |total| Step::new(total, element, |cell| cell != 0, from);
    let (erode, dilate) = (|| step(Total::Least), || step(Total::Greatest));
    let first = |operation| -> Result<GpuMat> {
        filtered(stream, from, |to| morph(stream, from, operation, element, to))
    };
    let subtract = |a: MatView<'_>, b: MatView<'_>| {
        Operands::new(&[a, b], &[to], None).transform(stream, PLUS.get(from.depth()), &Plus(-1.0))
    };
    match operation {
        Morph::Erode => erode()?.write(stream, from, to),
        Morph::Dilate => dilate()?.write(stream, from, to),
        Morph::Open => dilate()?.write(stream, first(Morph::Erode)?.view(), to),
        Morph::Close => erode()?.write(stream, first(Morph::Dilate)?.view(), to),
        Morph::Gradient => subtract(first(Morph::Dilate)?.view(), first(Morph::Erode)?.view()),
        Morph::TopHat => subtract(from, first(Morph::Open)?.view()),
        Morph::BlackHat => subtract(first(Morph::Close)?.view(), from),
        Morph::HitOrMiss => hit_or_miss(stream, from, element, to),
    }
}

fn hit_or_miss(
    stream: &Stream,
    from: MatView<'_>,
    element: &StructuringElement,
    to: AnyOutput<'_>,
) -> Result<()> {
    if from.depth() != Depth::U8 {
        return Err(invalid(format!("a hit-or-miss takes u8, not {}", from.depth())));
    }
    let hits = Step::new(Total::Least, element, |cell| cell > 0, from)?;
    if !element.cells.iter().flatten().any(|&cell| cell < 0) {
        return hits.write(stream, from, to);
    }
    let mut misses = Step::new(Total::Greatest, element, |cell| cell < 0, from)?;
    if let Some(Border::Constant(colour)) = element.border {
        // OpenCV erodes the inverted image here, with the same colour around it.
        let inverted: Vec<_> = colour.values().iter().map(|value| 255.0 - value).collect();
        misses.plan.border = Border::Constant(Scalar::new(&inverted)?);
    }
    let (hits, misses) = (hits.of(stream, from)?, misses.of(stream, from)?);
    Operands::new(&[hits.view(), misses.view()], &[to], None).transform(stream, &AND_NOT, &AndNot)
}
