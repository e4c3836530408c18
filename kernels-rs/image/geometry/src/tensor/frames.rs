//! Reading the frames of a batch.

use gpu_kernels::engine::access::batch::Batched;
use gpu_kernels::engine::access::components::{Components, Decoding};
use gpu_kernels::engine::access::image::Pixels;
use gpu_kernels::engine::access::lanes::Planar;

use super::Tensor;

/// A frame in a batch's table: the number of its first plane, and that of its [`Decoding`].
pub type FrameEntry = [u32; 2];

/// One way to read a frame.
pub trait Frame: Copy {
    /// Opens the frame of `entry`, and gives its size.
    ///
    /// # Safety
    /// `batch` must be the running kernel's second parameter.
    unsafe fn open(batch: &Batched<Tensor>, entry: FrameEntry) -> Option<(Self, [u32; 2])>;

    /// The pixel that is nearest to `x` and `y`.
    fn read(&self, x: i32, y: i32) -> [u8; 3];

    /// The same for many rows: a function that reads the pixels at `xs` in any row.
    fn columns<const N: usize>(self, xs: [i32; N]) -> impl Fn(i32) -> Planar<u8, 3, N> + Copy;
}

/// A frame of three bytes to a pixel, which are taken as they are.
#[derive(Clone, Copy, Debug)]
pub struct Packed(Pixels<u8, 3>);

impl Frame for Packed {
    #[inline(always)]
    unsafe fn open(batch: &Batched<Tensor>, [plane, _]: FrameEntry) -> Option<(Self, [u32; 2])> {
        // SAFETY: the caller vouches for the batch, whose images are operands with bytes for elements.
        unsafe {
            let image = batch.image(plane).filter(|image| image.channels == 3)?;
            Some((Self(Pixels::new(image)), image.size()))
        }
    }

    #[inline(always)]
    fn read(&self, x: i32, y: i32) -> [u8; 3] {
        self.0.read(x, y, 0)
    }

    #[inline(always)]
    fn columns<const N: usize>(self, xs: [i32; N]) -> impl Fn(i32) -> Planar<u8, 3, N> + Copy {
        self.0.columns(move |index| (xs[index], 0))
    }
}

/// A frame in any format, each of whose taps is converted.
#[derive(Clone, Copy, Debug)]
pub struct Decoded(Components);

impl Frame for Decoded {
    #[inline(always)]
    unsafe fn open(
        batch: &Batched<Tensor>,
        [first, decoding]: FrameEntry,
    ) -> Option<(Self, [u32; 2])> {
        // SAFETY: as above.
        unsafe {
            let decoding: Decoding = batch.entry(batch.own.decodings, decoding)?;
            let [a, b, c] = decoding.components.map(|component| first + component.plane);
            let planes = [batch.image(a)?, batch.image(b)?, batch.image(c)?];
            Some((Self(Components::new(planes, decoding)), planes[0].size()))
        }
    }

    #[inline(always)]
    fn read(&self, x: i32, y: i32) -> [u8; 3] {
        self.0.read(x, y)
    }

    #[inline(always)]
    fn columns<const N: usize>(self, xs: [i32; N]) -> impl Fn(i32) -> Planar<u8, 3, N> + Copy {
        self.0.columns(xs)
    }
}
