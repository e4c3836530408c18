//! Resizing with one, two or four taps along each axis.
//!
//! A thread works out the taps of its columns once, and then goes down its rows. It keeps the sums
//! along the last source rows, as the next row of an enlargement needs most of them again.

use core::marker::PhantomData;

use bytemuck::Zeroable;
use gpu_kernels::Depth;
use gpu_kernels::engine::access::canvas::Canvas;
use gpu_kernels::engine::access::image::Pixels;
use gpu_kernels::engine::access::lanes::{each, shifted};
use gpu_kernels::engine::access::patch::Patch;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::{Cover, Gather, Images};

use crate::axis::Axis;
use crate::blend::{Sample, curve};

/// The source pixels that make one of the target's, along one axis.
#[derive(Clone, Copy)]
struct Taps<T: Sample, const TAPS: usize> {
    first: i32,
    weights: [T::Sum; TAPS],
}

impl<T: Sample, const TAPS: usize> Taps<T, TAPS> {
    #[inline(always)]
    fn of(axis: Axis, index: i32, is_across: bool) -> Self {
        let (before, part) =
            if TAPS == 1 { (axis.nearest(index), 0.0) } else { axis.centre(index) };
        // Past the end of a row, OpenCV gives one tap all the weight. Past the end of a column it
        // keeps both, which rounds bytes differently.
        let is_past = before < 0 || before >= axis.source as i32 - 1;
        let shares = curve::<TAPS>(if TAPS == 2 && is_across && is_past { 0.0 } else { part });
        Self { first: before - (TAPS as i32 - 1) / 2, weights: each(|tap| T::weight(shares[tap])) }
    }
}

/// Makes `N` columns of a resized image, a row at a time.
pub(crate) struct Resampler<T: Sample, const C: usize, const N: usize, const TAPS: usize> {
    axes: [Axis; 2],
    columns: [Taps<T, TAPS>; N],
    /// The sums along the source rows from `top` on.
    lines: [[[T::Sum; C]; N]; TAPS],
    top: i32,
    /// Whether this halves an image with an odd side, so that its last pixels have fewer sources.
    halves_oddly: bool,
}

/// A top from which no row is near.
const NOWHERE: i32 = i32::MIN / 2;

impl<T: Sample, const C: usize, const N: usize, const TAPS: usize> Resampler<T, C, N, TAPS> {
    const IS_LINEAR_ON_BYTES: bool = TAPS == 2 && matches!(T::DEPTH, Depth::U8);

    #[inline(always)]
    pub(crate) fn new(axes: [Axis; 2], columns: [i32; N]) -> Self {
        let [x, y] = axes;
        Self {
            axes,
            columns: each(|index| Taps::of(x, columns[index], true)),
            lines: [[[Zeroable::zeroed(); C]; N]; TAPS],
            top: NOWHERE,
            halves_oddly: (2 * x.target > x.source || 2 * y.target > y.source)
                && [x.step.to_bits(), y.step.to_bits()] == [2f64.to_bits(); 2],
        }
    }

    /// Row `y`. `read` gives the source's nearest pixel to a place, for the column of that number.
    #[inline(always)]
    pub(crate) fn row(&mut self, y: i32, read: impl Fn(usize, i32, i32) -> [T; C]) -> [[T; C]; N] {
        let Taps::<T, TAPS> { first, weights } = Taps::of(self.axes[1], y, false);
        let fresh = (first.wrapping_sub(self.top) as u32).min(TAPS as u32) as i32;
        self.top = first;
        if TAPS == 2 && fresh == 2 {
            // At a whole ratio, the second row has no weight, and reading it would double the traffic.
            if Self::IS_LINEAR_ON_BYTES && weights[TAPS - 1] == Zeroable::zeroed() {
                (self.lines, self.top) = ([self.line(first, &read); TAPS], NOWHERE);
            } else {
                self.lines = each(|tap| self.line(first + tap as i32, &read));
            }
        } else {
            for row in first + TAPS as i32 - fresh..first + TAPS as i32 {
                self.lines = shifted(self.lines, self.line(row, &read));
            }
        }
        if Self::IS_LINEAR_ON_BYTES && self.halves_oddly {
            // OpenCV then takes means, and rounds those of its last pixels to even.
            let is_last = |first: i32, axis: Axis| first + 1 >= axis.source as i32;
            let is_last_row = is_last(first, self.axes[1]);
            return each(|index| {
                self.pixel(
                    index,
                    weights,
                    is_last_row | is_last(self.columns[index].first, self.axes[0]),
                )
            });
        }
        each(|index| self.pixel(index, weights, false))
    }

    #[inline(always)]
    fn line(&self, y: i32, read: &impl Fn(usize, i32, i32) -> [T; C]) -> [[T::Sum; C]; N] {
        each(|index| {
            let Taps { first, weights } = self.columns[index];
            let pixels: [_; TAPS] = each(|tap| read(index, first + tap as i32, y));
            each(|channel| T::across(each(|tap| pixels[tap][channel]), weights))
        })
    }

    #[inline(always)]
    fn pixel(&self, index: usize, weights: [T::Sum; TAPS], ties_to_even: bool) -> [T; C] {
        each(|channel| T::down(each(|tap| self.lines[tap][index][channel]), weights, ties_to_even))
    }
}

/// Source 0, resized to output 0.
#[derive(Debug)]
pub struct Resize<T, const C: usize, const TAPS: usize>(PhantomData<T>);

// SAFETY: it lists its operands, and writes each row of its patch.
unsafe impl<T: Sample, const C: usize, const TAPS: usize, const N: usize> Gather<N>
    for Resize<T, C, TAPS>
{
    type Params = [Axis; 2];
    const SOURCES: &[Item] = &[Item::gathered::<T>(C)];
    const OUTPUTS: &[Item] = &[Item::gathered::<T>(C)];

    fn cover(images: &Images, [_, down]: &[Axis; 2]) -> Option<Cover> {
        // Long patches repay their set-up by sharing rows. Where none are shared, more threads keep
        // more reads in flight.
        let rows = if down.step < 1.0 { 4 * TAPS } else { TAPS };
        images.sources[0].exists().then(|| Cover::of::<C>(images.outputs[0], rows as u32))
    }

    #[inline(always)]
    unsafe fn write(images: &Images, axes: &[Axis; 2], patch: &Patch<N>) {
        // SAFETY: these are its operands.
        let (from, to) = unsafe {
            (Pixels::<T, C>::new(images.sources[0]), Canvas::<T, C, N>::new(images.outputs[0]))
        };
        let (columns, channels) = from.split_all(patch.items());
        let mut resampler = Resampler::<T, C, N, TAPS>::new(*axes, columns);
        for y in patch.rows.clone() {
            let row = resampler.row(
                y as i32,
                #[inline(always)]
                |index, x, y| from.read(x, y, channels[index]),
            );
            to.put_row(patch, y, row);
        }
    }
}
