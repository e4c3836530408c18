//! Streams 4K frames through upload, compute and download: on one stream, and then on three, so
//! that both directions of the bus and the kernels are busy at once.
//!
//! The effect is light trails: each pixel shows the brightest that it has lately been. The code is
//! the same for one stream and for three. It has no events, as each matrix orders its own uses.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use gpu_core::{Device, DeviceId, GpuMat, HostMem, HostMemKind, Scale, Size, Stream};

type Rgb = [u8; 3];

const SIZE: Size = Size::new(3840, 2160);
/// What is left of a trail after one frame.
const FADE: f32 = 0.875;
/// Frames in flight: one for each stage.
const SLOTS: usize = 3;

struct Slot {
    camera: HostMem<Rgb>,
    frame: GpuMat<Rgb>,
    picture: GpuMat<Rgb>,
    display: HostMem<Rgb>,
}

impl Slot {
    fn new(stream: &Stream) -> Result<Self> {
        Ok(Self {
            camera: HostMem::zeros(stream.device(), SIZE, HostMemKind::WriteCombined)?,
            frame: stream.zeros(SIZE)?,
            picture: stream.zeros(SIZE)?,
            display: HostMem::zeros(stream.device(), SIZE, HostMemKind::PageLocked)?,
        })
    }
}

fn main() -> Result<()> {
    let device = Device::best()?;
    let frames = if device.id() == DeviceId::Cpu { SLOTS } else { 300 };
    let [upload, compute, download] = [device.stream()?, device.stream()?, device.stream()?];
    let mut slots = (0..SLOTS).map(|_| Slot::new(&compute)).collect::<Result<Vec<_>>>()?;

    // Once to load the kernels.
    run([&compute; 3], &mut slots, 1)?;
    let one = run([&compute; 3], &mut slots, frames)?;
    let three = run([&upload, &compute, &download], &mut slots, frames)?;
    println!("device: {device}");
    println!("a frame takes {one:.2?} on one stream and {three:.2?} on three");
    println!("three are {:.2} times as fast", one.div_duration_f64(three));
    Ok(())
}

/// The time that a frame takes. The last pixel flashes, and each result is checked there.
fn run(
    [upload, compute, download]: [&Stream; 3],
    slots: &mut [Slot],
    frames: usize,
) -> Result<Duration> {
    let flash = |number: usize| if number.is_multiple_of(10) { 250 } else { 0 };
    let (mut trails, mut expected) = (compute.zeros::<[f32; 3]>(SIZE)?, 0f32);
    let start = Instant::now();
    for number in 0..frames + SLOTS {
        let slot = &mut slots[number % SLOTS];
        if let Some(finished) = number.checked_sub(SLOTS) {
            expected = (expected * FADE).max(f32::from(flash(finished)));
            // Waits for this slot's download, and for nothing that was queued after it.
            ensure!(
                slot.display.as_slice()?.last() == Some(&[expected.round_ties_even() as u8; 3])
            );
        }
        if number < frames {
            slot.camera.as_mut_slice()?[SIZE.width * SIZE.height - 1] = [flash(number); 3];
            upload.upload_async(&slot.camera, &mut slot.frame)?;
            compute.convert_assign(&mut trails, Scale::new(FADE.into(), 0.0))?;
            compute.max_assign(&mut trails, &compute.convert(&slot.frame, Scale::NONE)?)?;
            compute.convert_into(&trails, Scale::NONE, &mut slot.picture)?;
            download.download_async(&slot.picture, &mut slot.display)?;
        }
    }
    Ok(start.elapsed() / frames as u32)
}
