//! Reducing each line along one axis to a number.
//!
//! A *group* is a few neighbouring lines. Each has several *members*, which take its elements in turn:
//! member `m` of `count` has the elements `m`, `m + count` and so on, one in each *round*. A thread holds a
//! packet of such partial results, which lie side by side in memory whichever way the lines run. At the
//! end the members meet in a sheet, in an order that depends only on the shape.

use core::hint::select_unpredictable;
use core::marker::PhantomData;

use bytemuck::Pod;
use gpu_kernels::engine::access::cells::Cells;
use gpu_kernels::engine::access::form::Form;
use gpu_kernels::engine::access::lanes::next_round;
use gpu_kernels::engine::access::sheet::{Room, Sheet};
use gpu_kernels::engine::access::tile::{Tile, unflatten};
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::{GatherJob, Images};
use gpu_kernels::engine::run::tiled::{Tiled, Tiling};
use gpu_kernels::math::widen;
use gpu_kernels::{Depth, Element};

/// The threads of a tile.
pub const THREADS: u32 = 256;
/// The threads that keep an H100's memory busy.
const BUSY_THREADS: u32 = 60_000;
/// The rounds that a thread has in flight.
const TOGETHER: usize = 4;
/// The members that one thread merges.
const MERGED: u32 = 16;
/// The index of no element.
const NOWHERE: u32 = u32::MAX;

/// The elements in a packet.
pub const fn lanes(depth: Depth) -> usize {
    if depth.bytes() > 1 { 16 / depth.bytes() } else { 8 }
}

/// The parameters of these kernels. Row `y` of the output is made of source row `y` if the lines go
/// across, and otherwise of the `y`th run of `length` rows.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Lines {
    length: u32,
    /// The lines in a group, and the members of each.
    in_group: u32,
    members: u32,
    /// The groups of a tile, which are below each other.
    groups: u32,
    /// Whether each line is one channel of a row.
    go_across: bool,
    /// Whether an extreme is the greatest, or a sum is divided by the length.
    pub is_other_kind: bool,
    /// Whether the result is an extreme's index.
    pub is_index: bool,
    /// The output's depth.
    pub depth: Depth,
}

impl Lines {
    /// The least or the sum of lines of `length` elements of `from`, for an output of `size` in elements.
    pub fn new(
        go_across: bool,
        length: u32,
        from: Depth,
        (size, depth): ([u32; 2], Depth),
    ) -> Self {
        let (lanes, [width, rows]) = (lanes(from) as u32, size.map(|side| side.max(1)));
        let floor = |count: u32| 1 << count.max(1).ilog2();
        let wanted =
            |threads: u32| BUSY_THREADS.div_ceil(threads.saturating_mul(rows)).next_power_of_two();
        let (in_group, members) = if go_across {
            // Eight threads read a cache line.
            let packets = wanted(width).max(8 / floor(width).min(8));
            (width, lanes * packets.min(floor(THREADS / width)).min(floor(length / lanes)))
        } else {
            let packets = width.div_ceil(lanes);
            let most = floor(THREADS / packets.min(4)).min(floor(length / TOGETHER as u32));
            let members = wanted(packets).min(most);
            (lanes * packets.min(THREADS / members), members)
        };
        let groups = (THREADS / (in_group * members / lanes)).max(1);
        Self {
            length,
            in_group,
            members,
            groups,
            go_across,
            is_other_kind: false,
            is_index: false,
            depth,
        }
    }
}

/// A way to reduce elements. A partial result is a value, and the index of the element that gave it.
pub trait Fold {
    /// The source's elements.
    type Element: Element;
    /// That value.
    type Value: Pod;
    /// The value of no elements.
    const NOTHING: Self::Value;
    /// Whether the index means anything.
    const HAS_INDEX: bool;

    /// `partial` with one more element, which comes before all of its own.
    fn add(
        partial: Partial<Self>,
        element: Self::Element,
        index: u32,
        lines: &Lines,
    ) -> Partial<Self>;

    /// The result for the elements of both.
    fn merge(a: Partial<Self>, b: Partial<Self>) -> Partial<Self>;

    /// The result of a whole line.
    fn finish(total: Partial<Self>, lines: &Lines) -> f64;
}

type Partial<F> = (<F as Fold>::Value, u32);

/// The first least element, as a `W`. For the greatest, their order is reversed.
#[derive(Debug)]
pub struct Extreme<T, W>(PhantomData<(T, W)>);

#[inline(always)]
fn ordered<W: Element>(value: W, lines: &Lines) -> W {
    let flip = u32::from(lines.is_other_kind).wrapping_neg();
    match W::DEPTH {
        Depth::I32 => bytemuck::cast(bytemuck::cast::<W, u32>(value) ^ flip),
        Depth::F32 => bytemuck::cast(bytemuck::cast::<W, u32>(value) ^ flip << 31),
        _ => bytemuck::cast(bytemuck::cast::<W, u64>(value) ^ u64::from(flip) << 63),
    }
}

impl<T: Element, W: Element> Fold for Extreme<T, W> {
    type Element = T;
    type Value = W;
    const NOTHING: W = W::HIGHEST;
    const HAS_INDEX: bool = true;

    #[inline(always)]
    fn add((best, place): (W, u32), element: T, index: u32, lines: &Lines) -> (W, u32) {
        let value = ordered(widen::<T, W>(element), lines);
        (
            select_unpredictable(value <= best, value, best),
            select_unpredictable(value <= best, index, place),
        )
    }

    #[inline(always)]
    fn merge(a: (W, u32), b: (W, u32)) -> (W, u32) {
        if (b.0 < a.0) | (b.0 == a.0) & (b.1 < a.1) { b } else { a }
    }

    #[inline(always)]
    fn finish((best, place): (W, u32), lines: &Lines) -> f64 {
        match (lines.is_index, place) {
            (true, NOWHERE) => 0.0,
            (true, _) => place.into(),
            (false, NOWHERE) => f64::NAN,
            (false, _) => ordered(best, lines).as_f64(),
        }
    }
}

/// The sum, as the bits of an `i64` for integers and of an `f64` for floats.
#[derive(Debug)]
pub struct Sum<T>(PhantomData<T>);

impl<T: Element> Fold for Sum<T> {
    type Element = T;
    type Value = u64;
    const NOTHING: u64 = 0;
    const HAS_INDEX: bool = false;

    #[inline(always)]
    fn add(partial: (u64, u32), element: T, _: u32, _: &Lines) -> (u64, u32) {
        let bits = match T::DEPTH.is_float() {
            true => element.as_f64().to_bits(),
            false => i64::from(widen::<T, i32>(element)) as u64,
        };
        Self::merge(partial, (bits, 0))
    }

    #[inline(always)]
    fn merge((a, _): (u64, u32), (b, _): (u64, u32)) -> (u64, u32) {
        match T::DEPTH.is_float() {
            true => ((f64::from_bits(a) + f64::from_bits(b)).to_bits(), 0),
            false => (a.wrapping_add(b), 0),
        }
    }

    #[inline(always)]
    fn finish((bits, _): (u64, u32), lines: &Lines) -> f64 {
        let sum = if T::DEPTH.is_float() { f64::from_bits(bits) } else { bits as i64 as f64 };
        if lines.is_other_kind { sum / f64::from(lines.length) } else { sum }
    }
}

/// `F` of each line of source 0, in packets of `N`.
#[derive(Debug)]
pub struct Along<F, const N: usize>(PhantomData<F>);

/// The partial results of a tile, with a row for each packet. Its methods are unsafe as a sheet's are.
#[derive(Debug)]
pub struct Partials<F: Fold, const N: usize> {
    values: Sheet<F::Value, true>,
    indices: Sheet<u32, true>,
}

impl<F: Fold, const N: usize> Partials<F, N> {
    #[inline(always)]
    unsafe fn set(&self, cell: u32, (value, index): Partial<F>) {
        let (x, y) = (cell % N as u32, cell / N as u32);
        // SAFETY: the caller's promise is the same.
        unsafe {
            self.values.set(x, y, value);
            if F::HAS_INDEX {
                self.indices.set(x, y, index);
            }
        }
    }

    /// The merge of `count` members that are `step` apart. If they `are_fresh`, each has a round for its index.
    #[inline(always)]
    unsafe fn merged(
        &self,
        lines: &Lines,
        (line, first): (u32, u32),
        [count, step]: [u32; 2],
        are_fresh: bool,
    ) -> Partial<F> {
        let mut total = (F::NOTHING, NOWHERE);
        for turn in 0..count {
            let member = first + turn * step;
            let cell = line + member * lines.in_group;
            let (x, y) = (cell % N as u32, cell / N as u32);
            // SAFETY: the caller's promise is the same.
            let (value, index) = unsafe {
                (self.values.get(x, y), if F::HAS_INDEX { self.indices.get(x, y) } else { 0 })
            };
            let index =
                if are_fresh && index != NOWHERE { index * lines.members + member } else { index };
            total = F::merge(total, (value, index));
        }
        total
    }
}

impl<F: Fold, const N: usize> Along<F, N> {
    /// The partial results of `packet` in the group that starts at `x` and `y` of the output.
    #[inline(always)]
    fn read(
        source: Cells<F::Element>,
        lines: &Lines,
        [x, y]: [u32; 2],
        packet: u32,
    ) -> [Partial<F>; N] {
        let (lanes, Lines { length, in_group, members, .. }) = (N as u32, *lines);
        // After its whole rounds, a packet can have one with fewer lanes.
        let (start, step, mut rounds, last_lanes) = if lines.go_across {
            let (left, stride) =
                ((length * in_group).saturating_sub(packet * lanes), members * in_group);
            let rounds = (left + stride - lanes) / stride;
            ([packet * lanes, y], [stride, 0], rounds, left.saturating_sub(rounds * stride))
        } else {
            let [column, member] = unflatten(packet, in_group / lanes);
            (
                [x + column * lanes, y * length + member],
                [0, members],
                (length - member).div_ceil(members),
                0,
            )
        };
        let at = |round: u32| [start[0] + round * step[0], start[1] + round * step[1]];
        let mut partials = [(F::NOTHING, NOWHERE); N];
        // The rounds go backwards, so that the first of equals is the last to be taken.
        let mut live = if last_lanes > 0 { last_lanes } else { lanes };
        rounds += u32::from(last_lanes > 0);
        while live < lanes || (1..TOGETHER as u32).contains(&rounds) {
            rounds = next_round(rounds) - 2;
            let elements: [_; N] = source.run(at(rounds)[0], at(rounds)[1]);
            for lane in 0..N {
                if (lane as u32) < live {
                    partials[lane] = F::add(partials[lane], elements[lane], rounds, lines);
                }
            }
            live = lanes;
        }
        while rounds > 0 {
            // The first turn takes only as many rounds as leave a multiple of `TOGETHER`.
            let first = next_round(rounds) - 1 - TOGETHER as u32;
            let elements = source.runs::<N, TOGETHER>(at(first), step);
            rounds = first.next_multiple_of(TOGETHER as u32);
            for turn in (0..TOGETHER).rev() {
                let round = first + turn as u32;
                if round >= rounds {
                    for lane in 0..N {
                        partials[lane] = F::add(partials[lane], elements[turn][lane], round, lines);
                    }
                }
            }
        }
        partials
    }
}

// SAFETY: the sheets have a row for each packet of each group. An item of a later phase has the members of
// one line, or every sixteenth of them, and the last phase has an item for each element of the output.
unsafe impl<F: Fold, const N: usize> Tiled for Along<F, N> {
    type Params = Lines;
    type Sheets = Partials<F, N>;
    const SOURCES: &[Item] = &[Item::gathered::<F::Element>(1)];
    const OUTPUTS: &[Item] = &[Item::moved::<u8>(1)];

    fn tiling(images: &Images, lines: &Lines) -> Option<Tiling> {
        let (source, output) = (images.sources[0], images.outputs[0].in_depth(lines.depth)?);
        let ([width, height], size) = (source.flattened().size(), output.flattened().size());
        let planned =
            Lines::new(lines.go_across, lines.length, F::Element::DEPTH, (size, lines.depth));
        let fits = match lines.go_across {
            true => (Some(width), height) == (size[0].checked_mul(lines.length), size[1]),
            false => (width, Some(height)) == (size[0], size[1].checked_mul(lines.length)),
        };
        let shape = |it: &Lines| [it.in_group, it.members, it.groups];
        (source.exists() && fits && shape(lines) == shape(&planned) && lines.in_group <= 1 << 16)
            .then_some(Tiling::fixed(size, [lines.in_group, lines.groups]))
    }

    #[inline(always)]
    fn fix(_: &mut GatherJob, lines: &mut Lines, form: &mut Form) {
        form.fix(&mut lines.go_across);
        form.fix(&mut lines.is_other_kind);
        form.fix(&mut lines.is_index);
        form.fix(&mut lines.depth);
        form.fix(&mut lines.in_group);
        form.fix(&mut lines.members);
    }

    #[inline(always)]
    fn sheets(_: &Images, lines: &Lines, _: [u32; 2], room: &mut Room) -> Self::Sheets {
        let size = [N as u32, lines.groups * lines.in_group * lines.members / N as u32];
        Partials {
            values: room.sheet(size),
            indices: room.sheet(if F::HAS_INDEX { size } else { [0; 2] }),
        }
    }

    #[inline(always)]
    unsafe fn write<const WIDE: bool>(
        images: &Images,
        lines: &Lines,
        tile: &Tile<WIDE>,
        partials: Self::Sheets,
    ) {
        let ([left, top], [width, groups]) = (tile.corner, tile.size);
        let (cells, is_long) = (lines.in_group * lines.members, lines.members > MERGED);
        // SAFETY: these are its operands and sheets, and all threads take the same branches.
        unsafe {
            let source = Cells::new(images.sources[0]);
            tile.share(
                [cells / N as u32, groups],
                #[inline(always)]
                |packet, group| {
                    let results = Self::read(source, lines, [left, top + group], packet);
                    let first = (group * cells / N as u32 + packet) * N as u32;
                    (0..N).for_each(|lane| partials.set(first + lane as u32, results[lane]));
                },
            );
            tile.sync();
            if is_long {
                tile.share(
                    [lines.in_group * MERGED, groups],
                    #[inline(always)]
                    |cell, group| {
                        let [line, member] = unflatten(cell, lines.in_group);
                        let turns = [lines.members / MERGED, MERGED];
                        partials.set(
                            group * cells + cell,
                            partials.merged(lines, (group * cells + line, member), turns, true),
                        );
                    },
                );
                tile.sync();
            }
            tile.share(
                [width, groups],
                #[inline(always)]
                |x, group| {
                    let total = partials.merged(
                        lines,
                        (group * cells + x, 0),
                        [lines.members.min(MERGED), 1],
                        !is_long,
                    );
                    images.outputs[0].set_number(
                        lines.depth,
                        [left + x, top + group],
                        F::finish(total, lines),
                    );
                },
            );
        }
    }
}
