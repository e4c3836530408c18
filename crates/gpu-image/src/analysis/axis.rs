//! Reductions along one axis.

use gpu_analysis_kernels::axis::Lines;
use gpu_analysis_kernels::kernels::{EXTREMES, SUMS};
use gpu_core::extend::{AnyOutput, Gathering, copy, invalid, require_size, require_type};
use gpu_core::{
    Depth, GpuMat, Input, InputND, MatView, MatViewMut, MatViewND, Output, PixelKind, PixelType,
    Result, Size, Stream,
};

use super::operands::{new_matrix, pixel_of};
use crate::operands::output_of;

/// The axis that a reduction takes away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    /// Each row becomes one pixel.
    X,
    /// Each column becomes one pixel.
    Y,
    /// Each pixel becomes one element.
    Channels,
}

/// What becomes of a line of elements.
///
/// Extremes skip NaN, and take the first of equals. A line of nothing but NaN gives NaN, and the index 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reduction {
    /// The least.
    Min,
    /// The greatest.
    Max,
    /// The sum. Integers are added exactly, and floats in `f64`.
    Sum,
    /// That over the line's length.
    Mean,
    /// The index of the least.
    #[doc(alias = "reduceArgMin")]
    ArgMin,
    /// The index of the greatest.
    #[doc(alias = "reduceArgMax")]
    ArgMax,
}

impl Reduction {
    /// The depth of its result, unless the caller names one.
    fn depth(self, from: Depth) -> Depth {
        match self {
            Self::Min | Self::Max => from,
            Self::Sum | Self::Mean => Depth::F64,
            Self::ArgMin | Self::ArgMax => Depth::I32,
        }
    }
}

/// Reductions along one axis, in one launch.
///
/// The result's pixel `Q` can have any depth, and is rounded as a conversion is. One that cannot hold every
/// index is refused. With [`Dyn`](gpu_core::Dyn), an extreme keeps its depth, an index is `i32`, and the
/// others are `f64`.
///
/// ```
/// # use gpu_core::{Device, HostMat, Size};
/// # use gpu_image::*;
/// # let stream = Device::best()?.stream()?;
/// let image = stream.upload(&HostMat::new(Size::new(3, 2), vec![250u8, 251, 9, 1, 2, 4])?)?;
/// let sums = stream.reduce::<i32>(&image, Axis::X, Reduction::Sum)?;
/// assert_eq!(stream.download(&sums)?.as_slice(), [510, 7]);
///
/// let mut scores = stream.zeros_nd::<f32>(&[21, 1, 2])?;
/// stream.fill(scores.plane_mut(&[15])?.col_mut(1)?, 0.5)?;
/// let classes = stream.reduce_planes::<u8>(&scores, Reduction::ArgMax)?;
/// assert_eq!(stream.download(&classes)?.as_slice(), [0, 15]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
pub trait Reduce {
    /// The `reduction` of each line along `axis`. Along x and y, each channel has its own.
    fn reduce<Q: PixelKind>(
        &self,
        from: impl Input,
        axis: Axis,
        reduction: Reduction,
    ) -> Result<GpuMat<Q>>;

    /// Writes that into `to`, in its depth.
    fn reduce_into(
        &self,
        from: impl Input,
        axis: Axis,
        reduction: Reduction,
        to: impl Output,
    ) -> Result<()>;

    /// One image of all the planes, which are along the third dimension from the end. Any dimensions before
    /// that are a batch, whose images lie below each other.
    fn reduce_planes<Q: PixelKind>(
        &self,
        from: impl InputND,
        reduction: Reduction,
    ) -> Result<GpuMat<Q>>;

    /// Writes that into `to`, in its depth.
    fn reduce_planes_into(
        &self,
        from: impl InputND,
        reduction: Reduction,
        to: impl Output,
    ) -> Result<()>;
}

impl Reduce for Stream {
    fn reduce<Q: PixelKind>(
        &self,
        from: impl Input,
        axis: Axis,
        reduction: Reduction,
    ) -> Result<GpuMat<Q>> {
        let from = from.as_input();
        let (size, channels) = reduced(from, axis);
        let pixel = pixel_of::<Q>(reduction.depth(from.depth()), channels)?;
        new_matrix(self, (size, pixel), |to| reduce(self, from, axis, reduction, to))
    }

    fn reduce_into(
        &self,
        from: impl Input,
        axis: Axis,
        reduction: Reduction,
        mut to: impl Output,
    ) -> Result<()> {
        reduce(self, from.as_input(), axis, reduction, output_of(&mut to))
    }

    fn reduce_planes<Q: PixelKind>(
        &self,
        from: impl InputND,
        reduction: Reduction,
    ) -> Result<GpuMat<Q>> {
        let from = from.as_view().into_dyn();
        let ([batch, _, height, width], depth) = (as_batch(&from)?, reduction.depth(from.depth()));
        let spec = (Size::new(width, batch * height), pixel_of::<Q>(depth, from.channels())?);
        new_matrix(self, spec, |to| reduce_planes(self, from, reduction, to))
    }

    fn reduce_planes_into(
        &self,
        from: impl InputND,
        reduction: Reduction,
        mut to: impl Output,
    ) -> Result<()> {
        reduce_planes(self, from.as_view().into_dyn(), reduction, output_of(&mut to))
    }
}

/// The size and the channels of a result.
fn reduced(from: MatView<'_>, axis: Axis) -> (Size, usize) {
    match axis {
        Axis::X => (Size::new(1, from.rows()), from.channels()),
        Axis::Y => (Size::new(from.cols(), 1), from.channels()),
        Axis::Channels => (from.size(), 1),
    }
}

fn as_batch(from: &MatViewND<'_>) -> Result<[usize; 4]> {
    match from.shape() {
        &[ref batch @ .., planes, height, width] if !from.is_empty() => {
            Ok([batch.iter().product(), planes, height, width])
        }
        shape => Err(invalid(format!(
            "the shape is {shape:?}, but must end in planes, rows and columns, with no 0"
        ))),
    }
}

fn require_result(to: AnyOutput<'_>, (size, channels): (Size, usize)) -> Result<()> {
    require_type(
        to.pixel_type(),
        PixelType::new(to.pixel_type().depth(), channels)?,
        "destination",
    )?;
    require_size(to.size(), size, "destination")
}

fn reduce(
    stream: &Stream,
    from: MatView<'_>,
    axis: Axis,
    reduction: Reduction,
    to: AnyOutput<'_>,
) -> Result<()> {
    if from.is_empty() {
        return Err(invalid(format!("the input is {}, which has nothing to reduce", from.size())));
    }
    require_result(to, reduced(from, axis))?;
    match axis {
        Axis::X => launch(stream, from, (true, from.cols()), reduction, to),
        Axis::Y => launch(stream, from, (false, from.rows()), reduction, to),
        Axis::Channels if !from.is_continuous() => {
            reduce(stream, stream.copy(from)?.view(), axis, reduction, to)
        }
        Axis::Channels => {
            let (pixels, length) = (from.size().area(), from.channels());
            let lines = from.into_shape(Size::new(length, pixels), 1)?;
            reshaped(stream, to, Size::new(1, pixels), |to| {
                launch(stream, lines, (true, length), reduction, to)
            })
        }
    }
}

fn reduce_planes(
    stream: &Stream,
    from: MatViewND<'_>,
    reduction: Reduction,
    to: AnyOutput<'_>,
) -> Result<()> {
    let [batch, planes, height, width] = as_batch(&from)?;
    require_result(to, (Size::new(width, batch * height), from.channels()))?;
    if !from.is_continuous() {
        return reduce_planes(stream, stream.copy_nd(&from)?.view(), reduction, to);
    }
    let rows = from.into_shape(&[batch * planes, height * width])?;
    let (rows, size) = (rows.as_2d()?, Size::new(height * width, batch));
    reshaped(stream, to, size, |to| launch(stream, rows, (false, planes), reduction, to))
}

/// Reduces each run of `length` rows to one row of `to`.
pub fn reduce_runs(
    stream: &Stream,
    from: MatView<'_>,
    length: usize,
    reduction: Reduction,
    mut to: MatViewMut<'_>,
) -> Result<()> {
    launch(stream, from, (false, length), reduction, output_of(&mut to))
}

/// Has `write` fill `to` in another `size`. If its rows have gaps, that goes through a copy.
fn reshaped(
    stream: &Stream,
    to: AnyOutput<'_>,
    size: Size,
    write: impl FnOnce(AnyOutput<'_>) -> Result<()>,
) -> Result<()> {
    let pixel = to.pixel_type();
    match to.into_shape(size, pixel.channels()) {
        Ok(to) => write(to),
        Err(_) => {
            let packed: GpuMat = new_matrix(stream, (size, pixel), write)?;
            copy(stream, packed.view().into_shape(to.size(), pixel.channels())?, to)
        }
    }
}

fn launch(
    stream: &Stream,
    from: MatView<'_>,
    (go_across, length): (bool, usize),
    reduction: Reduction,
    to: AnyOutput<'_>,
) -> Result<()> {
    use Reduction::*;
    let (depth, is_index) = (to.pixel_type().depth(), matches!(reduction, ArgMin | ArgMax));
    let last_index = match depth {
        Depth::F16 => 1 << 11,
        Depth::F32 => 1 << f32::MANTISSA_DIGITS,
        _ => depth.integers().map_or(i32::MAX, |[_, greatest]| greatest),
    };
    if is_index && length > last_index as usize + 1 {
        return Err(invalid(format!(
            "{depth} cannot hold every index of {length} elements; ask for i32"
        )));
    }
    let size =
        [to.size().width * to.pixel_type().channels(), to.size().height].map(|side| side as u32);
    let mut lines = Lines::new(go_across, length as u32, from.depth(), (size, depth));
    (lines.is_other_kind, lines.is_index) = (matches!(reduction, Max | ArgMax | Mean), is_index);
    let kernels = if matches!(reduction, Sum | Mean) { &SUMS } else { &EXTREMES };
    Gathering { sources: &[from], outputs: &[to] }.launch(stream, &kernels[from.depth()], &lines)
}
