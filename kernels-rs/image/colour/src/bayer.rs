//! Colours from a sensor's mosaic: each that a pixel lacks is the mean of its neighbours that have it.

use core::marker::PhantomData;

use gpu_kernels::Element;
use gpu_kernels::engine::access::canvas::Canvas;
use gpu_kernels::engine::access::image::Pixels;
use gpu_kernels::engine::access::lanes::each;
use gpu_kernels::engine::access::patch::Patch;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::{Cover, Gather, Images};
use gpu_kernels::math::mul_add;

/// The parameters of [`Demosaic`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Mosaic {
    /// Where each square of four has the output's first colour. Its third is opposite.
    pub first: [i32; 2],
    /// The share of each colour in grey.
    pub grey: [f32; 3],
}

/// Source 0 as `C` channels of output 0.
#[derive(Debug)]
pub struct Demosaic<T, const C: usize>(PhantomData<T>);

// SAFETY: it lists its operands, and writes each row of its patch.
unsafe impl<T: Element + Into<u32>, const C: usize, const N: usize> Gather<N> for Demosaic<T, C> {
    type Params = Mosaic;
    const SOURCES: &[Item] = &[Item::of::<T>(1)];
    const OUTPUTS: &[Item] = &[Item::of::<T>(C)];

    fn cover(images: &Images, _: &Mosaic) -> Option<Cover> {
        images.sources[0].exists().then(|| Cover::of::<C>(images.outputs[0], 4))
    }

    #[inline(always)]
    unsafe fn write(images: &Images, mosaic: &Mosaic, patch: &Patch<N>) {
        // SAFETY: these are its operands.
        let (from, to) = unsafe {
            (Pixels::<T, 1>::new(images.sources[0]), Canvas::<T, C, N>::new(images.outputs[0]))
        };
        // As in OpenCV, the outermost pixels repeat their inner neighbours.
        let inner =
            |axis: usize, index: u32| (index as i32).min(from.size()[axis] as i32 - 2).max(1);
        for y in patch.rows.clone() {
            let pixels = each(|index| {
                let (x, y) = (inner(0, patch.items()[index]), inner(1, y));
                let around = each(|row| {
                    each(|column| from.read(x + column as i32 - 1, y + row as i32 - 1, 0)[0].into())
                });
                let colours = colours(
                    around,
                    [(x ^ mosaic.first[0]) & 1 == 0, (y ^ mosaic.first[1]) & 1 == 0],
                );
                let grey = || {
                    (0..3).fold(0.0, |sum, colour| {
                        mul_add(mosaic.grey[colour], colours[colour] as f32, sum)
                    })
                };
                each(|channel| match channel {
                    _ if C == 1 => T::round_from_f32(grey()),
                    ..3 => bytemuck::pod_read_unaligned(
                        &colours[channel].to_le_bytes()[..size_of::<T>()],
                    ),
                    _ => T::HIGHEST,
                })
            });
            to.put_row(patch, y, pixels);
        }
    }
}

/// The three colours at the centre of `around`, given whether its column and its row have the first.
#[inline(always)]
fn colours(around: [[u32; 3]; 3], has_first: [bool; 2]) -> [u32; 3] {
    let [[a, above, b], [left, own, right], [c, below, d]] = around;
    let (beside, upright) = ((left + right).div_ceil(2), (above + below).div_ceil(2));
    let (cross, corners) = ((left + right + above + below + 2) / 4, (a + b + c + d + 2) / 4);
    match has_first {
        [true, true] => [own, cross, corners],
        [false, true] => [beside, own, upright],
        [true, false] => [upright, own, beside],
        [false, false] => [corners, cross, own],
    }
}
