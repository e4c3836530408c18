//! Finding the programs whose every value is a whole number that fits `i16`.
//!
//! Differences, thresholds and masks of bytes are such. In `i16` a CPU computes them exactly as in
//! floats, on twice the lanes and with no conversions. Only the sign of a zero is lost, which
//! nothing shows but a division or a store to floats.

use super::arithmetic::{Lanewise, Staged, operate, run_stages};
use super::program::{Fetch, Operation, Program, Stage};
use super::stash::MAX_SAVED;
use crate::math::Float;

/// The least and the greatest that a value can be.
#[derive(Clone, Copy)]
struct Bounds(f64, f64);

impl Bounds {
    /// Those of `values`, if all are whole numbers that fit.
    fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        values.into_iter().try_fold(Self(f64::MAX, f64::MIN), |Self(least, most), value| {
            (f64::from(value as i16) == value).then(|| Self(least.min(value), most.max(value)))
        })
    }

    /// Every operation that is allowed here is most extreme at an end of its operands, or at 0.
    fn corners(self) -> [f64; 3] {
        [self.0, self.1, 0f64.clamp(self.0, self.1)]
    }
}

impl Program {
    /// Whether all its values are whole and fit `i16`, when it works in `F`. It must be valid.
    pub(super) fn fits_i16<F: Float>(&self) -> bool {
        let constant = |index: u32| self.numbers[index as usize].as_constant::<F>().as_f64();
        let bounds_of_result = || {
            let (mut x, mut shelves) = (Bounds(0.0, 0.0), [Bounds(0.0, 0.0); MAX_SAVED]);
            for (number, &step) in self.steps().iter().enumerate() {
                let first = u32::from(step.index);
                let y = match step.operand {
                    _ if step.is_rich() => return None,
                    Fetch::U8 => Bounds(0.0, 255.0),
                    Fetch::I8 => Bounds(-128.0, 127.0),
                    Fetch::I16 => Bounds(-32768.0, 32767.0),
                    Fetch::Saved => shelves[usize::from(step.index)],
                    _ if number > 0 && !step.reads_y() => x,
                    Fetch::Constant => Bounds::of([constant(first)])?,
                    Fetch::Constants => Bounds::of((first..first + 4).map(constant))?,
                    _ => return None,
                };
                let pair = if step.has(Stage::Swap) { [y, x] } else { [x, y] };
                let operated = match step.operation {
                    _ if number == 0 => Some(y),
                    Operation::Sqrt | Operation::Divide | Operation::RoundToF16 => None,
                    // These four can be most extreme between the corners.
                    Operation::KeepAbove | Operation::DropAbove => {
                        Bounds::of([0.0, pair[0].0, pair[0].1])
                    }
                    Operation::Equal | Operation::NotEqual => Some(Bounds(0.0, 1.0)),
                    operation => operate(operation, pair),
                };
                Bounds::of(
                    (0..step.numbers_taken() as u32)
                        .map(|at| constant(u32::from(step.numbers) + at)),
                )?;
                x = run_stages(step, operated, constant)?;
                if step.has(Stage::End) {
                    break;
                }
                if step.has(Stage::Save) {
                    shelves[usize::from(step.shelf)] = x;
                }
            }
            Some(x)
        };
        bounds_of_result().is_some()
    }
}

impl Lanewise<f64> for [Bounds; 2] {
    type Result = Option<Bounds>;

    fn x(self) -> Option<Bounds> {
        Some(self[0])
    }

    fn y(self) -> Option<Bounds> {
        Some(self[1])
    }

    fn zip(self, function: impl Fn(f64, f64) -> f64) -> Option<Bounds> {
        let [xs, ys] = self.map(Bounds::corners);
        Bounds::of(xs.map(|x| ys.map(|y| function(x, y))).into_iter().flatten())
    }

    fn select(self, _: impl Fn(f64, f64, f64) -> f64) -> Option<Bounds> {
        Bounds::of(self.map(Bounds::corners).into_iter().flatten())
    }
}

impl Staged<f64> for Option<Bounds> {
    fn map(self, function: impl Fn(f64) -> f64) -> Self {
        Bounds::of(self?.corners().map(function))
    }
}
