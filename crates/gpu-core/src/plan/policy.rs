//! How an element-wise launch is laid out on a GPU.

use crate::types::error::{Error, Result};

/// The block shape and the work per thread of element-wise launches, for
/// [`Stream::with_policy`](crate::Stream::with_policy).
///
/// The default suits each launch to its shape and was tuned on an H200. A policy changes speed,
/// never results, and needs no further kernels. Reductions and the CPU ignore it, and expressions
/// its block shape.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[doc(alias = "DefaultCopyPolicy", alias = "DefaultTransformPolicy")]
pub struct Policy {
    pub(crate) block: Option<[usize; 2]>,
    pub(crate) packets_per_thread: Option<usize>,
}

impl Policy {
    const MAX_THREADS: usize = 1024;

    /// Uses blocks of `width` threads along a row by `height` rows, at most 1024 in all. Packed
    /// matrices count as one long row, on which the block is laid end to end.
    pub fn block(self, width: usize, height: usize) -> Result<Self> {
        if !(1..=Self::MAX_THREADS).contains(&width.saturating_mul(height)) {
            return Err(Error::invalid(format!(
                "a block has 1 to {} threads, not {width}x{height}",
                Self::MAX_THREADS
            )));
        }
        Ok(Self { block: Some([width, height]), ..self })
    }

    /// Gives each thread `count` packets of its row. A packet is usually 16 bytes of the output.
    pub fn packets_per_thread(self, count: usize) -> Result<Self> {
        if count == 0 {
            return Err(Error::invalid("a thread needs at least one packet"));
        }
        Ok(Self { packets_per_thread: Some(count), ..self })
    }
}
