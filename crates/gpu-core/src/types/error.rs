//! Everything that can go wrong.

use std::panic::{self, AssertUnwindSafe};
use std::{fmt, mem};

use super::device_id::DeviceId;
use super::geometry::{Rect, Size};
use super::layout::MAX_SIDE;
use super::pixel::PixelType;

/// The result of anything that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A refused argument or a failure of the device. The message says what to do.
///
/// An operation that refuses its arguments has changed nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what the fields are")]
pub enum Error {
    /// Two matrices must have one size.
    #[error("the {operand} is {found}, but must be {expected}")]
    #[non_exhaustive]
    SizeMismatch { operand: &'static str, expected: Size, found: Size },

    /// Two N-dimensional matrices must have one shape.
    #[error("the {operand} has the shape {found:?}, but must have {expected:?}")]
    #[non_exhaustive]
    ShapeMismatch { operand: &'static str, expected: Vec<usize>, found: Vec<usize> },

    /// A matrix has the wrong depth or channel count.
    #[error("the {operand} has pixels of {found}, but must have {expected}")]
    #[non_exhaustive]
    TypeMismatch { operand: &'static str, expected: PixelType, found: PixelType },

    /// The matrices of an expression must have one size and one channel count. They are numbered
    /// from 1, in the order in which they are written.
    #[error(
        "the operands of `{operation}` do not match: matrix {} of the expression is {} of {}, \
         but matrix {matrix} is {} of {}",
        matrix - 1, expected.0, expected.1, found.0, found.1
    )]
    #[non_exhaustive]
    OperandMismatch {
        operation: &'static str,
        matrix: usize,
        expected: (Size, PixelType),
        found: (Size, PixelType),
    },

    /// Something belongs to another device than the stream.
    #[error(
        "the {operand} is on {found}, but the stream is on {expected}; move it with `Stream::fetch`"
    )]
    #[non_exhaustive]
    DeviceMismatch { operand: &'static str, expected: DeviceId, found: DeviceId },

    /// A view would reach outside its matrix.
    #[error("the region {region} reaches outside the {size} matrix")]
    #[non_exhaustive]
    OutOfBounds { region: Rect, size: Size },

    /// A matrix cannot be this large.
    #[error(
        "a {size} matrix of {pixel} is too large: each side may be at most {MAX_SIDE}, \
         and the whole must fit in the address space"
    )]
    #[non_exhaustive]
    TooLarge { size: Size, pixel: PixelType },

    /// A pixel cannot have this many channels.
    #[error("a pixel has 1 to {} channels, not {channels}", PixelType::MAX_CHANNELS)]
    #[non_exhaustive]
    InvalidChannels { channels: usize },

    /// A scalar does not fit a matrix's channels.
    #[error(
        "a scalar of {values} values does not fit {channels}-channel pixels; \
         give one value, or one for each of up to 4 channels"
    )]
    #[non_exhaustive]
    ScalarMismatch { values: usize, channels: usize },

    /// Rows would overlap, or their elements be misaligned.
    #[error(
        "a pitch of {pitch} bytes does not fit rows of {row_bytes}: it must be at least that, \
         and a multiple of {multiple}"
    )]
    #[non_exhaustive]
    InvalidPitch { pitch: usize, row_bytes: usize, multiple: usize },

    /// A buffer does not hold the matrix that it was said to.
    #[error("a {size} matrix of {pixel} takes {expected} bytes, but the buffer has {found}")]
    #[non_exhaustive]
    BufferMismatch { size: Size, pixel: PixelType, expected: usize, found: usize },

    /// An allocation failed. The library stays usable.
    #[error(
        "{device} is out of memory: {requested} bytes were asked for{}",
        free.map_or_else(String::new, |free| format!(", and {free} are free"))
    )]
    #[non_exhaustive]
    OutOfMemory { device: DeviceId, requested: usize, free: Option<usize> },

    /// An [`Allocator`](crate::Allocator) failed, or broke its contract.
    #[error("the allocator failed: {message}")]
    #[non_exhaustive]
    Allocator { message: String },

    /// A device cannot be reset yet.
    #[error("{device} is in use; drop its handles, streams, matrices, events and results first")]
    #[non_exhaustive]
    DeviceInUse { device: DeviceId },

    /// The GPU that was asked for does not exist, or this build cannot use it.
    #[error("cannot use cuda:{index}: {reason}")]
    #[non_exhaustive]
    DeviceUnavailable { index: usize, reason: String },

    /// The driver reported a failure. `code` is its `CUresult`.
    #[error("{message}")]
    #[non_exhaustive]
    Driver { code: u32, message: String },

    /// A host callback called the library.
    #[error("a host callback cannot use a device; send the work to another thread")]
    InCallback,

    /// Another library is capturing a stream into a graph, and this call cannot be part of one.
    #[error(
        "a stream that this needs is being captured into a CUDA graph; a call can be captured only if \
         it is on that stream, all its matrices are the other library's, and it neither allocates, \
         reduces, transfers nor waits"
    )]
    Captured,

    /// A host callback, an allocator or, on the CPU, a kernel of yours panicked.
    #[error("{what} panicked: {message}")]
    #[non_exhaustive]
    Panicked { what: &'static str, message: String },

    /// An argument is wrong in a way that no other variant describes.
    #[error("{message}")]
    #[non_exhaustive]
    InvalidArgument { message: String },
}

impl Error {
    /// The error for an [`Allocator`](crate::Allocator) of your own to return.
    pub fn allocator(cause: impl fmt::Display) -> Self {
        Self::Allocator { message: cause.to_string() }
    }

    /// The error for an [`Allocator`](crate::Allocator) of your own that has no room.
    pub fn out_of_memory(device: DeviceId, requested: usize) -> Self {
        Self::OutOfMemory { device, requested, free: None }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::InvalidArgument { message: message.into() }
    }
}

/// Runs the user's `code`, which is `what`, so that a panic unwinds no further.
pub(crate) fn contain<T>(what: &'static str, code: impl FnOnce() -> T) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(code)).map_err(|payload| {
        let text = payload.downcast_ref::<&str>().map(|&text| text.to_owned());
        let text = text.or_else(|| payload.downcast_ref().cloned());
        if text.is_none() {
            // To drop any other payload could panic again.
            mem::forget(payload);
        }
        Error::Panicked { what, message: text.unwrap_or_else(|| "no message".into()) }
    })
}

/// An [`Error`] from a call that took a `T` by value, with that `T`, so that nothing is lost.
/// `?` turns it into the error alone.
pub struct Refused<T>(Box<(Error, T)>);

impl<T> Refused<T> {
    pub(crate) fn new(error: Error, value: T) -> Self {
        Self(Box::new((error, value)))
    }

    /// Why the call was refused.
    pub fn error(&self) -> &Error {
        &self.0.0
    }

    /// What the call was given.
    pub fn into_inner(self) -> T {
        self.0.1
    }
}

impl<T> fmt::Debug for Refused<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Refused").field(self.error()).finish()
    }
}

impl<T> From<Refused<T>> for Error {
    fn from(refused: Refused<T>) -> Self {
        refused.0.0
    }
}

impl<T> fmt::Display for Refused<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error().fmt(f)
    }
}

impl<T> std::error::Error for Refused<T> {}
