//! The interpreter for a CPU, on which each step is one vectorised loop over a *run* of elements.
//!
//! A value is a row of a small table that stays in the first-level cache. Taking or saving a value
//! copies nothing, and a constant fills only the first group of its row.

use std::array::from_fn;
use std::mem::MaybeUninit;
use std::slice;

use super::arithmetic::{Arithmetic, Lanewise, Staged, operate, run_stages};
use super::places;
use super::program::{Fetch, Operation, Program, Stage, Step};
use super::stash::MAX_SAVED;
use crate::arch;
use crate::engine::access::plane::{Plane, Position};
use crate::math::{Float, saturate_cast};
use crate::types::element::{Depth, Element, integer, is_small_integer, with_element};

/// The elements that a loop takes in one turn: whole vectors, and whole pixels of 1 to 4 channels.
const GROUP: usize = 96;
/// The groups in a run.
const GROUPS: usize = 16;
/// The most elements in a run.
pub(super) const RUN: usize = GROUP * GROUPS;
/// For `x`, `y`, the shelves and a step's result.
const ROWS: usize = MAX_SAVED + 3;

/// The elements of a run, in a row of any matrix.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// Where the first is, counting elements.
    pub(super) start: Position,
    /// Elements from one to the next.
    pub(super) stride: usize,
    pub(super) len: usize,
}

#[derive(Clone, Copy, Default)]
struct Value {
    row: usize,
    /// Group `n` is at `n & mask` of the row, so 0 repeats the first.
    mask: usize,
}

/// The stages that multiply and add, which a step's own loop runs on the way. A loop is bound by its
/// loads and stores, so that costs far less than a loop for each. Where a step lacks one, its
/// number changes no value. Integer programs seldom have either, and get no tail.
#[derive(Clone, Copy)]
struct Tail<F> {
    factor: F,
    offset: F,
    is_none: bool,
}

impl<F: Arithmetic> Tail<F> {
    #[inline(always)]
    fn none() -> Self {
        let [factor, offset] = [1.0, -0.0].map(F::round_from_f32);
        Self { factor, offset, is_none: true }
    }

    /// The tail of `step`, and the step with only the stages that come after it.
    #[inline(always)]
    fn of(mut step: Step, constant: impl Fn(u32) -> F) -> (Self, Step) {
        let mut tail = Self::none();
        for (stage, number) in [(Stage::Multiply, &mut tail.factor), (Stage::Add, &mut tail.offset)]
        {
            if step.has(stage) && !step.has(Stage::Magnify) && F::DEPTH.is_float() {
                (*number, tail.is_none) = (constant(step.numbers.into()), false);
                (step.stages, step.numbers) = (step.stages & !(stage as u8), step.numbers + 1);
            }
        }
        (tail, step)
    }

    #[inline(always)]
    fn apply(self, value: F) -> F {
        if F::DEPTH.is_float() { value.times(self.factor).plus(self.offset) } else { value }
    }
}

/// The table of values for a program that is computed in `F`.
#[repr(C, align(64))]
pub(super) struct Runs<F> {
    rows: [Row<F>; ROWS],
    /// The groups that the present run reaches into.
    groups: usize,
    x: Value,
    shelves: [Value; MAX_SAVED],
}

impl<F: Arithmetic> Runs<F> {
    pub(super) fn new() -> Self {
        let (x, shelves) = Default::default();
        Self { rows: [[[F::zeroed(); _]; _]; _], groups: 0, x, shelves }
    }

    /// The program's result for each element of the last run, and then filler.
    #[inline(always)]
    pub(super) fn results(&self) -> &[F] {
        self.rows[self.x.row].as_flattened()
    }

    /// Runs `program`, whose values `F` must hold. All kernels share one copy of this for each `F`.
    ///
    /// # Safety
    /// The program must be valid in `Precision`, `run` be at most [`RUN`] elements of its inputs, and the
    /// CPU have vector instructions.
    #[inline(never)]
    pub(super) unsafe fn evaluate<Precision: Float>(&mut self, program: &Program, run: Run) {
        // SAFETY: the caller's promise is the same.
        unsafe {
            arch::with_vectors(
                #[inline(always)]
                || self.interpret::<Precision>(program, run),
            )
        }
    }

    #[inline(always)]
    unsafe fn interpret<Precision: Float>(&mut self, program: &Program, run: Run) {
        self.groups = run.len.div_ceil(GROUP);
        for (number, &step) in program.steps().iter().enumerate() {
            let constant =
                |index: u32| convert(program.numbers[index as usize].as_constant::<Precision>());
            let (tail, rest) = Tail::of(step, constant);
            let is_take =
                number == 0 || step.operation == Operation::Take && !step.has(Stage::Swap);
            // SAFETY: the caller's promise is the same.
            let mut y = unsafe {
                self.fetch::<Precision>(
                    program,
                    step,
                    run,
                    if is_take { tail } else { Tail::none() },
                )
            };
            if is_take {
                self.x = y;
            } else {
                if step.has(Stage::Swap) {
                    std::mem::swap(&mut self.x, &mut y);
                }
                self.x = operate(
                    step.operation,
                    InRows { runs: self, y, condition: step.condition, tail },
                );
            }
            run_stages(rest, &mut *self, constant);
            if step.has(Stage::End) {
                break;
            }
            if step.has(Stage::Save) {
                self.shelves[usize::from(step.shelf)] = self.x;
            }
        }
        if self.x.mask == 0 {
            self.map(|x| x);
        }
    }

    /// The `y` of `step`, after `tail`.
    #[inline(always)]
    unsafe fn fetch<Precision: Float>(
        &mut self,
        program: &Program,
        step: Step,
        run: Run,
        tail: Tail<F>,
    ) -> Value {
        let (index, row) = (usize::from(step.index), self.free_row(self.x));
        if let Some(depth) = step.operand.depth() {
            let (plane, to) = (program.inputs[index].plane, self.rows[row].as_flattened_mut());
            // SAFETY: the program is valid, so this input has that depth and holds the run.
            with_element!(depth, T => unsafe { widen::<T, F>(plane, run, tail, to) });
            return Value { row, mask: GROUPS - 1 };
        }
        if step.operand.is_of_pixel() {
            let operand = (step.operand, |further: u32| program.numbers[index + further as usize]);
            let values = &mut self.rows[row].as_flattened_mut()[..run.len];
            // SAFETY: the program is valid, and a rich one's runs are consecutive elements of a row.
            unsafe { places::fill(operand, (run.start, program.channels), values) };
            values.iter_mut().for_each(|value| *value = tail.apply(*value));
            return Value { row, mask: GROUPS - 1 };
        }
        let number = |offset: usize| {
            tail.apply(match step.operand {
                // SAFETY: the program is valid, so this is the address of a result.
                Fetch::Result | Fetch::Results => unsafe {
                    convert(program.numbers[index + offset].read_result::<Precision>())
                },
                _ => convert(program.numbers[index + offset].as_constant::<Precision>()),
            })
        };
        self.rows[row][0] = match step.operand {
            Fetch::Saved => return self.finish(self.shelves[index], tail),
            Fetch::Constants | Fetch::Results if run.stride == 1 => {
                // Four numbers are whole pixels of 1, 2 and 4 channels alike.
                let period = if program.channels == 3 { 3 } else { 4 };
                let pixel: [F; 4] = from_fn(|lane| number((run.start.x + lane) % period));
                from_fn(|lane| if period == 3 { pixel[lane % 3] } else { pixel[lane % 4] })
            }
            _ => [number(0); GROUP],
        };
        Value { row, mask: 0 }
    }

    /// A row that holds neither `x`, nor `y`, nor a saved value.
    #[inline(always)]
    fn free_row(&self, y: Value) -> usize {
        let taken = [self.x, y].iter().chain(&self.shelves).fold(0u32, |all, it| all | 1 << it.row);
        taken.trailing_ones() as usize
    }

    /// `value` after `tail`.
    #[inline(always)]
    fn finish(&mut self, value: Value, tail: Tail<F>) -> Value {
        if tail.is_none {
            value
        } else {
            self.combine(value, value, |_, value, _| tail.apply(value))
        }
    }

    /// `function` of `x`, `y` and `third`, lane by lane.
    #[inline(always)]
    fn combine(&mut self, y: Value, third: Value, function: impl Fn(F, F, F) -> F) -> Value {
        let (x, row) = (self.x, self.free_row(y));
        let (before, rest) = self.rows.split_at_mut(row);
        let (result, after) = rest.split_first_mut().expect("a row is free");
        let row_of =
            |value: Value| before.get(value.row).unwrap_or_else(|| &after[value.row - row - 1]);
        let (xs, ys, thirds) = (row_of(x), row_of(y), row_of(third));
        for (group, result) in result.iter_mut().enumerate().take(self.groups) {
            // Copies, so that the compiler need not fear that a store changes them.
            let (mut x, y, third) = (
                xs[group & x.mask & (GROUPS - 1)],
                ys[group & y.mask & (GROUPS - 1)],
                thirds[group & third.mask & (GROUPS - 1)],
            );
            for lane in 0..GROUP {
                x[lane] = function(x[lane], y[lane], third[lane]);
            }
            *result = x;
        }
        Value { row, mask: GROUPS - 1 }
    }
}

type Row<F> = [[F; GROUP]; GROUPS];

/// The operands of a step.
struct InRows<'a, F> {
    runs: &'a mut Runs<F>,
    y: Value,
    /// If the step selects, the shelf that holds the condition.
    condition: u8,
    tail: Tail<F>,
}

impl<F: Arithmetic> Lanewise<F> for InRows<'_, F> {
    type Result = Value;

    #[inline(always)]
    fn x(self) -> Value {
        self.runs.finish(self.runs.x, self.tail)
    }

    #[inline(always)]
    fn y(self) -> Value {
        self.runs.finish(self.y, self.tail)
    }

    #[inline(always)]
    fn zip(self, function: impl Fn(F, F) -> F) -> Value {
        self.runs.combine(
            self.y,
            self.y,
            #[inline(always)]
            |x, y, _| self.tail.apply(function(x, y)),
        )
    }

    #[inline(always)]
    fn select(self, function: impl Fn(F, F, F) -> F) -> Value {
        let condition = self.runs.shelves[usize::from(self.condition)];
        self.runs.combine(self.y, condition, |x, y, condition| {
            self.tail.apply(function(condition, x, y))
        })
    }
}

impl<F: Arithmetic> Staged<F> for &mut Runs<F> {
    #[inline(always)]
    fn map(self, function: impl Fn(F) -> F) -> Self {
        self.x = self.combine(self.x, self.x, |x, _, _| function(x));
        self
    }
}

/// As [`saturate_cast`], without going through a float between small integers.
#[inline(always)]
fn convert<From: Element, To: Element>(value: From) -> To {
    if !is_small_integer::<From>() || !is_small_integer::<To>() {
        return saturate_cast(value);
    }
    let clamped = integer(value).clamp(integer(To::LOWEST), integer(To::HIGHEST));
    if size_of::<To>() == 1 {
        bytemuck::cast(clamped as u8)
    } else {
        bytemuck::cast(clamped as u16)
    }
}

/// Reads the elements of `run` from a matrix of `T`, which must hold them.
#[inline(always)]
unsafe fn widen<T: Element, F: Arithmetic>(plane: Plane, run: Run, tail: Tail<F>, to: &mut [F]) {
    let (first, span) = (plane.address(run.start, size_of::<T>()), (run.len - 1) * run.stride + 1);
    // SAFETY: the caller vouches for the elements, and those between them are of the same row.
    let from = unsafe { slice::from_raw_parts(first.cast::<T>(), span) };
    // The other steps keep this thread from memory for a while, so ask for the next run now.
    for line in (0..size_of::<T>() * run.len).step_by(64) {
        arch::prefetch(first.wrapping_add(2 * size_of_val(from) + line));
    }
    let read = |(to, &from): (&mut F, &T)| *to = tail.apply(convert(from));
    match run.stride {
        1 => to.iter_mut().zip(from).for_each(read),
        stride => to.iter_mut().zip(from.iter().step_by(stride)).for_each(read),
    }
}

/// Writes `values` as `depth` from `at` on, where `mask` has a byte other than zero for them.
///
/// # Safety
/// The matrix must have that depth and room, nothing else may access those elements, and the CPU
/// must have vector instructions.
#[inline(never)]
pub(super) unsafe fn store<F: Arithmetic>(
    values: &[F],
    mask: Option<&[u8]>,
    depth: Depth,
    plane: Plane,
    at: Position,
) {
    #[inline(always)]
    fn narrow<F: Arithmetic, T: Element>(
        values: &[F],
        mask: Option<&[u8]>,
        to: &mut [MaybeUninit<T>],
    ) {
        let pairs = to.iter_mut().zip(values);
        let Some(mask) = mask else {
            return pairs.for_each(|(to, &value)| _ = to.write(convert(value)));
        };
        for ((to, &value), &byte) in pairs.zip(mask) {
            *to = if byte == 0 { *to } else { MaybeUninit::new(convert(value)) };
        }
    }
    // SAFETY: the caller's promise is the same.
    unsafe {
        arch::with_vectors(
            #[inline(always)]
            || {
                let first = plane.address(at, depth.bytes());
                with_element!(depth, T => narrow::<F, T>(values, mask, slice::from_raw_parts_mut(first.cast(), values.len())));
            },
        )
    }
}
