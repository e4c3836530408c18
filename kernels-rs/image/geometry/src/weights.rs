//! Tables of weights, for the resizes whose taps grow in number with the ratio.
//!
//! A table is an image of `i32` with a column for each column of the target, and then one for each
//! of its rows. From the top, a column holds its first tap, the count of its taps, and their weights.

use core::ops::Range;

use gpu_kernels::engine::access::canvas::Canvas;
use gpu_kernels::engine::access::image::{Image, Pixels};
use gpu_kernels::engine::access::patch::Patch;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::{Cover, Gather, Images};
use gpu_kernels::math::{ceil, floor};

use crate::axis::{Axis, MAX_SIDE};

/// The bits of a weight after the point, as in Pillow.
pub const WEIGHT_BITS: u32 = 22;
/// The rows of a table before its weights.
pub const HEADER_ROWS: u32 = 2;
/// The GPU threads that share a column. Each sums all of it, but the resize waits less for the slowest.
const THREADS_IN_COLUMN: u32 = 8;

/// How much each source pixel counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Curve {
    /// As much as the target's pixel covers of it.
    Area,
    /// Pillow's linear filter, stretched by the ratio.
    Triangle,
    /// Its cubic one.
    Keys,
}

impl Curve {
    #[inline(always)]
    fn reach(self) -> f64 {
        if self == Self::Keys { 2.0 } else { 1.0 }
    }

    /// The rows that a table needs for either of `axes`.
    #[inline(always)]
    pub fn table_rows(self, axes: [Axis; 2]) -> u32 {
        let ratio = |axis: Axis| axis.step.max(f64::from(axis.source) / f64::from(axis.target));
        let width = if self == Self::Area { 1.0 } else { 2.0 * self.reach() };
        let taps = ceil(width * ratio(axes[0]).max(ratio(axes[1])).max(1.0)) as u32 + 1;
        HEADER_ROWS + taps.min(axes[0].source.max(axes[1].source))
    }

    /// The bits after the point that bytes keep between the two passes. Pillow keeps none, and a
    /// total of 32 bits has room for two.
    pub fn kept_bits(self) -> u32 {
        if self == Self::Area { 2 } else { 0 }
    }
}

/// The taps of one pixel of the target, with weights that do not yet sum to 1.
#[derive(Clone, Copy)]
struct Window {
    first: f64,
    end: f64,
    shape: Shape,
}

#[derive(Clone, Copy)]
enum Shape {
    /// How much of each tap lies between these two places.
    Box(f64, f64),
    /// A curve about a centre, and the reciprocal of its stretch.
    Bell(Curve, f64, f64),
}

impl Window {
    #[inline(always)]
    fn of(curve: Curve, axis: Axis, grows: bool, index: f64) -> Self {
        /// Less than this of a pixel is only the rounding of the step.
        const SLIVER: f64 = 1e-7;
        let length = f64::from(axis.source);
        let (first, end, shape) = if curve != Curve::Area {
            let step = length / f64::from(axis.target);
            let (centre, stretch) = ((index + 0.5) * step, step.max(1.0));
            let [first, end] =
                [-1.0, 1.0].map(|side| floor(centre + side * curve.reach() * stretch + 0.5));
            (first, end, Shape::Bell(curve, centre, 1.0 / stretch))
        } else {
            let (start, width) = if grows {
                (growing_start(axis, index), 1.0)
            } else {
                (index * axis.step, axis.step)
            };
            (floor(start + SLIVER), ceil(start + width - SLIVER), Shape::Box(start, start + width))
        };
        let first = first.min(length - 1.0).max(0.0);
        Self { first, end: end.min(length).max(first + 1.0), shape }
    }

    #[inline(always)]
    fn weight(self, tap: u32) -> f64 {
        const A: f64 = -0.5;
        let at = self.first + f64::from(tap);
        match self.shape {
            // A lone tap has all the weight, however little of it is covered.
            _ if self.end - self.first == 1.0 => 1.0,
            Shape::Box(start, end) => end.min(at + 1.0) - start.max(at),
            Shape::Bell(curve, centre, scale) => match ((at - centre + 0.5) * scale).abs() {
                x if x >= curve.reach() => 0.0,
                x if curve == Curve::Triangle => 1.0 - x,
                x if x < 1.0 => ((A + 2.0) * x - (A + 3.0)) * x * x + 1.0,
                x => (((x - 5.0) * x + 8.0) * x - 4.0) * A,
            },
        }
    }
}

/// If either axis grows, OpenCV averages no areas. It blends two pixels, as would a box of one pixel
/// that starts here.
#[inline(always)]
fn growing_start(axis: Axis, index: f64) -> f64 {
    let first = floor(index * axis.step);
    let part = ((index + 1.0 - (first + 1.0) / axis.step) as f32).max(0.0);
    first + f64::from(part - floor(part))
}

/// What a table is of.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Weighting {
    /// The weights' shape.
    pub curve: Curve,
    /// Whether each is rounded on its own, as by Pillow. Otherwise they sum to exactly 1.
    pub rounds_each: bool,
}

impl Weighting {
    /// Gives `put` the `wanted` rows of the column for pixel `index` along one of `axes`, which has `rows`.
    /// A pixel outside the target has no taps.
    #[inline(always)]
    pub(crate) fn column(
        self,
        axes: [Axis; 2],
        (is_down, index): (bool, i32),
        (wanted, rows): (Range<u32>, u32),
        put: impl Fn(u32, i32),
    ) {
        let axis = if is_down { axes[1] } else { axes[0] };
        let grows = axes[0].step < 1.0 || axes[1].step < 1.0;
        let window = Window::of(self.curve, axis, grows, index.into());
        let count = if (index as u32) < axis.target {
            ((window.end - window.first) as u32).min(rows - HEADER_ROWS)
        } else {
            0
        };
        let (mut so_far, mut total) = (0.0, 0.0);
        for tap in 0..count {
            total += window.weight(tap);
            so_far = if HEADER_ROWS + tap < wanted.start { total } else { so_far };
        }
        let fixed = |weight: f64| {
            let share = weight / total;
            (share * f64::from(1 << WEIGHT_BITS) + 0.5f64.copysign(share)) as i32
        };
        for row in wanted {
            let value = match row.checked_sub(HEADER_ROWS) {
                None if row == 0 => window.first as i32,
                None => count as i32,
                Some(tap) if tap >= count => 0,
                Some(tap) => {
                    let (weight, before) = (window.weight(tap), so_far);
                    so_far += weight;
                    if self.rounds_each { fixed(weight) } else { fixed(so_far) - fixed(before) }
                }
            };
            put(row, value);
        }
    }
}

/// Whether column `item` of a table is for a row of a target that is `width` wide, and for which
/// row or column.
#[inline(always)]
pub(crate) fn meaning_of(item: u32, width: u32) -> (bool, i32) {
    if item < width { (false, item as i32) } else { (true, (item - width) as i32) }
}

/// The cover of `layers` tables, which `image` has below each other.
pub(crate) fn cover_of_tables(image: Image, layers: u32) -> Option<Cover> {
    let rows = image.height.checked_div(layers).filter(|&rows| rows > HEADER_ROWS)?;
    let cover = Cover { rows, layers, ..Cover::of::<1>(image, rows.div_ceil(THREADS_IN_COLUMN)) };
    (rows * layers == image.height).then_some(cover)
}

/// One table to read.
#[derive(Clone, Copy)]
pub(crate) struct Table {
    pub(crate) image: Pixels<i32, 1>,
    /// The row of the image at which it starts.
    pub(crate) top: u32,
}

impl Table {
    #[inline(always)]
    fn get(self, column: u32, row: u32) -> i32 {
        self.image.read(column as i32, (self.top + row) as i32, 0)[0]
    }

    /// The first tap of `column`, and the count of them.
    #[inline(always)]
    pub(crate) fn span(self, column: u32) -> (i32, u32) {
        (self.get(column, 0), self.get(column, 1) as u32)
    }

    #[inline(always)]
    pub(crate) fn weight(self, column: u32, tap: u32) -> i32 {
        self.get(column, HEADER_ROWS + tap)
    }

    /// The weight of the source's pixel `index`, which need not be one of the taps.
    #[inline(always)]
    pub(crate) fn weight_at(self, column: u32, index: i32) -> i32 {
        let (first, count) = self.span(column);
        let tap = index.wrapping_sub(first) as u32;
        if tap < count { self.weight(column, tap) } else { 0 }
    }
}

/// The table of one resize, as output 0.
#[derive(Debug)]
pub struct Weigh;

/// The parameters of [`Weigh`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Weighed {
    /// The resize.
    pub axes: [Axis; 2],
    /// Its weights.
    pub weighting: Weighting,
}

// SAFETY: it lists its operand, and a thread writes each row of its patch.
unsafe impl Gather<1> for Weigh {
    type Params = Weighed;
    const SOURCES: &[Item] = &[];
    const OUTPUTS: &[Item] = &[Item::of::<i32>(1)];
    const CPU_ROWS: Option<u32> = Some(MAX_SIDE);

    fn cover(images: &Images, _: &Weighed) -> Option<Cover> {
        cover_of_tables(images.outputs[0], 1)
    }

    #[inline(always)]
    unsafe fn write(images: &Images, &Weighed { axes, weighting }: &Weighed, patch: &Patch<1>) {
        let Some(item) = patch.item(0) else { return };
        // SAFETY: this is its operand.
        let to = unsafe { Canvas::<i32, 1, 1>::new(images.outputs[0]) };
        let put = |row, value| to.put(item, row, [value]);
        weighting.column(
            axes,
            meaning_of(item, axes[0].target),
            (patch.rows.clone(), images.outputs[0].height),
            put,
        );
    }
}
