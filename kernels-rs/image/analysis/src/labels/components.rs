//! Labelling connected components.
//!
//! A *run* is neighbouring set bits within one word, and its *rank* says how many come before it there.
//! Each run is a node, numbered in raster order. The parent of a node is at its word's column and its rank's
//! row, so an image with few runs touches little memory. The last row has a bit for each root.
//!
//! Tiles first join their own runs in a sheet, and then those across their seams.

use gpu_kernels::Update;
use gpu_kernels::engine::access::cells::Cells;
use gpu_kernels::engine::access::image::Image;
use gpu_kernels::engine::access::lanes::{each, next_round};
use gpu_kernels::engine::access::sheet::{Room, Sheet};
use gpu_kernels::engine::access::tile::Tile;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::Images;
use gpu_kernels::engine::run::tiled::{Tiled, Tiling};

use super::bits::{Numbers, WORDS};
use super::forest::Forest;

/// The most runs in a word.
pub const RANKS: u32 = 16;
/// The words and the rows of a tile.
const TILE: [u32; 2] = [8, 32];

/// The parameters of these kernels.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Shape {
    /// The words in a row of the image, and its rows.
    pub size: [u32; 2],
    /// Whether pixels that meet at a corner are connected.
    pub has_corners: bool,
}

impl Shape {
    /// Its tiles, if it has the words of `bits`, and the number of each node fits a word.
    fn tiling(&self, bits: Image) -> Option<Tiling> {
        let words = self.size[0].checked_mul(self.size[1])?;
        (bits.size() == [words, 1] && words <= u32::MAX / RANKS)
            .then_some(Tiling::fixed(self.size, TILE))
    }

    #[inline(always)]
    fn node(&self, [x, y]: [u32; 2], rank: u32) -> u32 {
        (y * self.size[0] + x) * RANKS + rank
    }

    /// The word at `x` and `y`, or 0 outside the image.
    #[inline(always)]
    fn word(&self, bits: Cells<u32>, [x, y]: [u32; 2]) -> u32 {
        let word = bits.get(y.wrapping_mul(self.size[0]).wrapping_add(x), 0);
        if (x < self.size[0]) & (y < self.size[1]) { word } else { 0 }
    }
}

/// The first bit of each run.
#[inline(always)]
fn starts(word: u32) -> u32 {
    word & !(word << 1)
}

/// The rank of the run that has `bit`.
#[inline(always)]
fn rank_at(word: u32, bit: u32) -> u32 {
    (starts(word) << (31 - bit)).count_ones().wrapping_sub(1) % RANKS
}

#[inline(always)]
fn first_run(word: u32) -> u32 {
    word & !word.wrapping_add(word & word.wrapping_neg())
}

/// Gives `work` the rank and the bits of each run.
#[inline(always)]
fn each_run(mut word: u32, mut work: impl FnMut(u32, u32)) {
    let mut rank = 0;
    while word != 0 {
        work(rank, first_run(word));
        (word, rank) = (word ^ first_run(word), next_round(rank));
    }
}

/// The words that come before one and can touch it.
#[derive(Clone, Copy)]
struct Neighbours {
    /// To its left, above that, above it, and to the right of that.
    words: [u32; 4],
    place: [u32; 2],
    has_corners: bool,
}

impl Neighbours {
    #[inline(always)]
    fn place_of([x, y]: [u32; 2], index: u32) -> [u32; 2] {
        [(x + index.max(1)).wrapping_sub(2), y.wrapping_sub(index.min(1))]
    }

    /// Those of `place` that are in its own tile, or else those that are not.
    #[inline(always)]
    fn of(bits: Cells<u32>, shape: &Shape, place: [u32; 2], are_in_tile: bool) -> Self {
        let words = each(|index| {
            let other = Self::place_of(place, index as u32);
            let is_in_tile = (other[0] / TILE[0], other[1] / TILE[1])
                == (place[0] / TILE[0], place[1] / TILE[1]);
            if is_in_tile == are_in_tile { shape.word(bits, other) } else { 0 }
        });
        Self { words, place, has_corners: shape.has_corners }
    }

    /// Gives `join` the place and the rank of each of their runs that touches `run`.
    #[inline(always)]
    fn touching(&self, run: u32, join: impl Fn([u32; 2], u32)) {
        let [left, above_left, above, above_right] = self.words;
        let corners = u32::from(self.has_corners).wrapping_neg();
        // One bit for each such run above, and one for each other word that has one.
        let mut above_bits = starts(above & (run | (run << 1 | run >> 1) & corners));
        // A join is left out where the pixels between make it anyway, as they do all through a solid shape.
        let (has_left, has_above_left) = (left >> 31, above_left >> 31);
        let mut others = (has_left & run & !(has_above_left & above))
            | (has_above_left & run & corners & !(has_left | above)) << 1
            | (above_right & (run & !above) >> 31 & corners) << 3;
        while above_bits | others != 0 {
            let (index, rank) = match others.trailing_zeros() {
                0 => (0, rank_at(left, 31)),
                1 => (1, rank_at(above_left, 31)),
                3 => (3, 0),
                _ => (2, rank_at(above, above_bits.trailing_zeros())),
            };
            match others {
                0 => above_bits &= above_bits - 1,
                _ => others &= others - 1,
            }
            join(Self::place_of(self.place, index), rank);
        }
    }
}

/// # Safety
/// `parents` must be an output, to which all access meanwhile is atomic.
#[inline(always)]
unsafe fn forest_in(parents: Image) -> Forest<impl Fn(u32, Update) -> u32> {
    // SAFETY: the caller's promise is the same.
    Forest(move |node: u32, update| unsafe {
        Cells::new(parents).update(node / RANKS, node % RANKS, update)
    })
}

/// Gives each run of source 0 the first run that it is connected to within its tile, as its parent in output 0.
#[derive(Debug)]
pub struct JoinTiles;

// SAFETY: an item has one word. While they join, all use the sheet atomically, and its cells hold only the
// tile's own nodes.
unsafe impl Tiled for JoinTiles {
    type Params = Shape;
    type Sheets = Sheet<u32, false>;
    const SOURCES: &[Item] = &[WORDS];
    const OUTPUTS: &[Item] = &[WORDS];

    fn tiling(images: &Images, shape: &Shape) -> Option<Tiling> {
        shape.tiling(images.sources[0]).map(Tiling::updating)
    }

    #[inline(always)]
    fn sheets(_: &Images, _: &Shape, _: [u32; 2], room: &mut Room) -> Self::Sheets {
        room.sheet([TILE[0] * TILE[1], RANKS])
    }

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(
        images: &Images,
        shape: &Shape,
        tile: &Tile<WIDE>,
        sheet: Self::Sheets,
    ) {
        let local =
            |[x, y]: [u32; 2], rank: u32| (y % TILE[1] * TILE[0] + x % TILE[0]) * RANKS + rank;
        // SAFETY: these are its operands and its sheet.
        unsafe {
            let (bits, parents) = (Cells::new(images.sources[0]), Cells::new(images.outputs[0]));
            let forest =
                Forest(|node: u32, update| sheet.update(node / RANKS, node % RANKS, update));
            let place = |x: u32, y: u32| [tile.corner[0] + x, tile.corner[1] + y];
            tile.share(
                TILE,
                #[inline(always)]
                |x, y| {
                    let node = |rank: u32| local(place(x, y), rank);
                    each_run(shape.word(bits, place(x, y)), |rank, _| {
                        sheet.set(node(0) / RANKS, rank, node(rank))
                    });
                },
            );
            tile.sync();
            tile.share(
                TILE,
                #[inline(always)]
                |x, y| {
                    let neighbours = Neighbours::of(bits, shape, place(x, y), true);
                    each_run(
                        shape.word(bits, place(x, y)),
                        #[inline(always)]
                        |rank, run| {
                            let own = local(place(x, y), rank);
                            neighbours.touching(
                                run,
                                #[inline(always)]
                                |other, rank| forest.join(own, local(other, rank)),
                            );
                        },
                    );
                },
            );
            tile.sync();
            tile.share(
                TILE,
                #[inline(always)]
                |x, y| {
                    each_run(
                        shape.word(bits, place(x, y)),
                        #[inline(always)]
                        |rank, _| {
                            let root = forest.root(local(place(x, y), rank));
                            let at = place(root / RANKS % TILE[0], root / RANKS / TILE[0]);
                            parents.set(
                                shape.node(place(x, y), 0) / RANKS,
                                rank,
                                shape.node(at, root % RANKS),
                            );
                        },
                    );
                },
            );
        }
    }
}

/// Joins the runs that touch across the top and the sides of each tile.
#[derive(Debug)]
pub struct JoinSeams;

// SAFETY: it uses its output only atomically.
unsafe impl Tiled for JoinSeams {
    type Params = Shape;
    type Sheets = ();
    const SOURCES: &[Item] = &[WORDS];
    const OUTPUTS: &[Item] = &[WORDS];

    fn tiling(images: &Images, shape: &Shape) -> Option<Tiling> {
        JoinTiles::tiling(images, shape)
    }

    fn sheets(_: &Images, _: &Shape, _: [u32; 2], _: &mut Room) {}

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(images: &Images, shape: &Shape, tile: &Tile<WIDE>, (): ()) {
        const ON_TOP: u32 = TILE[0] * RANKS;
        // SAFETY: these are its operands.
        let (bits, forest) =
            unsafe { (Cells::new(images.sources[0]), forest_in(images.outputs[0])) };
        // An item is one run of the top row, or the run at one end of a later row.
        tile.share(
            [ON_TOP + 2 * (TILE[1] - 1), 1],
            #[inline(always)]
            |item, _| {
                let [x, y] = match item.checked_sub(ON_TOP) {
                    None => [item / RANKS, 0],
                    Some(end) => [end % 2 * (TILE[0] - 1), 1 + end / 2],
                };
                let place = [tile.corner[0] + x, tile.corner[1] + y];
                let word = shape.word(bits, place);
                let rank = if y == 0 {
                    item % RANKS
                } else if x == 0 {
                    0
                } else {
                    rank_at(word, 31)
                };
                let run = first_run((0..rank).fold(word, |later, _| later ^ first_run(later)));
                Neighbours::of(bits, shape, place, false).touching(
                    run,
                    #[inline(always)]
                    |other, other_rank| {
                        forest.join(shape.node(place, rank), shape.node(other, other_rank));
                    },
                );
            },
        );
    }
}

/// Makes each run's root its parent, and sets the bits of the roots.
#[derive(Debug)]
pub struct FindRoots;

// SAFETY: it uses its output only atomically.
unsafe impl Tiled for FindRoots {
    type Params = ();
    type Sheets = ();
    const SOURCES: &[Item] = &[WORDS];
    const OUTPUTS: &[Item] = &[WORDS];

    fn tiling(images: &Images, (): &()) -> Option<Tiling> {
        let bits = images.sources[0];
        (bits.height == 1 && bits.width <= u32::MAX / RANKS)
            .then_some(Tiling::of(bits, [256, 1]).updating())
    }

    fn sheets(_: &Images, (): &(), _: [u32; 2], _: &mut Room) {}

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(images: &Images, (): &(), tile: &Tile<WIDE>, (): ()) {
        // SAFETY: these are its operands.
        let (bits, forest) =
            unsafe { (Cells::new(images.sources[0]), forest_in(images.outputs[0])) };
        tile.share(
            tile.size,
            #[inline(always)]
            |index, _| {
                let (word, mut roots) = (tile.corner[0] + index, 0);
                // The runs of a word often have one parent, whose root is then found only once.
                let (mut last_parent, mut root) = (u32::MAX, 0);
                each_run(
                    bits.get(word, 0),
                    #[inline(always)]
                    |rank, _| {
                        let node = word * RANKS + rank;
                        let parent = forest.0(node, Update::Read);
                        if parent != last_parent {
                            root = if parent < node { forest.root(parent) } else { node };
                            last_parent = parent;
                        }
                        if root < parent {
                            forest.0(node, Update::Min(root));
                        }
                        roots |= u32::from(root == node) << rank;
                    },
                );
                // SAFETY: this is atomic too. The nearest row is the last.
                unsafe {
                    Cells::new(images.outputs[0]).update(word, u32::MAX, Update::Write(roots))
                };
            },
        );
    }
}

/// Writes the label of each pixel, from the bits, the parents, and the `Numbers` of the roots.
#[derive(Debug)]
pub struct Paint;

// SAFETY: an item of the first phase has one word's cells, and one of the second has four pixels.
unsafe impl Tiled for Paint {
    type Params = Shape;
    /// For each word, the labels of its runs, and then itself.
    type Sheets = Sheet<u32, true>;
    const SOURCES: &[Item] = &[WORDS; 4];
    const OUTPUTS: &[Item] = &[Item::of::<i32>(1)];

    fn tiling(images: &Images, shape: &Shape) -> Option<Tiling> {
        let [width, height] = images.outputs[0].size();
        let fits = images.sources[3].exists() && [width.div_ceil(32), height] == shape.size;
        shape.tiling(images.sources[0]).filter(|_| fits)
    }

    #[inline(always)]
    fn sheets(_: &Images, _: &Shape, _: [u32; 2], room: &mut Room) -> Self::Sheets {
        room.sheet([RANKS + 1, TILE[0] * TILE[1]])
    }

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(
        images: &Images,
        shape: &Shape,
        tile: &Tile<WIDE>,
        sheet: Self::Sheets,
    ) {
        let ([bits, parents, counted, pages], [left, top]) = (images.sources, tile.corner);
        // SAFETY: these are its operands and its sheet.
        unsafe {
            let (parents, numbers) = (Cells::<u32>::new(parents), Numbers::new(counted, pages));
            tile.share(
                TILE,
                #[inline(always)]
                |x, y| {
                    let word = shape.word(Cells::new(bits), [left + x, top + y]);
                    sheet.set(RANKS, y * TILE[0] + x, word);
                    each_run(
                        word,
                        #[inline(always)]
                        |rank, _| {
                            let root =
                                parents.get(shape.node([left + x, top + y], 0) / RANKS, rank);
                            sheet.set(
                                rank,
                                y * TILE[0] + x,
                                numbers.of(root / RANKS, root % RANKS),
                            );
                        },
                    );
                },
            );
            tile.sync();
            tile.share(
                [8 * TILE[0], tile.size[1]],
                #[inline(always)]
                |quad, y| {
                    let row = y * TILE[0] + quad / 8;
                    let (word, first) = (sheet.get(RANKS, row), quad % 8 * 4);
                    let labels: [u32; 4] = each(|lane| match first + lane as u32 {
                        bit if word >> bit & 1 == 1 => sheet.get(rank_at(word, bit), row),
                        _ => 0,
                    });
                    Cells::new(images.outputs[0]).set_run(32 * left + 4 * quad, top + y, labels);
                },
            );
        }
    }
}
