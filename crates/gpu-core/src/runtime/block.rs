//! One allocation, with the record of its uses.

use std::mem::ManuallyDrop;
use std::ptr;

use gpu_sys::callback::release_outside;

use super::{Access, Record};
use crate::{Device, Result, Stream};

/// Device memory that is freed in stream order, after every use.
///
/// It is `pub` only so that sealed traits can name it.
#[derive(Debug)]
pub struct Block(ManuallyDrop<Allocation>);

#[derive(Debug)]
struct Allocation {
    start: *mut u8,
    bytes: usize,
    device: Device,
    record: Record,
}

// SAFETY: the pointer is followed only by kernels and copies, which borrows and the record order.
unsafe impl Send for Allocation {}
// SAFETY: as above.
unsafe impl Sync for Allocation {}

impl Block {
    /// Uninitialised memory. Allocating counts as a write, as other streams must wait for it.
    pub(crate) fn allocate(stream: &Stream, bytes: usize) -> Result<Self> {
        let record = Record::default();
        let start = match bytes {
            0 => ptr::null_mut(),
            _ => stream
                .timeline()
                .submit(&[(&record, Access::Write)], |queue| queue.allocate(bytes))?,
        };
        Ok(Self(ManuallyDrop::new(Allocation {
            start,
            bytes,
            device: stream.device().clone(),
            record,
        })))
    }

    pub(crate) fn start(&self) -> *mut u8 {
        self.0.start
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0.bytes
    }

    pub(crate) fn device(&self) -> &Device {
        &self.0.device
    }

    pub(crate) fn record(&self) -> &Record {
        &self.0.record
    }
}

impl Allocation {
    fn free(self) -> Result<()> {
        if self.bytes == 0 {
            return Ok(());
        }
        let timeline = self.record.only_user().unwrap_or_else(|| self.device.reaper().clone());
        timeline.submit(&[(&self.record, Access::Write)], |queue| {
            // SAFETY: the memory came from this device, and the queue now follows every use.
            unsafe { queue.free(self.start, self.bytes) }
        })
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let allocation = unsafe { ManuallyDrop::take(&mut self.0) };
        // If the free cannot be ordered, the memory is leaked.
        release_outside(move || drop(allocation.free()));
    }
}
