//! What every operation does with its operands.

use gpu_core::extend::{AnyOutput, Blank, invalid, require_size, require_type};
use gpu_core::{DeviceId, GpuMat, MatView, Output, PixelKind, PixelType, Result, Size, Stream};
use gpu_kernels::engine::run::tiled::are_tiles_wide;

/// The longest side of an image. `f32` holds every index up to this.
pub(crate) const MAX_SIDE: usize = 1 << 24;

/// The sides of `size`, if an image can have them.
pub fn require_sides(size: Size, what: &str) -> Result<[u32; 2]> {
    let sides = [size.width, size.height];
    if sides.iter().all(|side| (1..=MAX_SIDE).contains(side)) {
        return Ok(sides.map(|side| side as u32));
    }
    Err(invalid(format!("the {what} is {size}, but each side must be 1 to {MAX_SIDE}")))
}

/// Checks that `to` has `size`, and the pixels of `from`.
pub(crate) fn require_result(from: MatView<'_>, size: Size, to: AnyOutput<'_>) -> Result<()> {
    require_type(to.pixel_type(), from.pixel_type(), "destination")?;
    require_size(to.size(), size, "destination")
}

pub(crate) fn output_of(to: &mut impl Output) -> AnyOutput<'_> {
    to.as_output().into()
}

/// A new image with what `write` puts in it.
pub(crate) fn new_image<P: PixelKind>(
    stream: &Stream,
    size: Size,
    pixel: PixelType,
    write: impl FnOnce(AnyOutput<'_>) -> Result<()>,
) -> Result<GpuMat<P>> {
    require_sides(size, "result")?;
    let blank = Blank::of(stream, size, pixel)?;
    write(blank.output())?;
    blank.finish(stream)
}

/// Whether `stream` is a CPU's that has vectors. The kernels that follow a GPU's threads closely are slower there.
pub(crate) fn has_wide_tiles(stream: &Stream) -> bool {
    stream.device().id() == DeviceId::Cpu && are_tiles_wide()
}
