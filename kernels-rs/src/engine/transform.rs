//! The grid transform, which every element-wise operation is an instance of.

use super::{Job, Position, Sink, Source, Span, Visitor};

/// An element-wise kernel: a source to read and a sink to write it to.
pub trait Transform {
    /// The kernel's second parameter. It must be `repr(C)`.
    type Params: Copy + Sync;
    /// What passes from the source to the sink.
    type Item: Copy;
    /// Items in a packet.
    const LANES: usize;

    /// What to read.
    fn source(job: &Job, params: &Self::Params) -> impl Source<Item = Self::Item>;

    /// Where to write it.
    fn sink(job: &Job, params: &Self::Params) -> impl Sink<Item = Self::Item>;
}

/// Runs `T` over `span`.
///
/// # Safety
/// `job` must be valid for `T`, and no other thread may have any slot of `span`.
#[inline(always)]
pub(super) unsafe fn transform_span<T: Transform, const LANES: usize>(
    job: &Job,
    params: &T::Params,
    span: Span,
) {
    let mut pipe = Pipe { source: T::source(job, params), sink: T::sink(job, params) };
    // SAFETY: the caller vouches for the job and the span.
    unsafe { job.walk.visit::<LANES>(span, &mut pipe) }
}

struct Pipe<From, To> {
    source: From,
    sink: To,
}

impl<From: Source, To: Sink<Item = From::Item>> Visitor for Pipe<From, To> {
    #[inline(always)]
    unsafe fn visit<const N: usize>(&mut self, at: Position) {
        // SAFETY: the caller vouches for the position, and each slot belongs to one thread.
        unsafe { self.sink.write(at, self.source.read::<N>(at)) }
    }
}
