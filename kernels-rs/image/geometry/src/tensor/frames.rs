//! Reading the frames of a batch.

use gpu_kernels::engine::access::batch::Batched;
use gpu_kernels::engine::access::components::{Components, Decoding};
use gpu_kernels::engine::access::form::Form;
use gpu_kernels::engine::access::image::Pixels;
use gpu_kernels::engine::access::lanes::{Planar, each};

use super::Tensor;
use crate::resample::readers;

/// A frame in a batch's table: the number of its first plane, and that of its [`Decoding`].
pub type FrameEntry = [u32; 2];

/// One way to read a frame.
pub trait Frame: Copy {
    /// The rows of a patch that repay a thread for opening it.
    const LEAST_ROWS: u32;

    /// Names the choices that reading depends on.
    #[inline(always)]
    fn fix(_tensor: &mut Tensor, _form: &mut Form) {}

    /// Opens the frame of `entry`, and gives its size.
    ///
    /// # Safety
    /// `batch` must be the running kernel's second parameter.
    unsafe fn open(batch: &Batched<Tensor>, entry: FrameEntry) -> Option<(Self, [u32; 2])>;

    /// The pixel that is nearest to `x` and `y`.
    fn read(&self, x: i32, y: i32) -> [u8; 3];

    /// A function that reads the taps at `xs` in any row. It may have moved their `weights` to other taps.
    fn readers<const N: usize, const TAPS: usize>(
        self,
        xs: [[i32; N]; TAPS],
        weights: [[i32; N]; TAPS],
    ) -> (impl Fn(i32) -> [Planar<u8, 3, N>; TAPS], [[i32; N]; TAPS]);

    /// Asks for a pixel to be brought into the cache, if that pays.
    #[inline(always)]
    fn prefetch(&self, _x: i32, _y: i32) {}
}

/// A frame of three bytes to a pixel, which are taken as they are. It has room for a linear run.
#[derive(Clone, Copy, Debug)]
pub struct Packed(Pixels<u8, 3>);

impl Frame for Packed {
    const LEAST_ROWS: u32 = 1;

    #[inline(always)]
    unsafe fn open(batch: &Batched<Tensor>, [plane, _]: FrameEntry) -> Option<(Self, [u32; 2])> {
        // SAFETY: the caller vouches for the batch, whose images are operands with bytes for elements.
        unsafe {
            let image =
                batch.image(plane).filter(|image| image.channels == 3 && image.width >= 2)?;
            Some((Self(Pixels::new(image)), image.size()))
        }
    }

    #[inline(always)]
    fn read(&self, x: i32, y: i32) -> [u8; 3] {
        self.0.read(x, y, 0)
    }

    #[inline(always)]
    fn readers<const N: usize, const TAPS: usize>(
        self,
        xs: [[i32; N]; TAPS],
        mut weights: [[i32; N]; TAPS],
    ) -> (impl Fn(i32) -> [Planar<u8, 3, N>; TAPS], [[i32; N]; TAPS]) {
        let readers = readers(self.0, (&xs, &[0; N]), &mut weights);
        (
            #[inline(always)]
            move |y| {
                each(
                    #[inline(always)]
                    |tap| readers[tap].read(y),
                )
            },
            weights,
        )
    }

    #[inline(always)]
    fn prefetch(&self, x: i32, y: i32) {
        self.0.prefetch(x, y);
    }
}

/// A frame in any format, each of whose taps is converted.
#[derive(Clone, Copy, Debug)]
pub struct Decoded(Components);

impl Frame for Decoded {
    const LEAST_ROWS: u32 = 2;

    #[inline(always)]
    fn fix(tensor: &mut Tensor, form: &mut Form) {
        form.fix(&mut tensor.is_mixed);
        tensor.decoding.fix(form);
    }

    #[inline(always)]
    unsafe fn open(
        batch: &Batched<Tensor>,
        [first, decoding]: FrameEntry,
    ) -> Option<(Self, [u32; 2])> {
        // SAFETY: as above.
        unsafe {
            let decoding: Decoding = match decoding.checked_sub(1) {
                Some(other) if batch.own.is_mixed => batch.entry(batch.own.frames, other)?,
                _ => batch.own.decoding,
            };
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
    fn readers<const N: usize, const TAPS: usize>(
        self,
        xs: [[i32; N]; TAPS],
        weights: [[i32; N]; TAPS],
    ) -> (impl Fn(i32) -> [Planar<u8, 3, N>; TAPS], [[i32; N]; TAPS]) {
        let readers: [_; TAPS] = each(
            #[inline(always)]
            |tap| self.0.columns(xs[tap]),
        );
        (
            #[inline(always)]
            move |y| {
                each(
                    #[inline(always)]
                    |tap| readers[tap](y),
                )
            },
            weights,
        )
    }
}
