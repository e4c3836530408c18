//! Kernels written as plain Rust. Each is compiled for the GPU and for the CPU.

#![no_std]

pub mod by_hand;
pub mod neighbours;

use bytemuck::{Pod, Zeroable};
use gpu_kernels::math::{mul_add, saturate_cast, sqrt};
use gpu_kernels::{Point, min_max_loc, transform};

// Any function of pixels will do, one from `core` included.
transform!(pub MIN = u8::min as fn(u8, u8) -> u8);

/// A functor: its fields are parameters, passed by value with each launch.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Levels {
    pub gain: [f32; 3],
    pub offset: f32,
}

impl Levels {
    fn apply(&self, pixel: [u8; 3]) -> [u8; 3] {
        core::array::from_fn(|c| saturate_cast(mul_add(self.gain[c], pixel[c].into(), self.offset)))
    }
}

transform!(pub LEVELS = Levels::apply as fn(&Levels, [u8; 3]) -> [u8; 3]);

/// A table is a read-only slice of device memory.
fn colorize(level: u8, palette: &[[u8; 3]]) -> [u8; 3] {
    palette.get(usize::from(level)).copied().unwrap_or_default()
}

transform!(pub COLORIZE = colorize as fn(u8, &[[u8; 3]]) -> [u8; 3]);

/// An index past the table's end panics, which the host sees as an error.
fn look_up(index: u8, table: &[f32]) -> f32 {
    table[usize::from(index)]
}

transform!(pub LOOK_UP = look_up as fn(u8, &[f32]) -> f32);

/// A tuple fills several outputs in one pass.
fn gradient(dx: i16, dy: i16) -> (f32, u8) {
    let (x, y) = (f32::from(dx), f32::from(dy));
    (sqrt(x * x + y * y), u8::from(dx < 0) + 2 * u8::from(dy < 0))
}

transform!(pub GRADIENT = gradient as fn(i16, i16) -> (f32, u8));

/// A source that is computed from (x, y), with no matrix behind it.
fn ramp(at: Point) -> i32 {
    (at.x + 1000 * at.y) as i32
}

transform!(pub RAMP = ramp as fn(Point) -> i32);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Disc {
    pub center: [i32; 2],
    pub radius: i32,
}

impl Disc {
    /// A mask that is computed from (x, y): `None` leaves a pixel out.
    fn cut_out(&self, at: Point, pixel: u8) -> Option<u8> {
        let square = |length: i64| length * length;
        let [dx, dy] =
            [at.x as i64 - i64::from(self.center[0]), at.y as i64 - i64::from(self.center[1])];
        (square(dx) + square(dy) <= square(self.radius.into())).then_some(pixel)
    }
}

transform!(pub COPY_DISC = Disc::cut_out as fn(&Disc, Point, u8) -> Option<u8>);
min_max_loc!(pub SEARCH_DISC = Disc::cut_out as fn(&Disc, Point, u8) -> Option<u8>);

/// Searched as it is computed, so the difference is never stored.
fn change(before: [u8; 3], after: [u8; 3]) -> [i16; 3] {
    core::array::from_fn(|c| i16::from(after[c]) - i16::from(before[c]))
}

min_max_loc!(pub CHANGE = change as fn([u8; 3], [u8; 3]) -> [i16; 3]);

/// Exercises the float maths that `core` lacks, which must agree on both targets.
fn roundings(value: f64) -> [f64; 4] {
    use gpu_kernels::math::{ceil, floor, round_ties_even};
    [floor(value), ceil(value), round_ties_even(value), sqrt(value)]
}

transform!(pub ROUNDINGS = roundings as fn(f64) -> [f64; 4]);

// Any other maths comes from a `no_std` crate.
transform!(pub SINE = libm::sinf as fn(f32) -> f32);
