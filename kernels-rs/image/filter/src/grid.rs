//! Filters with a weight for each pixel of their window.

use core::marker::PhantomData;

use gpu_kernels::engine::access::lanes::next_round;
use gpu_kernels::engine::access::sheet::{Room, Sheet};
use gpu_kernels::engine::access::tile::Tile;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::Images;
use gpu_kernels::engine::run::tiled::{Tiled, Tiling};

use crate::arithmetic::Arithmetic;
use crate::filter::{Filter, LANES, MAX_WEIGHTS, RUN};
use crate::run::{Rows, slide};

/// Source 0 through `A`. The weights go column by column, and one of 0 leaves its pixel out.
#[derive(Debug)]
pub struct Grid<A>(PhantomData<A>);

impl<A: Arithmetic<Weight = f32>> Grid<A> {
    /// The tile in items of `R` rows of `N` elements, each of which slides down the window's columns.
    ///
    /// # Safety
    /// As for [`Tiled::write`], with the source fetched.
    #[inline(always)]
    unsafe fn in_items<const WIDE: bool, const R: usize, const N: usize>(
        launch @ (tile, images, filter): (&Tile<WIDE>, &Images, &Filter),
        source: Sheet<A::Element, false>,
    ) {
        let ([across, down], channels) = (filter.window.size, images.sources[0].channels);
        let counts = [tile.size[0].div_ceil(N as u32), tile.size[1].div_ceil(R as u32)];
        tile.share(
            counts,
            #[inline(always)]
            |x, y| {
                let (x, y) = (x * N as u32, y * R as u32);
                let (mut totals, mut column) = ([[A::NOTHING; N]; R], 0);
                // SAFETY: the sheet has the windows of whole items, and the tiling has counted the weights.
                unsafe {
                    while column < across {
                        let line = Rows::of(source.at(x + column * channels, y), A::of);
                        totals =
                            slide::<A, R, N>(totals, line, (down, u32::MAX), |first, further| {
                                Some(filter.weight(column * down + first, further))
                                    .filter(|&it| it != 0.0)
                            });
                        column = next_round(column);
                    }
                    A::put(launch, [x, y], totals);
                }
            },
        );
    }
}

// SAFETY: a tile is whole items, which only read the sheet and write their own elements.
unsafe impl<A: Arithmetic<Weight = f32>> Tiled for Grid<A> {
    type Params = Filter;
    type Sheets = Sheet<A::Element, false>;
    const SOURCES: &[Item] = A::SOURCES;
    const OUTPUTS: &[Item] = A::OUTPUTS;

    fn tiling(images: &Images, filter: &Filter) -> Option<Tiling> {
        let (source, [across, down]) = (filter.window.source(images)?, filter.window.size);
        let room = |size| Room::needed_by(|room| Self::sheets(images, filter, size, room));
        let tile = filter.window.best_tile(source, room)?;
        (across.saturating_mul(down) as usize <= MAX_WEIGHTS && A::can_put(images, filter))
            .then_some(Tiling::of(source, tile))
    }

    #[inline(always)]
    fn sheets(images: &Images, filter: &Filter, size: [u32; 2], room: &mut Room) -> Self::Sheets {
        room.sheet_to_fetch(filter.window.around(size, images.sources[0].channels))
    }

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(
        images: &Images,
        filter: &Filter,
        tile: &Tile<WIDE>,
        sheet: Self::Sheets,
    ) {
        // SAFETY: the caller's promise is the same.
        unsafe {
            let source = filter.window.fetch(tile, images.sources[0], sheet);
            match WIDE {
                true => Self::in_items::<WIDE, 1, LANES>((tile, images, filter), source),
                false => Self::in_items::<WIDE, RUN, 1>((tile, images, filter), source),
            }
        }
    }
}
