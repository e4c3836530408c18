//! Times the operations through the public API, beside the GPU's own copy rate and every peer that
//! the machine has. docs/performance.md has the method.

mod bare;
mod calls;
mod catalogue;
mod driver;
mod host;
mod image;
mod operands;
mod oracle;
mod peers;
mod pipeline;
mod timer;
mod variants;
mod workload;

use std::path::PathBuf;
use std::process::Command;
use std::thread;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use gpu_bench_report::{PeerStatus, Report, Row};
use gpu_core::{Device, Stream};
use regex::Regex;

use crate::peers::{Answers, Peer};
use crate::timer::Timer;
use crate::variants::Variant;
use crate::workload::{LARGE, Workload};

#[derive(Parser)]
struct Options {
    /// Runs only the rows whose names match, such as `min_max_loc/u8/.*/view` or `^cpu/`.
    #[arg(default_value = "")]
    filter: Regex,
    /// The peers to time. All by default, and none if no name follows.
    #[arg(long, num_args = 0.., value_delimiter = ',', default_values_t = Peer::value_variants().to_vec())]
    peers: Vec<Peer>,
    /// Writes benchmarks.json, and the tables and chart that are made of it, to this folder.
    #[arg(long)]
    output: Option<PathBuf>,
    #[arg(long, hide = true)]
    variant: Option<Variant>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    if let Some(variant) = options.variant {
        return variant.serve();
    }
    let folder = tempfile::tempdir()?;
    peers::write_sources(folder.path())?;
    let mut run = Run::new(options.filter)?;
    // Compilers leave the GPU alone, so they can work beside the rows that it is the limit of.
    let programs = thread::scope(|scope| {
        let builds = options.peers.iter().map(|peer| scope.spawn(|| peer.build(folder.path())));
        let builds: Vec<_> = builds.collect();
        run.time(|workload| workload.size == LARGE);
        run.time_baseline()?;
        anyhow::Ok(builds.into_iter().map(|build| build.join().expect("no build panics")).collect())
    });
    let programs: Vec<_> = programs?;
    run.time(|workload| workload.size != LARGE);
    run.report.image_rows = image::measure(&run.stream, &run.timer);
    run.report.pipelines = pipeline::measure(&run.stream, &run.timer);
    run.report.host = host::measure(&run.stream, &mut run.timer, run.ceilings);
    run.time_cpu()?;
    run.time_cold()?;
    for (peer, program) in options.peers.into_iter().zip(programs) {
        run.time_peer(peer, program);
    }
    ensure!(!run.report.is_empty(), "no row matches the filter");
    println!("\n{}", run.report.to_text());
    options.output.map_or(Ok(()), |folder| run.report.save(&folder))
}

struct Run {
    stream: Stream,
    timer: Timer,
    ceilings: driver::Ceilings,
    /// The selected workloads.
    on_gpu: Vec<Workload>,
    on_cpu: Vec<Workload>,
    from_cold: Vec<Workload>,
    report: Report,
}

impl Run {
    fn new(filter: Regex) -> Result<Self> {
        let (device, timer) = (Device::cuda(0)?, Timer::new(filter));
        let (info, ceilings) = (device.info(), driver::measure()?);
        let selected = |prefix: &str, mut all: Vec<Workload>| {
            all.retain(|workload| timer.selects(&format!("{prefix}{workload}")));
            all
        };
        let driver = info.gpu.as_ref().context("a GPU has a driver")?.driver_version;
        let report = Report {
            gpu: info.name.clone(),
            image_gpu: info.name.clone(),
            cuda: format!("{}.{}", driver / 1000, driver % 1000 / 10),
            cpu: cpu_name()?,
            copy_gb_s: ceilings.copy / 1e3,
            ..Report::default()
        };
        Ok(Self {
            stream: device.stream()?,
            on_gpu: selected("", catalogue::on_gpu()?),
            on_cpu: selected("cpu/", catalogue::on_cpu()?),
            from_cold: selected("cold/", catalogue::from_cold()?),
            timer,
            ceilings,
            report,
        })
    }

    fn time(&mut self, is_due: impl Fn(Workload) -> bool) {
        for &workload in self.on_gpu.iter().filter(|&&workload| is_due(workload)) {
            let micros = self.timer.workload(&self.stream, workload);
            self.report.rows.extend(micros.map(|micros| row(workload, micros)));
        }
    }

    fn time_baseline(&mut self) -> Result<()> {
        let is_due = |workload: &&Workload| {
            workload.size == LARGE && self.timer.selects(&format!("baseline/{workload}"))
        };
        let large: Vec<_> = self.on_gpu.iter().filter(is_due).copied().collect();
        let baseline = Variant::Baseline.ask(&large)?;
        for row in &mut self.report.rows {
            row.baseline_us = baseline.micros.get(&row.name()).copied();
        }
        Ok(())
    }

    fn time_cpu(&mut self) -> Result<()> {
        let (one, all) =
            (Variant::OneThread.ask(&self.on_cpu)?, Variant::AllThreads.ask(&self.on_cpu)?);
        for &workload in &self.on_cpu {
            let micros = |answers: &Answers| answers.micros[&workload.to_string()];
            let all_threads_us = Some(micros(&all));
            self.report.cpu_rows.push(Row { all_threads_us, ..row(workload, micros(&one)) });
        }
        Ok(())
    }

    fn time_cold(&mut self) -> Result<()> {
        for &workload in &self.from_cold {
            let micros = Variant::Cold.ask(&[workload])?.micros.into_iter();
            self.report.cold_ms.extend(micros.map(|(name, micros)| (name, micros / 1e3)));
        }
        Ok(())
    }

    fn time_peer(&mut self, peer: Peer, program: Result<Command>) {
        let (workloads, rows) = match peer.is_on_cpu() {
            true => (&self.on_cpu, &mut self.report.cpu_rows),
            false => (&self.on_gpu, &mut self.report.rows),
        };
        let name = peer.to_string();
        let status = match program.and_then(|mut it| peers::ask(&name, &mut it, workloads)) {
            Ok(Answers { version, micros }) => {
                for row in rows {
                    row.peers_us.extend(micros.get(&row.name()).map(|&us| (name.clone(), us)));
                }
                PeerStatus::Version(version)
            }
            Err(error) => PeerStatus::Missing(format!("{error:#}")),
        };
        self.report.peers.insert(name, status);
    }
}

fn row(workload: Workload, us: f64) -> Row {
    Row {
        op: workload.op.to_string(),
        pixel: workload.pixel.to_string(),
        size: workload.size.to_string(),
        layout: workload.layout.to_string(),
        us,
        gb_s: workload.bytes() as f64 / us / 1e3,
        ..Row::default()
    }
}

/// The model where Linux tells it, and the number of threads.
fn cpu_name() -> Result<String> {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    Ok(format!("{}, {}", model.map_or("unknown", |(_, model)| model), Device::cpu()?.info().name))
}
