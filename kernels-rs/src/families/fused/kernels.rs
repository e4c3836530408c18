//! The kernels that run a program: into matrices, or into a reduction.

use core::array::from_fn;
use core::hint::unreachable_unchecked;
use core::marker::PhantomData;
use core::mem::offset_of;

use super::arrangement::Arrangement;
use super::bins::Bins;
use super::cases::{Masked, Writes, writing};
use super::lanes::{narrow, pick};
use super::machine::Machine;
use super::program::Program;
use super::script::Script;
use super::stash;
use crate::arch;
use crate::engine::access::form::Form;
use crate::engine::access::lanes::each;
use crate::engine::access::mask::{RunMask, Words};
use crate::engine::access::plane::{Batch, Plane, Position};
use crate::engine::access::sink::{Blend, Sink};
use crate::engine::access::source::{Matrix, Source};
use crate::engine::run::contract::{Contract, Items, LaunchFacts, Masking, Matrices, MatrixFacts};
use crate::engine::run::job::{Job, MAX_OPERANDS};
use crate::engine::run::kernel::{Accepts, Extent, Needs};
use crate::engine::run::reduce::{self, Reduce, Reducing, Reduction};
use crate::engine::run::transform::Transform;
use crate::engine::run::tuning::Tuning;
use crate::families::statistics::samples::{Goal, Samples, Statistic};
use crate::math::Float;
use crate::types::element::{Depth, Element, with_element};

/// The parameters of these kernels: a program, and where its results go.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Fused<Sink> {
    /// It must be valid for the job.
    pub program: Program,
    /// What to do with its results.
    pub sink: Sink,
}

// SAFETY: the addresses in a program are valid on any thread that runs it.
unsafe impl<Sink: Sync> Sync for Fused<Sink> {}

/// The contract of a kernel that runs a program and writes no matrix.
const fn contract(items: Items) -> Contract {
    let inputs = Matrices::InParameters;
    Contract { inputs, mask: Masking::Optional, ..Contract::new(items, &[], &[]) }
}

/// Whether a machine of this precision and arrangement can run `program` in `launch`.
fn can_run<F: Float, A: Arrangement<C>, const C: usize>(
    program: &Program,
    launch: &LaunchFacts<'_>,
) -> bool {
    let reads_whole_pixels = A::ITEMS == Items::Pixels && A::READS_CHUNKS;
    (!reads_whole_pixels || program.channels as usize == C)
        && (A::IS_RICH || !program.is_rich())
        && program.is_valid(F::DEPTH, launch)
}

/// What such a machine needs for it, in blocks of `threads`.
fn needs_of<F: Float, A: Arrangement<C>, const C: usize>(
    program: &Program,
    extent: Extent,
    threads: usize,
) -> Needs {
    let (shared_bytes, cases) =
        (stash::shared_bytes(program.shelves(), threads), program.cases(extent.is_masked));
    let mut needs = Needs { shared_bytes, cases, ..Needs::USUAL };
    if Machine::<F, A, C>::FOLLOWS_SCRIPTS
        && let Some(script) = Script::of(program, extent)
    {
        script.fixed(&mut needs.form);
        // With these, a multiprocessor has room for four blocks of a search. Few scripts need more.
        needs.form.registers = Some(64);
    }
    needs
}

/// The matrices that a [`StoreProgram`] writes: output 0 and, if items are pixels, the planes after it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Stores {
    /// The program's precision must be `f64` if this is `i32` or `f64`.
    pub(super) depth: Depth,
    element_bytes: u8,
    pub(super) planes: u32,
    /// The channel that each plane takes, in 16 bits for each, with the first plane's lowest.
    pub(super) order: u64,
    pub(super) step: usize,
}

impl Stores {
    /// The most threads that a block may have.
    pub const BLOCK_THREADS: usize = 128;
    /// The most that a thread may store at once. On an H200, wider stores lose a quarter of the speed.
    pub const PACKET_BYTES: usize = 32;

    /// A plane of `depth` for each of the one to four channels in `order`, `step` bytes apart.
    pub fn new(depth: Depth, order: &[usize], step: usize) -> Self {
        assert!((1..=MAX_OPERANDS).contains(&order.len()));
        Self {
            depth,
            element_bytes: depth.bytes() as u8,
            planes: order.len() as u32,
            order: order.iter().rfold(0, |later, &channel| later << 16 | channel as u64),
            step,
        }
    }

    /// Names its choices, which follow those of a script.
    #[inline(always)]
    fn fixed(mut self, form: &mut Form) -> Self {
        form.fix(&mut self.depth);
        form.fix(&mut self.planes);
        form.fix(&mut self.order);
        self
    }

    fn describes(&self, outputs: &[MatrixFacts]) -> bool {
        let is_expected = |(index, output): (usize, &MatrixFacts)| {
            let first = outputs[0].plane;
            let start = first.start.wrapping_add(index.wrapping_mul(self.step));
            output.depth == self.depth && output.plane == Plane { start, ..first }
        };
        outputs.len() == self.planes as usize && outputs.iter().enumerate().all(is_expected)
    }
}

/// Stores a program's results under the job's mask, if it has one. Packets are half as long if
/// `WIDE`, and must not exceed [`Stores::PACKET_BYTES`].
#[derive(Debug)]
pub struct StoreProgram<F, A, const C: usize, const WIDE: bool>(PhantomData<(F, A)>);

// SAFETY: `ACCEPTS` checks the program against the inputs and the stores against the outputs, and
// the tuning keeps blocks within the shared memory.
unsafe impl<F: Float, A: Arrangement<C>, const C: usize, const WIDE: bool> Transform
    for StoreProgram<F, A, C, WIDE>
{
    type Params = Fused<Stores>;
    type Item = [F; C];
    const CONTRACT: Contract = Contract { outputs: Matrices::InParameters, ..contract(A::ITEMS) };
    const LANES: usize = Machine::<F, A, C>::LANES >> WIDE as u32;
    const TUNING: Tuning = Tuning {
        block_threads: Stores::BLOCK_THREADS,
        is_block_fixed: true,
        // On narrow items a program is bound by instructions, of which a longer share saves some.
        // On wide ones it is bound by memory, which is fastest with short-lived threads.
        look_ahead: Some(|traffic| match (traffic.read + traffic.written) / traffic.lanes {
            ..=3 => 2 * traffic.packets_ahead(),
            12.. => traffic.packets_ahead() / 2,
            _ => traffic.packets_ahead(),
        }),
    };
    const ACCEPTS: Accepts<Fused<Stores>> = Some(|Fused { program, sink }, launch| {
        let is_planar = A::ITEMS == Items::Pixels;
        can_run::<F, A, C>(program, launch)
            && sink.describes(launch.outputs)
            && (C > 1 || sink.planes == 1)
            && (!is_planar || launch.outputs.iter().all(|plane| plane.channels == 1))
            && u32::from(sink.order as u16) < program.channels
            && Self::LANES * sink.depth.bytes() <= Stores::PACKET_BYTES
            && (F::DEPTH == Depth::F64 || sink.depth.fits_f32())
    });

    fn needs(Fused { program, sink }: &Fused<Stores>, extent: Extent) -> Needs {
        let mut needs = needs_of::<F, A, C>(program, extent, Stores::BLOCK_THREADS);
        needs.cases |= 1 << writing(sink.depth);
        if needs.form != Form::OPEN {
            sink.fixed(&mut needs.form);
            // A script is bound by memory, whatever its items.
            needs.share = Some(2);
        }
        needs
    }

    #[inline(always)]
    unsafe fn source(_: &Job, params: &Fused<Stores>) -> impl Source<Item = [F; C]> {
        if C == 1 && F::DEPTH == Depth::F32 && !WIDE {
            // The compiler would take 65 or 66 registers, which costs an eighth of the resident threads.
            arch::limit_registers::<64>();
        }
        let offset = offset_of!(Fused<Stores>, program);
        // SAFETY: the caller vouches for the program, the order and the block.
        unsafe {
            Machine::<F, A, C>::new::<{ Stores::BLOCK_THREADS }>(
                &params.program,
                offset,
                params.sink.order as u16 as u32,
            )
        }
    }

    #[inline(always)]
    fn sink(job: &Job, params: &Fused<Stores>) -> impl Sink<Item = [F; C]> {
        // SAFETY: it names the choices that `needs` does, if that names any.
        let mut form = unsafe { Form::compiled() };
        // The script comes first, and is for the source.
        Script::NONE.fixed(&mut form);
        Rounded {
            first: job.outputs[0],
            stores: params.sink.fixed(&mut form),
            mask: job.mask,
            item: PhantomData,
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_band<const LANES: usize>(
        job: &Job,
        params: &Fused<Stores>,
        band: crate::engine::run::bands::Band,
    ) {
        // SAFETY: the caller's promise is the same.
        unsafe { super::on_cpu::store::<F, A, C>(job, params, band.stretches(&job.walk, LANES)) }
    }
}

/// Planes whose depth is known only at run time.
#[derive(Clone, Copy)]
struct Rounded<F, const C: usize> {
    first: Plane,
    stores: Stores,
    mask: RunMask,
    item: PhantomData<F>,
}

impl<F: Float, const C: usize> Sink for Rounded<F, C> {
    type Item = [F; C];
    type Prepared<const N: usize> = ();

    #[inline(always)]
    unsafe fn prepare<const N: usize>(&self, at: Position) {
        // A masked store reads the old values and the mask. The interpreter leaves no registers to
        // load them into early, so they are prefetched instead.
        if at.is_cold && self.mask.is_present() {
            // Otherwise the row's addresses are kept for `write`, and spill while the program runs.
            let at = Position { y: arch::copy_here(at.y as u32) as usize, ..at };
            let Stores { element_bytes, planes, step, .. } = self.stores;
            let first = self.first.address(at, element_bytes.into());
            arch::prefetch(first);
            for plane in 1..MAX_OPERANDS {
                if C > 1 && plane < planes as usize {
                    arch::prefetch(first.wrapping_add(plane * step));
                }
            }
            self.mask.prefetch(at);
        }
    }

    #[inline(always)]
    unsafe fn write<const N: usize>(&self, at: Position, (): (), items: [[F; C]; N]) {
        // SAFETY: the caller's promise covers the planes and the mask.
        unsafe {
            if self.mask.is_present() {
                arch::start_case::<Masked>();
                self.store(at, items, Some(self.mask.fetch::<N>(at)));
            } else {
                self.store(at, items, None);
            }
        }
    }
}

impl<F: Float, const C: usize> Rounded<F, C> {
    /// As [`Sink::write`].
    #[inline(always)]
    unsafe fn store<const N: usize>(&self, at: Position, items: [[F; C]; N], mask: Option<Words>) {
        // SAFETY: the caller's promise covers each plane, whose depth suits this kernel.
        with_element!(self.stores.depth, T => unsafe {
            if const {
                N * size_of::<T>() > Stores::PACKET_BYTES
                    || F::DEPTH.fits_f32() && !T::DEPTH.fits_f32()
            } {
                unreachable_unchecked();
            }
            arch::start_case::<Writes<T>>();
            self.store_as::<T, N>(at, items, mask)
        })
    }

    /// The same where the planes are known to be of `T`.
    #[inline(always)]
    unsafe fn store_as<T: Element, const N: usize>(
        &self,
        at: Position,
        items: [[F; C]; N],
        mask: Option<Words>,
    ) {
        let Stores { planes, order, step, .. } = self.stores;
        let has = |plane: usize| plane == 0 || C > 1 && plane < planes as usize;
        let to = |plane: usize| {
            Matrix::<T>::new(Plane {
                start: self.first.start.wrapping_add(plane * step),
                ..self.first
            })
        };
        // SAFETY: the caller's promise is the same.
        unsafe {
            // The old values of all planes are on their way before the mask is awaited.
            let olds: [_; MAX_OPERANDS] = each(
                #[inline(always)]
                |plane| match mask {
                    Some(_) if has(plane) => Some(to(plane).fetch_old::<N>(at)),
                    _ => None,
                },
            );
            let mask: Option<[u8; N]> = mask.map(
                #[inline(always)]
                |words| self.mask.unpack(words),
            );
            #[expect(
                clippy::needless_range_loop,
                reason = "a loop over indices keeps them in registers"
            )]
            for plane in 0..MAX_OPERANDS {
                if has(plane) {
                    let channel = (order >> (16 * plane)) as u16 as u32;
                    let values = narrow(from_fn(|lane| pick(items[lane], channel)));
                    match mask.zip(olds[plane]) {
                        Some((mask, old)) => to(plane).blend(at, old, values, &mask),
                        None => to(plane).write(at, (), values),
                    }
                }
            }
        }
    }
}

/// `S` of a program's results under the job's mask, if it has one.
#[derive(Debug)]
pub struct ReduceProgram<S, F, A, const C: usize>(PhantomData<(S, F, A)>);

impl<S, F: Float, A, const C: usize> ReduceProgram<S, F, A, C> {
    /// Whether it can keep to 80 registers, with which a multiprocessor has room for three blocks and not two.
    const IS_LEAN: bool = matches!(C, 1 | 3) && F::DEPTH.fits_f32();
}

// SAFETY: `ACCEPTS` checks the program against the inputs, and a layer is at most one of their
// channels.
unsafe impl<S: Statistic, F: Float, A: Arrangement<C>, const C: usize> Reduce
    for ReduceProgram<S, F, A, C>
{
    type Extra = Fused<Goal>;
    const CONTRACT: Contract = contract(A::ITEMS);
    const REDUCING: Reducing = Reducing {
        results: C * S::RESULTS_PER_CHANNEL,
        has_layer_per_channel: !A::READS_CHUNKS,
        rounds: S::ROUNDS,
        looks_ahead: true,
        is_uneven: false,
    };
    const LANES: usize = Machine::<F, A, C>::LANES;
    const ACCEPTS: Accepts<Fused<Goal>> = Some(|extra, launch| {
        launch.batch == Batch::SINGLE && can_run::<F, A, C>(&extra.program, launch)
    });

    fn needs(Fused { program, .. }: &Fused<Goal>, extent: Extent) -> Needs {
        let resident = match program.bytes_read() {
            // With more blocks, the packets that they fetch ahead would push each other out of the cache.
            8.. if A::READS_CHUNKS => Some(2),
            _ if S::ROUNDS => Some(2 + u32::from(Self::IS_LEAN)),
            _ => None,
        };
        Needs { resident, ..needs_of::<F, A, C>(program, extent, reduce::BLOCK_THREADS as usize) }
    }

    #[inline(always)]
    unsafe fn reduction(job: &Job, extra: &Fused<Goal>, layer: u32) -> impl Reduction {
        if Self::IS_LEAN {
            arch::limit_registers::<80>();
        }
        let offset = offset_of!(reduce::Params<Fused<Goal>>, extra.program);
        const THREADS: usize = reduce::BLOCK_THREADS as usize;
        // SAFETY: the caller vouches for the program, each layer is one of its channels, and that
        // is the size of a reduction's blocks.
        unsafe {
            let machine = Machine::<F, A, C>::new::<THREADS>(&extra.program, offset, layer);
            let bins = Bins::new::<THREADS>();
            let samples = ProgramSamples { machine, bins, mask: job.mask };
            #[cfg(not(target_arch = "nvptx64"))]
            let samples = super::on_cpu::RunSamples::new(samples, job, &extra.program, layer);
            S::of(job, samples, extra.sink)
        }
    }
}

pub(super) struct ProgramSamples<'a, F, A, const C: usize> {
    machine: Machine<'a, F, A, C>,
    bins: Bins,
    mask: RunMask,
}

impl<F: Float, A: Arrangement<C>, const C: usize> Samples<C> for ProgramSamples<'_, F, A, C> {
    type Element = F;
    const LOOKS_AHEAD: bool = true;

    #[inline(always)]
    unsafe fn read<R, const N: usize>(
        &self,
        at: Position,
        then: impl Fn(&[[F; C]; N], Option<&[u8; N]>) -> R,
    ) -> R {
        // SAFETY: the caller's promise covers the inputs and the mask, and `ReduceProgram` looks ahead.
        unsafe {
            let results = self.machine.in_reduction(&self.bins).read(at);
            with_mask::<_, _, A, C, N>(self.mask, at, results, then)
        }
    }
}

/// Gives `then` the `results` for the `N` items from `at`, and their mask if there is one.
#[inline(always)]
pub(super) unsafe fn with_mask<F, R, A: Arrangement<C>, const C: usize, const N: usize>(
    mask: RunMask,
    at: Position,
    results: [[F; C]; N],
    then: impl Fn(&[[F; C]; N], Option<&[u8; N]>) -> R,
) -> R {
    if mask.is_present() {
        arch::start_case::<Masked>();
        // SAFETY: the caller vouches for the items, as for `Samples::read`.
        then(&results, Some(&unsafe { A::selection(mask).read(at) }))
    } else {
        then(&results, None)
    }
}
