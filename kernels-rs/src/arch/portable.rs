//! The host's twin of each PTX instruction.

use core::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use bytemuck::Pod;
use half::f16;

use super::{UNIT_STEPS, Update};

pub(crate) use super::packed::{
    clamp_to_byte, clamp_to_bytes, f32_to_bytes, max_u16x2, min_u16x2, truncate_to_bytes,
};
/// The same where each half holds a byte.
pub(crate) use super::packed::{max_u16x2 as max_byte_pairs, min_u16x2 as min_byte_pairs};
#[cfg(target_arch = "x86_64")]
pub(crate) use super::vectors::multiply_pairs;
pub(crate) use super::vectors::{has_vectors, with_any_vectors, with_vectors};

/// Whether the compiler makes vector instructions of a loop over bytes. Where it cannot, four
/// bytes are best handled as one word.
pub(crate) const HAS_BYTE_LANES: bool = true;
/// Whether turning an integer into a float costs no more than an addition.
pub(crate) const CONVERTS_QUICKLY: bool = true;
/// Whether packets move as aligned chunks. A CPU needs none, and uses them only so that tests cover
/// what a GPU does.
pub(crate) const MOVES_CHUNKS: bool = cfg!(debug_assertions);
/// How far ahead every reader asks for memory. A CPU's own prefetcher stops at each page.
pub(crate) const STREAMING_BYTES: Option<usize> = Some(2048);
/// Whether a thread can start a copy from memory, and go on without it.
pub(crate) const HAS_ASYNC_COPY: bool = false;
/// Whether [`min_u16x2`] and [`max_u16x2`] beat working lane by lane.
pub(crate) const HAS_PACKED_MIN_MAX: bool = false;

/// Defines the minimum and maximum that skip a NaN and order −0 before +0. The standard library
/// leaves the order of zeros open.
macro_rules! min_max {
    ($float:ty, $min:ident, $max:ident) => {
        #[inline(always)]
        pub(crate) fn $min(a: $float, b: $float) -> $float {
            // Equal numbers have equal bits, but for the sign of a zero.
            let tie = if a == b { b.to_bits() } else { 0 };
            let least = if b < a || a.is_nan() { b } else { a };
            <$float>::from_bits(least.to_bits() | tie)
        }

        #[inline(always)]
        pub(crate) fn $max(a: $float, b: $float) -> $float {
            let tie = if a == b { b.to_bits() } else { !0 };
            let greatest = if b > a || a.is_nan() { b } else { a };
            <$float>::from_bits(greatest.to_bits() & tie)
        }
    };
}

min_max!(f32, min_f32, max_f32);
min_max!(f64, min_f64, max_f64);

/// The word that starts `bits % 32` bits into the pair.
#[inline(always)]
pub(crate) fn funnel_shift(low: u32, high: u32, bits: u32) -> u32 {
    ((u64::from(high) << 32 | u64::from(low)) >> (bits % 32)) as u32
}

/// Four of the pair's eight bytes, each named by a nibble of `selector`. Where the nibble's top
/// bit is set, the result is the byte's top bit, repeated.
#[inline(always)]
pub(crate) fn permute(low: u32, high: u32, selector: u32) -> u32 {
    let pair = u64::from(high) << 32 | u64::from(low);
    u32::from_le_bytes(core::array::from_fn(|index| {
        let nibble = selector >> (4 * index);
        let byte = (pair >> (8 * (nibble & 7))) as u8;
        if nibble & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 }
    }))
}

/// `sum` plus the products of each pair of unsigned bytes.
#[inline(always)]
pub(crate) fn dot_bytes(a: u32, b: u32, sum: u32) -> u32 {
    let pairs = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
    pairs.fold(sum, |sum, (a, b)| sum.wrapping_add(u32::from(a) * u32::from(b)))
}

/// The same where those of `b` are signed.
#[inline(always)]
pub(crate) fn dot_signed_bytes(a: u32, b: u32, sum: u32) -> u32 {
    let pairs = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
    pairs.fold(sum, |sum, (a, b)| sum.wrapping_add_signed(i32::from(a) * i32::from(b as i8)))
}

/// `sum` plus the products of two signed `halves` and the first two `bytes`.
#[inline(always)]
pub(crate) fn dot_low_pair(halves: u32, bytes: u32, sum: i32) -> i32 {
    let product =
        |at: u32| i32::from((halves >> (16 * at)) as i16) * i32::from((bytes >> (8 * at)) as u8);
    sum.wrapping_add(product(0) + product(1))
}

/// The same with the last two.
#[inline(always)]
pub(crate) fn dot_high_pair(halves: u32, bytes: u32, sum: i32) -> i32 {
    dot_low_pair(halves, bytes >> 16, sum)
}

/// `sum + (value * weight >> 16)`, for numbers from 0 to 2^15.
#[inline(always)]
pub(crate) fn add_high_half(sum: i32, value: i32, weight: i32) -> i32 {
    sum + ((value * weight) >> 16)
}

/// `round + 1`, for the counter of a loop that must not be unrolled on the device.
#[inline(always)]
pub(crate) fn next_round(round: u32) -> u32 {
    round + 1
}

/// The same value. On the device, the compiler can neither move nor share the copy.
#[inline(always)]
pub(crate) fn copy_here<T: Pod>(value: T) -> T {
    value
}

/// Makes the kernel do with `COUNT` registers for each thread. It may be called once.
#[inline(always)]
pub(crate) fn limit_registers<const COUNT: u32>() {}

/// An address for [`read_parameter`] of `value`, which lies `offset` bytes into the kernel's
/// second parameter.
#[inline(always)]
pub(crate) fn locate_parameter<T>(value: &T, _offset: usize) -> *const u8 {
    core::ptr::from_ref(value).cast()
}

/// The `T` at such an address. It must be made of whole words.
#[inline(always)]
pub(crate) unsafe fn read_parameter<T: Copy>(from: *const T) -> T {
    // SAFETY: the caller vouches for the address.
    unsafe { from.read() }
}

/// A word with `low` in byte 0 and `high` in byte 2. On the device, the other two are undefined.
#[inline(always)]
pub(crate) fn join_halves(low: u8, high: u8) -> u32 {
    u32::from_le_bytes([low, 0, high, 0])
}

#[inline(always)]
pub(crate) fn f16_to_f32(value: f16) -> f32 {
    value.to_f32()
}

/// Rounds to nearest even.
#[inline(always)]
pub(crate) fn f32_to_f16(value: f32) -> f16 {
    f16::from_f32(value)
}

/// The nearest `f16` to each value, as the halves of a word.
#[inline(always)]
pub(crate) fn f32_to_f16x2(low: f32, high: f32) -> u32 {
    u32::from(f32_to_f16(high).to_bits()) << 16 | u32::from(f32_to_f16(low).to_bits())
}

/// Rounds to nearest even, once. `f16::from_f64` misrounds values just past a tie.
#[inline(always)]
pub(crate) fn f64_to_f16(value: f64) -> f16 {
    // Round to odd at f32's precision: the last bit then remembers whether anything was dropped,
    // which is all that the second rounding needs to know. Where f32 has less precision or
    // range than that, f16 has only zero and infinity.
    const DROPPED: u64 = (1 << (f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS)) - 1;
    let bits = value.to_bits();
    let sticky = if bits & DROPPED == 0 { 0 } else { DROPPED + 1 };
    f32_to_f16(f64::from_bits(bits & !DROPPED | sticky) as f32)
}

/// Rounds half to even and saturates. NaN gives 0.
#[inline(always)]
pub(crate) fn f64_to_i32(value: f64) -> i32 {
    value.round_ties_even() as i32
}

/// The same from `f32`.
#[inline(always)]
pub(crate) fn f32_to_i32(value: f32) -> i32 {
    value.round_ties_even() as i32
}

/// Rounds towards 0 and saturates.
#[inline(always)]
pub(crate) fn truncate_f32(value: f32) -> u32 {
    value as u32
}

/// Defines [`f32_to_i32`] for narrower integers. A saturating `as` would not become vector instructions.
macro_rules! from_f32 {
    ($($name:ident: $integer:ty),*) => {$(
        #[inline(always)]
        pub(crate) fn $name(value: f32) -> i32 {
            let (least, most) = (f32::from(<$integer>::MIN), f32::from(<$integer>::MAX));
            let value = if least < 0.0 && value.is_nan() { 0.0 } else { value };
            let value = if value > least { value } else { least };
            let value = if value < most { value } else { most };
            (value + UNIT_STEPS).to_bits().wrapping_sub(UNIT_STEPS.to_bits()) as i32
        }
    )*};
}

from_f32!(f32_to_u8: u8, f32_to_i8: i8, f32_to_u16: u16, f32_to_i16: i16);

/// As [`f32_to_u8`], but it rounds towards 0.
#[inline(always)]
pub(crate) fn truncate_to_u8(value: f32) -> i32 {
    f32_to_u8(value.floor())
}

/// Gives the standard library's float methods the names that the instructions have.
macro_rules! from_std {
    ($float:ty: $($name:ident = $method:ident($($argument:ident),*)),*) => {$(
        #[inline(always)]
        pub(crate) fn $name($($argument: $float),*) -> $float {
            <$float>::$method($($argument),*)
        }
    )*};
}

from_std!(f32: fma_f32 = mul_add(a, b, c), sqrt_f32 = sqrt(a), round_f32 = round_ties_even(a));
from_std!(f64: fma_f64 = mul_add(a, b, c), sqrt_f64 = sqrt(a), round_f64 = round_ties_even(a));
from_std!(f32: abs_f32 = abs(a), floor_f32 = floor(a), ceil_f32 = ceil(a));
from_std!(f64: abs_f64 = abs(a), floor_f64 = floor(a), ceil_f64 = ceil(a));

/// The reciprocal of a normal number. On the device, it can be off by one in its last place.
#[inline(always)]
pub(crate) fn rough_reciprocal(value: f32) -> f32 {
    1.0 / value
}

/// Reads an aligned element of a matrix.
#[inline(always)]
pub(crate) unsafe fn load_element<T: Pod>(from: *mut u8) -> T {
    // SAFETY: the caller vouches for the element.
    unsafe { from.cast::<T>().read() }
}

/// Writes one.
#[inline(always)]
pub(crate) unsafe fn store_element<T: Pod>(to: *mut u8, value: T) {
    // SAFETY: the caller vouches for the element.
    unsafe { to.cast::<T>().write(value) }
}

/// Reads 1, 2 or 4 words, aligned to their total size. The rest of the result is zero.
#[inline(always)]
pub(crate) unsafe fn load_words(from: *const u32, words: usize) -> [u32; 4] {
    debug_assert!(from.addr().is_multiple_of(4 * words), "a GPU would fault");
    let mut chunk = [0; 4];
    // SAFETY: the caller vouches for `words` words at `from`, and `words` is at most 4.
    unsafe { from.copy_to_nonoverlapping(chunk.as_mut_ptr(), words) };
    chunk
}

/// Writes 1, 2 or 4 words, aligned to their total size.
#[inline(always)]
pub(crate) unsafe fn store_words(to: *mut u32, words: usize, chunk: [u32; 4]) {
    debug_assert!(to.addr().is_multiple_of(4 * words), "a GPU would fault");
    // SAFETY: the caller vouches for `words` words at `to`, and `words` is at most 4.
    unsafe { to.copy_from_nonoverlapping(chunk.as_ptr(), words) };
}

/// A place in the memory that the threads of a block share.
pub(crate) type SharedAddress = *mut u8;

/// The place as an ordinary pointer.
#[inline(always)]
pub(crate) fn shared_pointer(address: SharedAddress) -> *mut u8 {
    address
}

/// The place that is `bytes` further on.
#[inline(always)]
pub(crate) fn shared_offset(start: SharedAddress, bytes: u32) -> SharedAddress {
    start.wrapping_add(bytes as usize)
}

/// The same. On the device, the compiler cannot turn a chain of these into products.
pub(crate) use self::shared_offset as shared_step;
pub(crate) use self::{load_element as load_shared_element, store_element as store_shared_element};

/// Reads an aligned chunk of that memory.
#[inline(always)]
pub(crate) unsafe fn load_shared(from: SharedAddress) -> [u32; 4] {
    // SAFETY: the caller vouches for the chunk.
    unsafe { load_words(from.cast(), 4) }
}

/// Writes one.
#[inline(always)]
pub(crate) unsafe fn store_shared(to: SharedAddress, chunk: [u32; 4]) {
    // SAFETY: the caller vouches for the chunk.
    unsafe { store_words(to.cast(), 4, chunk) }
}

/// Changes an aligned word of a matrix, which others only access atomically, and gives what it held.
#[inline(always)]
pub(crate) unsafe fn update_global(at: *mut u8, update: Update) -> u32 {
    // SAFETY: the caller vouches for the word.
    let (word, order) = (unsafe { AtomicU32::from_ptr(at.cast()) }, Ordering::Relaxed);
    match update {
        Update::Read => word.load(order),
        Update::Write(value) => word.swap(value, order),
        Update::Add(value) => word.fetch_add(value, order),
        Update::Min(value) => word.fetch_min(value, order),
        Update::Max(value) => word.fetch_max(value, order),
        Update::Claim(value) => {
            word.compare_exchange(0, value, order, order).unwrap_or_else(|old| old)
        }
    }
}

/// The same in the memory of a block, which on a CPU is one thread.
#[inline(always)]
pub(crate) unsafe fn update_shared(at: SharedAddress, update: Update) -> u32 {
    // SAFETY: the caller vouches for the word.
    let word = unsafe { &mut *at.cast::<u32>() };
    let new = match update {
        Update::Write(value) => value,
        Update::Add(value) => word.wrapping_add(value),
        Update::Min(value) => value.min(*word),
        Update::Max(value) => value.max(*word),
        Update::Claim(value) if *word == 0 => value,
        Update::Read | Update::Claim(_) => *word,
    };
    core::mem::replace(word, new)
}

/// Adds to an aligned `u64` of a matrix, which others only access atomically.
#[inline(always)]
pub(crate) unsafe fn add_to_long(at: *mut u8, value: u64) {
    // SAFETY: the caller vouches for the number.
    unsafe { AtomicU64::from_ptr(at.cast()) }.fetch_add(value, Ordering::Relaxed);
}

/// Waits for the whole block, which on a CPU is one thread.
#[inline(always)]
pub(crate) unsafe fn sync_block() {}

/// Asks for memory to be brought into the cache.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(crate) fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch has no effect but on the cache, and cannot fault.
    unsafe {
        core::arch::x86_64::_mm_prefetch(address.cast(), core::arch::x86_64::_MM_HINT_T0);
    }
}

/// Writes two words, aligned to their total size, that the host may be polling.
#[inline(always)]
pub(crate) unsafe fn publish(to: *mut [u64; 2], words: [u64; 2]) {
    for (index, word) in words.into_iter().enumerate() {
        // SAFETY: the caller vouches for aligned words that others only access atomically.
        unsafe { AtomicU64::from_ptr(to.cast::<u64>().add(index)) }.store(word, Ordering::Relaxed);
    }
}

/// The first index below `count` for which `test` holds, and the value that came with it. On the
/// device the lanes of a warp share the tests, so all of them must make this same call.
#[inline(always)]
pub(crate) unsafe fn find_together<T: Pod>(
    count: u32,
    test: impl Fn(u32) -> (bool, T),
) -> Option<(u32, T)> {
    (0..count)
        .map(|index| (index, test(index)))
        .find_map(|(index, (holds, value))| holds.then_some((index, value)))
}

/// Waits for the previous kernel of the stream, which on a CPU has ended.
#[inline(always)]
pub(crate) fn await_predecessor(_releases_early: bool) {}

/// Marks the start of a [`Case`](super::Case).
#[inline(always)]
pub(crate) fn start_case<C: super::Case>() {}

/// The choices that the kernel was compiled with. A CPU's code has none.
#[inline(always)]
pub(crate) fn form_words() -> [u32; super::FORM_WORDS] {
    [0; _]
}
