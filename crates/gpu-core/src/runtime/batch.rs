//! Sending many launches to a GPU as one.

use super::stream::Stream;
use crate::backend::{self, Span};
use crate::types::error::Result;

/// # Batches
impl Stream {
    /// Runs `work`, and sends the kernels that it gives this stream to the GPU together.
    ///
    /// The code inside is ordinary, and runs every time. It may allocate and drop matrices, change its
    /// sizes and scalars, branch, fail or panic, and the results are those that it gives without a
    /// batch. Once the same kernels have come in the same order a few times, they go as one CUDA graph,
    /// which costs the host about as much as one launch.
    ///
    /// Whatever needs the work sooner sends what there is so far: a wait, a transfer, an event, a
    /// callback, [`with_uses`](Self::with_uses), [`as_raw`](Self::as_raw), or another stream's use of
    /// a matrix. So it pays to return a [`Pending`](crate::Pending), and to wait for it outside.
    /// On the CPU, `work` simply runs.
    ///
    /// ```
    /// # use gpu_core::{Device, Error, Size};
    /// # let stream = Device::best()?.stream()?;
    /// let mut background = stream.zeros::<u8>(Size::new(640, 480))?;
    /// for level in 1..=20 {
    ///     let frame = stream.filled::<u8>(background.size(), 3 * level)?;
    ///     let change = stream.batch(|stream| {
    ///         let difference = stream.eval::<u8>(frame.expr().abs_diff(&background))?;
    ///         stream.max_assign(&mut background, &frame)?;
    ///         stream.min_max(&difference)
    ///     })?;
    ///     assert_eq!(change.wait()?.map(|range| range.max), Some(3));
    /// }
    /// # Ok::<(), Error>(())
    /// ```
    pub fn batch<T>(&self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let batch = OpenSpan::batch(self)?;
        let value = work(self)?;
        batch.close()?;
        Ok(value)
    }
}

/// A span of a stream's calls. It closes when it drops, and one that is forgotten only costs speed.
#[derive(Debug)]
pub struct OpenSpan(Option<(Stream, Span)>);

impl OpenSpan {
    /// Starts a batch, for a language that cannot pass it a closure.
    pub fn batch(stream: &Stream) -> Result<Self> {
        Self::new(stream, Span::Batch)
    }

    pub(crate) fn new(stream: &Stream, span: Span) -> Result<Self> {
        backend::outside_callback()?;
        stream.timeline().queue().open(span)?;
        Ok(Self(Some((stream.clone(), span))))
    }

    /// Sends a batch's launches, and reports any that the driver has refused.
    pub fn close(mut self) -> Result<()> {
        self.close_once()
    }

    fn close_once(&mut self) -> Result<()> {
        self.0.take().map_or(Ok(()), |(stream, span)| stream.timeline().queue().close(span))
    }
}

impl Drop for OpenSpan {
    fn drop(&mut self) {
        drop(self.close_once());
    }
}

/// Whether another library is capturing `stream` into a graph.
pub fn is_captured(stream: &Stream) -> Result<bool> {
    stream.timeline().queue().is_captured()
}

/// How many graphs `stream` keeps, for tests to see that they reach them.
pub fn graph_count(stream: &Stream) -> usize {
    stream.timeline().queue().graph_count()
}
