//! The table of this family's kernels.

use gpu_kernels::engine::access::components::{Decoding, Mix};
use gpu_kernels::engine::run::gather::GatherKernel;
use gpu_kernels::engine::run::kernel::Kernel;
use gpu_kernels::engine::run::transform::Everywhere;
use gpu_kernels::{__gather as gather, f16};

use crate::bayer::{Demosaic, Mosaic};
use crate::hsv::{FromHsv, ToHsv};
use crate::packed::{Convert, Linear, Recipe, Reorder};
use crate::yuv::{Decode, DecodeWords, Encode};

gpu_kernels::__embed_ptx! {
    /// Their code.
    pub static PTX = "../ptx/index.rs"
}

/// The kernels of `$function` on each of `$types`, from and to each pair of channel counts.
macro_rules! conversions {
    ($name:literal, $function:ty, [$($type:ident)+], $pairs:tt) => {
        &[$(conversions!(@ $name, $function, $type, $pairs)),+]
    };
    (@ $name:literal, $function:ty, $type:ident, [$($from:literal $to:literal),+]) => {
        &[$(gpu_kernels::__table!(
            [$name, "_", stringify!($type), "_c", $from, "c", $to]
            Transform Everywhere<Convert<$function, $type, $from, $to>>
        )),+]
    };
}

/// The kernels of one function, for each element. Their contracts say which pixels each takes.
pub type Conversions = &'static [&'static [Kernel<Recipe>]];

/// Among grey, and RGB in either order with or without alpha.
pub static REORDER: Conversions =
    conversions!("reorder", Reorder, [u8 u16 u32 u64], [1 3, 1 4, 3 3, 3 4, 4 3, 4 4]);
/// To grey, and to and from YCrCb.
pub static LINEAR: Conversions =
    conversions!("mix", Linear, [u8 u16 i16 f16 f32], [3 1, 4 1, 3 3, 3 4, 4 3]);
/// To HSV.
pub static TO_HSV: Conversions = conversions!("to_hsv", ToHsv, [u8 f16 f32], [3 3, 4 3]);
/// From HSV.
pub static FROM_HSV: Conversions = conversions!("from_hsv", FromHsv, [u8 f16 f32], [3 3, 3 4]);

/// From YUV to 1, 3 and 4 channels.
pub static DECODE: [GatherKernel<Decoding>; 3] = [
    gather!("yuv_c1", Decode<1>, 4, on_cpu: 64),
    gather!("yuv_c3", Decode<3>, 4, on_cpu: 64),
    gather!("yuv_c4", Decode<4>, 4, on_cpu: 64),
];
/// From most NV12 to 3 and 4.
pub static DECODE_WORDS: [GatherKernel<Mix>; 2] = [
    gather!("yuv_words_c3", DecodeWords<3>, 1, on_cpu: 16),
    gather!("yuv_words_c4", DecodeWords<4>, 1, on_cpu: 16),
];
/// To YUV 4:2:0.
pub static ENCODE: GatherKernel<Decoding> = gather!("yuv_encode", Encode, 2);
/// From a mosaic of `u8`, and of `u16`, to 1, 3 and 4 channels.
pub static DEMOSAIC: [[GatherKernel<Mosaic>; 3]; 2] = [
    [
        gather!("bayer_u8", Demosaic<u8, 1>, 2),
        gather!("bayer_u8x3", Demosaic<u8, 3>, 2),
        gather!("bayer_u8x4", Demosaic<u8, 4>, 2),
    ],
    [
        gather!("bayer_u16", Demosaic<u16, 1>, 2),
        gather!("bayer_u16x3", Demosaic<u16, 3>, 2),
        gather!("bayer_u16x4", Demosaic<u16, 4>, 2),
    ],
];
