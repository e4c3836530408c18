//! Normalising a tensor's pixels, and storing them in its depth and layout.

use gpu_kernels::engine::access::canvas::Canvas;
use gpu_kernels::engine::access::image::Image;
use gpu_kernels::engine::access::lanes::each;
use gpu_kernels::math::mul_add;
use gpu_kernels::{Element, f16};

/// What becomes of one of the three bytes that a frame gives for a pixel.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Channel {
    /// Which of the tensor's it is. One past the last is dropped.
    pub slot: u32,
    /// The byte outside the picture or the frame.
    pub pad: u32,
    /// What is taken off after scaling.
    pub mean: f32,
    /// What that is divided by, and its reciprocal.
    pub std: [f32; 2],
}

/// The output's form. It is a matrix of one channel, with all the tensor's rows below each other.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Storing {
    /// The frame's three bytes.
    pub channels: [Channel; 3],
    /// What each is multiplied by.
    pub scale: f32,
    /// Whether the tensor has one channel, and not three.
    pub is_grey: bool,
    /// Whether each channel has a plane of its own.
    pub is_planar: bool,
}

impl Storing {
    /// The channels that a pixel has next to each other, and the planes that an image has.
    #[inline(always)]
    fn arrangement(&self) -> [u32; 2] {
        let count = if self.is_grey { 1 } else { 3 };
        if self.is_planar { [1, count] } else { [count, 1] }
    }

    /// How many images of `size` are in `output`, if it holds nothing else and this writes all of each.
    /// Its elements are taken for bytes, so their size is its channel count.
    pub(super) fn images_in(&self, output: Image, [width, height]: [u32; 2]) -> Option<u32> {
        let ([together, planes], bytes) = (self.arrangement(), output.channels);
        let has_slot = |slot| self.channels.iter().any(|channel| channel.slot == slot);
        let rows = height.checked_mul(planes)?;
        let fits = matches!(bytes, 1 | 2 | 4)
            && (output.start.addr() | output.pitch as usize).is_multiple_of(bytes as usize)
            && width.checked_mul(together) == Some(output.width)
            && output.height.is_multiple_of(rows)
            && if self.is_grey { self.channels[0].slot == 0 } else { (0..3).all(has_slot) };
        fits.then(|| output.height / rows)
    }

    #[inline(always)]
    pub(super) fn pad(&self) -> [u8; 3] {
        each(|index| self.channels[index].pad as u8)
    }

    /// Each step is rounded to `f32`. The division is a product that is corrected by its remainder.
    #[inline(always)]
    fn normalised(&self, pixel: [u8; 3]) -> [f32; 3] {
        each(|index| {
            let Channel { mean, std: [std, reciprocal], .. } = self.channels[index];
            let centred = pixel[index].as_f32() * self.scale - mean;
            let quotient = centred * reciprocal;
            mul_add(mul_add(-quotient, std, centred), reciprocal, quotient)
        })
    }

    /// Writes `pixels` to row `y` of image `layer`, each in its column unless it has none.
    ///
    /// # Safety
    /// `output` must be the running kernel's, with [images](Self::images_in) that are `height` high,
    /// and the pixels this thread's alone.
    #[inline(always)]
    pub(super) unsafe fn put<const N: usize>(
        &self,
        (output, height): (Image, u32),
        (layer, y): (u32, u32),
        columns: [Option<u32>; N],
        pixels: [[u8; 3]; N],
    ) {
        let [together, planes] = self.arrangement();
        let values: [_; N] = each(|index| self.normalised(pixels[index]));
        let image = Image { channels: 1, ..output };
        macro_rules! put_as {
            ($type:ty) => {{
                // SAFETY: the output is aligned to elements of this size.
                let to = unsafe { Canvas::<$type, 1, N>::new(image) };
                let put = |channel: usize| {
                    let slot = self.channels[channel].slot;
                    let (beside, below) = if self.is_planar { (0, slot) } else { (slot, 0) };
                    let row = (layer * planes + below) * height + y;
                    for index in 0..N {
                        if let Some(x) = columns[index] {
                            to.put(
                                x * together + beside,
                                row,
                                [<$type>::round_from_f32(values[index][channel])],
                            );
                        }
                    }
                };
                put(0);
                if !self.is_grey {
                    put(1);
                    put(2);
                }
            }};
        }
        match output.channels {
            1 => put_as!(u8),
            2 => put_as!(f16),
            _ => put_as!(f32),
        }
    }
}
