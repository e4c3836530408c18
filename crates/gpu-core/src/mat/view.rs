//! Views of a matrix, which borrow it as references do.

use std::marker::PhantomData;
use std::ops::RangeBounds;

use gpu_kernels::Point;

use super::header::Header;
use super::storage::{Exclusive, Shared, Storage, StorageMut, View};
use super::{Mat, MatView, MatViewMut};
use crate::runtime::buffer::Buffer;
use crate::types::error::{Error, Result};
use crate::types::geometry::{Rect, Size};
use crate::types::layout::Layout;
use crate::types::pixel::Dyn;

/// # Shared views
///
/// Ranges are half-open and checked, and may be empty.
impl<S: Storage, P> Mat<S, P> {
    /// A view of the whole matrix.
    pub fn view(&self) -> MatView<'_, P> {
        Mat::new(Shared(self.buffer()), self.shared_header())
    }

    /// A view of `region`.
    pub fn roi(&self, region: Rect) -> Result<Mat<S::Shared<'_>, P>> {
        Ok(Mat::new(self.storage.share(), self.shared_header().region(region)?))
    }

    /// A view of these rows and columns, such as `slice(2..5, ..)`.
    #[doc(alias = "rowRange", alias = "colRange")]
    pub fn slice(
        &self,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
    ) -> Result<Mat<S::Shared<'_>, P>> {
        self.roi(self.header.rect_of(rows, cols)?)
    }

    /// A view of row `y`.
    pub fn row(&self, y: usize) -> Result<Mat<S::Shared<'_>, P>> {
        self.slice(y..=y, ..)
    }

    /// A view of column `x`.
    pub fn col(&self, x: usize) -> Result<Mat<S::Shared<'_>, P>> {
        self.slice(.., x..=x)
    }

    /// The size of the parent, and where this view starts in it.
    ///
    /// The parent is the matrix that owns the memory. But an exclusive view is the parent of the
    /// shared views that are borrowed from it, and a reshaped view is its own.
    #[doc(alias = "locateROI")]
    pub fn locate_roi(&self) -> (Size, Point) {
        (self.header.whole, self.header.origin)
    }

    /// The header for a shared view of this. It must not be able to grow beyond an exclusive view,
    /// as the pixels around that may be borrowed by another.
    pub(super) fn shared_header(&self) -> Header {
        if S::IS_EXCLUSIVE_VIEW { self.header.detached() } else { self.header }
    }
}

impl<P> MatView<'_, P> {
    /// The view with each border moved outwards by that many pixels, or inwards if negative.
    ///
    /// Growing stops at the border of the [parent](Self::locate_roi), and shrinking past nothing
    /// gives an empty view.
    #[doc(alias = "adjustROI")]
    pub fn adjust_roi(self, top: isize, bottom: isize, left: isize, right: isize) -> Self {
        Mat::new(self.storage, self.header.adjusted(top, bottom, left, right))
    }
}

/// # Exclusive views
impl<S: StorageMut, P> Mat<S, P> {
    /// An exclusive view of the whole matrix.
    pub fn view_mut(&mut self) -> MatViewMut<'_, P> {
        Mat::new(Exclusive(self.buffer(), PhantomData), self.header)
    }

    /// An exclusive view of `region`.
    pub fn roi_mut(&mut self, region: Rect) -> Result<MatViewMut<'_, P>> {
        self.view_mut().into_roi(region)
    }

    /// An exclusive view of these rows and columns.
    pub fn slice_mut(
        &mut self,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
    ) -> Result<MatViewMut<'_, P>> {
        self.roi_mut(self.header.rect_of(rows, cols)?)
    }

    /// An exclusive view of row `y`.
    pub fn row_mut(&mut self, y: usize) -> Result<MatViewMut<'_, P>> {
        self.slice_mut(y..=y, ..)
    }

    /// An exclusive view of column `x`.
    pub fn col_mut(&mut self, x: usize) -> Result<MatViewMut<'_, P>> {
        self.slice_mut(.., x..=x)
    }

    /// The rows above `y`, and the rest. Work on the two from different streams is still ordered.
    pub fn split_rows_mut(&mut self, y: usize) -> Result<[MatViewMut<'_, P>; 2]> {
        self.view_mut().into_split_rows(y)
    }

    /// The columns left of `x`, and the rest.
    pub fn split_cols_mut(&mut self, x: usize) -> Result<[MatViewMut<'_, P>; 2]> {
        self.view_mut().into_split_cols(x)
    }
}

/// # Narrowing an exclusive view for the rest of its borrow
impl<'a, P> MatViewMut<'a, P> {
    /// Keeps only `region`.
    pub fn into_roi(self, region: Rect) -> Result<Self> {
        Ok(Mat::new(self.storage, self.header.region(region)?))
    }

    /// As [`split_rows_mut`](Self::split_rows_mut).
    pub fn into_split_rows(self, y: usize) -> Result<[Self; 2]> {
        let halves = [self.header.rect_of(..y, ..)?, self.header.rect_of(y.., ..)?];
        self.into_disjoint(halves)
    }

    /// As [`split_cols_mut`](Self::split_cols_mut).
    pub fn into_split_cols(self, x: usize) -> Result<[Self; 2]> {
        let halves = [self.header.rect_of(.., ..x)?, self.header.rect_of(.., x..)?];
        self.into_disjoint(halves)
    }

    /// Gives up writing.
    pub fn into_shared(self) -> MatView<'a, P> {
        Mat::new(Shared(self.storage.0), self.shared_header())
    }

    /// The regions must not overlap.
    fn into_disjoint(self, [first, second]: [Rect; 2]) -> Result<[Self; 2]> {
        let part = |region| {
            self.header
                .region(region)
                .map(|header| Mat::new(Exclusive(self.storage.0, PhantomData), header))
        };
        Ok([part(first)?, part(second)?])
    }
}

/// # Reshaping a view
///
/// For an owner, start with [`view`](Self::view) or [`view_mut`](Self::view_mut).
impl<S: View, P> Mat<S, P> {
    /// The same rows as pixels of `channels` channels. Each row must divide into whole pixels.
    #[doc(alias = "reshape")]
    pub fn into_channels(self, channels: usize) -> Result<Mat<S, Dyn>> {
        let layout = self.layout().with_channels(channels)?;
        Ok(Mat::new(self.storage, Header::new(layout, self.header.offset)))
    }

    /// The same elements as `size` pixels of `channels` channels. To change the number of rows,
    /// the view must be continuous.
    #[doc(alias = "reshape")]
    pub fn into_shape(self, size: Size, channels: usize) -> Result<Mat<S, Dyn>> {
        let layout = self.layout().with_shape(size, channels)?;
        Ok(Mat::new(self.storage, Header::new(layout, self.header.offset)))
    }
}

impl<'a> MatView<'a> {
    /// Rows of `layout` that start `offset` bytes into `buffer`, all of which must be readable.
    pub(crate) fn over(buffer: &'a Buffer, offset: usize, layout: Layout) -> Result<Self> {
        let (pixel, found) = (layout.pixel, buffer.bytes().checked_sub(offset));
        layout.require_room(found.ok_or_else(|| layout.mismatch(0))?)?;
        if !offset.is_multiple_of(pixel.depth().bytes()) {
            return Err(Error::invalid(format!(
                "an offset of {offset} bytes is not whole elements of {pixel}"
            )));
        }
        Ok(Mat::new(Shared(buffer), Header::new(layout, offset)))
    }
}

impl<'a> MatViewMut<'a> {
    /// As [`MatView::over`], for writing.
    pub(crate) fn over_mut(buffer: &'a mut Buffer, offset: usize, layout: Layout) -> Result<Self> {
        let header = Mat::over(buffer, offset, layout)?.header;
        Ok(Mat::new(Exclusive(buffer, PhantomData), header))
    }
}
