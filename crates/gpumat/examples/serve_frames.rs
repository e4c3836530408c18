//! Serves the frames of several cameras from tokio tasks, on fewer threads than there are cameras.

use anyhow::{Result, ensure};
use gpumat::prelude::*;
use gpumat::{HostMem, HostMemKind};

const CAMERAS: usize = 8;
const FRAMES: usize = 20;
const FRAME: Size = Size::new(1280, 720);
const PREVIEW: Size = Size::new(320, 180);

/// Finds the spot of light in each frame, and makes a preview. No call here holds its thread.
async fn serve(
    camera: usize,
    stream: Stream,
    [mut frame, mut preview]: [HostMem<u8>; 2],
) -> Result<()> {
    let mut image = stream.zeros::<u8>(FRAME)?;
    for number in 0..FRAMES {
        let (spot, level) = (Point::new(40 * number + 20, 80 * camera + 20), number as u8);
        frame.transfers().await?;
        let mut pixels = frame.as_host_mat_mut()?;
        pixels.as_mut_slice().fill(level);
        pixels[spot] = 255;

        stream.upload_async(&frame, &mut image)?;
        let found = stream.min_max_loc(&image)?;
        stream
            .download_async(&stream.resize(&image, PREVIEW, Interpolation::Area)?, &mut preview)?;

        ensure!(found.await?.is_some_and(|found| found.max_loc == spot), "the spot was missed");
        preview.transfers().await?;
        ensure!(preview.as_slice()?[0] == level, "the preview is of another frame");
    }
    Ok(())
}

fn main() -> Result<()> {
    let device = Device::best()?;
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).build()?;
    // Page-locked memory is slow to make, so each camera gets its own before it starts.
    let host = |size| HostMem::zeros(&device, size, HostMemKind::PageLocked);
    let start =
        |camera| Ok(runtime.spawn(serve(camera, device.stream()?, [host(FRAME)?, host(PREVIEW)?])));
    for task in (0..CAMERAS).map(start).collect::<Result<Vec<_>>>()? {
        runtime.block_on(task)??;
    }
    println!("{device}: {FRAMES} frames from each of {CAMERAS} cameras");
    Ok(())
}
