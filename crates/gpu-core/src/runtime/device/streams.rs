//! The ways to get a stream.

use std::ffi::c_void;
use std::ops::RangeInclusive;

use super::Device;
use crate::backend;
use crate::backend::QueueSource;
use crate::backend::options::StreamOptions;
use crate::runtime::stream::Stream;
use crate::types::error::Result;

/// # Streams
impl Device {
    /// A new stream.
    pub fn stream(&self) -> Result<Stream> {
        self.stream_with(StreamOptions::default())
    }

    /// A new stream with `options`.
    pub fn stream_with(&self, options: StreamOptions) -> Result<Stream> {
        self.stream_from(QueueSource::New(options))
    }

    /// CUDA's legacy default stream, which code that names no stream runs on.
    #[doc(alias = "Null")]
    pub fn null_stream(&self) -> Result<Stream> {
        self.stream_from(QueueSource::Null)
    }

    /// A stream that enqueues on somebody else's `CUstream`, and never destroys it.
    ///
    /// Matrices remember their streams, so the library may use this one after the result is
    /// dropped. It drops `owner` when it no longer will.
    ///
    /// # Safety
    /// `raw` must be a stream of this device's primary context, other than the per-thread default
    /// one, and must stay valid until `owner` is dropped. A capture of it must not begin while
    /// another thread is in a call on it.
    #[doc(alias = "wrapStream")]
    pub unsafe fn wrap_stream(
        &self,
        raw: *mut c_void,
        owner: impl Send + Sync + 'static,
    ) -> Result<Stream> {
        self.stream_from(QueueSource::Foreign(raw, Box::new(owner)))
    }

    /// The priorities that streams can have, the most urgent first.
    pub fn stream_priorities(&self) -> Result<RangeInclusive<i32>> {
        backend::outside_callback()?;
        self.backend().priorities()
    }

    fn stream_from(&self, source: QueueSource) -> Result<Stream> {
        backend::outside_callback()?;
        Ok(Stream::new(self.clone(), self.backend().queue(source)?))
    }
}
