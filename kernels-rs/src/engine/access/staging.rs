//! Storing a warp's pixels of several channels as whole chunks.
//!
//! If each thread stored its own elements, every store of the warp would fill only part of each
//! cache line that it touched. So the pixels first go to shared memory, as far from a chunk's start
//! as they will be in the image.

use core::marker::PhantomData;

use bytemuck::Pod;

use super::patch::{BLOCK_WARPS, STRIP_THREADS};
use crate::arch;

const CHUNK: u32 = 16;

#[repr(C, align(16))]
struct Room<P>([P; STRIP_THREADS as usize], [u8; CHUNK as usize]);

/// The address of a warp's room for `N` pixels from each thread.
#[derive(Debug)]
pub(super) struct Staging<T, const C: usize, const N: usize>(u32, PhantomData<T>);

impl<T: Pod, const C: usize, const N: usize> Staging<T, C, N> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        let rooms = arch::shared_address::<[Room<[[T; C]; N]>; BLOCK_WARPS as usize]>();
        Self(rooms + arch::thread_index()[1] * size_of::<Room<[[T; C]; N]>>() as u32, PhantomData)
    }

    /// Stores the strip at `to`, or its first `most` pixels.
    ///
    /// # Safety
    /// Those must be writable, and every lane of the warp must make this same call.
    #[inline(always)]
    pub(super) unsafe fn store(&self, to: *mut u8, most: u32, lane: u32, pixels: [[T; C]; N]) {
        let (strip, start) = (N as u32 * STRIP_THREADS, to.addr() as u32 % CHUNK);
        // SAFETY: the caller's promise is the same. With constants, the usual case is half as long.
        unsafe {
            match start == 0 && most >= strip {
                true => self.copy(to, 0, strip, lane, pixels),
                false => self.copy(to, start, most.min(strip), lane, pixels),
            }
        }
    }

    /// Stores `count` pixels at `to`, which is `start` bytes into a chunk.
    ///
    /// # Safety
    /// As for [`store`](Self::store).
    #[inline(always)]
    unsafe fn copy(&self, to: *mut u8, start: u32, count: u32, lane: u32, pixels: [[T; C]; N]) {
        let (strip, pixel_bytes) = (N as u32 * STRIP_THREADS, size_of::<[T; C]>() as u32);
        let end = start + count * pixel_bytes;
        let (room, to) = (self.0, to.wrapping_sub(start as usize));
        let whole = start.next_multiple_of(CHUNK)..end / CHUNK * CHUNK;
        // SAFETY: the room has a chunk to spare for `start`, and only bytes from `start` to `end` are
        // copied. The first barrier ends the previous store's reads, and the second this one's writes.
        unsafe {
            arch::sync_warp_memory();
            for index in 0..N {
                let pixel = room + start + (lane + index as u32 * STRIP_THREADS) * pixel_bytes;
                for channel in 0..C {
                    arch::store_shared_element(
                        pixel + (channel * size_of::<T>()) as u32,
                        pixels[index][channel],
                    );
                }
            }
            arch::sync_warp_memory();
            for round in 0..(strip * pixel_bytes).div_ceil(STRIP_THREADS * CHUNK) {
                let at = whole.start + (round * STRIP_THREADS + lane) * CHUNK;
                if at < whole.end {
                    arch::store_words(to.add(at as usize).cast(), 4, arch::load_shared(room + at));
                }
            }
            if !(start | end).is_multiple_of(CHUNK) {
                // Half of the lanes take the bytes before the whole chunks, and half those after.
                let (at, limit) = match lane.checked_sub(CHUNK) {
                    None => (start + lane, whole.start.min(end)),
                    Some(lane) => (whole.end.max(whole.start) + lane, end),
                };
                if at < limit {
                    arch::store_element::<u8>(
                        to.add(at as usize),
                        arch::load_shared_element(room + at),
                    );
                }
            }
        }
    }
}
