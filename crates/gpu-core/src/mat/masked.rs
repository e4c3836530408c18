//! A view together with a mask.

use super::arguments::Mask;
use super::storage::{Storage, StorageMut};
use super::{Mat, MatViewMut};

/// A view of which only some pixels count, made by [`Mat::masked`] or [`Mat::masked_mut`].
///
/// The mask is `u8` and of the view's size, and any byte but zero selects.
///
/// ```
/// # use gpu_core::{Device, HostMat, Size};
/// # let stream = Device::best()?.stream()?;
/// let size = Size::new(3, 1);
/// let mut depth = stream.upload(&HostMat::new(size, vec![0.5f32, 9.0, 2.5])?)?;
/// let valid = stream.upload(&HostMat::new(size, vec![1u8, 0, 255])?)?;
/// assert_eq!(stream.sum(depth.masked(&valid))?.wait()?, 3.0);
/// stream.fill(depth.masked_mut(&valid), 0)?;
/// assert_eq!(stream.download(&depth)?.as_slice(), [0.0, 9.0, 0.0]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Masked<V, M> {
    pub(crate) view: V,
    pub(crate) mask: M,
}

impl<V, M: Mask> Masked<V, M> {
    /// Puts a view, or a tuple of them, under `mask`.
    pub fn new(view: V, mask: M) -> Self {
        Self { view, mask }
    }
}

/// # Masks
impl<S: Storage, P> Mat<S, P> {
    /// The pixels that `mask` selects, for an operation to read.
    pub fn masked<M: Mask>(&self, mask: M) -> Masked<Mat<S::Shared<'_>, P>, M> {
        Masked::new(Mat::new(self.storage.share(), self.shared_header()), mask)
    }

    /// The pixels that `mask` selects, for an operation to write. The others keep their values.
    pub fn masked_mut<M: Mask>(&mut self, mask: M) -> Masked<MatViewMut<'_, P>, M>
    where
        S: StorageMut,
    {
        Masked::new(self.view_mut(), mask)
    }
}
