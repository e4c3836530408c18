//! Writing a tile's output in whole words.
//!
//! If the output's rows are aligned, the words go straight there. Otherwise they wait in a sheet, and are
//! shifted into place at the end.

use bytemuck::Pod;

use super::image::Image;
use super::sheet::Sheet;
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
    /// # Safety
    /// As for [`Tile::put_sheet`]. `T` must have one or two bytes.
    #[inline(always)]
    pub unsafe fn new<const WIDE: bool>(
        tile: &Tile<WIDE>,
        image: Image,
        sheet: Sheet<T, false>,
    ) -> Self {
        let size = size_of::<T>() as u32;
        let start = image.address(tile.corner[0] * size, tile.corner[1]);
        let is_direct =
            (start.addr() as u32 | image.pitch | (tile.size[0] * size)).is_multiple_of(4 * size);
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
