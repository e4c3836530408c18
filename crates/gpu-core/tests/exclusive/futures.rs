//! Awaiting results, events and transfers while their stream is held shut.

use std::pin::pin;
use std::task::{Context, Waker};
use std::time::{Duration, Instant};
use std::{mem, thread};

use gpu_core::{EventOptions, Size};
use pollster::block_on;

use crate::races::{Gate, filled, pinned, warm_stream};
use crate::support::{range, stream};
use crate::turn;

fn is_pending(future: impl IntoFuture) -> bool {
    pin!(future.into_future()).poll(&mut Context::from_waker(Waker::noop())).is_pending()
}

#[test]
fn what_is_awaited_can_move_to_another_thread() {
    let (_turn, stream) = (turn(), stream());
    let (image, mut host) = (filled(&stream, 3), pinned(&stream, 0));
    let mut event = stream.device().event(EventOptions::default()).unwrap();
    let total = stream.sum(&image).unwrap();
    let nothing = stream.min_max(&stream.zeros::<u8>(Size::default()).unwrap()).unwrap();
    stream.download_async(&image, &mut host).unwrap();
    event.record(&stream).unwrap();
    let task = async move {
        (&event).await.unwrap();
        host.transfers().await.unwrap();
        assert_eq!((host.as_slice().unwrap()[0], nothing.await.unwrap()), (3, None));
        [(&total).await.unwrap(), total.await.unwrap()]
    };
    assert_eq!(thread::spawn(|| block_on(task)).join().unwrap(), [30_000; 2]);
}

#[test]
#[ignore = "needs a GPU"]
fn each_future_waits_for_its_own_work_and_for_no_later() {
    let (_turn, stream) = (turn(), warm_stream());
    let (mut image, mut host) = (filled(&stream, 1), pinned(&stream, 0));
    let mut event = stream.device().event(EventOptions::default()).unwrap();
    let gate = Gate::shut(&stream);
    stream.fill(&mut image, 7).unwrap();
    let found = stream.min_max(&image).unwrap();
    stream.download_async(&image, &mut host).unwrap();
    event.record(&stream).unwrap();
    let _later = Gate::shut(&stream);
    assert!(is_pending(&found) && is_pending(&event) && is_pending(host.transfers()));

    gate.open_late();
    let start = Instant::now();
    block_on(async {
        assert_eq!(found.await.unwrap().unwrap().max, 7);
        host.transfers().await.unwrap();
        (&event).await.unwrap();
    });
    assert_eq!(host.as_slice().unwrap()[0], 7);
    assert!(start.elapsed() < Duration::from_secs(5) && !stream.is_complete().unwrap());
}

#[test]
#[ignore = "needs a GPU"]
fn a_future_may_be_dropped_or_forgotten_in_flight() {
    let (_turn, stream) = (turn(), warm_stream());
    let (image, other) = (filled(&stream, 1), filled(&stream, 2));
    let gate = Gate::shut(&stream);
    assert!(is_pending(stream.min_max(&image).unwrap()));
    let borrowed = stream.min_max(&image).unwrap();
    let mut forgotten = (&borrowed).into_future();
    assert!(is_pending(&mut forgotten));
    mem::forget(forgotten);
    drop((borrowed, image));
    gate.open_late();
    assert_eq!(range(&stream, &other), (2, 2));
}
