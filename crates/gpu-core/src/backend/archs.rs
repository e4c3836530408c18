//! GPU generations: what one can do, and which the embedded kernels are for.

use gpu_kernels::families::builtin::PTX;

/// What a GPU of some compute capability can do. Later ones compare greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FeatureSet {
    major: u32,
    minor: u32,
}

impl FeatureSet {
    /// Atomics in global memory.
    pub const GLOBAL_ATOMICS: Self = Self::compute(1, 1);
    /// Atomics in shared memory.
    pub const SHARED_ATOMICS: Self = Self::compute(1, 2);
    /// `f64` arithmetic.
    pub const NATIVE_DOUBLE: Self = Self::compute(1, 3);
    /// Shuffles within a warp.
    pub const WARP_SHUFFLE_FUNCTIONS: Self = Self::compute(3, 0);
    /// Kernels that launch kernels.
    pub const DYNAMIC_PARALLELISM: Self = Self::compute(3, 5);

    /// Everything that compute capability `major`.`minor` has.
    pub const fn compute(major: u32, minor: u32) -> Self {
        Self { major, minor }
    }
}

/// The compute capabilities that the embedded kernels were compiled for.
///
/// They are all PTX, which the driver compiles for the GPU at hand. There is no machine code.
#[derive(Debug)]
pub enum TargetArchs {}

impl TargetArchs {
    /// Each of them, oldest first.
    pub fn all() -> impl Iterator<Item = (u32, u32)> {
        PTX.targets.iter().map(|target| (target / 10, target % 10))
    }

    /// Whether one of them has `features`.
    #[doc(alias = "builtWith")]
    pub fn built_with(features: FeatureSet) -> bool {
        Self::has_equal_or_greater_ptx(features.major, features.minor)
    }

    /// Whether this is one of them.
    #[doc(alias = "has", alias = "hasPtx")]
    pub fn has_ptx(major: u32, minor: u32) -> bool {
        Self::all().any(|target| target == (major, minor))
    }

    /// Whether one of them is no later than this, so that such a GPU runs the kernels.
    #[doc(alias = "hasEqualOrLessPtx")]
    pub fn has_equal_or_less_ptx(major: u32, minor: u32) -> bool {
        Self::all().any(|target| target <= (major, minor))
    }

    /// Whether one of them is no earlier than this.
    #[doc(alias = "hasEqualOrGreater", alias = "hasEqualOrGreaterPtx")]
    pub fn has_equal_or_greater_ptx(major: u32, minor: u32) -> bool {
        Self::all().any(|target| target >= (major, minor))
    }
}
