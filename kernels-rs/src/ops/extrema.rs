//! The first minimum and the first maximum of each channel, in one pass.
//!
//! The pass tracks the best *packet*, not the best pixel, which leaves the inner loop little more
//! than its minima and maxima. Packets are disjoint runs of a row, so among those that tie, the
//! one that starts first holds the first best pixel. At the end that one packet is read again to
//! find the lane.

use core::hint::select_unpredictable;
use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use super::range::{self, Range};
use crate::engine::packet::lanes_for;
use crate::engine::reduce::Finding;
use crate::engine::{Channel, Job, Matrix, Position, Reduce, Reduction, Source, Walk};
use crate::{Element, arch};

/// The index in the finding of a channel that has no pixel left to compare.
pub const NOWHERE: u64 = u64::MAX - 1;

const MIN: usize = 0;
const MAX: usize = 1;

/// The extrema of input 0, which has `C` channels.
///
/// The findings are the minimum and then the maximum of each channel in turn, each as the bits of
/// an `f64` and a row-major index.
#[derive(Debug)]
pub struct Interleaved<T, const C: usize, const MASKED: bool>(PhantomData<T>);

impl<T: Element, const C: usize, const MASKED: bool> Reduce for Interleaved<T, C, MASKED> {
    type Extra = ();
    /// Three or four chunks, to keep that many loads in flight for each thread.
    const LANES: usize = if C == 3 { lanes_for(size_of::<T>()) } else { 64 / size_of::<[T; C]>() };

    #[inline(always)]
    unsafe fn reduction(job: &Job, (): &(), _: usize, _: usize) -> impl Reduction {
        Locate::new(
            job,
            Stored::<_, MASKED>(Matrix::<[T; C]>::new(job.inputs[0]), Matrix::new(job.mask.plane)),
        )
    }
}

/// As [`Interleaved`] for any number of channels, each of which is a layer.
#[derive(Debug)]
pub struct Layered<T, const MASKED: bool>(PhantomData<T>);

impl<T: Element, const MASKED: bool> Reduce for Layered<T, MASKED> {
    type Extra = ();
    const LANES: usize = 4;

    #[inline(always)]
    unsafe fn reduction(job: &Job, (): &(), channel: usize, channels: usize) -> impl Reduction {
        let pixels = Channel::<[T; 1]>::new(job.inputs[0], channel, channels);
        Locate::new(job, Stored::<_, MASKED>(pixels, Matrix::new(job.mask.plane)))
    }
}

/// The best values so far, and where the first packet that holds each one starts.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Best<T, const C: usize> {
    places: Range<u64, C>,
    values: Range<T, C>,
}

// SAFETY: any bits are valid for both fields.
unsafe impl<T: Pod, const C: usize> Zeroable for Best<T, C> {}
// SAFETY: `T` is always a register type of 4 or 8 bytes, so pairs of it leave no padding.
unsafe impl<T: Pod, const C: usize> Pod for Best<T, C> {}

/// The pixels that a search looks at, with `C` channels.
pub(crate) trait Candidates<const C: usize> {
    type Element: Element;

    /// The `N` pixels from `at`, and a mask unless all of them count.
    ///
    /// # Safety
    /// They must be a packet of a valid job's walk or, with `N` of 1, any one of its items.
    unsafe fn read<const N: usize>(
        &self,
        at: Position,
    ) -> ([[Self::Element; C]; N], Option<[u8; N]>);
}

/// Pixels in memory, and a mask that is read only if `MASKED`.
struct Stored<Pixels, const MASKED: bool>(Pixels, Matrix<u8>);

impl<T: Element, Pixels: Source<Item = [T; C]>, const C: usize, const MASKED: bool> Candidates<C>
    for Stored<Pixels, MASKED>
{
    type Element = T;

    #[inline(always)]
    unsafe fn read<const N: usize>(&self, at: Position) -> ([[T; C]; N], Option<[u8; N]>) {
        // SAFETY: the caller's promise covers both.
        let (pixels, mask) =
            unsafe { (self.0.fetch(at), if MASKED { Some(self.1.read(at)) } else { None }) };
        (self.0.unpack(pixels), mask)
    }
}

/// The search itself.
pub(crate) struct Locate<Pixels, const C: usize> {
    pixels: Pixels,
    width: usize,
    /// A place is `y << x_bits | x`, which orders as an index does and needs no division.
    x_bits: u32,
}

impl<Pixels, const C: usize> Locate<Pixels, C> {
    #[inline(always)]
    pub(crate) fn new(job: &Job, pixels: Pixels) -> Self {
        let Walk { width, .. } = job.walk;
        Self { pixels, width, x_bits: usize::BITS - width.leading_zeros() }
    }
}

impl<T: Element, Pixels: Candidates<C, Element = T>, const C: usize> Reduction
    for Locate<Pixels, C>
{
    type Partial = Best<T::Wide, C>;
    const FINDINGS: usize = 2 * C;

    #[inline(always)]
    fn empty() -> Self::Partial {
        Best { places: [[u64::MAX; C]; 2], values: range::empty::<T, C>() }
    }

    #[inline(always)]
    fn merge(mut a: Self::Partial, b: Self::Partial) -> Self::Partial {
        for side in [MIN, MAX] {
            for channel in 0..C {
                let (old, new) = (a.values[side][channel], b.values[side][channel]);
                let (old_place, new_place) = (a.places[side][channel], b.places[side][channel]);
                let better = if side == MIN { new < old } else { new > old };
                let wins = better | (new == old) & (new_place < old_place);
                a.values[side][channel] = select_unpredictable(wins, new, old);
                a.places[side][channel] = select_unpredictable(wins, new_place, old_place);
            }
        }
        a
    }

    #[inline(always)]
    unsafe fn read<const N: usize>(&self, at: Position) -> Self::Partial {
        // SAFETY: the caller's promise is the same.
        let (pixels, mask) = unsafe { self.pixels.read::<N>(at) };
        Best {
            places: [[(at.y << self.x_bits | at.x) as u64; C]; 2],
            values: range::of_packet(&pixels, mask.as_ref()),
        }
    }

    #[inline(always)]
    unsafe fn finish<const LANES: usize>(&self, total: &Self::Partial, index: usize) -> Finding {
        let (channel, mut side) = (index / 2, index % 2);
        let (min, max) = (total.values[MIN][channel], total.values[MAX][channel]);
        if min > max {
            return [0, NOWHERE];
        }
        // A packet with nothing selected ties with a minimum of `HIGHEST`, so that place cannot
        // be trusted. But then all pixels are equal, and the maximum has the place for both.
        if min == max {
            side = if min == T::HIGHEST.widen() { MAX } else { MIN };
        }
        let (best, place) = (total.values[side][channel], total.places[side][channel] as usize);
        let (x, y) = (place & ((1 << self.x_bits) - 1), place >> self.x_bits);

        let candidate = |lane: u32| {
            let at = Position { x: x + lane as usize, y };
            // SAFETY: `lane` stays below `lanes`, so the pixel is within the row.
            let ([pixel], mask) = unsafe { self.pixels.read(at) };
            // A select, because indexing would move the pixel to local memory.
            let value =
                (1..C).fold(pixel[0], |kept, c| select_unpredictable(c == channel, pixel[c], kept));
            (value, mask != Some([0]))
        };
        let lanes = LANES.min(self.width - x) as u32;
        let holds_best = |lane| matches!(candidate(lane), (value, true) if value.widen() == best);
        // SAFETY: the caller vouches for the whole warp, and `total` is the same for all of it.
        let lane = unsafe { arch::find_together(lanes, holds_best) }.unwrap_or(0);
        // The pixel itself is reported: it may be the other zero.
        let value = candidate(lane).0.as_f64();
        // Only a user's function that changed its answer gives NaN here, which could be `UNWRITTEN`.
        [
            (if value.is_nan() { f64::NAN } else { value }).to_bits(),
            (y * self.width + x + lane as usize) as u64,
        ]
    }
}
