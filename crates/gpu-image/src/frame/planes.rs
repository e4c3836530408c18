//! Finding a frame's planes, among matrices to read or to write.

use gpu_core::extend::{AnyOutput, invalid, require_size, require_type};
use gpu_core::{Depth, MatView, PixelType, Rect, Result, Size};

use super::format::Format;
use crate::operands::require_sides;

/// A matrix that can be cut into planes.
pub(crate) trait Part: Copy {
    fn form(self) -> (Size, PixelType);
    fn rows(self, first: usize, count: usize) -> Result<Self>;
    fn reshaped(self, size: Size, channels: usize) -> Result<Self>;
}

macro_rules! part {
    ($($type:ty),*) => {$(
        impl Part for $type {
            fn form(self) -> (Size, PixelType) {
                (self.size(), self.pixel_type())
            }

            fn rows(self, first: usize, count: usize) -> Result<Self> {
                self.roi(Rect::new(0, first, self.size().width, count))
            }

            fn reshaped(self, size: Size, channels: usize) -> Result<Self> {
                self.into_shape(size, channels)
            }
        }
    )*};
}

part!(MatView<'_>, AnyOutput<'_>);

/// The planes of a frame of `format`, with the last repeated to make three. `parts` are those planes,
/// or one matrix that has them below each other.
pub(crate) fn planes_of<T: Part>(
    parts: &[T],
    format: Format,
    operand: &'static str,
) -> Result<[T; 3]> {
    let count = format.planes();
    let first =
        *parts.first().filter(|_| parts.len() == 1 || parts.len() == count).ok_or_else(|| {
            invalid(format!(
                "{format:?} has {count} planes, but the {operand} is {} matrices",
                parts.len()
            ))
        })?;
    let (size, pixel) = first.form();
    let depth = if format.yuv().is_some() { Depth::U8 } else { pixel.depth() };
    require_type(pixel, PixelType::new(depth, format.channels())?, operand)?;
    let size = picture_in(size, parts.len(), format, operand)?;
    let half = Size::new(size.width / 2, size.height / 2);
    let chroma = |part: T, channels| {
        let (found, pixel) = part.form();
        // Pairs of bytes may also come as twice as many pixels of one channel.
        let pairs = (channels, pixel) == (2, Depth::U8.into())
            && found == Size::new(size.width, half.height);
        let part = if pairs { part.reshaped(half, 2)? } else { part };
        require_type(part.form().1, PixelType::new(Depth::U8, channels)?, "chroma")?;
        require_size(part.form().0, half, "chroma").map(|()| part)
    };
    Ok(match *parts {
        [luma, u, v] => [luma, chroma(u, 1)?, chroma(v, 1)?],
        [luma, both] => [luma, chroma(both, 2)?, chroma(both, 2)?],
        _ if count == 1 => [first; 3],
        _ => {
            let (luma, rest) = (first.rows(0, size.height)?, first.rows(size.height, half.height)?);
            if count == 2 {
                return planes_of(&[luma, rest], format, operand);
            }
            let rest = rest.reshaped(Size::new(half.width, size.height), 1).map_err(|_| {
                invalid(format!("the {operand} has gaps between its rows, so its planes of I420 must be given apart"))
            })?;
            [luma, rest.rows(0, half.height)?, rest.rows(half.height, half.height)?]
        }
    })
}

/// The size of the picture in that many matrices, of which the first has `size`.
pub(crate) fn picture_in(
    mut size: Size,
    matrices: usize,
    format: Format,
    operand: &str,
) -> Result<Size> {
    if matrices < format.planes() {
        if !size.height.is_multiple_of(3) {
            return Err(invalid(format!(
                "the {operand} is {size}, but {format:?} in one matrix has 3 rows for every 2 of the picture"
            )));
        }
        size.height = size.height / 3 * 2;
    }
    require_size_for(format, size, operand).map(|()| size)
}

/// Checks that a picture of `size` can have `format`.
pub(crate) fn require_size_for(format: Format, size: Size, operand: &str) -> Result<()> {
    require_sides(size, operand)?;
    let needs = match format {
        Format::Bayer(_) if size.width.min(size.height) < 3 => "at least 3 rows and columns",
        _ if format.yuv().is_some() && !size.width.is_multiple_of(2) => "an even width",
        _ if format.planes() > 1 && !size.height.is_multiple_of(2) => "an even height",
        _ => return Ok(()),
    };
    Err(invalid(format!("the {operand} is {size}, but {format:?} needs {needs}")))
}
