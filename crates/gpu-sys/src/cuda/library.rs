//! Opening the driver when the program runs, so that a build needs none and starts anywhere.

use std::error::Error as _;
use std::fmt;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use libloading::Library;

use super::Error;
use super::raw::Table;
use crate::fork;

const NAME: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

/// Why there is no driver to call.
#[derive(Clone, Debug)]
pub struct NoDriver {
    /// Whether its library is there, and is damaged or lacks something that it needs.
    pub is_broken: bool,
    /// What the system's loader said.
    cause: String,
}

impl fmt::Display for NoDriver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.is_broken {
            true => write!(f, "the NVIDIA driver does not load, so reinstall it ({})", self.cause),
            false => write!(f, "no NVIDIA driver is installed ({})", self.cause),
        }
    }
}

impl std::error::Error for NoDriver {}

/// The library stays open, as the table points into it.
static DRIVER: LazyLock<Result<(Table, Library), NoDriver>> = LazyLock::new(|| {
    // SAFETY: the driver's library may be opened from any thread, at any time.
    let library = unsafe { Library::new(NAME) }.map_err(|error| {
        let cause = error.source().map_or_else(|| error.to_string(), ToString::to_string);
        // glibc names a library that it found by its path, and one that it did not as it was given.
        let is_broken =
            cfg!(all(target_os = "linux", target_env = "gnu")) && !cause.starts_with(NAME);
        NoDriver {
            is_broken,
            cause: if cause.contains(NAME) { cause } else { format!("{NAME}: {cause}") },
        }
    })?;
    // SAFETY: this is the driver.
    Ok((unsafe { Table::of(&library) }, library))
});

/// Opens the driver's library, if that has not been tried yet. It starts no GPU.
pub fn load_driver() -> Result<(), &'static NoDriver> {
    table().map(drop)
}

pub(super) fn table() -> Result<&'static Table, &'static NoDriver> {
    DRIVER.as_ref().map(|(table, _)| table)
}

/// The [generation](fork::generation) of the process that started the driver, or 0.
static STARTED_IN: AtomicUsize = AtomicUsize::new(0);

pub(super) fn note_started() {
    STARTED_IN.store(fork::generation(), Ordering::Relaxed);
}

/// Fails in a child that was forked after the driver had started. Neither the driver nor its
/// page-locked memory can be used there.
#[inline]
pub fn require_unforked() -> super::Result<()> {
    let started_in = STARTED_IN.load(Ordering::Relaxed);
    let is_inherited = started_in != 0 && started_in != fork::generation();
    Error::check(
        "a call from a forked process",
        if is_inherited { Error::NOT_INITIALIZED } else { 0 },
    )
}
