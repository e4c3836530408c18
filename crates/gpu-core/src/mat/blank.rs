//! New matrices that are zeroed only as far as nothing else writes them.
//!
//! Most operations write every pixel of their result, so zeroing it first would waste a pass over
//! memory. A [`Blank`] keeps count of what has been written, and every write goes through
//! [`Stream::write_outputs`]. Whatever is about to be read or left out is zeroed then, so no
//! operation can expose uninitialised memory.

use std::cell::Cell;

use gpu_kernels::engine::run::job::MAX_OPERANDS;
use smallvec::SmallVec;

use super::GpuMat;
use super::nd::layout::LayoutND;
use super::nd::{GpuMatND, MatND};
use super::output::{AnyOutput, AnyOutputND};
use super::spec::MatSpec;
use super::storage::Owned;
use crate::runtime::buffer::Buffer;
use crate::runtime::stream::Stream;
use crate::types::error::Result;
use crate::types::geometry::Size;
use crate::types::pixel::{PixelKind, PixelType};

/// A new matrix that can be written, but not read until it is [finished](Self::finish).
#[derive(Debug)]
pub struct Blank<P> {
    matrix: GpuMat<P>,
    /// How many bytes at the start of its buffer have been written.
    written: Cell<usize>,
}

impl<P> Blank<P> {
    /// The matrix of `spec`, from the stream's memory.
    pub fn new(stream: &Stream, spec: impl Into<MatSpec<P>>) -> Result<Self> {
        let spec = spec.into();
        let layout = spec.layout()?;
        let buffer = stream.allocate(layout.span(), spec.allocator.as_ref())?;
        Ok(Self { matrix: GpuMat::from_buffer(buffer, layout).assume(), written: Cell::new(0) })
    }

    /// The same for pixels that are known only at run time. They must be what `P` says, if it does.
    pub fn of(stream: &Stream, size: Size, pixel: PixelType) -> Result<Self>
    where
        P: PixelKind,
    {
        Self::new(stream, MatSpec::of(size, pixel.of_kind::<P>()?))
    }

    /// All of it, for a launch to write.
    pub fn output(&self) -> AnyOutput<'_> {
        AnyOutput::new(self.matrix.view().into_dyn(), Some(&self.written))
    }

    /// The matrix, with zeros wherever nothing was written.
    pub fn finish(self, stream: &Stream) -> Result<GpuMat<P>> {
        stream.zero_the_rest(self.matrix.buffer(), &self.written).map(|()| self.matrix)
    }

    /// The same pixels in `shape`. The matrix must be packed, and have that many.
    pub fn finish_as(self, stream: &Stream, shape: &[usize]) -> Result<GpuMatND<P>> {
        let layout = LayoutND::new(shape, None, self.matrix.pixel_type())?;
        assert!(layout.span() <= self.matrix.buffer().bytes());
        Ok(MatND::new(Owned::of(self.finish(stream)?.into_buffer()), layout))
    }
}

impl Stream {
    /// A new matrix with whatever `write` puts in it, and zeros elsewhere.
    pub(crate) fn new_matrix<P>(
        &self,
        spec: impl Into<MatSpec<P>>,
        write: impl FnOnce(AnyOutput<'_>) -> Result<()>,
    ) -> Result<GpuMat<P>> {
        let blank = Blank::new(self, spec)?;
        write(blank.output())?;
        blank.finish(self)
    }

    /// As [`new_matrix`](Self::new_matrix), in N dimensions. `pixel` must be what `P` proves.
    pub(crate) fn new_matrix_nd<P>(
        &self,
        shape: &[usize],
        pixel: PixelType,
        write: impl FnOnce(AnyOutputND<'_>) -> Result<()>,
    ) -> Result<GpuMatND<P>> {
        let (layout, written) = (LayoutND::new(shape, None, pixel)?, Cell::new(0));
        let matrix = MatND::new(Owned::of(self.allocate(layout.span(), None)?), layout);
        write(AnyOutputND { view: matrix.view().into_dyn(), written: Some(&written) })?;
        self.zero_the_rest(matrix.buffer(), &written).map(|()| matrix)
    }

    /// Runs `enqueue`, which writes to `outputs`, after zeroing what it would leave blank in them.
    ///
    /// # Safety
    /// If `overwrites`, then `enqueue` must fail, or queue work that writes every pixel of the
    /// outputs and reads none.
    pub(crate) unsafe fn write_outputs(
        &self,
        outputs: &[AnyOutput<'_>],
        overwrites: bool,
        enqueue: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        if outputs.iter().all(|output| output.written.is_none()) {
            return enqueue();
        }
        let mut blanks: SmallVec<[_; MAX_OPERANDS]> =
            outputs.iter().filter_map(|&output| Some((output, output.written?))).collect();
        blanks.sort_unstable_by_key(|(output, _)| output.plane().start);
        let prepared = blanks.iter().try_for_each(|&(output, written)| {
            let offset = output.plane().start.addr() - output.buffer().start().addr();
            if overwrites && output.layout().is_continuous() && offset <= written.get() {
                written.set(written.get().max(offset + output.layout().span()));
                return Ok(());
            }
            self.zero_the_rest(output.buffer(), written)
        });
        let forget_progress = |_: &_| blanks.iter().for_each(|(_, written)| written.set(0));
        prepared.and_then(|()| enqueue()).inspect_err(forget_progress)
    }

    fn zero_the_rest(&self, buffer: &Buffer, written: &Cell<usize>) -> Result<()> {
        self.zero_from(buffer, written.get()).map(|()| written.set(buffer.bytes()))
    }
}
