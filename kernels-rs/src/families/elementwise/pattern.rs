//! A per-channel scalar as a source for rows whose channels are flattened.

use core::array::from_fn;
use core::marker::PhantomData;
use core::mem::offset_of;

use bytemuck::Pod;

use crate::engine::access::packet::MAX_CHUNK;
use crate::engine::access::parameter::Parameter;
use crate::engine::access::plane::Position;
use crate::engine::access::source::Source;
use crate::types::element::{Depth, Element, with_element};

/// The most channels that a scalar can have.
pub const MAX_CHANNELS: usize = 4;

type Chunk = [u64; MAX_CHUNK / 8];

/// A pixel repeated along a row, kept as the chunk that starts on each channel.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Pattern {
    chunks: [Chunk; MAX_CHANNELS],
    /// 1, 2, 3 or 4.
    channels: u32,
}

impl Pattern {
    /// Repeats the nearest pixel of `depth` to `values`, of which there are 1 to [`MAX_CHANNELS`].
    pub fn new(values: &[f64], depth: Depth) -> Self {
        with_element!(depth, T => Self::of::<T>(values))
    }

    /// The start of such a row, which has four elements of any depth.
    pub fn first_bytes(&self, depth: Depth) -> [u8; 2 * MAX_CHUNK] {
        bytemuck::cast([
            self.chunks[0],
            self.chunks[MAX_CHUNK / depth.bytes() % self.channels as usize],
        ])
    }

    fn of<T: Element>(values: &[f64]) -> Self {
        let channels = values.len();
        assert!((1..=MAX_CHANNELS).contains(&channels));
        let mut row = [T::zeroed(); MAX_CHUNK + MAX_CHANNELS];
        for index in 0..row.len() {
            row[index] = values
                .get(index)
                .map_or_else(|| row[index - channels], |&value| T::round_from_f64(value));
        }
        let chunk =
            |phase| bytemuck::pod_read_unaligned(&bytemuck::cast_slice(&row[phase..])[..MAX_CHUNK]);
        Self { chunks: from_fn(chunk), channels: channels as u32 }
    }

    /// The pattern as elements of the type that it was made from, at most a chunk at a time.
    ///
    /// # Safety
    /// It must be the kernel's second parameter.
    #[inline(always)]
    pub unsafe fn source<T: Pod>(&self) -> impl Source<Item = T> {
        // SAFETY: the caller's promise is the same.
        let pattern = unsafe { Parameter::new(self, 0) };
        Repeated { pattern, channels: self.channels, element: PhantomData }
    }
}

#[derive(Clone, Copy)]
struct Repeated<'a, T> {
    pattern: Parameter<'a, Pattern>,
    channels: u32,
    element: PhantomData<T>,
}

impl<T: Pod> Source for Repeated<'_, T> {
    type Item = T;
    /// Where the items start.
    type Fetched<const N: usize> = usize;

    #[inline(always)]
    unsafe fn fetch<const N: usize>(&self, at: Position) -> usize {
        at.x
    }

    #[inline(always)]
    fn unpack<const N: usize>(&self, x: usize) -> [T; N] {
        // Four chunks are whole periods of 1, 2 and 4 channels alike. As 2^32 is 1 modulo 3, the
        // halves of an index add up to one that is as good, and far cheaper to divide.
        let (low, high) = (x as u32, (x as u64 >> 32) as u32);
        let phase = if self.channels == 3 { (low % 3 + high) % 3 } else { low % 4 };
        // SAFETY: there are four chunks.
        let chunk: Chunk = unsafe { self.pattern.entry(offset_of!(Pattern, chunks), phase) };
        bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&chunk)[..size_of::<[T; N]>()])
    }
}
