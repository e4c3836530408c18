//! Resizes, warps, turns and borders.

#![expect(non_snake_case, clippy::too_many_arguments, reason = "these are cv2's arguments")]

use gpu_core::Size;
use gpu_image::sizes::{padded, scaled};
use gpu_image::{
    Affine, Border, Flip, Interpolation, Mapping, Margins, Perspective, Rearrange, Resize, Turn,
    Warp,
};
use pyo3::prelude::*;

use super::destination::{Destination, Object};
use crate::arguments::choices::{Flag, Hint, INTER_LINEAR, border_of, interpolation_of};
use crate::arguments::image::{Image, Sides};
use crate::arguments::input::Input;
use crate::arguments::numbers::{Constant, Count, Int, Real};
use crate::arguments::stream::OnStream;
use crate::arguments::table::Table;
use crate::call::{Call, Needs};
use crate::error::{Error, Result};

const WARP_INVERSE_MAP: isize = 16;
/// It asks for what a warp does anyway.
const WARP_FILL_OUTLIERS: isize = 8;

impl<'py> Destination<'py> {
    /// Warps `src` by `places`, as cv2's `flags` and border say.
    fn gets_warp(
        self,
        src: &Image,
        places: Places<'_>,
        Int(flags): Int,
        (border, colour): (Int, Option<Constant>),
    ) -> Result<Object<'py>> {
        let Self(py, dst, stream) = self;
        let border = border_of(border, colour, src.form().channels())?;
        let (size, maps, known_flags) = match places {
            Places::Matrix(_, size) => {
                (size.unwrap_or(src.form().size()), &[][..], WARP_INVERSE_MAP | WARP_FILL_OUTLIERS)
            }
            Places::Maps(maps) => (maps[0].form().size(), maps, 0),
        };
        let interpolation = match flags & !known_flags {
            0 => Interpolation::Nearest,
            // cv2 takes INTER_AREA for linear here.
            1 | 3 => Interpolation::Linear,
            2 => Interpolation::Cubic,
            other => {
                return Err(Error::value(format!(
                    "the flags {other} are not supported; a warp is INTER_NEAREST, INTER_LINEAR or INTER_CUBIC"
                )));
            }
        };
        let inputs: Vec<&Input> = [src].into_iter().chain(maps).map(|image| &image.0).collect();
        let needs = Needs { old_outputs: border == Border::Transparent, ..Needs::GATHER };
        Call::new(py, &inputs, stream).needing(needs).store(src.at(size)?, dst, |mut views| {
            let (stream, from, to) = (views.stream, views.inputs[0], views.outputs.remove(0));
            match (places, &views.inputs[1..]) {
                (Places::Matrix(matrix, _), _) if flags & WARP_INVERSE_MAP != 0 => {
                    stream.warp_into(from, Mapping::Backwards(matrix), interpolation, border, to)
                }
                (Places::Matrix(matrix, _), _) => {
                    stream.warp_into(from, matrix, interpolation, border, to)
                }
                (_, &[x, y]) => stream.remap_into(from, (x, y), interpolation, border, to),
                (_, maps) => stream.remap_into(from, maps[0], interpolation, border, to),
            }
        })
    }
}

/// Where a warp looks in its source.
#[derive(Clone, Copy)]
enum Places<'a> {
    /// With the result's size, unless that is the source's.
    Matrix(Perspective, Option<Size>),
    /// One or two.
    Maps(&'a [Image]),
}

#[pyfunction(signature = (
    src, dsize, dst=None, fx=Real(0.0), fy=Real(0.0), interpolation=INTER_LINEAR, stream=OnStream::default(),
    *, antialias=Flag(false)
))]
pub(crate) fn resize<'py>(
    py: Python<'py>,
    src: Image,
    dsize: Option<Sides>,
    dst: Option<Object<'py>>,
    fx: Real,
    fy: Real,
    interpolation: Int,
    stream: OnStream,
    antialias: Flag,
) -> Result<Object<'py>> {
    let (how, factors) = (interpolation_of(interpolation, antialias)?, [fx.0, fy.0]);
    let result = Destination(py, dst, stream);
    match Sides::stated(dsize) {
        Some(size) => result.gets(&src, size, |stream, from, to| stream.resize_into(from, how, to)),
        None if factors == [0.0; 2] => {
            Err(Error::value("give a dsize that is not (0, 0), or fx and fy"))
        }
        None => result.gets(&src, scaled(src.form().size(), factors)?, |stream, from, to| {
            stream.resize_by_into(from, factors, how, to)
        }),
    }
}

macro_rules! warp {
    ($function:ident, $name:literal, $matrix:ident) => {
        #[pyfunction(name = $name, signature = (
            src, M, dsize, dst=None, flags=INTER_LINEAR, borderMode=Int(0), borderValue=None, hint=Hint,
            stream=OnStream::default()
        ))]
        pub(crate) fn $function<'py>(
            py: Python<'py>,
            src: Image,
            M: Table,
            dsize: Option<Sides>,
            dst: Option<Object<'py>>,
            flags: Int,
            borderMode: Int,
            borderValue: Option<Constant>,
            hint: Hint,
            stream: OnStream,
        ) -> Result<Object<'py>> {
            let (Hint, places) = (hint, Places::Matrix($matrix(M.rows("M")?).into(), Sides::stated(dsize)));
            Destination(py, dst, stream).gets_warp(&src, places, flags, (borderMode, borderValue))
        }
    };
}

warp!(warp_affine, "warpAffine", Affine);
warp!(warp_perspective, "warpPerspective", Perspective);

#[pyfunction(signature = (
    src, map1, map2, interpolation, dst=None, borderMode=Int(0), borderValue=None, hint=Hint,
    stream=OnStream::default()
))]
pub(crate) fn remap<'py>(
    py: Python<'py>,
    src: Image,
    map1: Image,
    map2: Option<Input>,
    interpolation: Int,
    dst: Option<Object<'py>>,
    borderMode: Int,
    borderValue: Option<Constant>,
    hint: Hint,
    stream: OnStream,
) -> Result<Object<'py>> {
    let (Hint, map2) = (hint, map2.filter(|map| map.form().len() > 0).map(Image::new).transpose()?);
    let maps: Vec<_> = [map1].into_iter().chain(map2).collect();
    Destination(py, dst, stream).gets_warp(
        &src,
        Places::Maps(&maps),
        interpolation,
        (borderMode, borderValue),
    )
}

#[pyfunction(signature = (src, flipCode, dst=None, stream=OnStream::default()))]
pub(crate) fn flip<'py>(
    py: Python<'py>,
    src: Image,
    flipCode: Int,
    dst: Option<Object<'py>>,
    stream: OnStream,
) -> Result<Object<'py>> {
    let flip = match flipCode.0 {
        0 => Flip::Vertical,
        1.. => Flip::Horizontal,
        _ => Flip::Both,
    };
    Destination(py, dst, stream)
        .gets(&src, src.form().size(), |stream, from, to| stream.flip_into(from, flip, to))
}

#[pyfunction(signature = (src, rotateCode, dst=None, stream=OnStream::default()))]
pub(crate) fn rotate<'py>(
    py: Python<'py>,
    src: Image,
    rotateCode: Int,
    dst: Option<Object<'py>>,
    stream: OnStream,
) -> Result<Object<'py>> {
    let (turn, size) = match rotateCode.0 {
        0 => (Turn::Clockwise, on_its_side(&src)),
        1 => (Turn::Half, src.form().size()),
        2 => (Turn::Anticlockwise, on_its_side(&src)),
        other => return Err(Error::value(format!("the rotateCode {other} is no ROTATE constant"))),
    };
    Destination(py, dst, stream)
        .gets(&src, size, |stream, from, to| stream.rotate_into(from, turn, to))
}

#[pyfunction(signature = (src, dst=None, stream=OnStream::default()))]
pub(crate) fn transpose<'py>(
    py: Python<'py>,
    src: Image,
    dst: Option<Object<'py>>,
    stream: OnStream,
) -> Result<Object<'py>> {
    Destination(py, dst, stream)
        .gets(&src, on_its_side(&src), |stream, from, to| stream.transpose_into(from, to))
}

fn on_its_side(image: &Image) -> Size {
    Size::new(image.form().size().height, image.form().size().width)
}

#[pyfunction(name = "copyMakeBorder", signature = (
    src, top, bottom, left, right, borderType, dst=None, value=None, stream=OnStream::default()
))]
pub(crate) fn copy_make_border<'py>(
    py: Python<'py>,
    src: Image,
    top: Count,
    bottom: Count,
    left: Count,
    right: Count,
    borderType: Int,
    dst: Option<Object<'py>>,
    value: Option<Constant>,
    stream: OnStream,
) -> Result<Object<'py>> {
    let margins = Margins { top: top.0, bottom: bottom.0, left: left.0, right: right.0 };
    let border = border_of(borderType, value, src.form().channels())?;
    Destination(py, dst, stream).gets(
        &src,
        padded(src.form().size(), margins)?,
        |stream, from, to| stream.pad_into(from, margins, border, to),
    )
}
