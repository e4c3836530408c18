//! A kernel as the host sees it: an entry in some PTX, and the same body compiled for the CPU.

use super::contract::{Contract, LaunchFacts};
use super::job::Job;
use super::reduce::Reducing;
use super::tuning::Tuning;
use crate::engine::access::form::Form;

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

/// The kinds of kernel, each of which has a runner and a grid of its own.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// A [`Transform`](super::transform::Transform).
    Transform(Tuning),
    /// A transform of up to four jobs. Its second parameter is those after the first.
    Transforms(Tuning),
    /// A [`Reduce`](super::reduce::Reduce).
    Reduce(Reducing),
}

/// How the CPU's threads share a kernel's work: it calls the function once with each number below
/// the count, on any threads, and returns when all have ended.
pub type Share = fn(usize, &(dyn Fn(usize) + Sync));

/// A kernel whose parameter type is forgotten.
#[derive(Debug)]
pub struct Entry {
    /// Its name in the PTX.
    pub name: &'static str,
    /// The PTX that holds it.
    pub ptx: &'static Ptx,
    /// How it is run.
    pub kind: Kind,
    /// What it reads and writes.
    pub contract: Contract,
    /// Items in a packet.
    pub lanes: usize,
    /// Runs it on the CPU, given a valid job and a pointer to its second parameter.
    pub host: unsafe fn(&Job, *const (), Share),
}

/// Whether a kernel's parameters suit a launch that meets its contract. Most need no such check, and
/// the launch then saves gathering its facts.
pub type Accepts<Params> = Option<fn(&Params, &LaunchFacts<'_>) -> bool>;

/// What a kernel may know of a launch's matrices when it states its [`Needs`].
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// The pixels of each.
    pub pixels: usize,
    /// Whether there is a mask.
    pub is_masked: bool,
}

/// What a launch on a GPU must provide, which depends on the kernel's parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Needs {
    /// Shared memory for each block, beyond what the kernel declares.
    pub shared_bytes: usize,
    /// A bit for each of the code's marked cases that it can reach. The others may be left out.
    pub cases: u32,
    /// The choices that may be compiled in.
    pub form: Form,
    /// The most packets for a thread of a transform that looks ahead, if not as it is tuned.
    pub share: Option<usize>,
    /// The blocks of a reduction for each multiprocessor, if not as many as fit. One that rounds and has
    /// variants must say so, as their registers differ and the grid decides the order.
    pub resident: Option<u32>,
}

impl Needs {
    /// All of the kernel's code, and nothing else.
    pub const USUAL: Self =
        Self { shared_bytes: 0, cases: u32::MAX, form: Form::OPEN, share: None, resident: None };
}

/// A kernel whose own parameters are a `Params`.
#[derive(Debug)]
pub struct Kernel<Params> {
    entry: Entry,
    accepts: Accepts<Params>,
    needs: fn(&Params, Extent) -> Needs,
}

impl<Params> Kernel<Params> {
    /// Pairs an entry with the functions of its parameters.
    ///
    /// # Safety
    /// Both forms of the entry must be the runner of its kind on one body, whose contract, lanes,
    /// parameters and functions these are.
    pub const unsafe fn new(
        entry: Entry,
        accepts: Accepts<Params>,
        needs: fn(&Params, Extent) -> Needs,
    ) -> Self {
        Self { entry, accepts, needs }
    }

    /// The kernel without its type.
    pub const fn entry(&self) -> &Entry {
        &self.entry
    }

    /// The same by value.
    pub const fn into_entry(self) -> Entry {
        self.entry
    }

    /// The check of its parameters.
    pub fn accepts(&self) -> Accepts<Params> {
        self.accepts
    }

    /// What a launch with `params` must provide.
    pub fn needs(&self, params: &Params, extent: Extent) -> Needs {
        (self.needs)(params, extent)
    }
}

/// Stamps out the entry `$name` on the device, and gives its [`Kernel`].
#[doc(hidden)]
#[macro_export]
#[cfg_attr(target_arch = "nvptx64", allow_internal_unstable(abi_ptx))]
macro_rules! __kernel {
    (Transform $body:ty, $name:expr, $ptx:expr) => {{
        use $crate::engine::run::transform::Transform as Body;
        $crate::__kernel!(
            run_transform(<$body as Body>::Params),
            Transform(TUNING),
            $body,
            $name,
            $ptx
        )
    }};
    (Transforms $body:ty, $name:expr, $ptx:expr) => {{
        use $crate::engine::run::transform::Transform as Body;
        $crate::__kernel!(
            run_transforms($crate::engine::run::job::MoreJobs),
            Transforms(TUNING),
            $body,
            $name,
            $ptx
        )
    }};
    (Reduce $body:ty, $name:expr, $ptx:expr) => {{
        use $crate::engine::run::reduce::Reduce as Body;
        $crate::__kernel!(
            run_reduce($crate::engine::run::reduce::Params<<$body as Body>::Extra>),
            Reduce(REDUCING),
            $body,
            $name,
            $ptx
        )
    }};
    ($run:ident($params:ty), $kind:ident($details:ident), $body:ty, $name:expr, $ptx:expr) => {{
        use $crate::engine::run::job::Job;
        use $crate::engine::run::kernel::{Entry, Kernel, Kind, Share};
        use $crate::engine::run::on_target::$run;

        const LANES: usize = <$body as Body>::LANES;

        #[cfg(target_arch = "nvptx64")]
        #[allow(
            improper_ctypes_definitions,
            reason = "both sides are Rust, and a launch passes bytes"
        )]
        #[unsafe(export_name = $name)]
        unsafe extern "ptx-kernel" fn device(job: Job, params: $params) {
            // SAFETY: whoever launches an entry vouches for the job and the grid.
            unsafe { $run::<$body, LANES>(&job, &params) }
        }

        #[cfg(not(target_arch = "nvptx64"))]
        unsafe fn host(job: &Job, params: *const (), share: Share) {
            // SAFETY: whoever calls an entry vouches for the job and the parameters' type.
            unsafe { $run::<$body, LANES>(job, &*params.cast(), share) }
        }
        #[cfg(target_arch = "nvptx64")]
        let host = |_: &Job, _, _: Share| unreachable!("only the host's build runs on the CPU");

        let (kind, contract) = (Kind::$kind(<$body as Body>::$details), <$body as Body>::CONTRACT);
        let entry = Entry { name: $name, ptx: $ptx, kind, contract, lanes: LANES, host };
        // SAFETY: both functions above run `$body`, and all the rest is that body's own.
        unsafe { Kernel::new(entry, <$body as Body>::ACCEPTS, <$body as Body>::needs) }
    }};
}

/// Defines a static that holds the PTX which gpu-build wrote, given the path of its index.
#[doc(hidden)]
#[macro_export]
macro_rules! __embed_ptx {
    ($(#[$doc:meta])* $vis:vis static $name:ident = $index:expr) => {
        $(#[$doc])*
        #[cfg(not(target_arch = "nvptx64"))]
        $vis static $name: $crate::engine::run::kernel::Ptx = {
            use $crate::engine::run::kernel::{Family, Ptx};
            include!($index)
        };
        /// The device build is what makes the PTX, so it cannot hold it.
        #[cfg(target_arch = "nvptx64")]
        $vis static $name: $crate::engine::run::kernel::Ptx = $crate::engine::run::kernel::Ptx::NONE;
    };
}
