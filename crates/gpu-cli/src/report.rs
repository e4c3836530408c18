//! What the commands print.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use gpu_core::{Depth, Device, GpuMat, MinMaxLoc, Point};
use serde_json::{Value, json};

type Channel = Option<MinMaxLoc<f64>>;

/// Writes a note or an error. If stderr is full or closed, there is nowhere left to say so.
pub(crate) fn to_stderr(message: impl Display) {
    _ = writeln!(io::stderr(), "gpumat: {message}");
}

pub(crate) fn device(device: &Device) -> String {
    let kernels = device.ptx_target().map(|target| format!("\nkernels: sm_{target}"));
    format!("{}{}", device.info(), kernels.unwrap_or_default())
}

pub(crate) fn written(image: &GpuMat, path: &Path, is_lossy: bool) -> String {
    format!(
        "device: {}\nwrote {}: {} of {}{}",
        image.device(),
        path.display(),
        image.size(),
        image.pixel_type(),
        if is_lossy { ", which this format keeps only roughly" } else { "" }
    )
}

pub(crate) fn extrema(device: &Device, depth: Depth, channels: &[Channel]) -> String {
    // The fewest digits that tell the value from its neighbours in its own type.
    let number = |value: f64| match depth {
        Depth::F16 | Depth::F32 => format!("{:?}", value as f32),
        Depth::F64 => format!("{value:?}"),
        _ => value.to_string(),
    };
    let lines = channels.iter().enumerate().map(|(index, channel)| match channel {
        Some(MinMaxLoc { min, max, min_loc, max_loc, .. }) => {
            format!(
                "\nchannel {index}: min {} at {min_loc}, max {} at {max_loc}",
                number(*min),
                number(*max)
            )
        }
        None => format!("\nchannel {index}: no result"),
    });
    format!("device: {device}{}", lines.collect::<String>())
}

pub(crate) fn extrema_json(device: &Device, depth: Depth, channels: &[Channel]) -> String {
    let number = |value: f64| match value {
        f64::INFINITY => json!("inf"),
        f64::NEG_INFINITY => json!("-inf"),
        _ if depth.is_float() => json!(value),
        _ => json!(value as i64),
    };
    let point = |Point { x, y }| json!([x, y]);
    let channel = |found: MinMaxLoc<f64>| {
        json!({
            "min": number(found.min),
            "max": number(found.max),
            "min_loc": point(found.min_loc),
            "max_loc": point(found.max_loc),
        })
    };
    let channels: Value = channels.iter().map(|found| found.map(channel)).collect();
    json!({ "device": device.to_string(), "channels": channels }).to_string()
}
