//! Where the rows of a matrix lie, and the place of an item in them.

use core::num::NonZero;

use crate::arch;

/// The place of an item. `x` counts items: pixels, or elements where channels are flattened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The item within its row.
    pub x: usize,
    /// The row.
    pub y: usize,
    /// For a visitor that looks ahead, the items from this packet to its next in the row, or 0.
    /// It is exact in a reduction, whose grid is small. In a transform it can wrap around, and is
    /// fit only for a prefetch.
    pub ahead: Option<u32>,
    /// Whether this is the first packet of a visitor that looks ahead, so that nothing has asked
    /// the cache for it yet.
    pub is_cold: bool,
}

impl Position {
    /// Item `x` of row `y`, with no looking ahead.
    #[inline(always)]
    pub fn new(x: usize, y: usize) -> Self {
        Self { x, y, ahead: None, is_cold: false }
    }
}

/// Where the rows of a matrix lie.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Plane {
    /// The address of the first row.
    pub start: *mut u8,
    /// Bytes from one row to the next.
    pub pitch: usize,
}

impl Plane {
    /// The address of an item, in rows of items that lie `step` bytes apart.
    #[inline(always)]
    pub fn address(self, at: Position, step: usize) -> *mut u8 {
        self.start.wrapping_add(at.y * self.pitch + at.x * step)
    }

    /// The same for a packet that is about to be read. If its reader looks ahead, this asks the
    /// cache for the next one.
    #[inline(always)]
    pub fn approach(self, at: Position, step: usize) -> *mut u8 {
        let address = self.address(at, step);
        if let Some(bytes) = arch::STREAMING_BYTES {
            arch::prefetch(address.wrapping_add(bytes));
        } else if let Some(ahead @ 1..) = at.ahead {
            arch::prefetch(address.wrapping_add(ahead as usize * step));
        }
        address
    }
}

/// Evenly spaced groups of evenly spaced matrices, each of which is reduced on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Batch {
    /// The matrices in a group.
    pub group: NonZero<u32>,
    /// Bytes from one matrix to the next, and from one group to the next.
    pub steps: [usize; 2],
}

impl Batch {
    /// A matrix on its own.
    pub const SINGLE: Self = Self { group: NonZero::<u32>::MIN, steps: [0; 2] };

    /// Matrix number `index`, where `first` is number 0.
    #[inline(always)]
    pub fn member(self, first: Plane, index: u32) -> Plane {
        let (group, member) = if index < self.group.get() {
            (0, index)
        } else {
            (index / self.group, index % self.group)
        };
        let offset = member as usize * self.steps[0] + group as usize * self.steps[1];
        Plane { start: first.start.wrapping_add(offset), ..first }
    }
}
