//! The results of a benchmark run, as `benchmarks.json` holds them.

mod chart;
mod goals;
mod summary;
mod tables;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

const LARGE: &str = "16384x16384";

/// One run. Times are microseconds for a call, unless their name says otherwise.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// The GPU's name.
    pub gpu: String,
    /// The version of CUDA that the driver has.
    pub cuda: String,
    /// The host's processor.
    pub cpu: String,
    /// The driver's own copy, counting bytes read and bytes written.
    pub copy_gb_s: f64,
    /// Every peer that was asked for.
    pub peers: BTreeMap<String, PeerStatus>,
    /// What the host pays.
    pub host: Host,
    /// For some rows, the time of a process's first operation with nothing compiled beforehand.
    pub cold_ms: BTreeMap<String, f64>,
    /// The CPU back end on one thread.
    pub cpu_rows: Vec<Row>,
    /// The GPU.
    pub rows: Vec<Row>,
    /// The name of the GPU that the image rows are from.
    #[serde(default)]
    pub image_gpu: String,
    /// The image operations.
    #[serde(default)]
    pub image_rows: Vec<ImageRow>,
    /// Some of them on other operands.
    #[serde(default)]
    pub cliffs: Vec<CliffRow>,
    /// Many steps for each frame, on the same GPU.
    #[serde(default)]
    pub pipelines: Vec<PipelineRow>,
}

/// The work of an image row, on an odd size, on views or on other pixels.
#[derive(Debug, Serialize, Deserialize)]
pub struct CliffRow {
    /// The name of that row.
    pub row: String,
    /// `odd`, `view`, or the pixel.
    pub variant: String,
    /// The device's time.
    pub us: f64,
    /// Its time for each byte that must move, over the row's.
    pub cost: f64,
}

/// One frame's work, with a batch and without.
#[derive(Debug, Serialize, Deserialize)]
pub struct PipelineRow {
    /// Such as `pipeline/640x480`.
    pub name: String,
    /// As separate calls.
    pub separate: Pace,
    /// In a batch.
    pub batched: Pace,
}

/// What a frame costs, when frames follow each other as fast as they can.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Pace {
    /// The time in which its calls return.
    pub host_us: f64,
    /// The time from one frame's result to the next.
    pub frame_us: f64,
}

/// One image operation, timed with its stream held.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ImageRow {
    /// Such as `resize/linear/down`.
    pub name: String,
    /// The device's time.
    pub us: f64,
    /// The time in which the call returns.
    pub host_us: f64,
    /// The device's time with the baseline PTX.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline_us: Option<f64>,
    /// The device's time for each peer that was timed.
    pub peers_us: BTreeMap<String, f64>,
}

impl ImageRow {
    fn lead_over(&self, counts: impl Fn(&str) -> bool) -> Option<f64> {
        lead(self.us, &self.peers_us, counts)
    }
}

/// The time of the fastest peer that `counts`, over `us`.
fn lead(us: f64, peers_us: &BTreeMap<String, f64>, counts: impl Fn(&str) -> bool) -> Option<f64> {
    peers_us.iter().filter(|(peer, _)| counts(peer)).map(|(_, theirs)| theirs / us).reduce(f64::min)
}

/// Whether a peer ran.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PeerStatus {
    /// It did, in this version.
    Version(String),
    /// It did not, for this reason.
    Missing(String),
}

/// The figures that are not rows. A filter can leave any of them out.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Host {
    /// A kernel that does nothing, back to back on the device.
    pub empty_launch_us: Option<f64>,
    /// The time in which `min_into` returns.
    pub min_into_us: Option<f64>,
    /// That of the driver's own launch of the same kernel.
    pub bare_launch_us: Option<f64>,
    /// That of `min` with `dst` in Python.
    pub python_min_us: Option<f64>,
    /// The time of `import gpumat`, once NumPy has been imported.
    pub python_import_us: Option<f64>,
    /// From the call of a 1080p u8 search to its result on the host.
    pub min_max_loc_result_us: Option<f64>,
    /// The first use of an expression beyond its second.
    pub new_expression_us: Option<f64>,
    /// The rate of an upload, over that of the driver's own.
    pub upload_share: Option<f64>,
    /// The same for a download.
    pub download_share: Option<f64>,
}

/// One operation on one kind of matrix.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Row {
    /// Such as `min_max_loc`.
    pub op: String,
    /// Such as `u8x3`.
    #[serde(rename = "type")]
    pub pixel: String,
    /// Such as `1920x1080`.
    pub size: String,
    /// `whole`, `view` or `masked`.
    pub layout: String,
    /// This library's time.
    pub us: f64,
    /// The time in which the call returns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host_us: Option<f64>,
    /// The bytes that must move, over the first.
    pub gb_s: f64,
    /// Its time with the baseline PTX.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline_us: Option<f64>,
    /// Its time on all the CPU's cores.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub all_threads_us: Option<f64>,
    /// The time of each peer that has such a function.
    pub peers_us: BTreeMap<String, f64>,
}

impl Row {
    /// The name that a filter sees.
    pub fn name(&self) -> String {
        format!("{}/{}/{}/{}", self.op, self.pixel, self.size, self.layout)
    }

    fn lead_over(&self, counts: impl Fn(&str) -> bool) -> Option<f64> {
        lead(self.us, &self.peers_us, counts)
    }

    fn lead(&self) -> Option<f64> {
        self.lead_over(|_| true)
    }

    fn pixels(&self) -> Option<u64> {
        self.size.split('x').map(|side| side.parse::<u64>().ok()).product()
    }

    fn is_chain(&self) -> bool {
        self.op.starts_with("chain") || ["blend", "motion"].contains(&&*self.op)
    }
}

impl Report {
    /// Reads `benchmarks.json` in `folder`.
    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join("benchmarks.json");
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&path)?)?);
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    /// Writes `benchmarks.json` to `folder`, and then the pages.
    pub fn save(&self, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder)?;
        let json = to_json(&serde_json::to_value(self)?, "");
        fs::write(folder.join("benchmarks.json"), json + "\n")?;
        // From the rounded figures, so that the pages can be made again from the file.
        Self::load(folder)?.save_pages(folder)
    }

    /// Writes the tables and the chart to `folder`.
    pub fn save_pages(&self, folder: &Path) -> Result<()> {
        Ok(self.pages().iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?)
    }

    fn pages(&self) -> [(&'static str, String); 2] {
        [("benchmarks.md", self.to_text()), ("benchmarks.svg", chart::draw(self))]
    }

    /// The tables, in Markdown.
    pub fn to_text(&self) -> String {
        tables::page(self)
    }

    /// Whether nothing was measured.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
            && self.image_rows.is_empty()
            && self.cliffs.is_empty()
            && self.pipelines.is_empty()
            && self.cpu_rows.is_empty()
            && self.cold_ms.is_empty()
            && self.host == Host::default()
    }
}

/// A line for each row, and three decimals.
fn to_json(value: &serde_json::Value, key: &str) -> String {
    use serde_json::Value;
    let list = |items: Vec<String>, on_lines: bool| match on_lines {
        true => format!("\n{}\n", items.join(",\n")),
        false => items.join(", "),
    };
    match value {
        Value::Number(number) => format!("{:.3}", number.as_f64().unwrap_or_default()),
        Value::Array(rows) => {
            format!("[{}]", list(rows.iter().map(|row| to_json(row, key)).collect(), true))
        }
        Value::Object(fields) => {
            let field = |(name, value): (&String, _)| {
                format!("{}: {}", Value::from(name.as_str()), to_json(value, name))
            };
            format!("{{{}}}", list(fields.iter().map(field).collect(), key.is_empty()))
        }
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_published_pages_are_those_of_the_published_figures() {
        let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs");
        for (name, text) in Report::load(&docs).unwrap().pages() {
            let is_current = fs::read_to_string(docs.join(name)).unwrap() == text;
            assert!(is_current, "docs/{name} is stale: run `cargo xtask bench-pages`");
        }
    }
}
