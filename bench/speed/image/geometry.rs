//! The rows of geometry and colour: what each does, and what it must give.

use anyhow::Result;
use gpu_core::{Depth, HostMat, Size, Stream};
use gpu_image::Interpolation::{self, AntialiasedLinear, Area, Cubic, Linear};
use gpu_image::{
    Affine, Border, BoxFormat, ConvertColour, Fit, Format, Frame, Rearrange, Region, Resize,
    TensorOptions, ToTensor, Warp, Yuv,
};

use super::likeness::Likeness::SmoothValues;
use super::naive::{self, Picture};
use super::work::{HD, NV12, Operation, Row, UHD, Work, copies, noise};

pub(super) const ROWS: &[Row] = &[
    ("letterbox/bgr/1", |stream| letterbox(stream, Format::Bgr, 1, 640)),
    ("letterbox/bgr/32", |stream| letterbox(stream, Format::Bgr, 32, 640)),
    ("letterbox/uneven/32", |stream| letterbox(stream, Format::Bgr, 32, 608)),
    ("letterbox/nv12/1", |stream| letterbox(stream, NV12, 1, 640)),
    ("letterbox/nv12/32", |stream| letterbox(stream, NV12, 32, 640)),
    ("crops/bgr/64", crops),
    ("resize/linear/down", |stream| resize(stream, UHD, HD, Linear)),
    ("resize/linear/uneven", |stream| resize(stream, UHD, Size::new(1921, 1081), Linear)),
    ("resize/linear/up", |stream| resize(stream, HD, UHD, Linear)),
    ("resize/cubic/up", |stream| resize(stream, HD, UHD, Cubic)),
    ("resize/area/down", |stream| resize(stream, UHD, Size::new(1000, 563), Area)),
    ("resize/antialiased/down", |stream| {
        resize(stream, UHD, Size::new(1000, 563), AntialiasedLinear)
    }),
    ("warp_affine/u8x3", |stream| warp(stream, false)),
    ("remap/u8x3", |stream| warp(stream, true)),
    ("colour/grey", |stream| colour(stream, Format::Rgb, Format::Grey)),
    ("colour/hsv", |stream| colour(stream, Format::Rgb, Format::Hsv)),
    ("colour/nv12", |stream| colour(stream, NV12, Format::Rgb)),
    ("transpose/u8", transpose),
];

fn resize(stream: &Stream, from: Size, to: Size, kind: Interpolation) -> Result<Work> {
    let (image, picture) = noise(from, Format::Bgr)?;
    let expected = (
        picture.resized(to, None, kind, true),
        if matches!(kind, Cubic | Area) { 1.0 } else { 0.0 },
    );
    Work::of_image(stream, &image, expected, move |stream, from, to| {
        stream.resize_into(from, kind, to)
    })
    .map(|work| work.with(SmoothValues))
}

fn warp(stream: &Stream, is_by_map: bool) -> Result<Work> {
    let ((image, picture), black) = (noise(UHD, Format::Bgr)?, Border::constant(0));
    let turn = Affine::rotation([1920.0, 1080.0], 10.0, 1.1);
    let back = turn.inverse()?;
    let place = move |x: usize, y: usize| back.apply([x as f64, y as f64]);
    let expected = (picture.warped(&picture, place, Linear, black), 1.0);
    if !is_by_map {
        return Work::of_image(stream, &image, expected, move |stream, from, to| {
            stream.warp_into(from, turn, Linear, black, to)
        })
        .map(|work| work.with(SmoothValues));
    }
    let places =
        (0..UHD.area()).map(|at| place(at % UHD.width, at / UHD.width).map(|at| at as f32));
    let map = HostMat::new(UHD, places.collect::<Vec<_>>())?;
    let mut maps = copies(map.as_bytes().len(), 1, || stream.upload(&map))?;
    Work::of_image(stream, &image, expected, move |stream, from, to| {
        maps.rotate_left(1);
        stream.remap_into(from, &maps[0], Linear, black, to)
    })
    .map(|work| work.with(SmoothValues))
}

fn rgb_of(picture: &Picture, format: Format) -> Picture {
    match format {
        NV12 => picture.yuv(NV12).map_colours(3, |pixel| naive::rgb_of_yuv(pixel, Yuv::Bt601)),
        _ => picture.map_colours(3, |[blue, green, red]| [red, green, blue]),
    }
}

fn colour(stream: &Stream, format: Format, target: Format) -> Result<Work> {
    let (image, picture) = noise(UHD, format)?;
    let expected = match target {
        Format::Grey => picture.map_colours(1, naive::grey_of_bytes),
        Format::Hsv => picture.map_colours(3, naive::hsv_of_bytes),
        _ => rgb_of(&picture, format),
    };
    Work::of_image(stream, &image, (expected, 0.0), move |stream, from, to| {
        stream.convert_colour_into(Frame::new(from, format)?, target, to)
    })
}

fn transpose(stream: &Stream) -> Result<Work> {
    let (image, picture) = noise(UHD, Format::Grey)?;
    let expected = picture.then(Size::new(UHD.height, UHD.width), |own, x, y, c| own.at(y, x, c));
    Work::of_image(stream, &image, (expected, 0.0), |stream, from, to| {
        stream.transpose_into(from, to)
    })
}

/// The rows of a planar tensor of `images`, scaled to 1.
fn planar(images: Vec<Picture>) -> Picture {
    let Size { width, height } = images[0].size;
    let size = Size::new(width, 3 * height * images.len());
    Picture::new(size, 1, move |x, y, _| {
        images[y / height / 3].at(x, y % height, y / height % 3) / 255.0
    })
}

fn letterbox(stream: &Stream, format: Format, batch: usize, side: usize) -> Result<Work> {
    let ((image, picture), size) = (noise(HD, format)?, Size::new(side, side));
    let (origin, inner) = naive::letterbox(HD, size);
    let boxed = rgb_of(&picture, format).resized(inner, None, Linear, true).window(
        origin.map(|at| -at),
        size,
        Border::constant(114),
    );
    let options = TensorOptions::new(size).fit(Fit::Letterbox);
    let operation: Operation = Box::new(move |stream, views, to| {
        let frames: gpu_core::Result<Vec<_>> =
            views.iter().map(|&view| Frame::new(view, format)).collect();
        stream.to_tensor_into(&frames?, &options, to).map(drop)
    });
    Work::new(
        stream,
        (&image, batch),
        (&options.shape(batch), Depth::F16.into()),
        (planar(vec![boxed; batch]), 5e-4),
        operation,
    )
    .map(|work| work.with(SmoothValues))
}

fn crops(stream: &Stream) -> Result<Work> {
    let ((image, picture), size) = (noise(HD, Format::Bgr)?, Size::new(224, 224));
    let boxes = (0..64).map(|n: u16| [23 * n, 9 * n, 64 + 5 * n, 96 + 4 * n]);
    let crop = |[x, y, width, height]: [u16; 4]| {
        let cut = rgb_of(&picture, Format::Bgr).window(
            [x as isize, y as isize],
            Size::new(width.into(), height.into()),
            Border::Replicate,
        );
        cut.resized(size, None, Linear, true)
    };
    let expected = planar(boxes.clone().map(crop).collect());
    let regions: Vec<_> = boxes.map(|numbers| Region::new(0, numbers, BoxFormat::Xywh)).collect();
    let operation: Operation = Box::new(move |stream, views, to| {
        stream
            .to_tensor_into(
                &[Frame::new(views[0], Format::Bgr)?],
                &TensorOptions::new(size).boxes(&regions),
                to,
            )
            .map(drop)
    });
    Work::new(
        stream,
        (&image, 1),
        (&[64, 3, 224, 224], Depth::F32.into()),
        (expected, 1e-6),
        operation,
    )
    .map(|work| work.with(SmoothValues))
}
