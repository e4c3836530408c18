//! Reading anywhere in an image. Every read stays inside it, whatever the coordinates.

use core::marker::PhantomData;

use bytemuck::Pod;

use super::lanes::{each, each_in_rows};
use super::packet::MAX_CHUNK;
use crate::arch;

/// A matrix together with its size. A row has at most `i32::MAX` bytes.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Image {
    /// The address of the first row.
    pub start: *mut u8,
    /// Bytes from one row to the next.
    pub pitch: u32,
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// The elements in a pixel, of the size that the kernel has stated.
    pub channels: u32,
}

impl Image {
    /// Whether the launch has this operand at all.
    #[inline(always)]
    pub fn exists(self) -> bool {
        self.height > 0
    }

    /// Its width and height.
    #[inline(always)]
    pub fn size(self) -> [u32; 2] {
        [self.width, self.height]
    }

    /// Whether each row starts an aligned chunk.
    #[inline(always)]
    pub fn is_in_chunks(self) -> bool {
        (self.start.addr() as u32 | self.pitch).is_multiple_of(MAX_CHUNK as u32)
    }

    /// How many pixels it has.
    pub fn pixels(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    /// Its bytes, for a table of images.
    pub fn to_words(self) -> [u64; 3] {
        let halves = [[self.pitch, self.width], [self.height, self.channels]];
        [
            self.start.expose_provenance() as u64,
            bytemuck::cast(halves[0]),
            bytemuck::cast(halves[1]),
        ]
    }

    /// The same rows, with each element as a pixel of its own.
    #[inline(always)]
    pub fn flattened(self) -> Self {
        Self { width: self.width * self.channels, channels: 1, ..self }
    }

    /// The items in a row. With `C` of 1 those are its elements, and otherwise its pixels.
    #[inline(always)]
    pub fn items<const C: usize>(self) -> u32 {
        if C == 1 { self.width * self.channels } else { self.width }
    }

    /// The address that is `bytes` into row `y`, whether or not the image has that.
    #[inline(always)]
    pub(super) fn address(self, bytes: u32, y: u32) -> *mut u8 {
        self.start.wrapping_add(y as usize * self.pitch as usize).wrapping_add(bytes as usize)
    }
}

/// The nearest to `index` in a line of `length`.
#[inline(always)]
pub(crate) fn within(index: i32, length: u32) -> u32 {
    index.min(length as i32 - 1).max(0) as u32
}

/// An image of `T` to read, `C` channels at a time.
///
/// With `C` of 1 the image may have any number of channels, and each read names one.
#[derive(Clone, Copy, Debug)]
pub struct Pixels<T, const C: usize>(pub(super) Image, PhantomData<T>);

impl<T: Pod, const C: usize> Pixels<T, C> {
    /// # Safety
    /// `image` must be an operand of the running kernel, with elements of the size of `T` and,
    /// unless `C` is 1, with `C` channels. It must exist if it is ever read.
    #[inline(always)]
    pub unsafe fn new(image: Image) -> Self {
        Self(image, PhantomData)
    }

    /// Its width and height.
    #[inline(always)]
    pub fn size(self) -> [u32; 2] {
        self.0.size()
    }

    #[inline(always)]
    fn channels(self) -> u32 {
        if C == 1 { self.0.channels } else { C as u32 }
    }

    /// The column and the channel of an [item](Image::items), in a row of pixels like these.
    #[inline(always)]
    pub fn split(self, item: u32) -> (i32, u32) {
        match self.channels() {
            channels @ 2.. if C == 1 => ((item / channels) as i32, item % channels),
            _ => (item as i32, 0),
        }
    }

    /// The same for several.
    #[inline(always)]
    pub fn split_all<const N: usize>(self, items: [u32; N]) -> ([i32; N], [u32; N]) {
        let places: [_; N] = each(|index| self.split(items[index]));
        (each(|index| places[index].0), each(|index| places[index].1))
    }

    /// The bytes from the start of a row to that pixel or element.
    #[inline(always)]
    pub(super) fn offset(self, x: u32, channel: u32) -> u32 {
        let channel = if C == 1 { channel.min(self.channels() - 1) } else { 0 };
        x.wrapping_mul(self.channels()).wrapping_add(channel).wrapping_mul(size_of::<T>() as u32)
    }

    /// # Safety
    /// `from` must be the address of one of its items.
    #[inline(always)]
    unsafe fn load(from: *mut u8) -> [T; C] {
        // SAFETY: the caller vouches for these elements.
        each(|channel| unsafe { arch::load_element(from.add(channel * size_of::<T>())) })
    }

    /// The `RUN` pixels at `from`, which have three or four bytes. When a warp's threads are far apart, each
    /// load takes several turns of the cache, so this reads them as a few aligned words.
    ///
    /// # Safety
    /// The row must have them, with one more pixel before them and two after.
    #[inline(always)]
    pub(super) unsafe fn load_run<const RUN: usize>(from: *mut u8) -> [[T; C]; RUN] {
        let skipped = from.addr() % 4;
        let word = |index: usize| {
            // A run of whole words nearly always meets one more, so that is read without a test.
            let end = RUN * C + if (RUN * C).is_multiple_of(4) { 1 } else { skipped };
            // SAFETY: each such word ends within the pixels after the run.
            let load = || unsafe { arch::load_element(from.sub(skipped).add(4 * index)) };
            if 4 * index < end { u32::from_le(load()) } else { 0 }
        };
        let words: [u32; 5] = each(word);
        each_in_rows(|pixel, channel| {
            let byte = pixel * C + channel;
            let word = arch::funnel_shift(words[byte / 4], words[byte / 4 + 1], 8 * skipped as u32);
            bytemuck::cast(arch::permute(word, 0, 0x4440 + byte as u32 % 4) as u8)
        })
    }

    /// The pixel that is nearest to `x` and `y`.
    #[inline(always)]
    pub fn read(self, x: i32, y: i32, channel: u32) -> [T; C] {
        let offset = self.offset(within(x, self.0.width), channel);
        // SAFETY: that pixel is one of the image's.
        unsafe { Self::load(self.0.address(offset, within(y, self.0.height))) }
    }

    /// Asks for that pixel to be brought into the cache.
    #[inline(always)]
    pub fn prefetch(self, x: i32, y: i32) {
        let offset = self.offset(within(x, self.0.width), 0);
        arch::prefetch(self.0.address(offset, within(y, self.0.height)));
    }

    /// The square of `SIDE` pixels that starts at `x` and `y`.
    #[inline(always)]
    pub fn square<const SIDE: usize>(self, [x, y]: [i32; 2], channel: u32) -> Square<T, C, SIDE> {
        let fits =
            |start: i32, side: u32, length: u32| (start as u32) < length.saturating_sub(side - 1);
        let margin = u32::from(Square::<T, C, SIDE>::IS_IN_WORDS);
        Square {
            image: self,
            start: self.0.address(self.offset(x as u32, channel), y as u32),
            is_inside: fits(x - margin as i32, SIDE as u32 + 3 * margin, self.0.width)
                & fits(y, SIDE as u32, self.0.height),
        }
    }
}

/// Neighbouring pixels, which need only one check between them.
#[derive(Clone, Copy, Debug)]
pub struct Square<T, const C: usize, const SIDE: usize> {
    image: Pixels<T, C>,
    start: *mut u8,
    is_inside: bool,
}

impl<T: Pod, const C: usize, const SIDE: usize> Square<T, C, SIDE> {
    const IS_IN_WORDS: bool =
        cfg!(target_arch = "nvptx64") && size_of::<T>() == 1 && C >= 3 && SIDE > 1;

    /// The rows of each of `squares`, if they are all inside their image.
    #[inline(always)]
    pub fn read_all<const N: usize>(squares: [Self; N]) -> Option<[[[[T; C]; SIDE]; SIDE]; N]> {
        if !squares.iter().fold(true, |all, square| all & square.is_inside) {
            return None;
        }
        Some(each(|index| {
            let Self { image, start, .. } = squares[index];
            let (pitch, step) =
                (image.0.pitch as usize, image.channels() as usize * size_of::<T>());
            // SAFETY: every square is inside.
            each(|y| unsafe {
                match Self::IS_IN_WORDS {
                    true => Pixels::load_run(start.add(y * pitch)),
                    false => each(|x| Pixels::load(start.add(y * pitch + x * step))),
                }
            })
        }))
    }
}
