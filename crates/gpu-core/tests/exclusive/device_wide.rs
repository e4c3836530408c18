//! What concerns a device as a whole.

use std::sync::Arc;

use gpu_core::extend::loaded_kernels;
use gpu_core::{Device, Error, EventOptions, HostMem, HostMemKind, PlainAllocator, Scale, Size};

use crate::support::counting::Counting;
use crate::support::{device, download, gpu_stream, range, stream, upload};
use crate::{apart, turn};

const SIZE: Size = Size::new(640, 480);

#[test]
fn a_warm_loop_allocates_nothing() {
    let _turn = turn();
    let stream = stream();
    let image = stream.filled::<[u8; 3]>(SIZE, [1, 2, 3]).unwrap();
    let round = || {
        let [red, _, blue] = stream.split(&image).unwrap();
        let scaled =
            stream.convert::<f32>(&stream.max(&red, &blue).unwrap(), Scale::new(0.5, 0.0)).unwrap();
        drop(stream.min_max(&red).unwrap());
        assert_eq!(
            stream.min_max_loc(scaled.masked(&blue)).unwrap().wait().unwrap().unwrap().max,
            1.5
        );
    };
    let counts = || {
        stream.device().memory().map(|now| (now.device_allocations, now.host_allocations)).unwrap()
    };
    let cold = counts();
    round();
    let warm = counts();
    (0..if stream.as_raw().is_some() { 1000 } else { 50 }).for_each(|_| round());
    assert!(cold.0 < warm.0);
    assert_eq!(counts(), warm);
}

#[test]
fn running_out_of_memory_releases_the_caches_and_changes_nothing_else() {
    let _turn = turn();
    let (stream, other) = (stream(), stream());
    let kept = stream.filled::<u8>(SIZE, 4).unwrap();
    drop(other.zeros::<u8>(SIZE).unwrap());
    assert_eq!(other.pool().stats().buffers, 1);

    let error = stream.zeros::<u8>(Size::new(1 << 30, 1 << 21)).unwrap_err();
    assert!(
        matches!(error, Error::OutOfMemory { requested, .. } if requested == 1 << 51),
        "{error}"
    );
    assert!(cfg!(not(target_os = "linux")) || error.to_string().ends_with("are free"), "{error}");
    assert_eq!(other.pool().stats().buffers, 0);
    assert_eq!(range(&stream, &stream.max(&kept, 5).unwrap()), (5, 5));
}

#[test]
#[ignore = "needs a GPU"]
fn memory_that_a_cache_holds_is_not_out_of_reach() {
    let _turn = turn();
    let (stream, other) = (gpu_stream(), gpu_stream());
    stream.device().trim().unwrap();
    let free = stream.device().memory().unwrap().free.unwrap();
    let most = Size::new(1 << 20, (free >> 20) * 6 / 10);
    other.pool().set_limits(usize::MAX, 1);
    drop(other.zeros::<u8>(most).unwrap());
    assert!(other.pool().stats().bytes > free / 2);
    assert_eq!(
        range(
            &stream,
            &stream.with_allocator(Some(Arc::new(PlainAllocator))).filled(most, 3).unwrap()
        ),
        (3, 3)
    );
    assert!(stream.device().memory().unwrap().free.unwrap() > free * 9 / 10);
}

#[test]
#[ignore = "needs a GPU"]
fn a_full_gpu_refuses_more_and_recovers() {
    let (_turn, stream) = (turn(), gpu_stream());
    let kept = stream.filled::<u8>(SIZE, 4).unwrap();
    assert_eq!(range(&stream, &kept), (4, 4));
    let mut hoard = Vec::new();
    for rows in [1 << 12, 1 << 7, 1] {
        let error = loop {
            match stream.zeros::<u8>(Size::new(1 << 20, rows)) {
                Ok(matrix) => hoard.push(matrix),
                Err(error) => break error,
            }
        };
        assert!(matches!(error, Error::OutOfMemory { .. }), "{error}");
    }
    assert!(matches!(stream.copy(&hoard[0]), Err(Error::OutOfMemory { .. })));
    assert_eq!(range(&stream, &kept), (4, 4));
    hoard.truncate(1);
    assert_eq!(range(&stream, &stream.max(&hoard[0], 6).unwrap()), (6, 6));
    drop(hoard);
    stream.device().trim().unwrap();
}

#[test]
fn the_default_allocator_serves_streams_without_their_own() {
    let _turn = turn();
    let (device, counting) = (device(), Counting::around(Arc::new(PlainAllocator)));
    device.set_default_allocator(Some(counting.clone()));
    let matrix = stream().zeros::<u8>(SIZE);
    assert!(device.default_allocator().is_some());
    device.set_default_allocator(None);
    let _pooled = stream().zeros::<u8>(SIZE).unwrap();
    assert_eq!(counting.live(), 1);
    drop(matrix);
    assert_eq!(counting.live(), 0);
}

#[test]
fn a_reset_is_refused_while_anything_of_the_device_lives() {
    let _turn = turn();
    let id = device().id();
    let survivors: [fn() -> Box<dyn std::any::Any>; 6] = [
        || Box::new(device()),
        || Box::new(stream()),
        || Box::new(stream().zeros::<u8>(SIZE).unwrap()),
        || Box::new(device().event(EventOptions::default()).unwrap()),
        || Box::new(HostMem::<u8>::zeros(&device(), SIZE, HostMemKind::PageLocked).unwrap()),
        || Box::new(stream().min_max(&stream().zeros::<u8>(SIZE).unwrap()).unwrap()),
    ];
    for survivor in survivors {
        let _alive = survivor();
        assert!(matches!(Device::reset(id), Err(Error::DeviceInUse { .. })));
    }
    Device::reset(id).unwrap();
    assert_eq!(device().memory().unwrap().device_allocations, 0);
    let stream = stream();
    assert_eq!(download(&stream, &stream.filled::<u8>(Size::new(1, 1), 6).unwrap()), [6]);
}

#[test]
#[ignore = "needs a GPU"]
fn another_thread_can_warm_up_the_kernels_of_a_job() {
    apart(|| {
        let job = |level: u8| {
            let stream = gpu_stream();
            let frame = stream.filled::<u8>(Size::new(640, 480), level).unwrap();
            let (found, kernels) =
                (stream.min_max_loc(frame.expr() / 2 + 1), loaded_kernels(stream.device()));
            (found.unwrap().wait().unwrap().unwrap().max, kernels)
        };
        let (_, warm) = std::thread::spawn(move || job(0)).join().unwrap();
        assert!(!warm.is_empty());
        assert_eq!(job(8), (5.0, warm));
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_is_compiled_for_only_so_many_short_programs() {
    apart(|| {
        let stream = gpu_stream();
        let image = stream.filled::<u8>(Size::new(2048, 2048), 6).unwrap();
        let compiled_for = |expression: gpu_core::Expr<'_, f64>, expected: u8| {
            assert_eq!(range(&stream, &stream.eval(expression).unwrap()), (expected, expected));
            loaded_kernels(stream.device()).iter().filter(|name| name.starts_with("fused")).count()
        };
        let x = || image.expr();
        assert_eq!(compiled_for(x() * x() + 1, 37), 1);
        assert_eq!(compiled_for(x() * x() + 2, 38), 1, "numbers are not compiled in");
        let firsts = [(x() + x(), 12), (x() - x(), 0), (x().min(x() + 1), 6), (x() * x(), 36)];
        let mut counts = Vec::new();
        for (first, value) in firsts {
            counts.push(compiled_for(first.clone() * 2, value * 2));
            counts.push(compiled_for(first.clone().max(7), value.max(7)));
            counts.push(compiled_for(first.min(9), value.min(9)));
        }
        // After eight, there is one interpreter for all the rest.
        assert_eq!(counts, [2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 9, 9]);
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_spread_has_the_same_bits_whatever_was_compiled_before_it() {
    apart(|| {
        let mut random = fastrand::Rng::with_seed(1);
        let noise: Vec<_> = (0..1 << 21).map(|_| [random.u8(..), random.u8(..)]).collect();
        let after = |others: usize| {
            let stream = gpu_stream();
            let image = upload(&stream, 2048, &noise);
            let x = || image.expr();
            let firsts = [x() + x(), x() - x(), x().min(x() + 1), x() * x()];
            for other in firsts.into_iter().flat_map(|it| [it.clone() * 2, it.max(7)]).take(others)
            {
                drop(stream.mean_std_dev(other).unwrap());
            }
            let spread = |divisor: i32| stream.mean_std_dev(x() / divisor).unwrap().wait().unwrap();
            let spreads = [3, 5, 7, 11, 13, 17, 19, 23].map(spread);
            let kernels = loaded_kernels(stream.device());
            (spreads, kernels.iter().filter(|name| name.starts_with("fused")).count())
        };
        let (compiled, kernels) = after(0);
        assert_eq!(kernels, 1);
        let id = gpu_stream().device().id();
        Device::reset(id).unwrap();
        // The ninth kernel is the interpreter.
        assert_eq!(after(8), (compiled, 9));
    });
}
