//! The kernels that only move pixels, so that `T` stands only for a size.

use core::marker::PhantomData;

use bytemuck::Pod;
use gpu_kernels::engine::access::border::{Edge, Fill, Outside};
use gpu_kernels::engine::access::canvas::Canvas;
use gpu_kernels::engine::access::form::Form;
use gpu_kernels::engine::access::image::{Image, Pixels};
use gpu_kernels::engine::access::lanes::{each, in_turn};
use gpu_kernels::engine::access::outlet::Outlet;
use gpu_kernels::engine::access::patch::Patch;
use gpu_kernels::engine::access::sheet::{Room, Sheet};
use gpu_kernels::engine::access::tile::Tile;
use gpu_kernels::engine::access::transposed::{TILE_SIDE, transposed};
use gpu_kernels::engine::access::words;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::{Cover, Gather, GatherJob, Images};
use gpu_kernels::engine::run::tiled::{Tiled, Tiling};

/// The source's row or column for each of the output's: `start` plus the whole part of a multiple.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Progression {
    /// For the first.
    pub start: i32,
    /// From one to the next.
    pub step: f64,
}

/// The parameters of [`Pick`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Picks {
    /// Across and down.
    pub axes: [Progression; 2],
    /// How the source goes on.
    pub edge: Edge,
    /// What lies where it does not.
    pub fill: Fill,
}

/// Rows and columns of source 0, as output 0: a flip, a border or a nearest resize. If there is a
/// source 1, it lists the columns and then the rows, in place of the progressions.
#[derive(Debug)]
pub struct Pick<T, const C: usize>(PhantomData<T>);

// SAFETY: it lists its operands, reads the list only if it exists, and writes each row of its patch.
unsafe impl<T: Pod, const C: usize, const N: usize> Gather<N> for Pick<T, C> {
    type Params = Picks;
    const SOURCES: &[Item] = &[Item::moved::<T>(C), Item::of::<i32>(1)];
    const OUTPUTS: &[Item] = &[Item::moved::<T>(C)];

    fn cover(images: &Images, _: &Picks) -> Option<Cover> {
        images.sources[0].exists().then(|| Cover::of::<C>(images.outputs[0], 4))
    }

    #[inline(always)]
    unsafe fn write(images: &Images, picks: &Picks, patch: &Patch<N>) {
        let Images { sources: [source, list, ..], outputs: [output, ..] } = *images;
        // SAFETY: these are its operands.
        let (from, listed, to) = unsafe {
            (
                Pixels::<T, C>::new(source),
                Pixels::<i32, 1>::new(list),
                Canvas::<T, C, N>::new(output),
            )
        };
        let pick =
            |Progression { start, step }, index: i32, skipped: u32, length| match list.exists() {
                true => listed.read(skipped as i32 + index, 0, 0)[0],
                false => picks.edge.fold(start + (f64::from(index) * step) as i32, length),
            };
        let columns = in_turn(patch.items(), |item| {
            let (x, channel) = from.split(item);
            [pick(picks.axes[0], x, 0, source.width) as u32, channel]
        });
        for y in patch.rows.clone() {
            let row = pick(picks.axes[1], y as i32, output.width, source.height);
            let pixels = each(|index| {
                let [x, channel] = columns[index];
                let pixel = from.read(x as i32, row, channel);
                let is_inside = (x < source.width) & ((row as u32) < source.height);
                if is_inside { pixel } else { picks.fill.get(channel) }
            });
            to.put_row(patch, y, pixels);
        }
    }
}

/// The columns of source 0 as the rows of output 0. Its parameters say whether the source's columns,
/// and its rows, are taken from the last.
#[derive(Debug)]
pub struct Transpose<T, const C: usize>(PhantomData<T>);

// SAFETY: it lists its operands, and writes each channel in each row of its patch.
unsafe impl<T: Pod, const C: usize> Gather<1> for Transpose<T, C> {
    type Params = [bool; 2];
    const SOURCES: &[Item] = &[Item::moved::<T>(C)];
    const OUTPUTS: &[Item] = &[Item::moved::<T>(C)];

    fn cover(images: &Images, _: &[bool; 2]) -> Option<Cover> {
        let output = images.outputs[0];
        images.sources[0]
            .exists()
            .then(|| Cover { items: output.width, ..Cover::of::<C>(output, TILE_SIDE) })
    }

    #[inline(always)]
    unsafe fn write(images: &Images, &are_reversed: &[bool; 2], patch: &Patch<1>) {
        let (source, output): (Image, Image) = (images.sources[0], images.outputs[0]);
        let place = |axis: usize, index: u32| match are_reversed[axis] {
            true => source.size()[axis] as i32 - 1 - index as i32,
            false => index as i32,
        };
        let channels = output.channels / C as u32;
        // SAFETY: these are its operands, and the whole strip goes through the same channels.
        unsafe {
            let (from, to) = (Pixels::<T, C>::new(source), Canvas::<T, C, 1>::new(output));
            for channel in 0..channels {
                let read = |x, y| from.read(place(0, y), place(1, x), channel);
                transposed(patch, read, |y, pixel| match patch.item(0) {
                    _ if C > 1 => to.put_row(patch, y, [pixel]),
                    Some(x) => to.put(x * channels + channel, y, pixel),
                    None => {}
                });
            }
        }
    }
}

/// The same for pixels of one byte, in squares of four words. If the source's columns are taken from the
/// last, it must have whole words of them.
#[derive(Debug)]
pub struct TransposeBytes;

// SAFETY: the sheet has each square of the tile, and each item writes its own.
unsafe impl Tiled for TransposeBytes {
    type Params = [bool; 2];
    type Sheets = (Sheet<u8, true>, Sheet<u8, false>);
    const SOURCES: &[Item] = &[Item::bits::<u8>(1)];
    const OUTPUTS: &[Item] = Self::SOURCES;
    const FETCHES_FIRST: bool = true;

    fn tiling(images: &Images, are_reversed: &[bool; 2]) -> Option<Tiling> {
        let (source, output) = (images.sources[0], images.outputs[0]);
        let fits = source.size() == [output.height, output.width]
            && (!are_reversed[0] || source.width.is_multiple_of(4));
        let side = if source.pixels() < 1 << 21 { 64 } else { 128 };
        fits.then_some(Tiling::fixed(output.size(), [side; 2]))
    }

    #[inline(always)]
    fn fix(job: &mut GatherJob, are_reversed: &mut [bool; 2], form: &mut Form) {
        are_reversed.iter_mut().for_each(|is_reversed| form.fix(is_reversed));
        job.cover.fix_tile(form);
    }

    #[inline(always)]
    fn sheets(images: &Images, _: &[bool; 2], size: [u32; 2], room: &mut Room) -> Self::Sheets {
        (room.sheet_to_fetch([size[1], size[0]]), Outlet::sheet(images.outputs[0], size, room))
    }

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(
        images: &Images,
        &are_reversed: &[bool; 2],
        tile: &Tile<WIDE>,
        (sheet, results): Self::Sheets,
    ) {
        let (source, [width, rows]) = (images.sources[0], tile.size);
        // Where `length` from `start` on lie, in a line that may be reversed.
        let place = |axis: usize, start: u32, length: u32, line: u32| match are_reversed[axis] {
            true => line - start - length,
            false => start,
        };
        let (starts, size) = ([tile.corner[1], tile.corner[0]], [rows, width]);
        let corner = each(|axis| place(axis, starts[axis], size[axis], source.size()[axis]) as i32);
        let outside = Outside { edge: Edge::None, fill: Fill::default() };
        // SAFETY: these are its operands and sheets.
        unsafe {
            let outlet = Outlet::new(tile, images.outputs[0], results);
            let fetched = tile.fetch((source, &outside, 0), corner, size, sheet);
            tile.sync();
            tile.share(
                [width.div_ceil(4), rows.div_ceil(4)],
                #[inline(always)]
                |x, y| {
                    let (x, y) = (4 * x, 4 * y);
                    let column = fetched.at(place(0, y, 4, rows), 0).cast::<u32>();
                    let square = words::transposed(each(|line| {
                        let word =
                            column.get(0, place(1, (x + line as u32).min(width - 1), 1, width));
                        if are_reversed[0] { word.swap_bytes() } else { word }
                    }));
                    for line in 0..4 {
                        if y + line < rows {
                            outlet.at(x, y + line).put(square[line as usize]);
                        }
                    }
                },
            );
            outlet.close(tile);
        }
    }
}
