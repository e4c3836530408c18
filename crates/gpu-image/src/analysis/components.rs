//! Connected components, and the places of the pixels that are not zero.

use gpu_analysis_kernels::MAX_PIXELS;
use gpu_analysis_kernels::kernels::{
    COUNT_PAGES, DESCRIBE, FIND_ROOTS, JOIN_SEAMS, JOIN_TILES, PACK, PAINT, PLACES, SUM_LABELS,
    SUM_PAGES,
};
use gpu_analysis_kernels::labels::bits::PAGE;
use gpu_analysis_kernels::labels::components::{RANKS, Shape};
use gpu_analysis_kernels::labels::statistics::TOTALS;
use gpu_core::extend::{AnyOutput, Blank, Gathering, invalid, require_size, require_type};
use gpu_core::{Depth, GpuMat, Input, MatView, Output, Pending, PixelType, Result, Size, Stream};

use super::operands::{made_by, new_matrix, require_grey};
use crate::operands::output_of;

/// The neighbours that a pixel is connected to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connectivity {
    /// Those that share a side.
    Four,
    /// Those that share a side or a corner.
    Eight,
}

/// The regions and the places of a mask, which is one channel of any depth. A pixel is set unless it is 0.
///
/// ```
/// # use gpu_core::{Device, HostMat, Size};
/// # use gpu_image::*;
/// # let stream = Device::best()?.stream()?;
/// let mask = stream.upload(&HostMat::new(Size::new(4, 2), vec![0u8, 0, 0, 9, 5, 5, 0, 9])?)?;
/// let (labels, count) = stream.connected_components(&mask, Connectivity::Eight)?;
/// assert_eq!(stream.download(&labels)?.as_slice(), [0, 0, 0, 1, 2, 2, 0, 1]);
///
/// let (boxes, centroids) = stream.component_stats(&labels, count.wait()?)?;
/// assert_eq!(stream.download(&boxes)?.as_slice()[1..], [[3, 0, 1, 2, 2], [0, 1, 2, 1, 2]]);
/// assert_eq!(stream.download(&centroids)?.as_slice()[2], [0.5, 1.0]);
///
/// let places = stream.find_non_zero(&mask)?;
/// assert_eq!(stream.download(&places)?.as_slice(), [[3, 0], [0, 1], [1, 1], [3, 1]]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
pub trait Components {
    /// Each pixel's label, and the count of labels. The background is 0, and counts even if it has no pixel.
    /// The components follow in the raster order of their first pixels.
    #[doc(alias = "connectedComponents")]
    fn connected_components(
        &self,
        mask: impl Input,
        connectivity: Connectivity,
    ) -> Result<(GpuMat<i32>, Pending<usize>)>;

    /// Writes the labels into `to`, which is `i32`.
    fn connected_components_into(
        &self,
        mask: impl Input,
        connectivity: Connectivity,
        to: impl Output,
    ) -> Result<Pending<usize>>;

    /// A row for each label below `count`: its box as x, y, width and height, and its area; and its centroid.
    ///
    /// `labels` is any image of `i32`. Other labels are left out, so a bound will do for the count, and spares
    /// the wait for it. A label with no pixel has zeros, and NaN as its centroid.
    #[doc(alias = "connectedComponentsWithStats")]
    #[expect(clippy::type_complexity, reason = "the two results are plain matrices")]
    fn component_stats(
        &self,
        labels: impl Input,
        count: usize,
    ) -> Result<(GpuMat<[i32; 5]>, GpuMat<[f64; 2]>)>;

    /// A row with the x and the y of each set pixel, in raster order. This waits for their count.
    #[doc(alias = "findNonZero")]
    fn find_non_zero(&self, mask: impl Input) -> Result<GpuMat<[i32; 2]>>;

    /// Writes the first of those into the column `to`, and leaves any later rows. It does not wait, and gives
    /// the count of all.
    fn find_non_zero_into(&self, mask: impl Input, to: impl Output) -> Result<Pending<usize>>;
}

impl Components for Stream {
    fn connected_components(
        &self,
        mask: impl Input,
        connectivity: Connectivity,
    ) -> Result<(GpuMat<i32>, Pending<usize>)> {
        let mask = mask.as_input();
        require_grey(mask, "mask")?;
        let labels = Blank::new(self, mask.size())?;
        let count = label(self, mask, connectivity, labels.output())?;
        Ok((labels.finish(self)?, count))
    }

    fn connected_components_into(
        &self,
        mask: impl Input,
        connectivity: Connectivity,
        mut to: impl Output,
    ) -> Result<Pending<usize>> {
        label(self, mask.as_input(), connectivity, output_of(&mut to))
    }

    fn component_stats(
        &self,
        labels: impl Input,
        count: usize,
    ) -> Result<(GpuMat<[i32; 5]>, GpuMat<[f64; 2]>)> {
        let (labels, size) = (labels.as_input(), Size::new(1, count));
        require_type(labels.pixel_type(), Depth::I32.into(), "labels")?;
        require_grey(labels, "labels")?;
        if count > MAX_PIXELS {
            return Err(invalid(format!("{count} labels are more than i32 has")));
        }
        let totals: GpuMat<[f64; TOTALS]> =
            new_matrix(self, (size, PixelType::new(Depth::F64, TOTALS)?), |totals| {
                Gathering { sources: &[labels], outputs: &[totals] }.launch(self, &SUM_LABELS, &())
            })?;
        let (boxes, centroids) = (Blank::new(self, size)?, Blank::new(self, size)?);
        let outputs = [boxes.output(), centroids.output()];
        Gathering { sources: &[totals.view().into_dyn()], outputs: &outputs }.launch(
            self,
            &DESCRIBE,
            &(),
        )?;
        Ok((boxes.finish(self)?, centroids.finish(self)?))
    }

    fn find_non_zero(&self, mask: impl Input) -> Result<GpuMat<[i32; 2]>> {
        let (bits, [across, _]) = pack(self, mask.as_input())?;
        let numbers = Numbers::of(self, bits.view(), 0)?;
        let places = Blank::new(self, Size::new(1, numbers.end.wait()?))?;
        numbers.list(self, across, places.output())?;
        places.finish(self)
    }

    fn find_non_zero_into(&self, mask: impl Input, mut to: impl Output) -> Result<Pending<usize>> {
        let to = output_of(&mut to);
        require_type(to.pixel_type(), PixelType::new(Depth::I32, 2)?, "destination")?;
        require_size(to.size(), Size::new(1, to.size().height), "destination")?;
        let (bits, [across, _]) = pack(self, mask.as_input())?;
        let numbers = Numbers::of(self, bits.view(), 0)?;
        numbers.list(self, across, to).map(|()| numbers.end)
    }
}

/// The bits of `mask`, the words in each of its rows, and those rows.
fn pack(stream: &Stream, mask: MatView<'_>) -> Result<(GpuMat, [u32; 2])> {
    let [width, height] = require_grey(mask, "mask")?;
    if mask.depth() != Depth::U8 {
        return pack(stream, stream.eval_dyn(mask.expr().ne(0), Depth::U8)?.view());
    }
    let across = width.div_ceil(u32::BITS);
    let bits =
        made_by(stream, (&PACK, ()), &[mask], ([(across * height) as usize, 1], Depth::I32))?;
    Ok((bits, [across, height]))
}

/// A number for each set bit of some words, in their order.
struct Numbers {
    counted: GpuMat,
    pages: GpuMat,
    /// One more than the last.
    end: Pending<usize>,
}

impl Numbers {
    fn of(stream: &Stream, words: MatView<'_>, first: u32) -> Result<Self> {
        let blank = |width, height| Blank::of(stream, Size::new(width, height), Depth::I32.into());
        let (counted, pages) =
            (blank(words.cols(), 2)?, blank(words.cols().div_ceil(PAGE as usize), 1)?);
        Gathering { sources: &[words], outputs: &[counted.output(), pages.output()] }.launch(
            stream,
            &COUNT_PAGES,
            &(),
        )?;
        let end = Gathering { sources: &[], outputs: &[pages.output()] }.report(
            stream,
            &SUM_PAGES,
            (first, 1),
            |results, _| f64::from_bits(results[0][0]) as usize,
        )?;
        Ok(Self { counted: counted.finish(stream)?, pages: pages.finish(stream)?, end })
    }

    /// Writes the place of each bit, in an image whose rows have `across` words.
    fn list(&self, stream: &Stream, across: u32, to: AnyOutput<'_>) -> Result<()> {
        Gathering { sources: &[self.counted.view(), self.pages.view()], outputs: &[to] }
            .launch(stream, &PLACES, &across)
    }
}

fn label(
    stream: &Stream,
    mask: MatView<'_>,
    connectivity: Connectivity,
    to: AnyOutput<'_>,
) -> Result<Pending<usize>> {
    require_type(to.pixel_type(), Depth::I32.into(), "destination")?;
    require_size(to.size(), mask.size(), "destination")?;
    let (bits, size) = pack(stream, mask)?;
    let (shape, ranks) = (
        Shape { size, has_corners: connectivity == Connectivity::Eight },
        mask.cols().div_ceil(2).min(RANKS as usize),
    );
    let parents: GpuMat =
        new_matrix(stream, (Size::new(bits.cols(), ranks + 1), Depth::I32), |parents| {
            let gathering = Gathering { sources: &[bits.view()], outputs: &[parents] };
            gathering.launch(stream, &JOIN_TILES, &shape)?;
            gathering.launch(stream, &JOIN_SEAMS, &shape)?;
            gathering.launch(stream, &FIND_ROOTS, &())
        })?;
    let roots = Numbers::of(stream, parents.row(ranks)?, 1)?;
    let sources = [bits.view(), parents.view(), roots.counted.view(), roots.pages.view()];
    Gathering { sources: &sources, outputs: &[to] }
        .launch(stream, &PAINT, &shape)
        .map(|()| roots.end)
}
