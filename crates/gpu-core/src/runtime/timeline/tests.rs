//! Random programs on model streams, whose vector clocks say what is ordered after what.

use std::any::Any;
use std::time::Duration;

use gpu_kernels::engine::access::form::Form;
use gpu_kernels::engine::access::plane::Plane;
use gpu_kernels::engine::run::gather::{GatherEntry, GatherJob};

use super::*;
use crate::backend::{Callback, Launch};

const STREAMS: usize = 6;

/// For each stream, how many of its operations are sure to have finished.
type Clock = [u64; STREAMS];

#[derive(Default)]
struct Model {
    clock: Mutex<Clock>,
    event_calls: AtomicU64,
}

struct ModelMarker(Mutex<Clock>);

fn clock_of(marker: &dyn Marker) -> &Mutex<Clock> {
    &(marker as &dyn Any).downcast_ref::<ModelMarker>().unwrap().0
}

impl Marker for ModelMarker {
    fn is_reached(&self) -> Result<bool> {
        Ok(false)
    }

    fn synchronize(&self) -> Result<()> {
        unreachable!("ordering must not block the host")
    }

    fn since(&self, _: &dyn Marker) -> Result<Duration> {
        unreachable!("the model has no time")
    }
}

/// A stream that never finishes anything by itself.
impl Queue for Arc<Model> {
    fn plain_marker(&self) -> Result<Arc<dyn Marker>> {
        Ok(Arc::new(ModelMarker(Mutex::default())))
    }

    fn record(&self, marker: &dyn Marker) -> Result<()> {
        self.event_calls.fetch_add(1, Ordering::Relaxed);
        *clock_of(marker).lock() = *self.clock.lock();
        Ok(())
    }

    fn wait_for(&self, marker: &dyn Marker) -> Result<()> {
        self.event_calls.fetch_add(1, Ordering::Relaxed);
        let theirs = *clock_of(marker).lock();
        for (ours, theirs) in self.clock.lock().iter_mut().zip(theirs) {
            *ours = theirs.max(*ours);
        }
        Ok(())
    }

    fn is_idle(&self) -> Result<bool> {
        Ok(false)
    }

    fn synchronize(&self) -> Result<()> {
        unreachable!("ordering must not block the host")
    }

    unsafe fn zero(&self, _: *mut u8, _: usize) -> Result<()> {
        unreachable!("the model has no memory")
    }

    unsafe fn copy(&self, _: Plane, _: Plane, _: usize, _: usize) -> Result<()> {
        unreachable!("the model has no memory")
    }

    unsafe fn launch(&self, _: &Launch<'_>) -> Result<()> {
        unreachable!("the model has no kernels")
    }

    unsafe fn gather(
        &self,
        _: &GatherEntry,
        _: &GatherJob,
        _: backend::Parameter,
        _: Form,
    ) -> Result<()> {
        unreachable!("the model has no kernels")
    }

    fn call_back(&self, _: Callback) -> Result<()> {
        unreachable!("the model has no host")
    }
}

struct Streams([(Arc<Model>, Arc<Timeline>); STREAMS]);

impl Streams {
    fn new() -> Self {
        Self(std::array::from_fn(|_| {
            let model = Arc::<Model>::default();
            (model.clone(), Timeline::new(Box::new(model)))
        }))
    }

    /// Submits one operation, and gives its clock.
    fn run(&self, stream: usize, uses: &[(&Record, Access)]) -> Clock {
        let (model, timeline) = &self.0[stream];
        let tick = |_: &dyn Queue| {
            let mut clock = model.clock.lock();
            clock[stream] += 1;
            Ok(*clock)
        };
        timeline.submit(uses, tick).unwrap()
    }

    fn event_calls(&self) -> u64 {
        self.0.iter().map(|(model, _)| model.event_calls.load(Ordering::Relaxed)).sum()
    }
}

#[test]
fn every_conflicting_pair_of_a_random_program_is_ordered() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..300 {
        let streams = Streams::new();
        let records: [Record; 4] = Default::default();
        let mut history: [Vec<(usize, u64, Access)>; 4] = Default::default();
        for _ in 0..100 {
            let stream = random.usize(..STREAMS);
            let operands: Vec<_> = (0..random.usize(1..=3))
                .map(|_| {
                    (
                        random.usize(..4),
                        if random.u8(..4) == 0 { Access::Write } else { Access::Read },
                    )
                })
                .collect();
            let uses: Vec<_> =
                operands.iter().map(|&(buffer, access)| (&records[buffer], access)).collect();
            let clock = streams.run(stream, &uses);
            for (buffer, access) in operands {
                for &(earlier_stream, tick, earlier) in &history[buffer] {
                    let conflicts = access == Access::Write || earlier == Access::Write;
                    assert!(!conflicts || clock[earlier_stream] >= tick);
                }
                history[buffer].push((stream, clock[stream], access));
            }
        }
    }
}

#[test]
fn events_are_spent_only_on_new_conflicts() {
    let (streams, record) = (Streams::new(), Record::default());
    for access in [Access::Write, Access::Read, Access::Write] {
        streams.run(0, &[(&record, access)]);
    }
    assert_eq!(streams.event_calls(), 0, "one stream needs none");

    for stream in [1, 2, 1, 0, 2] {
        let clock = streams.run(stream, &[(&record, Access::Read)]);
        assert_eq!(clock[1].min(clock[2]), 0, "readers do not wait for each other");
    }
    assert_eq!(streams.event_calls(), 3, "one record, and one wait for each other reader");
}
