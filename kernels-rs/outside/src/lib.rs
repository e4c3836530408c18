//! The smallest family of kernels outside gpu-kernels, laid out as a real one is.

#![no_std]

use gpu_kernels::engine::access::source::{Matrix, Source};
use gpu_kernels::engine::run::contract::{Contract, Item, Items};
use gpu_kernels::engine::run::job::Job;
use gpu_kernels::engine::run::kernel::Kernel;
use gpu_kernels::engine::run::table::Maskable;
use gpu_kernels::engine::run::transform::Producer;

gpu_kernels::__embed_ptx!(static PTX = "../ptx/index.rs");

/// Joins a matrix of high bytes and one of low bytes.
pub static JOIN: Maskable<Kernel<()>> =
    gpu_kernels::__table!(["join"] for Write in masks Transform Write<Join>);

struct Join;

// SAFETY: the contract lists the matrices that it uses.
unsafe impl Producer for Join {
    type Params = ();
    type Item = u16;
    const CONTRACT: Contract =
        Contract::new(Items::Elements, &[Item::of::<u8>(1); 2], &[Item::of::<u16>(1)]);
    const LANES: usize = 8;

    #[inline(always)]
    unsafe fn source(job: &Job, (): &()) -> impl Source<Item = u16> {
        let bytes = (Matrix::new(job.inputs[0]), Matrix::new(job.inputs[1]));
        bytes.map(|(high, low)| u16::from_be_bytes([high, low]))
    }
}
