//! The image operations beside their rows: on an odd size, on views at an odd column, and on other pixels.

use anyhow::Result;
use gpu_bench_report::CliffRow;
use gpu_core::{Depth, Device, GpuMat, MatView, MatViewMut, Rect, Scale, Size, Stream};
use gpu_image::Interpolation::{Area, Linear};
use gpu_image::{
    Affine, Blur, Border, ConvertColour, Format, Frame, Morph, Morphology, Rearrange, Resize,
    StructuringElement, Warp,
};

use super::work::{UHD, copies, noise};
use crate::held::Held;
use crate::timer::Timer;

const BORDER: Border = Border::Replicate;

type Operation = fn(&Stream, MatView<'_>, MatViewMut<'_>) -> gpu_core::Result<()>;

/// A row's name and channels, its output given the input's size and channels, and its work.
type Base = (&'static str, usize, fn(Size, usize) -> (Size, usize), Operation);

const SAME: fn(Size, usize) -> (Size, usize) = |size, channels| (size, channels);
const BASES: &[Base] = &[
    (
        "resize/linear/down",
        3,
        |it, c| (Size::new(it.width / 2, it.height / 2), c),
        |stream, from, to| stream.resize_into(from, Linear, to),
    ),
    (
        "resize/area/down",
        3,
        |_, c| (Size::new(1000, 563), c),
        |stream, from, to| stream.resize_into(from, Area, to),
    ),
    ("warp_affine/u8x3", 3, SAME, |stream, from, to| {
        stream.warp_into(
            from,
            Affine::rotation([1920.0, 1080.0], 10.0, 1.1),
            Linear,
            Border::constant(0),
            to,
        )
    }),
    (
        "colour/grey",
        3,
        |size, _| (size, 1),
        |stream, from, to| {
            let format = if from.channels() == 4 { Format::Rgba } else { Format::Rgb };
            stream.convert_colour_into(Frame::new(from, format)?, Format::Grey, to)
        },
    ),
    (
        "transpose/u8",
        1,
        |it, c| (Size::new(it.height, it.width), c),
        |stream, from, to| stream.transpose_into(from, to),
    ),
    ("gaussian5/u8", 1, SAME, |stream, from, to| {
        stream.gaussian_blur_into(from, Size::new(5, 5), [1.0; 2], BORDER, to)
    }),
    ("gaussian15/u8", 1, SAME, |stream, from, to| {
        stream.gaussian_blur_into(from, Size::new(15, 15), [3.0; 2], BORDER, to)
    }),
    ("box15/u8", 1, SAME, |stream, from, to| {
        stream.box_blur_into(from, Size::new(15, 15), BORDER, to)
    }),
    ("erode3/u8", 1, SAME, |stream, from, to| {
        stream.morph_into(
            from,
            Morph::Erode,
            &StructuringElement::rectangle(Size::new(3, 3))?.border(BORDER),
            to,
        )
    }),
    ("median3/u8", 1, SAME, |stream, from, to| stream.median_blur_into(from, 3, BORDER, to)),
];

/// How the operands differ from the row's own.
#[derive(Clone, Copy)]
struct Variant {
    size: Size,
    column: usize,
    depth: Depth,
    channels: usize,
}

pub(crate) fn measure(stream: &Stream, timer: &Timer) -> Result<Vec<CliffRow>> {
    let (mut rows, mut held) = (Vec::new(), Held::new(stream)?);
    for base @ &(row, channels, ..) in BASES {
        let own = Variant { size: UHD, column: 0, depth: Depth::U8, channels };
        let mut usual = None;
        for (name, variant) in [
            ("odd", Variant { size: Size::new(3839, 2159), ..own }),
            ("view", Variant { column: 1, ..own }),
            ("u8x4", Variant { channels: 4, ..own }),
            ("u16", Variant { depth: Depth::U16, ..own }),
            ("f32", Variant { depth: Depth::F32, ..own }),
        ] {
            if timer.selects(&format!("cliff/{row}/{name}")) {
                let usual = *usual
                    .get_or_insert(usual.map_or_else(|| own.time(stream, &mut held, base), Ok)?);
                let [us, bytes] = variant.time(stream, &mut held, base)?;
                let cost = us / bytes / (usual[0] / usual[1]);
                rows.push(CliffRow { row: row.into(), variant: name.into(), us, cost });
            }
        }
    }
    Ok(rows)
}

impl Variant {
    /// The microseconds and the bytes of a call, which must first give what the CPU does.
    fn time(
        self,
        stream: &Stream,
        held: &mut Held,
        &(row, _, output, operation): &Base,
    ) -> Result<[f64; 2]> {
        let sides = [(self.size, self.channels), output(self.size, self.channels)];
        let regions = sides.map(|(size, _)| Rect::new(self.column, 0, size.width, size.height));
        let bytes = sides.map(|(size, channels)| size.area() * channels * self.depth.bytes());
        let parent = |(size, channels): (Size, usize)| -> Result<GpuMat> {
            let flat = Size::new((size.width + 32 * self.column) * channels, size.height);
            let bytes = stream.upload(&noise(flat, Format::Grey)?.0)?;
            let matrix = stream.convert_dyn(&bytes, self.depth, Scale::NONE)?;
            Ok(stream.copy(matrix.view().into_channels(channels)?)?)
        };
        let [from, to] = [parent(sides[0])?, parent(sides[1])?];
        let inputs = copies(bytes[0], 1, || stream.copy(&from))?;
        let mut outputs = copies(bytes[1], 1, || stream.copy(&to))?;

        let cpu = Device::cpu()?.stream()?;
        let mut expected = cpu.fetch(&to)?;
        operation(&cpu, cpu.fetch(&from)?.roi(regions[0])?, expected.roi_mut(regions[1])?)?;
        operation(stream, inputs[0].roi(regions[0])?, outputs[0].roi_mut(regions[1])?)?;
        let is_right =
            stream.download(&outputs[0])?.as_bytes() == cpu.download(&expected)?.as_bytes();
        anyhow::ensure!(is_right, "a variant of {row} is wrong");

        let mut calls = 0;
        let [us, _] = super::time(held, || {
            calls += 1;
            let (from, to) = (&inputs[calls % inputs.len()], calls % outputs.len());
            Ok(operation(stream, from.roi(regions[0])?, outputs[to].roi_mut(regions[1])?)?)
        })?;
        Ok([us, (bytes[0] + bytes[1]) as f64])
    }
}
