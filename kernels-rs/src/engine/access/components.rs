//! Reading a frame of bytes in any colour format: packed, planar or subsampled.

use bytemuck::{Pod, Zeroable};

use super::form::Form;
use super::image::{Image, Pixels};
use super::lanes::{Planar, each, each_in_rows};
use crate::math::clamp_to_byte;

/// A matrix that makes three bytes of three others, in fixed point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Mix {
    /// For each result, the weight of each byte and then a constant. The constant includes the half
    /// that rounds.
    pub rows: [[i32; 4]; 3],
    /// The first byte is raised to this beforehand, as luma has nothing below black.
    pub floor: i32,
}

impl Mix {
    /// The bits after the point.
    pub const BITS: u32 = 20;

    /// The results for `bytes`.
    #[inline(always)]
    pub fn apply(&self, bytes: [u8; 3]) -> [u8; 3] {
        let results = self.unclamped(bytes);
        each(|index| clamp_to_byte(results[index]))
    }

    /// The same before they are brought into the range of a byte.
    #[inline(always)]
    pub fn unclamped(&self, [a, b, c]: [u8; 3]) -> [i32; 3] {
        let (a, b, c) = (i32::from(a).max(self.floor), i32::from(b), i32::from(c));
        each(|index| {
            let [of_a, of_b, of_c, constant] = self.rows[index];
            (constant + of_b * b + of_c * c + of_a * a) >> Self::BITS
        })
    }
}

/// Where one of a pixel's three bytes lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Component {
    /// Which of the frame's planes has it.
    pub plane: u32,
    /// Bytes from the start of a row to the first.
    pub offset: u32,
    /// Bytes from one to the next.
    pub step: u32,
    /// For each axis, 1 if two pixels share one.
    pub shift: [u32; 2],
}

/// How to get the colours that are wanted from a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Decoding {
    /// The bytes that it has for a pixel.
    pub components: [Component; 3],
    /// What to make of them.
    pub mix: Mix,
}

impl Decoding {
    /// Names where its components lie.
    #[inline(always)]
    pub fn fix(&mut self, form: &mut Form) {
        for Component { plane, offset, step, shift: [across, down] } in &mut self.components {
            [plane, offset, step, across, down].into_iter().for_each(|word| form.fix(word));
        }
    }
}

// SAFETY: it is made of 32-bit integers alone.
unsafe impl Zeroable for Decoding {}
// SAFETY: as above.
unsafe impl Pod for Decoding {}

/// A frame to read.
#[derive(Clone, Copy, Debug)]
pub struct Components {
    planes: [Pixels<u8, 1>; 3],
    decoding: Decoding,
}

impl Components {
    /// The frame that has each component in the matching one of `planes`.
    ///
    /// # Safety
    /// They must be operands of the running kernel that exist, with bytes for elements.
    #[inline(always)]
    pub unsafe fn new(planes: [Image; 3], decoding: Decoding) -> Self {
        // SAFETY: the caller's promise is the same.
        Self { planes: each(|index| unsafe { Pixels::new(planes[index].flattened()) }), decoding }
    }

    /// The byte of a row that has component `index` of pixel `x`.
    #[inline(always)]
    fn byte(&self, index: usize, x: i32) -> i32 {
        let Component { offset, step, shift, .. } = self.decoding.components[index];
        x.wrapping_shr(shift[0]) * step as i32 + offset as i32
    }

    /// The row of its plane that has that component of row `y`.
    #[inline(always)]
    fn row(&self, index: usize, y: i32) -> i32 {
        y.wrapping_shr(self.decoding.components[index].shift[1])
    }

    /// The colours at `x` and `y`.
    #[inline(always)]
    pub fn read(&self, x: i32, y: i32) -> [u8; 3] {
        let byte =
            |index: usize| self.planes[index].read(self.byte(index, x), self.row(index, y), 0);
        self.decoding.mix.apply(each(|index| byte(index)[0]))
    }

    /// The same for many rows: a function that reads the pixels at `xs` in any row.
    #[inline(always)]
    pub fn columns<const N: usize>(self, xs: [i32; N]) -> impl Fn(i32) -> Planar<u8, 3, N> + Copy {
        let read = self.bytes(xs);
        #[inline(always)]
        move |y| self.colours([read(0, y), read(1, y), read(2, y)])
    }

    /// The same for an even row and the next. If they share their chroma, they share the work on it.
    #[inline(always)]
    pub fn pairs_of_rows<const N: usize>(
        self,
        xs: [i32; N],
    ) -> impl Fn(i32) -> [Planar<u8, 3, N>; 2] {
        let (read, [_, b, c]) = (self.bytes(xs), self.decoding.components);
        #[inline(always)]
        move |y| {
            let (upper, a) = ([read(0, y), read(1, y), read(2, y)], read(0, y + 1));
            match b.shift[1] & c.shift[1] {
                1 => [self.colours(upper), self.colours([a, upper[1], upper[2]])],
                _ => [self.colours(upper), self.colours([a, read(1, y + 1), read(2, y + 1)])],
            }
        }
    }

    /// A function that reads one component of the pixels at `xs`, given its index and a row.
    #[inline(always)]
    fn bytes<const N: usize>(self, xs: [i32; N]) -> impl Fn(usize, i32) -> [u8; N] + Copy {
        let columns: [_; 3] =
            each(|index| self.planes[index].columns::<N>(move |at| (self.byte(index, xs[at]), 0)));
        #[inline(always)]
        move |index, y| columns[index].read(self.row(index, y))[0]
    }

    #[inline(always)]
    fn colours<const N: usize>(&self, [a, b, c]: [[u8; N]; 3]) -> Planar<u8, 3, N> {
        each_in_rows(|channel, at| self.decoding.mix.apply([a[at], b[at], c[at]])[channel])
    }
}
