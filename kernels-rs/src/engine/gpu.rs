//! Running a kernel on the GPU: a span for each thread, then warp, block and grid merges.

use super::reduce::{self, BLOCK_THREADS, MAX_PARTIAL_BYTES, reduce_span};
use super::transform::transform_span;
use super::{Job, MoreJobs, Reduce, Reduction, Span, Stride, Transform};
use crate::arch::{self, WARP_SIZE};
use crate::device;

const WARPS: u32 = BLOCK_THREADS / WARP_SIZE;

/// This thread's indices along one axis of the grid.
#[inline(always)]
fn stride(axis: usize, end: usize) -> Stride {
    let threads = arch::block_size()[axis] as usize;
    Stride {
        start: arch::block_index()[axis] as usize * threads + arch::thread_index()[axis] as usize,
        end,
        step: arch::grid_size()[axis] as usize * threads,
    }
}

/// The body of a transform's entry. The grid's x strides over slots, and its y and z count rows.
///
/// A thread has only one row: the registers for a second loop would cost resident threads, and
/// it is their loads together that keep the memory busy.
///
/// # Safety
/// `job` must be valid for `T`, blocks flat in z, and the grid's rows fewer than 2^32.
#[inline(always)]
pub unsafe fn run_transform<T: Transform, const LANES: usize>(job: &Job, params: &T::Params) {
    let [_, block_y, block_z] = arch::block_index();
    let block_row = block_z * arch::grid_size()[1] + block_y;
    let y = (block_row * arch::block_size()[1] + arch::thread_index()[1]) as usize;
    let span =
        Span { rows: Stride { start: y, end: y + 1, step: 1 }, slots: stride(0, job.walk.slots) };
    arch::await_predecessor();
    if y < job.walk.rows {
        // SAFETY: the caller vouches for the job, and the threads' spans are disjoint.
        unsafe { transform_span::<T, LANES>(job, params, span) }
    }
}

/// The body of an entry that runs a transform on several jobs, in a grid that covers the largest.
///
/// # Safety
/// As for [`run_transform`], for each job.
#[inline(always)]
pub unsafe fn run_transforms<T: Transform<Params = ()>, const LANES: usize>(
    job: &Job,
    more: &MoreJobs,
) {
    // SAFETY: the caller's promise is the same.
    unsafe {
        // Not a loop, which could index the parameter and so move it to local memory.
        run_transform::<T, LANES>(job, &());
        run_transform::<T, LANES>(&more[0], &());
        run_transform::<T, LANES>(&more[1], &());
        run_transform::<T, LANES>(&more[2], &());
    }
}

/// The body of a reduction's entry. The grid's x strides over slots, and its y over rows.
///
/// # Safety
/// `job` must be valid for `R`, and `params` as it is documented. Blocks must have
/// [`BLOCK_THREADS`] threads, and the grid a z for each layer. Unless each layer is one block,
/// the grid must have at most [`reduce::MAX_BLOCKS`].
#[inline(always)]
pub unsafe fn run_reduce<R: Reduce, const LANES: usize>(
    job: &Job,
    params: &reduce::Params<R::Extra>,
) {
    let layer = arch::block_index()[2] as usize;
    // SAFETY: the caller's promise is the same.
    unsafe {
        let reduction = R::reduction(job, &params.extra, layer, params.layers);
        reduce_layer::<_, LANES>(&reduction, job, params, layer);
    }
}

/// What the threads of a block tell each other.
#[repr(C)]
struct Board<Partial> {
    warps: [Partial; WARPS as usize],
    total: Partial,
    is_last_block: bool,
}

/// Each block delivers its partial result to the scratch memory and takes a ticket. The block
/// with the last ticket merges them all and reports, so one launch does everything.
#[inline(always)]
unsafe fn reduce_layer<R: Reduction, const LANES: usize>(
    reduction: &R,
    job: &Job,
    params: &reduce::Params<impl Sized>,
    layer: usize,
) {
    const { assert!(size_of::<R::Partial>() <= MAX_PARTIAL_BYTES) };
    let thread = arch::thread_in_block();
    let ([across, down, _], [x, y, _]) = (arch::grid_size(), arch::block_index());
    let blocks = across * down;
    let board = arch::shared::<Board<R::Partial>>();
    let span = Span { slots: stride(0, job.walk.slots), rows: stride(1, job.walk.rows) };
    arch::await_predecessor();

    // SAFETY: the caller vouches for the job and for room in the scratch memory. Every branch
    // around a barrier or shuffle is taken by whole blocks or whole warps. A barrier separates
    // each write to the board from its readers, and the ticket does so for the scratch memory.
    unsafe {
        let mut total = merge_block::<R>(reduce_span::<R, LANES>(reduction, job, span), board);
        if blocks > 1 {
            let partials = (&raw mut (*params.scratch).partials)
                .cast::<R::Partial>()
                .add(layer * blocks as usize);
            if thread == 0 {
                partials.add((y * across + x) as usize).write(total);
                let tickets = (&raw mut (*params.scratch).tickets).cast::<u32>().add(layer);
                (*board).is_last_block = arch::take_ticket(tickets, blocks - 1) == blocks - 1;
            }
            arch::sync_block();
            if !(*board).is_last_block {
                return;
            }
            let mut partial = R::empty();
            let mut block = thread;
            while block < blocks {
                partial = R::merge(partial, partials.add(block as usize).read());
                block += BLOCK_THREADS;
            }
            total = merge_block::<R>(partial, board);
        }

        if thread == 0 {
            (*board).total = total;
        }
        arch::sync_block();
        const { assert!(R::FINDINGS <= WARPS as usize, "each finding takes a warp") };
        let index = (thread / WARP_SIZE) as usize;
        if index < R::FINDINGS {
            let finding = reduction.finish::<LANES>(&(*board).total, index);
            if thread.is_multiple_of(WARP_SIZE) {
                reduce::report::<R>(params.findings, layer, index, finding);
            }
        }
    }
}

/// Merges the partial results of a block. Only thread 0 gets the total.
///
/// Every thread of the block must make this same call, with a barrier since the last one.
#[inline(always)]
unsafe fn merge_block<R: Reduction>(
    partial: R::Partial,
    board: *mut Board<R::Partial>,
) -> R::Partial {
    let thread = arch::thread_in_block();
    // SAFETY: all threads are here. Each warp writes its own entry before the barrier.
    unsafe {
        let warps = (&raw mut (*board).warps).cast::<R::Partial>();
        let partial = merge_lanes::<R>(partial, WARP_SIZE);
        if thread.is_multiple_of(WARP_SIZE) {
            warps.add((thread / WARP_SIZE) as usize).write(partial);
        }
        arch::sync_block();
        if thread >= WARP_SIZE {
            return partial;
        }
        merge_lanes::<R>(warps.add((thread % WARPS) as usize).read(), WARPS)
    }
}

/// Merges each group of `lanes` neighbouring lanes, a power of two. The whole warp must call.
#[inline(always)]
unsafe fn merge_lanes<R: Reduction>(mut partial: R::Partial, lanes: u32) -> R::Partial {
    // Unrolled, this loop would be most of the kernel's code.
    for step in 0..arch::opaque(lanes.ilog2()) {
        let partner = arch::thread_in_block() ^ (1 << step);
        // SAFETY: the caller vouches that the whole warp is here.
        let theirs = unsafe { device::shuffle(partial, partner) };
        partial = R::merge(partial, theirs);
    }
    partial
}
