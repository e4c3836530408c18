//! Where the rows of a matrix lie, and the place of an item in them.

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
    /// Whether such a visitor comes to this packet without having looked ahead to it.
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
