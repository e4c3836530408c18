//! A mask for rows whose items are smaller than what a mask byte selects.
//!
//! Kernels flatten pixels into elements or bytes, so one mask byte may govern a run of any
//! length. A packet reads the few mask bytes that it overlaps, as aligned words, and one byte
//! permutation for each word spreads them over its lanes.

use core::array::from_fn;
use core::hint::select_unpredictable;

use super::packet::MAX_CHUNK;
use super::plane::{Plane, Position};
use super::source::Source;
use crate::arch;
use crate::arch::words::from_words;

/// The mask bytes that must lie on each side of a row's packets, because whole words are read.
pub const MARGIN: usize = 3;

/// One byte for each run of items in a row. Any byte but zero selects its run.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct RunMask {
    /// Where the bytes are.
    pub plane: Plane,
    /// Items in a run.
    run: u32,
    /// How many items longer than 16 a run is. A packet has at most 16 items, so to it every longer
    /// run looks like one of 16.
    excess: u32,
    /// 2^64 / `run`, rounded up: exact for division of any index below 2^52.
    reciprocal: u64,
    /// Nibble `k` is the run, modulo 8, of the item `k` places after the start of a run.
    /// The second word is doubled, to be shifted by up to 63 and not 64.
    selectors: [u64; 2],
}

impl RunMask {
    /// The mask at `plane` whose bytes govern `run` items each, from 1 to 4096.
    pub fn new(plane: Plane, run: usize) -> Self {
        const SELECTORS: [u128; MAX_CHUNK + 1] = {
            let (mut table, mut index) = ([0; _], 32);
            while index < 32 * table.len() {
                let (run, nibble) = (index / 32, index % 32);
                table[run] |= ((nibble / run % 8) as u128) << (4 * nibble);
                index += 1;
            }
            table
        };
        let selectors = SELECTORS[run.min(MAX_CHUNK)];
        Self {
            plane,
            run: run as u32,
            excess: run.saturating_sub(MAX_CHUNK) as u32,
            reciprocal: (u64::MAX / run as u64).wrapping_add(1),
            selectors: [selectors as u64, ((selectors >> 64) as u64) << 1],
        }
    }

    /// Whether the launch has a mask at all.
    #[inline(always)]
    pub fn is_present(&self) -> bool {
        self.run != 0
    }

    /// Asks the cache for the byte of the item at `at`.
    #[inline(always)]
    pub fn prefetch(&self, at: Position) {
        arch::prefetch(self.plane.address(Position { x: self.byte_of(at.x), ..at }, 1));
    }

    /// Gives each of the items from `at` on its mask byte.
    ///
    /// # Safety
    /// There must be as many items as `bytes` has room for.
    #[cfg(not(target_arch = "nvptx64"))]
    pub unsafe fn spread(&self, at: Position, bytes: &mut [u8]) {
        let (run, row) = (self.run as usize, self.plane.address(Position { x: 0, ..at }, 1));
        // SAFETY: the caller vouches for the items, and so for the row's bytes up to theirs.
        let row = unsafe { core::slice::from_raw_parts(row, (at.x + bytes.len()).div_ceil(run)) };
        match run {
            1 => bytes.copy_from_slice(&row[at.x..]),
            _ => bytes.iter_mut().zip(at.x..).for_each(|(byte, x)| *byte = row[self.byte_of(x)]),
        }
    }

    /// The mask byte of item `x`.
    #[inline(always)]
    fn byte_of(&self, x: usize) -> usize {
        if self.run == 1 { x } else { ((x as u128 * u128::from(self.reciprocal)) >> 64) as usize }
    }

    /// Starts to read the bytes from `first` on, for a packet of `lanes` that is `lead` items into
    /// its first run.
    #[inline(always)]
    unsafe fn fetch_words(first: *const u8, lanes: usize, run: u32, lead: u32) -> Words {
        let offset = first.addr() as u32 % 4;
        let start = first.wrapping_sub(offset as usize).cast::<u32>();
        // Longer runs meet at most half as many bytes, and one more.
        let last = if run == 1 { lanes / 4 } else { (lanes / 2).div_ceil(4) };
        let words = from_fn(|index| {
            // Does the first byte of this word govern one of the packet's items?
            let is_needed = index == 0
                || index <= last && (4 * index as u32 - offset) * run < lead + lanes as u32;
            // SAFETY: the word holds a byte that the packet needs, and the margin covers the rest.
            if is_needed { unsafe { arch::load_words(start.add(index), 1)[0] } } else { 0 }
        });
        Words { words, shift: 8 * offset, lead }
    }
}

/// The words that hold a packet's mask bytes.
#[derive(Debug)]
pub struct Words {
    words: [u32; MAX_CHUNK / 4 + 1],
    /// Where the first byte is in the first word, in bits.
    shift: u32,
    /// How far into its run the packet starts.
    lead: u32,
}

impl Source for RunMask {
    type Item = u8;
    type Fetched<const N: usize> = Words;

    #[inline(always)]
    unsafe fn fetch<const N: usize>(&self, at: Position) -> Words {
        let address = |x| self.plane.address(Position { x, ..at }, 1);
        if N < 4 {
            // SAFETY: the caller vouches for the items, and these are their own mask bytes.
            let byte = |lane| u32::from(unsafe { address(self.byte_of(at.x + lane)).read() });
            let word = (0..N).fold(0, |word, lane| word | byte(lane) << (8 * lane));
            return Words { words: [word, 0, 0, 0, 0], shift: 0, lead: 0 };
        }
        if let Some(ahead @ 1..) = at.ahead {
            self.prefetch(Position { x: at.x + ahead as usize, ..at });
        }
        // SAFETY: the caller's promise is the same. Most masks take the first way, which is the
        // same with far fewer instructions.
        unsafe {
            match self.run {
                1 => Self::fetch_words(address(at.x), N, 1, 0),
                run => {
                    let first = self.byte_of(at.x);
                    let lead = (at.x as u32).wrapping_sub((first as u32).wrapping_mul(run));
                    Self::fetch_words(address(first), N, run, lead)
                }
            }
        }
    }

    #[inline(always)]
    fn unpack<const N: usize>(&self, Words { words, shift, lead }: Words) -> [u8; N] {
        let mut lanes: [u32; MAX_CHUNK / 4] =
            from_fn(|index| arch::funnel_shift(words[index], words[index + 1], shift));
        if N >= 4 && self.run != 1 {
            let skipped = 4 * lead.saturating_sub(self.excess);
            let [low, high] = self.selectors;
            let selectors = low >> skipped | high << (63 - skipped);
            let bytes = lanes;
            lanes = from_fn(|index| {
                // Runs of 2 can reach a ninth byte, by when the first four are done with.
                let first = select_unpredictable(index == 3 && self.run == 2, bytes[2], bytes[0]);
                arch::permute(first, bytes[1], (selectors >> (16 * index)) as u32)
            });
        }
        let lanes: [u8; MAX_CHUNK] = from_words(|index| lanes[index]);
        bytemuck::pod_read_unaligned(&lanes[..N])
    }
}
