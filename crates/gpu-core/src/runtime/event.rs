//! Points in a stream's work, to wait for and to time.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::device::Device;
use super::stream::Stream;
use super::watcher::{self, Awaited};
use crate::backend;
use crate::backend::Marker;
use crate::backend::options::EventOptions;
use crate::types::error::{Error, Result};

/// A point in a stream's work, made by [`Device::event`].
///
/// Matrices order themselves across streams, so events are needed only for timing and for work
/// that the library cannot see. A reference to one can be awaited, on any executor.
///
/// ```
/// # use gpu_core::{Device, EventOptions, Size};
/// # let device = Device::best()?;
/// # let stream = device.stream()?;
/// let mut start = device.event(EventOptions::default())?;
/// let mut end = device.event(EventOptions::default())?;
/// start.record(&stream)?;
/// let _image = stream.filled::<f32>(Size::new(1920, 1080), 0.5)?;
/// end.record(&stream)?;
/// println!("{:?}", end.elapsed_since(&start)?);
/// # Ok::<(), gpu_core::Error>(())
/// ```
pub struct Event {
    marker: Arc<dyn Marker>,
    device: Device,
    options: EventOptions,
    recorded: bool,
}

impl Event {
    pub(crate) fn new(device: &Device, options: EventOptions) -> Result<Self> {
        backend::outside_callback()?;
        let marker = device.backend().marker(options)?.into();
        Ok(Self { marker, device: device.clone(), options, recorded: false })
    }

    /// Makes the event stand for all the work that `stream` has been given so far.
    pub fn record(&mut self, stream: &Stream) -> Result<()> {
        backend::outside_callback()?;
        stream.require_device(&self.device, "event")?;
        stream.timeline().queue().record(&*self.marker)?;
        self.recorded = true;
        Ok(())
    }

    /// Its `CUevent`. The CPU has none.
    pub fn as_raw(&self) -> Option<*mut std::ffi::c_void> {
        self.marker.raw()
    }

    /// Whether its work has finished. An event that was never recorded has none.
    #[doc(alias = "queryIfComplete")]
    pub fn is_complete(&self) -> Result<bool> {
        backend::outside_callback()?;
        self.marker.is_reached()
    }

    /// Waits for its work to finish.
    #[doc(alias = "waitForCompletion")]
    pub fn synchronize(&self) -> Result<()> {
        backend::outside_callback()?;
        if self.options.blocking {
            self.marker.synchronize()
        } else {
            backend::wait::until(|| self.marker.is_reached())
        }
    }

    /// Waits for both events, and gives the time from `start` to this one, or zero if it came first.
    #[doc(alias = "elapsedTime")]
    pub fn elapsed_since(&self, start: &Self) -> Result<Duration> {
        if start.device != self.device
            || ![start, self].iter().all(|event| event.options.timing && event.recorded)
        {
            return Err(Error::invalid(
                "both events must have timing, and have been recorded on one device",
            ));
        }
        start.synchronize()?;
        self.synchronize()?;
        self.marker.since(&*start.marker)
    }
}

impl<'a> IntoFuture for &'a Event {
    type Output = Result<()>;
    type IntoFuture = Awaited<'a, ()>;

    fn into_future(self) -> Self::IntoFuture {
        let marker = self.marker.clone();
        Box::pin(watcher::until(move || {
            backend::outside_callback().and_then(|()| marker.is_reached())
        }))
    }
}

impl Stream {
    /// Holds later work on this stream back until `event`'s work has finished.
    #[doc(alias = "waitEvent")]
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        backend::outside_callback()?;
        self.timeline().queue().wait_for(&*event.marker)
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Event(on {})", self.device.id())
    }
}
