//! Sets that many threads join at once, with no lock.
//!
//! Each node has a parent, which only ever gets lower. A root is its own parent, and the lowest of its set.

use gpu_kernels::Update;

/// Nodes, given the way to update the parent of each atomically.
#[derive(Clone, Copy)]
pub(super) struct Forest<F>(pub(super) F);

impl<F: Fn(u32, Update) -> u32> Forest<F> {
    /// The root of `node`. On its way, it halves the path for others.
    #[inline(always)]
    pub(super) fn root(&self, mut node: u32) -> u32 {
        let mut parent = self.0(node, Update::Read);
        while parent < node {
            let grandparent = self.0(parent, Update::Read);
            if grandparent < parent {
                self.0(node, Update::Min(grandparent));
            }
            (node, parent) = (parent, grandparent);
        }
        node
    }

    /// Makes one set of those of `a` and `b`.
    #[inline(always)]
    pub(super) fn join(&self, mut a: u32, mut b: u32) {
        loop {
            (a, b) = (self.root(a), self.root(b));
            let (low, high) = (a.min(b), a.max(b));
            if low == high {
                return;
            }
            // If another thread has given it a parent meanwhile, that one is still to be joined.
            (a, b) = (self.0(high, Update::Min(low)), low);
            if a >= high {
                return;
            }
        }
    }
}
