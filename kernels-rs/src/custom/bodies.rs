//! The kernels that a declared function becomes.

use core::array::from_fn;
use core::marker::PhantomData;

use super::arguments::Binder;
use super::outputs::{Outcome, Outputs};
use super::{Function, Pixel, mix};
use crate::engine::access::mask::RunMask;
use crate::engine::access::packet::MAX_CHUNK;
use crate::engine::access::plane::Position;
use crate::engine::access::sink::{Blend, Sink};
use crate::engine::access::source::{Matrix, Source};
use crate::engine::run::contract::{Contract, Item, Items};
use crate::engine::run::job::Job;
use crate::engine::run::kernel::Accepts;
use crate::engine::run::reduce::{Reduce, Reducing, Reduction};
use crate::engine::run::transform::Transform;
use crate::engine::run::tuning::Tuning;
use crate::families::statistics::extrema::Extrema;
use crate::families::statistics::samples::{Goal, Samples, Statistic};

type OutputsOf<F> = <<F as Function>::Outcome as Outcome>::Outputs;

/// The most bytes of input that a thread holds at once.
const INPUT_BYTES: usize = 64;

/// The most pixels in a packet of a function that reads images. With more, the reads of a warp's threads
/// would be too far apart.
const GATHERING_LANES: usize = 4;

/// The longest packet of at most `lanes`, a power of two, that `F`'s inputs allow.
const fn lanes<F: Function>(mut lanes: usize) -> usize {
    if F::SIGNATURE.gathers && lanes > GATHERING_LANES {
        lanes = GATHERING_LANES
    }
    while lanes > 1 && lanes * F::SIGNATURE.pixel_bytes > INPUT_BYTES {
        lanes /= 2;
    }
    lanes
}

/// The packet of a search of `F`. A longer one than its transform's would have more code, and spread a warp
/// over more pixels, whose costs may differ. With nothing to store, it need only be a chunk of input.
const fn search_lanes<F: Function>() -> usize {
    let mut lanes = lanes::<F>(OutputsOf::<F>::LANES);
    let bytes = F::SIGNATURE.pixel_bytes;
    while lanes > 2 && !F::SIGNATURE.gathers && (bytes == 0 || lanes * bytes >= 2 * MAX_CHUNK) {
        lanes /= 2;
    }
    lanes
}

/// The contract of a kernel that reads `F`'s inputs, and writes its results to `outputs`.
const fn contract<F: Function>(outputs: &'static [Item], masked: bool) -> Contract {
    let inputs = const { F::SIGNATURE.pixels.split_at(F::SIGNATURE.matrices).0 };
    let contract = Contract::new(Items::Pixels, inputs, outputs).masked_if(masked);
    Contract { overwrites: !F::Outcome::IS_PARTIAL, ..contract }
}

/// Identifies how `F` reads and writes memory. The two targets compile it separately, and a `cfg`
/// or a stale build could make them disagree, so the kernel checks the host's against its own.
pub(super) const fn fingerprint_of<F: Function>() -> u64 {
    mix(mix(F::SIGNATURE.fingerprint, OutputsOf::<F>::FINGERPRINT), F::Outcome::IS_PARTIAL as u64)
}

/// `words` must have been packed for the signature that their first word names.
#[inline(always)]
unsafe fn results<'a, F: Function>(
    job: &Job,
    words: &'a [u64],
) -> impl Source<Item = F::Outcome> + use<'a, F> {
    assert!(words[0] == const { fingerprint_of::<F>() });
    // SAFETY: the caller vouches for the words, and their signature was just checked.
    unsafe { F::source(Binder { inputs: job.inputs, words: &words[1..] }) }
}

/// `mask` with the lanes cleared that have no result.
#[inline(always)]
fn selection<const N: usize>(results: [u8; N], mask: Option<[u8; N]>) -> [u8; N] {
    mask.map_or(results, |mask| from_fn(|lane| if results[lane] == 0 { 0 } else { mask[lane] }))
}

/// Writes `F`'s results to the outputs, under the job's mask if `MASKED`.
#[derive(Debug)]
pub struct CustomTransform<F, const WORDS: usize, const MASKED: bool>(PhantomData<F>);

// SAFETY: it accepts no words, as they hold addresses that only the arguments' types can vouch for.
// The contract lists the matrices that it uses.
unsafe impl<F: Function, const WORDS: usize, const MASKED: bool> Transform
    for CustomTransform<F, WORDS, MASKED>
{
    type Params = [u64; WORDS];
    type Item = F::Outcome;
    const LANES: usize = lanes::<F>(OutputsOf::<F>::LANES);
    const CONTRACT: Contract = contract::<F>(OutputsOf::<F>::ITEMS, MASKED);
    const TUNING: Tuning =
        if F::SIGNATURE.matrices == 0 { Tuning::WITHOUT_INPUTS } else { Tuning::LOOKING_AHEAD };
    const ACCEPTS: Accepts<[u64; WORDS]> = Some(|_, _| false);

    #[inline(always)]
    unsafe fn source(job: &Job, words: &[u64; WORDS]) -> impl Source<Item = F::Outcome> {
        // SAFETY: the caller vouches for the parameters.
        unsafe { results::<F>(job, words) }
    }

    #[inline(always)]
    fn sink(job: &Job, _: &[u64; WORDS]) -> impl Sink<Item = F::Outcome> {
        OutcomeSink::<_, _, MASKED>(OutputsOf::<F>::sink(&job.outputs), job.mask, PhantomData)
    }
}

/// Blends only if a mask or the function can leave a pixel out.
#[derive(Clone, Copy)]
struct OutcomeSink<O, S, const MASKED: bool>(S, RunMask, PhantomData<O>);

enum Prepared<Whole, Old, Mask> {
    Whole(Whole),
    Blend(Old, Option<Mask>),
}

impl<O: Outcome, S, const MASKED: bool> Sink for OutcomeSink<O, S, MASKED>
where
    S: Blend<Item = <O::Outputs as Outputs>::Nested>,
{
    type Item = O;
    type Prepared<const N: usize> =
        Prepared<S::Prepared<N>, S::Old<N>, <RunMask as Source>::Fetched<N>>;

    #[inline(always)]
    unsafe fn prepare<const N: usize>(&self, at: Position) -> Self::Prepared<N> {
        // SAFETY: the caller's promise covers the outputs and the mask.
        unsafe {
            if MASKED || O::IS_PARTIAL {
                Prepared::Blend(
                    self.0.fetch_old(at),
                    if MASKED { Some(self.1.fetch::<N>(at)) } else { None },
                )
            } else {
                Prepared::Whole(self.0.prepare(at))
            }
        }
    }

    #[inline(always)]
    unsafe fn write<const N: usize>(
        &self,
        at: Position,
        plan: Self::Prepared<N>,
        outcomes: [O; N],
    ) {
        let items = from_fn(|lane| outcomes[lane].split().0.nested());
        let results = from_fn(|lane| outcomes[lane].split().1);
        // SAFETY: the caller's promise is the same.
        unsafe {
            match plan {
                Prepared::Whole(prepared) => self.0.write(at, prepared, items),
                Prepared::Blend(old, mask) => {
                    self.0.blend(
                        at,
                        old,
                        items,
                        &selection(results, mask.map(|mask| self.1.unpack(mask))),
                    );
                }
            }
        }
    }
}

/// Finds the extrema of `F`'s results, which have `C` channels.
#[derive(Debug)]
pub struct CustomExtrema<F, const WORDS: usize, const C: usize, const MASKED: bool>(PhantomData<F>);

// SAFETY: as for `CustomTransform`.
unsafe impl<F, const WORDS: usize, const C: usize, const MASKED: bool> Reduce
    for CustomExtrema<F, WORDS, C, MASKED>
where
    F: Function<Outcome: Outcome<Outputs: Pixel>>,
{
    type Extra = [u64; WORDS];
    const CONTRACT: Contract = contract::<F>(&[], MASKED);
    const REDUCING: Reducing =
        Reducing { is_uneven: true, ..Reducing::with_results(C * Extrema::RESULTS_PER_CHANNEL) };
    const LANES: usize = search_lanes::<F>();
    const ACCEPTS: Accepts<[u64; WORDS]> = Some(|_, _| false);

    #[inline(always)]
    unsafe fn reduction(job: &Job, words: &[u64; WORDS], _: u32) -> impl Reduction {
        const { assert!(C <= 4, "min_max_loc of a function takes at most 4 channels") };
        // SAFETY: the caller vouches for the parameters.
        let computed = FunctionSamples::<_, MASKED>(
            unsafe { results::<F>(job, words) },
            Matrix::new(job.mask.plane),
        );
        Extrema::of::<C>(job, computed, Goal::default())
    }
}

struct FunctionSamples<S, const MASKED: bool>(S, Matrix<u8>);

impl<P: Pixel, S, const C: usize, const MASKED: bool> Samples<C> for FunctionSamples<S, MASKED>
where
    S: Source<Item: Outcome<Outputs = P>>,
{
    type Element = P::Element;

    #[inline(always)]
    unsafe fn read<R, const N: usize>(
        &self,
        at: Position,
        then: impl Fn(&[[P::Element; C]; N], Option<&[u8; N]>) -> R,
    ) -> R {
        // SAFETY: the caller's promise covers the inputs and the mask.
        let (fetched, mask) =
            unsafe { (self.0.fetch::<N>(at), if MASKED { Some(self.1.read(at)) } else { None }) };
        let outcomes = self.0.unpack(fetched);
        let results = from_fn(|lane| outcomes[lane].split().1);
        let mask = (MASKED || S::Item::IS_PARTIAL).then(|| selection(results, mask));
        then(&from_fn(|lane| bytemuck::cast(outcomes[lane].split().0)), mask.as_ref())
    }
}
