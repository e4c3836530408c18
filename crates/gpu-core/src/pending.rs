//! A result that the device is still working on.

use std::fmt;

use gpu_kernels::engine::reduce::Finding;

use crate::Result;
use crate::mat::Layout;
use crate::runtime::Receipt;

/// The result of a reduction, once the stream gets that far.
///
/// It borrows nothing: the matrix and the stream may be reused or dropped meanwhile. Dropping it
/// does not wait.
#[must_use = "a reduction does nothing but produce this result"]
pub struct Pending<T> {
    /// There is none for an empty matrix, whose result comes from no findings.
    receipt: Option<Receipt>,
    reduced: Layout,
    decode: fn(&[Finding], Layout) -> T,
}

impl<T> Pending<T> {
    pub(crate) fn new(
        receipt: Option<Receipt>,
        reduced: Layout,
        decode: fn(&[Finding], Layout) -> T,
    ) -> Self {
        Self { receipt, reduced, decode }
    }

    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_ready(&self) -> Result<bool> {
        self.receipt.as_ref().map_or(Ok(true), Receipt::poll)
    }

    /// Waits for this result, but not for work that was queued after it.
    pub fn wait(self) -> Result<T> {
        let findings = self.receipt.as_ref().map(Receipt::wait).transpose()?.unwrap_or_default();
        Ok((self.decode)(&findings, self.reduced))
    }
}

impl<T> fmt::Debug for Pending<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending").finish_non_exhaustive()
    }
}
