//! The extrema of every plane of an N-dimensional matrix.

use gpu_kernels::families::statistics::samples::MatrixParams;

use super::extrema::{Locations, locations};
use super::{EACH_CHANNEL, StatisticEntries, layers};
use crate::launch::operands::{Cut, Items, Operands};
use crate::launch::pending::{Pending, RawPending, ResultShape};
use crate::mat::nd::MatViewND;
use crate::mat::nd::arguments::InputND;
use crate::runtime::stream::Stream;
use crate::types::error::{Error, Result};
use crate::types::pixel::PixelKind;

/// Their results take 512 MiB of page-locked memory.
const MAX_SEARCHES: usize = 1 << 24;

impl Stream {
    /// As [`min_max_loc`](Self::min_max_loc) of each plane, all in one launch. The planes are the
    /// last two dimensions, and the results are in row-major order of the others.
    ///
    /// ```
    /// # use gpu_core::{Device, Point, Rect};
    /// # let stream = Device::best()?.stream()?;
    /// let mut heat_maps = stream.zeros_nd::<f32>(&[2, 17, 64, 48])?;
    /// stream.fill(heat_maps.plane_mut(&[1, 3])?.roi_mut(Rect::new(7, 9, 1, 1))?, 0.5)?;
    /// let peaks = stream.min_max_loc_planes(&heat_maps)?.wait()?;
    /// assert_eq!(peaks[17 + 3].map(|peak| peak.max_loc), Some(Point::new(7, 9)));
    /// # Ok::<(), gpu_core::Error>(())
    /// ```
    pub fn min_max_loc_planes<P: PixelKind>(
        &self,
        matrix: impl InputND<Pixel = P>,
    ) -> Result<Pending<Vec<Locations<P>>>> {
        Ok(Pending::new(self.search_planes(matrix.as_view().into_dyn())?, |results, shape| {
            let of_plane = |plane| results.get(plane * 2 * shape.channels..).unwrap_or_default();
            (0..shape.planes).map(|plane| locations::<P>(of_plane(plane), shape)).collect()
        }))
    }

    fn search_planes(&self, matrix: MatViewND<'_>) -> Result<RawPending> {
        self.require_device(matrix.device(), "input")?;
        let (pixel, sides) = (matrix.pixel_type(), matrix.shape());
        let (channels, planes) = (pixel.channels(), sides.iter().rev().skip(2).product::<usize>());
        if planes * channels > MAX_SEARCHES {
            return Err(Error::invalid(format!(
                "{planes} planes of {pixel} are too many: one call searches {MAX_SEARCHES} channels"
            )));
        }
        let shape = ResultShape { width: sides[sides.len() - 1], channels, planes };
        if matrix.is_empty() {
            return Ok(RawPending { queued: None, shape });
        }
        let Some((first, batch)) = matrix.as_batch() else {
            return self.search_planes(self.copy_nd(&matrix)?.view());
        };
        let search = StatisticEntries::EXTREMA.for_matrix(pixel.depth(), channels, false);
        let entry = search.expect("any matrix has a search").entry();
        let params = MatrixParams { goal: EACH_CHANNEL, channels: channels as u32, batch };
        let inputs = [first];
        let operands = Operands {
            cut: Cut::Repeated(batch.steps),
            ..Operands::new(Items::Pixels, &inputs, &[], None)
        };
        // SAFETY: the kernel is the one for this depth and channel count. The batch is the matrix's
        // planes, which share a buffer with the first, and the walk is cut to suit them all.
        let queued = unsafe {
            self.reduce(entry, params, operands, planes * layers(channels), 2 * planes * channels)
        }?;
        Ok(RawPending { queued, shape })
    }
}
