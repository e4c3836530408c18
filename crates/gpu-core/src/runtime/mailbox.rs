//! Host memory that kernels write their results to, reused without asking the driver.
//!
//! A mailbox is filled with [`UNWRITTEN`] before a launch, and the kernel writes each word once. When
//! no such word is left, the kernel is done with the mailbox. That is all the record that it needs,
//! so a mailbox whose result nobody waited for is reused without any stream waiting for another.

use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use gpu_kernels::engine::run::reduce::UNWRITTEN;
use parking_lot::Mutex;

use super::device::Device;
use crate::backend::HostMemory;
use crate::backend::options::HostMemKind;
use crate::types::error::Result;

/// A cache line, so that polling one mailbox does not disturb the writes to another.
const SMALLEST_WORDS: usize = 8;
/// Allocating page-locked memory can wait for every stream, so it is done rarely.
const ARENA_WORDS: usize = 1 << 15;

/// Room for results, in an *arena* of page-locked memory that it shares with others.
#[derive(Clone)]
pub(super) struct Mailbox {
    start: NonNull<AtomicU64>,
    words: usize,
    arena: Arc<dyn HostMemory>,
}

// SAFETY: a mailbox is a reference to atomics.
unsafe impl Send for Mailbox {}
// SAFETY: as above.
unsafe impl Sync for Mailbox {}

impl Mailbox {
    pub(super) fn words(&self) -> &[AtomicU64] {
        // SAFETY: the arena is initialised, and this keeps it alive.
        unsafe { NonNull::slice_from_raw_parts(self.start, self.words).as_ref() }
    }

    pub(super) fn is_written(&self) -> bool {
        self.words().iter().all(|word| word.load(Ordering::Acquire) != UNWRITTEN)
    }
}

/// The mailboxes of one capacity.
#[derive(Default)]
struct Class {
    free: Vec<Mailbox>,
    /// Dropped while a kernel could still write to them.
    abandoned: Vec<Mailbox>,
}

impl Class {
    /// Takes back the abandoned mailboxes that have been written since.
    fn sweep(&mut self) {
        self.free.extend(self.abandoned.extract_if(.., |mailbox| mailbox.is_written()));
    }
}

#[derive(Default)]
struct Pool {
    /// By the logarithm of their capacity.
    classes: Vec<Class>,
    /// The arena that the device started with.
    first: Option<Arc<dyn HostMemory>>,
    /// The words of the last arena that are in no mailbox yet.
    unused: Option<Mailbox>,
}

/// All the mailboxes of a device.
#[derive(Default)]
pub(crate) struct Mailboxes(Mutex<Pool>);

impl Mailboxes {
    /// Allocates the first arena, so that the first reduction need not.
    pub(crate) fn prepare(&self, device: &Device) -> Result<()> {
        self.0.lock().grow(device, ARENA_WORDS).map(drop)
    }

    /// Frees each arena that holds no result, but the first.
    pub(crate) fn trim(&self) {
        let mut spare = Vec::new();
        let mut pool = self.0.lock();
        let Pool { classes, first, unused } = &mut *pool;
        let is_spare =
            |it: &mut Mailbox| first.as_ref().is_none_or(|first| !Arc::ptr_eq(first, &it.arena));
        for class in classes {
            class.sweep();
            spare.extend(class.free.extract_if(.., is_spare));
            class.free.shrink_to_fit();
        }
        spare.extend(unused.take_if(is_spare));
        // Freeing an arena can wait for a callback, which may want the lock.
        drop(pool);
    }

    /// A mailbox of `words` unwritten words.
    pub(super) fn take(&self, device: &Device, words: usize) -> Result<Mailbox> {
        let mut pool = self.0.lock();
        let mailbox = match pool.class(words).free.pop() {
            Some(mailbox) => mailbox,
            None => pool.refill(device, words)?,
        };
        let mailbox = Mailbox { words, ..mailbox };
        for word in mailbox.words() {
            word.store(UNWRITTEN, Ordering::Relaxed);
        }
        Ok(mailbox)
    }

    /// Takes a mailbox back. `launched` says whether a kernel was told to write to it.
    pub(super) fn give_back(&self, mailbox: Mailbox, launched: bool) {
        let mut pool = self.0.lock();
        let class = pool.class(mailbox.words);
        let list =
            if launched && !mailbox.is_written() { &mut class.abandoned } else { &mut class.free };
        list.push(mailbox);
    }
}

fn capacity(words: usize) -> usize {
    words.next_power_of_two().max(SMALLEST_WORDS)
}

impl Pool {
    fn class(&mut self, words: usize) -> &mut Class {
        let index = capacity(words).ilog2() as usize;
        if self.classes.len() <= index {
            self.classes.resize_with(index + 1, Class::default);
        }
        &mut self.classes[index]
    }

    /// Sweeps, and then adds new mailboxes until half as many are free as are still abandoned, so
    /// that sweeps stay rare.
    fn refill(&mut self, device: &Device, words: usize) -> Result<Mailbox> {
        let class = self.class(words);
        class.sweep();
        for _ in class.free.len()..class.abandoned.len() / 2 {
            let mailbox = self.carve(device, capacity(words))?;
            self.class(words).free.push(mailbox);
        }
        self.class(words).free.pop().map_or_else(|| self.carve(device, capacity(words)), Ok)
    }

    fn carve(&mut self, device: &Device, words: usize) -> Result<Mailbox> {
        let unused = match self.unused.as_mut().filter(|unused| unused.words >= words) {
            Some(unused) => unused,
            None => self.grow(device, words.max(ARENA_WORDS))?,
        };
        unused.words -= words;
        // SAFETY: this is the end of the unused part, which is within the arena.
        let start = unsafe { unused.start.add(unused.words) };
        Ok(Mailbox { start, words, arena: unused.arena.clone() })
    }

    fn grow(&mut self, device: &Device, words: usize) -> Result<&mut Mailbox> {
        let arena = Arc::<dyn HostMemory>::from(
            device.host_memory(words * size_of::<u64>(), HostMemKind::Shared)?,
        );
        self.first.get_or_insert_with(|| arena.clone());
        Ok(self.unused.insert(Mailbox { start: arena.start().cast(), words, arena }))
    }
}
