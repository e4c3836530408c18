//! Picking one value of a small square by its rank, all in registers.
//!
//! Each row of the square is summed up on its own, and two squares below each other share all their rows
//! but one. A GPU's thread takes four bytes at a time.

use core::marker::PhantomData;

use gpu_kernels::engine::access::form::Form;
use gpu_kernels::engine::access::lanes::each;
use gpu_kernels::engine::access::outlet::Outlet;
use gpu_kernels::engine::access::pairs::{BytePair, bytes_from};
use gpu_kernels::engine::access::sheet::{Room, Sheet};
use gpu_kernels::engine::access::tile::Tile;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::{GatherJob, Images};
use gpu_kernels::engine::run::tiled::{Tiled, Tiling};

use crate::arithmetic::are_alike;
use crate::filter::Window;
use crate::order::{Ordered, Ranked, merged, ranked, sorted};

/// The elements that a CPU's thread takes at a time.
const LANES: usize = 64;

/// Which value of a square of `SIDE` pixels to pick.
pub trait Rank<const SIDE: usize> {
    /// What it needs of one row.
    #[inline(always)]
    fn across<V: Ordered>(row: [V; SIDE]) -> [V; SIDE] {
        sorted(row)
    }

    /// Its value in the first `SIDE` of those rows, and in the last. There is one more than that.
    fn down<V: Ordered>(rows: &[[V; SIDE]]) -> [V; 2];
}

/// The least.
#[derive(Debug)]
pub struct Lowest;

impl Rank<3> for Lowest {
    #[inline(always)]
    fn across<V: Ordered>([a, b, c]: [V; 3]) -> [V; 3] {
        [a.lower(b).lower(c); 3]
    }

    #[inline(always)]
    fn down<V: Ordered>(rows: &[[V; 3]]) -> [V; 2] {
        let shared = rows[1][0].lower(rows[2][0]);
        [shared.lower(rows[0][0]), shared.lower(rows[3][0])]
    }
}

/// The median. Of the shared values, those that are too low or too high cannot be it, whatever the last row is.
#[derive(Debug)]
pub struct Middle;

impl Rank<3> for Middle {
    #[inline(always)]
    fn down<V: Ordered>(rows: &[[V; 3]]) -> [V; 2] {
        let shared: [V; 4] = merged(&rows[1], &rows[2], 1);
        [ranked(&shared, &rows[0], 3), ranked(&shared, &rows[3], 3)]
    }
}

impl Rank<5> for Middle {
    #[inline(always)]
    fn down<V: Ordered>(rows: &[[V; 5]]) -> [V; 2] {
        let halves: [[V; 10]; 2] = [merged(&rows[1], &rows[2], 0), merged(&rows[3], &rows[4], 0)];
        let shared: [V; 6] = merged(&halves[0], &halves[1], 7);
        [ranked(&shared, &rows[0], 5), ranked(&shared, &rows[5], 5)]
    }
}

/// The values of `ROWS` squares below each other, given a tap of a row. They have `FETCHED` rows in all.
#[inline(always)]
fn column<K: Rank<SIDE>, V: Ordered, const SIDE: usize, const ROWS: usize, const FETCHED: usize>(
    row: impl Fn(usize) -> [V; SIDE],
) -> [V; ROWS] {
    let rows: [_; FETCHED] = each(
        #[inline(always)]
        |y| K::across(row(y)),
    );
    let mut values = [V::TOP; ROWS];
    for pair in 0..ROWS / 2 {
        [values[2 * pair], values[2 * pair + 1]] = K::down(&rows[2 * pair..][..SIDE + 1]);
    }
    values
}

/// The value of source 0 that `K` picks around each element. The window is the square.
///
/// A GPU's thread takes `ROWS` squares, which have `FETCHED` rows. An integer `T` stands only for a size.
#[derive(Debug)]
pub struct Small<K, T, const SIDE: usize, const ROWS: usize, const FETCHED: usize>(
    PhantomData<(K, T)>,
);

impl<K: Rank<SIDE>, T: Ranked, const SIDE: usize, const ROWS: usize, const FETCHED: usize>
    Small<K, T, SIDE, ROWS, FETCHED>
{
    /// An item of a CPU's, or of a GPU's on larger elements: `N` columns in `R` rows.
    ///
    /// # Safety
    /// The sheets must have the item and its squares, from their starts on.
    #[inline(always)]
    unsafe fn elements<const N: usize, const R: usize, const F: usize>(
        (from, to): (Sheet<T, false>, Sheet<T, false>),
        (channels, flip): (u32, u32),
    ) {
        let mut results = [[T::zeroed(); N]; R];
        // SAFETY: the caller vouches for the cells.
        unsafe {
            for x in 0..N {
                let values = column::<K, T::Held, SIDE, R, F>(
                    #[inline(always)]
                    |y| {
                        let taps = from.at(x as u32, y as u32).turned(channels);
                        each(|tap| taps.read::<1>(tap as u32)[0].into())
                    },
                );
                (0..R).for_each(|y| results[y][x] = T::released(values[y], flip));
            }
            (0..R).for_each(|y| to.write(y as u32, results[y]));
        }
    }

    /// An item of four bytes in each of `rows`, or of the first `ROWS`. `from` starts `SIDE / 2` words before them.
    ///
    /// # Safety
    /// The same.
    #[inline(always)]
    unsafe fn words(
        (from, to): (Sheet<u32, false>, Outlet<u8>),
        (channels, flip): (u32, u32),
        rows: u32,
    ) {
        let taps: [[u32; SIDE]; FETCHED] = each(|y| {
            // SAFETY: the caller vouches for the cells.
            let mut words: [u32; SIDE] = unsafe { from.read(y as u32) };
            // The words are four bytes apart. Each step draws those further out nearer, until each is
            // a pixel from the next.
            for step in 0..SIDE / 2 {
                for far in (step + 1..SIDE / 2 + 1).rev() {
                    let (left, right) = (SIDE / 2 - far, SIDE / 2 + far);
                    words[left] = bytes_from(words[left], words[left + 1], 4 - channels);
                    words[right] = bytes_from(words[right - 1], words[right], channels);
                }
            }
            words
        });
        let halves: [[BytePair; ROWS]; 2] = each(
            #[inline(always)]
            |half| {
                column::<K, _, SIDE, ROWS, FETCHED>(|y| {
                    each(|tap| BytePair::split(taps[y][tap])[half])
                })
            },
        );
        for y in 0..ROWS {
            let word = BytePair::join([halves[0][y], halves[1][y]]) ^ flip;
            if (y as u32) < rows {
                // SAFETY: as above.
                unsafe { to.at(0, y as u32).put(word) };
            }
        }
    }
}

// SAFETY: a tile is whole items, and a fetched sheet has a spare chunk on each side of it. An item writes
// its own cells of the second sheet, which is read only after the barrier.
unsafe impl<K: Rank<SIDE>, T: Ranked, const SIDE: usize, const ROWS: usize, const FETCHED: usize>
    Tiled for Small<K, T, SIDE, ROWS, FETCHED>
{
    type Params = Window;
    type Sheets = [Sheet<T, false>; 2];
    const SOURCES: &[Item] = &[Item::moved::<T>(1)];
    const OUTPUTS: &[Item] = Self::SOURCES;
    const FETCHES_FIRST: bool = true;

    fn tiling(images: &Images, window: &Window) -> Option<Tiling> {
        const { assert!(FETCHED == ROWS + SIDE - 1 && 16 % ROWS == 0) };
        let source = window.source(images)?;
        let is_square = (window.size, window.offset) == ([SIDE as u32; 2], [-(SIDE as i32 / 2); 2]);
        let tile = [256 / size_of::<T>() as u32, 16];
        (is_square && are_alike(source, images.outputs[0])).then_some(Tiling::of(source, tile))
    }

    #[inline(always)]
    fn fix(job: &mut GatherJob, window: &mut Window, form: &mut Form) {
        window.fix(job, form);
    }

    #[inline(always)]
    fn sheets(images: &Images, window: &Window, size: [u32; 2], room: &mut Room) -> Self::Sheets {
        [room.sheet_to_fetch(window.around(size, images.sources[0].channels)), room.sheet(size)]
    }

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(
        images: &Images,
        window: &Window,
        tile: &Tile<WIDE>,
        [sheet, results]: Self::Sheets,
    ) {
        let pixels = (images.sources[0].channels, window.flip);
        let item = match size_of::<T>() {
            _ if WIDE => [LANES as u32, 2],
            1 => [4, ROWS as u32],
            _ => [1, ROWS as u32],
        };
        // SAFETY: the caller's promise is the same. Bytes of the tile start one chunk into their sheet.
        unsafe {
            let outlet = Outlet::new(tile, images.outputs[0], results.cast());
            let source = window.fetch(tile, images.sources[0], sheet);
            tile.share(
                each(|axis| tile.size[axis].div_ceil(item[axis])),
                #[inline(always)]
                |x, y| {
                    let (x, y) = (x * item[0], y * item[1]);
                    let sheets = (source.at(x, y), results.at(x, y));
                    match size_of::<T>() {
                        _ if WIDE && SIDE == 3 => Self::elements::<LANES, 2, 4>(sheets, pixels),
                        _ if WIDE => Self::elements::<LANES, 2, 6>(sheets, pixels),
                        1 => {
                            let words = sheet.at(x + 16 - 4 * (SIDE as u32 / 2), y).cast();
                            Self::words((words, outlet.at(x, y)), pixels, tile.size[1] - y);
                        }
                        _ => Self::elements::<1, ROWS, FETCHED>(sheets, pixels),
                    }
                },
            );
            if !WIDE && size_of::<T>() == 1 {
                return outlet.close(tile);
            }
            tile.sync();
            tile.put_sheet(images.outputs[0], results);
        }
    }
}
