//! How streams, events and host memory are set up.

/// How a new [`Stream`](crate::Stream) is set up. The CPU ignores it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StreamOptions {
    pub(crate) joins_null_stream: bool,
    pub(crate) priority: i32,
}

impl StreamOptions {
    /// Makes the stream and the null stream wait for each other, as CUDA's streams do by default.
    /// The library's own matrices never need that.
    #[must_use]
    #[doc(alias = "cudaStreamDefault")]
    pub fn joining_null_stream(self) -> Self {
        Self { joins_null_stream: true, ..self }
    }

    /// Sets the priority, within [`Device::stream_priorities`](crate::Device::stream_priorities). A lower number runs sooner, and
    /// the default is 0.
    #[must_use]
    pub fn priority(self, priority: i32) -> Self {
        Self { priority, ..self }
    }
}

/// What an [`Event`](crate::Event) can do. By default it notes the time, and a thread that waits for it spins briefly before it sleeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "CreateFlags")]
pub struct EventOptions {
    pub(crate) timing: bool,
    pub(crate) blocking: bool,
    pub(crate) interprocess: bool,
}

impl Default for EventOptions {
    fn default() -> Self {
        Self { timing: true, blocking: false, interprocess: false }
    }
}

impl EventOptions {
    /// Leaves out the time, which makes the event cheaper.
    #[must_use]
    #[doc(alias = "DISABLE_TIMING")]
    pub fn without_timing(self) -> Self {
        Self { timing: false, ..self }
    }

    /// Lets a thread that waits for the event sleep at once.
    #[must_use]
    #[doc(alias = "BLOCKING_SYNC")]
    pub fn blocking(self) -> Self {
        Self { blocking: true, ..self }
    }

    /// Lets the driver share the event with other processes. Such an event has no time.
    #[must_use]
    #[doc(alias = "INTERPROCESS")]
    pub fn interprocess(self) -> Self {
        Self { interprocess: true, ..self.without_timing() }
    }
}

/// How a [`HostMem`](crate::HostMem) is set up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[doc(alias = "AllocType")]
#[non_exhaustive]
pub enum HostMemKind {
    /// For transfers in both directions.
    #[default]
    PageLocked,
    /// Kernels can also work on it in place, through [`HostMem::device_view`](crate::HostMem::device_view). That suits a GPU
    /// that shares the host's memory; on others each access crosses the bus.
    Shared,
    /// For uploads only: the host writes it fast, and reads it very slowly.
    WriteCombined,
}
