//! A result that the device is still working on.

use std::fmt;

use gpu_kernels::engine::run::reduce::RawResult;

use crate::runtime::results::QueuedResults;
use crate::runtime::watcher::Awaited;
use crate::types::error::Result;

/// The result of a reduction, once the stream gets that far.
///
/// It borrows nothing: the matrix and the stream may be reused or dropped meanwhile. Dropping it
/// does not wait. It can be awaited, on any executor, and so can a reference to it.
///
/// Its values can be scalars in an [`Expr`](crate::Expr), on any stream of the device. They are then read on
/// the device, so the host need not wait for them. A result of `None` is NaN there.
///
/// ```
/// # use gpu_core::{Device, HostMat, Size};
/// # let stream = Device::best()?.stream()?;
/// let image = stream.upload(&HostMat::new(Size::new(3, 1), vec![100u8, 110, 150])?)?;
/// let range = stream.min_max(&image)?;
/// let stretched = stream.eval::<u8>((image.expr() - range.min()) * 255 / (range.max() - range.min()))?;
/// assert_eq!(stream.download(&stretched)?.as_slice(), [0, 51, 255]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
#[must_use = "a reduction does nothing but produce this result"]
pub struct Pending<T> {
    pub(crate) raw: RawPending,
    decode: fn(&[RawResult], ResultShape) -> T,
}

/// A [`Pending`] without its type.
pub(crate) struct RawPending {
    /// There is none for an empty matrix, whose result is decoded from no raw results.
    pub(crate) queued: Option<QueuedResults>,
    pub(crate) shape: ResultShape,
}

/// What a reduction covered. It is `pub` only so that other families' functions can ignore it.
#[derive(Clone, Copy, Debug)]
pub struct ResultShape {
    pub(crate) width: usize,
    /// The channels that have a result of their own: 1 if they were reduced together.
    pub(crate) channels: usize,
    pub(crate) planes: usize,
}

impl<T> Pending<T> {
    pub(crate) fn new(raw: RawPending, decode: fn(&[RawResult], ResultShape) -> T) -> Self {
        Self { raw, decode }
    }

    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_ready(&self) -> Result<bool> {
        self.raw.queued.as_ref().map_or(Ok(true), QueuedResults::poll)
    }

    /// Waits for this result, but not for work that was queued after it.
    pub fn wait(&self) -> Result<T> {
        let RawPending { queued, shape } = &self.raw;
        let results = queued.as_ref().map(QueuedResults::wait).transpose()?.unwrap_or_default();
        Ok((self.decode)(&results, *shape))
    }
}

impl<'a, T> IntoFuture for &'a Pending<T> {
    type Output = Result<T>;
    type IntoFuture = Awaited<'a, T>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async {
            if let Some(queued) = &self.raw.queued {
                queued.arrival().await?;
            }
            self.wait()
        })
    }
}

impl<T: 'static> IntoFuture for Pending<T> {
    type Output = Result<T>;
    type IntoFuture = Awaited<'static, T>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move { (&self).await })
    }
}

impl<T> fmt::Debug for Pending<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending").finish_non_exhaustive()
    }
}
