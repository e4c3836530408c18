//! An array's shape and depth, and what cv2 makes of them.

use std::fmt;
use std::sync::Arc;

use gpu_core::{Depth, PixelType, Size};
use smallvec::SmallVec;

use crate::error::{Error, Result};

pub(crate) type Dims = SmallVec<[usize; 4]>;

/// The longest third axis that counts as channels, as in cv2.
const MAX_CHANNELS: usize = 128;
/// One less than gpu-core takes, as a view with gaps between its elements needs an axis more.
const MAX_AXES: usize = 31;
const MAX_SIDE: usize = i32::MAX as usize;

/// Each depth, at the index that is its code in cv2, with its name in NumPy.
pub(crate) const DEPTHS: [(Depth, &str); 8] = [
    (Depth::U8, "uint8"),
    (Depth::I8, "int8"),
    (Depth::U16, "uint16"),
    (Depth::I16, "int16"),
    (Depth::I32, "int32"),
    (Depth::F32, "float32"),
    (Depth::F64, "float64"),
    (Depth::F16, "float16"),
];

pub(crate) fn depth_code(depth: Depth) -> usize {
    DEPTHS.iter().position(|known| known.0 == depth).expect("the table has every depth")
}

pub(crate) fn dtype_name(depth: Depth) -> &'static str {
    DEPTHS[depth_code(depth)].1
}

/// A shape and a depth, whose bytes fit an `isize`. Every call clones several, so they are shared.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Form(Arc<Facts>);

#[derive(PartialEq, Eq)]
struct Facts {
    shape: Dims,
    /// How many axes are not that of the channels.
    grid_axes: usize,
    pixel: PixelType,
    size: Size,
}

impl Form {
    pub(crate) fn new(shape: &[usize], depth: Depth) -> Result<Self> {
        let bytes =
            shape.iter().try_fold(depth.bytes(), |bytes, &side| bytes.checked_mul(side.max(1)));
        let fits = bytes.is_some_and(|bytes| isize::try_from(bytes).is_ok());
        if !fits || shape.len() > MAX_AXES || shape.iter().any(|&side| side > MAX_SIDE) {
            return Err(Error::value(format!(
                "the shape {} is too large: it may have {MAX_AXES} axes of up to {MAX_SIDE}, and must fit in memory",
                Shape(shape)
            )));
        }
        let (grid, channels) = match *shape {
            [_, _, channels @ 1..=MAX_CHANNELS] => (&shape[..2], channels),
            _ => (shape, 1),
        };
        let (cols, leading) = grid.split_last().unwrap_or((&1, &[]));
        Ok(Self(Arc::new(Facts {
            shape: Dims::from_slice(shape),
            grid_axes: grid.len(),
            pixel: PixelType::new(depth, channels)?,
            size: Size::new(*cols, leading.iter().product()),
        })))
    }

    /// Pixels of `channels` over `grid`. A single channel gets no axis.
    pub(crate) fn of_pixels(grid: &[usize], channels: usize, depth: Depth) -> Result<Self> {
        match (grid, channels) {
            (_, 1) => Self::new(grid, depth),
            (&[rows, cols], 2..=MAX_CHANNELS) => Self::new(&[rows, cols, channels], depth),
            _ => Err(Error::value(format!(
                "an image has two axes and 1 to {MAX_CHANNELS} channels, not {} and {channels}",
                Shape(grid)
            ))),
        }
    }

    pub(crate) fn shape(&self) -> &[usize] {
        &self.0.shape
    }

    pub(crate) fn depth(&self) -> Depth {
        self.pixel().depth()
    }

    pub(crate) fn len(&self) -> usize {
        self.size().area() * self.channels()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.len() * self.depth().bytes()
    }

    /// The shape without the axis of channels.
    pub(crate) fn grid(&self) -> &[usize] {
        &self.shape()[..self.0.grid_axes]
    }

    pub(crate) fn channels(&self) -> usize {
        self.pixel().channels()
    }

    pub(crate) fn pixel(&self) -> PixelType {
        self.0.pixel
    }

    /// Its size as a matrix, whose row is the grid's last axis.
    pub(crate) fn size(&self) -> Size {
        self.0.size
    }

    /// The form of a function's result with these pixels in `depth`.
    pub(crate) fn result(&self, depth: Depth) -> Result<Self> {
        let drops_an_axis = self.channels() == 1 && self.grid().len() < self.shape().len();
        if depth == self.depth() && !drops_an_axis {
            return Ok(self.clone());
        }
        Self::of_pixels(self.grid(), self.channels(), depth)
    }

    /// Whether both have the same pixels, in any depths.
    pub(crate) fn is_shaped_like(&self, other: &Self) -> bool {
        self.grid().iter().eq(other.grid()) && self.channels() == other.channels()
    }

    pub(crate) fn require_shape(&self, expected: &Self, name: &str) -> Result<()> {
        if self.is_shaped_like(expected) {
            return Ok(());
        }
        let (found, expected) = (Shape(self.shape()), Shape(expected.shape()));
        Err(Error::value(format!("{name} has the shape {found}, but must have {expected}")))
    }

    pub(crate) fn require_like(&self, expected: &Self, name: &str) -> Result<()> {
        self.require_shape(expected, name)?;
        if self.depth() == expected.depth() {
            return Ok(());
        }
        Err(Error::of_type(format!("{name} is {self}, but must be {expected}")))
    }

    /// Bytes from one index to the next, if there are no gaps.
    pub(crate) fn packed_strides(&self) -> Dims {
        let (mut strides, mut inner) = (Dims::from_slice(self.shape()), self.depth().bytes());
        for stride in strides.iter_mut().rev() {
            (*stride, inner) = (inner, inner * (*stride).max(1));
        }
        strides
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", Shape(self.shape()), dtype_name(self.depth()))
    }
}

/// Prints as Python's tuples do.
pub(crate) struct Shape<'a>(pub(crate) &'a [usize]);

impl fmt::Display for Shape<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sides: Vec<_> = self.0.iter().map(usize::to_string).collect();
        write!(f, "({}{})", sides.join(", "), if sides.len() == 1 { "," } else { "" })
    }
}
