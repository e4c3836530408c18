//! Short programs on bytes, which the driver compiles in.
//!
//! On bytes, choosing each step takes an interpreter nearly as many instructions as the work does. So a large
//! launch makes the steps of a short program its [`Form`], which leaves the driver nothing but their arithmetic.
//! Numbers and matrices stay parameters, and the results have the interpreter's bits.

use super::program::{Fetch, Operation, Program, Stage, Step};
use crate::engine::access::form::Form;
use crate::engine::run::kernel::Extent;

/// The most steps of a script.
const SCRIPT_STEPS: usize = 4;
/// The fewest elements that are worth a wait for the driver. Below that, an H100 would save about 1 µs.
const FEWEST_ELEMENTS: usize = 1 << 22;

/// The steps of a program and then some that do nothing, or none if it is interpreted.
#[derive(Clone, Copy)]
pub(super) struct Script {
    pub(super) steps: [Step; SCRIPT_STEPS],
    pub(super) exists: bool,
}

impl Script {
    pub(super) const NONE: Self = Self { steps: [Step::of(Operation::Keep); _], exists: false };

    /// That of a valid `program`, if it should have one in a launch of `extent`.
    pub(super) fn of(program: &Program, extent: Extent) -> Option<Self> {
        let is_on_bytes = |step: &Step| step.operand.depth().is_none() || step.operand == Fetch::U8;
        let mut script = Self { exists: true, ..Self::NONE };
        script.steps.get_mut(..program.steps().len())?.copy_from_slice(program.steps());
        let is_large = extent.pixels * program.channels as usize >= FEWEST_ELEMENTS;
        // What follows the end of a program, even in its last step, has not been checked.
        let (last, earlier) = program.steps().split_last()?;
        let ends_last = !last.has(Stage::Save) && !earlier.iter().any(|step| step.has(Stage::End));
        (is_large && ends_last && program.steps().iter().all(is_on_bytes)).then_some(script)
    }

    /// Names it. The GPU has none to begin with, and so gets the host's.
    #[inline(always)]
    pub(super) fn fixed(mut self, form: &mut Form) -> Self {
        form.fix(&mut self.exists);
        self.steps.iter_mut().for_each(|step| form.fix(step));
        self
    }
}
