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

/// `N` pixels, channel by channel. A CPU's vectors take a channel of many pixels at once.
pub type Planar<T, const C: usize, const N: usize> = [[T; N]; C];

/// As [`each`], for `ROWS` arrays. `value` gets the row and then the index, and none is copied on a CPU.
#[inline(always)]
pub fn each_in_rows<T: Copy, const ROWS: usize, const N: usize>(
    mut value: impl FnMut(usize, usize) -> T,
) -> [[T; N]; ROWS] {
    let mut values = MaybeUninit::<[[T; N]; ROWS]>::uninit();
    // SAFETY: each value is written once.
    unsafe {
        for row in 0..ROWS {
            for index in 0..N {
                values.as_mut_ptr().cast::<T>().add(row * N + index).write(value(row, index));
            }
        }
        values.assume_init()
    }
}

/// The same pixels, one by one.
#[inline(always)]
pub fn interleaved<T: Copy, const C: usize, const N: usize>(
    planes: &Planar<T, C, N>,
) -> [[T; C]; N] {
    each_in_rows(|index, channel| planes[channel][index])
}

/// The same number. A GPU's compiler cannot tell, and so shares no work on it with another branch.
#[inline(always)]
pub fn unshared<T: Pod>(value: T) -> T {
    arch::copy_here(value)
}

/// A word of a kernel's parameters, which a GPU would fetch again in each round of a loop unless it seemed to
/// be the thread's own. `own` is any number of the thread's that is below 2^31.
#[inline(always)]
pub fn in_register<T: Pod>(word: T, own: u32) -> T {
    bytemuck::cast(bytemuck::cast::<T, u32>(word) | own >> 31)
}

/// `values` without the first, and with `last` after them.
#[inline(always)]
pub fn shifted<T: Copy, const N: usize>(values: [T; N], last: T) -> [T; N] {
    each(|index| if index + 1 < N { values[index + 1] } else { last })
}

/// `round + 1`, as the counter of a loop that a GPU's assembler must not unroll.
#[inline(always)]
pub fn next_round(round: u32) -> u32 {
    arch::next_round(round)
}

/// `function` of each value, from one copy of its code. It is for work that is long and rare.
#[inline(always)]
pub fn in_turn<T: Copy, U: Copy + Zeroable, const N: usize>(
    mut values: [T; N],
    mut function: impl FnMut(T) -> U,
) -> [U; N] {
    if !cfg!(target_arch = "nvptx64") {
        return each(|index| function(values[index]));
    }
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
