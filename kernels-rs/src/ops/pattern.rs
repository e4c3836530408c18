//! A per-channel scalar as a source for rows whose channels are flattened.

use core::array::from_fn;
use core::hint::select_unpredictable;
use core::marker::PhantomData;

use bytemuck::Pod;

use crate::element::with_element;
use crate::engine::packet::{MAX_CHUNK, from_words};
use crate::engine::{Position, Source};
use crate::{Depth, Element};

/// The most channels that a scalar can have.
pub const MAX_CHANNELS: usize = 4;

/// A pixel repeated along a row, kept as the packet that starts on each channel.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Pattern {
    packets: [[u32; MAX_CHUNK / 4]; MAX_CHANNELS],
    /// 1, 2, 3 or 4.
    channels: usize,
}

impl Pattern {
    /// Repeats the nearest pixel of `depth` to `values`, of which there are 1 to [`MAX_CHANNELS`].
    pub fn new(values: &[f64], depth: Depth) -> Self {
        with_element!(depth, T => Self::of::<T>(values))
    }

    fn of<T: Element>(values: &[f64]) -> Self {
        let channels = values.len();
        assert!((1..=MAX_CHANNELS).contains(&channels));
        let mut row = [T::zeroed(); MAX_CHUNK + MAX_CHANNELS];
        for index in 0..row.len() {
            row[index] = values
                .get(index)
                .map_or_else(|| row[index - channels], |&value| T::nearest_to_f64(value));
        }
        let packet =
            |phase| bytemuck::pod_read_unaligned(&bytemuck::cast_slice(&row[phase..])[..MAX_CHUNK]);
        Self { packets: from_fn(packet), channels }
    }

    /// The pattern as elements of the type that it was made from, at most a chunk at a time.
    #[inline(always)]
    pub fn source<T: Pod>(self) -> impl Source<Item = T> {
        Elements(self, PhantomData)
    }
}

#[derive(Clone, Copy)]
struct Elements<T>(Pattern, PhantomData<T>);

impl<T: Pod> Source for Elements<T> {
    type Item = T;
    /// Which of the packets starts here.
    type Fetched<const N: usize> = u32;

    #[inline(always)]
    unsafe fn fetch<const N: usize>(&self, at: Position) -> u32 {
        // Four packets are whole periods of 1, 2 and 4 channels alike.
        (if self.0.channels == 3 { at.x % 3 } else { at.x % 4 }) as u32
    }

    #[inline(always)]
    fn unpack<const N: usize>(&self, phase: u32) -> [T; N] {
        // Selects, because indexing would move the parameter to local memory.
        let [a, b, c, d] = self.0.packets;
        let pick =
            |bit: u32, even: u32, odd: u32| select_unpredictable(phase & bit == 0, even, odd);
        let packet: [u8; MAX_CHUNK] =
            from_words(|word| pick(2, pick(1, a[word], b[word]), pick(1, c[word], d[word])));
        bytemuck::pod_read_unaligned(&packet[..size_of::<[T; N]>()])
    }
}
