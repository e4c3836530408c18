//! Where items go.

use core::array::from_fn;
use core::hint::select_unpredictable;

use bytemuck::Pod;

use super::bytes;
use super::packet::{self, Window};
use super::plane::Position;
use super::source::{Matrix, Source};
use crate::arch;

/// A grid of items that can be written a packet at a time.
pub trait Sink: Copy {
    /// What each position takes.
    type Item: Copy;
    /// What a write of `N` items has to read first, on its way from memory.
    type Prepared<const N: usize>;

    /// Starts those reads.
    ///
    /// # Safety
    /// The `N` items from `at` must be a packet of a valid job's walk or, with `N` of 1, any one
    /// of its items, and no other thread may be accessing them.
    unsafe fn prepare<const N: usize>(&self, at: Position) -> Self::Prepared<N>;

    /// Writes `items` from `at` on.
    ///
    /// # Safety
    /// As for [`prepare`](Self::prepare), which must have given `prepared` for the same place.
    unsafe fn write<const N: usize>(
        &self,
        at: Position,
        prepared: Self::Prepared<N>,
        items: [Self::Item; N],
    );
}

/// A sink that can leave some of a packet's items as they are.
pub trait Blend: Sink {
    /// The old items, on their way from memory.
    type Old<const N: usize>;

    /// Starts to read them.
    ///
    /// # Safety
    /// As for [`Sink::prepare`].
    unsafe fn fetch_old<const N: usize>(&self, at: Position) -> Self::Old<N>;

    /// Writes the items whose byte in `mask` is not zero.
    ///
    /// # Safety
    /// As for [`Sink::write`].
    unsafe fn blend<const N: usize>(
        &self,
        at: Position,
        old: Self::Old<N>,
        items: [Self::Item; N],
        mask: &[u8; N],
    );
}

impl<P: Pod> Sink for Matrix<P> {
    type Item = P;
    type Prepared<const N: usize> = ();

    #[inline(always)]
    unsafe fn prepare<const N: usize>(&self, _: Position) {}

    #[inline(always)]
    unsafe fn write<const N: usize>(&self, at: Position, (): (), items: [P; N]) {
        // SAFETY: a valid job's walk aligns the packets of every output.
        unsafe { packet::store(self.0.address(at, size_of::<P>()), items) }
    }
}

/// A packet is read, mixed and written whole, which is far faster than scattered small stores.
impl<P: Pod> Blend for Matrix<P> {
    type Old<const N: usize> = Window<P, N>;

    #[inline(always)]
    unsafe fn fetch_old<const N: usize>(&self, at: Position) -> Window<P, N> {
        // SAFETY: a valid job's walk aligns the packets of every output, so this reads no others.
        unsafe { Window::fetch_aligned(self.0.approach(at, size_of::<P>())) }
    }

    #[inline(always)]
    unsafe fn blend<const N: usize>(
        &self,
        at: Position,
        old: Window<P, N>,
        new: [P; N],
        mask: &[u8; N],
    ) {
        let old = old.unpack();
        let items: [P; N] = if !arch::HAS_BYTE_LANES && N.is_multiple_of(4) && align_of::<P>() < 4 {
            bytes::blend(mask, &new, &old)
        } else {
            from_fn(|lane| select_unpredictable(mask[lane] != 0, new[lane], old[lane]))
        };
        // SAFETY: the caller's promise is the same.
        unsafe { self.write(at, (), items) }
    }
}

/// `.0` where the mask `.1` selects.
#[derive(Clone, Copy, Debug)]
pub struct MaskedSink<S, M>(pub S, pub M);

impl<S: Blend, M: Source<Item = u8>> Sink for MaskedSink<S, M> {
    type Item = S::Item;
    type Prepared<const N: usize> = (S::Old<N>, M::Fetched<N>);

    #[inline(always)]
    unsafe fn prepare<const N: usize>(&self, at: Position) -> Self::Prepared<N> {
        // SAFETY: the caller's promise covers both.
        unsafe { (self.0.fetch_old(at), self.1.fetch(at)) }
    }

    #[inline(always)]
    unsafe fn write<const N: usize>(
        &self,
        at: Position,
        (old, mask): Self::Prepared<N>,
        items: [S::Item; N],
    ) {
        // SAFETY: the caller's promise is the same.
        unsafe { self.0.blend(at, old, items, &self.1.unpack(mask)) }
    }
}

/// A pair of sinks is a sink of pairs.
impl<A: Sink, B: Sink> Sink for (A, B) {
    type Item = (A::Item, B::Item);
    type Prepared<const N: usize> = (A::Prepared<N>, B::Prepared<N>);

    #[inline(always)]
    unsafe fn prepare<const N: usize>(&self, at: Position) -> Self::Prepared<N> {
        // SAFETY: the caller's promise covers both.
        unsafe { (self.0.prepare(at), self.1.prepare(at)) }
    }

    #[inline(always)]
    unsafe fn write<const N: usize>(
        &self,
        at: Position,
        (a, b): Self::Prepared<N>,
        items: [Self::Item; N],
    ) {
        // SAFETY: the caller's promise covers both.
        unsafe {
            self.0.write(at, a, from_fn(|lane| items[lane].0));
            self.1.write(at, b, from_fn(|lane| items[lane].1));
        }
    }
}

impl<A: Blend, B: Blend> Blend for (A, B) {
    type Old<const N: usize> = (A::Old<N>, B::Old<N>);

    #[inline(always)]
    unsafe fn fetch_old<const N: usize>(&self, at: Position) -> Self::Old<N> {
        // SAFETY: the caller's promise covers both.
        unsafe { (self.0.fetch_old(at), self.1.fetch_old(at)) }
    }

    #[inline(always)]
    unsafe fn blend<const N: usize>(
        &self,
        at: Position,
        (a, b): Self::Old<N>,
        items: [Self::Item; N],
        mask: &[u8; N],
    ) {
        // SAFETY: the caller's promise covers both.
        unsafe {
            self.0.blend(at, a, from_fn(|lane| items[lane].0), mask);
            self.1.blend(at, b, from_fn(|lane| items[lane].1), mask);
        }
    }
}
