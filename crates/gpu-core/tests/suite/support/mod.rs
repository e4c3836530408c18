//! What the tests share.

pub(crate) mod counting;
pub(crate) mod framed;
pub(crate) mod oracle;
pub(crate) mod reductions;
mod streams;
pub(crate) mod tree;

use gpu_core::{Depth, GpuMat, Stream};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

pub(crate) use self::streams::*;

pub(crate) fn any_depth() -> impl Strategy<Value = Depth> {
    proptest::sample::select(Depth::ALL)
}

/// Mostly the vectorised counts, and sometimes any.
pub(crate) fn any_channels() -> impl Strategy<Value = usize> {
    prop_oneof![12 => 1..=4usize, 3 => 5..=17usize, 1 => 18..=512usize]
}

/// The same cases on every run and every machine.
pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

pub(crate) fn range(stream: &Stream, image: &GpuMat<u8>) -> (u8, u8) {
    let range = stream.min_max(image).unwrap().wait().unwrap().unwrap();
    (range.min, range.max)
}
