//! A whole image, as an argument of a user's function.

use core::marker::PhantomData;

use super::Pixel;
use crate::arch;
use crate::engine::access::border::Edge;
use crate::engine::access::image::within;
use crate::engine::access::lanes::{each, each_in_rows};
use crate::math::{floor, mul_add, saturate_cast};
use crate::types::element::Element;
use crate::types::point::Point;

/// The longest side of an [`Image`].
pub const MAX_SIDE: usize = (1 << 30) - 1;

/// What an [`Image`] is taken to have beyond its edges, at any distance.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Border<P> {
    /// One pixel.
    Constant(P),
    /// Its last pixel: `aa|abc|cc`.
    Replicate,
    /// Its mirror image: `ba|abc|cb`.
    Reflect,
    /// The same about its last pixel: `cb|abc|ba`.
    Reflect101,
    /// Itself again: `bc|abc|ab`.
    Wrap,
}

/// A whole matrix of any size, which a kernel's function can read anywhere. It is never empty.
///
/// ```
/// use gpu_kernels::{Border, Image, Point};
///
/// let image = Image::new(&[10u8, 20, 30, 40, 50, 60], 3);
/// assert_eq!((image.get(2, 0), image.get(3, 0)), (Some(30), None));
/// assert_eq!(image.read(-1, 1, Border::Wrap), 60);
/// assert_eq!(image.around(Point::new(0, 0), Border::Constant(0)), [[0, 0, 0], [0, 10, 20], [0, 40, 50]]);
/// assert_eq!(image.sample::<f32>(0.25, 0.5, Border::Replicate), 27.5);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Image<'a, P> {
    start: *const u8,
    pitch: usize,
    size: [u32; 2],
    pixels: PhantomData<&'a [P]>,
}

impl<'a, P: Pixel> Image<'a, P> {
    /// `pixels` in rows of `width`, for calling a function in a test. Only the host has this.
    ///
    /// # Panics
    /// Unless they are whole rows, and each side is 1 to 2^30 − 1.
    #[cfg(not(target_arch = "nvptx64"))]
    pub fn new(pixels: &'a [P], width: usize) -> Self {
        let size = [width, pixels.len() / width.max(1)];
        assert!(
            size.iter().all(|side| (1..=MAX_SIDE).contains(side))
                && pixels.len().is_multiple_of(width),
            "{} pixels make no image that is {width} wide",
            pixels.len()
        );
        // SAFETY: the slice has those rows.
        unsafe {
            Self::at(
                pixels.as_ptr().cast(),
                size_of_val(&pixels[..width]),
                size.map(|side| side as u32),
            )
        }
    }

    /// # Safety
    /// Each side must be 1 to [`MAX_SIDE`], and the rows be pixels that nothing writes for `'a`. On a GPU
    /// they must be in global memory, and `pitch` fit 32 bits.
    #[inline(always)]
    pub(super) unsafe fn at(start: *const u8, pitch: usize, size: [u32; 2]) -> Self {
        Self { start, pitch, size, pixels: PhantomData }
    }

    /// The pixels in a row.
    #[inline(always)]
    pub fn width(self) -> i32 {
        self.size[0] as i32
    }

    /// The rows.
    #[inline(always)]
    pub fn height(self) -> i32 {
        self.size[1] as i32
    }

    /// The pixel that is nearest to `x` and `y`.
    #[inline(always)]
    fn nearest(self, x: i32, y: i32) -> P {
        let (x, y) = (within(x, self.size[0]) as usize, within(y, self.size[1]) as usize);
        let from =
            self.start.wrapping_add(y * self.pitch).wrapping_add(x * size_of::<P>()).cast_mut();
        // SAFETY: that pixel is one of the image's.
        P::from_channels(|channel| unsafe {
            arch::load_element(from.add(channel * size_of::<P::Element>()))
        })
    }

    /// The pixel at column `x` and row `y`, if it has one.
    #[inline(always)]
    pub fn get(self, x: i32, y: i32) -> Option<P> {
        let is_inside = ((x as u32) < self.size[0]) & ((y as u32) < self.size[1]);
        is_inside.then_some(self.nearest(x, y))
    }

    /// The pixel anywhere. A constant and a replicated border are the fastest, as they need no branch.
    #[inline(always)]
    pub fn read(self, x: i32, y: i32, border: Border<P>) -> P {
        let edge = match border {
            Border::Constant(pixel) => return self.get(x, y).unwrap_or(pixel),
            Border::Replicate => return self.nearest(x, y),
            Border::Reflect => Edge::Reflect,
            Border::Reflect101 => Edge::Reflect101,
            Border::Wrap => Edge::Wrap,
        };
        self.nearest(edge.fold(x, self.size[0]), edge.fold(y, self.size[1]))
    }

    /// The rows of the square of `SIDE` pixels that has `centre` in its middle.
    #[inline(always)]
    pub fn around<const SIDE: usize>(self, centre: Point, border: Border<P>) -> [[P; SIDE]; SIDE] {
        let place = |centre: usize, index: usize| {
            (centre as i32).wrapping_add(index as i32 - SIDE as i32 / 2)
        };
        each_in_rows(
            #[inline(always)]
            |y, x| self.read(place(centre.x, x), place(centre.y, y), border),
        )
    }

    /// The value between the four nearest pixels, whose centres are at whole numbers. It is blended in
    /// `f32`, and [rounded](saturate_cast) to a `Q` with as many channels. A NaN is far to the left or above.
    #[inline(always)]
    pub fn sample<Q: Pixel>(self, x: f32, y: f32, border: Border<P>) -> Q {
        const { assert!(Q::CHANNELS == P::CHANNELS, "a sample has the image's channels") };
        const FURTHEST: f32 = (1 << 30) as f32;
        let [(left, across), (top, down)] = each(|axis| {
            let place = if axis == 0 { x } else { y }.greater(-FURTHEST).lesser(FURTHEST);
            (i32::round_from_f32(floor(place)), place - floor(place))
        });
        let taps: [[P; 2]; 2] = each_in_rows(
            #[inline(always)]
            |y, x| self.read(left + x as i32, top + y as i32, border),
        );
        let blend = |[a, b]: [f32; 2], part: f32| mul_add(b - a, part, a);
        Q::from_channels(|channel| {
            let row = |y: usize| blend(each(|x| taps[y][x].channel(channel).as_f32()), across);
            saturate_cast(blend(each(row), down))
        })
    }
}
