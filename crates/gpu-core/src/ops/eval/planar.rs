//! Storing the channels of an expression as planes, as a neural network takes them.

use gpu_kernels::engine::run::job::MAX_OPERANDS;
use gpu_kernels::families::builtin::FUSED_STORE;
use gpu_kernels::families::fused::kernels::{Fused, Stores};
use gpu_kernels::{Depth, Element};

use crate::expr::check::Summary;
use crate::expr::compile::Pass;
use crate::expr::traits::{Expression, Values};
use crate::mat::MatView;
use crate::mat::nd::GpuMatND;
use crate::mat::nd::arguments::OutputND;
use crate::mat::output::{AnyOutput, AnyOutputND};
use crate::runtime::stream::Stream;
use crate::types::error::{Error, Result};
use crate::types::pixel::Pixel;

/// # Expressions as planes
///
/// Plane `k` gets channel `order[k]`, so HWC becomes CHW. Channels may repeat or be left out, and
/// the expression's scalars are in its own order. A mask has one channel.
///
/// ```
/// # use gpu_core::{Device, HostMat, Size};
/// # let stream = Device::best()?.stream()?;
/// let bgr = stream.upload(&HostMat::new(Size::new(1, 1), vec![[10u8, 20, 30]])?)?;
/// let mut batch = stream.zeros_nd::<f32>(&[8, 3, 1, 1])?;
/// let normalised = (bgr.expr() - [2, 4, 6]) / 8;
/// stream.eval_planes_into(normalised, &[2, 1, 0], batch.slice_mut(&[5..6])?)?;
/// assert_eq!(stream.download(batch.plane(&[5, 0])?)?.as_slice(), [3.0]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
impl Stream {
    /// A new matrix of `E` whose shape is the planes, the height and the width.
    #[doc(alias = "blobFromImage")]
    pub fn eval_planes<E: Element + Pixel>(
        &self,
        values: impl Expression,
        order: &[usize],
    ) -> Result<GpuMatND<E>> {
        Ok(self.eval_planes_dyn(values, order, E::DEPTH)?.into_typed()?)
    }

    /// As [`eval_planes`](Self::eval_planes), for a depth that is known only at run time.
    pub fn eval_planes_dyn(
        &self,
        values: impl Expression,
        order: &[usize],
        depth: Depth,
    ) -> Result<GpuMatND> {
        self.planes_to_new(values.as_values(), order, depth)
    }

    /// Writes the planes into `to`, which has one channel. Its shape is the planes, the height and
    /// the width, after any number of dimensions of 1.
    pub fn eval_planes_into(
        &self,
        values: impl Expression,
        order: &[usize],
        mut to: impl OutputND,
    ) -> Result<()> {
        self.planes_to(values.as_values(), order, to.as_view_mut().into())
    }

    fn planes_to_new(&self, values: Values<'_>, order: &[usize], depth: Depth) -> Result<GpuMatND> {
        let size = Summary::of(self, &values.nodes(), None)?.size;
        let shape = [order.len(), size.height, size.width];
        self.new_matrix_nd(&shape, depth.into(), |to| self.planes_to(values, order, to))
    }

    fn planes_to(&self, values: Values<'_>, order: &[usize], to: AnyOutputND<'_>) -> Result<()> {
        let depth = to.layout().pixel.depth();
        let nodes = values.nodes();
        let summary = Summary::of(self, &nodes, Some(depth))?;
        if let Some(channel) = order.iter().find(|&&channel| channel >= summary.channels()) {
            let channels = summary.channels();
            return Err(Error::invalid(format!(
                "an expression of {channels} channels has no channel {channel}"
            )));
        }
        to.layout().pixel.require(depth.into(), "destination")?;
        self.require_device(to.buffer().device(), "destination")?;
        let planes = to.stack_of(order.len(), summary.size)?;

        let is_permutation =
            order.len() == summary.channels() && (0..order.len()).all(|at| order.contains(&at));
        match values.matrix() {
            Some(matrix) if matrix.depth() == depth && values.mask.is_none() && is_permutation => {
                let mut by_channel = planes.clone();
                for (&channel, &plane) in order.iter().zip(&planes) {
                    by_channel[channel] = plane;
                }
                self.split_to(matrix, &by_channel)
            }
            _ => self.with_plain_pass(&nodes, summary, |pass| {
                self.store_planes(pass, summary, order, &planes, values.mask)
            }),
        }
    }

    /// `planes` are evenly spaced, one for each channel in `order`.
    /// They have one channel, and a depth that the precision allows.
    fn store_planes(
        &self,
        pass: &Pass<'_>,
        summary: Summary,
        order: &[usize],
        planes: &[AnyOutput<'_>],
        mask: Option<MatView<'_>>,
    ) -> Result<()> {
        let (kernels, at_once) = match summary.channels() {
            1 => {
                let store = |plane: &AnyOutput<'_>| self.store(pass, summary, plane.under(mask));
                return planes.iter().try_for_each(store);
            }
            channels @ ..=4 => (&FUSED_STORE.pixels[channels - 2], MAX_OPERANDS),
            _ => (&FUSED_STORE.one_channel, 1),
        };
        for (order, planes) in order.chunks(at_once).zip(planes.chunks(at_once)) {
            let address = |plane: &AnyOutput<'_>| plane.plane().start.addr();
            let step = planes.get(1).map_or(0, |next| address(next) - address(&planes[0]));
            let sink = Stores::new(planes[0].pixel_type().depth(), order, step);
            let params = Fused { program: pass.program, sink };
            pass.operands(planes, mask).transform(self, &kernels[summary.precision()], &params)?;
        }
        Ok(())
    }
}
