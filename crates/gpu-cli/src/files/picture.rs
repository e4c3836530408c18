//! What a file holds, once it is decoded.

use anyhow::Result;
use gpu_core::{HostMat, PixelType, Size};
use image::metadata::Orientation;

/// The contents of a file, with packed rows.
pub(crate) struct Picture {
    pub(crate) pixels: HostMat,
    /// If some samples hold no data, a byte for each sample, which is 0 for those.
    pub(crate) present: Option<HostMat>,
    /// How the pixels differ from what the user may expect.
    pub(crate) notes: Vec<&'static str>,
    /// Whether the last channel is opacity.
    has_alpha: bool,
}

impl Picture {
    pub(super) fn new(
        size: Size,
        pixel: PixelType,
        bytes: Vec<u8>,
        has_alpha: bool,
    ) -> Result<Self> {
        let pixels = HostMat::from_bytes((size, pixel), bytes)?;
        Ok(Self { pixels, present: None, notes: Vec::new(), has_alpha })
    }

    pub(super) fn note_orientation(&mut self, orientation: Option<Orientation>) {
        if orientation.is_some_and(|orientation| orientation != Orientation::NoTransforms) {
            self.notes.push("its rotation or mirroring is ignored, and pixels are read as stored");
        }
    }

    /// Selects each pixel that has a colour channel other than zero.
    pub(crate) fn into_mask(self) -> Result<HostMat<u8>> {
        let (size, pixel) = (self.pixels.size(), self.pixels.pixel_type());
        let depth = pixel.depth();
        // Every bit but a float's sign, so that −0 is zero too.
        let mut significant = vec![0xff; depth.bytes()];
        if depth.is_float() {
            significant[if cfg!(target_endian = "little") { depth.bytes() - 1 } else { 0 }] = 0x7f;
        }
        let significant = significant.repeat(pixel.channels() - usize::from(self.has_alpha));
        let selects =
            |pixel: &[u8]| pixel.iter().zip(&significant).any(|(byte, bits)| byte & bits != 0);
        let mask = self
            .pixels
            .as_bytes()
            .chunks_exact(pixel.bytes())
            .map(|pixel| u8::from(selects(pixel)));
        Ok(HostMat::new(size, mask.collect())?)
    }
}
