//! The state of the class `GpuMat`. Its methods are in `classes`.

use std::sync::Arc;

use parking_lot::Mutex;
use pyo3::prelude::*;

use crate::error::{Error, Result};
use crate::memory::array::Array;
use crate::memory::block::Block;

/// An array on a device, which can be replaced by another.
#[pyclass(frozen, weakref, module = "gpumat")]
#[derive(Default)]
pub(crate) struct GpuMat {
    array: Mutex<Option<Array>>,
    /// The blocks whose addresses it has given out. Their takers hold on to this object alone.
    addressed: Mutex<Vec<Arc<Block>>>,
}

impl From<Array> for GpuMat {
    fn from(array: Array) -> Self {
        Self { array: Mutex::new(Some(array)), ..Self::default() }
    }
}

impl GpuMat {
    pub(crate) fn array(&self) -> Option<Array> {
        self.array.lock().clone()
    }

    pub(crate) fn require_array(&self) -> Result<Array> {
        self.array().ok_or_else(|| Error::value("the GpuMat is empty; upload an array to it first"))
    }

    /// Gives back the old array.
    pub(crate) fn replace(&self, array: Option<Array>) -> Option<Array> {
        std::mem::replace(&mut *self.array.lock(), array)
    }

    /// Keeps `block` for as long as this object lives.
    pub(crate) fn hold(&self, block: &Arc<Block>) {
        let mut addressed = self.addressed.lock();
        if !addressed.iter().any(|held| Arc::ptr_eq(held, block)) {
            addressed.push(block.clone());
        }
    }
}
