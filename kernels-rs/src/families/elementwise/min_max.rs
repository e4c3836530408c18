//! Element-wise minimum and maximum. Channels are flattened, so one kernel serves any count.

use core::array::from_fn;
use core::marker::PhantomData;

use super::pattern::Pattern;
use crate::arch;
use crate::arch::words::{from_words, word_of};
use crate::engine::access::bytes;
use crate::engine::access::packet::lanes_for;
use crate::engine::access::plane::Position;
use crate::engine::access::source::{Matrix, Source};
use crate::engine::run::contract::{Contract, Item, Items};
use crate::engine::run::job::Job;
use crate::engine::run::transform::Producer;
use crate::types::element::{Depth, Element};

/// A function of two elements.
pub trait Pairwise: Copy {
    /// The result for `a` and `b`.
    fn apply<T: Element>(a: T, b: T) -> T;

    /// The same for each of the four bytes in a word.
    fn apply_to_bytes(a: u32, b: u32, signed: bool) -> u32;
}

/// The lesser element.
#[derive(Clone, Copy, Debug)]
pub struct Min;

impl Pairwise for Min {
    #[inline(always)]
    fn apply<T: Element>(a: T, b: T) -> T {
        a.lesser(b)
    }

    #[inline(always)]
    fn apply_to_bytes(a: u32, b: u32, signed: bool) -> u32 {
        bytes::select(bytes::at_least(a, b, signed), b, a)
    }
}

/// The greater element.
#[derive(Clone, Copy, Debug)]
pub struct Max;

impl Pairwise for Max {
    #[inline(always)]
    fn apply<T: Element>(a: T, b: T) -> T {
        a.greater(b)
    }

    #[inline(always)]
    fn apply_to_bytes(a: u32, b: u32, signed: bool) -> u32 {
        bytes::select(bytes::at_least(a, b, signed), a, b)
    }
}

/// `Op` of the items of two sources.
#[derive(Clone, Copy)]
struct Combine<Op, A, B>(A, B, PhantomData<Op>);

impl<Op: Pairwise, T: Element, A: Source<Item = T>, B: Source<Item = T>> Source
    for Combine<Op, A, B>
{
    type Item = T;
    type Fetched<const N: usize> = (A::Fetched<N>, B::Fetched<N>);

    #[inline(always)]
    unsafe fn fetch<const N: usize>(&self, at: Position) -> Self::Fetched<N> {
        // SAFETY: the caller's promise covers both.
        unsafe { (self.0.fetch(at), self.1.fetch(at)) }
    }

    #[inline(always)]
    fn unpack<const N: usize>(&self, (a, b): Self::Fetched<N>) -> [T; N] {
        let (a, b) = (self.0.unpack(a), self.1.unpack(b));
        if !arch::HAS_BYTE_LANES && size_of::<T>() == 1 && N.is_multiple_of(4) {
            let signed = T::DEPTH == Depth::I8;
            from_words(|index| Op::apply_to_bytes(word_of(&a, index), word_of(&b, index), signed))
        } else {
            from_fn(|lane| Op::apply(a[lane], b[lane]))
        }
    }
}

/// `Op` of inputs 0 and 1.
#[derive(Debug)]
pub struct WithMatrix<Op, T>(PhantomData<(Op, T)>);

// SAFETY: the contract lists the matrices that it uses.
unsafe impl<Op: Pairwise, T: Element> Producer for WithMatrix<Op, T> {
    type Params = ();
    type Item = T;
    const CONTRACT: Contract =
        Contract::new(Items::Elements, &[Item::of::<T>(1); 2], &[Item::of::<T>(1)]);
    const LANES: usize = lanes_for(size_of::<T>());

    #[inline(always)]
    unsafe fn source(job: &Job, (): &()) -> impl Source<Item = T> {
        Combine(Matrix::new(job.inputs[0]), Matrix::new(job.inputs[1]), PhantomData::<Op>)
    }
}

/// `Op` of input 0 and a scalar.
#[derive(Debug)]
pub struct WithScalar<Op, T>(PhantomData<(Op, T)>);

// SAFETY: the contract lists the matrices that it uses, and any pattern can be read.
unsafe impl<Op: Pairwise, T: Element> Producer for WithScalar<Op, T> {
    type Params = Pattern;
    type Item = T;
    const CONTRACT: Contract =
        Contract::new(Items::Elements, &[Item::of::<T>(1)], &[Item::of::<T>(1)]);
    const LANES: usize = lanes_for(size_of::<T>());

    #[inline(always)]
    unsafe fn source(job: &Job, scalar: &Pattern) -> impl Source<Item = T> {
        // SAFETY: the caller's promise is the same.
        Combine(Matrix::new(job.inputs[0]), unsafe { scalar.source() }, PhantomData::<Op>)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only the GPU takes the word path, so the host's other tests never reach it.
    #[test]
    fn words_give_the_minimum_and_maximum_of_every_pair_of_bytes() {
        for (x, y) in (0..=u8::MAX).flat_map(|x| (0..=u8::MAX).map(move |y| (x, y))) {
            let (a, b) = ([x, y, !x, x], [y, x, y, !y]);
            let words = |op: fn(u32, u32, bool) -> u32, signed| {
                op(u32::from_ne_bytes(a), u32::from_ne_bytes(b), signed).to_ne_bytes()
            };
            let lanes = |op: fn(u8, u8) -> u8| from_fn(|lane| op(a[lane], b[lane]));
            assert_eq!(words(Min::apply_to_bytes, false), lanes(u8::min));
            assert_eq!(words(Max::apply_to_bytes, false), lanes(u8::max));
            assert_eq!(
                words(Min::apply_to_bytes, true),
                lanes(|a, b| (a as i8).min(b as i8) as u8)
            );
            assert_eq!(
                words(Max::apply_to_bytes, true),
                lanes(|a, b| (a as i8).max(b as i8) as u8)
            );
        }
    }
}
