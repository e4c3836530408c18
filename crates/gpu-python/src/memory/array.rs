//! Elements at strides within a block: what a `GpuMat` holds, and what every other array becomes.

use std::ops::Range;
use std::sync::Arc;

use gpu_core::extend::Aliased;
use gpu_core::{Depth, Device, MatSpec, MatViewMut, MatViewMutND, Stream};

use super::block::Block;
use super::form::{Dims, Form};
use super::kept::Kept;
use super::layout::Layout;
use crate::error::Result;

/// The block holds every element.
#[derive(Clone)]
pub(crate) struct Array {
    pub(super) block: Arc<Block>,
    /// Bytes from the block's start to the first element.
    pub(super) offset: usize,
    pub(super) layout: Arc<Layout>,
    is_writable: bool,
    /// The image that this is a rectangle of, and the row and column at which it starts there.
    pub(super) parent: Option<Arc<(Self, [usize; 2])>>,
}

impl Array {
    pub(crate) fn of(block: Arc<Block>, offset: usize, layout: Arc<Layout>) -> Self {
        Self { block, offset, layout, is_writable: true, parent: None }
    }

    /// One that has `memory` to itself, without gaps.
    pub(crate) fn packed(memory: Aliased, form: Form) -> Self {
        assert!(form.bytes() <= memory.bytes(), "the block holds every element");
        Self::of(Block::new(memory, None), 0, Layout::packed(form))
    }

    /// # Safety
    /// Every element must be written before any is read.
    pub(crate) unsafe fn uninitialised(stream: &Stream, form: Form) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        let memory = unsafe { Aliased::uninitialised(stream, form.bytes()) }?;
        Ok(Self::packed(memory, form))
    }

    pub(crate) fn zeros(stream: &Stream, form: Form) -> Result<Self> {
        Ok(Self::packed(Aliased::zeros(stream, form.bytes())?, form))
    }

    /// Another library's elements, which are ready at this point of `stream`.
    ///
    /// # Safety
    /// They must be initialised memory of the stream's device for as long as `owner` lives.
    pub(crate) unsafe fn foreign(
        stream: &Stream,
        start: *mut u8,
        layout: Arc<Layout>,
        is_writable: bool,
        owner: Kept,
    ) -> Result<Self> {
        let addresses = start.addr()..start.addr().saturating_add(layout.span());
        let (block, offset) = match Block::find(stream.device().id(), &addresses) {
            Some(block) if !addresses.is_empty() => {
                block.memory.order_on(stream)?;
                let offset = addresses.start - block.addresses().start;
                (block, offset)
            }
            _ => {
                // SAFETY: the caller vouches for the elements, and views cover nothing else.
                let memory = unsafe { Aliased::foreign(stream, start, layout.span(), owner) }?;
                (Block::new(memory, None), 0)
            }
        };
        Ok(Self { is_writable, ..Self::of(block, offset, layout) })
    }

    pub(crate) fn block(&self) -> &Arc<Block> {
        &self.block
    }

    pub(crate) fn layout(&self) -> &Arc<Layout> {
        &self.layout
    }

    pub(crate) fn form(&self) -> &Form {
        &self.layout.form
    }

    pub(crate) fn depth(&self) -> Depth {
        self.form().depth()
    }

    pub(crate) fn device(&self) -> &Device {
        self.block.device()
    }

    pub(crate) fn is_writable(&self) -> bool {
        self.is_writable
    }

    pub(crate) fn as_ptr(&self) -> *mut u8 {
        self.block.memory.as_ptr().wrapping_add(self.offset)
    }

    pub(crate) fn addresses(&self) -> Range<usize> {
        self.as_ptr().addr()..self.as_ptr().addr() + self.layout.span()
    }

    /// Whether an operation on `device` can take it as it is.
    pub(crate) fn suits(&self, device: &Device) -> bool {
        self.device() == device && self.layout.pitch().is_some()
    }

    /// Its rows, which must have a [pitch](Layout::pitch).
    ///
    /// # Safety
    /// The caller must hold a claim on it, or have the only reference to its block. Only a claim to
    /// write lets the view be written.
    pub(crate) unsafe fn matrix(&self) -> Result<MatViewMut<'_>> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.matrix_in(&self.block.memory) }
    }

    /// As [`matrix`](Self::matrix), in `memory`, which has the same bytes as its block.
    pub(super) unsafe fn matrix_in<'a>(&self, memory: &'a Aliased) -> Result<MatViewMut<'a>> {
        let pitch = self.layout.pitch().expect("an array without a pitch is packed first");
        let spec = MatSpec::from((self.form().size(), self.form().pixel())).pitch(pitch);
        // SAFETY: these are its elements, which the caller has claimed.
        Ok(unsafe { memory.view(self.offset, spec) }?)
    }

    /// Its elements in `shape`, which is its own but for a last axis of 1.
    ///
    /// # Safety
    /// As for [`matrix`](Self::matrix).
    pub(super) unsafe fn tensor(&self, shape: &[usize]) -> Result<MatViewMutND<'_>> {
        // A last axis of one element lets the axis before it have gaps.
        let sides: Dims = shape.iter().copied().chain([1]).collect();
        let steps = &self.layout.strides()[..shape.len()];
        // SAFETY: as above.
        Ok(unsafe { self.block.memory.view_nd(self.offset, &sides, steps, self.depth()) }?)
    }
}
