//! Copies between arrays of any layouts, on a device or between it and the host.

use gpu_core::Stream;
use gpu_core::extend::{Aliased, transfer};

use super::array::Array;
use crate::error::Result;

impl Array {
    /// A packed copy on the device of `stream`.
    ///
    /// # Safety
    /// As for [`copy_to`](Self::copy_to).
    pub(crate) unsafe fn packed_on(&self, stream: &Stream) -> Result<Self> {
        // SAFETY: the copy writes every element of an array that nobody else has.
        unsafe {
            let packed = Self::uninitialised(stream, self.form().clone())?;
            self.copy_to(&packed, stream).map(|()| packed)
        }
    }

    /// Copies it into `to`, which has a like form. Each is on the device of `stream`, or on the CPU
    /// and with a pitch. A transfer waits, unless the host's side is page-locked.
    ///
    /// # Safety
    /// The caller must have claimed this, and `to` for writing, and the two must not overlap.
    pub(crate) unsafe fn copy_to(&self, to: &Self, stream: &Stream) -> Result<()> {
        let have_pitches = [self, to].map(|array| array.layout.pitch().is_some());
        // SAFETY: the caller's claims cover these views, and a packed copy is written in full.
        unsafe {
            match (self.device() == to.device(), have_pitches) {
                _ if self.form().len() == 0 => {}
                (true, [true, true]) => stream.copy_into(&self.matrix()?, to.matrix()?)?,
                (true, _) => {
                    let shape =
                        std::cmp::min_by_key(self.form().shape(), to.form().shape(), |it| it.len());
                    stream.copy_nd_into(&self.tensor(shape)?, to.tensor(shape)?)?;
                }
                (false, [true, true]) => {
                    let [from_memory, to_memory] = [self, to].map(|array| array.memory_for(stream));
                    transfer(
                        stream,
                        self.matrix_in(from_memory)?.into_shared(),
                        to.matrix_in(to_memory)?,
                    )?;
                }
                (false, _) => self.packed_on(stream)?.copy_to(to, stream)?,
            }
        }
        Ok(())
    }

    /// Whether transfers on `stream` can leave this array in use when they return.
    pub(crate) fn is_page_locked_for(&self, stream: &Stream) -> bool {
        self.block.page_locked.as_ref().is_some_and(|locked| locked.device() == stream.device())
    }

    fn memory_for(&self, stream: &Stream) -> &Aliased {
        let locked = self.block.page_locked.as_ref();
        locked.filter(|_| self.is_page_locked_for(stream)).unwrap_or(&self.block.memory)
    }
}
