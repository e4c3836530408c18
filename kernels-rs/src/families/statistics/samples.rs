//! What the built-in reductions share: where their pixels come from, and what is asked of them.

use core::marker::PhantomData;

use crate::engine::access::packet::lanes_for;
use crate::engine::access::plane::{Batch, Position};
use crate::engine::access::source::{Channel, Matrix, Source};
use crate::engine::run::contract::{Contract, Item, Items, LaunchFacts};
use crate::engine::run::job::Job;
use crate::engine::run::kernel::Accepts;
use crate::engine::run::reduce::{Reduce, Reducing, Reduction};
use crate::types::element::Element;

/// The pixels that a reduction looks at, with `C` channels.
pub trait Samples<const C: usize> {
    /// The type of a channel.
    type Element: Element;
    /// Whether their reader [looks ahead](crate::engine::run::tuning::Tuning::look_ahead).
    const LOOKS_AHEAD: bool = false;

    /// Gives `then` the `N` pixels from `at`, and a mask unless all of them count. This takes a
    /// closure because a returned `Option` of a mask would hold registers even where there is none.
    ///
    /// # Safety
    /// They must be a packet of a valid job's walk or, with `N` of 1, any one of its items.
    unsafe fn read<R, const N: usize>(
        &self,
        at: Position,
        then: impl Fn(&[[Self::Element; C]; N], Option<&[u8; N]>) -> R,
    ) -> R;
}

/// What each sample stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum Measure {
    /// Itself.
    #[default]
    Value,
    /// Its absolute value.
    Magnitude,
    /// Its square. The result is then the root of the sum.
    Square,
    /// 1 unless it is zero.
    NonZero,
}

/// What is asked of a reduction. The default is the plain result for each channel.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Goal {
    /// What to reduce.
    pub measure: Measure,
    /// Whether the results of each channel are those of all channels together.
    pub joins_channels: bool,
}

/// A kind of reduction.
pub trait Statistic {
    /// The raw results that it reports for each channel.
    const RESULTS_PER_CHANNEL: usize;
    /// Whether the order in which values are combined can change the result.
    const ROUNDS: bool;

    /// The reduction of `samples`.
    fn of<const C: usize>(job: &Job, samples: impl Samples<C>, goal: Goal) -> impl Reduction;
}

/// The parameters of a reduction of input 0.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct MatrixParams {
    /// What is asked.
    pub goal: Goal,
    /// The input's channels.
    pub channels: u32,
    /// The matrices like the input that follow it.
    pub batch: Batch,
}

impl MatrixParams {
    fn describes(&self, launch: &LaunchFacts<'_>) -> bool {
        self.batch == launch.batch && self.channels as usize == launch.inputs[0].channels
    }
}

/// `S` of matrices that have `C` channels. Each matrix is a layer.
#[derive(Debug)]
pub struct Interleaved<S, T, const C: usize, const MASKED: bool>(PhantomData<(S, T)>);

// SAFETY: it reads the pixels of the batch that `ACCEPTS` checks, and the mask if `MASKED`.
unsafe impl<S: Statistic, T: Element, const C: usize, const MASKED: bool> Reduce
    for Interleaved<S, T, C, MASKED>
{
    type Extra = MatrixParams;
    const CONTRACT: Contract = {
        // With no mask to keep in step with, any channels can be joined as more columns.
        let items = if C == 1 && !MASKED { Items::Elements } else { Items::Pixels };
        Contract::new(items, const { &[Item::of::<T>(C)] }, &[]).masked_if(MASKED)
    };
    const REDUCING: Reducing = Reducing {
        // Sums of bytes are exact.
        rounds: S::ROUNDS && size_of::<T>() > 1,
        ..Reducing::with_results(C * S::RESULTS_PER_CHANNEL)
    };
    /// Three or four chunks, to keep that many loads in flight for each thread.
    const LANES: usize = if C == 3 { lanes_for(size_of::<T>()) } else { 64 / size_of::<[T; C]>() };
    const ACCEPTS: Accepts<MatrixParams> = Some(|params, launch| params.describes(launch));

    #[inline(always)]
    unsafe fn reduction(job: &Job, params: &MatrixParams, layer: u32) -> impl Reduction {
        let pixels = Matrix::<[T; C]>::new(params.batch.member(job.inputs[0], layer));
        S::of(job, Stored::<_, MASKED>(pixels, Matrix::new(job.mask.plane)), params.goal)
    }
}

/// As [`Interleaved`] for any number of channels. Each channel of each matrix is a layer.
#[derive(Debug)]
pub struct Layered<S, T, const MASKED: bool>(PhantomData<(S, T)>);

// SAFETY: as for `Interleaved`, and `ACCEPTS` checks the channel count too.
unsafe impl<S: Statistic, T: Element, const MASKED: bool> Reduce for Layered<S, T, MASKED> {
    type Extra = MatrixParams;
    const CONTRACT: Contract =
        Contract::new(Items::Pixels, &[Item::of::<T>(1).in_any_number()], &[]).masked_if(MASKED);
    const REDUCING: Reducing = Reducing {
        has_layer_per_channel: true,
        rounds: S::ROUNDS,
        ..Reducing::with_results(S::RESULTS_PER_CHANNEL)
    };
    /// Merging sums costs more than merging extrema, so those take longer packets.
    const LANES: usize = if S::ROUNDS { 16 } else { 4 };
    const ACCEPTS: Accepts<MatrixParams> = Some(|params, launch| params.describes(launch));

    #[inline(always)]
    unsafe fn reduction(job: &Job, params: &MatrixParams, layer: u32) -> impl Reduction {
        let MatrixParams { goal, channels, batch } = *params;
        let plane = batch.member(job.inputs[0], layer / channels);
        let pixels = Channel::<[T; 1]>::new(plane, (layer % channels) as usize, channels as usize);
        S::of(job, Stored::<_, MASKED>(pixels, Matrix::new(job.mask.plane)), goal)
    }
}

/// Pixels in memory, and a mask that is read only if `MASKED`.
struct Stored<Pixels, const MASKED: bool>(Pixels, Matrix<u8>);

impl<T: Element, Pixels: Source<Item = [T; C]>, const C: usize, const MASKED: bool> Samples<C>
    for Stored<Pixels, MASKED>
{
    type Element = T;

    #[inline(always)]
    unsafe fn read<R, const N: usize>(
        &self,
        at: Position,
        then: impl Fn(&[[T; C]; N], Option<&[u8; N]>) -> R,
    ) -> R {
        // SAFETY: the caller's promise covers both.
        let (pixels, mask) =
            unsafe { (self.0.fetch(at), if MASKED { Some(self.1.read(at)) } else { None }) };
        then(&self.0.unpack(pixels), mask.as_ref())
    }
}
