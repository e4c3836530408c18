//! A kernel as the host sees it: an entry in some PTX, and the same body compiled for the CPU.

use core::marker::PhantomData;

use super::job::Job;

/// The PTX of a kernel crate, as gpu-build writes it.
#[derive(Debug)]
pub struct Ptx {
    /// The compute capabilities that it was built for, ascending, such as 70 for sm_70.
    pub targets: &'static [u32],
    /// Its kernels.
    pub families: &'static [Family],
}

impl Ptx {
    /// What the device build has in its place.
    pub const NONE: Self = Self { targets: &[], families: &[] };
}

/// Kernels that are compressed together because they are alike.
#[derive(Debug)]
pub struct Family {
    /// Their entries' names.
    pub kernels: &'static [&'static str],
    /// A Brotli stream of NUL-terminated modules: for each kernel, one for each target. Their
    /// registers and labels are numbered relatively, as gpu-build describes.
    pub modules: &'static [u8],
}

/// A kernel whose parameter type is forgotten.
#[derive(Debug)]
pub struct Entry {
    /// Its name in the PTX.
    pub name: &'static str,
    /// The PTX that holds it.
    pub ptx: &'static Ptx,
    /// Items in a packet.
    pub lanes: usize,
    /// As [`Transform::LOOKS_AHEAD`](super::Transform::LOOKS_AHEAD).
    pub looks_ahead: bool,
    /// Runs it on the CPU, given a valid job and a pointer to its parameters.
    pub host: unsafe fn(&Job, *const ()),
}

/// A kernel whose second parameter is a `Params`.
#[derive(Debug)]
pub struct Kernel<Params>(Entry, PhantomData<fn(Params)>);

impl<Params> Kernel<Params> {
    /// Pairs an entry with its signature.
    ///
    /// # Safety
    /// Both forms of the entry must be the same body, taking a [`Job`] and a `Params`.
    pub const unsafe fn new(entry: Entry) -> Self {
        Self(entry, PhantomData)
    }

    /// The kernel without its type.
    pub const fn entry(&self) -> &Entry {
        &self.0
    }

    /// The same by value.
    pub const fn into_entry(self) -> Entry {
        self.0
    }
}

/// Stamps out the entry `$name` on the device, and gives its [`Kernel`].
#[doc(hidden)]
#[macro_export]
#[cfg_attr(target_arch = "nvptx64", allow_internal_unstable(abi_ptx))]
macro_rules! __kernel {
    (Transform $body:ty, $name:expr, $ptx:expr) => {
        $crate::__kernel!(
            run_transform,
            $body,
            <$body as $crate::engine::run::transform::Transform>::LANES,
            <$body as $crate::engine::run::transform::Transform>::LOOKS_AHEAD,
            <$body as $crate::engine::run::transform::Transform>::Params,
            $name,
            $ptx
        )
    };
    (Transforms $body:ty, $name:expr, $ptx:expr) => {
        $crate::__kernel!(
            run_transforms,
            $body,
            <$body as $crate::engine::run::transform::Transform>::LANES,
            <$body as $crate::engine::run::transform::Transform>::LOOKS_AHEAD,
            $crate::engine::run::job::MoreJobs,
            $name,
            $ptx
        )
    };
    (Reduce $body:ty, $name:expr, $ptx:expr) => {
        $crate::__kernel!(
            run_reduce,
            $body,
            <$body as $crate::engine::run::reduce::Reduce>::LANES,
            <$body as $crate::engine::run::reduce::Reduce>::LOOKS_AHEAD,
            $crate::engine::run::reduce::Params<
                <$body as $crate::engine::run::reduce::Reduce>::Extra,
            >,
            $name,
            $ptx
        )
    };
    ($run:ident, $body:ty, $lanes:expr, $looks_ahead:expr, $params:ty, $name:expr, $ptx:expr) => {{
        use $crate::engine::run::job::Job;
        use $crate::engine::run::kernel::{Entry, Kernel};

        #[cfg(target_arch = "nvptx64")]
        #[allow(
            improper_ctypes_definitions,
            reason = "both sides are Rust, and a launch passes bytes"
        )]
        #[unsafe(export_name = $name)]
        unsafe extern "ptx-kernel" fn device(job: Job, params: $params) {
            // SAFETY: whoever launches an entry vouches for the job and the grid.
            unsafe { $crate::engine::run::on_target::$run::<$body, { $lanes }>(&job, &params) }
        }

        unsafe fn host(job: &Job, params: *const ()) {
            // SAFETY: whoever calls an entry vouches for the job and the parameters' type.
            unsafe {
                $crate::engine::run::on_target::$run::<$body, { $lanes }>(job, &*params.cast())
            }
        }

        let entry =
            Entry { name: $name, ptx: $ptx, lanes: $lanes, looks_ahead: $looks_ahead, host };
        // SAFETY: both functions above run `$body` on a `$params`.
        unsafe { Kernel::<$params>::new(entry) }
    }};
}
