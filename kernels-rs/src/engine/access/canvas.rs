//! Writing the output of a gather.

use core::marker::PhantomData;

use bytemuck::Pod;

use super::image::Image;
use super::patch::{Patch, STRIP_THREADS};
#[cfg(target_arch = "nvptx64")]
use super::staging::Staging;
use crate::arch;

/// An image of `T` to write, `C` channels at a time, by threads that have `N` items in each row.
#[derive(Debug)]
pub struct Canvas<T, const C: usize, const N: usize> {
    image: Image,
    #[cfg(target_arch = "nvptx64")]
    staging: Option<Staging<T, C, N>>,
    element: PhantomData<T>,
}

impl<T: Pod, const C: usize, const N: usize> Canvas<T, C, N> {
    /// # Safety
    /// `image` must be an output of the running kernel, with elements of the size of `T` and, unless
    /// `C` is 1, with `C` channels. No two threads may write the same item. All threads of a strip
    /// must make the same calls of [`put_row`](Self::put_row), with their own patches.
    #[inline(always)]
    pub unsafe fn new(image: Image) -> Self {
        Self {
            image,
            #[cfg(target_arch = "nvptx64")]
            staging: if C > 1 { Some(Staging::new()) } else { None },
            element: PhantomData,
        }
    }

    /// Writes one [item](Image::items), if the image has it.
    #[inline(always)]
    pub fn put(&self, item: u32, y: u32, value: [T; C]) {
        if item < self.image.items::<C>() && y < self.image.height {
            let to = self.image.address(item * size_of_val(&value) as u32, y);
            // SAFETY: it is inside the image, and this thread's alone.
            unsafe { store(to, value) }
        }
    }

    /// Writes the items of `patch` in row `y`.
    #[inline(always)]
    pub fn put_row(&self, patch: &Patch<N>, y: u32, values: [[T; C]; N]) {
        let (end, bytes) = (patch.width.min(self.image.items::<C>()), size_of::<[T; C]>());
        if y >= self.image.height {
            return;
        }
        #[cfg(target_arch = "nvptx64")]
        if let Some(staging) = &self.staging {
            let (to, rest) = (
                self.image.address(patch.start.wrapping_mul(bytes as u32), y),
                end.saturating_sub(patch.start),
            );
            // SAFETY: the whole warp is here, and the rest of the row is that long.
            return unsafe { staging.store(to, rest, patch.lane, values) };
        }
        let first = patch.start + patch.lane;
        let (to, rest) =
            (self.image.address(first.wrapping_mul(bytes as u32), y), end.saturating_sub(first));
        // SAFETY: the row has that many more items, and those of the patch are this thread's alone.
        unsafe {
            if STRIP_THREADS == 1 && rest as usize >= N {
                return to.cast::<[[T; C]; N]>().write(values);
            }
            for index in 0..N {
                let distance = index * STRIP_THREADS as usize;
                if (distance as u32) < rest {
                    store(to.add(distance * bytes), values[index]);
                }
            }
        }
    }
}

/// # Safety
/// `to` must be writable.
#[inline(always)]
unsafe fn store<T: Pod, const C: usize>(to: *mut u8, value: [T; C]) {
    for channel in 0..C {
        // SAFETY: the caller vouches for these elements.
        unsafe { arch::store_element(to.add(channel * size_of::<T>()), value[channel]) }
    }
}
