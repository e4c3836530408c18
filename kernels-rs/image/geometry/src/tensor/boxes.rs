//! Boxes in device memory: from a detector to cuts, and from a tensor back to its frames.

use gpu_kernels::engine::access::canvas::Canvas;
use gpu_kernels::engine::access::image::Pixels;
use gpu_kernels::engine::access::lanes::each;
use gpu_kernels::engine::access::patch::Patch;
use gpu_kernels::engine::run::contract::Item;
use gpu_kernels::engine::run::gather::{Cover, Gather, Images};

/// How to read a matrix with a row for each box. If it has five columns, the first is the frame.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct BoxRows {
    /// Whether the elements are `f32`, and not `i32`.
    pub are_floats: bool,
    /// Whether the last two are a corner, and not a size.
    pub are_corners: bool,
    /// Whether, with four columns, each box has a frame of its own. Otherwise all have the first.
    pub are_paired: bool,
}

impl BoxRows {
    /// The frame and the corners of box `index`.
    #[inline(always)]
    pub(super) fn read(self, boxes: Pixels<u32, 1>, index: u32) -> Option<(u32, [f64; 4])> {
        let skipped = boxes.size()[0] as i32 - 4;
        let [frame, left, top, third, fourth] = each(|column| {
            let [bits] = boxes.read(column as i32 + skipped - 1, index as i32, 0);
            if self.are_floats { f64::from(f32::from_bits(bits)) } else { f64::from(bits as i32) }
        });
        let frame = match skipped {
            0 => u32::from(self.are_paired) * index,
            _ => Some(frame as u32).filter(|&whole| f64::from(whole) == frame)?,
        };
        let [right, bottom] =
            if self.are_corners { [third, fourth] } else { [left + third, top + fourth] };
        Some((frame, [left, top, right, bottom]))
    }
}

/// The parameters of [`ToSource`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Unplacing {
    /// How many boxes in a row have the same placement.
    pub group: u32,
    /// As in [`BoxRows`].
    pub are_corners: bool,
}

/// The boxes of source 0, taken back through the placements of source 1, as output 0.
#[derive(Debug)]
pub struct ToSource;

// SAFETY: it lists its operands, and writes its patch of one row.
unsafe impl Gather<1> for ToSource {
    type Params = Unplacing;
    const SOURCES: &[Item] = &[Item::of::<f32>(1); 2];
    const OUTPUTS: &[Item] = &[Item::of::<f32>(1)];

    fn cover(images: &Images, _: &Unplacing) -> Option<Cover> {
        images.sources[1].exists().then(|| Cover::of::<1>(images.outputs[0], 1))
    }

    #[inline(always)]
    unsafe fn write(images: &Images, params: &Unplacing, patch: &Patch<1>) {
        // SAFETY: these are its operands.
        let ([boxes, placements], to) = unsafe {
            let sources = each(|index| Pixels::<f32, 1>::new(images.sources[index]));
            (sources, Canvas::<f32, 1, 1>::new(images.outputs[0]))
        };
        let (column, y) = (patch.items()[0] as i32, patch.rows.start);
        let placement =
            |part| placements.read(part + column % 2, (y / params.group.max(1)) as i32, 0)[0];
        let shift = if column < 2 || params.are_corners { placement(2) } else { 0.0 };
        to.put_row(patch, y, [[(boxes.read(column, y as i32, 0)[0] - shift) / placement(0)]]);
    }
}
