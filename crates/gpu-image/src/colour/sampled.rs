//! Conversions from and to formats whose pixels share their colours.

use gpu_colour_kernels::bayer::Mosaic;
use gpu_colour_kernels::kernels::{DECODE, DECODE_WORDS, DEMOSAIC, ENCODE};
use gpu_core::extend::{AnyOutput, Gathering, invalid};
use gpu_core::{Depth, MatView, Result, Size, Stream};
use gpu_kernels::engine::access::components::Decoding;
use gpu_kernels::engine::run::gather::GatherKernel;

use crate::frame::Frame;
use crate::frame::format::{Bayer, Format};
use crate::frame::matrix::BT_601;

/// Where the kernel for `format` is, among those for 1, 3 and 4 channels.
fn by_channels(format: Format) -> usize {
    format.channels().saturating_sub(2)
}

fn launch(
    stream: &Stream,
    kernel: &'static GatherKernel<Decoding>,
    (frame, decoding): (Frame<'_>, Decoding),
    outputs: &[AnyOutput<'_>],
) -> Result<()> {
    let sources = decoding.components.map(|component| frame.planes[component.plane as usize]);
    Gathering { sources: &sources, outputs }.launch(stream, kernel, &decoding)
}

pub(super) fn decode(
    stream: &Stream,
    frame: Frame<'_>,
    format: Format,
    to: AnyOutput<'_>,
) -> Result<()> {
    let (decoding, size) = (frame.decoding(format)?, frame.size());
    let [luma, chroma, _] = frame.planes;
    let alignment = [luma, chroma].iter().fold(size.width | to.alignment(), |bits, plane| {
        bits | plane.pitch() | plane.as_ptr().addr()
    });
    let is_semi_planar = matches!(frame.format(), Format::Nv12(_) | Format::Nv21(_));
    if !is_semi_planar || format == Format::Grey || !alignment.is_multiple_of(4) {
        return launch(stream, &DECODE[by_channels(format)], (frame, decoding), &[to]);
    }
    let mut mix = decoding.mix;
    if let Format::Nv21(_) = frame.format() {
        mix.rows.iter_mut().for_each(|row| row.swap(1, 2));
    }
    let words = |rows| Size::new(size.width / 4, rows);
    let sources =
        [luma.into_shape(words(size.height), 4)?, chroma.into_shape(words(size.height / 2), 4)?];
    let outputs = [to.into_shape(words(size.height), 4 * format.channels())?];
    Gathering { sources: &sources, outputs: &outputs }.launch(
        stream,
        &DECODE_WORDS[format.channels() - 3],
        &mix,
    )
}

pub(super) fn encode(
    stream: &Stream,
    frame: Frame<'_>,
    format: Format,
    planes: &[AnyOutput<'_>],
) -> Result<()> {
    let mut decoding = frame.decoding(format)?;
    if let Format::Nv21(_) = format {
        decoding.mix.rows.swap(1, 2);
    }
    launch(stream, &ENCODE, (frame, decoding), planes)
}

pub(super) fn demosaic(
    stream: &Stream,
    mosaic: MatView<'_>,
    pattern: Bayer,
    format: Format,
    to: AnyOutput<'_>,
) -> Result<()> {
    let kernels = match mosaic.depth() {
        Depth::U8 => &DEMOSAIC[0],
        Depth::U16 => &DEMOSAIC[1],
        other => return Err(invalid(format!("a Bayer mosaic is of u8 or u16, not {other}"))),
    };
    let red = match pattern {
        Bayer::Rggb => [0, 0],
        Bayer::Grbg => [1, 0],
        Bayer::Gbrg => [0, 1],
        Bayer::Bggr => [1, 1],
    };
    let params = Mosaic {
        first: red.map(|at| at ^ i32::from(format.has_blue_first())),
        grey: BT_601.map(|share| share as f32),
    };
    Gathering { sources: &[mosaic], outputs: &[to] }.launch(
        stream,
        &kernels[by_channels(format)],
        &params,
    )
}
