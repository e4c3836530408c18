//! PTX instructions as Rust functions. The arithmetic ones are documented on their portable twins.

use core::arch::{asm, nvptx};

use half::f16;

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
    /// The same value, which the compiler can no longer see.
    fn opaque(value: u32 as reg32) -> u32 as reg32 = "mov.b32 {}, {};";
    fn min_f32(a: f32 as reg32, b: f32 as reg32) -> f32 as reg32 = "min.f32 {}, {}, {};";
    fn max_f32(a: f32 as reg32, b: f32 as reg32) -> f32 as reg32 = "max.f32 {}, {}, {};";
    fn min_f64(a: f64 as reg64, b: f64 as reg64) -> f64 as reg64 = "min.f64 {}, {}, {};";
    fn max_f64(a: f64 as reg64, b: f64 as reg64) -> f64 as reg64 = "max.f64 {}, {}, {};";
    fn funnel_shift(low: u32 as reg32, high: u32 as reg32, bits: u32 as reg32) -> u32 as reg32
        = "shf.r.wrap.b32 {}, {}, {}, {};";
    fn join_halves(low: u8 as reg16, high: u8 as reg16) -> u32 as reg32 = "mov.b32 {}, {{{}, {}}};";
    fn f16_bits_to_f32(bits: u16 as reg16) -> f32 as reg32 = "cvt.f32.f16 {}, {};";
    fn f32_to_f16_bits(value: f32 as reg32) -> u16 as reg16 = "cvt.rn.f16.f32 {}, {};";
    fn f64_to_f16_bits(value: f64 as reg64) -> u16 as reg16 = "cvt.rn.f16.f64 {}, {};";
    fn f32_to_u8(value: f32 as reg32) -> i32 as reg32 = "cvt.rni.u8.f32 {}, {};";
    fn f32_to_i8(value: f32 as reg32) -> i32 as reg32 = "cvt.rni.s8.f32 {}, {};";
    fn f32_to_u16(value: f32 as reg32) -> i32 as reg32 = "cvt.rni.u16.f32 {}, {};";
    fn f32_to_i16(value: f32 as reg32) -> i32 as reg32 = "cvt.rni.s16.f32 {}, {};";
    fn f32_to_i32(value: f32 as reg32) -> i32 as reg32 = "cvt.rni.s32.f32 {}, {};";
    fn fma_f32(a: f32 as reg32, b: f32 as reg32, c: f32 as reg32) -> f32 as reg32
        = "fma.rn.f32 {}, {}, {}, {};";
    fn sqrt_f32(value: f32 as reg32) -> f32 as reg32 = "sqrt.rn.f32 {}, {};";
    fn round_f32(value: f32 as reg32) -> f32 as reg32 = "cvt.rni.f32.f32 {}, {};";
    fn floor_f32(value: f32 as reg32) -> f32 as reg32 = "cvt.rmi.f32.f32 {}, {};";
    fn ceil_f32(value: f32 as reg32) -> f32 as reg32 = "cvt.rpi.f32.f32 {}, {};";
    fn fma_f64(a: f64 as reg64, b: f64 as reg64, c: f64 as reg64) -> f64 as reg64
        = "fma.rn.f64 {}, {}, {}, {};";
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
pub(crate) const HAS_PACKED_MIN_MAX: bool = cfg!(target_feature = "sm_90");

#[cfg(target_feature = "sm_90")]
instruction! {
    fn min_u16x2(a: u32 as reg32, b: u32 as reg32) -> u32 as reg32 = "min.u16x2 {}, {}, {};";
    fn max_u16x2(a: u32 as reg32, b: u32 as reg32) -> u32 as reg32 = "max.u16x2 {}, {}, {};";
}
#[cfg(not(target_feature = "sm_90"))]
pub(crate) use super::halves::{max_u16x2, min_u16x2};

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

#[inline(always)]
pub(crate) fn prefetch(address: *const u8) {
    // SAFETY: a prefetch has no effect but on the cache, and cannot fault.
    unsafe { asm!("prefetch.global.L2 [{}];", in(reg64) address, options(readonly, nostack)) }
}

#[inline(always)]
pub(crate) unsafe fn publish(to: *mut u64, value: u64) {
    // SAFETY: the caller vouches for an aligned word that others only access atomically.
    unsafe { asm!("st.relaxed.sys.global.b64 [{}], {};", in(reg64) to, in(reg64) value) }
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

pub(crate) use crate::device::WARP_SIZE;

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
pub(crate) unsafe fn find_together(count: u32, test: impl Fn(u32) -> bool) -> Option<u32> {
    let lane = thread_in_block() % WARP_SIZE;
    (0..count.div_ceil(WARP_SIZE)).find_map(|round| {
        let first = round * WARP_SIZE;
        // SAFETY: the whole warp is here with the same `count`, and leaves on the same round.
        let votes = unsafe { ballot(first + lane < count && test(first + lane)) };
        (votes != 0).then(|| first + votes.trailing_zeros())
    })
}

/// This thread's number within its block, in the order that forms warps.
#[inline(always)]
pub(crate) fn thread_in_block() -> u32 {
    let ([x, y, z], [width, height, _]) = (thread_index(), block_size());
    (z * height + y) * width + x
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

/// Waits for the previous kernel of the stream, whose end this launch may have overlapped.
///
/// The host allows that overlap only on sm_90, and relies on every kernel calling this before it
/// touches global memory. No kernel releases its successor early: on an H200, that instruction
/// halves the rate at which blocks start.
#[inline(always)]
pub(crate) fn await_predecessor() {
    #[cfg(target_feature = "sm_90")]
    // SAFETY: the instruction only orders execution.
    unsafe {
        asm!("griddepcontrol.wait;", options(nostack));
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    // SAFETY: a trap ends the launch, which the host reports as an error.
    unsafe { nvptx::trap() }
}
