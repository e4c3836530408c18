//! The least and greatest values, and where they are.

use gpu_kernels::builtin::EXTREMA;
use gpu_kernels::engine::reduce::Finding;
use gpu_kernels::ops::extrema::NOWHERE;

use super::launch::{Items, Operands};
use crate::mat::Layout;
use crate::runtime::Receipt;
use crate::{Element, MatView, Pending, PixelKind, Point, Result, Selection, Stream};

/// The range of some values.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MinMax<T> {
    /// The least value.
    pub min: T,
    /// The greatest value.
    pub max: T,
}

/// The range of a channel, and the first pixel in row-major order at each end of it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MinMaxLoc<T> {
    /// The least value.
    pub min: T,
    /// The greatest value.
    pub max: T,
    /// Where the least value is, within the view.
    pub min_loc: Point,
    /// Where the greatest value is, within the view.
    pub max_loc: Point,
}

type Range<P> = Option<MinMax<<P as PixelKind>::Value>>;
pub(super) type Locations<P> =
    <P as PixelKind>::PerChannel<Option<MinMaxLoc<<P as PixelKind>::Value>>>;

/// # Extrema
///
/// NaN is skipped. The result is `None` if nothing is left: the view is empty, the mask selects
/// nothing, or all is NaN. A mask has one channel.
impl Stream {
    /// The least and greatest element over all channels, in one launch.
    #[doc(alias = "minMax", alias = "findMinMax")]
    pub fn min_max<S: Selection>(&self, pixels: S) -> Result<Pending<Range<S::Pixel>>> {
        let (view, mask) = pixels.as_selection();
        // Without a mask to keep in step with, the channels are just more columns.
        let items = if mask.is_some() { Items::Pixels } else { Items::Elements };
        let receipt = self.find_extrema(view, mask, items)?;
        Ok(Pending::new(receipt, view.layout(), |findings, _| {
            let channels = findings.as_chunks().0.iter().filter_map(|channel| decode(channel, 1));
            channels.map(|MinMaxLoc { min, max, .. }| MinMax { min, max }).reduce(|a, b| MinMax {
                min: Element::lesser(a.min, b.min),
                max: Element::greater(a.max, b.max),
            })
        }))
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
    pub fn min_max_loc<S: Selection>(&self, pixels: S) -> Result<Pending<Locations<S::Pixel>>> {
        let (view, mask) = pixels.as_selection();
        let receipt = self.find_extrema(view, mask, Items::Pixels)?;
        Ok(Pending::new(receipt, view.layout(), locations::<S::Pixel>))
    }

    fn find_extrema(
        &self,
        view: MatView<'_>,
        mask: Option<MatView<'_>>,
        items: Items,
    ) -> Result<Option<Receipt>> {
        let channels = if items == Items::Pixels { view.channels() } else { 1 };
        let family = EXTREMA.get(mask.is_some());
        let (kernels, layers) = match family.interleaved.get(channels - 1) {
            Some(kernels) => (kernels, 1),
            None => (&family.layered, channels),
        };
        let (entry, inputs) = (kernels[view.depth()].entry(), [view]);
        // SAFETY: the kernel is the one for this depth, channel count and mask, and it reports
        // two findings for each channel.
        unsafe {
            self.reduce(entry, (), Operands::new(items, &inputs, &[], mask), layers, 2 * channels)
        }
    }
}

pub(super) fn locations<P: PixelKind>(findings: &[Finding], searched: Layout) -> Locations<P> {
    P::per_channel(searched.pixel.channels(), |channel| {
        decode(findings.as_chunks().0.get(channel)?, searched.size.width)
    })
}

fn decode<T: Element>(&[min, max]: &[Finding; 2], width: usize) -> Option<MinMaxLoc<T>> {
    let value = |[bits, _]: Finding| T::nearest_to_f64(f64::from_bits(bits));
    let point = |[_, index]: Finding| Point::new(index as usize % width, index as usize / width);
    (min[1] != NOWHERE).then(|| MinMaxLoc {
        min: value(min),
        max: value(max),
        min_loc: point(min),
        max_loc: point(max),
    })
}
