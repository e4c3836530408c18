//! A kernel that panics. That leaves a GPU unusable, so this test has a process to itself.

use custom_kernel::LOOK_UP;
use gpumat::{Device, Size};

#[test]
fn a_panic_is_an_error_and_never_a_result() {
    let on_gpu = std::env::var("GPUMAT_TEST_DEVICE").is_ok_and(|device| device == "cuda");
    let stream = if on_gpu { Device::cuda(0) } else { Device::cpu() }.unwrap().stream().unwrap();
    let table = stream.filled::<f32>(Size::new(4, 1), 0.5).unwrap();
    let total = |index| {
        let indices = stream.filled::<u8>(Size::new(1000, 1000), index)?;
        stream.sum(&stream.transform(&LOOK_UP, (&indices, &table))?)?.wait()
    };
    assert_eq!(total(3), Ok(500_000.0));
    let error = total(4).unwrap_err().to_string();
    let cause = if on_gpu { "a kernel faulted" } else { "a kernel panicked: index out of bounds" };
    assert!(error.contains(cause), "{error}");
    assert_eq!(total(3).is_ok(), !on_gpu);
}
