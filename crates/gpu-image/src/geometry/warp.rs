//! Warps by a matrix, and remaps by a place for each pixel.

use gpu_core::extend::{AnyOutput, Gathering, invalid, require_size, require_type};
use gpu_core::storage::Storage;
use gpu_core::{GpuMat, Input, Mat, MatView, Output, Pixel, PixelKind, Result, Size, Stream};
use gpu_geometry_kernels::kernels::{WARP_CUBIC, WARP_LINEAR, WARP_NEAREST, affine_kernel};
use gpu_geometry_kernels::warp::Warping;

use super::kernels::{blender, mover};
use super::matrices::{Affine, Perspective};
use super::resize::Interpolation;
use crate::border::Border;
use crate::operands::{has_wide_tiles, new_image, output_of, require_result, require_sides};

/// The matrix of a warp. An [`Affine`] or a [`Perspective`] converts into the first kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mapping {
    /// It takes the source's pixels to the result's, and so must have an inverse.
    Forwards(Perspective),
    /// It takes the result's pixels to the source's.
    #[doc(alias = "WARP_INVERSE_MAP")]
    Backwards(Perspective),
}

impl<M: Into<Perspective>> From<M> for Mapping {
    fn from(matrix: M) -> Self {
        Self::Forwards(matrix.into())
    }
}

/// The place in the source for each pixel of a result: a matrix of `[f32; 2]`, or a pair of matrices
/// of `f32`, for x and for y.
pub trait Map {
    /// The matrix that has x, and the one that has y if that is another.
    #[doc(hidden)]
    fn as_maps(&self) -> (MatView<'_>, Option<MatView<'_>>);
}

impl<S: Storage, P: PixelKind> Map for &Mat<S, P> {
    fn as_maps(&self) -> (MatView<'_>, Option<MatView<'_>>) {
        (self.as_input(), None)
    }
}

impl<P: PixelKind> Map for MatView<'_, P> {
    fn as_maps(&self) -> (MatView<'_>, Option<MatView<'_>>) {
        (self.as_input(), None)
    }
}

impl<X: Input, Y: Input> Map for (X, Y) {
    fn as_maps(&self) -> (MatView<'_>, Option<MatView<'_>>) {
        (self.0.as_input(), Some(self.1.as_input()))
    }
}

/// Warps and remaps: nearest, linear or cubic, with any [`Border`].
///
/// A pixel's centre is at its whole coordinates, and the nearest to a half is the even one. A place
/// that is not finite is outside.
///
/// ```
/// # use gpu_core::{Device, HostMat, Size};
/// # use gpu_image::*;
/// # let stream = Device::best()?.stream()?;
/// let image = stream.upload(&HostMat::new(Size::new(2, 1), vec![40u8, 200])?)?;
/// let (linear, black) = (Interpolation::Linear, Border::constant(0));
///
/// let shift = Affine([[1.0, 0.0, 0.5], [0.0, 1.0, 0.0]]);
/// let shifted = stream.warp(&image, shift, Size::new(3, 1), linear, black)?;
/// assert_eq!(stream.download(&shifted)?.as_slice(), [20, 120, 100]);
///
/// let places = stream.upload(&HostMat::new(Size::new(2, 1), vec![[1.25f32, 0.0], [-0.25, 0.0]])?)?;
/// let remapped = stream.remap(&image, &places, linear, black)?;
/// assert_eq!(stream.download(&remapped)?.as_slice(), [150, 30]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
pub trait Warp {
    /// The image through a matrix, at `size`.
    #[doc(alias = "warpAffine", alias = "warpPerspective")]
    fn warp<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        matrix: impl Into<Mapping>,
        size: Size,
        interpolation: Interpolation,
        border: Border,
    ) -> Result<GpuMat<P>>;

    /// Writes that at the size of `to`.
    fn warp_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        matrix: impl Into<Mapping>,
        interpolation: Interpolation,
        border: Border,
        to: impl Output<Pixel = P>,
    ) -> Result<()>;

    /// The image's value at each place of `map`.
    fn remap<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        map: impl Map,
        interpolation: Interpolation,
        border: Border,
    ) -> Result<GpuMat<P>>;

    /// Writes that into a matrix of the map's size.
    fn remap_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        map: impl Map,
        interpolation: Interpolation,
        border: Border,
        to: impl Output<Pixel = P>,
    ) -> Result<()>;
}

impl Warp for Stream {
    fn warp<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        matrix: impl Into<Mapping>,
        size: Size,
        interpolation: Interpolation,
        border: Border,
    ) -> Result<GpuMat<P>> {
        let (from, matrix) = (from.as_input(), matrix.into().backwards()?);
        new_image(self, size, from.pixel_type(), |to| {
            warp(self, &[from], matrix, interpolation, border, to)
        })
    }

    fn warp_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        matrix: impl Into<Mapping>,
        interpolation: Interpolation,
        border: Border,
        mut to: impl Output<Pixel = P>,
    ) -> Result<()> {
        warp(
            self,
            &[from.as_input()],
            matrix.into().backwards()?,
            interpolation,
            border,
            output_of(&mut to),
        )
    }

    fn remap<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        map: impl Map,
        interpolation: Interpolation,
        border: Border,
    ) -> Result<GpuMat<P>> {
        let sources @ [from, x, _] = with_maps(from.as_input(), map.as_maps())?;
        new_image(self, x.size(), from.pixel_type(), |to| {
            warp(self, &sources, Affine::IDENTITY.into(), interpolation, border, to)
        })
    }

    fn remap_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        map: impl Map,
        interpolation: Interpolation,
        border: Border,
        mut to: impl Output<Pixel = P>,
    ) -> Result<()> {
        let sources = with_maps(from.as_input(), map.as_maps())?;
        warp(self, &sources, Affine::IDENTITY.into(), interpolation, border, output_of(&mut to))
    }
}

impl Mapping {
    fn backwards(self) -> Result<Perspective> {
        match self {
            Self::Forwards(matrix) => matrix.inverse(),
            Self::Backwards(matrix) if matrix.is_finite() => Ok(matrix),
            Self::Backwards(Perspective(rows)) => {
                Err(invalid(format!("the matrix {rows:?} is not finite")))
            }
        }
    }
}

/// The sources of a remap.
fn with_maps<'a>(
    from: MatView<'a>,
    (x, y): (MatView<'a>, Option<MatView<'a>>),
) -> Result<[MatView<'a>; 3]> {
    let (pixel, y) = y.map_or((<[f32; 2]>::TYPE, x), |y| (f32::TYPE, y));
    require_type(x.pixel_type(), pixel, "map")?;
    require_type(y.pixel_type(), pixel, "second map")?;
    require_size(y.size(), x.size(), "second map").map(|()| [from, x, y])
}

/// `sources` are the image, and any maps. Those take the place of `matrix`.
fn warp(
    stream: &Stream,
    sources: &[MatView<'_>],
    Perspective(matrix): Perspective,
    interpolation: Interpolation,
    border: Border,
    to: AnyOutput<'_>,
) -> Result<()> {
    let from = sources[0];
    let size = require_sides(from.size(), "input").and(require_sides(to.size(), "result"))?;
    require_result(from, sources.get(1).map_or(to.size(), MatView::size), to)?;
    let (kernel, unit) = match interpolation {
        Interpolation::Nearest => mover(&WARP_NEAREST, from, to),
        Interpolation::Linear => blender(&WARP_LINEAR, from)?,
        Interpolation::Cubic => blender(&WARP_CUBIC, from)?,
        other => return Err(invalid(format!("a warp is nearest, linear or cubic, not {other:?}"))),
    };
    let (edge, fill) = border.for_kernel(from.pixel_type(), unit)?;
    let (gathering, warping) =
        (Gathering { sources, outputs: &[to] }, Warping::new(matrix, size, edge, fill));
    if (interpolation, sources.len()) == (Interpolation::Linear, 1)
        && !has_wide_tiles(stream)
        && let Some((kernel, affine)) = affine_kernel(from.depth()).zip(warping.in_tiles(size))
        && gathering.try_launch(stream, kernel, &affine)?.is_some()
    {
        return Ok(());
    }
    gathering.launch(stream, kernel, &warping)
}
