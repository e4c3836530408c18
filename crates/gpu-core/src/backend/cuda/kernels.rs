//! Loading each kernel the first time that it runs.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::io::Read;
use std::ptr;
use std::sync::Arc;

use gpu_kernels::engine::Ptx;
use gpu_kernels::engine::reduce::BLOCK_THREADS;
use gpu_sys::{Context, Function};
use parking_lot::RwLock;

use crate::backend::Code;
use crate::{Error, Result};

pub(super) struct Loaded {
    pub(super) function: Function,
    /// The most threads that a block can have.
    pub(super) max_threads: u32,
    /// How many blocks of a reduction the whole GPU holds at once.
    pub(super) resident_blocks: usize,
}

/// The kernels that a GPU has loaded. None is unloaded before the device closes.
pub(super) struct Kernels {
    context: Context,
    target: u32,
    multiprocessors: u32,
    /// Embedded ones by the addresses of their PTX and name, and others by their own.
    loaded: RwLock<BTreeMap<[usize; 3], Arc<Loaded>>>,
}

impl Kernels {
    pub(super) fn new(context: &Context, target: u32, multiprocessors: u32) -> Self {
        Self { context: context.clone(), target, multiprocessors, loaded: RwLock::default() }
    }

    pub(super) fn target(&self) -> u32 {
        self.target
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
        let resident_blocks =
            (function.resident_blocks(BLOCK_THREADS)? * self.multiprocessors) as usize;
        Ok(Loaded { max_threads: function.max_threads()?, resident_blocks, function })
    }
}

/// The PTX of the kernel `name` alone.
fn module(ptx: &Ptx, name: &str, target: u32) -> Option<CString> {
    let targets = ptx.targets;
    let (family, kernel) = ptx.families.iter().find_map(|family| {
        Some((family, family.kernels.iter().position(|&kernel| kernel == name)?))
    })?;
    let index = kernel * targets.len() + targets.iter().position(|&built| built == target)?;
    let mut text = Vec::new();
    brotli_decompressor::Decompressor::new(family.modules, 0).read_to_end(&mut text).ok()?;
    let module = text.split_inclusive(|&byte| byte == 0).nth(index)?;
    CStr::from_bytes_with_nul(module).ok().map(CStr::to_owned)
}

#[cfg(test)]
mod tests {
    use gpu_kernels::builtin::{EXTREMA, PTX};

    use super::*;
    use crate::Depth;

    #[test]
    fn each_kernel_unpacks_to_its_own_module_for_each_target() {
        for (&depth, &target) in Depth::ALL
            .iter()
            .flat_map(|depth| PTX.targets.iter().map(move |target| (depth, target)))
        {
            let ptx = module(&PTX, EXTREMA.get(true).layered[depth].entry().name, target)
                .unwrap()
                .into_string()
                .unwrap();
            assert!(ptx.contains(&format!(".target sm_{target}\n")));
            assert!(ptx.contains(&format!(".entry extrema_masked_layered_{depth}(")));
            assert_eq!(ptx.matches(".entry").count(), 1);
        }
    }
}
