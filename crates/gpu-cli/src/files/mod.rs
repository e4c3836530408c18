//! Reading and writing files. A file is read by its content and written by its extension.

mod destination;
mod fortran;
mod jpeg;
mod npy;
mod npz;
mod picture;
mod png;
mod raster;
mod replace;
mod signals;
mod source;
mod tiff;

use anyhow::{Result, anyhow};
use gpu_core::Depth;

pub(crate) use self::destination::Destination;
use self::destination::image_sides;
pub(crate) use self::picture::Picture;
pub(crate) use self::source::Reader;
use self::source::Source;
use crate::values;

/// The depth of `bytes`-byte numbers of NumPy's `kind`: `u`, `i` or `f`.
fn depth_of(kind: &str, bytes: usize) -> Result<Depth> {
    let name = format!("{kind}{}", bytes.saturating_mul(8));
    values::depth(&name).map_err(|known| anyhow!("its elements are {name}, and {known}"))
}
