//! Choosing a CPU's vector instructions at run time.
//!
//! A build for x86-64 may assume only SSE2, which lacks a fused multiply-add, rounding and most
//! minima. So kernels are compiled for AVX2 in packets, and for older CPUs item by item: a second
//! copy of the packets would double the build. Other architectures have all that they need.

/// Whether [`with_vectors`] may be called. `GPUMAT_SIMD=off` makes this false on x86-64.
#[inline]
pub(crate) fn has_vectors() -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        static HAS_VECTORS: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
            is_x86_feature_detected!("avx2")
                && is_x86_feature_detected!("fma")
                && std::env::var_os("GPUMAT_SIMD").is_none_or(|choice| choice != "off")
        });
        *HAS_VECTORS
    }
    #[cfg(not(target_arch = "x86_64"))]
    true
}

/// Runs `work`, compiled with vector instructions as far as it is inlined.
///
/// # Safety
/// [`has_vectors`] must hold.
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
#[inline]
pub(crate) unsafe fn with_vectors<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// Runs `work` in that way if the CPU can, and otherwise as it is.
#[inline(always)]
pub(crate) fn with_any_vectors(work: impl FnOnce()) {
    match has_vectors() {
        // SAFETY: the CPU has just been asked.
        true => unsafe { with_vectors(work) },
        false => work(),
    }
}

/// The sum of the products of each pair with `weights`. The compiler does not find this instruction itself.
///
/// # Safety
/// [`has_vectors`] must hold.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) unsafe fn multiply_pairs(pairs: &[[i16; 2]; 8], weights: [i16; 2]) -> [i32; 8] {
    use core::arch::x86_64::{_mm256_madd_epi16, _mm256_set1_epi32};
    // SAFETY: the caller vouches for AVX2.
    bytemuck::cast(unsafe {
        _mm256_madd_epi16(bytemuck::cast(*pairs), _mm256_set1_epi32(bytemuck::cast(weights)))
    })
}
