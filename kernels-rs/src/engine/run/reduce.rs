//! The grid reduction: fold each span, merge the partial results, and report to the host.

use bytemuck::Pod;

use super::contract::Contract;
use super::job::Job;
use super::kernel::{Accepts, Extent, Needs};
use super::walk::{Span, Visitor};
use crate::arch;
use crate::engine::access::plane::{Batch, Position};

/// Threads in each block of a reduction.
pub const BLOCK_THREADS: u32 = 256;
/// The most blocks, over all layers, that may meet in the scratch memory.
pub const MAX_BLOCKS: u32 = 2048;
/// The size of the largest partial result.
pub const MAX_PARTIAL_BYTES: usize = 176;

/// What the host fills a result with before the launch. No reduction reports this word, so each
/// word shows by itself that it has arrived, and the kernel needs no fence.
pub const UNWRITTEN: u64 = u64::MAX;

/// One result of a reduction as two words that the host has yet to decode, such as a value and its
/// place.
pub type RawResult = [u64; 2];

/// The result where there was nothing to find. Read as `f64`, each word is NaN.
pub const NOTHING: RawResult = [u64::MAX - 1; 2];

/// The word of a result that holds `value`. Some other NaN could be [`UNWRITTEN`].
#[inline(always)]
pub fn number(value: f64) -> u64 {
    if value.is_nan() { f64::NAN.to_bits() } else { value.to_bits() }
}

/// Device memory in which the blocks of a reduction meet. It starts as zeros, and each launch
/// leaves it ready for the next on the same stream.
#[derive(Debug)]
#[repr(C, align(16))]
pub struct Scratch {
    /// For each layer, the number of blocks that have delivered.
    pub(super) tickets: [u32; MAX_BLOCKS as usize],
    pub(super) partials: [[u8; MAX_PARTIAL_BYTES]; MAX_BLOCKS as usize],
}

/// The second parameter of a reduction kernel.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Params<Extra> {
    /// The stream's scratch memory.
    pub scratch: *mut Scratch,
    /// Room for the results of every layer, in memory that the host can see.
    pub results: *mut RawResult,
    /// The same in device memory, for later kernels to read.
    pub copies: *mut RawResult,
    /// The number of independent reductions in the launch.
    pub layers: u32,
    /// The kernel's own parameters.
    pub extra: Extra,
}

/// What the host must know of a reduction, beside its [`Contract`].
///
/// A launch has a *layer* for each matrix of its batch, which is reduced on its own.
#[derive(Clone, Copy, Debug)]
pub struct Reducing {
    /// The raw results of each layer.
    pub results: usize,
    /// Whether each channel of each matrix is a layer.
    pub has_layer_per_channel: bool,
    /// Whether the order in which values are combined can change the result. Rows are then cut
    /// at the same items wherever they lie in memory.
    pub rounds: bool,
    /// Whether it [looks ahead](super::tuning::Tuning::look_ahead).
    pub looks_ahead: bool,
    /// Whether some items may take far longer than others.
    pub is_uneven: bool,
}

impl Reducing {
    /// An exact reduction with that many results for each matrix.
    pub const fn with_results(results: usize) -> Self {
        Self {
            results,
            has_layer_per_channel: false,
            rounds: false,
            looks_ahead: false,
            is_uneven: false,
        }
    }
}

/// A reduction kernel.
///
/// # Safety
/// In any launch that meets its contract and that it accepts, it must read only the operands.
pub unsafe trait Reduce {
    /// Its own parameters, which must be `repr(C)`.
    type Extra;
    /// What it reads.
    const CONTRACT: Contract;
    /// What it reports, and how.
    const REDUCING: Reducing;
    /// Items in a packet.
    const LANES: usize;
    /// The check of its parameters.
    const ACCEPTS: Accepts<Self::Extra> = Some(|_extra, launch| launch.batch == Batch::SINGLE);

    /// What a launch must provide.
    fn needs(_extra: &Self::Extra, _extent: Extent) -> Needs {
        Needs::USUAL
    }

    /// The work of one of the launch's layers.
    ///
    /// # Safety
    /// `extra` must be part of the kernel's second parameter, and have been accepted.
    unsafe fn reduction(job: &Job, extra: &Self::Extra, layer: u32) -> impl Reduction;
}

/// `reduction`, once the compiler has checked that it is what `K` told the host.
#[inline(always)]
pub(super) fn as_stated<K: Reduce, R: Reduction>(reduction: R) -> R {
    const { assert!(R::RESULTS == K::REDUCING.results && R::LOOKS_AHEAD == K::REDUCING.looks_ahead) };
    reduction
}

/// A fold over a grid of items. Partial results are merged in an order that depends on the walk
/// and the kind of device, but never on timing.
pub trait Reduction {
    /// The result for some of the items, in whole words.
    type Partial: Pod + Send + Sync;
    /// The number of results.
    const RESULTS: usize;
    /// Whether it [looks ahead](super::tuning::Tuning::look_ahead).
    const LOOKS_AHEAD: bool;

    /// The result for no items.
    fn empty() -> Self::Partial;

    /// The result for the items of both.
    fn merge(a: Self::Partial, b: Self::Partial) -> Self::Partial;

    /// The same, where the items of `later` all come after those of `earlier` in row-major order.
    #[inline(always)]
    fn append(earlier: Self::Partial, later: Self::Partial) -> Self::Partial {
        Self::merge(earlier, later)
    }

    /// The result for the `N` items from `at`.
    ///
    /// # Safety
    /// They must be a packet of a valid job's walk or, with `N` of 1, any one of its items.
    unsafe fn read<const N: usize>(&self, at: Position) -> Self::Partial;

    /// RawResult number `index`, neither word of which is [`UNWRITTEN`].
    ///
    /// # Safety
    /// `total` must be the result for a valid job read in packets of `LANES`. On the device,
    /// every lane of a warp must make this same call.
    unsafe fn finish<const LANES: usize>(&self, total: &Self::Partial, index: usize) -> RawResult;
}

/// `partial` with the result of `reduction` for `span`, which comes after all that it covers.
///
/// # Safety
/// `job` must be valid for the reduction, and `span` within its walk.
#[inline(always)]
pub(super) unsafe fn reduce_span<R: Reduction, const LANES: usize>(
    reduction: &R,
    job: &Job,
    span: Span,
    partial: R::Partial,
) -> R::Partial {
    let mut accumulator = Accumulator { reduction, partial };
    // SAFETY: the caller vouches for the job and the span.
    unsafe { job.walk.visit::<_, LANES>(span, &mut accumulator) };
    accumulator.partial
}

/// Hands result `index` of `layer` to the host and to later kernels.
///
/// # Safety
/// `params` must have room for it.
#[inline(always)]
pub(super) unsafe fn report<R: Reduction>(
    params: &Params<impl Sized>,
    layer: u32,
    index: usize,
    result: RawResult,
) {
    let index = layer as usize * R::RESULTS + index;
    // SAFETY: the caller vouches for the room, and the host only reads its side atomically.
    unsafe {
        arch::publish(params.results.add(index), result);
        params.copies.add(index).write(result);
    }
}

/// The visitor that runs a reduction.
pub(super) struct Accumulator<'a, R: Reduction> {
    pub(super) reduction: &'a R,
    pub(super) partial: R::Partial,
}

impl<R: Reduction> Visitor for Accumulator<'_, R> {
    const LOOKS_AHEAD: bool = R::LOOKS_AHEAD;

    #[inline(always)]
    unsafe fn visit<const N: usize>(&mut self, at: Position) {
        // SAFETY: the caller's promise is the same.
        let partial = unsafe { self.reduction.read::<N>(at) };
        // A span's packets come in order, but the items at the head of a row come after them.
        self.partial =
            if N > 1 { R::append(self.partial, partial) } else { R::merge(self.partial, partial) };
    }
}
