//! Reading the same columns of an image in many rows.

use bytemuck::Pod;

use super::image::{Pixels, within};
use super::lanes::{Planar, each, each_in_rows};
use crate::arch;

const IS_CPU: bool = cfg!(not(target_arch = "nvptx64"));
const CACHE_LINE: usize = 64;
const LONGEST_PREFETCH: u32 = 1024;

/// `N` pixels of any row. Each starts `skip` bytes after its offset, and is inside the row.
#[derive(Clone, Copy, Debug)]
pub struct Columns<T, const C: usize, const N: usize> {
    image: Pixels<T, C>,
    offsets: [u32; N],
    skip: usize,
    greatest_offset: u32,
}

impl<T: Pod, const C: usize> Pixels<T, C> {
    /// The columns that are nearest to `places`, which gives each one's x and channel.
    #[inline(always)]
    pub fn columns<const N: usize>(self, places: impl Fn(usize) -> (i32, u32)) -> Columns<T, C, N> {
        let offsets: [u32; N] = each(|index| {
            let (x, channel) = places(index);
            self.offset(within(x, self.0.width), channel)
        });
        let greatest_offset = offsets.iter().fold(0, |greatest, &offset| offset.max(greatest));
        Columns { image: self, offsets, skip: 0, greatest_offset }
    }

    /// The start that is nearest to `x` of a run of `length` pixels in a row.
    #[inline(always)]
    pub fn start_of_run(self, x: i32, length: usize) -> i32 {
        within(x, self.0.width + 1 - length as u32) as i32
    }

    /// The columns of such runs. A GPU then works out one address for each run.
    ///
    /// # Panics
    /// If a row is shorter than a run.
    #[inline(always)]
    pub fn runs<const N: usize, const LENGTH: usize>(
        self,
        xs: &[i32; N],
    ) -> [Columns<T, C, N>; LENGTH] {
        assert!(self.0.width as usize >= LENGTH);
        let starts = self.columns(|index| (self.start_of_run(xs[index], LENGTH), 0));
        each(|pixel| Columns { skip: self.offset(pixel as u32, 0) as usize, ..starts })
    }

    /// A function that reads the four pixels from `x` on in any row, as aligned words. There is one only
    /// for three or four bytes to a pixel, and where those words are inside the row.
    #[inline(always)]
    pub fn four_from(self, x: i32) -> Option<impl Fn(i32) -> [[T; C]; 4]> {
        let fits =
            size_of::<T>() == 1 && matches!(C, 3 | 4) && x >= 1 && x <= self.0.width as i32 - 6;
        let start = move |y| self.0.address(self.offset(x as u32, 0), within(y, self.0.height));
        fits.then_some(
            #[inline(always)]
            // SAFETY: the row has the pixels around them.
            move |y| unsafe { Self::load_run(start(y)) },
        )
    }
}

impl<T: Pod, const C: usize, const N: usize> Columns<T, C, N> {
    /// Their pixels in the row that is nearest to `y`.
    #[inline(always)]
    pub fn read(&self, y: i32) -> Planar<T, C, N> {
        let (image, greatest) = (self.image.0, self.greatest_offset);
        let row = image.address(0, within(y, image.height));
        let from =
            |index: usize| row.wrapping_add(self.offsets[index] as usize).wrapping_add(self.skip);
        if IS_CPU && self.skip == 0 {
            // The next strip of this row comes after more rows than a CPU's own prefetcher can follow.
            for ahead in (0..(greatest - self.offsets[0]).min(LONGEST_PREFETCH)).step_by(CACHE_LINE)
            {
                arch::prefetch(row.wrapping_add((greatest + ahead) as usize + CACHE_LINE));
            }
        }
        // A CPU reads three bytes fastest as one word, which needs a fourth in the row.
        if IS_CPU
            && (size_of::<T>(), C) == (1, 3)
            && greatest + self.skip as u32 + 4 <= 3 * image.width
        {
            // SAFETY: these bytes are the image's.
            let words: [u32; N] =
                each(|index| u32::from_le(unsafe { from(index).cast::<u32>().read_unaligned() }));
            return each_in_rows(|channel, index| {
                bytemuck::cast((words[index] >> (8 * channel)) as u8)
            });
        }
        // SAFETY: so are these elements.
        each_in_rows(|channel, index| unsafe {
            arch::load_element(from(index).add(channel * size_of::<T>()))
        })
    }
}
