//! Short sequences from Python.

use pyo3::prelude::*;

use crate::error::Error;

/// No list that a call takes can be longer than an image has channels.
const MAX_ITEMS: usize = 128;

/// The items of a short sequence. pyo3's own `Vec` would believe any length, and abort on a vast one.
pub(crate) struct List<T>(pub(crate) Vec<T>);

impl<'py, T: FromPyObjectOwned<'py>> FromPyObject<'_, 'py> for List<T> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match object.len()? {
            count @ ..=MAX_ITEMS => {
                let item = |index| object.get_item(index)?.extract().map_err(Into::into);
                (0..count).map(item).collect::<PyResult<_>>().map(Self)
            }
            count => {
                Err(Error::value(format!("{count} items are too many; the limit is {MAX_ITEMS}"))
                    .into())
            }
        }
    }
}
