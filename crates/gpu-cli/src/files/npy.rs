//! NumPy's array files: rows, columns and, if there is a third axis, channels.

use std::any::type_name;
use std::fmt::Display;
use std::io::{Read, Write};

use anyhow::{Context, Result, bail, ensure};
use gpu_core::{Depth, HostMat, PixelType, Size};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use super::fortran::to_row_major;
use super::source::{NextBytes, require_data, zeroed};
use super::{Picture, Reader, Source, depth_of};

/// NumPy's own limit.
const MAX_HEADER_BYTES: u32 = 10_000;
const RECORDS: &str = "its elements are records, not numbers";

pub(super) fn read(mut source: Source) -> Result<Picture> {
    decode(&mut source.file, source.length, source.reader)
}

/// The array that a `file` of `length` bytes holds.
pub(super) fn decode(file: &mut impl Read, length: u64, reader: Reader) -> Result<Picture> {
    let (header, header_length) = read_header(file)?;
    let DType::Plain(element) = header.dtype() else { bail!(RECORDS) };
    let depth = match element.type_char() {
        TypeChar::Bool => Depth::U8,
        TypeChar::Int if element.size_field() == 8 => Depth::I32,
        TypeChar::Uint if matches!(element.size_field(), 4 | 8) => Depth::I32,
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

    let size = Size::new(cols, rows);
    let elements = size.area().saturating_mul(channels);
    let following = length.saturating_sub(header_length);
    require_data(size, (elements as u64).saturating_mul(element.size_field()), following)?;
    let mut bytes = zeroed(reader.admit(size, pixel)?)?;
    let is_swapped =
        ![Endianness::Irrelevant, Endianness::of_machine()].contains(&element.endianness());
    match (element.type_char(), element.size_field()) {
        (TypeChar::Int, 8) => narrow(file, &mut bytes, is_swapped, i64::from_ne_bytes)?,
        (TypeChar::Uint, 8) => narrow(file, &mut bytes, is_swapped, u64::from_ne_bytes)?,
        (TypeChar::Uint, 4) => narrow(file, &mut bytes, is_swapped, u32::from_ne_bytes)?,
        _ => {
            file.read_exact(&mut bytes)?;
            if is_swapped {
                bytes.chunks_exact_mut(depth.bytes()).for_each(<[u8]>::reverse);
            }
        }
    }
    if header.order() == Order::Fortran {
        bytes = to_row_major(&bytes, size, pixel)?;
    }
    Picture::new(size, pixel, bytes, false)
}

/// Fills `pixels` with i32, from integers of a type that gpumat lacks. Every one must fit.
fn narrow<const N: usize, T: Copy + Display + TryInto<i32>>(
    file: &mut impl Read,
    pixels: &mut [u8],
    is_swapped: bool,
    parse: impl Fn([u8; N]) -> T,
) -> Result<()> {
    let mut buffer = [[0; N]; 4096];
    for run in pixels.as_chunks_mut().0.chunks_mut(buffer.len()) {
        file.read_exact(buffer[..run.len()].as_flattened_mut())?;
        for (to, &(mut bytes)) in run.iter_mut().zip(&buffer) {
            if is_swapped {
                bytes.reverse();
            }
            let value = parse(bytes);
            let Ok(narrow) = value.try_into() else {
                bail!(
                    "its elements are {}, and {value} does not fit gpumat's i32; save it as float64",
                    type_name::<T>()
                )
            };
            *to = i32::to_ne_bytes(narrow);
        }
    }
    Ok(())
}

/// The header, and the bytes that it takes. The parser trusts the header's length, nesting and
/// sides, so those are checked first.
fn read_header(file: &mut impl Read) -> Result<(NpyHeader, u64)> {
    let start = file.next_bytes::<8>()?;
    ensure!(start.starts_with(b"\x93NUMPY"), "the array is not a .npy file");
    let (length, before_text) = match start[6] {
        1 => (u16::from_le_bytes(file.next_bytes()?).into(), 10),
        2 | 3 => (u32::from_le_bytes(file.next_bytes()?), 12),
        version => bail!("it is of .npy version {version}, and gpumat reads 1 to 3"),
    };
    ensure!(length <= MAX_HEADER_BYTES, "its header claims {length} bytes, which is too long");
    let mut text = vec![0; length as usize];
    file.read_exact(&mut text)?;
    // Python 2 wrote sides such as `480L`.
    for at in 1..text.len() {
        if text[at] == b'L' && text[at - 1].is_ascii_digit() {
            text[at] = b' ';
        }
    }

    // A plain array has a brace, its shape's bracket, and at most one more for a unit of time.
    ensure!(text.iter().filter(|byte| b"{[(".contains(byte)).count() <= 3, RECORDS);
    let shape = text.rsplit(|byte| b"[(".contains(byte)).next().unwrap_or_default();
    let shape = shape.split(|byte| b"])".contains(byte)).next().unwrap_or_default();
    let product = String::from_utf8_lossy(shape)
        .split([',', ' '])
        .filter(|side| !side.is_empty())
        .try_fold(1u64, |product, side| product.checked_mul(side.parse::<u64>().ok()?.max(1)));
    ensure!(product.is_some(), "its shape is damaged, or too large for any file");
    let header = [&start[..6], &[2, 0], &length.to_le_bytes(), &text].concat();
    let header = NpyHeader::from_reader(&header[..]).context("the .npy header cannot be read")?;
    Ok((header, before_text + u64::from(length)))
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
