//! How a packet's registers line up with the channels of the matrices.

use core::array::from_fn;

use super::lanes::{copy, pick, widen};
use crate::engine::access::mask::RunMask;
use crate::engine::access::packet::{MAX_CHUNK, Window};
use crate::engine::access::plane::{Plane, Position};
use crate::engine::access::source::{Channel, Matrix, Source};
use crate::engine::run::contract::Items;
use crate::math::Float;
use crate::types::element::Element;

/// A way to see matrices as rows of items that have `C` elements each.
pub trait Arrangement<const C: usize>: Copy {
    /// What an item is.
    const ITEMS: Items = Items::Pixels;
    /// Whether a packet is consecutive bytes. If not, it is read by element, and is shorter.
    const READS_CHUNKS: bool = true;
    /// Whether its interpreter runs rich programs. Its packets are then shorter, to keep its code short.
    const IS_RICH: bool = false;

    /// The arrangement for matrices of `channels`, of which a layer or a launch wants `channel`.
    fn new(channel: u32, channels: u32) -> Self;

    /// The `items` from `at` on, as a run of elements.
    #[cfg(not(target_arch = "nvptx64"))]
    fn run(self, at: Position, items: usize) -> super::runs::Run {
        super::runs::Run { start: Position::new(at.x * C, at.y), stride: 1, len: items * C }
    }

    /// Elements from one item to the next.
    #[inline(always)]
    fn stride(self) -> usize {
        C
    }

    /// The `N` items from `at` of a matrix of `T`, as `F`, which holds them all.
    ///
    /// # Safety
    /// As for [`Source::fetch`].
    #[inline(always)]
    unsafe fn read<T: Element, F: Float, const N: usize>(
        self,
        plane: Plane,
        at: Position,
    ) -> [[F; C]; N] {
        let from = plane.approach(at, size_of::<[T; C]>());
        // SAFETY: a valid job's walk keeps the chunks around each packet inside the row.
        unsafe {
            // The code that shifts one chunk into place is so short that the GPU would run it in
            // every case, without a branch. So aligned bytes get a branch of their own.
            if size_of::<T>() == 1
                && C * N == MAX_CHUNK
                && (from.addr() as u32).is_multiple_of(MAX_CHUNK as u32)
            {
                return copy(widen(Window::<[T; C], N>::fetch_aligned(from).unpack()));
            }
            widen(Window::<[T; C], N>::fetch(from).unpack())
        }
    }

    /// The mask of a reduction, with a byte for each item.
    #[inline(always)]
    fn selection(mask: RunMask) -> impl Source<Item = u8> {
        Matrix::new(mask.plane)
    }

    /// The `N` items from column `x` of a matrix whose every pixel is `pixel`, which repeats if
    /// there are fewer than four channels.
    fn repeat<F: Copy, const N: usize>(self, pixel: [F; 4], x: usize) -> [[F; C]; N];
}

/// Each item is one element, so any number of channels is just more columns.
#[derive(Clone, Copy, Debug)]
pub struct Elements<const RICH: bool = false> {
    channels: u32,
}

/// The same for rich programs.
pub type Rich = Elements<true>;

impl<const RICH: bool> Arrangement<1> for Elements<RICH> {
    const IS_RICH: bool = RICH;
    const ITEMS: Items = Items::Elements;

    #[inline(always)]
    fn new(_: u32, channels: u32) -> Self {
        Self { channels }
    }

    #[inline(always)]
    fn selection(mask: RunMask) -> impl Source<Item = u8> {
        mask
    }

    #[inline(always)]
    fn repeat<F: Copy, const N: usize>(self, pixel: [F; 4], x: usize) -> [[F; 1]; N] {
        #[inline(always)]
        fn cycle<F: Copy, const PERIOD: usize, const N: usize>(
            pixel: [F; 4],
            x: usize,
        ) -> [[F; 1]; N] {
            let phase = (x % PERIOD) as u32;
            from_fn(|lane| [pick(from_fn::<_, PERIOD, _>(|k| pixel[(lane + k) % PERIOD]), phase)])
        }
        // Four elements are whole pixels of 1, 2 and 4 channels alike.
        if self.channels == 3 { cycle::<F, 3, N>(pixel, x) } else { cycle::<F, 4, N>(pixel, x) }
    }
}

/// Each item is a whole pixel.
#[derive(Clone, Copy, Debug)]
pub struct Pixels;

impl<const C: usize> Arrangement<C> for Pixels {
    #[inline(always)]
    fn new(_: u32, _: u32) -> Self {
        Self
    }

    #[inline(always)]
    fn repeat<F: Copy, const N: usize>(self, pixel: [F; 4], _: usize) -> [[F; C]; N] {
        [from_fn(|channel| pixel[channel]); N]
    }
}

/// Each item is one channel of a pixel that has more than four.
#[derive(Clone, Copy, Debug)]
pub struct OneChannel {
    channel: u32,
    channels: u32,
}

impl Arrangement<1> for OneChannel {
    const READS_CHUNKS: bool = false;

    #[inline(always)]
    fn new(channel: u32, channels: u32) -> Self {
        Self { channel, channels }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    fn run(self, at: Position, len: usize) -> super::runs::Run {
        let start = Position::new(at.x * self.stride() + self.channel as usize, at.y);
        super::runs::Run { start, stride: self.stride(), len }
    }

    #[inline(always)]
    fn stride(self) -> usize {
        self.channels as usize
    }

    #[inline(always)]
    unsafe fn read<T: Element, F: Float, const N: usize>(
        self,
        plane: Plane,
        at: Position,
    ) -> [[F; 1]; N] {
        let channel = Channel::<[T; 1]>::new(plane, self.channel as usize, self.channels as usize);
        // SAFETY: the caller's promise is the same.
        widen(unsafe { channel.read(at) })
    }

    /// So many channels take only a scalar that is the same for all.
    #[inline(always)]
    fn repeat<F: Copy, const N: usize>(self, pixel: [F; 4], _: usize) -> [[F; 1]; N] {
        [[pixel[0]]; N]
    }
}
