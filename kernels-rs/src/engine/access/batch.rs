//! The images and the descriptors of a batch, of which there can be any number.

use bytemuck::Pod;

use super::form::Form;
use super::image::Image;
use super::parameter::Parameter;

/// The words that travel with a launch. The job and the kernel's own parameters share the rest of its 4,096 bytes.
pub const INLINE_WORDS: usize = 454;
/// The words that an image takes.
pub const IMAGE_WORDS: usize = size_of::<Image>() / size_of::<u64>();

/// The parameters of a kernel that takes a batch: images, then any data, and then its own.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Batched<Own> {
    inline: [u64; INLINE_WORDS],
    /// Where the words are instead, if there are too many.
    spilled: *const u64,
    is_spilled: bool,
    images: u32,
    words: u32,
    /// The kernel's own parameters.
    pub own: Own,
}

// SAFETY: the words are only read, and are valid on any thread.
unsafe impl<Own: Sync> Sync for Batched<Own> {}

impl<Own> Batched<Own> {
    /// # Safety
    /// `words` must start with that many images of bytes, which exist. If they are more than
    /// [`INLINE_WORDS`], then `spilled` must be a copy on the device, and otherwise null. The result
    /// may only be passed to a launch that has the copy and the images as operands.
    pub unsafe fn new(words: &[u64], images: usize, spilled: *const u64, own: Own) -> Self {
        let mut inline = [0; _];
        let is_spilled = !spilled.is_null();
        if !is_spilled {
            inline[..words.len()].copy_from_slice(words);
        }
        Self { inline, spilled, is_spilled, images: images as u32, words: words.len() as u32, own }
    }

    /// Names where its words are.
    #[inline(always)]
    pub fn fix(&mut self, form: &mut Form) {
        form.fix(&mut self.is_spilled);
    }

    /// # Safety
    /// This must be the running kernel's second parameter, and the table have the `E` at `word`.
    #[inline(always)]
    unsafe fn read<E: Copy>(&self, word: u32) -> E {
        // SAFETY: the caller vouches for the entry, and the inline words come first.
        unsafe {
            match self.is_spilled {
                false => Parameter::new(self, 0).entry(word as usize * size_of::<u64>(), 0),
                true => self.spilled.add(word as usize).cast::<E>().read(),
            }
        }
    }

    /// Image `index`, whose elements are bytes.
    ///
    /// # Safety
    /// This must be the running kernel's second parameter.
    #[inline(always)]
    pub unsafe fn image(&self, index: u32) -> Option<Image> {
        // SAFETY: the table starts with that many images.
        (index < self.images).then(|| unsafe { self.read(index * IMAGE_WORDS as u32) })
    }

    /// Entry `index` of the list of `E` that starts `first` words into the data.
    ///
    /// # Safety
    /// As for [`image`](Self::image).
    #[inline(always)]
    pub unsafe fn entry<E: Pod>(&self, first: u32, index: u32) -> Option<E> {
        const { assert!(size_of::<E>().is_multiple_of(size_of::<u64>())) };
        let length = (size_of::<E>() / size_of::<u64>()) as u64;
        let data = u64::from(self.images) * IMAGE_WORDS as u64;
        let word = data + u64::from(first) + u64::from(index) * length;
        // SAFETY: the entry is within the table, and any bits are an `E`.
        (word + length <= u64::from(self.words)).then(|| unsafe { self.read(word as u32) })
    }
}
