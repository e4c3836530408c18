//! A stream's pool of buffers, as programs see it.

use std::fmt;

use super::cache::PoolStats;
use super::stream::Stream;

/// The buffers that a stream keeps for reuse, from [`Stream::pool`].
///
/// Every matrix that the stream makes with the built-in allocator comes from here and returns
/// here, so a warm loop asks the driver for nothing. Matrices may be dropped in any order, and may
/// outlive the pool and the stream.
///
/// The pool starts on, and keeps at most 256 MiB in 64 buffers.
///
/// ```
/// # use gpu_core::{Device, Size};
/// # let stream = Device::best()?.stream()?;
/// stream.pool().set_limits(1 << 30, 16);
/// for _ in 0..10 {
///     let _scratch = stream.zeros::<f32>(Size::new(640, 480))?;
/// }
/// assert_eq!(stream.pool().stats().misses, 1);
/// # Ok::<(), gpu_core::Error>(())
/// ```
#[derive(Clone)]
pub struct BufferPool {
    pub(crate) stream: Stream,
}

impl Stream {
    /// This stream's pool.
    #[doc(alias = "BufferPool")]
    pub fn pool(&self) -> BufferPool {
        BufferPool { stream: self.with_allocator(None) }
    }
}

impl BufferPool {
    /// Turns the pool on or off. Turning it off frees what it holds.
    #[doc(alias = "setBufferPoolUsage")]
    pub fn set_enabled(&self, enabled: bool) {
        self.stream.cache().configure(|limits| limits.enabled = enabled);
    }

    /// Keeps at most `bytes` bytes in `buffers` buffers, and frees the longest unused beyond that.
    /// This does not limit the matrices that are in use.
    #[doc(alias = "setBufferPoolConfig")]
    pub fn set_limits(&self, bytes: usize, buffers: usize) {
        self.stream.cache().configure(|limits| (limits.bytes, limits.buffers) = (bytes, buffers));
    }

    /// What it holds and has done.
    pub fn stats(&self) -> PoolStats {
        self.stream.cache().stats()
    }

    /// Frees what it holds, without waiting. [`Device::trim`](crate::Device::trim) then gives the
    /// memory back to the system.
    pub fn trim(&self) {
        self.stream.cache().clear();
    }
}

impl fmt::Debug for BufferPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BufferPool").field(&self.stats()).finish()
    }
}
