//! The processors that matrices live on.

pub(crate) mod memory;
mod streams;

use std::cell::Cell;
use std::fmt;
use std::sync::Arc;

use gpu_sys::fork::PerProcess;
use parking_lot::{Mutex, MutexGuard};

use self::memory::Accounts;
use super::event::Event;
use super::mailbox::Mailboxes;
use super::timeline::Timeline;
use crate::backend;
use crate::backend::info::DeviceInfo;
use crate::backend::options::{EventOptions, StreamOptions};
use crate::backend::{Backend, QueueSource};
use crate::types::device_id::DeviceId;
use crate::types::error::{Error, Result};

/// A GPU, or the CPU. This is a handle: all for one device share its kernels and memory pool.
///
/// It prints as its id and its name, such as `cuda:0 (NVIDIA H200)`.
///
/// ```
/// use gpu_core::Device;
///
/// let device = Device::cuda(0).or_else(|reason| {
///     eprintln!("{reason}");
///     Device::cpu()
/// })?;
/// println!("{device} has {:?} bytes free", device.memory()?.free);
/// # Ok::<(), gpu_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(Arc<Opened>);

struct Opened {
    info: DeviceInfo,
    backend: Box<dyn Backend>,
    /// Frees memory that several streams have used, so that none of those waits for another.
    reaper: Arc<Timeline>,
    mailboxes: Mailboxes,
    accounts: Accounts,
}

thread_local! {
    static CURRENT: Cell<Option<DeviceId>> = const { Cell::new(None) };
}

/// Devices stay open until they are reset, since starting one and loading its kernels is slow.
/// A forked child opens its own, as it may have inherited their locks held.
fn open_devices() -> MutexGuard<'static, Vec<Device>> {
    static OPENED: PerProcess<Mutex<Vec<Device>>> = PerProcess::new();
    OPENED.get_or_make(Mutex::default).lock()
}

impl Device {
    /// The first GPU that this build can run on, or the CPU when there is no GPU or no driver.
    ///
    /// A GPU that exists but fails to start is an error, not a reason to run slowly in silence.
    pub fn best() -> Result<Self> {
        for id in (0..Self::cuda_count()?).map(DeviceId::Cuda) {
            let is_open = open_devices().iter().any(|device| device.id() == id);
            if is_open || DeviceInfo::query(id)?.is_compatible() {
                return Self::open(id);
            }
        }
        Self::cpu()
    }

    /// The number of GPUs, which is 0 without the feature `driver`, the driver or a device.
    #[doc(alias = "getCudaEnabledDeviceCount")]
    pub fn cuda_count() -> Result<usize> {
        backend::outside_callback()?;
        backend::cuda::count()
    }

    /// The device that this thread has [made current](Self::make_current), or else the best one.
    /// The library itself never asks: a stream or a matrix knows its device.
    #[doc(alias = "getDevice")]
    pub fn current() -> Result<Self> {
        CURRENT.get().map_or_else(Self::best, Self::open)
    }

    /// Makes this what [`current`](Self::current) gives on this thread.
    #[doc(alias = "setDevice")]
    pub fn make_current(&self) {
        CURRENT.set(Some(self.id()));
    }

    /// Waits for a device, and releases its kernels, memory and context. It opens afresh when it
    /// is next asked for.
    ///
    /// This is refused while any handle, stream, matrix, event or result of that device lives. The
    /// context itself ends only if no other library holds it.
    #[doc(alias = "resetDevice")]
    pub fn reset(id: DeviceId) -> Result<()> {
        backend::outside_callback()?;
        let device = open_devices().iter().find(|device| device.id() == id).cloned();
        device.into_iter().for_each(|device| device.release_postponed());
        gpu_sys::callback::await_releases();
        let mut opened = open_devices();
        let Some(index) = opened.iter().position(|device| device.id() == id) else { return Ok(()) };
        if Arc::strong_count(&opened[index].0) > 1 {
            return Err(Error::DeviceInUse { device: id });
        }
        let device = opened.remove(index);
        drop(opened);
        // A failure means that a fault has ended all work, which is as good.
        drop(device.backend().trim());
        Ok(())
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
        let mut opened = open_devices();
        if let Some(device) = opened.iter().find(|device| device.id() == id) {
            return Ok(device.clone());
        }
        let backend = backend::open(id)?;
        let reaper = Timeline::new(backend.queue(QueueSource::New(StreamOptions::default()))?);
        let (info, mailboxes, accounts) =
            (DeviceInfo::query(id)?, Mailboxes::default(), Accounts::default());
        let device = Self(Arc::new(Opened { info, backend, reaper, mailboxes, accounts }));
        device.mailboxes().prepare(&device)?;
        opened.push(device.clone());
        Ok(device)
    }

    /// Which device this is.
    pub fn id(&self) -> DeviceId {
        self.info().id
    }

    /// What it is and can do.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// The compute capability of the PTX build that runs on this GPU, such as 90 for sm_90.
    pub fn ptx_target(&self) -> Option<u32> {
        self.backend().ptx_target()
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

    pub(crate) fn mailboxes(&self) -> &Mailboxes {
        &self.0.mailboxes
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
        write!(f, "{} ({})", self.id(), self.info().name)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The names of the kernels that a GPU has loaded so far, for tests to see what they reach.
pub fn loaded_kernels(device: &Device) -> Vec<String> {
    device.backend().loaded_kernels()
}
