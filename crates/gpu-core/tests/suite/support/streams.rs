//! The device that the tests run on, and the helpers that gpu-image's tests use too.

use std::fmt::{Debug, Display};

use gpu_core::{Device, GpuMat, HostMat, Input, Pixel, Size, Stream};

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

#[track_caller]
pub(crate) fn assert_refused<T: Debug>(result: Result<T, impl Display>, message: &str) {
    let found = result.unwrap_err().to_string();
    assert!(found.contains(message), "{found}");
}
