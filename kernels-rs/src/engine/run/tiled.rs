//! The tiled kernel: the threads of a block make a [`Tile`] together, through sheets that they share.
//!
//! It is launched as a [gather](super::gather) is.

use super::contract::Item;
use super::gather::{Cover, GatherJob, Images};
use crate::arch;
use crate::engine::access::form::Form;
use crate::engine::access::image::Image;
use crate::engine::access::sheet::Room;
use crate::engine::access::tile::Tile;

/// How a kernel cuts up its work.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Tiling(Cover);

impl Tiling {
    /// A grid of `size` in tiles of `tile`, which are the same on every target. Neither is empty.
    pub fn fixed([width, rows]: [u32; 2], tile: [u32; 2]) -> Self {
        Self(Cover { tile_items: tile[0], ..Cover::new([width, rows, 1], tile[1]) })
    }

    /// The elements and the rows of `image`, where a CPU's tile can be several times as wide.
    pub fn of(image: Image, tile: [u32; 2]) -> Self {
        Self(Cover { widens: true, ..Self::fixed(image.flattened().size(), tile).0 })
    }

    /// The same for a kernel that reads what its outputs held, or leaves some of that.
    pub fn updating(self) -> Self {
        Self(Cover { overwrites: false, ..self.0 })
    }
}

/// A kernel that works in tiles.
///
/// # Safety
/// In any launch that it has given a tiling, it must access only the operands and its sheets, and
/// overwrite its outputs unless the tiling says otherwise. Within a phase, no thread may write a cell that
/// another uses, unless both do so atomically. Every launch must name the same choices in the same order, on
/// both targets.
pub unsafe trait Tiled {
    /// The kernel's second parameter. It must be `repr(C)`.
    type Params: Copy + Sync;
    /// What it keeps in shared memory.
    type Sheets;
    /// The elements of each source.
    const SOURCES: &'static [Item];
    /// The elements of each output.
    const OUTPUTS: &'static [Item];
    /// Whether all threads [fetch](Tile::fetch) before any other access to an operand. The launch then
    /// leaves it to that to await the previous kernel.
    const FETCHES_FIRST: bool = false;

    /// How to cut up the work, unless it cannot take these `images` and `params`.
    fn tiling(images: &Images, params: &Self::Params) -> Option<Tiling>;

    /// Names the choices of its [`Form`].
    #[inline(always)]
    fn fix(_job: &mut GatherJob, _params: &mut Self::Params, _form: &mut Form) {}

    /// Takes the sheets for a tile of `size`.
    fn sheets(
        images: &Images,
        params: &Self::Params,
        size: [u32; 2],
        room: &mut Room,
    ) -> Self::Sheets;

    /// Writes one tile. Its sheets start with any bits in them.
    ///
    /// # Safety
    /// The arguments must be the running kernel's own, and all threads of the tile must call.
    unsafe fn write<const WIDE: bool>(
        images: &Images,
        params: &Self::Params,
        tile: &Tile<WIDE>,
        sheets: Self::Sheets,
    );
}

/// The grid of `K`, unless it refuses the launch, or its sheets do not fit a GPU.
pub fn cover<K: Tiled>(images: &Images, params: &K::Params) -> Option<Cover> {
    let Tiling(cover) = K::tiling(images, params)?;
    let tile = [cover.tile_items, cover.patch_rows];
    let room_bytes = Room::needed_by(|room| K::sheets(images, params, tile, room));
    (room_bytes <= Room::MAX_BYTES).then_some(Cover { room_bytes, ..cover })
}

/// Writes the tile at `place` in the grid, with its sheets from `start` on.
///
/// # Safety
/// The arguments must be valid for `K`, with room for its sheets, and all threads of the tile must call.
#[inline(always)]
unsafe fn write_tile<K: Tiled, const WIDE: bool>(
    (images, params, cover): (&Images, &K::Params, &Cover),
    place: [u32; 2],
    (start, releases_early): (arch::SharedAddress, bool),
) {
    let [width, rows] = [cover.tile_items, cover.patch_rows];
    let [left, top] = [place[0] * width, place[1] * rows];
    let size = [width.min(cover.items - left), rows.min(cover.rows - top)];
    let sheets = K::sheets(images, params, [width, rows], &mut Room::at(start));
    // SAFETY: the caller's promise is the same.
    unsafe {
        K::write(
            images,
            params,
            &Tile::<WIDE> { corner: [left, top], size, releases_early },
            sheets,
        )
    }
}

/// The body of a tiled entry. The grid's x and y count tiles.
///
/// # Safety
/// `job` and `params` must be valid for `K`, and the block flat, with the cover's shared memory.
#[cfg(target_arch = "nvptx64")]
#[inline(always)]
pub unsafe fn run<K: Tiled, const REGISTERS: u32>(job: &GatherJob, params: &K::Params) {
    if REGISTERS > 0 {
        arch::limit_registers::<REGISTERS>();
    }
    let releases_early = job.overlap.begin();
    let ([across, down, _], launch) = (arch::block_index(), (&job.images, params, &job.cover));
    let room = arch::dynamic_shared_address();
    if !K::FETCHES_FIRST {
        arch::await_predecessor(releases_early);
    }
    // SAFETY: the caller's promise is the same.
    unsafe { write_tile::<K, false>(launch, [across, job.first[0] + down], (room, releases_early)) }
}

/// Whether this CPU's tiles are [wide](Tile).
#[cfg(not(target_arch = "nvptx64"))]
pub fn are_tiles_wide() -> bool {
    arch::has_vectors()
}

/// Runs a tiled kernel to its end. A CPU without vectors takes a GPU's tiles and items.
///
/// # Safety
/// `job` and `params` must be valid for `K`.
#[cfg(not(target_arch = "nvptx64"))]
pub unsafe fn run<K: Tiled>(job: &GatherJob, params: &K::Params, share: super::kernel::Share) {
    use std::cell::RefCell;

    use super::cpu::ForThreads;

    /// The most elements in a row of a wide tile, unless a GPU's has more.
    const WIDEST: u32 = 512;
    /// Elements in a band: enough work to repay waking another core.
    const BAND_ITEMS: u32 = 1 << 16;
    #[derive(Clone)]
    #[repr(C, align(64))]
    struct CacheLine([u8; 64]);
    thread_local!(static ROOM: RefCell<Vec<CacheLine>> = const { RefCell::new(Vec::new()) });

    let (mut cover, is_wide) = (job.cover, are_tiles_wide());
    if is_wide && cover.widens {
        let most = (WIDEST / cover.tile_items).max(1);
        cover.tile_items *= most.min(cover.items.div_ceil(cover.tile_items));
    }
    let size = [cover.tile_items, cover.patch_rows];
    let bytes = Room::needed_by(|room| K::sheets(&job.images, params, size, room)) as usize;
    let across = cover.items.div_ceil(cover.tile_items) as usize;
    let (tiles, shared) = (across * cover.patches_down() as usize, ForThreads(&job.images));
    let in_band = if cover.widens { BAND_ITEMS.div_ceil(size[0] * size[1]) as usize } else { 1 };
    share(tiles.div_ceil(in_band), &|band| {
        let room = ROOM.with_borrow_mut(|room| {
            room.resize(room.len().max(bytes.div_ceil(size_of::<CacheLine>())), CacheLine([0; _]));
            room.as_mut_ptr().cast()
        });
        // With local copies, the compiler can see that no store changes them.
        let (images, params) = (*shared.get(), *params);
        for tile in band * in_band..tiles.min((band + 1) * in_band) {
            let launch = (&images, &params, &cover);
            let place = [(tile % across) as u32, (tile / across) as u32];
            // SAFETY: the caller vouches for the job, a tile is one thread, and the room is that thread's.
            unsafe {
                match is_wide {
                    true => arch::with_vectors(
                        #[inline(always)]
                        || write_tile::<K, true>(launch, place, (room, false)),
                    ),
                    false => write_tile::<K, false>(launch, place, (room, false)),
                }
            }
        }
    });
}
