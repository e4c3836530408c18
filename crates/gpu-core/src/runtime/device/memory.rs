//! A device's memory as a whole: its allocator, its caches and its counts.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, RwLock};

use super::Device;
use crate::backend;
use crate::backend::HostMemory;
use crate::backend::options::HostMemKind;
use crate::runtime::allocation::Allocation;
use crate::runtime::allocator::Allocator;
use crate::runtime::backlog::Backlog;
use crate::runtime::cache::Cache;
use crate::types::error::Result;

#[derive(Default)]
pub(super) struct Accounts {
    allocator: RwLock<Option<Arc<dyn Allocator>>>,
    caches: Mutex<Vec<Weak<Cache>>>,
    backlog: Backlog,
    /// Memory that was dropped while a stream that had used it was being captured.
    postponed: Mutex<Vec<Allocation>>,
    device_allocations: AtomicU64,
    host_allocations: AtomicU64,
}

/// The state of a device's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryInfo {
    /// Bytes that no process or cache holds. For the CPU, only Linux tells.
    #[doc(alias = "freeMemory")]
    pub free: Option<usize>,
    /// Bytes in all.
    #[doc(alias = "totalMemory")]
    pub total: Option<usize>,
    /// How often the library has asked the driver or the heap for device memory.
    pub device_allocations: u64,
    /// How often it has asked for page-locked memory.
    pub host_allocations: u64,
}

/// # Memory
impl Device {
    /// How much memory is free, and how often the library has allocated.
    #[doc(alias = "queryMemory")]
    pub fn memory(&self) -> Result<MemoryInfo> {
        backend::outside_callback()?;
        let (free, total) = self.backend().memory()?.unzip();
        let Accounts { device_allocations, host_allocations, .. } = &self.0.accounts;
        Ok(MemoryInfo {
            free,
            total,
            device_allocations: device_allocations.load(Ordering::Relaxed),
            host_allocations: host_allocations.load(Ordering::Relaxed),
        })
    }

    /// The allocator for streams that have none of their own, or `None` for the built-in one.
    #[doc(alias = "defaultAllocator")]
    pub fn default_allocator(&self) -> Option<Arc<dyn Allocator>> {
        self.0.accounts.allocator.read().clone()
    }

    /// Sets that allocator. Matrices that exist go back to the one that they came from.
    #[doc(alias = "setDefaultAllocator")]
    pub fn set_default_allocator(&self, allocator: Option<Arc<dyn Allocator>>) {
        let _dropped_outside_the_lock =
            std::mem::replace(&mut *self.0.accounts.allocator.write(), allocator);
    }

    /// Empties every stream's pool and its cache of graphs, waits for all their work, and gives the
    /// memory that no matrix or result uses back to the system.
    pub fn trim(&self) -> Result<()> {
        backend::outside_callback()?;
        self.release_postponed();
        gpu_sys::callback::await_releases();
        let caches: Vec<_> =
            self.0.accounts.caches.lock().iter().filter_map(Weak::upgrade).collect();
        caches.iter().for_each(|cache| cache.clear());
        self.backend().trim().map(|()| self.mailboxes().trim())
    }

    pub(in crate::runtime) fn backlog(&self) -> &Backlog {
        &self.0.accounts.backlog
    }

    pub(in crate::runtime) fn postponed(&self) -> &Mutex<Vec<Allocation>> {
        &self.0.accounts.postponed
    }

    pub(in crate::runtime) fn release_postponed(&self) {
        let _dropped_outside_the_lock = std::mem::take(&mut *self.postponed().lock());
    }

    pub(crate) fn new_cache(&self) -> Arc<Cache> {
        let cache = Arc::new(Cache::new());
        let is_alive = |cache: &Weak<Cache>| cache.strong_count() > 0;
        backend::push_and_prune(
            &mut self.0.accounts.caches.lock(),
            Arc::downgrade(&cache),
            is_alive,
        );
        cache
    }

    pub(crate) fn count_allocation(&self, outcome: Result<NonNull<u8>>) -> Result<NonNull<u8>> {
        self.0.accounts.device_allocations.fetch_add(1, Ordering::Relaxed);
        outcome
    }

    /// Zeroed page-locked memory, aligned to a cache line.
    pub(crate) fn host_memory(
        &self,
        bytes: usize,
        kind: HostMemKind,
    ) -> Result<Box<dyn HostMemory>> {
        backend::outside_callback()?;
        self.0.accounts.host_allocations.fetch_add(1, Ordering::Relaxed);
        let memory = self.backend().host_memory(bytes.max(1), kind)?;
        // SAFETY: the allocation has that many bytes.
        unsafe { memory.start().write_bytes(0, bytes) };
        Ok(memory)
    }
}
