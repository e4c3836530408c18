//! A walk cut into the shares that a CPU's threads take.

use std::ops::Range;

use super::walk::{Span, Stride, Visitor, Walk};
use crate::engine::access::plane::Position;

/// Slots in a band: enough work to repay waking another core.
const BAND_SLOTS: usize = 1 << 14;
/// With fewer, a band's set-up would outweigh its work.
const FEWEST_SLOTS: usize = 256;

/// Several whole rows, or part of a long one.
#[derive(Debug)]
pub struct Band {
    rows: Range<usize>,
    slots: Range<usize>,
}

impl Band {
    #[inline(always)]
    pub(super) fn span(self) -> Span {
        let dense = |Range { start, end }| Stride { start, end, step: 1 };
        Span::new(dense(self.rows), dense(self.slots))
    }

    /// Its items as stretches of a row, each a start and a length, for a walk in packets of `lanes`.
    pub fn stretches(self, walk: &Walk, lanes: usize) -> impl Iterator<Item = (Position, usize)> {
        let Range { start, end } = self.slots;
        let stretches = move |y| {
            if end - start == walk.slots {
                return [0..walk.width, 0..0, 0..0];
            }
            let (head, packed) = (walk.head(y), walk.packets * lanes);
            let [first, last] = [start, end].map(|slot| head + slot.min(walk.packets) * lanes);
            let [from, to] = [start, end].map(|slot| slot.saturating_sub(walk.packets));
            [from..to.min(head), first..last, from.max(head) + packed..to + packed]
        };
        self.rows.flat_map(move |y| {
            stretches(y)
                .into_iter()
                .filter(|it| !it.is_empty())
                .map(move |it| (Position::new(it.start, y), it.len()))
        })
    }

    /// As [`Walk::visit`], with each packet of `lanes` taken apart.
    pub(super) unsafe fn visit_items(self, walk: &Walk, lanes: usize, visitor: &mut impl Visitor) {
        for y in self.rows {
            for slot in self.slots.clone() {
                let (first, count) = match slot < walk.packets {
                    true => (walk.packet(y, slot, lanes).x, lanes),
                    false => (walk.edge(y, slot, lanes).x, 1),
                };
                for x in first..first + count {
                    // SAFETY: the caller vouches for the walk, and this is one of its items.
                    unsafe { visitor.visit::<1>(Position::new(x, y)) };
                }
            }
        }
    }
}

/// The bands of a walk, in row-major order. Their size does not depend on the number of threads.
pub(super) struct Bands<'a> {
    walk: &'a Walk,
    rows_in_each: usize,
    across: usize,
    slots: usize,
}

impl<'a> Bands<'a> {
    /// The bands for work that passes over each one `passes` times. Those are smaller, so that they
    /// stay in the cache.
    pub(super) fn of(walk: &'a Walk, passes: usize) -> Self {
        let slots = (BAND_SLOTS / passes).max(FEWEST_SLOTS);
        let rows_in_each = (slots / walk.slots.max(1)).max(1);
        Self { walk, rows_in_each, across: walk.slots.div_ceil(slots), slots }
    }

    pub(super) fn count(&self) -> usize {
        self.across * self.walk.rows.div_ceil(self.rows_in_each)
    }

    pub(super) fn get(&self, index: usize) -> Band {
        let piece =
            |index: usize, length: usize, end: usize| index * length..end.min((index + 1) * length);
        Band {
            rows: piece(index / self.across, self.rows_in_each, self.walk.rows),
            slots: piece(index % self.across, self.slots, self.walk.slots),
        }
    }
}
