//! Loading each kernel the first time that it runs.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::ptr;
use std::sync::Arc;

use gpu_kernels::engine::access::form::Form;
use gpu_kernels::engine::run::kernel::Needs;
use gpu_kernels::engine::run::reduce::BLOCK_THREADS;
use gpu_sys::{Context, Function};
use parking_lot::RwLock;

use super::narrow::unlimited;
use super::unpack::module;
use crate::backend::{Code, Variant};
use crate::types::error::{Error, Result};

/// The most blocks of a reduction to run on one multiprocessor. On an H200, five are up to 6% slower.
const MOST_RESIDENT: u32 = 4;

/// How often a kernel is compiled with only the cases that a launch needs. After that it is compiled whole.
const MOST_SETS_OF_CASES: usize = 3;
/// How often it is compiled in the form of a launch. After that it is left open.
const MOST_FORMS: usize = 8;

/// The variants in which one kernel has been compiled.
#[derive(Default)]
struct Variants(Vec<(Variant, Arc<Loaded>)>);

impl Variants {
    /// The kernel for a launch that needs `wanted`, or else the variant to compile for it.
    fn serving(&self, wanted: Variant) -> Result<Arc<Loaded>, Variant> {
        let serves = |it: &Variant| wanted.cases & !it.cases == 0 && it.form == wanted.form;
        if let Some((_, loaded)) = self.0.iter().find(|(it, _)| serves(it)) {
            return Ok(loaded.clone());
        }
        let open = self.0.iter().filter(|(it, _)| it.form == Form::OPEN).count();
        match wanted.form == Form::OPEN {
            false if self.0.len() - open >= MOST_FORMS => {
                self.serving(Variant { form: Form::OPEN, ..wanted })
            }
            true if open >= MOST_SETS_OF_CASES => Err(Variant::WHOLE),
            _ => Err(wanted),
        }
    }
}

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
    /// Those that were loaded from text are never looked up, and have zeros.
    loaded: RwLock<BTreeMap<[usize; 3], Variants>>,
}

impl Kernels {
    pub(super) fn new(context: &Context, target: u32, multiprocessors: u32) -> Self {
        Self { context: context.clone(), target, multiprocessors, loaded: RwLock::default() }
    }

    pub(super) fn target(&self) -> u32 {
        self.target
    }

    pub(super) fn names(&self) -> Vec<String> {
        let loaded = self.loaded.read();
        loaded.values().flat_map(|it| &it.0).map(|(_, kernel)| kernel.name.clone()).collect()
    }

    /// An embedded kernel's name must be static, as its address identifies it.
    pub(super) fn get(&self, name: &str, code: Code<'_>) -> Result<Arc<Loaded>> {
        let Code::Embedded(ptx, wanted) = code else {
            let loaded = Arc::new(self.load(name, code)?);
            self.loaded.write().entry([0; 3]).or_default().0.push((Variant::WHOLE, loaded.clone()));
            return Ok(loaded);
        };
        let key = [name.as_ptr().addr(), name.len(), ptr::from_ref(ptx).addr()];
        let variant = match self.loaded.read().get(&key).map(|it| it.serving(wanted)) {
            Some(Ok(loaded)) => return Ok(loaded),
            Some(Err(variant)) => variant,
            None => wanted,
        };
        // Without the lock, so that other kernels can be launched while this one compiles.
        let new = Arc::new(self.load(name, Code::Embedded(ptx, variant))?);
        let mut loaded = self.loaded.write();
        let variants = loaded.entry(key).or_default();
        Ok(variants.serving(variant).unwrap_or_else(|_| {
            variants.0.push((variant, new.clone()));
            new
        }))
    }

    fn load(&self, name: &str, code: Code<'_>) -> Result<Loaded> {
        let terminated = |text: &str| {
            CString::new(text).map_err(|_| Error::invalid("PTX and its names cannot hold a NUL"))
        };
        let ptx = match code {
            Code::Text(text) => terminated(text)?,
            Code::Embedded(ptx, variant) => {
                module(ptx, name, self.target, variant).ok_or_else(|| {
                    Error::invalid(format!(
                        "the embedded PTX has no kernel `{name}` for sm_{}; build it again",
                        self.target
                    ))
                })?
            }
        };
        let compile = |ptx: &CStr| -> Result<_> {
            Ok(Function::load(&self.context, ptx, &terminated(name)?)?)
        };
        let mut function = compile(&ptx)?;
        // There are too many forms to try beforehand, so one that has spilled is given more registers here.
        if matches!(code, Code::Embedded(_, variant) if variant.form != Form::OPEN)
            && function.local_bytes()? > 0
            && let Some(ptx) = unlimited(&ptx.to_string_lossy())
        {
            function = compile(&terminated(&ptx)?)?;
        }
        let (resident_blocks, max_threads) =
            (self.count_resident(&function, 0)?, function.max_threads()?);
        Ok(Loaded { name: name.into(), function, max_threads, resident_blocks })
    }

    /// How many blocks of a reduction make one wave on the whole GPU.
    pub(super) fn resident_blocks(&self, kernel: &Loaded, needs: Needs) -> Result<usize> {
        match (needs.resident, needs.shared_bytes as u32) {
            (Some(on_each), _) => Ok((on_each * self.multiprocessors) as usize),
            (None, 0) => Ok(kernel.resident_blocks),
            (None, shared_bytes) => self.count_resident(&kernel.function, shared_bytes),
        }
    }

    fn count_resident(&self, function: &Function, shared_bytes: u32) -> Result<usize> {
        let on_each = function.resident_blocks(BLOCK_THREADS, shared_bytes)?.min(MOST_RESIDENT);
        Ok((on_each * self.multiprocessors) as usize)
    }
}
