//! The class `Stream`, as far as other calls need it. Its methods are in `classes`.

use std::sync::Arc;

use pyo3::prelude::*;

use super::numbers::argument;
use crate::error::Error;

/// A queue of work on one device.
#[pyclass(frozen, weakref, module = "gpumat")]
pub(crate) struct Stream(pub(crate) Arc<gpu_core::Stream>);

/// The stream that a call was given, if any.
#[derive(Clone, Default)]
pub(crate) struct OnStream(pub(crate) Option<Arc<gpu_core::Stream>>);

argument!(OnStream, |object| match object.cast::<Stream>() {
    Ok(stream) => Ok(Self(Some(stream.get().0.clone()))),
    Err(_) if object.is_none() => Ok(Self(None)),
    Err(_) => Err(Error::of_type(format!(
        "expected a gpumat.Stream, not {}; Stream(x) borrows another library's",
        object.get_type().name()?
    ))),
});
