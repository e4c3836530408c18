//! Views of a matrix, which borrow it as references do.

use std::marker::PhantomData;

use super::storage::{Exclusive, Shared, Storage, StorageMut};
use super::{Header, Mat, MatView, MatViewMut};
use crate::{Dyn, Rect, Result};

impl Header {
    fn region(self, region: Rect) -> Result<Self> {
        let (layout, offset) = self.layout.region(region)?;
        Ok(Self { layout, offset: self.offset + offset })
    }
}

/// # Shared views
impl<S: Storage, P> Mat<S, P> {
    /// A view of the whole matrix.
    pub fn view(&self) -> MatView<'_, P> {
        Mat::new(Shared(self.block()), self.header)
    }

    /// A view of `region`, which must lie within the matrix and may be empty.
    pub fn roi(&self, region: Rect) -> Result<Mat<S::Shared<'_>, P>> {
        Ok(Mat::new(self.storage.share(), self.header.region(region)?))
    }
}

/// # Exclusive views
impl<S: StorageMut, P> Mat<S, P> {
    /// An exclusive view of the whole matrix.
    pub fn view_mut(&mut self) -> MatViewMut<'_, P> {
        Mat::new(Exclusive(self.block(), PhantomData), self.header)
    }

    /// An exclusive view of `region`, which must lie within the matrix and may be empty.
    pub fn roi_mut(&mut self, region: Rect) -> Result<MatViewMut<'_, P>> {
        Ok(Mat::new(Exclusive(self.block(), PhantomData), self.header.region(region)?))
    }
}

impl<'a, P> MatViewMut<'a, P> {
    /// Gives up writing, for the rest of the borrow.
    pub fn into_shared(self) -> MatView<'a, P> {
        Mat::new(Shared(self.storage.0), self.header)
    }
}

/// # Reshaping
impl<S: Storage, P> Mat<S, P> {
    /// The same rows as pixels of `channels` channels. Each row must divide into whole pixels.
    #[doc(alias = "reshape")]
    pub fn into_channels(self, channels: usize) -> Result<Mat<S, Dyn>> {
        let layout = self.layout().with_channels(channels)?;
        Ok(Mat::new(self.storage, Header { layout, ..self.header }))
    }
}
