//! The one module that knows the target.
//!
//! `ptx` wraps single PTX instructions. `portable` holds a twin of each one that has a meaning
//! on a single thread, with the same result bit for bit (the payload of a NaN aside).

#[cfg(not(target_feature = "sm_90"))]
mod packed;
#[cfg(not(target_arch = "nvptx64"))]
mod portable;
#[cfg(target_arch = "nvptx64")]
mod ptx;
#[cfg(not(target_arch = "nvptx64"))]
mod vectors;
pub(crate) mod words;

#[cfg(not(target_arch = "nvptx64"))]
pub(crate) use portable::*;
#[cfg(target_arch = "nvptx64")]
pub(crate) use ptx::*;

/// Within 2^22 of this, each step of the bits adds one to the value. Adding it therefore rounds.
pub(crate) const UNIT_STEPS: f32 = (3 << 22) as f32;

/// A branch of a kernel that the host may leave out, if a launch cannot reach it.
pub(crate) trait Case {
    /// It is below 32.
    #[cfg_attr(not(target_arch = "nvptx64"), allow(dead_code, reason = "a CPU has them all"))]
    const NUMBER: u32;
}

/// The words of a kernel's form, all of which a tensor takes. Naming a choice past them panics.
pub(crate) const FORM_WORDS: usize = 25;

/// An atomic change to a word. It orders no other access.
#[derive(Clone, Copy, Debug)]
pub enum Update {
    /// None: the word is only read.
    Read,
    /// Takes this. What it gives means nothing.
    Write(u32),
    /// Adds this, and wraps around.
    Add(u32),
    /// Takes the lesser.
    Min(u32),
    /// Takes the greater.
    Max(u32),
    /// Takes this if the word is 0.
    Claim(u32),
}
