//! Random programs on many threads and streams, against a model that does one thing at a time.
//!
//! The threads share matrices behind locks, which they hold only while they enqueue. They change
//! the model under the same locks, so it has the program's order. The device runs far behind, and
//! each result is checked long after it was asked for. Parts of each program are in batches.

mod model;
mod worker;

use std::sync::RwLock;
use std::{array, thread};

use gpu_core::extend::graph_count;
use gpu_core::{Device, DeviceId, Stream};

use self::model::{Modelled, SIZE};
use self::worker::Worker;
use crate::support::{device, gpu_stream, setting, threads};
use crate::{heap, turn};

/// Memory is measured between rounds, and the first two fill the caches.
const ROUNDS: u64 = 10;

struct World {
    streams: [Stream; 4],
    matrices: [RwLock<Modelled>; 12],
}

/// Bytes in use, once all work has finished and the pools are empty.
#[derive(Clone, Copy, Debug)]
struct Usage {
    heap: usize,
    /// With what the driver holds. Only Linux tells.
    resident: usize,
    gpu: usize,
}

impl Usage {
    fn of(device: &Device) -> Self {
        device.trim().unwrap();
        let memory = device.memory().unwrap();
        Self {
            heap: heap::live_bytes(),
            resident: heap::resident_bytes(),
            gpu: match device.id() {
                DeviceId::Cpu => 0,
                _ => memory.total.unwrap() - memory.free.unwrap(),
            },
        }
    }
}

/// Gives the usage when warm, and at the end.
fn run(device: &Device, operations: u64) -> [Usage; 2] {
    assert!(operations > 0, "a run of no operations would prove nothing");
    let mut random = fastrand::Rng::with_seed(setting("GPUMAT_TEST_SEED").unwrap_or(1));
    let streams: [_; 4] = array::from_fn(|_| device.stream().unwrap());
    // One stream leaves the ordering of reused memory to the driver.
    streams[3].pool().set_enabled(false);
    // A stream's first reduction allocates its scratch memory, which a short run may reach late.
    for stream in &streams {
        assert_eq!(stream.sum(&stream.zeros::<u8>(SIZE).unwrap()).unwrap().wait(), Ok(0));
    }
    let matrices = array::from_fn(|_| RwLock::new(Modelled::random(&streams[0], &mut random)));
    let world = World { streams, matrices };

    let own: Vec<_> = (0..threads()).map(|_| device.stream().unwrap()).collect();
    let mut graphs = 0;

    let usage = (0..ROUNDS).map(|_| {
        thread::scope(|scope| {
            for own in &own {
                let worker = Worker::new(&world, own, random.fork());
                scope.spawn(move || worker.run(operations.div_ceil(ROUNDS * threads())));
            }
        });
        for matrix in &world.matrices {
            matrix.read().unwrap().check(&world.streams[0]);
        }
        graphs += world.streams.iter().chain(&own).map(graph_count).sum::<usize>();
        Usage::of(device)
    });
    let usage: Vec<_> = usage.collect();
    let [warm, last] = [usage[1], usage[usage.len() - 1]];
    println!(
        "{operations} operations and {graphs} graphs on {device}: {warm:?} when warm, {last:?} at the end"
    );
    assert!(graphs > 0 || device.id() == DeviceId::Cpu || operations < 100_000);
    // Lists of spare mailboxes and events still double now and then, by tens of kilobytes.
    assert!(last.heap <= warm.heap + (128 << 10), "{usage:#?}");
    [warm, last]
}

#[test]
fn random_programs_agree_with_the_model() {
    let _turn = turn();
    run(&device(), setting("GPUMAT_TEST_OPERATIONS").unwrap_or(24_000));
}

#[test]
#[ignore = "needs a GPU that no other process uses"]
fn a_million_operations_leave_memory_flat() {
    let _turn = turn();
    let [warm, last] = run(gpu_stream().device(), 1_000_000);
    assert!(
        last.gpu <= warm.gpu && last.resident <= warm.resident + (8 << 20),
        "{warm:?} {last:?}"
    );
}
