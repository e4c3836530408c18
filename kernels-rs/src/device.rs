//! Threads, warps and blocks, for hand-written kernels. This module exists only on the GPU, so
//! code that uses it goes under `#[cfg(target_arch = "nvptx64")]`.

use bytemuck::Pod;

#[cfg(target_arch = "nvptx64")]
use crate::arch;

/// The threads that execute together.
pub const WARP_SIZE: u32 = 32;

/// This thread's x, y and z within its block.
#[inline(always)]
#[doc(alias = "threadIdx")]
pub fn thread_index() -> [u32; 3] {
    arch::thread_index()
}

/// The threads of a block along x, y and z.
#[inline(always)]
#[doc(alias = "blockDim")]
pub fn block_size() -> [u32; 3] {
    arch::block_size()
}

/// This block's x, y and z within the grid.
#[inline(always)]
#[doc(alias = "blockIdx")]
pub fn block_index() -> [u32; 3] {
    arch::block_index()
}

/// The blocks of the grid along x, y and z.
#[inline(always)]
#[doc(alias = "gridDim")]
pub fn grid_size() -> [u32; 3] {
    arch::grid_size()
}

/// This thread's number within its warp.
#[inline(always)]
pub fn lane() -> u32 {
    arch::lane()
}

/// Waits for the whole block, and makes each thread's earlier writes visible to the others.
///
/// # Safety
/// Every thread of the block must make this same call.
#[inline(always)]
#[doc(alias = "__syncthreads")]
pub unsafe fn sync_block() {
    // SAFETY: the caller's promise is the same.
    unsafe { arch::sync_block() }
}

/// The `value` of the warp's lane `from`. `T` must be made of whole 32-bit words.
///
/// # Safety
/// All 32 lanes of the warp must make this same call.
#[inline(always)]
#[doc(alias = "__shfl_sync")]
pub unsafe fn shuffle<T: Pod>(value: T, from: u32) -> T {
    // SAFETY: the caller's promise is the same.
    unsafe { arch::shuffle_words(value, from) }
}

/// A bit for each lane of the warp whose `vote` is true.
///
/// # Safety
/// All 32 lanes of the warp must make this same call.
#[inline(always)]
#[doc(alias = "__ballot_sync")]
pub unsafe fn ballot(vote: bool) -> u32 {
    // SAFETY: the caller's promise is the same.
    unsafe { arch::ballot(vote) }
}

/// Adds `value` to a counter in global or shared memory, and gives what it held.
///
/// # Safety
/// `counter` must be valid and aligned, and any concurrent access to it atomic.
#[inline(always)]
#[doc(alias = "atomicAdd")]
pub unsafe fn atomic_add(counter: *mut i32, value: i32) -> i32 {
    // SAFETY: the caller's promise is the same.
    unsafe { arch::atomic_add(counter, value) }
}

/// Uninitialised memory for one `T` that all threads of the block share. Each call in the source
/// has its own, so call it once, outside any loop, and pass the pointer on.
#[inline(always)]
#[doc(alias = "__shared__")]
pub fn shared<T>() -> *mut T {
    arch::shared()
}
