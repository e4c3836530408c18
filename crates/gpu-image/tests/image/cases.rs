//! Small cases with literal pixels, each of a kind of fault that other libraries have had.

use std::array::from_fn;

use gpu_core::{GpuMat, Pixel, Result, Size};
use gpu_image::Interpolation::{Area, Cubic, Linear, Nearest, NearestExact};
use gpu_image::{
    Affine, Border, BoxFormat, ConvertColour, Fit, Format, Frame, Margins, Rearrange, Region,
    Resize, TensorOptions, ToTensor, Warp, Yuv,
};

use crate::support::streams::{download, stream, upload};

pub(crate) fn pixels<P: Pixel>(result: Result<GpuMat<P>>) -> Vec<P> {
    download(&stream(), &result.unwrap())
}

#[test]
fn resizes_take_the_pixels_of_opencv() {
    let stream = stream();
    let row = |values: &[u8], width, kind| {
        pixels(stream.resize(&upload(&stream, values.len(), values), Size::new(width, 1), kind))
    };
    let (elevens, forties): ([_; 7], [_; 7]) =
        (from_fn(|at| 11 * (at as u8 + 1)), from_fn(|at| 40 * at as u8));
    assert_eq!(row(&[10, 90, 250], 7, Linear), [10, 21, 56, 90, 159, 227, 250]);
    assert_eq!(
        (row(&elevens, 3, Nearest), row(&elevens, 3, NearestExact)),
        (vec![11, 33, 55], vec![22, 44, 66])
    );
    assert_eq!(
        row(&Vec::from_iter(0..14), 18, Nearest),
        [0, 0, 1, 2, 3, 3, 4, 5, 6, 6, 7, 8, 9, 10, 10, 11, 12, 13]
    );
    assert_eq!(row(&forties, 4, Linear), [15, 85, 155, 225]);
    assert_eq!(
        pixels(stream.resize_by(&upload(&stream, 7, &forties), [0.6, 1.0], Linear)),
        [13, 80, 147, 213]
    );
    assert_eq!(row(&[0, 10, 20, 30], 2, Area), [5, 25]);
    assert_eq!(
        pixels(stream.resize(&upload(&stream, 1003, &[200f32; 1003]), Size::new(1001, 1), Area)),
        [200.0; 1001]
    );
}

#[test]
fn a_resize_to_the_same_size_spreads_no_nan() {
    let stream = stream();
    let same =
        pixels(stream.resize(&upload(&stream, 3, &[1.0, f32::NAN, 3.0]), Size::new(3, 1), Cubic));
    assert_eq!([same[0], same[2]], [1.0, 3.0]);
}

#[test]
fn letterboxes_and_boxes() {
    let stream = stream();
    let grey = |image: GpuMat<u8>, options: TensorOptions<'_>| {
        let frame = Frame::new(image.view(), Format::Grey).unwrap();
        let (tensor, placements) =
            stream.to_tensor::<u8>(&[frame], &options.order(Format::Grey)).unwrap();
        (stream.download_nd(&tensor).unwrap(), placements.to_vec(&stream).unwrap()[0].top)
    };
    let square = |side| TensorOptions::new(Size::new(side, side));
    let rows = |values: &[u8]| values.iter().flat_map(|&value| vec![value; values.len()]).collect();
    assert_eq!(
        grey(upload(&stream, 7, &[50; 28]), square(8).fit(Fit::Letterbox)),
        (rows(&[114, 50, 50, 50, 50, 50, 114, 114]), 1.0)
    );
    assert_eq!(
        grey(upload(&stream, 50, &[9; 50]), square(4).fit(Fit::Letterbox)).0,
        rows(&[114, 9, 114, 114])
    );
    let (tens, region) = (
        upload(&stream, 4, &from_fn::<_, 12, _>(|at| 10 * (at as u8 + 1))),
        Region::new(0, [-1, 1, 3, 3], BoxFormat::Xywh),
    );
    assert_eq!(grey(tens, square(3).boxes(&[region]).pad(7)).0, [7, 50, 60, 7, 90, 100, 7, 7, 7]);
}

#[test]
fn every_image_of_a_batch_is_normalised_in_the_order_of_the_output() {
    let stream = stream();
    let image = upload(&stream, 1, &[[9u8, 22, 41]]);
    let options =
        TensorOptions::new(Size::new(1, 1)).scale(1.0).normalise([1, 2, 3], [2.0, 4.0, 0.5]);
    let (tensor, _) = stream
        .to_tensor::<f32>(&[Frame::new(image.view(), Format::Bgr).unwrap(); 3], &options)
        .unwrap();
    assert_eq!(stream.download_nd(&tensor).unwrap(), [[20.0, 5.0, 12.0]; 3].concat());
}

#[test]
fn warps_and_borders() {
    let (stream, black) = (stream(), Border::constant(0));
    let wide = pixels(stream.warp(
        &upload(&stream, 5, &[1u8, 2, 3, 4, 5]),
        Affine::IDENTITY,
        Size::new(40_000, 1),
        Nearest,
        Border::Wrap,
    ));
    assert_eq!([32_767, 32_768, 32_769, 39_999].map(|x| wide[x]), [3, 4, 5, 5]);

    let along = |places: &[f32]| {
        upload(&stream, places.len(), &Vec::from_iter(places.iter().map(|&x| [x, 0.0])))
    };
    let (ramp, pair) =
        (upload(&stream, 2, &[0f32, 1000.0, 0.0, 1000.0]), upload(&stream, 2, &[40u8, 200]));
    assert_eq!(pixels(stream.remap(&ramp, &along(&[0.01, 0.3]), Linear, black)), [10.0, 300.0]);
    assert_eq!(
        pixels(stream.remap(&pair, &along(&[-0.25, 1.0, 1.25, 2.0]), Linear, black)),
        [30, 200, 150, 0]
    );
    let wild = along(&[f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 3e38, -3e38]);
    for kind in [Nearest, Linear, Cubic] {
        assert_eq!(pixels(stream.remap(&pair, &wild, kind, Border::constant(7))), [7; 5]);
        assert_eq!(
            pixels(stream.remap(&pair, &wild, kind, Border::Replicate)),
            [40, 200, 40, 200, 40]
        );
    }

    let (square, mut sevens) =
        (upload(&stream, 2, &[40u8, 200, 60, 100]), upload(&stream, 3, &[7; 3]));
    let places = upload(&stream, 3, &[[0f32, 0.0], [1.0, 1.0], [5.0, 0.0]]);
    stream.remap_into(&square, &places, Linear, Border::Transparent, &mut sevens).unwrap();
    assert_eq!(download(&stream, &sevens), [40, 100, 7]);
    assert_eq!(pixels(stream.remap(&square, &places, Linear, Border::Transparent)), [40, 100, 0]);

    let padded = stream.pad(
        &upload(&stream, 3, &[1u8, 2, 3]),
        Margins { left: 5, right: 5, top: 0, bottom: 0 },
        Border::Reflect101,
    );
    assert_eq!(pixels(padded), [2, 1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3, 2]);
}

#[test]
fn colours() {
    let (stream, nv12) = (stream(), Format::Nv12(Yuv::Bt601));
    let surface = upload(&stream, 2, &[5u8, 16, 126, 245, 128, 128]);
    let frame = Frame::new(surface.view(), nv12).unwrap();
    assert_eq!(
        pixels(stream.convert_colour::<[u8; 3]>(frame, Format::Bgr)),
        [[0; 3], [0; 3], [128; 3], [255; 3]]
    );
    assert_eq!(pixels(stream.convert_colour::<u8>(frame, Format::Grey)), [5, 16, 126, 245]);

    let (luma, chroma) =
        (upload(&stream, 2, &[70u8, 110, 150, 190]), upload(&stream, 1, &[[90u8, 200]]));
    let frame =
        Frame::from_planes(&[luma.view().into_dyn(), chroma.view().into_dyn()], nv12).unwrap();
    assert_eq!(
        pixels(stream.convert_colour::<[u8; 3]>(frame, Format::Bgr)),
        [[0, 19, 178], [33, 66, 224], [79, 112, 255], [126, 159, 255]]
    );

    let reds = upload(&stream, 3, &[[1u8, 0, 250], [5, 0, 250], [90; 3]]);
    let hsv = stream
        .convert_colour::<[u8; 3]>(Frame::new(reds.view(), Format::Bgr).unwrap(), Format::Hsv);
    assert_eq!(pixels(hsv), [[0, 255, 250], [179, 255, 250], [0, 0, 90]]);
}
