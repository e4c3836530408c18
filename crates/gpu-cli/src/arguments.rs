//! The command line's grammar.

use std::path::PathBuf;
use std::str::FromStr;

use clap::{Args, Parser, Subcommand};
use gpu_core::{DeviceId, Rect};

/// GPU operations on PNG, JPEG, TIFF and .npy files, in each file's own depth and channel order.
#[derive(Parser)]
#[command(name = "gpumat", version)]
pub(crate) struct Arguments {
    /// Where to run: auto is the GPU, or the CPU when there is none.
    #[arg(long, global = true, default_value = "auto", value_name = "auto|cpu|cuda[:N]")]
    pub(crate) device: DeviceChoice,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Finds the least and greatest value of each channel, and where each first occurs.
    Minmax(Minmax),
    /// Writes the lesser of each pair of elements.
    Min(Binary),
    /// Writes the greater of each pair of elements.
    Max(Binary),
    /// Describes the device.
    Info,
}

#[derive(Args)]
pub(crate) struct Minmax {
    /// The image or array.
    pub(crate) file: PathBuf,
    /// Counts only the pixels where this file is not zero. It has the size of FILE or of the region.
    #[arg(long, value_name = "FILE")]
    pub(crate) mask: Option<PathBuf>,
    /// Searches only this region. Locations are then relative to its corner.
    #[arg(long, value_name = "X,Y,W,H", value_parser = region, allow_hyphen_values = true)]
    pub(crate) roi: Option<Rect>,
    /// Prints JSON.
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Args)]
pub(crate) struct Binary {
    /// The image or array.
    pub(crate) a: PathBuf,
    /// A file of the same size and type, or a scalar such as 16, -2.5 or 100,150,50.
    #[arg(allow_hyphen_values = true)]
    pub(crate) b: PathBuf,
    /// The file to write. Its extension sets the format.
    #[arg(short, long, value_name = "OUT")]
    pub(crate) output: PathBuf,
}

/// A device, or none for the best one.
#[derive(Clone, Copy)]
pub(crate) struct DeviceChoice(pub(crate) Option<DeviceId>);

impl FromStr for DeviceChoice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(match text {
            "auto" => None,
            "cpu" => Some(DeviceId::Cpu),
            "cuda" => Some(DeviceId::Cuda(0)),
            _ => {
                let index = text.strip_prefix("cuda:").and_then(|index| index.parse().ok());
                Some(DeviceId::Cuda(index.ok_or("expected auto, cpu, cuda or cuda:N")?))
            }
        }))
    }
}

/// The numbers of a comma-separated list, if that is what `text` is.
pub(crate) fn numbers<T: FromStr>(text: &str) -> Option<Vec<T>> {
    text.split(',').map(|number| number.trim().parse().ok()).collect()
}

fn region(text: &str) -> Result<Rect, &'static str> {
    match numbers(text).as_deref() {
        Some(&[x, y, width, height]) => Ok(Rect::new(x, y, width, height)),
        _ => Err("expected four whole numbers that are not negative, such as 5,3,640,480"),
    }
}
