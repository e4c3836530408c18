//! The driver's status codes.

use std::ffi::{CStr, c_char};
use std::{fmt, ptr};

use super::raw;

/// The result of a driver call.
pub type Result<T> = std::result::Result<T, Error>;

/// A failed driver call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The driver's function.
    pub function: &'static str,
    /// Its `CUresult`.
    pub code: u32,
    /// What the driver's compiler logged, if it was compiling.
    pub log: String,
}

impl Error {
    /// `CUDA_ERROR_INVALID_VALUE`
    pub const INVALID_VALUE: u32 = 1;
    /// `CUDA_ERROR_OUT_OF_MEMORY`
    pub const OUT_OF_MEMORY: u32 = 2;
    /// `CUDA_ERROR_NOT_INITIALIZED`
    pub const NOT_INITIALIZED: u32 = 3;
    /// `CUDA_ERROR_STUB_LIBRARY`
    pub const STUB_LIBRARY: u32 = 34;
    /// `CUDA_ERROR_NO_DEVICE`
    pub const NO_DEVICE: u32 = 100;
    /// `CUDA_ERROR_NOT_FOUND`
    pub const NOT_FOUND: u32 = 500;
    /// `CUDA_ERROR_NOT_READY`
    pub const NOT_READY: u32 = 600;
    /// `CUDA_ERROR_NOT_PERMITTED`
    pub const NOT_PERMITTED: u32 = 800;

    pub(crate) fn new(function: &'static str, code: u32) -> Self {
        Self { function, code, log: String::new() }
    }

    pub(crate) fn check(function: &'static str, code: u32) -> Result<()> {
        if code == 0 { Ok(()) } else { Err(Self::new(function, code)) }
    }

    /// Turns the status of a query into whether the work is done.
    pub(crate) fn readiness(status: Result<()>) -> Result<bool> {
        match status {
            Err(error) if error.code == Self::NOT_READY => Ok(false),
            other => other.map(|()| true),
        }
    }

    fn text(
        &self,
        lookup: unsafe fn(u32, *mut *const c_char) -> Result<()>,
    ) -> Option<&'static str> {
        outside_callback().ok()?;
        let mut text = ptr::null();
        // SAFETY: the driver takes any code, and leaves a static string or null.
        unsafe {
            lookup(self.code, &raw mut text).ok()?;
            (!text.is_null()).then(|| CStr::from_ptr(text))?.to_str().ok()
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} failed with code {}", self.function, self.code)?;
        if let Some((name, meaning)) =
            self.text(raw::cuGetErrorName).zip(self.text(raw::cuGetErrorString))
        {
            write!(f, ", {name}: {meaning}")?;
        }
        if !self.log.is_empty() {
            write!(f, "\n{}", self.log)?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

/// Refuses to reach the driver from a host callback.
pub(crate) fn outside_callback() -> Result<()> {
    let code = if crate::callback::is_running() { Error::NOT_PERMITTED } else { 0 };
    Error::check("a call from a host callback", code)
}
