//! Copy and fill.

use gpu_kernels::engine::run::job::MAX_OPERANDS;
use gpu_kernels::families::builtin::{COPY, COPY_EACH, FILL};
use smallvec::SmallVec;

use crate::launch::operands::Operands;
use crate::mat::arguments::{Destination, Destinations, Inputs, Selection};
use crate::mat::output::{AnyDestination, AnyOutput};
use crate::mat::spec::MatSpec;
use crate::mat::{GpuMat, MatView};
use crate::runtime::stream::Stream;
use crate::types::error::Result;
use crate::types::pixel::PixelKind;
use crate::types::scalar::Scalar;

/// # Copy and fill
///
/// A mask is on the source or the destination, and has one channel or as many as the image.
/// Elements that it leaves out keep their value, and are 0 in a new matrix.
///
/// ```
/// # use gpu_core::{Device, HostMat, Size};
/// # let stream = Device::best()?.stream()?;
/// let size = Size::new(2, 2);
/// let image = stream.upload(&HostMat::new(size, vec![1u8, 2, 3, 4])?)?;
/// let mask = stream.upload(&HostMat::new(size, vec![1u8, 0, 0, 2])?)?;
/// let mut nines = stream.filled::<u8>(size, 9)?;
/// stream.copy_into(&image, nines.masked_mut(&mask))?;
/// assert_eq!(stream.download(&nines)?.as_slice(), [1, 9, 9, 4]);
/// let cut_out = stream.copy(image.masked(&mask))?;
/// assert_eq!(stream.download(&cut_out)?.as_slice(), [1, 0, 0, 4]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
impl Stream {
    /// A new matrix with the same bits.
    #[doc(alias = "clone")]
    pub fn copy<P: PixelKind>(&self, from: impl Selection<Pixel = P>) -> Result<GpuMat<P>> {
        let (from, mask) = from.as_selection();
        Ok(self.new_matrix(from.spec(), |to| self.copy_to(from, to.under(mask)))?.assume())
    }

    /// Copies the bits of `from` into `to`, which has the same size and type.
    #[doc(alias = "copyTo", alias = "gridCopy")]
    pub fn copy_into<P: PixelKind>(
        &self,
        from: impl Selection<Pixel = P>,
        mut to: impl Destination<Pixel = P>,
    ) -> Result<()> {
        let (from, mask) = from.as_selection();
        self.copy_to(from, to.as_destination().also_under(mask)?)
    }

    /// Copies two to four matrices into as many, in one launch. All have one size, and each pair
    /// one type. [`Masked::new`](crate::Masked::new) puts the destinations under one mask.
    ///
    /// ```
    /// # use gpu_core::{Device, Masked, Size};
    /// # let stream = Device::best()?.stream()?;
    /// # let size = Size::new(4, 4);
    /// # let (color, mut fused_color) = (stream.zeros::<[u8; 3]>(size)?, stream.zeros(size)?);
    /// # let (depth, mut fused_depth) = (stream.zeros::<f32>(size)?, stream.zeros(size)?);
    /// # let closer = stream.zeros::<u8>(size)?;
    /// stream.copy_each((&color, &depth), Masked::new((&mut fused_color, &mut fused_depth), &closer))?;
    /// # Ok::<(), gpu_core::Error>(())
    /// ```
    #[doc(alias = "gridCopy", alias = "zipPtr")]
    pub fn copy_each<Pixels>(
        &self,
        from: impl Inputs<Pixels = Pixels>,
        mut to: impl Destinations<Pixels = Pixels>,
    ) -> Result<()> {
        let (to, mask) = to.as_destinations();
        self.copy_pairs(&from.as_inputs(), &to, mask)
    }

    /// Sets every pixel of `to` to `value`.
    #[doc(alias = "setTo")]
    pub fn fill(&self, mut to: impl Destination, value: impl Into<Scalar>) -> Result<()> {
        self.fill_with(to.as_destination(), value.into())
    }

    /// A new matrix whose every pixel is `value`. `spec` is a [`Size`](crate::Size), or any
    /// [`MatSpec`].
    pub fn filled<P: PixelKind>(
        &self,
        spec: impl Into<MatSpec<P>>,
        value: impl Into<Scalar>,
    ) -> Result<GpuMat<P>> {
        let value = value.into();
        self.new_matrix(spec, |to| self.fill_with(to.under(None), value))
    }

    pub(crate) fn copy_to(&self, from: MatView<'_>, to: AnyDestination<'_>) -> Result<()> {
        to.pixel_type().require(from.pixel_type(), "destination")?;
        Operands::onto(&[from], &to).transform(self, &COPY.get(to.is_masked())[from.depth()], &())
    }

    fn copy_pairs(
        &self,
        from: &[MatView<'_>],
        to: &[AnyOutput<'_>],
        mask: Option<MatView<'_>>,
    ) -> Result<()> {
        let mut pairs = SmallVec::<[_; MAX_OPERANDS]>::new();
        for (from, to) in from.chunks(1).zip(to.chunks(1)) {
            to[0].pixel_type().require(from[0].pixel_type(), "destination")?;
            pairs.push(Operands::new(from, to, mask));
        }
        Operands::transform_each(&pairs, self, COPY_EACH.get(mask.is_some()))
    }

    pub(super) fn fill_with(&self, to: AnyDestination<'_>, value: Scalar) -> Result<()> {
        let kernel = &FILL.get(to.is_masked())[to.pixel_type().depth()];
        Operands::onto(&[], &to).transform(self, kernel, &value.pattern(to.pixel_type())?)
    }
}
