//! Copies between the host and a device, and between devices.

mod nd;

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;

use crate::launch::transfer::{HostSink, HostSource};
use crate::mat::arguments::{Input, Output};
use crate::mat::host_mat::HostMat;
use crate::mat::host_mem::HostMem;
use crate::mat::output::AnyOutput;
use crate::mat::{GpuMat, MatView};
use crate::runtime::stream::Stream;
use crate::types::error::Result;
use crate::types::pixel::PixelKind;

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
        self.new_matrix(host.spec(), |to| {
            HostSource::from(host.bytes()?).upload(self, host.layout(), to)
        })
    }

    /// Copies `host` into `to`.
    pub fn upload_into<P: PixelKind, U: Pod>(
        &self,
        host: &HostMat<P, impl Deref<Target = [U]>>,
        mut to: impl Output<Pixel = P>,
    ) -> Result<()> {
        HostSource::from(host.bytes()?).upload(self, host.layout(), to.as_output().into())
    }

    /// Enqueues a copy of `host` into `to`.
    pub fn upload_async<P: PixelKind>(
        &self,
        host: &HostMem<P>,
        mut to: impl Output<Pixel = P>,
    ) -> Result<()> {
        self.require_device(host.device(), "host memory")?;
        HostSource::from(host).upload(self, host.for_transfer().layout(), to.as_output().into())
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
        let layout = host.layout();
        HostSink::from(host.bytes_mut()?).download(self, layout, from.as_input())
    }

    /// Enqueues a copy of `from` into `host`.
    pub fn download_async<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        host: &mut HostMem<P>,
    ) -> Result<()> {
        self.require_device(host.device(), "host memory")?;
        let layout = host.for_transfer().layout();
        HostSink::from(host).download(self, layout, from.as_input())
    }

    /// A new matrix on this stream's device with the pixels of `from`, which may be on any.
    pub fn fetch<P: PixelKind>(&self, from: impl Input<Pixel = P>) -> Result<GpuMat<P>> {
        self.new_matrix(from.as_view().spec(), |to| self.fetch_to(from.as_input(), to))
    }

    /// Copies `from`, which may be on any device, into `to`, which is on this stream's. Between
    /// different devices this waits, and between two GPUs it goes through the host.
    pub fn fetch_into<P: PixelKind>(
        &self,
        from: impl Input<Pixel = P>,
        mut to: impl Output<Pixel = P>,
    ) -> Result<()> {
        self.fetch_to(from.as_input(), to.as_output().into())
    }

    fn fetch_to(&self, from: MatView<'_>, to: AnyOutput<'_>) -> Result<()> {
        self.require_device(to.buffer().device(), "destination")?;
        to.layout().require_like(from.layout(), "destination")?;
        if from.device() == self.device() {
            return self.copy_to(from, to.under(None));
        }
        self.copy_through_host(from, to).unwrap_or_else(|| {
            let host = from.device().stream()?.download(from)?;
            HostSource::from(host.bytes()?).upload(self, host.layout(), to)
        })
    }
}
