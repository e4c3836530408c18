//! From the tree of an expression to a program for the interpreter.
//!
//! The value so far is in the machine's `x`, and a leaf is the operand of a step. Only an operator
//! whose operands are both compound has to save one, and it starts with the operand that needs more
//! shelves itself, as in Sethi and Ullman's method.

use gpu_kernels::Depth;
use gpu_kernels::families::fused::program::{
    Fetch, MAX_INPUTS, Number, Operation, Program, ProgramInput, Stage, Step,
};
use gpu_kernels::families::fused::stash::MAX_SAVED;
use smallvec::SmallVec;

use super::check::Summary;
use super::node::{Leaf, Node, Operator, PendingScalar, split_last_tree};
use crate::launch::operands::Operands;
use crate::mat::output::AnyOutput;
use crate::mat::{GpuMat, MatView};
use crate::runtime::buffer::Buffer;

/// Hardly any larger tree fits a program, and this bounds the recursion.
const MAX_NODES: usize = 128;

/// A valid program, and all that it reads.
pub(crate) struct Pass<'a> {
    pub(crate) program: Program,
    inputs: SmallVec<[MatView<'a>; MAX_INPUTS]>,
    results: SmallVec<[&'a Buffer; 4]>,
    precision: Depth,
    temporaries: &'a [Option<GpuMat>],
}

impl<'a> Pass<'a> {
    /// `None` if the checked `tree` is too much for one program.
    pub(super) fn compile(
        tree: &[Node<'a>],
        summary: Summary,
        temporaries: &'a [Option<GpuMat>],
    ) -> Option<Self> {
        if tree.len() > MAX_NODES {
            return None;
        }
        let mut pass = Self {
            program: Program::new(summary.channels()),
            inputs: SmallVec::new(),
            results: SmallVec::new(),
            precision: summary.precision(),
            temporaries,
        };
        pass.evaluate(tree, 0)?;
        pass.program.push_stage(Stage::End, None)?;
        Some(pass)
    }

    /// The operands of a launch that runs this program.
    pub(crate) fn operands<'b>(
        &'b self,
        outputs: &'b [AnyOutput<'b>],
        mask: Option<MatView<'b>>,
    ) -> Operands<'b> {
        Operands::new(&self.inputs, outputs, mask).with_tables(&self.results)
    }

    /// Leaves the value of `tree` in `x`, and the shelves below `shelf` as they are.
    fn evaluate(&mut self, tree: &[Node<'a>], shelf: u8) -> Option<()> {
        let (root, operands) = tree.split_last()?;
        let operator = match *root {
            Node::Leaf(leaf) => return self.combine(Step::of(Operation::Take), leaf),
            Node::Operator(operator) => operator,
        };
        if root.arity() == 1 {
            self.evaluate(operands, shelf)?;
        }
        match operator {
            Operator::Negate => self.stage(Stage::Multiply, -1.0),
            Operator::Abs => self.stage(Stage::Magnify, 1.0),
            Operator::Sqrt => self.program.push(Step::of(Operation::Sqrt)),
            Operator::Cast(depth) => self.cast(depth),
            Operator::Pairwise(operation, _) => self.pairwise(Step::of(operation), operands, shelf),
            Operator::Select => {
                let (condition, choices) = split_condition(operands);
                self.evaluate(condition, shelf)?;
                self.save(shelf)?;
                let step = Step { condition: shelf, ..Step::of(Operation::Select) };
                self.pairwise(step, choices, shelf + 1)
            }
        }
    }

    /// `step` of the two trees in `operands`.
    fn pairwise(&mut self, step: Step, operands: &[Node<'a>], shelf: u8) -> Option<()> {
        match split_last_tree(operands) {
            // A scalar is cheaper as the second operand.
            (left, &[Node::Leaf(leaf)]) if !matches!(left, [Node::Leaf(Leaf::Scalar(_))]) => {
                self.evaluate(left, shelf)?;
                self.combine(step, leaf)
            }
            (&[Node::Leaf(leaf)], right) => {
                self.evaluate(right, shelf)?;
                self.combine(swapped(step), leaf)
            }
            (left, right) => {
                let (first, second, step) = match shelves_for(left) > shelves_for(right) {
                    true => (left, right, swapped(step)),
                    false => (right, left, step),
                };
                self.evaluate(first, shelf)?;
                self.save(shelf)?;
                self.evaluate(second, shelf + 1)?;
                self.program.push(Step { operand: Fetch::Saved, index: shelf, ..step })
            }
        }
    }

    /// `step` with `leaf` as its operand, or the stages that do the same.
    fn combine(&mut self, step: Step, leaf: Leaf<'a>) -> Option<()> {
        if let Leaf::Scalar(scalar) = leaf
            && let &[value] = scalar.values()
        {
            match step.operation {
                Operation::Subtract if step.has(Stage::Swap) => {
                    self.stage(Stage::Multiply, -1.0)?;
                    return self.stage(Stage::Add, value);
                }
                Operation::Subtract => return self.stage(Stage::Add, -value),
                Operation::Add => return self.stage(Stage::Add, value),
                Operation::Multiply => return self.stage(Stage::Multiply, value),
                Operation::Min => return self.stage(Stage::Min, value),
                Operation::Max => return self.stage(Stage::Max, value),
                _ => {}
            }
        }
        let (operand, index) = self.operand(leaf)?;
        self.program.push(Step { operand, index, ..step })
    }

    fn stage(&mut self, stage: Stage, value: f64) -> Option<()> {
        let [number, one] = [value, 1.0].map(|value| Number::constant(value, self.precision));
        match self.program.last_number(Stage::Magnify) {
            Some(factor) if stage == Stage::Multiply && *factor == one => *factor = number,
            _ => _ = self.program.push_stage(stage, Some(number))?,
        }
        Some(())
    }

    fn save(&mut self, shelf: u8) -> Option<()> {
        self.program.push_stage(Stage::Save, None)?.shelf = shelf;
        (usize::from(shelf) < MAX_SAVED).then_some(())
    }

    fn cast(&mut self, depth: Depth) -> Option<()> {
        let (least, greatest) = match depth {
            Depth::U8 => (0, u8::MAX.into()),
            Depth::I8 => (i8::MIN.into(), i8::MAX.into()),
            Depth::U16 => (0, u16::MAX.into()),
            Depth::I16 => (i16::MIN.into(), i16::MAX.into()),
            Depth::I32 => (i32::MIN, i32::MAX),
            _ if depth == self.precision => return Some(()),
            Depth::F16 => return self.program.push(Step::of(Operation::RoundToF16)),
            _ => return self.program.push(Step::of(Operation::RoundToF32)),
        };
        self.program.push(Step::of(Operation::RoundToInteger))?;
        self.stage(Stage::Max, least.into())?;
        self.stage(Stage::Min, greatest.into())
    }

    /// Enters `leaf` in the program's tables, and says where.
    fn operand(&mut self, leaf: Leaf<'a>) -> Option<(Fetch, u8)> {
        match leaf {
            Leaf::Matrix(region) => self.input(region.view()),
            Leaf::Temporary(index) => self.input(self.temporaries[index].as_ref()?.view()),
            Leaf::Scalar(scalar) => {
                let (values, precision) = (scalar.values(), self.precision);
                let number = |channel| Number::constant(values[channel], precision);
                self.per_channel([Fetch::Constant, Fetch::Constants], values.len(), number)
            }
            Leaf::PendingScalar(PendingScalar { buffer, first, stride, count }) => {
                self.results.push(buffer);
                let start = buffer.start().cast::<f64>();
                let number =
                    |channel| Number::address(start.wrapping_add(first + channel * stride));
                self.per_channel([Fetch::Result, Fetch::Results], count, number)
            }
            Leaf::Old(_) => None,
        }
    }

    fn input(&mut self, matrix: MatView<'a>) -> Option<(Fetch, u8)> {
        let input = |view: &MatView<'_>| ProgramInput {
            plane: view.plane(),
            element_bytes: view.depth().bytes(),
        };
        // Two buffers can wrap the same memory, and each has its own record.
        let is_same = |known: &MatView<'_>| {
            input(known) == input(&matrix) && std::ptr::eq(known.buffer(), matrix.buffer())
        };
        let index = self.program.input(input(&matrix))?;
        if !self.inputs.iter().any(is_same) {
            self.inputs.push(matrix);
        }
        Some((Fetch::input(matrix.depth()), index))
    }

    /// The operand of one number, or that of a number for each of `count` channels.
    fn per_channel(
        &mut self,
        [one, each]: [Fetch; 2],
        count: usize,
        number: impl Fn(usize) -> Number,
    ) -> Option<(Fetch, u8)> {
        let numbers = [0, 1, 2, 3].map(|channel| number(channel % count));
        let (operand, numbers) =
            if count == 1 { (one, &numbers[..1]) } else { (each, &numbers[..]) };
        Some((operand, self.program.numbers(numbers)?))
    }
}

/// The step that gives the same with its operands exchanged.
fn swapped(step: Step) -> Step {
    use Operation::*;
    let operation = match step.operation {
        Add | Multiply | Min | Max | Equal | NotEqual => step.operation,
        Less => Greater,
        Greater => Less,
        LessOrEqual => GreaterOrEqual,
        GreaterOrEqual => LessOrEqual,
        _ => return Step { stages: Stage::Swap as u8, ..step },
    };
    Step { operation, ..step }
}

/// Cuts the first of three trees from the other two.
fn split_condition<'n, 'a>(operands: &'n [Node<'a>]) -> (&'n [Node<'a>], &'n [Node<'a>]) {
    operands.split_at(split_last_tree(split_last_tree(operands).0).0.len())
}

/// The shelves that evaluating `tree` takes.
fn shelves_for(tree: &[Node<'_>]) -> usize {
    let of_pair = |operands| {
        let (left, right) = split_last_tree(operands);
        let (a, b) = (shelves_for(left), shelves_for(right));
        a.max(b) + usize::from(a == b && left.len() > 1 && right.len() > 1)
    };
    let Some((root, operands)) = tree.split_last() else { return 0 };
    match root.arity() {
        0 => 0,
        1 => shelves_for(operands),
        2 => of_pair(operands),
        _ => {
            let (condition, choices) = split_condition(operands);
            shelves_for(condition).max(1 + of_pair(choices))
        }
    }
}
