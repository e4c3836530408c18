//! An N-dimensional matrix as a stack of the planes that its last two dimensions make.

use std::num::NonZero;

use gpu_kernels::engine::access::plane::Batch;
use smallvec::SmallVec;

use super::MatND;
use crate::mat::MatView;
use crate::mat::arguments::Outputs;
use crate::mat::output::AnyOutputND;
use crate::mat::storage::Storage;
use crate::types::error::Result;
use crate::types::geometry::Size;
use crate::types::layout::Layout;

impl AnyOutputND<'_> {
    /// Its planes, which must be `count` of `size` after any number of dimensions of 1.
    pub(crate) fn stack_of(&self, count: usize, size: Size) -> Result<Outputs<'_>> {
        let whole = self.layout();
        let leading = whole.shape.len().saturating_sub(3);
        let ones = std::iter::repeat_n(1, leading);
        let shape: SmallVec<[_; 4]> = ones.chain([count, size.height, size.width]).collect();
        whole.require_shape(&shape, "destination")?;
        let (step, pitch) = (whole.steps[leading], whole.steps[leading + 1]);
        let layout = Layout::pitched(size, whole.pixel, pitch)?;
        Ok((0..count).map(|index| self.part((layout, whole.offset + index * step))).collect())
    }
}

impl<S: Storage, P> MatND<S, P> {
    /// The number of its planes.
    pub(crate) fn plane_count(&self) -> usize {
        self.shape().iter().rev().skip(2).product()
    }

    /// The first plane and the way to the others, unless it is empty or sliced in so many
    /// dimensions that two steps cannot describe that.
    pub(crate) fn as_batch(&self) -> Option<(MatView<'_>, Batch)> {
        let leading = self.shape().len().saturating_sub(2);
        let first = self.layout.plane(&[0; super::layout::MAX_DIMS][..leading]).ok()?;
        // Runs of dimensions that are evenly spaced, innermost first, as a side and a step.
        let mut axes = SmallVec::<[(usize, usize); 2]>::new();
        for (&side, &step) in self.shape()[..leading].iter().zip(self.steps()).rev() {
            match axes.last_mut() {
                _ if side == 1 => {}
                Some((run, inner)) if *run * *inner == step => *run *= side,
                _ => axes.push((side, step)),
            }
        }
        let (group, steps) = match axes[..] {
            [] => (1, [0, 0]),
            [(side, step)] => (side, [step, 0]),
            [(side, inner), (_, outer)] => (side, [inner, outer]),
            _ => return None,
        };
        Some((self.part(first), Batch { group: NonZero::new(group.try_into().ok()?)?, steps }))
    }
}
