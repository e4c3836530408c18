//! And, or and exclusive or. One kernel does all three, as memory is far slower than the choice.

use core::array::from_fn;
use core::marker::PhantomData;

use bytemuck::Pod;

use super::pattern::Pattern;
use crate::arch::words::{from_words, word_of};
use crate::engine::access::packet::lanes_for;
use crate::engine::access::plane::Position;
use crate::engine::access::source::{Matrix, Source};
use crate::engine::run::contract::{Contract, Item, Items};
use crate::engine::run::job::Job;
use crate::engine::run::transform::Producer;

/// A function of two bits that is 0 for two zeros.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Gate {
    /// Its result where both are set, in every bit.
    both: u32,
    /// Its result where only one is.
    one: u32,
}

impl Gate {
    /// `a & b`
    pub const AND: Self = Self { both: !0, one: 0 };
    /// `a | b`
    pub const OR: Self = Self { both: !0, one: !0 };
    /// `a ^ b`
    pub const XOR: Self = Self { both: 0, one: !0 };

    #[inline(always)]
    fn apply(self, a: u32, b: u32) -> u32 {
        a & b & self.both | (a ^ b) & self.one
    }
}

/// A gate of the bits of two sources.
#[derive(Clone, Copy)]
struct Gated<S>(Gate, S);

impl<T: Pod, A: Source<Item = T>, B: Source<Item = T>> Source for Gated<(A, B)> {
    type Item = T;
    type Fetched<const N: usize> = (A::Fetched<N>, B::Fetched<N>);

    #[inline(always)]
    unsafe fn fetch<const N: usize>(&self, at: Position) -> Self::Fetched<N> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.1.fetch::<N>(at) }
    }

    #[inline(always)]
    fn unpack<const N: usize>(&self, (a, b): Self::Fetched<N>) -> [T; N] {
        let (gate, a, b) = (self.0, self.1.0.unpack(a), self.1.1.unpack(b));
        if size_of::<[T; N]>().is_multiple_of(4) {
            return from_words(|index| gate.apply(word_of(&a, index), word_of(&b, index)));
        }
        let word = |item: &T| {
            let bytes = bytemuck::bytes_of(item);
            u32::from_le_bytes(from_fn(|at| bytes.get(at).copied().unwrap_or(0)))
        };
        from_fn(|lane| {
            let bytes = gate.apply(word(&a[lane]), word(&b[lane])).to_le_bytes();
            bytemuck::pod_read_unaligned(&bytes[..size_of::<T>()])
        })
    }
}

/// A gate of inputs 0 and 1.
#[derive(Debug)]
pub struct GateOfMatrices<T>(PhantomData<T>);

// SAFETY: the contract lists the matrices that it uses.
unsafe impl<T: Pod> Producer for GateOfMatrices<T> {
    type Params = Gate;
    type Item = T;
    const CONTRACT: Contract =
        Contract::new(Items::Elements, &[Item::bits::<T>(1); 2], &[Item::bits::<T>(1)]);
    const LANES: usize = lanes_for(size_of::<T>());

    #[inline(always)]
    unsafe fn source(job: &Job, &gate: &Gate) -> impl Source<Item = T> {
        Gated(gate, (Matrix::new(job.inputs[0]), Matrix::new(job.inputs[1])))
    }
}

/// The parameters of [`GateWithScalar`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ScalarGate(pub Pattern, pub Gate);

/// A gate of input 0 and a scalar.
#[derive(Debug)]
pub struct GateWithScalar<T>(PhantomData<T>);

// SAFETY: the contract lists the matrices that it uses, and any pattern can be read.
unsafe impl<T: Pod> Producer for GateWithScalar<T> {
    type Params = ScalarGate;
    type Item = T;
    const CONTRACT: Contract =
        Contract::new(Items::Elements, &[Item::bits::<T>(1)], &[Item::bits::<T>(1)]);
    const LANES: usize = lanes_for(size_of::<T>());

    #[inline(always)]
    unsafe fn source(job: &Job, ScalarGate(scalar, gate): &ScalarGate) -> impl Source<Item = T> {
        // SAFETY: the pattern starts the kernel's second parameter.
        Gated(*gate, (Matrix::new(job.inputs[0]), unsafe { scalar.source() }))
    }
}
