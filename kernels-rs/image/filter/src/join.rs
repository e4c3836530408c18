//! Joining two images element by element, as the last step of a filter that has several.

use core::marker::PhantomData;

use gpu_kernels::Element;
use gpu_kernels::engine::access::packet::lanes_for;
use gpu_kernels::engine::access::source::{Matrix, Source};
use gpu_kernels::engine::run::contract::{Contract, Item, Items};
use gpu_kernels::engine::run::job::Job;
use gpu_kernels::engine::run::transform::Producer;

/// A function of two elements, and its parameters. It must be `repr(C)`.
pub trait Function<T>: Copy + Sync {
    /// Its result.
    fn apply(self, a: T, b: T) -> T;
}

/// The first plus that multiple of the second, with saturation.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Plus(pub f32);

impl<T: Element> Function<T> for Plus {
    #[inline(always)]
    fn apply(self, a: T, b: T) -> T {
        T::round_from_f32(a.as_f32() + self.0 * b.as_f32())
    }
}

/// The bits of the first that the second does not have.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct AndNot;

impl Function<u8> for AndNot {
    #[inline(always)]
    fn apply(self, a: u8, b: u8) -> u8 {
        a & !b
    }
}

/// One of two values, by whether the first exceeds the second by more than a margin.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Exceeds {
    /// That margin.
    pub margin: f32,
    /// If it does not, and if it does.
    pub values: [f32; 2],
}

impl<T: Element> Function<T> for Exceeds {
    #[inline(always)]
    fn apply(self, a: T, b: T) -> T {
        let [otherwise, then] = self.values;
        T::round_from_f32(if a.as_f32() - b.as_f32() > self.margin { then } else { otherwise })
    }
}

/// `F` of inputs 0 and 1.
#[derive(Debug)]
pub struct Join<F, T>(PhantomData<(F, T)>);

// SAFETY: the contract lists the matrices that it uses.
unsafe impl<F: Function<T>, T: Element> Producer for Join<F, T> {
    type Params = F;
    type Item = T;
    const CONTRACT: Contract =
        Contract::new(Items::Elements, &[Item::of::<T>(1); 2], &[Item::of::<T>(1)]);
    const LANES: usize = lanes_for(size_of::<T>());

    #[inline(always)]
    unsafe fn source(job: &Job, &function: &F) -> impl Source<Item = T> {
        (Matrix::new(job.inputs[0]), Matrix::new(job.inputs[1]))
            .map(move |(a, b)| function.apply(a, b))
    }
}
