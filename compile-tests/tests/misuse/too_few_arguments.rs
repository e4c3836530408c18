use gpu_core::{GpuMat, Stream};
use gpu_kernels::TransformKernel;

fn blend(stream: &Stream, kernel: &'static TransformKernel<(u8, u8, &f32), u8>, day: &GpuMat<u8>) {
    stream.transform(kernel, (day, 0.25)).unwrap();
}

fn main() {}
