//! An expression as a graph, in which a part that is used twice is one vertex.

use std::collections::HashMap;
use std::ptr;

use smallvec::SmallVec;

use super::node::{Leaf, Node, Operator};
use crate::mat::GpuMat;
use crate::runtime::buffer::Buffer;
use crate::types::layout::Layout;

/// The vertices that take no allocation.
pub(super) const INLINE_VERTICES: usize = 24;

/// A leaf or an operator. Vertices are known by their index, and come after their operands.
pub(super) struct Vertex<'a> {
    pub(super) node: &'a Node<'a>,
    operands: [usize; 3],
    /// How many operands of vertices that are still to be computed it is.
    pub(super) uses: usize,
    /// The nodes that it takes to write it out in full, as far as that can be counted.
    pub(super) size: usize,
    /// How many values computing it keeps at once, as in Sethi and Ullman's method.
    need: usize,
}

impl Vertex<'_> {
    pub(super) fn operands(&self) -> &[usize] {
        &self.operands[..self.node.arity()]
    }
}

/// What two vertices with the same values have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Matrix(*const Buffer, usize, Layout),
    Place(bool),
    Scalar([u64; 4], usize),
    Results(*const Buffer, [usize; 3]),
    Operator(Operator, [usize; 3]),
}

impl Key {
    fn of(node: &Node<'_>, operands: [usize; 3]) -> Self {
        match *node {
            Node::Operator(operator) => Self::Operator(operator, operands),
            Node::Leaf(Leaf::Matrix(it)) => {
                Self::Matrix(ptr::from_ref(it.buffer), it.offset, it.layout)
            }
            Node::Leaf(Leaf::Place { is_column, .. }) => Self::Place(is_column),
            Node::Leaf(Leaf::PendingScalar(it)) => {
                Self::Results(ptr::from_ref(it.buffer), [it.first, it.stride, it.count])
            }
            Node::Leaf(Leaf::Scalar(it)) => {
                let bits = |index| it.values().get(index).map_or(0, |value: &f64| value.to_bits());
                Self::Scalar(std::array::from_fn(bits), it.values().len())
            }
            Node::Leaf(Leaf::Old(_) | Leaf::Part | Leaf::Repeat(_)) => {
                unreachable!("these have been resolved")
            }
        }
    }
}

pub(super) struct Graph<'a> {
    vertices: SmallVec<[Vertex<'a>; INLINE_VERTICES]>,
    /// The matrix that an earlier pass made of a vertex, for as long as it is needed.
    stored: HashMap<usize, GpuMat>,
}

impl<'a> Graph<'a> {
    /// The graph of flattened and checked `nodes`.
    pub(super) fn of(nodes: &'a [Node<'a>]) -> Self {
        type List<T> = SmallVec<[T; INLINE_VERTICES]>;
        let mut graph = Self { vertices: SmallVec::new(), stored: HashMap::new() };
        // A few keys are searched one by one, which takes no allocation.
        let (mut few_keys, mut many_keys) = (List::new(), HashMap::new());
        let (mut vertex_of_node, mut stack) = (List::<usize>::new(), List::new());
        for node in nodes {
            let vertex = if let Node::Leaf(Leaf::Repeat(end)) = *node {
                vertex_of_node[end]
            } else {
                let mut operands = [0; 3];
                let taken = stack.drain(stack.len() - node.arity()..);
                operands.iter_mut().zip(taken).for_each(|(operand, vertex)| *operand = vertex);
                let (key, new) = (Key::of(node, operands), graph.vertices.len());
                let vertex = match nodes.len() {
                    ..=INLINE_VERTICES => {
                        few_keys.iter().position(|known| *known == key).unwrap_or_else(|| {
                            few_keys.push(key);
                            new
                        })
                    }
                    _ => *many_keys.entry(key).or_insert(new),
                };
                if vertex == new {
                    graph.add(node, operands);
                }
                vertex
            };
            vertex_of_node.push(vertex);
            stack.push(vertex);
        }
        graph
    }

    fn add(&mut self, node: &'a Node<'a>, operands: [usize; 3]) {
        let (mut size, mut needs) = (1usize, [0; 3]);
        for (need, &operand) in needs.iter_mut().zip(&operands[..node.arity()]) {
            let operand = &mut self.vertices[operand];
            operand.uses += 1;
            (size, *need) = (size.saturating_add(operand.size), operand.need);
        }
        // The neediest operand is computed first, and each later one beside those before it.
        needs.sort_unstable();
        let need = needs
            .iter()
            .rev()
            .zip(0..)
            .map(|(need, kept)| if *need > 0 { need + kept } else { 1 })
            .max();
        self.vertices.push(Vertex { node, operands, uses: 0, size, need: need.unwrap_or(1) });
    }

    /// The vertex of the whole expression.
    pub(super) fn root(&self) -> usize {
        self.vertices.len() - 1
    }

    /// The matrix that holds `vertex`, if a pass has stored it.
    pub(super) fn stored(&self, vertex: usize) -> Option<&GpuMat> {
        self.stored.get(&vertex)
    }

    /// Whether a program has to compute `vertex`, and cannot just read it.
    pub(super) fn is_computed(&self, vertex: usize) -> bool {
        self[vertex].node.arity() > 0 && self.stored(vertex).is_none()
    }

    /// Makes `vertex` a matrix, and drops those that only it needed.
    pub(super) fn store(&mut self, vertex: usize, matrix: GpuMat) {
        let mut released = self[vertex].operands().to_vec();
        while let Some(operand) = released.pop() {
            self.vertices[operand].uses -= 1;
            if self[operand].uses == 0 && self.stored.remove(&operand).is_none() {
                released.extend(self[operand].operands());
            }
        }
        self.stored.insert(vertex, matrix);
    }

    /// Every operator after its operands, in the order that keeps the fewest values at once.
    pub(super) fn schedule(&self) -> Vec<usize> {
        let (mut order, mut is_seen) = (Vec::new(), vec![false; self.vertices.len()]);
        let mut path = vec![self.root()];
        while let Some(&vertex) = path.last() {
            let unseen =
                self[vertex].operands().iter().filter(|&&it| !is_seen[it] && self.is_computed(it));
            match unseen.max_by_key(|&&operand| self[operand].need) {
                Some(&operand) => path.push(operand),
                None => {
                    is_seen[vertex] = true;
                    order.extend(path.pop());
                }
            }
        }
        order
    }
}

impl<'a> std::ops::Index<usize> for Graph<'a> {
    type Output = Vertex<'a>;

    fn index(&self, vertex: usize) -> &Vertex<'a> {
        &self.vertices[vertex]
    }
}

/// The operators that a program for one vertex has to compute, each after its operands.
#[derive(Default)]
pub(super) struct Subgraph(pub(super) SmallVec<[Member; INLINE_VERTICES]>);

/// An operator of a [`Subgraph`].
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub(super) vertex: usize,
    /// How many operands within the subgraph it is.
    pub(super) uses: usize,
    /// The shelves that computing it takes, if nothing in it is shared.
    pub(super) shelves: usize,
}

impl Subgraph {
    /// Hardly any more fit a program, and this bounds every recursion over a subgraph.
    const MAX_OPERATORS: usize = 64;

    /// `None` if `root` is too large for a program.
    pub(super) fn of(graph: &Graph<'_>, root: usize) -> Option<Self> {
        let (mut subgraph, mut room) = (Self::default(), Self::MAX_OPERATORS);
        subgraph.visit(graph, root, &mut room).map(|()| subgraph)
    }

    pub(super) fn get(&self, vertex: usize) -> Option<Member> {
        self.0.iter().rfind(|member| member.vertex == vertex).copied()
    }

    fn visit(&mut self, graph: &Graph<'_>, vertex: usize, room: &mut usize) -> Option<()> {
        if !graph.is_computed(vertex) {
            return Some(());
        }
        if let Some(known) = self.0.iter_mut().find(|member| member.vertex == vertex) {
            known.uses += 1;
            return Some(());
        }
        *room = room.checked_sub(1)?;
        graph[vertex]
            .operands()
            .iter()
            .try_for_each(|&operand| self.visit(graph, operand, room))?;
        let of = |operand| self.get(operand).map(|member| member.shelves);
        let of_pair = |left, right| match (of(left), of(right)) {
            (Some(left), Some(right)) if left == right => left + 1,
            (left, right) => left.max(right).unwrap_or(0),
        };
        let shelves = match *graph[vertex].operands() {
            [left, right] => of_pair(left, right),
            [condition, then, otherwise] => {
                of(condition).unwrap_or(0).max(1 + of_pair(then, otherwise))
            }
            ref operands => of(operands[0]).unwrap_or(0),
        };
        self.0.push(Member { vertex, uses: 1, shelves });
        Some(())
    }
}
