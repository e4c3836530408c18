//! Tables of weights, for the resizes whose taps grow in number with the ratio.
//!
//! A table is one row of an image of `i32`, with a [`Section`] for each axis. A section has a column for
//! each pixel of the target. From the top, that holds its first tap, the count of its taps, and their weights.

use gpu_kernels::engine::access::canvas::Canvas;
use gpu_kernels::engine::access::image::Pixels;
use gpu_kernels::engine::access::patch::Patch;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::{Cover, Gather, Images};

use crate::axis::{Axis, is_side};
use crate::weights::{Curve, HEADER_ROWS, Weighting};

/// The GPU threads that share a column. Each sums all of it, but the resize waits less for the slowest.
pub(crate) const SHARES: u32 = 8;

/// The part of a table for one axis, row after row.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Section {
    start: u32,
    /// The first pixel of the output that has a column.
    pub first: u32,
    /// Only the pixels of the target that the output shows have one.
    pub columns: u32,
    rows: u32,
}

impl Section {
    /// Those for a target that starts at `origin` in an output of `size`.
    #[inline(always)]
    pub fn both(curve: Curve, axes: [Axis; 2], origin: [i32; 2], size: [u32; 2]) -> [Self; 2] {
        let section = |axis: usize, start| {
            let first = origin[axis].max(0) as u32;
            let end = ((origin[axis] + axes[axis].target as i32).max(0) as u32).min(size[axis]);
            Self {
                start,
                first,
                columns: end.saturating_sub(first),
                rows: HEADER_ROWS + curve.most_taps(axes[axis]),
            }
        };
        let across = section(0, 0);
        [across, section(1, across.end())]
    }

    /// The most entries of a table for an output of `size`, whatever source of up to `longest` it shows.
    pub fn most_entries(curve: Curve, longest: u32, size: [u32; 2]) -> usize {
        // The rounding of a target's size can nearly double its step.
        let spread = (curve as usize).max(2);
        size.iter().map(|&side| spread * longest as usize + (spread + 4) * side as usize).sum()
    }

    /// The entries of the table up to its end.
    #[inline(always)]
    pub fn end(self) -> u32 {
        self.start + self.columns * self.rows
    }

    #[inline(always)]
    fn has(self, pixel: u32) -> bool {
        pixel.wrapping_sub(self.first) < self.columns
    }

    #[inline(always)]
    fn entry(self, pixel: u32, row: u32) -> u32 {
        self.start
            .wrapping_add(pixel.wrapping_sub(self.first))
            .wrapping_add(row.wrapping_mul(self.columns))
    }
}

/// One table to read.
#[derive(Clone, Copy)]
pub(crate) struct Table {
    pub(crate) image: Pixels<i32, 1>,
    /// Which row of the image it is.
    pub(crate) layer: u32,
    pub(crate) sections: [Section; 2],
}

impl Table {
    #[inline(always)]
    fn get(self, axis: usize, pixel: u32, row: u32) -> i32 {
        self.image.read(self.sections[axis].entry(pixel, row) as i32, self.layer as i32, 0)[0]
    }

    /// The first tap of `pixel` of the output along `axis`, and the count of them.
    #[inline(always)]
    pub(crate) fn span(self, axis: usize, pixel: u32) -> (i32, u32) {
        let count = self.get(axis, pixel, 1) as u32;
        (self.get(axis, pixel, 0), if self.sections[axis].has(pixel) { count } else { 0 })
    }

    /// The weight of one of those taps.
    #[inline(always)]
    pub(crate) fn weight(self, axis: usize, pixel: u32, tap: u32) -> i32 {
        self.get(axis, pixel, HEADER_ROWS + tap)
    }

    /// The weight of the source's pixel `index`, which need not be one of the taps.
    #[inline(always)]
    pub(crate) fn weight_at(self, axis: usize, pixel: u32, index: i32) -> i32 {
        let (first, count) = self.span(axis, pixel);
        let tap = index.wrapping_sub(first) as u32;
        if tap < count { self.weight(axis, pixel, tap) } else { 0 }
    }
}

/// All that decides a table.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Weighed {
    axes: [Axis; 2],
    origin: [i32; 2],
    size: [u32; 2],
    pub(crate) sections: [Section; 2],
    pub(crate) weighting: Weighting,
}

impl Weighed {
    /// For a target that starts at `origin` in an output of `size`.
    #[inline(always)]
    pub fn new(weighting: Weighting, axes: [Axis; 2], origin: [i32; 2], size: [u32; 2]) -> Self {
        Self {
            axes,
            origin,
            size,
            sections: Section::both(weighting.curve, axes, origin, size),
            weighting,
        }
    }

    /// The length of the table.
    #[inline(always)]
    pub fn entries(&self) -> u32 {
        self.sections[1].end()
    }

    /// Gives `put` the entries that are the share of `patch`, in a [cover](cover_of_tables) for its size.
    #[inline(always)]
    pub(crate) fn write(&self, patch: &Patch<1>, put: impl Fn(u32, i32)) {
        let Some(item) = patch.item(0) else { return };
        let is_down = item >= self.size[0];
        let (pixel, section, origin) = match is_down {
            false => (item, self.sections[0], self.origin[0]),
            true => (item - self.size[0], self.sections[1], self.origin[1]),
        };
        if section.has(pixel) {
            let share = section.rows.div_ceil(SHARES);
            let wanted = patch.rows.start * share..section.rows.min(patch.rows.end * share);
            let put = |row, value| put(section.entry(pixel, row), value);
            self.weighting.column(
                self.axes,
                (is_down, pixel as i32 - origin),
                (wanted, section.rows),
                put,
            );
        }
    }
}

/// The cover of `layers` tables for outputs of `size`: an item for each column of both sections, and a row
/// for each share of it.
pub(crate) fn cover_of_tables([width, height]: [u32; 2], layers: u32) -> Option<Cover> {
    (is_side(width) && is_side(height)).then(|| Cover::new([width + height, SHARES, layers], 1))
}

/// The table of one resize, as output 0.
#[derive(Debug)]
pub struct Weigh;

// SAFETY: it lists its operand, which is as long as the table, and each entry is the share of one patch.
unsafe impl Gather<1> for Weigh {
    type Params = Weighed;
    const SOURCES: &[Item] = &[];
    const OUTPUTS: &[Item] = &[Item::of::<i32>(1)];
    const CPU_ROWS: Option<u32> = Some(SHARES);

    fn cover(images: &Images, weighed: &Weighed) -> Option<Cover> {
        let entries: u64 =
            weighed.sections.iter().map(|it| u64::from(it.columns) * u64::from(it.rows)).sum();
        cover_of_tables(weighed.size, 1)
            .filter(|_| images.outputs[0].size().map(u64::from) == [entries, 1])
    }

    #[inline(always)]
    unsafe fn write(images: &Images, weighed: &Weighed, patch: &Patch<1>) {
        // SAFETY: this is its operand.
        let to = unsafe { Canvas::<i32, 1, 1>::new(images.outputs[0]) };
        weighed.write(patch, |entry, value| to.put(entry, 0, [value]));
    }
}
