//! Launching kernels that read anywhere in sources of any size.

use std::ptr;

use gpu_kernels::Depth;
use gpu_kernels::engine::access::batch::{Batched, IMAGE_WORDS, INLINE_WORDS};
use gpu_kernels::engine::access::image::Image;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::{GatherJob, GatherKernel, Images};
use gpu_kernels::engine::run::reduce::RawResult;
use gpu_kernels::engine::run::report::Reporting;

use super::job::overlap_for;
use super::operands::{Operands, Uses};
use super::pending::{Pending, RawPending, ResultShape};
use super::transfer::upload_table;
use crate::backend::Parameter;
use crate::mat::output::AnyOutput;
use crate::mat::{GpuMat, MatView};
use crate::runtime::buffer::Buffer;
use crate::runtime::record::Access;
use crate::runtime::results::QueuedResults;
use crate::runtime::stream::Stream;
use crate::types::error::{Error, Result};

/// What a gather is to work on. Launching checks all of it, so any operands are safe to try.
#[derive(Clone, Copy, Debug)]
pub struct Gathering<'a> {
    /// What it reads.
    pub sources: &'a [MatView<'a>],
    /// What it writes.
    pub outputs: &'a [AnyOutput<'a>],
}

impl<'a> Gathering<'a> {
    /// Enqueues `kernel`, unless it cannot take these operands and `params`.
    pub fn launch<P>(
        &self,
        stream: &Stream,
        kernel: &'static GatherKernel<P>,
        params: &P,
    ) -> Result<()> {
        self.try_launch(stream, kernel, params)?.ok_or_else(|| self.refusal(kernel))
    }

    /// The same, but it is `None` if the kernel's own check refuses, as where a tile would not fit.
    pub fn try_launch<P>(
        &self,
        stream: &Stream,
        kernel: &'static GatherKernel<P>,
        params: &P,
    ) -> Result<Option<()>> {
        self.launch_reading(stream, kernel, params, [].into_iter(), None)
    }

    fn refusal<P>(&self, kernel: &GatherKernel<P>) -> Error {
        Operands::new(self.sources, self.outputs, None).refusal(kernel.entry().name, "matrices")
    }

    /// The same for a kernel that takes a batch.
    pub fn launch_batch<P>(
        &self,
        stream: &Stream,
        kernel: &'static GatherKernel<Batched<P>>,
        batch: &'a Batch<'a>,
        own: P,
    ) -> Result<()> {
        let spilled = batch.spilled.as_ref().map(|table| table.view().into_dyn());
        let address = spilled.map_or(ptr::null(), |table| table.as_ptr().cast());
        // SAFETY: the batch has listed its images and copied its words, and this launch has them all.
        let params = unsafe { Batched::new(&batch.words, batch.images.len(), address, own) };
        self.launch_reading(
            stream,
            kernel,
            &params,
            batch.images.iter().copied().chain(spilled),
            None,
        )?
        .ok_or_else(|| self.refusal(kernel))
    }

    /// The same for a kernel that reports `count` results, which `decode` turns into one.
    pub fn report<P, T>(
        &self,
        stream: &Stream,
        kernel: &'static GatherKernel<Reporting<P>>,
        (own, count): (P, u32),
        decode: fn(&[RawResult], ResultShape) -> T,
    ) -> Result<Pending<T>> {
        let queued = QueuedResults::new(stream, count as usize, |results, copies| {
            // SAFETY: both places have that room, and stay until they are written.
            let params = unsafe { Reporting::new([results, copies.start().cast()], count, own) };
            self.launch_reading(stream, kernel, &params, [].into_iter(), Some(copies))?
                .ok_or_else(|| self.refusal(kernel))
        })?;
        let shape = ResultShape { width: 1, channels: count as usize, planes: 1 };
        Ok(Pending::new(RawPending { queued: Some(queued), shape }, decode))
    }

    /// `others` are what the kernel reads through its parameters, and `results` what it so writes.
    fn launch_reading<P>(
        &self,
        stream: &Stream,
        kernel: &'static GatherKernel<P>,
        params: &P,
        others: impl Iterator<Item = MatView<'a>>,
        results: Option<&Buffer>,
    ) -> Result<Option<()>> {
        let (entry, mut uses) = (kernel.entry(), Uses::new());
        for source in self.sources.iter().copied().chain(others) {
            stream.require_device(source.device(), "input")?;
            if self.outputs.iter().any(|output| output.overlaps(source)) {
                return Err(Error::invalid("the destination overlaps another operand"));
            }
            uses.push((source.place().0.record(), Access::Read));
        }
        for output in self.outputs {
            stream.require_device(output.buffer().device(), "destination")?;
            uses.push((output.buffer().record(), Access::Write));
        }
        super::check::check_overlaps(&[], self.outputs)?;
        uses.extend(results.map(|results| (results.record(), Access::Write)));
        if results.is_none() && self.outputs.iter().all(|output| output.size().is_empty()) {
            return Ok(Some(()));
        }

        let refusal = || self.refusal(kernel);
        if self.sources.len() > entry.sources.len() || self.outputs.len() > entry.outputs.len() {
            return Err(refusal());
        }
        let mut images = Images::default();
        for ((image, &source), item) in
            images.sources.iter_mut().zip(self.sources).zip(entry.sources)
        {
            *image = describe(source, item)?.ok_or_else(refusal)?;
        }
        for ((image, output), item) in
            images.outputs.iter_mut().zip(self.outputs).zip(entry.outputs)
        {
            *image = describe(output.header(), item)?.ok_or_else(refusal)?;
        }
        let Some(cover) = kernel.cover(&images, params) else { return Ok(None) };
        let job = GatherJob { images, cover, first: [0; 2], overlap: overlap_for(self.sources) };
        let form = kernel.form(&job, params);
        // SAFETY: the operands are as the kernel has stated, and it has covered them. The records keep
        // conflicting work and frees away until it ends.
        unsafe {
            stream.write_outputs(self.outputs, cover.overwrites, || {
                stream
                    .timeline()
                    .submit(&uses, |queue| queue.gather(entry, &job, Parameter::of(params), form))
            })
        }
        .map(Some)
    }
}

/// `matrix` as an image of `item`, unless it is empty or has other pixels.
fn describe(matrix: MatView<'_>, item: &Item) -> Result<Option<Image>> {
    let (layout, start) = (matrix.layout(), matrix.plane().start);
    let pitch = if layout.size.height > 1 { layout.pitch } else { 0 };
    if layout.row_bytes().max(pitch) > i32::MAX as usize {
        return Err(Error::invalid(
            "an image operation takes rows that are less than 2 GiB apart and long",
        ));
    }
    let channels = layout.pixel.bytes() / item.element_bytes;
    let fits = !layout.size.is_empty()
        && (start.addr() | pitch | layout.pixel.bytes()).is_multiple_of(item.element_bytes)
        && item.depth.is_none_or(|depth| depth == matrix.depth())
        && item.channels.is_none_or(|count| count == channels);
    let [pitch, width, height, channels] =
        [pitch, layout.size.width, layout.size.height, channels].map(|it| it as u32);
    Ok(fits.then_some(Image { start, pitch, width, height, channels }))
}

/// Any number of images of bytes, and data that describes them, for any number of launches.
#[derive(Debug)]
pub struct Batch<'a> {
    images: &'a [MatView<'a>],
    words: Vec<u64>,
    /// A copy of the words on the device, if they are too many to be parameters.
    spilled: Option<GpuMat<i32>>,
}

impl<'a> Batch<'a> {
    /// This does not wait.
    pub fn new(stream: &Stream, images: &'a [MatView<'a>], data: &[u64]) -> Result<Self> {
        let mut words = Vec::with_capacity(images.len() * IMAGE_WORDS + data.len());
        for &matrix in images {
            let image = describe(matrix, &Item::gathered::<u8>(1))?;
            let image = image.ok_or_else(|| {
                Error::invalid(format!("a batch takes pixels of {}, not {matrix:?}", Depth::U8))
            })?;
            words.extend(image.to_words());
        }
        words.extend_from_slice(data);
        let spilled = (words.len() > INLINE_WORDS)
            .then(|| upload_table(stream, bytemuck::cast_slice(&words).to_vec(), 2 * words.len()));
        Ok(Self { images, words, spilled: spilled.transpose()? })
    }
}
