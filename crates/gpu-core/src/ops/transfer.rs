//! Copies between ordinary host memory and a device.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use gpu_kernels::engine::Plane;

use crate::mat::Layout;
use crate::runtime::Access;
use crate::{GpuMat, HostMat, Input, MatView, Output, PixelKind, Result, Stream};

/// # Transfers
///
/// These wait for the stream, because the host buffer is only borrowed.
impl Stream {
    /// A new matrix that holds `host`'s pixels.
    pub fn upload<P: PixelKind, U: Pod>(
        &self,
        host: &HostMat<P, impl Deref<Target = [U]>>,
    ) -> Result<GpuMat<P>> {
        // SAFETY: an upload writes every pixel and reads none.
        let mut matrix = unsafe { self.uninitialised(host.size(), host.pixel_type()) }?.assume();
        self.upload_into(host, &mut matrix)?;
        Ok(matrix)
    }

    /// Copies `host` into `to`, which has the same size and type.
    pub fn upload_into<P: PixelKind, U: Pod>(
        &self,
        host: &HostMat<P, impl Deref<Target = [U]>>,
        mut to: impl Output<Pixel = P>,
    ) -> Result<()> {
        let start = host.bytes()?.as_ptr().cast_mut();
        // SAFETY: the bytes are borrowed and only read, and the view is exclusive.
        unsafe { self.transfer(to.as_output().view(), Access::Write, start, host.layout()) }
    }

    /// A packed host matrix that holds `from`'s pixels.
    pub fn download<I: Input>(&self, from: I) -> Result<HostMat<I::Pixel>> {
        let from = from.as_input();
        let mut host = HostMat::zeroed(from.size(), from.pixel_type())?;
        self.download_into(from.assume(), &mut host)?;
        Ok(host)
    }

    /// Copies `from` into `host`, which has the same size and type. Padding stays as it is.
    pub fn download_into<P: PixelKind, U: Pod>(
        &self,
        from: impl Input<Pixel = P>,
        host: &mut HostMat<P, impl DerefMut<Target = [U]>>,
    ) -> Result<()> {
        let layout = host.layout();
        let start = host.bytes_mut()?.as_mut_ptr();
        // SAFETY: the bytes are borrowed exclusively, and the view is only read.
        unsafe { self.transfer(from.as_input(), Access::Read, start, layout) }
    }

    /// Reads or writes `matrix` from the host rows at `start`, and waits.
    ///
    /// # Safety
    /// The side that is written must be borrowed exclusively, and the other one shared.
    unsafe fn transfer(
        &self,
        matrix: MatView<'_>,
        access: Access,
        start: *mut u8,
        host: Layout,
    ) -> Result<()> {
        host.require_like(matrix.layout(), "host matrix")?;
        self.require_device(matrix.device(), "matrix")?;
        if matrix.is_empty() {
            return Ok(());
        }
        let host_plane = Plane { start, pitch: host.pitch };
        let (to, from) = match access {
            Access::Read => (host_plane, matrix.plane()),
            Access::Write => (matrix.plane(), host_plane),
        };
        let submitted = self.timeline().submit(&[(matrix.block().record(), access)], |queue| {
            // SAFETY: both sides hold these rows, and the wait below ends the host's part.
            unsafe { queue.copy(to, from, host.row_bytes(), host.size.height) }
        });
        // Even after a failure, as some rows may be under way. The driver would not wait by
        // itself if the buffer happened to be page-locked.
        let finished = self.synchronize();
        submitted.and(finished)
    }
}
