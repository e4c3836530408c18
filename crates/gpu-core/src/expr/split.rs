//! Cutting an expression that is too large for one program into several.
//!
//! The operators are taken in order. Whenever one does not compile, its largest operand is stored at
//! full precision and becomes a leaf. So no step looks at more than a few programs' worth of
//! operators, however large the expression is.

use super::check::Summary;
use super::compile::Pass;
use super::graph::{Graph, Member, Subgraph};
use super::node::Node;
use crate::mat::GpuMat;
use crate::types::error::Result;

/// A shared part of up to this many nodes is computed again by each pass that needs it. That is
/// faster than storing it, and holds no memory meanwhile.
const CHEAP_NODES: usize = 16;

/// Gives `finish` a program for the flattened and checked `nodes`, after `store` has made a matrix
/// of each part that has to come first.
pub(crate) fn with_last_pass<T>(
    nodes: &[Node<'_>],
    summary: Summary,
    store: impl Fn(&Pass<'_>) -> Result<GpuMat>,
    finish: impl FnOnce(&Pass<'_>) -> Result<T>,
) -> Result<T> {
    let graph = Graph::of(nodes);
    let root = graph.root();
    if let Some(pass) = Pass::new(summary).compile(&graph, root) {
        return finish(pass);
    }
    let mut splitter = Splitter { graph, summary, store: &store };
    for vertex in splitter.graph.schedule() {
        while Pass::new(summary).compile(&splitter.graph, vertex).is_none() {
            splitter.store_part_of(vertex)?;
        }
    }
    finish(
        Pass::new(summary)
            .compile(&splitter.graph, root)
            .expect("the root is the last to be made to fit"),
    )
}

struct Splitter<'a, 's> {
    graph: Graph<'a>,
    summary: Summary,
    store: &'s dyn Fn(&Pass<'_>) -> Result<GpuMat>,
}

impl Splitter<'_, '_> {
    /// Stores one part of `vertex`, which does not compile: its largest operand, or else something
    /// within that which has to come first.
    fn store_part_of(&mut self, vertex: usize) -> Result<()> {
        let operands = self.graph[vertex].operands().iter();
        let subgraphs = operands.filter_map(|&operand| Subgraph::of(&self.graph, operand));
        let largest = subgraphs.max_by_key(|subgraph| subgraph.0.len());
        let mut members = largest.expect("each operand has compiled before").0;
        let mut part = members.pop().expect("an operator on leaves always compiles").vertex;
        // Whatever other passes need too is stored for them all.
        while let Some(shared) = members.iter().rfind(|member| self.is_needed_outside(member)) {
            members = Subgraph::of(&self.graph, shared.vertex).expect("it is part of one").0;
            part = members.pop().expect("it is an operator").vertex;
        }
        let stored = Pass::new(self.summary).compile(&self.graph, part).map(self.store);
        match stored {
            Some(matrix) => matrix.map(|matrix| self.graph.store(part, matrix)),
            // What has been stored within it since it compiled has made its inputs too many.
            None => self.store_part_of(part),
        }
    }

    fn is_needed_outside(&self, member: &Member) -> bool {
        let vertex = &self.graph[member.vertex];
        vertex.uses > member.uses && vertex.size > CHEAP_NODES
    }
}
