//! Derivatives.

use gpu_core::extend::{AnyOutput, Gathering, invalid, require_type};
use gpu_core::{GpuMat, Input, MatView, Output, PixelKind, Result, Stream};
use gpu_filter_kernels::arithmetic::LARGEST_GRADIENT;
use gpu_filter_kernels::kernels::GRADIENTS;

use super::blur::separable;
use super::operands::{filtered, require_sums};
use super::options::FilterOptions;
use super::plan::{Plan, Weights};
use crate::operands::output_of;

/// The weights of a derivative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Aperture {
    /// Sobel's, with an odd side of up to 31. With 1, it is three pixels along the derivative, and is
    /// not smoothed across it.
    Sobel(usize),
    /// Scharr's 3×3, which depends less on an edge's direction. It has only the first derivatives.
    Scharr,
}

impl Aperture {
    /// Its weights along an axis that has a derivative of `order`.
    fn weights(self, order: usize) -> Result<Vec<f64>> {
        let length = match (self, order) {
            (Self::Scharr, 0) => return Ok(vec![3.0, 10.0, 3.0]),
            (Self::Scharr, 1) | (Self::Sobel(1), 1 | 2) => 3,
            (Self::Sobel(side @ ..=31), _) if side % 2 == 1 && order < side => side,
            (Self::Sobel(side), _) if side % 2 == 0 || side > 31 => {
                return Err(invalid(format!(
                    "the aperture is {side}, but must be odd and at most 31"
                )));
            }
            _ => return Err(invalid(format!("{self:?} has no derivative of order {order}"))),
        };
        // Each step takes the difference of neighbours, or else their sum.
        let mut weights = vec![0.0; length];
        weights[0] = 1.0;
        for step in 1..length {
            let sign = if step <= order { -1.0 } else { 1.0 };
            (1..=step).rev().for_each(|at| weights[at] = weights[at - 1] + sign * weights[at]);
            weights[0] *= sign;
        }
        Ok(weights)
    }

    /// Those for the orders 0 and `order`, equally long.
    fn pair(self, order: usize) -> Result<[Vec<f64>; 2]> {
        let level = if self == Self::Sobel(1) { vec![0.0, 1.0, 0.0] } else { self.weights(0)? };
        Ok([level, self.weights(order)?])
    }
}

/// Derivatives. The result's pixel `Q` is as for [`Correlate`](crate::Correlate), and is usually signed.
///
/// ```
/// # use gpu_core::{Device, HostMat, Size};
/// # use gpu_image::*;
/// # let stream = Device::best()?.stream()?;
/// let row = stream.upload(&HostMat::new(Size::new(4, 1), vec![0u8, 10, 40, 20])?)?;
/// let (sobel, border) = (Aperture::Sobel(3), Border::Replicate);
/// let (across, mut down) = stream.gradients::<i16>(&row, sobel, border)?;
/// assert_eq!(stream.download(&across)?.as_slice(), [40, 160, 40, -80]);
/// assert_eq!(stream.download(&down)?.as_slice(), [0; 4]);
///
/// stream.laplacian_into(&row, 1, border, &mut down)?;
/// assert_eq!(stream.download(&down)?.as_slice(), [10, 20, -50, 20]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
pub trait Differentiate {
    /// The derivative of these `orders` across and down.
    #[doc(alias = "Sobel", alias = "Scharr")]
    fn derivative<Q: PixelKind>(
        &self,
        from: impl Input,
        orders: [usize; 2],
        aperture: Aperture,
        options: impl Into<FilterOptions>,
    ) -> Result<GpuMat<Q>>;

    /// Writes that into `to`, in its depth.
    fn derivative_into(
        &self,
        from: impl Input,
        orders: [usize; 2],
        aperture: Aperture,
        options: impl Into<FilterOptions>,
        to: impl Output,
    ) -> Result<()>;

    /// The sum of both second derivatives, by Sobel's weights of that `side`.
    fn laplacian<Q: PixelKind>(
        &self,
        from: impl Input,
        side: usize,
        options: impl Into<FilterOptions>,
    ) -> Result<GpuMat<Q>>;

    /// Writes that into `to`, in its depth.
    fn laplacian_into(
        &self,
        from: impl Input,
        side: usize,
        options: impl Into<FilterOptions>,
        to: impl Output,
    ) -> Result<()>;

    /// Both first derivatives from one pass: that across, and that down. The aperture is at most 7.
    #[doc(alias = "spatialGradient")]
    fn gradients<Q: PixelKind>(
        &self,
        from: impl Input,
        aperture: Aperture,
        options: impl Into<FilterOptions>,
    ) -> Result<(GpuMat<Q>, GpuMat<Q>)>;

    /// Writes them into `to`, in its depth.
    fn gradients_into<Q: PixelKind>(
        &self,
        from: impl Input,
        aperture: Aperture,
        options: impl Into<FilterOptions>,
        to: (impl Output<Pixel = Q>, impl Output<Pixel = Q>),
    ) -> Result<()>;

    /// The length of both [gradients](Self::gradients), which are not stored.
    fn gradient_magnitude<Q: PixelKind>(
        &self,
        from: impl Input,
        aperture: Aperture,
        options: impl Into<FilterOptions>,
    ) -> Result<GpuMat<Q>>;

    /// Writes that into `to`, in its depth.
    fn gradient_magnitude_into(
        &self,
        from: impl Input,
        aperture: Aperture,
        options: impl Into<FilterOptions>,
        to: impl Output,
    ) -> Result<()>;
}

impl Differentiate for Stream {
    fn derivative<Q: PixelKind>(
        &self,
        from: impl Input,
        orders: [usize; 2],
        aperture: Aperture,
        options: impl Into<FilterOptions>,
    ) -> Result<GpuMat<Q>> {
        let from = from.as_input();
        filtered(self, from, |to| derivative(self, from, orders, aperture, options.into(), to))
    }

    fn derivative_into(
        &self,
        from: impl Input,
        orders: [usize; 2],
        aperture: Aperture,
        options: impl Into<FilterOptions>,
        mut to: impl Output,
    ) -> Result<()> {
        derivative(self, from.as_input(), orders, aperture, options.into(), output_of(&mut to))
    }

    fn laplacian<Q: PixelKind>(
        &self,
        from: impl Input,
        side: usize,
        options: impl Into<FilterOptions>,
    ) -> Result<GpuMat<Q>> {
        let from = from.as_input();
        filtered(self, from, |to| laplacian(self, from, side, options.into(), to))
    }

    fn laplacian_into(
        &self,
        from: impl Input,
        side: usize,
        options: impl Into<FilterOptions>,
        mut to: impl Output,
    ) -> Result<()> {
        laplacian(self, from.as_input(), side, options.into(), output_of(&mut to))
    }

    fn gradients<Q: PixelKind>(
        &self,
        from: impl Input,
        aperture: Aperture,
        options: impl Into<FilterOptions>,
    ) -> Result<(GpuMat<Q>, GpuMat<Q>)> {
        let (from, mut down) = (from.as_input(), None);
        let across = filtered(self, from, |across| {
            let both = |down: AnyOutput<'_>| {
                gradients(self, from, aperture, options.into(), &[across, down])
            };
            filtered(self, from, both).map(|image| down = Some(image))
        })?;
        Ok((across, down.expect("it was made with the other")))
    }

    fn gradients_into<Q: PixelKind>(
        &self,
        from: impl Input,
        aperture: Aperture,
        options: impl Into<FilterOptions>,
        (mut across, mut down): (impl Output<Pixel = Q>, impl Output<Pixel = Q>),
    ) -> Result<()> {
        let outputs = [output_of(&mut across), output_of(&mut down)];
        require_type(outputs[1].pixel_type(), outputs[0].pixel_type(), "destination")?;
        gradients(self, from.as_input(), aperture, options.into(), &outputs)
    }

    fn gradient_magnitude<Q: PixelKind>(
        &self,
        from: impl Input,
        aperture: Aperture,
        options: impl Into<FilterOptions>,
    ) -> Result<GpuMat<Q>> {
        let from = from.as_input();
        filtered(self, from, |to| gradients(self, from, aperture, options.into(), &[to]))
    }

    fn gradient_magnitude_into(
        &self,
        from: impl Input,
        aperture: Aperture,
        options: impl Into<FilterOptions>,
        mut to: impl Output,
    ) -> Result<()> {
        gradients(self, from.as_input(), aperture, options.into(), &[output_of(&mut to)])
    }
}

fn derivative(
    stream: &Stream,
    from: MatView<'_>,
    orders: [usize; 2],
    aperture: Aperture,
    options: FilterOptions,
    to: AnyOutput<'_>,
) -> Result<()> {
    if orders == [0; 2] || aperture == Aperture::Scharr && orders == [1; 2] {
        return Err(invalid(format!("{aperture:?} has no derivative of the orders {orders:?}")));
    }
    let weights = [aperture.weights(orders[0])?, aperture.weights(orders[1])?];
    let size = [weights[0].len(), weights[1].len()];
    Plan::sums(separable(weights), size, options)?.run(stream, from, to)
}

fn laplacian(
    stream: &Stream,
    from: MatView<'_>,
    side: usize,
    options: FilterOptions,
    to: AnyOutput<'_>,
) -> Result<()> {
    let [level, curve] = Aperture::Sobel(side).pair(2)?;
    let side = curve.len();
    let weight =
        |at: usize| level[at / side] * curve[at % side] + curve[at / side] * level[at % side];
    let weights = Weights::Each((0..side * side).map(|at| weight(at) as f32).collect());
    Plan::sums(weights, [side; 2], options)?.run(stream, from, to)
}

/// Writes both to two `outputs`, or their length to one.
fn gradients(
    stream: &Stream,
    from: MatView<'_>,
    aperture: Aperture,
    options: FilterOptions,
    outputs: &[AnyOutput<'_>],
) -> Result<()> {
    outputs.iter().try_for_each(|&to| require_sums(from, to))?;
    let [level, slope] = aperture.pair(1)?;
    // The kernel's weights are pairs: for the gradient across, and for that down.
    let pairs = |a: &[f64], b: &[f64]| a.iter().zip(b).flat_map(|(&a, &b)| [a, b]).collect();
    let weights = separable([pairs(&slope, &level), pairs(&level, &slope)]);
    let plan = Plan::sums(weights, [slope.len(); 2], options)?;
    let filter = plan.filter(from, outputs[0].pixel_type().depth())?;
    let filter = filter.filter(|_| slope.len() <= LARGEST_GRADIENT as usize).ok_or_else(|| {
        invalid(format!("both gradients at once need an aperture of at most {LARGEST_GRADIENT}"))
    })?;
    Gathering { sources: &[from], outputs }.launch(stream, GRADIENTS.get(from.depth()), &filter)
}
