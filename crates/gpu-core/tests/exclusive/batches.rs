//! Batches of launches. Each test runs its batch often enough for it to become a graph on a GPU.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use gpu_core::extend::graph_count;
use gpu_core::{
    DeviceId, Error, EventOptions, GpuMat, PlainAllocator, Rect, Result, Size, Stream, Use,
};
use pollster::block_on;

use crate::races::{Gate, filled, pinned, warm_stream};
use crate::support::{download, gpu_stream, range, stream};
use crate::turn;

const RUNS: u8 = 20;

/// Three launches, which leave `value` in `image`.
fn set(stream: &Stream, image: &mut GpuMat<u8>, value: u8) -> Result<()> {
    stream.fill(&mut *image, 0)?;
    stream.max_assign(&mut *image, 255)?;
    stream.min_assign(image, value)
}

#[track_caller]
fn assert_graphs(stream: &Stream, on_a_gpu: usize) {
    let is_gpu = stream.device().id() != DeviceId::Cpu;
    assert_eq!(graph_count(stream), if is_gpu { on_a_gpu } else { 0 });
}

#[test]
fn each_run_may_have_other_matrices_sizes_scalars_and_branches() {
    let (_turn, stream) = (turn(), stream());
    let run = |number: u8| {
        let size = Size::new(1 + 37 * usize::from(number), 2 + usize::from(number % 7));
        let frame = stream.filled::<u8>(size, number).unwrap();
        let total = stream.batch(|stream| {
            let mut raised = stream.eval::<u8>(frame.expr() + 100)?;
            stream.fill(raised.roi_mut(Rect::new(0, 0, size.width, 1))?, 0)?;
            match number % 2 {
                0 => stream.sum(&raised),
                _ => stream.sum(&stream.min(&raised, 120)?),
            }
        });
        let level = if number.is_multiple_of(2) { number + 100 } else { 120.min(number + 100) };
        (total.unwrap(), i64::from(level) * (size.area() - size.width) as i64)
    };
    for (total, expected) in (0..2 * RUNS).map(run).collect::<Vec<_>>() {
        assert_eq!(total.wait(), Ok(expected));
    }
    assert_graphs(&stream, 2);
}

#[test]
fn whatever_needs_the_work_sooner_gets_it() {
    type Look = fn(&Stream, &GpuMat<u8>) -> u8;
    let looks: [Look; 6] = [
        |stream, image| range(stream, image).0,
        |stream, image| download(stream, image)[0],
        |stream, image| {
            block_on(stream.min_max(image).unwrap().into_future()).unwrap().unwrap().min
        },
        |stream, image| range(&stream.device().stream().unwrap(), image).0,
        |stream, image| thread::scope(|it| it.spawn(|| range(stream, image).0).join().unwrap()),
        |stream, image| {
            let mut host = pinned(stream, 0);
            stream.download_async(image, &mut host).unwrap();
            host.as_slice().unwrap()[0]
        },
    ];
    let (_turn, stream) = (turn(), stream());
    let mut image = filled(&stream, 0);
    for (look, value) in looks.iter().flat_map(|look| (1..RUNS).map(move |value| (look, value))) {
        let seen = stream.batch(|it| set(it, &mut image, value).map(|()| look(it, &image)));
        assert_eq!(seen, Ok(value));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn launches_are_held_until_something_could_tell() {
    type Send = fn(&Stream, &GpuMat<u8>);
    let sends: [Send; 8] = [
        |stream, _| stream.synchronize().unwrap(),
        |stream, _| _ = stream.is_complete().unwrap(),
        |stream, _| _ = stream.as_raw(),
        |stream, _| stream.on_complete(drop).unwrap(),
        |stream, _| stream.device().event(EventOptions::default()).unwrap().record(stream).unwrap(),
        |stream, image| stream.with_uses(&[Use::read(image)], || ()).unwrap(),
        |stream, _| stream.device().trim().unwrap(),
        |stream, _| stream.batch(|_| Ok(())).unwrap(),
    ];
    let (_turn, stream, other) = (turn(), gpu_stream(), gpu_stream());
    let mut image = filled(&stream, 0);
    // SAFETY: the alias is read only while the stream is idle, and `image` outlives it.
    let alias = unsafe { other.wrap::<u8>(image.as_ptr().cast_mut(), image.size(), ()) }.unwrap();
    let peek = || {
        thread::sleep(Duration::from_millis(20));
        download(&other, &alias)[0]
    };
    for (send, value) in sends.iter().zip(1..) {
        let seen = stream.batch(|stream| {
            set(stream, &mut image, value)?;
            let before = peek();
            send(stream, &image);
            Ok([before, peek()])
        });
        assert_eq!(seen, Ok([value - 1, value]));
    }
    let inside_other_work =
        |it: &Stream| it.with_uses(&[], || set(it, &mut image, 99).map(|()| peek()))?;
    assert_eq!(stream.batch(inside_other_work), Ok(99));
}

#[test]
fn the_work_before_a_failure_or_a_panic_still_runs() {
    let (_turn, stream) = (turn(), stream());
    let (mut image, small) = (filled(&stream, 0), stream.zeros::<u8>(Size::new(1, 1)).unwrap());
    for value in 1..RUNS {
        let failed = stream.batch(|stream| {
            set(stream, &mut image, value)?;
            stream.copy_into(&small, &mut image)
        });
        assert!(matches!(failed, Err(Error::SizeMismatch { .. })));
        assert_eq!(download(&stream, &image)[0], value);
        let panics = |it: &Stream| {
            set(it, &mut image, 2 * value).map(|()| panic::resume_unwind(Box::new(())))
        };
        assert!(panic::catch_unwind(AssertUnwindSafe(|| stream.batch::<()>(panics))).is_err());
        assert_eq!(download(&stream, &image)[0], 2 * value);
    }
    assert_graphs(&stream, 1);
}

#[test]
fn memory_is_freed_only_after_the_launches_that_use_it() {
    let (_turn, pooled) = (turn(), stream());
    pooled.pool().set_enabled(false);
    for stream in [pooled.with_allocator(Some(Arc::new(PlainAllocator))), pooled] {
        let mut image = filled(&stream, 0);
        for value in 1..RUNS {
            let work = |stream: &Stream| {
                let mut source = stream.filled::<u8>(image.size(), 0)?;
                set(stream, &mut source, value)?;
                stream.copy_into(&source, &mut image)?;
                thread::spawn(|| drop(source)).join().unwrap();
                Ok(filled(&stream.device().stream()?, 255))
            };
            let _reused = stream.batch(work).unwrap();
            assert_eq!(range(&stream, &image), (value, value));
        }
    }
}

#[test]
fn the_cache_of_graphs_is_bounded_and_trim_empties_it() {
    let (_turn, stream) = (turn(), stream());
    let mut image = filled(&stream, 0);
    // The longest are sent in several parts.
    for steps in (1..50).chain([1000]) {
        for value in 1..RUNS {
            stream.batch(|it| (0..steps).try_for_each(|_| set(it, &mut image, value))).unwrap();
        }
        assert_eq!(range(&stream, &image), (RUNS - 1, RUNS - 1));
    }
    assert_graphs(&stream, 32);
    stream.device().trim().unwrap();
    assert_graphs(&stream, 0);
}

#[test]
#[ignore = "needs a GPU"]
fn a_change_to_a_graph_leaves_its_queued_runs_alone() {
    let (_turn, stream) = (turn(), warm_stream());
    let mut images: Vec<_> = (0..RUNS).map(|_| filled(&stream, 0)).collect();
    let mut run = |first| {
        for (image, value) in images.iter_mut().zip(first..) {
            stream.batch(|stream| set(stream, image, value)).unwrap();
        }
    };
    run(0);
    let gate = Gate::shut(&stream);
    run(100);
    assert!(!stream.is_complete().unwrap());
    drop(gate);
    assert!(images.iter().zip(100..).all(|(image, value)| range(&stream, image) == (value, value)));
}

#[test]
fn a_callback_cannot_start_a_batch() {
    let (_turn, stream, (sender, receiver)) = (turn(), stream(), mpsc::channel());
    let inner = stream.clone();
    stream.on_complete(move |_| sender.send(inner.batch(|_| Ok(()))).unwrap()).unwrap();
    assert_eq!(receiver.recv().unwrap(), Err(Error::InCallback));
}
