//! Reading the frames of a batch.

use core::marker::PhantomData;

use gpu_kernels::engine::access::batch::Batched;
use gpu_kernels::engine::access::components::{Components, Decoding};
use gpu_kernels::engine::access::form::Form;
use gpu_kernels::engine::access::image::Pixels;
use gpu_kernels::engine::access::lanes::each;

use super::Tensor;
use crate::lines::{ByTap, Line, Reading, weighed};

/// A frame in a batch's table: the number of its first plane, and that of its [`Decoding`].
pub type FrameEntry = [u32; 2];

/// One way to read a frame.
pub trait Frame: Copy {
    /// The rows of a patch, in a tensor whose shortest patches would fill a GPU from 1 to 4 times.
    fn patch_rows(tensor: &Tensor, fillings: u32) -> u32;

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

    /// As [`Reading::lines`].
    fn lines<const N: usize, const TAPS: usize>(
        self,
        xs: ByTap<i32, N, TAPS>,
        weights: ByTap<i32, N, TAPS>,
    ) -> impl Fn(i32, &Line<u8, 3, N>) -> Line<u8, 3, N>;

    /// Asks for a pixel to be brought into the cache, if that pays.
    #[inline(always)]
    fn prefetch(&self, _x: i32, _y: i32) {}
}

/// A frame of three bytes to a pixel, which are taken as they are. `R` can read its linear taps.
#[derive(Clone, Copy, Debug)]
pub struct Packed<R>(Pixels<u8, 3>, PhantomData<R>);

impl<R: Reading<u8, 3>> Frame for Packed<R> {
    fn patch_rows(tensor: &Tensor, fillings: u32) -> u32 {
        // Rows that share no taps are bound by memory, which is fastest with short-lived threads.
        if tensor.skips_rows { fillings.min(2) } else { fillings }
    }

    #[inline(always)]
    fn fix(tensor: &mut Tensor, form: &mut Form) {
        // Such rows also gain from room for a fifth block on a multiprocessor.
        form.registers = tensor.skips_rows.then_some(96);
    }

    #[inline(always)]
    unsafe fn open(batch: &Batched<Tensor>, [plane, _]: FrameEntry) -> Option<(Self, [u32; 2])> {
        // SAFETY: the caller vouches for the batch, whose images are operands with bytes for elements.
        unsafe {
            let image =
                batch.image(plane).filter(|image| image.channels == 3 && R::suits(*image, 2))?;
            Some((Self(Pixels::new(image), PhantomData), image.size()))
        }
    }

    #[inline(always)]
    fn read(&self, x: i32, y: i32) -> [u8; 3] {
        self.0.read(x, y, 0)
    }

    #[inline(always)]
    fn lines<const N: usize, const TAPS: usize>(
        self,
        xs: ByTap<i32, N, TAPS>,
        weights: ByTap<i32, N, TAPS>,
    ) -> impl Fn(i32, &Line<u8, 3, N>) -> Line<u8, 3, N> {
        R::lines(self.0, (xs, [0; N]), weights)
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
    fn patch_rows(_: &Tensor, fillings: u32) -> u32 {
        // One row would not repay a thread for opening such a frame.
        2 * fillings
    }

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
    fn lines<const N: usize, const TAPS: usize>(
        self,
        xs: ByTap<i32, N, TAPS>,
        weights: ByTap<i32, N, TAPS>,
    ) -> impl Fn(i32, &Line<u8, 3, N>) -> Line<u8, 3, N> {
        let readers: [_; TAPS] = each(
            #[inline(always)]
            |tap| self.0.columns(xs[tap]),
        );
        #[inline(always)]
        move |y, others| {
            let pixels = each(
                #[inline(always)]
                |tap| readers[tap](y),
            );
            weighed::<u8, 3, N, TAPS>(&pixels, &weights, others)
        }
    }
}
