//! Storing and reducing a program's results on a CPU, a run at a time.

use std::cell::RefCell;
use std::ops::Range;

use super::arithmetic::Arithmetic;
use super::arrangement::Arrangement;
use super::kernels::{Fused, ProgramSamples, Stores, with_mask};
use super::program::Program;
use super::runs::{self, RUN, Runs};
use crate::arch;
use crate::engine::access::mask::RunMask;
use crate::engine::access::plane::Position;
use crate::engine::run::job::Job;
use crate::families::statistics::samples::Samples;
use crate::math::Float;

/// Stores the results for `stretches` of items.
///
/// # Safety
/// The job and the parameters must be valid for the kernel of this precision and arrangement, the
/// stretches be this thread's alone, and the CPU have vector instructions.
pub(super) unsafe fn store<F: Float, A: Arrangement<C>, const C: usize>(
    job: &Job,
    params: &Fused<Stores>,
    mut stretches: impl Iterator<Item = (Position, usize)>,
) {
    // SAFETY: the caller's promise is the same.
    unsafe {
        match !params.sink.depth.is_float() && params.program.fits_i16::<F>() {
            true => store_computed_in::<i16, F, A, C>(job, params, &mut stretches),
            false => store_computed_in::<F, F, A, C>(job, params, &mut stretches),
        }
    }
}

/// As [`store`], where `N` holds every value of the program.
#[inline(never)]
unsafe fn store_computed_in<N: Arithmetic, F: Float, A: Arrangement<C>, const C: usize>(
    job: &Job,
    Fused { program, sink }: &Fused<Stores>,
    stretches: &mut dyn Iterator<Item = (Position, usize)>,
) {
    let channel_of = |plane: u32| usize::from((sink.order >> (16 * plane)) as u16);
    let arrangement = A::new(channel_of(0) as u32, program.channels);
    let (mut runs, mut mask, mut picked) = (Runs::<N>::new(), [0; RUN], [N::zeroed(); RUN]);
    let pieces = stretches.flat_map(|(at, len)| {
        let piece =
            move |done: usize| (Position::new(at.x + done, at.y), (len - done).min(RUN / C));
        (0..len).step_by(RUN / C).map(piece)
    });
    for (at, items) in pieces {
        // SAFETY: the caller vouches for these items in the inputs, the mask and every plane.
        unsafe {
            runs.evaluate::<F>(program, arrangement.run(at, items));
            let mask = job.mask.is_present().then(|| {
                job.mask.spread(at, &mut mask[..items]);
                &mask[..items]
            });
            for (number, &plane) in (0..sink.planes).zip(&job.outputs) {
                let mut values = &runs.results()[..items * C];
                if C > 1 {
                    let (pixels, channel) =
                        (values.as_chunks::<C>().0, channel_of(number).min(C - 1));
                    picked.iter_mut().zip(pixels).for_each(|(to, pixel)| *to = pixel[channel]);
                    values = &picked[..items];
                }
                runs::store(values, mask, sink.depth, plane, at);
            }
        }
    }
}

/// A program's results for a reduction, which asks for them a packet at a time.
pub(super) struct RunSamples<'a, F, A, const C: usize> {
    /// For a CPU without vector instructions.
    by_item: ProgramSamples<'a, F, A, C>,
    /// Items in a row.
    width: usize,
    mask: RunMask,
    program: &'a Program,
    arrangement: A,
    latest: RefCell<Latest<F>>,
}

/// The results for these items of row `y`.
struct Latest<F> {
    runs: Runs<F>,
    items: Range<usize>,
    y: usize,
}

impl<'a, F: Float, A: Arrangement<C>, const C: usize> RunSamples<'a, F, A, C> {
    pub(super) fn new(
        by_item: ProgramSamples<'a, F, A, C>,
        job: &Job,
        program: &'a Program,
        layer: u32,
    ) -> Self {
        let latest = RefCell::new(Latest { runs: Runs::new(), items: 0..0, y: 0 });
        Self {
            by_item,
            width: job.walk.width,
            mask: job.mask,
            program,
            arrangement: A::new(layer, program.channels),
            latest,
        }
    }
}

impl<F: Float, A: Arrangement<C>, const C: usize> Samples<C> for RunSamples<'_, F, A, C> {
    type Element = F;
    const LOOKS_AHEAD: bool = true;

    #[inline(always)]
    unsafe fn read<R, const N: usize>(
        &self,
        at: Position,
        then: impl Fn(&[[F; C]; N], Option<&[u8; N]>) -> R,
    ) -> R {
        /// Enough for the edge of a row, without evaluating many of its packets twice.
        const EDGE_ITEMS: usize = 48;
        // SAFETY: the caller vouches for the items, and a run ends with its row. Only a CPU with
        // vector instructions takes packets.
        unsafe {
            if N == 1 && !arch::has_vectors() {
                return self.by_item.read(at, then);
            }
            let Latest { runs, items, y } = &mut *self.latest.borrow_mut();
            if at.y != *y || at.x < items.start || at.x + N > items.end {
                let count = (self.width - at.x).min(if N == 1 { EDGE_ITEMS } else { RUN / C });
                runs.evaluate::<F>(self.program, self.arrangement.run(at, count));
                (*items, *y) = (at.x..at.x + count, at.y);
            }
            let pixels = &runs.results().as_chunks().0[at.x - items.start..];
            let results = *pixels.first_chunk().expect("the run holds the packet");
            with_mask::<_, _, A, C, N>(self.mask, at, results, then)
        }
    }
}
