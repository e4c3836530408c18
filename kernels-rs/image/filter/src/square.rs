//! Separable filters in a small square, on elements that are larger than a byte.
//!
//! A thread goes down one column, as in [`short`](crate::short), with the same bits as the general kernel.
//! Each side has a kernel of its own, as a tap with no weight would still spread a NaN.

use core::marker::PhantomData;

use gpu_kernels::Element;
use gpu_kernels::engine::access::form::Form;
use gpu_kernels::engine::access::image::Image;
use gpu_kernels::engine::access::lanes::{each, each_in_rows, in_register, next_round};
use gpu_kernels::engine::access::sheet::{Room, Sheet};
use gpu_kernels::engine::access::tile::Tile;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::{GatherJob, Images};
use gpu_kernels::engine::run::tiled::{Tiled, Tiling};
use gpu_kernels::math::{mul_add, to_f32};

use crate::arithmetic::are_alike;
use crate::filter::{Finish, Window};
use crate::run::OpenWindows;

/// The elements in a row of a tile.
const COLUMNS: u32 = 128;
/// The longest side. At 15, the general kernel is as quick.
const LONGEST: usize = 11;

/// The parameters of [`Square`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct SquareFilter {
    /// Those across, and those down.
    pub weights: [[f32; LONGEST]; 2],
    /// What they apply to.
    pub window: Window,
    /// Its depth is the source's.
    pub finish: Finish,
}

/// Source 0 filtered by a window of `SIDE` pixels each way.
#[derive(Debug)]
pub struct Square<T, const SIDE: usize>(PhantomData<T>);

impl<T: Element, const SIDE: usize> Square<T, SIDE> {
    /// Writes column `x` of a tile, whose taps across are `step` elements apart.
    ///
    /// # Safety
    /// `source` must have the tile's windows, and the rest be as for [`Tile::put_column`].
    #[inline(always)]
    unsafe fn column<const WIDE: bool>(
        filter: &SquareFilter,
        (source, step): (Sheet<T, false>, u32),
        (tile, output): (&Tile<WIDE>, Image),
        x: u32,
    ) {
        let [across, down]: [[f32; SIDE]; 2] =
            each_in_rows(|axis, tap| in_register(filter.weights[axis][tap], x));
        let (mut from, mut windows) = (source.at(x, 0), OpenWindows::<SIDE, 1>::EMPTY);
        let mut next_row = || {
            // SAFETY: the caller vouches for the cells.
            let taps: [T; SIDE] = each(|tap| unsafe { from.get(step * tap as u32, 0) });
            let sum = (0..SIDE).fold(0.0, |sum, tap| mul_add(to_f32(taps[tap]), across[tap], sum));
            from = from.below();
            windows.add_row([sum], |window| down[SIDE - 1 - window])[0]
        };
        let mut row = 1;
        while row < SIDE as u32 {
            next_row();
            row = next_round(row);
        }
        // SAFETY: the caller's promise is the same.
        unsafe {
            tile.put_column(output, x, || T::round_from_f32(filter.finish.scaled(next_row())))
        }
    }
}

// SAFETY: the sheet has the windows of the tile, and each item has one column.
unsafe impl<T: Element, const SIDE: usize> Tiled for Square<T, SIDE> {
    type Params = SquareFilter;
    type Sheets = Sheet<T, false>;
    const SOURCES: &[Item] = &[Item::gathered::<T>(1)];
    const OUTPUTS: &[Item] = Self::SOURCES;
    const FETCHES_FIRST: bool = true;

    fn tiling(images: &Images, filter: &SquareFilter) -> Option<Tiling> {
        let source = filter.window.source(images)?;
        let is_small = source.pixels() * u64::from(source.channels) < 1 << 21;
        let rows = if is_small { 8 } else { 8 + 2 * SIDE as u32 };
        (filter.window.size == [SIDE as u32; 2] && are_alike(source, images.outputs[0]))
            .then_some(Tiling::of(source, [COLUMNS, rows]))
    }

    #[inline(always)]
    fn fix(job: &mut GatherJob, filter: &mut SquareFilter, form: &mut Form) {
        filter.window.fix(job, form);
    }

    #[inline(always)]
    fn sheets(
        images: &Images,
        filter: &SquareFilter,
        size: [u32; 2],
        room: &mut Room,
    ) -> Self::Sheets {
        room.sheet_to_fetch(filter.window.around(size, images.sources[0].channels))
    }

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(
        images: &Images,
        filter: &SquareFilter,
        tile: &Tile<WIDE>,
        sheet: Self::Sheets,
    ) {
        let channels = images.sources[0].channels;
        // SAFETY: these are its operands and its sheet. With one channel, the taps need no addresses of their own.
        unsafe {
            let source = filter.window.fetch(tile, images.sources[0], sheet);
            tile.share(
                [tile.size[0], 1],
                #[inline(always)]
                |x, _| match channels {
                    1 => Self::column(filter, (source, 1), (tile, images.outputs[0]), x),
                    _ => Self::column(filter, (source, channels), (tile, images.outputs[0]), x),
                },
            );
        }
    }
}
