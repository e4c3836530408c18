//! From claimed arrays to the views that an operation takes.
//!
//! An array is used where it lies if it is rows on the call's device. Any other goes through a
//! packed copy there, as does an input that an output would overwrite before it has been read.

use std::borrow::Cow;

use gpu_core::Stream;
use smallvec::SmallVec;

use super::target::Output;
use super::{Needs, Session, Views};
use crate::arguments::input::Input;
use crate::error::Result;
use crate::memory::array::Array;
use crate::memory::claims::overlap;
use crate::memory::form::Form;

type Few<T> = SmallVec<[T; 3]>;

pub(super) struct Launch<'a> {
    pub(super) inputs: &'a [&'a Input],
    pub(super) mask: Option<&'a Input>,
    pub(super) outputs: Few<&'a mut Output>,
    pub(super) needs: Needs,
}

impl Launch<'_> {
    pub(super) fn run<T>(
        mut self,
        session: &Session,
        work: impl FnOnce(Views<'_>) -> gpu_core::Result<T>,
    ) -> Result<T> {
        let stream = &*session.stream;
        for output in self.outputs.iter_mut().filter(|output| output.existing.is_none()) {
            // SAFETY: the work writes all of it, unless it needs old pixels. If it fails, nobody gets the array.
            output.new = Some(unsafe { new_array(stream, &output.form, self.needs.old_outputs) }?);
        }
        let reads: Few<_> =
            self.inputs.iter().copied().chain(self.mask).map(|input| &input.array).collect();
        let writes: Few<_> = self.outputs.iter().map(|output| output.array()).collect();
        session.with_claims(&reads, &writes, || {
            let await_transfers = || {
                reads.iter().chain(&writes).try_for_each(|array| array.block().await_transfers())
            };
            await_transfers()?;
            // SAFETY: these are the arrays that have just been claimed.
            let outcome = unsafe { self.with_views(stream, &reads, &writes, work) };
            await_transfers().and(outcome)
        })
    }

    /// # Safety
    /// `reads`, which end with the mask, and `writes` must be claimed as such.
    unsafe fn with_views<T>(
        &self,
        stream: &Stream,
        reads: &[&Array],
        writes: &[&Array],
        work: impl FnOnce(Views<'_>) -> gpu_core::Result<T>,
    ) -> Result<T> {
        let needs = self.needs;
        let suits = |array: &Array, must_be_packed: bool| {
            array.suits(stream.device()) && (!must_be_packed || array.layout().is_packed())
        };
        let are_apart = |a: &Array, b: &Array| !overlap(&a.addresses(), &b.addresses());
        let are_the_same =
            |a: &Array, b: &Array| a.as_ptr() == b.as_ptr() && a.layout() == b.layout();
        // SAFETY: the claims cover every view, and nobody else has a copy. An input that overlaps an
        // output that is written in place is those very elements, each of which is read first.
        unsafe {
            let mut staged_writes = Few::new();
            for (index, &array) in writes.iter().enumerate() {
                let is_alone = writes[..index].iter().all(|earlier| are_apart(array, earlier));
                staged_writes.push(match suits(array, needs.packed_outputs) && is_alone {
                    true => Cow::Borrowed(array),
                    false if needs.old_outputs => Cow::Owned(array.packed_on(stream)?),
                    false => Cow::Owned(Array::uninitialised(stream, array.form().clone())?),
                });
            }
            let mut staged_reads = Few::new();
            for (index, &array) in reads.iter().enumerate() {
                let can_be_replaced =
                    !needs.inputs_apart && index < self.inputs.len() && writes.len() == 1;
                let is_safe = |output: &Cow<'_, Array>| {
                    are_apart(array, output) || can_be_replaced && are_the_same(array, output)
                };
                staged_reads.push(
                    match suits(array, needs.packed_inputs) && staged_writes.iter().all(is_safe) {
                        true => Cow::Borrowed(array),
                        false => Cow::Owned(array.packed_on(stream)?),
                    },
                );
            }

            let (mut inputs, mut outputs) = (Few::new(), SmallVec::new());
            for array in &staged_reads {
                inputs.push(array.matrix()?.into_shared());
            }
            for array in &staged_writes {
                outputs.push(array.matrix()?);
            }
            let mask = self.mask.and_then(|_| inputs.pop());
            let value = work(Views { stream, inputs: &inputs, mask, outputs })?;
            for (staged, array) in staged_writes.iter().zip(writes) {
                if let Cow::Owned(staged) = staged {
                    staged.copy_to(array, stream)?;
                }
            }
            Ok(value)
        }
    }
}

impl Output {
    fn array(&self) -> &Array {
        let existing = self.existing.as_ref().map(|input| &input.array);
        existing.or(self.new.as_ref()).expect("one that does not exist is allocated first")
    }
}

/// # Safety
/// Unless it `is_zeroed`, as for [`Array::uninitialised`].
unsafe fn new_array(stream: &Stream, form: &Form, is_zeroed: bool) -> Result<Array> {
    match is_zeroed {
        true => Array::zeros(stream, form.clone()),
        // SAFETY: the caller's promise is the same.
        false => unsafe { Array::uninitialised(stream, form.clone()) },
    }
}
