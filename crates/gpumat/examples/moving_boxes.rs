//! Finds boxes around what moved between two frames: `moving_boxes [IMAGE]`.

#[path = "../../gpu-core/examples/pictures/mod.rs"]
mod pictures;

use anyhow::{Result, ensure};
use gpumat::prelude::*;

fn main() -> Result<()> {
    let stream = Device::best()?.stream()?;
    let before = pictures::open(&stream, 1, Rect::new(0, 0, 640, 480))?;
    // Two things and a speck come into view, each unlike what it hides.
    let (things, mut after) = ([[300, 40, 90, 50], [70, 260, 30, 120]], stream.copy(&before)?);
    for [x, y, width, height] in things.into_iter().chain([[500, 400, 2, 2]]) {
        let thing = Rect::new(x, y, width, height);
        stream.bitwise_xor_into(before.roi(thing)?, 128, after.roi_mut(thing)?)?;
    }

    let change = stream.eval::<[u8; 3]>(after.expr().abs_diff(&before))?;
    let change = stream.reduce::<u8>(&change, Axis::Channels, Reduction::Max)?;
    let level = stream.otsu_threshold(&change)?;
    let moved = stream.eval::<u8>(change.expr().gt(level.expr()))?;
    let moved =
        stream.morph(&moved, Morph::Open, &StructuringElement::rectangle(Size::new(3, 3))?)?;
    let (labels, count) = stream.connected_components(&moved, Connectivity::Eight)?;
    let stats = stream.download(&stream.component_stats(&labels, count.wait()?)?.0)?;

    let as_box = |&[x, y, width, height, _]: &[i32; 5]| [x, y, width, height].map(|it| it as usize);
    let boxes = Vec::from_iter(stats.as_slice()[1..].iter().map(as_box));
    println!("{}: things moved in {boxes:?}", stream.device());
    ensure!(boxes == things, "they were {things:?}");
    Ok(())
}
