//! Where the result of an image function goes.

use gpu_core::{MatView, MatViewMut, Size, Stream};
use pyo3::prelude::*;

use crate::arguments::image::Image;
use crate::arguments::stream::OnStream;
use crate::call::{Call, Needs};
use crate::error::Result;
use crate::memory::form::Form;

pub(super) type Object<'py> = Bound<'py, PyAny>;

/// A function's `dst` and `stream`.
pub(super) struct Destination<'py>(
    pub(super) Python<'py>,
    pub(super) Option<Object<'py>>,
    pub(super) OnStream,
);

impl<'py> Destination<'py> {
    /// Has `work` make an image of `size` out of `src`.
    pub(super) fn gets(
        self,
        src: &Image,
        size: Size,
        work: impl FnOnce(&Stream, MatView<'_>, MatViewMut<'_>) -> gpu_core::Result<()> + Send,
    ) -> Result<Object<'py>> {
        self.gets_form(src, src.at(size)?, work)
    }

    /// The same for a result of any `form`.
    pub(super) fn gets_form(
        self,
        src: &Image,
        form: Form,
        work: impl FnOnce(&Stream, MatView<'_>, MatViewMut<'_>) -> gpu_core::Result<()> + Send,
    ) -> Result<Object<'py>> {
        let Self(py, dst, stream) = self;
        Call::new(py, &[&src.0], stream).needing(Needs::GATHER).store(form, dst, |mut views| {
            work(views.stream, views.inputs[0], views.outputs.remove(0))
        })
    }
}
