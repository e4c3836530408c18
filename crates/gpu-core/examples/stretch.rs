//! Auto-contrast, with no wait for the host between measuring and scaling: `stretch [IMAGE]`.

mod pictures;

use anyhow::{Context, Result};
use gpu_core::{Device, Rect};

fn main() -> Result<()> {
    let stream = Device::best()?.stream()?;
    let dim = pictures::open(&stream, 1, Rect::new(500, 300, 80, 60))?;

    let range = stream.min_max(&dim)?;
    let stretched = (dim.expr() - range.min()) * 255 / (range.max() - range.min());
    let stretched = stream.eval::<[u8; 3]>(stretched)?;

    let after = stream.min_max(&stretched)?.wait()?.context("the image is empty")?;
    let before = range.wait()?.context("the image is empty")?;
    println!("device: {}", stream.device());
    println!("{}..={} became {}..={}", before.min, before.max, after.min, after.max);
    Ok(())
}
