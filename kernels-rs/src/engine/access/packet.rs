//! Moving a packet of items between memory and registers.
//!
//! A packet travels as aligned *chunks* of up to 16 bytes. One that starts inside a chunk is read
//! with one chunk more and shifted into place, which costs a few instructions and no bandwidth:
//! the neighbouring thread wants that chunk anyway.
//!
//! Every loop here has a constant length, so the words live in registers.

use core::hint::select_unpredictable;
use core::mem::MaybeUninit;

use bytemuck::Pod;

use crate::arch;
use crate::arch::words::word_of;

/// The widest access that a thread can make, in bytes.
pub const MAX_CHUNK: usize = 16;

/// The size and alignment of the accesses that move a packet of `bytes` bytes: 16, 8 or 4, or 1
/// where it moves element by element.
pub const fn chunk_bytes(bytes: usize) -> usize {
    match bytes.trailing_zeros() {
        0 | 1 => 1,
        2 => 4,
        3 => 8,
        _ => MAX_CHUNK,
    }
}

/// The fewest items of `item_bytes` that fill whole chunks of the widest kind.
pub const fn lanes_for(item_bytes: usize) -> usize {
    let common = 1 << item_bytes.trailing_zeros();
    MAX_CHUNK.div_ceil(common)
}

/// A packet as it was read, before it is shifted into place.
///
/// Reading and shifting are separate steps so that the loads of all operands are under way before
/// the thread waits for the first.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(4))]
pub struct Window<P: Copy, const N: usize> {
    items: MaybeUninit<[P; N]>,
    /// The extra chunk. It follows `items` directly whenever those are whole words.
    overhang: [u32; MAX_CHUNK / 4],
    /// Where the packet starts in the first chunk, in bytes.
    shift: u32,
}

impl<P: Pod, const N: usize> Window<P, N> {
    const CHUNK: usize = chunk_bytes(size_of::<[P; N]>());
    const CHUNK_WORDS: usize = Self::CHUNK / 4;
    const WORDS: usize = size_of::<[P; N]>() / 4;

    /// Starts to read the `N` items at `from`.
    ///
    /// # Safety
    /// `from` must be aligned for `P`, and the items readable. If `N` is more than 1, so must be
    /// the rest of the chunks that they start and end in.
    #[inline(always)]
    pub unsafe fn fetch(from: *const u8) -> Self {
        // SAFETY: the caller's promise is the same.
        unsafe { Self::fetch_shifted(from, Self::shift_at(from)) }
    }

    /// As [`fetch`](Self::fetch), with no code for shifting.
    ///
    /// # Safety
    /// The items must be readable and aligned for `P` or, if `N` is more than 1, to their chunk.
    #[inline(always)]
    pub unsafe fn fetch_aligned(from: *const u8) -> Self {
        // SAFETY: the caller vouches that a packet has no shift.
        unsafe { Self::fetch_shifted(from, if N == 1 { Self::shift_at(from) } else { 0 }) }
    }

    #[inline(always)]
    fn shift_at(from: *const u8) -> u32 {
        from.addr() as u32 & (Self::CHUNK as u32 - 1) & !(align_of::<P>() as u32 - 1)
    }

    #[inline(always)]
    unsafe fn fetch_shifted(from: *const u8, shift: u32) -> Self {
        let mut window = Self { items: MaybeUninit::uninit(), overhang: [0; _], shift: 0 };
        let is_plain = N == 1 && (shift != 0 || size_of::<P>() == align_of::<P>());
        if !arch::MOVES_CHUNKS || Self::CHUNK == 1 || is_plain {
            // SAFETY: the caller vouches for the items.
            window.items.write(unsafe { from.cast::<[P; N]>().read() });
            return window;
        }
        window.shift = shift;
        let first = from.wrapping_sub(shift as usize).cast::<u32>();
        // SAFETY: these chunks are aligned, and each holds part of the items.
        unsafe {
            for chunk in 0..Self::WORDS / Self::CHUNK_WORDS {
                window.load_chunk(first, chunk * Self::CHUNK_WORDS);
            }
            if shift != 0 {
                window.load_chunk(first, Self::WORDS);
            }
        }
        window
    }

    /// Whether the packet starts inside a chunk.
    #[inline(always)]
    pub fn is_shifted(&self) -> bool {
        self.shift != 0
    }

    /// The items, once they have arrived.
    #[inline(always)]
    pub fn unpack(mut self) -> [P; N] {
        if N > 1 && self.shift != 0 {
            // Registers cannot be indexed, so whole words move in one select per bit of the shift.
            self.skip_words(2, 1);
            self.skip_words(1, 0);
            if align_of::<P>() < 4 {
                for index in 0..Self::WORDS {
                    let (low, high) = (self.word(index), self.word(index + 1));
                    self.set_word(index, arch::funnel_shift(low, high, self.shift * 8));
                }
            }
        }
        // SAFETY: `fetch` filled the items, and any bits are a `P`.
        unsafe { self.items.assume_init() }
    }

    /// Moves the words down by `count` if the shift has that bit, keeping `spare` more than the
    /// packet and its last partial word for the steps that follow.
    #[inline(always)]
    fn skip_words(&mut self, count: usize, spare: usize) {
        if count < Self::CHUNK_WORDS && 4 * count >= align_of::<P>() {
            let skip = self.shift as usize & (4 * count) != 0;
            for index in 0..Self::WORDS + 1 + spare {
                let (here, ahead) = (self.word(index), self.word(index + count));
                self.set_word(index, select_unpredictable(skip, ahead, here));
            }
        }
    }

    #[inline(always)]
    unsafe fn load_chunk(&mut self, first: *const u32, start: usize) {
        // SAFETY: the caller vouches for this chunk.
        let chunk = unsafe { arch::load_words(first.add(start), Self::CHUNK_WORDS) };
        for (index, &word) in chunk[..Self::CHUNK_WORDS].iter().enumerate() {
            self.set_word(start + index, word);
        }
    }

    #[inline(always)]
    fn word(&self, index: usize) -> u32 {
        assert!(index < Self::WORDS + self.overhang.len());
        // SAFETY: the word is within the items, which `fetch` filled, or the overhang.
        unsafe { (&raw const *self).cast::<u32>().add(index).read() }
    }

    #[inline(always)]
    fn set_word(&mut self, index: usize, word: u32) {
        assert!(index < Self::WORDS + self.overhang.len());
        // SAFETY: the word is within the items or the overhang, which take any bits.
        unsafe { (&raw mut *self).cast::<u32>().add(index).write(word) }
    }
}

/// Writes `items` at `to`, and no byte beside them.
///
/// # Safety
/// The items must be writable and aligned for `P`. If `N` is more than 1, they must be aligned to
/// their chunk.
#[inline(always)]
pub unsafe fn store<P: Pod, const N: usize>(to: *mut u8, items: [P; N]) {
    let chunk = const { chunk_bytes(size_of::<[P; N]>()) };
    let plain = size_of::<P>() == align_of::<P>() || !to.addr().is_multiple_of(chunk);
    if !arch::MOVES_CHUNKS || chunk == 1 || N == 1 && plain {
        // SAFETY: the caller vouches for the items.
        return unsafe { to.cast::<[P; N]>().write(items) };
    }
    #[cfg(target_arch = "nvptx64")]
    if N > 1 && size_of_val(&items) == 3 * MAX_CHUNK {
        let chunks = arch::words::from_words(|index| word_of(&items, index));
        // SAFETY: the caller vouches for the items, which are three aligned chunks.
        if unsafe { super::warp_store::try_store(to, chunks) } {
            return;
        }
    }
    let words = chunk / 4;
    for start in (0..size_of::<[P; N]>() / chunk).map(|index| index * words) {
        let chunk = core::array::from_fn(|index| word_of(&items, start + index % words));
        // SAFETY: the chunk is aligned, and within the items.
        unsafe { arch::store_words(to.cast::<u32>().add(start), words, chunk) };
    }
}
