//! Running a kernel on the GPU: a span for each thread, then warp, block and grid merges.

use core::hint::assert_unchecked;

use super::job::{Job, MoreJobs};
use super::reduce::{self, BLOCK_THREADS, MAX_PARTIAL_BYTES, Reduce, Reduction, reduce_span};
use super::transform::{Transform, pipe};
use super::walk::{Span, Stride, Visitor, Walk};
use crate::arch;
use crate::arch::WARP_SIZE;

const WARPS: u32 = BLOCK_THREADS / WARP_SIZE;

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
    let threads = arch::block_size()[0] as usize;
    let mut tile = arch::block_index()[0] as usize * threads;
    let (column, step) =
        (arch::thread_index()[0] as usize, arch::grid_size()[0] as usize * threads);
    arch::await_predecessor(job.overlap.begin());
    if y >= job.walk.rows {
        return;
    }
    // SAFETY: the caller vouches for the job, and no two threads have the same slot.
    unsafe {
        let mut pipe = pipe::<T>(job, params);
        if const { T::TUNING.looks_ahead() } {
            // The slots of a walk include its packets. Knowing so saves two registers.
            assert_unchecked(job.walk.packets <= job.walk.slots);
            let slots = Stride { start: tile + column, end: job.walk.slots, step };
            let rows = Stride { start: y, end: y + 1, step: 1 };
            return job.walk.visit::<_, LANES>(Span::new(rows, slots), &mut pipe);
        }
        // All threads can be resident only if each has 32 registers or fewer. So the loop counters
        // are the same for the whole block, which costs a thread none. `copy_here` makes the row's
        // addresses be worked out where they are used, and not be kept in registers.
        let (walk, row) = (&job.walk, || arch::copy_here(y as u32) as usize);
        while tile < walk.packets {
            if tile + column < walk.packets {
                pipe.visit::<LANES>(walk.packet(row(), tile + column, LANES));
            }
            if tile + threads > walk.packets {
                break;
            }
            tile += step;
        }
        while tile < walk.slots {
            if (walk.packets..walk.slots).contains(&(tile + column)) {
                pipe.visit::<1>(walk.edge(row(), tile + column, LANES));
            }
            tile += step;
        }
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
    arch::limit_registers::<32>();
    // SAFETY: the caller's promise is the same.
    unsafe {
        // Not a loop, which could index the parameter and so move it to local memory.
        run_transform::<T, LANES>(job, &());
        run_transform::<T, LANES>(&more[0], &());
        run_transform::<T, LANES>(&more[1], &());
        run_transform::<T, LANES>(&more[2], &());
    }
}

/// The body of a reduction's entry. The grid's x counts layers, as only it has room for any
/// number. Its y strides over slots, and its z over rows.
///
/// # Safety
/// `job` must be valid for `R`, and `params` as it is documented. Blocks must have
/// [`BLOCK_THREADS`] threads, and the grid an x for each layer. Unless each layer is one block,
/// the grid must have at most [`reduce::MAX_BLOCKS`].
#[inline(always)]
pub unsafe fn run_reduce<R: Reduce, const LANES: usize>(
    job: &Job,
    params: &reduce::Params<R::Extra>,
) {
    let layer = arch::block_index()[0];
    // SAFETY: the caller's promise is the same.
    unsafe {
        let reduction = reduce::as_stated::<R, _>(R::reduction(job, &params.extra, layer));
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
    layer: u32,
) {
    const { assert!(size_of::<R::Partial>() <= MAX_PARTIAL_BYTES) };
    let board = arch::shared::<Board<R::Partial>>();
    arch::await_predecessor(job.overlap.begin());

    // SAFETY: the caller vouches for the job and for room in the scratch memory. Every branch
    // around a barrier or shuffle is taken by whole blocks or whole warps. A barrier separates
    // each write to the board from its readers, and the ticket does so for the scratch memory.
    unsafe {
        let partial = reduce_share::<R, LANES>(reduction, job);
        let (thread, [_, x, y]) = arch::identity_again();
        let [_, across, down] = arch::grid_size();
        let blocks = across * down;
        let mut total = merge_block::<R>(partial, board, thread);
        if blocks > 1 {
            let partials = (&raw mut (*params.scratch).partials)
                .cast::<R::Partial>()
                .add((layer * blocks) as usize);
            if thread == 0 {
                partials.add((y * across + x) as usize).write(total);
                let tickets =
                    (&raw mut (*params.scratch).tickets).cast::<u32>().add(layer as usize);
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
            total = merge_block::<R>(partial, board, thread);
        }

        if thread == 0 {
            (*board).total = total;
        }
        arch::sync_block();
        const { assert!(R::RESULTS <= WARPS as usize, "each result takes a warp") };
        let index = (thread / WARP_SIZE) as usize;
        if index < R::RESULTS {
            let result = reduction.finish::<LANES>(&(*board).total, index);
            if thread.is_multiple_of(WARP_SIZE) {
                reduce::report::<R>(params, layer, index, result);
            }
        }
    }
}

/// The result for this thread's share of the walk. Every thread of the block must make this call.
#[inline(always)]
unsafe fn reduce_share<R: Reduction, const LANES: usize>(reduction: &R, job: &Job) -> R::Partial {
    // The grid is small, so its starts and steps fit 32 bits. `copy_here` stops the compiler from
    // multiplying in 64.
    let stride = |axis: usize, thread: u32, end| {
        let threads = arch::block_size()[axis];
        let start = (arch::block_index()[axis + 1] * threads + thread) as usize;
        Stride { start, end, step: arch::copy_here(arch::grid_size()[axis + 1] * threads) as usize }
    };
    let ([column, row, _], Walk { rows, packets, slots, .. }) = (arch::thread_index(), job.walk);
    let (across, mut partial) = (stride(0, column, slots), R::empty());
    // SAFETY: the caller vouches for the job, whose slots include its packets, and for the block.
    unsafe {
        if !R::LOOKS_AHEAD {
            let span = Span { rows: stride(1, row, rows), slots: across, mirrors_edges: true };
            return reduce_span::<R, LANES>(reduction, job, span, partial);
        }
        assert_unchecked(packets <= slots);
        // The block goes down the rows as one. Were this loop's count each thread's own, the driver
        // would guard each of an interpreter's many branches against divergence.
        let Stride { start: mut top, step, .. } = stride(1, 0, rows);
        while top < rows {
            let y = (top as u32 + row) as usize;
            if y < rows {
                let span = Span::new(Stride { start: y, end: y + 1, step: 1 }, across);
                partial = reduce_span::<R, LANES>(reduction, job, span, partial);
            }
            arch::sync_warp();
            top = (top as u32 + step as u32) as usize;
        }
        arch::await_copies::<0>();
    }
    partial
}

/// Merges the partial results of a block. Only thread 0 gets the total.
///
/// Every thread of the block must make this same call, with a barrier since the last one.
#[inline(always)]
unsafe fn merge_block<R: Reduction>(
    partial: R::Partial,
    board: *mut Board<R::Partial>,
    thread: u32,
) -> R::Partial {
    // SAFETY: all threads are here. Each warp writes its own entry before the barrier.
    unsafe {
        let warps = (&raw mut (*board).warps).cast::<R::Partial>();
        let partial = merge_lanes::<R>(partial, WARP_SIZE, thread);
        if thread.is_multiple_of(WARP_SIZE) {
            warps.add((thread / WARP_SIZE) as usize).write(partial);
        }
        arch::sync_block();
        if thread >= WARP_SIZE {
            return partial;
        }
        merge_lanes::<R>(warps.add((thread % WARPS) as usize).read(), WARPS, thread)
    }
}

/// Merges each group of `lanes` neighbouring lanes, a power of two. The whole warp must call.
#[inline(always)]
unsafe fn merge_lanes<R: Reduction>(
    mut partial: R::Partial,
    lanes: u32,
    thread: u32,
) -> R::Partial {
    // Unrolled, this loop would be most of the kernel's code.
    let mut step = 0;
    while step < lanes.ilog2() {
        let partner = thread ^ (1 << step);
        // SAFETY: the caller vouches that the whole warp is here.
        let theirs = unsafe { arch::shuffle_words(partial, partner) };
        partial = R::merge(partial, theirs);
        step = arch::next_round(step);
    }
    partial
}
