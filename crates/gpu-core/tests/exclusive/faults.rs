//! Kernels that a GPU cannot load, or cannot finish.

use std::sync::mpsc;
use std::time::Duration;

use gpu_core::{EventOptions, Grid, HostMem, HostMemKind, Size, Use};
use pollster::block_on;

use crate::support::{assert_refused, gpu_stream, range};
use crate::{apart, turn};

/// Reads the address that it is given, after a wait in which the host can queue more work.
fn read_late(version: &str) -> String {
    format!(
        ".version {version}
        .target sm_70
        .address_size 64
        .visible .entry read_late(.param .u64 address) {{
            .reg .u64 %start, %waited, %value;
            .reg .pred %early;
            mov.u64 %start, %globaltimer;
        WAIT:
            mov.u64 %waited, %globaltimer;
            sub.u64 %waited, %waited, %start;
            setp.lt.u64 %early, %waited, 1000000000;
            @%early bra WAIT;
            ld.param.u64 %value, [address];
            ld.volatile.global.u64 %value, [%value];
            ret;
        }}"
    )
}

#[test]
#[ignore = "needs a GPU"]
fn ptx_that_is_newer_than_the_driver_is_refused_and_nothing_else() {
    let (_turn, stream) = (turn(), gpu_stream());
    // SAFETY: the entry takes one u64.
    let load =
        |version| unsafe { stream.device().load_ptx::<u64>(&read_late(version), "read_late") };
    assert_refused(load("99.0"), "update the NVIDIA driver");
    load("7.0").unwrap();
}

#[test]
#[ignore = "needs a GPU"]
fn everything_after_a_fault_is_an_error_and_nothing_hangs() {
    apart(|| {
        let (stream, other, size) = (gpu_stream(), gpu_stream(), Size::new(100, 100));
        let device = stream.device();
        let mut image = stream.filled::<u8>(size, 1).unwrap();
        let mut pinned = HostMem::zeros(device, size, HostMemKind::PageLocked).unwrap();
        let mut event = device.event(EventOptions::default()).unwrap();
        let finished = stream.min_max(&image).unwrap();
        assert_eq!(range(&other, &image), (1, 1));
        stream.synchronize().unwrap();

        // SAFETY: the entry takes one u64. Nothing is mapped at 8, so the read only faults.
        unsafe {
            let kernel = device.load_ptx(&read_late("7.0"), "read_late").unwrap();
            let grid = Grid::new([1; 3], [1; 3]);
            stream.launch(&kernel, grid, &8u64, &[Use::write(&mut image)]).unwrap();
        }
        let results = [&stream, &other].map(|stream| stream.min_max(&image).unwrap());
        stream.download_async(&image, &mut pinned).unwrap();
        event.record(&stream).unwrap();
        let (sender, status) = mpsc::channel();
        stream.on_complete(move |status| sender.send(status).unwrap()).unwrap();

        for outcome in [
            block_on(&results[0]).map(drop),
            block_on(&event),
            block_on(pinned.transfers()),
            results[0].wait().map(drop),
            results[1].wait().map(drop),
            pinned.as_slice().map(drop),
            event.synchronize(),
            status.recv_timeout(Duration::from_secs(10)).unwrap(),
            other.synchronize(),
            other.download(&image).map(drop),
            other.sum(&image).and_then(|sum| sum.wait()).map(drop),
        ] {
            assert_refused(outcome, "a kernel faulted");
        }
        assert_eq!(finished.wait().unwrap().map(|range| range.max), Some(1));
        drop((image, pinned));
        gpu_sys::callback::await_releases();
    });
}
