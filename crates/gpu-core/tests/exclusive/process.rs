//! Living in other people's processes: their thread pools, forks, limits and graph captures.

use std::cell::RefCell;
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{fs, ptr, thread};

use gpu_core::{Device, GpuMat, HostMat, HostMem, HostMemKind, PlainAllocator, Size, Stream};
use gpu_sys::raw;
use gpu_sys::types::CU_STREAM_CAPTURE_MODE_GLOBAL;
use rayon::prelude::*;

use crate::support::{assert_refused, gpu_stream, range, stream};
use crate::{apart, turn};

/// Several bands, so that the CPU's threads share the work.
const HD: Size = Size::new(1920, 1080);

fn cpu_stream() -> Stream {
    Device::cpu().unwrap().stream().unwrap()
}

#[test]
fn a_call_in_a_rayon_task_takes_up_no_other_task() {
    thread_local!(static SCRATCH: RefCell<Option<GpuMat<u8>>> = const { RefCell::new(None) });
    let (_turn, stream) = (turn(), stream());
    let frame = stream.filled::<u8>(HD, 7).unwrap();
    let floor = |level: u8| {
        SCRATCH.with_borrow_mut(|scratch| {
            let floored = scratch.insert(stream.max(&frame, level).unwrap());
            assert_eq!(range(&stream, floored).0, level.max(7));
        });
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(8).build().unwrap();
    (0..20).for_each(|_| pool.install(|| (0..20).into_par_iter().for_each(floor)));
}

#[test]
fn a_task_that_a_waiting_callback_takes_up_is_not_refused() {
    let (_turn, stream) = (turn(), cpu_stream());
    let (sender, outcome) = mpsc::channel();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    pool.install(|| {
        let other = stream.clone();
        rayon::spawn(move || sender.send(other.zeros::<u8>(HD).map(drop)).unwrap());
        stream
            .on_complete(|_| assert_eq!(rayon::yield_now(), Some(rayon::Yield::Executed)))
            .unwrap();
    });
    assert_eq!((outcome.recv().unwrap(), stream.synchronize()), (Ok(()), Ok(())));
}

#[test]
fn the_global_pool_stays_the_program_s() {
    apart(|| {
        let stream = cpu_stream();
        assert_eq!(range(&stream, &stream.filled(HD, 1).unwrap()), (1, 1));
        rayon::ThreadPoolBuilder::new().num_threads(3).build_global().unwrap();
    });
}

/// Runs `child` in a fork, and fails if that panics, crashes or hangs.
fn in_a_fork(child: impl FnOnce()) {
    let mut status = 0;
    // SAFETY: the child only runs the closure and leaves, and this process has no other child.
    unsafe {
        if libc::fork() == 0 {
            libc::alarm(20);
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(child));
            libc::_exit(outcome.is_err().into());
        }
        assert!(libc::wait(&raw mut status) > 0);
    }
    assert_eq!(status, 0);
}

#[test]
fn a_forked_child_works_on_the_cpu() {
    apart(|| {
        let stream = cpu_stream();
        let image = stream.filled::<u8>(HD, 1).unwrap();
        // This starts the release thread, which the child will not have.
        let spare = stream.zeros::<u8>(HD).unwrap();
        stream.pool().set_enabled(false);
        stream.on_complete(move |_| drop(spare)).unwrap();
        stream.device().trim().unwrap();
        in_a_fork(|| {
            assert_eq!(range(&stream, &stream.max(&image, 5).unwrap()), (5, 5));
            stream.device().trim().unwrap();
        });
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_forked_child_is_told_to_use_spawn_for_a_gpu() {
    apart(|| {
        let stream = gpu_stream();
        let image = stream.filled::<u8>(HD, 1).unwrap();
        let pinned = HostMem::<u8>::zeros(stream.device(), HD, HostMemKind::PageLocked).unwrap();
        let total = stream.sum(&image).unwrap();
        stream.synchronize().unwrap();
        in_a_fork(|| {
            for outcome in [
                Device::best().map(drop),
                stream.device().stream().map(drop),
                stream.max(&image, 5).map(drop),
                stream.sum(&image).map(drop),
                stream.download(&image).map(drop),
                total.wait().map(drop),
                total.is_ready().map(drop),
                pinned.as_slice().map(drop),
            ] {
                assert_refused(outcome, "start children with spawn");
            }
            drop((total, pinned));
            let cpu = cpu_stream();
            assert_eq!(range(&cpu, &cpu.filled(HD, 2).unwrap()), (2, 2));
        });
        assert_eq!(range(&stream, &image), (1, 1));
    });
}

#[test]
fn the_cpu_works_when_no_thread_can_be_started() {
    apart(|| {
        let pages = fs::read_to_string("/proc/self/statm").unwrap();
        let pages: u64 = pages.split(' ').next().unwrap().parse().unwrap();
        // SAFETY: these only read the page size, and a limit from a local.
        unsafe {
            // That leaves room for the matrices, but not for a thread's stack of 2 MiB.
            let bytes = pages * libc::sysconf(libc::_SC_PAGESIZE) as u64 + (1900 << 10);
            let limit = libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
            assert_eq!(libc::setrlimit(libc::RLIMIT_AS, &raw const limit), 0);
        }
        assert!(thread::Builder::new().spawn(|| ()).is_err());
        let stream = cpu_stream();
        assert_eq!(range(&stream, &stream.filled(Size::new(1000, 600), 3).unwrap()), (3, 3));
        assert_eq!(stream.device().info().name, "1 thread");
        stream.device().trim().unwrap();
    });
}

fn thread_cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes one `timespec`.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut time) }, 0);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

#[test]
#[ignore = "needs a GPU"]
fn a_long_wait_leaves_the_core_to_others() {
    const HOLD: Duration = Duration::from_millis(400);
    let (_turn, stream) = (turn(), gpu_stream());
    for size in [Size::new(100, 100), Size::new(256, 256), HD] {
        let (mut image, host) =
            (stream.filled::<u8>(size, 1).unwrap(), HostMat::<u8>::zeros(size).unwrap());
        let mut pinned = HostMem::zeros(stream.device(), size, HostMemKind::PageLocked).unwrap();
        assert_eq!(range(&stream, &image), (1, 1));
        for wait in ["synchronize", "download", "result", "page-locked", "upload", "event"] {
            let (start, busy) = (Instant::now(), thread_cpu_time());
            stream.on_complete(|_| thread::sleep(HOLD)).unwrap();
            match wait {
                "synchronize" => stream.synchronize(),
                "download" => stream.download(&image).map(drop),
                "result" => stream.min_max(&image).and_then(|found| found.wait()).map(drop),
                "event" => stream
                    .device()
                    .event(Default::default())
                    .and_then(|mut event| event.record(&stream).and_then(|()| event.synchronize())),
                "upload" => stream.upload_into(&host, &mut image),
                _ => stream
                    .download_async(&image, &mut pinned)
                    .and_then(|()| pinned.as_slice().map(drop)),
            }
            .unwrap();
            let busy = thread_cpu_time() - busy;
            assert!(start.elapsed() >= HOLD && busy < HOLD / 8, "{wait} of {size} took {busy:?}");
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn another_library_s_capture_survives_all_that_this_one_does() {
    apart(|| {
        let ours = gpu_stream();
        let (device, context) =
            (ours.device(), gpu_sys::Context::primary(gpu_sys::Device::get(0).unwrap()).unwrap());
        let (theirs, memory) =
            (gpu_sys::Stream::new(&context, true, 0).unwrap(), context.allocate(64).unwrap());
        let (raw, mut graph) = (theirs.raw().cast(), ptr::null_mut());
        // SAFETY: `theirs` outlives the wrapper, which is not used during the capture.
        let _idle = (unsafe { device.wrap_stream(theirs.raw(), ()) }, device.null_stream());
        let work = || {
            let mut pinned = HostMem::zeros(device, HD, HostMemKind::PageLocked).unwrap();
            let plain =
                device.stream().unwrap().with_allocator(Some(std::sync::Arc::new(PlainAllocator)));
            let image = plain.filled::<u8>(HD, 4).unwrap();
            ours.download_async(&image, &mut pinned).unwrap();
            assert_eq!(
                (range(&ours, &image), ours.download(&image).unwrap().as_slice()[0]),
                ((4, 4), 4)
            );
            drop((pinned, image, plain));
            device.trim().unwrap();
        };
        // SAFETY: the stream and the memory are alive, and the graph is never launched.
        unsafe {
            raw::cuStreamBeginCapture_v2(raw, CU_STREAM_CAPTURE_MODE_GLOBAL).unwrap();
            theirs.zero(memory, 64).unwrap();
            work();
            thread::scope(|scope| drop(scope.spawn(work)));
            raw::cuStreamEndCapture(raw, &raw mut graph).unwrap();
        }
        assert!(!graph.is_null());
    });
}
