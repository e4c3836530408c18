//! The mask of the pixels that lie between two colours.

use gpu_kernels::Depth;
use gpu_kernels::families::builtin::IN_RANGE;

use crate::launch::operands::Operands;
use crate::mat::arguments::{Input, Output};
use crate::mat::output::AnyOutput;
use crate::mat::{GpuMat, MatView};
use crate::runtime::stream::Stream;
use crate::types::error::{Error, Result};
use crate::types::scalar::Scalar;

/// # Ranges
impl Stream {
    /// A mask that is 255 where every channel is at least `low` and at most `high`, and 0 elsewhere. A pixel
    /// has up to four channels, and NaN is in no range.
    ///
    /// ```
    /// # use gpu_core::{Device, HostMat, Size};
    /// # let stream = Device::best()?.stream()?;
    /// let hsv = stream.upload(&HostMat::new(Size::new(2, 1), vec![[60u8, 200, 90], [60, 20, 90]])?)?;
    /// let green = stream.in_range(&hsv, [40, 80, 50], [80, 255, 255])?;
    /// assert_eq!(stream.download(&green)?.as_slice(), [255, 0]);
    /// # Ok::<(), gpu_core::Error>(())
    /// ```
    #[doc(alias = "inRange")]
    pub fn in_range(
        &self,
        from: impl Input,
        low: impl Into<Scalar>,
        high: impl Into<Scalar>,
    ) -> Result<GpuMat<u8>> {
        let (from, bounds) = (from.as_input(), [low.into(), high.into()]);
        self.new_matrix(from.size(), |to| self.mask_range(from, bounds, to))
    }

    /// Writes that into `to`, which has one channel of `u8`.
    pub fn in_range_into(
        &self,
        from: impl Input,
        low: impl Into<Scalar>,
        high: impl Into<Scalar>,
        mut to: impl Output,
    ) -> Result<()> {
        self.mask_range(from.as_input(), [low.into(), high.into()], to.as_output().into())
    }

    fn mask_range(&self, from: MatView<'_>, bounds: [Scalar; 2], to: AnyOutput<'_>) -> Result<()> {
        let (pixel, depth) = (from.pixel_type(), from.depth());
        to.pixel_type().require(Depth::U8.into(), "destination")?;
        let kernels = IN_RANGE.get(pixel.channels() - 1);
        let kernels = kernels.ok_or_else(|| {
            Error::invalid(format!("a range has up to 4 channels, but this is {pixel}"))
        })?;
        let bounds = match depth.integers() {
            None => bounds,
            Some([least, greatest]) => {
                let [low, high] = [bounds[0].map(f64::ceil), bounds[1].map(f64::floor)];
                // Saturating these would bring an end of the depth into the range.
                let is_possible = low.values().iter().all(|&low| low <= greatest.into())
                    && high.values().iter().all(|&high| high >= least.into());
                if is_possible { [low, high] } else { [low.map(|_| 1.0), high.map(|_| 0.0)] }
            }
        };
        let words =
            |bound: Scalar| bound.pattern(pixel).map(|it| bytemuck::cast(it.first_bytes(depth)));
        let bounds = [words(bounds[0])?, words(bounds[1])?];
        Operands::new(&[from], &[to], None).transform(self, &kernels[depth], &bounds)
    }
}
