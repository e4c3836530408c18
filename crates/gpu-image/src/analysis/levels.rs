//! Histograms, and what follows from how an image's values are spread.

use std::ops::Range;

use gpu_analysis_kernels::histogram::{Binning, MAX_BINS, MAX_SLOTS};
use gpu_analysis_kernels::kernels::{EQUALISE, HISTOGRAM, OTSU};
use gpu_core::extend::{AnyOutput, Blank, Gathering, as_kind, invalid, require_size, require_type};
use gpu_core::{
    Depth, Dyn, Expr, GpuMat, Input, MatView, Norm, Output, Pending, PixelKind, PixelType, Result,
    Selection, Size, Stream,
};

use super::look_up::look_up;
use super::operands::{new_matrix, pixel_of, require_grey, require_image};
use crate::operands::output_of;

/// What [`Levels::normalise`] makes of the values of all channels together.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Normalisation {
    /// The least becomes the first number, and the greatest the second. If all are equal, they become the first.
    #[doc(alias = "NORM_MINMAX")]
    Range(f64, f64),
    /// They are scaled so that this norm is that number. If it is 0, they stay 0.
    Norm(Norm, f64),
}

/// Histograms, and what follows from how an image's values are spread. The host waits for none of it.
///
/// ```
/// # use gpu_core::{Device, HostMat, Size};
/// # use gpu_image::*;
/// # let stream = Device::best()?.stream()?;
/// let image = stream.upload(&HostMat::new(Size::new(5, 1), vec![30u8, 30, 40, 180, 180])?)?;
/// assert_eq!(stream.download(&stream.histogram(&image, 4, 0.0..256.0)?)?.as_slice(), [3, 0, 2, 0]);
/// assert_eq!(stream.download(&stream.equalise(&image)?)?.as_slice(), [0, 0, 85, 255, 255]);
///
/// let level = stream.otsu_threshold(&image)?;
/// let bright = stream.eval::<u8>(image.expr().gt(level.expr()))?;
/// assert_eq!(stream.download(&bright)?.as_slice(), [0, 0, 0, 1, 1]);
///
/// let unit = stream.normalise::<f32>(&image, Normalisation::Range(0.0, 15.0))?;
/// assert_eq!(stream.download(&unit)?.as_slice(), [0.0, 0.0, 1.0, 15.0, 15.0]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
pub trait Levels {
    /// The exact counts in up to 65,536 equal `bins` over `range`, with a row for each channel. A value outside
    /// the range is left out, as is NaN. The image may be under a mask of one channel.
    #[doc(alias = "calcHist", alias = "histEven")]
    fn histogram(
        &self,
        from: impl Selection,
        bins: usize,
        range: Range<f64>,
    ) -> Result<GpuMat<i32>>;

    /// Writes that into `to`, which is `i32` and has a column for each bin.
    fn histogram_into(
        &self,
        from: impl Selection,
        range: Range<f64>,
        to: impl Output,
    ) -> Result<()>;

    /// Bytes with the histogram of each channel made as flat as it can be.
    #[doc(alias = "equalizeHist")]
    fn equalise<P: PixelKind>(&self, from: impl Input<Pixel = P>) -> Result<GpuMat<P>>;

    /// Writes that into `to`.
    fn equalise_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        to: impl Output<Pixel = P>,
    ) -> Result<()>;

    /// The level that best parts the pixels above it from the rest, or the lowest of several. The image is one
    /// channel of `u8` or `u16`, under a mask or not.
    #[doc(alias = "THRESH_OTSU")]
    fn otsu_threshold(&self, from: impl Selection) -> Result<Pending<f64>>;

    /// The image, scaled and shifted. With [`Dyn`], it keeps its depth. Under a mask, only the selected pixels
    /// are measured, and the rest become 0.
    #[doc(alias = "normalize")]
    fn normalise<Q: PixelKind>(
        &self,
        from: impl Selection,
        how: Normalisation,
    ) -> Result<GpuMat<Q>>;

    /// Writes that into `to`, in its depth. It leaves the pixels that a mask leaves out.
    fn normalise_into(
        &self,
        from: impl Selection,
        how: Normalisation,
        to: impl Output,
    ) -> Result<()>;
}

/// An image and its mask.
type Selected<'a> = (MatView<'a>, Option<MatView<'a>>);

impl Levels for Stream {
    fn histogram(
        &self,
        from: impl Selection,
        bins: usize,
        range: Range<f64>,
    ) -> Result<GpuMat<i32>> {
        new_histogram(self, from.as_selection(), bins, range)
    }

    fn histogram_into(
        &self,
        from: impl Selection,
        range: Range<f64>,
        mut to: impl Output,
    ) -> Result<()> {
        let (from, size) = (from.as_selection(), to.as_view_mut().size());
        let binning = binning(from, size.width, range)?;
        require_type(to.as_view_mut().pixel_type(), Depth::I32.into(), "destination")?;
        require_size(size, Size::new(size.width, from.0.channels()), "destination")?;
        self.fill(to.as_view_mut(), 0)?;
        count(self, from, binning, output_of(&mut to))
    }

    fn equalise<P: PixelKind>(&self, from: impl Input<Pixel = P>) -> Result<GpuMat<P>> {
        let from = from.as_input();
        new_matrix(self, (from.size(), from.pixel_type()), |to| equalise(self, from, to))
    }

    fn equalise_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        mut to: impl Output<Pixel = P>,
    ) -> Result<()> {
        equalise(self, from.as_input(), output_of(&mut to))
    }

    fn otsu_threshold(&self, from: impl Selection) -> Result<Pending<f64>> {
        let from = from.as_selection();
        require_grey(from.0, "input")?;
        let levels = match from.0.depth() {
            depth @ (Depth::U8 | Depth::U16) => 1 << (8 * depth.bytes()),
            other => return Err(invalid(format!("Otsu's threshold takes u8 or u16, not {other}"))),
        };
        let counts = new_histogram(self, from, levels, 0.0..levels as f64)?;
        let merits = Blank::<f64>::new(self, counts.size())?;
        Gathering { sources: &[counts.view().into_dyn()], outputs: &[merits.output()] }.report(
            self,
            &OTSU,
            ((), 1),
            |results, _| f64::from_bits(results[0][0]),
        )
    }

    fn normalise<Q: PixelKind>(
        &self,
        from: impl Selection,
        how: Normalisation,
    ) -> Result<GpuMat<Q>> {
        let from = from.as_selection();
        let depth = pixel_of::<Q>(from.0.depth(), from.0.channels())?.depth();
        let result = normalised(self, from, how, |values| match from.1 {
            Some(mask) => self.eval_dyn(values.masked(mask), depth),
            None => self.eval_dyn(values, depth),
        })?;
        as_kind(result)
    }

    fn normalise_into(
        &self,
        from: impl Selection,
        how: Normalisation,
        mut to: impl Output,
    ) -> Result<()> {
        let from = from.as_selection();
        normalised(self, from, how, |values| match from.1 {
            Some(mask) => self.eval_into(values.masked(mask), to.as_view_mut()),
            None => self.eval_into(values, to.as_view_mut()),
        })
    }
}

/// The bins, if the image and they can make a histogram.
fn binning((image, mask): Selected<'_>, bins: usize, range: Range<f64>) -> Result<Binning> {
    require_image(image, "input")?;
    if let Some(mask) = mask {
        require_type(mask.pixel_type(), Depth::U8.into(), "mask")?;
        require_size(mask.size(), image.size(), "mask")?;
    }
    let scale = bins as f64 / (range.end - range.start);
    match (1..=MAX_BINS as usize).contains(&bins) && scale > 0.0 && scale.is_finite() {
        true => Ok(Binning { range: [range.start, range.end], scale, first_slot: 0 }),
        false => Err(invalid(format!(
            "a histogram has 1 to {MAX_BINS} bins over a finite, rising range, not {bins} over {range:?}"
        ))),
    }
}

fn new_histogram(
    stream: &Stream,
    from: Selected<'_>,
    bins: usize,
    range: Range<f64>,
) -> Result<GpuMat<i32>> {
    let binning = binning(from, bins, range)?;
    // The next launch can overlap a fill, which is a kernel, and not the driver's own zeroing.
    let mut counts = stream.filled(Size::new(bins, from.0.channels()), 0)?;
    count(stream, from, binning, output_of(&mut counts.view_mut()))?;
    Ok(counts)
}

/// Adds the counts to `to`.
fn count(
    stream: &Stream,
    (image, mask): Selected<'_>,
    binning: Binning,
    to: AnyOutput<'_>,
) -> Result<()> {
    let slots = Binning::slots(image.depth(), to.size().width as u32) * image.channels() as u32;
    let sources = [image, mask.unwrap_or(image)];
    let gathering =
        Gathering { sources: &sources[..1 + usize::from(mask.is_some())], outputs: &[to] };
    (0..slots).step_by(MAX_SLOTS as usize).try_for_each(|first_slot| {
        gathering.launch(stream, &HISTOGRAM[image.depth()], &Binning { first_slot, ..binning })
    })
}

fn equalise(stream: &Stream, from: MatView<'_>, to: AnyOutput<'_>) -> Result<()> {
    require_type(from.pixel_type(), PixelType::new(Depth::U8, from.channels())?, "input")?;
    let counts = new_histogram(stream, (from, None), 256, 0.0..256.0)?;
    let table: GpuMat = new_matrix(stream, (Size::new(256, 1), from.pixel_type()), |table| {
        Gathering { sources: &[counts.view().into_dyn()], outputs: &[table] }.launch(
            stream,
            &EQUALISE,
            &(),
        )
    })?;
    look_up(stream, from, table.view(), to)
}

/// Measures the image, and gives `store` its new values.
fn normalised<T>(
    stream: &Stream,
    (image, mask): Selected<'_>,
    how: Normalisation,
    store: impl FnOnce(Expr<'_, Dyn>) -> Result<T>,
) -> Result<T> {
    match how {
        Normalisation::Range(low, high) => {
            let range = mask
                .map_or_else(|| stream.min_max(image), |mask| stream.min_max(image.masked(mask)))?;
            let span = range.max() - range.min();
            // Over an infinite span, every value is 0.
            let span = span.clone().gt(0).select(span, f64::INFINITY);
            store((image.expr() - range.min()) / span * (high - low) + low)
        }
        Normalisation::Norm(norm, wanted) => {
            let length = mask.map_or_else(
                || stream.norm(image, norm),
                |mask| stream.norm(image.masked(mask), norm),
            )?;
            store(image.expr() / length.expr().gt(0).select(length.expr(), f64::INFINITY) * wanted)
        }
    }
}
