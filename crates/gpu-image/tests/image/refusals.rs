//! Bad input gets a clear error, and changes nothing.

use gpu_core::{Depth, Dyn, PixelType, Size};
use gpu_image::Interpolation::{Area, Linear, NearestExact};
use gpu_image::{
    Affine, Bayer, Border, BoxFormat, ConvertColour, Fit, Flip, Format, Frame, Mapping, Margins,
    Perspective, Rearrange, Region, Resize, TensorOptions, ToTensor, Warp, Yuv,
};

use crate::support::streams::{assert_refused, download, stream};

const SIZE: Size = Size::new(6, 6);

#[test]
fn sizes_types_and_matrices() {
    let stream = stream();
    let (image, mut to) =
        (stream.filled::<u8>(SIZE, 1).unwrap(), stream.filled::<u8>(SIZE, 9).unwrap());
    let (black, sides) = (Border::constant(0), "each side must be 1 to 16777216");
    assert_refused(stream.resize(&image, Size::new(0, 4), Linear), sides);
    assert_refused(stream.resize(&image, Size::new(1 << 40, 4), Linear), sides);
    assert_refused(stream.resize_into(image.slice(..0, ..).unwrap(), Linear, &mut to), sides);
    assert_refused(stream.pad(&image, usize::MAX, black), sides);
    assert_refused(stream.warp(&image, Affine::IDENTITY, Size::new(3, 0), Linear, black), sides);
    for factor in [0.0, -1.0, 0.01, 1e9, f64::NAN, f64::INFINITY] {
        assert_refused(stream.resize_by(&image, [factor, 1.0], Linear), "the factors");
    }
    assert_refused(
        stream.resize_by_into(&image, [2.0; 2], Linear, &mut to),
        "is 6x6, but must be 12x12",
    );
    assert_refused(
        stream.flip_into(image.row(0).unwrap(), Flip::Both, &mut to),
        "is 6x6, but must be 6x1",
    );
    assert_refused(
        stream.resize(&stream.zeros::<i32>(SIZE).unwrap(), SIZE, Area),
        "i32 cannot be interpolated",
    );
    let floats = stream.zeros((SIZE, Depth::F32)).unwrap();
    assert_refused(
        stream.transpose_into(&floats, to.view_mut().into_dyn()),
        "has pixels of u8, but must have f32",
    );

    assert_refused(
        stream.pad_into(&image, Margins::default(), Border::Transparent, &mut to),
        "only a warp",
    );
    assert_refused(
        stream.pad_into(&image, 0, Border::constant([1, 2]), &mut to),
        "a scalar of 2 values",
    );
    assert_refused(
        stream.warp_into(&image, Affine([[1.0, 2.0, 0.0]; 2]), Linear, black, &mut to),
        "singular",
    );
    assert_refused(
        stream.warp_into(
            &image,
            Mapping::Backwards(Perspective([[f64::NAN; 3]; 3])),
            Linear,
            black,
            &mut to,
        ),
        "not finite",
    );
    assert_refused(
        stream.warp_into(&image, Affine::IDENTITY, Area, black, &mut to),
        "nearest, linear or cubic",
    );
    assert_refused(
        stream.remap_into(&image, &floats, Linear, black, &mut to),
        "the map has pixels of f32",
    );
    assert_refused(
        stream.remap_into(&image, (&floats, floats.row(0).unwrap()), Linear, black, &mut to),
        "the second map is 6x1",
    );
    assert_eq!(download(&stream, &to), [9; 36]);
}

#[test]
fn frames_and_conversions() {
    let (stream, yuv) = (stream(), Yuv::Bt601);
    let matrix = |width, height, channels| {
        stream
            .zeros((Size::new(width, height), PixelType::new(Depth::U8, channels).unwrap()))
            .unwrap()
    };
    assert_refused(Frame::new(matrix(3, 2, 2).view(), Format::Yuyv(yuv)), "needs an even width");
    assert_refused(Frame::new(matrix(5, 3, 1).view(), Format::Nv12(yuv)), "needs an even width");
    assert_refused(Frame::new(matrix(4, 4, 1).view(), Format::Nv12(yuv)), "3 rows for every 2");
    assert_refused(
        Frame::new(matrix(4, 4, 1).view(), Format::Bgr),
        "has pixels of u8, but must have u8x3",
    );
    assert_refused(Frame::new(matrix(2, 4, 1).view(), Format::Bayer(Bayer::Rggb)), "at least 3");
    assert_refused(
        Frame::new(matrix(6, 6, 1).slice(.., ..4).unwrap(), Format::I420(yuv)),
        "given apart",
    );
    assert_refused(
        Frame::from_planes(&[matrix(4, 4, 1).view(), matrix(2, 1, 2).view()], Format::Nv12(yuv)),
        "the chroma is 2x1",
    );
    assert_refused(
        Frame::from_planes(&[matrix(4, 4, 1).view(); 2], Format::I420(yuv)),
        "has 3 planes",
    );

    let (colour, words) = (matrix(4, 3, 3), stream.zeros::<[u16; 3]>(SIZE).unwrap());
    let convert = |view, from, to| stream.convert_colour::<Dyn>(Frame::new(view, from)?, to);
    assert_refused(convert(colour.view(), Format::Rgb, Format::Nv12(yuv)), "needs an even height");
    assert_refused(
        convert(colour.view(), Format::Hsv, Format::YCrCb),
        "no conversion from Hsv to YCrCb",
    );
    assert_refused(convert(colour.view(), Format::Rgb, Format::Yuyv(yuv)), "no conversion");
    assert_refused(
        convert(words.view().into_dyn(), Format::Rgb, Format::Hsv),
        "Rgb of u16 cannot become Hsv",
    );
    assert_refused(convert(words.view().into_dyn(), Format::Rgb, Format::I420(yuv)), "u8");
    assert_refused(
        stream.convert_colour::<f32>(Frame::new(colour.view(), Format::Rgb).unwrap(), Format::Grey),
        "f32",
    );
}

#[test]
fn tensors() {
    let stream = stream();
    let (image, boxes) =
        (stream.zeros::<[u8; 3]>(SIZE).unwrap(), stream.zeros::<f32>(Size::new(4, 1)).unwrap());
    let (frames, options) =
        ([Frame::new(image.view(), Format::Rgb).unwrap()], TensorOptions::new(Size::new(2, 2)));
    let mut to = stream.zeros_nd::<f32>(&[1, 3, 2, 2]).unwrap();
    let [elsewhere, empty, endless] = [(1, 4.0), (0, 0.2), (0, f64::NAN)]
        .map(|(frame, side)| [Region::new(frame, [0.0, 0.0, side, side], BoxFormat::Xywh)]);
    for (options, message) in [
        (TensorOptions::new(Size::new(0, 2)), "each side"),
        (options.fit(Fit::CropFromShorter(0)), "each side"),
        (options.boxes(&elsewhere), "of frame 1, but there are 1"),
        (options.boxes(&empty), "is empty"),
        (options.boxes(&endless), "is empty"),
        (options.device_boxes(boxes.slice(.., ..3).unwrap(), BoxFormat::Xywh), "rows of 4 or 5"),
        (
            options.device_boxes(boxes.view(), BoxFormat::Xywh).interpolation(NearestExact),
            "boxes that the host knows",
        ),
        (options.order(Format::Hsv), "RGB, BGR or grey"),
        (options.normalise(0, [1, 0, 1]), "the std cannot be"),
        (options.normalise([1, 2], 1), "the mean has 2 values"),
        (options.scale(f64::NAN), "the scale cannot be"),
        (options.channels_last(), "must have [1, 2, 2, 3]"),
    ] {
        assert_refused(stream.to_tensor_into(&frames, &options, &mut to), message);
    }
    assert_refused(stream.to_tensor::<i16>(&frames, &options), "f32, f16 or u8");
    assert_refused(
        stream.to_tensor::<f32>(&[Frame::new(image.view(), Format::Hsv).unwrap()], &options),
        "no conversion",
    );
    assert_refused(
        stream.to_tensor::<f32>(&[Frame::new(boxes.view(), Format::Grey).unwrap()], &options),
        "frames of u8",
    );
    assert_eq!(stream.download_nd(&to).unwrap(), [0.0; 12]);
}
