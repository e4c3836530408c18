//! A view together with a mask.

use super::storage::{Storage, StorageMut};
use super::{Mat, MatViewMut};
use crate::Input;

/// A view of which only some pixels count, made by [`Mat::masked`] or [`Mat::masked_mut`].
///
/// The mask is `u8` and of the view's size, and any byte but zero selects.
#[derive(Clone, Copy, Debug)]
pub struct Masked<V, M> {
    pub(crate) view: V,
    pub(crate) mask: M,
}

impl<V, M: Input> Masked<V, M> {
    /// Puts a view, or a tuple of them, under `mask`.
    pub fn new(view: V, mask: M) -> Self {
        Self { view, mask }
    }
}

/// # Masks
impl<S: Storage, P> Mat<S, P> {
    /// The pixels that `mask` selects, for an operation to read.
    pub fn masked<M: Input>(&self, mask: M) -> Masked<Mat<S::Shared<'_>, P>, M> {
        Masked::new(Mat::new(self.storage.share(), self.shared_header()), mask)
    }

    /// The pixels that `mask` selects, for an operation to write. The others keep their values.
    pub fn masked_mut<M: Input>(&mut self, mask: M) -> Masked<MatViewMut<'_, P>, M>
    where
        S: StorageMut,
    {
        Masked::new(self.view_mut(), mask)
    }
}
