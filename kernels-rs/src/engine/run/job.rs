//! What the host tells a kernel. No type here knows a pixel type, so neither need the host.

use super::overlap::Overlap;
use super::walk::Walk;
use crate::engine::access::mask::RunMask;
use crate::engine::access::plane::Plane;

/// The most inputs of a job, and the most outputs. A program has a longer list of its own.
pub const MAX_OPERANDS: usize = 4;

/// The first parameter of every kernel. Planes that a kernel does not use are null.
///
/// A job is *valid* for a kernel when every plane that the kernel uses holds `walk.rows` rows of
/// `walk.width` items of the type that it expects, aligned to their elements; nothing else writes
/// those rows or reads the outputs during the launch; and `walk` keeps the promises in its
/// documentation for those planes and the kernel's lanes.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Job {
    /// How to cut up the rows.
    pub walk: Walk,
    /// The matrices to read. One may be an output too, if it is the very same plane.
    pub inputs: [Plane; MAX_OPERANDS],
    /// The matrices to write.
    pub outputs: [Plane; MAX_OPERANDS],
    /// Which items count.
    pub mask: RunMask,
    /// How it meets the launches before and after it.
    pub overlap: Overlap,
}

/// The further jobs of a launch that runs one kernel several times. Unused ones have no rows.
pub type MoreJobs = [Job; MAX_OPERANDS - 1];
