//! Copy and fill, which move bits and need no depth.

use core::marker::PhantomData;

use bytemuck::Pod;

use super::pattern::Pattern;
use crate::engine::access::packet::lanes_for;
use crate::engine::access::source::{Matrix, Source};
use crate::engine::run::contract::{Contract, Item, Items};
use crate::engine::run::job::Job;
use crate::engine::run::transform::Producer;
use crate::engine::run::tuning::Tuning;

/// Input 0, in elements of `T`'s size.
#[derive(Debug)]
pub struct Bits<T>(PhantomData<T>);

// SAFETY: the contract lists the matrices that it uses.
unsafe impl<T: Pod> Producer for Bits<T> {
    type Params = ();
    type Item = T;
    const CONTRACT: Contract = {
        // A matrix of any depth can be copied as bytes.
        let items = if size_of::<T>() == 1 { Items::Bytes } else { Items::Elements };
        let one = const { &[Item::bits::<T>(1)] };
        Contract::new(items, one, one)
    };
    const LANES: usize = lanes_for(size_of::<T>());

    #[inline(always)]
    unsafe fn source(job: &Job, (): &()) -> impl Source<Item = T> {
        Matrix::new(job.inputs[0])
    }
}

/// A scalar, in elements of `T`'s size.
#[derive(Debug)]
pub struct Fill<T>(PhantomData<T>);

// SAFETY: it reads nothing but its parameter, and any pattern can be read.
unsafe impl<T: Pod> Producer for Fill<T> {
    type Params = Pattern;
    type Item = T;
    const CONTRACT: Contract = Contract::new(Items::Elements, &[], &[Item::bits::<T>(1)]);
    const LANES: usize = lanes_for(size_of::<T>());
    const TUNING_UNDER_MASK: Tuning = Tuning::WITHOUT_INPUTS;

    #[inline(always)]
    unsafe fn source(_: &Job, scalar: &Pattern) -> impl Source<Item = T> {
        // SAFETY: the caller's promise is the same.
        unsafe { scalar.source() }
    }
}
