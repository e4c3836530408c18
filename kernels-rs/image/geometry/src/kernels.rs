//! The table of this family's kernels.
//!
//! Bytes with three or four channels have kernels of their own. Every other pixel goes element by
//! element, through one kernel for each depth, or for each size where pixels are only moved. An entry's
//! first number is how many items a GPU's thread has in each row. It and the budgets of registers were
//! tuned on an H100.

use gpu_kernels::engine::access::batch::Batched;
use gpu_kernels::engine::run::gather::GatherKernel;
use gpu_kernels::{__gather as gather, Depth, f16};

use crate::affine::{self, Affine, AffineWarping};
use crate::axis::Axis;
use crate::convolve::Convolve;
use crate::lines::{ByElement, ByWord};
use crate::moves::{Pick, Picks, Transpose, TransposeBytes};
use crate::resize::Resize;
use crate::table::{Weigh, Weighed};
use crate::tensor::boxes::{ToSource, Unplacing};
use crate::tensor::frames::{Decoded, Packed};
use crate::tensor::{ConvolveTensor, ResizeTensor, Tensor, WeighTensor};
use crate::warp::{Warp, WarpNearest, Warping};

gpu_kernels::__embed_ptx! {
    /// Their code.
    pub static PTX = "../ptx/index.rs"
}

/// A kernel for each pixel that can be resampled.
#[derive(Debug)]
pub struct ByPixel<Params>([GatherKernel<Params>; 7]);

impl<Params> ByPixel<Params> {
    /// The one for pixels of `channels` elements of `depth`, if there is one.
    pub fn get(&self, depth: Depth, channels: usize) -> Option<&GatherKernel<Params>> {
        let depths = [Depth::U8, Depth::U16, Depth::I16, Depth::F16, Depth::F32];
        match (depth, channels) {
            (Depth::U8, 3 | 4) => Some(&self.0[channels - 3]),
            _ => Some(&self.0[2 + depths.iter().position(|&known| known == depth)?]),
        }
    }
}

/// A kernel for each way to move a pixel.
#[derive(Debug)]
pub struct ByUnit<Params>([GatherKernel<Params>; 5]);

impl<Params> ByUnit<Params> {
    /// The one for pixels of `bytes` that are aligned to `unit`, which is 1, 2, 4 or 8.
    pub fn get(&self, unit: usize, bytes: usize) -> &GatherKernel<Params> {
        &self.0[if bytes == 3 { 0 } else { 1 + unit.ilog2() as usize }]
    }
}

macro_rules! by_pixel {
    ($name:literal, $body:ident<T, C $(, $taps:literal)?>, pixels: [$($pixels:tt)+], elements: [$($elements:tt)+]) => {
        ByPixel([
            gather!(concat!($name, "_u8x3"), $body<u8, 3 $(, $taps)?>, $($pixels)+),
            gather!(concat!($name, "_u8x4"), $body<u8, 4 $(, $taps)?>, $($pixels)+),
            gather!(concat!($name, "_u8"), $body<u8, 1 $(, $taps)?>, $($elements)+),
            gather!(concat!($name, "_u16"), $body<u16, 1 $(, $taps)?>, $($elements)+),
            gather!(concat!($name, "_i16"), $body<i16, 1 $(, $taps)?>, $($elements)+),
            gather!(concat!($name, "_f16"), $body<f16, 1 $(, $taps)?>, $($elements)+),
            gather!(concat!($name, "_f32"), $body<f32, 1 $(, $taps)?>, $($elements)+),
        ])
    };
}

macro_rules! by_unit {
    ($name:literal, $body:ident, $items:literal) => {
        ByUnit([
            gather!(concat!($name, "_u8x3"), $body<u8, 3>, $items),
            gather!(concat!($name, "_u8"), $body<u8, 1>, $items),
            gather!(concat!($name, "_u16"), $body<u16, 1>, $items),
            gather!(concat!($name, "_u32"), $body<u32, 1>, $items),
            gather!(concat!($name, "_u64"), $body<u64, 1>, $items),
        ])
    };
}

/// Flips, borders and nearest resizes.
pub static PICK: ByUnit<Picks> = by_unit!("pick", Pick, 4);
/// Transposes and quarter turns.
pub static TRANSPOSE: ByUnit<[bool; 2]> = by_unit!("transpose", Transpose, 1);
/// Most of those whose pixels are one byte.
pub static TRANSPOSE_BYTES: GatherKernel<[bool; 2]> =
    gather!("transpose_words", TransposeBytes, threads: 256);

/// Linear resizes.
pub static RESIZE_LINEAR: ByPixel<[Axis; 2]> =
    by_pixel!("resize_linear", Resize<T, C, 2>, pixels: [2, on_cpu: 64], elements: [4, on_cpu: 64]);
/// Those that make more rows of three bytes to a pixel. They are bound by instructions, and not by memory.
pub static ENLARGE_LINEAR: GatherKernel<[Axis; 2]> =
    gather!("resize_enlarge_u8x3", Resize<u8, 3, 2>, 4, on_cpu: 64, registers: 64);
/// Cubic resizes.
pub static RESIZE_CUBIC: ByPixel<[Axis; 2]> = by_pixel!(
    "resize_cubic", Resize<T, C, 4>, pixels: [2, on_cpu: 64, registers: 96], elements: [4, on_cpu: 64]
);
/// Linear and then cubic resizes of three and of four bytes to a pixel, where rows are whole words.
pub static RESIZE_WORDS: [[GatherKernel<[Axis; 2]>; 2]; 2] = [
    [
        gather!("resize_words_linear_c3", Resize<u8, 3, 2, ByWord>, 4),
        gather!("resize_words_linear_c4", Resize<u8, 4, 2, ByWord>, 4),
    ],
    [
        gather!("resize_words_cubic_c3", Resize<u8, 3, 4, ByWord>, 4, registers: 128),
        gather!("resize_words_cubic_c4", Resize<u8, 4, 4, ByWord>, 2),
    ],
];
/// The table of weights for a resize.
pub static WEIGH: GatherKernel<Weighed> = gather!("weigh_one", Weigh, 1);
/// Resizes by such a table.
pub static CONVOLVE: ByPixel<Weighed> =
    by_pixel!("convolve", Convolve<T, C>, pixels: [1, registers: 96], elements: [1]);

/// Nearest warps.
pub static WARP_NEAREST: ByUnit<Warping> = by_unit!("warp_nearest", WarpNearest, 4);
/// Linear ones.
pub static WARP_LINEAR: ByPixel<Warping> =
    by_pixel!("warp_linear", Warp<T, C, 2>, pixels: [2], elements: [4]);
/// Most of those that are affine, if there is a kernel for `depth`.
pub fn affine_kernel(depth: Depth) -> Option<&'static GatherKernel<AffineWarping>> {
    static KERNELS: [GatherKernel<AffineWarping>; 3] = [
        gather!("warp_affine_u8", Affine<u8>, threads: affine::THREADS),
        gather!("warp_affine_u16", Affine<u16>, threads: affine::THREADS),
        gather!("warp_affine_i16", Affine<i16>, threads: affine::THREADS),
    ];
    KERNELS.get([Depth::U8, Depth::U16, Depth::I16].iter().position(|&known| known == depth)?)
}
/// Cubic warps.
pub static WARP_CUBIC: ByPixel<Warping> =
    by_pixel!("warp_cubic", Warp<T, C, 4>, pixels: [1], elements: [1]);

/// A kernel that takes a batch of frames.
pub type TensorKernel = GatherKernel<Batched<Tensor>>;

/// Tensors by the nearest pixels.
pub static TENSOR_NEAREST: TensorKernel =
    gather!("tensor_nearest", ResizeTensor<Decoded, 1>, 2, on_cpu: 64);
/// Linear tensors, of any frames and of those that are [`Packed`].
pub static TENSOR_LINEAR: [TensorKernel; 2] = [
    gather!("tensor_linear", ResizeTensor<Decoded, 2>, 2, on_cpu: 64),
    gather!("tensor_packedlinear", ResizeTensor<Packed<ByElement>, 2>, 4, on_cpu: 64),
];
/// Of packed frames whose rows are whole words.
pub static TENSOR_WORDS: TensorKernel =
    gather!("tensor_words", ResizeTensor<Packed<ByWord>, 2>, 4, registers: 168);
/// Cubic tensors.
pub static TENSOR_CUBIC: TensorKernel =
    gather!("tensor_cubic", ResizeTensor<Decoded, 4>, 1, on_cpu: 64);
/// The tables of weights for a tensor.
pub static WEIGH_TENSOR: TensorKernel = gather!("weigh_batch", WeighTensor, 1);
/// Tensors by such tables, as for [`TENSOR_LINEAR`].
pub static TENSOR_CONVOLVE: [TensorKernel; 2] = [
    gather!("tensor_convolve", ConvolveTensor<Decoded>, 1),
    gather!("tensor_packedconvolve", ConvolveTensor<Packed<ByElement>>, 1),
];
/// Boxes in a tensor as boxes in their frames.
pub static BOXES_TO_SOURCE: GatherKernel<Unplacing> = gather!("tensor_boxes", ToSource, 1);
