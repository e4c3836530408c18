//! Streams, threads, events and callbacks.

use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use gpu_core::{Device, Error, EventOptions, GpuMat, Size, Stream, StreamOptions, Use};

use crate::support::{
    assert_refused, device, download, gpu_stream, range, stream, threads, upload,
};

fn filled(stream: &Stream, value: u8) -> GpuMat<u8> {
    stream.filled(Size::new(1000, 300), value).unwrap()
}

#[test]
fn threads_get_their_own_results_on_own_and_shared_streams() {
    let shared = stream();
    thread::scope(|scope| {
        for k in 0..threads() as u8 {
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
    stream.on_complete(|_| thread::sleep(Duration::from_millis(20))).unwrap();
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
    stream.on_complete(callback).unwrap();
    assert_eq!(receiver.recv().unwrap(), (Ok(()), Err(Error::InCallback)));
    assert_eq!(download(&stream, &upload(&stream, 1, &[2u8])), [2]);
    assert_refused(stream.synchronize(), "a host callback panicked: this ends only the callback");
    assert_eq!(stream.is_complete(), Ok(true));
}

#[test]
fn a_callback_takes_a_result_while_many_more_are_made() {
    let stream = stream();
    let deep = stream.filled::<[u8; 512]>(Size::new(2, 1), 3).unwrap();
    let (early, (sender, receiver)) = (stream.min_max(&deep).unwrap(), mpsc::channel());
    let callback = move |_| {
        thread::sleep(Duration::from_millis(50));
        sender.send(early.wait()).unwrap();
    };
    stream.on_complete(callback).unwrap();
    let many: Vec<_> = (0..40).map(|_| stream.min_max_loc(&deep).unwrap()).collect();
    assert_eq!(receiver.recv().unwrap().unwrap().unwrap().max, 3);
    assert!(many.into_iter().all(|found| found.wait().unwrap()[511].unwrap().min == 3));
}

#[test]
fn every_kind_of_event_can_be_waited_for() {
    let (stream, other, options) = (stream(), stream(), EventOptions::default());
    for (options, has_time) in [
        (options.blocking(), true),
        (options.without_timing(), false),
        (options.interprocess(), false),
    ] {
        let mut event = device().event(options).unwrap();
        event.record(&stream).unwrap();
        other.wait_for(&event).unwrap();
        event.synchronize().unwrap();
        assert!(event.is_complete().unwrap());
        assert_eq!(event.elapsed_since(&event).ok(), has_time.then_some(Duration::ZERO));
        assert_eq!(event.as_raw().is_some(), stream.as_raw().is_some());
    }
}

#[test]
fn every_kind_of_stream_does_work() {
    let device = device();
    let urgent = *device.stream_priorities().unwrap().start();
    let first = device.stream_with(StreamOptions::default().priority(urgent)).unwrap();
    let null = device.null_stream().unwrap();
    assert_eq!(
        (first.priority().unwrap(), first.is_null(), null.is_null()),
        (urgent, false, null.as_raw().is_some())
    );
    assert_eq!(range(&null, &null.max(&filled(&first, 1), 2).unwrap()), (2, 2));
}

#[test]
fn foreign_work_gives_its_value_back_and_a_cpu_has_no_foreign_streams() {
    let stream = stream();
    let mut image = filled(&stream, 1);
    assert_eq!(stream.with_uses(&[Use::write(&mut image)], || 5), Ok(5));
    // SAFETY: the null stream is always valid.
    assert_refused(
        unsafe { Device::cpu().unwrap().wrap_stream(std::ptr::null_mut(), ()) },
        "cannot run a CUDA stream",
    );
}

#[test]
#[ignore = "needs a GPU"]
fn a_foreign_stream_s_owner_lives_as_long_as_its_matrices() {
    let owner = Arc::new(gpu_stream());
    // SAFETY: the stream is of this device, and lives as long as its owner.
    let wrapped =
        unsafe { owner.device().wrap_stream(owner.as_raw().unwrap(), owner.clone()) }.unwrap();
    assert_eq!(wrapped.as_raw(), owner.as_raw());
    let image = filled(&wrapped, 4);
    drop(wrapped);
    assert_eq!((range(&gpu_stream(), &image), Arc::strong_count(&owner)), ((4, 4), 2));
    drop(image);
    assert_eq!(Arc::strong_count(&owner), 1);
}
