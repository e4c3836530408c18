//! What a tensor is to be like.

use gpu_core::extend::invalid;
use gpu_core::{Depth, MatView, Result, Scalar, Size};
use gpu_geometry_kernels::tensor::cut::{self, Fitting};
use gpu_geometry_kernels::tensor::store::{Channel, Storing};
use gpu_kernels::Element;

use super::placement::{BoxFormat, Region};
use crate::frame::format::Format;
use crate::geometry::resize::Interpolation;
use crate::operands::require_sides;

/// How a frame or a box becomes an image of another shape.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fit {
    /// It is stretched.
    #[default]
    Stretch,
    /// It keeps its shape, and is padded as the YOLO family is trained. An odd margin is larger after it.
    Letterbox,
    /// It keeps its shape, covers the image, and loses its edges.
    Crop,
    /// The same with its factor rounded to `f32`, which gives the pixels of `blobFromImage`.
    CropAsBlob,
    /// Its shorter side gets this length, and its centre is taken: torchvision's `Resize` and `CenterCrop`.
    CropFromShorter(usize),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Boxes<'a> {
    Whole,
    Host(&'a [Region]),
    Device(MatView<'a>, BoxFormat),
}

/// The options of [`to_tensor`](crate::ToTensor::to_tensor). A pixel becomes `(x × scale − mean) / std`.
///
/// It starts with whole frames that are stretched linearly into planes of RGB, from 0 to 1.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct TensorOptions<'a> {
    size: Size,
    fit: Fit,
    pub(super) interpolation: Interpolation,
    pub(super) boxes: Boxes<'a>,
    pub(super) order: Format,
    scale: Option<f64>,
    mean: Scalar,
    std: Scalar,
    pad: Scalar,
    pub(super) is_planar: bool,
}

impl<'a> TensorOptions<'a> {
    /// For images of `size`.
    pub fn new(size: Size) -> Self {
        Self {
            size,
            fit: Fit::Stretch,
            interpolation: Interpolation::Linear,
            boxes: Boxes::Whole,
            order: Format::Rgb,
            scale: None,
            mean: 0.into(),
            std: 1.into(),
            pad: 114.into(),
            is_planar: true,
        }
    }

    /// How each frame or box gets that size.
    pub fn fit(self, fit: Fit) -> Self {
        Self { fit, ..self }
    }

    /// How it is resized. By area or antialiased, that takes a second launch.
    pub fn interpolation(self, interpolation: Interpolation) -> Self {
        Self { interpolation, ..self }
    }

    /// Makes an image of each box, and not of each frame.
    ///
    /// By area or antialiased, a box may be twice as long as the longest side of any frame, or else 256.
    pub fn boxes(self, boxes: &'a [Region]) -> Self {
        Self { boxes: Boxes::Host(boxes), ..self }
    }

    /// The same for a matrix of `i32` or `f32` with a row for each box, which the host does not wait for.
    ///
    /// With five columns, the first is the number of the frame. With four, there is one frame, or one
    /// for each box. A box that would be refused on the host gives an image of padding.
    pub fn device_boxes<P>(self, boxes: MatView<'a, P>, format: BoxFormat) -> Self {
        Self { boxes: Boxes::Device(boxes.into_dyn(), format), ..self }
    }

    /// The tensor's channels: [`Format::Rgb`], [`Format::Bgr`] or [`Format::Grey`].
    pub fn order(self, order: Format) -> Self {
        Self { order, ..self }
    }

    /// What each byte is multiplied by. It starts as 1/255, or as 1 for a tensor of `u8`.
    pub fn scale(self, scale: f64) -> Self {
        Self { scale: Some(scale), ..self }
    }

    /// What is then taken off, and divided by. Each is one number, or one for each of the tensor's channels.
    pub fn normalise(self, mean: impl Into<Scalar>, std: impl Into<Scalar>) -> Self {
        Self { mean: mean.into(), std: std.into(), ..self }
    }

    /// The bytes outside the picture or the frame, likewise. They start as 114, and are normalised too.
    pub fn pad(self, pad: impl Into<Scalar>) -> Self {
        Self { pad: pad.into(), ..self }
    }

    /// Stores NHWC, and not NCHW.
    pub fn channels_last(self) -> Self {
        Self { is_planar: false, ..self }
    }

    /// The shape of the tensor for that many frames.
    pub fn shape(&self, frames: usize) -> [usize; 4] {
        let (Size { width, height }, channels) = (self.size, self.order.channels());
        let images = match self.boxes {
            Boxes::Whole => frames,
            Boxes::Host(boxes) => boxes.len(),
            Boxes::Device(boxes, _) => boxes.rows(),
        };
        if self.is_planar {
            [images, channels, height, width]
        } else {
            [images, height, width, channels]
        }
    }

    pub(super) fn fit_for_kernel(&self) -> Result<cut::Fit> {
        let size = require_sides(self.size, "tensor's image")?;
        let (fitting, shorter) = match self.fit {
            Fit::Stretch => (Fitting::Stretch, 0),
            Fit::Letterbox => (Fitting::Letterbox, 0),
            Fit::Crop | Fit::CropAsBlob if self.interpolation.goes_by_size() => {
                (Fitting::CropBySize, 0)
            }
            Fit::Crop => (Fitting::Crop, 0),
            Fit::CropAsBlob => (Fitting::CropInF32, 0),
            Fit::CropFromShorter(side) => {
                (Fitting::Shorter, require_sides(Size::new(side, side), "resized frame")?[0])
            }
        };
        Ok(cut::Fit { size, fitting, shorter })
    }

    /// For a tensor of `depth`, whose first and third channels a kernel has traded if `swaps`.
    pub(super) fn storing(&self, depth: Depth, swaps: bool) -> Result<Storing> {
        if !matches!(depth, Depth::U8 | Depth::F16 | Depth::F32) {
            return Err(invalid(format!("a tensor is of f32, f16 or u8, not {depth}")));
        }
        if !matches!(self.order, Format::Rgb | Format::Bgr | Format::Grey) {
            return Err(invalid(format!("a tensor is RGB, BGR or grey, not {:?}", self.order)));
        }
        let count = self.order.channels();
        let value = |name, scalar: Scalar, slot: usize| match scalar.values() {
            values if ![1, count].contains(&values.len()) => Err(invalid(format!(
                "the {name} has {} values, but the tensor has {count} channels",
                values.len()
            ))),
            values => Some(values[slot % values.len()] as f32)
                .filter(|&value| value.is_finite() && (name != "std" || (1.0 / value).is_finite()))
                .ok_or_else(|| invalid(format!("the {name} cannot be {values:?}"))),
        };
        let channel = |slot: usize| {
            let (mean, std) = (value("mean", self.mean, slot)?, value("std", self.std, slot)?);
            let pad = u8::round_from_f32(value("pad", self.pad, slot)?).into();
            Ok::<_, gpu_core::Error>(Channel { pad, mean, std: [std, 1.0 / std] })
        };
        let (first, scale) =
            (if swaps { 2 } else { 0 }, if depth == Depth::U8 { 1.0 } else { 1.0 / 255.0 });
        let channels = [channel(first)?, channel(1)?, channel(2 - first)?];
        Ok(Storing {
            channels,
            divides: channels.iter().any(|channel| channel.std[0] != 1.0),
            scale: value("scale", self.scale.unwrap_or(scale).into(), 0)?,
            is_grey: count == 1,
            is_planar: self.is_planar,
            swaps,
        })
    }
}
