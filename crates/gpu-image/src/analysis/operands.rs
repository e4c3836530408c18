//! What every analysis does with its operands.

use gpu_analysis_kernels::{MAX_CHANNELS, MAX_PIXELS};
use gpu_core::extend::{AnyOutput, Blank, Gathering, invalid};
use gpu_core::{Depth, GpuMat, MatView, PixelKind, PixelType, Result, Size, Stream};
use gpu_kernels::engine::run::gather::GatherKernel;

use crate::operands::require_sides;

/// The sides of `image`, if it can be analysed.
pub(super) fn require_image(image: MatView<'_>, what: &str) -> Result<[u32; 2]> {
    let (sides, size) = (require_sides(image.size(), what)?, image.size());
    if size.area() > MAX_PIXELS {
        return Err(invalid(format!("the {what} is {size}, but may have {MAX_PIXELS} pixels")));
    }
    if image.channels() > MAX_CHANNELS as usize {
        return Err(invalid(format!(
            "the {what} is {}, but may have {MAX_CHANNELS} channels",
            image.pixel_type()
        )));
    }
    Ok(sides)
}

/// The same for an image that must have one channel.
pub(super) fn require_grey(image: MatView<'_>, what: &str) -> Result<[u32; 2]> {
    match image.channels() {
        1 => require_image(image, what),
        _ => {
            Err(invalid(format!("the {what} is {}, but must have one channel", image.pixel_type())))
        }
    }
}

/// The pixel with `channels` of the depth of `Q`, or else of `depth`.
pub(super) fn pixel_of<Q: PixelKind>(depth: Depth, channels: usize) -> Result<PixelType> {
    PixelType::new(Q::KNOWN.map_or(depth, PixelType::depth), channels)
}

/// A new matrix of any size with what `write` puts in it, and zeros elsewhere.
pub(super) fn new_matrix<P: PixelKind>(
    stream: &Stream,
    (size, pixel): (Size, impl Into<PixelType>),
    write: impl FnOnce(AnyOutput<'_>) -> Result<()>,
) -> Result<GpuMat<P>> {
    let blank = Blank::of(stream, size, pixel.into())?;
    write(blank.output())?;
    blank.finish(stream)
}

/// The one output that `kernel` makes of `sources`, which has `size` and one channel of `depth`.
pub(super) fn made_by<P>(
    stream: &Stream,
    (kernel, params): (&'static GatherKernel<P>, P),
    sources: &[MatView<'_>],
    ([width, height], depth): ([usize; 2], Depth),
) -> Result<GpuMat> {
    new_matrix(stream, (Size::new(width, height), depth), |to| {
        Gathering { sources, outputs: &[to] }.launch(stream, kernel, &params)
    })
}
