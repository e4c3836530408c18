//! Small arrays that stay in registers.

use core::mem::MaybeUninit;

use bytemuck::{Pod, Zeroable};

use crate::arch;
use crate::arch::words::{from_words, word_of};

/// As `array::from_fn`, but always inlined. A call would put the array in a GPU's local memory, and
/// lose a CPU's vector instructions.
#[inline(always)]
pub fn each<T: Copy, const N: usize>(mut value: impl FnMut(usize) -> T) -> [T; N] {
    let mut values = MaybeUninit::<[T; N]>::uninit();
    // SAFETY: each of the `N` values is written once.
    unsafe {
        for index in 0..N {
            values.as_mut_ptr().cast::<T>().add(index).write(value(index));
        }
        values.assume_init()
    }
}

/// `values` without the first, and with `last` after them.
#[inline(always)]
pub fn shifted<T: Copy, const N: usize>(values: [T; N], last: T) -> [T; N] {
    each(|index| if index + 1 < N { values[index + 1] } else { last })
}

/// `function` of each value, from one copy of its code. It is for work that is long and rare.
#[inline(always)]
pub fn in_turn<T: Copy, U: Copy + Zeroable, const N: usize>(
    mut values: [T; N],
    mut function: impl FnMut(T) -> U,
) -> [U; N] {
    let (mut results, mut round) = ([U::zeroed(); N], 0);
    while round < N as u32 {
        results = shifted(results, function(values[0]));
        (values, round) = (shifted(values, values[0]), arch::next_round(round));
    }
    results
}

/// `function` of each pixel of a packet. On a GPU, small elements come out of its words and go back
/// into them one by one, as a pixel of three would otherwise go through local memory.
#[inline(always)]
pub fn map_pixels<T: Pod, const FROM: usize, const TO: usize, const N: usize>(
    pixels: &[[T; FROM]; N],
    function: impl Fn([T; FROM]) -> [T; TO],
) -> [[T; TO]; N] {
    let size = size_of::<T>();
    if arch::HAS_BYTE_LANES || size >= 4 || N == 1 {
        return each(|lane| function(pixels[lane]));
    }
    let element = |index: usize| {
        let (word, byte) = (word_of(pixels, index * size / 4), (index * size % 4) as u32);
        let alone =
            arch::permute(word, 0, if size == 1 { 0x7770 + byte } else { 0x7710 + 0x11 * byte });
        bytemuck::pod_read_unaligned(&alone.to_le_bytes()[..size])
    };
    let results: [[u32; TO]; N] = each(|lane| {
        let pixel = function(each(|channel| element(lane * FROM + channel)));
        each(|channel| match size {
            1 => bytemuck::cast::<T, u8>(pixel[channel]).into(),
            _ => bytemuck::cast::<T, u16>(pixel[channel]).into(),
        })
    });
    let result = |index: usize| results[index / TO][index % TO];
    from_words(|word| {
        let half = |half: usize| match size {
            1 => arch::permute(result(2 * half), result(2 * half + 1), 0x40),
            _ => result(half),
        };
        arch::permute(half(2 * word), half(2 * word + 1), 0x5410)
    })
}
