//! A run of windows along one line, which share what they read. Window `i` starts at place `i`.

use bytemuck::Pod;
use gpu_kernels::engine::access::lanes::{each, next_round};
use gpu_kernels::engine::access::sheet::Sheet;
use gpu_kernels::math::mul_add;

use crate::arithmetic::Arithmetic;
use crate::filter::RUN;

/// A total for each lane of each window.
pub(crate) type Totals<A, const R: usize, const N: usize> = [[<A as Arithmetic>::Value; N]; R];

/// Places in order, each with `N` values. Those are lanes that have nothing to do with each other: one on
/// a GPU, and a vector's worth on a CPU.
pub(crate) trait Line<V, const N: usize>: Copy {
    /// The values at its first place, which it then leaves behind.
    fn take(&mut self) -> [V; N];

    /// The line from `place` on.
    fn from(self, place: u32) -> Self;
}

/// The rows of a sheet, and how a cell becomes a value.
#[derive(Clone, Copy)]
pub(crate) struct Rows<T, F, const STAGGERED: bool>(Sheet<T, STAGGERED>, F);

impl<T, F, const STAGGERED: bool> Rows<T, F, STAGGERED> {
    /// # Safety
    /// As for [`Sheet::read`], for each place that is taken.
    #[inline(always)]
    pub(crate) unsafe fn of(sheet: Sheet<T, STAGGERED>, value: F) -> Self {
        Self(sheet, value)
    }
}

impl<T: Pod, V: Copy, F: Copy + Fn(T) -> V, const STAGGERED: bool, const N: usize> Line<V, N>
    for Rows<T, F, STAGGERED>
{
    #[inline(always)]
    fn take(&mut self) -> [V; N] {
        // SAFETY: its maker vouches for the cells.
        let cells: [T; N] = unsafe { self.0.read(0) };
        self.0 = self.0.below();
        each(|lane| self.1(cells[lane]))
    }

    #[inline(always)]
    fn from(self, place: u32) -> Self {
        Self(self.0.at(0, place), self.1)
    }
}

#[inline(always)]
fn add<A: Arithmetic, const N: usize>(
    totals: [A::Value; N],
    values: [A::Value; N],
    weight: A::Weight,
) -> [A::Value; N] {
    each(|lane| A::add(totals[lane], values[lane], weight))
}

/// Adds one tap to each window, where the first one's value is at `turn` in the ring.
#[inline(always)]
fn apply<A: Arithmetic, const R: usize, const N: usize>(
    totals: &mut Totals<A, R, N>,
    ring: &Totals<A, R, N>,
    turn: usize,
    weight: Option<A::Weight>,
) {
    let Some(weight) = weight else { return };
    for window in 0..R {
        totals[window] = add::<A, N>(totals[window], ring[(turn + window) % R], weight);
    }
}

/// Adds to `totals` the `taps` values of each window in order, but for those that have no weight. `weight`
/// gets the number of a tap in two parts. There is no code for more than the `most` taps, which is a constant.
///
/// Each tap reads one new value into a ring of registers. The loop is unrolled for a whole turn of the
/// ring, so nothing is moved.
#[inline(always)]
pub(crate) fn slide<A: Arithmetic, const R: usize, const N: usize>(
    mut totals: Totals<A, R, N>,
    mut line: impl Line<A::Value, N>,
    (taps, most): (u32, u32),
    weight: impl Fn(u32, usize) -> Option<A::Weight>,
) -> Totals<A, R, N> {
    let mut ring: Totals<A, R, N> = each(
        #[inline(always)]
        |_| line.take(),
    );
    apply::<A, R, N>(&mut totals, &ring, 0, weight(0, 0));
    let mut first = 0;
    'taps: loop {
        for turn in 1..(R + 1).min(most as usize) {
            if taps - first <= turn as u32 {
                break 'taps;
            }
            ring[turn - 1] = line.take();
            apply::<A, R, N>(&mut totals, &ring, turn, weight(first, turn));
        }
        if taps.min(most) as usize <= R {
            break;
        }
        first = next_round(first) + (R as u32 - 1);
    }
    totals
}

/// The fewest taps for [`spans`].
pub(crate) const SHORTEST_SPAN: u32 = RUN as u32 - 1;
/// The fewest with which it uses the totals of blocks.
pub(crate) const SHORTEST_IN_BLOCKS: u32 = 3 * RUN as u32;

/// `total` with the next `COUNT` places of `line`.
#[inline(always)]
pub(crate) fn with_next<A: Arithmetic, const COUNT: usize, const N: usize>(
    total: [A::Value; N],
    line: &mut impl Line<A::Value, N>,
    weight: A::Weight,
) -> [A::Value; N] {
    (0..COUNT).fold(
        total,
        #[inline(always)]
        |total, _| add::<A, N>(total, line.take(), weight),
    )
}

/// The same for any `count`.
#[inline(always)]
fn with_any<A: Arithmetic, const N: usize>(
    mut total: [A::Value; N],
    (line, count): (&mut impl Line<A::Value, N>, u32),
    weight: A::Weight,
) -> [A::Value; N] {
    let mut round = 0;
    while round < count / 4 {
        (total, round) = (with_next::<A, 4, N>(total, line, weight), next_round(round));
    }
    if count & 2 != 0 {
        total = with_next::<A, 2, N>(total, line, weight);
    }
    if count & 1 != 0 { with_next::<A, 1, N>(total, line, weight) } else { total }
}

/// The totals of windows without weights, at a cost that hardly depends on their length. `blocks` has
/// the totals of the line's blocks of [`RUN`] places.
///
/// All windows of a run reach the end of its first block. So each is an end of that block and a start of
/// what follows. Nothing is subtracted, so a huge value or a NaN touches only its own windows.
#[inline(always)]
pub(crate) fn spans<A: Arithmetic, const N: usize>(
    mut line: impl Line<A::Value, N>,
    blocks: impl Line<A::Value, N>,
    taps: u32,
    weight: A::Weight,
) -> Totals<A, RUN, N> {
    let run = RUN as u32;
    let mut totals: Totals<A, RUN, N> = each(
        #[inline(always)]
        |window| if window < RUN - 1 { line.take() } else { [A::NOTHING; N] },
    );
    for window in (0..RUN - 2).rev() {
        totals[window] = add::<A, N>(totals[window + 1], totals[window], weight);
    }
    let (mut rest, mut left) = ([A::NOTHING; N], taps - SHORTEST_SPAN);
    if taps >= SHORTEST_IN_BLOCKS {
        let whole = taps / run - 1;
        rest = with_any::<A, N>(line.take(), (&mut blocks.from(1), whole), weight);
        (line, left) = (line.from(whole * run), taps % run);
    }
    rest = with_any::<A, N>(rest, (&mut line, left), weight);
    for window in 0..RUN {
        if window > 0 {
            rest = add::<A, N>(rest, line.take(), weight);
        }
        totals[window] = add::<A, N>(totals[window], rest, weight);
    }
    totals
}

/// The windows down a column that its current row is in. Total `n` is that of the one which ends `n` rows later.
pub(crate) struct OpenWindows<const ROWS: usize, const N: usize>([[f32; N]; ROWS]);

impl<const ROWS: usize, const N: usize> OpenWindows<ROWS, N> {
    pub(crate) const EMPTY: Self = Self([[0.0; N]; ROWS]);

    /// Adds a row's `sums` to each, with the `weight` of its number, and gives the one that ends there.
    #[inline(always)]
    pub(crate) fn add_row(&mut self, sums: [f32; N], weight: impl Fn(usize) -> f32) -> [f32; N] {
        for window in 0..ROWS {
            let above = if window + 1 < ROWS { self.0[window + 1] } else { [0.0; N] };
            self.0[window] = each(|lane| mul_add(sums[lane], weight(window), above[lane]));
        }
        self.0[0]
    }
}
