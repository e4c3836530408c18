//! PTX instructions as Rust functions. The arithmetic ones are documented on their portable twins.

use core::arch::{asm, nvptx};
use core::mem::MaybeUninit;

use bytemuck::Pod;
use half::f16;

use super::words::{from_words, word_of};
use super::{Case, FORM_WORDS, Update};

/// Defines a safe function as one instruction that only maps registers to a register.
macro_rules! instruction {
    ($($(#[$doc:meta])* fn $name:ident($($arg:ident: $type:ty as $class:ident),*) -> $out:ty as $out_class:ident
        = $ptx:literal;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub(crate) fn $name($($arg: $type),*) -> $out {
            let result;
            // SAFETY: the instruction touches no memory and is defined for every operand.
            unsafe {
                asm!($ptx, out($out_class) result, $(in($class) $arg,)* options(pure, nomem, nostack));
            }
            result
        }
    )*};
}

instruction! {
    fn next_round(round: u32 as reg32) -> u32 as reg32 = ".pragma \"nounroll\"; add.u32 {}, {}, 1;";
    fn min_f32(a: f32 as reg32, b: f32 as reg32) -> f32 as reg32 = "min.f32 {}, {}, {};";
    fn max_f32(a: f32 as reg32, b: f32 as reg32) -> f32 as reg32 = "max.f32 {}, {}, {};";
    fn min_f64(a: f64 as reg64, b: f64 as reg64) -> f64 as reg64 = "min.f64 {}, {}, {};";
    fn max_f64(a: f64 as reg64, b: f64 as reg64) -> f64 as reg64 = "max.f64 {}, {}, {};";
    fn funnel_shift(low: u32 as reg32, high: u32 as reg32, bits: u32 as reg32) -> u32 as reg32
        = "shf.r.wrap.b32 {}, {}, {}, {};";
    fn dot_bytes(a: u32 as reg32, b: u32 as reg32, sum: u32 as reg32) -> u32 as reg32
        = "dp4a.u32.u32 {}, {}, {}, {};";
    fn dot_signed_bytes(a: u32 as reg32, b: u32 as reg32, sum: u32 as reg32) -> u32 as reg32
        = "dp4a.u32.s32 {}, {}, {}, {};";
    fn dot_low_pair(halves: u32 as reg32, bytes: u32 as reg32, sum: i32 as reg32) -> i32 as reg32
        = "dp2a.lo.s32.u32 {}, {}, {}, {};";
    fn dot_high_pair(halves: u32 as reg32, bytes: u32 as reg32, sum: i32 as reg32) -> i32 as reg32
        = "dp2a.hi.s32.u32 {}, {}, {}, {};";
    fn join_halves(low: u8 as reg16, high: u8 as reg16) -> u32 as reg32 = "mov.b32 {}, {{{}, {}}};";
    fn f16_bits_to_f32(bits: u16 as reg16) -> f32 as reg32 = "cvt.f32.f16 {}, {};";
    fn f32_to_f16_bits(value: f32 as reg32) -> u16 as reg16 = "cvt.rn.f16.f32 {}, {};";
    fn f64_to_f16_bits(value: f64 as reg64) -> u16 as reg16 = "cvt.rn.f16.f64 {}, {};";
    fn f32_to_u8(value: f32 as reg32) -> i32 as reg32 = "cvt.rni.u8.f32 {}, {};";
    fn f32_to_i8(value: f32 as reg32) -> i32 as reg32 = "cvt.rni.s8.f32 {}, {};";
    fn f32_to_u16(value: f32 as reg32) -> i32 as reg32 = "cvt.rni.u16.f32 {}, {};";
    fn f32_to_i16(value: f32 as reg32) -> i32 as reg32 = "cvt.rni.s16.f32 {}, {};";
    fn f32_to_i32(value: f32 as reg32) -> i32 as reg32 = "cvt.rni.s32.f32 {}, {};";
    fn truncate_f32(value: f32 as reg32) -> u32 as reg32 = "cvt.rzi.u32.f32 {}, {};";
    fn truncate_to_u8(value: f32 as reg32) -> i32 as reg32 = "cvt.rzi.u8.f32 {}, {};";
    fn opaque_sum(a: u32 as reg32, b: u32 as reg32) -> u32 as reg32 = "add.u32 {}, {}, {};";
    fn fma_f32(a: f32 as reg32, b: f32 as reg32, c: f32 as reg32) -> f32 as reg32
        = "fma.rn.f32 {}, {}, {}, {};";
    fn fma_down_on_bits(a: i32 as reg32, b: f32 as reg32, c: i32 as reg32) -> i32 as reg32
        = "fma.rz.f32 {}, {}, {}, {};";
    fn rough_reciprocal(value: f32 as reg32) -> f32 as reg32 = "rcp.approx.ftz.f32 {}, {};";
    fn abs_f32(value: f32 as reg32) -> f32 as reg32 = "abs.f32 {}, {};";
    fn sqrt_f32(value: f32 as reg32) -> f32 as reg32 = "sqrt.rn.f32 {}, {};";
    fn round_f32(value: f32 as reg32) -> f32 as reg32 = "cvt.rni.f32.f32 {}, {};";
    fn floor_f32(value: f32 as reg32) -> f32 as reg32 = "cvt.rmi.f32.f32 {}, {};";
    fn ceil_f32(value: f32 as reg32) -> f32 as reg32 = "cvt.rpi.f32.f32 {}, {};";
    fn fma_f64(a: f64 as reg64, b: f64 as reg64, c: f64 as reg64) -> f64 as reg64
        = "fma.rn.f64 {}, {}, {}, {};";
    fn abs_f64(value: f64 as reg64) -> f64 as reg64 = "abs.f64 {}, {};";
    fn sqrt_f64(value: f64 as reg64) -> f64 as reg64 = "sqrt.rn.f64 {}, {};";
    fn round_f64(value: f64 as reg64) -> f64 as reg64 = "cvt.rni.f64.f64 {}, {};";
    fn floor_f64(value: f64 as reg64) -> f64 as reg64 = "cvt.rmi.f64.f64 {}, {};";
    fn ceil_f64(value: f64 as reg64) -> f64 as reg64 = "cvt.rpi.f64.f64 {}, {};";
    fn round_to_i32_unless_nan(value: f64 as reg64) -> i32 as reg32 = "cvt.rni.s32.f64 {}, {};";
}

// As LLVM's own intrinsic, so that it knows which bytes of the result are zero, and is free to
// move the instruction to where its result is used.
unsafe extern "C" {
    #[link_name = "llvm.nvvm.prmt"]
    pub(crate) safe fn permute(low: u32, high: u32, selector: u32) -> u32;
}

pub(crate) const HAS_BYTE_LANES: bool = false;
pub(crate) const CONVERTS_QUICKLY: bool = false;
pub(crate) const MOVES_CHUNKS: bool = true;
pub(crate) const STREAMING_BYTES: Option<usize> = None;
pub(crate) const HAS_ASYNC_COPY: bool = cfg!(target_feature = "sm_90");
pub(crate) const HAS_PACKED_MIN_MAX: bool = cfg!(target_feature = "sm_90");

#[cfg(target_feature = "sm_90")]
instruction! {
    fn min_u16x2(a: u32 as reg32, b: u32 as reg32) -> u32 as reg32 = "min.u16x2 {}, {}, {};";
    fn i32_to_f32(value: i32 as reg32) -> f32 as reg32 = "cvt.rn.f32.s32 {}, {};";
    fn max_u16x2(a: u32 as reg32, b: u32 as reg32) -> u32 as reg32 = "max.u16x2 {}, {}, {};";
    fn f32_to_f16x2(low: f32 as reg32, high: f32 as reg32) -> u32 as reg32
        = "cvt.rn.f16x2.f32 {0}, {2}, {1};";
}
// The driver makes one instruction of two conversions and their packing.
#[cfg(target_feature = "sm_90")]
instruction! {
    fn pack_u8(high: i32 as reg32, low: i32 as reg32, above: u32 as reg32) -> u32 as reg32
        = "cvt.pack.sat.u8.s32.b32 {}, {}, {}, {};";
    fn pack_i8(high: i32 as reg32, low: i32 as reg32, above: u32 as reg32) -> u32 as reg32
        = "cvt.pack.sat.s8.s32.b32 {}, {}, {}, {};";
    fn truncate_to_i32(value: f32 as reg32) -> i32 as reg32 = "cvt.rzi.s32.f32 {}, {};";
    fn clamp_to_byte(value: i32 as reg32) -> i32 as reg32 = "min.relu.s32 {}, {}, 255;";
}
#[cfg(target_feature = "sm_90")]
#[inline(always)]
pub(crate) fn f32_to_bytes([a, b, c, d]: [f32; 4], signed: bool) -> u32 {
    let pack = if signed { pack_i8 } else { pack_u8 };
    pack(f32_to_i32(b), f32_to_i32(a), pack(f32_to_i32(d), f32_to_i32(c), 0))
}
#[cfg(target_feature = "sm_90")]
#[inline(always)]
pub(crate) fn truncate_to_bytes(values: [f32; 4]) -> u32 {
    clamp_to_bytes(values.map(truncate_to_i32))
}
#[cfg(target_feature = "sm_90")]
#[inline(always)]
pub(crate) fn clamp_to_bytes([a, b, c, d]: [i32; 4]) -> u32 {
    pack_u8(b, a, pack_u8(d, c, 0))
}

#[cfg(not(target_feature = "sm_90"))]
pub(crate) use super::packed::{
    clamp_to_byte, clamp_to_bytes, f32_to_bytes, max_u16x2, min_u16x2, truncate_to_bytes,
};
#[cfg(not(target_feature = "sm_90"))]
instruction! {
    /// In this form, the driver makes one instruction of it for a GPU that has that.
    fn f32_to_f16x2(low: f32 as reg32, high: f32 as reg32) -> u32 as reg32
        = "{{ .reg .b16 l, h; cvt.rn.f16.f32 l, {1}; cvt.rn.f16.f32 h, {2}; mov.b32 {0}, {{l, h}}; }}";
}

#[cfg(target_feature = "sm_90")]
pub(crate) use self::{max_u16x2 as max_byte_pairs, min_u16x2 as min_byte_pairs};
// As halves, bytes are subnormal, so these are exact. `.sat` makes a negative difference 0.
#[cfg(not(target_feature = "sm_90"))]
instruction! {
    fn min_byte_pairs(a: u32 as reg32, b: u32 as reg32) -> u32 as reg32
        = "{{ .reg .b32 d; sub.sat.f16x2 d, {1}, {2}; sub.f16x2 {0}, {1}, d; }}";
    fn max_byte_pairs(a: u32 as reg32, b: u32 as reg32) -> u32 as reg32
        = "{{ .reg .b32 d; sub.sat.f16x2 d, {1}, {2}; add.f16x2 {0}, {2}, d; }}";
}

#[inline(always)]
pub(crate) fn f16_to_f32(value: f16) -> f32 {
    f16_bits_to_f32(value.to_bits())
}

#[inline(always)]
pub(crate) fn f32_to_f16(value: f32) -> f16 {
    f16::from_bits(f32_to_f16_bits(value))
}

#[inline(always)]
pub(crate) fn f64_to_f16(value: f64) -> f16 {
    f16::from_bits(f64_to_f16_bits(value))
}

#[inline(always)]
pub(crate) fn f64_to_i32(value: f64) -> i32 {
    // From f64, the instruction turns NaN into i32::MIN.
    if value.is_nan() { 0 } else { round_to_i32_unless_nan(value) }
}

/// As floats, such integers are subnormal, so one multiply-add that rounds down does all of it.
#[inline(always)]
pub(crate) fn add_high_half(sum: i32, value: i32, weight: i32) -> i32 {
    fma_down_on_bits(value, weight as f32 * (1.0 / 65536.0), sum)
}

#[inline(always)]
pub(crate) fn copy_here<T: Pod>(value: T) -> T {
    let (short, long): (u32, u64);
    // SAFETY: the instruction only copies a register.
    unsafe {
        if size_of::<T>() == 4 {
            asm!("mov.b32 {}, {};",
                out(reg32) short, in(reg32) bytemuck::cast::<T, u32>(value), options(nomem, nostack));
            bytemuck::cast(short)
        } else {
            asm!("mov.b64 {}, {};",
                out(reg64) long, in(reg64) bytemuck::cast::<T, u64>(value), options(nomem, nostack));
            bytemuck::cast(long)
        }
    }
}

/// Only the tuned build does so: what fits there could spill on another GPU.
#[inline(always)]
pub(crate) fn limit_registers<const COUNT: u32>() {
    #[cfg(target_feature = "sm_90")]
    // SAFETY: this is no instruction, and gpu-build moves it to the entry's header.
    unsafe {
        asm!("$header .maxnreg {}", const COUNT, options(nomem, nostack));
    }
}

/// The host finds this declaration, and puts a trap in its place to leave out what follows.
#[inline(always)]
pub(crate) fn start_case<C: Case>() {
    // SAFETY: this is no instruction.
    unsafe { asm!("{{ .reg .pred case_{}; }}", const C::NUMBER, options(nomem, nostack)) }
}

/// The host finds each of these declarations, and may put another number in the move that follows it.
#[inline(always)]
pub(crate) fn form_words() -> [u32; FORM_WORDS] {
    macro_rules! words {
        ($($index:literal)+) => {[$({
            let word;
            // SAFETY: the instruction only sets a register.
            unsafe {
                asm!("{{ .reg .pred choice_{}; mov.b32 {}, 0; }}",
                    const $index, out(reg32) word, options(pure, nomem, nostack));
            }
            word
        }),+]};
    }
    words!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24)
}

/// gpu-build replaces `$entry` with the name of the kernel that this is inlined into.
#[inline(always)]
pub(crate) fn locate_parameter<T>(_value: &T, offset: usize) -> *const u8 {
    let start: *const u8;
    // SAFETY: this only takes an address.
    unsafe { asm!("mov.b64 {}, $entry_param_1;", out(reg64) start, options(pure, nomem, nostack)) };
    start.wrapping_add(offset)
}

#[inline(always)]
pub(crate) unsafe fn read_parameter<T: Copy>(from: *const T) -> T {
    const { assert!(align_of::<T>() >= 4) };
    let mut value = MaybeUninit::<T>::uninit();
    // SAFETY: the caller vouches for a `T` at the address, and each of its words is copied.
    unsafe {
        for offset in (0..size_of::<T>()).step_by(align_of::<T>()) {
            let (from, to) = (from.addr() + offset, value.as_mut_ptr().byte_add(offset));
            if align_of::<T>() == 4 {
                asm!("ld.param.b32 {}, [{}];",
                    out(reg32) *to.cast::<u32>(), in(reg64) from, options(pure, nomem, nostack));
            } else {
                asm!("ld.param.b64 {}, [{}];",
                    out(reg64) *to.cast::<u64>(), in(reg64) from, options(pure, nomem, nostack));
            }
        }
        value.assume_init()
    }
}

// Pointers that arrive inside a parameter are generic to the compiler, which is also free to split
// or delay a plain access. Naming the instruction fixes its address space, width and order.

#[inline(always)]
pub(crate) unsafe fn load_words(from: *const u32, words: usize) -> [u32; 4] {
    let [mut a, mut b, mut c, mut d] = [0; 4];
    // SAFETY: the caller vouches for `words` aligned words of global memory.
    unsafe {
        match words {
            1 => asm!("ld.global.b32 {}, [{}];",
                out(reg32) a, in(reg64) from, options(readonly, nostack)),
            2 => asm!("ld.global.v2.b32 {{{}, {}}}, [{}];",
                out(reg32) a, out(reg32) b, in(reg64) from, options(readonly, nostack)),
            _ => asm!("ld.global.v4.b32 {{{}, {}, {}, {}}}, [{}];",
                out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d, in(reg64) from,
                options(readonly, nostack)),
        }
    }
    [a, b, c, d]
}

#[inline(always)]
pub(crate) unsafe fn store_words(to: *mut u32, words: usize, [a, b, c, d]: [u32; 4]) {
    // SAFETY: the caller vouches for `words` aligned words of global memory.
    unsafe {
        match words {
            1 => asm!("st.global.b32 [{}], {};", in(reg64) to, in(reg32) a, options(nostack)),
            2 => asm!("st.global.v2.b32 [{}], {{{}, {}}};",
                in(reg64) to, in(reg32) a, in(reg32) b, options(nostack)),
            _ => asm!("st.global.v4.b32 [{}], {{{}, {}, {}, {}}};",
                in(reg64) to, in(reg32) a, in(reg32) b, in(reg32) c, in(reg32) d,
                options(nostack)),
        }
    }
}

/// Defines the load and the store of one element in an address space, whose addresses are `$address`.
macro_rules! element_access {
    ($space:literal, $address:ty as $class:ident, $load:ident, $store:ident) => {
        #[inline(always)]
        pub(crate) unsafe fn $load<T: Pod>(from: $address) -> T {
            let (mut short, mut long) = (0u32, 0u64);
            // SAFETY: the caller vouches for the element, and the instruction fills the rest of its
            // register with zeros.
            unsafe {
                match size_of::<T>() {
                    1 => asm!(concat!("ld.", $space, ".u8 {}, [{}];"), out(reg32) short, in($class) from, options(pure, readonly, nostack)),
                    2 => asm!(concat!("ld.", $space, ".u16 {}, [{}];"), out(reg32) short, in($class) from, options(pure, readonly, nostack)),
                    4 => asm!(concat!("ld.", $space, ".b32 {}, [{}];"), out(reg32) short, in($class) from, options(pure, readonly, nostack)),
                    _ => asm!(concat!("ld.", $space, ".b64 {}, [{}];"), out(reg64) long, in($class) from, options(pure, readonly, nostack)),
                }
                core::hint::assert_unchecked(size_of::<T>() >= 4 || short < 1 << (8 * (size_of::<T>() % 4)));
            }
            bytemuck::pod_read_unaligned(&(long | u64::from(short)).to_le_bytes()[..size_of::<T>()])
        }

        #[inline(always)]
        pub(crate) unsafe fn $store<T: Pod>(to: $address, value: T) {
            let mut bytes = [0; 8];
            bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
            let bits = u64::from_le_bytes(bytes);
            // SAFETY: the caller vouches for the element.
            unsafe {
                match size_of::<T>() {
                    1 => asm!(concat!("st.", $space, ".b8 [{}], {};"), in($class) to, in(reg16) bits as u8, options(nostack)),
                    2 => asm!(concat!("st.", $space, ".b16 [{}], {};"), in($class) to, in(reg16) bits as u16, options(nostack)),
                    4 => asm!(concat!("st.", $space, ".b32 [{}], {};"), in($class) to, in(reg32) bits as u32, options(nostack)),
                    _ => asm!(concat!("st.", $space, ".b64 [{}], {};"), in($class) to, in(reg64) bits, options(nostack)),
                }
            }
        }
    };
}

pub(crate) type SharedAddress = u32;

#[inline(always)]
pub(crate) fn shared_offset(start: u32, bytes: u32) -> u32 {
    start.wrapping_add(bytes)
}

#[inline(always)]
pub(crate) fn shared_step(start: u32, bytes: u32) -> u32 {
    opaque_sum(start, bytes)
}

#[inline(always)]
pub(crate) fn shared_pointer(address: u32) -> *mut u8 {
    let pointer;
    // SAFETY: this only converts an address.
    unsafe {
        asm!("cvta.shared.u64 {}, {};",
            out(reg64) pointer, in(reg64) u64::from(address), options(pure, nomem, nostack));
    }
    pointer
}

element_access!("global", *mut u8 as reg64, load_element, store_element);
element_access!("shared", u32 as reg32, load_shared_element, store_shared_element);

#[inline(always)]
pub(crate) fn prefetch(address: *const u8) {
    // SAFETY: a prefetch has no effect but on the cache, and cannot fault.
    unsafe { asm!("prefetch.global.L2 [{}];", in(reg64) address, options(readonly, nostack)) }
}

#[inline(always)]
pub(crate) unsafe fn publish(to: *mut [u64; 2], [a, b]: [u64; 2]) {
    // SAFETY: the caller vouches for aligned words that others only access atomically.
    unsafe {
        asm!("st.relaxed.sys.global.v2.b64 [{}], {{{}, {}}};", in(reg64) to, in(reg64) a, in(reg64) b);
    }
}

/// Adds one to `counter`, or wraps it to zero if it holds `last`, and returns what it held.
/// Releases this block's earlier writes and acquires those of the blocks that came before.
#[inline(always)]
pub(crate) unsafe fn take_ticket(counter: *mut u32, last: u32) -> u32 {
    let ticket;
    // SAFETY: the caller vouches for an aligned word that others only access atomically.
    unsafe {
        asm!("atom.acq_rel.gpu.global.inc.u32 {}, [{}], {};",
            out(reg32) ticket, in(reg64) counter, in(reg32) last);
    }
    ticket
}

#[inline(always)]
pub(crate) unsafe fn atomic_add(counter: *mut i32, value: i32) -> i32 {
    let before;
    // SAFETY: the caller vouches for an aligned word that others only access atomically.
    unsafe {
        asm!("atom.add.s32 {}, [{}], {};", out(reg32) before, in(reg64) counter, in(reg32) value);
    }
    before
}

/// Defines the atomic updates in an address space, among the threads of `$scope`.
macro_rules! updates {
    ($name:ident, $scope:literal, $space:literal, $address:ty as $class:ident) => {
        #[inline(always)]
        pub(crate) unsafe fn $name(at: $address, update: Update) -> u32 {
            let mut old = 0;
            // SAFETY: the caller vouches for an aligned word that others only access atomically.
            unsafe {
                match update {
                    Update::Read => asm!(concat!("ld.relaxed.", $scope, ".", $space, ".u32 {}, [{}];"), out(reg32) old, in($class) at, options(nostack)),
                    Update::Write(value) => asm!(concat!("st.relaxed.", $scope, ".", $space, ".u32 [{}], {};"), in($class) at, in(reg32) value, options(nostack)),
                    Update::Add(value) => asm!(concat!("atom.", $space, ".add.u32 {}, [{}], {};"), out(reg32) old, in($class) at, in(reg32) value, options(nostack)),
                    Update::Min(value) => asm!(concat!("atom.", $space, ".min.u32 {}, [{}], {};"), out(reg32) old, in($class) at, in(reg32) value, options(nostack)),
                    Update::Max(value) => asm!(concat!("atom.", $space, ".max.u32 {}, [{}], {};"), out(reg32) old, in($class) at, in(reg32) value, options(nostack)),
                    Update::Claim(value) => asm!(concat!("atom.", $space, ".cas.b32 {}, [{}], 0, {};"), out(reg32) old, in($class) at, in(reg32) value, options(nostack)),
                }
            }
            old
        }
    };
}

updates!(update_global, "gpu", "global", *mut u8 as reg64);
updates!(update_shared, "cta", "shared", u32 as reg32);

#[inline(always)]
pub(crate) unsafe fn add_to_long(at: *mut u8, value: u64) {
    // SAFETY: the caller vouches for an aligned number that others only access atomically.
    unsafe { asm!("red.global.add.u64 [{}], {};", in(reg64) at, in(reg64) value, options(nostack)) }
}

/// A lane's part of 32 chunks of shared memory, one of which each lane names. All of the warp must call.
#[cfg(target_feature = "sm_90")]
#[inline(always)]
pub(crate) unsafe fn load_fragment(from: u32) -> [u32; 4] {
    let (a, b, c, d);
    // SAFETY: the caller vouches for the chunks and the warp.
    unsafe {
        asm!("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {{{}, {}, {}, {}}}, [{}];",
            out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d, in(reg32) from, options(readonly, nostack));
    }
    [a, b, c, d]
}

/// Adds the product of 16×32 and 32×8 bytes to `sums`, on the tensor cores. All of the warp must call.
#[cfg(target_feature = "sm_90")]
#[inline(always)]
pub(crate) unsafe fn multiply_fragments(
    left: [u32; 4],
    right: [u32; 2],
    sums: [u32; 4],
) -> [u32; 4] {
    let [mut a, mut b, mut c, mut d] = sums;
    // SAFETY: the caller vouches for the warp.
    unsafe {
        asm!("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {{{0}, {1}, {2}, {3}}}, {{{4}, {5}, {6}, {7}}}, {{{8}, {9}}}, {{{0}, {1}, {2}, {3}}};",
            inout(reg32) a, inout(reg32) b, inout(reg32) c, inout(reg32) d,
            in(reg32) left[0], in(reg32) left[1], in(reg32) left[2], in(reg32) left[3],
            in(reg32) right[0], in(reg32) right[1], options(nomem, nostack));
    }
    [a, b, c, d]
}

/// The threads that execute together.
pub(crate) const WARP_SIZE: u32 = 32;

/// A bit for each lane of the warp that is executing this call right now.
#[inline(always)]
pub(crate) fn active_lanes() -> u32 {
    let lanes;
    // SAFETY: the instruction only reads the warp's state.
    unsafe { asm!("activemask.b32 {};", out(reg32) lanes, options(nostack)) };
    lanes
}

/// Defines a function that reads the x, y and z of a special register.
macro_rules! special_register {
    ($(fn $name:ident = [$x:ident, $y:ident, $z:ident];)*) => {$(
        #[inline(always)]
        pub(crate) fn $name() -> [u32; 3] {
            // SAFETY: special registers can always be read.
            unsafe { [nvptx::$x() as u32, nvptx::$y() as u32, nvptx::$z() as u32] }
        }
    )*};
}

special_register! {
    fn thread_index = [_thread_idx_x, _thread_idx_y, _thread_idx_z];
    fn block_size = [_block_dim_x, _block_dim_y, _block_dim_z];
    fn block_index = [_block_idx_x, _block_idx_y, _block_idx_z];
    fn grid_size = [_grid_dim_x, _grid_dim_y, _grid_dim_z];
}

/// Waits for the whole block. Every thread of the block must make this same call.
#[inline(always)]
pub(crate) unsafe fn sync_block() {
    // SAFETY: the caller vouches that all threads arrive.
    unsafe { nvptx::_syncthreads() }
}

/// Brings the warp together. Every lane of it must make this same call.
#[inline(always)]
pub(crate) unsafe fn sync_warp() {
    // SAFETY: the caller vouches that all lanes arrive.
    unsafe { asm!("bar.warp.sync -1;", options(nomem, nostack)) }
}

/// The same, and makes each lane's earlier writes to memory visible to the others.
#[inline(always)]
pub(crate) unsafe fn sync_warp_memory() {
    // SAFETY: the caller vouches that all lanes arrive.
    unsafe { asm!("bar.warp.sync -1;", options(nostack)) }
}

/// The `value` of lane `from`. Every lane of the warp must make this same call.
#[inline(always)]
pub(crate) unsafe fn shuffle(value: u32, from: u32) -> u32 {
    let result;
    // SAFETY: the caller vouches that all lanes arrive.
    unsafe {
        asm!("shfl.sync.idx.b32 {}, {}, {}, 31, -1;",
            out(reg32) result, in(reg32) value, in(reg32) from, options(nostack));
    }
    result
}

/// As [`shuffle`], for a value that is made of whole words.
#[inline(always)]
pub(crate) unsafe fn shuffle_words<T: Pod>(value: T, from: u32) -> T {
    const { assert!(size_of::<T>().is_multiple_of(4), "only whole words can be shuffled") };
    // SAFETY: the caller's promise is the same.
    from_words(|index| unsafe { shuffle(word_of(&value, index), from) })
}

/// A bit for each lane whose `vote` is true. Every lane of the warp must make this same call.
#[inline(always)]
pub(crate) unsafe fn ballot(vote: bool) -> u32 {
    let result;
    // SAFETY: the caller vouches that all lanes arrive.
    unsafe {
        asm!("{{ .reg .pred p; setp.ne.u32 p, {1}, 0; vote.sync.ballot.b32 {0}, p, -1; }}",
            out(reg32) result, in(reg32) u32::from(vote), options(nostack));
    }
    result
}

#[inline(always)]
pub(crate) unsafe fn find_together<T: Pod>(
    count: u32,
    test: impl Fn(u32) -> (bool, T),
) -> Option<(u32, T)> {
    let mut round = 0;
    while round * WARP_SIZE < count {
        let first = round * WARP_SIZE;
        // Spare lanes repeat the last test, and so cannot come first.
        let (holds, value) = test((first + lane()).min(count - 1));
        // SAFETY: the whole warp is here with the same `count`, and leaves on the same round.
        unsafe {
            if let winner @ ..WARP_SIZE = ballot(holds).trailing_zeros() {
                return Some((first + winner, shuffle_words(value, winner)));
            }
        }
        round = next_round(round);
    }
    None
}

/// This thread's number within its block, in the order that forms warps.
#[inline(always)]
pub(crate) fn thread_in_block() -> u32 {
    let ([x, y, z], [width, height, _]) = (thread_index(), block_size());
    (z * height + y) * width + x
}

/// This thread's number within its warp.
#[inline(always)]
pub(crate) fn lane() -> u32 {
    thread_in_block() % WARP_SIZE
}

/// [`thread_in_block`] and [`block_index`] in a block that is flat in z, read afresh. The compiler
/// would rather keep them in registers from the start of the kernel.
#[inline(always)]
pub(crate) fn identity_again() -> (u32, [u32; 3]) {
    let (column, row, x, y, z): (u32, u32, _, _, _);
    // SAFETY: special registers can always be read.
    unsafe {
        asm!("mov.u32 {}, %tid.x; mov.u32 {}, %tid.y;", out(reg32) column, out(reg32) row, options(nomem, nostack));
        asm!("mov.u32 {}, %ctaid.x; mov.u32 {}, %ctaid.y; mov.u32 {}, %ctaid.z;",
            out(reg32) x, out(reg32) y, out(reg32) z, options(nomem, nostack));
    }
    (row * block_size()[0] + column, [x, y, z])
}

/// Uninitialised shared memory for one `T`, the same for all threads of a block. Each call that is
/// inlined into a kernel declares its own.
#[inline(always)]
pub(crate) fn shared<T>() -> *mut T {
    let address;
    // SAFETY: this only declares memory and takes its address.
    unsafe {
        asm!("{{ .shared .align {align} .b8 space[{size}]; cvta.shared.u64 {}, space; }}",
            out(reg64) address, align = const align_of::<T>(), size = const size_of::<T>(),
            options(nostack));
    }
    address
}

/// As [`shared`], for [`load_shared`] and [`store_shared`]. Such an address takes one register.
#[inline(always)]
pub(crate) fn shared_address<T>() -> u32 {
    let address;
    // SAFETY: this only declares memory and takes its address.
    unsafe {
        asm!("{{ .shared .align {align} .b8 space[{size}]; mov.b32 {}, space; }}",
            out(reg32) address, align = const align_of::<T>(), size = const size_of::<T>(),
            options(nostack));
    }
    address
}

/// The same for the shared memory that the launch gave the block, which is aligned to 16. It may be
/// called once.
#[inline(always)]
pub(crate) fn dynamic_shared_address() -> u32 {
    let address;
    // SAFETY: this only takes an address, and gpu-build moves the declaration out of the entry.
    unsafe {
        asm!("$module .extern .shared .align 16 .b8 dynamic_shared[];", "mov.b32 {}, dynamic_shared;",
            out(reg32) address, options(nostack));
    }
    address
}

/// Reads an aligned chunk of shared memory.
#[inline(always)]
pub(crate) unsafe fn load_shared(from: u32) -> [u32; 4] {
    let (a, b, c, d);
    // SAFETY: the caller vouches for the chunk.
    unsafe {
        asm!("ld.shared.v4.b32 {{{}, {}, {}, {}}}, [{}];",
            out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d, in(reg32) from,
            options(pure, readonly, nostack));
    }
    [a, b, c, d]
}

/// Writes such a chunk.
#[inline(always)]
pub(crate) unsafe fn store_shared(to: u32, [a, b, c, d]: [u32; 4]) {
    // SAFETY: the caller vouches for the chunk.
    unsafe {
        asm!("st.shared.v4.b32 [{}], {{{}, {}, {}, {}}};",
            in(reg32) to, in(reg32) a, in(reg32) b, in(reg32) c, in(reg32) d, options(nostack));
    }
}

/// Starts to copy the aligned word at `from` to shared memory.
#[inline(always)]
pub(crate) unsafe fn copy_word_async(to: u32, from: *const u8) {
    // SAFETY: the caller vouches for both words, and for awaiting the copy in time.
    unsafe {
        asm!("cp.async.ca.shared.global [{}], [{}], 4; cp.async.commit_group;",
            in(reg32) to, in(reg64) from, options(nostack));
    }
}

/// Waits for this thread's copies of that kind, but for the last `PENDING`.
#[inline(always)]
pub(crate) fn await_copies<const PENDING: u32>() {
    if HAS_ASYNC_COPY {
        // SAFETY: the instruction only orders execution.
        unsafe { asm!("cp.async.wait_group {};", const PENDING, options(nostack)) }
    }
}

/// Waits for the previous kernel of the stream, whose end this launch may have overlapped. The host allows
/// that overlap only on sm_90, and relies on every kernel calling this before it touches global memory.
///
/// If this launch `releases_early`, the next may then start, and go as far as its own wait.
#[inline(always)]
#[cfg_attr(not(target_feature = "sm_90"), expect(unused_variables))]
pub(crate) fn await_predecessor(releases_early: bool) {
    #[cfg(target_feature = "sm_90")]
    // SAFETY: the instructions only order execution.
    unsafe {
        asm!("griddepcontrol.wait;", options(nostack));
        if releases_early {
            asm!("griddepcontrol.launch_dependents;", options(nomem, nostack));
        }
    }
}

/// Asks for `bytes` from `start` on to be brought into the cache, which needs no such wait.
#[inline(always)]
#[cfg_attr(not(target_feature = "sm_90"), expect(unused_variables))]
pub(crate) unsafe fn prefetch_chunks(start: *const u8, bytes: u32) {
    #[cfg(target_feature = "sm_90")]
    // SAFETY: the caller vouches that they are whole, aligned chunks of global memory.
    unsafe {
        asm!("cp.async.bulk.prefetch.L2.global [{}], {};",
            in(reg64) start, in(reg32) bytes, options(readonly, nostack));
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    // SAFETY: a trap ends the launch, which the host reports as an error.
    unsafe { nvptx::trap() }
}
