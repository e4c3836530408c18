//! Colour conversions.

use fastrand::Rng;
use gpu_core::{Depth, Dyn, HostMat, MatSpec, Size};
use gpu_image::Format::{
    self, Bgr, Bgra, Grey, Hsv, I420, Nv12, Nv21, Rgb, Rgba, Uyvy, YCrCb, Yuyv,
};
use gpu_image::{Bayer, ConvertColour, Frame, Yuv};

use crate::naive::{self, Picture};
use crate::support::framed::Framed;
use crate::support::oracle::{self, Image};
use crate::support::streams::{stream, upload};
use crate::support::{DEPTHS, Within, any_size, check, noise, on_both, values_of, written};

const COLOURED: [Format; 4] = [Rgb, Bgr, Rgba, Bgra];
pub(crate) const STANDARDS: [Yuv; 4] = [Yuv::Bt601, Yuv::Bt601Full, Yuv::Bt709, Yuv::Bt709Full];
pub(crate) const SAMPLED: [fn(Yuv) -> Format; 5] = [Nv12, Nv21, I420, Yuyv, Uyvy];

/// RGB from grey or from that order, or the other way.
pub(crate) fn reordered(picture: &Picture, format: Format) -> Picture {
    picture.map_colours(
        3,
        move |[a, b, c]| if matches!(format, Bgr | Bgra) { [c, b, a] } else { [a, b, c] },
    )
}

/// RGB as `format`. Its alpha is that of `source`, if that has one.
fn presented(rgb: &Picture, format: Format, source: &Image) -> Picture {
    let (colours, old, depth) = (reordered(rgb, format), Picture::from(source), source.depth());
    let opaque = if depth.is_float() { 1.0 } else { oracle::round(depth, 1e10) };
    Picture::new(rgb.size, format.channels(), move |x, y, c| match c {
        3 if old.channels == 4 => old.at(x, y, 3),
        3 => opaque,
        _ => colours.at(x, y, c),
    })
}

fn check_conversion(
    random: &mut Rng,
    image: &Image,
    [from, to]: [Format; 2],
    expected: &Picture,
    within: Within,
) {
    check(
        random,
        (image, expected, within),
        &format!("{from:?} to {to:?}"),
        |stream, view, output| {
            // The planes of I420 are in one matrix only if that has no gaps.
            let packed = matches!(from, I420(_)).then(|| stream.copy(view)).transpose()?;
            stream.convert_colour_into(
                Frame::new(packed.as_ref().map_or(view, |it| it.view()), from)?,
                to,
                output,
            )
        },
    );
}

fn frame(random: &mut Rng, depth: Depth, format: Format) -> Image {
    let size = any_size(random);
    noise(random, size, depth, format.channels())
}

/// The matrix of a frame of `format` that is twice `half` along each side.
pub(crate) fn sampled_frame(random: &mut Rng, half: Size, format: Format) -> Image {
    let rows = half.height * if format.planes() > 1 { 3 } else { 2 };
    noise(random, Size::new(2 * half.width, rows), Depth::U8, format.channels())
}

fn luma([red, green, blue]: [f64; 3]) -> f64 {
    0.299 * red + 0.587 * green + 0.114 * blue
}

#[test]
fn channels_of_every_type_are_reordered_added_and_dropped() {
    let random = &mut Rng::with_seed(1);
    for (&depth, from) in
        Depth::ALL.iter().flat_map(|depth| [Grey, Rgb, Bgr, Rgba, Bgra].map(|from| (depth, from)))
    {
        for to in COLOURED {
            let size = any_size(random);
            let image = Image::random(random, size, depth, from.channels());
            let expected = presented(&reordered(&(&image).into(), from), to, &image);
            check_conversion(random, &image, [from, to], &expected, Within::Exactly);
        }
    }
}

#[test]
fn grey_and_ycrcb() {
    let random = &mut Rng::with_seed(2);
    for (depth, middle) in DEPTHS.into_iter().zip([128.0, 32768.0, 0.0, 0.5, 0.5]) {
        for format in COLOURED {
            let image = frame(random, depth, format);
            let rgb = reordered(&(&image).into(), format);
            let (grey, within) = match depth {
                Depth::U8 => (rgb.map_colours(1, naive::grey_of_bytes), Within::Exactly),
                _ => (rgb.map_colours(1, |colours| [luma(colours); 3]), Within::Rounding),
            };
            check_conversion(random, &image, [format, Grey], &grey, within);
            let ycrcb = rgb.map_colours(3, move |colours @ [red, _, blue]| {
                let y = luma(colours);
                [y, (red - y) * 0.713 + middle, (blue - y) * 0.564 + middle]
            });
            check_conversion(random, &image, [format, YCrCb], &ycrcb, Within::Rounding);

            let image = frame(random, depth, YCrCb);
            let rgb = Picture::from(&image).map_colours(3, move |[y, cr, cb]| {
                let (cr, cb) = (cr - middle, cb - middle);
                [y + 1.403 * cr, y - 0.714 * cr - 0.344 * cb, y + 1.773 * cb]
            });
            check_conversion(
                random,
                &image,
                [YCrCb, format],
                &presented(&rgb, format, &image),
                Within::Rounding,
            );
        }
    }
}

#[test]
fn to_and_from_hsv() {
    let random = &mut Rng::with_seed(3);
    for (depth, format) in [Depth::U8, Depth::F16, Depth::F32]
        .into_iter()
        .flat_map(|depth| COLOURED.map(|format| (depth, format)))
    {
        let mut image = frame(random, depth, format);
        let is_bytes = depth == Depth::U8;
        image
            .values
            .iter_mut()
            .for_each(|value| *value = if is_bytes { *value } else { (*value * 255.0).round() });
        let hsv = reordered(&(&image).into(), format).map_colours(
            3,
            move |colours @ [red, green, blue]| {
                let (value, least) = (red.max(green).max(blue), red.min(green).min(blue));
                let hue =
                    (60.0 * naive::sixths(colours) / (value - least).max(1.0)).rem_euclid(360.0);
                if is_bytes {
                    naive::hsv_of_bytes(colours)
                } else {
                    [hue, (value - least) / value.max(1.0), value]
                }
            },
        );
        check_conversion(
            random,
            &image,
            [format, Hsv],
            &hsv,
            if is_bytes { Within::Exactly } else { Within::Distance(1e-4) },
        );

        let mut image = frame(random, depth, Hsv);
        image
            .values
            .iter_mut()
            .step_by(3)
            .for_each(|hue| *hue = if is_bytes { *hue } else { (*hue * 400.0).round() });
        let rgb = Picture::from(&image).map_colours(3, move |[hue, saturation, value]| {
            let (sixths, saturation) =
                if is_bytes { (hue / 30.0, saturation / 255.0) } else { (hue / 60.0, saturation) };
            let [low, falling, rising] = [1.0, sixths.fract(), 1.0 - sixths.fract()]
                .map(|part| value * (1.0 - saturation * part));
            let sectors = [
                [value, rising, low],
                [falling, value, low],
                [low, value, rising],
                [low, falling, value],
                [rising, low, value],
                [value, low, falling],
            ];
            sectors[sixths as usize % 6]
        });
        check_conversion(
            random,
            &image,
            [Hsv, format],
            &presented(&rgb, format, &image),
            Within::Rounding,
        );
    }
}

/// A GPU's reciprocal is rough, so this tries every value, spread and lead that a hue is made of.
#[test]
fn every_ratio_gives_the_hsv_of_opencv() {
    let pixels = (0..=255u8).flat_map(|low| {
        (low..=255).flat_map(move |high| [[high, low, low], [high, low, high], [low, high, high]])
    });
    let pixels: Vec<_> = pixels
        .chain((0..=255).flat_map(|high| (0..=high).map(move |middle| [high, middle, 0])))
        .collect();
    let (stream, size) = (stream(), Size::new(pixels.len(), 1));
    let image = stream.upload(&HostMat::new(size, &pixels[..]).unwrap()).unwrap();
    let hsv = stream.convert_colour::<Dyn>(Frame::new(image.view(), Rgb).unwrap(), Hsv).unwrap();
    let expected: Vec<_> =
        pixels.iter().flat_map(|pixel| naive::hsv_of_bytes(pixel.map(f64::from))).collect();
    Within::Distance(0.0).assert(&values_of(&stream, hsv.view()), &expected, Depth::U8, "HSV");
}

#[test]
fn from_yuv() {
    let random = &mut Rng::with_seed(4);
    for (yuv, format) in
        STANDARDS.into_iter().flat_map(|yuv| SAMPLED.map(|format| (yuv, format(yuv))))
    {
        for (to, half) in [Grey, Rgb, Bgr, Rgba, Bgra]
            .map(|to| (to, any_size(random)))
            .into_iter()
            .chain([(Bgr, Size::new(20_000, 1))])
        {
            let image = sampled_frame(random, half, format);
            let components = Picture::from(&image).yuv(format);
            let rgb = components.map_colours(3, move |pixel| {
                if to == Grey { [pixel[0]; 3] } else { naive::rgb_of_yuv(pixel, yuv) }
            });
            let within = if yuv == Yuv::Bt601 || to == Grey {
                Within::Exactly
            } else {
                Within::Distance(0.501)
            };
            check_conversion(random, &image, [format, to], &presented(&rgb, to, &image), within);
        }
    }
}

#[test]
fn planes_that_lie_apart_are_read_and_written() {
    let random = &mut Rng::with_seed(5);
    for (yuv, to) in
        STANDARDS.into_iter().flat_map(|yuv| [Nv12(yuv), Nv21(yuv), I420(yuv)].map(|to| (yuv, to)))
    {
        for from in [Grey, Rgb, Bgr, Rgba, Bgra] {
            let (half, what) = (any_size(random), format!("{from:?} to {to:?}"));
            let image = sampled_frame(random, half, from);
            let stacked = on_both(&what, |stream| {
                let framed = Framed::anywhere(stream, random, &image);
                values_of(
                    stream,
                    stream
                        .convert_colour(Frame::new(framed.view(), from).unwrap(), to)
                        .unwrap()
                        .view(),
                )
            });
            let found =
                Picture::of(Size::new(image.size.width, 3 * half.height), 1, stacked).yuv(to);
            let [of_red, of_blue, black, luma, chroma] = naive::standard(yuv);
            let exact =
                reordered(&(&image).into(), from).map_colours(3, move |[red, green, blue]| {
                    let y = of_red * red + (1.0 - of_red - of_blue) * green + of_blue * blue;
                    let difference = |colour: f64, share: f64| {
                        128.0 + (colour - y) / (1.0 - share) * chroma / 510.0
                    };
                    [black + y * luma / 255.0, difference(blue, of_blue), difference(red, of_red)]
                });
            let expected = exact.then(image.size, |own, x, y, c| {
                if c == 0 { own.at(x, y, 0) } else { own.at(x & !1, y & !1, c) }
            });
            Within::Distance(0.501).assert(&found.values(), &expected.values(), Depth::U8, &what);

            // Through planes of their own, the round trip must be that through the one matrix.
            let old = noise(random, image.size, Depth::U8, 3);
            let back = written(random, (&[&image], &old), &what, |stream, view, output| {
                let (frame, plane) = (Frame::new(view[0], from)?, |size| {
                    stream.zeros(MatSpec::<u8>::new(size).pitched())
                });
                let [mut luma, mut u, mut v, mut both] =
                    [image.size, half, half, Size::new(2 * half.width, half.height)]
                        .map(|size| plane(size).unwrap());
                let planes = if to.planes() == 3 {
                    stream.convert_colour_into(frame, to, (&mut luma, &mut u, &mut v))?;
                    vec![luma.view(), u.view(), v.view()]
                } else {
                    stream.convert_colour_into(frame, to, (&mut luma, &mut both))?;
                    vec![luma.view(), both.view()]
                };
                stream.convert_colour_into(Frame::from_planes(&planes, to)?, Rgb, output)
            });
            let expected = found.map_colours(3, move |pixel| naive::rgb_of_yuv(pixel, yuv));
            Within::Distance(0.501).assert(&back, &expected.values(), Depth::U8, &what);
        }
    }
}

#[test]
fn from_each_mosaic() {
    let random = &mut Rng::with_seed(6);
    for pattern in [Bayer::Rggb, Bayer::Grbg, Bayer::Gbrg, Bayer::Bggr] {
        for (depth, to) in [Depth::U8, Depth::U16]
            .into_iter()
            .flat_map(|depth| [Grey, Rgb, Bgr, Rgba, Bgra].map(|to| (depth, to)))
        {
            let Size { width, height } = any_size(random);
            let image = noise(random, Size::new(width.max(3), height.max(3)), depth, 1);
            let rgb = Picture::from(&image).demosaiced(pattern);
            let (expected, within) = match to {
                Grey => (rgb.map_colours(1, |colours| [luma(colours); 3]), Within::Rounding),
                _ => (presented(&rgb, to, &image), Within::Exactly),
            };
            check_conversion(random, &image, [Format::Bayer(pattern), to], &expected, within);
        }
    }
}

/// Such frames have kernels of their own, which views at random places seldom reach.
#[test]
fn semi_planar_frames_whose_rows_are_whole_words() {
    let random = &mut Rng::with_seed(9);
    for (half, yuv) in [[2, 1], [64, 2], [66, 3], [130, 9]].into_iter().zip(STANDARDS) {
        for (from, to) in
            [Nv12(yuv), Nv21(yuv)].into_iter().flat_map(|from| COLOURED.map(|to| (from, to)))
        {
            let image = sampled_frame(random, Size::new(half[0], half[1]), from);
            let rgb = Picture::from(&image)
                .yuv(from)
                .map_colours(3, move |pixel| naive::rgb_of_yuv(pixel, yuv));
            let found = on_both("whole words", |stream| {
                let bytes: Vec<_> = image.values.iter().map(|&value| value as u8).collect();
                let frame = upload(stream, image.size.width, &bytes);
                let colours =
                    stream.convert_colour::<Dyn>(Frame::new(frame.view(), from).unwrap(), to);
                values_of(stream, colours.unwrap().view())
            });
            let within = if yuv == Yuv::Bt601 { Within::Exactly } else { Within::Rounding };
            within.assert(
                &found,
                &presented(&rgb, to, &image).values(),
                Depth::U8,
                &format!("{from:?} to {to:?}"),
            );
        }
    }
}
