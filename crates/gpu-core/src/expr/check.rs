//! Checking that the operands of an expression fit together, before anything is launched.

use gpu_kernels::Depth;

use super::node::{Leaf, Node, Operator};
use crate::runtime::stream::Stream;
use crate::types::error::{Error, Result};
use crate::types::geometry::Size;
use crate::types::layout::Layout;
use crate::types::pixel::PixelType;
use crate::types::scalar::Scalar;

/// What all the operands of an expression have in common.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Summary {
    pub(crate) size: Size,
    /// The channels, in the precision that the expression works in.
    pub(crate) pixel: PixelType,
}

impl Summary {
    /// Checks `nodes`, whose results will be stored as `stored` unless they are reduced.
    pub(crate) fn of(stream: &Stream, nodes: &[Node<'_>], stored: Option<Depth>) -> Result<Self> {
        let Some(first) = nodes.iter().find_map(layout) else {
            return Err(misplaced());
        };
        let channels = first.pixel.channels();
        let mut fits_f32 = stored.is_none_or(Depth::fits_f32);
        for (index, node) in nodes.iter().enumerate() {
            match *node {
                Node::Leaf(Leaf::Matrix(region)) => {
                    let Layout { size, pixel, .. } = region.layout;
                    if (size, pixel.channels()) != (first.size, channels) {
                        return Err(mismatch(nodes, index, first, region.layout));
                    }
                    stream.require_device(region.view().device(), "input")?;
                    fits_f32 &= pixel.depth().fits_f32();
                }
                Node::Leaf(Leaf::Scalar(scalar)) => {
                    Scalar::require_fit(scalar.values().len(), channels)?;
                }
                Node::Leaf(Leaf::PendingScalar(results)) => {
                    Scalar::require_fit(results.count, channels)?;
                    stream.require_device(results.buffer.device(), "pending result")?;
                }
                Node::Leaf(Leaf::Old(_) | Leaf::Part) => return Err(misplaced()),
                Node::Operator(Operator::Cast(depth)) => fits_f32 &= depth.fits_f32(),
                Node::Operator(_) | Node::Leaf(Leaf::Repeat(_)) => {}
            }
        }
        let precision = if fits_f32 { Depth::F32 } else { Depth::F64 };
        Ok(Self { size: first.size, pixel: PixelType::new(precision, channels)? })
    }

    pub(crate) fn precision(self) -> Depth {
        self.pixel.depth()
    }

    pub(crate) fn channels(self) -> usize {
        self.pixel.channels()
    }
}

fn layout(node: &Node<'_>) -> Option<Layout> {
    if let Node::Leaf(Leaf::Matrix(region)) = node { Some(region.layout) } else { None }
}

fn misplaced() -> Error {
    Error::invalid(
        "the argument of `eval_assign`'s closure can only be part of that closure's result",
    )
}

/// The error for the matrix at `index`, which is the first that is unlike those before it.
fn mismatch(nodes: &[Node<'_>], index: usize, expected: Layout, found: Layout) -> Error {
    let previous = nodes[..index].iter().rposition(|node| layout(node).is_some()).unwrap_or(0);
    // The two meet at the first operator after this one whose tree reaches back to the other.
    let mut starts = Vec::new();
    let meeting = nodes.iter().enumerate().position(|(at, node)| {
        let start = starts.drain(starts.len() - node.arity()..).next().unwrap_or(at);
        starts.push(start);
        at >= index && start <= previous
    });
    let operation = match meeting.map(|at| nodes[at]) {
        Some(Node::Operator(Operator::Pairwise(_, name))) => name,
        _ => "select",
    };
    Error::OperandMismatch {
        operation,
        matrix: nodes[..=index].iter().filter_map(layout).count(),
        expected: (expected.size, layout(&nodes[previous]).unwrap_or(expected).pixel),
        found: (found.size, found.pixel),
    }
}
