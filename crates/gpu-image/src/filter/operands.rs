//! What every filter does with its operands.

use gpu_core::extend::{AnyOutput, invalid, require_size, require_type};
use gpu_core::{Depth, GpuMat, MatView, PixelKind, PixelType, Point, Result, Size, Stream};
use gpu_filter_kernels::arithmetic::SUM_DEPTHS;
use gpu_filter_kernels::filter::MAX_CHANNELS;
use gpu_filter_kernels::kernels::DEPTHS;
use gpu_kernels::engine::access::border::Outside;

use crate::border::Border;
use crate::operands::{new_image, require_sides};

/// The longest side of a filter's window. It is a Gaussian's with a sigma of over 1,000.
pub(super) const MAX_WINDOW: usize = 8191;

/// Checks that `from` can be filtered.
pub(super) fn require_source(from: MatView<'_>) -> Result<()> {
    require_sides(from.size(), "input")?;
    if DEPTHS.contains(&from.depth()) && from.channels() <= MAX_CHANNELS as usize {
        return Ok(());
    }
    Err(invalid(format!(
        "a filter takes 1 to {MAX_CHANNELS} channels of u8, u16, i16 or f32, not {}",
        from.pixel_type()
    )))
}

/// Checks that, and that `to` can hold sums of its pixels.
pub(super) fn require_sums(from: MatView<'_>, to: AnyOutput<'_>) -> Result<()> {
    require_source(from)?;
    let depth = to.pixel_type().depth();
    if !SUM_DEPTHS.contains(&depth) {
        return Err(invalid(format!("a filter gives u8, u16, i16, i32, f32 or f64, not {depth}")));
    }
    let pixel = PixelType::new(depth, from.channels())?;
    require_type(to.pixel_type(), pixel, "destination")?;
    require_size(to.size(), from.size(), "destination")
}

/// The sides of `size`, if a window can have them.
pub(super) fn require_window(size: Size) -> Result<[usize; 2]> {
    let sides = [size.width, size.height];
    if sides.iter().all(|side| (1..=MAX_WINDOW).contains(side)) {
        return Ok(sides);
    }
    Err(invalid(format!("the window is {size}, but each side must be 1 to {MAX_WINDOW}")))
}

/// The same for a window that needs a middle.
pub(super) fn require_odd(size: Size) -> Result<[usize; 2]> {
    let sides = require_window(size)?;
    match sides.iter().all(|side| side % 2 == 1) {
        true => Ok(sides),
        false => Err(invalid(format!("the window is {size}, but its sides must be odd"))),
    }
}

/// The place in a window of `sides` that lies on its pixel: `anchor`, or else the middle.
pub(super) fn anchor_in([width, height]: [usize; 2], anchor: Option<Point>) -> Result<[usize; 2]> {
    match anchor {
        None => Ok([width / 2, height / 2]),
        Some(Point { x, y }) if x < width && y < height => Ok([x, y]),
        Some(anchor) => Err(invalid(format!(
            "the anchor {anchor} is outside the window of {}",
            Size::new(width, height)
        ))),
    }
}

/// `border` as a kernel takes it.
pub(super) fn outside(border: Border, from: MatView<'_>) -> Result<Outside> {
    if border == Border::Transparent {
        return Err(invalid("only a warp can have a transparent border"));
    }
    let (edge, fill) = border.for_kernel(from.pixel_type(), from.depth().bytes())?;
    Ok(Outside { edge, fill: fill.unwrap_or_default() })
}

/// A new image with the size and the channels of `from`, and what `write` puts in it. It has the depth of
/// `Q`, or else `depth`.
pub(super) fn new_like<Q: PixelKind>(
    stream: &Stream,
    (from, depth): (MatView<'_>, Depth),
    write: impl FnOnce(AnyOutput<'_>) -> Result<()>,
) -> Result<GpuMat<Q>> {
    require_source(from)?;
    let depth = Q::KNOWN.map_or(depth, PixelType::depth);
    new_image(stream, from.size(), PixelType::new(depth, from.channels())?, write)
}

/// The same, where it otherwise has the depth of `from`.
pub(super) fn filtered<Q: PixelKind>(
    stream: &Stream,
    from: MatView<'_>,
    write: impl FnOnce(AnyOutput<'_>) -> Result<()>,
) -> Result<GpuMat<Q>> {
    new_like(stream, (from, from.depth()), write)
}
