//! How rows are cut up and shared out.
//!
//! Every row holds the same number of whole packets, which start where the leading operand is
//! aligned. That point moves from row to row when the pitch is odd. The items before and after
//! the packets are the row's edges:
//!
//! ```text
//! items   · · · ■■■■■■■■ ■■■■■■■■ ■■■■■■■■ · ·
//! slots   3 4 5     0        1        2    6 7
//! ```
//!
//! Packets and edge items are numbered together as *slots*, which are dealt out to threads.
//! An edge is thus shared by many threads instead of holding one up.

use crate::arch;
use crate::engine::access::plane::Position;

/// The cut of `rows` rows of `width` items into packets and edges.
///
/// The host plans it so that, in every row, the packets end within `width`; each output's packets
/// are aligned; and the aligned chunks that cover an input's packets lie within the input's row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Walk {
    /// The number of rows.
    pub rows: usize,
    /// Items in a row.
    pub width: usize,
    /// Packets in a row.
    pub packets: usize,
    /// Packets and edge items in a row.
    pub slots: usize,
    /// Items that precede the packets in every row.
    pub margin: u32,
    /// Further items that precede them in row 0.
    pub phase: u32,
    /// What each row adds to the phase.
    pub phase_step: u32,
    /// The phase wraps around at this plus one, a power of two.
    pub phase_mask: u32,
}

impl Walk {
    /// The number of items before the first packet of row `y`.
    #[inline(always)]
    pub fn head(&self, y: usize) -> usize {
        let phase = (y as u32).wrapping_mul(self.phase_step).wrapping_add(self.phase);
        (self.margin + (phase & self.phase_mask)) as usize
    }

    /// Where the packet in `slot` of row `y` starts, if packets have `lanes` items.
    #[inline(always)]
    pub fn packet(&self, y: usize, slot: usize, lanes: usize) -> Position {
        Position::new(self.head(y) + slot * lanes, y)
    }

    /// The same for a slot after the packets.
    #[inline(always)]
    pub fn edge(&self, y: usize, slot: usize, lanes: usize) -> Position {
        let edge = slot - self.packets;
        Position::new(if edge < self.head(y) { edge } else { edge + self.packets * lanes }, y)
    }

    /// Shows `visitor` each packet of `LANES` items and each edge item in `span`.
    ///
    /// # Safety
    /// The walk must have been planned for `LANES` and the visitor's planes, and `span` must lie
    /// within it.
    #[inline(always)]
    pub unsafe fn visit<V: Visitor, const LANES: usize>(&self, span: Span, visitor: &mut V) {
        let mut y = span.rows.start;
        while y < span.rows.end {
            let head = self.head(y);
            // A visitor that looks ahead is short of registers, so the compiler must not keep what
            // it works out from the row. That rows fit 32 bits shortens those multiplications.
            let row = || if V::LOOKS_AHEAD { arch::copy_here(y as u32) as usize } else { y };
            let (mut slot, mut is_cold) = (span.slots.start, V::LOOKS_AHEAD);
            while slot < self.packets && slot < span.slots.end {
                let x = head + slot * LANES;
                slot += span.slots.step;
                let ahead = if slot < self.packets { (span.slots.step * LANES) as u32 } else { 0 };
                let at = Position { x, y: row(), ahead: V::LOOKS_AHEAD.then_some(ahead), is_cold };
                // SAFETY: this is a packet of the walk.
                unsafe { visitor.visit::<LANES>(at) };
                is_cold = false;
            }
            if span.mirrors_edges {
                // Without `copy_here`, the edges' addresses would be worked out before the loop over
                // the packets, and take registers all through it.
                let Stride { start, step, .. } = span.slots;
                slot = self.packets + arch::copy_here((step - 1 - start) as u32) as usize;
            }
            while slot < span.slots.end {
                let x = self.edge(y, slot, LANES).x;
                // SAFETY: the slots past the packets number the rest of the row.
                unsafe { visitor.visit::<1>(Position::new(x, row())) };
                slot += span.slots.step;
            }
            y += span.rows.step;
        }
    }
}

/// The work done at each slot of a walk.
pub trait Visitor {
    /// Whether each packet's position says where the next is.
    const LOOKS_AHEAD: bool;

    /// Handles the `N` items from `at`.
    ///
    /// # Safety
    /// They must be a packet of a valid job's walk or, with `N` of 1, any one of its items.
    unsafe fn visit<const N: usize>(&mut self, at: Position);
}

/// Every `step`th index from `start` up to `end`.
#[derive(Clone, Copy, Debug)]
pub struct Stride {
    /// The first index.
    pub start: usize,
    /// The bound, which is excluded.
    pub end: usize,
    /// The distance between indices.
    pub step: usize,
}

/// The share of a walk that one GPU thread or one CPU band takes.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    /// Its rows.
    pub rows: Stride,
    /// Its slots in each of those rows.
    pub slots: Stride,
    /// Whether edge items are dealt from the other end of the step, in place of going on from the
    /// packets. They then go to the threads with the fewest packets, or with none: a warp that has
    /// both waits for memory twice. The slots must be a GPU thread's share of the whole row.
    pub mirrors_edges: bool,
}

impl Span {
    /// These slots of these rows.
    #[inline(always)]
    pub fn new(rows: Stride, slots: Stride) -> Self {
        Self { rows, slots, mirrors_edges: false }
    }
}
