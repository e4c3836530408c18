//! Queueing copies between the host and a device.

use std::ptr::NonNull;

use bytemuck::Pod;
use gpu_kernels::engine::access::plane::Plane;
use smallvec::SmallVec;

use crate::backend::Queue;
use crate::mat::host_mem::HostMem;
use crate::mat::nd::MatViewND;
use crate::mat::nd::layout::{LayoutND, planes};
use crate::mat::output::{AnyOutput, AnyOutputND};
use crate::mat::{GpuMat, MatView};
use crate::runtime::buffer::Buffer;
use crate::runtime::record::{Access, Record};
use crate::runtime::stream::Stream;
use crate::types::device_id::DeviceId;
use crate::types::error::{Error, Result};
use crate::types::geometry::Size;
use crate::types::layout::Layout;
use crate::types::pixel::{Pixel, PixelKind};

/// Host memory that a transfer may read and, if `WRITABLE`, write.
#[derive(Clone, Copy)]
pub(crate) struct HostBytes<'a, const WRITABLE: bool> {
    start: *mut u8,
    len: usize,
    /// Without a record the memory is only borrowed, so the transfer must end before the call.
    record: Option<&'a Record>,
}

pub(crate) type HostSource<'a> = HostBytes<'a, false>;
pub(crate) type HostSink<'a> = HostBytes<'a, true>;

impl<'a, T: Pod> From<&'a [T]> for HostSource<'a> {
    fn from(items: &'a [T]) -> Self {
        Self { start: items.as_ptr().cast_mut().cast(), len: size_of_val(items), record: None }
    }
}

impl<'a, T: Pod> From<&'a mut [T]> for HostSink<'a> {
    fn from(items: &'a mut [T]) -> Self {
        Self { len: size_of_val(items), start: items.as_mut_ptr().cast(), record: None }
    }
}

impl<'a, P: PixelKind> From<&'a HostMem<P>> for HostSource<'a> {
    fn from(host: &'a HostMem<P>) -> Self {
        Self::page_locked(host)
    }
}

impl<'a, P: PixelKind> From<&'a mut HostMem<P>> for HostSink<'a> {
    fn from(host: &'a mut HostMem<P>) -> Self {
        Self::page_locked(host)
    }
}

impl<'a, const WRITABLE: bool> HostBytes<'a, WRITABLE> {
    /// Rows of `layout` whose gaps may be somebody else's.
    ///
    /// # Safety
    /// The rows must be borrowed for `'a`, exclusively if `WRITABLE`, and the result may be
    /// transferred only with this same layout.
    pub(crate) unsafe fn of_rows(start: *mut u8, layout: Layout) -> Self {
        Self { start, len: layout.span(), record: None }
    }

    /// The rows of `view`, if it is on the CPU or in page-locked memory.
    ///
    /// # Safety
    /// As for [`of_rows`](Self::of_rows).
    pub(crate) unsafe fn of_view(view: MatView<'a>) -> Option<Self> {
        let (buffer, _) = view.place();
        let record = buffer.is_page_locked().then(|| buffer.record());
        // SAFETY: the caller's promise is the same.
        let rows = unsafe { Self::of_rows(view.plane().start, view.layout()) };
        (record.is_some() || view.device().id() == DeviceId::Cpu).then_some(Self { record, ..rows })
    }

    fn page_locked<P: PixelKind>(host: &'a HostMem<P>) -> Self {
        let (buffer, _) = host.for_transfer().place();
        Self { start: buffer.start(), len: buffer.bytes(), record: Some(buffer.record()) }
    }

    /// The rows of `layout` from `offset` on, if they are within these bytes.
    fn rows(self, (layout, offset): (Layout, usize)) -> Result<Plane> {
        layout.require_room(self.len.saturating_sub(offset))?;
        Ok(Plane { start: self.start.wrapping_add(offset), pitch: layout.pitch })
    }

    /// These bytes as the packed pixels of a matrix like `matrix`.
    fn packed_like(self, matrix: &LayoutND) -> Result<LayoutND> {
        let packed = LayoutND::new(&matrix.shape, None, matrix.pixel)?;
        if packed.span() == self.len {
            return Ok(packed);
        }
        Err(Error::invalid(format!(
            "a {:?} matrix of {} takes {} bytes, but the buffer has {}",
            packed.shape,
            packed.pixel,
            packed.span(),
            self.len
        )))
    }
}

impl HostSource<'_> {
    /// Copies the rows of `layout` into `to`.
    pub(crate) fn upload(self, stream: &Stream, layout: Layout, to: AnyOutput<'_>) -> Result<()> {
        layout.require_like(to.layout(), "host matrix")?;
        self.transfer(stream, to.buffer(), || self.enqueue(stream, (layout, 0), to))
    }

    /// Copies packed pixels into `to`.
    pub(crate) fn upload_nd(self, stream: &Stream, to: &AnyOutputND<'_>) -> Result<()> {
        let packed = self.packed_like(to.layout())?;
        self.transfer(stream, to.buffer(), || {
            planes([to.layout(), &packed])
                .try_for_each(|[part, rows]| self.enqueue(stream, rows, to.part(part)))
        })
    }

    fn enqueue(self, stream: &Stream, rows: (Layout, usize), to: AnyOutput<'_>) -> Result<()> {
        let (from, uses) = (self.rows(rows)?, self.uses_with(to.buffer()));
        // SAFETY: both sides hold these rows, and a copy writes all of `to`. The host's rows are
        // kept by their record, or by the wait in `transfer`.
        unsafe {
            stream.write_outputs(&[to], true, || {
                stream.timeline().submit(&uses, |queue| self.copy(queue, to.plane(), from, rows.0))
            })
        }
    }
}

impl HostSink<'_> {
    /// Copies `from` into the rows of `layout`.
    pub(crate) fn download(self, stream: &Stream, layout: Layout, from: MatView<'_>) -> Result<()> {
        layout.require_like(from.layout(), "host matrix")?;
        self.transfer(stream, from.buffer(), || self.enqueue(stream, (layout, 0), from))
    }

    /// Copies `from` into packed pixels.
    pub(crate) fn download_nd(self, stream: &Stream, from: &MatViewND<'_>) -> Result<()> {
        let packed = self.packed_like(&from.layout)?;
        self.transfer(stream, from.buffer(), || {
            planes([&from.layout, &packed])
                .try_for_each(|[part, rows]| self.enqueue(stream, rows, from.part(part)))
        })
    }

    fn enqueue(self, stream: &Stream, rows: (Layout, usize), from: MatView<'_>) -> Result<()> {
        let (to, uses) = (self.rows(rows)?, self.uses_with(from.buffer()));
        let copy = |queue: &dyn Queue| {
            // SAFETY: as for an upload.
            unsafe { self.copy(queue, to, from.plane(), rows.0) }
        };
        stream.timeline().submit(&uses, copy)
    }
}

impl<'a, const WRITABLE: bool> HostBytes<'a, WRITABLE> {
    fn uses_with(self, matrix: &'a Buffer) -> SmallVec<[(&'a Record, Access); 2]> {
        let [own, other] =
            if WRITABLE { [Access::Write, Access::Read] } else { [Access::Read, Access::Write] };
        std::iter::once((matrix.record(), other))
            .chain(self.record.map(|record| (record, own)))
            .collect()
    }

    /// As [`Queue::copy`], where one side is these bytes.
    unsafe fn copy(self, queue: &dyn Queue, to: Plane, from: Plane, layout: Layout) -> Result<()> {
        let (row_bytes, rows) = (layout.row_bytes(), layout.size.height);
        // SAFETY: the caller's promise is the same.
        unsafe {
            match self.record {
                Some(_) => queue.copy(to, from, row_bytes, rows),
                None => queue.copy_borrowed(to, from, row_bytes, rows, WRITABLE),
            }
        }
    }

    /// Lets `enqueue` queue the copies between these bytes and `matrix`, if there are any.
    fn transfer(
        self,
        stream: &Stream,
        matrix: &Buffer,
        enqueue: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        stream.require_device(matrix.device(), "matrix")?;
        if self.len == 0 {
            return Ok(());
        }
        let queued = enqueue();
        let ended = match self.record {
            // Even after a failure, as some rows may be under way. The driver would not wait by
            // itself if a borrowed buffer happened to be page-locked.
            None => stream.timeline().synchronize(),
            // Whoever needs the buffer next must not wait for work that is queued after this.
            Some(_) => stream.timeline().mark_now(),
        };
        queued.and(ended)
    }
}

impl Stream {
    /// Copies `from` into `to`, which is on this stream's device, if exactly one of the two is on
    /// the CPU. That has no work outstanding, so its matrices are borrowed host memory.
    pub(crate) fn copy_through_host(
        &self,
        from: MatView<'_>,
        to: AnyOutput<'_>,
    ) -> Option<Result<()>> {
        // SAFETY: the rows on the CPU are borrowed, `to` exclusively, and are transferred with their
        // own layout. A download writes all of them.
        unsafe {
            match (from.device().id(), to.buffer().device().id()) {
                (DeviceId::Cpu, DeviceId::Cuda(_)) => {
                    let host = HostSource::of_rows(from.plane().start, from.layout());
                    Some(host.upload(self, from.layout(), to))
                }
                (DeviceId::Cuda(_), DeviceId::Cpu) => Some(self.write_outputs(&[to], true, || {
                    let host = HostSink::of_rows(to.plane().start, to.layout());
                    host.download(&from.device().stream()?, to.layout(), from)
                })),
                _ => None,
            }
        }
    }
}

/// A matrix with `values` in rows of `width`. Unlike an upload of borrowed memory, this need not wait.
pub fn upload_table<P: Pixel + Send + Sync>(
    stream: &Stream,
    mut values: Vec<P>,
    width: usize,
) -> Result<GpuMat<P>> {
    let layout = Layout::packed(Size::new(width, values.len() / width.max(1)), P::TYPE)?;
    let start = NonNull::from(values.as_mut_slice()).cast();
    // The buffer keeps the values until the copy has ended.
    let kept = Buffer::foreign(stream.device(), start, layout.span(), Box::new(values));
    let host = HostSource { start: kept.start(), len: kept.bytes(), record: Some(kept.record()) };
    stream.new_matrix(layout.size, |to| host.upload(stream, layout, to))
}
