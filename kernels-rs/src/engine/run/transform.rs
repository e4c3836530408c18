//! The grid transform, which every element-wise operation is an instance of.

use core::marker::PhantomData;

use super::contract::Contract;
use super::job::Job;
use super::kernel::{Accepts, Extent, Needs};
use super::tuning::Tuning;
use super::walk::Visitor;
use crate::engine::access::plane::Position;
use crate::engine::access::sink::{MaskedSink, Sink};
use crate::engine::access::source::{Matrix, Source};

/// An element-wise kernel: a source to read and a sink to write it to.
///
/// # Safety
/// In any launch that meets its contract and that it accepts, it must access only the operands,
/// and write what the contract says.
pub unsafe trait Transform {
    /// The kernel's second parameter. It must be `repr(C)`.
    type Params: Copy + Sync;
    /// What passes from the source to the sink.
    type Item: Copy;
    /// What it reads and writes.
    const CONTRACT: Contract;
    /// Items in a packet.
    const LANES: usize;
    /// How it wants to be launched.
    const TUNING: Tuning = Tuning::PLAIN;
    /// The check of its parameters.
    const ACCEPTS: Accepts<Self::Params> = None;

    /// What a launch must provide.
    fn needs(_params: &Self::Params, _extent: Extent) -> Needs {
        Needs::USUAL
    }

    /// What to read.
    ///
    /// # Safety
    /// `params` must be the kernel's second parameter, which may be read in place, and must have
    /// been accepted.
    unsafe fn source(job: &Job, params: &Self::Params) -> impl Source<Item = Self::Item>;

    /// Where to write it.
    fn sink(job: &Job, params: &Self::Params) -> impl Sink<Item = Self::Item>;

    /// Does the work of one band on a CPU that has vector instructions.
    ///
    /// # Safety
    /// `job` and `params` must be valid for it, `band` within the walk, and the CPU have those.
    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_band<const LANES: usize>(
        job: &Job,
        params: &Self::Params,
        band: super::bands::Band,
    ) where
        Self: Sized,
    {
        // SAFETY: the caller's promise is the same.
        unsafe { super::cpu::transform_packets::<Self, LANES>(job, params, band) }
    }
}

/// The usual transform: a source for output 0. [`Everywhere`] and [`UnderMask`] make it a kernel.
///
/// # Safety
/// As for [`Transform`].
pub unsafe trait Producer {
    /// As [`Transform::Params`].
    type Params: Copy + Sync;
    /// The output's items.
    type Item: bytemuck::Pod;
    /// What it reads and writes, leaving out the mask.
    const CONTRACT: Contract;
    /// Items in a packet.
    const LANES: usize;
    /// How it wants to be launched under a mask.
    const TUNING_UNDER_MASK: Tuning = Tuning::PLAIN;
    /// As [`Transform::ACCEPTS`].
    const ACCEPTS: Accepts<Self::Params> = None;

    /// What to read.
    ///
    /// # Safety
    /// As for [`Transform::source`].
    unsafe fn source(job: &Job, params: &Self::Params) -> impl Source<Item = Self::Item>;
}

macro_rules! from_producer {
    ($(#[$doc:meta])* $name:ident, masked: $masked:literal, |$job:ident| $sink:expr) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<P>(PhantomData<P>);

        // SAFETY: the producer vouches for its source, and the sink is output 0 with or without the
        // mask, as the contract says.
        unsafe impl<P: Producer> Transform for $name<P> {
            type Params = P::Params;
            type Item = P::Item;
            const LANES: usize = P::LANES;
            const CONTRACT: Contract = P::CONTRACT.masked_if($masked);
            const TUNING: Tuning = if $masked { P::TUNING_UNDER_MASK } else { Tuning::PLAIN };
            const ACCEPTS: Accepts<P::Params> = P::ACCEPTS;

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
    Everywhere, masked: false, |job| Matrix::new(job.outputs[0])
}
from_producer! {
    /// Writes the items that the job's mask selects.
    UnderMask, masked: true, |job| MaskedSink(Matrix::new(job.outputs[0]), job.mask)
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
    const LOOKS_AHEAD: bool = T::TUNING.looks_ahead();

    #[inline(always)]
    unsafe fn visit<const N: usize>(&mut self, at: Position) {
        // SAFETY: the caller vouches for the position, and each slot belongs to one thread.
        unsafe {
            let (prepared, fetched) = (self.sink.prepare(at), self.source.fetch::<N>(at));
            self.sink.write(at, prepared, self.source.unpack(fetched));
        }
    }
}
