//! Look-up tables.

use gpu_analysis_kernels::MAX_CHANNELS;
use gpu_analysis_kernels::kernels::{LOOK_UP, PALETTE};
use gpu_analysis_kernels::look_up::Table;
use gpu_core::extend::{AnyOutput, Operands, invalid, require_type};
use gpu_core::{Depth, GpuMat, Input, MatView, Output, PixelKind, PixelType, Result, Stream};

use super::operands::new_matrix;
use crate::operands::output_of;

/// Replacing each value of `u8` or `u16` by its entry in a table of any depth.
///
/// The table's pixels are its entries, in row-major order, and the last stands for all later ones. With one
/// channel it serves each channel of the image, and otherwise each has its own. For bytes of one channel, a
/// table of several is a palette.
///
/// ```
/// # use gpu_core::{Device, HostMat, Size};
/// # use gpu_image::*;
/// # let stream = Device::best()?.stream()?;
/// let classes = stream.upload(&HostMat::new(Size::new(3, 1), vec![1u8, 0, 7])?)?;
/// let palette = stream.upload(&HostMat::new(Size::new(2, 1), vec![[0u8; 3], [255, 80, 0]])?)?;
/// let picture = stream.look_up::<[u8; 3]>(&classes, &palette)?;
/// assert_eq!(stream.download(&picture)?.as_slice(), [[255, 80, 0], [0; 3], [255, 80, 0]]);
/// # Ok::<(), gpu_core::Error>(())
/// ```
pub trait LookUp {
    /// The entries. Their pixel `Q` has the table's depth, and the channels of whichever has more.
    #[doc(alias = "LUT", alias = "applyColorMap")]
    fn look_up<Q: PixelKind>(&self, from: impl Input, table: impl Input) -> Result<GpuMat<Q>>;

    /// Writes them into `to`.
    fn look_up_into(&self, from: impl Input, table: impl Input, to: impl Output) -> Result<()>;
}

impl LookUp for Stream {
    fn look_up<Q: PixelKind>(&self, from: impl Input, table: impl Input) -> Result<GpuMat<Q>> {
        let (from, table) = (from.as_input(), table.as_input());
        new_matrix(self, (from.size(), result_of(from, table)?), |to| {
            look_up(self, from, table, to)
        })
    }

    fn look_up_into(&self, from: impl Input, table: impl Input, mut to: impl Output) -> Result<()> {
        look_up(self, from.as_input(), table.as_input(), output_of(&mut to))
    }
}

fn result_of(from: MatView<'_>, table: MatView<'_>) -> Result<PixelType> {
    PixelType::new(table.depth(), from.channels().max(table.channels()))
}

pub(super) fn look_up(
    stream: &Stream,
    from: MatView<'_>,
    table: MatView<'_>,
    to: AnyOutput<'_>,
) -> Result<()> {
    const MAX_ENTRIES: usize = 1 << 16;
    let (entries, channels) = (table.size().area(), table.channels());
    if !(1..=MAX_ENTRIES).contains(&entries) || channels > MAX_CHANNELS as usize {
        let pixel = table.pixel_type();
        return Err(invalid(format!(
            "a table has 1 to {MAX_ENTRIES} entries of up to {MAX_CHANNELS} channels, not {entries} of {pixel}"
        )));
    }
    let kernels = match (from.depth(), from.channels()) {
        (Depth::U8, 1) if channels > 1 => &PALETTE[channels - 2],
        (Depth::U8 | Depth::U16, own) if channels == 1 || channels == own => {
            &LOOK_UP[from.depth().bytes() - 1]
        }
        (Depth::U8 | Depth::U16, _) => {
            return Err(invalid(format!(
                "a table for {} has one channel or as many, not {channels}",
                from.pixel_type()
            )));
        }
        (other, _) => {
            return Err(invalid(format!(
                "a table is looked up by u8 or u16, not {other}; convert it first"
            )));
        }
    };
    require_type(to.pixel_type(), result_of(from, table)?, "destination")?;
    if !table.is_continuous() {
        return look_up(stream, from, stream.copy(table)?.view(), to);
    }
    let params = Table {
        start: table.as_ptr().expose_provenance(),
        entries: entries as u32,
        channels: channels as u32,
    };
    Operands::new(&[from], &[to], None).transform_with_table(
        stream,
        &kernels[table.depth()],
        (&params, table),
    )
}
