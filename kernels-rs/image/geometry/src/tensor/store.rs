//! Normalising a tensor's pixels, and storing them in its depth and layout.

use gpu_kernels::engine::access::canvas::Canvas;
use gpu_kernels::engine::access::form::Form;
use gpu_kernels::engine::access::image::Image;
use gpu_kernels::engine::access::lanes::{Planar, each};
use gpu_kernels::engine::access::patch::Patch;
use gpu_kernels::math::{mul_add, to_f32};
use gpu_kernels::{Element, f16};

/// What becomes of one of the three bytes that a frame gives for a pixel.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Channel {
    /// The byte outside the picture or the frame.
    pub pad: u32,
    /// What is taken off after scaling.
    pub mean: f32,
    /// What that is divided by, and its reciprocal.
    pub std: [f32; 2],
}

/// The output's layout. It is a matrix of one channel, with all the tensor's rows below each other.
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
    /// Whether the tensor has the frame's three bytes in the opposite order. It is not for grey.
    pub swaps: bool,
    /// Whether any channel is divided by another number than 1.
    pub divides: bool,
}

impl Storing {
    #[inline(always)]
    pub(super) fn fix(&mut self, form: &mut Form) {
        form.fix(&mut self.is_grey);
        form.fix(&mut self.is_planar);
        form.fix(&mut self.swaps);
        form.fix(&mut self.divides);
    }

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
        let rows = height.checked_mul(planes)?;
        let fits = matches!(bytes, 1 | 2 | 4)
            && (output.start.addr() | output.pitch as usize).is_multiple_of(bytes as usize)
            && width.checked_mul(together) == Some(output.width)
            && output.height.is_multiple_of(rows)
            && !(self.is_grey && self.swaps);
        fits.then(|| output.height / rows)
    }

    #[inline(always)]
    pub(super) fn pad(&self) -> [u8; 3] {
        each(|index| self.channels[index].pad as u8)
    }

    /// Each step is rounded to `f32`. The division is a product that is corrected by its remainder.
    #[inline(always)]
    fn normalised<T: Element>(&self, byte: u8, channel: usize) -> T {
        let Channel { mean, std: [std, reciprocal], .. } = self.channels[channel];
        let centred = to_f32(byte) * self.scale - mean;
        let quotient = centred * reciprocal;
        let corrected = mul_add(mul_add(-quotient, std, centred), reciprocal, quotient);
        T::round_from_f32(if self.divides { corrected } else { centred })
    }

    /// Writes `pixels` to row `y` of `patch`.
    ///
    /// # Safety
    /// `output` must be the running kernel's, with [images](Self::images_in) that are `height` high.
    /// All threads of the strip must call, with their own patches.
    #[inline(always)]
    pub(super) unsafe fn put<const N: usize>(
        &self,
        output: (Image, u32),
        patch: &Patch<N>,
        y: u32,
        pixels: &Planar<u8, 3, N>,
    ) {
        // SAFETY: the caller's promise is the same.
        unsafe {
            match output.0.channels {
                1 => self.put_as::<u8, N>(output, patch, y, pixels),
                2 => self.put_as::<f16, N>(output, patch, y, pixels),
                _ => self.put_as::<f32, N>(output, patch, y, pixels),
            }
        }
    }

    /// # Safety
    /// As for [`put`](Self::put), and the output's elements must have the size of `T`.
    #[inline(always)]
    unsafe fn put_as<T: Element, const N: usize>(
        &self,
        (output, height): (Image, u32),
        patch: &Patch<N>,
        y: u32,
        pixels: &Planar<u8, 3, N>,
    ) {
        let [together, planes] = self.arrangement();
        if together == 3 {
            // SAFETY: a row is whole pixels of three such elements.
            let to = unsafe {
                Canvas::<T, 3, N>::new(Image { width: output.width / 3, channels: 3, ..output })
            };
            let values = each(
                #[inline(always)]
                |index| {
                    let [a, b, c] =
                        each(|channel| self.normalised::<T>(pixels[channel][index], channel));
                    [if self.swaps { c } else { a }, b, if self.swaps { a } else { c }]
                },
            );
            return to.put_row(patch, patch.layer * height + y, values);
        }
        // SAFETY: the output is aligned to such elements.
        let to = unsafe { Canvas::<T, 1, N>::new(Image { channels: 1, ..output }) };
        for channel in 0..3 {
            if channel == 0 || planes == 3 {
                let plane =
                    patch.layer * planes + if self.swaps { 2 - channel } else { channel } as u32;
                to.put_row(
                    patch,
                    plane * height + y,
                    each(
                        #[inline(always)]
                        |index| [self.normalised(pixels[channel][index], channel)],
                    ),
                );
            }
        }
    }
}
