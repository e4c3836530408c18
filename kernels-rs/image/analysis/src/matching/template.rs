//! Preparing a template of bytes, which is source 0. Source 1 may be its mask, with one channel or the template's.

use gpu_kernels::engine::access::cells::Cells;
use gpu_kernels::engine::access::lanes::each;
use gpu_kernels::engine::access::sheet::Room;
use gpu_kernels::engine::access::tile::Tile;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::Images;
use gpu_kernels::engine::run::tiled::{Tiled, Tiling};

use crate::{MAX_CHANNELS, MAX_PIXELS};

/// A template and its mask.
#[derive(Clone, Copy)]
struct Masked<'a>(&'a Images);

impl Masked<'_> {
    fn is_valid(self) -> bool {
        let [template, mask, ..] = self.0.sources;
        (1..=MAX_CHANNELS).contains(&template.channels)
            && u64::from(template.width) * u64::from(template.height) <= MAX_PIXELS as u64
            && template.width <= 1 << 24
            && (!mask.exists() || mask.size() == template.size())
    }

    /// Whether it has that element, and the mask selects it.
    ///
    /// # Safety
    /// The images must be the running kernel's.
    #[inline(always)]
    unsafe fn has(self, [x, y]: [u32; 2], channel: u32) -> bool {
        let [template, mask, ..] = self.0.sources;
        let is_set = || {
            // SAFETY: the caller's promise is the same.
            let cells = unsafe { Cells::<u8>::new(mask) };
            cells.get(x * mask.channels + channel.min(mask.channels - 1), y) != 0
        };
        x < template.width && y < template.height && (!mask.exists() || is_set())
    }

    /// That element, or else 0.
    ///
    /// # Safety
    /// The same.
    #[inline(always)]
    unsafe fn get(self, [x, y]: [u32; 2], channel: u32) -> u8 {
        let template = self.0.sources[0];
        // SAFETY: the caller's promise is the same.
        unsafe {
            let element = Cells::new(template)
                .get(x.wrapping_mul(template.channels).wrapping_add(channel), y);
            if self.has([x, y], channel) { element } else { 0 }
        }
    }
}

/// The pixels of zeros before each row of a table.
pub const MARGIN: u32 = 32;

/// The entries at the start of each row of an outline: how many corners follow, and then as `f64` the
/// count of the selected elements, its reciprocal, their sum and the sum of their squares.
pub const FACTS: u32 = 5;

/// A place where the outline of the mask turns.
///
/// A masked window's sum is that of the integral at each corner, times its weight. A rectangle has four.
#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub(super) place: [u32; 2],
    /// From −2 to 2.
    pub(super) weight: i32,
}

impl Corner {
    #[inline(always)]
    fn to_bits(self) -> u64 {
        u64::from(self.place[1]) << 32 | u64::from(self.place[0] << 3 | self.weight as u32 & 7)
    }

    #[inline(always)]
    pub(super) fn from_bits(bits: u64) -> Self {
        Self { place: [bits as u32 >> 3, (bits >> 32) as u32], weight: (bits as i32) << 29 >> 29 }
    }
}

/// The items of a phase. Each takes every so manyth element.
const ITEMS: u32 = 1024;

/// Output 0 gets the *outline*: a row for each channel, with its [`FACTS`], its corners, and then zeros.
///
/// Output 1 gets the *table*: the masked template's four bytes from each of its bytes on, with zeros around each row.
#[derive(Debug)]
pub struct Prepare;

// SAFETY: a tile has one row of either output, and writes each entry of it once.
unsafe impl Tiled for Prepare {
    type Params = ();
    type Sheets = ();
    const SOURCES: &[Item] = &[Item::gathered::<u8>(1); 2];
    const OUTPUTS: &[Item] = &[Item::of::<f64>(1), Item::of::<i32>(1)];

    fn tiling(images: &Images, (): &()) -> Option<Tiling> {
        let (channels, [outline, table, _]) = (images.sources[0].channels, images.outputs);
        (Masked(images).is_valid() && outline.height == channels)
            .then(|| Tiling::fixed([1, channels + table.height], [1; 2]))
    }

    fn sheets(_: &Images, (): &(), _: [u32; 2], _: &mut Room) {}

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(images: &Images, (): &(), tile: &Tile<WIDE>, (): ()) {
        // SAFETY: the caller's promise is the same, and all threads have the same row.
        unsafe {
            match tile.corner[1].checked_sub(images.sources[0].channels) {
                None => Self::outline(images, tile),
                Some(y) => Self::table(images, tile, y),
            }
        }
    }
}

impl Prepare {
    /// Writes row `y` of the table. It is unsafe as [`Tiled::write`] is.
    #[inline(always)]
    unsafe fn table<const WIDE: bool>(images: &Images, tile: &Tile<WIDE>, y: u32) {
        let (channels, table) = (images.sources[0].channels, images.outputs[1]);
        // SAFETY: these are its operands, and each item has its own words.
        tile.share([ITEMS.min(table.width), 1], |item, _| unsafe {
            let byte = |at: u32| {
                Masked(images).get([(at / channels).wrapping_sub(MARGIN), y], at % channels)
            };
            for x in (item..table.width).step_by(ITEMS as usize) {
                Cells::new(table).set(
                    x,
                    y,
                    u32::from_le_bytes(each(|further| byte(x + further as u32))),
                );
            }
        });
    }

    /// Writes the outline of the tile's channel. It is unsafe in the same way.
    #[inline(always)]
    unsafe fn outline<const WIDE: bool>(images: &Images, tile: &Tile<WIDE>) {
        /// The elements that an item has in flight.
        const TOGETHER: u32 = 4;
        let (template, channel, [width, height]) =
            (Masked(images), tile.corner[1], images.sources[0].size());
        // SAFETY: these are its operands.
        unsafe {
            let row = Cells::<u64>::new(images.outputs[0]);
            let add = |a: [u64; 3], b: [u64; 3]| each(|at| a[at] + b[at]);
            let moments = |index: u32| {
                let place = [index % width, index / width];
                let value = u64::from(template.get(place, channel));
                [template.has(place, channel).into(), value, value * value]
            };
            let of_item = |item: u32, _| {
                let firsts = (item..width * height).step_by((TOGETHER * ITEMS) as usize);
                firsts.fold([0; 3], |totals, first| {
                    let found: [_; TOGETHER as usize] =
                        each(|turn| moments(first + turn as u32 * ITEMS));
                    found.into_iter().fold(totals, add)
                })
            };
            let [count, sum, squares] =
                tile.fold([ITEMS, 1], of_item, add).map(|total| total as f64);

            // Without a mask, only the four outer places can be corners.
            let [across, down] =
                if images.sources[1].exists() { [width + 1, height + 1] } else { [2; 2] };
            let corner = |index: u32| {
                let [x, y] = [
                    index % across * (width / (across - 1)),
                    index / across * (height / (down - 1)),
                ];
                let has = |left: u32, up: u32| {
                    i32::from(template.has([x.wrapping_sub(left), y.wrapping_sub(up)], channel))
                };
                Corner { place: [x, y], weight: has(0, 0) - has(1, 0) - has(0, 1) + has(1, 1) }
            };
            let is_corner = |index: u32| u32::from(corner(index).weight != 0);
            let corners =
                tile.scan(across * down, is_corner, u32::wrapping_add, |index, before, own| {
                    if own == 1 {
                        row.set(FACTS + before, channel, corner(index).to_bits());
                    }
                });
            tile.share([ITEMS, 1], |item, _| {
                (FACTS + corners + item..row.size()[0])
                    .step_by(ITEMS as usize)
                    .for_each(|x| row.set(x, channel, 0));
                if item == 0 {
                    let facts = [count, 1.0 / count.max(1.0), sum, squares];
                    row.set(0, channel, corners.into());
                    (0..4).for_each(|at| row.set(1 + at as u32, channel, facts[at].to_bits()));
                }
            });
        }
    }
}
