//! Calls on a stream that another library is capturing into a graph.

use std::ptr;
use std::sync::Arc;

use gpu_core::{Error, EventOptions, GpuMat, Stream};
use gpu_sys::raw;
use gpu_sys::types::CU_STREAM_CAPTURE_MODE_GLOBAL;

use crate::races::{filled, pinned, warm_stream};
use crate::support::{gpu_stream, range};
use crate::turn;

/// Captures `work`, which must not spoil the graph, and gives the function that replays it.
fn capture<'s>(stream: &'s Stream, work: impl FnOnce()) -> Box<dyn Fn() + 's> {
    let (handle, mut graph, mut ready) =
        (stream.as_raw().unwrap().cast(), ptr::null_mut(), ptr::null_mut());
    // SAFETY: the stream is alive, and the driver writes one handle in each call.
    unsafe {
        raw::cuStreamBeginCapture_v2(handle, CU_STREAM_CAPTURE_MODE_GLOBAL).unwrap();
        work();
        raw::cuStreamEndCapture(handle, &raw mut graph).unwrap();
        raw::cuGraphInstantiateWithFlags(&raw mut ready, graph, 0).unwrap();
    }
    Box::new(move || {
        // SAFETY: each test keeps its matrices alive, and uses them on this stream alone.
        stream.with_uses(&[], || unsafe { raw::cuGraphLaunch(ready, handle) }).unwrap().unwrap();
    })
}

fn wrapped(stream: &Stream, value: u8) -> GpuMat<u8> {
    let own = filled(stream, value);
    // SAFETY: nothing else reaches the matrix that is the owner.
    unsafe { stream.wrap(own.as_ptr().cast_mut(), own.size(), own) }.unwrap()
}

#[test]
#[ignore = "needs a GPU"]
fn calls_on_wrapped_memory_are_captured_in_a_batch_too() {
    let (_turn, stream) = (turn(), warm_stream());
    let (mut input, mut output) = (wrapped(&stream, 1), wrapped(&stream, 0));
    let replay = capture(&stream, || {
        stream.eval_into(input.expr() * 2, &mut output).unwrap();
        stream.batch(|stream| stream.min_assign(&mut output, 100)).unwrap();
    });
    assert_eq!(range(&stream, &output), (0, 0));
    for (value, expected) in [(7, 14), (70, 100)] {
        stream.fill(&mut input, value).unwrap();
        replay();
        assert_eq!(range(&stream, &output), (expected, expected));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn every_other_call_is_refused_and_leaves_the_graph_whole() {
    let (_turn, stream, other) = (turn(), warm_stream(), warm_stream());
    let (mut theirs, mut ours) = (wrapped(&stream, 1), stream.copy(&filled(&stream, 2)).unwrap());
    let (mut host, mut event) =
        (pinned(&stream, 0), stream.device().event(EventOptions::default()).unwrap());
    let replay = capture(&stream, || {
        stream.fill(&mut theirs, 9).unwrap();
        let refused = [
            stream.fill(&mut ours, 3),
            stream.copy_into(&ours, &mut theirs),
            stream.copy(&theirs).map(drop),
            stream.sum(&theirs).map(drop),
            stream.download(&theirs).map(drop),
            stream.download_async(&theirs, &mut host),
            stream.on_complete(drop),
            stream.wait_for(&event),
            event.record(&stream),
            stream.synchronize(),
            stream.is_complete().map(drop),
            // It would have to wait for the captured stream.
            other.fill(&mut ours, 4),
        ];
        assert_eq!(refused, [const { Err(Error::Captured) }; 12]);
        stream.device().trim().unwrap();
    });
    replay();
    assert_eq!([range(&stream, &theirs), range(&other, &ours)], [(9, 9), (2, 2)]);
}

#[test]
#[ignore = "needs a GPU"]
fn memory_that_is_dropped_in_a_capture_is_released_after_it() {
    let (_turn, stream, owner) = (turn(), gpu_stream(), Arc::new(()));
    let own = filled(&stream, 1);
    // SAFETY: `own` outlives the wrapper, and is not used meanwhile.
    let lent = unsafe { stream.wrap::<u8>(own.as_ptr().cast_mut(), own.size(), owner.clone()) };
    let _replay = capture(&stream, || {
        drop(lent);
        stream.device().trim().unwrap();
        assert_eq!(Arc::strong_count(&owner), 2);
    });
    stream.device().trim().unwrap();
    assert_eq!(Arc::strong_count(&owner), 1);
}

#[test]
#[ignore = "needs a GPU"]
fn launches_that_a_batch_holds_stay_out_of_a_capture() {
    let (_turn, stream) = (turn(), warm_stream());
    let (handle, mut image, mut graph) =
        (stream.as_raw().unwrap().cast(), filled(&stream, 1), ptr::null_mut());
    let ended = stream.batch(|stream| {
        stream.fill(&mut image, 5)?;
        // SAFETY: the stream is alive.
        unsafe { raw::cuStreamBeginCapture_v2(handle, CU_STREAM_CAPTURE_MODE_GLOBAL) }.unwrap();
        Ok(())
    });
    // SAFETY: the same, and the driver writes one handle.
    unsafe { raw::cuStreamEndCapture(handle, &raw mut graph) }.unwrap();
    assert_eq!((ended, range(&stream, &image)), (Err(Error::Captured), (5, 5)));
}
