//! The extrema of every plane of an N-dimensional matrix.

use gpu_kernels::families::statistics::samples::MatrixParams;

use super::extrema::{Locations, locations};
use super::{EACH_CHANNEL, StatisticEntries};
use crate::launch::operands::Operands;
use crate::launch::pending::{Pending, RawPending, ResultShape};
use crate::mat::nd::MatViewND;
use crate::mat::nd::arguments::InputND;
use crate::runtime::stream::Stream;
use crate::types::error::Result;
use crate::types::pixel::PixelKind;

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
        let (channels, planes) = (matrix.channels(), matrix.plane_count());
        let shape =
            ResultShape { width: matrix.shape()[matrix.shape().len() - 1], channels, planes };
        let kernel = StatisticEntries::EXTREMA.for_matrix(matrix.depth(), channels, false);
        let params = |batch| MatrixParams { goal: EACH_CHANNEL, channels: channels as u32, batch };
        match Operands::reduce_planes(&matrix, self, kernel, params) {
            Some(queued) => Ok(RawPending { queued: queued?, shape }),
            None => self.search_planes(self.copy_nd(&matrix)?.view()),
        }
    }
}
