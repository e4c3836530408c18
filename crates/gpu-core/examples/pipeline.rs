//! Streams 4K frames through upload, compute and download: on one stream, and then on three, so
//! that both directions of the bus and the kernels are busy at once.
//!
//! The code is the same for both. There are no events in it, as each matrix orders its own uses.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use gpu_core::{Device, DeviceId, GpuMat, HostMem, HostMemKind, Scale, Size, Stream};

type Rgb = [u8; 3];

const SIZE: Size = Size::new(3840, 2160);
/// Frames in flight.
const SLOTS: usize = 4;

struct Slot {
    camera: HostMem<Rgb>,
    raw: GpuMat<Rgb>,
    developed: GpuMat<Rgb>,
    display: HostMem<Rgb>,
}

fn main() -> Result<()> {
    let device = Device::best()?;
    let frames = if device.id() == DeviceId::Cpu { 2 * SLOTS } else { 200 };
    let [upload, compute, download] = [device.stream()?, device.stream()?, device.stream()?];
    let pinned = || HostMem::zeros(&device, SIZE, HostMemKind::PageLocked);
    let slot = |_| {
        anyhow::Ok(Slot {
            camera: pinned()?,
            raw: compute.zeros(SIZE)?,
            developed: compute.zeros(SIZE)?,
            display: pinned()?,
        })
    };
    let mut slots = (0..SLOTS).map(slot).collect::<Result<Vec<_>>>()?;

    // Once to load the kernels.
    run([&compute; 3], &mut slots, 1)?;
    let one = run([&compute; 3], &mut slots, frames)?;
    let three = run([&upload, &compute, &download], &mut slots, frames)?;
    println!("device: {device}");
    println!(
        "a frame takes {one:.0?} on one stream and {three:.0?} on three: {:.2} times as fast",
        one.div_duration_f64(three)
    );
    Ok(())
}

/// The time that a frame takes.
fn run(
    [upload, compute, download]: [&Stream; 3],
    slots: &mut [Slot],
    frames: usize,
) -> Result<Duration> {
    let start = Instant::now();
    for frame in 0..frames + SLOTS {
        let slot = &mut slots[frame % SLOTS];
        if let Some(finished) = frame.checked_sub(SLOTS) {
            // Waits for this slot's download, and for nothing that was queued after it.
            ensure!(slot.display.as_slice()?.last() == Some(&[2 * stamp(finished), 16, 16]));
        }
        if frame < frames {
            slot.camera.as_mut_slice()?[SIZE.width * SIZE.height - 1] = [stamp(frame), 0, 0];
            upload.upload_async(&slot.camera, &mut slot.raw)?;
            compute.convert_into(&slot.raw, Scale::new(2.0, 0.0), &mut slot.developed)?;
            compute.max_assign(&mut slot.developed, 16)?;
            download.download_async(&slot.developed, &mut slot.display)?;
        }
    }
    Ok(start.elapsed() / frames as u32)
}

/// A value that tells a frame from its neighbours.
fn stamp(frame: usize) -> u8 {
    10 + (frame % 100) as u8
}
