//! Element-wise minimum and maximum.

use gpu_kernels::families::builtin;

use crate::launch::operands::Operands;
use crate::mat::arguments::{AnyOperand, Destination, Input, Operand};
use crate::mat::output::AnyDestination;
use crate::mat::{GpuMat, MatView};
use crate::runtime::stream::Stream;
use crate::types::error::Result;
use crate::types::pixel::PixelKind;

/// An element-wise function of two operands.
#[derive(Clone, Copy)]
pub(crate) struct Pairwise {
    kernels: &'static builtin::PairwiseEntries,
    /// The scalar that changes nothing. A NaN must do the same, and integers cannot hold one.
    neutral: f64,
}

pub(crate) static MIN: Pairwise = Pairwise { kernels: &builtin::MIN, neutral: f64::INFINITY };
pub(crate) static MAX: Pairwise = Pairwise { kernels: &builtin::MAX, neutral: f64::NEG_INFINITY };

/// # Minimum and maximum
///
/// `b` is a matrix of `a`'s size and type, or a [`Scalar`](crate::Scalar). With one NaN the result
/// is the other operand, and −0 is less than +0. A destination may be masked.
///
/// ```
/// # use gpu_core::{Device, HostMat, Size};
/// # let stream = Device::best()?.stream()?;
/// let mut image = stream.upload(&HostMat::new(Size::new(1, 1), vec![[64u8, 128, 192]])?)?;
/// let capped = stream.min(&image, [100, 150, 50])?;
/// assert_eq!(stream.download(&capped)?.as_slice(), [[64, 128, 50]]);
/// stream.max_assign(&mut image, 100)?;
/// assert_eq!(stream.download(&image)?.as_slice(), [[100, 128, 192]]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
impl Stream {
    /// A new matrix with the lesser of each pair of elements.
    pub fn min<P: PixelKind>(
        &self,
        a: impl Input<Pixel = P>,
        b: impl Operand<P>,
    ) -> Result<GpuMat<P>> {
        Ok(MIN.new_matrix(self, a.as_input(), b.as_operand())?.assume())
    }

    /// Writes the lesser of each pair of elements into `to`.
    pub fn min_into<P: PixelKind>(
        &self,
        a: impl Input<Pixel = P>,
        b: impl Operand<P>,
        mut to: impl Destination<Pixel = P>,
    ) -> Result<()> {
        MIN.apply(self, Some(a.as_input()), b.as_operand(), to.as_destination())
    }

    /// Lowers each element of `a` to that of `b` where that is less.
    pub fn min_assign<P: PixelKind>(
        &self,
        mut a: impl Destination<Pixel = P>,
        b: impl Operand<P>,
    ) -> Result<()> {
        MIN.apply(self, None, b.as_operand(), a.as_destination())
    }

    /// A new matrix with the greater of each pair of elements.
    pub fn max<P: PixelKind>(
        &self,
        a: impl Input<Pixel = P>,
        b: impl Operand<P>,
    ) -> Result<GpuMat<P>> {
        Ok(MAX.new_matrix(self, a.as_input(), b.as_operand())?.assume())
    }

    /// Writes the greater of each pair of elements into `to`.
    pub fn max_into<P: PixelKind>(
        &self,
        a: impl Input<Pixel = P>,
        b: impl Operand<P>,
        mut to: impl Destination<Pixel = P>,
    ) -> Result<()> {
        MAX.apply(self, Some(a.as_input()), b.as_operand(), to.as_destination())
    }

    /// Raises each element of `a` to that of `b` where that is greater.
    pub fn max_assign<P: PixelKind>(
        &self,
        mut a: impl Destination<Pixel = P>,
        b: impl Operand<P>,
    ) -> Result<()> {
        MAX.apply(self, None, b.as_operand(), a.as_destination())
    }
}

impl Pairwise {
    fn new_matrix(self, stream: &Stream, a: MatView<'_>, b: AnyOperand<'_>) -> Result<GpuMat> {
        stream.new_matrix(a.spec(), |to| self.apply(stream, Some(a), b, to.under(None)))
    }

    /// Without `a`, this works in place.
    pub(crate) fn apply(
        self,
        stream: &Stream,
        a: Option<MatView<'_>>,
        b: AnyOperand<'_>,
        to: AnyDestination<'_>,
    ) -> Result<()> {
        let a = a.unwrap_or_else(|| to.output.old_values());
        let (pixel, depth) = (a.pixel_type(), a.depth());
        to.pixel_type().require(pixel, "destination")?;
        match b {
            AnyOperand::Matrix(b) => {
                b.layout().require_like(a.layout(), "second operand")?;
                let kernel = &self.kernels.matrix.get(to.is_masked())[depth];
                Operands::onto(&[a, b], &to).transform(stream, kernel, &())
            }
            AnyOperand::Scalar(b) => {
                let b = b.map(|b| if b.is_nan() && !depth.is_float() { self.neutral } else { b });
                let kernel = &self.kernels.scalar.get(to.is_masked())[depth];
                Operands::onto(&[a], &to).transform(stream, kernel, &b.pattern(pixel)?)
            }
        }
    }
}
