//! The levels of a Gaussian pyramid.

use gpu_core::extend::{AnyOutput, Gathering, invalid};
use gpu_core::{GpuMat, Input, MatView, Output, PixelKind, Result, Size, Stream};
use gpu_filter_kernels::kernels::{DOUBLE, HALVE};

use super::operands::{outside, require_source};
use crate::border::Border;
use crate::operands::{new_image, output_of, require_result, require_sides};

/// Halving and doubling, through the weights 1 4 6 4 1. OpenCV's border is [`Border::Reflect101`].
///
/// ```
/// # use gpu_core::{Device, HostMat, Size};
/// # use gpu_image::*;
/// # let stream = Device::best()?.stream()?;
/// let row = stream.upload(&HostMat::new(Size::new(4, 1), vec![0u8, 0, 160, 160])?)?;
/// let half = stream.pyramid_down(&row, Border::Reflect101)?;
/// assert_eq!(stream.download(&half)?.as_slice(), [20, 110]);
///
/// let again = stream.pyramid_up(&half, Border::Reflect101)?;
/// assert_eq!(stream.download(again.row(0)?)?.as_slice(), [43, 65, 99, 110]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
pub trait Pyramid {
    /// The image at half its size, rounded up.
    #[doc(alias = "pyrDown")]
    fn pyramid_down<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        border: Border,
    ) -> Result<GpuMat<P>>;

    /// Writes that into `to`, whose sides are within 1 of half the image's.
    fn pyramid_down_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        border: Border,
        to: impl Output<Pixel = P>,
    ) -> Result<()>;

    /// The image at twice its size.
    #[doc(alias = "pyrUp")]
    fn pyramid_up<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        border: Border,
    ) -> Result<GpuMat<P>>;

    /// Writes that into `to`, whose sides are within 1 of twice the image's.
    fn pyramid_up_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        border: Border,
        to: impl Output<Pixel = P>,
    ) -> Result<()>;
}

impl Pyramid for Stream {
    fn pyramid_down<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        border: Border,
    ) -> Result<GpuMat<P>> {
        let from = from.as_input();
        require_source(from)?;
        let size = Size::new(from.cols().div_ceil(2), from.rows().div_ceil(2));
        new_image(self, size, from.pixel_type(), |to| next_level(self, from, Way::Down, border, to))
    }

    fn pyramid_down_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        border: Border,
        mut to: impl Output<Pixel = P>,
    ) -> Result<()> {
        next_level(self, from.as_input(), Way::Down, border, output_of(&mut to))
    }

    fn pyramid_up<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        border: Border,
    ) -> Result<GpuMat<P>> {
        let from = from.as_input();
        require_source(from)?;
        let size = Size::new(2 * from.cols(), 2 * from.rows());
        new_image(self, size, from.pixel_type(), |to| next_level(self, from, Way::Up, border, to))
    }

    fn pyramid_up_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        border: Border,
        mut to: impl Output<Pixel = P>,
    ) -> Result<()> {
        next_level(self, from.as_input(), Way::Up, border, output_of(&mut to))
    }
}

#[derive(Clone, Copy)]
enum Way {
    Down,
    Up,
}

fn next_level(
    stream: &Stream,
    from: MatView<'_>,
    way: Way,
    border: Border,
    to: AnyOutput<'_>,
) -> Result<()> {
    require_source(from)?;
    require_sides(to.size(), "result")?;
    require_result(from, to.size(), to)?;
    let (kernels, [small, large], slack, what) = match way {
        Way::Down => (&HALVE, [to.size(), from.size()], 2, "half"),
        Way::Up => (&DOUBLE, [from.size(), to.size()], 1, "twice"),
    };
    if large.width.abs_diff(2 * small.width).max(large.height.abs_diff(2 * small.height)) > slack {
        let (from, to) = (from.size(), to.size());
        return Err(invalid(format!("the result is {to}, but must be within 1 of {what} {from}")));
    }
    let gathering = Gathering { sources: &[from], outputs: &[to] };
    gathering.launch(stream, kernels.get(from.depth()), &outside(border, from)?)
}
