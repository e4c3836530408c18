//! What the tests share.

pub(crate) mod counting;
pub(crate) mod framed;
pub(crate) mod oracle;
pub(crate) mod reductions;
pub(crate) mod tree;

use std::fmt::{Debug, Display};

use gpu_core::{Depth, Device, GpuMat, HostMat, Input, Pixel, Size, Stream};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

pub(crate) fn device() -> Device {
    match std::env::var("GPUMAT_TEST_DEVICE").as_deref() {
        Ok("cuda") => Device::cuda(0).unwrap(),
        Ok("cpu") | Err(_) => Device::cpu().unwrap(),
        Ok(other) => panic!("GPUMAT_TEST_DEVICE is {other}, not cpu or cuda"),
    }
}

/// The number in an environment variable, if it is set.
pub(crate) fn setting(variable: &str) -> Option<u64> {
    std::env::var(variable).ok().map(|value| value.parse().unwrap())
}

/// For a test that works on many at once.
pub(crate) fn threads() -> u64 {
    setting("GPUMAT_TEST_THREADS").unwrap_or(8)
}

pub(crate) fn stream() -> Stream {
    device().stream().unwrap()
}

/// A stream for a test that needs a GPU, whatever the others run on.
pub(crate) fn gpu_stream() -> Stream {
    Device::cuda(0).unwrap().stream().unwrap()
}

/// A matrix of `pixels` in rows of `width`.
pub(crate) fn upload<P: Pixel>(stream: &Stream, width: usize, pixels: &[P]) -> GpuMat<P> {
    stream.upload(&HostMat::new(Size::new(width, pixels.len() / width), pixels).unwrap()).unwrap()
}

pub(crate) fn download<P: Pixel>(stream: &Stream, matrix: impl Input<Pixel = P>) -> Vec<P> {
    stream.download(matrix).unwrap().into_buffer()
}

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

#[track_caller]
pub(crate) fn assert_refused<T: Debug>(result: Result<T, impl Display>, message: &str) {
    let found = result.unwrap_err().to_string();
    assert!(found.contains(message), "{found}");
}
