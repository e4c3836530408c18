//! Memory stays near what is alive, and time near the work, however much there is of either.

use std::thread;
use std::time::{Duration, Instant};

use gpu_core::{Device, DeviceId, HostMem, HostMemKind, Size};
use rstest::rstest;

use crate::support::{gpu_stream, range, stream};
use crate::{heap, turn};

/// What the host holds: with a GPU's page-locked memory where Linux tells, and else the heap.
fn host_bytes(device: &Device) -> usize {
    match device.id() {
        DeviceId::Cpu => heap::live_bytes(),
        _ => heap::resident_bytes(),
    }
}

#[rstest]
#[case::two_streams(|_| 9000, false)]
#[case::growing_frames(|number| 8000 + 5 * number, false)]
#[case::small_frames_of_many_sizes(|number| 1000 + number * 37 % 2000, false)]
#[case::a_stream_for_each_frame(|_| 9000, true)]
#[ignore = "needs a GPU that no other process uses"]
fn frames_that_are_dropped_one_at_a_time_do_not_pile_up(
    #[case] side: fn(usize) -> usize,
    #[case] new_streams: bool,
) {
    let (_turn, producer, consumer) = (turn(), gpu_stream(), gpu_stream());
    let mut darkest = consumer.filled::<f32>(Size::new(9500, 9500), 1e9).unwrap();
    let device = consumer.device();
    device.trim().unwrap();
    let before = device.memory().unwrap().free.unwrap();
    consumer.on_complete(|_| thread::sleep(Duration::from_millis(300))).unwrap();
    for number in 0..300 {
        let size = Size::new(side(number), side(number));
        let producer = if new_streams { gpu_stream() } else { producer.clone() };
        let frame = producer.filled::<f32>(size, 300 - number).unwrap();
        for _ in 0..3 {
            consumer.min_assign(darkest.roi_mut(size.into()).unwrap(), &frame).unwrap();
        }
    }
    assert_eq!(consumer.min_max(&darkest).unwrap().wait().unwrap().unwrap().min, 1.0);
    let taken = before - device.memory().unwrap().free.unwrap();
    let allowed = (512 << 20) + 5 * 4 * (0..300).map(side).max().unwrap().pow(2);
    assert!(taken <= allowed, "{} MiB", taken >> 20);
    device.trim().unwrap();
}

#[test]
#[ignore = "needs a GPU that no other process uses"]
fn frames_that_are_dropped_with_their_streams_do_not_pile_up() {
    let (_turn, device, size) = (turn(), gpu_stream().device().clone(), Size::new(9000, 9000));
    device.trim().unwrap();
    let before = device.memory().unwrap().free.unwrap();
    for _ in 0..60 {
        let stream = gpu_stream();
        stream.pool().set_enabled(false);
        let _frame = stream.filled::<f32>(size, 1).unwrap();
        stream.on_complete(|_| thread::sleep(Duration::from_millis(20))).unwrap();
    }
    let taken = before - device.memory().unwrap().free.unwrap();
    assert!(taken <= 6 * 4 * size.area(), "{} MiB", taken >> 20);
    device.trim().unwrap();
    assert!(before.saturating_sub(device.memory().unwrap().free.unwrap()) < 4 * size.area());
}

#[test]
#[ignore = "needs a GPU that no other process uses"]
fn tiny_frames_that_two_streams_have_used_do_not_pile_up() {
    let (_turn, producer, consumer) = (turn(), gpu_stream(), gpu_stream());
    producer.pool().set_enabled(false);
    let (device, size) = (consumer.device(), Size::new(400, 400));
    let mut darkest = consumer.filled::<u8>(size, 9).unwrap();
    device.trim().unwrap();
    let before = device.memory().unwrap().free.unwrap();
    for _ in 0..20_000 {
        consumer.min_assign(&mut darkest, &producer.filled::<u8>(size, 3).unwrap()).unwrap();
    }
    assert_eq!(range(&consumer, &darkest), (3, 3));
    let taken = before.saturating_sub(device.memory().unwrap().free.unwrap());
    assert!(taken <= 384 << 20, "{} MiB", taken >> 20);
}

#[test]
#[ignore = "needs a GPU"]
fn an_allocation_does_not_wait_forever_for_work_that_waits_for_the_host() {
    let (_turn, held, other) = (turn(), gpu_stream(), gpu_stream());
    let (size, (open, gate)) = (Size::new(16_384, 16_384), std::sync::mpsc::channel::<()>());
    held.pool().set_enabled(false);
    let frames = [(); 4].map(|()| held.zeros::<u8>(size).unwrap());
    held.on_complete(move |_| _ = gate.recv_timeout(Duration::from_secs(20))).unwrap();
    drop(frames);
    drop(other.zeros::<u8>(size).unwrap());
    assert!(!held.is_complete().unwrap());
    drop(open);
    held.device().trim().unwrap();
}

#[test]
#[ignore = "needs a GPU"]
fn one_slow_stream_holds_up_no_allocation_on_others() {
    let (_turn, slow, (open, gate)) = (turn(), gpu_stream(), std::sync::mpsc::channel::<()>());
    slow.pool().set_enabled(false);
    let small = slow.zeros::<u8>(Size::new(1024, 1024)).unwrap();
    slow.on_complete(move |_| _ = gate.recv_timeout(Duration::from_secs(20))).unwrap();
    drop(small);
    for _ in 0..10 {
        let other = gpu_stream();
        other.pool().set_enabled(false);
        drop(other.zeros::<u8>(Size::new(10_000, 10_000)).unwrap());
    }
    assert!(!slow.is_complete().unwrap());
    drop(open);
    slow.device().trim().unwrap();
}

#[test]
#[ignore = "needs a GPU"]
fn memory_can_be_wrapped_under_a_lock_that_its_owners_take() {
    static POOL: std::sync::Mutex<()> = std::sync::Mutex::new(());
    struct Lease;
    impl Drop for Lease {
        fn drop(&mut self) {
            drop(POOL.lock());
        }
    }
    let (_turn, stream, size) = (turn(), gpu_stream(), Size::new(16_384, 16_384));
    let (image, pool) = (stream.filled::<u8>(size, 1).unwrap(), POOL.lock());
    for _ in 0..6 {
        // SAFETY: the image is only read, and outlives all the work.
        let frame = unsafe { stream.wrap::<u8>(image.as_ptr().cast_mut(), size, Lease) };
        assert_eq!(range(&stream, &frame.unwrap()), (1, 1));
    }
    drop(pool);
    stream.device().trim().unwrap();
}

#[test]
#[ignore = "needs a GPU"]
fn memory_of_others_that_is_dropped_in_flight_does_not_pile_up() {
    let (_turn, stream, size) = (turn(), gpu_stream(), Size::new(8192, 8192));
    let (image, owners) = (stream.filled::<u8>(size, 1).unwrap(), std::sync::Arc::new(()));
    stream.on_complete(|_| thread::sleep(Duration::from_millis(300))).unwrap();
    for _ in 0..40 {
        // SAFETY: the image is only read, and outlives all the work.
        let frame = unsafe { stream.wrap::<u8>(image.as_ptr().cast_mut(), size, owners.clone()) };
        drop(stream.min_max(&frame.unwrap()).unwrap());
        assert!(std::sync::Arc::strong_count(&owners) <= 8);
    }
    let before = host_bytes(stream.device());
    for _ in 0..20 {
        let mut pinned = HostMem::zeros(stream.device(), size, HostMemKind::PageLocked).unwrap();
        stream.on_complete(|_| thread::sleep(Duration::from_millis(100))).unwrap();
        stream.download_async(&image, &mut pinned).unwrap();
        assert!(host_bytes(stream.device()) <= before + 7 * size.area());
    }
    stream.device().trim().unwrap();
}

#[test]
fn trimming_frees_the_room_of_large_results() {
    let (_turn, stream) = (turn(), stream());
    let planes = stream.zeros_nd::<u8>(&[1 << 19, 1, 1]).unwrap();
    let kept =
        stream.min_max_loc_planes(planes.slice(std::slice::from_ref(&(0..9000))).unwrap()).unwrap();
    stream.device().trim().unwrap();
    let before = host_bytes(stream.device());
    drop(stream.min_max_loc_planes(&planes).unwrap());
    assert!(host_bytes(stream.device()) >= before + (15 << 20));
    stream.device().trim().unwrap();
    assert!(host_bytes(stream.device()) <= before + (4 << 20));
    assert_eq!(kept.wait().unwrap()[8999].map(|found| found.max), Some(0));
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}

/// Room for a busy machine in a comparison of times.
const SLACK: Duration = Duration::from_millis(200);

#[test]
fn many_results_take_no_longer_to_drop_than_to_make() {
    let (_turn, stream) = (turn(), stream());
    let image = stream.filled::<u8>(Size::new(1, 1), 1).unwrap();
    let (results, making) =
        timed(|| (0..100_000).map(|_| stream.sum(&image).unwrap()).collect::<Vec<_>>());
    assert_eq!(results[99_999].wait(), Ok(1));
    let ((), dropping) = timed(|| drop(results));
    assert!(dropping < making + SLACK, "{dropping:?} against {making:?}");
    stream.device().trim().unwrap();
}

/// On the CPU, as the driver's own time to make a stream grows with their number.
#[test]
fn the_last_of_many_streams_cost_what_the_first_did() {
    let stream = || Device::cpu().unwrap().stream().unwrap();
    let (_turn, own) = (turn(), stream());
    let image = own.filled::<u8>(Size::new(1, 1), 1).unwrap();
    let batch = |count| timed(|| (0..count).map(|_| stream()).collect::<Vec<_>>());
    let [(_first, early), (_middle, _), (last, late)] = [3000, 24_000, 3000].map(batch);
    assert!(late < 3 * early + SLACK, "{late:?} against {early:?}");
    assert_eq!(range(&last[2999], &image), (1, 1));
}

#[test]
fn a_sum_of_five_channels_costs_little_more_than_one_of_four() {
    let (_turn, stream) = (turn(), Device::cpu().unwrap().stream().unwrap());
    let size = Size::new(1000, 500);
    let (four, five) =
        (stream.zeros::<[u8; 4]>(size).unwrap(), stream.zeros::<[u8; 5]>(size).unwrap());
    let [four, five] = [four.into_dyn(), five.into_dyn()].map(|image| {
        (0..10).map(|_| timed(|| stream.sum(&image).unwrap().wait().unwrap()).1).min().unwrap()
    });
    assert!(five < 5 * four, "{five:?} against {four:?}");
}
