//! Launches that have been put by, with copies of their parameters.

use std::arch::asm;
use std::ffi::c_void;
use std::mem::{self, offset_of};
use std::ops::Range;
use std::sync::Arc;

use gpu_kernels::engine::run::gather::GatherJob;
use gpu_kernels::engine::run::job::Job;

use super::kernels::Loaded;
use crate::backend::Parameter;

/// A launch of so few items takes about as long as starting one does.
const BRIEF_ITEMS: u64 = 1 << 20;

/// A kernel's parameters.
#[derive(Clone, Copy)]
pub(super) struct Parameters {
    /// One that takes fewer ignores the rest.
    pub(super) values: [Parameter; 2],
    /// For a brief launch, where the first has its `first_releasing`. If the next launch is brief too, all
    /// blocks release it.
    release: Option<usize>,
}

impl Parameters {
    pub(super) fn of_job(job: &Job, own: Parameter, layers: usize) -> Self {
        let is_brief = (job.walk.rows * job.walk.width * layers) as u64 <= BRIEF_ITEMS;
        Self {
            values: [Parameter::of(job), own],
            release: is_brief.then_some(offset_of!(Job, overlap.first_releasing)),
        }
    }

    pub(super) fn of_gather(job: &GatherJob, own: Parameter) -> Self {
        let mut images = job.images.sources.iter().chain(&job.images.outputs);
        let is_brief = images.all(|image| image.pixels() <= BRIEF_ITEMS);
        Self {
            values: [Parameter::of(job), own],
            release: is_brief.then_some(offset_of!(GatherJob, overlap.first_releasing)),
        }
    }

    pub(super) fn by_hand(only: Parameter) -> Self {
        Self { values: [only, Parameter::of(&())], release: None }
    }
}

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
    /// Where among those the last launch has its `first_releasing`, if it is brief.
    release: Option<usize>,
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
        let own = parameters.release.map(|offset| self.bytes.len() + offset);
        if let (Some(before), Some(_)) = (mem::replace(&mut self.release, own), own) {
            self.bytes[before..][..size_of::<u32>()].fill(0);
        }
        let parameters = parameters.values.map(|Parameter { start, bytes }| {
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
        self.release = None;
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
