//! Where two frames differ most, in one launch that writes nothing:
//! `strongest_change [BEFORE AFTER]`. The default frames are from a camera that pans by two pixels.

mod pictures;

use anyhow::{Context, Result};
use gpu_core::{Device, Rect};

fn main() -> Result<()> {
    let stream = Device::best()?.stream()?;
    let before = pictures::open(&stream, 1, Rect::new(0, 0, 960, 540))?;
    let after = pictures::open(&stream, 2, Rect::new(2, 0, 960, 540))?;

    let change = after.expr().abs_diff(&before);
    let peaks = stream.min_max_loc(&change)?;
    let changed = stream.count_non_zero(change.gt(30))?;

    println!("device: {}", stream.device());
    for (channel, peak) in ["red", "green", "blue"].into_iter().zip(peaks.wait()?) {
        let peak = peak.context("the frames are empty")?;
        println!("{channel} changed most at {}, by {}", peak.max_loc, peak.max);
    }
    println!("{} values changed by more than 30", changed.wait()?);
    Ok(())
}
