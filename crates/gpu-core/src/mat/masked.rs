//! A view together with a mask.

use super::Mat;
use super::storage::Storage;
use crate::Input;

/// A view of which only some pixels count, made by [`Mat::masked`].
///
/// The mask is `u8` and of the view's size, and any byte but zero selects.
#[derive(Clone, Copy, Debug)]
pub struct Masked<V, M> {
    pub(crate) view: V,
    pub(crate) mask: M,
}

/// # Masks
impl<S: Storage, P> Mat<S, P> {
    /// The pixels that `mask` selects, for a reduction to read.
    pub fn masked<M: Input>(&self, mask: M) -> Masked<Mat<S::Shared<'_>, P>, M> {
        Masked { view: Mat::new(self.storage.share(), self.header), mask }
    }
}
