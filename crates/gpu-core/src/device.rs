//! The processors that matrices live on.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::backend::{self, Backend};
use crate::runtime::{Slots, Timeline};
use crate::{Event, EventOptions, Result, Stream};

/// Names a device. It prints as `cpu` or `cuda:0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceId {
    /// The host's processor.
    Cpu,
    /// An NVIDIA GPU, by the driver's number for it.
    Cuda(usize),
}

impl fmt::Display for DeviceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => f.write_str("cpu"),
            Self::Cuda(index) => write!(f, "cuda:{index}"),
        }
    }
}

/// A GPU, or the CPU. This is a handle: all for one device share its kernels and memory pool.
///
/// It prints as its id and its name, such as `cuda:0 (NVIDIA H200)`.
#[derive(Clone)]
pub struct Device(Arc<Opened>);

struct Opened {
    id: DeviceId,
    backend: Box<dyn Backend>,
    /// Frees memory that several streams have used, so that none of those waits for another.
    reaper: Arc<Timeline>,
    slots: Slots,
}

/// Devices stay open, since starting one and loading its kernels takes far longer than using it.
static OPENED: Mutex<Vec<Device>> = Mutex::new(Vec::new());

impl Device {
    /// The first GPU that this build can run on, or the CPU when there is none.
    ///
    /// A GPU that exists but fails to start is an error, not a reason to run slowly in silence.
    pub fn best() -> Result<Self> {
        Self::open(backend::cuda::first_usable()?.map_or(DeviceId::Cpu, DeviceId::Cuda))
    }

    /// The CPU. It runs the same kernels on all cores, and finishes each operation before the
    /// call returns.
    pub fn cpu() -> Result<Self> {
        Self::open(DeviceId::Cpu)
    }

    /// GPU number `index`. This never falls back to the CPU: it says why it failed.
    pub fn cuda(index: usize) -> Result<Self> {
        Self::open(DeviceId::Cuda(index))
    }

    /// The device that `id` names.
    pub fn open(id: DeviceId) -> Result<Self> {
        backend::outside_callback()?;
        let mut opened = OPENED.lock();
        if let Some(device) = opened.iter().find(|device| device.id() == id) {
            return Ok(device.clone());
        }
        let backend = backend::open(id)?;
        let (reaper, slots) = (Timeline::new(backend.queue()?), Slots::new(&*backend)?);
        let device = Self(Arc::new(Opened { id, backend, reaper, slots }));
        opened.push(device.clone());
        Ok(device)
    }

    /// Which device this is.
    pub fn id(&self) -> DeviceId {
        self.0.id
    }

    /// The product's name, or the CPU's thread count.
    pub fn name(&self) -> &str {
        self.backend().name()
    }

    /// The GPU's compute capability, such as (9, 0).
    pub fn compute_capability(&self) -> Option<(u32, u32)> {
        self.backend().capability()
    }

    /// The compute capability of the PTX build that runs on this GPU, such as 90 for sm_90.
    pub fn ptx_target(&self) -> Option<u32> {
        self.backend().ptx_target()
    }

    /// A new stream.
    pub fn stream(&self) -> Result<Stream> {
        backend::outside_callback()?;
        Ok(Stream::new(self.clone(), self.backend().queue()?))
    }

    /// A new event.
    pub fn event(&self, options: EventOptions) -> Result<Event> {
        Event::new(self, options)
    }

    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.0.backend
    }

    pub(crate) fn reaper(&self) -> &Arc<Timeline> {
        &self.0.reaper
    }

    pub(crate) fn slots(&self) -> &Slots {
        &self.0.slots
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.id(), self.name())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
