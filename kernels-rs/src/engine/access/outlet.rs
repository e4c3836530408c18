//! Writing a tile's output in whole words.
//!
//! If the output's rows are aligned, the words go straight there. Otherwise they wait in a sheet, and are
//! shifted into place at the end.

use bytemuck::Pod;

use super::image::Image;
use super::sheet::{Room, Sheet};
use super::tile::Tile;
use crate::arch;

/// Where the threads of a tile leave its elements, four at a time.
#[derive(Clone, Copy, Debug)]
pub struct Outlet<T> {
    /// The tile's first row, in the one memory or the other.
    start: *mut u8,
    pitch: u32,
    image: Image,
    sheet: Sheet<T, false>,
    is_direct: bool,
}

impl<T: Pod> Outlet<T> {
    /// Whether the words can go straight to `image`.
    #[inline(always)]
    pub fn is_aligned(image: Image) -> bool {
        let size = size_of::<T>() as u32;
        (image.start.addr() as u32 | image.pitch | (image.items::<1>() * size))
            .is_multiple_of(4 * size)
    }

    /// Takes the sheet that a tile of `size` needs, which is none if the output is aligned.
    #[inline(always)]
    pub fn sheet(image: Image, [width, rows]: [u32; 2], room: &mut Room) -> Sheet<T, false> {
        room.sheet([width, if Self::is_aligned(image) { 0 } else { rows }])
    }

    /// # Safety
    /// As for [`Tile::put_sheet`], with at least such a sheet. `T` must have one or two bytes, and every tile
    /// start at a multiple of 4.
    #[inline(always)]
    pub unsafe fn new<const WIDE: bool>(
        tile: &Tile<WIDE>,
        image: Image,
        sheet: Sheet<T, false>,
    ) -> Self {
        let start = image.address(tile.corner[0] * size_of::<T>() as u32, tile.corner[1]);
        let is_direct = Self::is_aligned(image);
        let (start, pitch) = if is_direct { (start, image.pitch) } else { sheet.as_rows() };
        Self { start, pitch, image, sheet, is_direct }
    }

    /// The part from column `x` and row `y` on.
    #[inline(always)]
    pub fn at(self, x: u32, y: u32) -> Self {
        let bytes = y as usize * self.pitch as usize + x as usize * size_of::<T>();
        Self { start: self.start.wrapping_add(bytes), ..self }
    }

    /// Writes its first four elements, which are the bytes of `words`.
    ///
    /// # Safety
    /// The tile must have the first, in a column that is a multiple of 4. No other thread may write them.
    #[inline(always)]
    pub unsafe fn put<W: Pod>(self, words: W) {
        const { assert!(size_of::<W>() == 4 * size_of::<T>()) };
        // SAFETY: both memories have the four together, and aligned.
        unsafe { self.start.cast::<W>().write(words) }
    }

    /// Ends the phase of those writes, and completes the output.
    ///
    /// # Safety
    /// All threads of the tile must make this same call.
    #[inline(always)]
    pub unsafe fn close<const WIDE: bool>(self, tile: &Tile<WIDE>) {
        if !self.is_direct {
            // SAFETY: the branch is the same for all threads, and its maker vouched for the rest.
            unsafe {
                arch::sync_block();
                tile.put_sheet(self.image, self.sheet);
            }
        }
    }
}
