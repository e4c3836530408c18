//! Checking a tensor's frames and boxes, and describing them to its kernels.

use std::iter::repeat_n;

use bytemuck::Zeroable;
use gpu_core::extend::invalid;
use gpu_core::{Depth, MatView, Result};
use gpu_geometry_kernels::axis::MAX_SIDE;
use gpu_geometry_kernels::table::Section;
use gpu_geometry_kernels::tensor::Tensor;
use gpu_geometry_kernels::tensor::boxes::BoxRows;
use gpu_geometry_kernels::tensor::cut::{Cut, Fit};
use gpu_geometry_kernels::tensor::frames::FrameEntry;
use gpu_geometry_kernels::weights::{Curve, WEIGHT_BITS, Weighting};
use gpu_kernels::engine::access::components::Decoding;

use super::options::{Boxes, TensorOptions};
use super::placement::{BoxFormat, Region};
use crate::frame::Frame;
use crate::frame::format::Format;
use crate::geometry::resize::{Interpolation, centres};

/// All that the launches for one tensor need.
pub(super) struct Plan<'a> {
    pub(super) tensor: Tensor,
    /// Those of every frame.
    pub(super) planes: Vec<MatView<'a>>,
    /// The frames, their decodings and the cuts, as [`Tensor`] describes.
    pub(super) data: Vec<u64>,
    /// The cuts, unless there are `boxes`.
    pub(super) cuts: Vec<Cut>,
    /// Boxes on the device, with one channel.
    pub(super) boxes: Option<MatView<'a>>,
    /// Whether all frames are RGB, or all BGR, and need no decoding.
    pub(super) are_packed: bool,
}

impl<'a> Plan<'a> {
    pub(super) fn new(
        frames: &[Frame<'a>],
        options: &TensorOptions<'a>,
        depth: Depth,
    ) -> Result<Self> {
        let (fit, order, interpolation) =
            (options.fit_for_kernel()?, options.order, options.interpolation);
        let all_are = |format| frames.iter().all(|frame| frame.format() == format);
        let are_packed = order != Format::Grey
            && !matches!(interpolation, Interpolation::Nearest | Interpolation::Cubic)
            && (all_are(Format::Rgb) || all_are(Format::Bgr))
            && frames.iter().all(|frame| frame.size().width > 1);
        let storing = options.storing(depth, are_packed && !all_are(order))?;

        let (mut planes, mut entries, mut decodings) =
            (Vec::new(), Vec::<FrameEntry>::new(), Vec::<Decoding>::new());
        let mut kinds = Vec::new();
        for frame in frames {
            let kind = (frame.format(), frame.depth());
            let decoding = kinds.iter().position(|&known| known == kind).unwrap_or(kinds.len());
            if decoding == kinds.len() {
                decodings.push(frame.decoding(order)?);
                kinds.push(kind);
            }
            entries.push([planes.len() as u32, decoding as u32]);
            planes.extend(&frame.planes[..frame.format().planes()]);
        }

        let weighting = interpolation.weighting(Depth::U8);
        // With a table, the time grows with the box's area, inside its frame or not.
        let sides = frames.iter().map(|frame| frame.size().width.max(frame.size().height) as u32);
        let longest_box =
            weighting.map_or(MAX_SIDE, |_| (2 * sides.fold(128, u32::max)).min(MAX_SIDE));
        let whole = |(number, frame): (usize, &Frame<'_>)| {
            Region::new(
                number,
                [0, 0, frame.size().width as u32, frame.size().height as u32],
                BoxFormat::Xyxy,
            )
        };
        let cut = |region| cut_of(region, frames.len(), fit, longest_box);
        let (cuts, boxes): (Vec<_>, _) = match options.boxes {
            Boxes::Whole => {
                (frames.iter().enumerate().map(whole).map(cut).collect::<Result<_>>()?, None)
            }
            Boxes::Host(regions) => {
                (regions.iter().copied().map(cut).collect::<Result<_>>()?, None)
            }
            Boxes::Device(boxes, format) => {
                (Vec::new(), Some(rows_of(boxes, format, frames.len(), interpolation)?))
            }
        };

        let mut data: Vec<u64> = entries.into_iter().map(bytemuck::cast).collect();
        let others = decodings.get(1..).unwrap_or_default();
        data.extend(bytemuck::pod_collect_to_vec::<_, u64>(others));
        let first_cut = data.len() as u32;
        data.extend_from_slice(bytemuck::cast_slice(&cuts));
        let tensor = Tensor {
            frames: frames.len() as u32,
            decoding: decodings.first().copied().unwrap_or_else(Decoding::zeroed),
            is_mixed: !others.is_empty(),
            skips_rows: !cuts.is_empty() && cuts.iter().all(|cut| cut.axes[1].step >= 2.0),
            cuts: first_cut,
            boxes: boxes.map(|(_, rows)| rows).unwrap_or_default(),
            longest_box,
            fit,
            weighting: weighting.unwrap_or(Weighting { curve: Curve::Single, rounds_each: false }),
            storing,
        };
        Ok(Self { tensor, planes, data, cuts, boxes: boxes.map(|(matrix, _)| matrix), are_packed })
    }

    /// Whether its frames are packed, and all their rows whole, aligned words.
    pub(super) fn is_in_words(&self) -> bool {
        let is_in_words = |frame: &MatView<'_>| {
            (frame.as_ptr().addr() | frame.pitch() | frame.cols()).is_multiple_of(4)
        };
        self.are_packed && self.planes.iter().all(is_in_words)
    }

    pub(super) fn images(&self) -> usize {
        self.boxes.map_or(self.cuts.len(), |boxes| boxes.rows())
    }

    fn sections_of(&self, cut: &Cut) -> [Section; 2] {
        Section::both(self.tensor.weighting.curve, cut.axes, cut.origin, self.tensor.fit.size)
    }

    /// The room for each image's table of weights.
    pub(super) fn table_length(&self) -> usize {
        let Tensor { fit, longest_box, weighting, .. } = self.tensor;
        let worst =
            self.boxes.map(|_| Section::most_entries(weighting.curve, longest_box, fit.size));
        let lengths = self.cuts.iter().map(|cut| self.sections_of(cut)[1].end() as usize);
        lengths.chain(worst).max().unwrap_or(0)
    }

    /// The tables for [`Interpolation::NearestExact`], whose pixels have one tap each.
    pub(super) fn tables_of_centres(&self) -> Vec<i32> {
        let (mut tables, length) = (Vec::new(), self.table_length());
        for cut in &self.cuts {
            let end = tables.len() + length;
            for (axis, section) in self.sections_of(cut).into_iter().enumerate() {
                let (hidden, columns) =
                    (section.first as i32 - cut.origin[axis], section.columns as usize);
                tables.extend(centres(cut.axes[axis]).skip(hidden as usize).take(columns));
                tables.extend(
                    [1, 1 << WEIGHT_BITS].into_iter().flat_map(|value| repeat_n(value, columns)),
                );
            }
            tables.resize(end, 0);
        }
        tables
    }
}

fn cut_of(Region { frame, corners }: Region, frames: usize, fit: Fit, longest: u32) -> Result<Cut> {
    if frame >= frames {
        return Err(invalid(format!(
            "a box is of frame {frame}, but there are {frames}, numbered from 0"
        )));
    }
    let refuse = |reason: String| {
        invalid(format!("the part of frame {frame} with the corners {corners:?} {reason}"))
    };
    match Cut::new(frame as u32, corners, fit) {
        Some(cut) if cut.axes.iter().all(|axis| axis.source <= longest) => Ok(cut),
        Some(_) => Err(refuse(format!("is too long: here a side may be {longest}"))),
        None => Err(refuse(format!("is empty, or it or its picture reaches past {MAX_SIDE}"))),
    }
}

/// `boxes` with one channel, and how to read them.
fn rows_of(
    boxes: MatView<'_>,
    format: BoxFormat,
    frames: usize,
    interpolation: Interpolation,
) -> Result<(MatView<'_>, BoxRows)> {
    let matrix = boxes.into_channels(1)?;
    if !matches!((matrix.depth(), matrix.cols()), (Depth::I32 | Depth::F32, 4 | 5)) {
        return Err(invalid(format!(
            "boxes are rows of 4 or 5 of i32 or f32, not {} of {}",
            matrix.cols(),
            matrix.depth()
        )));
    }
    if matrix.cols() == 4 && matrix.rows() > 0 && frames != 1 && frames != matrix.rows() {
        return Err(invalid(format!(
            "{} boxes of {frames} frames need the frame's number as a first column",
            matrix.rows()
        )));
    }
    if interpolation == Interpolation::NearestExact {
        return Err(invalid("the exact nearest pixels need boxes that the host knows"));
    }
    let (are_floats, are_corners) = (matrix.depth() == Depth::F32, format == BoxFormat::Xyxy);
    Ok((matrix, BoxRows { are_floats, are_corners, are_paired: frames > 1 }))
}
