//! Copy and fill, which move bits and need no depth.

use core::marker::PhantomData;

use bytemuck::Pod;

use super::pattern::Pattern;
use crate::engine::access::packet::lanes_for;
use crate::engine::access::source::{Matrix, Source};
use crate::engine::run::job::Job;
use crate::engine::run::transform::Producer;

/// Input 0, in elements of `T`'s size.
#[derive(Debug)]
pub struct Bits<T>(PhantomData<T>);

impl<T: Pod> Producer for Bits<T> {
    type Params = ();
    type Item = T;
    const LANES: usize = lanes_for(size_of::<T>());

    #[inline(always)]
    unsafe fn source(job: &Job, (): &()) -> impl Source<Item = T> {
        Matrix::new(job.inputs[0])
    }
}

/// A scalar, in elements of `T`'s size.
#[derive(Debug)]
pub struct Fill<T>(PhantomData<T>);

impl<T: Pod> Producer for Fill<T> {
    type Params = Pattern;
    type Item = T;
    const LANES: usize = lanes_for(size_of::<T>());
    /// The old items are all that it reads, and one chunk of them is too little to have in flight.
    const LOOKS_AHEAD_UNDER_MASK: bool = true;

    #[inline(always)]
    unsafe fn source(_: &Job, scalar: &Pattern) -> impl Source<Item = T> {
        // SAFETY: the caller's promise is the same.
        unsafe { scalar.source() }
    }
}
