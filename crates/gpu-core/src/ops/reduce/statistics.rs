//! Sums, and what is made of them: means, standard deviations, counts and norms.

use gpu_kernels::engine::run::reduce::{NOTHING, RawResult};
use gpu_kernels::families::statistics::samples::Measure;

use super::{EACH_CHANNEL, StatisticEntries, overall};
use crate::expr::traits::Expression;
use crate::launch::pending::Pending;
use crate::runtime::stream::Stream;
use crate::types::error::Result;
use crate::types::pixel::{PixelKind, Total};
use crate::types::results::MeanStdDev;

/// A measure of the size of all elements together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Norm {
    /// The sum of the absolute values.
    #[doc(alias = "NORM_L1", alias = "absSum")]
    L1,
    /// The root of the sum of the squares.
    #[doc(alias = "NORM_L2", alias = "sqrSum")]
    L2,
    /// The greatest absolute value. As in a maximum, NaN is skipped.
    #[doc(alias = "NORM_INF")]
    Infinity,
}

type Sums<P> = <P as PixelKind>::PerChannel<<P as PixelKind>::Sum>;
type Spreads<P> = <P as PixelKind>::PerChannel<Option<MeanStdDev>>;

/// # Sums
///
/// Each takes a matrix or an [`Expr`](crate::Expr), under a one-channel mask or not, in one launch.
/// Values are added in `f64`, and a NaN among them makes the sum NaN. With one device and driver, the
/// same input always gives the same bits.
///
/// ```
/// # use gpu_core::{Device, HostMat, Norm, Size};
/// # let stream = Device::best()?.stream()?;
/// let image = stream.upload(&HostMat::new(Size::new(2, 1), vec![[3u8, 0], [7, 200]])?)?;
/// assert_eq!(stream.sum(&image)?.wait()?, [10, 200]);
/// assert_eq!(stream.count_non_zero(image.expr().gt(5))?.wait()?, 2);
/// assert_eq!(stream.norm(image.expr() - [3, 100], Norm::L1)?.wait()?, 204.0);
/// let [first, _] = stream.mean_std_dev(&image)?.wait()?;
/// assert_eq!(first.map(|first| (first.mean, first.std_dev)), Some((5.0, 2.0)));
/// # Ok::<(), gpu_core::Error>(())
/// ```
impl Stream {
    /// The sum of each channel, as a [`PixelKind::Sum`]. That of an integer matrix is exact.
    #[doc(alias = "calcSum")]
    pub fn sum<E: Expression>(&self, values: E) -> Result<Pending<Sums<E::Pixel>>> {
        self.reduce_values(
            values.as_values(),
            StatisticEntries::SUM,
            EACH_CHANNEL,
            |results, shape| {
                E::Pixel::per_channel(shape.channels, |channel| Total::of(parts(results, channel)))
            },
        )
    }

    /// The mean and the standard deviation of each channel, or `None` if no pixel is selected.
    #[doc(alias = "meanStdDev", alias = "mean")]
    pub fn mean_std_dev<E: Expression>(&self, values: E) -> Result<Pending<Spreads<E::Pixel>>> {
        self.reduce_values(
            values.as_values(),
            StatisticEntries::SPREAD,
            EACH_CHANNEL,
            |results, shape| {
                E::Pixel::per_channel(shape.channels, |channel| {
                    let result = results.get(channel).filter(|&&result| result != NOTHING)?;
                    let [mean, std_dev] = result.map(f64::from_bits);
                    Some(MeanStdDev { mean, std_dev })
                })
            },
        )
    }

    /// The number of elements that are not zero, over all channels. NaN is not zero.
    #[doc(alias = "countNonZero")]
    pub fn count_non_zero(&self, values: impl Expression) -> Result<Pending<usize>> {
        self.reduce_values(
            values.as_values(),
            StatisticEntries::SUM,
            overall(Measure::NonZero),
            |results, _| parts(results, 0)[0] as usize,
        )
    }

    /// The norm of all elements together, which is 0 if there are none. For the distance between
    /// two matrices, give their difference.
    #[doc(alias = "calcNorm", alias = "calcNormDiff")]
    pub fn norm(&self, values: impl Expression, norm: Norm) -> Result<Pending<f64>> {
        let (statistic, measure) = match norm {
            Norm::L1 => (StatisticEntries::SUM, Measure::Magnitude),
            Norm::L2 => (StatisticEntries::SUM, Measure::Square),
            Norm::Infinity => (StatisticEntries::EXTREMA, Measure::Magnitude),
        };
        self.reduce_values(values.as_values(), statistic, overall(measure), |results, _| {
            parts(results, 0)[0]
        })
    }
}

/// The two numbers that make up a sum. An empty matrix has no results.
fn parts(results: &[RawResult], channel: usize) -> [f64; 2] {
    results.get(channel).map_or([0.0; 2], |result| result.map(f64::from_bits))
}
