//! The rows of filters: what each does, and what it must give.

use anyhow::Result;
use gpu_core::{Depth, HostMat, Size, Stream};
use gpu_image::Format::{self, Bgr, Grey};
use gpu_image::{Aperture, Blur, Border, Differentiate, Morph, Morphology, StructuringElement};

use super::naive_filters::{even, product};
use super::work::{Row, UHD, Work, noise};

const BORDER: Border = Border::Replicate;

pub(super) const ROWS: &[Row] = &[
    ("gaussian5/u8", |stream| gaussian(stream, 5, Grey, Depth::U8)),
    ("gaussian5/u8x3", |stream| gaussian(stream, 5, Bgr, Depth::U8)),
    ("gaussian5/f32", |stream| gaussian(stream, 5, Grey, Depth::F32)),
    ("gaussian15/u8", |stream| gaussian(stream, 15, Grey, Depth::U8)),
    ("gaussian15/u8x3", |stream| gaussian(stream, 15, Bgr, Depth::U8)),
    ("gaussian15/f32", |stream| gaussian(stream, 15, Grey, Depth::F32)),
    ("box15/u8", |stream| box_blur(stream, 15)),
    ("box101/u8", |stream| box_blur(stream, 101)),
    ("sobel/u8", sobel),
    ("erode3/u8", |stream| erode(stream, 3)),
    ("erode15/u8", |stream| erode(stream, 15)),
    ("erode101/u8", |stream| erode(stream, 101)),
    ("median3/u8", |stream| median(stream, 3)),
    ("median5/u8", |stream| median(stream, 5)),
];

fn gaussian(stream: &Stream, side: usize, format: Format, depth: Depth) -> Result<Work> {
    let ((mut image, picture), sigma) = (noise(UHD, format)?, [side as f64 / 5.0; 2]);
    let is_bytes = depth == Depth::U8;
    if !is_bytes {
        let floats: Vec<_> =
            image.as_bytes().iter().flat_map(|&byte| f32::from(byte).to_ne_bytes()).collect();
        image = HostMat::from_bytes((UHD, depth), floats)?;
    }
    let expected = (picture.gaussian([side; 2], sigma, BORDER, is_bytes), 1e-3);
    Work::of_image(stream, &image, expected, move |stream, from, to| {
        stream.gaussian_blur_into(from, Size::new(side, side), sigma, BORDER, to)
    })
}

fn box_blur(stream: &Stream, side: usize) -> Result<Work> {
    let (image, picture) = noise(UHD, Grey)?;
    let means = picture.weighted(&even([side; 2], 1.0 / (side * side) as f64), None, BORDER);
    Work::of_image(stream, &image, (means, 0.5), move |stream, from, to| {
        stream.box_blur_into(from, Size::new(side, side), BORDER, to)
    })
}

fn sobel(stream: &Stream) -> Result<Work> {
    let (image, picture) = noise(UHD, Grey)?;
    let slopes = picture.weighted(&product(&[-1.0, 0.0, 1.0], &[1.0, 2.0, 1.0]), None, BORDER);
    Work::into_depth(stream, (&image, Depth::I16), (slopes, 0.0), |stream, from, to| {
        stream.derivative_into(from, [1, 0], Aperture::Sobel(3), BORDER, to)
    })
}

fn erode(stream: &Stream, side: usize) -> Result<Work> {
    let (image, picture) = noise(UHD, Grey)?;
    let least = picture.ranked(&even([side; 2], 1.0), None, BORDER, 0.0);
    let square = StructuringElement::rectangle(Size::new(side, side))?.border(BORDER);
    Work::of_image(stream, &image, (least, 0.0), move |stream, from, to| {
        stream.morph_into(from, Morph::Erode, &square, to)
    })
}

fn median(stream: &Stream, side: usize) -> Result<Work> {
    let (image, picture) = noise(UHD, Grey)?;
    let medians = picture.ranked(&even([side; 2], 1.0), None, BORDER, 0.5);
    Work::of_image(stream, &image, (medians, 0.0), move |stream, from, to| {
        stream.median_blur_into(from, side, BORDER, to)
    })
}
