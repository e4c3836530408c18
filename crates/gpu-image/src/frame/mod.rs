//! Pixels together with their colour format.

pub(crate) mod format;
pub(crate) mod matrix;
pub(crate) mod planes;

use std::array::from_fn;

use gpu_core::extend::invalid;
use gpu_core::{Depth, MatView, PixelKind, Result, Size};
use gpu_kernels::engine::access::components::{Component, Decoding};

use self::format::Format;
use self::matrix::ColourMatrix;
use self::planes::planes_of;

/// A picture in some [`Format`], as one to three views. Wrap a decoder's surface in one, and pass that
/// to a colour conversion or a tensor.
///
/// ```
/// # use gpu_core::{Device, Size};
/// # use gpu_image::{Format, Frame, Yuv};
/// # let stream = Device::best()?.stream()?;
/// let surface = stream.zeros::<u8>(Size::new(1920, 1620))?;
/// let frame = Frame::new(surface.view(), Format::Nv12(Yuv::Bt709))?;
/// assert_eq!(frame.size(), Size::new(1920, 1080));
/// # Ok::<(), gpu_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    /// The last of its own is repeated.
    pub(crate) planes: [MatView<'a>; 3],
    format: Format,
}

impl<'a> Frame<'a> {
    /// The frame in one matrix. Where there are planes, those of chroma are below the luma, as in OpenCV.
    pub fn new<P>(matrix: MatView<'a, P>, format: Format) -> Result<Self> {
        Self::from_planes(&[matrix.into_dyn()], format)
    }

    /// The frame whose planes each have an address and a pitch of their own. The chroma of NV12 has
    /// two channels, or one and twice the width.
    #[doc(alias = "cvtColorTwoPlane")]
    pub fn from_planes<P: PixelKind>(planes: &[MatView<'a, P>], format: Format) -> Result<Self> {
        let planes: Vec<_> = planes.iter().map(|plane| plane.into_dyn()).collect();
        Ok(Self { planes: planes_of(&planes, format, "frame")?, format })
    }

    /// The size of the picture.
    pub fn size(&self) -> Size {
        self.planes[0].size()
    }

    /// Its format.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The type of its elements.
    pub fn depth(&self) -> Depth {
        self.planes[0].depth()
    }

    /// How to read it as `to`, which is grey, RGB in some order, or YUV.
    pub(crate) fn decoding(&self, to: Format) -> Result<Decoding> {
        let (from, step) = (self.format, self.format.channels() as u32);
        let component = |plane, offset, step, shift| Component { plane, offset, step, shift };
        let luma = component(0, u32::from(matches!(from, Format::Uyvy(_))), step, [0; 2]);
        let chroma = |u, v| [luma, u, v];
        let components = match from {
            _ if self.depth() != Depth::U8 => {
                return Err(invalid(format!(
                    "this takes frames of u8, not {}; convert the depth first",
                    self.depth()
                )));
            }
            _ if from == Format::Grey || from.yuv().is_some() && to == Format::Grey => [luma; 3],
            _ if from.is_plain() => from_fn(|channel| component(0, channel as u32, step, [0; 2])),
            Format::Nv12(_) => chroma(component(1, 0, 2, [1, 1]), component(1, 1, 2, [1, 1])),
            Format::Nv21(_) => chroma(component(1, 1, 2, [1, 1]), component(1, 0, 2, [1, 1])),
            Format::I420(_) => chroma(component(1, 0, 1, [1, 1]), component(2, 0, 1, [1, 1])),
            Format::Yuyv(_) => chroma(component(0, 1, 4, [1, 0]), component(0, 3, 4, [1, 0])),
            Format::Uyvy(_) => chroma(component(0, 0, 4, [1, 0]), component(0, 2, 4, [1, 0])),
            _ => return Err(no_way(from, to)),
        };
        let matrix = match (from.yuv(), to.yuv()) {
            (Some(_), Some(_)) => return Err(no_way(from, to)),
            (None, Some(yuv)) => ColourMatrix::to_yuv(yuv),
            (Some(yuv), None) if to != Format::Grey => ColourMatrix::of_yuv(yuv),
            (None, None) if to == Format::Grey => ColourMatrix::grey(Depth::U8),
            _ => ColourMatrix::IDENTITY,
        };

        Ok(Decoding {
            components,
            mix: matrix.swapped(from.has_blue_first(), to.has_blue_first()).in_fixed_point(),
        })
    }
}

/// The error for a conversion that takes more than one step.
pub(crate) fn no_way(from: Format, to: Format) -> gpu_core::Error {
    invalid(format!(
        "there is no conversion from {from:?} to {to:?}; go by way of RGB, if there is one to it"
    ))
}
