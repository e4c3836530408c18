//! Loading each kernel the first time that it runs.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::ptr;
use std::sync::Arc;

use gpu_kernels::engine::run::reduce::BLOCK_THREADS;
use gpu_sys::{Context, Function};
use parking_lot::RwLock;

use super::unpack::module;
use crate::backend::Code;
use crate::types::error::{Error, Result};

/// The most blocks of a reduction to run on one multiprocessor. On an H200, five are up to 6% slower.
const MOST_RESIDENT: u32 = 4;

pub(super) struct Loaded {
    name: String,
    pub(super) function: Function,
    /// The most threads that a block can have.
    pub(super) max_threads: u32,
    /// What [`Kernels::resident_blocks`] gives for a launch that adds no shared memory.
    resident_blocks: usize,
}

/// The kernels that a GPU has loaded. None is unloaded before the device closes.
pub(super) struct Kernels {
    context: Context,
    target: u32,
    multiprocessors: u32,
    /// An embedded kernel's key is the address and length of its name, and the address of its PTX.
    /// One that was loaded from text is never looked up, so its key is its own address.
    loaded: RwLock<BTreeMap<[usize; 3], Arc<Loaded>>>,
}

impl Kernels {
    pub(super) fn new(context: &Context, target: u32, multiprocessors: u32) -> Self {
        Self { context: context.clone(), target, multiprocessors, loaded: RwLock::default() }
    }

    pub(super) fn target(&self) -> u32 {
        self.target
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.loaded.read().values().map(|kernel| kernel.name.clone()).collect()
    }

    /// An embedded kernel's name must be static, as its address identifies it.
    pub(super) fn get(&self, name: &str, code: Code<'_>) -> Result<Arc<Loaded>> {
        let key = match code {
            Code::Embedded(ptx) => {
                Some([name.as_ptr().addr(), name.len(), ptr::from_ref(ptx).addr()])
            }
            Code::Text(_) => None,
        };
        if let Some(loaded) = key.and_then(|key| self.loaded.read().get(&key).cloned()) {
            return Ok(loaded);
        }
        // Without the lock, so that other kernels can be launched while this one compiles.
        let loaded = Arc::new(self.load(name, code)?);
        let key = key.unwrap_or([Arc::as_ptr(&loaded).addr(), 0, 0]);
        let first = self.loaded.write().entry(key).or_insert_with(|| loaded.clone()).clone();
        Ok(first)
    }

    fn load(&self, name: &str, code: Code<'_>) -> Result<Loaded> {
        let terminated = |text| {
            CString::new(text).map_err(|_| Error::invalid("PTX and its names cannot hold a NUL"))
        };
        let ptx = match code {
            Code::Text(text) => terminated(text)?,
            Code::Embedded(ptx) => module(ptx, name, self.target).ok_or_else(|| {
                Error::invalid(format!(
                    "the embedded PTX has no kernel `{name}` for sm_{}; build it again",
                    self.target
                ))
            })?,
        };
        let function = Function::load(&self.context, &ptx, &terminated(name)?)?;
        let (resident_blocks, max_threads) =
            (self.count_resident(&function, 0)?, function.max_threads()?);
        Ok(Loaded { name: name.into(), function, max_threads, resident_blocks })
    }

    /// How many blocks of a reduction the whole GPU runs at once, if each is given `shared_bytes`.
    pub(super) fn resident_blocks(&self, kernel: &Loaded, shared_bytes: u32) -> Result<usize> {
        match shared_bytes {
            0 => Ok(kernel.resident_blocks),
            _ => self.count_resident(&kernel.function, shared_bytes),
        }
    }

    fn count_resident(&self, function: &Function, shared_bytes: u32) -> Result<usize> {
        let on_each = function.resident_blocks(BLOCK_THREADS, shared_bytes)?.min(MOST_RESIDENT);
        Ok((on_each * self.multiprocessors) as usize)
    }
}
