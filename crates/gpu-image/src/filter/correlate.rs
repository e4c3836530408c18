//! Filters with weights of the caller's own.

use gpu_core::extend::{AnyOutput, invalid};
use gpu_core::{GpuMat, Input, MatView, Output, PixelKind, Result, Size, Stream};

use super::operands::{filtered, require_window};
use super::options::FilterOptions;
use super::plan::{Plan, Weights};
use crate::operands::output_of;

/// Weighted sums of the pixels around each one. As in OpenCV, the weights are not mirrored.
///
/// Sums are taken in `f32`. The result's pixel `Q` has the image's channels, in `u8`, `u16`, `i16`, `i32`,
/// `f32` or `f64`. With [`Dyn`](gpu_core::Dyn), it has the image's depth.
///
/// ```
/// # use gpu_core::{Device, HostMat, Size};
/// # use gpu_image::*;
/// # let stream = Device::best()?.stream()?;
/// let row = stream.upload(&HostMat::new(Size::new(5, 1), vec![0u8, 0, 80, 0, 0])?)?;
/// let mut sums = stream.filter::<i16>(&row, &[[1.0, 2.0, -3.0]], Border::Replicate)?;
/// assert_eq!(stream.download(&sums)?.as_slice(), [0, -240, 160, 80, 0]);
///
/// let options = FilterOptions::default().delta(1.0);
/// stream.filter_separable_into(&row, [&[5.0, 0.0, 1.0], &[1.0]], options, &mut sums)?;
/// assert_eq!(stream.download(&sums)?.as_slice(), [1, 81, 1, 401, 1]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
pub trait Correlate {
    /// The image through a window with these `rows` of weights.
    #[doc(alias = "filter2D")]
    fn filter<Q: PixelKind>(
        &self,
        from: impl Input,
        rows: &[impl AsRef<[f32]>],
        options: impl Into<FilterOptions>,
    ) -> Result<GpuMat<Q>>;

    /// Writes that into `to`, in its depth.
    fn filter_into(
        &self,
        from: impl Input,
        rows: &[impl AsRef<[f32]>],
        options: impl Into<FilterOptions>,
        to: impl Output,
    ) -> Result<()>;

    /// The image through one line of `weights` across, and then one down.
    #[doc(alias = "sepFilter2D")]
    fn filter_separable<Q: PixelKind>(
        &self,
        from: impl Input,
        weights: [&[f32]; 2],
        options: impl Into<FilterOptions>,
    ) -> Result<GpuMat<Q>>;

    /// Writes that into `to`, in its depth.
    fn filter_separable_into(
        &self,
        from: impl Input,
        weights: [&[f32]; 2],
        options: impl Into<FilterOptions>,
        to: impl Output,
    ) -> Result<()>;
}

impl Correlate for Stream {
    fn filter<Q: PixelKind>(
        &self,
        from: impl Input,
        rows: &[impl AsRef<[f32]>],
        options: impl Into<FilterOptions>,
    ) -> Result<GpuMat<Q>> {
        let from = from.as_input();
        filtered(self, from, |to| filter(self, from, rows, options.into(), to))
    }

    fn filter_into(
        &self,
        from: impl Input,
        rows: &[impl AsRef<[f32]>],
        options: impl Into<FilterOptions>,
        mut to: impl Output,
    ) -> Result<()> {
        filter(self, from.as_input(), rows, options.into(), output_of(&mut to))
    }

    fn filter_separable<Q: PixelKind>(
        &self,
        from: impl Input,
        weights: [&[f32]; 2],
        options: impl Into<FilterOptions>,
    ) -> Result<GpuMat<Q>> {
        let from = from.as_input();
        filtered(self, from, |to| filter_separable(self, from, weights, options.into(), to))
    }

    fn filter_separable_into(
        &self,
        from: impl Input,
        weights: [&[f32]; 2],
        options: impl Into<FilterOptions>,
        mut to: impl Output,
    ) -> Result<()> {
        filter_separable(self, from.as_input(), weights, options.into(), output_of(&mut to))
    }
}

/// The size of a window that has `rows`, and its values column by column.
pub(super) fn by_columns<T: Copy>(rows: &[impl AsRef<[T]>]) -> Result<([usize; 2], Vec<T>)> {
    let width = rows.first().map_or(0, |row| row.as_ref().len());
    let size = require_window(Size::new(width, rows.len()))?;
    if rows.iter().any(|row| row.as_ref().len() != width) {
        return Err(invalid("the rows of a window must be equally long"));
    }
    Ok((size, (0..width).flat_map(|x| rows.iter().map(move |row| row.as_ref()[x])).collect()))
}

fn filter(
    stream: &Stream,
    from: MatView<'_>,
    rows: &[impl AsRef<[f32]>],
    options: FilterOptions,
    to: AnyOutput<'_>,
) -> Result<()> {
    let (size, weights) = by_columns(rows)?;
    Plan::sums(Weights::Each(weights), size, options)?.run(stream, from, to)
}

fn filter_separable(
    stream: &Stream,
    from: MatView<'_>,
    weights: [&[f32]; 2],
    options: FilterOptions,
    to: AnyOutput<'_>,
) -> Result<()> {
    let size = require_window(Size::new(weights[0].len(), weights[1].len()))?;
    Plan::sums(Weights::Separable(weights.map(Vec::from)), size, options)?.run(stream, from, to)
}
