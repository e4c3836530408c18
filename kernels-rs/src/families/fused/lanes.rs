//! Whole packets of values in registers. Every index here is a constant once loops are unrolled.

use core::array::from_fn;
use core::hint::select_unpredictable;

use crate::arch;
use crate::arch::words::{from_words, word_of};
use crate::engine::access::bytes;
use crate::math::{Float, saturate_cast};
use crate::types::element::{Depth, Element};

/// The same values in registers of their own. The compiler would otherwise move the copying out of
/// its step to the head of the loop, where every step pays for it.
#[inline(always)]
pub(super) fn copy<F: Float, const C: usize, const N: usize>(x: [[F; C]; N]) -> [[F; C]; N] {
    map(x, arch::copy_here)
}

#[inline(always)]
pub(super) fn map<F: Copy, const C: usize, const N: usize>(
    x: [[F; C]; N],
    function: impl Fn(F) -> F,
) -> [[F; C]; N] {
    zip(x, x, |x, _| function(x))
}

#[inline(always)]
pub(super) fn zip<F: Copy, const C: usize, const N: usize>(
    mut x: [[F; C]; N],
    y: [[F; C]; N],
    function: impl Fn(F, F) -> F,
) -> [[F; C]; N] {
    for (x, &y) in x.as_flattened_mut().iter_mut().zip(y.as_flattened()) {
        *x = function(*x, y);
    }
    x
}

/// `values[index]` by selects, because indexing would move the values to local memory.
#[inline(always)]
pub(super) fn pick<F: Copy, const C: usize>(values: [F; C], index: u32) -> F {
    (1..C).fold(values[0], |kept, at| select_unpredictable(at as u32 == index, values[at], kept))
}

/// The same numbers as `F`, which holds them all.
#[inline(always)]
pub(super) fn widen<T: Element, F: Float, const C: usize, const N: usize>(
    items: [[T; C]; N],
) -> [[F; C]; N] {
    let is_packed = !T::DEPTH.is_float() && size_of_val(&items).is_multiple_of(4);
    if arch::HAS_BYTE_LANES || !is_packed || F::DEPTH != Depth::F32 {
        return from_fn(|lane| from_fn(|channel| saturate_cast(items[lane][channel])));
    }
    from_fn(|lane| {
        from_fn(|channel| {
            let byte = (lane * C + channel) * size_of::<T>();
            F::round_from_f32(bytes::to_f32::<T>(word_of(&items, byte / 4), byte % 4))
        })
    })
}

/// The nearest `T` to each value.
#[inline(always)]
pub(super) fn narrow<F: Float, T: Element, const N: usize>(values: [F; N]) -> [T; N] {
    let is_packed = !arch::HAS_BYTE_LANES && N.is_multiple_of(4) && F::DEPTH == Depth::F32;
    let value = |lane: usize| values[lane].as_f32();
    match T::DEPTH {
        Depth::U8 | Depth::I8 if is_packed => from_words(|word| {
            arch::f32_to_bytes(from_fn(|byte| value(4 * word + byte)), T::DEPTH == Depth::I8)
        }),
        Depth::F16 if is_packed => {
            from_words(|word| arch::f32_to_f16x2(value(2 * word), value(2 * word + 1)))
        }
        Depth::U16 | Depth::I16 if is_packed => from_words(|word| {
            let [low, high] = from_fn(|half| bytes::from_f32::<T>(value(2 * word + half)));
            arch::permute(low, high, 0x5410)
        }),
        _ => from_fn(|lane| saturate_cast(values[lane])),
    }
}
