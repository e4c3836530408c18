//! Analysis. With `GPUMAT_SIMD=off`, the CPU matches bytes as a GPU without tensor cores does.

mod axis;
mod cases;
mod components;
mod integral;
mod levels;
mod matching;
mod refusals;

use fastrand::Rng;
use gpu_core::{Depth, Size};

use crate::support::noise;
use crate::support::oracle::Image;

/// Small, or on either side of one of `edges`.
fn side(random: &mut Rng, edges: &[usize]) -> usize {
    let edge = *random.choice(edges).unwrap();
    let sides = [random.usize(1..6), random.usize(1..40), random.usize(edge - 1..=edge + 1)];
    *random.choice(&sides).unwrap()
}

/// What a destination holds beforehand.
fn old(size: Size, depth: Depth, channels: usize) -> Image {
    noise(&mut Rng::with_seed(0), size, depth, channels)
}
