//! Bad input gets a clear error, and changes nothing.

use gpu_core::{Point, Size, f16};
use gpu_image::Border::{Replicate, Transparent};
use gpu_image::{
    AdaptiveThreshold, Aperture, Blur, Correlate, Differentiate, FilterOptions, LocalMean, Morph,
    Morphology, Pyramid, StructuringElement,
};

use crate::support::streams::{assert_refused, download, stream};

const SIZE: Size = Size::new(6, 6);
const THREE: Size = Size::new(3, 3);

#[test]
fn windows() {
    let stream = stream();
    let (image, mut to) =
        (stream.filled::<u8>(SIZE, 1).unwrap(), stream.filled::<u8>(SIZE, 9).unwrap());
    let mut blur = |side, sigma| {
        stream.gaussian_blur_into(&image, Size::new(side, side), [sigma; 2], Replicate, &mut to)
    };
    let sides = "each side must be 1 to 8191";
    for (side, sigma, message) in [
        (4, 1.0, "must be odd"),
        (0, 0.0, sides),
        (8193, 1.0, sides),
        (0, 1e300, sides),
        (3, f64::NAN, "must be finite"),
    ] {
        assert_refused(blur(side, sigma), message);
    }
    assert_refused(
        stream.box_blur_into(&image, Size::new(usize::MAX, 3), Replicate, &mut to),
        sides,
    );
    assert_refused(stream.box_blur_into(&image, THREE, Transparent, &mut to), "only a warp");
    let outside = FilterOptions::default().anchor(Point::new(3, 0));
    assert_refused(
        stream.box_blur_into(&image, THREE, outside, &mut to),
        "outside the window of 3x3",
    );
    assert_refused(stream.median_blur_into(&image, 2, Replicate, &mut to), "must be odd");
    assert_refused(
        stream.filter_into(&image, &[vec![1.0], vec![]], Replicate, &mut to),
        "equally long",
    );
    assert_refused(stream.filter_separable_into(&image, [&[1.0], &[]], Replicate, &mut to), sides);
    assert_refused(
        stream.adaptive_threshold_into(
            &image,
            LocalMean::Box(4),
            0.0,
            [0.0; 2],
            Replicate,
            &mut to,
        ),
        "must be odd",
    );
    for (orders, aperture, message) in [
        ([0, 0], Aperture::Sobel(3), "no derivative"),
        ([3, 0], Aperture::Sobel(3), "no derivative of order 3"),
        ([1, 1], Aperture::Scharr, "no derivative"),
        ([1, 0], Aperture::Sobel(33), "at most 31"),
        ([1, 0], Aperture::Sobel(0), "must be odd"),
    ] {
        assert_refused(
            stream.derivative_into(&image, orders, aperture, Replicate, &mut to),
            message,
        );
    }
    assert_refused(
        stream.gradient_magnitude_into(&image, Aperture::Sobel(9), Replicate, &mut to),
        "at most 7",
    );
    assert_refused(StructuringElement::new(&[[0, 0]]), "every cell");
    assert_refused(StructuringElement::ellipse(Size::new(1 << 40, 1 << 40)), sides);
    assert_refused(StructuringElement::cross(Size::new(0, 3)), sides);
    assert_eq!(download(&stream, &to), [9; 36]);
}

#[test]
fn pixels_and_sizes() {
    let stream = stream();
    let (bytes, mut floats) =
        (stream.zeros::<u8>(SIZE).unwrap(), stream.zeros::<f32>(SIZE).unwrap());
    let takes = "1 to 4 channels of u8, u16, i16 or f32";
    assert_refused(stream.box_blur(&stream.zeros::<f64>(SIZE).unwrap(), THREE, Replicate), takes);
    assert_refused(
        stream.median_blur(&stream.zeros::<[u8; 5]>(SIZE).unwrap(), 3, Replicate),
        takes,
    );
    assert_refused(
        stream.box_blur(bytes.slice(..0, ..).unwrap(), THREE, Replicate),
        "the input is 6x0",
    );
    assert_refused(stream.laplacian::<f16>(&bytes, 3, Replicate), "not f16");
    assert_refused(stream.laplacian::<[f32; 2]>(&bytes, 3, Replicate), "the result");
    assert_refused(
        stream.laplacian_into(bytes.row(0).unwrap(), 3, Replicate, &mut floats),
        "is 6x6, but must be 6x1",
    );
    assert_refused(stream.median_blur(&floats, 7, Replicate), "at most 5");
    assert_refused(
        stream.morph(&floats, Morph::HitOrMiss, &StructuringElement::cross(THREE).unwrap()),
        "takes u8",
    );
    assert_refused(
        stream.pyramid_down_into(&bytes, Replicate, &mut stream.zeros::<u8>(SIZE).unwrap()),
        "within 1 of half 6x6",
    );
}
