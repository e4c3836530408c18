//! Where items go.

use bytemuck::Pod;

use super::{Matrix, Position, packet};

/// A grid of items that can be written a packet at a time.
pub trait Sink: Copy {
    /// What each position takes.
    type Item: Copy;

    /// Writes `items` from `at` on.
    ///
    /// # Safety
    /// They must be a packet of a valid job's walk or, with `N` of 1, any one of its items, and
    /// no other thread may be accessing them.
    unsafe fn write<const N: usize>(&self, at: Position, items: [Self::Item; N]);
}

impl<P: Pod> Sink for Matrix<P> {
    type Item = P;

    #[inline(always)]
    unsafe fn write<const N: usize>(&self, at: Position, items: [P; N]) {
        // SAFETY: a valid job's walk aligns the packets of every output.
        unsafe { packet::store(self.0.address(at, size_of::<P>()), items) }
    }
}
