//! Pixels that a launch may write, without their type.

use std::cell::Cell;

use gpu_kernels::engine::access::plane::Plane;

use super::nd::layout::LayoutND;
use super::nd::{MatViewMutND, MatViewND};
use super::{MatView, MatViewMut};
use crate::runtime::buffer::Buffer;
use crate::types::error::{Error, Result};
use crate::types::geometry::{Rect, Size};
use crate::types::layout::Layout;
use crate::types::pixel::PixelType;

/// An [`Output`](super::arguments::Output) without its type, or part of a
/// [`Blank`](super::blank::Blank) matrix.
///
/// It stands for an exclusive borrow. It can be copied, but not sent to another thread, so two
/// launches cannot be given it at once.
#[derive(Clone, Copy, Debug)]
pub struct AnyOutput<'a> {
    view: MatView<'a>,
    /// For a blank matrix, how many bytes at the start of its buffer have been written.
    pub(super) written: Option<&'a Cell<usize>>,
}

impl<'a> AnyOutput<'a> {
    /// Nothing else may have `view`'s pixels meanwhile.
    pub(super) fn new(view: MatView<'a>, written: Option<&'a Cell<usize>>) -> Self {
        Self { view, written }
    }

    /// Its width and height.
    pub fn size(self) -> Size {
        self.view.size()
    }

    /// The depth and channel count.
    pub fn pixel_type(self) -> PixelType {
        self.view.pixel_type()
    }

    /// The greatest power of two that the address of every row is a multiple of.
    pub fn alignment(self) -> usize {
        1 << (self.view.pitch() | self.view.as_ptr().addr()).trailing_zeros()
    }

    /// As [`Mat::roi`](super::Mat::roi).
    pub fn roi(self, region: Rect) -> Result<Self> {
        Ok(Self { view: self.view.roi(region)?, ..self })
    }

    /// As [`Mat::into_shape`](super::Mat::into_shape).
    pub fn into_shape(self, size: Size, channels: usize) -> Result<Self> {
        Ok(Self { view: self.view.into_shape(size, channels)?, ..self })
    }

    /// The pixels that `mask` selects, or all of them.
    pub fn under(self, mask: Option<MatView<'a>>) -> AnyDestination<'a> {
        AnyDestination { output: self, mask }
    }

    /// Its present values, as an input of the work that replaces them.
    pub(crate) fn old_values(self) -> MatView<'a> {
        assert!(self.written.is_none(), "a blank matrix has no values");
        self.view
    }

    /// Whether it shares a byte with `other`.
    #[inline]
    pub(crate) fn overlaps(self, other: MatView<'_>) -> bool {
        let share_a_byte = || match other.as_ptr().addr().checked_sub(self.view.as_ptr().addr()) {
            Some(distance) => self.layout().overlaps(other.layout(), distance),
            None => other
                .layout()
                .overlaps(self.layout(), self.view.as_ptr().addr() - other.as_ptr().addr()),
        };
        std::ptr::eq(self.buffer(), other.place().0) && share_a_byte()
    }

    /// Where its pixels lie. They may be blank, so nothing must be launched to read this.
    pub(crate) fn header(self) -> MatView<'a> {
        self.view
    }

    pub(crate) fn layout(self) -> Layout {
        self.view.layout()
    }

    pub(crate) fn plane(self) -> Plane {
        self.view.plane()
    }

    pub(crate) fn buffer(self) -> &'a Buffer {
        self.view.place().0
    }
}

impl<'a> From<MatViewMut<'a>> for AnyOutput<'a> {
    fn from(view: MatViewMut<'a>) -> Self {
        Self::new(view.into_shared(), None)
    }
}

/// A [`Destination`](super::arguments::Destination) without its type.
#[derive(Clone, Copy, Debug)]
pub struct AnyDestination<'a> {
    /// The matrix.
    pub output: AnyOutput<'a>,
    /// Which of its pixels to write, unless all.
    pub mask: Option<MatView<'a>>,
}

impl<'a> AnyDestination<'a> {
    /// The same destination under `mask`, which came with what is to be written.
    pub(crate) fn also_under(self, mask: Option<MatView<'a>>) -> Result<Self> {
        Ok(self.output.under(one_mask(self.mask, mask)?))
    }

    pub(crate) fn pixel_type(self) -> PixelType {
        self.output.pixel_type()
    }

    pub(crate) fn is_masked(self) -> bool {
        self.mask.is_some()
    }
}

/// Whichever of the two masks there is.
pub(crate) fn one_mask<'a>(
    first: Option<MatView<'a>>,
    second: Option<MatView<'a>>,
) -> Result<Option<MatView<'a>>> {
    if first.is_some() && second.is_some() {
        return Err(Error::invalid("a launch takes one mask"));
    }
    Ok(first.or(second))
}

/// As [`AnyOutput`], in N dimensions.
#[derive(Debug)]
pub(crate) struct AnyOutputND<'a> {
    pub(super) view: MatViewND<'a>,
    pub(super) written: Option<&'a Cell<usize>>,
}

impl AnyOutputND<'_> {
    pub(crate) fn layout(&self) -> &LayoutND {
        &self.view.layout
    }

    pub(crate) fn buffer(&self) -> &Buffer {
        self.view.buffer()
    }

    /// One of the planes that its layout was cut into.
    pub(crate) fn part(&self, part: (Layout, usize)) -> AnyOutput<'_> {
        AnyOutput::new(self.view.part(part), self.written)
    }
}

impl<'a, P> From<MatViewMutND<'a, P>> for AnyOutputND<'a> {
    fn from(view: MatViewMutND<'a, P>) -> Self {
        Self { view: view.into_shared().into_dyn(), written: None }
    }
}
