//! What a binding for a language without borrows needs. None of it is public API.

use std::ptr::NonNull;

use gpu_kernels::Depth;

use super::foreign::checked_start;
use crate::backend;
use crate::backend::options::HostMemKind;
use crate::expr::Expr;
use crate::expr::node::Leaf;
use crate::launch::transfer::{HostSink, HostSource};
use crate::mat::nd::layout::LayoutND;
use crate::mat::nd::{MatND, MatViewMutND};
use crate::mat::spec::MatSpec;
use crate::mat::storage::Exclusive;
use crate::mat::{GpuMat, Mat, MatView, MatViewMut};
use crate::runtime::buffer::Buffer;
use crate::runtime::device::Device;
use crate::runtime::record::Access;
use crate::runtime::stream::Stream;
use crate::types::error::{Error, Result};
use crate::types::geometry::Size;
use crate::types::scalar::Scalar;

/// Memory that lends exclusive views through a shared reference. Its holder keeps them apart.
#[derive(Debug)]
pub struct Aliased(Buffer);

impl<P> From<GpuMat<P>> for Aliased {
    fn from(matrix: GpuMat<P>) -> Self {
        Self(matrix.into_buffer())
    }
}

impl Aliased {
    /// # Safety
    /// No byte may be read before it has been written.
    pub unsafe fn uninitialised(stream: &Stream, bytes: usize) -> Result<Self> {
        stream.allocate(bytes, None).map(Self)
    }

    /// Zeros on the device of `stream`.
    pub fn zeros(stream: &Stream, bytes: usize) -> Result<Self> {
        stream.zeroed(stream.allocate(bytes, None)?).map(Self)
    }

    /// Zeros on the host that `device` can copy by itself.
    pub fn page_locked(device: &Device, bytes: usize) -> Result<Self> {
        let memory = device.host_memory(bytes, HostMemKind::PageLocked)?;
        Ok(Self(Buffer::on_host(device, memory, bytes, None)))
    }

    /// # Safety
    /// As for [`Stream::wrap`], for every view that is taken.
    pub unsafe fn foreign(
        stream: &Stream,
        start: *mut u8,
        bytes: usize,
        owner: impl Send + Sync + 'static,
    ) -> Result<Self> {
        let start: NonNull<u8> = checked_start(start, bytes, Depth::U8.into())?;
        Ok(Self(stream.foreign_buffer(start, bytes, Box::new(owner))))
    }

    /// The device that holds it, or that it is page-locked for.
    pub fn device(&self) -> &Device {
        self.0.device()
    }

    /// Its first byte.
    pub fn as_ptr(&self) -> *mut u8 {
        self.0.start()
    }

    /// Its size.
    pub fn bytes(&self) -> usize {
        self.0.bytes()
    }

    /// Whether somebody else owns it.
    pub fn is_foreign(&self) -> bool {
        self.0.is_foreign()
    }

    /// Counts all that `stream` has been given, by anybody, as writing it. So the stream waits for
    /// the work on it so far, and later work waits for the stream.
    pub fn order_on(&self, stream: &Stream) -> Result<()> {
        stream.require_device(self.device(), "matrix")?;
        let (timeline, uses) = (stream.timeline(), [(self.0.record(), Access::Write)]);
        // Even if a capture forbids the wait, the work from before it may be using the memory.
        timeline.submit(&uses, |queue| queue.flush()).inspect_err(|_| timeline.note(&uses))
    }

    /// Waits for all work on it.
    pub fn wait(&self) -> Result<()> {
        self.device().backend().require_unforked()?;
        self.0.record().wait(Access::Write)
    }

    /// The matrix of `spec` that starts `offset` bytes in.
    ///
    /// # Safety
    /// No other view may be used to write its pixels while it lives, nor to read them if it is
    /// written. One element-wise launch may read and write the very same pixels, though. Only a
    /// [`transfer`] may get a view of page-locked memory.
    pub unsafe fn view(&self, offset: usize, spec: MatSpec) -> Result<MatViewMut<'_>> {
        let layout = spec.bare_layout()?;
        self.require_room(offset, layout.span(), layout.pixel.depth())?;
        Ok(Mat::of_part(Exclusive::unchecked(&self.0), (layout, offset)))
    }

    /// As [`view`](Self::view), in N dimensions. `steps` leaves out the last.
    ///
    /// # Safety
    /// As for [`view`](Self::view). Each step must be whole elements, and reach past the last
    /// element of the dimensions after it. The whole must fit an `isize`.
    pub unsafe fn view_nd(
        &self,
        offset: usize,
        shape: &[usize],
        steps: &[usize],
        depth: Depth,
    ) -> Result<MatViewMutND<'_>> {
        let mut layout = LayoutND { offset, ..LayoutND::new(shape, None, depth.into())? };
        layout.steps[..shape.len() - 1].copy_from_slice(steps);
        self.require_room(offset, layout.span(), depth)?;
        Ok(MatND::new(Exclusive::unchecked(&self.0), layout))
    }

    fn require_room(&self, offset: usize, span: usize, depth: Depth) -> Result<()> {
        let is_aligned = self.as_ptr().wrapping_add(offset).addr().is_multiple_of(depth.bytes());
        if span == 0 || is_aligned && offset.saturating_add(span) <= self.bytes() {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "{span} bytes of {depth} cannot start {offset} bytes into {:?}",
            self.0
        )))
    }
}

/// Copies between the device of `stream` and the host. It waits if the host's side is a matrix on
/// the CPU, and not if that is page-locked memory.
pub fn transfer(stream: &Stream, from: MatView<'_>, to: MatViewMut<'_>) -> Result<()> {
    let to_layout = to.layout();
    // SAFETY: each side is borrowed, `to` exclusively, and is transferred with its own layout.
    unsafe {
        if let Some(host) = HostSource::of_view(from) {
            return host.upload(stream, from.layout(), to.into());
        }
        let host = HostSink::of_view(to.view())
            .ok_or_else(|| Error::invalid("neither side is on the host"))?;
        host.download(stream, to_layout, from)
    }
}

/// The same value everywhere, as an expression of the type that one of matrices has.
pub fn constant<'a>(value: Scalar) -> Expr<'a> {
    Expr::of(Leaf::Scalar(value))
}

/// The number of the GPU whose memory `address` is.
pub fn gpu_that_holds(address: usize) -> Result<usize> {
    backend::outside_callback()?;
    backend::cuda::holder_of(address)?
        .ok_or_else(|| Error::invalid(format!("{address:#x} is no GPU's memory")))
}

/// As [`Expr::x`] or else [`Expr::y`], for an expression whose pixel is known only at run time.
pub fn place<'a>(size: Size, is_column: bool) -> Expr<'a> {
    Expr::of(Leaf::Place { is_column, size })
}
