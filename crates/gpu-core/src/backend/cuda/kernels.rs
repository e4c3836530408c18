//! Loading each kernel the first time that it runs.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::io::Read;
use std::sync::Arc;

use gpu_kernels::engine::Entry;
use gpu_kernels::engine::reduce::BLOCK_THREADS;
use gpu_sys::{Attribute, Context, Function};
use parking_lot::RwLock;

use crate::{Error, Result};

pub(super) struct Loaded {
    pub(super) function: Function,
    /// How many blocks of a reduction the whole GPU holds at once.
    pub(super) resident_blocks: usize,
}

/// The kernels that a GPU has loaded. None is unloaded before the device closes.
pub(super) struct Kernels {
    context: Context,
    target: u32,
    multiprocessors: u32,
    /// By the address of their entry.
    loaded: RwLock<BTreeMap<usize, Arc<Loaded>>>,
}

impl Kernels {
    pub(super) fn new(context: &Context, target: u32) -> Result<Self> {
        let multiprocessors =
            context.device().attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?;
        Ok(Self { context: context.clone(), target, multiprocessors, loaded: RwLock::default() })
    }

    pub(super) fn target(&self) -> u32 {
        self.target
    }

    pub(super) fn get(&self, entry: &'static Entry) -> Result<Arc<Loaded>> {
        let key = std::ptr::from_ref(entry).addr();
        if let Some(loaded) = self.loaded.read().get(&key) {
            return Ok(loaded.clone());
        }
        // Without the lock, so that other kernels can be launched while this one compiles.
        let missing = || {
            Error::invalid(format!(
                "the embedded PTX has no kernel `{}` for sm_{}; build it again",
                entry.name, self.target
            ))
        };
        let ptx = module(entry, self.target).ok_or_else(missing)?;
        let function =
            Function::load(&self.context, &ptx, &CString::new(entry.name).map_err(|_| missing())?)?;
        let resident_blocks =
            (function.resident_blocks(BLOCK_THREADS)? * self.multiprocessors) as usize;
        let loaded = Arc::new(Loaded { function, resident_blocks });
        let first = self.loaded.write().entry(key).or_insert_with(|| loaded.clone()).clone();
        Ok(first)
    }
}

/// The PTX of `entry` alone.
fn module(entry: &Entry, target: u32) -> Option<CString> {
    let targets = entry.ptx.targets;
    let (family, kernel) = entry.ptx.families.iter().find_map(|family| {
        Some((family, family.kernels.iter().position(|&name| name == entry.name)?))
    })?;
    let index = kernel * targets.len() + targets.iter().position(|&built| built == target)?;
    let mut text = Vec::new();
    brotli_decompressor::Decompressor::new(family.modules, 0).read_to_end(&mut text).ok()?;
    let module = text.split_inclusive(|&byte| byte == 0).nth(index)?;
    CStr::from_bytes_with_nul(module).ok().map(CStr::to_owned)
}

#[cfg(test)]
mod tests {
    use gpu_kernels::builtin::{EXTREMA_MASKED, PTX};

    use super::*;
    use crate::Depth;

    #[test]
    fn each_kernel_unpacks_to_its_own_module_for_each_target() {
        for (&depth, &target) in Depth::ALL
            .iter()
            .flat_map(|depth| PTX.targets.iter().map(move |target| (depth, target)))
        {
            let ptx = module(EXTREMA_MASKED.layered[depth].entry(), target)
                .unwrap()
                .into_string()
                .unwrap();
            assert!(ptx.contains(&format!(".target sm_{target}\n")));
            assert!(ptx.contains(&format!(".entry extrema_masked_layered_{depth}(")));
            assert_eq!(ptx.matches(".entry").count(), 1);
        }
    }
}
