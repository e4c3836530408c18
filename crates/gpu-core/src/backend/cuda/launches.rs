//! Launches that have been put by, with copies of their parameters.

use std::arch::asm;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;

use super::kernels::Loaded;
use crate::backend::Parameter;

/// A kernel's parameters. One that takes fewer ignores the rest.
pub(super) type Parameters = [Parameter; 2];

struct Stored {
    kernel: Arc<Loaded>,
    shape: gpu_sys::Launch,
    parameters: [Range<usize>; 2],
}

#[derive(Default)]
pub(super) struct Launches {
    list: Vec<Stored>,
    /// Every parameter, one after another.
    bytes: Vec<u8>,
}

/// One of the [`Launches`]. Two of one kernel are equal if they would do the same.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub(super) function: &'a gpu_sys::Function,
    pub(super) shape: gpu_sys::Launch,
    parameters: [&'a [u8]; 2],
}

impl Call<'_> {
    pub(super) fn parameters(&self) -> [*const c_void; 2] {
        self.parameters.map(|bytes| bytes.as_ptr().cast())
    }
}

impl PartialEq for Call<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.shape == other.shape && self.parameters == other.parameters
    }
}

impl Launches {
    /// # Safety
    /// The parameters must be alive.
    pub(super) unsafe fn push(
        &mut self,
        kernel: Arc<Loaded>,
        shape: gpu_sys::Launch,
        parameters: Parameters,
    ) {
        let parameters = parameters.map(|Parameter { start, bytes }| {
            let offset = self.bytes.len();
            self.bytes.reserve(bytes);
            // SAFETY: the caller vouches for the source, and there is room for it. Its padding is not
            // initialised, but the compiler must assume that the assembly gives each byte a value.
            unsafe {
                let copy = self.bytes.as_mut_ptr().add(offset);
                copy.copy_from_nonoverlapping(start.cast(), bytes);
                asm!("/* {} */", in(reg) copy, options(nostack, preserves_flags));
                self.bytes.set_len(offset + bytes);
            }
            offset..offset + bytes
        });
        self.list.push(Stored { kernel, shape, parameters });
    }

    pub(super) fn len(&self) -> usize {
        self.list.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub(super) fn clear(&mut self) {
        self.list.clear();
        self.bytes.clear();
    }

    pub(super) fn calls(&self) -> impl Iterator<Item = Call<'_>> {
        self.list.iter().map(|Stored { kernel, shape, parameters }| Call {
            function: &kernel.function,
            shape: *shape,
            parameters: parameters.clone().map(|range| &self.bytes[range]),
        })
    }

    pub(super) fn has_kernels_of(&self, other: &Self) -> bool {
        let mut pairs = self.list.iter().zip(&other.list);
        self.len() == other.len() && pairs.all(|(a, b)| Arc::ptr_eq(&a.kernel, &b.kernel))
    }
}
