//! Running a filter: in one launch if a tile has room for it, and otherwise in parts.
//!
//! A separable filter first becomes a pass across and a pass down. A window that is still too large is
//! halved, and the results of its halves are joined.

use std::array::from_fn;
use std::ops::Range;

use gpu_core::extend::{AnyOutput, Gathering, Operands, invalid};
use gpu_core::{Depth, GpuMat, MatView, Result, Scalar, Stream};
use gpu_filter_kernels::filter::{Filter, Finish, MAX_WEIGHTS, Window};
use gpu_filter_kernels::join::Plus;
use gpu_filter_kernels::kernels::{
    BOX, CORRELATE, ERODE_3, ERODE_RECTANGLE, ERODE_SHAPE, PLUS, WEIGHTED, short_kernel,
    square_kernel,
};
use gpu_filter_kernels::short::{LONGEST, ShortFilter};
use gpu_filter_kernels::square::SquareFilter;
use gpu_kernels::families::builtin::{MAX, MIN};
use gpu_kernels::math::saturate_cast;

use super::operands::{anchor_in, new_like, outside, require_sums};
use super::options::FilterOptions;
use crate::border::Border;
use crate::operands::has_wide_tiles;

/// What becomes of the pixels in a window.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Total {
    /// Their sum, times `scale` plus `delta`. It goes down to a byte if it `rounds_down`.
    Sum {
        scale: f32,
        delta: f32,
        rounds_down: bool,
    },
    Least,
    Greatest,
}

impl Total {
    const PLAIN_SUM: Self = Self::Sum { scale: 1.0, delta: 0.0, rounds_down: false };

    /// The bits to turn so that a kernel, which finds the least of unsigned numbers or of floats, finds this.
    pub(super) fn flip(self, depth: Depth) -> u32 {
        match (self, depth) {
            (Self::Least, Depth::I16) => 0x8000_8000,
            (Self::Greatest, Depth::I16) => 0x7fff_7fff,
            (Self::Greatest, Depth::F32) => 0x8000_0000,
            (Self::Greatest, _) => u32::MAX,
            _ => 0,
        }
    }
}

/// The weights of a window.
#[derive(Clone, Debug)]
pub(super) enum Weights {
    /// All are 1.
    Even,
    /// Each is one of those across times one of those down.
    Separable([Vec<f32>; 2]),
    /// Column by column.
    Each(Vec<f32>),
}

/// A filter, ready for any image.
#[derive(Clone, Debug)]
pub(super) struct Plan {
    pub(super) total: Total,
    pub(super) weights: Weights,
    /// The window's columns and rows.
    pub(super) size: [usize; 2],
    /// From a pixel to the start of its window.
    pub(super) offset: [i32; 2],
    pub(super) border: Border,
}

impl Plan {
    /// The sums of a window of `size`.
    pub(super) fn sums(weights: Weights, size: [usize; 2], options: FilterOptions) -> Result<Self> {
        let FilterOptions { border, anchor, scale, delta } = options;
        let total = Total::Sum { scale: scale as f32, delta: delta as f32, rounds_down: false };
        let offset = anchor_in(size, anchor)?.map(|place| -(place as i32));
        Ok(Self { total, weights, size, offset, border })
    }

    fn window(&self, from: MatView<'_>) -> Result<Window> {
        let (outside, flip) = (outside(self.border, from)?, self.total.flip(from.depth()));
        Ok(Window { size: self.size.map(|side| side as u32), offset: self.offset, outside, flip })
    }

    fn finish(&self, depth: Depth) -> Finish {
        match self.total {
            Total::Sum { scale, delta, rounds_down } => Finish { scale, delta, depth, rounds_down },
            _ => Finish { scale: 1.0, delta: 0.0, depth, rounds_down: false },
        }
    }

    /// As a kernel takes it, unless it has too many weights.
    pub(super) fn filter(&self, from: MatView<'_>, depth: Depth) -> Result<Option<Filter>> {
        let (window, finish) = (self.window(from)?, self.finish(depth));
        let [first, second]: [&[f32]; 2] = match &self.weights {
            Weights::Even => [&[]; 2],
            Weights::Separable([across, down]) => [across, down],
            Weights::Each(weights) => [weights, &[]],
        };
        Ok((first.len() + second.len() <= MAX_WEIGHTS).then(|| {
            let mut weights = [0.0; _];
            weights[..first.len()].copy_from_slice(first);
            weights[first.len()..][..second.len()].copy_from_slice(second);
            Filter { weights, window, finish }
        }))
    }

    /// Enqueues it. An extreme has the pixels of `from`, and a sum any depth.
    pub(super) fn run(&self, stream: &Stream, from: MatView<'_>, to: AnyOutput<'_>) -> Result<()> {
        require_sums(from, to)?;
        match (self.launch(stream, from, to)?, &self.weights, self.size) {
            (Some(()), ..) => Ok(()),
            (_, _, [1, 1]) => Err(invalid(format!("no kernel filters {from:?}"))),
            (_, Weights::Even | Weights::Separable(_), [(2..), (2..)]) => {
                self.in_two_passes(stream, from, to)
            }
            _ => self.in_halves(stream, from, to),
        }
    }

    fn launch(&self, stream: &Stream, from: MatView<'_>, to: AnyOutput<'_>) -> Result<Option<()>> {
        let (gathering, depth) =
            (Gathering { sources: &[from], outputs: &[to] }, to.pixel_type().depth());
        let window = self.window(from)?;
        if let Some(()) = self.launch_in_columns(stream, gathering, window)? {
            return Ok(Some(()));
        }
        let is_3x3_on_bytes =
            (self.size, self.offset, from.depth()) == ([3; 2], [-1; 2], Depth::U8);
        let kernels = match (self.total, &self.weights) {
            (Total::Sum { .. }, Weights::Even) => &BOX,
            (Total::Sum { .. }, Weights::Separable(_)) => &WEIGHTED,
            (Total::Sum { .. }, Weights::Each(_)) => &CORRELATE,
            (_, Weights::Each(_)) => &ERODE_SHAPE,
            _ if is_3x3_on_bytes => return gathering.try_launch(stream, &ERODE_3, &window),
            _ => &ERODE_RECTANGLE,
        };
        let Some(filter) = &self.filter(from, depth)? else { return Ok(None) };
        gathering.try_launch(stream, kernels.get(from.depth()), filter)
    }

    /// Launches a short separable sum whose threads go down columns. A CPU's vectors are quicker without.
    fn launch_in_columns(
        &self,
        stream: &Stream,
        gathering: Gathering<'_>,
        window: Window,
    ) -> Result<Option<()>> {
        const ONES: [f32; LONGEST] = [1.0; _];
        let (from, to) = (gathering.sources[0], gathering.outputs[0]);
        let ([width, height], depth) = (self.size, to.pixel_type().depth());
        let weights = match (self.total, &self.weights) {
            _ if has_wide_tiles(stream) || width.max(height) > LONGEST => return Ok(None),
            // A column's work grows with the bytes across its window, and that of the boxes' own kernel does not.
            (_, Weights::Even) if from.depth() == Depth::U8 && width * from.channels() > 32 => {
                return Ok(None);
            }
            (Total::Sum { .. }, Weights::Even) => [&ONES[..width], &ONES[..height]],
            (Total::Sum { .. }, Weights::Separable([across, down])) => [&across[..], down],
            _ => return Ok(None),
        };
        let finish = self.finish(depth);
        if from.depth() == Depth::U8
            && let Some(filter) = ShortFilter::new(weights, window, finish, from.channels() as u32)
            && let Some(kernel) = short_kernel(&filter)
        {
            return gathering.try_launch(stream, kernel, &filter);
        }
        let Some(kernel) = square_kernel(depth, self.size).filter(|_| from.depth() == depth) else {
            return Ok(None);
        };
        let weights = weights.map(|line| from_fn(|tap| line.get(tap).copied().unwrap_or_default()));
        gathering.try_launch(stream, kernel, &SquareFilter { weights, window, finish })
    }

    /// What it gives as a part of another filter, and in which depth, if its source has `depth`.
    fn as_part(&self, depth: Depth) -> (Total, Depth) {
        const BYTES_IN_U16: usize = (u16::MAX / u8::MAX as u16) as usize;
        match (self.total, &self.weights, depth) {
            (Total::Least | Total::Greatest, ..) => (self.total, depth),
            (_, Weights::Even, Depth::U8) if self.size[0] * self.size[1] <= BYTES_IN_U16 => {
                (Total::PLAIN_SUM, Depth::U16)
            }
            _ => (Total::PLAIN_SUM, Depth::F32),
        }
    }

    /// Its result in the form of a part, as a new image.
    fn make(
        self,
        stream: &Stream,
        from: MatView<'_>,
        (total, depth): (Total, Depth),
    ) -> Result<GpuMat> {
        new_like(stream, (from, depth), |to| Self { total, ..self }.run(stream, from, to))
    }

    /// Its pass along `axis`.
    fn pass(&self, axis: usize) -> Self {
        let (mut pass, other) = (self.clone(), 1 - axis);
        (pass.size[other], pass.offset[other]) = (1, 0);
        if let Weights::Separable(weights) = &mut pass.weights {
            weights[other] = vec![1.0];
        }
        pass
    }

    fn in_two_passes(&self, stream: &Stream, from: MatView<'_>, to: AnyOutput<'_>) -> Result<()> {
        let [across, mut down] = [0, 1].map(|axis| self.pass(axis));
        let form = across.as_part(from.depth());
        let between = across.make(stream, from, form)?;
        if let (Total::Sum { .. }, Border::Constant(colour)) = (self.total, self.border) {
            // The rows outside the image have been through the first pass too.
            let gain = match &self.weights {
                Weights::Separable([across, _]) => across.iter().copied().map(f64::from).sum(),
                _ => self.size[0] as f64,
            };
            let sums = colour.values().iter().map(|&value| gain * as_element(value, from.depth()));
            down.border = Border::Constant(Scalar::new(&Vec::from_iter(sums))?);
        }
        down.run(stream, between.view(), to)
    }

    /// The part of its window that has `range` along `axis`.
    fn part(&self, axis: usize, range: Range<usize>) -> Self {
        let (mut size, mut offset) = (self.size, self.offset);
        (size[axis], offset[axis]) = (range.len(), offset[axis] + range.start as i32);
        let weights = match &self.weights {
            Weights::Even => Weights::Even,
            Weights::Separable(both) => {
                let mut both = both.clone();
                both[axis] = both[axis][range].into();
                Weights::Separable(both)
            }
            Weights::Each(all) => {
                let rows = self.size[1];
                Weights::Each(match axis {
                    0 => all[range.start * rows..range.end * rows].into(),
                    _ => all
                        .chunks(rows)
                        .flat_map(|column| &column[range.clone()])
                        .copied()
                        .collect(),
                })
            }
        };
        Self { weights, size, offset, ..*self }
    }

    fn in_halves(&self, stream: &Stream, from: MatView<'_>, to: AnyOutput<'_>) -> Result<()> {
        let axis = usize::from(self.size[1] >= self.size[0]);
        let (middle, end) = (self.size[axis] / 2, self.size[axis]);
        let form = self.as_part(from.depth());
        let first = self.part(axis, 0..middle).make(stream, from, form)?;
        let second = self.part(axis, middle..end).make(stream, from, form)?;
        let (halves, depth) = ([first.view(), second.view()], first.depth());
        let join = |to: AnyOutput<'_>| {
            let outputs = [to];
            let operands = Operands::new(&halves, &outputs, None);
            match self.total {
                Total::Sum { .. } => operands.transform(stream, PLUS.get(depth), &Plus(1.0)),
                Total::Least => operands.transform(stream, &MIN.matrix.get(false)[depth], &()),
                Total::Greatest => operands.transform(stream, &MAX.matrix.get(false)[depth], &()),
            }
        };
        if (self.total, to.pixel_type().depth()) == form {
            return join(to);
        }
        let sums: GpuMat = new_like(stream, (from, depth), join)?;
        let finish = Self { weights: Weights::Even, size: [1; 2], offset: [0; 2], ..*self };
        finish.run(stream, sums.view(), to)
    }
}

/// The nearest element of `depth`.
fn as_element(value: f64, depth: Depth) -> f64 {
    match depth {
        Depth::U8 => saturate_cast::<u8>(value).into(),
        Depth::U16 => saturate_cast::<u16>(value).into(),
        Depth::I16 => saturate_cast::<i16>(value).into(),
        _ => value,
    }
}
