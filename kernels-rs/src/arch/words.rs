//! Values as the 32-bit words that registers hold.

use bytemuck::Pod;

/// Word `index` of a value that is made of whole words.
#[inline(always)]
pub(crate) fn word_of<T: Pod>(value: &T, index: usize) -> u32 {
    bytemuck::pod_read_unaligned(&bytemuck::bytes_of(value)[4 * index..][..4])
}

/// Builds a value that is made of whole words from each of them.
#[inline(always)]
pub(crate) fn from_words<T: Pod>(mut word: impl FnMut(usize) -> u32) -> T {
    let mut value = T::zeroed();
    let (words, _) = bytemuck::bytes_of_mut(&mut value).as_chunks_mut();
    for (index, bytes) in words.iter_mut().enumerate() {
        *bytes = word(index).to_ne_bytes();
    }
    value
}
