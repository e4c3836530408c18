//! Choosing the kernel for an image's pixels.

use gpu_core::extend::{AnyOutput, invalid};
use gpu_core::{MatView, Result};
use gpu_geometry_kernels::kernels::{ByPixel, ByUnit};
use gpu_kernels::engine::run::gather::GatherKernel;

/// A kernel, and the bytes that it takes for an element.
pub(super) type Choice<Params> = (&'static GatherKernel<Params>, usize);

/// The one that moves these pixels in the largest units that both matrices are aligned to.
pub(super) fn mover<P>(
    kernels: &'static ByUnit<P>,
    from: MatView<'_>,
    to: AnyOutput<'_>,
) -> Choice<P> {
    let bytes = from.pixel_type().bytes();
    let unit =
        1 << (8 | bytes | from.pitch() | from.as_ptr().addr() | to.alignment()).trailing_zeros();
    (kernels.get(unit, bytes), unit)
}

/// The one that interpolates them.
pub(super) fn blender<P>(kernels: &'static ByPixel<P>, from: MatView<'_>) -> Result<Choice<P>> {
    // The kernels for several channels read runs of up to four pixels, which a row must have room for.
    let channels = if from.cols() < 4 { 1 } else { from.channels() };
    let kernel = kernels.get(from.depth(), channels).ok_or_else(|| {
        invalid(format!(
            "pixels of {} cannot be interpolated; take the nearest, or convert them to u8, u16, i16, f16 or f32",
            from.depth()
        ))
    })?;
    Ok((kernel, from.depth().bytes()))
}
