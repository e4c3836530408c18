//! Flips, quarter turns and borders.

use gpu_core::extend::{AnyOutput, Gathering, invalid};
use gpu_core::{GpuMat, Input, MatView, Output, PixelKind, Result, Size, Stream};
use gpu_geometry_kernels::kernels::{PICK, TRANSPOSE, TRANSPOSE_BYTES};
use gpu_geometry_kernels::moves::{Picks, Progression};

use super::kernels::mover;
use crate::border::Border;
use crate::operands::{new_image, output_of, require_result, require_sides};

/// Which way to mirror an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flip {
    /// Left for right.
    Horizontal,
    /// Top for bottom.
    Vertical,
    /// Both, which is a half turn.
    Both,
}

/// How far to turn an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    /// A quarter turn to the right.
    Clockwise,
    /// Upside down.
    Half,
    /// A quarter turn to the left.
    Anticlockwise,
}

/// The pixels to add on each side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "their names say it")]
pub struct Margins {
    pub top: usize,
    pub bottom: usize,
    pub left: usize,
    pub right: usize,
}

impl From<usize> for Margins {
    /// The same on every side.
    fn from(all: usize) -> Self {
        Self { top: all, bottom: all, left: all, right: all }
    }
}

/// The operations that only move pixels, of any type. Each `_into` form writes a matrix of the result's size.
///
/// ```
/// # use gpu_core::{Device, HostMat, Size};
/// # use gpu_image::*;
/// # let stream = Device::best()?.stream()?;
/// let image = stream.upload(&HostMat::new(Size::new(3, 2), vec![1u8, 2, 3, 4, 5, 6])?)?;
/// let pixels = |matrix| stream.download(&matrix).map(|host| host.as_slice().to_vec());
///
/// assert_eq!(pixels(stream.flip(&image, Flip::Horizontal)?)?, [3, 2, 1, 6, 5, 4]);
/// assert_eq!(pixels(stream.rotate(&image, Turn::Clockwise)?)?, [4, 1, 5, 2, 6, 3]);
/// assert_eq!(pixels(stream.transpose(&image)?)?, [1, 4, 2, 5, 3, 6]);
/// let margins = Margins { left: 2, ..Margins::default() };
/// assert_eq!(pixels(stream.pad(image.row(0)?, margins, Border::Reflect101)?)?, [3, 2, 1, 2, 3]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
pub trait Rearrange {
    /// Its mirror image.
    fn flip<P: PixelKind>(&self, from: impl Input<Pixel = P>, flip: Flip) -> Result<GpuMat<P>>;

    /// Writes its mirror image.
    fn flip_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        flip: Flip,
        to: impl Output<Pixel = P>,
    ) -> Result<()>;

    /// The image, turned.
    fn rotate<P: PixelKind>(&self, from: impl Input<Pixel = P>, turn: Turn) -> Result<GpuMat<P>>;

    /// Writes the image, turned.
    fn rotate_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        turn: Turn,
        to: impl Output<Pixel = P>,
    ) -> Result<()>;

    /// Its columns as rows.
    fn transpose<P: PixelKind>(&self, from: impl Input<Pixel = P>) -> Result<GpuMat<P>>;

    /// Writes its columns as rows.
    fn transpose_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        to: impl Output<Pixel = P>,
    ) -> Result<()>;

    /// The image within a border.
    #[doc(alias = "copyMakeBorder")]
    fn pad<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        margins: impl Into<Margins>,
        border: Border,
    ) -> Result<GpuMat<P>>;

    /// Writes the image within a border.
    fn pad_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        margins: impl Into<Margins>,
        border: Border,
        to: impl Output<Pixel = P>,
    ) -> Result<()>;
}

impl Rearrange for Stream {
    fn flip<P: PixelKind>(&self, from: impl Input<Pixel = P>, flip: Flip) -> Result<GpuMat<P>> {
        Orientation::from(flip).new_image(self, from.as_input())
    }

    fn flip_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        flip: Flip,
        mut to: impl Output<Pixel = P>,
    ) -> Result<()> {
        Orientation::from(flip).write(self, from.as_input(), output_of(&mut to))
    }

    fn rotate<P: PixelKind>(&self, from: impl Input<Pixel = P>, turn: Turn) -> Result<GpuMat<P>> {
        Orientation::from(turn).new_image(self, from.as_input())
    }

    fn rotate_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        turn: Turn,
        mut to: impl Output<Pixel = P>,
    ) -> Result<()> {
        Orientation::from(turn).write(self, from.as_input(), output_of(&mut to))
    }

    fn transpose<P: PixelKind>(&self, from: impl Input<Pixel = P>) -> Result<GpuMat<P>> {
        Orientation::TRANSPOSED.new_image(self, from.as_input())
    }

    fn transpose_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        mut to: impl Output<Pixel = P>,
    ) -> Result<()> {
        Orientation::TRANSPOSED.write(self, from.as_input(), output_of(&mut to))
    }

    fn pad<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        margins: impl Into<Margins>,
        border: Border,
    ) -> Result<GpuMat<P>> {
        let (from, margins) = (from.as_input(), margins.into());
        new_image(self, padded(from.size(), margins)?, from.pixel_type(), |to| {
            pad(self, from, margins, border, to)
        })
    }

    fn pad_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        margins: impl Into<Margins>,
        border: Border,
        mut to: impl Output<Pixel = P>,
    ) -> Result<()> {
        pad(self, from.as_input(), margins.into(), border, output_of(&mut to))
    }
}

/// One of the eight ways to lay an image down.
#[derive(Clone, Copy)]
struct Orientation {
    /// Whether the source's columns, and its rows, are taken from the last.
    are_reversed: [bool; 2],
    is_transposed: bool,
}

impl From<Flip> for Orientation {
    fn from(flip: Flip) -> Self {
        Self {
            are_reversed: [flip != Flip::Vertical, flip != Flip::Horizontal],
            is_transposed: false,
        }
    }
}

impl From<Turn> for Orientation {
    fn from(turn: Turn) -> Self {
        Self {
            are_reversed: [turn != Turn::Clockwise, turn != Turn::Anticlockwise],
            is_transposed: turn != Turn::Half,
        }
    }
}

impl Orientation {
    const TRANSPOSED: Self = Self { are_reversed: [false; 2], is_transposed: true };

    fn size_of(self, from: MatView<'_>) -> Size {
        if self.is_transposed { Size::new(from.rows(), from.cols()) } else { from.size() }
    }

    fn new_image<P: PixelKind>(self, stream: &Stream, from: MatView<'_>) -> Result<GpuMat<P>> {
        new_image(stream, self.size_of(from), from.pixel_type(), |to| self.write(stream, from, to))
    }

    fn write(self, stream: &Stream, from: MatView<'_>, to: AnyOutput<'_>) -> Result<()> {
        let sides = require_sides(from.size(), "input")?;
        require_result(from, self.size_of(from), to)?;
        if self.is_transposed {
            let gathering = Gathering { sources: &[from], outputs: &[to] };
            if from.pixel_type().bytes() == 1
                && gathering.try_launch(stream, &TRANSPOSE_BYTES, &self.are_reversed)?.is_some()
            {
                return Ok(());
            }
            return gathering.launch(stream, mover(&TRANSPOSE, from, to).0, &self.are_reversed);
        }
        let axes = [0, 1].map(|axis| match self.are_reversed[axis] {
            true => Progression { start: sides[axis] as i32 - 1, step: -1.0 },
            false => Progression { start: 0, step: 1.0 },
        });
        pick(stream, &[from], axes, Border::Replicate, to)
    }
}

/// The size of an image of `size` within `margins`.
pub fn padded(size: Size, Margins { top, bottom, left, right }: Margins) -> Result<Size> {
    let side = |own: usize, before, after| own.saturating_add(before).saturating_add(after);
    let padded = Size::new(side(size.width, left, right), side(size.height, top, bottom));
    require_sides(size, "input").and(require_sides(padded, "result")).map(|_| padded)
}

fn pad(
    stream: &Stream,
    from: MatView<'_>,
    margins: Margins,
    border: Border,
    to: AnyOutput<'_>,
) -> Result<()> {
    require_result(from, padded(from.size(), margins)?, to)?;
    if border == Border::Transparent {
        return Err(invalid(
            "only a warp can have a transparent border; copy the image into a view instead",
        ));
    }
    let axes = [margins.left, margins.top]
        .map(|margin| Progression { start: -(margin as i32), step: 1.0 });
    pick(stream, &[from], axes, border, to)
}

/// Writes those rows and columns of the first of `sources` that `axes` give, or that the second lists.
pub(super) fn pick(
    stream: &Stream,
    sources: &[MatView<'_>],
    axes: [Progression; 2],
    border: Border,
    to: AnyOutput<'_>,
) -> Result<()> {
    let (kernel, unit) = mover(&PICK, sources[0], to);
    let (edge, fill) = border.for_kernel(to.pixel_type(), unit)?;
    Gathering { sources, outputs: &[to] }.launch(
        stream,
        kernel,
        &Picks { axes, edge, fill: fill.unwrap_or_default() },
    )
}
