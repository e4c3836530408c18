//! An operand as plain rows of elements, for a kernel that goes its own way through them.
//!
//! No place leads outside the operand. So a kernel may take places from memory, whatever that holds.

use core::marker::PhantomData;

use bytemuck::Pod;

use super::image::Image;
use super::lanes::each;
use super::packet::{Window, chunk_bytes, store};
use crate::arch::words::{from_words, word_of};
use crate::arch::{self, Update};
use crate::types::element::{Depth, Element, with_element};

/// An image of `T` whose channels are flattened.
#[derive(Clone, Copy, Debug)]
pub struct Cells<T>(Image, PhantomData<T>);

impl<T: Pod> Cells<T> {
    /// # Safety
    /// `image` must be an operand of the running kernel, with elements of the size of `T`, and exist if it
    /// is ever read. A cell must not be read while another thread writes it.
    #[inline(always)]
    pub unsafe fn new(image: Image) -> Self {
        Self(image.flattened(), PhantomData)
    }

    /// Its cells in a row, and its rows.
    #[inline(always)]
    pub fn size(self) -> [u32; 2] {
        self.0.size()
    }

    #[inline(always)]
    fn has(self, x: u32, y: u32) -> bool {
        (x < self.0.width) & (y < self.0.height)
    }

    #[inline(always)]
    fn address(self, x: u32, y: u32) -> *mut u8 {
        self.0.address(x.wrapping_mul(size_of::<T>() as u32), y)
    }

    #[inline(always)]
    fn nearest(self, x: u32, y: u32) -> *mut u8 {
        self.address(x.min(self.0.width - 1), y.min(self.0.height - 1))
    }

    /// The cell that is nearest to `x` and `y`.
    #[inline(always)]
    pub fn get(self, x: u32, y: u32) -> T {
        // SAFETY: it has that cell.
        unsafe { arch::load_element(self.nearest(x, y)) }
    }

    /// Writes a cell, if it has that.
    ///
    /// # Safety
    /// It must be an output, and no other thread use that cell meanwhile.
    #[inline(always)]
    pub unsafe fn set(self, x: u32, y: u32, value: T) {
        if self.has(x, y) {
            // SAFETY: it has the cell, and the caller vouches for the rest.
            unsafe { arch::store_element(self.address(x, y), value) }
        }
    }

    /// The `N` cells from `x` on in the nearest row, with zeros past its end.
    #[inline(always)]
    pub fn run<const N: usize>(self, x: u32, y: u32) -> [T; N] {
        let (from, left) =
            (self.address(x, y.min(self.0.height - 1)), self.0.width.saturating_sub(x));
        let chunk = const { chunk_bytes(size_of::<[T; N]>()) };
        let margin = match !arch::MOVES_CHUNKS || from.addr().is_multiple_of(chunk) {
            true => 0,
            false => (chunk / size_of::<T>()) as u32,
        };
        // SAFETY: the row has these cells, and the rest of any chunk that they share.
        unsafe {
            if x >= margin && left >= N as u32 + margin {
                return Window::fetch(from).unpack();
            }
            // A loop, as this is only for the ends of rows, and unrolled it would take many registers.
            let (mut cells, mut lane) = ([T::zeroed(); N], left.min(N as u32));
            while lane > 0 {
                lane = arch::next_round(lane) - 2;
                cells = pushed(arch::load_element(from.add(lane as usize * size_of::<T>())), cells);
            }
            cells
        }
    }

    /// `K` such runs that are `step` apart. Where they are aligned, their loads are in flight together.
    #[inline(always)]
    pub fn runs<const N: usize, const K: usize>(
        self,
        [x, y]: [u32; 2],
        step: [u32; 2],
    ) -> [[T; N]; K] {
        let last = |start: u32, step: u32| u64::from(start) + (K as u64 - 1) * u64::from(step);
        let (from, bytes) = (
            self.address(x, y),
            step[0] as usize * size_of::<T>() + step[1] as usize * self.0.pitch as usize,
        );
        let is_plain = (from.addr() | bytes)
            .is_multiple_of(const { chunk_bytes(size_of::<[T; N]>()) })
            && last(x, step[0]) + N as u64 <= self.0.width.into()
            && last(y, step[1]) < self.0.height.into();
        match is_plain && cfg!(target_arch = "nvptx64") {
            // SAFETY: each run is aligned, and within a row.
            true => each(|turn| unsafe { Window::fetch_aligned(from.add(turn * bytes)).unpack() }),
            false => each(
                #[inline(always)]
                |turn| self.run(x + turn as u32 * step[0], y + turn as u32 * step[1]),
            ),
        }
    }

    /// Writes as many of `values` as it has cells for.
    ///
    /// # Safety
    /// As for [`set`](Self::set).
    #[inline(always)]
    pub unsafe fn set_run<const N: usize>(self, x: u32, y: u32, values: [T; N]) {
        let (to, chunk) = (self.address(x, y), const { chunk_bytes(size_of::<[T; N]>()) });
        // SAFETY: a whole run is aligned and within a row, and the caller vouches for the rest.
        unsafe {
            match self.has(x.saturating_add(N as u32 - 1), y) && to.addr().is_multiple_of(chunk) {
                true => store(to, values),
                false => (0..N).for_each(|lane| self.set(x + lane as u32, y, values[lane])),
            }
        }
    }
}

/// `first`, and then all of `cells` but the last. Small cells move as words, and so stay packed.
#[inline(always)]
fn pushed<T: Pod, const N: usize>(first: T, cells: [T; N]) -> [T; N] {
    if size_of::<T>() >= 4 || !size_of_val(&cells).is_multiple_of(4) {
        return each(|lane| if lane == 0 { first } else { cells[lane - 1] });
    }
    let before =
        |word: usize| if word == 0 { word_of(&[first; 4], 0) } else { word_of(&cells, word - 1) };
    from_words(|word| {
        arch::funnel_shift(before(word), word_of(&cells, word), 32 - 8 * size_of::<T>() as u32)
    })
}

impl Cells<u32> {
    /// Changes the nearest cell atomically, and gives what it held.
    ///
    /// # Safety
    /// It must be an output, and all concurrent use of that cell be atomic.
    #[inline(always)]
    pub unsafe fn update(self, x: u32, y: u32, update: Update) -> u32 {
        // SAFETY: it has that cell, and the caller vouches for the rest.
        unsafe { arch::update_global(self.nearest(x, y), update) }
    }
}

impl Cells<u64> {
    /// Adds to the nearest cell atomically.
    ///
    /// # Safety
    /// As for [`update`](Cells::update).
    #[inline(always)]
    pub unsafe fn add(self, x: u32, y: u32, value: u64) {
        // SAFETY: it has that cell, and the caller vouches for the rest.
        unsafe { arch::add_to_long(self.nearest(x, y), value) }
    }
}

impl Image {
    /// This image of bytes as one of `depth`, if it is whole aligned elements of that.
    #[inline(always)]
    pub fn in_depth(self, depth: Depth) -> Option<Self> {
        let shift = depth.bytes().trailing_zeros();
        let is_whole =
            (self.start.addr() as u32 | self.pitch | self.channels).trailing_zeros() >= shift;
        is_whole.then_some(Self { channels: self.channels >> shift, ..self })
    }

    /// Writes the nearest element of `depth` to `value`, as [`Cells::set`] does.
    ///
    /// # Safety
    /// The same, for an image of bytes that can be had [in that depth](Self::in_depth).
    #[inline(always)]
    pub unsafe fn set_number(self, depth: Depth, [x, y]: [u32; 2], value: f64) {
        // SAFETY: the caller's promise is the same.
        with_element!(depth, T => unsafe {
            let elements = Self { channels: self.channels / size_of::<T>() as u32, ..self };
            Cells::new(elements).set(x, y, T::round_from_f64(value))
        })
    }
}
