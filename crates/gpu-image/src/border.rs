//! What lies outside an image.

use gpu_core::extend::fit_scalar;
use gpu_core::{PixelType, Result, Scalar};
use gpu_kernels::engine::access::border::{Edge, Fill};

/// What an image is taken to have beyond its edges, at any distance.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Border {
    /// One colour.
    Constant(Scalar),
    /// Its last pixel: `aa|abc|cc`.
    Replicate,
    /// Its mirror image: `ba|abc|cb`.
    Reflect,
    /// The same about its last pixel: `cb|abc|ba`.
    Reflect101,
    /// Itself again: `bc|abc|ab`.
    Wrap,
    /// For a warp, the pixel that the destination already has. That is 0 in a new one.
    Transparent,
}

impl Border {
    /// A [constant](Self::Constant) border of one value, or of one for each channel.
    pub fn constant(colour: impl Into<Scalar>) -> Self {
        Self::Constant(colour.into())
    }

    /// As a kernel takes it, which sees pixels of `pixel` in elements of `unit` bytes.
    pub(crate) fn for_kernel(self, pixel: PixelType, unit: usize) -> Result<(Edge, Option<Fill>)> {
        let edge = match self {
            Self::Constant(colour) => {
                let (bytes, mut fill) = (fit_scalar(colour, pixel)?, [[0; 8]; 4]);
                fill.iter_mut()
                    .zip(bytes.chunks(unit))
                    .for_each(|(to, from)| to[..unit].copy_from_slice(from));
                return Ok((Edge::None, Some(Fill(fill.map(u64::from_le_bytes)))));
            }
            Self::Replicate => Edge::Replicate,
            Self::Reflect => Edge::Reflect,
            Self::Reflect101 => Edge::Reflect101,
            Self::Wrap => Edge::Wrap,
            Self::Transparent => Edge::None,
        };
        Ok((edge, None))
    }
}
