//! What a histogram says about the levels of its image: how to spread them, and where to cut them.

use gpu_kernels::Element;
use gpu_kernels::engine::access::cells::Cells;
use gpu_kernels::engine::access::sheet::Room;
use gpu_kernels::engine::access::tile::Tile;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::Images;
use gpu_kernels::engine::run::reduce::number;
use gpu_kernels::engine::run::report::Reporting;
use gpu_kernels::engine::run::tiled::{Tiled, Tiling};

use crate::histogram::MAX_BINS;

/// The first of `count` indices for which `holds` does, or `u32::MAX`.
///
/// # Safety
/// As for [`Tile::fold`].
#[inline(always)]
unsafe fn first<const WIDE: bool>(
    tile: &Tile<WIDE>,
    count: u32,
    holds: impl Fn(u32) -> bool,
) -> u32 {
    // SAFETY: the caller's promise is the same.
    !unsafe { tile.fold([count, 1], |index, _| if holds(index) { !index } else { 0 }, u32::max) }
}

/// The table that equalises an image, from a row of 256 counts for each of its channels.
#[derive(Debug)]
pub struct Equalise;

// SAFETY: a tile has one channel, and writes each entry of it once.
unsafe impl Tiled for Equalise {
    type Params = ();
    type Sheets = ();
    const SOURCES: &[Item] = &[Item::of::<i32>(1)];
    const OUTPUTS: &[Item] = &[Item::gathered::<u8>(1)];

    fn tiling(images: &Images, (): &()) -> Option<Tiling> {
        let (counts, table) = (images.sources[0], images.outputs[0]);
        (table.size() == [256, 1] && counts.size() == [256, table.channels])
            .then_some(Tiling::fixed([1, table.channels], [1; 2]))
    }

    fn sheets(_: &Images, (): &(), _: [u32; 2], _: &mut Room) {}

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(images: &Images, (): &(), tile: &Tile<WIDE>, (): ()) {
        let (channel, channels) = (tile.corner[1], images.outputs[0].channels);
        // SAFETY: these are its operands.
        unsafe {
            let (counts, table) =
                (Cells::<u32>::new(images.sources[0]), Cells::new(images.outputs[0]));
            let darkest = first(tile, 256, |level| counts.get(level, channel) > 0);
            // The darkest level becomes 0, so its own pixels do not count.
            let count = |level: u32| if level > darkest { counts.get(level, channel) } else { 0 };
            let total = tile.fold([256, 1], |level, _| count(level), u32::wrapping_add);
            tile.scan(256, count, u32::wrapping_add, |level, before, own| {
                let spread =
                    u8::round_from_f32(before.wrapping_add(own) as f32 * (255.0 / total as f32));
                table.set(
                    level * channels + channel,
                    0,
                    if total == 0 { darkest as u8 } else { spread },
                );
            });
        }
    }
}

/// Reports Otsu's threshold of one row of counts. Output 0 gets the merit of each level.
#[derive(Debug)]
pub struct Otsu;

// SAFETY: there is one tile. It writes each merit once, a phase before it reads any.
unsafe impl Tiled for Otsu {
    type Params = Reporting<()>;
    type Sheets = ();
    const SOURCES: &[Item] = &[Item::of::<i32>(1)];
    const OUTPUTS: &[Item] = &[Item::of::<f64>(1)];

    fn tiling(images: &Images, _: &Reporting<()>) -> Option<Tiling> {
        let size = images.sources[0].size();
        (matches!(size, [..=MAX_BINS, 1]) && images.outputs[0].size() == size)
            .then_some(Tiling::fixed([1; 2], [1; 2]))
    }

    fn sheets(_: &Images, _: &Reporting<()>, _: [u32; 2], _: &mut Room) {}

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(
        images: &Images,
        results: &Reporting<()>,
        tile: &Tile<WIDE>,
        (): (),
    ) {
        /// Merits that are closer than this differ only by their roundings, and count as a tie.
        const TIE: f64 = 1.0 - 8.0 * f64::EPSILON;
        let levels = images.sources[0].width;
        // SAFETY: these are its operands.
        unsafe {
            let (counts, merits) =
                (Cells::<u32>::new(images.sources[0]), Cells::<f64>::new(images.outputs[0]));
            // The pixels at a level, and the sum of their values.
            let moments = |level: u32| {
                [1, level].map(|factor| u64::from(counts.get(level, 0)) * u64::from(factor))
            };
            let add = |a: [u64; 2], b: [u64; 2]| [a[0].wrapping_add(b[0]), a[1].wrapping_add(b[1])];
            let [pixels, sum] = tile.fold([levels, 1], |level, _| moments(level), add);
            tile.scan(levels, moments, add, |level, before, own| {
                let [dark, dark_sum] = add(before, own);
                // The product of both sides' counts and of the distance between their means, exactly.
                let gap = (u128::from(sum) * u128::from(dark))
                    .abs_diff(u128::from(dark_sum) * u128::from(pixels));
                let gap = (gap >> 64) as u64 as f64 * (1u128 << 64) as f64 + gap as u64 as f64;
                merits.set(
                    level,
                    0,
                    gap * gap / dark.wrapping_mul(pixels.wrapping_sub(dark)).max(1) as f64,
                );
            });
            let best = tile.fold([levels, 1], |level, _| merits.get(level, 0), f64::greater);
            let level = first(tile, levels, |level| merits.get(level, 0) >= best * TIE);
            tile.share([1; 2], |_, _| results.report(0, [number(level.into()), 0]));
        }
    }
}
