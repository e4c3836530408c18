//! Shows each family's effect on a picture, as the tiles of one image: `gallery OUTPUT [IMAGE]`.

#[path = "../../gpu-core/examples/pictures/mod.rs"]
mod pictures;

use anyhow::{Context, Result};
use gpumat::Yuv;
use gpumat::prelude::*;
use image::RgbImage;

type Colour = GpuMat<[u8; 3]>;

const TILE: Size = Size::new(240, 180);
const GAP: usize = 4;
const EDGE: Border = Border::Reflect101;

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1).context("usage: gallery OUTPUT [IMAGE]")?;
    let stream = Device::best()?.stream()?;
    let picture = pictures::open(&stream, 2, Rect::new(360, 330, 480, 360))?;
    let picture = stream.resize(&picture, TILE, Interpolation::Area)?;
    let grey = stream.convert_colour(Frame::new(picture.view(), Format::Rgb)?, Format::Grey)?;
    let rows = [
        geometry(&stream, &picture)?,
        colour(&stream, &picture, &grey)?,
        filters(&stream, &picture)?,
        analysis(&stream, &grey)?,
    ];

    let (across, down) = (TILE.width + GAP, TILE.height + GAP);
    let mut sheet = stream.filled::<[u8; 3]>(Size::new(4 * across - GAP, 4 * down - GAP), 255)?;
    for (y, row) in rows.iter().enumerate() {
        for (x, tile) in row.iter().enumerate() {
            let place = Rect::new(x * across, y * down, TILE.width, TILE.height);
            stream.resize_into(tile, Interpolation::Nearest, sheet.roi_mut(place)?)?;
        }
    }
    let sheet: RgbImage = stream.download_image(&sheet)?;
    sheet.save(&path).with_context(|| path.display().to_string())
}

fn geometry(stream: &Stream, picture: &Colour) -> Result<[Colour; 4]> {
    let turn = Affine::rotation([120.0, 90.0], 30.0, 0.7);
    Ok([
        stream.copy(picture)?,
        stream.resize(picture.roi(Rect::new(90, 60, 60, 45))?, TILE, Interpolation::Cubic)?,
        stream.warp(picture, turn, TILE, Interpolation::Linear, Border::constant(80))?,
        stream.flip(picture, Flip::Horizontal)?,
    ])
}

fn colour(stream: &Stream, picture: &Colour, grey: &GpuMat<u8>) -> Result<[Colour; 4]> {
    let (frame, nv12) = (Frame::new(picture.view(), Format::Rgb)?, Format::Nv12(Yuv::Bt709));
    let surface = stream.convert_colour::<u8>(frame, nv12)?;
    Ok([
        shown(stream, grey)?,
        stream.convert_colour(frame, Format::Bgr)?,
        stream.convert_colour(frame, Format::Hsv)?,
        stream.convert_colour(Frame::new(surface.view(), nv12)?, Format::Rgb)?,
    ])
}

fn filters(stream: &Stream, picture: &Colour) -> Result<[Colour; 4]> {
    Ok([
        stream.gaussian_blur(picture, Size::default(), [3.0; 2], EDGE)?,
        stream.median_blur(picture, 5, EDGE)?,
        stream.gradient_magnitude(picture, Aperture::Sobel(3), EDGE)?,
        stream.morph(picture, Morph::Dilate, &StructuringElement::ellipse(Size::new(7, 7))?)?,
    ])
}

fn analysis(stream: &Stream, grey: &GpuMat<u8>) -> Result<[Colour; 4]> {
    let bright = stream.eval::<u8>(grey.expr().gt(stream.otsu_threshold(grey)?.expr()) * 255)?;
    let (labels, _) = stream.connected_components(&bright, Connectivity::Eight)?;
    // Each label moves each channel on by an irrational step, so that neighbours differ.
    let turns = stream.merge::<[i32; 3]>([&labels; 3])?;
    let turns = turns.expr() * [0.618, 0.414, 0.732];
    let tints = labels.expr().gt(0) * (80 + 175 * (&turns - turns.clone().floor()));
    let part = grey.roi(Rect::new(66, 43, 24, 24))?;
    let scores = stream.match_template(grey, part, MatchMethod::CoefficientNormed)?;
    Ok([
        shown(stream, &stream.equalise(grey)?)?,
        shown(stream, &bright)?,
        stream.eval(tints)?,
        shown(stream, &stream.convert(&scores, Scale::new(255.0, 0.0))?)?,
    ])
}

fn shown(stream: &Stream, grey: &GpuMat<u8>) -> Result<Colour> {
    Ok(stream.convert_colour(Frame::new(grey.view(), Format::Grey)?, Format::Rgb)?)
}
