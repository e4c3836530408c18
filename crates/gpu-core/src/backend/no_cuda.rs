//! Stands in for the CUDA back end in a build without it.

use super::Backend;
use super::info::DeviceInfo;
use crate::types::error::{Error, Result};

pub(crate) fn count() -> Result<usize> {
    Ok(0)
}

pub(crate) fn holder_of(_address: usize) -> Result<Option<usize>> {
    Err(unavailable(0))
}

pub(super) fn info(index: usize) -> Result<DeviceInfo> {
    Err(unavailable(index))
}

pub(super) fn open(index: usize) -> Result<Box<dyn Backend>> {
    Err(unavailable(index))
}

fn unavailable(index: usize) -> Error {
    Error::DeviceUnavailable {
        index,
        reason: "this program was built without the cargo feature `driver` or `cuda`".into(),
    }
}
