//! How an expression holds its nodes, so that every way to build one takes linear time.
//!
//! A small tree is a list on the stack. One that outgrows that is frozen into a *part* on the heap,
//! and becomes a single leaf. Copies of the expression then share the part.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use gpu_kernels::families::fused::program::Operation;

use super::node::{Leaf, Node, Operator};

/// The most nodes that a finished tree keeps on the stack.
const INLINE_NODES: usize = 24;
/// With room for two more operands, frozen, and their operator.
const CAPACITY: usize = INLINE_NODES + 3;

/// One tree, or the operands of an operator that is about to follow.
///
/// With a `SmallVec`, the lifetime of an expression could not shrink, and its borrows would last to
/// the end of its scope. It is `pub` only so that sealed traits can name it.
#[derive(Clone)]
pub struct Nodes<'a> {
    list: [Node<'a>; CAPACITY],
    count: usize,
    /// One for each [`Leaf::Part`] in the list, in order.
    parts: Vec<Arc<Part>>,
}

/// A frozen tree. Its nodes borrow for as long as any [`Nodes`] that holds it does. The type hides
/// that, or its destructor would make those borrows last to the end of the expression's scope.
struct Part {
    list: Box<[Node<'static>]>,
    parts: Vec<Arc<Part>>,
}

impl Drop for Part {
    /// A loop, as a long chain of parts would overflow the stack. It reads no node.
    fn drop(&mut self) {
        while let Some(part) = self.parts.pop() {
            if let Some(mut last_owner) = Arc::into_inner(part) {
                self.parts.append(&mut last_owner.parts);
            }
        }
    }
}

impl<'a> Nodes<'a> {
    pub(super) fn of(leaf: Leaf<'a>) -> Self {
        let mut list = [Node::Operator(Operator::Select); _];
        list[0] = Node::Leaf(leaf);
        Self { list, count: 1, parts: Vec::new() }
    }

    pub(super) fn inline(&self) -> &[Node<'a>] {
        &self.list[..self.count]
    }

    pub(super) fn push_leaf(&mut self, leaf: Leaf<'a>) {
        self.push(Node::Leaf(leaf));
    }

    /// Appends another tree as the next operand.
    pub(super) fn push_tree(&mut self, tree: &Self) {
        if tree.count > 1 && self.count + tree.count > INLINE_NODES {
            self.push_leaf(Leaf::Part);
            return self.parts.push(tree.frozen());
        }
        self.list[self.count..][..tree.count].copy_from_slice(tree.inline());
        self.count += tree.count;
        self.parts.extend_from_slice(&tree.parts);
    }

    /// Appends the operator of all the trees so far.
    pub(super) fn push_operator(&mut self, operator: Operator) {
        self.push(Node::Operator(operator));
        if self.count > INLINE_NODES {
            self.parts = vec![self.frozen()];
            (self.list[0], self.count) = (Node::Leaf(Leaf::Part), 1);
        }
    }

    /// Makes its one tree 1 where that is not 0, unless it is a comparison already.
    pub(super) fn push_truth(&mut self) {
        use Operation::*;
        let is_truth = matches!(
            self.inline().last(),
            Some(Node::Operator(
                Operator::Pairwise(
                    Less | LessOrEqual | Greater | GreaterOrEqual | Equal | NotEqual,
                    _
                ) | Operator::Pairwise(_, "&" | "|")
            ))
        );
        if !is_truth {
            self.push_leaf(Leaf::Scalar(0.into()));
            self.push_operator(Operator::Pairwise(NotEqual, "ne"));
        }
    }

    fn push(&mut self, node: Node<'a>) {
        self.list[self.count] = node;
        self.count += 1;
    }

    fn frozen(&self) -> Arc<Part> {
        // SAFETY: only `flattened` reads a part's nodes, and gives them the lifetime of a holder of
        // the part. Each holder got it from one whose lifetime was at least as long.
        let list = unsafe {
            std::mem::transmute::<Box<[Node<'a>]>, Box<[Node<'static>]>>(self.inline().into())
        };
        Arc::new(Part { list, parts: self.parts.clone() })
    }

    /// The whole tree as one list, in which a part that comes again is a [`Leaf::Repeat`].
    pub(super) fn flattened(&self) -> Cow<'_, [Node<'a>]> {
        if self.parts.is_empty() {
            return self.inline().into();
        }
        let (mut flat, mut ends) = (Vec::new(), HashMap::new());
        let mut open = vec![(self.inline().iter(), self.parts.iter(), std::ptr::null())];
        while let Some((nodes, parts, address)) = open.last_mut() {
            match nodes.next() {
                Some(Node::Leaf(Leaf::Part)) => {
                    let part = parts.next().expect("each such leaf has its part");
                    match ends.get(&Arc::as_ptr(part)) {
                        Some(&end) => flat.push(Node::Leaf(Leaf::Repeat(end))),
                        None => open.push((part.list.iter(), part.parts.iter(), Arc::as_ptr(part))),
                    }
                }
                Some(&node) => flat.push(node),
                None => {
                    ends.insert(*address, flat.len() - 1);
                    open.pop();
                }
            }
        }
        flat.into()
    }
}

impl fmt::Debug for Nodes<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.flattened().fmt(f)
    }
}
