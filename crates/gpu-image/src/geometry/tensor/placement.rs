//! Boxes, and where a frame lands in a tensor.

use gpu_core::{GpuMat, Result, Stream};

/// What the four numbers of a box are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BoxFormat {
    /// Its left, top, width and height.
    Xywh,
    /// Its left, top, right and bottom.
    Xyxy,
}

/// A box in one of the frames. Its corners round to the nearest pixel, and it may reach outside.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region {
    pub(super) frame: usize,
    pub(super) corners: [f64; 4],
}

impl Region {
    /// The box of these `numbers` in frame number `frame`.
    pub fn new(frame: usize, numbers: [impl Into<f64>; 4], format: BoxFormat) -> Self {
        let corners = match (numbers.map(Into::into), format) {
            ([left, top, width, height], BoxFormat::Xywh) => {
                [left, top, left + width, top + height]
            }
            (corners, BoxFormat::Xyxy) => corners,
        };
        Self { frame, corners }
    }
}

/// Where a frame lies in an image of a tensor: its `x` lands at `x * scale_x + left`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the formula says it")]
pub struct Placement {
    pub scale_x: f32,
    pub scale_y: f32,
    pub left: f32,
    pub top: f32,
}

impl Placement {
    pub(super) fn of([scale_x, scale_y, left, top]: [f32; 4]) -> Self {
        Self { scale_x, scale_y, left, top }
    }

    /// The point of the frame that lands at this one.
    pub fn point_to_source(self, [x, y]: [f32; 2]) -> [f32; 2] {
        [(x - self.left) / self.scale_x, (y - self.top) / self.scale_y]
    }

    /// The same for a box.
    pub fn box_to_source(
        self,
        [left, top, third, fourth]: [f32; 4],
        format: BoxFormat,
    ) -> [f32; 4] {
        let [left, top] = self.point_to_source([left, top]);
        let [third, fourth] = match format {
            BoxFormat::Xywh => [third / self.scale_x, fourth / self.scale_y],
            BoxFormat::Xyxy => self.point_to_source([third, fourth]),
        };
        [left, top, third, fourth]
    }
}

/// The [`Placement`] of each image of a tensor.
#[derive(Debug)]
pub enum Placements {
    /// The host has worked them out.
    Host(Vec<Placement>),
    /// The boxes were on the device. This has a row of four for each, which is zeros for a bad one.
    Device(GpuMat<f32>),
}

impl Placements {
    /// Them on the host. This waits only if they are on the device.
    pub fn to_vec(&self, stream: &Stream) -> Result<Vec<Placement>> {
        match self {
            Self::Host(placements) => Ok(placements.clone()),
            Self::Device(rows) => Ok(stream
                .download(rows)?
                .as_slice()
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(Placement::of)
                .collect()),
        }
    }
}
