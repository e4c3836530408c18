//! The first minimum and the first maximum of each channel, in one pass.
//!
//! The pass tracks the best *packet*, not the best pixel, which leaves the inner loop little more
//! than its minima and maxima. Packets are disjoint runs of a row, so among those that tie, the
//! one that starts first holds the first best pixel. At the end that one packet is read again to
//! find the lane.

use core::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable};

use super::range::{self, Range};
use super::samples::{Goal, Measure, Samples, Statistic};
use crate::arch;
use crate::engine::access::plane::Position;
use crate::engine::run::job::Job;
use crate::engine::run::reduce::{NOTHING, RawResult, Reduction, number};
use crate::engine::run::walk::Walk;
use crate::types::element::Element;

const MIN: usize = 0;
const MAX: usize = 1;

/// The results are the minimum and then the maximum of each channel in turn, each as a value and
/// a row-major index, or [`NOTHING`].
///
/// Joined channels have no index. Their [`Measure::Magnitude`] is the greatest one, or else 0.
#[derive(Debug)]
pub struct Extrema;

impl Statistic for Extrema {
    const RESULTS_PER_CHANNEL: usize = 2;
    const ROUNDS: bool = false;

    #[inline(always)]
    fn of<const C: usize>(job: &Job, pixels: impl Samples<C>, goal: Goal) -> impl Reduction {
        let Walk { width, .. } = job.walk;
        Locate { pixels, goal, width, x_bits: usize::BITS - width.leading_zeros() }
    }
}

/// The best values so far, and where the first packet that holds each one starts.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
struct Best<T, const C: usize> {
    places: Range<u64, C>,
    values: Range<T, C>,
}

// SAFETY: any bits are valid for both fields.
unsafe impl<T: Pod, const C: usize> Zeroable for Best<T, C> {}
// SAFETY: `T` is always a register type of 4 or 8 bytes, so pairs of it leave no padding.
unsafe impl<T: Pod, const C: usize> Pod for Best<T, C> {}

impl<T: Element, const C: usize> Best<T, C> {
    /// Takes what is better from `other`. `wins_tie` is given its place, and then this one's.
    #[inline(always)]
    fn or_better(mut self, other: Self, wins_tie: impl Fn(u64, u64) -> bool) -> Self {
        for side in [MIN, MAX] {
            for channel in 0..C {
                let (old, new) = (self.values[side][channel], other.values[side][channel]);
                let (old_place, new_place) =
                    (self.places[side][channel], other.places[side][channel]);
                let better = if side == MIN { new < old } else { new > old };
                let wins = better | (new == old) & wins_tie(new_place, old_place);
                self.values[side][channel] = select_unpredictable(wins, new, old);
                self.places[side][channel] = select_unpredictable(wins, new_place, old_place);
            }
        }
        self
    }
}

/// The search itself.
struct Locate<Pixels, const C: usize> {
    pixels: Pixels,
    goal: Goal,
    width: usize,
    /// A place is `y << x_bits | x`, which orders as an index does and needs no division.
    x_bits: u32,
}

impl<T: Element, Pixels: Samples<C, Element = T>, const C: usize> Reduction for Locate<Pixels, C> {
    type Partial = Best<T::Wide, C>;
    const RESULTS: usize = 2 * C;
    const LOOKS_AHEAD: bool = Pixels::LOOKS_AHEAD;

    #[inline(always)]
    fn empty() -> Self::Partial {
        Best { places: [[u64::MAX; C]; 2], values: range::empty::<T, C>() }
    }

    #[inline(always)]
    fn merge(a: Self::Partial, b: Self::Partial) -> Self::Partial {
        a.or_better(b, |new_place, old_place| new_place < old_place)
    }

    #[inline(always)]
    fn append(earlier: Self::Partial, later: Self::Partial) -> Self::Partial {
        earlier.or_better(later, |_, _| false)
    }

    #[inline(always)]
    unsafe fn read<const N: usize>(&self, at: Position) -> Self::Partial {
        // SAFETY: the caller's promise is the same.
        let values = unsafe {
            self.pixels.read::<_, N>(
                at,
                #[inline(always)]
                |pixels, mask| match Pixels::LOOKS_AHEAD {
                    true => range::of_results(pixels, mask),
                    false => range::of_packet(pixels, mask),
                },
            )
        };
        Best { places: [[(at.y << self.x_bits | at.x) as u64; C]; 2], values }
    }

    #[inline(always)]
    unsafe fn finish<const LANES: usize>(&self, total: &Self::Partial, index: usize) -> RawResult {
        let (channel, mut side) = (index / 2, index % 2);
        if self.goal.joins_channels {
            return join(total.values, side, self.goal.measure);
        }
        let (min, max) = (total.values[MIN][channel], total.values[MAX][channel]);
        if min > max {
            return NOTHING;
        }
        // A packet with nothing selected ties with a minimum of `HIGHEST`, so that place cannot
        // be trusted. But then all pixels are equal, and the maximum has the place for both.
        if min == max {
            side = if min == T::HIGHEST.widen() { MAX } else { MIN };
        }
        let (best, place) = (total.values[side][channel], total.places[side][channel] as usize);
        let (x, y) = (place & ((1 << self.x_bits) - 1), place >> self.x_bits);

        let candidate = |lane: u32| {
            let at = Position::new(x + lane as usize, y);
            // SAFETY: `lane` stays below `lanes`, so the pixel is within the row.
            let (pixel, is_selected) =
                unsafe { self.pixels.read(at, |&[pixel], mask| (pixel, mask != Some(&[0]))) };
            // A select, because indexing would move the pixel to local memory.
            let value =
                (1..C).fold(pixel[0], |kept, c| select_unpredictable(c == channel, pixel[c], kept));
            (is_selected && value.widen() == best, value.widen())
        };
        let lanes = LANES.min(self.width - x) as u32;
        // The pixel itself is reported, as it may be the other zero. Only a user's function that
        // changes its answer leaves none to find.
        // SAFETY: the caller vouches for the whole warp, and `total` is the same for all of it.
        let (lane, value) = unsafe { arch::find_together(lanes, candidate) }.unwrap_or((0, best));
        [number(value.as_f64()), (y * self.width + x + lane as usize) as u64]
    }
}

/// The result for one `side` of all channels together.
#[inline(always)]
fn join<T: Element, const C: usize>(
    [min, max]: Range<T, C>,
    side: usize,
    measure: Measure,
) -> RawResult {
    let min = min.into_iter().fold(T::HIGHEST, T::lesser).as_f64();
    let max = max.into_iter().fold(T::LOWEST, T::greater).as_f64();
    match (measure, min > max) {
        (Measure::Magnitude, true) => [number(0.0), 0],
        (Measure::Magnitude, false) => [number(min.abs().greater(max.abs())), 0],
        (_, true) => NOTHING,
        (_, false) => [number(if side == MIN { min } else { max }), 0],
    }
}
