//! Sources of device memory.

use std::ffi::c_void;
use std::ptr::NonNull;

use super::device::Device;
use super::timeline::Timeline;
use crate::types::error::Result;

/// A source of device memory.
///
/// Choose one for a matrix with [`MatSpec::allocator`](crate::MatSpec::allocator), for a stream
/// with [`Stream::with_allocator`](crate::Stream::with_allocator), or for a device with
/// [`Device::set_default_allocator`]; the first of those that is set counts. Its memory bypasses
/// the [`BufferPool`](crate::BufferPool).
///
/// ```
/// # use std::{ptr::NonNull, sync::Arc};
/// # use gpu_core::{Allocator, Device, Error, Result, Size, StreamOrderedAllocator, StreamRef};
/// struct AtMost(usize);
///
/// // SAFETY: the memory is the built-in allocator's.
/// unsafe impl Allocator for AtMost {
///     fn allocate(&self, bytes: usize, stream: StreamRef<'_>) -> Result<NonNull<u8>> {
///         if bytes > self.0 {
///             return Err(Error::allocator("that is over the budget"));
///         }
///         StreamOrderedAllocator.allocate(bytes, stream)
///     }
///
///     unsafe fn free(&self, start: NonNull<u8>, bytes: usize, stream: StreamRef<'_>) -> Result<()> {
///         // SAFETY: the caller's promise is the same.
///         unsafe { StreamOrderedAllocator.free(start, bytes, stream) }
///     }
/// }
///
/// let stream = Device::best()?.stream()?.with_allocator(Some(Arc::new(AtMost(1 << 20))));
/// assert!(stream.zeros::<f32>(Size::new(1920, 1080)).is_err());
/// # Ok::<(), Error>(())
/// ```
///
/// # Safety
/// `allocate` must give `bytes` bytes that the stream's device can access from that point of the
/// stream on, and that nothing else uses until the stream has passed the matching `free`.
pub unsafe trait Allocator: Send + Sync + 'static {
    /// Memory of `bytes` bytes, which is never 0, aligned to at least 16. On
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory), the library releases its caches and asks
    /// once more. [`Error::allocator`](crate::Error::allocator) reports any other failure.
    fn allocate(&self, bytes: usize, stream: StreamRef<'_>) -> Result<NonNull<u8>>;

    /// Takes memory back. Work that is queued on `stream` may still be using it, but all work on
    /// it is ordered before this point there. An error or a panic leaks the memory.
    ///
    /// # Safety
    /// `start` and `bytes` must be those of an allocation from this allocator, on this device.
    unsafe fn free(&self, start: NonNull<u8>, bytes: usize, stream: StreamRef<'_>) -> Result<()>;
}

/// The stream in whose order an [`Allocator`] allocates or frees.
#[derive(Clone, Copy, Debug)]
pub struct StreamRef<'a> {
    pub(crate) device: &'a Device,
    pub(crate) timeline: &'a Timeline,
}

impl StreamRef<'_> {
    /// Its device.
    pub fn device(&self) -> &Device {
        self.device
    }

    /// Its `CUstream`. The CPU has none.
    pub fn as_raw(&self) -> Option<*mut c_void> {
        self.timeline.queue().raw()
    }

    /// Waits for all its work to finish.
    pub fn synchronize(&self) -> Result<()> {
        self.timeline.synchronize()
    }
}

/// The built-in allocator: the driver's stream-ordered pool, which does not wait for queued work. On the
/// CPU, and on a GPU that has no such pools, it is [`PlainAllocator`].
#[derive(Clone, Copy, Debug, Default)]
pub struct StreamOrderedAllocator;

// SAFETY: this is the contract of the back end's own functions, and of `PlainAllocator`.
unsafe impl Allocator for StreamOrderedAllocator {
    fn allocate(&self, bytes: usize, stream: StreamRef<'_>) -> Result<NonNull<u8>> {
        let Some(pool) = stream.timeline.queue().ordered_memory() else {
            return PlainAllocator.allocate(bytes, stream);
        };
        stream.device.count_allocation(pool.allocate(bytes))
    }

    unsafe fn free(&self, start: NonNull<u8>, bytes: usize, stream: StreamRef<'_>) -> Result<()> {
        // SAFETY: the memory came from the same branch of `allocate`.
        unsafe {
            stream.timeline.queue().ordered_memory().map_or_else(
                || PlainAllocator.free(start, bytes, stream),
                |pool| pool.free(start, bytes),
            )
        }
    }
}

/// Allocations of exactly the size asked for, straight from the driver or the heap. Freeing waits
/// for the work that uses them. Memory checkers see the bounds of each.
#[derive(Clone, Copy, Debug, Default)]
pub struct PlainAllocator;

// SAFETY: the memory is usable at once, and is freed only after the stream has finished with it.
unsafe impl Allocator for PlainAllocator {
    fn allocate(&self, bytes: usize, stream: StreamRef<'_>) -> Result<NonNull<u8>> {
        stream.device.count_allocation(stream.device.backend().allocate(bytes))
    }

    unsafe fn free(&self, start: NonNull<u8>, bytes: usize, stream: StreamRef<'_>) -> Result<()> {
        stream.synchronize()?;
        // SAFETY: the memory came from `allocate`, and all work on it has finished.
        unsafe { stream.device.backend().free(start, bytes) }
    }
}
