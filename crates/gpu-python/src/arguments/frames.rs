//! The frames of a tensor: an image, a list of images, or an array of them.

use gpu_core::MatView;
use gpu_image::{Format, Frame, Yuv};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

use super::choices::{Name, require_use_for};
use super::image::Image;
use super::input::Input;
use super::numbers::extract;
use crate::error::{Error, Result};
use crate::exchange::list::List;

type Object<'py> = Bound<'py, PyAny>;

pub(crate) const PLAIN: [(&str, Format); 4] =
    [("rgb", Format::Rgb), ("bgr", Format::Bgr), ("gray", Format::Grey), ("grey", Format::Grey)];

#[derive(Default)]
pub(crate) struct Frames {
    /// The arrays of every frame. An empty batch is here too, as it says where the result goes.
    pub(crate) planes: Vec<Input>,
    /// Each frame's format, and how many of those arrays it has.
    frames: Vec<(Format, usize)>,
}

impl Frames {
    /// `source` names the format of all `images`, or lists one for each.
    pub(crate) fn new(images: &Object<'_>, source: Option<&Object<'_>>, yuv: Yuv) -> Result<Self> {
        let listed = source.and_then(items_of);
        let formats = match (source, &listed) {
            (_, Some(names)) => {
                names.iter().map(|name| format_of(name, yuv)).collect::<Result<_>>()?
            }
            (Some(name), None) => vec![format_of(name, yuv)?],
            (None, _) => vec![Format::Bgr],
        };
        require_use_for(yuv, formats.iter().any(|format| format.yuv().is_some()))?;
        let mut all = Self::default();
        let frames = match items_of(images) {
            Some(items) => items.iter().map(planes_of).collect::<Result<_>>()?,
            None => all.split(images.extract()?, formats.first().copied())?,
        };
        if listed.is_some() && formats.len() != frames.len() {
            let (formats, frames) = (formats.len(), frames.len());
            return Err(Error::value(format!(
                "source names {formats} formats for {frames} images"
            )));
        }
        for (planes, &format) in frames.into_iter().zip(formats.iter().cycle()) {
            if let Some(first) =
                planes.first().filter(|it| it.form().channels() != format.channels())
            {
                return Err(Error::value(format!(
                    "an image is {}, but source says {format:?}, whose channels are {}; \
                     a frame's planes go in a tuple within a list",
                    first.form(),
                    format.channels()
                )));
            }
            all.frames.push((format, planes.len()));
            all.planes.extend(planes.into_iter().map(|plane| plane.0));
        }
        Ok(all)
    }

    /// The one image that `array` is, or those along its first axis.
    fn split(&mut self, array: Input, format: Option<Format>) -> Result<Vec<Vec<Image>>> {
        let count = match *array.form().shape() {
            [count, _, _, _] => count,
            [count, _, cols] if cols > 1 && format.is_some_and(|format| format.channels() == 1) => {
                count
            }
            _ => return Ok(vec![vec![Image::new(array)?]]),
        };
        self.planes.extend((count == 0).then(|| array.clone()));
        let image = |index| Image::new(Input { array: array.array.pick(0, index)?, ..array });
        (0..count).map(|index| Ok(vec![image(index)?])).collect()
    }

    pub(crate) fn len(&self) -> usize {
        self.frames.len()
    }

    /// Whether one of them has the three planes of I420 in one array, which can have no gaps.
    pub(crate) fn must_be_packed(&self) -> bool {
        self.frames.iter().any(|&(format, planes)| format.planes() == 3 && planes == 1)
    }

    /// The frames, given the views of their [planes](Self::planes).
    pub(crate) fn of_views<'a>(
        &self,
        mut views: &[MatView<'a>],
    ) -> gpu_core::Result<Vec<Frame<'a>>> {
        let frame = |&(format, planes): &(Format, usize)| {
            Frame::from_planes(views.split_off(..planes).expect("each plane has a view"), format)
        };
        self.frames.iter().map(frame).collect()
    }
}

fn format_of(name: &Object<'_>, yuv: Yuv) -> Result<Format> {
    let others = [
        ("rgba", Format::Rgba),
        ("bgra", Format::Bgra),
        ("nv12", Format::Nv12(yuv)),
        ("nv21", Format::Nv21(yuv)),
        ("i420", Format::I420(yuv)),
        ("yuyv", Format::Yuyv(yuv)),
        ("uyvy", Format::Uyvy(yuv)),
    ];
    name.extract::<Name>()?.among("source", &[&PLAIN[..], &others].concat())
}

/// The items of a list or a tuple, of any length.
fn items_of<'py>(object: &Object<'py>) -> Option<Vec<Object<'py>>> {
    let of_list = object.cast::<PyList>().map(|list| list.iter().collect());
    of_list.or_else(|_| object.cast::<PyTuple>().map(|tuple| tuple.iter().collect())).ok()
}

/// One array, or a tuple of a frame's planes.
fn planes_of(frame: &Object<'_>) -> Result<Vec<Image>> {
    match frame.is_instance_of::<PyTuple>() {
        true => extract(frame, "a frame's planes").map(|List(planes)| planes),
        false => Ok(vec![frame.extract()?]),
    }
}
