//! An N-dimensional matrix in other shapes, and as the 2-D views that every operation takes.

use super::MatND;
use super::layout::LayoutND;
use crate::mat::storage::{Exclusive, Storage, StorageMut};
use crate::mat::{Mat, MatViewMut};
use crate::types::error::{Error, Refused, Result};
use crate::types::geometry::Size;
use crate::types::layout::Layout;

/// # Other shapes
///
/// ```
/// # use gpu_core::{Device, Size};
/// # let stream = Device::best()?.stream()?;
/// let mut batch = stream.upload_nd(&[12], &[0u8, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11])?.into_shape(&[3, 2, 2])?;
/// let [first, second, mut third] = batch.planes_mut().collect::<Vec<_>>().try_into().unwrap();
/// stream.eval_into(first.expr() + &second, &mut third)?;
/// assert_eq!(batch.as_2d()?.size(), Size::new(2, 6));
/// assert_eq!(stream.download(batch.as_2d()?)?.as_slice()[8..], [4, 6, 8, 10]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
impl<S: Storage, P> MatND<S, P> {
    /// The same pixels in `shape`, in the same order. It must be continuous.
    #[doc(alias = "reshape")]
    pub fn into_shape(self, shape: &[usize]) -> Result<Self, Refused<Self>> {
        let refuse = |reason| {
            Error::invalid(format!("a {:?} matrix cannot become {shape:?}: {reason}", self.shape()))
        };
        let error = match LayoutND::new(shape, None, self.pixel_type()) {
            Ok(layout) if layout.len() != self.len() => refuse("the counts of pixels differ"),
            Ok(_) if !self.is_continuous() => refuse("it has gaps, so copy it first"),
            Ok(layout) => {
                return Ok(Self::new(
                    self.storage,
                    LayoutND { offset: self.layout.offset, ..layout },
                ));
            }
            Err(error) => error,
        };
        Err(Refused::new(error, self))
    }

    /// All of it as one matrix, whose rows are those of every plane in turn. They must be evenly
    /// spaced, as they are unless it is sliced in a dimension other than its first and its last.
    pub fn as_2d(&self) -> Result<Mat<S::Shared<'_>, P>> {
        Ok(Mat::of_part(self.storage.share(), self.rows()?))
    }

    /// Each [plane](Self::plane), in row-major order.
    pub fn planes(&self) -> impl ExactSizeIterator<Item = Mat<S::Shared<'_>, P>> {
        (0..self.plane_count())
            .map(|number| Mat::of_part(self.storage.share(), self.layout.nth_plane(number)))
    }

    fn rows(&self) -> Result<(Layout, usize)> {
        let LayoutND { shape, steps, pixel, offset } = &self.layout;
        let (&cols, leading) = shape.split_last().expect("it has a dimension");
        let size = Size::new(cols, leading.iter().product());
        let mut moving = leading.iter().zip(steps).rev().filter(|&(&side, _)| side > 1).peekable();
        let Some(&(_, &pitch)) = moving.peek().filter(|_| !self.is_empty()) else {
            return Ok((Layout::packed(size, *pixel)?, *offset));
        };
        match moving
            .try_fold(pitch, |expected, (side, &step)| (step == expected).then(|| step * side))
        {
            Some(_) => Ok((Layout::pitched(size, *pixel, pitch)?, *offset)),
            None => Err(Error::invalid(format!(
                "the rows of a {shape:?} matrix with steps of {steps:?} are not evenly spaced; take its planes, or copy it"
            ))),
        }
    }
}

impl<S: Storage, P> Mat<S, P> {
    /// The same rows, as a matrix of two dimensions.
    pub(crate) fn into_nd(self) -> Result<MatND<S, P>> {
        let layout =
            LayoutND::new(&[self.rows(), self.cols()], Some(&[self.pitch()]), self.pixel_type());
        Ok(MatND::new(self.storage, LayoutND { offset: self.header.offset, ..layout? }))
    }
}

impl<S: StorageMut, P> MatND<S, P> {
    /// As [`as_2d`](Self::as_2d), for writing.
    pub fn as_2d_mut(&mut self) -> Result<MatViewMut<'_, P>> {
        let rows = self.rows()?;
        Ok(Mat::of_part(Exclusive::of(&mut self.storage), rows))
    }

    /// As [`planes`](Self::planes), for writing. All of them can be held at once.
    pub fn planes_mut(&mut self) -> impl ExactSizeIterator<Item = MatViewMut<'_, P>> {
        let (count, buffer, layout) = (self.plane_count(), self.storage.buffer(), &self.layout);
        // No two planes share a pixel, and each is lent once.
        (0..count)
            .map(move |number| Mat::of_part(Exclusive::unchecked(buffer), layout.nth_plane(number)))
    }
}
