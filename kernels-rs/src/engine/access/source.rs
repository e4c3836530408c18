//! Where items come from: matrices, constants, and any function of other sources.

use core::array::from_fn;
use core::marker::PhantomData;

use bytemuck::Pod;

use super::lanes::each;
use super::packet::Window;
use super::plane::{Plane, Position};
use crate::arch;
use crate::arch::words::word_of;

/// A grid of items that can be read a packet at a time.
pub trait Source: Copy {
    /// What each position holds.
    type Item: Copy;
    /// `N` items on their way from memory.
    type Fetched<const N: usize>;

    /// Starts to read the `N` items from `at`.
    ///
    /// # Safety
    /// They must be a packet of a valid job's walk or, with `N` of 1, any one of its items.
    unsafe fn fetch<const N: usize>(&self, at: Position) -> Self::Fetched<N>;

    /// Finishes the read.
    fn unpack<const N: usize>(&self, fetched: Self::Fetched<N>) -> [Self::Item; N];

    /// The same items, made ready to be used one by one. Each then takes registers of its own, so
    /// this comes after every operand is unpacked.
    #[inline(always)]
    fn separate<const N: usize>(items: [Self::Item; N]) -> [Self::Item; N] {
        items
    }

    /// Reads the `N` items from `at`.
    ///
    /// # Safety
    /// As for [`fetch`](Self::fetch).
    #[inline(always)]
    unsafe fn read<const N: usize>(&self, at: Position) -> [Self::Item; N] {
        // SAFETY: the caller's promise is the same.
        self.unpack(unsafe { self.fetch(at) })
    }

    /// The source of `function` of each item.
    #[inline(always)]
    fn map<T: Copy>(self, function: impl Fn(Self::Item) -> T + Copy) -> impl Source<Item = T> {
        Map { source: self, function }
    }
}

/// Rows of `P` in memory.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<P>(pub(super) Plane, PhantomData<P>);

impl<P> Matrix<P> {
    /// Takes `plane` to hold items of `P`.
    #[inline(always)]
    pub fn new(plane: Plane) -> Self {
        Self(plane, PhantomData)
    }
}

impl<P: Pod> Source for Matrix<P> {
    type Item = P;
    type Fetched<const N: usize> = Window<P, N>;

    #[inline(always)]
    unsafe fn fetch<const N: usize>(&self, at: Position) -> Window<P, N> {
        // SAFETY: a valid job's walk keeps the chunks around each packet inside the row.
        unsafe { Window::fetch(self.0.approach(at, size_of::<P>())) }
    }

    #[inline(always)]
    fn unpack<const N: usize>(&self, window: Window<P, N>) -> [P; N] {
        window.unpack()
    }

    /// One instruction for each byte, and for each element of a pixel that ends within a word. The compiler
    /// would take up to two, or go through local memory.
    #[inline(always)]
    fn separate<const N: usize>(items: [P; N]) -> [P; N] {
        let unit = align_of::<P>();
        let straddles = unit == 1 || size_of::<P>() > unit && !size_of::<P>().is_multiple_of(4);
        if arch::HAS_BYTE_LANES || !straddles || !size_of_val(&items).is_multiple_of(4) {
            return items;
        }
        from_fn(|lane| {
            let mut item = P::zeroed();
            for start in (0..size_of::<P>() / unit).map(|element| element * unit) {
                let byte = lane * size_of::<P>() + start;
                let selector =
                    if unit == 1 { 0x7770 + byte % 4 } else { 0x7710 + 0x11 * (byte % 4) };
                let element = arch::permute(word_of(&items, byte / 4), 0, selector as u32);
                bytemuck::bytes_of_mut(&mut item)[start..][..unit]
                    .copy_from_slice(&element.to_le_bytes()[..unit]);
            }
            item
        })
    }
}

/// One channel of a matrix whose channel count is known only at run time.
#[derive(Clone, Copy, Debug)]
pub struct Channel<T> {
    plane: Plane,
    pixel_bytes: usize,
    element: PhantomData<T>,
}

impl<T> Channel<T> {
    /// Takes `plane` to hold pixels of `count` elements, and picks element `index` of each.
    #[inline(always)]
    pub fn new(plane: Plane, index: usize, count: usize) -> Self {
        let start = plane.start.wrapping_add(index * size_of::<T>());
        Self {
            plane: Plane { start, ..plane },
            pixel_bytes: count * size_of::<T>(),
            element: PhantomData,
        }
    }
}

impl<T: Pod> Source for Channel<T> {
    type Item = T;
    type Fetched<const N: usize> = [T; N];

    #[inline(always)]
    unsafe fn fetch<const N: usize>(&self, at: Position) -> [T; N] {
        let first = self.plane.approach(at, self.pixel_bytes);
        // SAFETY: the caller vouches for these `N` pixels, and one element of each is read.
        from_fn(|lane| unsafe { first.add(lane * self.pixel_bytes).cast::<T>().read() })
    }

    #[inline(always)]
    fn unpack<const N: usize>(&self, items: [T; N]) -> [T; N] {
        items
    }
}

/// The same item everywhere.
#[derive(Clone, Copy, Debug)]
pub struct Repeat<T>(pub T);

impl<T: Copy> Source for Repeat<T> {
    type Item = T;
    type Fetched<const N: usize> = ();

    #[inline(always)]
    unsafe fn fetch<const N: usize>(&self, _: Position) {}

    #[inline(always)]
    fn unpack<const N: usize>(&self, (): ()) -> [T; N] {
        [self.0; N]
    }
}

#[derive(Clone, Copy)]
struct Map<S, F> {
    source: S,
    function: F,
}

impl<S: Source, T: Copy, F: Fn(S::Item) -> T + Copy> Source for Map<S, F> {
    type Item = T;
    type Fetched<const N: usize> = S::Fetched<N>;

    #[inline(always)]
    unsafe fn fetch<const N: usize>(&self, at: Position) -> S::Fetched<N> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.source.fetch(at) }
    }

    #[inline(always)]
    fn unpack<const N: usize>(&self, fetched: S::Fetched<N>) -> [T; N] {
        let items = S::separate(self.source.unpack(fetched));
        each(
            #[inline(always)]
            |lane| (self.function)(items[lane]),
        )
    }
}

/// A pair of sources is a source of pairs.
impl<A: Source, B: Source> Source for (A, B) {
    type Item = (A::Item, B::Item);
    type Fetched<const N: usize> = (A::Fetched<N>, B::Fetched<N>);

    #[inline(always)]
    unsafe fn fetch<const N: usize>(&self, at: Position) -> Self::Fetched<N> {
        // SAFETY: the caller's promise covers both.
        unsafe { (self.0.fetch(at), self.1.fetch(at)) }
    }

    #[inline(always)]
    fn unpack<const N: usize>(&self, (a, b): Self::Fetched<N>) -> [Self::Item; N] {
        let (a, b) = (self.0.unpack(a), self.1.unpack(b));
        let (a, b) = (A::separate(a), B::separate(b));
        from_fn(|lane| (a[lane], b[lane]))
    }
}
