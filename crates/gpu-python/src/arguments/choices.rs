//! Arguments that choose one of a few things: by cv2's codes, or by name.

use gpu_image::{Border, BoxFormat, Interpolation, Yuv};
use pyo3::prelude::*;

use super::numbers::{Constant, Int, argument, extract};
use crate::error::{Error, Result};

#[derive(Clone, Copy, Default)]
pub(crate) struct Flag(pub(crate) bool);
argument!(Flag, |object| match object.extract() {
    Ok(is_set) => Ok(Self(is_set)),
    Err(_) => extract::<isize>(object, "True or False").map(|number| Self(number != 0)),
});

/// A word, in any case.
pub(crate) struct Name(String);
argument!(Name, |object| extract::<String>(object, "a string")
    .map(|word| Self(word.to_lowercase())));

impl From<&str> for Name {
    fn from(word: &str) -> Self {
        Self(word.into())
    }
}

impl Name {
    /// The one of `choices` that it names, as the argument `what`.
    pub(crate) fn among<T: Copy>(&self, what: &str, choices: &[(&str, T)]) -> Result<T> {
        let found = choices.iter().find(|(name, _)| *name == self.0);
        found.map(|&(_, choice)| choice).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|(name, _)| name).collect();
            Error::value(format!("{what} is one of {names:?}, not {:?}", self.0))
        })
    }

    pub(crate) fn as_box_format(&self) -> Result<BoxFormat> {
        self.among("box_format", &[("xywh", BoxFormat::Xywh), ("xyxy", BoxFormat::Xyxy)])
    }
}

/// cv2's `hint`, which only allows an approximation. There is none to make.
pub(crate) struct Hint;
argument!(Hint, |object| match object.extract()? {
    Int(0..=2) => Ok(Self),
    Int(other) => Err(Error::value(format!("the hint {other} is no ALGO_HINT constant"))),
});

pub(crate) const INTER_LINEAR: Int = Int(1);

pub(crate) fn interpolation_of(Int(code): Int, Flag(antialias): Flag) -> Result<Interpolation> {
    Ok(match (code, antialias) {
        (0, false) => Interpolation::Nearest,
        (1, false) => Interpolation::Linear,
        (2, false) => Interpolation::Cubic,
        (3, false) => Interpolation::Area,
        (6, false) => Interpolation::NearestExact,
        (1, true) => Interpolation::AntialiasedLinear,
        (2, true) => Interpolation::AntialiasedCubic,
        (_, true) => return Err(Error::value("antialias needs INTER_LINEAR or INTER_CUBIC")),
        _ => {
            return Err(Error::value(format!(
                "the interpolation {code} is not supported; there are INTER_NEAREST, INTER_NEAREST_EXACT, \
                 INTER_LINEAR, INTER_CUBIC and INTER_AREA"
            )));
        }
    })
}

/// The border of that code, for pixels of `channels`.
pub(crate) fn border_of(
    Int(code): Int,
    colour: Option<Constant>,
    channels: usize,
) -> Result<Border> {
    /// A view is always the whole image.
    const BORDER_ISOLATED: isize = 16;
    Ok(match code & !BORDER_ISOLATED {
        0 => Border::Constant(colour.unwrap_or(Constant::Bare(0.0)).as_colour(channels)?),
        1 => Border::Replicate,
        2 => Border::Reflect,
        3 => Border::Wrap,
        4 => Border::Reflect101,
        5 => Border::Transparent,
        _ => return Err(Error::value(format!("the border {code} is no BORDER constant"))),
    })
}

pub(crate) fn yuv_of(standard: &Name, Flag(is_full_range): Flag) -> Result<Yuv> {
    let ranges = [("bt601", [Yuv::Bt601, Yuv::Bt601Full]), ("bt709", [Yuv::Bt709, Yuv::Bt709Full])];
    Ok(standard.among("standard", &ranges)?[usize::from(is_full_range)])
}

/// Refuses a `yuv` that would be ignored.
pub(crate) fn require_use_for(yuv: Yuv, has_yuv: bool) -> Result<()> {
    if has_yuv || yuv == Yuv::default() {
        return Ok(());
    }
    Err(Error::value("standard and full_range are only for NV12, NV21, I420, YUYV and UYVY"))
}
