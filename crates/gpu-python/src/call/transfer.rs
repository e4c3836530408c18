//! Uploads and downloads, which need no copy in between and may not wait.

use gpu_core::DeviceId;
use pyo3::prelude::*;

use super::Session;
use super::target::Target;
use crate::arguments::input::Input;
use crate::arguments::stream::OnStream;
use crate::error::Result;
use crate::memory::array::Array;
use crate::memory::claims::overlap;
use crate::streams::current::default_stream;

/// Copies `from` to `target`. Given a stream and page-locked memory, it returns without waiting.
pub(crate) fn transfer<'py>(
    py: Python<'py>,
    from: &Input,
    mut target: Target<'py>,
    on: OnStream,
) -> Result<Bound<'py, PyAny>> {
    let is_on_host = from.is_host && target.output.existing.as_ref().is_some_and(|to| to.is_host);
    let on = if is_on_host { OnStream(Some(default_stream(py, DeviceId::Cpu)?)) } else { on };
    let session = Session::new(py, [from].into_iter().chain(&target.output.existing), &on)?;
    let (from, stream, output) = (&from.array, &*session.stream, &mut target.output);
    py.detach(|| {
        let to = match &output.existing {
            Some(existing) => &existing.array,
            None => {
                // SAFETY: the copy writes all of it. If that fails, nobody gets the array.
                let new = unsafe { Array::uninitialised(stream, output.form.clone()) }?;
                output.new.insert(new)
            }
        };
        session.with_claims(&[from], &[to], || {
            let await_unless = |can_go_on: bool| {
                let mut sides = [from, to].into_iter();
                sides.try_for_each(|side| match can_go_on && side.is_page_locked_for(stream) {
                    true => Ok(()),
                    false => side.block().await_transfers(),
                })
            };
            await_unless(true)?;
            // SAFETY: both are claimed, and if they overlap the copy goes through a third.
            unsafe {
                match overlap(&from.addresses(), &to.addresses()) {
                    true => from.packed_on(stream)?.copy_to(to, stream)?,
                    false => from.copy_to(to, stream)?,
                }
            }
            await_unless(on.0.is_some())
        })
    })?;
    target.finish(py)
}
