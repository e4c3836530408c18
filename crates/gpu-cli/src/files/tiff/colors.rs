//! From the samples of a TIFF to what a viewer shows, where that is not the numbers themselves.

use anyhow::{Result, bail, ensure};
use gpu_core::{Depth, PixelType};
use tiff::tags::{CompressionMethod, ExtraSamples, Tag};

use super::header::Header;
use super::tags::Tags;

const LUMA_WEIGHTS: Tag = Tag::Unknown(529);
const REFERENCE_BLACK_AND_WHITE: Tag = Tag::Unknown(532);

pub(super) struct Colors {
    pub(super) meaning: Meaning,
    /// The type of a pixel as it is shown.
    pub(super) pixel: PixelType,
    pub(super) has_alpha: bool,
}

pub(super) enum Meaning {
    Plain,
    WhiteIsZero,
    Palette(Vec<[u8; 3]>),
    YCbCr(YCbCr),
}

impl Colors {
    pub(super) fn read(tags: &mut Tags<'_>, header: &Header) -> Result<Self> {
        const RGB: u16 = 2;
        let (code, stored) = (tags.integer_or(Tag::PhotometricInterpretation, 1)?, header.stored);
        let bytes_of_rgb = PixelType::new(Depth::U8, 3)?;
        let (meaning, pixel) = match code {
            0 => (Meaning::WhiteIsZero, stored),
            1 | RGB | 4 => (Meaning::Plain, stored),
            3 if stored == Depth::U8.into() => (palette(tags, header.bits)?, bytes_of_rgb),
            6 if (stored, header.bits) == (bytes_of_rgb, 8) => {
                (Meaning::YCbCr(YCbCr::read(tags, header)?), stored)
            }
            _ => {
                let name = match code {
                    3 => "palette",
                    5 => "CMYK",
                    6 => "YCbCr",
                    8..=10 => "Lab",
                    32803 | 34892 => "a camera's raw",
                    32844 | 32845 => "LogLuv",
                    _ => "an unknown kind of",
                };
                bail!("the TIFF has {name} colour in {stored}; save it as RGB")
            }
        };
        let has_alpha = match tags.integers::<u16>(Tag::ExtraSamples)?.last() {
            Some(&last) => stored.channels() > 1 && last != ExtraSamples::Unspecified.to_u16(),
            None => code == RGB && stored.channels() == 4,
        };
        Ok(Self { meaning, pixel, has_alpha })
    }

    /// Applies a palette, scales samples of under 8 bits, and inverts unsigned white-is-zero.
    pub(super) fn show(&self, header: &Header, mut samples: Vec<u8>) -> Vec<u8> {
        if let Meaning::Palette(colors) = &self.meaning {
            return samples.iter().flat_map(|&index| colors[usize::from(index)]).collect();
        }
        if header.bits < 8 {
            let step = u8::MAX / ((1 << header.bits) - 1);
            samples.iter_mut().for_each(|sample| *sample *= step);
        }
        let white = match (&self.meaning, self.pixel.depth()) {
            (Meaning::WhiteIsZero, Depth::U8) => &[u8::MAX][..],
            (Meaning::WhiteIsZero, Depth::U16) => &(u16::MAX >> (16 - header.bits)).to_ne_bytes(),
            _ => return samples,
        };
        let white = white.repeat(self.pixel.channels() - usize::from(self.has_alpha));
        for pixel in samples.chunks_exact_mut(self.pixel.bytes()) {
            pixel.iter_mut().zip(&white).for_each(|(byte, white)| *byte ^= white);
        }
        samples
    }
}

/// A palette has all its reds, then its greens, then its blues. They should fill 16 bits, but some
/// writers give 8.
fn palette(tags: &mut Tags<'_>, bits: usize) -> Result<Meaning> {
    let (levels, colors) = (tags.integers::<u16>(Tag::ColorMap)?, 1 << bits);
    ensure!(levels.len() == 3 * colors, "the TIFF's palette does not have {colors} colours");
    let shift = if levels.iter().all(|&level| level < 256) { 0 } else { 8 };
    let color = |index| [0, 1, 2].map(|channel| (levels[channel * colors + index] >> shift) as u8);
    Ok(Meaning::Palette((0..colors).map(color).collect()))
}

/// How a file codes RGB as luma, a blue difference and a red difference.
pub(super) struct YCbCr {
    /// The code that stands for 0 in each channel.
    zeros: [f32; 3],
    /// What one step of each channel's code adds to red, green and blue.
    matrix: [[f32; 3]; 3],
}

impl YCbCr {
    fn read(tags: &mut Tags<'_>, header: &Header) -> Result<Self> {
        // A JPEG of all three channels restores its own chroma. With no tag, chroma is halved.
        let is_whole_jpeg = header.compression == CompressionMethod::ModernJPEG
            && tags.integer_or(Tag::PlanarConfiguration, 1u16)? == 1;
        ensure!(
            is_whole_jpeg || tags.integers::<u16>(Tag::ChromaSubsampling)? == [1, 1],
            "the TIFF has YCbCr colour with subsampled chroma; save it as RGB"
        );
        // The defaults are those of JPEG: the weights of BT.601, and the full range.
        let [red, green, blue] = tags.fractions(LUMA_WEIGHTS, [0.299, 0.587, 0.114])?;
        let full_range = [0.0, 255.0, 128.0, 255.0, 128.0, 255.0];
        let mut range = tags.fractions(REFERENCE_BLACK_AND_WHITE, full_range)?;
        // Some writers give the default for RGB, which leaves no code for a negative difference.
        if range == [0.0, 255.0, 0.0, 255.0, 0.0, 255.0] {
            range = full_range;
        }
        let step = |channel: usize, span: f32| span / (range[2 * channel + 1] - range[2 * channel]);
        let to_blue = step(1, 127.0) * (2.0 - 2.0 * blue);
        let to_red = step(2, 127.0) * (2.0 - 2.0 * red);
        let matrix = [
            [step(0, 255.0); 3],
            [0.0, -to_blue * blue / green, to_blue],
            [to_red, -to_red * red / green, 0.0],
        ];
        ensure!(
            matrix.as_flattened().iter().chain(&range).all(|number| number.is_finite()),
            "the TIFF's YCbCr weights or range divide by zero"
        );
        Ok(Self { zeros: [range[0], range[2], range[4]], matrix })
    }

    /// The codes of a grey `level`.
    pub(super) fn grey(&self, level: u8) -> [u8; 3] {
        let [black, blue, red] = self.zeros;
        [black + f32::from(level) / self.matrix[0][0], blue, red].map(|code| code.round() as u8)
    }

    pub(super) fn convert_to_rgb(&self, samples: &mut [u8]) {
        for pixel in samples.as_chunks_mut::<3>().0 {
            let steps = [0, 1, 2].map(|channel| f32::from(pixel[channel]) - self.zeros[channel]);
            *pixel = [0, 1, 2].map(|color| {
                let parts = steps.iter().zip(&self.matrix).map(|(steps, adds)| steps * adds[color]);
                parts.sum::<f32>().round() as u8
            });
        }
    }
}
