//! Picking the best places of a map, each at least some distance from those before it.

use gpu_kernels::engine::access::cells::Cells;
use gpu_kernels::engine::access::lanes::{each, next_round};
use gpu_kernels::engine::access::sheet::Room;
use gpu_kernels::engine::access::tile::Tile;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::Images;
use gpu_kernels::engine::run::reduce::{NOTHING, number};
use gpu_kernels::engine::run::report::Reporting;
use gpu_kernels::engine::run::tiled::{Tiled, Tiling};

use super::scores::{Key, Matching, OUTPUTS, TILE};

/// The parameters of [`Pick`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Picking {
    /// Those that made the map.
    pub matching: Matching,
    /// The furthest that a place which is too near can be along one axis.
    pub reach: u32,
    /// The greatest square of a distance that is too near.
    pub too_near: u64,
}

/// Reports each pick as its score, and its y and x as the halves of a word, or else as [`NOTHING`]. It takes
/// the outputs of matching, and strikes out of them what is too near. One pick needs no map.
#[derive(Debug)]
pub struct Pick;

// SAFETY: there is one tile. Each phase has an item for each cell that it writes, and reads no other's.
unsafe impl Tiled for Pick {
    type Params = Reporting<Picking>;
    type Sheets = ();
    const SOURCES: &[Item] = &[];
    const OUTPUTS: &[Item] = OUTPUTS;

    fn tiling(images: &Images, picks: &Reporting<Picking>) -> Option<Tiling> {
        let matching = picks.own.matching;
        let fits =
            matching.tiling(images).is_some() && (picks.count() == 1 || images.outputs[1].exists());
        fits.then_some(Tiling::fixed([1; 2], [1; 2]).updating())
    }

    fn sheets(_: &Images, _: &Reporting<Picking>, _: [u32; 2], _: &mut Room) {}

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(
        images: &Images,
        picks: &Reporting<Picking>,
        tile: &Tile<WIDE>,
        (): (),
    ) {
        /// The items of a phase over the keys. Each takes every so manyth.
        const ITEMS: u32 = 1024;
        let Picking { matching, reach, too_near } = picks.own;
        let (places, [across, down], mut pick) = (matching.places, matching.tiles(), 0);
        // SAFETY: these are its operands, and all threads get the same key, so they take the same branches.
        unsafe {
            let (keys, map) =
                (Cells::<Key>::new(images.outputs[0]), Cells::<f32>::new(images.outputs[1]));
            while pick < picks.count() {
                let of_item = |item: u32, _| {
                    (item..across * down)
                        .step_by(ITEMS as usize)
                        .fold(0, |best, at| keys.get(at % across, at / across).max(best))
                };
                let best @ 1.. = tile.fold([ITEMS, 1], of_item, Key::max) else { break };
                let (score, centre) = matching.unpack(best);
                tile.share([1; 2], |_, _| {
                    picks.report(
                        pick,
                        [number(score.into()), u64::from(centre[1]) << 32 | u64::from(centre[0])],
                    )
                });
                pick = next_round(pick);
                if pick == picks.count() {
                    break;
                }
                let [columns, rows]: [[u32; 2]; 2] = each(|axis| {
                    let last = centre[axis].saturating_add(reach).min(places[axis] - 1);
                    [centre[axis].saturating_sub(reach) / TILE[axis], last / TILE[axis] + 1]
                });
                for row in rows[0]..rows[1] {
                    for column in columns[0]..columns[1] {
                        let strike = |x: u32, y: u32| {
                            let [x, y] = [column * TILE[0] + x, row * TILE[1] + y];
                            let square = |gap: u32| u64::from(gap) * u64::from(gap);
                            if square(x.abs_diff(centre[0])) + square(y.abs_diff(centre[1]))
                                <= too_near
                            {
                                map.set(x, y, f32::NAN);
                            }
                            if x < places[0] && y < places[1] {
                                matching.key(map.get(x, y), [x, y])
                            } else {
                                0
                            }
                        };
                        let left = tile.fold(TILE, strike, Key::max);
                        tile.share([1; 2], |_, _| keys.set(column, row, left));
                    }
                }
                tile.sync();
            }
            tile.share([ITEMS, 1], |item, _| {
                (pick.saturating_add(item)..picks.count())
                    .step_by(ITEMS as usize)
                    .for_each(|index| picks.report(index, NOTHING));
            });
        }
    }
}
