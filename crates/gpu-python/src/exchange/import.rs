//! What every way of importing an array has in common.

use gpu_core::{Depth, Stream};
use pyo3::prelude::*;

use crate::error::{Error, Result};
use crate::memory::array::Array;
use crate::memory::form::{DEPTHS, Form};
use crate::memory::kept::Kept;
use crate::memory::layout::Layout;

/// An element as NumPy describes it: a letter for its kind, and its size in bytes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Element(pub(crate) u8, pub(crate) usize);

impl Element {
    /// It is read as `u8`, and never written, as only 0 and 1 are valid.
    const BOOL: Self = Self(b'b', 1);

    pub(crate) fn of(depth: Depth) -> Self {
        let kind = match depth {
            Depth::U8 | Depth::U16 => b'u',
            _ if depth.is_float() => b'f',
            _ => b'i',
        };
        Self(kind, depth.bytes())
    }

    /// `name` gives the library's own word for it.
    pub(crate) fn depth(self, name: impl FnOnce() -> String) -> Result<Depth> {
        let depth = DEPTHS.iter().map(|known| known.0).find(|&depth| Self::of(depth) == self);
        depth.or((self == Self::BOOL).then_some(Depth::U8)).ok_or_else(|| {
            let nearest = if matches!(self.0, b'i' | b'u') { "int32" } else { "float32" };
            Error::of_type(format!(
                "the dtype {} is not supported; cast the array, as with astype(numpy.{nearest})",
                name()
            ))
        })
    }
}

/// An array as its library describes it.
pub(super) struct Offer<'a, 'py> {
    pub(super) start: *mut u8,
    pub(super) form: Form,
    pub(super) element: Element,
    /// In bytes. Without any, the elements are packed.
    pub(super) strides: Option<&'a [isize]>,
    pub(super) is_writable: bool,
    pub(super) owner: &'a Bound<'py, PyAny>,
}

impl Offer<'_, '_> {
    /// The array, unless its elements are misaligned or in an order that no [`Layout`] has.
    ///
    /// # Safety
    /// The description must be true, for the device of `stream` and from this point of it on.
    pub(super) unsafe fn accept(self, stream: &Stream) -> Result<Option<Array>> {
        let is_aligned = self.start.addr().is_multiple_of(self.element.1) || self.form.len() == 0;
        let layout = match self.strides {
            Some(strides) => Layout::strided(self.form, strides),
            None => Some(Layout::packed(self.form)),
        };
        let Some(layout) = layout.filter(|_| is_aligned) else { return Ok(None) };
        let is_writable = self.is_writable && self.element != Element::BOOL;
        let (start, owner) = (self.start.expose_provenance(), Kept::new(self.owner));
        let import = || {
            let start = std::ptr::with_exposed_provenance_mut(start);
            // SAFETY: the caller's promise is the same.
            unsafe { Array::foreign(stream, start, layout, is_writable, owner) }.map(Some)
        };
        // A GPU waits here if much of what it has been lent is still in use.
        if stream.as_raw().is_some() { self.owner.py().detach(import) } else { import() }
    }
}
