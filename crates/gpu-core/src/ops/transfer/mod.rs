//! Copies between the host and a device, and between devices.

mod nd;

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use gpu_kernels::engine::access::plane::Plane;
use smallvec::{SmallVec, smallvec};

use crate::mat::arguments::{Input, Output};
use crate::mat::host_mat::HostMat;
use crate::mat::host_mem::HostMem;
use crate::mat::{GpuMat, MatView};
use crate::runtime::record::{Access, Record};
use crate::runtime::stream::Stream;
use crate::types::device_id::DeviceId;
use crate::types::error::Result;
use crate::types::layout::Layout;
use crate::types::pixel::PixelKind;

/// The host's side of a transfer.
#[derive(Clone, Copy)]
pub(crate) struct HostRows<'a> {
    pub(crate) start: *mut u8,
    pub(crate) layout: Layout,
    /// Without a record the memory is only borrowed, so the transfer must end before the call.
    pub(crate) record: Option<&'a Record>,
}

impl<'a> HostRows<'a> {
    /// The rows of page-locked memory, or of a matrix on the CPU.
    pub(crate) fn of(matrix: &'a MatView<'_>, is_borrowed: bool) -> Self {
        Self {
            start: matrix.plane().start,
            layout: matrix.layout(),
            record: (!is_borrowed).then(|| matrix.buffer().record()),
        }
    }
}

/// # Transfers
///
/// Both sides have one size and type. Those on a [`HostMat`] wait for the stream, because its
/// buffer is only borrowed. Those on a [`HostMem`] do not.
///
/// ```
/// # use gpu_core::{Device, HostMat, Rect, Size};
/// # let stream = Device::best()?.stream()?;
/// let mut canvas = stream.zeros::<u16>(Size::new(3, 2))?;
/// let tile = HostMat::new(Size::new(2, 1), &[7u16, 8][..])?;
/// stream.upload_into(&tile, canvas.roi_mut(Rect::new(1, 1, 2, 1))?)?;
/// assert_eq!(stream.download(&canvas)?.as_slice(), [0, 0, 0, 0, 7, 8]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
impl Stream {
    /// A new matrix that holds `host`'s pixels.
    pub fn upload<P: PixelKind, U: Pod>(
        &self,
        host: &HostMat<P, impl Deref<Target = [U]>>,
    ) -> Result<GpuMat<P>> {
        // SAFETY: an upload writes every pixel and reads none.
        let mut matrix = unsafe { self.uninitialised(host.spec()) }?;
        self.upload_into(host, &mut matrix)?;
        Ok(matrix)
    }

    /// Copies `host` into `to`.
    pub fn upload_into<P: PixelKind, U: Pod>(
        &self,
        host: &HostMat<P, impl Deref<Target = [U]>>,
        mut to: impl Output<Pixel = P>,
    ) -> Result<()> {
        let host = HostRows {
            start: host.bytes()?.as_ptr().cast_mut(),
            layout: host.layout(),
            record: None,
        };
        // SAFETY: the bytes are borrowed and only read, and the view is exclusive.
        unsafe { self.exchange(Access::Write, [(to.as_output().into_shared(), host)]) }
    }

    /// Enqueues a copy of `host` into `to`.
    pub fn upload_async<P: PixelKind>(
        &self,
        host: &HostMem<P>,
        mut to: impl Output<Pixel = P>,
    ) -> Result<()> {
        let host = host.for_transfer();
        self.require_device(host.device(), "host memory")?;
        // SAFETY: the host memory is only read, and the view is exclusive.
        unsafe {
            self.exchange(
                Access::Write,
                [(to.as_output().into_shared(), HostRows::of(&host, false))],
            )
        }
    }

    /// A packed host matrix that holds `from`'s pixels.
    pub fn download<I: Input>(&self, from: I) -> Result<HostMat<I::Pixel>> {
        let from = from.as_view();
        let mut host = HostMat::zeros(from.spec())?;
        self.download_into(from, &mut host)?;
        Ok(host)
    }

    /// Copies `from` into `host`. Padding stays as it is.
    pub fn download_into<P: PixelKind, U: Pod>(
        &self,
        from: impl Input<Pixel = P>,
        host: &mut HostMat<P, impl DerefMut<Target = [U]>>,
    ) -> Result<()> {
        let host =
            HostRows { layout: host.layout(), start: host.bytes_mut()?.as_mut_ptr(), record: None };
        // SAFETY: the bytes are borrowed exclusively, and the view is only read.
        unsafe { self.exchange(Access::Read, [(from.as_input(), host)]) }
    }

    /// Enqueues a copy of `from` into `host`.
    pub fn download_async<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        host: &mut HostMem<P>,
    ) -> Result<()> {
        let host = host.for_transfer();
        self.require_device(host.device(), "host memory")?;
        // SAFETY: the host memory is borrowed exclusively, and the view is only read.
        unsafe { self.exchange(Access::Read, [(from.as_input(), HostRows::of(&host, false))]) }
    }

    /// A new matrix on this stream's device with the pixels of `from`, which may be on any.
    pub fn fetch<P: PixelKind>(&self, from: impl Input<Pixel = P>) -> Result<GpuMat<P>> {
        let from = from.as_input();
        // SAFETY: a copy writes every pixel and reads none.
        let mut matrix = unsafe { self.uninitialised(from.spec()) }?;
        self.fetch_into(from, &mut matrix)?;
        Ok(matrix.assume())
    }

    /// Copies `from`, which may be on any device, into `to`, which is on this stream's. Between
    /// different devices this waits, and between two GPUs it goes through the host.
    pub fn fetch_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        mut to: impl Output<Pixel = P>,
    ) -> Result<()> {
        let (from, to) = (from.as_input(), to.as_output());
        self.require_device(to.device(), "destination")?;
        to.layout().require_like(from.layout(), "destination")?;
        match (from.device().id(), self.device().id()) {
            (source, target) if source == target => self.copy_into(from, to),
            // SAFETY: the CPU has no work outstanding, so its matrices are borrowed host memory.
            (DeviceId::Cpu, _) => unsafe {
                self.exchange(Access::Write, [(to.view(), HostRows::of(&from, true))])
            },
            // SAFETY: as above, and `to` is exclusive.
            (_, DeviceId::Cpu) => unsafe {
                from.device()
                    .stream()?
                    .exchange(Access::Read, [(from, HostRows::of(&to.view(), true))])
            },
            _ => self.upload_into(&from.device().stream()?.download(from)?, to),
        }
    }

    /// Reads or writes each matrix, as `access` says, from its host rows.
    ///
    /// # Safety
    /// The side that is written must be borrowed exclusively, and the other one shared.
    pub(crate) unsafe fn exchange<'a>(
        &self,
        access: Access,
        pairs: impl IntoIterator<Item = (MatView<'a>, HostRows<'a>)>,
    ) -> Result<()> {
        let (mut must_wait, mut is_queued) = (false, false);
        let submitted = pairs.into_iter().try_for_each(|(matrix, host)| {
            host.layout.require_like(matrix.layout(), "host matrix")?;
            self.require_device(matrix.device(), "matrix")?;
            if matrix.is_empty() {
                return Ok(());
            }
            (must_wait, is_queued) = (host.record.is_none(), true);
            let plane = Plane { start: host.start, pitch: host.layout.pitch };
            let (to, from, host_access) = match access {
                Access::Read => (plane, matrix.plane(), Access::Write),
                Access::Write => (matrix.plane(), plane, Access::Read),
            };
            let mut uses: SmallVec<[_; 2]> = smallvec![(matrix.buffer().record(), access)];
            uses.extend(host.record.map(|record| (record, host_access)));
            self.timeline().submit(&uses, |queue| {
                // SAFETY: both sides hold these rows. The host's are kept by their record, or by
                // the wait below.
                unsafe { queue.copy(to, from, host.layout.row_bytes(), host.layout.size.height) }
            })
        });
        // Even after a failure, as some rows may be under way. The driver would not wait by
        // itself if a borrowed buffer happened to be page-locked.
        let ended = match (must_wait, is_queued) {
            (true, _) => self.timeline().synchronize(),
            // Whoever needs the buffer next must not wait for work that is queued after this.
            (false, true) => self.timeline().mark_now(),
            (false, false) => Ok(()),
        };
        submitted.and(ended)
    }
}
