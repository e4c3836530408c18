//! Cutting the operands' rows into packets and edges.
//!
//! Packets start where the leading operand is aligned. Any input that is not aligned at the same
//! items is read with the chunks around each packet, so packets then keep a margin from both ends
//! of the row, and no byte outside a row is ever read or written.

use std::cmp::Reverse;

use gpu_kernels::engine::access::mask;
use gpu_kernels::engine::access::packet::{MAX_CHUNK, chunk_bytes};
use gpu_kernels::engine::access::plane::Plane;
use gpu_kernels::engine::run::walk::Walk;

/// The unit in which the GPU's caches move memory. Packets of long rows start on one: on an H200,
/// stores that straddle them cost up to 7%.
const SECTOR_BYTES: usize = 32;
const LONG_ROW_BYTES: usize = 4096;

/// How a kernel accesses an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Input,
    Output,
    /// As a [`mask::RunMask`], with a byte for each `run` items.
    Mask {
        run: usize,
    },
}

/// What planning needs to know of an operand.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OperandRows {
    address: usize,
    pitch: usize,
    item_bytes: usize,
    role: Role,
}

impl OperandRows {
    pub(crate) fn new(plane: Plane, item_bytes: usize, role: Role) -> Self {
        Self { address: plane.start.addr(), pitch: plane.pitch, item_bytes, role }
    }

    /// The same rows, `bytes` further on.
    pub(crate) fn moved(self, bytes: usize) -> Self {
        Self { address: self.address + bytes, ..self }
    }
}

/// The items before the first packet of row `y`: `(first + y * step) % period`.
#[derive(Clone, Copy, Debug)]
struct Phase {
    first: usize,
    step: usize,
    /// A power of two.
    period: usize,
}

impl Phase {
    const NONE: Self = Self { first: 0, step: 0, period: 1 };

    /// Solves `address + y * pitch + x * item_bytes ≡ 0 (mod alignment)` for `x`, if every row
    /// has a solution.
    fn aligning(address: usize, pitch: usize, item_bytes: usize, alignment: usize) -> Option<Self> {
        let shift = item_bytes.trailing_zeros().min(alignment.trailing_zeros());
        if (address | pitch).trailing_zeros() < shift {
            return None;
        }
        let period = alignment >> shift;
        // An odd number is its own inverse modulo 8, and one Newton step makes that 64.
        let odd = item_bytes >> shift;
        let inverse = odd.wrapping_mul(2usize.wrapping_sub(odd.wrapping_mul(odd)));
        let items =
            |bytes: usize| (bytes >> shift).wrapping_mul(inverse).wrapping_neg() & (period - 1);
        Some(Self { first: items(address), step: items(pitch), period })
    }

    /// Whether rows that start at `address` have every packet aligned to `chunk`, given that a
    /// period of their items is whole chunks.
    fn aligns(self, address: usize, pitch: usize, item_bytes: usize, chunk: usize) -> bool {
        let start = address.wrapping_add(self.first * item_bytes);
        (start | pitch.wrapping_add(self.step * item_bytes)) & (chunk - 1) == 0
    }
}

/// The walk for a kernel that takes `lanes` items at a time from `rows` rows of `width`, neither
/// of which is zero. Outputs come first among the operands.
pub(crate) fn walk(operands: &[OperandRows], width: usize, rows: usize, lanes: usize) -> Walk {
    let pitch = |operand: &OperandRows| if rows == 1 { 0 } else { operand.pitch };
    let chunk = |operand: &OperandRows| chunk_bytes(lanes * operand.item_bytes);
    let period = |operand: &OperandRows| chunk(operand) >> operand.item_bytes.trailing_zeros();

    // Packets are aligned on the output whose aligned items lie furthest apart. Where that one is
    // aligned, the others are likely to be too.
    let outputs = operands.iter().filter(|operand| operand.role == Role::Output);
    let lead = outputs.min_by_key(|output| Reverse(period(output))).or(operands.first());
    let phase = lead.and_then(|lead| {
        let align =
            |alignment| Phase::aligning(lead.address, pitch(lead), lead.item_bytes, alignment);
        let is_long = width * lead.item_bytes >= LONG_ROW_BYTES;
        is_long.then(|| align(SECTOR_BYTES)).flatten().or_else(|| align(chunk(lead)))
    });
    let mut phase = phase.unwrap_or(Phase::NONE);
    // The first packet of a row may be moved on by whole periods. Taking the longest period keeps
    // every operand aligned that was.
    phase.period = operands.iter().map(period).fold(phase.period, usize::max);

    let margin_for = |operand: &OperandRows| match operand.role {
        Role::Mask { run } => mask::MARGIN * run,
        _ if phase.aligns(operand.address, pitch(operand), operand.item_bytes, chunk(operand)) => 0,
        Role::Input => (chunk(operand) - 1).div_ceil(operand.item_bytes),
        // A packet cannot be stored out of line, so the whole row is edge.
        Role::Output => width,
    };
    let margin = operands.iter().map(margin_for).max().unwrap_or(0);
    if margin >= width {
        return Walk { rows, width, packets: 0, slots: width, ..Walk::default() };
    }

    let phase_mask = phase.period - 1;
    let first = phase.first.wrapping_sub(margin) & phase_mask;
    // Rows differ in phase by multiples of the step's lowest bit, which gives the latest start that
    // any row's packets can have.
    let latest = first | phase_mask & (phase.step | phase.step.wrapping_neg());
    let packets = width.saturating_sub(2 * margin + latest) / lanes;
    Walk {
        rows,
        width,
        packets,
        slots: packets + (width - packets * lanes),
        margin: margin as u32,
        phase: first as u32,
        phase_step: phase.step as u32,
        phase_mask: phase_mask as u32,
    }
}

/// A walk of inputs that does not depend on their addresses or pitches. Its margin suits any, and
/// is whole chunks, so that an input that starts aligned is still read aligned.
pub(crate) fn steady_walk(
    operands: &[OperandRows],
    width: usize,
    rows: usize,
    lanes: usize,
) -> Walk {
    let margin_for = |operand: &OperandRows| match operand.role {
        Role::Mask { run } => mask::MARGIN * run,
        _ => 1,
    };
    let margin = operands.iter().map(margin_for).max().unwrap_or(1).next_multiple_of(MAX_CHUNK);
    let packets = width.saturating_sub(2 * margin) / lanes;
    let slots = packets + (width - packets * lanes);
    Walk { rows, width, packets, slots, margin: margin as u32, ..Walk::default() }
}

#[cfg(test)]
mod tests {
    use gpu_kernels::engine::access::packet::lanes_for;

    use super::*;

    fn rows(
        address: usize,
        width: usize,
        item_bytes: usize,
        padding: usize,
        role: Role,
    ) -> OperandRows {
        OperandRows { address, pitch: width * item_bytes + padding, item_bytes, role }
    }

    /// Guard bytes catch a stray write, but only this catches a stray read.
    #[test]
    fn no_chunk_leaves_its_row_and_every_store_is_aligned() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut with_packets = 0;
        for _ in 0..200_000 {
            let run = random.usize(1..=5);
            let width =
                run * if random.bool() { random.usize(1..200) } else { random.usize(4000..4200) };
            let (height, lanes) = (random.usize(1..40), 1 << random.usize(1..7));
            let operands: Vec<_> = (0..random.usize(1..4))
                .map(|_| {
                    let (element, channels) = (1 << random.usize(..4), random.usize(1..=5));
                    let role = *random
                        .choice(&[Role::Input, Role::Input, Role::Output, Role::Mask { run }])
                        .unwrap();
                    let mut elements = || random.usize(..40) * random.usize(..2);
                    match role {
                        Role::Mask { .. } => {
                            rows(4096 + elements(), width / run, 1, elements(), role)
                        }
                        _ => rows(
                            4096 + element * elements(),
                            width,
                            element * channels,
                            element * elements(),
                            role,
                        ),
                    }
                })
                .collect();
            let only_reads = operands.iter().all(|operand| operand.role != Role::Output);
            let plan = if only_reads && random.bool() { steady_walk } else { walk };
            let walk = plan(&operands, width, height, lanes);
            assert_eq!(walk.slots - walk.packets + walk.packets * lanes, width);
            if walk.packets == 0 {
                continue;
            }
            with_packets += 1;
            for (operand, y) in
                operands.iter().flat_map(|operand| (0..height).map(move |y| (operand, y)))
            {
                let (chunk, run) = match operand.role {
                    Role::Mask { run } => (4, run),
                    _ => (chunk_bytes(lanes * operand.item_bytes), 1),
                };
                let at = |x| operand.address + y * operand.pitch + x * operand.item_bytes;
                let (start, end) = (
                    at(walk.head(y) / run),
                    at((walk.head(y) + walk.packets * lanes).div_ceil(run)),
                );
                let is_inside = start - start % chunk >= at(0)
                    && end.next_multiple_of(chunk) <= at(width / run);
                let is_aligned = operand.role != Role::Output || start % chunk == 0;
                assert!(is_inside && is_aligned, "row {y} of {operand:?} in {walk:?}");
            }
        }
        assert!(with_packets > 100_000);
    }

    #[test]
    fn only_row_ends_go_item_by_item() {
        for (element, item) in [(1, 1), (1, 3), (4, 12), (8, 8)] {
            let lanes = lanes_for(item);
            for (offset, padding) in (0..17).flat_map(|offset| [(offset, 1), (offset, 8)]) {
                let to = rows(offset * element, 1000, item, padding * element, Role::Output);
                let from = rows(7 * element, 1000, item, 3 * element, Role::Input);
                let mask = rows(5, 1000, 1, 2, Role::Mask { run: 1 });
                let walk = walk(&[to, from, mask], 1000, 50, lanes);
                assert!(walk.slots - walk.packets <= 64, "{walk:?}");
            }
        }
    }

    #[test]
    fn aligned_operands_have_no_edges() {
        let walk =
            walk(&[Role::Output, Role::Input].map(|role| rows(256, 4096, 1, 0, role)), 4096, 9, 16);
        assert_eq!((walk.packets, walk.slots), (256, 256));
    }
}
