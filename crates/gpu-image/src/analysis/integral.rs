//! Integral images.

use gpu_analysis_kernels::integral::{BAND, Layers};
use gpu_analysis_kernels::kernels::{
    INTEGRAL_OF_F32, INTEGRAL_OF_F64, INTEGRAL_OF_I16, INTEGRAL_OF_U8, INTEGRAL_OF_U16,
    Integration, SHORT_INTEGRAL_OF_U8,
};
use gpu_core::extend::{AnyOutput, Gathering, invalid, require_size, require_type};
use gpu_core::{Depth, GpuMat, Input, MatView, Output, PixelKind, PixelType, Result, Size, Stream};

use super::operands::{made_by, new_matrix, pixel_of, require_image};
use crate::operands::output_of;

/// The sums of all that is above and to the left, from which any rectangle's sum takes four reads.
///
/// The result has one more column and one more row, and its first of each is zeros. The image is `u8`, `u16`,
/// `i16`, `f32` or `f64`. The result's pixel `Q` is `i32`, `f32`, or `f64`, which is also what
/// [`Dyn`](gpu_core::Dyn) gives. Integers are added exactly, and `i32` is refused if it could overflow.
///
/// ```
/// # use gpu_core::{Device, HostMat, Size};
/// # use gpu_image::*;
/// # let stream = Device::best()?.stream()?;
/// let image = stream.upload(&HostMat::new(Size::new(2, 2), vec![1u8, 2, 3, 4])?)?;
/// assert_eq!(stream.download(&stream.integral::<i32>(&image)?)?.as_slice(), [0, 0, 0, 0, 1, 3, 0, 4, 10]);
/// assert_eq!(stream.download(&stream.integral_of_squares::<f64>(&image)?)?.as_slice()[8], 30.0);
/// # Ok::<(), gpu_core::Error>(())
/// ```
pub trait Integrate {
    /// The integral of each channel.
    fn integral<Q: PixelKind>(&self, from: impl Input) -> Result<GpuMat<Q>>;

    /// Writes that into `to`, in its depth.
    fn integral_into(&self, from: impl Input, to: impl Output) -> Result<()>;

    /// The integral of the squares.
    #[doc(alias = "sqrIntegral", alias = "integral2")]
    fn integral_of_squares<Q: PixelKind>(&self, from: impl Input) -> Result<GpuMat<Q>>;

    /// Writes that into `to`, in its depth.
    fn integral_of_squares_into(&self, from: impl Input, to: impl Output) -> Result<()>;
}

impl Integrate for Stream {
    fn integral<Q: PixelKind>(&self, from: impl Input) -> Result<GpuMat<Q>> {
        new_integral(self, from.as_input(), false)
    }

    fn integral_into(&self, from: impl Input, mut to: impl Output) -> Result<()> {
        integral(self, from.as_input(), false, output_of(&mut to))
    }

    fn integral_of_squares<Q: PixelKind>(&self, from: impl Input) -> Result<GpuMat<Q>> {
        new_integral(self, from.as_input(), true)
    }

    fn integral_of_squares_into(&self, from: impl Input, mut to: impl Output) -> Result<()> {
        integral(self, from.as_input(), true, output_of(&mut to))
    }
}

fn size_of_integral(from: MatView<'_>) -> Result<Size> {
    require_image(from, "input").map(|_| Size::new(from.cols() + 1, from.rows() + 1))
}

fn new_integral<Q: PixelKind>(
    stream: &Stream,
    from: MatView<'_>,
    has_squares: bool,
) -> Result<GpuMat<Q>> {
    let spec = (size_of_integral(from)?, pixel_of::<Q>(Depth::F64, from.channels())?);
    new_matrix(stream, spec, |to| integral(stream, from, has_squares, to))
}

fn integral(
    stream: &Stream,
    from: MatView<'_>,
    has_squares: bool,
    to: AnyOutput<'_>,
) -> Result<()> {
    let depth = to.pixel_type().depth();
    require_size(to.size(), size_of_integral(from)?, "destination")?;
    require_type(to.pixel_type(), PixelType::new(depth, from.channels())?, "destination")?;
    let largest = from
        .depth()
        .integers()
        .map_or(f64::INFINITY, |[least, greatest]| f64::from(greatest).max(-f64::from(least)));
    let can_overflow =
        largest.powi(1 + i32::from(has_squares)) * from.size().area() as f64 > i32::MAX.into();
    let (kernels, total) = match (from.depth(), depth) {
        (_, Depth::I32) if can_overflow => {
            return Err(invalid(format!(
                "this integral of {} of {} may not fit i32; ask for f64",
                from.size(),
                from.depth()
            )));
        }
        (_, Depth::U8 | Depth::I8 | Depth::U16 | Depth::I16 | Depth::F16) => {
            return Err(invalid(format!("an integral is i32, f32 or f64, not {depth}")));
        }
        (Depth::U8, Depth::I32) => (&SHORT_INTEGRAL_OF_U8, Depth::I32),
        (Depth::U8, _) => (&INTEGRAL_OF_U8, Depth::F64),
        (Depth::U16, _) => (&INTEGRAL_OF_U16, Depth::F64),
        (Depth::I16, _) => (&INTEGRAL_OF_I16, Depth::F64),
        (Depth::F32, _) => (&INTEGRAL_OF_F32, Depth::F64),
        (Depth::F64, _) => (&INTEGRAL_OF_F64, Depth::F64),
        (other, _) => {
            return Err(invalid(format!(
                "an integral takes u8, u16, i16, f32 or f64, not {other}"
            )));
        }
    };
    let is_raw = total == depth && (depth == Depth::I32 || from.depth().is_float());
    integrate(
        stream,
        from,
        (kernels, total),
        Layers { are_two: false, has_squares, is_raw, depth },
        to,
    )
}

/// The integral of bytes above that of their squares. Each is an integer of the size of `depth`, which
/// wraps around.
pub(super) fn wrapping_moments(stream: &Stream, from: MatView<'_>, depth: Depth) -> Result<GpuMat> {
    let (Size { width, height }, pixel) =
        (size_of_integral(from)?, PixelType::new(depth, from.channels())?);
    let kernels = if depth == Depth::I32 { &SHORT_INTEGRAL_OF_U8 } else { &INTEGRAL_OF_U8 };
    let layers = Layers { are_two: true, has_squares: true, is_raw: true, depth };
    new_matrix(stream, (Size::new(width, 2 * height), pixel), |to| {
        integrate(stream, from, (kernels, depth), layers, to)
    })
}

/// `total` is a depth of the size that the kernels sum in.
fn integrate(
    stream: &Stream,
    from: MatView<'_>,
    (kernels, total): (&'static Integration, Depth),
    layers: Layers,
    to: AnyOutput<'_>,
) -> Result<()> {
    let spec = (
        [from.cols() * from.channels() * layers.count() as usize, from.rows().div_ceil(BAND)],
        total,
    );
    let bands = made_by(stream, (&kernels.bands, layers), &[from], spec)?;
    let above = made_by(stream, (kernels.above, ()), &[bands.view()], spec)?;
    Gathering { sources: &[from, above.view()], outputs: &[to] }.launch(
        stream,
        &kernels.rows,
        &layers,
    )
}
