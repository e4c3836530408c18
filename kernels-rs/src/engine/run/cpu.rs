//! Running a kernel on the CPU: the walk in bands, on all cores.

use std::ops::Range;
use std::sync::OnceLock;

use super::bands::{Band, Bands};
use super::job::{Job, MoreJobs};
use super::kernel::Share;
use super::reduce::{self, Accumulator, Reduce, Reduction, reduce_span};
use super::transform::{Transform, pipe};
use crate::arch;

/// Runs a transform to its end.
///
/// # Safety
/// `job` must be valid for `T`.
pub unsafe fn run_transform<T: Transform, const LANES: usize>(
    job: &Job,
    params: &T::Params,
    share: Share,
) {
    let (bands, shared) = (Bands::of(&job.walk, 1), ForThreads(job));
    share(bands.count(), &|index| {
        let (job, band) = (shared.get(), bands.get(index));
        // SAFETY: the caller vouches for the job, the bands are disjoint, and the CPU is asked here.
        unsafe {
            match arch::has_vectors() {
                true => T::run_band::<LANES>(job, params, band),
                false => band.visit_items(&job.walk, LANES, &mut pipe::<T>(job, params)),
            }
        }
    });
}

/// The usual way to [`Transform::run_band`]: a packet at a time, as on a GPU.
pub(super) unsafe fn transform_packets<T: Transform, const LANES: usize>(
    job: &Job,
    params: &T::Params,
    band: Band,
) {
    // SAFETY: the caller's promise is the same.
    unsafe {
        arch::with_vectors(
            #[inline(always)]
            || {
                // With local copies, the compiler can see that no store changes them.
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
    share: Share,
) {
    for job in [job].into_iter().chain(more) {
        // SAFETY: the caller's promise is the same.
        unsafe { run_transform::<T, LANES>(job, &(), share) }
    }
}

/// Runs a reduction to its end.
///
/// # Safety
/// `job` must be valid for `R`, and `params` must have room for every layer.
pub unsafe fn run_reduce<R: Reduce, const LANES: usize>(
    job: &Job,
    params: &reduce::Params<R::Extra>,
    share: Share,
) {
    // The layers of a matrix's channels read the same memory, so they take each band together.
    let together = if R::REDUCING.has_layer_per_channel { 512 } else { 1 };
    // SAFETY: the caller's promise is the same.
    unsafe {
        let reduction = |layer| reduce::as_stated::<R, _>(R::reduction(job, &params.extra, layer));
        for first in (0..params.layers).step_by(together as usize) {
            let layers = first..params.layers.min(first + together);
            reduce_layers::<_, LANES>(&reduction, layers, job, params, share);
        }
    }
}

/// Merges the results of the bands in their order, so that rounding never depends on timing.
unsafe fn reduce_layers<R: Reduction, const LANES: usize>(
    reduction: &impl Fn(u32) -> R,
    layers: Range<u32>,
    job: &Job,
    params: &reduce::Params<impl Sized>,
    share: Share,
) {
    let (bands, shared) = (Bands::of(&job.walk, layers.len()), ForThreads((reduction, job)));
    let reduce = |band, layer| {
        let (reduction, job) = shared.get();
        // SAFETY: the caller vouches for the job, and the band is within its walk.
        unsafe { reduce_band::<R, LANES>(&reduction(layer), job, bands.get(band)) }
    };
    let partials =
        (bands.count() > 1).then(|| of_each_band(bands.count(), layers.clone(), &reduce, share));
    for (number, layer) in layers.clone().enumerate() {
        let total = match &partials {
            Some(all) => all[number..].iter().step_by(layers.len()).copied().reduce(R::merge),
            None => Some(reduce(0, layer)),
        };
        let (total, reduction) = (total.expect("a walk has a band"), reduction(layer));
        for index in 0..R::RESULTS {
            // SAFETY: `total` covers the whole job, and the caller vouches for the room.
            unsafe {
                reduce::report::<R>(params, layer, index, reduction.finish::<LANES>(&total, index))
            }
        }
    }
}

/// The result for each band in turn, and within it for each layer.
fn of_each_band<T: Send + Sync>(
    bands: usize,
    layers: Range<u32>,
    reduce: &(dyn Fn(usize, u32) -> T + Sync),
    share: Share,
) -> Vec<T> {
    let results: Vec<_> = (0..bands * layers.len()).map(|_| OnceLock::new()).collect();
    share(bands, &|band| {
        for (result, layer) in results[band * layers.len()..].iter().zip(layers.clone()) {
            _ = result.set(reduce(band, layer));
        }
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}

#[inline(never)]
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
pub(super) struct ForThreads<T>(pub(super) T);

// SAFETY: this only wraps jobs and what is built from them, whose planes are valid on any thread.
unsafe impl<T> Sync for ForThreads<T> {}

impl<T: Copy> ForThreads<T> {
    pub(super) fn get(&self) -> T {
        self.0
    }
}
