//! The least and greatest values, and where they are.

use gpu_kernels::engine::run::reduce::{NOTHING, RawResult};
use gpu_kernels::families::statistics::samples::Measure;
use gpu_kernels::{Element, Point};

use super::{EACH_CHANNEL, StatisticEntries, overall};
use crate::expr::traits::Expression;
use crate::launch::pending::{Pending, ResultShape};
use crate::runtime::stream::Stream;
use crate::types::error::Result;
use crate::types::pixel::PixelKind;
use crate::types::results::{MinMax, MinMaxLoc};

type Extremes<P> = Option<MinMax<<P as PixelKind>::Value>>;
pub(crate) type Locations<P> =
    <P as PixelKind>::PerChannel<Option<MinMaxLoc<<P as PixelKind>::Value>>>;

/// # Extrema
///
/// Each takes a matrix or an [`Expr`](crate::Expr), under a one-channel mask or not. NaN is skipped.
/// The result is `None` if nothing is left: the view is empty, the mask selects nothing, or all
/// is NaN.
impl Stream {
    /// The least and greatest element over all channels, in one launch.
    #[doc(alias = "minMax", alias = "findMinMax")]
    pub fn min_max<E: Expression>(&self, values: E) -> Result<Pending<Extremes<E::Pixel>>> {
        self.reduce_values(
            values.as_values(),
            StatisticEntries::EXTREMA,
            overall(Measure::Value),
            |results, _| {
                let MinMaxLoc { min, max, .. } = decode(results.first_chunk()?, 1)?;
                Some(MinMax { min, max })
            },
        )
    }

    /// The least and greatest value of each channel, and where each first occurs, in one launch.
    ///
    /// The result is one `Option<MinMaxLoc>` for a lone element such as `u8`, an array of them for
    /// an array, and a `Vec` of them with `f64` values for [`Dyn`](crate::Dyn).
    ///
    /// ```
    /// # use gpu_core::{Device, HostMat, Point, Size};
    /// # let stream = Device::best()?.stream()?;
    /// let size = Size::new(4, 1);
    /// let scores = stream.upload(&HostMat::new(size, vec![f32::NAN, 1.0, 5.0, -2.0])?)?;
    /// let mask = stream.upload(&HostMat::new(size, vec![1u8, 1, 0, 1])?)?;
    /// let found = stream.min_max_loc(scores.masked(&mask))?.wait()?.unwrap();
    /// assert_eq!((found.max, found.max_loc), (1.0, Point::new(1, 0)));
    /// # Ok::<(), gpu_core::Error>(())
    /// ```
    #[doc(alias = "minMaxLoc", alias = "findMinMaxLoc")]
    pub fn min_max_loc<E: Expression>(&self, values: E) -> Result<Pending<Locations<E::Pixel>>> {
        self.reduce_values(
            values.as_values(),
            StatisticEntries::EXTREMA,
            EACH_CHANNEL,
            locations::<E::Pixel>,
        )
    }
}

pub(crate) fn locations<P: PixelKind>(
    results: &[RawResult],
    searched: ResultShape,
) -> Locations<P> {
    P::per_channel(searched.channels, |channel| {
        decode(results.as_chunks().0.get(channel)?, searched.width)
    })
}

fn decode<T: Element>(&[min, max]: &[RawResult; 2], width: usize) -> Option<MinMaxLoc<T>> {
    let value = |[bits, _]: RawResult| T::round_from_f64(f64::from_bits(bits));
    let point = |[_, index]: RawResult| Point::new(index as usize % width, index as usize / width);
    (min != NOTHING).then(|| MinMaxLoc {
        min: value(min),
        max: value(max),
        min_loc: point(min),
        max_loc: point(max),
    })
}
