//! Copies between packed host memory and an N-dimensional matrix, which may have gaps.

use crate::launch::transfer::{HostSink, HostSource};
use crate::mat::host_mat::zeroed_vec;
use crate::mat::host_mem::HostMem;
use crate::mat::nd::GpuMatND;
use crate::mat::nd::arguments::{InputND, OutputND};
use crate::runtime::stream::Stream;
use crate::types::error::{Error, Result};
use crate::types::pixel::{Pixel, PixelKind, PixelType};

/// # Transfers in N dimensions
///
/// The host's side is the pixels in row-major order with no gaps, as bytes for
/// [`Dyn`](crate::Dyn). Those on a slice wait for the stream. Those on a [`HostMem`] do not, and
/// take one of any size that is continuous and has as many pixels.
impl Stream {
    /// A new matrix of `shape` that holds `pixels`.
    pub fn upload_nd<P: Pixel>(&self, shape: &[usize], pixels: &[P]) -> Result<GpuMatND<P>> {
        self.new_matrix_nd(shape, P::TYPE, |to| HostSource::from(pixels).upload_nd(self, &to))
    }

    /// Copies `host` into `to`.
    pub fn upload_nd_into<P: PixelKind>(
        &self,
        host: &[P::Unit],
        mut to: impl OutputND<Pixel = P>,
    ) -> Result<()> {
        HostSource::from(host).upload_nd(self, &to.as_view_mut().into())
    }

    /// Enqueues a copy of `host` into `to`.
    pub fn upload_nd_async<P: PixelKind>(
        &self,
        host: &HostMem<P>,
        mut to: impl OutputND<Pixel = P>,
    ) -> Result<()> {
        let to = to.as_view_mut();
        self.require_packed(host, to.pixel_type())?;
        HostSource::from(host).upload_nd(self, &to.into())
    }

    /// The pixels of `from`.
    pub fn download_nd<P: PixelKind>(&self, from: impl InputND<Pixel = P>) -> Result<Vec<P::Unit>> {
        let from = from.as_view();
        let mut host = zeroed_vec(from.len() * from.pixel_type().bytes() / size_of::<P::Unit>())?;
        self.download_nd_into(from, &mut host).map(|()| host)
    }

    /// Copies `from` into `host`.
    pub fn download_nd_into<P: PixelKind>(
        &self,
        from: impl InputND<Pixel = P>,
        host: &mut [P::Unit],
    ) -> Result<()> {
        HostSink::from(host).download_nd(self, &from.as_view().into_dyn())
    }

    /// Enqueues a copy of `from` into `host`.
    pub fn download_nd_async<P: PixelKind>(
        &self,
        from: impl InputND<Pixel = P>,
        host: &mut HostMem<P>,
    ) -> Result<()> {
        let from = from.as_view().into_dyn();
        self.require_packed(host, from.pixel_type())?;
        HostSink::from(host).download_nd(self, &from)
    }

    /// Checks that `host` is packed pixels of `pixel` for this stream's device.
    fn require_packed<P: PixelKind>(&self, host: &HostMem<P>, pixel: PixelType) -> Result<()> {
        self.require_device(host.device(), "host memory")?;
        host.pixel_type().require(pixel, "host memory")?;
        if !host.is_continuous() {
            return Err(Error::invalid("the host memory has gaps between its rows"));
        }
        Ok(())
    }
}
