//! Counting values into bins.
//!
//! A tile counts in a sheet, and adds that to the output at its end. The sheet has several copies of each
//! *slot*, and neighbouring threads use different ones. So a flat image is no slower than noise.

use core::marker::PhantomData;

use gpu_kernels::Update;
use gpu_kernels::engine::access::cells::Cells;
use gpu_kernels::engine::access::form::Form;
use gpu_kernels::engine::access::lanes::{each, next_round};
use gpu_kernels::engine::access::sheet::{Room, Sheet};
use gpu_kernels::engine::access::tile::Tile;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::{GatherJob, Images};
use gpu_kernels::engine::run::tiled::{Tiled, Tiling};
use gpu_kernels::math::{floor, saturate_cast, widen};
use gpu_kernels::{Depth, Element};

use crate::MAX_CHANNELS;

/// The most bins of a channel.
pub const MAX_BINS: u32 = 1 << 16;
/// The most slots of one launch.
pub const MAX_SLOTS: u32 = 8192;
/// The rows that a thread has in flight.
const TOGETHER: u32 = 4;

/// Equal bins, as many as the output has columns.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Binning {
    /// Where the first starts, and where the last ends.
    pub range: [f64; 2],
    /// The bins in each unit.
    pub scale: f64,
    /// The first slot that this launch counts.
    pub first_slot: u32,
}

impl Binning {
    /// The slots of each channel. Bytes are counted as they are, and only their totals are put in bins.
    #[inline(always)]
    pub fn slots(depth: Depth, bins: u32) -> u32 {
        if depth == Depth::U8 { 256 } else { bins }
    }

    #[inline(always)]
    fn bin(&self, value: f64, bins: u32) -> Option<u32> {
        let [low, high] = self.range;
        let bin = saturate_cast::<i32>(floor(value * self.scale - low * self.scale));
        ((low <= value) & (value < high)).then_some(bin.max(0).min(bins as i32 - 1) as u32)
    }
}

/// Adds the counts of each channel of source 0 to a row of output 0. Source 1 may be a mask.
#[derive(Debug)]
pub struct Histogram<T, const N: usize>(PhantomData<T>);

impl<T: Element, const N: usize> Histogram<T, N> {
    /// The slots of this launch, and the copies of each.
    #[inline(always)]
    fn slots(images: &Images, binning: &Binning) -> [u32; 2] {
        let all = Binning::slots(T::DEPTH, images.outputs[0].width) * images.sources[0].channels;
        let first = if T::DEPTH == Depth::U8 { 0 } else { binning.first_slot };
        let slots = all.saturating_sub(first).clamp(1, MAX_SLOTS);
        [slots, 1 << (MAX_SLOTS / 2 / slots).clamp(1, 16).ilog2()]
    }
}

// SAFETY: every slot that is counted is one of the sheet's, and all counting is atomic.
unsafe impl<T: Element, const N: usize> Tiled for Histogram<T, N> {
    type Params = Binning;
    type Sheets = Sheet<u32, false>;
    const SOURCES: &[Item] = &[Item::gathered::<T>(1), Item::of::<u8>(1)];
    const OUTPUTS: &[Item] = &[Item::of::<i32>(1)];

    fn tiling(images: &Images, binning: &Binning) -> Option<Tiling> {
        /// The elements of a tile, with which a 4K image fills an H100.
        const ELEMENTS: u32 = 30 << 10;
        let ([source, mask, ..], counts) = (images.sources, images.outputs[0]);
        let fits = source.exists()
            && (!mask.exists() || mask.size() == source.size())
            && (counts.height, true) == (source.channels, source.channels <= MAX_CHANNELS)
            && counts.width <= MAX_BINS
            && (T::DEPTH != Depth::U8 || binning.first_slot == 0);
        let size = source.flattened().size();
        let width = size[0].next_multiple_of(N as u32).clamp(N as u32, ELEMENTS / TOGETHER);
        fits.then(|| {
            Tiling::fixed(size, [width, ELEMENTS / width / TOGETHER * TOGETHER]).updating()
        })
    }

    #[inline(always)]
    fn fix(job: &mut GatherJob, _: &mut Binning, form: &mut Form) {
        form.fix(&mut job.images.sources[0].channels);
        form.fix_presence(&mut job.images.sources[1]);
    }

    #[inline(always)]
    fn sheets(images: &Images, binning: &Binning, _: [u32; 2], room: &mut Room) -> Self::Sheets {
        let [slots, copies] = Self::slots(images, binning);
        room.sheet([slots * copies, 1])
    }

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(
        images: &Images,
        binning: &Binning,
        tile: &Tile<WIDE>,
        sheet: Self::Sheets,
    ) {
        let ([slots, copies], bins) = (Self::slots(images, binning), images.outputs[0].width);
        let (channels, in_channel) = (images.sources[0].channels, Binning::slots(T::DEPTH, bins));
        let ([left, top], [width, rows]) = (tile.corner, tile.size);
        // SAFETY: these are its operands and its sheet.
        unsafe {
            let (source, mask) =
                (Cells::<T>::new(images.sources[0]), Cells::<u8>::new(images.sources[1]));
            let pairs = sheet.cast::<u64>();
            tile.share([(slots * copies).div_ceil(2), 1], |pair, _| pairs.set(pair, 0, 0));
            tile.sync();
            tile.share(
                [width.div_ceil(N as u32), rows.div_ceil(TOGETHER)],
                #[inline(always)]
                |packet, group| {
                    let ([x, y], copy) =
                        ([packet * N as u32, group * TOGETHER], packet & (copies - 1));
                    let count = |element: T, channel_start: u32| {
                        let slot = match T::DEPTH {
                            Depth::U8 => Some(channel_start + widen::<T, i32>(element) as u32),
                            _ => binning
                                .bin(element.as_f64(), bins)
                                .map(|bin| (channel_start + bin).wrapping_sub(binning.first_slot))
                                .filter(|&slot| slot < slots),
                        };
                        slot.map(|slot| sheet.update(slot * copies + copy, 0, Update::Add(1)));
                    };
                    let (mut pixel, mut channel) = ((left + x) / channels, (left + x) % channels);
                    let mut next_element = || {
                        let own = (pixel, channel * in_channel);
                        (pixel, channel) = if channel + 1 == channels {
                            (pixel + 1, 0)
                        } else {
                            (pixel, channel + 1)
                        };
                        own
                    };
                    if x + N as u32 <= width && y + TOGETHER <= rows && !images.sources[1].exists()
                    {
                        let elements =
                            source.runs::<N, { TOGETHER as usize }>([left + x, top + y], [0, 1]);
                        let starts: [u32; N] = each(|_| next_element().1);
                        for row in &elements {
                            (0..N).for_each(|lane| count(row[lane], starts[lane]));
                        }
                        return;
                    }
                    let mut column = x;
                    while column < width.min(x + N as u32) {
                        let (pixel, start) = next_element();
                        let elements: [_; TOGETHER as usize] = each(|row| {
                            let y = top + y + row as u32;
                            (
                                source.get(left + column, y),
                                !images.sources[1].exists() || mask.get(pixel, y) != 0,
                            )
                        });
                        for row in 0..TOGETHER as usize {
                            if elements[row].1 && y + (row as u32) < rows {
                                count(elements[row].0, start);
                            }
                        }
                        column = next_round(column);
                    }
                },
            );
            tile.sync();
            tile.share([slots, 1], |slot, _| {
                // Each thread starts at another copy, and so in another bank.
                let of_copy =
                    |turn: u32| sheet.get(slot * copies + ((slot / 2 + turn) & (copies - 1)), 0);
                let (total, slot) = (
                    (0..copies).fold(0, |sum, turn| sum + of_copy(turn)),
                    binning.first_slot + slot,
                );
                let (channel, place) = (slot / in_channel, slot % in_channel);
                let bin = if T::DEPTH == Depth::U8 {
                    binning.bin(place.into(), bins)
                } else {
                    Some(place)
                };
                if let (Some(bin), 1..) = (bin, total) {
                    Cells::<u32>::new(images.outputs[0]).update(bin, channel, Update::Add(total));
                }
            });
        }
    }
}
