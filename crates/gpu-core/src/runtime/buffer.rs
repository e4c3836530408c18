//! The memory of one matrix.

use std::mem::{self, ManuallyDrop};
use std::ptr::NonNull;
use std::sync::{Arc, LazyLock, Weak};

use super::allocation::{Allocation, Lent, Origin};
use super::allocator::{Allocator, StreamOrderedAllocator};
use super::cache::Cache;
use super::device::Device;
use super::record::Record;
use super::stream::Stream;
use crate::backend;
use crate::backend::HostMemory;
use crate::types::error::Result;

static BUILT_IN: LazyLock<Arc<dyn Allocator>> = LazyLock::new(|| Arc::new(StreamOrderedAllocator));

/// An allocation in use. Dropping it returns it to its stream's cache, or frees it.
///
/// It is `pub` only so that sealed traits can name it.
#[derive(Debug)]
pub struct Buffer {
    /// The box keeps matrices cheap to move, and goes through the cache with its contents.
    allocation: ManuallyDrop<Box<Allocation>>,
    /// The bytes that were asked for. Any more in the allocation may be uninitialised.
    bytes: usize,
    home: Weak<Cache>,
}

impl Buffer {
    fn homeless(allocation: Allocation) -> Self {
        Self {
            bytes: allocation.bytes,
            allocation: ManuallyDrop::new(Box::new(allocation)),
            home: Weak::new(),
        }
    }

    /// Uninitialised device memory from `allocator`, or else from the stream's cache.
    pub(crate) fn allocate(
        stream: &Stream,
        bytes: usize,
        allocator: Option<&Arc<dyn Allocator>>,
    ) -> Result<Self> {
        backend::outside_callback()?;
        if bytes == 0 {
            return Ok(Self::homeless(Allocation::unused(
                stream.device(),
                NonNull::dangling(),
                0,
                Origin::Nothing,
            )));
        }
        match allocator {
            Some(allocator) => Allocation::new(stream, bytes, allocator).map(Self::homeless),
            None => Self::cached(stream, bytes, stream.cache()),
        }
    }

    /// Uninitialised room for the results of a reduction, which the user's pool does not see.
    pub(super) fn for_results(stream: &Stream, bytes: usize) -> Result<Self> {
        Self::cached(stream, bytes, stream.results_cache())
    }

    fn cached(stream: &Stream, bytes: usize, cache: &Arc<Cache>) -> Result<Self> {
        let Some(capacity) = cache.capacity_for(bytes) else {
            return Allocation::new(stream, bytes, &BUILT_IN).map(Self::homeless);
        };
        let allocation = cache
            .take(capacity, stream.timeline())
            .map_or_else(|| Allocation::new(stream, capacity, &BUILT_IN).map(Box::new), Ok)?;
        Ok(Self { allocation: ManuallyDrop::new(allocation), bytes, home: Arc::downgrade(cache) })
    }

    /// Device memory for the library's own use, which no allocator or cache of the user's sees.
    pub(crate) fn internal(stream: &Stream, bytes: usize) -> Result<Self> {
        Self::allocate(stream, bytes, Some(&BUILT_IN))
    }

    /// Device memory that somebody else owns, and that `owner` keeps alive.
    pub(crate) fn foreign(device: &Device, start: NonNull<u8>, bytes: usize, owner: Lent) -> Self {
        device.backlog().make_room(bytes);
        Self::homeless(Allocation::unused(device, start, bytes, Origin::Foreign(owner)))
    }

    /// Host memory, with the buffer that it lies in if that is the user's.
    pub(crate) fn on_host(
        device: &Device,
        memory: Box<dyn HostMemory>,
        bytes: usize,
        lent: Option<Lent>,
    ) -> Self {
        device.backlog().make_room(bytes);
        Self::homeless(Allocation::unused(
            device,
            memory.start(),
            bytes,
            Origin::Host(memory, lent),
        ))
    }

    pub(crate) fn start(&self) -> *mut u8 {
        self.allocation.start.as_ptr()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn device(&self) -> &Device {
        &self.allocation.device
    }

    pub(crate) fn record(&self) -> &Record {
        &self.allocation.record
    }

    /// Whether the bytes between its matrix's rows may be somebody else's.
    pub(crate) fn is_foreign(&self) -> bool {
        matches!(self.allocation.origin, Origin::Foreign(_))
    }

    pub(crate) fn is_page_locked(&self) -> bool {
        matches!(self.allocation.origin, Origin::Host(..))
    }

    /// What the user handed over with the memory.
    pub(crate) fn lent(&self) -> Option<&Lent> {
        match &self.allocation.origin {
            Origin::Host(_, Some(lent)) | Origin::Foreign(lent) => Some(lent),
            _ => None,
        }
    }

    /// Gives back what the user handed over with the memory, which is no longer page-locked. All
    /// work on it must have finished.
    pub(crate) fn into_lent(mut self) -> Option<Lent> {
        match mem::take(&mut self.allocation.origin) {
            Origin::Host(_, Some(lent)) | Origin::Foreign(lent) => Some(lent),
            _ => None,
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let allocation = unsafe { ManuallyDrop::take(&mut self.allocation) };
        if let Some(cache) = self.home.upgrade() {
            cache.put(allocation);
        }
    }
}
