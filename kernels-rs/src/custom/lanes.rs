//! An output whose pixels come from a user's function one by one.
//!
//! Left to itself, the compiler takes about 7 instructions to put four bytes into a word, which
//! makes a simple function slower than memory. Spelled out, it takes 3.

use core::array::from_fn;

use super::Pixel;
use crate::arch;
use crate::arch::words::from_words;
use crate::engine::access::plane::Position;
use crate::engine::access::sink::{Blend, Sink};
use crate::engine::access::source::Matrix;

/// A [`Matrix`] that differs only in the instructions that it compiles to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lanes<P>(pub(super) Matrix<P>);

impl<P: Pixel> Lanes<P> {
    #[inline(always)]
    fn joined<const N: usize>(items: [P; N]) -> [P; N] {
        if arch::HAS_BYTE_LANES || align_of::<P>() > 1 || !size_of_val(&items).is_multiple_of(4) {
            return items;
        }
        from_words(|index| {
            let [a, b, c, d] = from_fn(|byte| bytemuck::bytes_of(&items)[4 * index + byte]);
            arch::permute(arch::join_halves(a, b), arch::join_halves(c, d), 0x6420)
        })
    }
}

impl<P: Pixel> Sink for Lanes<P> {
    type Item = P;
    type Prepared<const N: usize> = ();

    #[inline(always)]
    unsafe fn prepare<const N: usize>(&self, _: Position) {}

    #[inline(always)]
    unsafe fn write<const N: usize>(&self, at: Position, (): (), items: [P; N]) {
        // SAFETY: the caller's promise is the same.
        unsafe { self.0.write(at, (), Self::joined(items)) }
    }
}

impl<P: Pixel> Blend for Lanes<P> {
    type Old<const N: usize> = <Matrix<P> as Blend>::Old<N>;

    #[inline(always)]
    unsafe fn fetch_old<const N: usize>(&self, at: Position) -> Self::Old<N> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.0.fetch_old(at) }
    }

    #[inline(always)]
    unsafe fn blend<const N: usize>(
        &self,
        at: Position,
        old: Self::Old<N>,
        items: [P; N],
        mask: &[u8; N],
    ) {
        // SAFETY: the caller's promise is the same.
        unsafe { self.0.blend(at, old, Self::joined(items), mask) }
    }
}
