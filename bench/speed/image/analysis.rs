//! The rows of analysis: what each does, and what it must give.

use anyhow::{Result, ensure};
use gpu_core::extend::as_tensor;
use gpu_core::{Depth, HostMat, Point, Rect, Scale, Size, Stream};
use gpu_image::Format::Grey;
use gpu_image::{
    Axis, Blur, Border, Components, Connectivity, Integrate, Levels, MatchMethod, MatchTemplate,
    Reduce, Reduction,
};

use super::likeness::Likeness;
use super::naive::Picture;
use super::naive_analysis::reduced;
use super::work::{HD, Row, UHD, Work, noise};

pub(super) const ROWS: &[Row] = &[
    ("match/16", |stream| best_match(stream, 16)),
    ("match/64", |stream| best_match(stream, 64)),
    ("match/128", |stream| best_match(stream, 128)),
    ("histogram/u8", |stream| histogram(stream, noise(UHD, Grey)?.1, Depth::U8)),
    ("histogram/u8/flat", |stream| {
        histogram(stream, Picture::new(UHD, 1, |_, _, _| 7.0), Depth::U8)
    }),
    ("histogram/u16", |stream| histogram(stream, wide_noise(), Depth::U16)),
    ("histogram/u16/flat", |stream| {
        histogram(stream, Picture::new(UHD, 1, |_, _, _| 7.0), Depth::U16)
    }),
    ("equalize/u8", equalise),
    ("integral/u8", integral),
    ("column_min/f32", |stream| least(stream, Axis::Y)),
    ("row_min/f32", |stream| least(stream, Axis::X)),
    ("argmax/f16", argmax),
    ("components/u8", |stream| components(stream, blobs(stream)?)),
    ("components/u8/spiral", |stream| components(stream, Picture::spiral(UHD))),
    ("components/u8/checkerboard", |stream| components(stream, Picture::checkerboard(UHD))),
];

/// The whole numbers of `picture`, in `depth`.
fn in_depth(stream: &Stream, picture: &Picture, depth: Depth) -> Result<HostMat> {
    let numbers = stream.upload(&HostMat::new(picture.size, picture.values())?)?;
    Ok(stream.download(&stream.convert_dyn(&numbers, depth, Scale::NONE)?)?)
}

fn wide_noise() -> Picture {
    let mut random = fastrand::Rng::with_seed(1);
    Picture::of(UHD, 1, (0..UHD.area()).map(|_| random.u16(..)).collect())
}

/// The result is no matrix, so it is checked here.
fn best_match(stream: &Stream, side: usize) -> Result<Work> {
    let ((image, _), place) = (noise(HD, Grey)?, Point::new(1301, 707));
    let whole = stream.upload(&image)?;
    let part = stream.copy(whole.roi(Rect::new(place.x, place.y, side, side))?)?;
    let found = stream.best_match(&whole, &part, MatchMethod::CoefficientNormed)?.wait()?;
    ensure!(
        found.is_some_and(|found| (found.place, found.score) == (place, 1.0)),
        "it finds {found:?}"
    );
    let unused = Picture::new(Size::new(1, 1), 1, |_, _, _| 0.0);
    Work::of_image(stream, &image, (unused, 0.0), move |stream, from, _| {
        stream.best_match(from, part.view(), MatchMethod::CoefficientNormed).map(drop)
    })
    .map(|work| work.with(Likeness::Place(place)))
}

fn histogram(stream: &Stream, picture: Picture, depth: Depth) -> Result<Work> {
    let levels = 1 << (8 * depth.bytes());
    let counts = picture.histogram(None, levels, [0.0, levels as f64]);
    Work::into_depth(
        stream,
        (&in_depth(stream, &picture, depth)?, Depth::I32),
        (counts, 0.0),
        move |stream, from, to| stream.histogram_into(from, 0.0..levels as f64, to),
    )
}

fn equalise(stream: &Stream) -> Result<Work> {
    let (image, picture) = noise(UHD, Grey)?;
    Work::of_image(stream, &image, (picture.equalised(), 0.0), |stream, from, to| {
        stream.equalise_into(from, to)
    })
}

fn integral(stream: &Stream) -> Result<Work> {
    let (image, picture) = noise(UHD, Grey)?;
    Work::into_depth(
        stream,
        (&image, Depth::I32),
        (picture.integral(1), 0.0),
        |stream, from, to| stream.integral_into(from, to),
    )
}

fn least(stream: &Stream, axis: Axis) -> Result<Work> {
    let picture = wide_noise();
    let image = in_depth(stream, &picture, Depth::F32)?;
    let line = move |length, at: &dyn Fn(usize) -> (usize, usize)| {
        reduced((0..length).map(at).map(|(x, y)| picture.at(x, y, 0)), Reduction::Min)
    };
    let expected = match axis {
        Axis::X => {
            Picture::new(Size::new(1, UHD.height), 1, move |_, y, _| line(UHD.width, &|x| (x, y)))
        }
        _ => Picture::new(Size::new(UHD.width, 1), 1, move |x, _, _| line(UHD.height, &|y| (x, y))),
    };
    Work::of_image(stream, &image, (expected, 0.0), move |stream, from, to| {
        stream.reduce_into(from, axis, Reduction::Min, to)
    })
}

fn argmax(stream: &Stream) -> Result<Work> {
    const PLANES: usize = 21;
    let (_, picture) = noise(Size::new(HD.width, PLANES * HD.height), Grey)?;
    let scores = in_depth(stream, &picture, Depth::F16)?;
    let classes = Picture::new(HD, 1, move |x, y, _| {
        reduced((0..PLANES).map(|plane| picture.at(x, plane * HD.height + y, 0)), Reduction::ArgMax)
    });
    Work::into_depth(stream, (&scores, Depth::U8), (classes, 0.0), |stream, from, to| {
        stream.reduce_planes_into(
            as_tensor(from, &[PLANES, HD.height, HD.width])?,
            Reduction::ArgMax,
            to,
        )
    })
}

/// Noise that is blurred with a sigma of 8, where it is one deviation above its mean.
fn blobs(stream: &Stream) -> Result<Picture> {
    let noise = stream.convert::<f32>(&stream.upload(&noise(UHD, Grey)?.0)?, Scale::NONE)?;
    let smooth = stream.gaussian_blur(&noise, Size::default(), [8.0; 2], Border::Reflect101)?;
    let spread = stream.mean_std_dev(&smooth)?;
    let mask = stream.eval::<u8>(smooth.expr().gt(spread.mean() + spread.std_dev()) * 255)?;
    Ok(Picture::of(UHD, 1, stream.download(&mask)?.as_slice().to_vec()))
}

fn components(stream: &Stream, mask: Picture) -> Result<Work> {
    Work::into_depth(
        stream,
        (&in_depth(stream, &mask, Depth::U8)?, Depth::I32),
        (mask.labelled(true).0, 0.0),
        |stream, from, to| {
            stream.connected_components_into(from, Connectivity::Eight, to).map(drop)
        },
    )
    .map(|work| work.with(Likeness::Labels))
}
