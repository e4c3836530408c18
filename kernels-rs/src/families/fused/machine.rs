//! The interpreter for a GPU, which keeps a packet of each value in registers.
//!
//! A CPU without vector instructions runs it too, an item at a time.

use core::array::from_fn;
use core::hint::{assert_unchecked, unreachable_unchecked};
use core::marker::PhantomData;
use core::mem::offset_of;

use half::f16;

use super::arithmetic::{Lanewise, Staged, operate, run_stages};
use super::arrangement::Arrangement;
use super::bins::Bins;
use super::cases::{ByChannel, OfPixel, Reads, Scripted};
use super::lanes::{copy, map, widen, zip};
use super::places;
use super::program::{Fetch, MAX_INPUTS, Number, Program, ProgramInput, Stage, Step};
use super::script::Script;
use super::stash::{Stash, VALUE_BYTES};
use crate::arch;
use crate::engine::access::form::Form;
use crate::engine::access::lanes::each;
use crate::engine::access::packet::{MAX_CHUNK, Window, chunk_bytes};
use crate::engine::access::parameter::Parameter;
use crate::engine::access::plane::{Plane, Position};
use crate::engine::access::source::Source;
use crate::math::Float;
use crate::types::element::Element;

/// The results of a program that works in `F`, as a source.
#[derive(Clone, Copy)]
pub(super) struct Machine<'a, F, A, const C: usize> {
    program: Parameter<'a, Program>,
    script: Script,
    arrangement: A,
    stash: Stash,
    /// Where a reduction prefetches to. A store has none.
    bins: Option<&'a Bins>,
    precision: PhantomData<F>,
}

impl<'a, F: Float, A: Arrangement<C>, const C: usize> Machine<'a, F, A, C> {
    /// Items in a packet: as many as fit the 16 registers that hold each value.
    pub(super) const LANES: usize = if A::READS_CHUNKS && !A::IS_RICH {
        1 << (VALUE_BYTES / size_of::<[F; C]>()).ilog2()
    } else {
        4
    };

    /// Whether it has the code to follow a script.
    pub(super) const FOLLOWS_SCRIPTS: bool = A::READS_CHUNKS && !A::IS_RICH && F::DEPTH.fits_f32();

    /// # Safety
    /// `program` must be valid for the job in `F`, and lie `offset` bytes into the kernel's second
    /// parameter. Any form must start with its script. `channel` must be one of its channels, a block have
    /// at most `THREADS`, and the launch provide [`shared_bytes`](super::stash::shared_bytes) for that many.
    #[inline(always)]
    pub(super) unsafe fn new<const THREADS: usize>(
        program: &'a Program,
        offset: usize,
        channel: u32,
    ) -> Self {
        Self {
            // SAFETY: the caller vouches for the offset.
            program: unsafe { Parameter::new(program, offset) },
            script: match Self::FOLLOWS_SCRIPTS && cfg!(target_arch = "nvptx64") {
                // SAFETY: the caller vouches for the form.
                true => Script::NONE.fixed(&mut unsafe { Form::compiled() }),
                false => Script::NONE,
            },
            arrangement: A::new(channel, program.channels),
            // SAFETY: the caller vouches for the block.
            stash: unsafe { Stash::new::<THREADS>() },
            bins: None,
            precision: PhantomData,
        }
    }

    /// The same machine for a reduction.
    ///
    /// # Safety
    /// The kernel must be a reduction that looks ahead.
    #[inline(always)]
    pub(super) unsafe fn in_reduction(self, bins: &'a Bins) -> Self {
        Self { bins: Some(bins), ..self }
    }

    #[inline(always)]
    unsafe fn step(&self, index: u32) -> Step {
        // SAFETY: the caller vouches for the index.
        unsafe { self.program.entry(offset_of!(Program, steps), index) }
    }

    #[inline(always)]
    unsafe fn input(&self, index: u32) -> ProgramInput {
        // SAFETY: the caller vouches for the index.
        unsafe { self.program.entry(offset_of!(Program, inputs), index) }
    }

    #[inline(always)]
    unsafe fn number(&self, index: u32) -> Number {
        // SAFETY: the caller vouches for the index.
        unsafe { self.program.entry(offset_of!(Program, numbers), index) }
    }

    #[inline(always)]
    unsafe fn constant(&self, index: u32) -> F {
        // SAFETY: the caller vouches for the index.
        unsafe { self.number(index) }.as_constant()
    }

    #[inline(always)]
    unsafe fn result(&self, index: u32) -> F {
        // SAFETY: the caller vouches that this number is the address of a result.
        unsafe { self.number(index).read_result() }
    }

    /// The `N` items from `at` of input `index`, whose elements are `T`.
    #[inline(always)]
    unsafe fn read_input<T: Element, const N: usize>(
        &self,
        index: u32,
        at: Position,
    ) -> [[F; C]; N] {
        // SAFETY: a valid program reads only what `F` holds, and the caller vouches for the rest.
        unsafe {
            if const { F::DEPTH.fits_f32() && !T::DEPTH.fits_f32() } {
                unreachable_unchecked();
            }
            arch::start_case::<Reads<T>>();
            self.looking_ahead::<T, _, N>(
                index,
                at,
                #[inline(always)]
                |plane, at| self.arrangement.read::<T, F, N>(plane, at),
            )
        }
    }

    /// What `read` gives for such items, with the cache asked for those that this thread takes later.
    #[inline(always)]
    unsafe fn looking_ahead<T, R, const N: usize>(
        &self,
        index: u32,
        at: Position,
        read: impl FnOnce(Plane, Position) -> R,
    ) -> R {
        // SAFETY: the caller vouches for the input. A reduction awaits its copies, and its `ahead` is
        // exact, so what is touched is in the first chunk of a packet.
        unsafe {
            let (plane, bytes) = (self.input(index).plane, size_of::<[[T; C]; N]>());
            let can_touch = arch::HAS_ASYNC_COPY && A::READS_CHUNKS && chunk_bytes(bytes) > 1;
            let (true, Some(bins), Some(ahead)) = (can_touch, self.bins, at.ahead) else {
                return read(plane, at);
            };
            // A reduction's threads last, so they can keep their next packet in the nearest cache.
            // If it is small, the second level has room for the one after that, which only an interpreter
            // needs. Past the row, that prefetch is wasted but harmless.
            let item = size_of::<[T; C]>();
            let (from, distance) = (plane.address(at, item), ahead as usize * item);
            if bytes <= MAX_CHUNK && !self.script.exists {
                arch::prefetch(from.wrapping_add(2 * distance));
            }
            let items = read(plane, Position::new(at.x, at.y));
            // A script's loads overlap, so on an H100 it gains from this only where one sector has a packet.
            if !self.script.exists || bytes == MAX_CHUNK && from.addr().is_multiple_of(MAX_CHUNK) {
                bins.touch(from.wrapping_add(distance));
            }
            items
        }
    }

    /// The `y` of `step`, for the `N` items from `at`.
    #[inline(always)]
    unsafe fn operand<const N: usize>(&self, step: Step, at: Position) -> [[F; C]; N] {
        // What a step works out from the position must stay in that step, or it takes registers.
        let (x, y) = (arch::copy_here(at.x), arch::copy_here(at.y as u32) as usize);
        let at = Position { x, y, ahead: at.ahead.map(arch::copy_here), ..at };
        let index = u32::from(step.index);
        // SAFETY: the program is valid, so the index is that of what the operand says.
        unsafe {
            match step.operand {
                Fetch::U8 => self.read_input::<u8, N>(index, at),
                Fetch::I8 => self.read_input::<i8, N>(index, at),
                Fetch::U16 => self.read_input::<u16, N>(index, at),
                Fetch::I16 => self.read_input::<i16, N>(index, at),
                Fetch::I32 => self.read_input::<i32, N>(index, at),
                Fetch::F16 => self.read_input::<f16, N>(index, at),
                Fetch::F32 => self.read_input::<f32, N>(index, at),
                Fetch::F64 => self.read_input::<f64, N>(index, at),
                Fetch::Constant => copy([[self.constant(index); C]; N]),
                Fetch::Result => copy([[self.result(index); C]; N]),
                Fetch::Constants => {
                    arch::start_case::<ByChannel>();
                    let pixel = from_fn(|channel| self.constant(index + channel as u32));
                    copy(self.arrangement.repeat(pixel, at.x))
                }
                Fetch::Results => {
                    arch::start_case::<ByChannel>();
                    let pixel = from_fn(|channel| self.result(index + channel as u32));
                    copy(self.arrangement.repeat(pixel, at.x))
                }
                Fetch::Saved => self.stash.restore(step.index),
                Fetch::X | Fetch::Y | Fetch::Spread if A::IS_RICH => {
                    arch::start_case::<OfPixel>();
                    let mut values = [[F::zeroed(); C]; N];
                    let operand = (step.operand, |further| self.number(index + further));
                    let channels = self.program.entry(offset_of!(Program, channels), 0);
                    places::fill(operand, (at, channels), values.as_flattened_mut());
                    values
                }
                Fetch::X | Fetch::Y | Fetch::Spread => unreachable_unchecked(),
            }
        }
    }

    /// The stages of `step` that change `x`.
    #[inline(always)]
    unsafe fn stages<const N: usize>(&self, step: Step, x: [[F; C]; N]) -> [[F; C]; N] {
        // SAFETY: the program is valid, so it has a number for each of these stages.
        run_stages(step, x, |index| unsafe { self.constant(index) })
    }

    /// Runs the program on the `N` items from `at`, which must be as [`Source::fetch`] demands.
    /// On the CPU, all kernels of one arrangement share one copy of this.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    unsafe fn run<const N: usize>(mut self, at: Position) -> [[F; C]; N] {
        // SAFETY: the program is valid, so a step ends the loop, and each has the numbers and the
        // shelf that its stages take.
        unsafe {
            if self.script.exists {
                arch::start_case::<Scripted>();
                return self.follow_script(at);
            }
            // The first step only takes its operand, so that goes straight to `x`.
            let mut step = self.step(0);
            let mut x = self.operand(step, at);
            for next in 1.. {
                if step.stages > Stage::Swap as u8 {
                    x = self.stages(step, x);
                    if step.has(Stage::End) {
                        break;
                    }
                    if step.has(Stage::Save) {
                        self.stash.save(step.shelf, x);
                    }
                }
                step = self.step(next);
                x = self.operate(step, x, self.operand(step, at));
            }
            x
        }
    }

    /// The same with a copy of the code for each step of its script. All inputs are read at the start.
    #[inline(always)]
    unsafe fn follow_script<const N: usize>(mut self, at: Position) -> [[F; C]; N] {
        let steps = self.script.steps;
        // SAFETY: a script is the steps of the valid program, and then some that do nothing.
        unsafe {
            let fetch = |plane: Plane, at| Window::fetch(plane.approach(at, C));
            let [first, second, third, fourth] = each(
                #[inline(always)]
                |index| match steps[index] {
                    step @ Step { operand: Fetch::U8, index, .. } => {
                        (step, Some(self.looking_ahead::<u8, _, N>(index.into(), at, fetch)))
                    }
                    step => (step, None),
                },
            );
            // They are written out, as the compiler would not unroll a loop of this much code.
            let x = self.scripted(first, None, at);
            let x = self.scripted(second, Some(x), at);
            let x = self.scripted(third, Some(x), at);
            self.scripted(fourth, Some(x), at)
        }
    }

    /// One step of its script, with the bytes that it reads. The first has no `x`.
    #[inline(always)]
    unsafe fn scripted<const N: usize>(
        &mut self,
        (step, bytes): (Step, Option<Window<[u8; C], N>>),
        x: Option<[[F; C]; N]>,
        at: Position,
    ) -> [[F; C]; N] {
        // SAFETY: the caller vouches for the step, and a script reads no input but bytes.
        unsafe {
            let y = match bytes {
                // As in `Arrangement::read`, aligned bytes get a branch of their own.
                Some(bytes) if C * N == MAX_CHUNK && !bytes.is_shifted() => {
                    copy(widen(bytes.unpack()))
                }
                Some(bytes) => widen(bytes.unpack()),
                None => {
                    assert_unchecked(step.operand as u8 > Fetch::F64 as u8);
                    self.operand(step, at)
                }
            };
            let x = match x {
                Some(x) => self.operate(step, x, y),
                None => y,
            };
            let x = self.stages(step, x);
            if step.has(Stage::Save) {
                self.stash.save(step.shelf, x);
            }
            x
        }
    }

    /// The operation of `step`.
    #[inline(always)]
    fn operate<const N: usize>(
        &self,
        step: Step,
        mut x: [[F; C]; N],
        mut y: [[F; C]; N],
    ) -> [[F; C]; N] {
        if step.has(Stage::Swap) {
            let old = copy(x);
            (x, y) = (copy(y), copy(old));
        }
        let (stash, condition) = (&self.stash, step.condition);
        operate(step.operation, InRegisters { x, y, stash, condition, is_rich: A::IS_RICH })
    }

    /// Asks the cache for every input but the first, which is about to be read.
    #[inline(always)]
    fn warm_up(&self, at: Position) {
        let at = Position::new(at.x * self.arrangement.stride(), at.y);
        let mut index = 1;
        while index < MAX_INPUTS as u32 {
            // SAFETY: the table has this many entries.
            let ProgramInput { plane, element_bytes } = unsafe { self.input(index) };
            if element_bytes == 0 {
                break;
            }
            arch::prefetch(plane.address(at, element_bytes as u32 as usize));
            index = arch::next_round(index);
        }
    }
}

/// The program reads each input when it gets to it, which saves holding them all in registers.
/// So that it need not wait for memory each time, its kernels look ahead.
impl<F: Float, A: Arrangement<C>, const C: usize> Source for Machine<'_, F, A, C> {
    type Item = [F; C];
    type Fetched<const N: usize> = [[F; C]; N];

    #[inline(always)]
    unsafe fn fetch<const N: usize>(&self, at: Position) -> [[F; C]; N] {
        if at.is_cold {
            self.warm_up(at);
        }
        // SAFETY: the caller's promise is the same.
        unsafe { self.run(at) }
    }

    #[inline(always)]
    fn unpack<const N: usize>(&self, results: [[F; C]; N]) -> [[F; C]; N] {
        results
    }
}

/// The operands of a step.
struct InRegisters<'a, F, const C: usize, const N: usize> {
    x: [[F; C]; N],
    y: [[F; C]; N],
    stash: &'a Stash,
    /// If the step selects, the shelf on which the program has saved the condition.
    condition: u8,
    /// Whether the machine is. If not, its program has no rich step.
    is_rich: bool,
}

impl<F: Float, const C: usize, const N: usize> Lanewise<F> for InRegisters<'_, F, C, N> {
    type Result = [[F; C]; N];

    #[inline(always)]
    fn x(self) -> Self::Result {
        copy(self.x)
    }

    #[inline(always)]
    fn y(self) -> Self::Result {
        copy(self.y)
    }

    #[inline(always)]
    fn zip(self, function: impl Fn(F, F) -> F) -> Self::Result {
        zip(self.x, self.y, function)
    }

    #[inline(always)]
    fn rich(self, function: impl Fn(F, F) -> F) -> Self::Result {
        // SAFETY: a kernel accepts a rich program only for a rich machine.
        unsafe { assert_unchecked(self.is_rich) };
        self.zip(function)
    }

    #[inline(always)]
    fn select(self, function: impl Fn(F, F, F) -> F) -> Self::Result {
        // SAFETY: the program is valid, so it has saved the condition.
        let condition: [[F; C]; N] = unsafe { self.stash.restore(self.condition) };
        from_fn(|lane| from_fn(|c| function(condition[lane][c], self.x[lane][c], self.y[lane][c])))
    }
}

impl<F: Float, const C: usize, const N: usize> Staged<F> for [[F; C]; N] {
    #[inline(always)]
    fn map(self, function: impl Fn(F) -> F) -> Self {
        map(self, function)
    }
}
