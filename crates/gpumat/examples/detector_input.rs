//! From a decoder's NV12 surface to a detector's input in one launch, and a box back to the frame.

use gpumat::prelude::*;

fn main() -> gpumat::Result<()> {
    let stream = Device::best()?.stream()?;
    // A grey 1080p frame with a white square. A decoder's own surface would go through `Stream::wrap`.
    let mut surface = stream.filled::<u8>(Size::new(1920, 1620), 128)?;
    stream.fill(surface.roi_mut(Rect::new(900, 300, 300, 300))?, 235)?;
    let frame = Frame::new(surface.view(), Format::Nv12(Yuv::Bt709))?;

    let options = TensorOptions::new(Size::new(640, 640)).fit(Fit::Letterbox);
    let (input, placements) = stream.to_tensor::<f16>(&[frame], &options)?;

    // In a detector's place: a box of 100 pixels from the first that is white.
    let red = stream.min_max_loc(input.plane(&[0, 0])?)?.wait()?.expect("it has pixels");
    let found = [red.max_loc.x as f32, red.max_loc.y as f32, 100.0, 100.0];

    let in_frame = placements.to_vec(&stream)?[0].box_to_source(found, BoxFormat::Xywh);
    println!("{found:?} in the {:?} tensor is {in_frame:.0?} in the frame", input.shape());
    assert_eq!(in_frame.map(f32::round), [900.0, 300.0, 300.0, 300.0]);
    Ok(())
}
