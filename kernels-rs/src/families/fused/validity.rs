//! Checking that a program reads only what its launch provides. The interpreter checks nothing.

use super::places::Spread;
use super::program::{Fetch, Number, Operation, Program, ProgramInput, Stage, Step};
use super::stash::MAX_SAVED;
use crate::engine::run::contract::{LaunchFacts, MatrixFacts};
use crate::types::element::Depth;

impl Program {
    /// Whether it is safe to run in `precision`: every input is one of the launch's, every index
    /// is within its table, each shelf is filled before it is read, and some step ends it.
    pub fn is_valid(&self, precision: Depth, launch: &LaunchFacts<'_>) -> bool {
        let mut is_saved = [false; MAX_SAVED];
        for &step in self.steps() {
            let holds_value = |shelf: u8| is_saved.get(usize::from(shelf)) == Some(&true);
            let can_fetch = match step.operand {
                Fetch::Saved => holds_value(step.index),
                Fetch::Constant => self.numbers_at(step.index, 1).is_some(),
                Fetch::Constants => self.numbers_at(step.index, 4).is_some(),
                Fetch::Result => self.are_addresses(step.index, 1, launch),
                Fetch::Results => self.are_addresses(step.index, 4, launch),
                Fetch::X | Fetch::Y => true,
                Fetch::Spread => self.can_spread(step.index, launch),
                _ => self.can_read_input(step, precision, launch.inputs),
            };
            if !can_fetch
                || step.operation == Operation::Select && !holds_value(step.condition)
                || self.numbers_at(step.numbers, step.numbers_taken()).is_none()
            {
                return false;
            }
            if step.has(Stage::End) {
                let channels = self.channels as usize;
                return launch.inputs.iter().all(|input| input.channels == channels);
            }
            if step.has(Stage::Save) {
                let Some(shelf) = is_saved.get_mut(usize::from(step.shelf)) else { return false };
                *shelf = true;
            }
        }
        false
    }

    fn numbers_at(&self, first: u8, count: usize) -> Option<&[Number]> {
        self.numbers.get(first.into()..)?.get(..count)
    }

    /// Whether each of these numbers is the address of an `f64` in one of the launch's tables.
    fn are_addresses(&self, first: u8, count: usize, launch: &LaunchFacts<'_>) -> bool {
        let is_readable = |&Number(address): &Number| {
            let (start, bytes) = (address as usize, size_of::<f64>());
            let mut tables = launch.tables.iter();
            start.is_multiple_of(bytes)
                && tables.any(|table| table.contains(&start) && table.end - start >= bytes)
        };
        self.numbers_at(first, count).is_some_and(|numbers| numbers.iter().all(is_readable))
    }

    /// Whether these numbers are a matrix within one of the launch's tables, with an element for each pixel.
    fn can_spread(&self, first: u8, launch: &LaunchFacts<'_>) -> bool {
        let is_readable = || {
            let (numbers, [width, height]) = (self.numbers_at(first, 3)?, launch.grid?);
            let Spread { start, pitch, depth } = Spread::of(|index| numbers[index as usize]);
            let last_row = pitch.checked_mul(height.checked_sub(1)?)?.checked_add(start)?;
            let end = last_row.checked_add(width.checked_mul(depth.bytes())?)?;
            let is_within =
                launch.tables.iter().any(|table| table.start <= start && end <= table.end);
            Some(is_within && (start | pitch).is_multiple_of(depth.bytes()))
        };
        launch.outputs.iter().all(|output| output.channels == self.channels as usize)
            && is_readable() == Some(true)
    }

    fn can_read_input(&self, step: Step, precision: Depth, inputs: &[MatrixFacts]) -> bool {
        let is_read = |&MatrixFacts { plane, depth, .. }: &MatrixFacts| {
            let expected = ProgramInput { plane, element_bytes: depth.bytes() };
            self.inputs.get(usize::from(step.index)) == Some(&expected)
                && Fetch::input(depth) == step.operand
                && (precision == Depth::F64 || depth.fits_f32())
        };
        inputs.iter().any(is_read)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::access::plane::{Batch, Plane};

    const PLANE: Plane = Plane { start: core::ptr::without_provenance_mut(4096), pitch: 64 };

    /// Whether `steps` are valid in `f32`, with an input of `depth` and a table at 8192 to 8208.
    fn is_valid(depth: Depth, steps: &[Step]) -> bool {
        let mut program = Program::new(1);
        program.input(ProgramInput { plane: PLANE, element_bytes: 1 }).unwrap();
        program.numbers(&[8200, 8208, 8196].map(Number)).unwrap();
        for start in [8192, 8196] {
            program.numbers(&Spread { start, pitch: 8, depth: Depth::F32 }.to_numbers()).unwrap();
        }
        steps.iter().for_each(|&step| program.push(step).unwrap());
        let inputs = [MatrixFacts { plane: PLANE, depth, channels: 1 }];
        let tables = core::slice::from_ref(&(8192..8208));
        let launch = LaunchFacts {
            inputs: &inputs,
            outputs: &[],
            tables,
            batch: Batch::SINGLE,
            grid: Some([2, 2]),
        };
        program.is_valid(Depth::F32, &launch)
    }

    #[test]
    fn a_program_may_read_only_what_its_launch_has() {
        let take = |operand, index, stage: Stage| Step {
            operand,
            index,
            stages: stage as u8,
            ..Step::of(Operation::Take)
        };
        let (save, end) =
            (take(Fetch::U8, 0, Stage::Save), |fetch, at| take(fetch, at, Stage::End));
        for valid in [
            &[end(Fetch::U8, 0)][..],
            &[save, end(Fetch::Saved, 0)],
            &[end(Fetch::Result, 0)],
            &[end(Fetch::Spread, 3)],
        ] {
            assert!(is_valid(Depth::U8, valid), "{valid:?}");
        }
        assert!(!is_valid(Depth::U16, &[end(Fetch::U8, 0)]));
        let adds = Stage::Add as u8 | Stage::End as u8;
        for invalid in [
            &[save][..],
            &[end(Fetch::U16, 0)],
            &[end(Fetch::U8, 1)],
            &[end(Fetch::Saved, 0)],
            &[Step { shelf: MAX_SAVED as u8, ..save }, end(Fetch::U8, 0)],
            &[save, Step { operation: Operation::Select, condition: 1, ..end(Fetch::U8, 0) }],
            &[end(Fetch::Result, 1)],
            &[end(Fetch::Result, 2)],
            &[end(Fetch::Results, 0)],
            &[end(Fetch::Spread, 6)],
            &[end(Fetch::Constants, 29)],
            &[Step { numbers: 32, stages: adds, ..end(Fetch::U8, 0) }],
        ] {
            assert!(!is_valid(Depth::U8, invalid), "{invalid:?}");
        }
    }
}
