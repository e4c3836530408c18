//! Times the operations through the public API, beside the GPU's own copy rate and every peer that
//! the machine has. docs/performance.md has the method.

mod bare;
mod calls;
mod catalogue;
mod driver;
mod held;
mod host;
mod image;
mod operands;
mod oracle;
mod peers;
mod pipeline;
mod timer;
mod variants;
mod workload;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use gpu_bench_report::{PeerStatus, Report, Row};
use gpu_core::{Device, Stream};
use regex::Regex;

use crate::image::Question;
use crate::peers::{Answers, Peer, Rows};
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
    let folder = folder.path();
    let programs = options
        .peers
        .iter()
        .flat_map(|&peer| peer.programs().into_iter().map(move |it| (peer, it)));
    let programs: Vec<_> = programs.filter(|(_, (rows, _))| run.has(*rows)).collect();
    // Compilers leave the GPU alone, so they can work beside the rows that it is the limit of.
    let commands = thread::scope(|scope| {
        let builds = programs.iter().enumerate().map(|(index, (_, (_, program)))| {
            scope.spawn(move || program.build(folder, &format!("peer{index}")))
        });
        let builds: Vec<_> = builds.collect();
        run.time(|workload| workload.size == LARGE);
        run.time_baseline()?;
        anyhow::Ok(builds.into_iter().map(|build| build.join().expect("no build panics")).collect())
    });
    let commands: Vec<_> = commands?;
    run.time(|workload| workload.size != LARGE);
    run.time_images(programs.iter().any(|(_, (rows, _))| *rows == Rows::Image).then_some(folder))?;
    run.report.pipelines = pipeline::measure(&run.stream, &run.timer);
    run.report.host = host::measure(&run.stream, &mut run.timer, run.ceilings);
    run.time_cpu()?;
    run.time_cold()?;
    for ((peer, (rows, _)), command) in programs.into_iter().zip(commands) {
        run.time_peer(peer, rows, command);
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
    /// One for each image row, if any peer is to be asked.
    questions: Vec<Question>,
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
            questions: Vec::new(),
            timer,
            ceilings,
            report,
        })
    }

    fn time(&mut self, is_due: impl Fn(Workload) -> bool) {
        for &workload in self.on_gpu.iter().filter(|&&workload| is_due(workload)) {
            let micros = self.timer.workload(&self.stream, workload);
            let timed =
                |[us, host_us]: [f64; 2]| Row { host_us: Some(host_us), ..row(workload, us) };
            self.report.rows.extend(micros.map(timed));
        }
    }

    fn has(&self, rows: Rows) -> bool {
        match rows {
            Rows::Core => !self.on_gpu.is_empty(),
            Rows::Cpu => !self.on_cpu.is_empty(),
            Rows::Image => image::names().any(|name| self.timer.selects(name)),
        }
    }

    fn time_images(&mut self, folder: Option<&Path>) -> Result<()> {
        let (mut rows, questions): (Vec<_>, Vec<_>) =
            image::measure(&self.stream, &self.timer, folder).into_iter().unzip();
        let names = rows.iter().map(|row| &row.name);
        let names: Vec<_> =
            names.filter(|name| self.timer.selects(&format!("baseline/{name}"))).collect();
        let baseline = Variant::Baseline.ask(&names)?;
        rows.iter_mut().for_each(|row| row.baseline_us = baseline.micros.get(&row.name).copied());
        (self.report.image_rows, self.questions) =
            (rows, questions.into_iter().flatten().collect());
        self.report.cliffs = image::cliffs::measure(&self.stream, &self.timer)?;
        Ok(())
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
        let images = catalogue::COLD_IMAGES
            .into_iter()
            .filter(|name| self.timer.selects(&format!("cold/{name}")));
        for name in self.from_cold.iter().map(Workload::to_string).chain(images.map(Into::into)) {
            let micros = Variant::Cold.ask(&[name])?.micros.into_iter();
            self.report.cold_ms.extend(micros.map(|(name, micros)| (name, micros / 1e3)));
        }
        Ok(())
    }

    fn time_peer(&mut self, peer: Peer, rows: Rows, program: Result<Command>) {
        let requests: Vec<_> = match rows {
            Rows::Core => self.on_gpu.iter().map(|it| it.request()).collect(),
            Rows::Cpu => self.on_cpu.iter().map(|it| it.request()).collect(),
            Rows::Image => self.questions.iter().map(|it| it.request.clone()).collect(),
        };
        let name = peer.to_string();
        let status = match program.and_then(|mut it| peers::ask(&name, &mut it, &requests)) {
            Ok(answers) => {
                self.note(&name, rows, &answers);
                PeerStatus::Version(answers.version)
            }
            Err(error) => PeerStatus::Missing(format!("{error:#}")),
        };
        // If one of a peer's programs is missing, the report must say so.
        if !matches!(self.report.peers.get(&name), Some(PeerStatus::Missing(_))) {
            self.report.peers.insert(name, status);
        }
    }

    fn note(&mut self, peer: &str, rows: Rows, Answers { micros, results, .. }: &Answers) {
        let time_of = |row: &str| micros.get(row).map(|&us| (peer.to_owned(), us));
        let plain = |row: &mut Row| row.peers_us.extend(time_of(&row.name()));
        match rows {
            Rows::Core => self.report.rows.iter_mut().for_each(plain),
            Rows::Cpu => self.report.cpu_rows.iter_mut().for_each(plain),
            Rows::Image => {
                for (row, question) in self.report.image_rows.iter_mut().zip(&self.questions) {
                    match results.get(&row.name).map(|result| question.check(result)) {
                        Some(Ok(())) => row.peers_us.extend(time_of(&row.name)),
                        Some(Err(why)) => eprintln!("{peer} is left out of {}: {why}", row.name),
                        None => {}
                    }
                }
            }
        }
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
