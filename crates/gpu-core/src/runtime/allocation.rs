//! Memory together with the record of its uses, and how it is given back.

use std::any::Any;
use std::ptr::NonNull;
use std::sync::Arc;
use std::{fmt, mem};

use gpu_sys::callback::{release_later, release_outside};

use super::allocator::{Allocator, StreamRef};
use super::backlog::dropping_owner;
use super::device::Device;
use super::record::{Access, Record};
use super::stream::Stream;
use crate::backend::HostMemory;
use crate::types::device_id::DeviceId;
use crate::types::error::{Error, Result, contain};

/// What kernels and the library's own types need of an allocator's memory.
const ALIGNMENT: usize = 16;

/// What the user has handed over that keeps some memory alive.
pub(crate) type Lent = Box<dyn Any + Send + Sync>;

#[derive(Default)]
pub(super) enum Origin {
    /// There is no memory, or none to release.
    #[default]
    Nothing,
    /// Somebody else's.
    Foreign(Lent),
    Device(Arc<dyn Allocator>),
    /// Page-locked memory, and the user's buffer if it is one. Fields drop in order, so that buffer
    /// is unregistered before it is freed.
    Host(
        #[expect(dead_code, reason = "dropping it releases it")] Box<dyn HostMemory>,
        Option<Lent>,
    ),
}

/// Memory that is freed after every use, without blocking. If that cannot be ordered, it leaks.
pub(super) struct Allocation {
    pub(super) start: NonNull<u8>,
    pub(super) bytes: usize,
    pub(super) device: Device,
    pub(super) record: Record,
    pub(super) origin: Origin,
}

// SAFETY: the pointer is followed only by work that borrows and the record put in order.
unsafe impl Send for Allocation {}
// SAFETY: as above.
unsafe impl Sync for Allocation {}

impl Allocation {
    /// Memory that nothing has used yet.
    pub(super) fn unused(
        device: &Device,
        start: NonNull<u8>,
        bytes: usize,
        origin: Origin,
    ) -> Self {
        let record = Record::new(matches!(origin, Origin::Foreign(_)));
        Self { start, bytes, device: device.clone(), record, origin }
    }

    /// Uninitialised device memory. Running out is an error only once the caches are released.
    pub(super) fn new(
        stream: &Stream,
        bytes: usize,
        allocator: &Arc<dyn Allocator>,
    ) -> Result<Self> {
        let (device, timeline) = (stream.device(), stream.timeline());
        device.release_postponed();
        let mut allocation = Self::unused(device, NonNull::dangling(), bytes, Origin::Nothing);
        // Allocating counts as a write, as other streams must wait for it.
        let attempt = || {
            timeline.submit(&[(&allocation.record, Access::Write)], |_| {
                contain("the allocator", || {
                    allocator.allocate(bytes, StreamRef { device, timeline })
                })?
            })
        };
        allocation.start = match attempt() {
            Err(Error::OutOfMemory { .. }) => device.trim().and_then(|()| attempt()),
            outcome => outcome,
        }?;
        allocation.origin = Origin::Device(allocator.clone());
        if !allocation.start.addr().get().is_multiple_of(ALIGNMENT) {
            return Err(Error::allocator(format!(
                "its memory is not aligned to {ALIGNMENT} bytes"
            )));
        }
        Ok(allocation)
    }

    /// Drops `origin` once all work on the memory has ended, or leaks it if that is unknown.
    fn release(self, origin: Origin) {
        let waited = self.record.wait(Access::Write);
        self.device.backlog().remove(self.bytes);
        if waited == Err(Error::Captured) {
            return self.postpone(origin);
        }
        let mut origin = Some(origin);
        if waited.is_ok() {
            let is_the_user_s =
                matches!(origin, Some(Origin::Foreign(_) | Origin::Host(_, Some(_))));
            let mut release = || drop(self.device.backend().while_current(&mut || origin = None));
            if is_the_user_s { dropping_owner(release) } else { release() }
        }
        mem::forget(origin);
    }

    fn free(self, allocator: Arc<dyn Allocator>) {
        let timeline = self.record.only_user().unwrap_or_else(|| self.device.reaper().clone());
        let stream = StreamRef { device: &self.device, timeline: &timeline };
        let freed = timeline.submit(&[(&self.record, Access::Write)], |queue| {
            queue.flush()?;
            // SAFETY: the memory came from this allocator, and the stream now follows every use.
            contain("the allocator", || unsafe { allocator.free(self.start, self.bytes, stream) })?
        });
        if freed == Err(Error::Captured) {
            self.postpone(Origin::Device(allocator));
        }
    }

    /// Keeps the memory for later, as nothing can wait for a stream that is being captured.
    fn postpone(mut self, origin: Origin) {
        self.origin = origin;
        self.device.clone().postponed().lock().push(self);
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let origin = mem::take(&mut self.origin);
        if matches!(&origin, Origin::Nothing)
            || matches!(&origin, Origin::Foreign(owner) if owner.is::<()>())
        {
            return;
        }
        let mut rest = Self::unused(&self.device, self.start, self.bytes, Origin::Nothing);
        rest.record = mem::take(&mut self.record);
        match origin {
            Origin::Device(allocator) => release_outside(move || rest.free(allocator)),
            // The CPU has no work outstanding.
            _ if self.device.id() == DeviceId::Cpu => {}
            // The rest cannot be released in stream order, so another thread waits.
            origin => {
                self.device.backlog().add(self.bytes);
                release_later(move || rest.release(origin));
            }
        }
    }
}

impl fmt::Debug for Allocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes on {}", self.bytes, self.device.id())
    }
}
