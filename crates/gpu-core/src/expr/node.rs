//! The operands and operators of an expression. In a list of them, each operator follows its
//! operands, so joining two trees is appending.

use gpu_kernels::Depth;
use gpu_kernels::families::fused::program::Operation;

use crate::mat::storage::Shared;
use crate::mat::{Mat, MatView};
use crate::runtime::buffer::Buffer;
use crate::types::geometry::Size;
use crate::types::layout::Layout;
use crate::types::scalar::Scalar;

/// An operand or an operator.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Node<'a> {
    Leaf(Leaf<'a>),
    Operator(Operator),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Leaf<'a> {
    Matrix(Region<'a>),
    /// Each pixel's column in a grid of that size, or else its row.
    Place {
        is_column: bool,
        size: Size,
    },
    Scalar(Scalar),
    PendingScalar(PendingScalar<'a>),
    /// The old values in an `eval_assign`. The number tells which call of it they belong to.
    Old(u64),
    /// The next of the parts that this list refers to. A flattened list has none.
    Part,
    /// In a flattened list, the tree that ends at this index again.
    Repeat(usize),
}

/// A view without its parent, which would nearly double the size of a node.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Region<'a> {
    pub(super) buffer: &'a Buffer,
    pub(super) layout: Layout,
    pub(super) offset: usize,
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
pub(crate) struct PendingScalar<'a> {
    pub(crate) buffer: &'a Buffer,
    /// The index of the first value in the buffer, and the distance between values, in `f64`s.
    pub(crate) first: usize,
    pub(crate) stride: usize,
    pub(crate) count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Negate,
    Abs,
    /// An operation of one operand.
    Single(Operation),
    Cast(Depth),
    /// An operation of two operands, and the name to call it by in an error message.
    Pairwise(Operation, &'static str),
    /// Of a condition, the value where it holds, and the value elsewhere.
    Select,
}

impl std::hash::Hash for Operator {
    /// Few operators share their operands, so those are enough to tell vertices apart.
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
    }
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
