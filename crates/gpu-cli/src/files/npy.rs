//! NumPy's array files: rows, columns and, if there is a third axis, channels.

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use gpu_core::{Depth, HostMat, PixelType, Size};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use super::{Picture, depth_of, gather};

pub(super) fn read(mut bytes: Vec<u8>) -> Result<Picture> {
    let mut data = bytes.as_slice();
    let header = NpyHeader::from_reader(&mut data).context("the .npy header is damaged")?;
    let DType::Plain(element) = header.dtype() else {
        bail!("its elements are records, not numbers")
    };
    let depth = match element.type_char() {
        TypeChar::Bool => Depth::U8,
        kind @ (TypeChar::Uint | TypeChar::Int | TypeChar::Float) => {
            depth_of(kind.to_str(), element.size_field().try_into()?)?
        }
        TypeChar::Complex => bail!("its elements are complex, and gpumat has only real numbers"),
        _ => bail!("its elements ({element}) are not numbers"),
    };
    let shape =
        header.shape().iter().map(|&side| usize::try_from(side)).collect::<Result<Vec<_>, _>>()?;
    let [rows, cols, channels] = match shape[..] {
        [cols] => [1, cols, 1],
        [rows, cols] => [rows, cols, 1],
        [rows, cols, channels] => [rows, cols, channels],
        _ => bail!(
            "it has {} dimensions, and gpumat reads 1, 2, or 3 with channels last",
            shape.len()
        ),
    };
    let pixel = PixelType::new(depth, channels).context("its last axis is taken as channels")?;

    let needed = rows.saturating_mul(cols).saturating_mul(pixel.bytes());
    ensure!(
        data.len() >= needed,
        "it is cut short: the header promises {needed} bytes of data, and {} follow",
        data.len()
    );
    bytes.drain(..bytes.len() - data.len());
    bytes.truncate(needed);
    if ![Endianness::Irrelevant, Endianness::of_machine()].contains(&element.endianness()) {
        bytes.chunks_exact_mut(depth.bytes()).for_each(<[u8]>::reverse);
    }
    if header.order() == Order::Fortran {
        bytes = gather(&bytes, depth.bytes(), [rows, cols, channels], [1, rows, rows * cols]);
    }
    Picture::new(Size::new(cols, rows), pixel, bytes, false)
}

pub(super) fn write(pixels: &HostMat, mut file: impl Write) -> Result<()> {
    let (size, pixel) = (pixels.size(), pixels.pixel_type());
    let depth = pixel.depth();
    let order = if depth.bytes() == 1 { Endianness::Irrelevant } else { Endianness::of_machine() };
    let element = format!("{}{}{}", order.to_str(), &depth.name()[..1], depth.bytes()).parse()?;
    let shape = [size.height, size.width, pixel.channels()].map(|side| side as u64);
    let shape = &shape[..if pixel.channels() == 1 { 2 } else { 3 }];
    WriteOptions::new_header_only()
        .dtype(DType::Plain(element))
        .shape(shape)
        .writer(&mut file)
        .write_header_only()?;
    Ok(file.write_all(pixels.as_bytes())?)
}
