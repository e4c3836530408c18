//! A file to write, in the format that its name asks for.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use gpu_core::{HostMat, Size};

use super::replace::{open_existing, replace};
use super::{jpeg, npy, png, tiff};

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Npy,
    Png,
    Jpeg,
    Tiff,
}

/// A file whose format is known, and which may be replaced, before any work is done.
pub(crate) struct Destination {
    path: PathBuf,
    format: Format,
}

impl Destination {
    pub(crate) fn new(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let format = match extension.as_str() {
            "npy" => Format::Npy,
            "png" => Format::Png,
            "jpg" | "jpeg" => Format::Jpeg,
            "tif" | "tiff" => Format::Tiff,
            _ => bail!("the name must end in .png, .jpg, .tif or .npy"),
        };
        open_existing(path)?;
        Ok(Self { path: path.to_owned(), format })
    }

    pub(crate) fn is_lossy(&self) -> bool {
        self.format == Format::Jpeg
    }

    pub(crate) fn write(&self, pixels: &HostMat) -> Result<()> {
        replace(&self.path, |file| match self.format {
            Format::Npy => npy::write(pixels, file),
            Format::Png => png::write(pixels, file),
            Format::Jpeg => jpeg::write(pixels, file),
            Format::Tiff => tiff::write(pixels, file),
        })
    }
}

/// The width and height that an image format can store.
pub(super) fn image_sides(pixels: &HostMat) -> Result<(u32, u32)> {
    let Size { width, height } = pixels.size();
    ensure!(!pixels.size().is_empty(), "an image cannot be empty; write .npy instead");
    Ok((width.try_into()?, height.try_into()?))
}
