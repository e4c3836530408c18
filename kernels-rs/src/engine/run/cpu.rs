//! Running a kernel on the CPU: the walk in bands, on all cores.

use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::job::{Job, MoreJobs};
use super::reduce::{self, Accumulator, Reduce, Reduction, reduce_span};
use super::transform::{Transform, pipe};
use super::walk::{Span, Stride, Visitor, Walk};
use crate::arch;
use crate::engine::access::plane::Position;

/// Slots in a band: enough work to repay waking another core.
const BAND_SLOTS: usize = 1 << 14;

/// The number of threads that share the bands.
pub fn cpu_threads() -> usize {
    rayon::current_num_threads()
}

/// Runs a transform to its end.
///
/// # Safety
/// `job` must be valid for `T`.
pub unsafe fn run_transform<T: Transform, const LANES: usize>(job: &Job, params: &T::Params) {
    let shared = ForThreads(job);
    for_each_band(&job.walk, &|_, band| {
        // SAFETY: the caller vouches for the job, and the bands are disjoint.
        unsafe { transform_band::<T, LANES>(shared.get(), params, band) }
    });
}

/// The copies are local, so that the compiler can see that no store changes them.
unsafe fn transform_band<T: Transform, const LANES: usize>(
    job: &Job,
    params: &T::Params,
    band: Band,
) {
    // SAFETY: the caller's promise is the same, and the CPU has just been asked.
    unsafe {
        if !arch::has_vectors() {
            return band.visit_items(&job.walk, LANES, &mut pipe::<T>(job, params));
        }
        arch::with_vectors(
            #[inline(always)]
            || {
                let (job, params) = (*job, *params);
                job.walk.visit::<_, LANES>(band.span(), &mut pipe::<T>(&job, &params));
            },
        )
    }
}

/// Runs a transform on several jobs.
///
/// # Safety
/// Each job must be valid for `T`.
pub unsafe fn run_transforms<T: Transform<Params = ()>, const LANES: usize>(
    job: &Job,
    more: &MoreJobs,
) {
    for job in [job].into_iter().chain(more) {
        // SAFETY: the caller's promise is the same.
        unsafe { run_transform::<T, LANES>(job, &()) }
    }
}

/// Runs a reduction to its end.
///
/// # Safety
/// `job` must be valid for `R`, and `params` must have room for every layer.
pub unsafe fn run_reduce<R: Reduce, const LANES: usize>(
    job: &Job,
    params: &reduce::Params<R::Extra>,
) {
    for layer in 0..params.layers {
        // SAFETY: the caller's promise is the same.
        unsafe {
            let reduction = reduce::as_stated::<R, _>(R::reduction(job, &params.extra, layer));
            reduce_layer::<_, LANES>(&reduction, job, params, layer);
        }
    }
}

unsafe fn reduce_layer<R: Reduction, const LANES: usize>(
    reduction: &R,
    job: &Job,
    params: &reduce::Params<impl Sized>,
    layer: u32,
) {
    let shared = ForThreads((reduction, job));
    let reduce = |band| {
        let (reduction, job) = shared.get();
        // SAFETY: the caller vouches for the job, and the band is within its walk.
        unsafe { reduce_band::<R, LANES>(reduction, job, band) }
    };
    let total = merge_bands(&job.walk, &reduce, R::merge);
    for index in 0..R::RESULTS {
        // SAFETY: `total` covers the whole job, and the caller vouches for the room.
        unsafe {
            reduce::report::<R>(params, layer, index, reduction.finish::<LANES>(&total, index))
        }
    }
}

unsafe fn reduce_band<R: Reduction, const LANES: usize>(
    reduction: &R,
    job: &Job,
    band: Band,
) -> R::Partial {
    // SAFETY: the caller's promise is the same, and the CPU has just been asked.
    unsafe {
        if !arch::has_vectors() {
            let mut accumulator = Accumulator { reduction, partial: R::empty() };
            band.visit_items(&job.walk, LANES, &mut accumulator);
            return accumulator.partial;
        }
        arch::with_vectors(
            #[inline(always)]
            || reduce_span::<R, LANES>(reduction, job, band.span(), R::empty()),
        )
    }
}

/// Carries a job's pointers to the threads that work on it.
struct ForThreads<T>(T);

// SAFETY: this only wraps jobs and what is built from them, whose planes are valid on any thread.
unsafe impl<T> Sync for ForThreads<T> {}

impl<T: Copy> ForThreads<T> {
    fn get(&self) -> T {
        self.0
    }
}

/// Several whole rows, or part of a long one.
struct Band {
    rows: Range<usize>,
    slots: Range<usize>,
}

impl Band {
    #[inline(always)]
    fn span(self) -> Span {
        let dense = |Range { start, end }| Stride { start, end, step: 1 };
        Span::new(dense(self.rows), dense(self.slots))
    }

    /// As [`Walk::visit`], with each packet of `lanes` taken apart.
    unsafe fn visit_items(self, walk: &Walk, lanes: usize, visitor: &mut impl Visitor) {
        for y in self.rows {
            for slot in self.slots.clone() {
                let (first, count) = match slot < walk.packets {
                    true => (walk.packet(y, slot, lanes).x, lanes),
                    false => (walk.edge(y, slot, lanes).x, 1),
                };
                for x in first..first + count {
                    // SAFETY: the caller vouches for the walk, and this is one of its items.
                    unsafe { visitor.visit::<1>(Position::new(x, y)) };
                }
            }
        }
    }
}

/// The bands of a walk, in row-major order. Their size does not depend on the number of threads.
struct Bands<'a> {
    walk: &'a Walk,
    rows_in_each: usize,
    across: usize,
}

impl<'a> Bands<'a> {
    fn of(walk: &'a Walk) -> Self {
        let rows_in_each = (BAND_SLOTS / walk.slots.max(1)).max(1);
        Self { walk, rows_in_each, across: walk.slots.div_ceil(BAND_SLOTS) }
    }

    fn count(&self) -> usize {
        self.across * self.walk.rows.div_ceil(self.rows_in_each)
    }

    fn get(&self, index: usize) -> Band {
        let piece =
            |index: usize, length: usize, end: usize| index * length..end.min((index + 1) * length);
        Band {
            rows: piece(index / self.across, self.rows_in_each, self.walk.rows),
            slots: piece(index % self.across, BAND_SLOTS, self.walk.slots),
        }
    }
}

/// Not generic, so that rayon's machinery is compiled once and not for each kernel.
fn for_each_band(walk: &Walk, work: &(dyn Fn(usize, Band) + Sync)) {
    let bands = Bands::of(walk);
    match bands.count() {
        1 => work(0, bands.get(0)),
        count => (0..count).into_par_iter().for_each(|index| work(index, bands.get(index))),
    }
}

/// Merges the results of the bands in their order, so that rounding never depends on timing. The
/// walk must not be empty.
fn merge_bands<T: Send + Sync>(
    walk: &Walk,
    reduce: &(dyn Fn(Band) -> T + Sync),
    merge: fn(T, T) -> T,
) -> T {
    let bands = Bands::of(walk);
    if bands.count() == 1 {
        return reduce(bands.get(0));
    }
    let results: Vec<_> = (0..bands.count()).map(|_| OnceLock::new()).collect();
    for_each_band(walk, &|index, band| _ = results[index].set(reduce(band)));
    results.into_iter().filter_map(OnceLock::into_inner).reduce(merge).expect("a walk has a band")
}
