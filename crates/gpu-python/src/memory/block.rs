//! One allocation, and the other libraries that can reach it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use gpu_core::extend::Aliased;
use gpu_core::{Device, DeviceId, Stream};
use parking_lot::Mutex;

use crate::error::Result;

/// The blocks that have been lent out, by address. Memory that comes back gets its old block, so
/// round trips build no chain of owners.
static LENT: Mutex<BTreeMap<usize, Weak<Block>>> = Mutex::new(BTreeMap::new());

pub(crate) struct Block {
    pub(super) memory: Aliased,
    /// The same bytes as a GPU knows them, if they are page-locked.
    pub(super) page_locked: Option<Aliased>,
    is_shared: AtomicBool,
    /// Other libraries' streams that may still be using the memory when it is dropped.
    borrowers: Mutex<Vec<Arc<Stream>>>,
}

impl Block {
    pub(crate) fn new(memory: Aliased, page_locked: Option<Aliased>) -> Arc<Self> {
        let is_shared = memory.is_foreign().into();
        Arc::new(Self { memory, page_locked, is_shared, borrowers: Mutex::default() })
    }

    /// The block that has been lent out and holds `addresses`, if there is one.
    pub(crate) fn find(device: DeviceId, addresses: &Range<usize>) -> Option<Arc<Self>> {
        let nearest = LENT.lock().range(..=addresses.start).next_back()?.1.upgrade();
        nearest
            .filter(|block| block.device().id() == device && addresses.end <= block.addresses().end)
    }

    pub(crate) fn device(&self) -> &Device {
        self.memory.device()
    }

    pub(crate) fn addresses(&self) -> Range<usize> {
        let start = self.memory.as_ptr().addr();
        start..start + self.memory.bytes()
    }

    /// Whether another library may queue work on it.
    pub(crate) fn is_shared(&self) -> bool {
        self.is_shared.load(Ordering::Relaxed) && self.device().id() != DeviceId::Cpu
    }

    /// Lets another library have the memory, which it will use on `streams`.
    pub(crate) fn lend(self: &Arc<Self>, streams: &[Arc<Stream>]) -> Result<()> {
        self.is_shared.store(true, Ordering::Relaxed);
        LENT.lock().insert(self.addresses().start, Arc::downgrade(self));
        self.hand_over(streams)
    }

    /// Makes `streams` wait for the work on this memory so far, and all later work wait for theirs.
    pub(crate) fn hand_over(&self, streams: &[Arc<Stream>]) -> Result<()> {
        const MAX_BORROWERS: usize = 64;
        for stream in streams {
            self.memory.order_on(stream)?;
            let mut borrowers = self.borrowers.lock();
            if !borrowers.iter().any(|known| Arc::ptr_eq(known, stream)) {
                if borrowers.len() == MAX_BORROWERS {
                    self.memory.order_on(&borrowers.remove(0))?;
                }
                borrowers.push(stream.clone());
            }
        }
        Ok(())
    }

    /// Waits for the transfers that may be using page-locked memory.
    pub(crate) fn await_transfers(&self) -> Result<()> {
        Ok(self.page_locked.as_ref().map_or(Ok(()), Aliased::wait)?)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if !*self.is_shared.get_mut() {
            return;
        }
        // The memory is reused only after what other libraries have queued by now. If the GPU has
        // failed, that has ended their work too.
        for stream in self.borrowers.get_mut().iter() {
            drop(self.memory.order_on(stream));
        }
        let (mut lent, start) = (LENT.lock(), self.addresses().start);
        if lent.get(&start).is_some_and(|block| block.strong_count() == 0) {
            lent.remove(&start);
        }
    }
}
