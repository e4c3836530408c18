//! The mask of the pixels whose channels all lie between bounds.

use core::marker::PhantomData;

use crate::engine::access::lanes::each_in_rows;
use crate::engine::access::source::{Matrix, Source};
use crate::engine::run::contract::{Contract, Item, Items};
use crate::engine::run::job::Job;
use crate::engine::run::transform::Producer;
use crate::types::element::Element;

/// The least pixel and the greatest, each as the first bytes of its words.
pub type Bounds = [[u64; 4]; 2];

/// 255 where a pixel of input 0 is within the bounds, and 0 elsewhere.
#[derive(Debug)]
pub struct InRange<T, const C: usize>(PhantomData<T>);

// SAFETY: the contract lists the matrices that it uses.
unsafe impl<T: Element, const C: usize> Producer for InRange<T, C> {
    type Params = Bounds;
    type Item = u8;
    const CONTRACT: Contract =
        Contract::new(Items::Pixels, &[Item::of::<T>(C)], &[Item::of::<u8>(1)]);
    // At least a word of the mask, and otherwise at most 64 bytes of pixels.
    const LANES: usize = match size_of::<[T; C]>() {
        ..=4 => 16,
        5..=8 => 8,
        _ => 4,
    };

    #[inline(always)]
    unsafe fn source(job: &Job, bounds: &Bounds) -> impl Source<Item = u8> {
        let [low, high]: [[T; C]; 2] = each_in_rows(|end, channel| {
            let byte = channel * size_of::<T>();
            let bits = bounds[end][byte / 8] >> (8 * (byte % 8));
            bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..size_of::<T>()])
        });
        Matrix::<[T; C]>::new(job.inputs[0]).map(move |pixel| {
            let is_within = |all, c: usize| all & (low[c] <= pixel[c]) & (pixel[c] <= high[c]);
            u8::from((0..C).fold(true, is_within)).wrapping_neg()
        })
    }
}
