//! The macros that declare kernels, and the handles that they make.
//!
//! These macros are all that pairs PTX with a signature. They take the PTX from where
//! `gpu_build::build_script` leaves it.

use core::marker::PhantomData;

use super::Function;
use super::bodies::fingerprint_of;
use crate::engine::run::kernel::{Entry, Ptx};

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<Arguments, Outcome> {
            /// Without and with a mask.
            entries: [Entry; 2],
            fingerprint: u64,
            signature: PhantomData<fn(Arguments) -> Outcome>,
        }

        impl<Arguments, Outcome> $name<Arguments, Outcome> {
            /// # Safety
            /// The entries must be `F`'s kernels of this kind.
            #[doc(hidden)]
            pub const unsafe fn new<F: Function<Outcome = Outcome>>(entries: [Entry; 2]) -> Self
            where
                Arguments: super::arguments::ArgumentList,
            {
                // A macro spells the arguments twice, and the two could resolve differently.
                assert!(Arguments::SIGNATURE.fingerprint == F::SIGNATURE.fingerprint);
                Self { entries, fingerprint: fingerprint_of::<F>(), signature: PhantomData }
            }

            /// The entry to launch, and the first of its words.
            #[doc(hidden)]
            pub fn entry(&self, masked: bool) -> (&Entry, u64) {
                (&self.entries[usize::from(masked)], self.fingerprint)
            }
        }
    };
}

handle! {
    /// A function of pixels as an element-wise kernel, declared by [`transform!`](crate::transform).
    TransformKernel
}
handle! {
    /// A function of pixels that feeds a search, declared by [`min_max_loc!`](crate::min_max_loc).
    MinMaxLocKernel
}

/// A hand-written kernel that takes a `Params`, declared by [`raw_kernel!`](crate::raw_kernel).
#[derive(Debug)]
pub struct RawKernel<Params> {
    name: &'static str,
    ptx: &'static Ptx,
    signature: PhantomData<fn(Params)>,
}

impl<Params> RawKernel<Params> {
    /// # Safety
    /// The entry `name` of `ptx` must take one `Params`.
    #[doc(hidden)]
    pub const unsafe fn new(name: &'static str, ptx: &'static Ptx) -> Self {
        Self { name, ptx, signature: PhantomData }
    }

    #[doc(hidden)]
    pub fn entry(&self) -> (&'static str, &'static Ptx) {
        (self.name, self.ptx)
    }
}

/// Declares a function as an element-wise kernel, for `Stream::transform` to run.
///
/// ```text
/// gpu_kernels::transform!(pub BLEND = blend as fn(u8, u8, &f32) -> u8);
/// ```
///
/// | Argument | Is | The host passes |
/// |---|---|---|
/// | A pixel, such as `u8` or `[f32; 3]` | The pixel of an input matrix; at most four | A matrix or view |
/// | [`Point`](crate::Point) | The pixel's position | The `Size` of the grid |
/// | [`Image<P>`](crate::Image) | A whole matrix of any size, to read anywhere | A matrix or view of `P` |
/// | `&T` where `T` is `Pod` | A parameter, or a functor's `&self` | A `T` |
/// | `&[P]` where `P` is a pixel | A read-only table | A continuous matrix of `P` |
///
/// The function returns a pixel, or a tuple of up to four for as many outputs. In an `Option`,
/// `None` leaves the outputs' pixel as it is. The function may run for pixels that a mask leaves
/// out. The name must be unique in the crate.
#[macro_export]
macro_rules! transform {
    ($(#[$doc:meta])* $vis:vis $name:ident = $function:path as fn($($argument:ty),+ $(,)?) -> $outcome:ty) => {
        $(#[$doc])*
        $vis static $name: $crate::TransformKernel<($($argument,)+), $outcome> = {
            $crate::__function!($name, $function, ($($argument,)+), $outcome);
            type __Body<const MASKED: bool> = $crate::custom::bodies::CustomTransform<__Function, __WORDS, MASKED>;
            let entries = $crate::__entries!(Transform, $name);
            // SAFETY: these are the function's transforms.
            unsafe { $crate::TransformKernel::new::<__Function>(entries) }
        };
    };
}

/// Declares a function whose results `Stream::min_max_loc_of` searches, with no matrix in between.
///
/// ```text
/// gpu_kernels::min_max_loc!(pub STRONGEST_CHANGE = u8::abs_diff as fn(u8, u8) -> u8);
/// ```
///
/// It takes what [`transform!`] does, and returns one pixel of up to four channels. In an
/// `Option`, `None` leaves the pixel out of the search. It must give the same result each time,
/// as the best pixels are computed again.
#[macro_export]
macro_rules! min_max_loc {
    ($(#[$doc:meta])* $vis:vis $name:ident = $function:path as fn($($argument:ty),+ $(,)?) -> $outcome:ty) => {
        $(#[$doc])*
        $vis static $name: $crate::MinMaxLocKernel<($($argument,)+), $outcome> = {
            $crate::__function!($name, $function, ($($argument,)+), $outcome);
            const __CHANNELS: usize = <<$outcome as $crate::custom::outputs::Outcome>::Outputs as $crate::custom::Pixel>::CHANNELS;
            type __Body<const MASKED: bool> = $crate::custom::bodies::CustomExtrema<__Function, __WORDS, __CHANNELS, MASKED>;
            let entries = $crate::__entries!(Reduce, $name);
            // SAFETY: these are the function's searches.
            unsafe { $crate::MinMaxLocKernel::new::<__Function>(entries) }
        };
    };
}

/// Declares a hand-written kernel, for `Device::load` and `Stream::launch`.
///
/// ```text
/// gpu_kernels::raw_kernel!(pub TRANSPOSE = transpose as unsafe fn(Transposition));
/// ```
///
/// Every thread of the grid calls the function with the launch's one parameter, which must be
/// `repr(C)`. The function need exist only under `#[cfg(target_arch = "nvptx64")]`.
#[macro_export]
#[cfg_attr(target_arch = "nvptx64", allow_internal_unstable(abi_ptx))]
macro_rules! raw_kernel {
    ($(#[$doc:meta])* $vis:vis $name:ident = $function:path as unsafe fn($params:ty)) => {
        $(#[$doc])*
        $vis static $name: $crate::RawKernel<$params> = {
            #[cfg(target_arch = "nvptx64")]
            #[unsafe(export_name = concat!(stringify!($name), "_raw"))]
            unsafe extern "ptx-kernel" fn __device(params: $params) {
                // SAFETY: whoever launches a raw kernel vouches for it.
                unsafe { ($function as unsafe fn($params))(params) }
            }

            $crate::__ptx!($name);
            // SAFETY: that is the entry above.
            unsafe { $crate::RawKernel::new(concat!(stringify!($name), "_raw"), &__PTX) }
        };
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __ptx {
    ($name:ident) => {
        $crate::__embed_ptx!(static __PTX = concat!(
            env!("GPUMAT_KERNELS", "this crate needs a build.rs that calls gpu_build::build_script()"),
            "/",
            stringify!($name),
            "/index.rs"
        ));
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __function {
    ($name:ident, $function:path, $arguments:ty, $outcome:ty) => {
        struct __Function;

        impl $crate::custom::Function for __Function {
            type Outcome = $outcome;
            const SIGNATURE: $crate::custom::arguments::Signature =
                <$arguments as $crate::custom::arguments::ArgumentList>::SIGNATURE;

            #[inline(always)]
            unsafe fn source(
                binder: $crate::custom::arguments::Binder<'_>,
            ) -> impl $crate::engine::access::source::Source<Item = $outcome> {
                let function = $function;
                // SAFETY: the caller's promise is the same.
                unsafe {
                    <$arguments as $crate::custom::arguments::Call<_, $outcome>>::source(
                        binder, function,
                    )
                }
            }
        }

        const __WORDS: usize = <__Function as $crate::custom::Function>::SIGNATURE.words;
        $crate::__ptx!($name);
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __entries {
    ($kind:ident, $name:ident) => {
        [
            $crate::__kernel!($kind __Body<false>, concat!(stringify!($name), "_whole"), &__PTX).into_entry(),
            $crate::__kernel!($kind __Body<true>, concat!(stringify!($name), "_masked"), &__PTX).into_entry(),
        ]
    };
}
