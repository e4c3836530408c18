//! Tensors against their steps, done one by one.

use std::sync::mpsc;
use std::time::Duration;

use fastrand::Rng;
use gpu_core::{Depth, Dyn, GpuMat, Scalar, Size, Stream};
use gpu_image::{
    Border, BoxFormat, ConvertColour, Fit, Format, Frame, Interpolation, Placement, Region, Resize,
    TensorOptions, ToTensor,
};
use rstest::rstest;

use crate::colour::{SAMPLED, STANDARDS, sampled_frame};
use crate::naive::{self, Picture};
use crate::resize::KINDS;
use crate::support::framed::{Framed, Margins};
use crate::support::oracle::{self, Image};
use crate::support::streams::{assert_refused, gpu_stream, stream, upload};
use crate::support::{Within, any_size, on_both, values_of};

/// One tensor. The steps that it is held against are the library's own conversion and resize, which
/// have their own tests, and naive ones around those.
#[derive(Debug)]
struct Case {
    size: Size,
    fit: Fit,
    kind: Interpolation,
    order: Format,
    depth: Depth,
    is_planar: bool,
    /// The frame, and the left, top, width and height.
    boxes: Option<Vec<(usize, [f32; 4])>>,
    is_on_device: bool,
}

const PAD: [f64; 3] = [114.0, 7.0, 200.0];
const MEAN: [f64; 3] = [0.485, 0.456, 0.406];
const STD: [f64; 3] = [0.229, 0.224, 0.005];

fn any_frames(random: &mut Rng, count: usize) -> Vec<(Image, Format)> {
    let yuv = *random.choice(&STANDARDS).unwrap();
    let formats: Vec<_> = [Format::Bgr, Format::Rgb, Format::Grey, Format::Rgba, Format::Bgra]
        .into_iter()
        .chain(SAMPLED.map(|format| format(yuv)))
        .collect();
    let shared = random.bool().then(|| formats[random.usize(..2)]);
    let frame = |_| {
        let (format, half) = (
            shared.unwrap_or(*random.choice(&formats).unwrap()),
            Size::new(random.usize(1..40), random.usize(1..16)),
        );
        (sampled_frame(random, half, format), format)
    };
    (0..count).map(frame).collect()
}

fn uploaded(
    stream: &Stream,
    random: &mut Rng,
    frames: &[(Image, Format)],
) -> Vec<(Framed, Format)> {
    let place = |(image, format): &(Image, Format)| {
        let margins = match (format.planes(), image.size.width % 8) {
            (3, _) => Margins::NONE,
            // The rows of these frames are whole words.
            (_, 0) => Margins(4, 8),
            _ => Margins::random(random),
        };
        (Framed::new(stream, random, image, margins), *format)
    };
    frames.iter().map(place).collect()
}

fn wrapped(frames: &[(Framed, Format)]) -> Vec<Frame<'_>> {
    frames.iter().map(|(framed, format)| Frame::new(framed.view(), *format).unwrap()).collect()
}

impl Case {
    fn random(random: &mut Rng, kind: Interpolation, frames: usize, boxes: Option<usize>) -> Self {
        let size = any_size(random);
        let any_box = |_| {
            let [left, top] = [70, 30].map(|most| random.i32(-40..4 * most) as f32 / 4.0);
            let [width, height] = [(); 2].map(|()| random.i32(8..90) as f32 / 4.0);
            (random.usize(..frames), [left * 0.5, top * 0.5, width, height])
        };
        let boxes: Option<Vec<_>> = boxes.map(|count| (0..count).map(any_box).collect());
        Self {
            fit: [
                Fit::Stretch,
                Fit::Letterbox,
                Fit::Crop,
                Fit::CropFromShorter(random.usize(1..50)),
            ][random.usize(..4)],
            order: [Format::Rgb, Format::Bgr, Format::Rgb, Format::Grey][random.usize(..4)],
            depth: [Depth::F32, Depth::F16, Depth::U8][random.usize(..3)],
            is_planar: random.bool(),
            is_on_device: boxes.is_some() && kind != Interpolation::NearestExact && random.bool(),
            size,
            kind,
            boxes,
        }
    }

    fn scalar(&self, values: [f64; 3]) -> Scalar {
        Scalar::new(&values[..self.order.channels()]).unwrap()
    }

    /// The tensor's elements, and then its placements.
    fn run(&self, stream: &Stream, frames: &[Frame<'_>]) -> Vec<f64> {
        let boxes = self.boxes.as_deref().unwrap_or_default();
        let regions: Vec<_> = boxes
            .iter()
            .map(|&(frame, numbers)| Region::new(frame, numbers, BoxFormat::Xywh))
            .collect();
        let rows: Vec<_> = boxes
            .iter()
            .flat_map(|&(frame, numbers)| [frame as f32].into_iter().chain(numbers))
            .collect();
        let rows = upload(stream, 5, &rows);
        let options = TensorOptions::new(self.size)
            .fit(self.fit)
            .interpolation(self.kind)
            .order(self.order)
            .scale(1.0 / 255.0);
        let options = options.normalise(self.scalar(MEAN), self.scalar(STD)).pad(self.scalar(PAD));
        let options =
            match (if self.is_planar { options } else { options.channels_last() }, &self.boxes) {
                (options, None) => options,
                (options, _) if self.is_on_device => {
                    options.device_boxes(rows.view(), BoxFormat::Xywh)
                }
                (options, _) => options.boxes(&regions),
            };

        // An image before and one after are the guards.
        let [count, a, b, c] = options.shape(frames.len());
        let mut tensor = stream.zeros_nd_dyn(&[count + 2, a, b, c], self.depth).unwrap();
        stream.fill(tensor.as_2d_mut().unwrap(), 77).unwrap();
        let inner = tensor.slice_mut(std::slice::from_ref(&(1..count + 1))).unwrap();
        let placements =
            stream.to_tensor_into(frames, &options, inner).unwrap().to_vec(stream).unwrap();
        let mut values = values_of(stream, tensor.as_2d().unwrap());
        let guards =
            [values.split_off((count + 1) * a * b * c), values.drain(..a * b * c).collect()];
        assert!(guards.concat().iter().all(|&guard| guard == 77.0), "{self:?}");
        values.extend(
            placements
                .iter()
                .flat_map(|it| [it.scale_x, it.scale_y, it.left, it.top].map(f64::from)),
        );
        values
    }

    /// The picture's origin and size, and the factor that places its pixels if there is one.
    fn fitted(&self, Size { width, height }: Size) -> ([isize; 2], Size, Option<f64>) {
        let (sides, target) = (
            [width, height].map(|side| side as f64),
            [self.size.width, self.size.height].map(|side| side as f64),
        );
        let (picture, factor) = match self.fit {
            Fit::Stretch => (target, None),
            Fit::Letterbox => {
                let (origin, size) = naive::letterbox(Size::new(width, height), self.size);
                return (origin, size, None);
            }
            Fit::CropFromShorter(side) => {
                (sides.map(|own| (side as f64 * own / sides[0].min(sides[1])).floor()), None)
            }
            _ => {
                let factor = (target[0] / sides[0]).max(target[1] / sides[1]);
                (sides.map(|side| (side * factor).round_ties_even()), Some(factor))
            }
        };
        let origin = [0, 1].map(|axis| match (target[axis] - picture[axis]) / 2.0 {
            half if half < 0.0 && factor.is_none() => half.round_ties_even() as isize,
            half => half as isize,
        });
        let takes_factor =
            [0, 2, 3, 4].iter().any(|&kind| KINDS[kind] == self.kind) && picture != sides;
        (
            origin,
            Size::new(picture[0] as usize, picture[1] as usize),
            factor.filter(|_| takes_factor),
        )
    }

    fn by_steps(&self, stream: &Stream, frames: &[Frame<'_>]) -> Vec<f64> {
        let whole = |(number, frame): (usize, &Frame<'_>)| {
            (number, [0, 0, frame.size().width, frame.size().height].map(|it| it as f32))
        };
        let picture_of = |matrix: GpuMat| {
            Picture::of(matrix.size(), matrix.channels(), values_of(stream, matrix.view()))
        };
        let (mut values, mut placements, pad) =
            (Vec::new(), Vec::new(), Border::Constant(self.scalar(PAD)));
        for (frame, [x, y, width, height]) in
            self.boxes.clone().unwrap_or_else(|| frames.iter().enumerate().map(whole).collect())
        {
            let [left, top, right, bottom] =
                [x, y, x + width, y + height].map(|corner| corner.round_ties_even() as isize);
            let colours =
                picture_of(stream.convert_colour::<Dyn>(frames[frame], self.order).unwrap());
            let cut = colours.window(
                [left, top],
                Size::new((right - left) as usize, (bottom - top) as usize),
                pad,
            );
            let bytes: Vec<_> = cut.values().into_iter().map(|value| value as u8).collect();
            let bytes = upload(stream, cut.size.width * cut.channels, &bytes);
            let (view, (origin, size, factor)) =
                (bytes.view().into_channels(cut.channels).unwrap(), self.fitted(cut.size));
            let resized = factor.map_or_else(
                || stream.resize(view, size, self.kind),
                |factor| stream.resize_by(view, [factor; 2], self.kind),
            );
            let padded =
                picture_of(resized.unwrap()).window(origin.map(|at| -at), self.size, pad).values();

            let normalised = |at: usize| {
                let [mean, std] = [MEAN, STD].map(|values| values[at % cut.channels] as f32);
                oracle::round(
                    self.depth,
                    ((padded[at] as f32 * (1.0 / 255.0) as f32 - mean) / std).into(),
                )
            };
            let (area, is_planar) = (self.size.area(), self.is_planar);
            values.extend((0..padded.len()).map(|at| {
                normalised(if is_planar { at % area * cut.channels + at / area } else { at })
            }));
            let scale = [(size.width, cut.size.width), (size.height, cut.size.height)]
                .map(|(to, from)| factor.unwrap_or(to as f64 / from as f64));
            placements.extend([
                scale[0],
                scale[1],
                origin[0] as f64 - left as f64 * scale[0],
                origin[1] as f64 - top as f64 * scale[1],
            ]);
        }
        [values, placements].concat()
    }

    fn check(&self, random: &mut Rng, frames: &[(Image, Format)]) {
        let formats: Vec<_> =
            frames.iter().take(9).map(|(image, format)| (image.size, format)).collect();
        let what = format!("{self:?} of {formats:?}");
        let mut found =
            on_both(&what, |stream| self.run(stream, &wrapped(&uploaded(stream, random, frames))));
        let stream = gpu_core::Device::cpu().unwrap().stream().unwrap();
        let mut expected = self.by_steps(&stream, &wrapped(&uploaded(&stream, random, frames)));
        let elements = found.len() - 4 * self.boxes.as_ref().map_or(frames.len(), Vec::len);
        Within::Distance(1e-3).assert(
            &found.split_off(elements),
            &expected.split_off(elements),
            Depth::F32,
            &what,
        );
        Within::Exactly.assert(&found, &expected, self.depth, &what);
    }
}

#[rstest]
fn a_tensor_equals_its_steps(#[values(0, 1, 2, 3, 4, 5, 6)] kind: usize) {
    let random = &mut Rng::with_seed(kind as u64);
    for round in 0..48 {
        let frames = any_frames(random, 1 + round % 3);
        Case::random(random, KINDS[kind], frames.len(), (round % 2 == 0).then_some(3))
            .check(random, &frames);
    }
}

#[test]
fn rows_of_whole_words_give_the_same() {
    let random = &mut Rng::with_seed(7);
    for round in 0..32 {
        let half = Size::new(4 * random.usize(1..10), random.usize(1..16));
        let frames = [(); 2].map(|()| (sampled_frame(random, half, Format::Bgr), Format::Bgr));
        Case::random(random, Interpolation::Linear, frames.len(), (round % 2 == 0).then_some(3))
            .check(random, &frames);
    }
}

#[rstest]
#[case::none(0, None)]
#[case::no_boxes(2, Some(0))]
#[case::too_many_frames_for_the_parameters(150, None)]
#[case::too_many_boxes_for_the_parameters(2, Some(300))]
fn any_number_of_images(#[case] frames: usize, #[case] boxes: Option<usize>) {
    let random = &mut Rng::with_seed(9);
    for kind in KINDS {
        let frames = any_frames(random, frames);
        Case { size: Size::new(5, 3), ..Case::random(random, kind, frames.len(), boxes) }
            .check(random, &frames);
    }
}

#[test]
fn more_images_than_one_grid_has_and_one_that_is_very_wide() {
    let stream = stream();
    let ramp = upload(&stream, 200, &Vec::from_iter(0..200u8));
    let frames = [Frame::new(ramp.view(), Format::Grey).unwrap()];
    let boxes =
        upload(&stream, 4, &Vec::from_iter((0..70_000).flat_map(|number| [number % 200, 0, 1, 1])));
    let options = |width| {
        TensorOptions::new(Size::new(width, 1))
            .order(Format::Grey)
            .interpolation(Interpolation::Nearest)
    };
    let (many, _) = stream
        .to_tensor::<u8>(&frames, &options(1).device_boxes(boxes.view(), BoxFormat::Xywh))
        .unwrap();
    assert!(
        stream
            .download_nd(&many)
            .unwrap()
            .into_iter()
            .eq((0..70_000).map(|number| (number % 200) as u8))
    );
    let (wide, _) = stream.to_tensor::<u8>(&frames, &options(51_200)).unwrap();
    assert!(
        stream.download_nd(&wide).unwrap().into_iter().eq((0..51_200).map(|x| (x / 256) as u8))
    );
}

#[rstest]
fn a_bad_box_on_the_device_gives_padding(
    #[values(0, 2, 3, 4, 5)] kind: usize,
    #[values(Fit::Stretch, Fit::Letterbox, Fit::Crop)] fit: Fit,
) {
    let (stream, nan) = (stream(), f32::NAN);
    let image = stream.filled::<[u8; 3]>(Size::new(6, 5), 50).unwrap();
    let frames = [Frame::new(image.view(), Format::Bgr).unwrap()];
    let bad = [
        [0.0, 1.0, 1.0, 1.0, 4.0],
        [0.0, 4.0, 1.0, 2.0, 4.0],
        [0.0, nan, 0.0, 3.0, 3.0],
        [0.0, 0.0, 0.0, f32::INFINITY, 3.0],
        [0.0, -3e38, -3e38, 3e38, 3e38],
        [1.0, 0.0, 0.0, 3.0, 3.0],
        [-1.0, 0.0, 0.0, 3.0, 3.0],
        [0.5, 0.0, 0.0, 3.0, 3.0],
        [nan, 0.0, 0.0, 3.0, 3.0],
    ];
    let boxes = upload(&stream, 1, &[&bad[..], &[[0.0, 1.0, 1.0, 5.0, 5.0]]].concat());
    let options = TensorOptions::new(Size::new(3, 3)).fit(fit).interpolation(KINDS[kind]).pad(9);
    let (tensor, placements) = stream
        .to_tensor::<u8>(&frames, &options.device_boxes(boxes.view(), BoxFormat::Xyxy))
        .unwrap();
    assert_eq!(
        stream.download_nd(&tensor).unwrap(),
        [vec![9; 27 * bad.len()], vec![50; 27]].concat()
    );
    let placements = placements.to_vec(&stream).unwrap();
    assert_eq!(
        placements[..bad.len()],
        [Placement { scale_x: 0.0, scale_y: 0.0, left: 0.0, top: 0.0 }; 9]
    );
    assert_eq!(
        placements[bad.len()].box_to_source([0.0, 0.0, 3.0, 3.0], BoxFormat::Xyxy),
        [1.0, 1.0, 5.0, 5.0]
    );
}

#[rstest]
fn the_longest_box_has_room_in_its_table(
    #[values(4, 5, 6)] kind: usize,
    #[values(Fit::Stretch, Fit::Letterbox, Fit::Crop, Fit::CropFromShorter(1))] fit: Fit,
) {
    let random = &mut Rng::with_seed(7);
    let frames = any_frames(random, 1);
    let boxes = [[256.0, 256.0], [256.0, 3.0], [2.0, 256.0]]
        .map(|[width, height]| (0, [-1.0, -1.0, width, height]));
    for size in [Size::new(1, 1), Size::new(90, 2), Size::new(5, 300)] {
        let case = Case::random(random, KINDS[kind], 1, None);
        Case { size, fit, boxes: Some(boxes.into()), is_on_device: true, ..case }
            .check(random, &frames);
    }
}

#[test]
fn boxes_with_four_columns_have_the_one_frame_or_one_each() {
    let stream = stream();
    let images = [10, 20, 30].map(|value| stream.filled::<u8>(Size::new(2, 2), value).unwrap());
    let frames = images.each_ref().map(|image| Frame::new(image.view(), Format::Grey).unwrap());
    let boxes = upload(&stream, 1, &[[0, 0, 2, 2]; 3]);
    let options = TensorOptions::new(Size::new(1, 1))
        .order(Format::Grey)
        .device_boxes(boxes.view(), BoxFormat::Xywh);
    let pixels = |frames| {
        stream.to_tensor::<u8>(frames, &options).and_then(|(tensor, _)| stream.download_nd(&tensor))
    };
    assert_eq!(
        (pixels(&frames[..]).unwrap(), pixels(&frames[1..2]).unwrap()),
        (vec![10, 20, 30], vec![20; 3])
    );
    assert_refused(pixels(&frames[1..]), "3 boxes of 2 frames need the frame's number");
}

#[test]
fn boxes_go_back_through_their_own_placements() {
    let stream = stream();
    let placements = upload(&stream, 4, &[2.0f32, 4.0, 10.0, 20.0, 0.5, 0.5, -1.0, 0.0]);
    let boxes = upload(&stream, 4, &[[12.0f32, 28.0, 16.0, 40.0]; 4].concat());
    let back = |format| {
        values_of(
            &stream,
            stream.boxes_to_source(&boxes, &placements, format).unwrap().view().into_dyn(),
        )
    };
    let twice = |first: [f64; 4], second| [first, first, second, second].concat();
    assert_eq!(back(BoxFormat::Xyxy), twice([1.0, 2.0, 3.0, 5.0], [26.0, 56.0, 34.0, 80.0]));
    assert_eq!(back(BoxFormat::Xywh), twice([1.0, 2.0, 8.0, 10.0], [26.0, 56.0, 32.0, 80.0]));
}

#[test]
#[ignore = "needs a GPU"]
fn no_tensor_waits_for_its_stream() {
    let stream = gpu_stream();
    let (image, boxes) = (
        stream.filled::<[u8; 3]>(Size::new(64, 64), 5).unwrap(),
        upload(&stream, 4, &[1, 1, 9, 9]),
    );
    let frames = vec![Frame::new(image.view(), Format::Bgr).unwrap(); 200];
    let queue_all = || {
        for options in KINDS.map(|kind| TensorOptions::new(Size::new(8, 8)).interpolation(kind)) {
            drop(stream.to_tensor::<f32>(&frames, &options).unwrap());
            drop(stream.to_tensor::<f32>(
                &frames[..1],
                &options.device_boxes(boxes.view(), BoxFormat::Xywh),
            ));
        }
    };
    // Loading a kernel can wait.
    queue_all();
    let (open, gate) = mpsc::channel::<()>();
    stream.on_complete(move |_| _ = gate.recv_timeout(Duration::from_secs(10))).unwrap();
    queue_all();
    assert!(!stream.is_complete().unwrap());
    drop(open);
}
