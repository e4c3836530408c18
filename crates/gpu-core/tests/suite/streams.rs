//! Streams, threads, events and callbacks.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use gpu_core::{Error, EventOptions, GpuMat, Size, Stream};

use crate::support::{Gate, device, gpu_stream, stream, upload};

pub(crate) const SIZE: Size = Size::new(1000, 300);

pub(crate) fn range(stream: &Stream, image: &GpuMat<u8>) -> (u8, u8) {
    let range = stream.min_max(image).unwrap().wait().unwrap().unwrap();
    (range.min, range.max)
}

/// An image of `value`, with the kernels of these tests loaded.
pub(crate) fn filled(stream: &Stream, value: u8) -> GpuMat<u8> {
    let image = stream.max(&stream.zeros::<u8>(SIZE).unwrap(), value).unwrap();
    assert_eq!(range(stream, &image), (value, value));
    image
}

#[test]
fn threads_get_their_own_results_on_own_and_shared_streams() {
    let shared = stream();
    thread::scope(|scope| {
        for k in 0..8 {
            let shared = &shared;
            scope.spawn(move || {
                let own = stream();
                let image = upload(&own, 200, &[k; 200 * 150]);
                for round in 0..1000 {
                    assert_eq!(range(if round % 2 == 0 { &own } else { shared }, &image), (k, k));
                }
            });
        }
    });
}

#[test]
fn results_outlive_their_matrices_and_streams_and_may_be_abandoned() {
    let stream = stream();
    let mut image = filled(&stream, 0);
    let mut kept = Vec::new();
    for value in 1..=200u8 {
        stream.max_assign(&mut image, value).unwrap();
        drop(stream.min_max(&image).unwrap());
        kept.push((value, stream.min_max(&image).unwrap()));
    }
    drop((image, stream));
    for (value, pending) in kept.into_iter().rev() {
        assert_eq!(pending.wait().unwrap().unwrap().min, value);
    }
}

#[test]
fn events_time_the_work_between_them() {
    let stream = stream();
    let [mut start, mut end] = [(); 2].map(|()| device().event(EventOptions::default()).unwrap());
    assert!(end.elapsed_since(&start).is_err(), "nothing was recorded");
    start.record(&stream).unwrap();
    start.synchronize().unwrap();
    stream.then(|_| thread::sleep(Duration::from_millis(20))).unwrap();
    end.record(&stream).unwrap();
    assert!(end.elapsed_since(&start).unwrap() >= Duration::from_millis(19));
    assert!(end.is_complete().unwrap() && stream.is_complete().unwrap());
}

#[test]
fn a_callback_may_drop_and_panic_but_not_use_a_device() {
    let (stream, other) = (stream(), stream());
    let image = filled(&other, 1);
    let (sender, receiver) = mpsc::channel();
    let callback = move |status| {
        sender.send((status, other.min_max(&image).map(drop))).unwrap();
        drop((image, other));
        panic!("this ends only the callback");
    };
    stream.then(callback).unwrap();
    assert_eq!(receiver.recv().unwrap(), (Ok(()), Err(Error::InCallback)));
    filled(&stream, 2);
}

#[test]
#[ignore = "needs a GPU"]
fn a_read_waits_for_a_write_on_another_stream() {
    let (a, b) = (gpu_stream(), gpu_stream());
    let mut image = filled(&b, 1);
    let gate = Gate::shut(&a);
    a.max_assign(&mut image, 7).unwrap();
    let pending = b.min_max(&image).unwrap();
    assert!(!pending.is_ready().unwrap());
    gate.open_late();
    assert_eq!(pending.wait().unwrap().map(|range| (range.min, range.max)), Some((7, 7)));
}

#[test]
#[ignore = "needs a GPU"]
fn a_write_waits_for_every_reader() {
    let (slow, quick, writer) = (gpu_stream(), gpu_stream(), gpu_stream());
    let mut image = filled(&writer, 1);
    assert_eq!((range(&slow, &image), range(&quick, &image)), ((1, 1), (1, 1)));
    let gate = Gate::shut(&slow);
    let reads = [slow.min_max(&image).unwrap(), quick.min_max(&image).unwrap()];
    writer.max_assign(&mut image, 7).unwrap();
    gate.open_late();
    assert_eq!(reads.map(|read| read.wait().unwrap().unwrap().max), [1, 1]);
    assert_eq!(range(&quick, &image), (7, 7));
}
