//! Bringing a tile's part of a source into a sheet, with the border where the source has none.
//!
//! Nearly all of it moves as whole chunks, shifted into place if the rows are not aligned. What is left
//! goes element by element: the ends of the source's rows, and whatever lies outside them.

use core::ops::Range;

use bytemuck::Pod;

use super::border::{Edge, Outside};
use super::image::{Image, Pixels, within};
use super::lanes::each;
use super::sheet::{CHUNK, Sheet};
use super::tile::Tile;
use crate::arch;

/// The chunks that a GPU's thread has in flight.
const TOGETHER: usize = 4;

/// The part of `wanted` that is within `limits`. If there is none, it is at one end of `wanted`.
#[inline(always)]
fn overlap(wanted: Range<i32>, limits: Range<i32>) -> Range<i32> {
    let start = limits.start.max(wanted.start).min(wanted.end);
    start..limits.end.min(wanted.end).max(start)
}

/// How many numbers of `all` are not in `gap`, and each of those by its index.
#[inline(always)]
fn around(all: Range<i32>, gap: Range<i32>) -> (u32, impl Fn(u32) -> i32) {
    let Range { start, end } = overlap(all.clone(), gap);
    let number = move |index: u32| match all.start + index as i32 {
        number if number < start => number,
        number => number + (end - start),
    };
    (((all.end - all.start) - (end - start)) as u32, number)
}

/// The chunk at `from`, which is aligned to `unit`. It is read as words, which then need only one shift each.
///
/// # Safety
/// All of each aligned word that has part of it must be readable.
#[inline(always)]
unsafe fn load_shifted(from: *mut u8, unit: usize) -> [u32; 4] {
    let skipped = if unit < 4 { from.addr() % 4 } else { 0 };
    let words: [u32; 5] = each(|index| match index < 4 || skipped > 0 {
        // SAFETY: the caller vouches for these words.
        true => unsafe { arch::load_element(from.sub(skipped).add(4 * index)) },
        false => 0,
    });
    each(|at| arch::funnel_shift(words[at], words[at + 1], 8 * skipped as u32))
}

impl<const WIDE: bool> Tile<WIDE> {
    /// Fetches `width` elements in each of `rows`, from element `left` and row `top` of `image` on, as
    /// one phase. Gives the part of `sheet` that holds them, with the bits of `flip` turned in each word.
    ///
    /// It awaits the stream's previous kernel, but only once it has worked out its addresses.
    ///
    /// # Safety
    /// `image` must be a source of the running kernel that exists, with elements of the size of `T`.
    /// `sheet` must have been [made to fetch](super::sheet::Room::sheet_to_fetch) at least that many.
    #[inline(always)]
    pub unsafe fn fetch<T: Pod, const STAGGERED: bool>(
        &self,
        (image, outside, flip): (Image, &Outside, u32),
        [left, top]: [i32; 2],
        [width, rows]: [u32; 2],
        sheet: Sheet<T, STAGGERED>,
    ) -> Sheet<T, STAGGERED> {
        let in_chunk = Part::<T, STAGGERED>::IN_CHUNK;
        let (right, bottom) = (left + width as i32, top + rows as i32);
        // The sheet starts at a whole number of chunks from the start of the source's rows.
        let (length, whole) = (image.items::<1>() as i32, |x: i32| x & -in_chunk);
        let chunks = whole(left)..whole(right + in_chunk - 1);
        let part = Part { image, outside, flip, sheet, corner: [chunks.start, top] };
        let is_inside = (left | top) >= 0 && chunks.end <= length && bottom <= image.height as i32;
        // SAFETY: the caller vouches for the image and the sheet, and no cell is fetched twice.
        unsafe {
            if !WIDE && image.is_in_chunks() && is_inside {
                part.fetch_chunks::<WIDE, true>(self, chunks, top..bottom);
                arch::await_predecessor(self.releases_early);
                return part.cells(left, top);
            }
            let has_margins = !WIDE && is_inside && chunks.start > 0 && chunks.end + 3 <= length;
            let (columns, rows) = match has_margins {
                true => (chunks, top..bottom),
                false => part.in_bulk::<WIDE>(if WIDE { left..right } else { chunks }, top..bottom),
            };
            match WIDE {
                #[cfg(not(target_arch = "nvptx64"))]
                true => part.fetch_rows(columns.clone(), rows.clone()),
                _ => part.fetch_chunks::<WIDE, false>(self, columns.clone(), rows.clone()),
            }
            // The ends of those rows, and then all of the other rows.
            let has_all = has_margins
                || columns.start <= left && right <= columns.end && rows == (top..bottom);
            let mut round = 0;
            while round < 2 && !has_all {
                let ((across, column), (down, row)) = match round {
                    0 => (around(left..right, columns.clone()), around(rows.clone(), 0..0)),
                    _ => (around(left..right, 0..0), around(top..bottom, rows.clone())),
                };
                self.deal::<true>([across, down.div_ceil(TOGETHER as u32)], |x, group| {
                    let ys =
                        each(|turn| row((group * TOGETHER as u32 + turn as u32).min(down - 1)));
                    part.fetch_elements(column(x), ys, self.releases_early)
                });
                round = arch::next_round(round);
            }
        }
        arch::await_predecessor(self.releases_early);
        part.cells(left, top)
    }

    /// The same for whole chunks, to the start of a sheet that needs no spare cells.
    ///
    /// # Safety
    /// The same. The image must [be in chunks](Image::is_in_chunks), and have all of these.
    #[inline(always)]
    pub unsafe fn fetch_aligned<T: Pod>(
        &self,
        image: Image,
        corner: [u32; 2],
        size: [u32; 2],
        sheet: Sheet<T, false>,
    ) {
        let outside = &Outside { edge: Edge::None, fill: Default::default() };
        let part =
            Part { image, outside, flip: 0, sheet, corner: corner.map(|place| place as i32) };
        let range = |axis: usize| corner[axis] as i32..(corner[axis] + size[axis]) as i32;
        // SAFETY: the caller's promise is the same.
        unsafe { part.fetch_chunks::<WIDE, true>(self, range(0), range(1)) }
    }
}

/// A part of a source, and the sheet for it. Places are the source's. Its methods are unsafe as
/// [`Tile::fetch`] is, for cells that the sheet has and that nothing else writes.
struct Part<'a, T, const STAGGERED: bool> {
    image: Image,
    outside: &'a Outside,
    flip: u32,
    sheet: Sheet<T, STAGGERED>,
    /// The place of the sheet's first cell.
    corner: [i32; 2],
}

impl<T: Pod, const STAGGERED: bool> Part<'_, T, STAGGERED> {
    const IN_CHUNK: i32 = (CHUNK as usize / size_of::<T>()) as i32;

    #[inline(always)]
    fn cells(&self, x: i32, y: i32) -> Sheet<T, STAGGERED> {
        self.sheet.at((x - self.corner[0]) as u32, (y - self.corner[1]) as u32)
    }

    /// Those of `columns` and of `rows` that need not go element by element.
    #[inline(always)]
    fn in_bulk<const WIDE: bool>(
        &self,
        columns: Range<i32>,
        rows: Range<i32>,
    ) -> (Range<i32>, Range<i32>) {
        let (image, length) = (self.image, self.image.items::<1>() as i32);
        let readable = match (image.start.addr() as u32 | image.pitch).is_multiple_of(4) {
            _ if WIDE => 0..length,
            true => 0..length & -Self::IN_CHUNK,
            // A chunk that starts inside a word is read with bytes on both sides, which the row must have.
            false => Self::IN_CHUNK..(length - 3) & -Self::IN_CHUNK,
        };
        let rows = match self.outside.edge {
            Edge::None => overlap(rows, 0..image.height as i32),
            _ => rows,
        };
        (overlap(columns, readable), rows)
    }

    /// The address of element `x` in the row that stands for `y`.
    #[inline(always)]
    fn address<const IS_INSIDE: bool>(&self, x: i32, y: i32) -> *mut u8 {
        let height = self.image.height;
        let y =
            if IS_INSIDE { y as u32 } else { within(self.outside.edge.fold(y, height), height) };
        self.image.address(x as u32 * size_of::<T>() as u32, y)
    }

    #[inline(always)]
    fn flipped(&self, element: T) -> T {
        match size_of::<T>() {
            1 => bytemuck::cast(bytemuck::cast::<T, u8>(element) ^ self.flip as u8),
            2 => bytemuck::cast(bytemuck::cast::<T, u16>(element) ^ self.flip as u16),
            _ => bytemuck::cast(bytemuck::cast::<T, u32>(element) ^ self.flip),
        }
    }

    /// `columns` must be whole chunks that the rows have, with the words that they start and end in.
    /// If `IS_PLAIN`, they are aligned, and the rows are the image's own.
    #[inline(always)]
    unsafe fn fetch_chunks<const WIDE: bool, const IS_PLAIN: bool>(
        &self,
        tile: &Tile<WIDE>,
        columns: Range<i32>,
        rows: Range<i32>,
    ) {
        let chunks = (columns.end - columns.start) as u32 / Self::IN_CHUNK as u32;
        let groups = (rows.end - rows.start + TOGETHER as i32 - 1) as u32 / TOGETHER as u32;
        tile.share([chunks, groups], |chunk, group| {
            let x = columns.start + chunk as i32 * Self::IN_CHUNK;
            let ys: [i32; TOGETHER] =
                each(|turn| rows.start + (group + turn as u32 * groups) as i32);
            let from: [_; TOGETHER] =
                each(|turn| self.address::<IS_PLAIN>(x, ys[turn].min(rows.end - 1)));
            arch::await_predecessor(tile.releases_early);
            // SAFETY: the caller vouches for the chunks and their cells.
            unsafe {
                let chunks: [[u32; 4]; TOGETHER] = each(|turn| match IS_PLAIN {
                    true => arch::load_words(from[turn].cast(), 4),
                    false => load_shifted(from[turn], size_of::<T>()),
                });
                for turn in 0..TOGETHER {
                    let (words, to) =
                        (each(|at| chunks[turn][at] ^ self.flip), self.cells(x, ys[turn]).cast());
                    match ys[turn] < rows.end {
                        true if STAGGERED => to.write(0, words),
                        true => arch::store_shared(to.address(4), words),
                        false => {}
                    }
                }
            }
        });
    }

    /// The same by one thread that has vectors. The rows must have `columns`.
    #[cfg(not(target_arch = "nvptx64"))]
    #[inline(always)]
    unsafe fn fetch_rows(&self, columns: Range<i32>, rows: Range<i32>) {
        const CACHE_LINE: usize = 64;
        let count = columns.len();
        for y in rows.filter(|_| count > 0) {
            let (from, to) =
                (self.address::<false>(columns.start, y), self.cells(columns.start, y));
            // The next tile is in more rows than a CPU's own prefetcher can follow.
            for ahead in (count * size_of::<T>()..2 * count * size_of::<T>()).step_by(CACHE_LINE) {
                arch::prefetch(from.wrapping_add(ahead));
            }
            // SAFETY: the caller vouches for the elements and their cells.
            unsafe {
                let from = core::slice::from_raw_parts(from.cast::<T>(), count);
                let to = core::slice::from_raw_parts_mut(to.address(count).cast::<T>(), count);
                to.iter_mut().zip(from).for_each(|(to, &from)| *to = self.flipped(from));
            }
        }
    }

    /// Element `x` in each of the rows `ys`, whose loads are in flight together.
    #[inline(always)]
    unsafe fn fetch_elements(&self, x: i32, ys: [i32; TOGETHER], releases_early: bool) {
        let (Image { width, height, channels, .. }, Outside { edge, fill }) =
            (self.image, self.outside);
        let (pixel, channel) =
            (x.div_euclid(channels as i32), x.rem_euclid(channels as i32) as u32);
        let (column, [outside]) = (edge.fold(pixel, width), fill.get(channel));
        let rows: [i32; TOGETHER] = each(|turn| edge.fold(ys[turn], height));
        arch::await_predecessor(releases_early);
        // SAFETY: the caller vouches for the image and the cells.
        unsafe {
            let pixels = Pixels::<T, 1>::new(self.image);
            let nearest: [T; TOGETHER] = each(|turn| pixels.read(column, rows[turn], channel)[0]);
            for turn in 0..TOGETHER {
                let is_inside = ((column as u32) < width) & ((rows[turn] as u32) < height);
                let element =
                    if is_inside || *edge != Edge::None { nearest[turn] } else { outside };
                self.cells(x, ys[turn]).write(0, [self.flipped(element)]);
            }
        }
    }
}
