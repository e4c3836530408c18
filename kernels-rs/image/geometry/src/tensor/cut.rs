//! Which part of a frame goes where in one image of a tensor. The host works that out if it knows the
//! boxes, and otherwise each thread does.

use bytemuck::{Pod, Zeroable};
use gpu_kernels::math::round_ties_even;

use crate::axis::{Axis, MAX_SIDE, is_side, scaled};

/// How a box becomes an image of another shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Fitting {
    /// It is stretched.
    Stretch,
    /// It keeps its shape, and is padded.
    Letterbox,
    /// It keeps its shape, and loses its edges.
    Crop,
    /// The same by a factor that is rounded to `f32`.
    CropInF32,
    /// The same for a filter that knows only sizes, and no factor.
    CropBySize,
    /// Its shorter side gets a length, and then it is cut or padded about its centre.
    Shorter,
}

/// All that decides a [`Cut`] but its box. Unless its size is aligned as a pair, it gets copied to a GPU's
/// local memory.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(8))]
pub struct Fit {
    /// The width and height of an image of the tensor.
    pub size: [u32; 2],
    /// How a box becomes that.
    pub fitting: Fitting,
    /// The length for [`Fitting::Shorter`].
    pub shorter: u32,
}

/// A box of a frame, and the picture that it becomes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Cut {
    /// From the box's size to the picture's.
    pub axes: [Axis; 2],
    /// The box's first pixel in the frame. It can be outside.
    pub corner: [i32; 2],
    /// The picture's first pixel in the tensor's image. It can be outside too.
    pub origin: [i32; 2],
    /// The number of the frame.
    pub frame: u64,
}

// SAFETY: it is made of numbers, with no padding.
unsafe impl Zeroable for Cut {}
// SAFETY: as above.
unsafe impl Pod for Cut {}

impl Cut {
    /// The box between `corners`, which round to the nearest pixel. There is none if that is empty, or
    /// if it or its picture is too large.
    #[inline(always)]
    pub fn new(frame: u32, corners: [f64; 4], fit: Fit) -> Option<Self> {
        if !corners.iter().all(|corner| corner.abs() <= MAX_SIDE.into()) {
            return None;
        }
        let [left, top, right, bottom] = corners.map(|corner| round_ties_even(corner) as i32);
        let source = [(right - left) as u32, (bottom - top) as u32];
        if !(is_side(source[0]) && is_side(source[1])) {
            return None;
        }
        let axes = fit.axes(source)?;
        let origin = [0, 1].map(|axis| {
            let margin = fit.size[axis] as i32 - axes[axis].target as i32;
            match fit.fitting {
                // torchvision rounds half of the excess to even.
                Fitting::Shorter if margin < 0 => round_ties_even(margin as f32 / 2.0) as i32,
                _ => margin / 2,
            }
        });
        Some(Self { axes, corner: [left, top], origin, frame: frame.into() })
    }

    /// The factor along x and y, and where the frame's origin lands.
    #[inline(always)]
    pub fn placement(&self) -> [f32; 4] {
        let scale = [0, 1].map(|axis| 1.0 / self.axes[axis].step);
        let shift = [0, 1]
            .map(|axis| f64::from(self.origin[axis]) - f64::from(self.corner[axis]) * scale[axis]);
        [scale[0], scale[1], shift[0], shift[1]].map(|value| value as f32)
    }
}

impl Fit {
    #[inline(always)]
    fn axes(self, source: [u32; 2]) -> Option<[Axis; 2]> {
        let factor = |axis: usize| f64::from(self.size[axis]) / f64::from(source[axis]);
        let target = match self.fitting {
            Fitting::Stretch => self.size,
            Fitting::Letterbox => source.map(|side| scaled(side, factor(0).min(factor(1))).max(1)),
            Fitting::Crop | Fitting::CropInF32 => {
                let exact = factor(0).max(factor(1));
                let factor =
                    if self.fitting == Fitting::Crop { exact } else { (exact as f32).into() };
                return Axis::by_factors(source, [factor; 2]);
            }
            Fitting::CropBySize => source.map(|side| scaled(side, factor(0).max(factor(1)))),
            Fitting::Shorter => source.map(|side| {
                (f64::from(self.shorter) * f64::from(side) / f64::from(source[0].min(source[1])))
                    as u32
            }),
        };
        (is_side(target[0]) && is_side(target[1]))
            .then(|| [0, 1].map(|axis| Axis::between(source[axis], target[axis])))
    }
}
