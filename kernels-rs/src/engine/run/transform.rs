//! The grid transform, which every element-wise operation is an instance of.

use core::marker::PhantomData;

use super::job::Job;
use super::walk::Visitor;
use crate::engine::access::plane::Position;
use crate::engine::access::sink::{MaskedSink, Sink};
use crate::engine::access::source::{Matrix, Source};

/// An element-wise kernel: a source to read and a sink to write it to.
pub trait Transform {
    /// The kernel's second parameter. It must be `repr(C)`.
    type Params: Copy + Sync;
    /// What passes from the source to the sink.
    type Item: Copy;
    /// Items in a packet.
    const LANES: usize;
    /// Whether a thread takes several packets, and asks the cache for the next before it starts on
    /// each. That keeps the memory busy when a kernel reads little, or has too many registers for
    /// all threads to be resident.
    const LOOKS_AHEAD: bool = false;

    /// What to read.
    ///
    /// # Safety
    /// `params` must be the kernel's second parameter as the host packs it, since that may hold
    /// addresses or be read in place.
    unsafe fn source(job: &Job, params: &Self::Params) -> impl Source<Item = Self::Item>;

    /// Where to write it.
    fn sink(job: &Job, params: &Self::Params) -> impl Sink<Item = Self::Item>;
}

/// The usual transform: a source for output 0. [`Everywhere`] and [`UnderMask`] make it a kernel.
pub trait Producer {
    /// As [`Transform::Params`].
    type Params: Copy + Sync;
    /// The output's items.
    type Item: bytemuck::Pod;
    /// Items in a packet.
    const LANES: usize;
    /// Whether it [looks ahead](Transform::LOOKS_AHEAD) under a mask.
    const LOOKS_AHEAD_UNDER_MASK: bool = false;

    /// What to read.
    ///
    /// # Safety
    /// As for [`Transform::source`].
    unsafe fn source(job: &Job, params: &Self::Params) -> impl Source<Item = Self::Item>;
}

macro_rules! from_producer {
    ($(#[$doc:meta])* $name:ident, $looks_ahead:expr, |$job:ident| $sink:expr) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<P>(PhantomData<P>);

        impl<P: Producer> Transform for $name<P> {
            type Params = P::Params;
            type Item = P::Item;
            const LANES: usize = P::LANES;
            const LOOKS_AHEAD: bool = $looks_ahead;

            #[inline(always)]
            unsafe fn source(job: &Job, params: &P::Params) -> impl Source<Item = P::Item> {
                // SAFETY: the caller's promise is the same.
                unsafe { P::source(job, params) }
            }

            #[inline(always)]
            fn sink($job: &Job, _: &P::Params) -> impl Sink<Item = P::Item> {
                $sink
            }
        }
    };
}

from_producer! {
    /// Writes every item.
    Everywhere, false, |job| Matrix::new(job.outputs[0])
}
from_producer! {
    /// Writes the items that the job's mask selects.
    UnderMask, P::LOOKS_AHEAD_UNDER_MASK, |job| MaskedSink(Matrix::new(job.outputs[0]), job.mask)
}

/// The visitor that runs `T`. No two threads may give one the same slot.
///
/// # Safety
/// `job` and `params` must be valid for `T`.
#[inline(always)]
pub(super) unsafe fn pipe<T: Transform>(job: &Job, params: &T::Params) -> impl Visitor {
    // SAFETY: the caller vouches for the parameters.
    let source = unsafe { T::source(job, params) };
    Pipe { source, sink: T::sink(job, params), kernel: PhantomData::<T> }
}

struct Pipe<T, From, To> {
    source: From,
    sink: To,
    kernel: PhantomData<T>,
}

impl<T: Transform, From: Source, To: Sink<Item = From::Item>> Visitor for Pipe<T, From, To> {
    const LOOKS_AHEAD: bool = T::LOOKS_AHEAD;

    #[inline(always)]
    unsafe fn visit<const N: usize>(&mut self, at: Position) {
        // SAFETY: the caller vouches for the position, and each slot belongs to one thread.
        unsafe {
            let (prepared, fetched) = (self.sink.prepare(at), self.source.fetch::<N>(at));
            self.sink.write(at, prepared, self.source.unpack(fetched));
        }
    }
}
