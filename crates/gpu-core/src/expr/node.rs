//! The tree of an expression, as a list in which each operator follows its operands.
//!
//! Every subtree is thus a slice of the list, and joining two trees is appending.

use std::ops::Deref;

use gpu_kernels::Depth;
use gpu_kernels::families::fused::program::Operation;

use crate::mat::storage::Shared;
use crate::mat::{Mat, MatView};
use crate::runtime::buffer::Buffer;
use crate::types::layout::Layout;
use crate::types::scalar::Scalar;

/// An operand or an operator. It is `pub` only so that sealed traits can name it.
#[derive(Clone, Copy, Debug)]
pub enum Node<'a> {
    Leaf(Leaf<'a>),
    Operator(Operator),
}

#[derive(Clone, Copy, Debug)]
pub enum Leaf<'a> {
    Matrix(Region<'a>),
    Scalar(Scalar),
    PendingScalar(PendingScalar<'a>),
    /// The old values in an `eval_assign`. The number tells which call of it they belong to.
    Old(u64),
    /// A matrix that an earlier pass wrote, by its index among those.
    Temporary(usize),
}

/// A view without its parent, which would nearly double the size of a node.
#[derive(Clone, Copy, Debug)]
pub struct Region<'a> {
    buffer: &'a Buffer,
    pub(super) layout: Layout,
    offset: usize,
}

impl<'a> From<MatView<'a>> for Region<'a> {
    fn from(view: MatView<'a>) -> Self {
        let (buffer, offset) = view.place();
        Self { buffer, layout: view.layout(), offset }
    }
}

impl<'a> Region<'a> {
    pub(crate) fn view(self) -> MatView<'a> {
        Mat::of_part(Shared::of(self.buffer), (self.layout, self.offset))
    }
}

/// One value for each of `count` channels, which a reduction leaves on the device.
#[derive(Clone, Copy, Debug)]
pub struct PendingScalar<'a> {
    pub(crate) buffer: &'a Buffer,
    /// The index of the first value in the buffer, and the distance between values, in `f64`s.
    pub(crate) first: usize,
    pub(crate) stride: usize,
    pub(crate) count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Negate,
    Abs,
    Sqrt,
    Cast(Depth),
    /// An operation of two operands, and the name to call it by in an error message.
    Pairwise(Operation, &'static str),
    /// Of a condition, the value where it holds, and the value elsewhere.
    Select,
}

impl Node<'_> {
    pub(super) fn arity(&self) -> usize {
        match self {
            Self::Leaf(_) => 0,
            Self::Operator(Operator::Pairwise(..)) => 2,
            Self::Operator(Operator::Select) => 3,
            Self::Operator(_) => 1,
        }
    }
}

/// Cuts the last whole tree off a list of trees.
pub(super) fn split_last_tree<'n, 'a>(nodes: &'n [Node<'a>]) -> (&'n [Node<'a>], &'n [Node<'a>]) {
    let (mut start, mut missing) = (nodes.len(), 1);
    while missing > 0 {
        start -= 1;
        missing = missing - 1 + nodes[start].arity();
    }
    nodes.split_at(start)
}

const INLINE_NODES: usize = 24;

/// A list that starts on the stack. With a `SmallVec`, the lifetime of an expression could not
/// shrink, and its borrows would last to the end of its scope.
#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "being inline is the point")]
pub enum Nodes<'a> {
    Inline([Node<'a>; INLINE_NODES], usize),
    Spilled(Vec<Node<'a>>),
}

impl<'a> Nodes<'a> {
    pub(super) fn of(first: Node<'a>) -> Self {
        let mut nodes = [Node::Operator(Operator::Select); _];
        nodes[0] = first;
        Self::Inline(nodes, 1)
    }

    pub(super) fn extend(&mut self, more: &[Node<'a>]) {
        match self {
            Self::Inline(nodes, count) if *count + more.len() <= INLINE_NODES => {
                nodes[*count..][..more.len()].copy_from_slice(more);
                *count += more.len();
            }
            Self::Inline(..) => *self = Self::Spilled([self, more].concat()),
            Self::Spilled(nodes) => nodes.extend_from_slice(more),
        }
    }
}

impl<'a> Deref for Nodes<'a> {
    type Target = [Node<'a>];

    fn deref(&self) -> &[Node<'a>] {
        match self {
            Self::Inline(nodes, count) => &nodes[..*count],
            Self::Spilled(nodes) => nodes,
        }
    }
}
