//! Images and their sizes.

use gpu_core::Size;
use gpu_image::sizes::require_sides;
use pyo3::prelude::*;

use super::input::Input;
use super::numbers::{Counts, argument};
use crate::error::{Error, Result};
use crate::memory::form::Form;

/// An array of rows and columns of pixels, with at least one. As in cv2, a single axis is a row.
pub(crate) struct Image(pub(crate) Input);
argument!(Image, |object| Self::new(object.extract()?));

impl Image {
    pub(crate) fn new(input: Input) -> Result<Self> {
        let form = input.form();
        if !matches!(form.grid().len(), 1 | 2) {
            return Err(Error::value(format!(
                "an image has rows, columns and up to 128 channels, but this is {form}"
            )));
        }
        require_sides(form.size(), "input")?;
        Ok(Self(input))
    }

    pub(crate) fn form(&self) -> &Form {
        self.0.form()
    }

    /// The form of a result that has its pixels, and `size`.
    pub(crate) fn at(&self, size: Size) -> Result<Form> {
        require_sides(size, "result")?;
        Form::of_pixels(&[size.height, size.width], self.form().channels(), self.form().depth())
    }
}

/// A width and a height.
#[derive(Clone, Copy)]
pub(crate) struct Sides(pub(crate) Size);
argument!(Sides, |object| {
    let [width, height] = object.extract::<Counts>()?.exactly("a size as (width, height)")?;
    Ok(Self(Size::new(width, height)))
});

impl Sides {
    /// cv2's `dsize`, which leaves the size open if it is `None` or `(0, 0)`.
    pub(crate) fn stated(dsize: Option<Self>) -> Option<Size> {
        dsize.map(|Self(size)| size).filter(|&size| size != Size::default())
    }
}
