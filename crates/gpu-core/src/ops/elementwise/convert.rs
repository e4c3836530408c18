//! Conversion between depths.

use gpu_kernels::Depth;
use gpu_kernels::families::builtin::CONVERT;
use gpu_kernels::families::elementwise::convert::Affine;

use crate::launch::operands::Operands;
use crate::mat::arguments::{Destination, Selection};
use crate::mat::output::AnyDestination;
use crate::mat::{GpuMat, MatView};
use crate::runtime::stream::Stream;
use crate::types::error::Result;
use crate::types::pixel::{Pixel, PixelType};
use crate::types::scale::Scale;

/// # Conversion
///
/// The channel count stays. Results round to nearest even. An integer saturates, and is 0 for NaN.
/// Masks work as they do for a copy.
///
/// ```
/// # use gpu_core::{Device, HostMat, Scale, Size};
/// # let stream = Device::best()?.stream()?;
/// let image = stream.upload(&HostMat::new(Size::new(1, 1), vec![[0u8, 64, 255]])?)?;
/// let centred = stream.convert::<[f32; 3]>(&image, Scale::new(1.0 / 128.0, -1.0))?;
/// assert_eq!(stream.download(&centred)?.as_slice(), [[-1.0, -0.5, 0.9921875]]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
impl Stream {
    /// A new matrix of `Q` with the scaled values.
    #[doc(alias = "convertTo", alias = "convertFp16")]
    pub fn convert<Q: Pixel>(&self, from: impl Selection, scale: Scale) -> Result<GpuMat<Q>> {
        let from = from.as_selection();
        let pixel = PixelType::new(Q::TYPE.depth(), from.0.channels())?.of_kind::<Q>()?;
        Ok(self.convert_to_new(from, pixel, scale)?.assume())
    }

    /// As [`convert`](Self::convert), for a depth that is known only at run time.
    pub fn convert_dyn(&self, from: impl Selection, depth: Depth, scale: Scale) -> Result<GpuMat> {
        let from = from.as_selection();
        self.convert_to_new(from, PixelType::new(depth, from.0.channels())?, scale)
    }

    /// Writes the scaled values into `to`, in its depth.
    #[doc(alias = "convertTo", alias = "assignTo")]
    pub fn convert_into(
        &self,
        from: impl Selection,
        scale: Scale,
        mut to: impl Destination,
    ) -> Result<()> {
        let (from, mask) = from.as_selection();
        self.convert_to(from, scale, to.as_destination().also_under(mask)?)
    }

    /// Scales the values in place.
    pub fn convert_assign(&self, mut matrix: impl Destination, scale: Scale) -> Result<()> {
        let to = matrix.as_destination();
        self.convert_to(to.output.old_values(), scale, to)
    }

    fn convert_to_new(
        &self,
        (from, mask): (MatView<'_>, Option<MatView<'_>>),
        pixel: PixelType,
        scale: Scale,
    ) -> Result<GpuMat> {
        self.new_matrix((from.size(), pixel), |to| self.convert_to(from, scale, to.under(mask)))
    }

    pub(crate) fn convert_to(
        &self,
        from: MatView<'_>,
        scale: Scale,
        to: AnyDestination<'_>,
    ) -> Result<()> {
        let depth = to.pixel_type().depth();
        to.pixel_type().require(PixelType::new(depth, from.channels())?, "destination")?;
        if scale == Scale::NONE && depth == from.depth() {
            return self.copy_to(from, to);
        }
        let kernel = &CONVERT.get(to.is_masked())[from.depth()][depth];
        Operands::onto(&[from], &to).transform(
            self,
            kernel,
            &Affine::new(scale.alpha(), scale.beta()),
        )
    }
}
