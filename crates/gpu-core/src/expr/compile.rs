//! From a vertex of an expression's graph to a program for the interpreter.
//!
//! The value so far is in the machine's `x`, and a leaf is the operand of a step. Only an operator
//! whose operands are both compound has to save one on a shelf, and it starts with the operand that
//! needs more shelves itself. A part that is used again stays on a shelf until its last use.

use gpu_kernels::Depth;
use gpu_kernels::engine::access::plane::Plane;
use gpu_kernels::families::fused::places::Spread;
use gpu_kernels::families::fused::program::{
    Fetch, MAX_INPUTS, Number, Operation, Program, ProgramInput, Stage, Step,
};
use gpu_kernels::families::fused::stash::MAX_SAVED;
use smallvec::SmallVec;

use super::check::Summary;
use super::graph::{Graph, Subgraph};
use super::node::{Leaf, Node, Operator, PendingScalar};
use crate::launch::operands::Operands;
use crate::mat::MatView;
use crate::mat::output::AnyOutput;
use crate::runtime::buffer::Buffer;

/// A valid program, and all that it reads.
pub(crate) struct Pass<'a> {
    pub(crate) program: Program,
    inputs: SmallVec<[MatView<'a>; MAX_INPUTS]>,
    /// Pending results, and matrices that are spread over the channels.
    tables: SmallVec<[&'a Buffer; 4]>,
    summary: Summary,
}

impl<'a> Pass<'a> {
    /// One with no steps. It is large, so it is made where it stays.
    pub(super) fn new(summary: Summary) -> Self {
        let program = Program::new(summary.channels());
        Self { program, inputs: SmallVec::new(), tables: SmallVec::new(), summary }
    }

    /// Gives a new pass the program for `root`. It is `None` if that is too much for one.
    ///
    /// If there are too few shelves for its shared parts, it computes those again, which is far
    /// faster than another pass over memory.
    pub(super) fn compile(&mut self, graph: &'a Graph<'_>, root: usize) -> Option<&Self> {
        let (subgraph, precision) = (&Subgraph::of(graph, root)?, self.summary.precision());
        let attempt = |pass: &mut Self, shares| {
            let shelves = Default::default();
            Compiler { pass, graph, subgraph, precision, shelves, shares }.evaluate(root)?;
            pass.program.push_stage(Stage::End, None).map(drop)
        };
        if attempt(self, true).is_none() {
            subgraph.0.iter().find(|member| member.uses > 1)?;
            *self = Self::new(self.summary);
            attempt(self, false)?;
        }
        Some(self)
    }

    /// The operands of a launch that runs this program.
    pub(crate) fn operands<'b>(
        &'b self,
        outputs: &'b [AnyOutput<'b>],
        mask: Option<MatView<'b>>,
    ) -> Operands<'b> {
        let sees_places = self.program.steps().iter().any(|step| step.operand.is_of_pixel());
        let grid = sees_places.then_some(self.summary.size);
        Operands::new(&self.inputs, outputs, mask).with_tables(&self.tables).in_grid(grid)
    }
}

/// What a shelf holds.
#[derive(Clone, Copy, Default)]
struct Shelf {
    vertex: usize,
    /// The steps that are still to read it. With none, the shelf is free.
    reads: usize,
}

struct Compiler<'a, 'g, 's> {
    pass: &'s mut Pass<'a>,
    graph: &'a Graph<'g>,
    subgraph: &'s Subgraph,
    precision: Depth,
    shelves: [Shelf; MAX_SAVED],
    /// Whether a part that is used again is kept for that.
    shares: bool,
}

impl<'a> Compiler<'a, '_, '_> {
    /// Leaves the value of `vertex` in `x`.
    fn evaluate(&mut self, vertex: usize) -> Option<()> {
        let (&Node::Operator(operator), false) = (self.graph[vertex].node, self.is_at_hand(vertex))
        else {
            return self.combine(Step::of(Operation::Take), vertex);
        };
        let operands = self.graph[vertex].operands();
        if let &[operand] = operands {
            self.evaluate(operand)?;
        }
        match operator {
            Operator::Negate => self.stage(Stage::Multiply, -1.0),
            Operator::Abs => self.stage(Stage::Magnify, 1.0),
            Operator::Single(operation) => self.pass.program.push(Step::of(operation)),
            Operator::Cast(depth) => self.cast(depth),
            Operator::Pairwise(operation, _) => {
                self.pairwise(Step::of(operation), operands[0], operands[1])
            }
            Operator::Select => {
                let condition = self.put_aside(operands[0])?;
                let step = Step { condition, ..Step::of(Operation::Select) };
                self.pairwise(step, operands[1], operands[2]).map(|()| self.read(condition))
            }
        }?;
        match self.subgraph.get(vertex)?.uses {
            uses @ 2.. if self.shares => self.save(vertex, uses - 1).map(drop),
            _ => Some(()),
        }
    }

    /// `step` of two operands.
    fn pairwise(&mut self, step: Step, left: usize, right: usize) -> Option<()> {
        let is_scalar = matches!(self.graph[left].node, Node::Leaf(Leaf::Scalar(_)));
        let shelves = |vertex| self.subgraph.get(vertex).map(|member| member.shelves);
        let (first, second, step) = match (self.is_at_hand(left), self.is_at_hand(right)) {
            // A scalar is cheaper as the second operand.
            (_, true) if !is_scalar => (left, right, step),
            (true, _) => (right, left, swapped(step)),
            _ if shelves(left) > shelves(right) => (left, right, step),
            _ => (right, left, swapped(step)),
        };
        self.evaluate(first)?;
        // Computing the first may have left the second on a shelf.
        if self.is_at_hand(second) {
            return self.combine(step, second);
        }
        let shelf = self.keep(first)?;
        self.evaluate(second)?;
        self.read(shelf);
        self.pass.program.push(Step { operand: Fetch::Saved, index: shelf, ..swapped(step) })
    }

    /// Whether a step can fetch `vertex` as its operand.
    fn is_at_hand(&self, vertex: usize) -> bool {
        !self.graph.is_computed(vertex) || self.shelf_of(vertex).is_some()
    }

    /// The shelf on which `vertex` is kept for all its uses.
    fn shelf_of(&self, vertex: usize) -> Option<u8> {
        let is_shared = self.shares && self.subgraph.get(vertex)?.uses > 1;
        let holds_it = |shelf: &Shelf| is_shared && shelf.vertex == vertex && shelf.reads > 0;
        self.shelves.iter().position(holds_it).map(|shelf| shelf as u8)
    }

    /// Has `vertex` on a shelf for one read, and says which.
    fn put_aside(&mut self, vertex: usize) -> Option<u8> {
        self.shelf_of(vertex).or_else(|| self.evaluate(vertex).and_then(|()| self.keep(vertex)))
    }

    /// The same, when its value has just been left in `x`.
    fn keep(&mut self, vertex: usize) -> Option<u8> {
        let Some(shelf) = self.shelf_of(vertex) else { return self.save(vertex, 1) };
        self.shelves[usize::from(shelf)].reads += 1;
        Some(shelf)
    }

    /// Puts `x`, which is `vertex`, on a free shelf for that many `reads`.
    fn save(&mut self, vertex: usize, reads: usize) -> Option<u8> {
        let shelf = self.shelves.iter().position(|shelf| shelf.reads == 0)?;
        self.shelves[shelf] = Shelf { vertex, reads };
        self.pass.program.push_stage(Stage::Save, None)?.shelf = shelf as u8;
        Some(shelf as u8)
    }

    fn read(&mut self, shelf: u8) {
        self.shelves[usize::from(shelf)].reads -= 1;
    }

    /// `step` with `vertex`, which is at hand, as its operand, or the stages that do the same.
    fn combine(&mut self, step: Step, vertex: usize) -> Option<()> {
        if let Node::Leaf(Leaf::Scalar(scalar)) = self.graph[vertex].node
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
        let (operand, index) = self.operand(vertex)?;
        self.pass.program.push(Step { operand, index, ..step })
    }

    fn stage(&mut self, stage: Stage, value: f64) -> Option<()> {
        let [number, one] = [value, 1.0].map(|value| Number::constant(value, self.precision));
        match self.pass.program.last_number(Stage::Magnify) {
            Some(factor) if stage == Stage::Multiply && *factor == one => *factor = number,
            _ => _ = self.pass.program.push_stage(stage, Some(number))?,
        }
        Some(())
    }

    fn cast(&mut self, depth: Depth) -> Option<()> {
        let [least, greatest] = match (depth.integers(), depth) {
            (Some(ends), _) => ends,
            _ if depth == self.precision => return Some(()),
            (_, Depth::F16) => return self.pass.program.push(Step::of(Operation::RoundToF16)),
            _ => return self.pass.program.push(Step::of(Operation::RoundToF32)),
        };
        self.pass.program.push(Step::of(Operation::RoundToInteger))?;
        self.stage(Stage::Max, least.into())?;
        self.stage(Stage::Min, greatest.into())
    }

    /// Enters `vertex` in the program's tables, and says where.
    fn operand(&mut self, vertex: usize) -> Option<(Fetch, u8)> {
        if let Some(matrix) = self.graph.stored(vertex) {
            return self.input(matrix.view());
        }
        let &Node::Leaf(leaf) = self.graph[vertex].node else {
            return self
                .shelf_of(vertex)
                .inspect(|&shelf| self.read(shelf))
                .map(|shelf| (Fetch::Saved, shelf));
        };
        match leaf {
            Leaf::Matrix(region)
                if region.layout.pixel.channels() < self.pass.summary.channels() =>
            {
                self.pass.tables.push(region.buffer);
                let (Plane { start, pitch }, depth) =
                    (region.view().plane(), region.view().depth());
                let spread = Spread { start: start.expose_provenance(), pitch, depth };
                Some((Fetch::Spread, self.pass.program.numbers(&spread.to_numbers())?))
            }
            Leaf::Matrix(region) => self.input(region.view()),
            Leaf::Place { is_column, .. } => Some((if is_column { Fetch::X } else { Fetch::Y }, 0)),
            Leaf::Scalar(scalar) => {
                let (values, precision) = (scalar.values(), self.precision);
                let number = |channel| Number::constant(values[channel], precision);
                self.per_channel([Fetch::Constant, Fetch::Constants], values.len(), number)
            }
            Leaf::PendingScalar(PendingScalar { buffer, first, stride, count }) => {
                self.pass.tables.push(buffer);
                let start = buffer.start().cast::<f64>();
                let number =
                    |channel| Number::address(start.wrapping_add(first + channel * stride));
                self.per_channel([Fetch::Result, Fetch::Results], count, number)
            }
            Leaf::Old(_) | Leaf::Part | Leaf::Repeat(_) => None,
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
        let index = self.pass.program.input(input(&matrix))?;
        if !self.pass.inputs.iter().any(is_same) {
            self.pass.inputs.push(matrix);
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
        Some((operand, self.pass.program.numbers(numbers)?))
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
        _ => return Step { stages: step.stages ^ Stage::Swap as u8, ..step },
    };
    Step { operation, ..step }
}
