//! The one way from Python to a stream.
//!
//! A call finds its device and stream, lets go of the GIL, claims its arrays, brings each into a
//! form that the device can take, and orders itself against other libraries' streams on both sides.

mod launch;
pub(crate) mod target;
pub(crate) mod transfer;

use std::sync::Arc;

use gpu_core::extend::is_captured;
use gpu_core::{DeviceId, Expr, MatView, MatViewMut, Stream};
use pyo3::prelude::*;
use smallvec::SmallVec;

use self::launch::Launch;
use self::target::Target;
use crate::arguments::input::Input;
use crate::arguments::stream::OnStream;
use crate::error::{Error, Result};
use crate::memory::array::Array;
use crate::memory::claims::Claims;
use crate::memory::form::Form;
use crate::streams::{current, peers};

/// The operands of a call, as its operation takes them.
pub(crate) struct Views<'a> {
    pub(crate) stream: &'a Stream,
    pub(crate) inputs: &'a [MatView<'a>],
    pub(crate) mask: Option<MatView<'a>>,
    pub(crate) outputs: SmallVec<[MatViewMut<'a>; 1]>,
}

/// Evaluates `$body` with `$to` as the only output of `$views`, under their mask if they have one.
macro_rules! onto {
    ($views:ident, |$to:ident| $body:expr) => {
        match ($views.mask, &mut $views.outputs[0]) {
            (Some(mask), output) => {
                let $to = output.masked_mut(mask);
                $body
            }
            (None, $to) => $body,
        }
    };
}
pub(crate) use onto;

/// What an operation needs beyond what an element-wise one does.
#[derive(Clone, Copy, Default)]
pub(crate) struct Needs {
    /// It reads anywhere in its inputs, so none can also be its output.
    pub(crate) inputs_apart: bool,
    /// It leaves or reads some of its output, which must have its old pixels or else zeros.
    pub(crate) old_outputs: bool,
    pub(crate) packed_inputs: bool,
    pub(crate) packed_outputs: bool,
}

impl Needs {
    pub(crate) const GATHER: Self = Self {
        inputs_apart: true,
        old_outputs: false,
        packed_inputs: false,
        packed_outputs: false,
    };
}

pub(crate) struct Call<'a, 'py> {
    py: Python<'py>,
    stream: OnStream,
    inputs: &'a [&'a Input],
    mask: Option<Input>,
    needs: Needs,
}

impl<'a, 'py> Call<'a, 'py> {
    pub(crate) fn new(py: Python<'py>, inputs: &'a [&'a Input], stream: OnStream) -> Self {
        Self { py, stream, inputs, mask: None, needs: Needs::default() }
    }

    pub(crate) fn py(&self) -> Python<'py> {
        self.py
    }

    pub(crate) fn needing(self, needs: Needs) -> Self {
        Self { needs, ..self }
    }

    /// Puts the call under `mask`, which must suit `image`.
    pub(crate) fn masked(self, mask: Option<Input>, image: &Form) -> Result<Self> {
        let needs = Needs { old_outputs: mask.is_some(), ..self.needs };
        Ok(Self { mask: mask.map(|mask| mask.into_mask_for(image)).transpose()?, needs, ..self })
    }

    /// Stores the expression that `build` makes of the inputs in `dst`, or in a new array.
    pub(crate) fn eval(
        &self,
        form: Form,
        dst: Option<Bound<'py, PyAny>>,
        build: impl for<'v> FnOnce(&[MatView<'v>]) -> Expr<'v> + Send,
    ) -> Result<Bound<'py, PyAny>> {
        self.store(form, dst, |mut views| {
            onto!(views, |to| views.stream.eval_into(build(views.inputs), to))
        })
    }

    /// Has `work` write one array of `form`, which is `dst` or a new one.
    pub(crate) fn store(
        &self,
        form: Form,
        dst: Option<Bound<'py, PyAny>>,
        work: impl FnOnce(Views<'_>) -> gpu_core::Result<()> + Send,
    ) -> Result<Bound<'py, PyAny>> {
        let mut targets = [self.target(form, dst)?];
        self.run(&mut targets, work)?;
        let [target] = targets;
        target.finish(self.py)
    }

    /// Where a result of `form` goes. A new one is NumPy's only if every array of the call is the host's.
    pub(crate) fn target(&self, form: Form, dst: Option<Bound<'py, PyAny>>) -> Result<Target<'py>> {
        match dst {
            Some(dst) => Target::given(form, dst),
            None if self.arrays().all(|input| input.is_host) => {
                Target::on_host(self.py, form, self.needs.old_outputs)
            }
            None => Ok(Target::on_device(form)),
        }
    }

    /// Runs `work` without the GIL. Unless its [`Needs`] say otherwise, it must write every element of
    /// its outputs that the mask selects, and read an input only at the element that it is writing.
    pub(crate) fn run<T: Send>(
        &self,
        targets: &mut [Target<'py>],
        work: impl FnOnce(Views<'_>) -> gpu_core::Result<T> + Send,
    ) -> Result<T> {
        let given = targets.iter().filter_map(|target| target.output.existing.as_ref());
        let session = Session::new(self.py, self.arrays().chain(given), &self.stream)?;
        let outputs: SmallVec<_> = targets.iter_mut().map(|target| &mut target.output).collect();

        let launch =
            Launch { inputs: self.inputs, mask: self.mask.as_ref(), outputs, needs: self.needs };
        self.py.detach(|| launch.run(&session, work))
    }

    fn arrays(&self) -> impl Iterator<Item = &Input> + Clone {
        self.inputs.iter().copied().chain(&self.mask)
    }
}

/// The stream that a call runs on, and those of other libraries that may be using its arrays.
pub(crate) struct Session {
    pub(crate) stream: Arc<Stream>,
    peers: peers::Streams,
}

impl Session {
    pub(crate) fn new<'a>(
        py: Python<'_>,
        arrays: impl Iterator<Item = &'a Input>,
        OnStream(stream): &OnStream,
    ) -> Result<Self> {
        let (mut device, mut is_shared) =
            (stream.as_ref().map(|stream| stream.device().id()), false);
        for Input { array, .. } in arrays.filter(|input| !input.is_host) {
            let own = array.device().id();
            require_same(*device.get_or_insert(own), own)?;
            is_shared |= array.block().is_shared();
        }
        let device = device.map_or_else(|| current::device(py), Ok)?;
        let mut peers = if is_shared { peers::current(py, device)? } else { SmallVec::new() };
        // On the other library's own stream, there is nothing to order.
        let stream = stream.as_ref().or(peers.first()).cloned();
        let stream = stream.map_or_else(|| current::default_stream(py, device), Ok)?;
        if let Some(peer) = peers.first()
            && is_captured(peer)?
        {
            // On any other stream, the call would run now and be missing from the graph.
            if !Arc::ptr_eq(peer, &stream) {
                return Err(gpu_core::Error::Captured.into());
            }
            peers.truncate(1);
        }
        Ok(Self { stream, peers })
    }

    /// Runs `work` with the arrays claimed, after what other libraries have queued and before what
    /// they will. The caller must not hold the GIL.
    pub(crate) fn with_claims<T>(
        &self,
        reads: &[&Array],
        writes: &[&Array],
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let _claims = Claims::take(reads.iter().copied(), writes.iter().copied());
        let order_with_peers = || {
            let blocks = reads.iter().chain(writes).map(|array| array.block());
            blocks
                .filter(|block| block.is_shared())
                .try_for_each(|block| block.hand_over(&self.peers))
        };
        order_with_peers()?;
        let outcome = work();
        order_with_peers().and(outcome)
    }
}

fn require_same(first: DeviceId, second: DeviceId) -> Result<()> {
    if first == second {
        return Ok(());
    }
    Err(Error::value(format!(
        "a call's GpuMats and stream must be on one device, but these are on {first} and {second}; \
         download one and upload it again"
    )))
}
