//! The language of the interpreter.

use crate::engine::access::plane::Plane;
use crate::math::Float;
use crate::types::element::Depth;

/// The most matrices that a program reads.
pub const MAX_INPUTS: usize = 9;
/// The most steps in a program.
pub const MAX_STEPS: usize = 24;
const MAX_NUMBERS: usize = 32;

/// One instruction of a machine that has a value `x` and `MAX_SAVED` shelves.
///
/// It fetches an operand `y`, applies an operation, and then runs any of its [`Stage`]s. Those are
/// what most often follows an operation, and cost far less than steps of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(4))]
pub struct Step {
    /// What `y` is.
    pub operand: Fetch,
    /// The input, first number or shelf that it comes from.
    pub index: u8,
    /// What becomes of `x`.
    pub operation: Operation,
    /// The shelf that holds the condition of [`Operation::Select`].
    pub condition: u8,
    /// A bit for each stage.
    pub stages: u8,
    /// The index of the number for its first stage that takes one. Later stages take the next.
    pub numbers: u8,
    /// The shelf of [`Stage::Save`].
    pub shelf: u8,
    /// Nothing reads it. It leaves a step with no padding.
    pub spare: u8,
}

// SAFETY: it is eight single bytes.
unsafe impl bytemuck::NoUninit for Step {}

/// Where a step's `y` comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
#[allow(missing_docs, reason = "the first eight are an input of that depth")]
pub enum Fetch {
    U8,
    I8,
    U16,
    I16,
    I32,
    F16,
    F32,
    F64,
    /// A number.
    Constant,
    /// A number for each channel. There are four, which repeat if the channels are fewer.
    Constants,
    /// The `f64` whose address is a number.
    Result,
    /// Such an `f64` for each channel, again from four numbers.
    Results,
    /// A shelf.
    Saved,
    /// The pixel's column. This and those after it are rich.
    X,
    /// Its row.
    Y,
    /// Its element of a [matrix with one channel](super::places::Spread).
    Spread,
}

impl Fetch {
    /// An input of `depth`.
    pub fn input(depth: Depth) -> Self {
        use Fetch::*;
        [U8, I8, U16, I16, I32, F32, F64, F16][depth as usize]
    }

    /// Whether it depends on the pixel's place, and not on its channel.
    pub fn is_of_pixel(self) -> bool {
        matches!(self, Self::X | Self::Y | Self::Spread)
    }

    /// The depth of the input, if it fetches one.
    pub fn depth(self) -> Option<Depth> {
        Depth::ALL.get(self as usize).copied()
    }
}

/// The new `x`, from `x` and `y`. A comparison gives 1 or 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Operation {
    /// `y`
    Take,
    /// `x`
    Keep,
    /// `√x`
    Sqrt,
    /// The nearest integer to `x`, or 0 for NaN.
    RoundToInteger,
    /// The nearest `f16` to `x`.
    RoundToF16,
    /// The nearest `f32` to `x`.
    RoundToF32,
    /// `x + y`
    Add,
    /// `x - y`
    Subtract,
    /// `x * y`
    Multiply,
    /// `x / y`
    Divide,
    /// The lesser, skipping NaN.
    Min,
    /// The greater, skipping NaN.
    Max,
    /// `x < y`
    Less,
    /// `x <= y`
    LessOrEqual,
    /// `x > y`
    Greater,
    /// `x >= y`
    GreaterOrEqual,
    /// `x == y`
    Equal,
    /// `x != y`
    NotEqual,
    /// `if x > y { y } else { x }`
    Cap,
    /// `if x < y { y } else { x }`
    Lift,
    /// `if x > y { x } else { 0 }`
    KeepAbove,
    /// `if x > y { 0 } else { x }`
    DropAbove,
    /// `if condition != 0 { x } else { y }`
    Select,
    /// `⌊x⌋`. This and those after it are rich.
    Floor,
    /// The nearest whole number, with ties to even.
    Round,
    /// `eˣ`
    Exp,
    /// `ln x`
    Ln,
    /// `x` to the power of `y`.
    Pow,
    /// The angle of the point (`y`, `x`).
    Atan2,
}

/// An optional part of a step. They run in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Stage {
    /// Exchanges `x` and `y`, before the operation.
    Swap = 1 << 0,
    /// Multiplies the absolute value by a number.
    Magnify = 1 << 1,
    /// Multiplies by a number.
    Multiply = 1 << 2,
    /// Adds a number.
    Add = 1 << 3,
    /// Takes the greater with a number.
    Max = 1 << 4,
    /// Takes the lesser with a number.
    Min = 1 << 5,
    /// Puts `x` on a shelf.
    Save = 1 << 6,
    /// Ends the program, whose result is `x`.
    End = 1 << 7,
}

impl Step {
    /// `operation` with no stages, on a `y` of no interest.
    pub const fn of(operation: Operation) -> Self {
        let operand = Fetch::Constant;
        Self {
            operand,
            index: 0,
            operation,
            condition: 0,
            stages: 0,
            numbers: 0,
            shelf: 0,
            spare: 0,
        }
    }

    /// Whether only the rich interpreter can run it.
    pub fn is_rich(self) -> bool {
        self.operand.is_of_pixel() || self.operation as u8 >= Operation::Floor as u8
    }

    /// Whether its `y` can change its result.
    #[cfg(not(target_arch = "nvptx64"))]
    pub(super) fn reads_y(self) -> bool {
        use Operation::*;
        self.has(Stage::Swap)
            || !matches!(self.operation, Keep | Sqrt | RoundToInteger | RoundToF16 | RoundToF32)
    }

    /// How many numbers its stages take.
    pub(super) fn numbers_taken(self) -> usize {
        let without_number = Stage::Swap as u8 | Stage::Save as u8 | Stage::End as u8;
        (self.stages & !without_number).count_ones() as usize
    }

    /// Whether it runs `stage`.
    #[inline(always)]
    pub const fn has(self, stage: Stage) -> bool {
        self.stages & stage as u8 != 0
    }
}

/// A matrix that a program reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct ProgramInput {
    /// Where its rows are.
    pub plane: Plane,
    /// The size of one of its elements, or 0 for an unused entry.
    pub element_bytes: usize,
}

/// A constant in the program's precision, or an address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Number(pub(super) u64);

impl Number {
    /// `value`, for a program that works in `precision`.
    pub fn constant(value: f64, precision: Depth) -> Self {
        Self(if precision == Depth::F32 {
            (value as f32).to_bits().into()
        } else {
            value.to_bits()
        })
    }

    /// The constant that it holds, if the program works in `F`.
    #[inline(always)]
    pub(super) fn as_constant<F: Float>(self) -> F {
        match F::DEPTH {
            Depth::F32 => F::round_from_f32(f32::from_bits(self.0 as u32)),
            _ => F::round_from_f64(f64::from_bits(self.0)),
        }
    }

    /// The result whose address it holds, which must be readable.
    #[inline(always)]
    pub(super) unsafe fn read_result<F: Float>(self) -> F {
        // SAFETY: the caller vouches for the address.
        F::round_from_f64(unsafe {
            core::ptr::with_exposed_provenance::<f64>(self.0 as usize).read()
        })
    }

    /// The address of a result in device memory.
    pub fn address(result: *const f64) -> Self {
        Self(result.expose_provenance() as u64)
    }
}

/// Steps, and the tables that they index. Each method gives `None` if its table is full.
///
/// Any steps can be added. A kernel runs only a program that [is valid](Self::is_valid).
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Program {
    pub(super) steps: [Step; MAX_STEPS],
    pub(super) inputs: [ProgramInput; MAX_INPUTS],
    pub(super) numbers: [Number; MAX_NUMBERS],
    /// The channel count, which all inputs share.
    pub(super) channels: u32,
    input_count: u8,
    step_count: u8,
    number_count: u8,
}

impl Program {
    /// No steps yet, for inputs of `channels`.
    pub fn new(channels: usize) -> Self {
        Self {
            steps: [Step::of(Operation::Keep); _],
            inputs: Default::default(),
            numbers: Default::default(),
            channels: channels as u32,
            input_count: 0,
            step_count: 0,
            number_count: 0,
        }
    }

    /// The steps so far.
    pub fn steps(&self) -> &[Step] {
        &self.steps[..self.step_count.into()]
    }

    /// Whether any of its steps [is](Step::is_rich).
    pub fn is_rich(&self) -> bool {
        self.steps().iter().any(|step| step.is_rich())
    }

    /// The bytes that its inputs have for each element.
    pub(super) fn bytes_read(&self) -> usize {
        self.inputs.iter().map(|input| input.element_bytes).sum()
    }

    /// How many shelves it uses.
    pub(super) fn shelves(&self) -> usize {
        let saves = self.steps().iter().filter(|step| step.has(Stage::Save));
        saves.map(|step| usize::from(step.shelf) + 1).max().unwrap_or(0)
    }

    /// Appends `step`.
    pub fn push(&mut self, step: Step) -> Option<()> {
        append(&mut self.steps, &mut self.step_count, &[step]).map(drop)
    }

    /// Appends `stage` and its number, to the last step if that has no later stage. Gives its step.
    pub fn push_stage(&mut self, stage: Stage, number: Option<Number>) -> Option<&mut Step> {
        if self.steps().last()?.stages >= stage as u8 {
            self.push(Step::of(Operation::Keep))?;
        }
        let step = &mut self.steps[usize::from(self.step_count) - 1];
        let first = append(&mut self.numbers, &mut self.number_count, number.as_slice())?;
        if step.stages < Stage::Magnify as u8 {
            step.numbers = first;
        }
        step.stages |= stage as u8;
        Some(step)
    }

    /// The number of the last stage, if that is `stage` and nothing follows it.
    pub fn last_number(&mut self, stage: Stage) -> Option<&mut Number> {
        let is_last = self.steps().last()?.stages >> (stage as u8).ilog2() == 1;
        self.numbers[..self.number_count.into()].last_mut().filter(|_| is_last)
    }

    /// The index of `input`, which is added unless it is there.
    pub fn input(&mut self, input: ProgramInput) -> Option<u8> {
        find_or_append(&mut self.inputs, &mut self.input_count, &[input])
    }

    /// The index of the first of `numbers`, which are added unless they are there.
    pub fn numbers(&mut self, numbers: &[Number]) -> Option<u8> {
        find_or_append(&mut self.numbers, &mut self.number_count, numbers)
    }
}

fn append<T: Copy>(table: &mut [T], count: &mut u8, entries: &[T]) -> Option<u8> {
    let start = *count;
    table[start.into()..].get_mut(..entries.len())?.copy_from_slice(entries);
    *count += entries.len() as u8;
    Some(start)
}

fn find_or_append<T: Copy + PartialEq>(table: &mut [T], count: &mut u8, run: &[T]) -> Option<u8> {
    let found = table[..usize::from(*count)].windows(run.len()).position(|there| there == run);
    found.map(|index| index as u8).or_else(|| append(table, count, run))
}
