//! Rows and columns of cells in the memory that the threads of a tile share.

use core::marker::PhantomData;

use bytemuck::Pod;

use super::lanes::each;
use super::packet::MAX_CHUNK;
use crate::arch::{self, SharedAddress, Update};

pub(super) const CHUNK: u32 = MAX_CHUNK as u32;

/// The next multiple of a power of two. It is fewer instructions than the standard library's.
#[inline(always)]
fn round_up(value: u32, multiple: u32) -> u32 {
    (value + multiple - 1) & !(multiple - 1)
}

/// That memory, which is handed out from its start.
#[derive(Debug)]
pub struct Room {
    start: SharedAddress,
    used: u32,
}

impl Room {
    /// The most that every GPU gives a block.
    pub const MAX_BYTES: u32 = 48 << 10;

    /// `start` must be aligned to a chunk.
    #[inline(always)]
    pub(crate) fn at(start: SharedAddress) -> Self {
        Self { start, used: 0 }
    }

    /// The bytes of the sheets that `lay_out` takes, or at least [`MAX_BYTES`](Self::MAX_BYTES) times 1,000.
    pub fn needed_by<Sheets>(lay_out: impl FnOnce(&mut Self) -> Sheets) -> u32 {
        let mut room = Self::at(Default::default());
        lay_out(&mut room);
        room.used
    }

    /// A sheet with `rows` of `width` cells.
    #[inline(always)]
    pub fn sheet<T, const STAGGERED: bool>(
        &mut self,
        [width, rows]: [u32; 2],
    ) -> Sheet<T, STAGGERED> {
        let (row_bytes, bank) = (width * size_of::<T>() as u32, size_of::<T>().max(4) as u32);
        let pitch = match STAGGERED {
            true => round_up(row_bytes, bank) | bank,
            false => round_up(row_bytes, CHUNK),
        };
        // Only the host measures rooms that are too large.
        let bytes = match cfg!(target_arch = "nvptx64") {
            true => pitch * rows,
            false => pitch.saturating_mul(rows).min(Self::MAX_BYTES << 10),
        };
        let start = arch::shared_offset(self.start, self.used);
        self.used += round_up(bytes, CHUNK);
        Sheet { start, pitch, bytes_left: bytes, cell: PhantomData }
    }

    /// One with the spare cells that [fetching](super::tile::Tile::fetch) that many needs.
    #[inline(always)]
    pub fn sheet_to_fetch<T, const STAGGERED: bool>(
        &mut self,
        [width, rows]: [u32; 2],
    ) -> Sheet<T, STAGGERED> {
        let in_chunk = CHUNK / size_of::<T>() as u32;
        self.sheet([round_up(width + in_chunk - 1, in_chunk), rows])
    }

    /// The same for threads that read along a slanted line. Each row starts one bank after the last, or one
    /// before it if the line `rises`, so that a step either way leads to a later bank.
    #[inline(always)]
    pub fn slanted_sheet<T>(&mut self, [width, rows]: [u32; 2], rises: bool) -> Sheet<T, true> {
        const ALL_BANKS: u32 = 128;
        let size = size_of::<T>() as u32;
        let needed = round_up((width - 1) * size + CHUNK, CHUNK);
        let bytes = match rises {
            true => round_up(needed + 4, ALL_BANKS) - 4,
            false => round_up(needed, ALL_BANKS) + 4,
        };
        self.sheet([bytes / size, rows])
    }
}

/// Rows of cells. If it is `STAGGERED`, each row starts in another bank, so that the threads of a warp
/// can go along as many rows at once. Otherwise each row starts a chunk.
#[derive(Clone, Copy, Debug)]
pub struct Sheet<T, const STAGGERED: bool> {
    start: SharedAddress,
    pitch: u32,
    /// From `start` to the end. Only debug builds look at it.
    bytes_left: u32,
    cell: PhantomData<T>,
}

impl<T: Pod, const STAGGERED: bool> Sheet<T, STAGGERED> {
    /// The part from column `x` and row `y` on.
    #[inline(always)]
    pub fn at(self, x: u32, y: u32) -> Self {
        let bytes = y * self.pitch + x * size_of::<T>() as u32;
        let start = arch::shared_offset(self.start, bytes);
        Self { start, bytes_left: self.bytes_left.saturating_sub(bytes), ..self }
    }

    /// The part from its second row on, for going down a row at a time.
    #[inline(always)]
    pub fn below(self) -> Self {
        Self { start: arch::shared_step(self.start, self.pitch), ..self.at(0, 1) }
    }

    /// The same bytes as other cells, for which they must be aligned.
    #[inline(always)]
    pub fn cast<U>(self) -> Sheet<U, STAGGERED> {
        let Self { start, pitch, bytes_left, .. } = self;
        Sheet { start, pitch, bytes_left, cell: PhantomData }
    }

    /// The same with every `step`th column of its first row as a row.
    #[inline(always)]
    pub fn turned(self, step: u32) -> Self {
        Self { pitch: step * size_of::<T>() as u32, ..self }
    }

    /// The address of its first `count` cells.
    #[inline(always)]
    pub(super) fn address(self, count: usize) -> SharedAddress {
        debug_assert!(count * size_of::<T>() <= self.bytes_left as usize, "past the sheet");
        self.start
    }

    /// Its first cell as an ordinary pointer, and its pitch.
    #[inline(always)]
    pub(super) fn as_rows(self) -> (*mut u8, u32) {
        (arch::shared_pointer(self.start), self.pitch)
    }

    /// The first `N` cells of row `y`.
    ///
    /// # Safety
    /// The sheet must have them, and no other thread may write them in this phase.
    #[inline(always)]
    pub unsafe fn read<const N: usize>(self, y: u32) -> [T; N] {
        let from = self.at(0, y).address(N);
        // SAFETY: the caller vouches for the cells.
        each(|index| unsafe {
            arch::load_shared_element(arch::shared_offset(from, (index * size_of::<T>()) as u32))
        })
    }

    /// One cell, as [`read`](Self::read) gives it.
    ///
    /// # Safety
    /// The same.
    #[inline(always)]
    pub unsafe fn get(self, x: u32, y: u32) -> T {
        // SAFETY: the caller's promise is the same.
        unsafe { self.at(x, y).read::<1>(0)[0] }
    }

    /// Writes one cell.
    ///
    /// # Safety
    /// As for [`write`](Self::write).
    #[inline(always)]
    pub unsafe fn set(self, x: u32, y: u32, cell: T) {
        // SAFETY: the caller's promise is the same.
        unsafe { self.at(x, y).write(0, [cell]) }
    }

    /// Writes the first `N` cells of row `y`.
    ///
    /// # Safety
    /// The sheet must have them, and no other thread may use them in this phase.
    #[inline(always)]
    pub unsafe fn write<const N: usize>(self, y: u32, cells: [T; N]) {
        let to = self.at(0, y).address(N);
        for index in 0..N {
            let to = arch::shared_offset(to, (index * size_of::<T>()) as u32);
            // SAFETY: the caller vouches for the cells.
            unsafe { arch::store_shared_element(to, cells[index]) }
        }
    }
}

impl<const STAGGERED: bool> Sheet<u32, STAGGERED> {
    /// Changes a cell atomically, and gives what it held.
    ///
    /// # Safety
    /// The sheet must have it, and all use of it in this phase be atomic.
    #[inline(always)]
    pub unsafe fn update(self, x: u32, y: u32, update: Update) -> u32 {
        // SAFETY: the caller's promise is the same.
        unsafe { arch::update_shared(self.at(x, y).address(1), update) }
    }
}
