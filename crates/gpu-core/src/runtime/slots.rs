//! Host memory that kernels write their findings to, reused without asking the driver.
//!
//! A slot is filled with [`UNWRITTEN`] before a launch, and the kernel writes each word once. When
//! no such word is left, the kernel is done with the slot. That is all the record that it needs,
//! so a slot whose result nobody waited for is reused without any stream waiting for another.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering};

use gpu_kernels::engine::run::reduce::UNWRITTEN;
use parking_lot::Mutex;

use super::device::Device;
use crate::backend::HostMemory;
use crate::backend::options::HostMemKind;
use crate::types::error::Result;

/// A cache line, so that polling one slot does not disturb the writes to another.
const SMALLEST_WORDS: usize = 8;
/// Allocating page-locked memory can wait for every stream, so it is done rarely.
const ARENA_WORDS: usize = 1 << 15;

/// Room for findings. It stays valid as long as its device.
#[derive(Debug)]
pub(super) struct Slot {
    start: NonNull<AtomicU64>,
    words: usize,
}

// SAFETY: a slot is a reference to atomics.
unsafe impl Send for Slot {}
// SAFETY: as above.
unsafe impl Sync for Slot {}

impl Slot {
    pub(super) fn words(&self) -> &[AtomicU64] {
        // SAFETY: the arena is initialised, and outlives the slots, which never leave its device.
        unsafe { NonNull::slice_from_raw_parts(self.start, self.words).as_ref() }
    }

    pub(super) fn is_written(&self) -> bool {
        self.words().iter().all(|word| word.load(Ordering::Acquire) != UNWRITTEN)
    }
}

/// The slots of one capacity.
#[derive(Default)]
struct Class {
    free: Vec<Slot>,
    /// Dropped while a kernel could still write to them.
    abandoned: Vec<Slot>,
}

#[derive(Default)]
struct Pool {
    /// By the logarithm of their capacity.
    classes: Vec<Class>,
    arenas: Vec<Box<dyn HostMemory>>,
    /// The words of the last arena that are in no slot yet.
    unused: Option<Slot>,
}

/// All the slots of a device.
#[derive(Default)]
pub(crate) struct Slots(Mutex<Pool>);

impl Slots {
    /// Allocates the first arena, so that the first reduction need not.
    pub(crate) fn prepare(&self, device: &Device) -> Result<()> {
        self.0.lock().grow(device, ARENA_WORDS).map(drop)
    }

    /// A slot of `words` unwritten words.
    pub(super) fn take(&self, device: &Device, words: usize) -> Result<Slot> {
        let mut pool = self.0.lock();
        let slot = match pool.class(words).free.pop() {
            Some(slot) => slot,
            None => pool.refill(device, words)?,
        };
        let slot = Slot { words, ..slot };
        for word in slot.words() {
            word.store(UNWRITTEN, Ordering::Relaxed);
        }
        Ok(slot)
    }

    /// Takes a slot back. `launched` says whether a kernel was told to write to it.
    pub(super) fn give_back(&self, slot: Slot, launched: bool) {
        let mut pool = self.0.lock();
        let class = pool.class(slot.words);
        let list =
            if launched && !slot.is_written() { &mut class.abandoned } else { &mut class.free };
        list.push(slot);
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

    /// Sweeps the abandoned slots, then adds enough new ones to pay for the next sweep.
    fn refill(&mut self, device: &Device, words: usize) -> Result<Slot> {
        let Class { free, abandoned } = self.class(words);
        free.extend(abandoned.extract_if(.., |slot| slot.is_written()));
        for _ in free.len()..abandoned.len() / 2 {
            let slot = self.carve(device, capacity(words))?;
            self.class(words).free.push(slot);
        }
        self.class(words).free.pop().map_or_else(|| self.carve(device, capacity(words)), Ok)
    }

    fn carve(&mut self, device: &Device, words: usize) -> Result<Slot> {
        let unused = match self.unused.as_mut().filter(|unused| unused.words >= words) {
            Some(unused) => unused,
            None => self.grow(device, words.max(ARENA_WORDS))?,
        };
        unused.words -= words;
        // SAFETY: this is the end of the unused part, which is within the arena.
        Ok(Slot { start: unsafe { unused.start.add(unused.words) }, words })
    }

    fn grow(&mut self, device: &Device, words: usize) -> Result<&mut Slot> {
        let arena = device.host_memory(words * size_of::<u64>(), HostMemKind::Shared)?;
        let start = arena.start().cast();
        self.arenas.push(arena);
        Ok(self.unused.insert(Slot { start, words }))
    }
}
