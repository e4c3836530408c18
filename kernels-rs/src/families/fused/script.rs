//! Short programs on bytes, which the driver compiles in.
//!
//! On bytes, choosing each step takes an interpreter nearly as many instructions as the work does. So a large
//! launch makes the steps of a short program its [`Form`], which leaves the driver nothing but their arithmetic.
//! Numbers and matrices stay parameters, and the results have the interpreter's bits.

use super::program::{Operation, Program, Stage, Step};
use crate::engine::access::form::Form;
use crate::engine::run::kernel::Extent;
use crate::types::element::Depth;

/// The most steps of a script.
const SCRIPT_STEPS: usize = 4;
/// The most of them that read a matrix. Those loads are under way at once, and more would spill.
const MOST_READS: usize = 3;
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
        let (steps, mut script) = (program.steps(), Self { exists: true, ..Self::NONE });
        script.steps.get_mut(..steps.len())?.copy_from_slice(steps);
        let reads = || steps.iter().filter_map(|step| step.operand.depth());
        let is_on_bytes = reads().all(|depth| depth == Depth::U8) && reads().count() <= MOST_READS;
        let is_large = extent.pixels * program.channels as usize >= FEWEST_ELEMENTS;
        // What follows the end of a program, even in its last step, has not been checked.
        let (last, earlier) = steps.split_last()?;
        let ends_last = !last.has(Stage::Save) && !earlier.iter().any(|step| step.has(Stage::End));
        (is_on_bytes && is_large && ends_last).then_some(script)
    }

    /// Names it. The GPU has none to begin with, and so gets the host's.
    #[inline(always)]
    pub(super) fn fixed(mut self, form: &mut Form) -> Self {
        form.fix(&mut self.exists);
        self.steps.iter_mut().for_each(|step| form.fix(step));
        self
    }
}
