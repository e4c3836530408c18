//! Cutting an expression that is too large for one program into several.
//!
//! The nodes are taken in order. Whenever the tree that the latest completes does not compile, its
//! largest operand is stored at full precision and becomes a leaf. So no step looks at more than a
//! few programs' worth of nodes, however deep the expression is.

use std::ops::Range;

use super::check::Summary;
use super::compile::Pass;
use super::node::{Leaf, Node, split_last_tree};
use crate::mat::GpuMat;
use crate::types::error::Result;

/// Gives `finish` a program for the checked `nodes`, after `store` has made a matrix of each part
/// that has to come first.
pub(crate) fn with_last_pass<T>(
    nodes: &[Node<'_>],
    summary: Summary,
    store: impl Fn(&Pass<'_>) -> Result<GpuMat>,
    finish: impl FnOnce(&Pass<'_>) -> Result<T>,
) -> Result<T> {
    if let Some(pass) = Pass::compile(nodes, summary, &[]) {
        return finish(&pass);
    }
    const FITS: &str = "each finished tree compiled, and an operator on leaves always does";
    let (mut trees, mut temporaries) = (Vec::new(), Vec::new());
    for &node in nodes {
        trees.push(node);
        while Pass::compile(split_last_tree(&trees).1, summary, &temporaries).is_none() {
            let operand = largest_operand(&trees);
            let matrix =
                store(&Pass::compile(&trees[operand.clone()], summary, &temporaries).expect(FITS))?;
            let leaf = Node::Leaf(Leaf::Temporary(temporaries.len()));
            for replaced in trees.splice(operand, [leaf]) {
                if let Node::Leaf(Leaf::Temporary(used_up)) = replaced {
                    temporaries[used_up] = None;
                }
            }
            temporaries.push(Some(matrix));
        }
    }
    finish(&Pass::compile(&trees, summary, &temporaries).expect(FITS))
}

/// Where the largest operand of the last node is.
fn largest_operand(trees: &[Node<'_>]) -> Range<usize> {
    let mut end = trees.len() - 1;
    let operands = (0..trees[end].arity()).map(|_| {
        let start = split_last_tree(&trees[..end]).0.len();
        start..std::mem::replace(&mut end, start)
    });
    operands.max_by_key(Range::len).unwrap_or_default()
}
