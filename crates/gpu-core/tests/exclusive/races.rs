//! Programs that would race if the library did not order them. Each holds a stream shut, so that
//! work which is not held back with it is sure to overtake.

use std::sync::mpsc;
use std::time::Duration;
use std::{mem, thread};

use gpu_core::{EventOptions, GpuMat, HostMem, HostMemKind, Size, Stream};

use crate::support::{gpu_stream, range};
use crate::{apart, turn};

const SIZE: Size = Size::new(100, 100);

/// Holds a stream shut until it drops.
pub(crate) struct Gate(
    #[expect(dead_code, reason = "dropping it opens the gate")] mpsc::Sender<()>,
);

impl Gate {
    pub(crate) fn shut(stream: &Stream) -> Self {
        let (sender, receiver) = mpsc::channel();
        // The limit turns a deadlock into a failure.
        stream.on_complete(move |_| _ = receiver.recv_timeout(Duration::from_secs(10))).unwrap();
        Self(sender)
    }

    /// Opens the gate once everything else has had ample time, and lets the caller go on meanwhile.
    pub(crate) fn open_late(self) {
        thread::spawn(move || {
            thread::sleep(Duration::from_millis(200));
            drop(self);
        });
    }
}

/// A stream that has all that these tests need. Loading a kernel can wait for every stream.
pub(crate) fn warm_stream() -> Stream {
    let stream = gpu_stream();
    assert_eq!(range(&stream, &stream.copy(&filled(&stream, 1)).unwrap()), (1, 1));
    stream.pool().trim();
    stream
}

pub(crate) fn filled(stream: &Stream, value: u8) -> GpuMat<u8> {
    let image = stream.filled(SIZE, value).unwrap();
    stream.synchronize().unwrap();
    image
}

pub(crate) fn pinned(stream: &Stream, value: u8) -> HostMem<u8> {
    let mut host = HostMem::zeros(stream.device(), SIZE, HostMemKind::PageLocked).unwrap();
    host.as_mut_slice().unwrap().fill(value);
    host
}

#[test]
#[ignore = "needs a GPU"]
fn a_read_waits_for_a_write() {
    let (_turn, a, b) = (turn(), warm_stream(), warm_stream());
    let mut image = filled(&b, 1);
    let gate = Gate::shut(&a);
    a.fill(&mut image, 7).unwrap();
    let pending = b.min_max(&image).unwrap();
    gate.open_late();
    assert_eq!(pending.wait().unwrap().map(|range| (range.min, range.max)), Some((7, 7)));
}

#[test]
#[ignore = "needs a GPU"]
fn a_write_waits_for_both_readers() {
    let (_turn, slow, quick, writer) = (turn(), warm_stream(), warm_stream(), warm_stream());
    let mut image = filled(&writer, 1);
    let gate = Gate::shut(&slow);
    let reads = [slow.min_max(&image).unwrap(), quick.min_max(&image).unwrap()];
    writer.fill(&mut image, 7).unwrap();
    gate.open_late();
    assert_eq!(reads.map(|read| read.wait().unwrap().unwrap().max), [1, 1]);
    assert_eq!(range(&quick, &image), (7, 7));
}

/// Drops a matrix of B's while A has yet to read it, and lets B fill whatever it allocates next.
fn drop_and_reuse(is_pooled: bool) {
    let (_turn, a, b) = (turn(), warm_stream(), warm_stream());
    b.pool().set_enabled(is_pooled);
    let image = filled(&b, 1);
    let gate = Gate::shut(&a);
    let read = a.min_max(&image).unwrap();
    let (address, hits) = (image.as_ptr(), b.pool().stats().hits);
    drop(image);
    thread::sleep(Duration::from_millis(20));
    let successors: Vec<_> = (0..50).map(|_| b.filled::<u8>(SIZE, 9).unwrap()).collect();
    assert!(!is_pooled || (successors[0].as_ptr(), b.pool().stats().hits) == (address, hits + 1));
    assert!(!read.is_ready().unwrap(), "nothing so far may block the host");
    gate.open_late();
    assert_eq!(read.wait().unwrap().unwrap().max, 1);
}

#[test]
#[ignore = "needs a GPU"]
fn a_matrix_dropped_in_flight_is_freed_after_its_reader() {
    drop_and_reuse(false);
}

#[test]
#[ignore = "needs a GPU"]
fn a_pool_reuses_a_buffer_after_its_reader_on_another_stream() {
    drop_and_reuse(true);
}

#[test]
#[ignore = "needs a GPU"]
fn forgetting_things_does_not_lift_the_ordering() {
    // This leaks a stream, after which the device can never be reset.
    apart(|| {
        let (a, b) = (warm_stream(), warm_stream());
        let (mut from, mut to) = (filled(&b, 1), filled(&b, 0));
        let gate = Gate::shut(&a);
        let mut view = to.view_mut();
        a.copy_into(&from, &mut view).unwrap();
        mem::forget((a.min_max(&view).unwrap(), view, a));
        b.fill(&mut from, 9).unwrap();
        gate.open_late();
        assert_eq!(range(&b, &to), (1, 1));
    });
}

#[test]
#[ignore = "needs a GPU"]
fn pinned_memory_is_not_edited_or_freed_under_an_upload() {
    let (_turn, stream) = (turn(), warm_stream());
    let (mut edited, dropped) = (pinned(&stream, 1), pinned(&stream, 2));
    let (mut first, mut second) = (filled(&stream, 0), filled(&stream, 0));
    let gate = Gate::shut(&stream);
    stream.upload_async(&edited, &mut first).unwrap();
    stream.upload_async(&dropped, &mut second).unwrap();
    drop(dropped);
    assert!(!stream.is_complete().unwrap(), "nothing so far may block the host");
    gate.open_late();
    edited.as_mut_slice().unwrap()[9_999] = 0;
    assert_eq!((range(&stream, &first), range(&stream, &second)), ((1, 1), (2, 2)));
}

#[test]
#[ignore = "needs a GPU"]
fn pinned_memory_waits_for_its_download_but_not_for_later_work() {
    let (_turn, stream) = (turn(), warm_stream());
    let (mut host, image) = (pinned(&stream, 0), filled(&stream, 5));
    let before = Gate::shut(&stream);
    stream.download_async(&image, &mut host).unwrap();
    let _after = Gate::shut(&stream);
    before.open_late();
    assert_eq!(host.as_slice().unwrap(), [5; 10_000]);
    assert!(!stream.is_complete().unwrap());
}

#[test]
#[ignore = "needs a GPU"]
fn warm_reductions_do_not_wait_for_another_stream() {
    let (_turn, held, stream) = (turn(), warm_stream(), warm_stream());
    let image = filled(&stream, 3);
    let _gate = Gate::shut(&held);
    drop(held.min_max(&image).unwrap());
    (0..1000).for_each(|_| assert_eq!(range(&stream, &image), (3, 3)));
    assert!(!held.is_complete().unwrap());
}

#[test]
#[ignore = "needs a GPU"]
fn a_stream_waits_for_an_event() {
    let (_turn, a, b) = (turn(), warm_stream(), warm_stream());
    let mut event = a.device().event(EventOptions::default()).unwrap();
    let gate = Gate::shut(&a);
    event.record(&a).unwrap();
    b.wait_for(&event).unwrap();
    thread::sleep(Duration::from_millis(50));
    assert!(!event.is_complete().unwrap() && !b.is_complete().unwrap());
    drop(gate);
    b.synchronize().unwrap();
    assert!(event.is_complete().unwrap());
}

#[test]
#[ignore = "needs a GPU"]
fn only_a_joining_stream_holds_the_null_stream_up() {
    let (_turn, alone) = (turn(), warm_stream());
    let device = alone.device();
    let joining =
        device.stream_with(gpu_core::StreamOptions::default().joining_null_stream()).unwrap();
    let null = device.null_stream().unwrap();
    for (stream, overtakes) in [(&alone, true), (&joining, false)] {
        let mut event = device.event(EventOptions::default()).unwrap();
        let _gate = Gate::shut(stream);
        event.record(&null).unwrap();
        thread::sleep(Duration::from_millis(50));
        assert_eq!(event.is_complete().unwrap(), overtakes);
    }
}

/// The maximum of `image` in every pixel, by way of a result that the host never waits for.
fn spread_maximum(measuring: &Stream, scaling: &Stream, image: &GpuMat<u8>) -> GpuMat<u8> {
    let range = measuring.min_max(image).unwrap();
    scaling.eval(image.expr().min(0) + range.max()).unwrap()
}

#[test]
#[ignore = "needs a GPU"]
fn an_expression_waits_for_a_pending_result_and_the_host_does_not() {
    let (_turn, a, b) = (turn(), warm_stream(), warm_stream());
    let (warm_up, image) = (filled(&b, 1), filled(&b, 7));
    assert_eq!(range(&b, &spread_maximum(&a, &b, &warm_up)), (1, 1));
    let gate = Gate::shut(&a);
    let result = spread_maximum(&a, &b, &image);
    assert!(!a.is_complete().unwrap());
    gate.open_late();
    assert_eq!(range(&b, &result), (7, 7));
}

#[test]
#[ignore = "needs a GPU"]
fn a_dropped_result_is_not_overwritten_before_it_is_read() {
    let (_turn, a, b) = (turn(), warm_stream(), warm_stream());
    let (ones, sevens) = (filled(&b, 1), filled(&b, 7));
    assert_eq!(range(&b, &spread_maximum(&a, &b, &ones)), (1, 1));
    let gate = Gate::shut(&b);
    let result = spread_maximum(&a, &b, &sevens);
    let later = a.min_max(&ones).unwrap();
    gate.open_late();
    assert_eq!(range(&b, &result), (7, 7));
    assert_eq!(later.wait().unwrap().map(|range| range.max), Some(1));
}
