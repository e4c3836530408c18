//! A run as a page of Markdown.

use crate::{CliffRow, Host, ImageRow, PeerStatus, PipelineRow, Report, Row, goals, summary};

/// The peers' keys and titles, in the order of their columns.
const PEERS: [(&str, &str); 10] = [
    ("opencv", "OpenCV"),
    ("npp", "NPP"),
    ("cub", "CUB"),
    ("cvcuda", "CV-CUDA"),
    ("kornia", "kornia-rs"),
    ("pytorch", "PyTorch"),
    ("pytorch_compiled", "PyTorch compiled"),
    ("cupy", "CuPy"),
    ("opencv_cpu", "OpenCV on the CPU"),
    ("opencv_python", "OpenCV's Python wheel"),
];

pub(crate) fn title(peer: &str) -> &str {
    PEERS.iter().find(|(key, _)| *key == peer).map_or(peer, |(_, title)| title)
}

pub(crate) fn page(report: &Report) -> String {
    let Report { gpu, cuda, cpu, copy_gb_s, .. } = report;
    let mut page = format!(
        "# Benchmark results

Generated from [benchmarks.json](benchmarks.json). [Performance](performance.md) has the method.

{gpu} with a driver for CUDA {cuda}, whose own copy ran at {copy_gb_s:.0} GB/s.
The host is {cpu}.

Times are microseconds for a call. *Lead* is the best peer's time over gpumat's, and is bold where
gpumat is over 3% slower, or short of the row's goal. A peer's cell is empty where it has no such function
or was not timed. *Host* is the time in which gpumat's call returns.
"
    );
    let peers = report.peers.iter().map(|(peer, status)| match status {
        PeerStatus::Version(version) => vec![title(peer).into(), version.clone()],
        PeerStatus::Missing(reason) => vec![title(peer).into(), format!("missing: {reason}")],
    });
    page += &section("Peers", &["Peer", "Version"], 2, peers.collect());
    page += &section("Goals", &summary::HEADER, 5, summary::lines(report));
    page += &section("The host", &["Measure", "Result"], 1, host(&report.host));
    let cold = report.cold_ms.iter().map(|(row, ms)| vec![row.clone(), format!("{ms:.0}")]);
    let heading = "First operation with a cold driver cache, on the image rows' machine";
    page += &section(heading, &["Row", "ms"], 1, cold.collect());

    page += &images(&format!("Image operations, on an {}", report.image_gpu), &report.image_rows);
    page += &cliffs(&report.cliffs);
    page += &pipelines(&report.pipelines);

    for (size, rows) in by_size(&report.rows) {
        page += &timings(&size, &rows, Some(*copy_gb_s));
    }
    for (size, rows) in by_size(&report.cpu_rows) {
        page += &timings(&format!("The CPU at {size}, on one thread"), &rows, None);
    }
    page
}

fn images(heading: &str, rows: &[ImageRow]) -> String {
    let cells = |row: &ImageRow| {
        let goal = goals::of(&row.name).filter(|_| !row.peers_us.is_empty());
        let lead =
            row.lead_over(|_| true).map(|lead| marked(lead, goal.is_some_and(|goal| lead < goal)));
        let ours =
            [Some(row.name.clone()), Some(micros(row.us)), lead, goal.map(|goal| goal.to_string())];
        let peers = PEERS.map(|(peer, _)| row.peers_us.get(peer).copied());
        let times = peers.into_iter().chain([row.baseline_us, Some(row.host_us)]);
        ours.into_iter().chain(times.map(|us| us.map(micros))).collect()
    };
    let header = ["Row", "gpumat", "Lead", "Goal"].into_iter().chain(PEERS.map(|(_, title)| title));
    sparse(heading, header.chain(["Baseline PTX", "Host"]), 1, rows.iter().map(cells).collect())
}

fn cliffs(rows: &[CliffRow]) -> String {
    const VARIANTS: [&str; 5] = ["odd", "view", "u8x4", "u16", "f32"];
    let cells = |of_row: &[CliffRow]| {
        let cost = |variant| {
            of_row.iter().find(|it| it.variant == variant).map(|it| format!("{:.2}", it.cost))
        };
        [Some(of_row[0].row.clone())].into_iter().chain(VARIANTS.map(cost)).collect()
    };
    let lines = rows.chunk_by(|a, b| a.row == b.row).map(cells).collect();
    sparse(
        "Time for a byte beside the rows, over theirs",
        ["Row"].into_iter().chain(VARIANTS),
        1,
        lines,
    )
}

fn pipelines(rows: &[PipelineRow]) -> String {
    let line = |PipelineRow { name, separate, batched }: &PipelineRow| {
        let host = [separate, batched].map(|pace| format!("{:.1}", pace.host_us));
        let rates = [separate, batched].map(|pace| format!("{:.0}", 1e6 / pace.frame_us));
        [name.clone()].into_iter().chain(host).chain(rates).collect()
    };
    let header = [
        "Row",
        "Host, separately",
        "Host, in a batch",
        "Frames/s, separately",
        "Frames/s, in a batch",
    ];
    section("Twelve steps for each frame", &header, 1, rows.iter().map(line).collect())
}

/// The rows of each size, in the order in which the sizes first come.
fn by_size(rows: &[Row]) -> Vec<(String, Vec<&Row>)> {
    let mut groups: Vec<(String, Vec<&Row>)> = Vec::new();
    for row in rows {
        let size = row.size.replace('x', "×");
        match groups.iter_mut().find(|group| group.0 == size) {
            Some(group) => group.1.push(row),
            None => groups.push((size, vec![row])),
        }
    }
    groups
}

fn host(host: &Host) -> Vec<Vec<String>> {
    let micros = |us: Option<f64>| us.map(|us| format!("{us:.2} µs"));
    let share = |share: Option<f64>| share.map(|share| format!("{:.1}%", 100.0 * share));
    let figures = [
        ("An empty launch, back to back", micros(host.empty_launch_us)),
        ("`min_into` returns in", micros(host.min_into_us)),
        ("A bare launch of its kernel returns in", micros(host.bare_launch_us)),
        ("Python's `min` with `dst` returns in", micros(host.python_min_us)),
        ("An expression's first use, beyond its second", micros(host.new_expression_us)),
        ("`upload_async` of 256 MiB, of the driver's own rate", share(host.upload_share)),
        ("`download_async` of 256 MiB, of the driver's own rate", share(host.download_share)),
    ];
    figures.into_iter().filter_map(|(what, figure)| Some(vec![what.into(), figure?])).collect()
}

fn micros(us: f64) -> String {
    format!("{us:.*}", usize::from(us < 1000.0))
}

fn marked(lead: f64, is_a_miss: bool) -> String {
    if is_a_miss { format!("**{lead:.2}**") } else { format!("{lead:.2}") }
}

fn timings(heading: &str, rows: &[&Row], copy_gb_s: Option<f64>) -> String {
    let cells = |row: &&Row| {
        let ours = [
            Some(format!("`{}`", row.op)),
            Some(row.pixel.clone()),
            Some(row.layout.clone()),
            Some(micros(row.us)),
            copy_gb_s.map(|copy| format!("{:.1}%", 100.0 * row.gb_s / copy)),
            row.lead().map(|lead| marked(lead, lead * 1.03 < 1.0)),
        ];
        let peers = PEERS.map(|(peer, _)| row.peers_us.get(peer).copied());
        let times = peers.into_iter().chain([row.baseline_us, row.all_threads_us, row.host_us]);
        ours.into_iter().chain(times.map(|us| us.map(micros))).collect::<Vec<_>>()
    };
    let header = ["Operation", "Type", "Layout", "gpumat", "Of copy", "Lead"].into_iter();
    let header =
        header.chain(PEERS.map(|(_, title)| title)).chain(["Baseline PTX", "All threads", "Host"]);
    sparse(heading, header, 3, rows.iter().map(cells).collect())
}

/// A [`section`] without the columns that are empty in every line.
fn sparse<'a>(
    heading: &str,
    header: impl Iterator<Item = &'a str>,
    words: usize,
    lines: Vec<Vec<Option<String>>>,
) -> String {
    let (columns, header): (Vec<_>, Vec<_>) =
        header.enumerate().filter(|&(at, _)| lines.iter().any(|line| line[at].is_some())).unzip();
    let kept = |line: &Vec<Option<String>>| {
        columns.iter().map(|&at| line[at].clone().unwrap_or_default()).collect()
    };
    section(heading, &header, words, lines.iter().map(kept).collect())
}

/// A heading and a table whose first `words` columns are not numbers, or nothing if it has no lines.
fn section(heading: &str, header: &[&str], words: usize, lines: Vec<Vec<String>>) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let rule: String =
        (0..header.len()).map(|at| if at < words { "---|" } else { "--:|" }).collect();
    let head = format!("\n## {heading}\n\n| {} |\n|{rule}\n", header.join(" | "));
    lines.iter().fold(head, |table, line| table + "| " + &line.join(" | ") + " |\n")
}
