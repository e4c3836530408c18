//! How a run stands against the project's goals. Each is judged by its worst row.

use crate::{ImageRow, LARGE, Pace, Report, Row, goals};

#[derive(Clone, Copy, Debug)]
enum Bound {
    AtLeast(f64),
    AtMost(f64),
}

#[derive(Clone, Copy, Debug)]
enum Unit {
    Percent,
    Times,
    Micros,
    Millis,
}

impl Unit {
    fn show(self, value: f64) -> String {
        match self {
            Self::Percent => format!("{:.1}%", 100.0 * value),
            Self::Times => format!("{value:.2}×"),
            Self::Micros => format!("{value:.2} µs"),
            Self::Millis => format!("{value:.0} ms"),
        }
    }
}

/// A figure, and the row that it is of.
type Figures = Vec<(f64, String)>;

/// The goal, the worst figure, its row and the count of those that meet the goal, unless the run has
/// no such figure.
fn judge(what: &str, bound: Bound, unit: Unit, mut figures: Figures) -> Option<Vec<String>> {
    figures.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (goal, (worst, row), met) = match bound {
        Bound::AtLeast(limit) => (
            format!("≥ {}", unit.show(limit)),
            figures.first()?,
            figures.iter().filter(|figure| figure.0 >= limit).count(),
        ),
        Bound::AtMost(limit) => (
            format!("≤ {}", unit.show(limit)),
            figures.last()?,
            figures.iter().filter(|figure| figure.0 <= limit).count(),
        ),
    };
    let count = format!("{met} of {}", figures.len());
    let count = if met == figures.len() { count } else { format!("**{count}**") };
    Some(vec![what.into(), goal, count, unit.show(*worst), row.clone()])
}

fn each(rows: &[Row], figure: impl Fn(&Row) -> Option<f64>) -> Figures {
    rows.iter().filter_map(|row| Some((figure(row)?, row.name()))).collect()
}

fn lone(figure: Option<f64>) -> Figures {
    figure.map(|figure| (figure, String::new())).into_iter().collect()
}

pub(crate) const HEADER: [&str; 5] = ["Measure", "Goal", "Met by", "Worst", "Worst row"];

pub(crate) fn lines(report: &Report) -> Vec<Vec<String>> {
    use Bound::{AtLeast, AtMost};
    use Unit::{Micros, Millis, Percent, Times};

    let Report { rows, host, .. } = report;
    let is_built_in = |row: &Row| row.size == LARGE && !row.is_chain();
    let shares = each(rows, |row| is_built_in(row).then(|| row.gb_s / report.copy_gb_s));
    let logarithms: f64 = shares.iter().map(|(share, _)| share.ln()).sum();
    let mean = (!shares.is_empty()).then(|| (logarithms / shares.len() as f64).exp());

    let searches = |sizes: &[&str], pixels: &[&str], counts: fn(&str) -> bool| {
        each(rows, |row| {
            let is_meant = sizes.contains(&&*row.size) && pixels.contains(&&*row.pixel);
            row.lead_over(counts).filter(|_| is_meant && row.op == "min_max_loc")
        })
    };
    let (from_1080p, both) = (["1920x1080", "3840x2160", LARGE], ["u8", "f32"]);
    let (opencv, others) = (|peer: &str| peer == "opencv", |peer: &str| peer != "opencv");
    let odd_min = each(rows, |row| row.lead().filter(|_| row.name() == "min/u8/16384x16384/view"));
    let lags = each(rows, |row| Some(1.0 / row.lead_over(|peer| peer != "pytorch_compiled")?));
    let shapes = each(rows, |row| {
        let name = Row { size: LARGE.into(), ..row.clone() }.name();
        let square = rows.iter().find(|other| other.name() == name)?;
        (row.size != LARGE && row.pixels() == square.pixels()).then(|| row.us / square.us)
    });
    let baseline = |of_chains: bool| {
        each(rows, |row| Some(row.us / row.baseline_us.filter(|_| row.is_chain() == of_chains)?))
    };
    let on_cpu =
        |op: &str| each(&report.cpu_rows, |row| Some(1.0 / row.lead().filter(|_| row.op == op)?));
    let built_in_on_cpu = each(&report.cpu_rows, |row| row.lead().filter(|_| !row.is_chain()));
    let overhead = host.min_into_us.zip(host.bare_launch_us).map(|(safe, bare)| safe - bare);
    let binding = host.python_min_us.zip(host.min_into_us).map(|(python, rust)| python - rust);
    let cold = report.cold_ms.iter().map(|(row, &millis)| (millis, row.clone())).collect();

    let images = |figure: &dyn Fn(&ImageRow) -> Option<f64>| -> Figures {
        report.image_rows.iter().filter_map(|row| Some((figure(row)?, row.name.clone()))).collect()
    };
    let jobs = |counts: fn(&str) -> bool| {
        images(&|row| row.lead_over(counts).filter(|_| goals::JOBS.contains(&&*row.name)))
    };
    let cliffs = |of_layouts: bool| {
        let rows =
            report.cliffs.iter().filter(|it| ["odd", "view"].contains(&&*it.variant) == of_layouts);
        rows.map(|it| (it.cost, format!("{}/{}", it.row, it.variant))).collect()
    };
    let batches = |names: &[&str], figure: fn(Pace) -> f64| {
        let rows = report.pipelines.iter().filter(|row| names.contains(&&*row.name));
        rows.map(|row| (figure(row.batched) / figure(row.separate), row.name.clone())).collect()
    };
    let [small, large] = ["pipeline/640x480", "pipeline/1920x1080"];
    let on_bytes = |row: &Row| row.size == LARGE && row.pixel.starts_with("u8") && row.is_chain();
    let is_search = |row: &Row| row.op == "chain_min_max_loc";
    let stores = each(rows, |row| {
        Some(row.us / row.peers_us.get("pytorch_compiled")?)
            .filter(|_| on_bytes(row) && !is_search(row))
    });
    let searched =
        each(rows, |row| (on_bytes(row) && is_search(row)).then(|| row.gb_s / report.copy_gb_s));

    #[rustfmt::skip]
    let goals = [
        ("Image rows, over the best peer", AtLeast(0.97), Times, images(&|row| row.lead_over(|_| true))),
        ("The same, of each row's own goal", AtLeast(1.0), Percent, images(&|row| Some(row.lead_over(|_| true)? / goals::of(&row.name)?))),
        ("Whole jobs, over OpenCV", AtLeast(5.0), Times, jobs(opencv)),
        ("The same over the best other peer", AtLeast(2.0), Times, jobs(others)),
        ("An odd size or a view: time for a pixel, over the row's", AtMost(1.25), Times, cliffs(true)),
        ("Other pixels: time for a byte, over the row's", AtMost(1.5), Times, cliffs(false)),
        ("Baseline PTX, of the tuned speed: image rows", AtLeast(0.7), Percent, images(&|row| Some(row.us / row.baseline_us?))),
        ("A batch's time on the host, of separate calls'", AtMost(1.0 / 3.0), Percent, batches(&[small, large], |pace| pace.host_us)),
        ("Its frames a second at 640×480, over theirs", AtLeast(2.0), Times, batches(&[small], |pace| 1.0 / pace.frame_us)),
        ("Its time for work that always changes, over theirs", AtMost(1.2), Times, batches(&["pipeline/changing"], |pace| pace.frame_us)),
        ("Storing a chain on bytes: time, over compiled PyTorch's", AtMost(1.03), Times, stores),
        ("Searching one, of the copy rate", AtLeast(0.8), Percent, searched),
        ("Built-in operations at 16384², of the copy rate", AtLeast(0.9), Percent, shares),
        ("Their geometric mean", AtLeast(0.95), Percent, lone(mean)),
        ("`min_max_loc` from 1080p up, over OpenCV", AtLeast(5.0), Times, searches(&from_1080p, &both, opencv)),
        ("The same at 16384² u8", AtLeast(15.0), Times, searches(&[LARGE], &["u8"], opencv)),
        ("`min_max_loc` from 1080p up, over the best other peer", AtLeast(1.9), Times, searches(&from_1080p, &both, others)),
        ("`min` on odd u8 views, over the best peer", AtLeast(3.0), Times, odd_min),
        ("Time, over that of the best peer but compiled PyTorch", AtMost(1.03), Times, lags),
        ("Host time of `min_into`, beyond a bare launch", AtMost(0.5), Micros, lone(overhead)),
        ("Host time of that call in Python, beyond Rust's", AtMost(2.0), Micros, lone(binding)),
        ("`import gpumat`, beyond NumPy's import", AtMost(30.0), Millis, lone(host.python_import_us.map(|us| us / 1e3))),
        ("A 1080p u8 `min_max_loc`, from call to result", AtMost(15.0), Micros, lone(host.min_max_loc_result_us)),
        ("First operation, with a cold driver cache", AtMost(300.0), Millis, cold),
        ("Time of other shapes, over the square's", AtMost(1.2), Times, shapes),
        ("Baseline PTX, of the tuned speed: built-in operations", AtLeast(0.8), Percent, baseline(false)),
        ("The same for chains", AtLeast(0.8), Percent, baseline(true)),
        ("The CPU, of OpenCV's speed on one thread", AtLeast(0.8), Percent, built_in_on_cpu),
        ("The CPU's time for `blend`, over OpenCV's", AtMost(1.5), Times, on_cpu("blend")),
        ("The same for `motion`", AtMost(4.0), Times, on_cpu("motion")),
    ];
    goals
        .into_iter()
        .filter_map(|(what, bound, unit, figures)| judge(what, bound, unit, figures))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_goal_is_judged_by_its_worst_row_and_left_out_with_none() {
        let row = |pixel: &str, gb_s, cub| Row {
            op: "min".into(),
            pixel: pixel.into(),
            size: LARGE.into(),
            layout: "whole".into(),
            us: 100.0,
            gb_s,
            peers_us: [("cub".into(), cub), ("pytorch_compiled".into(), 1.0)].into(),
            ..Row::default()
        };
        let rows = vec![row("u8", 640.0, 200.0), row("f32", 1000.0, 80.0)];
        let lines = lines(&Report { copy_gb_s: 1000.0, rows, ..Report::default() });
        assert_eq!(
            lines.iter().map(|line| line[1..].join(" | ")).collect::<Vec<_>>(),
            [
                "≥ 90.0% | **1 of 2** | 64.0% | min/u8/16384x16384/whole",
                "≥ 95.0% | **0 of 1** | 80.0% | ",
                "≤ 1.03× | **1 of 2** | 1.25× | min/f32/16384x16384/whole",
            ]
        );
    }
}
