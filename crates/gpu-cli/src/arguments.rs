//! The command line's grammar.

use std::path::PathBuf;
use std::str::FromStr;

use bytesize::ByteSize;
use clap::{Args, Parser, Subcommand};
use gpu_core::{Depth, DeviceId, Rect};

use crate::values::{depth, number, region};

/// GPU operations on images and NumPy arrays, in each file's own depth and channel order.
#[derive(Parser)]
#[command(name = "gpumat", version)]
pub(crate) struct Arguments {
    /// Where to run: auto is the GPU, or the CPU when no GPU can be used.
    #[arg(long, global = true, default_value = "auto", value_name = "auto|cpu|cuda[:N]")]
    pub(crate) device: DeviceChoice,
    /// Refuses a file whose pixels would take more memory than this, such as 500MB or 16GiB.
    #[arg(long, global = true, default_value = "4GiB", value_name = "SIZE")]
    pub(crate) max_size: ByteSize,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Finds the least and greatest value of each channel, and where each first occurs.
    Minmax(Minmax),
    /// Writes the lesser of each pair of elements.
    Min(Pairwise),
    /// Writes the greater of each pair of elements.
    Max(Pairwise),
    /// Writes alpha * x + beta of each element, rounded and saturated to a depth.
    Convert(Convert),
    /// Writes u8 in which the least value of any channel is 0 and the greatest is 255.
    Stretch(Stretch),
    /// Describes the device.
    Info {
        /// Prints one line.
        #[arg(long)]
        short: bool,
    },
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
pub(crate) struct Pairwise {
    /// The image or array.
    pub(crate) a: PathBuf,
    /// A file of the same size and type, or a scalar such as 16, -2.5, 100,150,50 or "(100, 150, 50)".
    #[arg(allow_hyphen_values = true)]
    pub(crate) b: PathBuf,
    /// The file to write. Its extension sets the format.
    #[arg(short, long, value_name = "OUT")]
    pub(crate) output: PathBuf,
}

#[derive(Args)]
pub(crate) struct Convert {
    /// The image or array.
    #[arg(value_name = "IN")]
    pub(crate) input: PathBuf,
    /// The file to write. Its extension sets the format.
    #[arg(short, long, value_name = "OUT")]
    pub(crate) output: PathBuf,
    /// The depth to write, if not that of IN. Names such as uint8, float32 and CV_8U work too.
    #[arg(long, value_name = "u8|i8|u16|i16|i32|f16|f32|f64", value_parser = depth)]
    pub(crate) depth: Option<Depth>,
    /// The factor, such as 0.5 or 1/255.
    #[arg(long, value_name = "A", default_value_t = 1.0, allow_hyphen_values = true)]
    #[arg(value_parser = number)]
    pub(crate) alpha: f64,
    /// The offset, added after the factor.
    #[arg(long, value_name = "B", default_value_t = 0.0, allow_hyphen_values = true)]
    #[arg(value_parser = number)]
    pub(crate) beta: f64,
}

#[derive(Args)]
pub(crate) struct Stretch {
    /// The image or array.
    #[arg(value_name = "IN")]
    pub(crate) input: PathBuf,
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
