//! The driver's own copies and fills.

use super::memory::to_device;
use super::types::{CU_MEMORYTYPE_UNIFIED, CUDA_MEMCPY2D};
use super::{Result, Stream, raw};

/// The greatest pitch that the driver's 2-D copy takes on any supported GPU.
const MAX_PITCH: usize = i32::MAX as usize;

/// Rows in host or device memory.
#[derive(Clone, Copy, Debug)]
pub struct Rows {
    /// The first row.
    pub start: *mut u8,
    /// Bytes from one row to the next.
    pub pitch: usize,
}

impl Stream {
    /// Enqueues a copy of `bytes` bytes between any two kinds of memory.
    ///
    /// # Safety
    /// Both ranges must be disjoint, and stay valid and free of conflicting access until the
    /// stream has passed the copy.
    pub unsafe fn copy(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        let _current = self.context.enter()?;
        // SAFETY: the caller vouches for the memory.
        unsafe { raw::cuMemcpyAsync(to_device(to), to_device(from), bytes, self.handle.0) }
    }

    /// Enqueues a copy of `rows` rows of `row_bytes`. The driver may refuse one within a device.
    ///
    /// # Safety
    /// As for [`copy`](Self::copy), for every row.
    pub unsafe fn copy_rows(
        &self,
        to: Rows,
        from: Rows,
        row_bytes: usize,
        rows: usize,
    ) -> Result<()> {
        if rows == 1 || to.pitch == row_bytes && from.pitch == row_bytes {
            // SAFETY: the rows are one run on both sides.
            return unsafe { self.copy(to.start, from.start, row_bytes * rows) };
        }
        if to.pitch.max(from.pitch) > MAX_PITCH {
            let row = |side: Rows, y| side.start.wrapping_add(y * side.pitch);
            // SAFETY: the caller vouches for every row.
            return (0..rows)
                .try_for_each(|y| unsafe { self.copy(row(to, y), row(from, y), row_bytes) });
        }
        let copy = CUDA_MEMCPY2D {
            srcMemoryType: CU_MEMORYTYPE_UNIFIED,
            srcDevice: to_device(from.start),
            srcPitch: from.pitch,
            dstMemoryType: CU_MEMORYTYPE_UNIFIED,
            dstDevice: to_device(to.start),
            dstPitch: to.pitch,
            WidthInBytes: row_bytes,
            Height: rows,
            ..Default::default()
        };
        let _current = self.context.enter()?;
        // SAFETY: the caller vouches for every row.
        unsafe { raw::cuMemcpy2DAsync_v2(&raw const copy, self.handle.0) }
    }

    /// Enqueues the zeroing of `bytes` bytes of device memory.
    ///
    /// # Safety
    /// They must stay valid and free of other access until the stream has passed this point.
    pub unsafe fn zero(&self, start: *mut u8, bytes: usize) -> Result<()> {
        let _current = self.context.enter()?;
        // SAFETY: the caller vouches for the memory.
        unsafe { raw::cuMemsetD8Async(to_device(start), 0, bytes, self.handle.0) }
    }
}
