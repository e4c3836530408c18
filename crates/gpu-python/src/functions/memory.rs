//! Memory that is shared with other libraries, or that a GPU can copy by itself.

use gpu_core::extend::Aliased;
use gpu_core::{Depth, DeviceId};
use pyo3::prelude::*;

use crate::arguments::gpu_mat::GpuMat;
use crate::arguments::input::{Input, unshareable};
use crate::arguments::numbers::{Counts, Type};
use crate::error::Result;
use crate::memory::array::Array;
use crate::memory::block::Block;
use crate::memory::form::Form;
use crate::memory::layout::Layout;
use crate::streams::current;

#[pyfunction(signature = (x, /))]
pub(crate) fn from_dlpack(x: &Bound<'_, PyAny>) -> Result<GpuMat> {
    Ok(Input::shared(x)?.ok_or_else(unshareable)?.array.into())
}

#[pyfunction(name = "zerosPageLocked", signature = (shape, dtype=Type::default()))]
pub(crate) fn zeros_page_locked(
    py: Python<'_>,
    shape: Counts,
    dtype: Type,
) -> Result<Bound<'_, PyAny>> {
    let form = match dtype.0 {
        Some(_) => dtype.form(&shape.0)?,
        None => Form::new(&shape.0, Depth::U8)?,
    };
    let (stream, cpu) = (
        current::default_stream(py, current::device(py)?)?,
        current::default_stream(py, DeviceId::Cpu)?,
    );
    let locked = py.detach(|| Aliased::page_locked(stream.device(), form.bytes()))?;
    // SAFETY: the block keeps the page-locked memory for as long as it keeps this.
    let on_cpu = unsafe { Aliased::foreign(&cpu, locked.as_ptr(), locked.bytes(), ()) }?;
    let block = Block::new(on_cpu, Some(locked));
    // So that any NumPy view of the memory leads back to this block.
    block.lend(&[])?;
    let matrix = Bound::new(py, GpuMat::from(Array::of(block, 0, Layout::packed(form))))?;
    Ok(py.import("gpumat._peers")?.call_method1("writable_view", (matrix,))?)
}
