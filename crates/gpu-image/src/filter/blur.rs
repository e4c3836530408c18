//! Blurring.

use gpu_core::extend::{AnyOutput, Gathering, copy, invalid};
use gpu_core::{Depth, GpuMat, Input, MatView, Output, PixelKind, Result, Size, Stream};
use gpu_filter_kernels::filter::Window;
use gpu_filter_kernels::kernels::{MEDIAN, MEDIAN_3, MEDIAN_5};

use super::operands::{filtered, outside, require_odd, require_source, require_window};
use super::options::FilterOptions;
use super::plan::{Plan, Total, Weights};
use crate::border::Border;
use crate::operands::{output_of, require_result};

/// Blurring, by a Gaussian, a box or the median.
///
/// ```
/// # use gpu_core::{Device, HostMat, Size};
/// # use gpu_image::*;
/// # let stream = Device::best()?.stream()?;
/// let row = stream.upload(&HostMat::new(Size::new(5, 1), vec![0u8, 0, 120, 0, 12])?)?;
/// let soft = stream.gaussian_blur(&row, Size::new(3, 1), [0.0; 2], Border::Replicate)?;
/// assert_eq!(stream.download(&soft)?.as_slice(), [0, 30, 60, 33, 9]);
///
/// let mut means = stream.box_blur(&row, Size::new(3, 1), Border::Replicate)?;
/// assert_eq!(stream.download(&means)?.as_slice(), [0, 40, 40, 44, 8]);
///
/// stream.median_blur_into(&row, 3, Border::Replicate, &mut means)?;
/// assert_eq!(stream.download(&means)?.as_slice(), [0, 0, 0, 12, 12]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
pub trait Blur {
    /// The image through a Gaussian with a `sigma` across and one down. The sides of `size` are odd.
    ///
    /// A side of 0 follows from its sigma, and a sigma of 0 from its side.
    #[doc(alias = "GaussianBlur")]
    fn gaussian_blur<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        size: Size,
        sigma: [f64; 2],
        border: Border,
    ) -> Result<GpuMat<P>>;

    /// Writes that into `to`.
    fn gaussian_blur_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        size: Size,
        sigma: [f64; 2],
        border: Border,
        to: impl Output<Pixel = P>,
    ) -> Result<()>;

    /// The mean of each box of `size`. Its time grows little with that size.
    #[doc(alias = "blur", alias = "boxFilter")]
    fn box_blur<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        size: Size,
        options: impl Into<FilterOptions>,
    ) -> Result<GpuMat<P>>;

    /// Writes that into `to`, in its depth. With a scale of the box's area, it gives the sums.
    fn box_blur_into(
        &self,
        from: impl Input,
        size: Size,
        options: impl Into<FilterOptions>,
        to: impl Output,
    ) -> Result<()>;

    /// The median of each square with an odd `side`, in each channel. Past 5, the pixels must be bytes.
    #[doc(alias = "medianBlur")]
    fn median_blur<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        side: usize,
        border: Border,
    ) -> Result<GpuMat<P>>;

    /// Writes that into `to`.
    fn median_blur_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        side: usize,
        border: Border,
        to: impl Output<Pixel = P>,
    ) -> Result<()>;
}

impl Blur for Stream {
    fn gaussian_blur<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        size: Size,
        sigma: [f64; 2],
        border: Border,
    ) -> Result<GpuMat<P>> {
        let from = from.as_input();
        filtered(self, from, |to| gaussian_blur(self, from, size, sigma, border, to))
    }

    fn gaussian_blur_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        size: Size,
        sigma: [f64; 2],
        border: Border,
        mut to: impl Output<Pixel = P>,
    ) -> Result<()> {
        gaussian_blur(self, from.as_input(), size, sigma, border, output_of(&mut to))
    }

    fn box_blur<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        size: Size,
        options: impl Into<FilterOptions>,
    ) -> Result<GpuMat<P>> {
        let from = from.as_input();
        filtered(self, from, |to| box_blur(self, from, size, options.into(), to))
    }

    fn box_blur_into(
        &self,
        from: impl Input,
        size: Size,
        options: impl Into<FilterOptions>,
        mut to: impl Output,
    ) -> Result<()> {
        box_blur(self, from.as_input(), size, options.into(), output_of(&mut to))
    }

    fn median_blur<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        side: usize,
        border: Border,
    ) -> Result<GpuMat<P>> {
        let from = from.as_input();
        filtered(self, from, |to| median_blur(self, from, side, border, to))
    }

    fn median_blur_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        side: usize,
        border: Border,
        mut to: impl Output<Pixel = P>,
    ) -> Result<()> {
        median_blur(self, from.as_input(), side, border, output_of(&mut to))
    }
}

/// The weights of a Gaussian, which sum to 1.
pub(super) fn bell(length: usize, sigma: f64) -> Vec<f64> {
    /// The first halves of those that OpenCV has for short windows, in 256ths.
    const SHORT: [&[u16]; 5] =
        [&[256], &[64, 128], &[16, 64, 96], &[8, 28, 56, 72], &[4, 13, 30, 51, 60]];
    let (middle, places) = (length / 2, 0..length);
    if let (true, Some(half)) = (sigma <= 0.0, SHORT.get(middle)) {
        return places.map(|at| f64::from(half[middle - at.abs_diff(middle)]) / 256.0).collect();
    }
    let sigma = if sigma > 0.0 { sigma } else { 0.15 * length as f64 + 0.35 };
    let height = |at: usize| (-0.5 * (at.abs_diff(middle) as f64 / sigma).powi(2)).exp();
    let heights: Vec<_> = places.map(height).collect();
    let sum: f64 = heights.iter().sum();
    heights.into_iter().map(|height| height / sum).collect()
}

/// The same in whole 256ths. Each rounding error is carried inwards, and the middle takes what is left.
fn in_256ths(mut weights: Vec<f64>) -> Vec<f64> {
    let (last, mut error, mut left) = (weights.len() - 1, 0.0, 256.0);
    for at in 0..last / 2 {
        let wanted = 256.0 * weights[at] + error;
        let whole = wanted.round_ties_even();
        (error, left) = (wanted - whole, left - 2.0 * whole);
        (weights[at], weights[last - at]) = (whole / 256.0, whole / 256.0);
    }
    weights[last / 2] = left / 256.0;
    weights
}

pub(super) fn separable(weights: [Vec<f64>; 2]) -> Weights {
    Weights::Separable(weights.map(|line| line.into_iter().map(|weight| weight as f32).collect()))
}

fn gaussian_blur(
    stream: &Stream,
    from: MatView<'_>,
    size: Size,
    sigma: [f64; 2],
    border: Border,
    to: AnyOutput<'_>,
) -> Result<()> {
    require_result(from, from.size(), to)?;
    if !sigma.iter().all(|sigma| sigma.is_finite()) {
        return Err(invalid(format!("the sigmas {sigma:?} must be finite")));
    }
    let is_bytes = from.depth() == Depth::U8;
    let side = |side: usize, sigma: f64| match side {
        0 if sigma > 0.0 => {
            (sigma * if is_bytes { 6.0 } else { 8.0 } + 1.0).round_ties_even() as usize | 1
        }
        _ => side,
    };
    let size = require_odd(Size::new(side(size.width, sigma[0]), side(size.height, sigma[1])))?;
    let bells = [0, 1].map(|axis| bell(size[axis], sigma[axis]));
    let weights = separable(if is_bytes { bells.map(in_256ths) } else { bells });
    let mut plan = Plan::sums(weights, size, border.into())?;
    if is_bytes {
        // `f32` holds these sums exactly, so this is OpenCV's fixed point, where halves round up.
        plan.total = Total::Sum { scale: 1.0, delta: 0.5, rounds_down: true };
    }
    plan.run(stream, from, to)
}

pub(super) fn box_blur(
    stream: &Stream,
    from: MatView<'_>,
    size: Size,
    options: FilterOptions,
    to: AnyOutput<'_>,
) -> Result<()> {
    let sides = require_window(size)?;
    let options = options.scale(options.scale / size.area() as f64);
    Plan::sums(Weights::Even, sides, options)?.run(stream, from, to)
}

fn median_blur(
    stream: &Stream,
    from: MatView<'_>,
    side: usize,
    border: Border,
    to: AnyOutput<'_>,
) -> Result<()> {
    require_source(from)?;
    require_result(from, from.size(), to)?;
    let (size, depth) = (require_odd(Size::new(side, side))?, from.depth());
    let window = Window {
        size: size.map(|side| side as u32),
        offset: [-(side as i32 / 2); 2],
        outside: outside(border, from)?,
        flip: Total::Least.flip(depth),
    };
    let kernel = match (side, depth) {
        (1, _) => return copy(stream, from, to),
        (3, _) => MEDIAN_3.get(depth),
        (5, _) => MEDIAN_5.get(depth),
        (_, Depth::U8) => &MEDIAN,
        _ => {
            return Err(invalid(format!(
                "a median of {depth} has a side of at most 5, not {side}"
            )));
        }
    };
    Gathering { sources: &[from], outputs: &[to] }.launch(stream, kernel, &window)
}
