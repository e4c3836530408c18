//! Conversions between colour formats.

mod packed;
mod sampled;

use gpu_core::extend::{AnyOutput, invalid, require_size, require_type};
use gpu_core::{Destinations, GpuMat, PixelKind, PixelType, Result, Size, Stream};

use crate::frame::Frame;
use crate::frame::format::Format;
use crate::frame::planes::{picture_in, planes_of, require_size_for};
use crate::operands::new_image;

/// Colour conversion, which keeps the depth.
///
/// | From | To | Depths |
/// |---|---|---|
/// | Grey, RGB, BGR, RGBA, BGRA | RGB, BGR, RGBA, BGRA | All |
/// | RGB, BGR, RGBA, BGRA | Grey, and YCrCb and back | `u8`, `u16`, `i16`, `f16`, `f32` |
/// | The same | HSV and back | `u8`, `f16`, `f32` |
/// | NV12, NV21, I420, YUYV, UYVY | Grey, RGB, BGR, RGBA, BGRA | `u8` |
/// | Grey, RGB, BGR, RGBA, BGRA | NV12, NV21, I420 | `u8` |
/// | A Bayer mosaic | Grey, RGB, BGR, RGBA, BGRA | `u8`, `u16` |
///
/// An alpha that is added is the greatest integer, or 1 in floats. The grey of YUV is its luma.
pub trait ConvertColour {
    /// A new matrix with the frame in `format`. Any planes are below each other.
    ///
    /// ```
    /// # use gpu_core::{Device, HostMat, Size};
    /// # use gpu_image::*;
    /// # let stream = Device::best()?.stream()?;
    /// let pair = stream.upload(&HostMat::new(Size::new(2, 1), vec![[60u8, 100], [180, 170]])?)?;
    /// let frame = Frame::new(pair.view(), Format::Yuyv(Yuv::Bt601))?;
    /// let picture = stream.convert_colour::<[u8; 3]>(frame, Format::Bgr)?;
    /// assert_eq!(stream.download(&picture)?.as_slice(), [[0, 28, 118], [134, 168, 255]]);
    /// # Ok::<(), gpu_core::Error>(())
    /// ```
    #[doc(alias = "cvtColor", alias = "convert_color", alias = "demosaicing")]
    fn convert_colour<P: PixelKind>(&self, frame: Frame<'_>, format: Format) -> Result<GpuMat<P>>;

    /// Writes that into one matrix or, for an encoder's surface, a tuple of its planes. There is no mask.
    fn convert_colour_into(
        &self,
        frame: Frame<'_>,
        format: Format,
        to: impl Destinations,
    ) -> Result<()>;
}

impl ConvertColour for Stream {
    fn convert_colour<P: PixelKind>(&self, frame: Frame<'_>, format: Format) -> Result<GpuMat<P>> {
        let pixel = PixelType::new(frame.depth(), format.channels())?;
        new_image(self, matrix_for(frame.size(), format)?, pixel, |to| {
            convert(self, frame, format, &[to])
        })
    }

    fn convert_colour_into(
        &self,
        frame: Frame<'_>,
        format: Format,
        mut to: impl Destinations,
    ) -> Result<()> {
        match to.as_destinations() {
            (outputs, None) => convert(self, frame, format, &outputs),
            _ => Err(invalid("a colour conversion takes no mask")),
        }
    }
}

/// The size of the one matrix that holds `picture` in `format`.
fn matrix_for(picture: Size, format: Format) -> Result<Size> {
    require_size_for(format, picture, "frame")?;
    let rows = if format.planes() > 1 { picture.height / 2 * 3 } else { picture.height };
    Ok(Size::new(picture.width, rows))
}

/// The size of a conversion's result, for a frame in that many matrices of which the first has `size`.
pub fn converted(size: Size, matrices: usize, [from, to]: [Format; 2]) -> Result<Size> {
    matrix_for(picture_in(size, matrices, from, "frame")?, to)
}

fn convert(stream: &Stream, frame: Frame<'_>, format: Format, to: &[AnyOutput<'_>]) -> Result<()> {
    let planes = planes_of(to, format, "destination")?;
    require_size(planes[0].size(), frame.size(), "destination")?;
    require_type(
        planes[0].pixel_type(),
        PixelType::new(frame.depth(), format.channels())?,
        "destination",
    )?;
    match frame.format() {
        _ if format.planes() > 1 => {
            sampled::encode(stream, frame, format, &planes[..format.planes()])
        }
        Format::Bayer(pattern) if format.is_plain() => {
            sampled::demosaic(stream, frame.planes[0], pattern, format, planes[0])
        }
        from if from.yuv().is_some() && format.is_plain() => {
            sampled::decode(stream, frame, format, planes[0])
        }
        from => packed::convert(stream, frame.planes[0], [from, format], planes[0]),
    }
}
