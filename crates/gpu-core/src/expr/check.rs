//! Checking that the operands of an expression fit together, before anything is launched.

use gpu_kernels::Depth;

use super::node::{Leaf, Node, Operator};
use crate::runtime::stream::Stream;
use crate::types::error::{Error, Result};
use crate::types::geometry::Size;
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
        let (size, first) = nodes.iter().find_map(shape).ok_or_else(misplaced)?;
        let mut pixels = nodes.iter().filter_map(|node| Some(shape(node)?.1));
        let channels = pixels.find(|pixel| pixel.channels() > 1).unwrap_or(first).channels();
        let mut fits_f32 = stored.is_none_or(Depth::fits_f32);
        for (index, node) in nodes.iter().enumerate() {
            if let Some((own_size, pixel)) = shape(node) {
                if own_size != size || ![1, channels].contains(&pixel.channels()) {
                    return Err(mismatch(nodes, index, (own_size, pixel)));
                }
                fits_f32 &= pixel.depth().fits_f32();
            }
            match *node {
                Node::Leaf(Leaf::Matrix(region)) => {
                    stream.require_device(region.view().device(), "input")?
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
                Node::Operator(_) | Node::Leaf(Leaf::Place { .. } | Leaf::Repeat(_)) => {}
            }
        }
        let precision = if fits_f32 { Depth::F32 } else { Depth::F64 };
        Ok(Self { size, pixel: PixelType::new(precision, channels)? })
    }

    pub(crate) fn precision(self) -> Depth {
        self.pixel.depth()
    }

    pub(crate) fn channels(self) -> usize {
        self.pixel.channels()
    }
}

/// The size and the pixels of a matrix, or of one that would hold the places.
fn shape(node: &Node<'_>) -> Option<(Size, PixelType)> {
    match *node {
        Node::Leaf(Leaf::Matrix(region)) => Some((region.layout.size, region.layout.pixel)),
        Node::Leaf(Leaf::Place { size, .. }) => {
            let fits_f32 = size.width.max(size.height) <= 1 << f32::MANTISSA_DIGITS;
            Some((size, if fits_f32 { Depth::F32 } else { Depth::I32 }.into()))
        }
        _ => None,
    }
}

fn misplaced() -> Error {
    Error::invalid(
        "the argument of `eval_assign`'s closure can only be part of that closure's result",
    )
}

/// The error for the matrix at `index`, which is the first that is unlike those before it.
fn mismatch(nodes: &[Node<'_>], index: usize, found: (Size, PixelType)) -> Error {
    let is_unlike =
        |&(_, (size, pixel)): &(usize, (Size, PixelType))| size != found.0 || pixel.channels() > 1;
    let earlier =
        nodes[..index].iter().enumerate().filter_map(|(at, node)| Some((at, shape(node)?)));
    let (previous, expected) = earlier.rev().find(is_unlike).unwrap_or((0, found));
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
        matrix: nodes[..=index].iter().filter_map(shape).count(),
        expected,
        found,
    }
}
