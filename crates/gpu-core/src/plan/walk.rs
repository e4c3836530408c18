//! Cutting the operands' rows into packets and edges.
//!
//! Packets start where the leading operand is aligned. Any input that is not aligned at the same
//! items is read with the chunks around each packet, so packets then keep a margin from both ends
//! of the row, and no byte outside a row is ever touched.

use gpu_kernels::engine::packet::chunk_bytes;
use gpu_kernels::engine::{Plane, Walk};

use crate::mat::Layout;
use crate::runtime::Access;

/// The unit in which the GPU's caches move memory. Packets of long rows start on one: on an H200,
/// stores that straddle them cost up to 7%.
const SECTOR_BYTES: usize = 32;
const LONG_ROW_BYTES: usize = 4096;

/// What planning needs to know of an operand.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rows {
    address: usize,
    layout: Layout,
    item_bytes: usize,
    access: Access,
}

impl Rows {
    pub(crate) fn new(plane: Plane, layout: Layout, item_bytes: usize, access: Access) -> Self {
        Self { address: plane.start.addr(), layout, item_bytes, access }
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

/// The walk for a kernel that takes `lanes` items at a time from operands of one size, which is
/// not empty. The first operand leads.
pub(crate) fn walk(operands: &[Rows], lanes: usize) -> Walk {
    let lead = operands[0];
    let (mut width, mut rows) =
        (lead.layout.row_bytes() / lead.item_bytes, lead.layout.size.height);
    if operands.iter().all(|operand| operand.layout.is_continuous()) {
        (width, rows) = (width * rows, 1);
    }
    let pitch = |operand: &Rows| if rows == 1 { 0 } else { operand.layout.pitch };
    let chunk = |operand: &Rows| chunk_bytes(lanes * operand.item_bytes);

    let align_lead =
        |alignment| Phase::aligning(lead.address, pitch(&lead), lead.item_bytes, alignment);
    let is_long = width * lead.item_bytes >= LONG_ROW_BYTES;
    let phase = is_long.then(|| align_lead(SECTOR_BYTES)).flatten();
    let mut phase = phase.or_else(|| align_lead(chunk(&lead))).unwrap_or(Phase::NONE);
    // Heads move by whole periods, which must not disturb any operand that is in step.
    for operand in operands {
        phase.period = phase.period.max(chunk(operand) >> operand.item_bytes.trailing_zeros());
    }

    let mut margin = 0;
    for operand in operands {
        if !phase.aligns(operand.address, pitch(operand), operand.item_bytes, chunk(operand)) {
            margin = match operand.access {
                Access::Read => margin.max((chunk(operand) - 1).div_ceil(operand.item_bytes)),
                // A packet cannot be stored out of line, so the whole row is edge.
                Access::Write => width,
            };
        }
    }
    if margin >= width {
        return Walk { rows, width, packets: 0, slots: width, ..Walk::default() };
    }

    let phase_mask = phase.period - 1;
    let first = phase.first.wrapping_sub(margin) & phase_mask;
    // Rows differ in phase by multiples of the step's lowest bit.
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

#[cfg(test)]
mod tests {
    use gpu_kernels::engine::packet::lanes_for;

    use super::*;
    use crate::{Depth, PixelType, Size};

    fn rows(address: usize, size: Size, pixel: PixelType, padding: usize, access: Access) -> Rows {
        let layout = Layout::pitched(size, pixel, size.width * pixel.bytes() + padding).unwrap();
        Rows { address, layout, item_bytes: pixel.bytes(), access }
    }

    /// Guard bytes catch a stray write, but only this catches a stray read.
    #[test]
    fn no_chunk_leaves_its_row_and_every_store_is_aligned() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut with_packets = 0;
        for _ in 0..200_000 {
            let width = if random.bool() { random.usize(1..200) } else { random.usize(4000..4200) };
            let size = Size::new(width, random.usize(1..40));
            let operands: Vec<_> = (0..random.usize(1..4))
                .map(|_| {
                    let depth = *random.choice(Depth::ALL).unwrap();
                    let pixel = PixelType::new(depth, random.usize(1..=5)).unwrap();
                    let access = if random.usize(..3) == 0 { Access::Write } else { Access::Read };
                    let mut bytes = || depth.bytes() * random.usize(..40) * random.usize(..2);
                    rows(4096 + bytes(), size, pixel, bytes(), access)
                })
                .collect();
            let lanes = 1 << random.usize(1..7);
            let walk = walk(&operands, lanes);
            assert_eq!(walk.rows * walk.width, size.width * size.height);
            assert_eq!(walk.slots - walk.packets + walk.packets * lanes, walk.width);
            if walk.packets == 0 {
                continue;
            }
            with_packets += 1;
            for (operand, y) in
                operands.iter().flat_map(|operand| (0..walk.rows).map(move |y| (operand, y)))
            {
                let chunk = chunk_bytes(lanes * operand.item_bytes);
                let at = |x| operand.address + y * operand.layout.pitch + x * operand.item_bytes;
                let (start, end) = (at(walk.head(y)), at(walk.head(y) + walk.packets * lanes));
                let context = || format!("row {y} of {operand:?} in {walk:?}");
                assert!(start - start % chunk >= at(0), "{}", context());
                assert!(end.next_multiple_of(chunk) <= at(walk.width), "{}", context());
                assert!(operand.access == Access::Read || start % chunk == 0, "{}", context());
            }
        }
        assert!(with_packets > 100_000);
    }

    #[test]
    fn only_row_ends_go_item_by_item() {
        let size = Size::new(1000, 50);
        for pixel in [Depth::U8.into(), PixelType::new(Depth::U8, 3).unwrap(), Depth::F64.into()] {
            let (lanes, element) = (lanes_for(pixel.bytes()), pixel.depth().bytes());
            for (offset, padding) in (0..17).flat_map(|offset| [(offset, 1), (offset, 8)]) {
                let to = rows(offset * element, size, pixel, padding * element, Access::Write);
                let from = rows(7 * element, size, pixel, 3 * element, Access::Read);
                let walk = walk(&[to, from], lanes);
                assert!(walk.slots - walk.packets <= 4 * lanes, "{walk:?}");
            }
        }
    }

    #[test]
    fn packed_aligned_operands_are_one_row_without_edges() {
        let column = |access| rows(256, Size::new(1, 4096), Depth::U8.into(), 0, access);
        let walk = walk(&[column(Access::Write), column(Access::Read)], 16);
        assert_eq!((walk.rows, walk.packets, walk.slots), (1, 256, 256));
    }
}
