//! Stands in for the CUDA back end in a build without it.

use super::Backend;
use crate::{Error, Result};

pub(crate) fn first_usable() -> Result<Option<usize>> {
    Ok(None)
}

pub(super) fn open(index: usize) -> Result<Box<dyn Backend>> {
    let reason = "this program was built without the cargo feature `cuda`".into();
    Err(Error::DeviceUnavailable { index, reason })
}
