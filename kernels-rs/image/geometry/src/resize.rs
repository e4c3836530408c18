//! Linear and cubic resizes.

use core::marker::PhantomData;

use bytemuck::Zeroable;
use gpu_kernels::engine::access::canvas::Canvas;
use gpu_kernels::engine::access::image::Pixels;
use gpu_kernels::engine::access::lanes::{each, each_in_rows, interleaved};
use gpu_kernels::engine::access::patch::Patch;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::{Cover, Gather, Images};

use crate::axis::Axis;
use crate::blend::Sample;
use crate::lines::{ByElement, Reading};
use crate::resample::{Resampler, Taps};

/// Source 0, read as `R` and resized to output 0.
#[derive(Debug)]
pub struct Resize<T, const C: usize, const TAPS: usize, R = ByElement>(PhantomData<(T, R)>);

// SAFETY: it lists its operands, and writes each row of its patch.
unsafe impl<T: Sample, const C: usize, const TAPS: usize, R: Reading<T, C>, const N: usize>
    Gather<N> for Resize<T, C, TAPS, R>
{
    type Params = [Axis; 2];
    const SOURCES: &[Item] = &[Item::gathered::<T>(C)];
    const OUTPUTS: &[Item] = &[Item::gathered::<T>(C)];
    const CPU_ROWS: Option<u32> = Some(16);

    fn cover(images: &Images, [_, down]: &[Axis; 2]) -> Option<Cover> {
        // Long patches repay their set-up by sharing rows. Where none are shared, more threads keep
        // more reads in flight.
        let rows = if down.step < 1.0 { 4 * TAPS } else { TAPS };
        R::suits(images.sources[0], TAPS).then(|| Cover::of::<C>(images.outputs[0], rows as u32))
    }

    #[inline(always)]
    unsafe fn write(images: &Images, axes: &[Axis; 2], patch: &Patch<N>) {
        // SAFETY: these are its operands.
        let (from, to) = unsafe {
            (Pixels::<T, C>::new(images.sources[0]), Canvas::<T, C, N>::new(images.outputs[0]))
        };
        if C > 1 {
            Taps::<T, TAPS>::fetch_ahead(*axes, patch, [0; 2], |x, y| from.prefetch(x, y));
        }
        let (xs, channels) = from.split_all(patch.items());
        let columns: [_; N] = each(|index| Taps::<T, TAPS>::across(axes[0], xs[index]));
        // SAFETY: the whole strip goes through the same rows.
        let rows = unsafe { Taps::down(axes[1], patch, 0) };
        let weights = each_in_rows::<_, TAPS, N>(|tap, index| columns[index].weights[tap]);
        let xs = each_in_rows(|tap, index| columns[index].first + tap as i32);
        let line = R::lines(from, (xs, channels), weights);
        let mut resampler = Resampler::new(*axes, &columns, images.sources[0].channels);
        for y in patch.rows.clone() {
            let taps = rows(y);
            resampler.move_to(
                taps,
                #[inline(always)]
                |y| line(y, &Zeroable::zeroed()),
            );
            to.put_row(patch, y, interleaved(&resampler.row(taps)));
        }
    }
}
