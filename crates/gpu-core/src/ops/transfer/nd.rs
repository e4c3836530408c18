//! Copies between packed host memory and an N-dimensional matrix, which may have gaps.

use super::HostRows;
use crate::mat::host_mat::zeroed_vec;
use crate::mat::host_mem::HostMem;
use crate::mat::nd::arguments::{InputND, OutputND};
use crate::mat::nd::layout::{LayoutND, planes};
use crate::mat::nd::{GpuMatND, MatViewND};
use crate::runtime::record::{Access, Record};
use crate::runtime::stream::Stream;
use crate::types::error::{Error, Result};
use crate::types::pixel::{Pixel, PixelKind};

/// # Transfers in N dimensions
///
/// The host's side is the pixels in row-major order with no gaps, as bytes for
/// [`Dyn`](crate::Dyn). Those on a slice wait for the stream. Those on a [`HostMem`] do not, and
/// take one of any size that is continuous and has as many pixels.
impl Stream {
    /// A new matrix of `shape` that holds `pixels`.
    pub fn upload_nd<P: Pixel>(&self, shape: &[usize], pixels: &[P]) -> Result<GpuMatND<P>> {
        // SAFETY: an upload writes every pixel and reads none.
        let mut to = unsafe { self.uninitialised_nd::<P>(shape, P::TYPE) }?;
        self.upload_nd_into(pixels, &mut to).map(|()| to)
    }

    /// Copies `host` into `to`.
    pub fn upload_nd_into<P: PixelKind>(
        &self,
        host: &[P::Unit],
        mut to: impl OutputND<Pixel = P>,
    ) -> Result<()> {
        let start = host.as_ptr().cast_mut().cast();
        // SAFETY: the slice is only read, and the matrix is exclusive.
        unsafe {
            self.exchange_nd(
                Access::Write,
                &to.as_view_mut().view().into_dyn(),
                start,
                size_of_val(host),
                None,
            )
        }
    }

    /// Enqueues a copy of `host` into `to`.
    pub fn upload_nd_async<P: PixelKind>(
        &self,
        host: &HostMem<P>,
        mut to: impl OutputND<Pixel = P>,
    ) -> Result<()> {
        // SAFETY: the host memory is only read, and the matrix is exclusive.
        unsafe { self.exchange_pinned(Access::Write, &to.as_view_mut().view().into_dyn(), host) }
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
        let (bytes, start) = (size_of_val(host), host.as_mut_ptr().cast());
        // SAFETY: the slice is exclusive, and the matrix is only read.
        unsafe { self.exchange_nd(Access::Read, &from.as_view().into_dyn(), start, bytes, None) }
    }

    /// Enqueues a copy of `from` into `host`.
    pub fn download_nd_async<P: PixelKind>(
        &self,
        from: impl InputND<Pixel = P>,
        host: &mut HostMem<P>,
    ) -> Result<()> {
        // SAFETY: the host memory is exclusive, and the matrix is only read.
        unsafe { self.exchange_pinned(Access::Read, &from.as_view().into_dyn(), host) }
    }

    /// As for [`exchange`](Self::exchange).
    unsafe fn exchange_pinned<P: PixelKind>(
        &self,
        access: Access,
        matrix: &MatViewND<'_>,
        host: &HostMem<P>,
    ) -> Result<()> {
        let host = host.for_transfer();
        self.require_device(host.device(), "host memory")?;
        host.pixel_type().require(matrix.pixel_type(), "host memory")?;
        if !host.is_continuous() {
            return Err(Error::invalid("the host memory has gaps between its rows"));
        }
        // SAFETY: the caller's promise is the same.
        unsafe {
            self.exchange_nd(
                access,
                matrix,
                host.plane().start,
                host.layout().span(),
                Some(host.buffer().record()),
            )
        }
    }

    /// As for [`exchange`](Self::exchange), with `bytes` bytes of the host's at `start`.
    unsafe fn exchange_nd(
        &self,
        access: Access,
        matrix: &MatViewND<'_>,
        start: *mut u8,
        bytes: usize,
        record: Option<&Record>,
    ) -> Result<()> {
        let packed = LayoutND::new(matrix.shape(), None, matrix.pixel_type())?;
        if packed.span() != bytes {
            return Err(Error::invalid(format!(
                "a {:?} matrix of {} takes {} bytes, but the buffer has {bytes}",
                packed.shape,
                packed.pixel,
                packed.span()
            )));
        }
        let pairs = planes([&matrix.layout, &packed]).map(|[part, (layout, offset)]| {
            (matrix.part(part), HostRows { start: start.wrapping_add(offset), layout, record })
        });
        // SAFETY: the caller vouches for both sides, and the packed planes lie within the bytes.
        unsafe { self.exchange(access, pairs) }
    }
}
