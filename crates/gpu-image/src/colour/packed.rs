//! Conversions between pixels that have all their own colours.

use gpu_colour_kernels::kernels::{FROM_HSV, LINEAR, REORDER, TO_HSV};
use gpu_colour_kernels::packed::Recipe;
use gpu_core::extend::{AnyOutput, Operands, copy, fit_scalar, invalid};
use gpu_core::{Depth, MatView, Result, Stream};
use gpu_kernels::engine::access::border::Fill;
use gpu_kernels::engine::run::contract::Matrices;

use crate::frame::format::Format;
use crate::frame::matrix::ColourMatrix;
use crate::frame::no_way;

pub(super) fn convert(
    stream: &Stream,
    image: MatView<'_>,
    [from, to]: [Format; 2],
    output: AnyOutput<'_>,
) -> Result<()> {
    let (depth, has_colours) =
        (image.depth(), |format: Format| format.is_plain() && format != Format::Grey);
    // The middle of the depth's range, about which chroma lies.
    let middle = match depth {
        Depth::U8 => 128.0,
        Depth::U16 => 32768.0,
        _ if depth.is_float() => 0.5,
        _ => 0.0,
    };
    let (kernels, matrix) = match (from, to) {
        _ if from.is_plain() && has_colours(to) => (REORDER, ColourMatrix::IDENTITY),
        (_, Format::Grey) if has_colours(from) => (LINEAR, ColourMatrix::grey(depth)),
        (_, Format::YCrCb) if has_colours(from) => (LINEAR, ColourMatrix::to_ycrcb(middle)),
        (Format::YCrCb, _) if has_colours(to) => (LINEAR, ColourMatrix::of_ycrcb(middle)),
        (_, Format::Hsv) if has_colours(from) => (TO_HSV, ColourMatrix::IDENTITY),
        (Format::Hsv, _) if has_colours(to) => (FROM_HSV, ColourMatrix::IDENTITY),
        _ if from == to => return copy(stream, image, output),
        _ => return Err(no_way(from, to)),
    };
    let takes = |matrices, format: Format| {
        matches!(matrices, Matrices::Listed([item]) if item.element_bytes == depth.bytes()
            && item.depth.is_none_or(|own| own == depth)
            && item.channels == Some(format.channels()))
    };
    let kernel = kernels.iter().copied().flatten().find(|kernel| {
        takes(kernel.entry().contract.inputs, from) && takes(kernel.entry().contract.outputs, to)
    });
    let kernel = kernel.ok_or_else(|| {
        invalid(format!("{from:?} of {depth} cannot become {to:?}; convert it to u8 or f32 first"))
    })?;

    let matrix = matrix.swapped(from.has_blue_first(), to.has_blue_first());
    let opaque =
        fit_scalar(if depth.is_float() { 1.0 } else { f64::INFINITY }.into(), depth.into())?;
    let recipe = Recipe {
        mix: matrix.in_fixed_point(),
        rows: matrix.in_floats(),
        swaps: from.has_blue_first() != to.has_blue_first(),
        opaque: Fill(bytemuck::cast(opaque)),
    };
    Operands::new(&[image], &[output], None).transform(stream, kernel, &recipe)
}
