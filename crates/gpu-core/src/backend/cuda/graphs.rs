//! The sequences of kernels that a stream has lately sent, and graphs of those that recur.
//!
//! A graph is never replayed blindly. Each of its kernels is first given the shape and the parameters
//! of the launch that it now stands for, so it does just what the launches would have done.

use std::mem;

use gpu_sys::{Chain, Context, Graph, Result, Stream};

use super::launches::Launches;

/// The most sequences that a stream remembers.
const MAX_SEQUENCES: usize = 32;
/// A shorter sequence gains nothing from a graph.
const FEWEST_LAUNCHES: usize = 3;
/// How often a sequence is sent one launch at a time, before it is worth the making of a graph.
const TRIAL_RUNS: u32 = 8;

#[derive(Default)]
struct Sequence {
    /// Dropped before the kernels that it runs.
    graph: Option<Graph>,
    /// The last that were sent, which are those in the graph.
    launches: Launches,
    runs: u32,
}

/// The most recently sent is the last.
#[derive(Default)]
pub(super) struct Graphs(Vec<Sequence>);

impl Graphs {
    /// Enqueues `launches`, as far as the first that fails, and leaves none there.
    ///
    /// # Safety
    /// Each must be sound to launch on `stream` now.
    pub(super) unsafe fn send(&mut self, launches: &mut Launches, stream: &Stream) -> Result<()> {
        let outcome;
        // SAFETY: the caller's promise is the same.
        unsafe {
            if launches.len() < FEWEST_LAUNCHES {
                outcome = one_by_one(launches, stream);
            } else {
                let sequence = self.sequence_of(launches);
                outcome = sequence.send(launches, stream);
                mem::swap(&mut sequence.launches, launches);
            }
        }
        launches.clear();
        outcome
    }

    /// How many graphs there are.
    pub(super) fn count(&self) -> usize {
        self.0.iter().filter(|sequence| sequence.graph.is_some()).count()
    }

    /// The sequence with those kernels, or else a new one in place of the longest unused.
    fn sequence_of(&mut self, launches: &Launches) -> &mut Sequence {
        let sequence = match self.0.iter().rposition(|it| it.launches.has_kernels_of(launches)) {
            Some(index) => self.0.remove(index),
            None if self.0.len() < MAX_SEQUENCES => Sequence::default(),
            None => Sequence { launches: self.0.remove(0).launches, ..Sequence::default() },
        };
        self.0.push(sequence);
        self.0.last_mut().expect("one has just been added")
    }
}

impl Sequence {
    /// If the driver cannot make or launch the graph, the trial starts again.
    unsafe fn send(&mut self, launches: &Launches, stream: &Stream) -> Result<()> {
        // SAFETY: as for `Graphs::send`. The graph then holds exactly these launches.
        unsafe {
            if self.runs == TRIAL_RUNS {
                self.graph = self.graph_of(launches, stream.context()).ok();
                if self.graph.as_mut().is_some_and(|graph| graph.launch(stream).is_ok()) {
                    return Ok(());
                }
                (self.graph, self.runs) = (None, 0);
            }
            self.runs += 1;
            one_by_one(launches, stream)
        }
    }

    fn graph_of(&mut self, launches: &Launches, context: &Context) -> Result<Graph> {
        let Some(mut graph) = self.graph.take() else {
            let mut chain = Chain::new(context)?;
            for call in launches.calls() {
                // SAFETY: these are the kernel's parameters, and the sequence keeps it loaded.
                unsafe { chain.push(call.function, call.shape, &call.parameters()) }?;
            }
            return chain.finish();
        };
        for (index, (new, old)) in launches.calls().zip(self.launches.calls()).enumerate() {
            if new != old {
                // SAFETY: as above.
                unsafe { graph.change(index, new.function, new.shape, &new.parameters()) }?;
            }
        }
        Ok(graph)
    }
}

unsafe fn one_by_one(launches: &Launches, stream: &Stream) -> Result<()> {
    // SAFETY: as for `Graphs::send`.
    launches
        .calls()
        .try_for_each(|it| unsafe { stream.launch(it.function, it.shape, &it.parameters()) })
}
