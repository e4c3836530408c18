//! The weights of area and antialiased resizes, for a [table](crate::table).

use core::ops::Range;

use gpu_kernels::math::{ceil, floor};

use crate::axis::Axis;

/// The bits of a weight after the point, as in Pillow.
pub const WEIGHT_BITS: u32 = 22;
/// The rows of a table before its weights.
pub const HEADER_ROWS: u32 = 2;

/// How much each source pixel counts. Its number is the pixels that it spans, unless the image shrinks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Curve {
    /// As much as the target's pixel covers of it.
    Area = 1,
    /// Pillow's linear filter, stretched by the ratio.
    Triangle = 2,
    /// Its cubic one.
    Keys = 4,
    /// One counts, which the host chooses.
    Single = 0,
}

impl Curve {
    #[inline(always)]
    fn reach(self) -> f64 {
        f64::from(self as u32) / 2.0
    }

    /// The most taps that a pixel has along `axis`.
    #[inline(always)]
    pub(crate) fn most_taps(self, axis: Axis) -> u32 {
        let ratio = if self == Self::Area {
            axis.step
        } else {
            f64::from(axis.source) / f64::from(axis.target)
        };
        (ceil(f64::from(self as u32) * ratio.max(1.0)) as u32).saturating_add(1).min(axis.source)
    }

    /// The bits after the point that bytes keep between the two passes. Pillow keeps none, and a
    /// total of 32 bits has room for two.
    #[inline(always)]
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
        let count = ((window.end - window.first) as u32).min(rows - HEADER_ROWS);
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
